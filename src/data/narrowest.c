/* Text counts as a number or a date only if the typed value says all that the text did. So codes
 * such as 007, +4930, 1E2 and 2024-1-5 keep their column text. */
#include "data/narrowest.h"

#include <math.h>
#include <stdlib.h>

#include "data/batch.h"
#include "data/calendar.h"
#include "data/plain_instant.h"
#include "data/reading.h"
#include "data/real.h"

enum {
    TEXT = 1 << 0,
    BINARY = 1 << 1,
    BOOLEAN = 1 << 2,
    TIME = 1 << 3,

    NUMBER = 1 << 4,
    BEYOND_BIGINT = 1 << 5,
    BEYOND_DOUBLE = 1 << 6,
    EXPONENT = 1 << 7,
    BARE_EXPONENT = 1 << 8, /* 1E2, a number only among others with a point or an exponent */
    REAL = 1 << 9,          /* a value that only a DOUBLE holds */
    NON_FINITE = 1 << 10,   /* nan or inf, which is a number only among others */

    DATE = 1 << 11,
    LOCAL_TIMESTAMP = 1 << 12,
    TIMESTAMP = 1 << 13,
    NANOSECONDS = 1 << 14,
    BEYOND_NANOSECONDS = 1 << 15, /* it is too far from 1970 to be counted in them */

    NUMBERS = DATE - NUMBER,
    INSTANTS = 2 * BEYOND_NANOSECONDS - DATE,
};

/* Any numeral of DOUBLE_DIGITS comes back from a double, and a printed double has PRINTED_DIGITS.
 */
enum { DOUBLE_DIGITS = 15, PRINTED_DIGITS = 17, DOUBLE_EXPONENT = 308, NANOSECOND_DAYS = 106750 };

/* One value, taken apart. */
typedef struct {
    tn_type_evidence evidence;
    tn_numeral numeral; /* of a NUMBER that is not REAL */
    tn_value value;     /* of any other */
    char room[TN_DECIMAL_ROOM];
} parsed;

static uint8_t clamp_digits(int64_t digits) {
    return (uint8_t)(digits < 0 ? 0 : tn_min((size_t)digits, TN_MOST_DIGITS + 1));
}

/* A long fraction is taken for a double as it was printed. A long integer must be exact. */
static bool fits_double(const tn_numeral *numeral, bool has_exponent) {
    const size_t length = tn_numeral_length(numeral);
    if (length > PRINTED_DIGITS || llabs(numeral->point) >= DOUBLE_EXPONENT - 1) {
        const double real = length > PRINTED_DIGITS ? NAN : tn_numeral_to_real(numeral, false);
        return isfinite(real) && (real != 0 || !length);
    }
    tn_decimal whole;
    return length <= DOUBLE_DIGITS || has_exponent || numeral->scale > 0 ||
           (tn_numeral_to_decimal(numeral, 0, &whole) &&
            (tn_int128)(double)whole.digits == whole.digits);
}

static void weigh_numeral(parsed *p, unsigned flags) {
    const tn_numeral *numeral = &p->numeral;
    tn_decimal whole;
    if (numeral->point > TN_MOST_SHORT_DIGITS &&
        (!tn_numeral_to_decimal(numeral, 0, &whole) || whole.digits != (int64_t)whole.digits))
        flags |= BEYOND_BIGINT;
    if (!fits_double(numeral, flags & (EXPONENT | BARE_EXPONENT)))
        flags |= BEYOND_DOUBLE;
    p->evidence = (tn_type_evidence){.seen = NUMBER | flags,
                                     .digits = clamp_digits(numeral->point),
                                     .scale = clamp_digits(numeral->scale)};
}

static void weigh_instant(parsed *p) {
    const tn_value *value = &p->value;
    const tn_moment moment = tn_moment_of(value);
    p->evidence.seen = (value->kind == TN_DATE        ? DATE
                        : value->kind == TN_TIMESTAMP ? TIMESTAMP
                                                      : LOCAL_TIMESTAMP) |
                       (moment.nanoseconds % 1000 ? NANOSECONDS : 0) |
                       (llabs(moment.days) > NANOSECOND_DAYS ? BEYOND_NANOSECONDS : 0);
}

