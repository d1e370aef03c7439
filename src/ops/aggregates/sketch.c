/* Counting distinct values: approx_count_distinct by HyperLogLog, and the tagged keys of many exact
 * counts. Both work on the keys that GROUP BY would give the values.
 *
 * A sketch starts as a sorted array of hashes, which counts exactly. When that is as large as the
 * registers, it becomes those. The estimator is that of Ertl's "New cardinality estimation
 * algorithms for HyperLogLog sketches", which needs no table of biases. */
#include <math.h>

#include "base/hash.h"
#include "ops/aggregates/binding.h"
#include "ops/aggregates/distinct_counts.h"

/* Gives NULL for NULL and for a fault, which is copied to `results`. */
static tn_status encode_keys(const tn_call *call, tn_value *results, tn_value **keys) {
    tn_value *sound;
    TN_NEW(sound, call->arrays, call->rows);
    TN_NEW(*keys, call->arrays, call->rows);
    for (size_t row = 0; row < call->rows; row++) {
        results[row] = call->arguments[0][row];
        if (results[row].kind != TN_FAULT)
            sound[row] = results[row];
    }
    tn_vector column = tn_vector_of_cells(sound, call->rows);
    const tn_batch batch = {.rows = call->rows, .width = 1, .columns = &column};
    return tn_keys_encode(call->expr->prepared, 1, &batch, call->arena, *keys);
}

static tn_status bind_key(tn_call_draft *draft) {
    tn_key_part *part;
    TN_NEW(part, draft->builder->arena, 1);
    TN_TRY(tn_expr_groupable(draft->builder, &draft->arguments[0]));
    *part = (tn_key_part){.profile = tn_expr_profile(draft->arguments[0]), .null_matches = true};
    (void)tn_match_for(&draft->arguments[0]->type, 1, &part->match);
    draft->call.prepared = part;
    draft->call.absorbed = draft->call.count - 1;
    return tn_key_parts_pair(&part, 1, draft->builder->arena);
}

/* ---- HyperLogLog ---- */

/* The standard error is 1.04 / sqrt(REGISTERS), or 1.6%. */
enum { PRECISION = 12, REGISTERS = 1 << PRECISION, MOST_RANK = 64 - PRECISION + 1 };

static void hash_values(const tn_call *call, tn_value *results) {
    tn_value *keys;
    if (encode_keys(call, results, &keys) != TN_OK)
        return;
    for (size_t row = 0; row < call->rows; row++)
        if (!tn_is_null_or_fault(&results[row]))
            results[row] =
                tn_value_of_integer((int64_t)XXH3_64bits(keys[row].data, keys[row].size));
}

static inline void raise_register(uint8_t *registers, uint64_t hash) {
    const uint8_t rank = (uint8_t)__builtin_clzll(hash << PRECISION | 1U << (PRECISION - 1)) + 1;
    uint8_t *own = &registers[hash >> (64 - PRECISION)];
    *own = rank > *own ? rank : *own;
}

static void make_dense(tn_value *state, uint8_t *room) {
    uint8_t registers[REGISTERS] = {0};
    for (size_t at = 0; at < state->size; at += sizeof(uint64_t))
        raise_register(registers, tn_load64(state->data + at));
    *state =
        tn_value_of_bytes(TN_BINARY, (tn_bytes){memcpy(room, registers, REGISTERS), REGISTERS});
}

/* A state's room is the power of two that holds it. */
static tn_status add_hash(tn_value *state, uint64_t hash, tn_arena *arena) {
    if (state->size == REGISTERS) {
        raise_register((uint8_t *)state->data, hash);
        return TN_OK;
    }
    uint64_t *hashes = (uint64_t *)state->data;
    const size_t count = state->size / sizeof hash;
    size_t at = 0;
    for (size_t left = count; left; left /= 2) /* without branches, which hashes would mispredict */
        at += (left - left / 2) & -(size_t)(hashes[at + left / 2] < hash);
    if (at < count && hashes[at] == hash)
        return TN_OK;
    if (!(count & (count - 1))) {
        if (!(hashes = tn_arena_alloc(arena, tn_max(2 * count, 1) * sizeof hash)))
            return TN_FAILED;
        if (count)
            memcpy(hashes, state->data, state->size);
    }
    memmove(hashes + at + 1, hashes + at, (count - at) * sizeof hash);
    hashes[at] = hash;
    *state = tn_value_of_bytes(TN_BINARY, (tn_bytes){(char *)hashes, state->size + sizeof hash});
    if (state->size == REGISTERS)
        make_dense(state, (uint8_t *)hashes);
    return TN_OK;
}

