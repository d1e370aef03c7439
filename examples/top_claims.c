/* A chain of mappers, a map-side join and a secondary sort: the three largest claims in each state.
 *
 *     CLAIMS    claim,policy,amount
 *     POLICIES  policy,state */
#include <inttypes.h>
#include <stdio.h>
#include <tenon.h>

enum { CLAIMS, POLICIES };
enum { TOP = 3 };

static tn_status drop_unassessed(tn_task *task, const tn_record *claim) {
    if (tn_field_named(claim, "amount").size == 0)
        return tn_count(task, "claims with no amount", 1);
    return tn_forward(task, claim);
}

/* The key is the state, a tab, and the cents with enough zeros in front to compare as text. */
static tn_status key_by_state(tn_task *task, const tn_record *claim) {
    tn_bytes id = tn_field_named(claim, "claim"), amount = tn_field_named(claim, "amount"), state;
    int64_t cents;
    TN_TRY(tn_to_decimal(task, amount, 2, &cents));
    if (cents < 0)
        return tn_error(task, "the amount %.*s is negative", TN_SPLAT(amount));
    tn_values states = tn_lookup(task, POLICIES, tn_field_named(claim, "policy"));
    if (!tn_next(&states, &state))
        return tn_count(task, "claims with no policy", 1);
    tn_bytes key = tn_printf(task, "%.*s\t%019" PRId64, TN_SPLAT(state), cents);
    return tn_emitf(task, key, "%.*s\t%.*s", TN_SPLAT(id), TN_SPLAT(amount));
}

static tn_bytes state_of(tn_bytes key, void *unused) {
    (void)unused;
    return tn_bytes_piece(key, '\t', 0);
}

static int largest_first(tn_bytes a, tn_bytes b, void *unused) {
    int by_state = tn_bytes_compare(state_of(a, unused), state_of(b, unused));
    return by_state ? by_state : tn_bytes_compare(b, a);
}

static tn_status keep_top(tn_task *task, tn_bytes state, tn_group *group) {
    tn_values claims = tn_group_values(group, CLAIMS);
    tn_bytes claim;
    for (int kept = 0; kept < TOP && tn_next(&claims, &claim); kept++)
        TN_TRY(tn_emit(task, state, claim));
    return TN_OK;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: top_claims CLAIMS POLICIES OUT\n", stderr);
        return 2;
    }
    tn_job *job = tn_job_new(NULL);
    tn_job_add_side_input(
        job, &(tn_input){.path = argv[2], .fields = TN_LIST("policy", "state"), .tag = POLICIES});
    tn_job_add_input(job, &(tn_input){.path = argv[1], .tag = CLAIMS, .map = drop_unassessed});
    tn_job_chain(job, &(tn_callbacks){.map = key_by_state});
    tn_job_set_sorting(job, &(tn_sorting){.compare = largest_first, .group = state_of});
    tn_job_set_reducer(job, &(tn_callbacks){.reduce = keep_top});
    tn_job_set_output(job, &(tn_destination){.folder = argv[3]});

    tn_status status = tn_job_run(job);
    if (status != TN_OK)
        fprintf(stderr, "top_claims: %s\n", tn_job_error(job));
    const char *name;
    for (size_t i = 0; status == TN_OK && (name = tn_job_counter_name(job, i)); i++)
        fprintf(stderr, "%s: %" PRId64 "\n", name, tn_job_counter(job, name));
    tn_job_free(job);
    return (int)status;
}
