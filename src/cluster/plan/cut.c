/* The plan is cut from its leaves up. A fragment is a part of it that one task can run. It is for
 * map tasks until an exchange shuffles its rows, and what lies above that is for the reduce tasks
 * of the same round. Only map tasks can shuffle, so a reduce fragment's rows are stored first. */
#include "cluster/plan/cut.h"

#include "base/assert.h"
#include "cluster/plan/roles.h"
#include "plan/physical/operators.h"

typedef struct {
    const tn_operator *root;
    tn_plan_round *round; /* whose reduce tasks run it; NULL while it is for map tasks */
    tn_leaf **leaves;     /* that no round has taken yet */
    size_t leaf_count;
} fragment;

typedef struct {
    tn_cut *cut;
    tn_arena *arena;
    tn_spool_visit *spools; /* with the rounds that store their rows */
    tn_plan_round **shuffles;
    size_t shuffle_count;
} cutter;

/* Starts a fragment from a source, or from the rows of a `stored` round. */
static tn_status start_from_leaf(cutter *c, tn_operator source, const tn_round *stored,
                                 fragment *f) {
    tn_leaf *leaf;
    *f = (fragment){0};
    TN_TRY(tn_work_add_leaf(&c->cut->work, &source.source, stored, &leaf));
    TN_APPEND(c->arena, f->leaves, f->leaf_count, leaf);
    return tn_operator_new(c->arena, source, &f->root);
}

static tn_status start_from_round(cutter *c, const tn_plan_round *round, size_t width,
                                  fragment *f) {
    const tn_operator *source;
    TN_TRY(tn_feeder_operator_new(c->arena, "Read stored rows", NULL, width, &source));
    return start_from_leaf(c, *source, &round->base, f);
}

static void assign_leaves(const fragment *f, const tn_plan_round *round) {
    for (size_t i = 0; i < f->leaf_count; i++) {
        f->leaves[i]->round = &round->base;
        f->leaves[i]->tag = round->map_count;
        f->leaves[i]->is_reduce_side = f->round;
    }
}

static tn_status add_map(cutter *c, tn_plan_round *round, const fragment *f) {
    assign_leaves(f, round);
    TN_APPEND(c->arena, round->maps, round->map_count, f->root);
    return TN_OK;
}

/* Makes the fragment the end of a round. */
static tn_status finish(cutter *c, const fragment *f, tn_plan_round **finished) {
    tn_plan_round *round = f->round;
    if (round) {
        assign_leaves(f, round);
        round->reduce = f->root;
    } else {
        TN_NEW(round, c->arena, 1);
        TN_TRY(add_map(c, round, f));
    }
    round->base.number = c->cut->round_count;
    *finished = round;
    TN_APPEND(c->arena, c->cut->rounds, c->cut->round_count, round);
    return TN_OK;
}

/* Ends a round with the fragment, and goes on from the rows that it stores. */
static tn_status store(cutter *c, fragment *f, tn_plan_round **round) {
    TN_TRY(finish(c, f, round));
    return start_from_round(c, *round, f->root->width, f);
}

static tn_status move_to_map_side(cutter *c, fragment *f) {
    tn_plan_round *round;
    return f->round ? store(c, f, &round) : TN_OK;
}

typedef struct {
    tn_feeder feeder;
    const tn_plan_round *round;
    size_t tag;
} shuffle_reader;

static tn_status feed_shuffled(tn_feeder *feeder, tn_run *run, const tn_pipeline *out) {
    const shuffle_reader *self = TN_OWNER(feeder, shuffle_reader, feeder);
    return tn_inbox_feed(self->round->inbox, self->tag, run, out);
}

static uint64_t measure_shuffled(const tn_feeder *feeder) {
    const shuffle_reader *self = TN_OWNER(feeder, const shuffle_reader, feeder);
    return tn_inbox_size(self->round->inbox, self->tag);
}

/* Exchanges into one co-partitioning are the tags of one round. */
static tn_status round_for(cutter *c, const tn_distribution *to, tn_plan_round **round) {
    for (size_t i = 0; to->is_co_partitioned && i < c->shuffle_count; i++)
        if ((*round = c->shuffles[i])->partitioning == to)
            return TN_OK;
    TN_NEW(*round, c->arena, 1);
    **round = (tn_plan_round){.base = {.has_reduce = true,
                                       .reducers = to->kind == TN_SINGLE,
                                       .scatters_over = to->scatters_over},
                              .partitioning = to};
    TN_APPEND(c->arena, c->shuffles, c->shuffle_count, *round);
    return TN_OK;
}

