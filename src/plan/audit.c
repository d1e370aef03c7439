/* Plans an audit's query, and collects its findings. */
#include "engine/row_collector.h"
#include "plan/audit/steps.h"
#include "plan/query/shared.h"

enum { MOST_EXAMPLE_BYTES = 256 };

typedef struct {
    tn_row_collector rows;
    tn_audit_query *query;
} collector;

static const char *keep_text(tn_arena *arena, const tn_value *value, size_t from) {
    if (value->kind == TN_NULL)
        return NULL;
    const tn_bytes text = tn_bytes_after(tn_value_bytes(value), from);
    return tn_arena_copy(arena, (tn_bytes){text.data, tn_min(text.size, MOST_EXAMPLE_BYTES)});
}

static void record(tn_audit_query *query, const tn_value *finding) {
    const size_t tag = (size_t)finding[TN_FINDING_TAG].integer, outcome = tag % TN_OUTCOME_COUNT;
    const size_t rank = (size_t)finding[TN_FINDING_RANK].integer;
    const uint64_t number = (uint64_t)finding[TN_FINDING_NUMBER].integer;
    tn_audited_side *side = &query->join.sides[tag / TN_OUTCOME_COUNT];
    if (rank) {
        side->tallies[outcome].examples[rank - 1] =
            (tn_audit_example){keep_text(query->arena, &finding[TN_FINDING_KEY], 0),
                               keep_text(query->arena, &finding[TN_FINDING_VERDICT], 1), number};
        return;
    }
    side->tallies[outcome].rows = number;
    side->rows += outcome >= TN_DIFFERENCE_COUNT ? number : 0;
}

static tn_status collect(tn_row_collector *rows, const tn_batch *batch, size_t row) {
    tn_audit_query *query = TN_OWNER(rows, collector, rows)->query;
    tn_value finding[TN_FINDING_COLUMNS];
    for (size_t c = 0; c < TN_FINDING_COLUMNS; c++)
        finding[c] = batch->columns[c].cells[row];
    record(query, finding);
    return tn_check(query->arena->cx);
}

tn_status tn_audit_replace_result(tn_planner *p, tn_result *result) {
    tn_plan *plan = p->plan;
    tn_audit_query *query = plan->options.audit_query;
    collector *findings;
    TN_NEW(findings, p->arena, 1);
    findings->query = query;
    tn_row_collector_init(&findings->rows, collect);
    plan->local = &findings->rows.stage;
    plan->checks = NULL;
    plan->conclude = NULL;
    plan->options.output = (tn_output_options){.format = "jsonl"}; /* which takes no spans */
    plan->options.analyzes = false;
    p->builder.dialect = NULL;

    tn_relation *join;
    TN_TRY(tn_adopt_first_uses(p, result->relation, result->relation));
    TN_TRY(tn_audit_find_join(p, result->relation, query, &join));
    *result = (tn_result){0};
    return join ? tn_audit_count(p, join, query, result)
                : tn_relation_wrap(p, TN_RELATION_CONSTANT, &result->relation);
}

tn_status tn_audit_plan_new(tn_arena *arena, const tn_plan *plan, tn_audit_query *query,
                            tn_plan **audit) {
    const tn_plan_options *own = &plan->options;
    const tn_plan_options options = {
        .run = own->run,
        .output.format = "jsonl",
        .broadcast_size = own->broadcast_size,
        .rejects_path = own->rejects_path ? "/dev/null" : NULL, /* the user's plan records them */
        .is_one_of_many = true,
        .first_answers = own->first_answers,
        .pipe_copies = own->pipe_copies,
        .audit_query = query,
    };
    return plan->replan(&(tn_plan){.arena = arena, .subject = plan->subject}, &options, audit);
}
