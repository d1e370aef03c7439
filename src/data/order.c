#include "data/order.h"

#include <math.h>
#include <stdlib.h>

#include "data/canonical.h"
#include "data/reading.h"
#include "data/real.h"

/* The classes of values, in order. Each starts a part of a sort key. */
typedef enum {
    FIRST_NULL,
    MINUS_INFINITY,
    NEGATIVE,
    ZERO,
    POSITIVE,
    PLUS_INFINITY,
    NOT_A_NUMBER,
    BOOLEAN,
    INSTANT,
    TIME,
    TEXT,
    LAST_NULL = 255,
} rank;

/* A value as its order sees it. */
typedef struct {
    rank rank;
    tn_numeral numeral;
    tn_moment moment; /* also holds a boolean */
    tn_bytes text;
    char room[TN_NUMERAL_ROOM];
} sort_form;

static bool has_digits(const sort_form *read) {
    return read->rank == NEGATIVE || read->rank == POSITIVE;
}

static rank rank_of_numeral(const tn_numeral *numeral) {
    return numeral->negative ? NEGATIVE : tn_numeral_length(numeral) ? POSITIVE : ZERO;
}

static rank rank_of_non_finite(double real) {
    return isnan(real) ? NOT_A_NUMBER : real < 0 ? MINUS_INFINITY : PLUS_INFINITY;
}

static rank rank_of_real(double real) {
    if (isfinite(real))
        return real < 0 ? NEGATIVE : real > 0 ? POSITIVE : ZERO;
    return rank_of_non_finite(real);
}

/* `value` is a plain form if `is_read`. */
static rank read_value(const tn_value *value, bool is_read, tn_canonical_room *canonical,
                       sort_form *read) {
    bool is_untyped = tn_kind_is_untyped(value->kind);
    if (is_read && value->data[value->size - 1] == 'f')
        return value->data[0] == '-' ? MINUS_INFINITY : PLUS_INFINITY;
    if ((is_untyped ? !tn_is_plainly_no_numeral(value) : tn_kind_is_number(value->kind)) &&
        tn_numeral_of(value, read->room, &read->numeral) &&
        (!read->numeral.is_code || value->kind == TN_JSON_NUMBER))
        return rank_of_numeral(&read->numeral);
    if (tn_kind_is_real(value->kind))
        return rank_of_non_finite(value->real);
    double real;
    if (tn_is_json_non_finite(value) && tn_real_parse(value, false, &real))
        return rank_of_non_finite(real);
    if (value->kind == TN_BOOLEAN) {
        read->moment = (tn_moment){value->integer, 0};
        return BOOLEAN;
    }
    if (tn_kind_is_scalar(value->kind)) {
        read->moment = tn_moment_of(value);
        return value->kind == TN_TIME ? TIME : INSTANT;
    }
    read->text =
        is_untyped ? tn_canonical_words(tn_value_bytes(value), canonical) : tn_value_bytes(value);
    return TEXT;
}

static rank read_plain_form(const tn_value *value, tn_canonical_room *canonical, sort_form *read) {
    const tn_value plain = tn_plain_form(value);
    return read_value(&plain, tn_reading_code_of(value) == TN_READING_PLAIN, canonical, read);
}

static int compare_forms(const sort_form *x, const sort_form *y) {
    if (x->rank != y->rank)
        return (int)x->rank - (int)y->rank;
    if (has_digits(x))
        return tn_numeral_compare(&x->numeral, &y->numeral);
    if (x->rank == TEXT)
        return tn_bytes_compare(x->text, y->text);
    return x->rank >= BOOLEAN ? tn_moment_compare(x->moment, y->moment) : 0;
}

static int compare_in_general(const tn_value *a, const tn_value *b, tn_context *cx,
                              bool *is_disputed) {
    tn_canonical_room rooms[2];
    rooms[0].buffer = rooms[1].buffer = (tn_buffer){.cx = cx};
    sort_form x, y;
    x.rank = read_plain_form(a, &rooms[0], &x);
    y.rank = read_plain_form(b, &rooms[1], &y);
    const int order = compare_forms(&x, &y);
    if (is_disputed && (x.rank == TEXT) != (y.rank == TEXT) && tn_kind_is_untyped(a->kind) &&
        tn_kind_is_untyped(b->kind))
        *is_disputed = (order < 0) != (tn_bytes_compare(tn_trim_spaces(tn_value_bytes(a)),
                                                        tn_trim_spaces(tn_value_bytes(b))) < 0);
    for (size_t i = 0; i < 2; i++)
        if (rooms[i].buffer.data)
            tn_buffer_release(&rooms[i].buffer);
    return order;
}

