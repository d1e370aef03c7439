#include "ops/aggregates/typed.h"

#include <math.h>

#include "base/vectorized.h"
#include "data/key/native.h"
#include "ops/aggregates/states.h"

/* Runs `loop(rows, validity, ...)`, an inline function, with copies for the usual cases. */
#define FOR_ROWS(loop, rows, validity, ...)                                                        \
    ((validity) ? loop(rows, validity, __VA_ARGS__)                                                \
     : (rows)   ? loop(rows, NULL, __VA_ARGS__)                                                    \
                : loop(NULL, NULL, __VA_ARGS__))

static bool has_integers(const tn_vector *input) {
    return tn_vector_is_flat(input, TN_LAYOUT_INTEGER) && !input->is_wide;
}

static bool has_exact_numbers(const tn_vector *input) {
    return has_integers(input) && tn_kind_is_exact(input->type.kind);
}

static bool has_doubles(const tn_vector *input) {
    return input->encoding == TN_FLAT && input->type.kind == TN_DOUBLE;
}

/* All of a value but its word. It is 0 for a NULL. */
static inline uint64_t shape_of(const tn_value *value) {
    return tn_load64(&value->size);
}

static uint64_t shape_of_rows(const tn_vector *input) {
    const tn_value blank = tn_scalar_of(tn_type_tag(input->type), 0);
    return shape_of(&blank);
}

static inline void set_state(tn_value *state, int64_t word, uint64_t shape) {
    state->integer = word;
    memcpy(&state->size, &shape, sizeof shape);
}

/* The position of the first selected row that is not NULL, or `count`. */
static size_t first_present(const tn_vector *input, const tn_index *rows, size_t count) {
    size_t i = 0;
    if (input->validity) { /* a conditional aggregate's input is often all NULL */
        uint64_t any = 0;
        for (size_t w = 0; !any && w < tn_bitmap_words(input->count); w++)
            any = input->validity[w];
        for (i = any ? 0 : count; i < count && !tn_bit(input->validity, tn_selected(rows, i));)
            i++;
    }
    while (i < count && tn_vector_is_null(input, tn_selected(rows, i)))
        i++;
    return i;
}

/* A state that is still NULL counts as a zero, since a branch on that would be mispredicted. A
 * constant has a `step` of 0. */
TN_ALWAYS_INLINE size_t add_integers(const int64_t *words, size_t step, const uint64_t *validity,
                                     uint64_t shape, tn_value *const *groups, size_t index,
                                     size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!tn_is_valid(validity, i))
            continue;
        tn_value *state = &groups[i][index];
        const uint64_t own = shape_of(state) ? shape_of(state) : shape;
        int64_t sum;
        if (TN_UNLIKELY(own != shape ||
                        __builtin_add_overflow(state->integer, words[i * step], &sum)))
            return i;
        set_state(state, sum, shape);
    }
    return count;
}

static size_t add_doubles(const tn_vector *input, tn_value *const *groups, size_t index,
                          size_t count) {
    const double *reals = input->reals;
    const uint64_t *validity = input->validity;
    for (size_t i = 0; i < count; i++) {
        if (!tn_is_valid(validity, i))
            continue;
        tn_value *state = &groups[i][index];
        if (state->kind == TN_DOUBLE)
            state->real += reals[i];
        else if (state->kind == TN_NULL)
            *state = (tn_value){.real = reals[i], .kind = TN_DOUBLE};
        else
            return i;
    }
    return count;
}

size_t tn_sum_update(const void *argument, tn_value *const *groups, size_t index,
                     const tn_vector *input, size_t count) {
    (void)argument;
    if (input->encoding == TN_CONSTANT) {
        const tn_value constant = input->constant;
        return tn_kind_is_short_decimal(constant.kind)
                   ? add_integers(&constant.integer, 0, NULL, shape_of(&constant), groups, index,
                                  count)
                   : 0;
    }
    if (!has_exact_numbers(input))
        return has_doubles(input) ? add_doubles(input, groups, index, count) : 0;
    const uint64_t shape = shape_of_rows(input);
    return input->validity
               ? add_integers(input->integers, 1, input->validity, shape, groups, index, count)
               : add_integers(input->integers, 1, NULL, shape, groups, index, count);
}

TN_ALWAYS_INLINE bool sum_integers(const tn_index *rows, const uint64_t *validity,
                                   const int64_t *words, size_t count, int64_t *total) {
    int64_t sum = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        const size_t row = tn_selected(rows, i);
        const int64_t word = words[row] & -(int64_t)tn_is_valid(validity, row);
        if (TN_UNLIKELY(__builtin_add_overflow(sum, word, &sum)))
            return false;
    }
    *total = sum;
    return true;
}

/* Negative zero is the one double whose addition changes no other. */
TN_ALWAYS_INLINE double sum_doubles(const tn_index *rows, const uint64_t *validity,
                                    const double *reals, size_t count) {
    double sum = -0.0;
    for (size_t i = 0; i < count; i++)
        sum += tn_is_valid(validity, tn_selected(rows, i)) ? reals[tn_selected(rows, i)] : -0.0;
    return sum;
}

bool tn_sum_reduce(const void *argument, const tn_vector *input, const tn_index *rows, size_t count,
                   tn_value *state) {
    (void)argument;
    if (input->encoding == TN_CONSTANT) {
        *state = input->constant;
        return tn_kind_is_short_decimal(state->kind) &&
               !__builtin_mul_overflow(state->integer, (int64_t)count, &state->integer);
    }
    if (!has_exact_numbers(input) && !has_doubles(input))
        return false;
    *state = (tn_value){0};
    if (first_present(input, rows, count) == count)
        return true;
    *state = tn_scalar_of(tn_type_tag(input->type), 0);
    if (has_exact_numbers(input))
        return FOR_ROWS(sum_integers, rows, input->validity, input->integers, count,
                        &state->integer);
    state->real = FOR_ROWS(sum_doubles, rows, input->validity, input->reals, count);
    return true;
}

