#include "ops/aggregates/states.h"

#include "base/unicode.h"
#include "data/reading.h"
#include "data/real.h"
#include "ops/aggregates/typed.h"

static tn_status keep(tn_value *state, const tn_value *value, tn_arena *arena) {
    *state = *value;
    return tn_kind_has_bytes(value->kind) ? tn_value_keep(state, arena) : TN_OK;
}

static tn_status keep_fault(tn_value *state, const char *message) {
    if (!message)
        return TN_FAILED;
    *state = tn_value_of_bytes(TN_FAULT, tn_bytes_of(message));
    return TN_OK;
}

/* Whether the value leaves the state as it is. */
static bool is_skipped(const tn_value *state, const tn_value *value) {
    return value->kind == TN_NULL || state->kind == TN_FAULT;
}

/* Whether the value becomes the state, whatever the function. */
static bool takes_over(const tn_value *state, const tn_value *value) {
    return state->kind == TN_NULL || value->kind == TN_FAULT;
}

static tn_status add_in_general(const char *title, tn_value *state, const tn_value *value,
                                tn_arena *arena) {
    if (is_skipped(state, value))
        return TN_OK;
    if (takes_over(state, value))
        return keep(state, value, arena);
    if (tn_kind_is_real(state->kind) || tn_kind_is_real(value->kind)) {
        *state = tn_value_of_double(tn_real_of(state) + tn_real_of(value));
        return TN_OK;
    }
    tn_decimal sum;
    if (!tn_decimal_add(tn_decimal_of(state), tn_decimal_of(value), &sum))
        return keep_fault(state, tn_arena_printf(arena,
                                                 "the sum of %s overflows 38 digits; CAST it AS "
                                                 "DOUBLE to round it",
                                                 title));
    if (state->kind != TN_WIDE_DECIMAL)
        return tn_decimal_value(sum, arena, state);
    tn_decimal_overwrite(sum, state);
    return TN_OK;
}

/* Takes a state that is still NULL for a zero, since a branch on that would often be mispredicted;
 * and the same goes for one on the scales, where trailing zeros are not written. */
static inline bool add_short(tn_value *state, const tn_value *value) {
    int64_t x, y, sum;
    unsigned scale;
    if (!tn_kind_is_short_decimal(value->kind) || state->kind > TN_DECIMAL ||
        !tn_short_decimals_align(state, value, &x, &y, &scale) ||
        __builtin_add_overflow(x, y, &sum))
        return false;
    *state = tn_value_of_short_decimal(sum, scale);
    return true;
}

/* All of a value but its first word. It is 0 for a NULL. */
static inline uint64_t shape_of(const tn_value *value) {
    return tn_load64(&value->size);
}

/* Adds values, from the first, while they and their states have one scale, as money has. Returns
 * their count. */
static size_t add_alike(tn_value *const *groups, size_t index, const tn_value *values,
                        size_t count) {
    const uint64_t shape = shape_of(values);
    if (!tn_kind_is_short_decimal(values->kind))
        return 0;
    for (size_t i = 0; i < count; i++) {
        tn_value *state = &groups[i][index];
        const uint64_t own = shape_of(state) ? shape_of(state) : shape;
        int64_t sum;
        if (TN_UNLIKELY((own ^ shape) | (shape_of(&values[i]) ^ shape) ||
                        __builtin_add_overflow(state->integer, values[i].integer, &sum)))
            return i;
        state->integer = sum;
        memcpy(&state->size, &shape, sizeof shape);
    }
    return count;
}

static tn_status combine_sum(const void *argument, tn_value *const *groups, size_t index,
                             const tn_value *values, size_t count, tn_arena *arena) {
    for (size_t i = add_alike(groups, index, values, count); i < count; i++) {
        if (values[i].kind == TN_NULL)
            continue;
        tn_value *state = &groups[i][index];
        if (add_short(state, &values[i]))
            continue;
        if (state->kind == TN_DOUBLE && values[i].kind == TN_DOUBLE)
            state->real += values[i].real;
        else
            TN_TRY(add_in_general(argument, state, &values[i], arena));
    }
    return TN_OK;
}

/* Orders values that are equal but print differently, such as 1.0 and 1.00. */
static int settle_tie(const tn_value *a, const tn_value *b) {
    if (a->kind != b->kind)
        return a->kind - b->kind;
    if (tn_kind_has_bytes(a->kind))
        return tn_bytes_compare(tn_value_bytes(a), tn_value_bytes(b));
    return a->scale != b->scale ? a->scale - b->scale
                                : (a->integer > b->integer) - (a->integer < b->integer);
}

static bool is_better(const tn_extreme *extreme, const tn_value *value, const tn_value *state,
                      tn_context *cx) {
    int order = tn_value_compare(value, state, cx);
    order = order ? order : settle_tie(value, state);
    return extreme->sign < 0 ? order < 0 : order > 0;
}

