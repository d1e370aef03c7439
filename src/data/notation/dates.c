/* Dates and times that are not in ISO 8601: in another order, with English names, or by a clock of
 * twelve hours. */
#include <stdlib.h>

#include "data/date_format.h"
#include "data/notation/parts.h"

/* As in POSIX, a year of two digits from this one on is in the 1900s. */
enum { PIVOT_YEAR = 69 };

/* Gives the number of digits. */
static size_t take_number(tn_bytes *text, int *number) {
    size_t count = 0;
    for (*number = 0; count < tn_min(text->size, 5) && tn_is_digit(text->data[count]); count++)
        *number = *number * 10 + text->data[count] - '0';
    *text = tn_bytes_after(*text, count);
    return count;
}

/* In any letter case, and only where no letter follows. */
static bool take_word(tn_bytes *text, const char *word) {
    size_t size = strlen(word);
    if (text->size < size || (text->data[0] | ' ') != (word[0] | ' ') ||
        strncasecmp(text->data, word, size) != 0 ||
        (text->size > size && tn_is_letter(text->data[size])))
        return false;
    *text = tn_bytes_after(*text, size);
    return true;
}

/* Takes three or more letters of one of the names, and gives its number from 1, or else 0. */
static int take_name(tn_bytes *text, const char *const *names, int count) {
    size_t size = 0;
    while (size < text->size && tn_is_letter(text->data[size]))
        size++;
    for (int i = 0; size >= 3 && i < count; i++) {
        if ((text->data[0] | ' ') != names[i][0] || (text->data[2] | ' ') != names[i][2] ||
            strncasecmp(text->data, names[i], size) != 0)
            continue;
        *text = tn_bytes_after(*text, size);
        return i + 1;
    }
    return 0;
}

static int take_month(tn_bytes *text) {
    static const char *const names[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    return take_name(text, names, TN_COUNT(names));
}

static int take_weekday(tn_bytes *text) {
    static const char *const names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                        "friday", "saturday", "sunday"};
    return take_name(text, names, TN_COUNT(names));
}

static void take_ordinal_suffix(tn_bytes *text) {
    (void)(take_word(text, "th") || take_word(text, "st") || take_word(text, "nd") ||
           take_word(text, "rd"));
}

/* What parts a month's name from a number. */
static bool take_gap(tn_bytes *text) {
    const size_t size = text->size;
    if (!tn_take_byte(text, '-') && !tn_take_byte(text, '/')) {
        tn_take_byte(text, '.');
        tn_take_byte(text, ',');
        while (tn_take_space(text)) {
        }
    }
    return text->size < size;
}

static bool take_clock(tn_bytes *text, tn_notated *n) {
    const size_t hour_digits = take_number(text, &n->date.hour);
    const bool has_minutes = tn_take_byte(text, ':');
    if (hour_digits < 1 || hour_digits > 2 ||
        (has_minutes && take_number(text, &n->date.minute) != 2))
        return false;
    if (has_minutes && tn_take_byte(text, ':')) {
        if (take_number(text, &n->date.second) != 2)
            return false;
        if (tn_take_byte(text, '.') || tn_take_byte(text, ',')) {
            tn_bytes digits = {text->data, 0};
            while (digits.size < text->size && tn_is_digit(text->data[digits.size]))
                digits.size++;
            if (!digits.size)
                return false;
            *text = tn_bytes_after(*text, digits.size);
            while (digits.size && digits.data[digits.size - 1] == '0')
                digits.size--;
            n->date.fraction = digits;
        }
    }
    tn_bytes rest = *text;
    tn_take_space(&rest);
    const bool is_pm = take_word(&rest, "pm") || take_word(&rest, "p.m.");
    if (is_pm || take_word(&rest, "am") || take_word(&rest, "a.m.")) {
        if (n->date.hour < 1 || n->date.hour > 12)
            return false;
        n->date.hour = n->date.hour % 12 + 12 * is_pm;
        *text = rest;
    } else if (!has_minutes) {
        return false;
    }
    n->date.has_clock = true;
    return n->date.minute < 60 && n->date.second < 60;
}

static bool read_zone(tn_bytes text, tn_notated *n) {
    tn_moment midnight; /* of the format's default day, in that zone */
    tn_kind kind;
    if (!(n->date.has_zone = text.size))
        return true;
    if (!tn_date_format_parse("%Z", &text, &midnight, &kind) || text.size)
        return false;
    const int minutes = (int)(midnight.nanoseconds / (60 * TN_SECOND)), day = 24 * 60;
    n->date.offset =
        midnight.days < tn_days_of_date((tn_date){1900, 1, 1}) ? day - minutes : -minutes;
    return true;
}

