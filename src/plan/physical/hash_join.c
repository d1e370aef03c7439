#include "plan/physical/hash_join.h"

#include "ops/compute.h"

const char *const tn_join_kind_names[] = {"inner", "left", "right", "full", "semi", "anti", NULL};

/* What a step gives when the earlier sides probe, and when the first side is a build side instead.
 */
static const unsigned gives_by_kind[][2] = {
    [TN_JOIN_INNER] = {TN_GIVE_PAIRS, TN_GIVE_PAIRS},
    [TN_JOIN_LEFT] = {TN_GIVE_PAIRS | TN_GIVE_UNMATCHED_PROBE,
                      TN_GIVE_PAIRS | TN_GIVE_UNMATCHED_BUILD},
    [TN_JOIN_RIGHT] = {TN_GIVE_PAIRS | TN_GIVE_UNMATCHED_BUILD,
                       TN_GIVE_PAIRS | TN_GIVE_UNMATCHED_PROBE},
    [TN_JOIN_FULL] = {TN_GIVE_PAIRS | TN_GIVE_UNMATCHED_PROBE | TN_GIVE_UNMATCHED_BUILD,
                      TN_GIVE_PAIRS | TN_GIVE_UNMATCHED_PROBE | TN_GIVE_UNMATCHED_BUILD},
    [TN_JOIN_SEMI] = {TN_GIVE_MATCHED_PROBE, TN_GIVE_MATCHED_BUILD},
    [TN_JOIN_ANTI] = {TN_GIVE_UNMATCHED_PROBE, TN_GIVE_UNMATCHED_BUILD},
    [TN_JOIN_MARK] = {TN_GIVE_MATCHED_PROBE | TN_GIVE_UNMATCHED_PROBE},
};

/* The first two sides can change places. A later one can go first only if the joins up to it give
 * the same rows in any order. */
bool tn_join_chain_can_probe(const tn_join_chain *chain, size_t side) {
    const tn_join_kind kind = chain->sides[1].kind;
    if (side < 2)
        return side == 0 || kind != TN_JOIN_MARK;
    for (size_t i = 1; i <= side; i++)
        if (chain->sides[i].kind != kind || chain->sides[i].has_condition)
            return false;
    return kind == TN_JOIN_INNER || kind == TN_JOIN_FULL;
}

void tn_join_chain_arrange(tn_join_chain *chain, size_t wanted) {
    chain->probe = 0;
    for (size_t i = 1; i < chain->count; i++)
        if (tn_join_chain_can_probe(chain, i) &&
            chain->sides[i].bytes > chain->sides[chain->probe].bytes)
            chain->probe = i;
    if (wanted < chain->count && tn_join_chain_can_probe(chain, wanted))
        chain->probe = wanted;

    chain->sides[chain->probe].first_column = 0;
    chain->width = chain->sides[chain->probe].width;
    for (size_t step = 0; step + 1 < chain->count; step++) {
        tn_join_side *side = &chain->sides[tn_join_chain_build_side(chain, step)];
        side->first_column = chain->width;
        chain->width += side->width;
    }
}

static unsigned gives_of(const tn_join_chain *chain, size_t step) {
    size_t number = tn_join_chain_build_side(chain, step);
    return gives_by_kind[chain->sides[number ? number : chain->probe].kind][number == 0];
}

/* No one task can tell whether a build row has a match. */
/* A fragment-and-replicate join, for one that no key divides: each task takes a part of the probe
 * side, and all of the build side. A search costs little beside reading that, so it gets only so
 * many tasks that their work stays in proportion to the inputs. */
static void scatter_probe_side(tn_join_chain *chain, uint64_t build_bytes) {
    enum { MOST_REREAD = 4 }; /* bytes of the build side, for each of the probe side */
    const uint64_t tasks = chain->ranges.count
                               ? chain->sides[chain->probe].bytes / (build_bytes / MOST_REREAD + 1)
                               : SIZE_MAX;
    if (tasks < 2)
        return;
    chain->is_broadcast = true;
    chain->scattered = (tn_distribution){TN_BY_HASH, .scatters_over = tasks};
}