/* `value` is a plain form. */
static inline const tn_value *as_number(const tn_value *value, tn_value *room) {
    if (tn_kind_is_untyped(value->kind))
        return tn_read_short_decimal(value, '.', room) ? room : NULL;
    return tn_kind_is_number(value->kind) ? value : NULL;
}

/* Whether a plain form is text that sorts by its bytes as they stand. */
static inline bool sorts_as_it_is(const tn_value *value) {
    return value->kind == TN_TEXT && tn_is_plainly_no_numeral(value) && value->data[0] != 'i' &&
           tn_is_plainly_canonical(tn_value_bytes(value));
}

/* tn_bytes_compare, for padded texts that mostly differ in their first eight bytes. */
static int compare_texts(tn_bytes a, tn_bytes b) {
    uint64_t x = __builtin_bswap64(tn_load_short_padded(a.data, tn_min(a.size, 8)).low);
    uint64_t y = __builtin_bswap64(tn_load_short_padded(b.data, tn_min(b.size, 8)).low);
    return x != y ? (x > y) - (x < y) : tn_bytes_compare(a, b);
}

static inline bool is_typed_bytes(const tn_value *value) {
    return (value->kind == TN_STRING || value->kind == TN_BINARY) && !value->scale;
}

/* Whether two timestamps are written alike and have no offset, so that their bytes are in order. */
static inline bool are_like_moments(const tn_value *a, const tn_value *b) {
    if (a->kind != TN_TEXT || b->kind != TN_TEXT || a->size != b->size || a->size < 19 ||
        a->size > 32)
        return false;
    uint64_t differences = 0;
    for (size_t at = 0; at < a->size; at += 8) {
        const uint64_t x = tn_load64(a->data + at), y = tn_load64(b->data + at);
        const uint64_t marks =
            tn_mark_non_digits(x ^ TN_EIGHT_ZEROS) | tn_mark_non_digits(y ^ TN_EIGHT_ZEROS);
        differences |= ((x ^ y) & marks * 0xff) << (64 - 8 * tn_min(a->size - at, 8));
    }
    const char *end = a->data + a->size;
    return !differences && tn_starts_as_iso_date(tn_value_bytes(a)) && a->data[16] == ':' &&
           (a->size == 19 || (end[-3] > '-' && end[-5] > '-' && end[-6] > '-'));
}

int tn_value_compare_strictly(const tn_value *a, const tn_value *b, tn_context *cx,
                              bool *is_disputed) {
    if (a->kind == b->kind && a->scale == b->scale) {
        if (tn_kind_is_scalar(a->kind) && !tn_kind_has_bytes(a->kind) && !tn_kind_is_real(a->kind))
            return (a->integer > b->integer) - (a->integer < b->integer);
        if (is_typed_bytes(a))
            return tn_bytes_compare(tn_value_bytes(a), tn_value_bytes(b));
    }
    const tn_value forms[] = {tn_plain_form(a), tn_plain_form(b)};
    if (are_like_moments(&forms[0], &forms[1]) ||
        (sorts_as_it_is(&forms[0]) && sorts_as_it_is(&forms[1])))
        return compare_texts(tn_value_bytes(&forms[0]), tn_value_bytes(&forms[1]));
    tn_value rooms[2] = {0};
    const tn_value *x = as_number(&forms[0], &rooms[0]);
    const tn_value *y = x ? as_number(&forms[1], &rooms[1]) : NULL;
    int64_t m, n;
    unsigned scale;
    if (y && tn_kind_is_short_decimal(x->kind) && tn_kind_is_short_decimal(y->kind) &&
        tn_short_decimals_align(x, y, &m, &n, &scale))
        return (m > n) - (m < n);
    if (y && tn_kind_is_exact(x->kind) && tn_kind_is_exact(y->kind))
        return tn_decimal_compare(tn_decimal_of(x), tn_decimal_of(y));
    if (y) {
        /* Rounding keeps order, so only a tie between the doubles needs a closer look. */
        double p = tn_real_of(x), q = tn_real_of(y);
        if (p < q || p > q || (p == q && tn_kind_is_real(x->kind) && tn_kind_is_real(y->kind)))
            return (p > q) - (p < q);
    }
    return compare_in_general(a, b, cx, is_disputed);
}

int tn_value_compare(const tn_value *a, const tn_value *b, tn_context *cx) {
    return tn_value_compare_strictly(a, b, cx, NULL);
}

enum { NEAR_POINT = 120, MOST_FIXED_KEY = 40, ROOM_FOR_MORE_KEYS = 2048 };

