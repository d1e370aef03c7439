/* A Hadoop, Hive or Pig job leaves files with no header and no suffix. Such a folder is read as it
 * stands, and its columns take the names of the other side's. */
#include <fnmatch.h>

#include "format/formats.h"
#include "io/archive.h"
#include "plan/diff_plan/state.h"

typedef enum { NO_JOB, HADOOP_JOB, HIVE_JOB, SPARK_JOB } job_kind;

static job_kind job_of(const tn_dataset *dataset) {
    const tn_read_options *options = tn_dataset_options(dataset);
    if (!tn_dataset_file_count(dataset) || options->format || options->has_header ||
        options->name_count)
        return NO_JOB;
    const char *path = tn_dataset_file(dataset, 0)->path, *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (tn_format_of_path(name)) /* as Spark names them; they may have a header */
        return options->no_header && !fnmatch("part-*", name, 0) ? SPARK_JOB : NO_JOB;
    if (!fnmatch("[0-9][0-9][0-9][0-9][0-9][0-9]_[0-9]*", name, 0))
        return HIVE_JOB;
    return fnmatch("part-*[0-9][0-9][0-9][0-9][0-9]*", name, 0) ? NO_JOB : HADOOP_JOB;
}

/* Looks at the first file: a job may as well have written ORC, or JSON. */
static tn_status look_at(tn_arena *arena, const tn_dataset *dataset, bool *is_delimited,
                         char *separator) {
    tn_bytes start = {0};
    *is_delimited = true;
    for (size_t i = 0; !start.size && i < tn_dataset_file_count(dataset); i++) {
        const tn_listed_file *file = tn_dataset_file(dataset, i);
        const tn_format *format;
        tn_source *source;
        tn_arena_reset(arena);
        TN_TRY(tn_source_open_entry(arena, file, &(tn_file_version){0}, NULL, &source));
        TN_TRY(tn_format_detect(arena, tn_dataset_options(dataset), &source, &format));
        TN_TRY(tn_source_peek(source, 4 * TN_KIB, &start));
        *is_delimited = format == tn_format_named("csv");
    }
    const char *end = start.size ? memchr(start.data, '\n', start.size) : NULL;
    if (start.size && memchr(start.data, '\x01', start.size))
        *separator = '\x01';
    else if (start.size && memchr(start.data, '\t', end ? (size_t)(end - start.data) : start.size))
        *separator = '\t';
    return TN_OK;
}

/* Sets the options that read it, and the names of its partitions. Leaves `*is_bare` false for any
 * other input. */
static tn_status probe_input(tn_planner *p, const tn_join_source *source, tn_read_options *options,
                             tn_schema *partitions, bool *is_bare) {
    tn_journal *journal = p->arena->cx->journal;
    tn_arena *arena = tn_arena_child(p->arena);
    tn_dataset *dataset;
    char separator = 0;
    if (!arena)
        return TN_FAILED;
    *options = source->options;
    TN_TRY(tn_dataset_open(arena, source->path, options, &dataset));
    const job_kind job = job_of(dataset);
    const tn_schema *folders = tn_dataset_partitions(dataset);
    for (size_t c = 0; job && c < folders->count; c++)
        TN_TRY(tn_schema_add(partitions, p->arena, (tn_column){.name = folders->columns[c].name}));
    *is_bare = false;
    if (job && !tn_journal_replays(journal))
        TN_TRY(look_at(tn_arena_child(arena), dataset, is_bare, &separator));
    tn_arena_release(arena);
    options->no_header |= *is_bare = tn_journal_number(journal, *is_bare);
    if (!*is_bare || job == SPARK_JOB)
        return TN_OK;
    if (TN_KEEP(journal, separator) == '\x01') {
        options->format = "hive";
        return TN_OK;
    }
    if (separator && !options->delim) { /* these jobs quote nothing */
        options->delim = separator;
        options->has_quote = true;
    }
    if (job == HIVE_JOB && !options->nullstr_count)
        TN_TRY(tn_read_options_add(options, p->arena, "nullstr", "\\N"));
    return TN_OK;
}

static tn_status open_input(tn_diff_binder *diff, size_t side, const tn_read_options *options) {
    tn_planner *p = &diff->join.planner;
    tn_join_input *input = &diff->join.inputs[side];
    TN_TRY(tn_plan_open_dataset(p->plan, diff->request->join.sources[side].path, options,
                                &input->dataset));
    TN_TRY(tn_dataset_learn_columns(input->dataset));
    return tn_join_input_scan(p, input);
}

/* The names of folders are not those of fields. */
static tn_status borrow_names(tn_diff_binder *diff, size_t side, const tn_schema *partitions,
                              tn_read_options *options) {
    tn_planner *p = &diff->join.planner;
    const tn_dataset *named = diff->join.inputs[!side].dataset;
    const tn_schema *schema = tn_dataset_schema(named);
    const char *path = diff->request->join.sources[side].path;
    for (size_t c = 0; c < schema->count; c++)
        if (tn_schema_find(partitions, schema->columns[c].name) == TN_NO_COLUMN)
            TN_TRY(tn_read_options_add(options, p->arena, "names", schema->columns[c].name));
    tn_notice(p->arena->cx, TN_NOTE,
              "%s is a job's output, with no header, so its columns are taken to be those of %s, "
              "in order (set names or header to change that)",
              path, tn_dataset_path(named));
    return TN_OK;
}

/* An untyped key is trimmed, so a VARCHAR beside it is too: a table must equal its own copy. */
static tn_status bind_keys(tn_diff_binder *diff) {
    tn_planner *p = &diff->join.planner;
    tn_join_input *inputs = diff->join.inputs;
    TN_TRY(tn_join_bind_keys(&diff->join));
    TN_NEW(diff->key_names, p->arena, diff->join.key_count);
    for (size_t part = 0; part < diff->join.key_count; part++) {
        diff->key_names[part] = tn_planner_describe(p, inputs[TN_OLD_SIDE].key.values.items[part]);
        for (size_t side = 0; side < 2; side++) {
            const tn_expr **key = &inputs[side].key.values.items[part];
            inputs[side].key.parts[part].null_matches = true;
            if (tn_is_text_beside_varchar(inputs[!side].key.values.items[part], *key))
                TN_TRY(tn_planner_call(p, key, "trim", *key));
        }
    }
    return tn_check(p->arena->cx);
}

tn_status tn_diff_bind_inputs(tn_diff_binder *diff) {
    tn_planner *p = &diff->join.planner;
    tn_read_options options[2];
    tn_schema partitions[2] = {0};
    bool is_bare[2];
    TN_NEW(diff->join.inputs, p->arena, 2);
    for (size_t side = 0; side < 2; side++)
        TN_TRY(probe_input(p, &diff->request->join.sources[side], &options[side], &partitions[side],
                           &is_bare[side]));
    const size_t first = is_bare[TN_OLD_SIDE] && !is_bare[TN_NEW_SIDE], second = !first;
    TN_TRY(open_input(diff, first, &options[first]));
    if (is_bare[second] && !is_bare[first])
        TN_TRY(borrow_names(diff, second, &partitions[second], &options[second]));
    TN_TRY(open_input(diff, second, &options[second]));
    for (size_t side = 0; side < 2; side++)
        p->plan->datasets[side] = diff->join.inputs[side].dataset;
    return bind_keys(diff);
}