void tn_join_chain_may_broadcast(tn_join_chain *chain, uint64_t most_bytes) {
    uint64_t bytes = 0;
    unsigned gives = 0;
    for (size_t step = 0; step + 1 < chain->count; step++) {
        bytes = tn_size_sum(bytes, chain->sides[tn_join_chain_build_side(chain, step)].bytes);
        gives |= gives_of(chain, step);
    }
    if (gives & (TN_GIVE_MATCHED_BUILD | TN_GIVE_UNMATCHED_BUILD))
        return;
    const bool is_free = chain->strategy == TN_STRATEGY_AUTO;
    chain->is_broadcast = is_free ? bytes < most_bytes : chain->strategy == TN_MAP_SIDE;
    if (is_free && !chain->is_broadcast && !chain->key_parts)
        scatter_probe_side(chain, bytes);
}

static void describe_strategy(const tn_join_chain *chain, uint64_t bytes, tn_buffer *out) {
    /* Rows in a hash table take about twice the room of their text, and get half of the memory. */
    const bool may_fit = bytes <= out->cx->memory / 4;
    if (chain->strategy != TN_STRATEGY_AUTO)
        tn_buffer_printf(out, "%s-side, as asked",
                         chain->strategy == TN_MAP_SIDE ? "map" : "reduce");
    else if (chain->scattered.scatters_over)
        tn_buffer_printf(out, "reduce-side, with the build side (about %s) read by every task",
                         tn_show_size(bytes).text);
    else if (tn_is_on_cluster(out->cx))
        tn_buffer_printf(out, "%s-side, with the build side (about %s) %s",
                         chain->is_broadcast ? "map" : "reduce", tn_show_size(bytes).text,
                         chain->is_broadcast ? "broadcast" : "shuffled too");
    else if (bytes == TN_UNKNOWN_SIZE)
        tn_buffer_printf(out, "map-side if the build side, of unknown size, fits in memory, or "
                              "else reduce-side");
    else
        tn_buffer_printf(out,
                         may_fit ? "map-side, since the build side (about %s) should fit in "
                                   "memory; reduce-side if not"
                                 : "reduce-side, since the build side (about %s) is unlikely to "
                                   "fit in memory; map-side if it does",
                         tn_show_size(bytes).text);
}

static const char *title_of(const tn_join_chain *chain, uint64_t build_bytes, tn_arena *arena) {
    tn_buffer text;
    tn_buffer_init(&text, arena->cx);
    tn_buffer_printf(&text, "%s join: %s",
                     chain->ranges.asof    ? "As-of"
                     : chain->ranges.count ? "Range"
                     : chain->fuzzy        ? "Fuzzy"
                                           : "Hash",
                     chain->sides[0].name);
    for (const tn_join_side *side = chain->sides + 1; side < chain->sides + chain->count; side++)
        tn_buffer_printf(&text, " %s join %s%s",
                         chain->ranges.asof           ? "left"
                         : side->kind == TN_JOIN_MARK ? "mark"
                                                      : tn_join_kind_names[side->kind],
                         side->name, side->condition_title ? side->condition_title : "");
    if (chain->search_title)
        tn_buffer_printf(&text, "\n%s", chain->search_title);
    tn_buffer_printf(&text, "\n");
    describe_strategy(chain, build_bytes, &text);
    const char *title = tn_arena_copy(arena, tn_buffer_view(&text));
    tn_buffer_release(&text);
    return title;
}

void tn_join_chain_pool(tn_join_chain *chain, tn_journal *journal) {
    for (size_t step = 0; step + 1 < chain->count; step++)
        tn_join_findings_pool(&chain->steps[step].findings, journal);
}

/* A task that has received its build sides knows their size. */
static uint64_t build_bytes(const tn_operator *op) {
    uint64_t bytes = 0;
    for (size_t step = 0; step + 1 < op->input_count; step++)
        bytes = tn_size_sum(bytes, tn_operator_measure(op->inputs[step].op));
    return bytes == TN_UNKNOWN_SIZE ? op->held_bytes : bytes;
}

