/* Warnings about text that is put in an order that its author is unlikely to have meant. */
#include "data/order.h"

#include "data/calendar.h"
#include "data/numeral.h"

static const char *const markers[] = {"NULL", "NA", "N/A", "NaN", "\\N"};

/* The bits below these say which markers were seen. */
enum {
    MARKER = (1 << TN_COUNT(markers)) - 1,
    VALUE = MARKER + 1,
    LOCAL_DATE = VALUE << 1,
    LOCAL_NUMBER = VALUE << 2,
};

static unsigned marker_of(tn_bytes text) {
    for (size_t i = 0; text.size <= 4 && i < TN_COUNT(markers); i++)
        if (text.size == strlen(markers[i]) && strncasecmp(text.data, markers[i], text.size) == 0)
            return 1U << i;
    return 0;
}

/* Takes a currency sign, a percent sign or a typographic minus off the start. */
static bool take_mark(tn_bytes *text) {
    static const char *const marks[] = {"$", "%", "€", "£", "¥", "\u2212"};
    for (size_t i = 0; i < TN_COUNT(marks); i++)
        if (tn_bytes_start_with(*text, tn_bytes_of(marks[i]))) {
            *text = tn_bytes_after(*text, strlen(marks[i]));
            return true;
        }
    return false;
}

/* Such as 1,5 or 1,200.50 or $30. Ask only of what is no numeral. */
static bool looks_like_local_number(tn_bytes text) {
    bool has_digit = false, has_mark = false;
    while (text.size) {
        char byte = *text.data;
        if (tn_is_digit(byte) || byte == '.' || byte == (has_digit ? ',' : '-')) {
            has_digit |= tn_is_digit(byte);
            has_mark |= byte == ',';
            text = tn_bytes_after(text, 1);
            continue;
        }
        text = tn_bytes_trim(text);
        if (!take_mark(&text))
            return false;
        text = tn_bytes_trim(text);
        has_mark = true;
    }
    return has_digit && has_mark;
}

static unsigned look_at(const tn_value *value, const tn_spelling *spelling, unsigned seen) {
    tn_bytes text = tn_bytes_trim(tn_value_bytes(value));
    if (!text.size)
        return 0;
    char first = text.data[0];
    if ((first | ' ') == 'n' || first == '\\')
        return marker_of(text);
    bool has_format = spelling && spelling->dateformat;
    tn_numeral numeral;
    tn_value instant;
    if (!(seen & VALUE) &&
        ((tn_numeral_parse(text, tn_separator_of(value, spelling), &numeral) && !numeral.is_code) ||
         tn_instant_parse(text, spelling, &instant)))
        return VALUE;
    if (looks_like_local_number(text) &&
        !tn_numeral_parse(text, tn_separator_of(value, spelling), &numeral))
        return LOCAL_NUMBER;
    if (seen & LOCAL_DATE)
        return 0;
    bool is_unread = tn_looks_like_local_date(text) &&
                     !(has_format && tn_instant_parse(text, spelling, &instant));
    return is_unread ? LOCAL_DATE : 0;
}

/* Among the first eight bytes. */
static bool has_comma(const tn_value *text) {
    const uint64_t ones = 0x0101010101010101;
    uint64_t others = tn_load64(text->data) ^ ones * ',';
    uint64_t marks = (others - ones) & ~others & ones << 7;
    return marks << (-8 * tn_min(text->size, 8) & 63);
}

/* Rules out, with few branches, most of the values that would show nothing new. */
static bool is_of_interest(const tn_value *text, unsigned seen) {
    uint64_t marks = tn_mark_non_digits(tn_load64(text->data) ^ TN_EIGHT_ZEROS) & 0xffffffffffff;
    uint8_t first = (uint8_t)text->data[0];
    bool is_digit = !(marks & 1), may_be_value = first <= '9';
    bool may_be_marker = ((first | ' ') == 'n') | (first == '\\');
    bool may_be_local_date = is_digit & (text->size >= 6) & ((marks & (marks - 1)) != 0);
    uint8_t last = (uint8_t)text->data[text->size - (text->size > 0)];
    bool may_have_mark = (first == '$') | (first == 0xc2) | (first == 0xe2) |
                         (may_be_value & (has_comma(text) | (last == '%') | (last > 0x7f)));
    bool may_be_local_number = may_have_mark & !(seen & LOCAL_NUMBER);
    return (first <= ' ') | may_be_marker | may_be_local_date | may_be_local_number |
           (may_be_value & !(seen & VALUE));
}

static bool has_marker_among_values(unsigned seen) {
    return seen & MARKER && seen & VALUE;
}

void tn_order_watch_values(tn_order_watch *watch, tn_context *cx, const char *name,
                           const tn_spelling *spelling, const tn_value *values, size_t count) {
    unsigned known = atomic_load_explicit(&watch->seen, memory_order_relaxed), seen = known;
    const tn_value *local_date = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!tn_kind_is_untyped(values[i].kind) || !is_of_interest(&values[i], seen))
            continue;
        unsigned found = look_at(&values[i], spelling, seen);
        local_date = found == LOCAL_DATE ? &values[i] : local_date;
        seen |= found;
    }
    if (seen == known)
        return;
    known = atomic_fetch_or(&watch->seen, seen);
    seen |= known;
    tn_shown column = tn_show(tn_bytes_of(name ? name : "?"));
    if (has_marker_among_values(seen) && !has_marker_among_values(known))
        tn_notice(cx, TN_WARNING,
                  "%s: '%s' is compared as text, and so comes after every number and date; if it "
                  "stands for no value, name it in the read option nullstr",
                  column.text, markers[__builtin_ctz(seen)]);
    if (seen & ~known & LOCAL_NUMBER)
        tn_notice(cx, TN_WARNING,
                  "%s: numbers spelt like 1,5 or $1,200.50 are compared as text, not by value; "
                  "name a decimal comma in the read option decimal_separator, and take out other "
                  "marks with replace()",
                  column.text);
    if (local_date && !(known & LOCAL_DATE))
        tn_notice(
            cx, TN_WARNING,
            "%s: dates spelt like 31/01/2024 are compared as text, not in calendar order; give "
            "their spelling in the read option dateformat, such as '%%d/%%m/%%Y'",
            column.text);
}
