/* Jobs for test_task_library.py, which use what the examples do not.
 *
 *     cluster_jobs MODE PEOPLE ORDERS OUT ENGINE [KEY=VALUE ...]
 *
 * `totals` has a side input, a combiner, partitions and a named output. `names` is map-only,
 * `query` and `audit` have no callbacks, `early` writes a named output too early, and `twice` runs
 * two jobs. */
#include <inttypes.h>
#include <stdio.h>
#include <tenon.h>

enum { PEOPLE, ORDERS };

static tn_status map_person(tn_task *task, const tn_record *row) {
    TN_TRY(tn_count(task, "people", 1));
    return tn_forward(task, row);
}

static tn_status map_order(tn_task *task, const tn_record *row) {
    tn_values names = tn_lookup(task, PEOPLE, tn_field(row, 0));
    TN_TRY(tn_count(task, names.count ? "known" : "unknown", 1));
    if (tn_task_argument(task))
        TN_TRY(tn_emit_to(task, "large", tn_field(row, 0), TN_NOTHING));
    return names.count ? tn_emit(task, tn_field(row, 0), tn_field(row, 1)) : TN_OK;
}

static tn_status sum_of(tn_task *task, tn_group *group, int64_t *sum) {
    tn_values amounts = tn_group_values(group, ORDERS);
    *sum = 0;
    for (tn_bytes text; tn_next(&amounts, &text);) {
        int64_t amount;
        TN_TRY(tn_to_integer(task, text, &amount));
        *sum += amount;
    }
    return TN_OK;
}

static tn_status combine(tn_task *task, tn_bytes id, tn_group *group) {
    int64_t sum;
    TN_TRY(sum_of(task, group, &sum));
    return tn_emitf(task, id, "%" PRId64, sum);
}

static tn_status reduce(tn_task *task, tn_bytes id, tn_group *group) {
    int64_t sum;
    tn_bytes name;
    tn_values names = tn_lookup(task, PEOPLE, id);
    TN_TRY(sum_of(task, group, &sum));
    if (!tn_next(&names, &name))
        return tn_error(task, "there is no name");
    if (sum > 2500)
        TN_TRY(tn_emit_to(task, "large", name, TN_NOTHING));
    return tn_emitf(task, name, "%" PRId64, sum);
}

static tn_status run(tn_job *job, char **argv, const char *output) {
    const char *mode = argv[1];
    if (strcmp(mode, "query") == 0) {
        char table[4096];
        snprintf(table, sizeof table, "t=%s", argv[3]);
        return tn_job_query(
            job, &(tn_query_options){
                     .sql = "SELECT id, sum(amount) FROM t GROUP BY id ORDER BY id LIMIT 99",
                     .tables = TN_LIST(table),
                     .output = output});
    }
    if (strcmp(mode, "audit") == 0) {
        const tn_status status = tn_job_join(
            job,
            &(tn_join_options){
                .inputs = TN_LIST(argv[2], argv[3]), .on = "id", .audit = true, .output = output});
        fputs(tn_job_audit(job), stdout);
        return status;
    }
    tn_job_add_side_input(job, &(tn_input){.path = argv[2], .tag = PEOPLE, .map = map_person});
    tn_job_add_input(job, &(tn_input){.path = argv[3],
                                      .tag = ORDERS,
                                      .map = map_order,
                                      .argument = strcmp(mode, "early") == 0 ? job : NULL});
    if (strcmp(mode, "names") != 0) {
        tn_job_set_combiner(job, &(tn_callbacks){.reduce = combine});
        tn_job_set_reducer(job, &(tn_callbacks){.reduce = reduce});
        tn_job_set_sorting(job, &(tn_sorting){.partitions = 3});
    }
    tn_job_add_named_output(job, "large");
    tn_job_set_output(job, &(tn_destination){.folder = output});
    return tn_job_run(job);
}

static tn_status run_and_tell(char **argv, const char *output) {
    tn_job *job = tn_job_new(
        &(tn_settings){.engine = argv[5], .conf = (const char *const *)argv + 6, .argv = argv});
    tn_status status = run(job, argv, output);
    fputs(tn_job_error(job), stderr);
    const char *name;
    for (size_t i = 0; (name = tn_job_counter_name(job, i)); i++)
        printf("%s=%" PRId64 "\n", name, tn_job_counter(job, name));
    tn_job_free(job);
    return status;
}

int main(int argc, char **argv) {
    if (argc < 6)
        return 2;
    puts("what a task prints does no harm");
    tn_status status = run_and_tell(argv, argv[4]);
    if (status == TN_OK && strcmp(argv[1], "twice") == 0)
        status = run_and_tell(argv, "second");
    return (int)status;
}
