#include "plan/query/feedback.h"

#include "format/statistics.h"

/* A table of fewer rows is built in about the time that planning again would take. */
enum { FEW_ROWS = 256 * 1024, ERROR_FACTOR = 8, MOST_CORRECTIONS = 3 };

typedef struct tn_feedback {
    const struct tn_feedback *earlier;
    size_t join, side;
    tn_bytes inlined; /* if not empty, this is about a subquery, and not about a join */
} tn_feedback;

typedef struct {
    tn_build_watch watch;
    tn_plan *plan;
    tn_feedback feedback;
} side_watch;

size_t tn_feedback_probe_side(const tn_planner *p) {
    for (const tn_feedback *known = p->plan->options.feedback; known; known = known->earlier)
        if (!known->inlined.size && known->join == p->joins->count)
            return known->side;
    return TN_LARGEST_SIDE;
}

/* An earlier arm of a union may have given rows to a pipe or a stream. */
static bool can_take_back_rows(const tn_plan *plan) {
    for (size_t i = 0; i < plan->output_count; i++)
        if (plan->outputs[i].open && !tn_output_can_be_withdrawn(plan->outputs[i].open))
            return false;
    return true;
}

static tn_status overrun(tn_build_watch *watch) {
    side_watch *self = TN_OWNER(watch, side_watch, watch);
    if (!tn_plan_is_early(self->plan) || tn_profiler_is_trial(self->plan->profiler) ||
        !can_take_back_rows(self->plan))
        return TN_OK;
    self->plan->feedback = &self->feedback;
    return tn_fail(self->plan->arena->cx, "a join's build side is far larger than its estimate");
}

/* Rows that were skipped into the caller's own file cannot be taken back. */
static bool may_correct(const tn_planner *p, const tn_join_chain *physical) {
    const tn_plan *plan = p->plan;
    size_t corrections = 0;
    for (const tn_feedback *known = plan->options.feedback; known; known = known->earlier)
        corrections += !known->inlined.size;
    return p->optimizes && plan->may_restart && plan->replan && !plan->options.rejects &&
           !p->loop && !physical->keeps_order && corrections < MOST_CORRECTIONS &&
           tn_feedback_probe_side(p) == TN_LARGEST_SIDE;
}

tn_status tn_feedback_watch(tn_planner *p, const tn_key_chain *chain, tn_join_chain *physical) {
    const tn_relation *probe = chain->links[physical->probe].relation;
    if (!may_correct(p, physical) || probe->hint == TN_HINT_STREAM)
        return TN_OK;
    for (size_t step = 0; step + 1 < physical->count; step++) {
        const size_t side = tn_join_chain_build_side(physical, step);
        const tn_relation *build = chain->links[side].relation;
        const double most_rows =
            FEW_ROWS + ERROR_FACTOR * tn_greatest(probe->estimate.rows, build->estimate.rows);
        if (build->hint == TN_HINT_BROADCAST || !tn_join_chain_can_probe(physical, side) ||
            most_rows >= (double)UINT64_MAX)
            continue;
        side_watch *self;
        TN_NEW(self, p->arena, 1);
        *self = (side_watch){{(uint64_t)most_rows, overrun, 0},
                             p->plan,
                             {p->plan->options.feedback, p->joins->count, .side = side}};
        physical->steps[step].watch = &self->watch;
    }
    return TN_OK;
}

tn_status tn_feedback_add_inlined(tn_arena *arena, tn_bytes text, tn_plan_options *options) {
    tn_feedback *added;
    TN_NEW(added, arena, 1);
    *added = (tn_feedback){options->feedback, .inlined = text};
    options->feedback = added;
    return TN_OK;
}

bool tn_feedback_inlines(const tn_planner *p, tn_bytes text) {
    for (const tn_feedback *known = p->plan->options.feedback; known; known = known->earlier)
        if (text.size && tn_bytes_equal(known->inlined, text))
            return true;
    return false;
}

bool tn_feedback_inlines_any(const tn_planner *p) {
    for (const tn_feedback *known = p->plan->options.feedback; known; known = known->earlier)
        if (known->inlined.size)
            return true;
    return false;
}
