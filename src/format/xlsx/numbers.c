#include "format/xlsx/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "data/calendar.h"
#include "data/numeral.h"

enum {
    SHOWN_DIGITS = 15,
    LONGEST_CODE = 40,
    DAY_MILLISECONDS = 86400000,
    FALSE_LEAP_DAY = 60,
    DAYS_TO_1904 = 1462,
    LAST_DAY = 2958465,  /* 9999-12-31 */
    FIRST_DAY = -693593, /* 0001-01-01 */
};

/* ECMA-376, part 1, 18.8.30. Those from 27 on, but for 45 to 47, are of East Asian locales. */
tn_xlsx_format tn_xlsx_builtin_format(unsigned long id) {
    static const struct {
        unsigned first, last;
        tn_xlsx_format format;
    } runs[] = {
        {14, 17, {.has_date = true}},
        {18, 21, {.has_time = true}},
        {22, 22, {.has_date = true, .has_time = true}},
        {27, 31, {.has_date = true}},
        {32, 33, {.has_time = true}},
        {34, 36, {.has_date = true}},
        {45, 45, {.has_time = true}},
        {46, 46, {.is_duration = true}},
        {47, 47, {.has_time = true}},
        {50, 58, {.has_date = true}},
        {71, 74, {.has_date = true}},
        {75, 76, {.has_time = true}},
        {77, 77, {.has_date = true, .has_time = true}},
        {78, 78, {.has_time = true}},
        {79, 79, {.is_duration = true}},
        {80, 80, {.has_time = true}},
        {81, 81, {.has_date = true}},
    };
    for (size_t i = 0; i < TN_COUNT(runs); i++)
        if (id >= runs[i].first && id <= runs[i].last)
            return runs[i].format;
    return (tn_xlsx_format){0};
}

/* What the first section of a format code holds. */
typedef struct {
    tn_xlsx_format format;
    bool has_m, has_digits, is_no_code;
    char code[LONGEST_CODE + 1];
    size_t size, zeros;
} section;

/* A code is zeros, perhaps with dashes, spaces, points or brackets among them. */
static void add_literal(section *s, tn_bytes text) {
    for (size_t i = 0; i < text.size; i++) {
        s->is_no_code |= s->size == LONGEST_CODE || !strchr("0-./() ", text.data[i]);
        if (!s->is_no_code)
            s->code[s->size++] = text.data[i];
    }
}

/* Returns the end of the token. */
static const char *take_token(section *s, const char *at) {
    const size_t inside = *at == '"' || *at == '[' ? strcspn(at + 1, *at == '"' ? "\"" : "]") : 0;
    switch (*at) {
    case '"':
        s->is_no_code |= memchr(at + 1, '0', inside) != NULL;
        add_literal(s, (tn_bytes){at + 1, inside});
        return at + 1 + inside + (at[1 + inside] != '\0');
    case '[': /* a colour, a condition, a locale, a currency, or a unit of elapsed time */
        s->format.is_duration |= inside && strspn(at + 1, "hHmMsS") == inside;
        return at + 1 + inside + (at[1 + inside] != '\0');
    case '\\':
        s->is_no_code |= at[1] == '0';
        add_literal(s, (tn_bytes){at + 1, at[1] != '\0'});
        return at + 1 + (at[1] != '\0');
    case '_':
    case '*': return at + 1 + (at[1] != '\0');
    default: break;
    }
    static const char *const words[] = {"AM/PM", "A/P", "General"};
    for (size_t i = 0; i < TN_COUNT(words); i++)
        if (strncasecmp(at, words[i], strlen(words[i])) == 0) {
            s->format.has_time |= *words[i] == 'A';
            s->has_digits |= *words[i] == 'G';
            s->is_no_code = true;
            return at + strlen(words[i]);
        }
    if (*at == '.' && s->format.has_time) /* the fraction of a second */
        return at + 1 + strspn(at + 1, "0");
    s->format.has_date |= strchr("yYdD", *at) != NULL;
    s->format.has_time |= strchr("hHsS", *at) != NULL;
    s->has_m |= strchr("mM", *at) != NULL;
    s->has_digits |= strchr("0#?", *at) != NULL;
    s->is_no_code |= *at == '.' || *at == '/';
    s->zeros += *at == '0';
    add_literal(s, (tn_bytes){at, 1});
    return at + 1;
}

