/* Copies of the options of a join, a diff or a query. */
#include "api/planned.h"

/* `texts` and `lists` end in NULL. */
static tn_status keep_all(tn_job *job, const char **const *texts,
                          const char *const **const *lists) {
    for (; *texts; texts++)
        TN_TRY(tn_job_keep(job, *texts));
    for (; *lists; lists++)
        TN_TRY(tn_job_keep_list(job, *lists));
    return TN_OK;
}

#define TEXTS(...) ((const char **const[]){__VA_ARGS__, NULL})
#define LISTS(...) ((const char *const **const[]){__VA_ARGS__, NULL})

tn_status tn_job_keep_join(tn_job *job, const tn_join_options *given, size_t size,
                           tn_join_options **kept) {
    TN_NEW(*kept, &job->arena, 1);
    tn_join_options *o = *kept;
    TN_TRY(tn_job_take(job, "tn_join_options", o, sizeof *o, given, size));
    return keep_all(job,
                    TEXTS(&o->on, &o->how, &o->select, &o->indicator, &o->validate, &o->output,
                          &o->format, &o->asof, &o->direction, &o->within, &o->fuzzy, &o->edits,
                          &o->where, &o->suffix, &o->min_match),
                    LISTS(&o->inputs, &o->read, &o->write, &o->keys, &o->between, &o->any));
}

tn_status tn_job_keep_diff(tn_job *job, const tn_diff_options *given, size_t size,
                           tn_diff_options **kept) {
    TN_NEW(*kept, &job->arena, 1);
    tn_diff_options *o = *kept;
    TN_TRY(tn_job_take(job, "tn_diff_options", o, sizeof *o, given, size));
    return keep_all(job, TEXTS(&o->on, &o->tolerance, &o->output, &o->format),
                    LISTS(&o->inputs, &o->read, &o->write, &o->keys, &o->ignore));
}

static tn_status keep_values(tn_job *job, const tn_parameter **values, size_t count, size_t depth) {
    if (depth > TN_MOST_DEPTH)
        return tn_invalid(&job->cx, "a parameter's lists are nested more than %d deep",
                          TN_MOST_DEPTH);
    if (count && !*values)
        return tn_invalid(&job->cx, "a list of %zu parameters is NULL", count);
    tn_parameter *copies;
    TN_NEW(copies, &job->arena, count);
    for (size_t i = 0; i < count; i++) {
        tn_parameter *copy = &copies[i];
        *copy = (*values)[i];
        copy->name = depth ? NULL : copy->name;
        TN_TRY(tn_job_keep(job, &copy->name));
        copy->text.data =
            tn_arena_copy(&job->arena, copy->text.size ? copy->text : tn_bytes_of(""));
        if (copy->type == TN_PARAMETER_LIST)
            TN_TRY(keep_values(job, &copy->items, copy->item_count, depth + 1));
    }
    *values = copies;
    return tn_check(&job->cx);
}

tn_status tn_job_keep_query(tn_job *job, const tn_query_options *given, size_t size,
                            tn_query_options **kept) {
    TN_NEW(*kept, &job->arena, 1);
    tn_query_options *o = *kept;
    TN_TRY(tn_job_take(job, "tn_query_options", o, sizeof *o, given, size));
    TN_TRY(keep_values(job, &o->values, o->value_count, 0));
    return keep_all(job, TEXTS(&o->sql, &o->output, &o->format),
                    LISTS(&o->tables, &o->read, &o->parameters, &o->write));
}

static tn_status keep_extra(tn_job *job, const tn_extra_options *given, size_t size) {
    tn_extra_options *o = &job->extra;
    TN_TRY(tn_job_take(job, "tn_extra_options", o, sizeof *o, given, size));
    return keep_all(job, TEXTS(&o->strategy, &o->rejects), LISTS(&o->more_paths, &o->partition_by));
}

void tn_job_set_extra_options_sized(tn_job *job, const tn_extra_options *options, size_t size) {
    if (job)
        keep_extra(job, options, size);
}
