/* From arrays of fixed-width values to vectors. A NULL row may hold any bits, so it is not checked.
 */
#include "base/aligned.h"
#include "data/calendar.h"
#include "data/interval.h"
#include "format/arrow/fields.h"
#include "format/columnar/numbers.h"

enum { SECONDS_IN_DAY = 86400, WIDEST = 32 };

/* Points `*values` at the rows' values, end to end. */
static tn_status gather(const tn_arrow_field *field, const struct ArrowArray *array,
                        tn_arrow_rows rows, tn_arena *arena, const char **values) {
    const size_t width = field->width, offset = (size_t)array->offset;
    const char *all = array->buffers[1];
    if (rows.count && !rows.at) {
        *values = all + (offset + rows.first) * width;
        return TN_OK;
    }
    char *own;
    TN_NEW(own, arena, rows.count * width);
    for (size_t i = 0; i < rows.count; i++)
        if (rows.at[i] >= 0)
            memcpy(own + i * width, all + (offset + (size_t)rows.at[i]) * width, width);
    *values = own;
    return TN_OK;
}

static tn_status allocate(tn_vector *vector, size_t width, tn_arena *arena) {
    vector->data = tn_arena_alloc_aligned(arena, vector->count * width);
    return vector->data ? TN_OK : TN_FAILED;
}

static tn_status import_booleans(const struct ArrowArray *array, tn_arrow_rows rows,
                                 tn_arena *arena, tn_vector *vector) {
    const uint8_t *bits = array->buffers[1];
    TN_TRY(allocate(vector, 1, arena));
    for (size_t i = 0; i < rows.count; i++) {
        const int64_t row = tn_arrow_row(rows, i), at = array->offset + row;
        vector->booleans[i] = row >= 0 && bits[at / 8] >> at % 8 & 1;
    }
    return TN_OK;
}

/* Words are used where they lie if they are aligned, and later rows serve as their padding. */
static tn_status take_words(const struct ArrowArray *array, tn_arrow_rows rows, const char *values,
                            tn_arena *arena, tn_vector *vector) {
    vector->data = (void *)values;
    if (rows.at || ((uintptr_t)values % 8 == 0 &&
                    rows.first + rows.count + TN_SLACK / 8 <= (size_t)array->length))
        return TN_OK;
    TN_TRY(allocate(vector, 8, arena));
    memcpy(vector->data, values, rows.count * 8);
    return TN_OK;
}

#define WIDEN(type, to)                                                                            \
    for (size_t i = 0; i < count; i++) {                                                           \
        type value;                                                                                \
        memcpy(&value, values + i * sizeof value, sizeof value);                                   \
        (to)[i] = value;                                                                           \
    }

static void widen_signed(const char *values, size_t width, size_t count, int64_t *restrict to) {
    if (width == 4) {
        WIDEN(int32_t, to)
    } else if (width == 2) {
        WIDEN(int16_t, to)
    } else {
        WIDEN(int8_t, to) // NOLINT(bugprone-signed-char-misuse,cert-str34-c): they are numbers
    }
}

static void widen_reals(const char *values, size_t width, size_t count, double *restrict to) {
    if (width == 4) {
        WIDEN(float, to)
    }
    for (size_t i = 0; width == 2 && i < count; i++)
        to[i] = tn_half_value((uint16_t)tn_arrow_load(values, 2, i));
}

static tn_status widen(const tn_arrow_field *field, const char *values, tn_arena *arena,
                       tn_vector *vector) {
    TN_TRY(allocate(vector, 8, arena));
    if (field->layout == TN_ARROW_REAL) {
        widen_reals(values, field->width, vector->count, vector->reals);
        return TN_OK;
    }
    int64_t *integers = vector->integers;
    widen_signed(values, field->width, vector->count, integers);
    const int64_t mask = (INT64_C(1) << 8 * field->width) - 1;
    for (size_t i = 0, count = field->is_unsigned ? vector->count : 0; i < count; i++)
        integers[i] &= mask;
    return TN_OK;
}