/* REQUIRES: the text is a numeral. */
static inline bool is_code(const char *data, size_t size) {
    const size_t sign = data[0] == '-';
    return (data[0] == '+') | (data[size - 1] == '.') |
           ((data[sign] == '0') & (size > sign + 1) & tn_is_digit(data[sign + 1]));
}

static inline bool has_full_date(tn_bytes text) {
    return text.size >= 10 && text.data[4] == '-' && text.data[7] == '-' &&
           tn_is_digit(text.data[9]);
}

/* The parser drops the digits of a second's fraction that the value cannot hold. */
static bool was_rounded(tn_bytes text, const tn_value *instant) {
    const size_t first = strlen("2024-01-31 12:00:00.") - 1; /* the hour may have one digit */
    if (text.size <= first + TN_MICROSECONDS)
        return false;
    size_t at = first + tn_is_digit(text.data[first - 1]);
    if (text.data[at - 1] != '.' && text.data[at - 1] != ',')
        return false;
    for (size_t place = 1; at < text.size && tn_is_digit(text.data[at]); at++, place++)
        if (place > instant->scale && text.data[at] != '0')
            return true;
    return false;
}

static bool parse_non_finite(tn_bytes text, double *real) {
    const bool is_negative = text.data[0] == '-';
    const tn_bytes word = tn_bytes_after(text, is_negative);
    *real = is_negative ? -INFINITY : INFINITY;
    if (tn_same_name(word, tn_bytes_of("inf")) || tn_same_name(word, tn_bytes_of("infinity")))
        return true;
    *real = NAN;
    return tn_same_name(text, tn_bytes_of("nan"));
}

static void parse_text(tn_bytes text, bool is_number, parsed *p) {
    double real;
    p->evidence.seen = TEXT;
    if (!text.size)
        return;
    if (has_full_date(text) && tn_instant_parse(text, &p->value) && !was_rounded(text, &p->value)) {
        weigh_instant(p);
    } else if (tn_numeral_parse(text, '.', &p->numeral)) {
        const bool has_capital = memchr(text.data, 'E', text.size);
        if (has_capital && p->numeral.is_code && !is_number)
            weigh_numeral(p, BARE_EXPONENT);
        else
            weigh_numeral(p, has_capital || memchr(text.data, 'e', text.size) ? EXPONENT : 0);
        p->evidence.seen |= is_code(text.data, text.size) ? TEXT : 0;
    } else if (parse_non_finite(text, &real)) {
        p->evidence.seen = REAL | NON_FINITE;
        p->value = tn_value_of_double(real);
    }
}

/* A value in a local notation counts as its plain form, and an ambiguous one stays text. */
static void parse_untyped(const tn_value *value, parsed *p) {
    const tn_value text = tn_plain_form(value);
    parse_text(tn_bytes_trim(tn_value_bytes(&text)), value->kind == TN_JSON_NUMBER, p);
    if (tn_has_objection(value))
        p->evidence.seen = TEXT;
}

static void parse(const tn_value *value, parsed *p) {
    const tn_kind kind = value->kind;
    p->evidence = (tn_type_evidence){0};
    p->value = *value;
    if (kind == TN_TEXT || kind == TN_JSON_NUMBER) {
        parse_untyped(value, p);
    } else if (tn_kind_is_exact(kind)) {
        const char *end = tn_decimal_format(tn_decimal_of(value), p->room);
        parse_text((tn_bytes){p->room, (size_t)(end - p->room)}, true, p);
    } else if (tn_kind_is_instant(kind)) {
        weigh_instant(p);
    } else if (kind == TN_JSON_BOOLEAN) {
        p->evidence.seen = BOOLEAN;
        p->value = tn_value_of_boolean(value->data[0] == 't');
    } else if (kind != TN_NULL) {
        p->evidence.seen = tn_kind_is_real(kind) ? NUMBER | REAL
                           : kind == TN_BOOLEAN  ? BOOLEAN
                           : kind == TN_TIME     ? TIME
                           : kind == TN_BINARY   ? BINARY
                                                 : TEXT;
    }
}

static inline bool is_plain_text(const tn_value *value) {
    return value->kind == TN_TEXT && !value->scale;
}