static tn_status shuffle(cutter *c, const tn_distribution *to, fragment *f) {
    tn_plan_round *round;
    shuffle_reader *reader;
    TN_TRY(round_for(c, to, &round));
    TN_NEW(reader, c->arena, 1);
    *reader = (shuffle_reader){{feed_shuffled, measure_shuffled}, round, round->map_count};
    TN_TRY(add_map(c, round, f));
    *f = (fragment){.root = f->root, .round = round};
    return tn_feeder_operator_new(c->arena, "Read shuffled rows", &reader->feeder, f->root->width,
                                  &f->root);
}

/* The bounds of the ranges come from a sample, so the rows are stored first. */
static tn_status shuffle_by_range(cutter *c, const tn_distribution *to, fragment *f) {
    tn_plan_round *sampled;
    TN_TRY(store(c, f, &sampled));
    sampled->sampled_for = to;
    sampled->base.is_sampled = true;
    TN_TRY(shuffle(c, to, f));
    f->round->base.sampled = &sampled->base;
    return TN_OK;
}

static tn_status cut_operator(cutter *c, const tn_operator *op, fragment *f);

/* To broadcast, each task runs the fragment on all of its leaves. */
static tn_status cut_exchange(cutter *c, const tn_operator *exchange, fragment *f) {
    const tn_distribution *to = exchange->distribution;
    TN_TRY(cut_operator(c, exchange->inputs[0].op, f));
    if (to->kind == TN_BY_RANGE)
        return shuffle_by_range(c, to, f);
    TN_TRY(move_to_map_side(c, f));
    for (size_t i = 0; to->kind == TN_BROADCAST && i < f->leaf_count; i++)
        f->leaves[i]->is_broadcast = true;
    return to->kind == TN_BROADCAST || to->kind == TN_BY_SPLIT ? TN_OK : shuffle(c, to, f);
}

static tn_status cut_spool(cutter *c, const tn_operator *spool, fragment *f) {
    tn_spool_visit *visit;
    TN_TRY(tn_spool_visit_find(&c->spools, c->arena, spool, &visit));
    if (!visit->result) {
        tn_plan_round *round;
        TN_TRY(cut_operator(c, spool->inputs[0].op, f));
        TN_TRY(finish(c, f, &round));
        visit->result = round;
    }
    return start_from_round(c, visit->result, spool->width, f);
}

/* Any other operator runs in the same tasks as its inputs. */
static tn_status merge_inputs(cutter *c, const tn_operator *op, fragment *f) {
    tn_operator draft = *op;
    *f = (fragment){0};
    TN_NEW(draft.inputs, c->arena, op->input_count);
    for (size_t i = 0; i < op->input_count; i++) {
        fragment input;
        TN_TRY(cut_operator(c, op->inputs[i].op, &input));
        TN_ASSERT(!f->round || !input.round || f->round == input.round);
        f->round = input.round ? input.round : f->round;
        for (size_t leaf = 0; leaf < input.leaf_count; leaf++)
            TN_APPEND(c->arena, f->leaves, f->leaf_count, input.leaves[leaf]);
        draft.inputs[i] = op->inputs[i];
        draft.inputs[i].op = input.root;
    }
    return tn_operator_new(c->arena, draft, &f->root);
}

static tn_status cut_operator(cutter *c, const tn_operator *op, fragment *f) {
    switch (op->type->role) {
    case TN_SOURCE: return start_from_leaf(c, *op, NULL, f);
    case TN_SPOOL: return cut_spool(c, op, f);
    case TN_EXCHANGE: return cut_exchange(c, op, f);
    default: return merge_inputs(c, op, f);
    }
}

tn_status tn_plan_cut(const tn_plan *plan, tn_cut *cut) {
    *cut = (tn_cut){.work.arena = plan->arena};
    cutter c = {.cut = cut, .arena = plan->arena};
    for (size_t i = 0; i < plan->output_count; i++) {
        const tn_operator *root = tn_operator_of_output(plan->root, i);
        const bool is_surveyed = tn_tasks_agree_on_types(&plan->outputs[i]);
        fragment f;
        tn_plan_round *last;
        if (is_surveyed)
            TN_TRY(tn_type_survey_operator(c.arena, &plan->outputs[i].types, &root));
        TN_TRY(cut_operator(&c, root, &f));
        if (is_surveyed)
            TN_TRY(store(&c, &f, &last));
        TN_TRY(finish(&c, &f, &last));
        last->ends_output = true;
        last->output = i;
    }
    return TN_OK;
}
