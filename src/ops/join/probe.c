#include "ops/join/probe.h"

#include "ops/join/identical.h"

size_t tn_join_width_before(const tn_join_def *join, size_t step) {
    size_t width = join->probe_width;
    while (step--)
        width += join->steps[step].width;
    return width;
}

static bool needs_marks(const tn_join_step *step, const tn_join_observer *observer) {
    return step->gives & (TN_GIVE_MATCHED_BUILD | TN_GIVE_UNMATCHED_BUILD) ||
           (observer && observer->wants_build_rows && !step->ranges.asof);
}

bool tn_join_sweeps(const tn_join_def *join, size_t step) {
    return needs_marks(&join->steps[step], step ? NULL : join->observer);
}

bool tn_join_trusts_marks(const tn_join_def *join) {
    return join->seeks_all_near_misses && !join->is_broadcast;
}

bool tn_join_sweeps_any(const tn_join_def *join) {
    for (size_t step = 0; step < join->step_count; step++)
        if (tn_join_sweeps(join, step))
            return true;
    return false;
}

static bool is_whole_batch(const tn_probe *probe) {
    unsigned differences = probe->pending != probe->batch->rows;
    for (size_t i = 0; i < probe->pending; i++)
        differences |= probe->probe_rows[i] ^ (unsigned)i;
    return !differences;
}

/* A row may repeat many times, so lists and structs are referred to and not copied. */
static tn_status take_rows(const tn_vector *column, const tn_index *rows, size_t count,
                           tn_arena *arena, tn_vector *to) {
    if (!rows || column->encoding != TN_FLAT || !tn_kind_has_fields(column->type.kind))
        return tn_vector_gather(column, rows, count, arena, to);
    *to = tn_vector_dictionary(column, 0, rows, count);
    return TN_OK;
}

/* Lays the pending rows out in `view`. Where each row of the probe side stands once, as in a
 * look-up, its columns are not copied. */
static tn_status lay_out(tn_probe *probe) {
    TN_TRY(tn_check(probe->run->cx));
    const tn_batch *batch = probe->batch;
    const size_t count = probe->pending, width = probe->probe_width;
    tn_vector *columns = probe->view.columns;
    tn_arena_reset(probe->scratch);
    const tn_index *rows = is_whole_batch(probe) ? batch->selection : probe->probe_rows;
    if (batch->selection && rows == probe->probe_rows) {
        for (size_t i = 0; i < count; i++)
            probe->selected_rows[i] = batch->selection[rows[i]];
        rows = probe->selected_rows;
    }
    for (size_t c = 0; c <= width; c++)
        TN_TRY(take_rows(&batch->columns[c], rows, count, probe->scratch,
                         &columns[c < width ? probe->probe_at + c : probe->view.width - 1]));
    tn_rows_decode(&probe->decoder, probe->build_rows, count, probe->build_width,
                   columns + probe->build_at);
    probe->view.rows = count;
    probe->pending = 0;
    return TN_OK;
}

static tn_status give_pending(tn_probe *probe) {
    if (!probe->pending)
        return TN_OK;
    TN_TRY(lay_out(probe));
    return tn_push(probe->local.next, &probe->view);
}

/* For pairs that a range index has shown to pass. */
static tn_status accept_pending(tn_probe *probe) {
    for (size_t i = 0; i < probe->pending; i++) {
        tn_row *match = probe->found[probe->probe_rows[i]] = probe->build_rows[i];
        if (probe->marks_matches && !tn_row_is_marked(match))
            tn_row_mark(match);
    }
    if (probe->gives & TN_GIVE_PAIRS)
        return give_pending(probe);
    probe->pending = 0;
    return tn_check(probe->run->cx);
}