static tn_status merge_registers(tn_value *state, const uint8_t *other, tn_arena *arena) {
    uint8_t *own =
        state->size == REGISTERS ? (uint8_t *)state->data : tn_arena_alloc(arena, REGISTERS);
    if (!own)
        return TN_FAILED;
    if (state->size != REGISTERS)
        make_dense(state, own);
    for (size_t i = 0; i < REGISTERS; i++)
        own[i] = other[i] > own[i] ? other[i] : own[i];
    return TN_OK;
}

static tn_status combine_sketches(const void *argument, tn_value *const *groups, size_t index,
                                  const tn_value *values, size_t count, tn_arena *arena) {
    (void)argument;
    for (size_t i = 0; i < count; i++) {
        tn_value *state = &groups[i][index];
        const tn_value *value = &values[i];
        if (value->kind == TN_NULL || state->kind == TN_FAULT)
            continue;
        if (value->kind == TN_INTEGER) {
            TN_TRY(add_hash(state, (uint64_t)value->integer, arena));
        } else if (value->kind == TN_FAULT) {
            *state = *value;
            TN_TRY(tn_value_keep(state, arena));
        } else if (value->size == REGISTERS) {
            TN_TRY(merge_registers(state, (const uint8_t *)value->data, arena));
        } else {
            for (size_t at = 0; at < value->size; at += sizeof(uint64_t))
                TN_TRY(add_hash(state, tn_load64(value->data + at), arena));
        }
    }
    return TN_OK;
}

/* Ertl's correction for the share of registers that are empty, which is below 1. */
static double sigma(double share) {
    double sum = share, weight = 1, before;
    do {
        before = sum;
        share *= share;
        sum += share * weight;
        weight *= 2;
    } while (sum != before);
    return sum;
}

static tn_value estimate(const tn_call *call, const tn_value *x) {
    (void)call;
    if (x->size != REGISTERS)
        return tn_value_of_integer(x->kind == TN_INTEGER ? 1 : x->size / sizeof(uint64_t));
    double counts[MOST_RANK + 1] = {0}, sum = 0;
    for (size_t i = 0; i < REGISTERS; i++)
        counts[(uint8_t)x->data[i]]++;
    for (size_t rank = MOST_RANK; rank; rank--)
        sum = (sum + counts[rank]) / 2;
    sum += REGISTERS * sigma(counts[0] / REGISTERS);
    return tn_value_of_integer(llround(REGISTERS / (2 * M_LN2) * REGISTERS / sum));
}

static tn_status bind_sketch(tn_builder *b, const tn_aggregate_call *call, const tn_expr *input,
                             tn_aggregate *aggregate) {
    (void)call;
    static const tn_function hash = {"hash of", "a", TN_ANY, .batch = hash_values, bind_key};
    static const tn_state_type sketch_state = {.combine = combine_sketches};
    TN_TRY(tn_expr_apply(b, &hash, &input, 1, &input));
    tn_aggregate_add_part(aggregate, input, &sketch_state, NULL);
    return TN_OK;
}

static tn_status finalize_sketch(tn_builder *b, const tn_aggregate *aggregate,
                                 const tn_expr *const *states, const tn_expr **result) {
    static const tn_function estimated = {"estimate of", "a", TN_INTEGER, .row = estimate};
    TN_TRY(tn_expr_apply(b, &estimated, states, 1, result));
    return tn_finalize_count(b, aggregate, result, result);
}

const tn_sql_aggregate tn_sketch_aggregates[] = {
    {"approx_count_distinct", 'a', 1, 1, bind_sketch, finalize_sketch,
     .traits = TN_IGNORES_REPEATS},
    {0},
};

