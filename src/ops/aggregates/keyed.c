/* After the key come the value's bytes, or its word if it is a scalar, and then the rest of its
 * tn_value. */
#include "ops/aggregates/keyed.h"

#include "data/reading.h"
#include "data/sort_key.h"
#include "ops/aggregates/binding.h"
#include "ops/aggregates/value_list.h"

enum { DESCENDING = 1, NULLS_FIRST = 2, WORD = sizeof(int64_t), TAIL = sizeof(tn_value) - WORD };

static size_t stored_size(const tn_value *value) {
    return (tn_kind_has_bytes(value->kind) ? tn_value_extent(value) : WORD) + TAIL;
}

static inline void store_value(const tn_value *value, char *to) {
    if (tn_kind_has_bytes(value->kind))
        memcpy(mempcpy(to, value->data, tn_value_extent(value)), &value->size, TAIL);
    else
        memcpy(to, value, sizeof *value);
}

void tn_keyed_put_value(tn_buffer *out, tn_value value) {
    char *room = tn_buffer_room(out, stored_size(&value));
    if (!room)
        return;
    store_value(&value, room);
    out->size += stored_size(&value);
}

tn_value tn_keyed_value(tn_bytes keyed) {
    tn_value value = {0};
    const char *end = keyed.data + keyed.size - TAIL;
    memcpy((char *)&value + WORD, end, TAIL);
    if (tn_kind_has_bytes(value.kind))
        value.data = end - tn_value_extent(&value);
    else
        memcpy(&value.integer, end - WORD, WORD);
    return value;
}

/* The call's arguments are the value, the keys, and then literals with the direction of each and
 * the flags, which keep calls that differ in those from passing for equal expressions. */
static size_t key_count(const tn_expr *call) {
    return call->count / 2 - 1;
}

static int64_t flags_of(const tn_call *call) {
    return call->expr->arguments[call->expr->count - 1]->literal.integer;
}

/* Whether the results are gathered into a list, and not just compared. */
static bool is_collected(const tn_call *call) {
    return flags_of(call) & (TN_KEYED_AS_TEXT | TN_KEYED_AS_ITEM);
}

/* Encoding would raise a fault, so those are taken out and handed to the rows' results. */
static tn_status set_faults_aside(const tn_call *call, const tn_value *keys, tn_value *results,
                                  tn_vector *column) {
    tn_value *sound;
    TN_NEW(sound, call->arrays, call->rows);
    for (size_t row = 0, rows = call->rows; row < rows; row++) {
        tn_value value = keys[row];
        if (TN_UNLIKELY(tn_has_objection(&value)))
            value = tn_objection_fault(&value, call->arena);
        *(value.kind == TN_FAULT ? &results[row] : &sound[row]) = value;
    }
    *column = tn_vector_of_cells(sound, call->rows);
    return TN_OK;
}

static tn_status encode_keys(const tn_call *call, tn_value *results, tn_value *keys,
                             uint32_t *tied) {
    const size_t count = key_count(call->expr);
    tn_vector *columns, *slices;
    TN_NEW(columns, call->arrays, count);
    TN_NEW(slices, call->arrays, count);
    for (size_t c = 0; c < count; c++) {
        columns[c] = call->vectors[1 + c];
        if (is_collected(call) || !(tn_vector_is_flat(&columns[c], TN_LAYOUT_INTEGER) ||
                                    tn_vector_is_flat(&columns[c], TN_LAYOUT_REAL)))
            TN_TRY(set_faults_aside(call, call->arguments[1 + c], results, &columns[c]));
    }
    /* A call on the entries of a dictionary may have more rows than a batch. */
    for (size_t first = 0; count && first < call->rows; first += TN_MOST_BATCH_ROWS) {
        const tn_batch batch = {.rows = tn_min(call->rows - first, TN_MOST_BATCH_ROWS),
                                .width = count,
                                .columns = slices};
        for (size_t c = 0; c < count; c++)
            TN_TRY(tn_vector_slice(&columns[c], first, batch.rows, call->arrays, &slices[c]));
        TN_TRY((is_collected(call) ? tn_order_encode : tn_sort_keys_encode)(
            call->expr->prepared, count, &batch, call->arena, keys + first, tied + first));
    }
    return TN_OK;
}

/* The usual keyed value is far below any limit on records, and is written in place. */
enum { MOST_SHORT_KEYED = 256 };

static tn_value short_keyed(const tn_call *call, const tn_value *key, const tn_value *value) {
    const size_t size = key->size + stored_size(value);
    char *to = tn_arena_alloc(call->arena, size);
    if (!to)
        return (tn_value){0};
    for (size_t at = 0; at < key->size; at += WORD) /* the value overwrites the excess */
        memcpy(to + at, key->data + at, WORD);
    store_value(value, to + key->size);
    return tn_value_of_bytes(TN_BINARY, (tn_bytes){to, size});
}

