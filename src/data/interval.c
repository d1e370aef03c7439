#include "data/interval.h"

#include <stdlib.h>

#include "base/take.h"
#include "data/decimal.h"
#include "data/digits.h"
#include "data/numeral.h"
#include "data/schema.h"

#define SECOND INT64_C(1000000)

static const tn_type_field fields[] = {{.name = TN_INTERVAL_LENGTH, .type.kind = TN_INTEGER},
                                       {.name = TN_INTERVAL_MONTHS, .type.kind = TN_INTEGER}};

const tn_type tn_interval_type = {.kind = TN_STRUCT, .field_count = 2, .fields = fields};

bool tn_type_is_interval(tn_type type) {
    return type.kind == TN_STRUCT && type.field_count == 2 &&
           !strcmp(type.fields->name, TN_INTERVAL_LENGTH);
}

static const struct unit {
    const char *names[4];
    int64_t microseconds, months;
} units[] = {
    {{"century", "centuries"}, 0, 1200},
    {{"decade"}, 0, 120},
    {{"year", "yr", "y"}, 0, 12},
    {{"quarter"}, 0, 3},
    {{"month", "mon"}, 0, 1},
    {{"week", "w"}, 7 * TN_MICROSECONDS_IN_DAY, 0},
    {{"day", "d"}, TN_MICROSECONDS_IN_DAY, 0},
    {{"hour", "hr", "h"}, 3600 * SECOND, 0},
    {{"millisecond", "msec", "ms"}, 1000, 0}, /* before `m`, of which `ms` is no plural */
    {{"minute", "min", "m"}, 60 * SECOND, 0},
    {{"second", "sec", "s"}, SECOND, 0},
    {{"microsecond", "usec", "us"}, 1, 0},
};

static const struct unit *find_unit(tn_bytes word) {
    const tn_bytes singular = {word.data,
                               word.size - (word.size && (word.data[word.size - 1] | ' ') == 's')};
    for (size_t i = 0; i < TN_COUNT(units); i++)
        for (const char *const *name = units[i].names; *name; name++)
            if (tn_same_name(word, tn_bytes_of(*name)) ||
                tn_same_name(singular, tn_bytes_of(*name)))
                return &units[i];
    return NULL;
}

static tn_bytes take_word(tn_bytes *text) {
    *text = tn_bytes_trim(*text);
    tn_bytes word = {text->data, 0};
    while (word.size < text->size && (unsigned)((word.data[word.size] | ' ') - 'a') < 26)
        word.size++;
    *text = tn_bytes_trim(tn_bytes_after(*text, word.size));
    return word;
}

/* A number without a sign, in millionths. */
static bool take_number(tn_bytes *text, tn_int128 *millionths) {
    size_t digits = 0;
    for (*millionths = 0; text->size && tn_is_digit(*text->data) && digits < 15; digits++) {
        *millionths = *millionths * 10 + (tn_int128)(*text->data - '0') * SECOND;
        *text = tn_bytes_after(*text, 1);
    }
    if (tn_take_byte(text, '.'))
        for (int64_t place = SECOND; text->size && tn_is_digit(*text->data); digits++) {
            *millionths += (tn_int128)(*text->data - '0') * (place /= 10);
            *text = tn_bytes_after(*text, 1);
        }
    return digits;
}

/* A count and its unit, or `hours:minutes[:seconds]`. */
static bool take_part(tn_bytes *text, tn_int128 *length, tn_int128 *months) {
    const int sign = tn_take_byte(text, '-') ? -1 : 1;
    tn_int128 count, minutes, seconds = 0;
    if (!take_number(text, &count))
        return false;
    if (tn_take_byte(text, ':')) {
        if (!take_number(text, &minutes) ||
            (tn_take_byte(text, ':') && !take_number(text, &seconds)))
            return false;
        *length += sign * (count * 3600 + minutes * 60 + seconds);
        *text = tn_bytes_trim(*text);
        return true;
    }
    const struct unit *unit = find_unit(take_word(text));
    if (!unit)
        return false;
    *length +=
        sign * count * (unit->microseconds + unit->months * TN_MICROSECONDS_IN_MONTH) / SECOND;
    *months += sign * count * unit->months / SECOND;
    return true;
}

bool tn_interval_parse(tn_bytes text, tn_interval *interval) {
    tn_int128 length = 0, months = 0;
    tn_bytes last_word;
    text = tn_bytes_trim(text);
    do {
        if (!take_part(&text, &length, &months) || length > INT64_MAX || length < -INT64_MAX)
            return false;
        last_word = take_word(&text);
    } while (text.size && !last_word.size);
    const int sign = last_word.size ? -1 : 1;
    *interval = (tn_interval){sign * (int64_t)length, sign * (int64_t)months};
    return !text.size && (sign > 0 || tn_same_name(last_word, tn_bytes_of("ago")));
}

void tn_interval_print(tn_interval interval, tn_buffer *out) {
    static const char *const names[] = {"year", "month", "day"};
    const tn_int128 rest = interval.length - (tn_int128)interval.months * TN_MICROSECONDS_IN_MONTH;
    const long long counts[] = {interval.months / 12, interval.months % 12,
                                (long long)(rest / TN_MICROSECONDS_IN_DAY)};
    const long long time = llabs((long long)(rest % TN_MICROSECONDS_IN_DAY));
    const char *space = "";
    for (size_t i = 0; i < TN_COUNT(counts); i++)
        if (counts[i]) {
            tn_put_word(out, space);
            tn_put_integer(out, counts[i], 1, '0');
            tn_buffer_put(out, ' ');
            tn_put_word(out, names[i]);
            tn_put_word(out, tn_plural((size_t)llabs(counts[i])));
            space = " ";
        }
    if (!time && *space)
        return;
    long long seconds = time / SECOND, fraction = time % SECOND;
    tn_put_word(out, space);
    tn_put_word(out, rest < 0 ? "-" : "");
    const long long clock[] = {seconds / 3600, seconds / 60 % 60, seconds % 60};
    for (size_t i = 0; i < TN_COUNT(clock); i++) {
        tn_put_word(out, i ? ":" : "");
        tn_put_integer(out, clock[i], 2, '0');
    }
    int digits = 6;
    for (; fraction && fraction % 10 == 0; fraction /= 10)
        digits--;
    if (fraction) {
        tn_buffer_put(out, '.');
        tn_put_integer(out, fraction, digits, '0');
    }
}
