/* The jobs that need no callbacks: a join, or a query. */
#include <stdio.h>

#include "api/job.h"
#include "plan/join_plan.h"
#include "sql/sql.h"

typedef tn_status planner(tn_job *job, tn_arena *arena, const void *options, tn_plan **plan);

static size_t length_of(const char *const *list) {
    size_t count = 0;
    while (list && list[count])
        count++;
    return count;
}

/* Applies the settings that are for `input`, or if that is NULL, for all. Counts them in `*used`.
 */
static tn_status apply_reads(tn_job *job, const char *const *settings, const char *input,
                             tn_read_options *options, size_t *used) {
    for (; settings && *settings; settings++) {
        char *name;
        const char *value;
        TN_TRY(tn_job_split(job, "a read option", *settings, &name, &value));
        const char *colon = strrchr(name, ':');
        tn_bytes owner = {name, colon ? (size_t)(colon - name) : 0};
        if (input ? colon && tn_same_name(owner, tn_bytes_of(input)) : !colon) {
            TN_TRY(tn_read_options_set(options, &job->arena, colon ? colon + 1 : name, value));
            ++*used;
        }
    }
    return TN_OK;
}

/* What is said of one input outweighs what is said of all. */
static tn_status read_options_of(tn_job *job, const char *const *settings, const char *input,
                                 tn_read_options *options, size_t *used) {
    TN_TRY(apply_reads(job, settings, NULL, options, &(size_t){0}));
    return apply_reads(job, settings, input, options, used);
}

static tn_status check_all_used(tn_job *job, const char *const *settings, size_t used) {
    if (used < length_of(settings))
        return tn_invalid(&job->cx, "a read option is given for an input that is not there");
    return TN_OK;
}

static tn_plan_options writing(const tn_job *job, const char *path, const char *format,
                               bool overwrite, bool sync) {
    return (tn_plan_options){
        .run = job->run_options,
        .output = {.path = path, .format = format, .overwrite = overwrite, .sync = sync}};
}

static tn_status find_join_kind(tn_job *job, const char *how, tn_join_kind *kind) {
    static const char *const names[] = {"inner", "left", "right", "full", "semi", "anti"};
    for (*kind = TN_JOIN_INNER; *kind < TN_COUNT(names); ++*kind)
        if (!how || strcmp(how, names[*kind]) == 0)
            return TN_OK;
    return tn_invalid(&job->cx, "`how` must be inner, left, right, full, semi or anti, not %s",
                      tn_show(tn_bytes_of(how)).text);
}

static tn_status name_sources(tn_job *job, tn_arena *arena, const tn_join_options *join,
                              tn_join_request *request) {
    tn_join_source *sources;
    TN_NEW(sources, arena, request->source_count);
    request->sources = sources;
    size_t used = 0;
    TN_TRY(apply_reads(job, join->read, NULL, &(tn_read_options){0}, &used));
    for (size_t i = 0; i < request->source_count; i++) {
        char number[24];
        snprintf(number, sizeof number, "%zu", i + 1);
        sources[i].path = join->inputs[i];
        TN_TRY(read_options_of(job, join->read, number, &sources[i].options, &used));
    }
    return check_all_used(job, join->read, used);
}

static tn_status plan_join(tn_job *job, tn_arena *arena, const void *given, tn_plan **plan) {
    const tn_join_options *join = given;
    tn_join_request *request;
    TN_NEW(request, arena, 1);
    *request = (tn_join_request){.source_count = length_of(join->inputs),
                                 .on = &join->on,
                                 .on_count = 1,
                                 .select = join->select,
                                 .indicator = join->indicator,
                                 .validate = join->validate,
                                 .numeric = join->numeric,
                                 .ignore_case = join->ignore_case};
    if (request->source_count < 2 || !join->on || !join->output || !*join->output)
        return tn_invalid(&job->cx, "a join needs two `inputs` or more, `on` and `output`");
    TN_TRY(find_join_kind(job, join->how, &request->kind));
    TN_TRY(name_sources(job, arena, join, request));
    tn_plan_options options = writing(job, join->output, join->format, join->overwrite, join->sync);
    return tn_join_plan_new(arena, request, &options, plan);
}

