/* What the kernels share. */
#include "ops/kernels/kernels.h"

bool tn_call_has_arrays(const tn_call *call) {
    for (size_t i = 0; i < tn_expr_value_count(call->expr); i++)
        if (call->vectors[i].encoding == TN_FLAT || call->vectors[i].encoding == TN_DICTIONARY)
            return true;
    return false;
}

static TN_VECTORIZED void fill(char *words, size_t count, uint64_t word) {
    for (size_t i = 0; i < count; i++)
        memcpy(words + i * sizeof word, &word, sizeof word);
}

/* Repeats the one row of a flat vector of 64-bit numbers. */
static bool broadcast(tn_vector *flat, size_t count, tn_arena *arena) {
    uint64_t word = tn_load64(flat->data);
    if (tn_vector_init(flat, arena, flat->type, count) != TN_OK)
        return false;
    fill(flat->data, count, word);
    return true;
}

static bool narrow(tn_vector *flat, tn_arena *arena) {
    const tn_vector wide = *flat;
    if (tn_vector_init(flat, arena, wide.type, wide.count) != TN_OK)
        return false;
    flat->validity = wide.validity;
    bool fits = true;
    for (size_t i = 0; i < wide.count; i++) {
        flat->integers[i] = (int64_t)wide.wides[i];
        fits &= wide.wides[i] == flat->integers[i];
    }
    return fits;
}

/* False if the digits pass 64 bits. */
static bool shift_digits(tn_vector *flat, int shift, tn_arena *arena) {
    if (shift <= 0 || shift > TN_MOST_SHORT_DIGITS)
        return shift == 0;
    const size_t count = flat->count;
    const int64_t *from = flat->integers, factor = tn_powers_of_ten[shift];
    int64_t *to = flat->integers = tn_arena_alloc(arena, count * sizeof *to);
    bool overflows = !to;
    for (size_t i = 0; to && i < count; i++)
        overflows |= __builtin_mul_overflow(from[i], factor, &to[i]);
    flat->type.scale += shift;
    return !overflows;
}

bool tn_call_operand(const tn_call *call, size_t argument, tn_vector *flat) {
    return tn_call_scaled_operand(call, argument, call->expr->arguments[argument]->type.scale,
                                  flat);
}

bool tn_call_scaled_operand(const tn_call *call, size_t argument, int scale, tn_vector *flat) {
    const tn_type type = call->expr->arguments[argument]->type;
    *flat = call->vectors[argument];
    if (flat->encoding == TN_FLAT && !flat->is_wide && tn_kind_is_scalar(type.kind) &&
        flat->type.kind == type.kind && flat->type.scale == scale && type.scale == scale) {
        flat->type = type;
        flat->count = call->rows;
        return true;
    }
    bool is_repeated = flat->encoding == TN_CONSTANT && flat->constant.kind != TN_NULL &&
                       (tn_layout_of(type) == TN_LAYOUT_INTEGER || tn_kind_is_real(type.kind));
    flat->count = is_repeated ? 1 : call->rows;
    return tn_vector_flatten(flat, type, call->arrays, flat) == TN_OK &&
           flat->encoding == TN_FLAT && (!flat->is_wide || narrow(flat, call->arrays)) &&
           shift_digits(flat, scale - type.scale, call->arrays) &&
           (!is_repeated || broadcast(flat, call->rows, call->arrays));
}

bool tn_call_aligned_operands(const tn_call *call, tn_vector *x, tn_vector *y) {
    const int a = call->expr->arguments[0]->type.scale, b = call->expr->arguments[1]->type.scale;
    return tn_call_scaled_operand(call, 0, a > b ? a : b, x) &&
           tn_call_scaled_operand(call, 1, a > b ? a : b, y);
}

bool tn_call_result(const tn_call *call, const tn_vector *a, const tn_vector *b,
                    tn_vector *result) {
    uint64_t *first = a->validity, *second = b ? b->validity : NULL;
    if (tn_vector_init(result, call->arrays, call->expr->type, call->rows) != TN_OK)
        return false;
    result->validity = first ? first : second;
    if (!first || !second)
        return true;
    if (tn_vector_own_validity(result, call->arrays) != TN_OK)
        return false;
    for (size_t i = 0; i < tn_bitmap_words(call->rows); i++)
        result->validity[i] &= second[i];
    return true;
}
