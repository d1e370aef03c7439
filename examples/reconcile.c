/* Named outputs and a counter: what changed between two snapshots of a table, in any two formats.
 * The first column is the key. Changed rows are the main output, beside `added` and `removed`. */
#include <inttypes.h>
#include <stdio.h>
#include <tenon.h>

enum { OLD, NEW };

static tn_status compare_rows(tn_task *task, tn_bytes key, tn_group *group) {
    tn_values old_rows = tn_group_values(group, OLD), new_rows = tn_group_values(group, NEW);
    if (old_rows.count > 1 || new_rows.count > 1)
        return tn_error(task, "it is repeated in %s", old_rows.count > 1 ? "OLD" : "NEW");

    tn_bytes before, after;
    bool was_there = tn_next(&old_rows, &before), is_there = tn_next(&new_rows, &after);
    if (!was_there)
        return tn_emit_to(task, "added", key, after);
    if (!is_there)
        return tn_emit_to(task, "removed", key, before);
    if (tn_bytes_equal(before, after))
        return tn_count(task, "unchanged", 1);
    return tn_emit(task, key, after);
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: reconcile OLD NEW OUT\n", stderr);
        return 2;
    }
    tn_job *job = tn_job_new(NULL);
    tn_job_add_input(job, &(tn_input){.path = argv[1], .tag = OLD});
    tn_job_add_input(job, &(tn_input){.path = argv[2], .tag = NEW});
    tn_job_set_reducer(job, &(tn_callbacks){.reduce = compare_rows});
    tn_job_set_output(job, &(tn_destination){.folder = argv[3]});
    tn_job_add_named_output(job, "added");
    tn_job_add_named_output(job, "removed");

    tn_status status = tn_job_run(job);
    if (status == TN_OK)
        printf("%" PRId64 " unchanged\n", tn_job_counter(job, "unchanged"));
    else
        fprintf(stderr, "reconcile: %s\n", tn_job_error(job));
    tn_job_free(job);
    return (int)status;
}
