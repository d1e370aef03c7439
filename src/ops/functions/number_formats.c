/* format_number, which follows java.text.DecimalFormat in US English: a half rounds to even. */
#include <math.h>

#include "data/print.h"
#include "data/real.h"
#include "ops/expr/build.h"

enum { MOST_PLACES = 340 };

typedef struct {
    tn_bytes prefix, suffix;
    size_t least_digits, group, least_places, most_places;
    bool is_percent;
} number_format;

static size_t count_of(tn_bytes text, const char *bytes) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] && strchr(bytes, text.data[i]);
    return count;
}

/* Takes the bytes that are among `bytes`, or with `is_among` false those that are not. */
static tn_bytes take_while(tn_bytes *text, const char *bytes, bool is_among) {
    tn_bytes taken = {text->data, 0};
    while (taken.size < text->size &&
           count_of((tn_bytes){text->data + taken.size, 1}, bytes) == is_among)
        taken.size++;
    *text = tn_bytes_after(*text, taken.size);
    return taken;
}

/* False for what it does not support: exponents, quotes, and a pattern for negative numbers. */
static bool parse_pattern(tn_bytes pattern, number_format *f) {
    *f = (number_format){.prefix = take_while(&pattern, "#0,.", false)};
    const tn_bytes whole = take_while(&pattern, "#0,", true);
    const bool has_point = take_while(&pattern, ".", true).size;
    const tn_bytes fraction = take_while(&pattern, "#0", true);
    const char *comma = memrchr(whole.data, ',', whole.size);
    f->suffix = pattern;
    f->group = comma ? (size_t)(whole.data + whole.size - comma) - 1 : 0;
    f->least_places = tn_min(count_of(fraction, "0"), MOST_PLACES);
    f->most_places = tn_min(fraction.size, MOST_PLACES);
    f->least_digits = tn_max(count_of(whole, "0"), has_point && whole.size && !f->least_places);
    f->is_percent = count_of(f->prefix, "%") || count_of(f->suffix, "%");
    return !count_of(f->prefix, "';") && !count_of(f->suffix, "';#0,.");
}

/* Writes the magnitude with a point, and with at most `most_places` digits after it. */
static void put_digits(const tn_value *number, const number_format *f, tn_buffer *out) {
    const int places = (int)f->most_places;
    tn_decimal exact = tn_kind_is_real(number->kind) ? (tn_decimal){0} : tn_decimal_of(number);
    if (tn_kind_is_real(number->kind) ||
        (f->is_percent && !tn_decimal_multiply(exact, (tn_decimal){100, 0}, &exact))) {
        tn_buffer_printf(out, "%#.*f", places,
                         fabs(tn_real_of(number)) * (f->is_percent ? 100 : 1));
        return;
    }
    exact.digits = exact.digits < 0 ? -exact.digits : exact.digits;
    if (exact.scale > places) {
        const tn_int128 unit = tn_power_of_ten(exact.scale - places), rest = exact.digits % unit;
        exact = (tn_decimal){exact.digits / unit, places};
        exact.digits += rest > unit / 2 || (rest == unit / 2 && exact.digits % 2);
    }
    char room[TN_DECIMAL_ROOM];
    tn_buffer_append(out, room, (size_t)(tn_decimal_format(exact, room) - room));
    tn_buffer_append(out, ".", !exact.scale);
}

static void put_number(tn_bytes digits, const number_format *f, tn_buffer *out) {
    (void)take_while(&digits, "0", true);
    const tn_bytes whole = take_while(&digits, ".", false);
    tn_bytes fraction = tn_bytes_after(digits, 1);
    while (fraction.size && fraction.data[fraction.size - 1] == '0')
        fraction.size--;
    const size_t places = tn_max(fraction.size, f->least_places);
    for (size_t left = tn_max(tn_max(whole.size, f->least_digits), !places); left; left--) {
        tn_buffer_put(out, left > whole.size ? '0' : whole.data[whole.size - left]);
        if (f->group && left > 1 && (left - 1) % f->group == 0)
            tn_buffer_put(out, ',');
    }
    tn_buffer_append(out, ".", places > 0);
    for (size_t i = 0; i < places; i++)
        tn_buffer_put(out, i < fraction.size ? fraction.data[i] : '0');
}

/* The second argument is a pattern, or the count of places. */
static tn_value format_number(const tn_call *call, const tn_value *x) {
    const size_t places = tn_min((size_t)x[1].integer, MOST_PLACES);
    number_format f = {TN_NOTHING, TN_NOTHING, 1, 3, places, places, false};
    if (x[1].kind == TN_INTEGER ? x[1].integer < 0 : !parse_pattern(tn_value_bytes(&x[1]), &f))
        return tn_call_fault(call, "%s is not a count of places, or pattern like '#,##0.00'",
                             tn_value_show(&x[1]).text);
    tn_buffer *out = call->scratch;
    const double real = tn_real_of(x);
    if (isnan(real)) {
        tn_buffer_printf(out, "NaN");
        return tn_call_built_text(call);
    }
    put_digits(x, &f, out);
    const tn_value digits = tn_call_built_text(call);
    if (tn_is_null_or_fault(&digits))
        return digits;
    out->size = 0;
    tn_buffer_append(out, "-", signbit(real) != 0);
    tn_buffer_append(out, f.prefix.data, f.prefix.size);
    if (isinf(real))
        tn_buffer_printf(out, "∞");
    else
        put_number(tn_value_bytes(&digits), &f, out);
    tn_buffer_append(out, f.suffix.data, f.suffix.size);
    return tn_call_built_text(call);
}

static tn_status bind_format(tn_call_draft *draft) {
    const bool is_pattern = tn_kind_is_text(draft->arguments[1]->type.kind);
    return tn_expr_coerce(draft->builder, "format_number", is_pattern ? 't' : 'i',
                          &draft->arguments[1]);
}

const tn_function tn_number_format_functions[] = {
    {"format_number", "na", TN_STRING, format_number, .bind = bind_format, .can_fault = true},
    {0},
};