/* Writes over the old bytes where it can, or sorted input would fill the arena. */
static inline tn_status replace(tn_value *state, const tn_value *value, tn_arena *arena) {
    if (!tn_kind_has_bytes(state->kind) || !tn_kind_has_bytes(value->kind) ||
        tn_value_extent(value) > tn_round_up(tn_value_extent(state), 8))
        return keep(state, value, arena);
    const char *bytes = memcpy((char *)state->data, value->data, tn_value_extent(value));
    *state = *value;
    state->data = bytes;
    return TN_OK;
}

static tn_status challenge(const tn_extreme *extreme, tn_value *state, const tn_value *value,
                           tn_arena *arena) {
    if (is_skipped(state, value))
        return TN_OK;
    if (TN_UNLIKELY(tn_has_objection(value))) {
        *state = tn_objection_fault(value, arena);
        return tn_check(arena->cx);
    }
    return takes_over(state, value) || is_better(extreme, value, state, arena->cx)
               ? replace(state, value, arena)
               : TN_OK;
}

/* The first eight, as a number that sorts as they do. */
static inline uint64_t leading_bytes(const tn_value *text) {
    return text->size
               ? __builtin_bswap64(tn_load_short_padded(text->data, tn_min(text->size, 8)).low)
               : 0;
}

/* Most values do lose, and this says so at little cost. False if in doubt. */
TN_ALWAYS_INLINE bool surely_loses(int sign, const tn_value *value, const tn_value *state) {
    int64_t x, y;
    unsigned scale;
    if (!tn_kind_has_bytes(value->kind) && !tn_kind_is_short_decimal(value->kind) &&
        shape_of(value) == shape_of(state)) {
        if (tn_kind_is_real(value->kind))
            return sign < 0 ? value->real > state->real : value->real < state->real;
        return sign < 0 ? value->integer >= state->integer : value->integer <= state->integer;
    }
    return tn_kind_is_short_decimal(value->kind) && tn_kind_is_short_decimal(state->kind) &&
           tn_short_decimals_align(value, state, &x, &y, &scale) && (sign < 0 ? x > y : x < y);
}

static inline bool are_plain_bytes(const tn_value *value, const tn_value *state) {
    return (value->kind == TN_STRING || value->kind == TN_BINARY) && value->kind == state->kind &&
           !(value->scale | state->scale);
}

static inline bool bytes_win(int sign, const tn_value *value, const tn_value *state) {
    const uint64_t own = leading_bytes(value), best = leading_bytes(state);
    if (own != best)
        return (own < best) == (sign < 0);
    const int order = tn_bytes_compare(tn_value_bytes(value), tn_value_bytes(state));
    return sign < 0 ? order < 0 : order > 0;
}

enum { RUN = 128 };

/* Reads a run's numerals, and those of its states, as columns. States only get better, so a value
 * that loses to one as it was before the run also loses to it later. */
static tn_status challenge_with_numerals(const tn_extreme *extreme, tn_value *const *groups,
                                         size_t index, const tn_value *values, size_t count,
                                         tn_arena *arena) {
    tn_value states[RUN] = {0}, best[RUN], numbers[RUN];
    for (size_t i = 0; i < count; i++)
        states[i] = groups[i][index];
    tn_read_short_decimals(states, count, best);
    tn_read_short_decimals(values, count, numbers);
    for (size_t i = 0; i < count; i++)
        if (!surely_loses(extreme->sign, &numbers[i], &best[i]))
            TN_TRY(challenge(extreme, &groups[i][index], &values[i], arena));
    return TN_OK;
}

static bool is_other_text(const tn_value *value) {
    const tn_value plain = tn_plain_form(value);
    return value->kind == TN_TEXT && tn_is_plainly_no_numeral(&plain);
}

static tn_status combine_extreme(const void *argument, tn_value *const *groups, size_t index,
                                 const tn_value *values, size_t count, tn_arena *arena) {
    const tn_extreme *extreme = argument;
    size_t i = 0;
    for (; extreme->is_untyped && i < count && !is_other_text(&values[i]); i += RUN)
        TN_TRY(challenge_with_numerals(extreme, groups + i, index, values + i,
                                       tn_min(RUN, count - i), arena));
    for (const int sign = extreme->sign; i < count; i++) {
        tn_value *state = &groups[i][index];
        if (!are_plain_bytes(&values[i], state)) {
            if (!surely_loses(sign, &values[i], state))
                TN_TRY(challenge(extreme, state, &values[i], arena));
        } else if (bytes_win(sign, &values[i], state)) {
            TN_TRY(replace(state, &values[i], arena));
        }
    }
    return TN_OK;
}

tn_status tn_state_over_limit(const char *title, tn_value *state, tn_arena *arena) {
    arena->cx->has_long_value = true;
    return keep_fault(
        state, tn_arena_printf(arena, "%s is over the limit of %s for one record; see --memory",
                               title, tn_show_size(tn_record_limit(arena->cx)).text));
}