static uint8_t *put_ordered(int64_t number, size_t size, uint8_t *to) {
    uint64_t big_endian = __builtin_bswap64(((uint64_t)number << (64 - 8 * size)) ^ 1ULL << 63);
    return mempcpy(to, &big_endian, size);
}

/* May change the seven bytes after `end` too. */
static void invert(uint8_t *from, const uint8_t *end) {
    for (; from < end; from += 8) {
        uint64_t word = ~tn_load64(from);
        memcpy(from, &word, sizeof word);
    }
}

/* The place of the point, then the digits in pairs. */
static uint8_t *put_numeral(const tn_numeral *numeral, uint8_t *to) {
    uint8_t *start = to;
    if (numeral->point >= -NEAR_POINT && numeral->point <= NEAR_POINT) {
        *to++ = (uint8_t)(128 + numeral->point);
    } else {
        *to = numeral->point < 0 ? 0 : 255;
        to = put_ordered(numeral->point, 5, to + 1);
    }
    for (size_t i = 0; i < tn_numeral_length(numeral); i += 2)
        *to++ = (uint8_t)(1 + 10 * tn_numeral_digit(numeral, i) + tn_numeral_digit(numeral, i + 1));
    *to++ = 0;
    if (numeral->negative)
        invert(start, to);
    return to;
}

/* Ends in 0, so the bytes 0 and 1 are written 1 1 and 1 2. */
static uint8_t *put_text(tn_bytes text, uint8_t *to) {
    while (text.size) {
        const uint64_t ones = 0x0101010101010101;
        uint64_t word = tn_load64(text.data);
        size_t size = tn_min(text.size, 8);
        if (((word - 2 * ones) & ~word & 128 * ones) << (64 - 8 * size))
            break;
        memcpy(to, &word, sizeof word);
        to += size;
        text = tn_bytes_after(text, size);
    }
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        if (TN_UNLIKELY(byte <= 1)) {
            *to++ = 1;
            byte++;
        }
        *to++ = byte;
    }
    *to = 0;
    return to + 1;
}

uint8_t *tn_order_put_text(tn_bytes text, uint8_t *to) {
    return put_text(text, to);
}

static uint8_t *put_real(double real, uint8_t *to) {
    *to = (uint8_t)rank_of_real(real);
    if (real == 0 || !isfinite(real))
        return to + 1;
    int64_t bits = (int64_t)tn_load64(&real);
    return put_ordered(real < 0 ? ~bits : bits, 8, to + 1);
}

/* The same as a rank and put_numeral, for up to eight digits, a byte each, of which the first is
 * not 0. `sign` is all ones for a negative number. */
static inline uint8_t *put_small_digits(uint64_t digits, int point, uint64_t sign, uint8_t *to) {
    int pair_count = 4 - __builtin_clzll(digits) / 16;
    uint64_t pairs = (digits * 10 + (digits >> 8) + 0x0001000100010001) & 0x00ff00ff00ff00ff;
    pairs = (pairs | pairs >> 8) & 0x0000ffff0000ffff;
    pairs = (pairs | pairs >> 16) & ((1ULL << 8 * pair_count) - 1);
    uint64_t word = ((uint64_t)(128 + point) | pairs << 8) ^ sign;
    *to = sign ? NEGATIVE : POSITIVE;
    memcpy(to + 1, &word, sizeof word);
    return to + 3 + pair_count;
}

static uint8_t *put_small_number(const tn_value *number, uint8_t *to) {
    const uint64_t digits = tn_spread_digits((uint64_t)llabs(number->integer));
    const int skipped = __builtin_ctzll(digits) / 8;
    return put_small_digits(digits >> 8 * skipped, 8 - skipped - number->scale,
                            -(uint64_t)(number->integer < 0), to);
}

/* The same as a rank and put_numeral, for a short decimal that is not 0. */
static uint8_t *put_long_number(const tn_value *number, uint8_t *to) {
    const bool is_negative = number->integer < 0;
    uint64_t rest = is_negative ? -(uint64_t)number->integer : (uint64_t)number->integer;
    uint8_t digits[25] = {0}, *first = digits, *end = digits + 24;
    for (size_t at = 24; at; at -= 8, rest /= TN_EIGHT_PLACES)
        memcpy(digits + at - 8, &(uint64_t){tn_spread_digits(rest % TN_EIGHT_PLACES)}, 8);
    while (!*first)
        first++;
    uint8_t *start = to + 1;
    *to++ = is_negative ? NEGATIVE : POSITIVE;
    *to++ = (uint8_t)(128 + (end - first) - number->scale);
    while (!end[-1])
        end--;
    for (; first < end; first += 2)
        *to++ = (uint8_t)(1 + 10 * first[0] + first[1]);
    *to++ = 0;
    if (is_negative)
        invert(start, to);
    return to;
}