void tn_type_evidence_add(tn_type_evidence *evidence, tn_type_evidence more) {
    evidence->seen |= more.seen;
    evidence->digits = (uint8_t)tn_max(evidence->digits, more.digits);
    evidence->scale = (uint8_t)tn_max(evidence->scale, more.scale);
}

bool tn_type_evidence_is_final(tn_type_evidence evidence) {
    return evidence.seen & TEXT;
}

/* Copies values, with the usual numerals among them made numbers. The vector code is for short
 * ones. */
__attribute__((flatten)) static void read_numbers(const tn_value *values, size_t count,
                                                  tn_value *numbers) {
    if (count && values->size - 9 >= 8) {
        tn_read_short_decimals(values, count, numbers);
        return;
    }
    for (size_t i = 0; i < count; i++)
        if (!is_plain_text(&values[i]) || !tn_read_short_decimal(&values[i], '.', &numbers[i]))
            tn_read_short_decimals(&values[i], 1, &numbers[i]);
}

/* Whether read_numbers made a number of a value that is not a code. */
static inline bool is_usual_number(const tn_value *value, const tn_value *number) {
    if (!tn_kind_is_short_decimal(number->kind))
        return false;
    if (!tn_kind_is_untyped(value->kind))
        return value->kind == number->kind;
    const bool starts_plainly = (uint8_t)(value->data[0] - '1') < 9;
    return !value->scale && ((starts_plainly && value->data[value->size - 1] != '.') ||
                             !is_code(value->data, value->size));
}

static inline uint64_t magnitude_of(const tn_value *number) {
    return number->integer < 0 ? -(uint64_t)number->integer : (uint64_t)number->integer;
}

/* The quick half of fits_double. */
static inline bool plainly_fits_double(const tn_value *number) {
    return magnitude_of(number) <
           (uint64_t)tn_powers_of_ten[number->scale ? PRINTED_DIGITS : DOUBLE_DIGITS];
}

static void gather_any(tn_type_evidence *evidence, const tn_value *value) {
    parsed p;
    parse(value, &p);
    tn_type_evidence_add(evidence, p.evidence);
}

static void gather_numbers(tn_type_evidence *evidence, const tn_value *values, size_t count) {
    tn_value numbers[TN_MOST_BATCH_ROWS];
    uint64_t bounds[TN_MOST_DIGITS + 1] = {
        0}; /* for each scale: one more than its largest digits */
    read_numbers(values, count, numbers);
    for (size_t i = 0; i < count; i++) {
        if (is_usual_number(&values[i], &numbers[i]) && numbers[i].integer != INT64_MIN &&
            (evidence->seen & BEYOND_DOUBLE || plainly_fits_double(&numbers[i]))) {
            const uint64_t bound = magnitude_of(&numbers[i]) + 1;
            if (TN_UNLIKELY(bound > bounds[numbers[i].scale]))
                bounds[numbers[i].scale] = bound;
        } else if (values[i].kind != TN_NULL) {
            gather_any(evidence, &values[i]);
        }
    }
    for (unsigned scale = 0; scale < TN_COUNT(bounds); scale++) {
        const tn_value largest = tn_value_of_short_decimal((int64_t)(bounds[scale] - 1), scale);
        if (bounds[scale])
            gather_any(evidence, &largest);
    }
}

static void gather_instants(tn_type_evidence *evidence, const tn_value *values, size_t count) {
    for (const tn_value *value = values; value < values + count; value++) {
        tn_value instant;
        if (is_plain_text(value) && tn_read_plain_instant(tn_value_bytes(value), &instant)) {
            const bool is_date = instant.kind == TN_DATE;
            const bool is_far =
                llabs(instant.integer) > NANOSECOND_DAYS * (is_date ? 1 : TN_DAY / 1000);
            evidence->seen |=
                (is_date ? DATE : LOCAL_TIMESTAMP) | (is_far ? BEYOND_NANOSECONDS : 0);
        } else if (value->kind != TN_NULL) {
            gather_any(evidence, value);
        }
    }
}

void tn_type_evidence_gather(tn_type_evidence *evidence, const tn_value *values, size_t count) {
    for (; count && !evidence->seen; count--)
        gather_any(evidence, values++);
    if (!(evidence->seen & TEXT))
        (evidence->seen & INSTANTS ? gather_instants : gather_numbers)(evidence, values, count);
}