/* Keeps the pending pairs that pass the condition, and notes for each side that it has matched. */
static tn_status test_pending(tn_probe *probe) {
    if (!probe->pending)
        return TN_OK;
    if (!probe->needs_test && !probe->search.is_unsure)
        return accept_pending(probe);
    probe->needs_test = probe->search.is_unsure = false;
    TN_TRY(lay_out(probe));
    tn_index passed[TN_MOST_BATCH_ROWS];
    tn_batch pairs = probe->view;
    TN_TRY(probe->step->condition->test(probe->condition_state, &probe->view, passed, &pairs.rows));
    bool marks = probe->marks_matches;
    for (size_t i = 0; i < pairs.rows; i++) {
        tn_row *match = probe->build_rows[passed[i]];
        probe->found[probe->probe_rows[passed[i]]] = match;
        if (marks && !tn_row_is_marked(match))
            tn_row_mark(match);
    }
    pairs.selection = pairs.rows < probe->view.rows ? passed : NULL;
    return probe->gives & TN_GIVE_PAIRS ? tn_push(probe->local.next, &pairs) : TN_OK;
}

/* Returns whether the pending rows now fill a batch. */
static inline bool add_pending(tn_probe *probe, size_t probe_row, tn_row *build_row) {
    probe->probe_rows[probe->pending] = (tn_index)probe_row;
    probe->build_rows[probe->pending] = build_row;
    return ++probe->pending == probe->run->batch_rows;
}

static inline bool needs_more(const tn_probe *probe, size_t row) {
    return (probe->gives & TN_GIVE_PAIRS || probe->marks_matches || !probe->found[row]) &&
           !tn_pipeline_is_satisfied(probe->out);
}

static inline tn_status try_ring(tn_probe *probe, size_t i, const tn_row *last) {
    for (tn_row *row = tn_row_twin(last);; row = tn_row_twin(row)) {
        probe->needs_test = true;
        if (add_pending(probe, i, row)) {
            TN_TRY(test_pending(probe));
            if (!needs_more(probe, i))
                return TN_OK;
        }
        if (row == last)
            return TN_OK;
    }
}

/* Takes the probe rows from `*next` on whose one candidate, if any, has passed the step's bounds.
 * `is_settled` is NULL if that is so for all. It takes one row at least, and stops at `end`. */
static inline tn_status try_settled(tn_probe *probe, const bool *is_settled, size_t *next,
                                    size_t end) {
    tn_index *probe_rows = probe->probe_rows;
    tn_row **build_rows = probe->build_rows, **found = probe->found;
    size_t i = *next, pending = probe->pending;
    end = tn_min(end, i + probe->run->batch_rows - pending);
    for (; i < end && (!is_settled || is_settled[i]); i++) {
        probe_rows[pending] = (tn_index)i;
        build_rows[pending] = found[i];
        pending += found[i] != NULL;
        found[i] = NULL;
    }
    *next = i;
    probe->pending = pending;
    probe->needs_test |= !probe->step->ranges.is_whole;
    return TN_UNLIKELY(pending == probe->run->batch_rows) ? test_pending(probe) : TN_OK;
}

/* Where one match is enough, it tests a few candidates first, and then ever more at a time. */
static tn_status try_index(tn_probe *probe, size_t i, tn_range_index *index) {
    enum { FEW_CANDIDATES = 16 };
    const bool is_whole = probe->step->ranges.is_whole;
    const bool needs_all = probe->gives & TN_GIVE_PAIRS || probe->marks_matches;
    tn_range_search_open(&probe->search, i, index);
    for (size_t most = is_whole ? 1 : FEW_CANDIDATES;; most = tn_min(4 * most, UINT16_MAX)) {
        const size_t room = tn_min(probe->run->batch_rows - probe->pending, needs_all ? ~0U : most);
        const size_t count =
            tn_range_search_next(&probe->search, probe->build_rows + probe->pending, room);
        probe->needs_test |= !is_whole;
        for (size_t added = 0; added < count; added++)
            probe->probe_rows[probe->pending++] = (tn_index)i;
        if (count < room)
            return TN_OK;
        TN_TRY(test_pending(probe));
        if (!needs_more(probe, i))
            return TN_OK;
    }
}

