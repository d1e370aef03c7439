/* The names of types. */
#include <stdio.h>

#include "data/calendar.h"
#include "data/numeral.h"

/* The first name of each kind is the one that is shown. */
static const struct {
    const char *name;
    tn_type type;
} names[] = {
    {"BOOLEAN", {.kind = TN_BOOLEAN}},
    {"BOOL", {.kind = TN_BOOLEAN}},
    {"BIGINT", {.kind = TN_INTEGER}},
    {"INTEGER", {.kind = TN_INTEGER}},
    {"INT", {.kind = TN_INTEGER}},
    {"SMALLINT", {.kind = TN_INTEGER}},
    {"TINYINT", {.kind = TN_INTEGER}},
    {"LONG", {.kind = TN_INTEGER}},
    {"INT4", {.kind = TN_INTEGER}},
    {"INT8", {.kind = TN_INTEGER}},
    {"DECIMAL", {TN_DECIMAL, 0, TN_UNKNOWN_SCALE}},
    {"NUMERIC", {TN_DECIMAL, 0, TN_UNKNOWN_SCALE}},
    {"HUGEINT", {TN_DECIMAL, TN_MOST_DIGITS, 0}},
    {"DOUBLE", {.kind = TN_DOUBLE}},
    {"DOUBLE PRECISION", {.kind = TN_DOUBLE}},
    {"FLOAT8", {.kind = TN_DOUBLE}},
    {"FLOAT", {.kind = TN_FLOAT}},
    {"REAL", {.kind = TN_FLOAT}},
    {"DATE", {.kind = TN_DATE}},
    {"TIME", {TN_TIME, 0, TN_MICROSECONDS}},
    {"TIMESTAMP", {TN_LOCAL_TIMESTAMP, 0, TN_MICROSECONDS}},
    {"DATETIME", {TN_LOCAL_TIMESTAMP, 0, TN_MICROSECONDS}},
    {"TIMESTAMP WITHOUT TIME ZONE", {TN_LOCAL_TIMESTAMP, 0, TN_MICROSECONDS}},
    {"TIMESTAMP_NS", {TN_LOCAL_TIMESTAMP, 0, TN_NANOSECONDS}},
    {"TIMESTAMPTZ", {TN_TIMESTAMP, 0, TN_MICROSECONDS}},
    {"TIMESTAMP WITH TIME ZONE", {TN_TIMESTAMP, 0, TN_MICROSECONDS}},
    {"VARCHAR", {.kind = TN_STRING}},
    {"STRING", {.kind = TN_STRING}},
    {"TEXT", {.kind = TN_STRING}},
    {"CHAR", {.kind = TN_STRING}},
    {"BLOB", {.kind = TN_BINARY}},
    {"BINARY", {.kind = TN_BINARY}},
};

/* Reads the "6,1)" of DECIMAL(6,1). Gives how many numbers there are, or 0 if it is malformed. */
static size_t read_sizes(tn_bytes text, int sizes[2]) {
    for (size_t count = 0; count < 2;) {
        text = tn_bytes_trim(text);
        if (!text.size || !tn_is_digit(text.data[0]))
            return 0;
        for (; text.size && tn_is_digit(text.data[0]); text = tn_bytes_after(text, 1))
            sizes[count] = (int)tn_min((size_t)sizes[count], TN_MIB) * 10 + text.data[0] - '0';
        count++;
        text = tn_bytes_trim(text);
        if (!tn_bytes_start_with(text, tn_bytes_of(",")))
            return tn_bytes_equal(text, tn_bytes_of(")")) ? count : 0;
        text = tn_bytes_after(text, 1);
    }
    return 0;
}

static bool apply_sizes(tn_bytes text, tn_type *type) {
    int sizes[2] = {0};
    size_t count = read_sizes(text, sizes);
    if (type->kind == TN_DECIMAL) {
        *type = (tn_type){TN_DECIMAL, sizes[0], sizes[1]};
        return count && sizes[0] >= 1 && sizes[0] <= TN_MOST_DIGITS && sizes[1] <= sizes[0];
    }
    if (type->scale == 0) /* the length of a VARCHAR limits nothing */
        return count == 1 && type->kind == TN_STRING;
    type->scale = sizes[0];
    return count == 1 && sizes[0] <= TN_NANOSECONDS;
}

bool tn_type_find(tn_bytes name, tn_type *type) {
    const char *bracket = memchr(name.data, '(', name.size);
    tn_bytes word = {name.data, bracket ? (size_t)(bracket - name.data) : name.size};
    for (size_t i = 0; i < TN_COUNT(names); i++)
        if (tn_same_name(word, tn_bytes_of(names[i].name))) {
            *type = names[i].type;
            return !bracket || apply_sizes(tn_bytes_after(name, word.size + 1), type);
        }
    return false;
}

tn_status tn_type_parse(tn_context *cx, tn_bytes name, tn_type *type) {
    if (tn_type_find(name, type))
        return TN_OK;
    return tn_invalid(cx, "%s is no type; use " TN_TYPE_NAMES, tn_show(name).text);
}

tn_shown tn_type_name(tn_type type) {
    const char *name = type.kind == TN_NULL     ? "NULL"
                       : type.kind == TN_ANY    ? "ANY"
                       : type.kind == TN_NESTED ? "JSON"
                                                : "UNTYPED";
    for (size_t i = TN_COUNT(names); i--;)
        if (names[i].type.kind == type.kind)
            name = names[i].name;
    tn_shown shown;
    if (type.kind == TN_DECIMAL && type.scale != TN_UNKNOWN_SCALE)
        snprintf(shown.text, sizeof shown.text, "DECIMAL(%d,%d)",
                 type.precision ? type.precision : TN_MOST_DIGITS, type.scale);
    else
        snprintf(shown.text, sizeof shown.text, "%s", name);
    return shown;
}
