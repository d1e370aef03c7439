/* Comparisons of typed arrays. One with a constant is a test for a range of the column's units. */
#include "data/calendar.h"
#include "ops/kernels/kernels.h"

enum { MOST_LISTED = 16 };

static unsigned mirrored(unsigned outcomes) {
    return (outcomes & TN_EQUAL) | (outcomes & TN_BELOW ? TN_ABOVE : 0) |
           (outcomes & TN_ABOVE ? TN_BELOW : 0);
}

static TN_VECTORIZED void compare_integer_arrays(const int64_t *restrict x,
                                                 const int64_t *restrict y, size_t count,
                                                 unsigned outcomes, uint8_t *restrict truths) {
    for (size_t i = 0; i < count; i++)
        truths[i] = ((x[i] < y[i] ? TN_BELOW : x[i] > y[i] ? TN_ABOVE : TN_EQUAL) & outcomes) != 0;
}

/* NaN equals itself, and is above every other number. */
static TN_VECTORIZED void compare_real_arrays(const double *restrict x, const double *restrict y,
                                              size_t count, unsigned outcomes,
                                              uint8_t *restrict truths) {
    const uint8_t if_below = !!(outcomes & TN_BELOW), if_equal = !!(outcomes & TN_EQUAL),
                  if_above = !!(outcomes & TN_ABOVE);
    for (size_t i = 0; i < count; i++) {
        uint8_t below = (x[i] == x[i]) & !(x[i] >= y[i]), above = (y[i] == y[i]) & !(x[i] <= y[i]);
        truths[i] = (below & if_below) | (above & if_above) | (((below | above) ^ 1) & if_equal);
    }
}

/* The whole numbers of the type's units at or below a constant, and at or above it. */
static bool units_around(const tn_value *constant, tn_type type, tn_int128 *below,
                         tn_int128 *above) {
    if (tn_kind_is_exact(type.kind) && tn_kind_is_exact(constant->kind)) {
        tn_decimal down = tn_decimal_of(constant), up = down;
        if (down.scale != type.scale &&
            (!tn_decimal_rescale(down, type.scale, TN_DOWNWARD, &down) ||
             !tn_decimal_rescale(up, type.scale, TN_UPWARD, &up)))
            return false;
        *below = down.digits, *above = up.digits;
        return true;
    }
    if (type.kind == TN_TIME
            ? constant->kind != TN_TIME
            : !tn_kind_is_instant(type.kind) || !tn_kind_is_instant(constant->kind))
        return false;
    tn_moment moment = tn_moment_of(constant);
    int64_t unit = type.kind == TN_DATE ? TN_DAY : tn_powers_of_ten[TN_NANOSECONDS - type.scale];
    *below = (tn_int128)moment.days * (TN_DAY / unit) + moment.nanoseconds / unit;
    *above = *below + (moment.nanoseconds % unit != 0);
    return true;
}

/* The units for which a comparison holds, or with `is_outside` those for which it does not. */
typedef struct {
    uint64_t low, span;
    bool is_outside;
} range;

static bool range_of(const tn_call *call, size_t side, tn_type type, range *found) {
    unsigned outcomes = (unsigned)tn_call_variant(call);
    outcomes = side ? mirrored(outcomes) : outcomes;
    tn_int128 below, above;
    if (!units_around(&call->vectors[!side].constant, type, &below, &above))
        return false;
    bool is_outside = outcomes == (TN_BELOW | TN_ABOVE);
    outcomes = is_outside ? TN_EQUAL : outcomes;
    tn_int128 low = outcomes & TN_BELOW ? INT64_MIN : outcomes & TN_EQUAL ? above : below + 1;
    tn_int128 high = outcomes & TN_ABOVE ? INT64_MAX : outcomes & TN_EQUAL ? below : above - 1;
    low = low < INT64_MIN ? INT64_MIN : low;
    high = high > INT64_MAX ? INT64_MAX : high;
    *found = low > high ? (range){0, UINT64_MAX, !is_outside}
                        : (range){(uint64_t)low, (uint64_t)(high - low), is_outside};
    return true;
}