/* The digits of untyped text that is a whole number of up to eight, with no sign or leading zero.
 * Otherwise 0. */
static inline uint64_t plain_digits(const tn_value *value) {
    if (value->kind != TN_TEXT || value->scale || value->size - 1 >= 8)
        return 0;
    const unsigned unused = 64 - 8 * value->size;
    const uint64_t digits = (tn_load64(value->data) ^ TN_EIGHT_ZEROS) << unused >> unused;
    return tn_mark_non_digits(digits) || !(uint8_t)digits ? 0 : digits;
}

static uint8_t *put_value(const tn_order_part *part, const tn_value *value,
                          tn_canonical_room *canonical, uint8_t *to) {
    if (tn_kind_is_real(part->type.kind) && tn_kind_is_number(value->kind))
        return put_real(tn_real_of(value), to);
    const tn_value plain = tn_plain_form(value);
    if (is_typed_bytes(value) || sorts_as_it_is(&plain)) {
        *to = TEXT;
        return put_text(tn_value_bytes(&plain), to + 1);
    }
    tn_value room = {0};
    const tn_value *number = as_number(&plain, &room);
    if (number && tn_kind_is_short_decimal(number->kind) && number->integer != 0)
        return number->integer > -TN_EIGHT_PLACES && number->integer < TN_EIGHT_PLACES
                   ? put_small_number(number, to)
                   : put_long_number(number, to);
    sort_form read; /* `room` is too large to zero for each value */
    memset(&read, 0, offsetof(sort_form, room));
    read.rank = read_plain_form(value, canonical, &read);
    *to++ = (uint8_t)read.rank;
    if (has_digits(&read))
        return put_numeral(&read.numeral, to);
    if (read.rank == TEXT)
        return put_text(read.text, to);
    if (read.rank >= BOOLEAN)
        return put_ordered(read.moment.nanoseconds, 6, put_ordered(read.moment.days, 6, to));
    return to;
}

static uint8_t *put_part(const tn_order_part *part, const tn_value *value,
                         tn_canonical_room *canonical, uint8_t *to) {
    if (value->kind == TN_NULL) {
        *to = part->nulls_first ? FIRST_NULL : LAST_NULL;
        return to + 1;
    }
    return put_value(part, value, canonical, to);
}

/* With room for the words that are written past the end. */
static size_t most_key_size(const tn_order_part *part, const tn_value *value) {
    if (tn_kind_is_real(value->kind) && !tn_kind_is_real(part->type.kind))
        return TN_NUMERAL_ROOM;
    /* A byte may take two, and NFC three. Untyped text then comes again, to settle ties. */
    size_t size = tn_kind_has_bytes(value->kind) ? tn_value_extent(value) : 0;
    return MOST_FIXED_KEY + size * (tn_kind_is_untyped(value->kind) ? 4 : 2);
}

static tn_status measure_row(const tn_order_part *parts, size_t count, const tn_batch *batch,
                             size_t row, tn_arena *arena, size_t *most) {
    *most = 0;
    for (size_t p = 0; p < count; p++) {
        const tn_value *value = &batch->columns[parts[p].column].cells[row];
        if (value->kind == TN_FAULT)
            return tn_raise(arena->cx, value);
        if (TN_UNLIKELY(tn_has_objection(value)))
            return tn_raise_objection(value, arena);
        *most += most_key_size(&parts[p], value);
    }
    return TN_OK;
}

/* Untyped texts of equal value are ordered by their bytes. Most are written as their key suggests,
 * so a key says first how a text compares with that spelling, and has its bytes only if they
 * differ. */
typedef enum { BELOW_USUAL, USUAL, ABOVE_USUAL } spelling_class;

/* `key` is the value's ascending part of a key. The usual spelling of a number is its whole part.
 */