static tn_status name_tables(tn_job *job, tn_arena *arena, const tn_query_options *query,
                             tn_sql_request *request) {
    tn_sql_table *tables;
    request->table_count = length_of(query->tables);
    TN_NEW(tables, arena, request->table_count);
    request->tables = tables;
    size_t used = 0;
    TN_TRY(apply_reads(job, query->read, NULL, &request->options, &used));
    for (size_t i = 0; i < request->table_count; i++) {
        char *name;
        TN_TRY(tn_job_split(job, "a table", query->tables[i], &name, &tables[i].path));
        tables[i].name = name;
        TN_TRY(read_options_of(job, query->read, name, &tables[i].options, &used));
    }
    return check_all_used(job, query->read, used);
}

static tn_status name_parameters(tn_job *job, tn_arena *arena, const char *const *list,
                                 tn_sql_request *request) {
    tn_sql_parameter *parameters;
    request->takes_parameters = list != NULL;
    request->parameter_count = length_of(list);
    TN_NEW(parameters, arena, request->parameter_count);
    request->parameters = parameters;
    for (size_t i = 0; list && list[i]; i++) {
        char *name;
        TN_TRY(tn_job_split(job, "a parameter", list[i], &name, &parameters[i].value));
        parameters[i].name = name;
    }
    return TN_OK;
}

static tn_status plan_query(tn_job *job, tn_arena *arena, const void *given, tn_plan **plan) {
    const tn_query_options *query = given;
    if (!query->sql)
        return tn_invalid(&job->cx, "a query needs `sql`");
    const char *text = query->sql;
    TN_TRY(tn_job_keep(job, &text));
    tn_sql_request request = {.text = tn_bytes_of(text)};
    TN_TRY(name_tables(job, arena, query, &request));
    TN_TRY(name_parameters(job, arena, query->parameters, &request));
    tn_plan_options options =
        writing(job, query->output, query->format, query->overwrite, query->sync);
    TN_TRY(tn_sql_plan_new(arena, &request, &options, plan, NULL));
    const char *output = (*plan)->options.output.path;
    if (!output || !*output)
        return tn_invalid(&job->cx, "a query needs `output`, unless it is a COPY");
    return TN_OK;
}

static tn_status execute(void *plan) {
    return tn_plan_execute(plan);
}

static tn_job_progress measure(const void *plan) {
    tn_plan_progress now = tn_plan_measure(plan);
    return (tn_job_progress){now.bytes_read, now.bytes_in_all, now.rows_out, now.spilled_bytes};
}

static tn_status plan_and_run(tn_job *job, planner *make_plan, const void *options) {
    if (job->input_count || job->reducer.count || job->combiner.count || job->has_sorting ||
        job->output_name_count || tn_job_has_output(job))
        return tn_invalid(&job->cx, "a join or a query needs a new job, with nothing described");
    tn_arena arena;
    tn_arena_init(&arena, &job->cx);
    tn_plan *plan;
    tn_status status = make_plan(job, &arena, options, &plan);
    if (status == TN_OK)
        status = tn_job_watch(job, (tn_watched){execute, measure, plan});
    tn_arena_release(&arena);
    return status;
}

tn_status tn_job_join_sized(tn_job *job, const tn_join_options *given, size_t size) {
    tn_join_options join;
    TN_TRY(tn_job_start(job));
    TN_TRY(tn_job_take(job, "tn_join_options", &join, sizeof join, given, size));
    return plan_and_run(job, plan_join, &join);
}

tn_status tn_job_query_sized(tn_job *job, const tn_query_options *given, size_t size) {
    tn_query_options query;
    TN_TRY(tn_job_start(job));
    TN_TRY(tn_job_take(job, "tn_query_options", &query, sizeof query, given, size));
    return plan_and_run(job, plan_query, &query);
}
