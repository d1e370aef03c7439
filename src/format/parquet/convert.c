/* The loops here are plain enough for the compiler to vectorise. */
#include "format/parquet/convert.h"

#include "base/aligned.h"
#include "base/gather.h"
#include "base/vectorized.h"
#include "data/calendar.h"
#include "format/columnar/numbers.h"
#include "format/columnar/utf8.h"

enum { JULIAN_DAY_OF_1970 = 2440588, SECONDS_PER_DAY = 86400 };

#define WIDEN(from_type, to, values)                                                               \
    for (size_t i = 0; i < (values).count; i++) {                                                  \
        from_type value;                                                                           \
        memcpy(&value, (values).data + i * sizeof value, sizeof value);                            \
        (to)[i] = value;                                                                           \
    }

static TN_VECTORIZED void widen_signed(tn_parquet_values values, int64_t *restrict to) {
    WIDEN(int32_t, to, values)
}

static void widen_unsigned(tn_parquet_values values, int64_t *restrict to) {
    WIDEN(uint32_t, to, values)
}

static void widen_floats(tn_parquet_values values, double *restrict to) {
    WIDEN(float, to, values)
}

static void narrow_booleans(tn_parquet_values values, uint8_t *restrict to) {
    WIDEN(uint32_t, to, values)
}

static void widen_halves(tn_parquet_values values, double *to) {
    for (size_t i = 0; i < values.count; i++)
        to[i] = tn_half_value((uint16_t)tn_load64(values.data + 2 * i));
}

static inline tn_bytes bytes_at(const tn_parquet_leaf *leaf, tn_parquet_values values, size_t i) {
    if (leaf->element->physical == TN_PARQUET_BYTE_ARRAY)
        return tn_value_bytes((const tn_value *)values.data + i);
    return tn_bytes_at(values.data + i * leaf->width, leaf->width);
}

static tn_status convert_words(tn_parquet_values values, tn_arena *arena, tn_vector *vector) {
    vector->data = (void *)values.data;
    if ((uintptr_t)values.data % 8 == 0)
        return TN_OK;
    vector->data = tn_arena_alloc_aligned(arena, 8 * values.count);
    if (!vector->data)
        return TN_FAILED;
    memcpy(vector->data, values.data, 8 * values.count);
    return TN_OK;
}

static tn_status convert_unsigned(tn_parquet_values values, tn_arena *arena, tn_vector *vector) {
    uint64_t all = 0;
    for (size_t i = 0; i < values.count; i++)
        all |= tn_load64(values.data + 8 * i);
    if (all <= INT64_MAX)
        return convert_words(values, arena, vector);
    TN_TRY(tn_vector_init_wide(vector, arena, vector->type, values.count));
    WIDEN(uint64_t, vector->wides, values)
    return TN_OK;
}

/* False if some value needs more than 64 bits, or is stored in an unusual size. */
static bool narrow_decimals(const tn_parquet_leaf *leaf, tn_parquet_values values,
                            int64_t *restrict to) {
    const size_t width = leaf->width;
    if (leaf->element->physical == TN_PARQUET_BYTE_ARRAY) {
        for (size_t i = 0; i < values.count; i++) {
            const tn_bytes bytes = bytes_at(leaf, values, i);
            if (bytes.size - 1 >= 8)
                return false;
            to[i] = (int64_t)__builtin_bswap64(tn_load64(bytes.data)) >> (64 - 8 * bytes.size);
        }
        return true;
    }
    if (width <= 8) {
#pragma GCC unroll 4
        for (size_t i = 0; i < values.count; i++)
            to[i] =
                (int64_t)__builtin_bswap64(tn_load64(values.data + i * width)) >> (64 - 8 * width);
        return true;
    }
    if (width > 16)
        return false;
    uint64_t excess = 0;
    for (size_t i = 0; i < values.count; i++) {
        const char *at = values.data + i * width;
        to[i] = (int64_t)__builtin_bswap64(tn_load64(at + width - 8));
        excess |= tn_load64(at) ^ (uint64_t)(to[i] >> 63);
    }
    return !(excess << (128 - 8 * width));
}

