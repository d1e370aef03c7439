/* A reduce-side join: each employee's names, and the total of their salaries.
 *
 *     EMPLOYEES  id,name,father,mother,spouse
 *     SALARIES   id,amount
 *
 * With the ENGINE hadoop or spark, the same callbacks run on a cluster. */
#include <inttypes.h>
#include <stdio.h>
#include <tenon.h>

enum { EMPLOYEES, SALARIES };

static tn_status map_employee(tn_task *task, const tn_record *row) {
    return tn_emit(task, tn_bytes_trim(tn_field(row, 0)), tn_fields(row, 1, 4));
}

static tn_status map_salary(tn_task *task, const tn_record *row) {
    int64_t amount;
    TN_TRY(tn_to_integer(task, tn_field(row, 1), &amount));
    return tn_emit(task, tn_bytes_trim(tn_field(row, 0)), TN_PACK(amount));
}

static tn_status add_up(tn_task *task, tn_bytes id, tn_group *group) {
    (void)id;
    int64_t total = 0;
    tn_values salaries = tn_group_values(group, SALARIES);
    for (int64_t amount; TN_NEXT_INTO(&salaries, amount);)
        if (__builtin_add_overflow(total, amount, &total))
            return tn_error(task, "the total is too large");

    tn_values employees = tn_group_values(group, EMPLOYEES);
    for (tn_bytes names; tn_next(&employees, &names);)
        TN_TRY(tn_emitf(task, names, "%" PRId64, total));
    return TN_OK;
}

int main(int argc, char **argv) {
    if (argc < 4) {
        fputs("usage: salaries EMPLOYEES SALARIES OUT [ENGINE [KEY=VALUE ...]]\n", stderr);
        return 2;
    }
    const char *const *plain = TN_LIST("header=false");
    const char *const *conf = argc > 5 ? (const char *const *)argv + 5 : NULL;
    tn_job *job = tn_job_new(&(tn_settings){.engine = argv[4], .conf = conf, .argv = argv});
    tn_job_add_input(
        job, &(tn_input){.path = argv[1], .read = plain, .tag = EMPLOYEES, .map = map_employee});
    tn_job_add_input(
        job, &(tn_input){.path = argv[2], .read = plain, .tag = SALARIES, .map = map_salary});
    tn_job_set_reducer(job, &(tn_callbacks){.reduce = add_up});
    tn_job_set_output(job, &(tn_destination){.folder = argv[3]});

    tn_status status = tn_job_run(job);
    if (status != TN_OK && status != TN_TASK_DONE)
        fprintf(stderr, "salaries: %s\n", tn_job_error(job));
    tn_job_free(job);
    return (int)status;
}