/* `rest` follows a date: nothing, or a time and perhaps a zone. */
static bool finish(tn_bytes rest, tn_notated *n) {
    if (!rest.size)
        return true;
    /* In `Jan 5 10:00:00`, 10 is not a year. */
    const bool has_colon = n->notation != TN_NOTATION_SHORT_YEAR && tn_take_byte(&rest, ':');
    if (!has_colon && !tn_take_byte(&rest, 'T') && !take_gap(&rest))
        return false;
    if (take_word(&rest, "at"))
        tn_take_space(&rest);
    if (!take_clock(&rest, n) || n->date.hour >= 24)
        return false;
    tn_take_space(&rest);
    return read_zone(rest, n);
}

/* ISO 8601's basic form, such as 20240131T093000Z. */
static bool parse_basic_form(tn_bytes text, tn_notated *n) {
    int *const fields[] = {&n->date.year, &n->date.month,  &n->date.day,
                           &n->date.hour, &n->date.minute, &n->date.second};
    for (size_t i = 0; i < TN_COUNT(fields); i++) {
        const size_t size = i ? 2 : 4;
        text = tn_bytes_after(text, fields[i] == &n->date.hour);
        if (take_number(&(tn_bytes){text.data, size}, fields[i]) != size)
            return false;
        text = tn_bytes_after(text, size);
    }
    n->date.has_clock = true;
    return tn_date_is_valid((tn_date){n->date.year, n->date.month, n->date.day}) &&
           n->date.hour < 24 && n->date.minute < 60 && n->date.second < 60 && read_zone(text, n);
}

/* Takes the year that ends a date, and says whether it has two digits or four. */
static bool take_year(tn_bytes *text, tn_notated *n) {
    const size_t digits = take_number(text, &n->date.year);
    if (digits == 2) {
        n->date.year += n->date.year < PIVOT_YEAR ? 2000 : 1900;
        n->notation = TN_NOTATION_SHORT_YEAR;
    }
    return digits == 2 || digits == 4;
}

/* January 31, 2024, or a month such as Jan 2024 or Jan-24, which stands for its first day. */
static bool take_from_month(tn_bytes *text, tn_notated *n) {
    n->date.is_by_name = true;
    if (!(n->date.month = take_month(text)) || !take_gap(text))
        return false;
    const bool may_be_year = text->size == 4 || (text->size == 2 && text->data[-1] == '-');
    n->date.day = 1;
    if (may_be_year)
        return take_year(text, n) && !text->size;
    const size_t digits = take_number(text, &n->date.day);
    take_ordinal_suffix(text);
    return digits >= 1 && digits <= 2 && take_gap(text) && take_year(text, n);
}

/* 31 Jan 2024, 31JAN2024 or 2024-Jan-31, after the first number. */
static bool take_around_month(tn_bytes *text, int first, bool is_year, tn_notated *n) {
    n->date.is_by_name = true;
    take_ordinal_suffix(text);
    const bool has_gap = take_gap(text);
    if (!(n->date.month = take_month(text)) || take_gap(text) != has_gap ||
        (!has_gap && text->size < 4))
        return false;
    n->date.day = n->date.year = first;
    return is_year ? take_number(text, &n->date.day) - 1 < 2 : take_year(text, n);
}

static bool take_numeric_gap(tn_bytes *text, char separator) {
    if (!tn_take_byte(text, separator))
        return false;
    if (separator == '.')
        tn_take_byte(text, ' ');
    return true;
}

/* 31/01/2024 or 2024/1/31, after the first number. */
static bool take_numbers(tn_bytes *text, int first, size_t digits, tn_notated *n) {
    const char separator = text->data[0];
    if (separator == '/' && digits <= 2 && text->size == 5 && tn_is_digit(text->data[3]) &&
        tn_is_digit(text->data[2])) { /* 12/2023 */
        *text = tn_bytes_after(*text, 1);
        n->date.month = first;
        n->date.day = 1;
        return take_number(text, &n->date.year) == 4 && n->date.year / 100 >= 19 &&
               n->date.year / 100 <= 20;
    }
    if (!take_numeric_gap(text, separator) || take_number(text, &n->date.month) - 1 >= 2 ||
        !take_numeric_gap(text, separator))
        return false;
    n->date.day = n->date.year = first;
    if (digits == 4)
        return take_number(text, &n->date.day) - 1 < 2;
    const bool is_padded = digits == 2 && tn_is_digit(text->data[-3]);
    if (!take_year(text, n))
        return false;
    if (n->notation == TN_NOTATION_SHORT_YEAR)
        return separator != '.' || is_padded; /* 1.2.10 is a version */
    if (first != n->date.month)
        n->notation = first > 12           ? TN_NOTATION_DAY_FIRST
                      : n->date.month > 12 ? TN_NOTATION_MONTH_FIRST
                      : separator == '.'   ? TN_NOTATION_DOTTED_DATE
                                           : TN_NOTATION_DAY_OR_MONTH;
    return true;
}