void tn_type_evidence_pool(tn_type_evidence *evidence, tn_journal *journal) {
    tn_type_evidence kept = *evidence;
    TN_KEEP(journal, kept.seen);
    TN_KEEP(journal, kept.digits);
    TN_KEEP(journal, kept.scale);
    tn_type_evidence_add(evidence, kept);
}

/* A decimal gets all the precision of its width, so that a larger value seldom changes the type. */
static tn_type narrowest_number(tn_type_evidence e, bool is_decimal) {
    const int precision = e.digits + e.scale;
    const bool is_exact = !(e.seen & REAL) && precision <= TN_MOST_DIGITS;
    const bool has_exponent = e.seen & (EXPONENT | BARE_EXPONENT);
    if (e.seen & BARE_EXPONENT && !(e.seen & EXPONENT) && !e.scale)
        return (tn_type){.kind = TN_TEXT};
    if (!(e.seen & BEYOND_DOUBLE) && (has_exponent || !is_exact))
        return (tn_type){.kind = TN_DOUBLE};
    if (!is_exact)
        return (tn_type){.kind = TN_TEXT};
    if (!is_decimal && !e.scale && !(e.seen & BEYOND_BIGINT))
        return (tn_type){.kind = TN_INTEGER};
    return (tn_type){.kind = TN_DECIMAL,
                     .precision =
                         precision <= TN_MOST_SHORT_DIGITS ? TN_MOST_SHORT_DIGITS : TN_MOST_DIGITS,
                     .scale = e.scale};
}

static tn_type narrowest_instant(unsigned seen) {
    if (!(seen & (LOCAL_TIMESTAMP | TIMESTAMP)))
        return (tn_type){.kind = TN_DATE};
    if ((seen & TIMESTAMP && seen & (DATE | LOCAL_TIMESTAMP)) ||
        (seen & NANOSECONDS && seen & BEYOND_NANOSECONDS))
        return (tn_type){.kind = TN_TEXT};
    return (tn_type){.kind = seen & TIMESTAMP ? TN_TIMESTAMP : TN_LOCAL_TIMESTAMP,
                     .scale = seen & NANOSECONDS ? TN_NANOSECONDS : TN_MICROSECONDS};
}

tn_type tn_narrowest_type(tn_type_evidence e, tn_type declared) {
    const bool is_decimal = declared.kind == TN_DECIMAL;
    if ((e.seen & NUMBER || is_decimal) && !(e.seen & ~NUMBERS))
        return narrowest_number(e, is_decimal);
    if (e.seen && !(e.seen & ~INSTANTS))
        return narrowest_instant(e.seen);
    if (e.seen == TIME)
        return (tn_type){.kind = TN_TIME, .scale = TN_NANOSECONDS};
    return (tn_type){.kind = e.seen == BOOLEAN  ? TN_BOOLEAN
                             : e.seen == BINARY ? TN_BINARY
                                                : TN_TEXT};
}

typedef struct {
    tn_type_evidence evidence;
    tn_type declared;
    tn_vector *to;
    const tn_value *values, *numbers; /* the second only for a type of numbers */
} converter;

/* False if the value would change the type. */
static bool convert_any(converter *c, const tn_value *value, size_t row) {
    tn_vector *to = c->to;
    parsed p;
    parse(value, &p);
    const tn_type_evidence before = c->evidence;
    tn_type_evidence_add(&c->evidence, p.evidence);
    if ((before.seen != c->evidence.seen || before.digits != c->evidence.digits ||
         before.scale != c->evidence.scale) &&
        !tn_type_equal(tn_narrowest_type(c->evidence, c->declared), to->type))
        return false;
    tn_decimal number = {0};
    switch (to->type.kind) {
    case TN_BOOLEAN: to->booleans[row] = p.value.integer != 0; return true;
    case TN_BINARY: to->cells[row] = *value; return true;
    case TN_DATE: to->integers[row] = p.value.integer; return true;
    case TN_DOUBLE:
        to->reals[row] =
            p.evidence.seen & REAL ? p.value.real : tn_numeral_to_real(&p.numeral, false);
        return true;
    case TN_INTEGER:
    case TN_DECIMAL:
        if (!tn_numeral_to_decimal(&p.numeral, to->type.scale, &number))
            return false;
        break;
    default: {
        const tn_moment moment = tn_moment_of(&p.value);
        const int64_t unit = tn_powers_of_ten[TN_NANOSECONDS - to->type.scale];
        number.digits = (tn_int128)moment.days * (TN_DAY / unit) + moment.nanoseconds / unit;
    }
    }
    if (to->is_wide)
        to->wides[row] = number.digits;
    else
        to->integers[row] = (int64_t)number.digits;
    return true;
}