/* ---- Tagged keys ---- */

/* An input or a state starts with a tag, or with one of these. A state's counts follow a word. */
enum { FAULT_TAG = UINT16_MAX - 1, STATE_TAG = UINT16_MAX };

static void tag_keys(const tn_call *call, tn_value *results) {
    tn_value *keys;
    if (encode_keys(call, results, &keys) != TN_OK)
        return;
    for (size_t row = 0; row < call->rows; row++) {
        if (results[row].kind == TN_NULL)
            continue;
        const bool is_fault = results[row].kind == TN_FAULT;
        const uint16_t tag =
            is_fault ? FAULT_TAG : (uint16_t)call->expr->arguments[1]->literal.integer;
        const tn_bytes key = tn_value_bytes(is_fault ? &results[row] : &keys[row]);
        char *tagged = tn_arena_alloc(call->arena, sizeof tag + key.size);
        if (!tagged)
            return;
        memcpy(tagged, &tag, sizeof tag);
        memcpy(tagged + sizeof tag, key.data, key.size);
        results[row] = tn_value_of_bytes(TN_BINARY, (tn_bytes){tagged, sizeof tag + key.size});
    }
}

tn_status tn_expr_tagged_key(tn_builder *b, const tn_expr *value, size_t tag,
                             const tn_expr **expr) {
    static const tn_function tagged = {"tagged key", "aa", TN_BINARY, .batch = tag_keys, bind_key};
    if (tag >= TN_MOST_COLUMNS)
        return tn_complain(b, "a query can have up to %d different count(DISTINCT)",
                           TN_MOST_COLUMNS);
    const tn_expr *arguments[2] = {value};
    TN_TRY(tn_expr_literal(b, tn_value_of_integer((int64_t)tag), &arguments[1]));
    return tn_expr_apply(b, &tagged, arguments, 2, expr);
}

static tn_status combine_counts(const void *argument, tn_value *const *groups, size_t index,
                                const tn_value *values, size_t count, tn_arena *arena) {
    const size_t words = 1 + *(const size_t *)argument;
    for (size_t i = 0; i < count; i++) {
        tn_value *state = &groups[i][index];
        const tn_value *value = &values[i];
        if (value->kind == TN_NULL || state->kind == TN_FAULT)
            continue;
        const uint16_t tag = (uint16_t)tn_load64(value->data);
        if (value->kind == TN_FAULT || tag == FAULT_TAG) {
            *state = tn_value_of_bytes(
                TN_FAULT,
                tn_bytes_after(tn_value_bytes(value), value->kind == TN_FAULT ? 0 : sizeof tag));
            TN_TRY(tn_value_keep(state, arena));
            continue;
        }
        uint64_t *counts = (uint64_t *)state->data;
        if (state->kind == TN_NULL) {
            TN_NEW(counts, arena, words);
            counts[0] = STATE_TAG;
            *state =
                tn_value_of_bytes(TN_BINARY, (tn_bytes){(char *)counts, words * sizeof *counts});
        }
        if (tag != STATE_TAG)
            counts[1 + tag]++;
        for (size_t w = 1; tag == STATE_TAG && w < words; w++)
            counts[w] += tn_load64(value->data + w * sizeof *counts);
    }
    return TN_OK;
}

const tn_state_type tn_distinct_counts_state = {.combine = combine_counts};

static tn_value read_count(const tn_call *call, const tn_value *x) {
    (void)call;
    return tn_value_of_integer((int64_t)tn_load64(x->data + (1 + x[1].integer) * sizeof(uint64_t)));
}

tn_status tn_expr_distinct_count(tn_builder *b, const tn_expr *state, size_t tag,
                                 const tn_expr **expr) {
    static const tn_function count = {"count of tag", "aa", TN_INTEGER, .row = read_count};
    const tn_expr *arguments[2] = {state};
    TN_TRY(tn_expr_literal(b, tn_value_of_integer((int64_t)tag), &arguments[1]));
    TN_TRY(tn_expr_apply(b, &count, arguments, 2, expr));
    return tn_finalize_count(b, NULL, expr, expr);
}