static TN_VECTORIZED void test_range(const int64_t *restrict x, size_t count, range r,
                                     uint8_t *restrict truths) {
    for (size_t i = 0; i < count; i++)
        truths[i] = ((uint64_t)x[i] - r.low <= r.span) ^ r.is_outside;
}

/* False unless all the cells have the kind and the scale of the first. */
static TN_VECTORIZED bool test_alike_cells(const tn_value *restrict cells, size_t count, range r,
                                           uint8_t *restrict truths) {
    const uint64_t shape = tn_load64(&cells->size);
    uint64_t strays = 0;
    for (size_t i = 0; i < count; i++) {
        strays |= tn_load64(&cells[i].size) ^ shape;
        truths[i] = (tn_load64(&cells[i].integer) - r.low <= r.span) ^ r.is_outside;
    }
    return !strays;
}

/* Numbers and dates that were read from text. Each scale among them has a range of its own. */
static bool compare_cells_with_constant(const tn_call *call, size_t side, tn_vector *result) {
    enum { SLOTS = 16 };
    range ranges[SLOTS];
    uint32_t tags[SLOTS] = {0}; /* the kind and the scale */
    if (!tn_call_result(call, &(tn_vector){0}, NULL, result))
        return false;
    const tn_value *cells = call->vectors[side].cells;
    uint8_t *restrict truths = result->booleans;
    if (call->rows && cells->kind != TN_NULL && !tn_kind_has_bytes(cells->kind) &&
        range_of(call, side, (tn_type){.kind = cells->kind, .scale = cells->scale}, ranges) &&
        test_alike_cells(cells, call->rows, *ranges, truths))
        return true;
    for (size_t i = 0, rows = call->rows; i < rows; i++) {
        const uint32_t tag = cells[i].kind | (uint32_t)cells[i].scale << 16;
        const size_t slot = cells[i].scale % SLOTS;
        if (TN_UNLIKELY(cells[i].kind == TN_NULL)) {
            if (!result->validity && tn_vector_own_validity(result, call->arrays) != TN_OK)
                return false;
            tn_bit_clear(result->validity, i);
            truths[i] = false;
            continue;
        }
        if (TN_UNLIKELY(tags[slot] != tag)) {
            const tn_type type = {.kind = cells[i].kind, .scale = cells[i].scale};
            if (tn_kind_has_bytes(type.kind) || !range_of(call, side, type, &ranges[slot]))
                return false;
            tags[slot] = tag;
        }
        const range *r = &ranges[slot];
        truths[i] = ((uint64_t)cells[i].integer - r->low <= r->span) ^ r->is_outside;
    }
    return true;
}

static bool compare_with_constant(const tn_call *call, size_t side, tn_vector *result) {
    if (call->vectors[side].encoding == TN_VARIANT)
        return compare_cells_with_constant(call, side, result);
    tn_vector x;
    range r;
    if (!tn_call_has_arrays(call) || !tn_call_operand(call, side, &x) ||
        !range_of(call, side, x.type, &r) || !tn_call_result(call, &x, NULL, result))
        return false;
    test_range(x.integers, call->rows, r, result->booleans);
    return true;
}

static bool compare_integers(const tn_call *call, tn_vector *result) {
    for (size_t side = 0; side < 2; side++)
        if (call->vectors[!side].encoding == TN_CONSTANT)
            return compare_with_constant(call, side, result);
    tn_vector x, y;
    if (!tn_call_has_arrays(call) || !tn_call_aligned_operands(call, &x, &y) ||
        (x.type.kind == TN_DATE) != (y.type.kind == TN_DATE) ||
        !tn_call_result(call, &x, &y, result))
        return false;
    compare_integer_arrays(x.integers, y.integers, call->rows, (unsigned)tn_call_variant(call),
                           result->booleans);
    return true;
}

/* A real, or a constant integer that a float holds exactly. */
static bool real_operand(const tn_call *call, size_t side, tn_vector *flat) {
    const tn_vector *own = &call->vectors[side];
    if (tn_kind_is_real(call->expr->arguments[side]->type.kind))
        return tn_call_operand(call, side, flat);
    const int64_t most = 1 << 24;
    if (own->encoding != TN_CONSTANT || own->constant.kind != TN_INTEGER ||
        own->constant.integer > most || own->constant.integer < -most ||
        tn_vector_init(flat, call->arrays, (tn_type){.kind = TN_DOUBLE}, call->rows) != TN_OK)
        return false;
    for (size_t i = 0; i < flat->count; i++)
        flat->reals[i] = (double)own->constant.integer;
    return true;
}