static spelling_class classify_spelling(const tn_value *value, const uint8_t *key,
                                        const uint8_t *end) {
    char digits[8];
    tn_bytes usual = {digits, 0};
    if (*key == TEXT) {
        usual = (tn_bytes){(const char *)key + 1, (size_t)(end - key) - 2};
        if (usual.size == value->size && tn_equal_padded(usual.data, value->data, usual.size))
            return USUAL;
    } else if (*key == POSITIVE && key[1] > 128 && key[1] <= 128 + sizeof digits) {
        usual.size = key[1] - 128U;
        key += 2;
        for (size_t i = 0; i < usual.size; i += 2) {
            const int pair = key + 1 < end ? *key++ - 1 : 0;
            digits[i] = (char)('0' + pair / 10);
            digits[i + 1] = (char)('0' + pair % 10);
        }
    }
    const int order = tn_bytes_compare(tn_value_bytes(value), usual);
    return order < 0 ? BELOW_USUAL : order ? ABOVE_USUAL : USUAL;
}

static uint8_t *put_parts(const tn_order_part *parts, size_t count, const tn_batch *batch,
                          size_t row, tn_canonical_room *canonical, uint8_t *classes, uint8_t *to) {
    for (size_t p = 0; p < count; p++) {
        const tn_value *value = &batch->columns[parts[p].column].cells[row];
        const uint64_t digits = plain_digits(value);
        uint8_t *from = to;
        to = digits ? put_small_digits(digits, (int)value->size, 0, to)
                    : put_part(&parts[p], value, canonical, to);
        classes[p] =
            digits || !tn_kind_is_untyped(value->kind) ? USUAL : classify_spelling(value, from, to);
        if (parts[p].descending && value->kind != TN_NULL)
            invert(from, to);
    }
    return to;
}

static uint8_t *put_tie_breakers(const tn_order_part *parts, size_t count, const tn_batch *batch,
                                 size_t row, const uint8_t *classes, uint8_t *to) {
    for (size_t p = 0; p < count; p++) {
        const tn_value *value = &batch->columns[parts[p].column].cells[row];
        uint8_t *from = to;
        if (tn_kind_is_untyped(value->kind))
            *to++ = classes[p];
        if (classes[p] != USUAL)
            to = put_text(tn_value_bytes(value), to);
        if (parts[p].descending)
            invert(from, to);
    }
    return to;
}

/* The quick way for a key of one ascending part: does the first rows, while they are plain whole
 * numbers, and returns their count. */
static size_t encode_whole_numbers(const tn_value *values, size_t count, tn_arena *arena,
                                   tn_value *keys, uint32_t *tied) {
    enum { MOST_KEY = 8 };
    uint8_t *to =
        count && plain_digits(values) ? tn_arena_alloc(arena, (count + 1) * MOST_KEY) : NULL;
    size_t row = 0;
    for (uint64_t digits; to && row < count && (digits = plain_digits(&values[row])); row++) {
        const size_t size = (size_t)(put_small_digits(digits, (int)values[row].size, 0, to) - to);
        to[size] = USUAL;
        keys[row] = tn_value_of_bytes(TN_BINARY, (tn_bytes){(char *)to, size + 1});
        if (tied)
            tied[row] = (uint32_t)size;
        to += MOST_KEY;
    }
    return row;
}

static tn_status encode_rows(const tn_order_part *parts, size_t count, const tn_batch *batch,
                             tn_canonical_room *canonical, tn_arena *arena, tn_value *keys,
                             uint32_t *tied) {
    uint8_t *to = NULL, *classes;
    TN_NEW(classes, arena, count);
    size_t row = count == 1 && !parts->descending
                     ? encode_whole_numbers(batch->columns[parts->column].cells, batch->rows, arena,
                                            keys, tied)
                     : 0;
    for (size_t room = 0; row < batch->rows; row++) {
        size_t most;
        TN_TRY(measure_row(parts, count, batch, row, arena, &most));
        if (!to || most > room) {
            room = most + (row + 1 < batch->rows ? ROOM_FOR_MORE_KEYS : 0);
            to = tn_arena_alloc(arena, room);
            if (!to)
                return TN_FAILED;
        }
        uint8_t *start = to,
                *middle = put_parts(parts, count, batch, row, canonical, classes, start);
        to = put_tie_breakers(parts, count, batch, row, classes, middle);
        keys[row] = tn_value_of_bytes(TN_BINARY, (tn_bytes){(char *)start, (size_t)(to - start)});
        room -= keys[row].size;
        if (tied)
            tied[row] = (uint32_t)(middle - start);
    }
    return TN_OK;
}

tn_status tn_order_encode(const tn_order_part *parts, size_t count, const tn_batch *batch,
                          tn_arena *arena, tn_value *keys, uint32_t *tied) {
    tn_canonical_room canonical = {.buffer.cx = arena->cx};
    tn_status status = encode_rows(parts, count, batch, &canonical, arena, keys, tied);
    tn_buffer_release(&canonical.buffer);
    return status == TN_OK ? tn_check(arena->cx) : status;
}