static tn_status find_alike(tn_probe *probe, const tn_row *keyed, const tn_value *text,
                            tn_closeness *closeness, tn_fuzzy_matches *matches) {
    const size_t most = probe->step->fuzzy->most_edits;
    *matches = (tn_fuzzy_matches){.edits = most - (closeness ? closeness->margin : 0)};
    const uint8_t block = (uint8_t)(1 << probe->block % 8);
    if (text->kind == TN_NULL ||
        (closeness && !probe->only_surveys && !(closeness->blocks & block)))
        return TN_OK;
    TN_TRY(tn_fuzzy_find(probe->fuzzy_search, probe->fuzzy_index, keyed, tn_value_bytes(text),
                         matches));
    if (closeness && matches->count) {
        const uint8_t margin = (uint8_t)(most - matches->edits);
        *closeness =
            (tn_closeness){margin, block | (margin == closeness->margin ? closeness->blocks : 0)};
    }
    return tn_check(probe->run->cx);
}

static tn_status try_alike(tn_probe *probe, size_t i, const tn_row *keyed, const tn_value *text,
                           tn_closeness *closeness) {
    const bool is_whole = probe->step->fuzzy->is_whole;
    const bool needs_all = probe->gives & TN_GIVE_PAIRS || probe->marks_matches;
    size_t tried = 0, next_test = is_whole ? 1 : 8; /* where one match is enough */
    tn_fuzzy_matches matches;
    TN_TRY(find_alike(probe, keyed, text, closeness, &matches));
    for (size_t m = 0; m < matches.count && !probe->only_surveys; m++)
        for (uint32_t item = matches.firsts[m]; item; item = matches.items[item].next) {
            probe->needs_test |= !is_whole;
            const bool is_full = add_pending(probe, i, matches.items[item].row);
            if (!is_full && (needs_all || ++tried < next_test))
                continue;
            next_test = 4 * tried;
            TN_TRY(test_pending(probe));
            if (!needs_more(probe, i))
                return TN_OK;
        }
    return TN_OK;
}

static tn_status list_texts(tn_probe *probe, const tn_value **texts, tn_closeness **closeness) {
    const tn_batch *batch = probe->batch;
    tn_arena_reset(probe->fuzzy_texts);
    uint8_t *bytes = NULL;
    if (probe->closeness)
        TN_TRY(tn_ledger_next(probe->closeness, batch->rows * sizeof **closeness, &bytes));
    *closeness = (tn_closeness *)bytes;
    return tn_vector_cells(batch->columns, batch->selection, batch->rows, probe->fuzzy_texts,
                           texts);
}

/* Whether an unmatched row must be given before the next row's pairs. */
static bool gives_in_turn(const tn_probe *probe) {
    const unsigned both = TN_GIVE_PAIRS | TN_GIVE_UNMATCHED_PROBE;
    return !probe->only_surveys && probe->join->keeps_order && probe->step->condition &&
           (probe->gives & both) == both && !probe->matched_before;
}

/* Leaves in `found` a row that passes the condition, or NULL. */
static tn_status test_pairs(tn_probe *probe) {
    const bool is_in_turn = gives_in_turn(probe), is_asof = probe->step->ranges.asof;
    const bool *is_settled = probe->search.is_settled;
    const tn_value *texts = NULL;
    tn_closeness *closeness = NULL;
    if (probe->step->fuzzy)
        TN_TRY(list_texts(probe, &texts, &closeness));
    for (size_t next = 0, count = probe->batch->rows; next < count;) {
        const size_t i = next;
        if (is_asof || (is_settled && is_settled[i])) {
            TN_TRY(
                try_settled(probe, is_asof ? NULL : is_settled, &next, is_in_turn ? i + 1 : count));
        } else {
            tn_row *last = probe->found[next++];
            probe->found[i] = NULL;
            if (last && texts) {
                TN_TRY(try_alike(probe, i, last, &texts[i], closeness ? &closeness[i] : NULL));
            } else if (last) {
                tn_range_index *index = tn_range_index_of(last);
                TN_TRY(index ? try_index(probe, i, index) : try_ring(probe, i, last));
            }
        }
        if (!is_in_turn)
            continue;
        TN_TRY(test_pending(probe));
        if (!probe->found[i])
            add_pending(probe, i, NULL);
        TN_TRY(give_pending(probe));
    }
    return test_pending(probe);
}