static bool take_date(tn_bytes *text, tn_notated *n) {
    int first;
    const size_t digits = take_number(text, &first);
    if (!digits)
        return take_from_month(text, n);
    if (text->size < 2 || (digits > 2 && digits != 4))
        return false;
    const char separator = text->data[0];
    const size_t next = 1 + (separator == '.' && text->size > 2 && text->data[1] == ' ');
    if ((separator == '/' || separator == '-' || separator == '.') && tn_is_digit(text->data[next]))
        return take_numbers(text, first, digits, n);
    return take_around_month(text, first, digits == 4, n);
}

/* `weekday` counts from 1 for Monday, and is 0 if the text names none. */
static bool is_valid(int year, int month, int day, int weekday) {
    const tn_date date = {year, month, day};
    if (!tn_date_is_valid(date))
        return false;
    const int64_t days = weekday ? tn_days_of_date(date) : 0;
    return !weekday || days - tn_monday_of(days) + 1 == weekday;
}

bool tn_parse_local_date(tn_bytes text, tn_notated *n) {
    *n = (tn_notated){.notation = TN_NOTATION_EVIDENT_DATE, .date = {0}};
    if (text.size >= 15 && text.data[8] == 'T' && tn_is_digit(text.data[4]) &&
        tn_is_digit(text.data[2]))
        return parse_basic_form(text, n);
    tn_bytes rest = text;
    const int weekday = tn_is_letter(text.data[0]) ? take_weekday(&rest) : 0;
    if ((!weekday || take_gap(&rest)) && take_date(&rest, n)) {
        const bool may_swap = !n->date.is_by_name && n->notation != TN_NOTATION_EVIDENT_DATE;
        return (is_valid(n->date.year, n->date.month, n->date.day, weekday) ||
                (may_swap && is_valid(n->date.year, n->date.day, n->date.month, weekday))) &&
               finish(rest, n);
    }
    *n = (tn_notated){.notation = TN_NOTATION_LOCAL_CLOCK, .date = {0}};
    rest = text;
    if (!take_clock(&rest, n) || rest.size)
        return false;
    const size_t plain_size = 8 + (n->date.fraction.size ? 1 + n->date.fraction.size : 0);
    if (text.size == plain_size && text.data[5] == ':' && (text.size == 8 || text.data[8] == '.'))
        n->notation = TN_NOTATION_CLOCK;
    return true;
}

static char *put_pair(int number, char after, char *room) {
    room[0] = (char)('0' + number / 10);
    room[1] = (char)('0' + number % 10);
    room[2] = after;
    return room + 3;
}

static char *put_bytes(tn_bytes bytes, char *room) {
    return bytes.size ? mempcpy(room, bytes.data, bytes.size) : room;
}

char *tn_write_date(const tn_notated *n, bool is_month_first, char *room) {
    if (n->notation < TN_NOTATION_CLOCK) {
        const bool swaps =
            n->date.month > 12 || (is_month_first && n->date.day <= 12 &&
                                   n->notation != TN_NOTATION_EVIDENT_DATE && !n->date.is_by_name);
        room = put_pair(n->date.year % 100, '-', put_pair(n->date.year / 100, 0, room) - 1);
        room = put_pair(swaps ? n->date.day : n->date.month, '-', room);
        room = put_pair(swaps ? n->date.month : n->date.day, 'T', room);
        if (!n->date.has_clock)
            return room - 1;
    }
    room = put_pair(n->date.minute, ':', put_pair(n->date.hour, ':', room));
    room = put_pair(n->date.second, '.', room) - !n->date.fraction.size;
    room = put_bytes(n->date.fraction, room);
    if (!n->date.has_zone)
        return room;
    *room = n->date.offset < 0 ? '-' : '+';
    return put_pair(abs(n->date.offset) % 60, 0,
                    put_pair(abs(n->date.offset) / 60, ':', room + 1)) -
           1;
}

bool tn_notation_pattern(tn_bytes text, const char *order, char pattern[TN_PLAIN_FORM_ROOM]) {
    tn_notated n;
    if (!tn_parse_local_date(text, &n))
        return false;
    if (take_weekday(&text))
        take_gap(&text);
    const tn_bytes whole = text;
    char *end = pattern;
    for (int number, fields = 0; text.size && fields < 3; end++) {
        const size_t size = text.size;
        const bool is_name = take_month(&text);
        if (!is_name && !take_number(&text, &number)) {
            *end = text.data[0];
            text = tn_bytes_after(text, 1);
            continue;
        }
        const size_t taken = size - text.size;
        order += n.date.is_by_name && *order == 'm';
        char letter = (char)(is_name ? 'b' : !text.size && fields == 1 ? 'y' : *order++);
        if (taken > 3) /* a full name, or a full year */
            letter = (char)(letter == 'b' ? 'B' : letter == 'y' ? 'Y' : letter);
        *end++ = '%';
        *end = letter;
        fields++;
    }
    *end = '\0';
    tn_bytes date = {whole.data, whole.size - text.size};
    tn_moment moment;
    tn_kind kind;
    return tn_date_format_parse(pattern, &date, &moment, &kind) && !date.size;
}