static tn_status convert_decimals(const tn_parquet_place *place, tn_parquet_values values,
                                  tn_arena *arena, tn_vector *vector) {
    if (narrow_decimals(place->leaf, values, vector->integers))
        return TN_OK;
    TN_TRY(tn_vector_init_wide(vector, arena, vector->type, values.count));
    const tn_int128 limit = tn_power_of_ten(TN_MOST_DIGITS);
    for (size_t i = 0; i < values.count; i++) {
        tn_bytes bytes = bytes_at(place->leaf, values, i);
        while (bytes.size > 16 && (int8_t)bytes.data[0] == (int8_t)bytes.data[1] >> 7)
            bytes = tn_bytes_after(bytes, 1);
        const tn_uint128 high = __builtin_bswap64(tn_load64(bytes.data));
        const tn_int128 all =
            (tn_int128)(high << 64 | __builtin_bswap64(tn_load64(bytes.data + 8)));
        const tn_int128 digits = bytes.size > 16 ? limit
                                 : bytes.size    ? all >> (128 - 8 * bytes.size)
                                                 : 0;
        if (digits >= limit || digits <= -limit)
            return tn_parquet_fail(place, "the page is corrupt: a decimal has more than %d digits",
                                   TN_MOST_DIGITS);
        vector->wides[i] = digits;
    }
    return TN_OK;
}

/* An INT96 as a cell: in nanoseconds if it has them and 64 bits reach it, else in microseconds.
 * Those wrap around as they do in Spark, which stores its farthest years that way. */
static tn_value cell_of_int96(const char *at) {
    const int64_t nanos = (int64_t)tn_load64(at);
    const int64_t days = (int64_t)(int32_t)tn_load64(at + 8) - JULIAN_DAY_OF_1970;
    const tn_int128 exact = (tn_int128)days * SECONDS_PER_DAY * 1000000000 + nanos;
    if (nanos % 1000 && exact == (int64_t)exact)
        return (tn_value){.integer = (int64_t)exact, .kind = TN_LOCAL_TIMESTAMP, .scale = 9};
    const uint64_t micros = (uint64_t)days * SECONDS_PER_DAY * 1000000 + (uint64_t)(nanos / 1000);
    return (tn_value){.integer = (int64_t)micros, .kind = TN_LOCAL_TIMESTAMP, .scale = 6};
}

/* If a value does not fit the column's unit, the vector becomes a variant, and keeps it exact. */
static tn_status convert_int96(tn_parquet_values values, tn_arena *arena, tn_vector *vector) {
    bool fits = true;
    for (size_t i = 0; i < values.count; i++) {
        const tn_value cell = cell_of_int96(values.data + 12 * i);
        const int64_t factor = cell.scale < vector->type.scale ? 1000 : 1;
        fits &= cell.scale <= vector->type.scale;
        fits &= !__builtin_mul_overflow(cell.integer, factor, &vector->integers[i]);
    }
    if (fits)
        return TN_OK;
    vector->encoding = TN_VARIANT;
    TN_NEW(vector->cells, arena, values.count);
    for (size_t i = 0; i < values.count; i++)
        vector->cells[i] = cell_of_int96(values.data + 12 * i);
    return TN_OK;
}

static tn_status check_bytes(const tn_parquet_place *place, tn_bytes span,
                             const tn_vector *vector) {
    tn_context *cx = place->file->cx;
    size_t longest = 0;
    for (size_t i = 0; span.size >= TN_GIANT_RECORD && i < vector->count; i++)
        longest = tn_max(longest, vector->cells[i].size);
    if (longest > tn_record_limit(cx))
        return tn_parquet_fail(place, "a value of %s is past the limit of %s%s",
                               tn_show_size(longest).text, tn_show_size(tn_record_limit(cx)).text,
                               longest <= 256 * TN_MIB ? "; raise --memory" : "");
    if (longest >= TN_GIANT_RECORD)
        tn_note_giant_record(cx, longest);
    if (vector->type.kind != TN_STRING)
        return TN_OK;
    const size_t bad = tn_find_bad_utf8(vector->cells, vector->count, span);
    if (bad < vector->count)
        return tn_parquet_fail(place, "the string %s is not UTF-8",
                               tn_show(tn_value_bytes(&vector->cells[bad])).text);
    return TN_OK;
}

static tn_status check_times(const tn_parquet_place *place, const tn_vector *vector) {
    const uint64_t day = (uint64_t)SECONDS_PER_DAY * (uint64_t)tn_powers_of_ten[vector->type.scale];
    bool are_within = true;
    for (size_t i = 0; i < vector->count; i++)
        are_within &= (uint64_t)vector->integers[i] <= day;
    return are_within ? TN_OK : tn_parquet_fail(place, "a time is outside the day");
}