/* A key's rows are marked all at once, so a hot key is walked once and not for each match. */
static void mark_found(const tn_probe *probe) {
    for (size_t i = 0; i < probe->batch->rows; i++)
        for (tn_row *row = probe->found[i]; row && !tn_row_is_marked(row); row = tn_row_twin(row))
            tn_row_mark(row);
}

/* A build row that is marked twice has met two probe rows. */
static tn_status mark_once(const tn_probe *probe, const tn_vector *keys) {
    enum { AHEAD = 16 }; /* an atomic change lets no later load start */
    for (size_t i = 0; i < probe->batch->rows; i++) {
        tn_row *row = probe->found[i];
        __builtin_prefetch(probe->found[tn_min(i + AHEAD, probe->batch->rows - 1)], 1);
        const bool has_twin =
            row && (tn_row_twin(row) != row || (probe->matched_before && probe->matched_before[i]));
        if (TN_UNLIKELY(has_twin || (row && tn_row_test_and_mark(row)))) {
            tn_value key;
            tn_key_cells(keys, &(tn_index){(tn_index)tn_selected(probe->batch->selection, i)}, 1,
                         &key);
            return tn_fail(probe->run->cx, "the key %s " TN_REPEATED_KEY,
                           tn_key_show(probe->step->findings.key_parts, &key).text,
                           probe->step->unique_sides[has_twin != probe->near.is_reversed]);
        }
    }
    return TN_OK;
}

static inline tn_status give_pairs(tn_probe *probe, size_t probe_row, const tn_row *last) {
    for (tn_row *row = tn_row_twin(last);; row = tn_row_twin(row)) {
        if (TN_UNLIKELY(add_pending(probe, probe_row, row))) {
            TN_TRY(give_pending(probe));
            if (tn_pipeline_is_satisfied(probe->out))
                return TN_OK;
        }
        if (row == last)
            return TN_OK;
    }
}

/* Lists the rows of a probe side that each give one row of output at most. It takes no branch. */
static void list_single_rows(tn_probe *probe, bool gives_matched, bool gives_unmatched) {
    tn_index *probe_rows = probe->probe_rows;
    tn_row **build_rows = probe->build_rows, *const *found = probe->found;
    const uint8_t *before = probe->matched_before;
    const unsigned wanted = (unsigned)gives_matched << 1 | gives_unmatched;
    size_t pending = 0;
    for (size_t i = 0, count = probe->batch->rows; i < count; i++) {
        probe_rows[pending] = (tn_index)i;
        build_rows[pending] = found[i];
        pending += wanted >> (found[i] != NULL) & !(before && before[i]);
    }
    probe->pending = pending;
}

static tn_status give_probe_rows(tn_probe *probe) {
    const unsigned gives = probe->gives;
    const bool gives_pairs = gives & TN_GIVE_PAIRS && !probe->step->condition;
    const bool gives_unmatched =
        !probe->has_more_blocks && gives & TN_GIVE_UNMATCHED_PROBE && !gives_in_turn(probe);
    const uint8_t *before = probe->matched_before;
    if (!gives_pairs || (!probe->has_twins && !before)) {
        list_single_rows(probe, gives_pairs || gives & TN_GIVE_MATCHED_PROBE, gives_unmatched);
        if (probe->step->counterparts.count)
            TN_TRY(tn_probe_drop_identical(probe));
        return give_pending(probe);
    }
    for (size_t i = 0, count = probe->batch->rows; i < count; i++) {
        if (probe->found[i])
            TN_TRY(give_pairs(probe, i, probe->found[i]));
        else if (gives_unmatched && !(before && before[i]) && add_pending(probe, i, NULL))
            TN_TRY(give_pending(probe));
    }
    return give_pending(probe);
}

