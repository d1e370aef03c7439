/* A bound of ROWS is arithmetic. One of RANGE or GROUPS is a search of the sort keys or the peer
 * groups' numbers, which starts from the bound of the row before. */
#include "ops/window/frames.h"

#include "data/decimal.h"

static const char *const unit_names[] = {
    [TN_RANGE] = "RANGE", [TN_ROWS] = "ROWS", [TN_GROUPS] = "GROUPS"};

static bool bounds_equal(const tn_frame_bound *a, const tn_frame_bound *b) {
    return a->kind == b->kind && a->offset.varies == b->offset.varies &&
           a->offset.constant == b->offset.constant && a->offset.column == b->offset.column &&
           a->may_move_back == b->may_move_back && a->key == b->key && a->limit == b->limit;
}

bool tn_frames_equal(const tn_frame *a, const tn_frame *b) {
    return a->unit == b->unit && a->exclusion == b->exclusion &&
           bounds_equal(&a->start, &b->start) && bounds_equal(&a->end, &b->end);
}

bool tn_frame_only_grows(const tn_frame *frame) {
    return frame->start.kind == TN_UNBOUNDED && !frame->end.may_move_back &&
           frame->exclusion == TN_EXCLUDE_NO_OTHERS;
}

static void widen(int64_t *distance, const tn_frame *frame, const tn_frame_bound *bound) {
    int64_t own = TN_WHOLE_PARTITION;
    if (frame->unit == TN_ROWS && bound->kind != TN_UNBOUNDED && !bound->offset.varies)
        own = tn_saturating_add(bound->offset.constant, 1);
    *distance = own > *distance ? own : *distance;
}

void tn_frame_widen_reach(const tn_frame *frame, bool is_running, tn_window_reach *reach) {
    const tn_frame_bound *start = &frame->start, *end = &frame->end;
    const bool is_whole = start->kind == TN_UNBOUNDED && end->kind == TN_UNBOUNDED;
    if ((frame->unit != TN_ROWS && !is_whole) || frame->exclusion >= TN_EXCLUDE_GROUP)
        reach->uses_peers = reach->ends_at_peers = true;
    if (!is_running && (start->kind <= TN_PRECEDING || frame->unit != TN_ROWS))
        widen(&reach->behind, frame, start);
    if (end->kind == TN_PRECEDING)
        widen(&reach->behind, frame, end);
    if (start->kind == TN_FOLLOWING)
        widen(&reach->ahead, frame, start);
    if (end->kind == TN_FOLLOWING || end->kind == TN_UNBOUNDED)
        widen(&reach->ahead, frame, end);
}

tn_status tn_frames_init(tn_frames *frames, const tn_frame *def, tn_window_input *input) {
    *frames = (tn_frames){.def = def, .input = input};
    TN_NEW(frames->spans, &input->worker->arena, input->rows.page_rows);
    TN_TRY(tn_row_cursor_init(&frames->cursors[0], &input->rows));
    return tn_row_cursor_init(&frames->cursors[1], &input->rows);
}

static tn_status refuse_offset(const tn_frames *frames, const tn_value *offset) {
    tn_context *cx = frames->input->worker->run->cx;
    if (offset->kind == TN_FAULT)
        return tn_raise(cx, offset);
    return tn_fail(cx, "the offset of a %s frame cannot be %s", unit_names[frames->def->unit],
                   offset->kind == TN_NULL ? "NULL" : "negative");
}

/* For the first row that is past `limit`, or at it too if that is a frame's start. */
typedef struct {
    tn_row_cursor *cursor;
    size_t column;
    tn_value limit;
    bool is_end, is_descending, nulls_first;
    tn_context *cx;
} key_search;

/* In the order of the sort. */
static inline int compare_with_limit(const key_search *search, const tn_value *key) {
    const tn_value *limit = &search->limit;
    if (key->kind == TN_NULL)
        return search->nulls_first ? -1 : 1;
    const bool is_word = key->kind == limit->kind && key->scale == limit->scale &&
                         !tn_kind_has_bytes(key->kind) && !tn_kind_is_real(key->kind);
    const int order = is_word ? (key->integer > limit->integer) - (key->integer < limit->integer)
                              : tn_value_compare(key, limit, search->cx);
    return search->is_descending ? -order : order;
}

static inline bool is_past_key(void *state, int64_t row) {
    const key_search *search = state;
    const tn_value *key = tn_row_cursor_read(search->cursor, row, search->column);
    if (TN_UNLIKELY(key->kind == TN_FAULT))
        return tn_raise(search->cx, key) != TN_OK;
    return compare_with_limit(search, key) >= (int)search->is_end;
}

