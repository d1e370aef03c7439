#include "api/stats.h"

#include "base/machine.h"
#include "base/redact.h"
#include "cluster/cluster.h"

json_t *tn_stats_new(uint64_t jobs, uint64_t rows_out, uint64_t spilled_bytes) {
    return json_pack("{sI sI sI s[]}", "jobs", (json_int_t)jobs, "rows_out", (json_int_t)rows_out,
                     "spilled_bytes", (json_int_t)spilled_bytes, "inputs");
}

/* JSON cannot hold a path that is not UTF-8, so such a one is escaped as in a message. */
static json_t *path_string(const char *path) {
    char redacted[TN_MESSAGE_SIZE];
    json_t *string = json_string(tn_redact(tn_bytes_of(path), redacted, sizeof redacted).data);
    return string ? string : json_string(tn_show_bare(tn_bytes_of(path)).text);
}

json_t *tn_stats_add_input(json_t *stats, const char *path, uint64_t files_read, uint64_t rows) {
    json_t *input = json_pack("{so sI sI}", "path", path_string(path), "files_read",
                              (json_int_t)files_read, "rows", (json_int_t)rows);
    return json_array_append_new(json_object_get(stats, "inputs"), input) == 0 ? input : NULL;
}

json_t *tn_stats_add_dataset(json_t *stats, const tn_dataset *dataset) {
    const tn_dataset_counters *count = tn_dataset_count(dataset);
    json_t *input =
        tn_stats_add_input(stats, tn_dataset_path(dataset), count->files_read, count->rows);
    json_object_set_new(input, "rejected", json_integer((json_int_t)count->rejected));
    json_object_set_new(input, "bytes_read", json_integer((json_int_t)count->bytes_read));
    if (tn_dataset_is_columnar(dataset))
        json_object_update_new(
            input, json_pack("{sI sI sI}", "row_groups_read", (json_int_t)count->skips.groups_read,
                             "row_groups_skipped", (json_int_t)count->skips.groups_skipped,
                             "rows_skipped", (json_int_t)count->skips.rows_skipped));
    return input;
}

json_t *tn_stats_of_plan(const tn_plan *plan, tn_unmatched_of *unmatched, const tn_audit *audit) {
    tn_plan_progress done = tn_plan_measure(plan);
    json_t *stats = tn_stats_new(plan->job_count, done.rows_out, done.spilled_bytes);
    for (size_t i = 0; i < plan->dataset_count; i++) {
        json_t *input = tn_stats_add_dataset(stats, plan->datasets[i]);
        if (unmatched && unmatched(plan, i))
            json_object_set_new(input, "unmatched",
                                json_integer((json_int_t)unmatched(plan, i)->rows));
    }
    if (audit)
        json_object_set_new(stats, "joins", tn_audit_json(audit));
    return stats;
}

static json_t *account_stats(const tn_job_account *account) {
    return json_pack("{sI sI sI}", "map_tasks", (json_int_t)account->map_tasks, "reduce_tasks",
                     (json_int_t)account->reduce_tasks, "shuffled_bytes",
                     (json_int_t)account->shuffled_bytes);
}

static json_t *cluster_stats(const tn_cluster *cluster) {
    size_t count;
    const tn_job_account *accounts = tn_cluster_accounts(cluster, &count);
    tn_job_account all = {0};
    json_t *jobs = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *job = account_stats(&accounts[i]);
        json_object_set_new(job, "id", json_string(accounts[i].id.text));
        json_array_append_new(jobs, job);
        all.map_tasks += accounts[i].map_tasks;
        all.reduce_tasks += accounts[i].reduce_tasks;
        all.shuffled_bytes += accounts[i].shuffled_bytes;
    }
    json_t *stats = account_stats(&all);
    json_object_set_new(stats, "engine",
                        json_string(tn_engine_name(tn_cluster_config_of(cluster)->engine)));
    json_object_set_new(stats, "jobs", jobs);
    return stats;
}

static int append_json(const char *text, size_t size, void *buffer) {
    tn_buffer_append(buffer, text, size);
    return 0;
}

tn_status tn_stats_finish(json_t *stats, bool has_accounts, double started, tn_buffer *text) {
    if (has_accounts && tn_cluster_of(text->cx))
        json_object_set_new(stats, "cluster", cluster_stats(tn_cluster_of(text->cx)));
    json_object_set_new(stats, "seconds", json_real(tn_machine_clock() - started));
    size_t style = JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6);
    if (json_dump_callback(stats, append_json, text, style) != 0)
        return tn_fail(text->cx, "out of memory for --stats");
    return TN_OK;
}