static bool is_observed(const tn_probe *probe, bool is_build) {
    return probe->observer && (is_build == probe->near.is_reversed ||
                               (probe->observer->wants_build_rows && !probe->step->ranges.asof));
}

static void observe(const tn_probe *probe, bool is_build, const tn_vector *keys,
                    const tn_index *selection, size_t count) {
    tn_value room[TN_MOST_BATCH_ROWS];
    if (count)
        probe->observer->unmatched(probe->observer, is_build != probe->near.is_reversed,
                                   tn_key_cells(keys, selection, count, room), count);
}

static void record_matches(tn_probe *probe, const tn_vector *keys) {
    const size_t count = probe->batch->rows;
    uint8_t *before = probe->matched_before;
    for (size_t i = 0; before && i < count; i++)
        before[i] |= probe->found[i] != NULL;
    if (!is_observed(probe, false) || probe->has_more_blocks)
        return;
    tn_index *unmatched = probe->selected_rows;
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        unmatched[listed] = (tn_index)tn_selected(probe->batch->selection, i);
        listed += before ? !before[i] : !probe->found[i];
    }
    observe(probe, false, keys, unmatched, listed);
}

/* Looks the selected keys up, and adds to the step's findings. */
static void find_keys(tn_probe *probe, const tn_vector *keys, const tn_index *selection,
                      size_t count) {
    tn_join_findings *findings = &probe->step->findings;
    uint16_t collided[TN_MOST_BATCH_ROWS];
    const size_t collisions =
        tn_join_table_find(&probe->table, keys, selection, count, probe->found, collided);
    if (!findings->has_matched) {
        uintptr_t any = 0;
        for (size_t i = 0; i < count; i++)
            any |= (uintptr_t)probe->found[i];
        if (any)
            findings->has_matched = true;
        else if (!probe->near.is_reversed)
            tn_join_findings_add_keys(findings, TN_PROBE_SIDE, keys, selection, count);
    }
    if (findings->has_matched && !probe->join->seeks_all_near_misses)
        return;
    for (size_t i = 0; i < collisions; i++) {
        tn_value key;
        tn_key_cells(keys, &(tn_index){(tn_index)tn_selected(selection, collided[i])}, 1, &key);
        tn_near_miss_check_key(&probe->near, &probe->table, &key,
                               probe->matched_before ? &probe->matched_before[collided[i]] : NULL);
    }
}

/* Looks up only the entries of the dictionary that no earlier row had. */
static void find_entries(tn_probe *probe, const tn_vector *keys) {
    const tn_index *selection = probe->batch->selection;
    const size_t count = probe->batch->rows;
    tn_index fresh[TN_MOST_BATCH_ROWS];
    const size_t fresh_count = tn_entry_cache_list(&probe->entries, keys, selection, count, fresh);
    void **rows = probe->entries.results;
    if (fresh_count)
        find_keys(probe, keys->entries, fresh, fresh_count);
    for (size_t i = 0; i < fresh_count; i++)
        rows[fresh[i]] = probe->found[i];
    for (size_t i = 0; i < count; i++) {
        const size_t row = tn_selected(selection, i);
        probe->found[i] = tn_is_valid(keys->validity, row) ? rows[keys->indices[row]] : NULL;
    }
}

/* With no equality, every row has the same key. */
static void find_only_key(tn_probe *probe, const tn_vector *keys) {
    const size_t count = probe->batch->rows;
    tn_row **found = probe->found;
    find_keys(probe, keys, probe->batch->selection, count != 0);
    for (size_t i = 1; i < count; i++)
        found[i] = found[0];
}

