/* Counting distinct values: approx_count_distinct by HyperLogLog, and the tagged keys of many exact
 * counts. Both work on the keys that GROUP BY would give the values.
 *
 * A sketch starts as a list of hashes, which counts exactly. Repeats are removed when it is full.
 * When its distinct hashes are as large as the registers, it becomes those. The estimator is that
 * of Ertl's "New cardinality estimation algorithms for HyperLogLog sketches", which needs no table
 * of biases. */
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

/* A sparse sketch is a 32-bit capacity and then hashes, so its size is never that of a dense one.
 */
enum {
    HASH = sizeof(uint64_t),
    HEADER = sizeof(uint32_t),
    LEAST_DENSE = REGISTERS / HASH,
    MOST_HASHES = 2 * LEAST_DENSE
};

static inline size_t hash_count(const tn_value *sparse) {
    return sparse->size / HASH;
}

static inline uint64_t hash_at(const tn_value *sparse, size_t i) {
    return tn_load64(sparse->data + HEADER + i * HASH);
}

/* Copies each hash once, and returns their count. It finds repeats by linear probing. */
static size_t distinct_hashes(const tn_value *sparse, uint64_t *hashes) {
    uint16_t slots[8 * MOST_HASHES]; /* places in `hashes`, counted from 1 */
    const size_t mask = 8 * tn_power_of_two(hash_count(sparse)) - 1;
    memset(slots, 0, (mask + 1) * sizeof *slots);
    size_t count = 0;
    for (size_t i = 0; i < hash_count(sparse); i++) {
        const uint64_t hash = hashes[count] = hash_at(sparse, i);
        size_t at = hash & mask;
        while (slots[at] && hashes[slots[at] - 1] != hash)
            at = (at + 1) & mask;
        if (!slots[at])
            slots[at] = (uint16_t)++count;
    }
    return count;
}

/* `room` may be that of the hashes. */
static void make_dense(tn_value *state, uint8_t *room) {
    uint8_t registers[REGISTERS] = {0};
    for (size_t i = 0; i < hash_count(state); i++)
        raise_register(registers, hash_at(state, i));
    *state =
        tn_value_of_bytes(TN_BINARY, (tn_bytes){memcpy(room, registers, REGISTERS), REGISTERS});
}

/* Leaves a full sparse sketch at most half full, or else dense. */
static tn_status make_room(tn_value *state, tn_arena *arena) {
    uint64_t hashes[MOST_HASHES];
    uint32_t capacity = (uint32_t)hash_count(state);
    const size_t count = capacity ? distinct_hashes(state, hashes) : 0;
    char *room = (char *)state->data;
    if (count >= LEAST_DENSE) {
        make_dense(state, (uint8_t *)room);
        return TN_OK;
    }
    if (!capacity || 2 * count > capacity) {
        capacity = capacity ? 2 * capacity : 1;
        if (!(room = tn_arena_alloc(arena, HEADER + (size_t)capacity * HASH)))
            return TN_FAILED;
    }
    memcpy(mempcpy(room, &capacity, HEADER), hashes, count * HASH);
    *state = tn_value_of_bytes(TN_BINARY, (tn_bytes){room, HEADER + count * HASH});
    return TN_OK;
}

static inline tn_status add_hash(tn_value *state, uint64_t hash, tn_arena *arena) {
    if (state->size != REGISTERS &&
        (!state->size || hash_count(state) == (uint32_t)tn_load64(state->data)))
        TN_TRY(make_room(state, arena));
    if (state->size == REGISTERS) {
        raise_register((uint8_t *)state->data, hash);
    } else {
        memcpy((char *)state->data + state->size, &hash, HASH);
        state->size += HASH;
    }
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
            for (size_t h = 0; h < hash_count(value); h++)
                TN_TRY(add_hash(state, hash_at(value, h), arena));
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
    if (x->kind == TN_INTEGER)
        return tn_value_of_integer(1);
    tn_value sketch = *x;
    uint8_t registers[REGISTERS];
    if (sketch.size != REGISTERS) {
        uint64_t hashes[MOST_HASHES];
        const size_t count = distinct_hashes(&sketch, hashes);
        if (count < LEAST_DENSE)
            return tn_value_of_integer((int64_t)count);
        make_dense(&sketch, registers);
    }
    /* Neighbours have their own counters, so that they do not wait for each other's store. */
    enum { WAYS = 4 };
    uint32_t tallies[MOST_RANK + 1][WAYS] = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < REGISTERS; i++)
        tallies[(uint8_t)sketch.data[i]][i % WAYS]++;
    double counts[MOST_RANK + 1] = {0}, sum = 0;
    for (size_t rank = 0; rank <= MOST_RANK; rank++)
        for (size_t way = 0; way < WAYS; way++)
            counts[rank] += tallies[rank][way];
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
