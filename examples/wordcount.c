/* Raw lines and a combiner: how often each word occurs. */
#include <inttypes.h>
#include <stdio.h>
#include <tenon.h>

static tn_status split_words(tn_task *task, const tn_record *record) {
    const int64_t one = 1;
    tn_bytes line = tn_field(record, 0);
    for (size_t start = 0, end = 0; start < line.size; start = ++end) {
        while (end < line.size && !tn_is_blank(line.data[end]))
            end++;
        if (end > start)
            TN_TRY(tn_emit(task, tn_bytes_at(line.data + start, end - start), TN_PACK(one)));
    }
    return TN_OK;
}

static int64_t sum(tn_group *group) {
    int64_t total = 0;
    tn_values counts = tn_group_values(group, 0);
    for (int64_t count; TN_NEXT_INTO(&counts, count);)
        total += count;
    return total;
}

static tn_status combine(tn_task *task, tn_bytes word, tn_group *group) {
    int64_t total = sum(group);
    return tn_emit(task, word, TN_PACK(total));
}

static tn_status report(tn_task *task, tn_bytes word, tn_group *group) {
    return tn_emitf(task, word, "%" PRId64, sum(group));
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: wordcount INPUT... OUT\n", stderr);
        return 2;
    }
    const char *const *lines = TN_LIST("format=lines");
    tn_job *job = tn_job_new(NULL);
    for (int i = 1; i < argc - 1; i++)
        tn_job_add_input(job, &(tn_input){.path = argv[i], .read = lines, .map = split_words});
    tn_job_set_combiner(job, &(tn_callbacks){.reduce = combine});
    tn_job_set_reducer(job, &(tn_callbacks){.reduce = report});
    tn_job_set_output(job, &(tn_destination){.folder = argv[argc - 1]});

    tn_status status = tn_job_run(job);
    if (status != TN_OK)
        fprintf(stderr, "wordcount: %s\n", tn_job_error(job));
    tn_job_free(job);
    return (int)status;
}