static tn_status push(tn_local_state *local, const tn_batch *batch) {
    tn_probe *probe = TN_OWNER(local, tn_probe, local);
    const tn_vector *keys = &batch->columns[probe->probe_width];
    probe->batch = batch;
    bool is_cached = false;
    if (probe->step->findings.has_matched && !probe->matched_before)
        TN_TRY(tn_entry_cache_open(&probe->entries, keys, &is_cached));
    if (is_cached)
        find_entries(probe, keys);
    else if (probe->join->has_one_key)
        find_only_key(probe, keys);
    else
        find_keys(probe, keys, batch->selection, batch->rows);
    const tn_join_ranges *ranges = &probe->step->ranges;
    if (ranges->count)
        TN_TRY(tn_range_search_begin(&probe->search, batch, probe->found));
    if (ranges->asof)
        TN_TRY(tn_range_search_asof(&probe->search, batch->rows, probe->found));
    if (probe->step->condition)
        TN_TRY(test_pairs(probe));
    else if (*probe->step->unique_sides)
        TN_TRY(mark_once(probe, keys));
    else if (!ranges->asof &&
             (probe->marks_matches || probe->has_variants || probe->matched_before))
        mark_found(probe);
    if (probe->only_surveys)
        return TN_OK;
    TN_TRY(give_probe_rows(probe));
    record_matches(probe, keys);
    return TN_OK;
}

/* Lists the next rows that have this mark in `build_rows`, and returns their count. */
static size_t collect(tn_probe *probe, tn_rows *rows, bool is_marked) {
    tn_row *row = rows->first;
    size_t count = 0;
    for (; row < rows->end && count < probe->run->batch_rows; row = tn_row_after(row)) {
        __builtin_prefetch((const char *)row + 2048);
        probe->build_rows[count] = row;
        count += tn_row_is_marked(row) == is_marked;
    }
    rows->first = row;
    return count;
}

static tn_status sweep_for(tn_probe *probe, tn_rows rows, bool is_marked) {
    bool is_given = probe->gives & (is_marked ? TN_GIVE_MATCHED_BUILD : TN_GIVE_UNMATCHED_BUILD);
    bool is_heard = !is_marked && is_observed(probe, true);
    const size_t width = probe->build_width;
    tn_batch *out = &probe->view;
    tn_vector *keys = &out->columns[out->width - 1];
    while (rows.first < rows.end && (is_given || is_heard)) {
        TN_TRY(tn_check(probe->run->cx));
        out->rows = collect(probe, &rows, is_marked);
        *keys = tn_rows_decode_keys(&probe->decoder, probe->build_rows, out->rows, width);
        if (is_heard)
            observe(probe, true, keys, NULL, out->rows);
        if (!is_given)
            continue;
        for (size_t c = 0; c < probe->probe_width; c++)
            out->columns[probe->probe_at + c] =
                tn_vector_constant((tn_type){.kind = TN_ANY}, (tn_value){0}, out->rows);
        tn_rows_decode(&probe->decoder, probe->build_rows, out->rows, width,
                       out->columns + probe->build_at);
        TN_TRY(tn_push(probe->local.next, out));
    }
    return TN_OK;
}

tn_status tn_probe_sweep(tn_probe *probe, tn_rows rows) {
    TN_TRY(sweep_for(probe, rows, true));
    return sweep_for(probe, rows, false);
}

void tn_probe_use_table(tn_probe *probe, const tn_join_table *table) {
    probe->table = *table;
    probe->has_twins = probe->has_variants = false;
    for (const tn_join_shard *shard = table->shards; shard < table->shards + table->count;
         shard++) {
        probe->has_twins |= shard->has_twins;
        probe->has_variants |= shard->has_variants && probe->join->seeks_all_near_misses;
    }
    /* A row's mark shows whether its key was probed only if the key is all that it must pass. */
    probe->has_variants &= !probe->step->condition && !probe->step->ranges.count;
    tn_entry_cache_forget(&probe->entries);
}