static inline bool is_past_group(void *state, int64_t row) {
    const key_search *search = state;
    const int64_t group = tn_row_cursor_integer(search->cursor, row, search->column);
    return search->is_end ? group > search->limit.integer : group >= search->limit.integer;
}

static inline int64_t *side_of(tn_span *span, bool is_end) {
    return is_end ? &span->end : &span->begin;
}

static inline tn_span in_reach(const tn_window_input *input, size_t i) {
    return (tn_span){tn_span_clamp(input->partitions[i], input->floor), input->partitions[i].end};
}

/* A row whose key or offset is NULL has its peers as its bound. */
static tn_status find_by_value(tn_frames *frames, const tn_frame_bound *bound, bool is_end) {
    tn_window_input *input = frames->input;
    const tn_order_part *order = input->def->order.order_by;
    const tn_value *keys = tn_window_column(input, bound->key);
    const tn_value *limits = tn_window_column(input, bound->limit);
    key_search search = {&frames->cursors[is_end], bound->key,         .is_end = is_end,
                         order->descending,        order->nulls_first, input->worker->run->cx};
    int64_t *found = &frames->hints[is_end];
    for (size_t i = 0; i < input->count; i++) {
        search.limit = limits[i];
        if (limits[i].kind == TN_NULL) {
            *side_of(&frames->spans[i], is_end) = *side_of(&input->peers[i], is_end);
            continue;
        }
        if (limits[i].kind == TN_FAULT || keys[i].kind == TN_FAULT)
            return refuse_offset(frames, keys[i].kind == TN_FAULT ? &keys[i] : &limits[i]);
        const int own = compare_with_limit(&search, &keys[i]);
        if (bound->kind == TN_PRECEDING ? own < 0 : own > 0)
            return refuse_offset(frames, &limits[i]);
        *found = tn_span_search(in_reach(input, i), *found, is_past_key, &search);
        *side_of(&frames->spans[i], is_end) = *found;
    }
    return TN_OK;
}

static tn_status find_by_count(tn_frames *frames, const tn_frame_bound *bound, bool is_end) {
    tn_window_input *input = frames->input;
    const tn_value *markers = tn_window_column(input, input->marker);
    key_search search = {&frames->cursors[is_end], input->marker, .is_end = is_end};
    int64_t found = frames->hints[is_end];
    for (size_t i = 0; i < input->count; i++) {
        const tn_value offset = tn_window_count_at(input, bound->offset, i);
        if (TN_UNLIKELY(offset.kind != TN_INTEGER || offset.integer < 0))
            return refuse_offset(frames, &offset);
        const int64_t step = bound->kind == TN_PRECEDING ? -offset.integer : offset.integer;
        if (frames->def->unit == TN_ROWS) {
            found = tn_span_clamp(input->partitions[i],
                                  tn_saturating_add(input->first + (int64_t)i + is_end, step));
        } else {
            search.limit.integer = tn_saturating_add(markers[i].integer, step);
            found = tn_span_search(in_reach(input, i), found, is_past_group, &search);
        }
        *side_of(&frames->spans[i], is_end) = found;
    }
    frames->hints[is_end] = found;
    return TN_OK;
}

static tn_status find_bound(tn_frames *frames, const tn_frame_bound *bound, bool is_end) {
    const tn_window_input *input = frames->input;
    const tn_frame_unit unit = frames->def->unit;
    if (tn_bound_has_offset(bound->kind) && unit == TN_RANGE)
        return find_by_value(frames, bound, is_end);
    if (tn_bound_has_offset(bound->kind) || (bound->kind == TN_CURRENT_ROW && unit == TN_ROWS))
        return find_by_count(frames, bound, is_end);
    tn_span *from = bound->kind == TN_UNBOUNDED ? input->partitions : input->peers;
    for (size_t i = 0; i < input->count; i++)
        *side_of(&frames->spans[i], is_end) = *side_of(&from[i], is_end);
    return TN_OK;
}

tn_status tn_frames_find(tn_frames *frames) {
    TN_TRY(find_bound(frames, &frames->def->start, false));
    TN_TRY(find_bound(frames, &frames->def->end, true));
    for (tn_span *span = frames->spans; span < frames->spans + frames->input->count; span++)
        span->end = span->end < span->begin ? span->begin : span->end;
    return tn_check(frames->input->worker->run->cx);
}