/* Sums the rows of four labels. False unless the words are so small that no sum can overflow. */
static TN_VECTORIZED bool sum_four(const int64_t *words, const tn_index *labels, size_t count,
                                   const tn_index *own, uint64_t *sums) {
    const uint64_t limit = (UINT64_C(1) << 62) / TN_MOST_BATCH_ROWS;
    uint64_t a = 0, b = 0, c = 0, d = 0, bits = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t word = (uint64_t)words[i];
        a += labels[i] == own[0] ? word : 0;
        b += labels[i] == own[1] ? word : 0;
        c += labels[i] == own[2] ? word : 0;
        d += labels[i] == own[3] ? word : 0;
        bits |= word + limit;
    }
    sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
    return bits < 2 * limit;
}

bool tn_sum_reduce_masked(const tn_vector *input, const tn_few_groups *groups, tn_value *states) {
    if (input->encoding == TN_CONSTANT) {
        bool fits = true;
        for (size_t g = 0; g < groups->count; g++)
            fits &= tn_sum_reduce(NULL, input, NULL, groups->sizes[g], &states[g]);
        return fits;
    }
    if (!has_exact_numbers(input) || input->validity)
        return false;
    uint64_t sums[TN_MOST_FEW_GROUPS];
    for (size_t g = 0; g < groups->count; g++) {
        if (g % 4 == 0 &&
            !sum_four(input->integers, groups->labels, groups->rows, groups->own + g, sums + g))
            return false;
        states[g] = tn_scalar_of(tn_type_tag(input->type), (int64_t)sums[g]);
    }
    return true;
}

/* Maps words to integers of which the wanted extreme is the greatest, and back again. */
typedef struct {
    int64_t negative_flip; /* puts the bits of doubles in order, with -0 before 0 */
    int64_t flip;
} ranking;

static inline int64_t in_order(ranking by, int64_t word) {
    return word ^ (word >> 63 & by.negative_flip);
}

static inline int64_t rank_of(ranking by, int64_t word) {
    return in_order(by, word) ^ by.flip;
}

/* False unless the rows are words. NaN, which sorts last whatever its sign, is left to cells. */
static bool find_ranking(const tn_extreme *extreme, const tn_vector *input, const tn_index *rows,
                         size_t count, ranking *by) {
    *by = (ranking){.flip = extreme->sign < 0 ? -1 : 0};
    if (!tn_vector_is_flat(input, TN_LAYOUT_REAL))
        return has_integers(input);
    by->negative_flip = INT64_MAX;
    bool has_nan = false;
    for (size_t i = 0; i < count; i++)
        has_nan |= isnan(input->reals[tn_selected(rows, i)]);
    return !has_nan;
}

size_t tn_extreme_update(const void *argument, tn_value *const *groups, size_t index,
                         const tn_vector *input, size_t count) {
    ranking by;
    if (!find_ranking(argument, input, NULL, count, &by))
        return 0;
    const uint64_t shape = shape_of_rows(input), *validity = input->validity;
    const char *words = input->data;
    for (size_t i = 0; i < count; i++) {
        if (!tn_is_valid(validity, i))
            continue;
        tn_value *state = &groups[i][index];
        const uint64_t own = shape_of(state);
        if (TN_UNLIKELY((own ? own : shape) != shape || (by.negative_flip && isnan(state->real))))
            return i;
        const int64_t word = (int64_t)tn_load64(words + 8 * i);
        const bool wins = !own | (rank_of(by, word) > rank_of(by, state->integer));
        set_state(state, wins ? word : state->integer, shape);
    }
    return count;
}

TN_ALWAYS_INLINE int64_t best_rank(const tn_index *rows, const uint64_t *validity, ranking by,
                                   const char *words, size_t count) {
    int64_t best = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        const size_t row = tn_selected(rows, i);
        const int64_t rank = rank_of(by, (int64_t)tn_load64(words + 8 * row));
        best = tn_is_valid(validity, row) && rank > best ? rank : best;
    }
    return best;
}

bool tn_extreme_reduce(const void *argument, const tn_vector *input, const tn_index *rows,
                       size_t count, tn_value *state) {
    ranking by;
    if (!find_ranking(argument, input, rows, count, &by))
        return false;
    *state = (tn_value){0};
    if (first_present(input, rows, count) == count)
        return true;
    const int64_t best = FOR_ROWS(best_rank, rows, input->validity, by, input->data, count);
    *state = tn_scalar_of(tn_type_tag(input->type), in_order(by, best ^ by.flip));
    return true;
}

bool tn_first_reduce(const void *argument, const tn_vector *input, const tn_index *rows,
                     size_t count, tn_value *state) {
    (void)argument;
    const tn_vector *values = input->encoding == TN_DICTIONARY ? input->entries : input;
    if (values->encoding == TN_VARIANT || values->is_wide ||
        (values->encoding == TN_FLAT && tn_kind_has_fields(values->type.kind)))
        return false;
    const size_t first = first_present(input, rows, count);
    *state = (tn_value){0};
    /* Only wide and nested values need an arena. */
    return first == count || tn_vector_value(input, tn_selected(rows, first), NULL, state) == TN_OK;
}