static tn_status allocate(tn_probe *probe, tn_worker *worker, const tn_column_type *build_types) {
    tn_arena *arena = &worker->arena;
    const size_t rows = worker->run->batch_rows;
    if (!(probe->scratch = tn_arena_child(arena)))
        return TN_FAILED;
    TN_TRY(tn_near_miss_finder_init(&probe->near, arena, &probe->step->findings,
                                    tn_join_trusts_marks(probe->join)));
    TN_NEW(probe->probe_rows, arena, rows);
    TN_NEW(probe->selected_rows, arena, rows);
    TN_NEW(probe->build_rows, arena, rows);
    TN_NEW(probe->found, arena, rows);
    TN_TRY(tn_batch_init(&probe->view, arena, probe->probe_width + probe->build_width + 1, 0));
    TN_TRY(tn_entry_cache_init(&probe->entries, worker));
    TN_TRY(tn_row_decoder_init(&probe->decoder, arena, probe->build_width, rows));
    probe->decoder.types = build_types;
    if (probe->step->ranges.count)
        TN_TRY(tn_range_search_init(&probe->search, worker, probe->step, build_types));
    probe->search.skips_marked =
        !(probe->gives & ~(unsigned)(TN_GIVE_MATCHED_BUILD | TN_GIVE_UNMATCHED_BUILD)) &&
        !probe->observer;
    if (probe->step->fuzzy) {
        if (!(probe->fuzzy_texts = tn_arena_child(arena)))
            return TN_FAILED;
        TN_TRY(tn_fuzzy_search_new(arena, &probe->fuzzy_search));
    }
    tn_condition *condition = probe->step->condition;
    return condition ? condition->open(condition, worker, &probe->condition_state) : TN_OK;
}

static tn_probe probe_for(const tn_worker *worker, const tn_join_def *join, size_t step,
                          const tn_pipeline *out) {
    return (tn_probe){.local = {.push = push, .form = TN_ANY_FORM},
                      .table = tn_join_table_empty(),
                      .step = &join->steps[step],
                      .join = join,
                      .gives = join->steps[step].gives,
                      .marks_matches = tn_join_sweeps(join, step),
                      .probe_width = tn_join_width_before(join, step),
                      .build_width = join->steps[step].width,
                      .build_at = tn_join_width_before(join, step),
                      .observer = step ? NULL : join->observer,
                      .out = out,
                      .run = worker->run};
}

tn_status tn_probe_init(tn_probe *probe, tn_worker *worker, const tn_join_def *join, size_t step,
                        const tn_column_type *build_types, const tn_pipeline *out) {
    *probe = probe_for(worker, join, step, out);
    return allocate(probe, worker, build_types);
}

/* A mark join gives each probe row with the columns of a match, which no sweep can. */
bool tn_join_may_reverse(const tn_join_def *join) {
    return join->step_count == 1 && !join->is_broadcast && !join->steps->ranges.count &&
           !join->steps->fuzzy &&
           join->steps->gives != (TN_GIVE_MATCHED_PROBE | TN_GIVE_UNMATCHED_PROBE);
}

tn_status tn_probe_init_reversed(tn_probe *probe, tn_worker *worker, const tn_join_def *join,
                                 const tn_column_type *probe_types, const tn_pipeline *out) {
    const unsigned gives = join->steps->gives;
    *probe = probe_for(worker, join, 0, out);
    probe->gives = (gives & TN_GIVE_PAIRS) |
                   (gives & TN_GIVE_MATCHED_PROBE ? TN_GIVE_MATCHED_BUILD : 0) |
                   (gives & TN_GIVE_UNMATCHED_PROBE ? TN_GIVE_UNMATCHED_BUILD : 0) |
                   (gives & TN_GIVE_MATCHED_BUILD ? TN_GIVE_MATCHED_PROBE : 0) |
                   (gives & TN_GIVE_UNMATCHED_BUILD ? TN_GIVE_UNMATCHED_PROBE : 0);
    probe->marks_matches =
        gives & (TN_GIVE_MATCHED_PROBE | TN_GIVE_UNMATCHED_PROBE) || join->observer;
    probe->probe_width = join->steps->width;
    probe->build_width = probe->probe_at = join->probe_width;
    probe->build_at = 0;
    TN_TRY(allocate(probe, worker, probe_types));
    probe->near.is_reversed = true;
    return TN_OK;
}