tn_status tn_xlsx_format_parse(tn_arena *arena, const char *code, tn_xlsx_format *format) {
    section s = {0};
    while (*code && *code != ';')
        code = take_token(&s, code);
    s.format.has_date |= s.has_m && !s.format.has_time && !s.format.is_duration;
    /* The letters in `0 days` are a unit. */
    *format = s.has_digits && !s.format.is_duration ? (tn_xlsx_format){0} : s.format;
    if (s.is_no_code || s.zeros < 2)
        return TN_OK;
    format->code = tn_arena_copy(arena, tn_bytes_trim((tn_bytes){s.code, s.size}));
    return format->code ? TN_OK : TN_FAILED;
}

/* Whether the text is written as it should be already, as most are. */
static bool is_plain(tn_bytes text) {
    const char *at = text.data + (*text.data == '-'), *end = text.data + text.size;
    size_t points = 0;
    if (at == end || end - at > SHOWN_DIGITS || *at == '.' ||
        (*at == '0' && text.size > 1 && (at + 1 == end || at[1] != '.')))
        return false;
    for (; at < end; at++)
        if (*at == '.')
            points++;
        else if (!tn_is_digit(*at))
            return false;
    return !points || (points == 1 && end[-1] > '0');
}

/* Rounds to 15 significant digits, unless all the digits of a whole number were stored. */
static char *format_numeral(const tn_numeral *numeral, bool is_whole, char *out) {
    enum { MOST_DIGITS = 38, LEAST_POINT = -9, MOST_POINT = 21 };
    char digits[MOST_DIGITS];
    int64_t point = numeral->point;
    is_whole &= point <= MOST_DIGITS;
    size_t count = tn_min(tn_numeral_length(numeral), is_whole ? MOST_DIGITS : SHOWN_DIGITS);
    if (!count)
        return mempcpy(out, "0", 1);
    for (size_t i = 0; i < count; i++)
        digits[i] = (char)('0' + tn_numeral_digit(numeral, i));
    const bool rounds_up = tn_numeral_digit(numeral, count) >= 5;
    while (count && digits[count - 1] == (rounds_up ? '9' : '0'))
        count--;
    if (!count) {
        digits[count++] = '0';
        point++;
    }
    digits[count - 1] = (char)(digits[count - 1] + rounds_up);

    out = mempcpy(out, "-", numeral->negative);
    if (!is_whole && (point < LEAST_POINT || point > MOST_POINT))
        return out + sprintf(out, "%c%s%.*se%+" PRId64, digits[0], count > 1 ? "." : "",
                             (int)count - 1, digits + 1, point - 1);
    for (int64_t i = point > 0 ? 0 : point - 1; i < point || i < (int64_t)count; i++) {
        if (i == point)
            *out++ = '.';
        *out++ = i >= 0 && i < (int64_t)count ? digits[i] : '0';
    }
    return out;
}

/* Digits that the code has no place for go with its first zero. */
static char *format_code(const char *code, tn_bytes digits, char *out) {
    size_t places = 0;
    for (const char *at = code; *at; at++)
        places += *at == '0';
    for (; *code; places -= *code++ == '0') {
        const size_t taken = *code == '0' && digits.size >= places ? digits.size - places + 1 : 0;
        out = taken ? mempcpy(out, digits.data, taken) : mempcpy(out, code, 1);
        digits = tn_bytes_after(digits, taken);
    }
    return out;
}

static char *format_duration(int64_t milliseconds, char *out) {
    const int64_t length = imaxabs(milliseconds), seconds = length / 1000;
    out +=
        sprintf(out, "%s%02" PRId64 ":%02d:%02d.%03d", milliseconds < 0 ? "-" : "", seconds / 3600,
                (int)(seconds / 60 % 60), (int)(seconds % 60), (int)(length % 1000));
    while (out[-1] == '0')
        out--;
    return out - (out[-1] == '.');
}