/* These convert the usual values from `row` on, and return the first row that is not one. */

static size_t convert_exact(const converter *c, size_t row) {
    const tn_value *values = c->values, *numbers = c->numbers;
    const unsigned scale = (unsigned)c->to->type.scale;
    int64_t *const integers = c->to->integers;
    const uint64_t most = (uint64_t)tn_powers_of_ten[TN_MOST_SHORT_DIGITS] - 1;
    for (const size_t count = c->to->count;
         row < count && is_usual_number(&values[row], &numbers[row]); row++) {
        int64_t digits = numbers[row].integer;
        if (numbers[row].scale != scale &&
            (numbers[row].scale > scale ||
             __builtin_mul_overflow(digits, tn_powers_of_ten[scale - numbers[row].scale], &digits)))
            break;
        if ((uint64_t)digits + most > 2 * most)
            break;
        integers[row] = digits;
    }
    return row;
}

/* Up to 19 digits, with up to 18 more zeros, are within 38. */
static size_t convert_wide(const converter *c, size_t row) {
    for (; row < c->to->count && is_usual_number(&c->values[row], &c->numbers[row]); row++) {
        const unsigned zeros = (unsigned)c->to->type.scale - c->numbers[row].scale;
        if (zeros > TN_MOST_SHORT_DIGITS)
            break;
        c->to->wides[row] = (tn_int128)c->numbers[row].integer * tn_powers_of_ten[zeros];
    }
    return row;
}

static size_t convert_reals(const converter *c, size_t row) {
    for (; row < c->to->count && is_usual_number(&c->values[row], &c->numbers[row]) &&
           plainly_fits_double(&c->numbers[row]);
         row++)
        c->to->reals[row] = tn_real_of(&c->numbers[row]);
    return row;
}

__attribute__((flatten)) static size_t convert_instants(const converter *c, size_t row) {
    const tn_type type = c->to->type;
    int64_t *const integers = c->to->integers;
    for (const size_t count = c->to->count; row < count; row++) {
        tn_value instant;
        if (!is_plain_text(&c->values[row]) ||
            !tn_read_plain_instant(tn_value_bytes(&c->values[row]), &instant) ||
            instant.kind != type.kind || instant.scale != type.scale)
            break;
        integers[row] = instant.integer;
    }
    return row;
}

static size_t convert_usual(const converter *c, size_t row) {
    if (!c->numbers)
        return tn_kind_is_instant(c->to->type.kind) ? convert_instants(c, row) : row;
    if (c->to->type.kind == TN_DOUBLE)
        return convert_reals(c, row);
    return c->to->is_wide ? convert_wide(c, row) : convert_exact(c, row);
}

tn_status tn_narrow_values(tn_type_evidence evidence, tn_type declared, const tn_value *values,
                           size_t count, tn_arena *arena, tn_vector *to, bool *fits) {
    const tn_type type = tn_narrowest_type(evidence, declared);
    TN_TRY(type.precision > TN_MOST_SHORT_DIGITS ? tn_vector_init_wide(to, arena, type, count)
                                                 : tn_vector_init(to, arena, type, count));
    converter c = {evidence, declared, to, values, NULL};
    tn_value numbers[TN_MOST_BATCH_ROWS];
    if (tn_kind_is_number(type.kind)) {
        read_numbers(values, count, numbers);
        c.numbers = numbers;
    }
    *fits = true;
    for (size_t row = 0; *fits && (row = convert_usual(&c, row)) < count; row++) {
        if (values[row].kind != TN_NULL) {
            *fits = convert_any(&c, &values[row], row);
            continue;
        }
        if (!to->validity)
            TN_TRY(tn_vector_own_validity(to, arena));
        tn_bit_clear(to->validity, row);
        if (type.kind == TN_BINARY)
            to->cells[row] = values[row];
    }
    return TN_OK;
}