/* A state's room is the power of two that holds it. */
static tn_status append(const char *title, tn_value *state, const tn_value *value,
                        tn_arena *arena) {
    size_t size = (size_t)state->size + value->size;
    if (size > tn_record_limit(arena->cx))
        return tn_state_over_limit(title, state, arena);
    if (size >= TN_GIANT_RECORD)
        tn_note_giant_record(arena->cx, size);
    char *bytes = (char *)state->data;
    if (state->kind == TN_NULL || size > tn_power_of_two(state->size)) {
        bytes = tn_arena_alloc(arena, tn_power_of_two(size));
        if (!bytes)
            return TN_FAILED;
        if (state->size)
            memcpy(bytes, state->data, state->size);
    }
    memcpy(bytes + state->size, value->data, value->size);
    *state = tn_value_of_bytes(TN_BINARY, (tn_bytes){bytes, size});
    return TN_OK;
}

static tn_status combine_append(const void *argument, tn_value *const *groups, size_t index,
                                const tn_value *values, size_t count, tn_arena *arena) {
    for (size_t i = 0; i < count; i++) {
        tn_value *state = &groups[i][index];
        if (!is_skipped(state, &values[i]))
            TN_TRY(values[i].kind == TN_FAULT ? keep(state, &values[i], arena)
                                              : append(argument, state, &values[i], arena));
    }
    return TN_OK;
}

static tn_status combine_any(const void *argument, tn_value *const *groups, size_t index,
                             const tn_value *values, size_t count, tn_arena *arena) {
    (void)argument;
    for (size_t i = 0; i < count; i++) {
        if (groups[i][index].kind == TN_NULL) {
            groups[i][index] = values[i];
            TN_TRY(tn_value_keep(&groups[i][index], arena));
        }
    }
    return TN_OK;
}

/* Passes over the rows whose groups have a value, so that those need not become cells. */
static size_t skip_decided(const void *argument, tn_value *const *groups, size_t index,
                           const tn_vector *input, size_t count) {
    (void)argument, (void)input;
    size_t i = 0;
    while (i < count && groups[i][index].kind != TN_NULL)
        i++;
    return i;
}

static tn_status combine_last(const void *argument, tn_value *const *groups, size_t index,
                              const tn_value *values, size_t count, tn_arena *arena) {
    (void)argument;
    for (size_t i = 0; i < count; i++) {
        const bool is_overtaken = i + 1 < count && groups[i + 1] == groups[i] &&
                                  values[i + 1].kind != TN_NULL && values[i].kind != TN_FAULT;
        if (!is_overtaken && !is_skipped(&groups[i][index], &values[i]))
            TN_TRY(replace(&groups[i][index], &values[i], arena));
    }
    return TN_OK;
}

static tn_status combine_operator(const void *argument, tn_value *const *groups, size_t index,
                                  const tn_value *values, size_t count, tn_arena *arena) {
    const char symbol = *(const char *)argument;
    for (size_t i = 0; i < count; i++) {
        tn_value *state = &groups[i][index];
        const tn_value *value = &values[i];
        if (is_skipped(state, value))
            continue;
        if (takes_over(state, value))
            TN_TRY(keep(state, value, arena));
        else if (symbol == '*')
            state->real *= value->real;
        else
            state->integer = symbol == '&'   ? state->integer & value->integer
                             : symbol == '|' ? state->integer | value->integer
                                             : state->integer ^ value->integer;
    }
    return TN_OK;
}

static tn_status combine_label(const void *argument, tn_value *const *groups, size_t index,
                               const tn_value *values, size_t count, tn_arena *arena) {
    (void)argument;
    enum { AHEAD = 16 };
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(groups[tn_min(i + AHEAD, count - 1)][index].data);
        tn_value *state = &groups[i][index];
        const tn_value *value = &values[i];
        if (state->kind == TN_NULL || (state->kind == TN_TEXT && value->kind == TN_TEXT &&
                                       !(state->size == value->size &&
                                         tn_equal_padded(state->data, value->data, value->size)) &&
                                       tn_bytes_compare(tn_trim_spaces(tn_value_bytes(value)),
                                                        tn_trim_spaces(tn_value_bytes(state))) > 0))
            TN_TRY(replace(state, value, arena));
    }
    return TN_OK;
}

static tn_status combine_count(const void *argument, tn_value *const *groups, size_t index,
                               const tn_value *values, size_t count, tn_arena *arena) {
    (void)argument, (void)arena;
    for (size_t i = 0; i < count; i++)
        groups[i][index] = tn_value_of_integer(groups[i][index].integer + values[i].integer);
    return TN_OK;
}

const tn_state_type tn_any_state = {combine_any, skip_decided, .reduce = tn_first_reduce};
const tn_state_type tn_label_state = {combine_label, .reduce = tn_first_reduce};
const tn_state_type tn_count_state = {combine_count, tn_sum_update, tn_sum_reduce,
                                      .reduce_masked = tn_sum_reduce_masked, .is_sum = true};
const tn_state_type tn_sum_state = {combine_sum, tn_sum_update, tn_sum_reduce,
                                    .reduce_masked = tn_sum_reduce_masked, .is_sum = true};
const tn_state_type tn_extreme_state = {combine_extreme, tn_extreme_update,
                                        .reduce = tn_extreme_reduce};
const tn_state_type tn_append_state = {.combine = combine_append};
const tn_state_type tn_last_state = {.combine = combine_last};
const tn_state_type tn_operator_state = {.combine = combine_operator};