static tn_status widen_past_63_bits(tn_vector *vector, tn_arena *arena) {
    const int64_t *words = vector->integers;
    int64_t all = 0;
    for (size_t i = 0; i < vector->count; i++)
        all |= words[i];
    if (all >= 0)
        return TN_OK;
    vector->is_wide = true;
    TN_TRY(allocate(vector, sizeof(tn_wide), arena));
    for (size_t i = 0; i < vector->count; i++)
        vector->wides[i] = (uint64_t)words[i];
    return TN_OK;
}

static tn_status check_range(const tn_arrow_field *field, const tn_vector *vector, int64_t least,
                             int64_t most, const char *what, tn_context *cx) {
    for (size_t i = 0; i < vector->count; i++)
        if ((vector->integers[i] < least || vector->integers[i] > most) &&
            tn_is_valid(vector->validity, i))
            return tn_arrow_fail(cx, field, "has %s", what);
    return TN_OK;
}

static tn_status import_words(const tn_arrow_field *field, const struct ArrowArray *array,
                              tn_arrow_rows rows, const char *values, tn_arena *arena,
                              tn_vector *vector) {
    const tn_type type = field->type;
    TN_TRY(field->width == 8 ? take_words(array, rows, values, arena, vector)
                             : widen(field, values, arena, vector));
    if (type.subtype == TN_UINT64)
        return widen_past_63_bits(vector, arena);
    if (type.kind == TN_TIME)
        return check_range(field, vector, 0, SECONDS_IN_DAY * tn_powers_of_ten[type.scale],
                           "a time that is outside the day", arena->cx);
    if (type.kind != TN_DATE && tn_kind_is_instant(type.kind) && !type.scale)
        return check_range(field, vector, INT64_MIN / 1000, INT64_MAX / 1000,
                           "a timestamp that is more than 292 million years away", arena->cx);
    return TN_OK;
}

static tn_status import_date64(const tn_arrow_field *field, const char *values, tn_arena *arena,
                               tn_vector *vector) {
    const int64_t day = INT64_C(1000) * SECONDS_IN_DAY;
    TN_TRY(allocate(vector, 8, arena));
    for (size_t i = 0; i < vector->count; i++) {
        const int64_t milliseconds = tn_arrow_load(values, 8, i);
        vector->integers[i] = milliseconds / day;
        if (milliseconds % day && tn_is_valid(vector->validity, i))
            return tn_arrow_fail(arena->cx, field, "has a date64 with a time of day; %s",
                                 "cast it to a timestamp");
    }
    return check_range(field, vector, INT32_MIN, INT32_MAX,
                       "a date that is more than 5 million years away", arena->cx);
}

/* False if it needs more than 128 bits. */
static bool load_digits(const tn_arrow_field *field, const char *value, tn_int128 *digits) {
    if (field->width <= 8) {
        *digits = tn_arrow_load(value, field->width, 0);
        return true;
    }
    memcpy(digits, value, sizeof *digits);
    const int64_t sign = *digits < 0 ? -1 : 0;
    return field->width == WIDEST
               ? tn_arrow_load(value, 8, 2) == sign && tn_arrow_load(value, 8, 3) == sign
               : !(sign && field->is_unsigned);
}

static tn_status import_decimals(const tn_arrow_field *field, const char *values, tn_arena *arena,
                                 tn_vector *vector) {
    const int zeros = field->scale < 0 ? -field->scale : 0;
    const tn_int128 factor = tn_power_of_ten(zeros);
    const tn_int128 limit = tn_power_of_ten(field->type.precision - zeros);
    TN_TRY(allocate(vector, sizeof(tn_wide), arena));
    tn_wide *wides = vector->wides;
    bool is_wide = false;
    for (size_t i = 0; i < vector->count; i++) {
        tn_int128 digits = 0;
        if (tn_is_valid(vector->validity, i) &&
            (!load_digits(field, values + i * field->width, &digits) || digits >= limit ||
             digits <= -limit))
            return tn_arrow_fail(arena->cx, field, "has a number of more than %d digits",
                                 field->type.precision);
        wides[i] = digits * factor;
        is_wide |= wides[i] != (int64_t)wides[i];
    }
    if ((vector->is_wide = is_wide))
        return TN_OK;
    TN_TRY(allocate(vector, 8, arena));
    for (size_t i = 0; i < vector->count; i++)
        vector->integers[i] = (int64_t)wides[i];
    return TN_OK;
}

