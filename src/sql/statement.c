#include "engine/output/arrow.h"
#include "ops/functions/intervals.h"
#include "plan/query/shared.h"
#include "sql/hiveql.h"

tn_status tn_binder_init(tn_binder *b, tn_arena *arena, const tn_sql_request *request,
                         const tn_plan_options *options) {
    *b = (tn_binder){.request = request};
    TN_TRY(tn_planner_init(&b->planner, arena, options));
    b->planner.builder.dialect = tn_sql_dialect(request);
    b->planner.builder.time_zone = request->time_zone;
    const char *formatter = tn_hive_setting(request, "hive.datetime.formatter");
    b->planner.builder.has_simple_dates = formatter && !strcasecmp(formatter, "simple");
    return TN_OK;
}

static tn_status plan_query(tn_binder *b, const tn_statement *statement) {
    tn_result result;
    if (b->request->is_hive)
        b->printed_select = statement->query->select;
    TN_TRY(tn_bind_query(b, statement->query, &result));
    const bool keeps_intervals = tn_output_takes_intervals(&b->planner.plan->options.output);
    for (size_t c = 0; !keeps_intervals && c < result.values.count; c++)
        TN_TRY(tn_expr_writable(&b->planner.builder, &result.values.items[c]));
    return tn_planner_finish(&b->planner, &result);
}

static tn_status replan(const tn_plan *plan, const tn_plan_options *options, tn_plan **again) {
    return tn_statement_plan(plan->arena, plan->subject, options, again);
}

tn_status tn_statement_plan(tn_arena *arena, const tn_statement *statement,
                            const tn_plan_options *options, tn_plan **plan) {
    if (statement->kind == TN_SQL_RUN)
        return tn_sql_refuse(arena->cx, statement->request, statement->at,
                             "RUN is only for `tenon run`");
    tn_plan_options own = *options;
    own.explains |= statement->explains;
    if (statement->kind == TN_SQL_COPY) {
        own.output.path = statement->output.path;
        own.output.format = statement->output.format;
        tn_write_options_override(&own.output.write, &statement->output.write);
        own.output.partition_by = statement->output.partition_by;
        own.output.partition_count = statement->output.partition_count;
        own.output.overwrite |= statement->output.overwrite;
    }
    if ((own.analyzes = statement->analyzes) && tn_output_is_standard(&own.output))
        own.output.path = "/dev/null";
    if (statement->has_first_query)
        TN_TRY(tn_allow_first_queries(arena, &own));
    tn_binder b;
    TN_TRY(tn_binder_init(&b, arena, statement->request, &own));
    *plan = b.planner.plan;
    (*plan)->replan = replan;
    (*plan)->subject = statement;
    TN_TRY(tn_binder_locate(&b, statement->at, plan_query(&b, statement)));
    bool should_replan;
    TN_TRY(tn_reconsider_spools(&b.planner, &own, &should_replan));
    if (!should_replan || own.audit_query || !tn_plan_can_reread(*plan))
        return TN_OK;
    return tn_statement_plan(arena, statement, &own, plan);
}

tn_status tn_sql_plan_new(tn_arena *arena, const tn_sql_request *request,
                          const tn_plan_options *options, tn_plan **plan, bool *explains) {
    tn_script script;
    TN_TRY(tn_script_parse(arena, request, &script));
    if (!script.count)
        return tn_invalid(arena->cx, "there is no query to run");
    if (script.count > 1)
        return tn_sql_refuse(arena->cx, request, script.statements[1].at,
                             "this is a second statement; `tenon run` runs scripts of several");
    const tn_statement *statement = script.statements;
    if (statement->explains && !explains)
        return tn_sql_refuse(arena->cx, request, statement->at, "EXPLAIN is only for the command");
    if (statement->kind == TN_SQL_COPY && options->output.path)
        return tn_sql_refuse(arena->cx, request, statement->at,
                             "COPY names its own output, so no other can be given");
    if (statement->analyzes && tn_is_on_cluster(arena->cx))
        return tn_sql_refuse(arena->cx, request, statement->at,
                             "EXPLAIN ANALYZE is not supported on a cluster; --stats counts the "
                             "tasks and bytes of each job");
    if (statement->explains && !statement->analyzes)
        *explains = true;
    return tn_statement_plan(arena, statement, options, plan);
}