/* The conversions that fill a new array. */
static tn_status convert_into(const tn_parquet_place *place, tn_parquet_values values,
                              tn_arena *arena, tn_vector *vector) {
    const tn_parquet_leaf *leaf = place->leaf;
    TN_TRY(tn_vector_init(vector, arena, leaf->type, values.count));
    switch (leaf->conversion) {
    case TN_PARQUET_FROM_BOOLEAN: narrow_booleans(values, vector->booleans); break;
    case TN_PARQUET_FROM_INT32: widen_signed(values, vector->integers); break;
    case TN_PARQUET_FROM_UINT32: widen_unsigned(values, vector->integers); break;
    case TN_PARQUET_FROM_FLOAT: widen_floats(values, vector->reals); break;
    case TN_PARQUET_FROM_FLOAT16: widen_halves(values, vector->reals); break;
    case TN_PARQUET_FROM_INT96: return convert_int96(values, arena, vector);
    case TN_PARQUET_FROM_DECIMAL: return convert_decimals(place, values, arena, vector);
    case TN_PARQUET_FROM_BYTES:
        for (size_t i = 0; i < values.count; i++)
            vector->cells[i] = tn_value_of_bytes(leaf->type.kind, bytes_at(leaf, values, i));
        return check_bytes(place, tn_bytes_at(values.data, values.count * leaf->width), vector);
    default:
        for (size_t i = 0; i < values.count; i++)
            TN_TRY(tn_parquet_convert_to_text(place, bytes_at(leaf, values, i), arena,
                                              &vector->cells[i]));
    }
    return TN_OK;
}

static int64_t from_hybrid(int64_t word, tn_type type) {
    const int64_t day_size =
        type.kind == TN_DATE ? 1 : SECONDS_PER_DAY * tn_powers_of_ten[type.scale];
    const int64_t day = tn_floor_divide(word, day_size);
    return (int64_t)((uint64_t)word +
                     (uint64_t)(tn_day_from_hybrid(day) - day) * (uint64_t)day_size);
}

/* Moves instants before 1582 to the day that Spark would show. */
static void rebase_calendar(tn_vector *vector) {
    for (size_t i = 0; vector->encoding == TN_VARIANT && i < vector->count; i++) {
        tn_value *cell = &vector->cells[i];
        cell->integer =
            from_hybrid(cell->integer, (tn_type){.kind = cell->kind, .scale = cell->scale});
    }
    for (size_t i = 0; vector->encoding == TN_FLAT && i < vector->count; i++)
        if (TN_UNLIKELY(vector->integers[i] < TN_FIRST_GREGORIAN_DAY))
            vector->integers[i] = from_hybrid(vector->integers[i], vector->type);
}

bool tn_parquet_is_hybrid(const tn_parquet_place *place) {
    const tn_parquet_footer *footer = &place->file->footer;
    return tn_kind_is_instant(place->leaf->type.kind) &&
           (place->leaf->element->physical == TN_PARQUET_INT96 ? footer->has_hybrid_int96
                                                               : footer->has_hybrid_dates);
}

tn_status tn_parquet_convert(const tn_parquet_place *place, tn_parquet_values values,
                             tn_arena *arena, tn_vector *vector) {
    const tn_parquet_leaf *leaf = place->leaf;
    *vector = (tn_vector){.type = leaf->type, .encoding = TN_FLAT, .count = values.count};
    if (leaf->conversion == TN_PARQUET_FROM_BYTES &&
        leaf->element->physical == TN_PARQUET_BYTE_ARRAY) {
        vector->cells = (tn_value *)values.data;
        return check_bytes(place, values.span, vector);
    }
    if (leaf->conversion == TN_PARQUET_FROM_NOTHING)
        *vector = tn_vector_constant(leaf->type, (tn_value){0}, values.count);
    else if (leaf->conversion == TN_PARQUET_FROM_WORD)
        TN_TRY(convert_words(values, arena, vector));
    else if (leaf->conversion == TN_PARQUET_FROM_UINT64)
        TN_TRY(convert_unsigned(values, arena, vector));
    else
        TN_TRY(convert_into(place, values, arena, vector));
    if (tn_parquet_is_hybrid(place))
        rebase_calendar(vector);
    return leaf->type.kind == TN_TIME ? check_times(place, vector) : TN_OK;
}

tn_status tn_parquet_insert_nulls(tn_vector *vector, uint64_t *validity, size_t count,
                                  tn_arena *arena) {
    if (vector->count == count)
        return TN_OK;
    if (!vector->count || vector->encoding == TN_CONSTANT) {
        *vector = tn_vector_constant(vector->type, (tn_value){0}, count);
        return TN_OK;
    }
    const size_t width = vector->encoding == TN_DICTIONARY                ? sizeof(tn_index)
                         : tn_vector_has_cells(vector) || vector->is_wide ? 16
                         : vector->type.kind == TN_BOOLEAN                ? 1
                                                                          : 8;
    void *rows = tn_arena_alloc_aligned(arena, count * width);
    if (!rows)
        return TN_FAILED;
    tn_spread(rows, vector->data, validity, count, width);
    vector->data = rows;
    vector->count = count;
    vector->validity = vector->encoding == TN_VARIANT ? NULL : validity;
    return TN_OK;
}