static bool compare_reals(const tn_call *call, tn_vector *result) {
    tn_vector x, y;
    if (!tn_call_has_arrays(call) || !real_operand(call, 0, &x) || !real_operand(call, 1, &y) ||
        !tn_call_result(call, &x, &y, result))
        return false;
    compare_real_arrays(x.reals, y.reals, call->rows, (unsigned)tn_call_variant(call),
                        result->booleans);
    return true;
}

/* A flat vector, or else a constant as the first of `cells`. Dictionaries are left to the
 * evaluator, which comes back with their entries. */
static bool view_operand(const tn_vector *own, tn_vector *views) {
    *views = *own;
    if (own->encoding == TN_CONSTANT)
        views->cells = (tn_value *)&own->constant;
    return own->encoding == TN_FLAT ||
           (own->encoding == TN_CONSTANT && own->constant.kind == TN_STRING);
}

static bool compare_strings(const tn_call *call, tn_vector *result) {
    tn_vector x, y;
    if (!view_operand(&call->vectors[0], &x) || !view_operand(&call->vectors[1], &y) ||
        !tn_call_result(call, &x, &y, result))
        return false;
    const unsigned outcomes = (unsigned)tn_call_variant(call);
    const bool is_equality = outcomes == mirrored(outcomes);
    const size_t x_step = x.encoding == TN_FLAT, y_step = y.encoding == TN_FLAT;
    for (size_t i = 0; i < call->rows; i++) {
        tn_bytes a = tn_value_bytes(&x.cells[i * x_step]), b = tn_value_bytes(&y.cells[i * y_step]);
        int order = !a.size || !b.size ? !!a.size - !!b.size
                    : is_equality ? a.size != b.size || !tn_equal_padded(a.data, b.data, a.size)
                                  : tn_bytes_compare(a, b);
        result->booleans[i] = outcomes >> ((order >= 0) + (order > 0)) & 1;
    }
    return true;
}

static bool is_counted(tn_kind kind) {
    return tn_kind_is_exact(kind) || tn_kind_is_instant(kind) || kind == TN_TIME;
}

tn_kernel *tn_comparison_kernel(const tn_expr *call) {
    tn_kind a = call->arguments[0]->type.kind, b = call->arguments[1]->type.kind;
    if (call->function->variant & TN_NULLS_MATCH)
        return NULL;
    if (is_counted(a) && is_counted(b))
        return compare_integers;
    if (a == TN_STRING && b == TN_STRING)
        return compare_strings;
    return tn_kind_is_real(a) || tn_kind_is_real(b) ? compare_reals : NULL;
}

static TN_VECTORIZED void mark_equal(const int64_t *restrict x, size_t count, int64_t sought,
                                     uint8_t *restrict truths) {
    for (size_t i = 0; i < count; i++)
        truths[i] |= x[i] == sought;
}

static bool test_membership(const tn_call *call, tn_vector *result) {
    tn_vector x;
    if (!tn_call_has_arrays(call) || !tn_call_operand(call, 0, &x) ||
        !tn_call_result(call, &x, NULL, result))
        return false;
    memset(result->booleans, 0, call->rows);
    for (size_t i = 1; i < call->expr->count; i++) {
        tn_int128 below, above;
        if (!units_around(&call->expr->arguments[i]->literal, x.type, &below, &above))
            return false;
        if (below == above && below == (int64_t)below)
            mark_equal(x.integers, call->rows, (int64_t)below, result->booleans);
    }
    return true;
}

tn_kernel *tn_membership_kernel(const tn_expr *call) {
    bool fits = call->absorbed <= MOST_LISTED;
    for (size_t i = 0; fits && i < call->count; i++)
        fits = is_counted(call->arguments[i]->type.kind);
    return fits ? test_membership : NULL;
}