/* A part that the format hides is still written, unless it is zero. */
static char *format_days(int64_t milliseconds, const tn_xlsx_format *format, tn_xlsx_epoch epoch,
                         char *out) {
    int64_t day = tn_floor_divide(milliseconds, DAY_MILLISECONDS);
    const int64_t clock = milliseconds - day * DAY_MILLISECONDS;
    if (format->is_duration || (!format->has_date && day <= FALSE_LEAP_DAY) ||
        (!day && clock && epoch == TN_XLSX_1900))
        return format_duration(milliseconds, out);

    const bool is_early = epoch == TN_XLSX_1900 && day >= 0 && day <= FALSE_LEAP_DAY;
    const bool is_false = is_early && (!day || day == FALSE_LEAP_DAY);
    const char *false_day = day ? "1900-02-29" : "1900-01-00";
    day += (epoch == TN_XLSX_1904 ? DAYS_TO_1904 : is_early) - TN_XLSX_UNIX_DAY;
    char *end = tn_moment_format((tn_moment){day, clock * 1000000},
                                 clock || format->has_time ? TN_LOCAL_TIMESTAMP : TN_DATE, out);
    if (is_false)
        memcpy(out, false_day, sizeof "1900-01-00" - 1);
    return end;
}

static bool is_digits(tn_bytes text) {
    for (size_t i = 0; i < text.size; i++)
        if (!tn_is_digit(text.data[i]))
            return false;
    return true;
}

/* Most dates are stored as five digits. Gives 0 for any other text. */
static uint32_t whole_day(tn_bytes stored) {
    if (stored.size != strlen("45000") || !is_digits(stored))
        return 0;
    uint32_t day = 0;
    for (size_t i = 0; i < stored.size; i++)
        day = 10 * day + (uint32_t)(stored.data[i] - '0');
    return day;
}

char *tn_xlsx_number_text(tn_bytes stored, const tn_xlsx_format *format, tn_xlsx_epoch epoch,
                          char room[TN_XLSX_NUMBER_ROOM], bool *is_number) {
    const bool counts_days = format->has_date || format->has_time || format->is_duration;
    *is_number = true;
    if (!counts_days && !format->code && is_plain(stored))
        return mempcpy(room, stored.data, stored.size);
    const uint32_t day = counts_days ? whole_day(stored) : 0;
    if (day) {
        *is_number = false;
        return format_days((int64_t)day * DAY_MILLISECONDS, format, epoch, room);
    }
    tn_numeral numeral;
    if (!tn_numeral_parse(stored, '.', &numeral))
        return NULL;
    const double days = counts_days ? tn_numeral_to_real(&numeral, false) : NAN;
    if (days >= FIRST_DAY && days < LAST_DAY + 1) {
        *is_number = false;
        return format_days(llround(days * DAY_MILLISECONDS), format, epoch, room);
    }
    char *end = format_numeral(&numeral, is_digits(tn_bytes_after(stored, numeral.negative)), room);
    const size_t size = (size_t)(end - room);
    if (!format->code || !is_digits((tn_bytes){room, size}))
        return end;
    char digits[TN_XLSX_NUMBER_ROOM];
    end = format_code(format->code, (tn_bytes){memcpy(digits, room, size), size}, room);
    *is_number = false;
    return end;
}

char *tn_xlsx_iso_text(tn_bytes stored, const tn_xlsx_format *format,
                       char room[TN_XLSX_NUMBER_ROOM]) {
    tn_value value;
    if (!tn_instant_parse(stored, &value))
        return NULL;
    const tn_moment moment = tn_moment_of(&value);
    const bool is_time =
        format->has_time && !format->has_date && moment.days <= FALSE_LEAP_DAY - TN_XLSX_UNIX_DAY;
    return tn_moment_format(moment,
                            is_time                                  ? TN_TIME
                            : moment.nanoseconds || format->has_time ? TN_LOCAL_TIMESTAMP
                                                                     : TN_DATE,
                            room);
}