static void make_keyed(const tn_call *call, tn_value *results) {
    const int64_t flags = flags_of(call);
    const bool is_compared = !is_collected(call);
    tn_buffer *out = call->scratch;
    memcpy(results, call->arguments[0], call->rows * sizeof *results);
    tn_value *keys = tn_arena_zeroed(call->arrays, call->rows, sizeof *keys);
    uint32_t *tied = tn_arena_zeroed(call->arrays, call->rows, sizeof *tied);
    if (!keys || !tied || encode_keys(call, results, keys, tied) != TN_OK)
        return;
    for (size_t row = 0; row < call->rows; row++) {
        const tn_value value = results[row];
        if (value.kind == TN_FAULT || (value.kind == TN_NULL && !(flags & TN_KEYED_KEEPS_NULL)))
            continue;
        if (flags & TN_KEYED_SKIPS_NULL_KEY && call->arguments[1][row].kind == TN_NULL) {
            results[row] = (tn_value){0};
            continue;
        }
        if (is_compared && keys[row].size + stored_size(&value) <= MOST_SHORT_KEYED) {
            results[row] = short_keyed(call, &keys[row], &results[row]);
            continue;
        }
        out->size = 0;
        if (flags & TN_KEYED_AS_TEXT)
            tn_buffer_append(out, &(tn_text_entry){keys[row].size, value.size},
                             sizeof(tn_text_entry));
        if (flags & TN_KEYED_AS_ITEM)
            tn_value_list_begin_item(out);
        tn_buffer_append(out, keys[row].data, keys[row].size);
        if (flags & TN_KEYED_AS_TEXT)
            tn_buffer_append(out, value.data, value.size);
        else
            tn_keyed_put_value(out, value);
        if (flags & TN_KEYED_AS_ITEM)
            tn_value_list_end_item(out, tied[row]);
        results[row] = tn_call_built_text(call);
    }
}

static tn_status bind_keyed(tn_call_draft *draft) {
    const size_t count = key_count(&draft->call);
    tn_order_part *parts;
    TN_NEW(parts, draft->builder->arena, count);
    for (size_t i = 0; i < count; i++) {
        const tn_expr *key = draft->arguments[1 + i];
        int64_t direction = draft->arguments[1 + count + i]->literal.integer;
        parts[i] = (tn_order_part){.column = i,
                                   .type = key->type,
                                   .descending = direction & DESCENDING,
                                   .nulls_first = direction & NULLS_FIRST};
        tn_profile_use(tn_expr_profile(key), TN_USE_ORDER);
    }
    draft->call.prepared = parts;
    draft->call.absorbed = count + 1;
    return tn_check(draft->builder->arena->cx);
}

tn_status tn_expr_keyed(tn_builder *b, const tn_expr *value, const tn_aggregate_order *order,
                        unsigned flags, const tn_expr **expr) {
    static const tn_function keyed = {"keyed value",       "aa*",      TN_BINARY,
                                      .batch = make_keyed, bind_keyed, .can_fault = true};
    const size_t count = order->count;
    const tn_expr **arguments;
    TN_NEW(arguments, b->arena, 2 + 2 * count);
    arguments[0] = value;
    for (size_t i = 0; i < count; i++) {
        const tn_order_part *part = &order->parts[i];
        int direction = part->descending * DESCENDING + part->nulls_first * NULLS_FIRST;
        arguments[1 + i] = order->values[part->column];
        TN_TRY(tn_expr_sortable(b, &arguments[1 + i]));
        TN_TRY(tn_expr_literal(b, tn_value_of_integer(direction), &arguments[1 + count + i]));
    }
    TN_TRY(tn_expr_literal(b, tn_value_of_integer(flags), &arguments[1 + 2 * count]));
    return tn_expr_apply(b, &keyed, arguments, 2 + 2 * count, expr);
}

static tn_value unpack(const tn_call *call, const tn_value *x) {
    (void)call;
    return tn_keyed_value(tn_value_bytes(x));
}

tn_status tn_finalize_keyed(tn_builder *b, const tn_aggregate *aggregate,
                            const tn_expr *const *states, const tn_expr **result) {
    static const tn_function value_of = {"value of", .row = unpack};
    *result = states[0];
    if (!aggregate->like)
        return TN_OK;
    const tn_expr call = {.function = &value_of,
                          .type = aggregate->like->type,
                          .traits = aggregate->like->traits,
                          .passes_values = true};
    return tn_expr_wrap(b, call, states[0], result);
}