static tn_status make_reducer(const tn_operator *op, tn_arena *arena, tn_reducer **reducer) {
    const tn_join_chain *chain = op->def;
    const tn_join_side *probe = &chain->sides[chain->probe];
    /* Each task before a shuffle may have given a row for the same key. */
    const bool is_shuffled =
        tn_is_on_cluster(arena->cx) && (!chain->is_broadcast || chain->scattered.scatters_over);
    const tn_join_def def = {.steps = chain->steps,
                             .step_count = chain->count - 1,
                             .probe_width = probe->width,
                             .is_probe_distinct = probe->is_distinct && !is_shuffled,
                             .loose_parts = tn_join_chain_loose_parts(chain),
                             .seeks_all_near_misses = chain->seeks_all_near_misses,
                             .has_one_key = !chain->key_parts,
                             .keeps_order = chain->keeps_order,
                             .strategy = chain->strategy,
                             .is_broadcast = chain->is_broadcast,
                             .build_bytes = build_bytes(op),
                             .observer = chain->observer};
    return tn_join_reducer_new(arena, &def, reducer);
}

static tn_status add_input(tn_arena *arena, const tn_join_chain *chain, size_t number,
                           tn_operator *draft) {
    const tn_join_side *side = &chain->sides[number];
    const bool is_probe = number == chain->probe;
    const tn_operator_input input = {
        side->input, tn_arena_printf(arena, "%s %s", is_probe ? "probe" : "build", side->name),
        side->width + 1,
        .needs = !chain->is_broadcast             ? chain->by_key
                 : !is_probe                      ? &tn_broadcast
                 : chain->scattered.scatters_over ? &chain->scattered
                                                  : NULL};
    TN_APPEND(arena, draft->inputs, draft->input_count, input);
    return TN_OK;
}

tn_status tn_hash_join_operator(tn_arena *arena, tn_join_chain *chain, const tn_operator **op) {
    static const tn_operator_class type = {TN_BLOCKING, .make_reducer = make_reducer};
    if (tn_is_on_cluster(arena->cx) && chain->strategy == TN_MAP_SIDE && !chain->is_broadcast)
        return tn_invalid(arena->cx,
                          "on a cluster, a map-side join can neither validate keys nor keep "
                          "the rows of a side that it broadcasts; use --strategy auto");
    tn_operator draft = {&type, chain, .width = chain->width + 1,
                         .order = chain->keeps_order ? TN_MAKES_ORDER : TN_LOSES_ORDER};
    TN_NEW(chain->steps, arena, chain->count - 1);
    for (size_t step = 0; step + 1 < chain->count; step++) {
        const size_t number = tn_join_chain_build_side(chain, step);
        const tn_expr *condition = chain->sides[number ? number : chain->probe].condition;
        chain->steps[step] = (tn_join_step){
            .gives = gives_of(chain, step),
            .width = chain->sides[number].width,
            .ranges = chain->ranges,
            .fuzzy = chain->fuzzy,
            .counterparts = chain->counterparts,
            .findings = {.key_parts = chain->key_parts, .lock = PTHREAD_MUTEX_INITIALIZER}};
        for (size_t is_build = 0; chain->is_one_to_one && is_build < 2; is_build++)
            chain->steps[step].unique_sides[is_build] =
                chain->sides[is_build ? number : chain->probe].name;
        if (condition)
            TN_TRY(tn_condition_new(arena, condition, &chain->steps[step].condition));
        draft.held_bytes = tn_size_sum(draft.held_bytes, chain->sides[number].bytes);
        TN_TRY(add_input(arena, chain, number, &draft));
    }
    TN_TRY(add_input(arena, chain, chain->probe, &draft));
    draft.title = title_of(chain, draft.held_bytes, arena);
    return tn_operator_new(arena, draft, op);
}