static tn_status import_long_decimals(const tn_arrow_field *field, const char *values,
                                      tn_arena *arena, tn_vector *vector) {
    const size_t width = field->width, zeros = field->scale < 0 ? (size_t)-field->scale : 0;
    const int scale = zeros ? 0 : field->scale;
    const size_t room = 3 * width + (size_t)scale + 3;
    TN_NEW(vector->cells, arena, vector->count);
    for (size_t i = 0; i < vector->count; i++) {
        if (!tn_is_valid(vector->validity, i))
            continue;
        char reversed[WIDEST], *end = tn_arena_alloc(arena, room + zeros);
        if (!end)
            return TN_FAILED;
        for (size_t b = 0; b < width; b++)
            reversed[b] = values[(i + 1) * width - 1 - b];
        const char *start =
            tn_long_decimal_format(tn_bytes_at(reversed, width), scale, end += room);
        memset(end, '0', zeros);
        vector->cells[i] = tn_value_of_bytes(
            TN_STRING, tn_bytes_at(start, (size_t)(end - start) + (*start == '0' ? 0 : zeros)));
    }
    return TN_OK;
}

/* With 30 days for each month. */
static tn_int128 nanoseconds_of(const tn_arrow_field *field, const char *value, int64_t *months) {
    *months = 0;
    if (field->layout == TN_ARROW_DURATION)
        return (tn_int128)tn_arrow_load(value, 8, 0) * tn_powers_of_ten[9 - field->scale];
    const tn_int128 first = tn_arrow_load(value, 4, 0);
    if (field->width == 8)
        return first * TN_DAY + tn_arrow_load(value, 4, 1) * 1000000;
    *months = (int64_t)first;
    return field->width == 4
               ? first * 30 * TN_DAY
               : (first * 30 + tn_arrow_load(value, 4, 1)) * TN_DAY + tn_arrow_load(value, 8, 1);
}

static tn_status import_intervals(const tn_arrow_field *field, const char *values, tn_arena *arena,
                                  tn_vector *vector) {
    tn_vector *parts;
    TN_NEW(parts, arena, 2);
    vector->children = parts;
    for (size_t p = 0; p < 2; p++) {
        TN_TRY(tn_vector_init(&parts[p], arena, field->type.fields[p].type, vector->count));
        parts[p].validity = vector->validity;
    }
    for (size_t i = 0; i < vector->count; i++) {
        const tn_int128 exact =
            nanoseconds_of(field, values + i * field->width, &parts[1].integers[i]);
        parts[0].integers[i] = (int64_t)(exact / 1000);
        if ((tn_int128)parts[0].integers[i] * 1000 != exact && tn_is_valid(vector->validity, i))
            return tn_arrow_fail(arena->cx, field, "has a length of time that %s",
                                 exact % 1000
                                     ? "is finer than the microseconds of an INTERVAL; round it, "
                                       "or cast it to an integer"
                                     : "is past the 292,000 years of an INTERVAL");
    }
    return TN_OK;
}

tn_status tn_arrow_import_numbers(const tn_arrow_field *field, const struct ArrowArray *array,
                                  tn_arrow_rows rows, tn_arena *arena, tn_vector *vector) {
    if (field->layout == TN_ARROW_BOOLEAN)
        return import_booleans(array, rows, arena, vector);
    const char *values;
    TN_TRY(gather(field, array, rows, arena, &values));
    switch (field->layout) {
    case TN_ARROW_DATE64: return import_date64(field, values, arena, vector);
    case TN_ARROW_DECIMAL:
        return (field->type.kind == TN_STRING ? import_long_decimals
                                              : import_decimals)(field, values, arena, vector);
    case TN_ARROW_DURATION:
    case TN_ARROW_INTERVAL: return import_intervals(field, values, arena, vector);
    default: return import_words(field, array, rows, values, arena, vector);
    }
}
