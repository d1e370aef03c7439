#include "data/type.h"

#include "data/interval.h"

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
    {"DECIMAL", {.kind = TN_DECIMAL, .scale = TN_UNKNOWN_SCALE}},
    {"NUMERIC", {.kind = TN_DECIMAL, .scale = TN_UNKNOWN_SCALE}},
    {"HUGEINT", {.kind = TN_DECIMAL, .precision = TN_MOST_DIGITS, .scale = 0}},
    {"DOUBLE", {.kind = TN_DOUBLE}},
    {"DOUBLE PRECISION", {.kind = TN_DOUBLE}},
    {"FLOAT8", {.kind = TN_DOUBLE}},
    {"FLOAT", {.kind = TN_FLOAT}},
    {"REAL", {.kind = TN_FLOAT}},
    {"DATE", {.kind = TN_DATE}},
    {"TIME", {.kind = TN_TIME, .scale = TN_MICROSECONDS}},
    {"TIMESTAMP", {.kind = TN_LOCAL_TIMESTAMP, .scale = TN_MICROSECONDS}},
    {"DATETIME", {.kind = TN_LOCAL_TIMESTAMP, .scale = TN_MICROSECONDS}},
    {"TIMESTAMP WITHOUT TIME ZONE", {.kind = TN_LOCAL_TIMESTAMP, .scale = TN_MICROSECONDS}},
    {"TIMESTAMP_NS", {.kind = TN_LOCAL_TIMESTAMP, .scale = TN_NANOSECONDS}},
    {"TIMESTAMPTZ", {.kind = TN_TIMESTAMP, .scale = TN_MICROSECONDS}},
    {"TIMESTAMP WITH TIME ZONE", {.kind = TN_TIMESTAMP, .scale = TN_MICROSECONDS}},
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
        *type = (tn_type){.kind = TN_DECIMAL, .precision = sizes[0], .scale = sizes[1]};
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
    return tn_invalid(cx, "%s is not a type; use " TN_TYPE_NAMES, tn_show(name).text);
}

static tn_shown scalar_name(tn_type type) {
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

/* Where a name is written: a buffer, or else a message's fixed room. */
typedef struct {
    tn_buffer *out;
    tn_shown shown;
    size_t size;
} name_writer;

static void put(name_writer *w, const char *text, size_t size) {
    if (w->out) {
        tn_buffer_append(w->out, text, size);
        return;
    }
    const size_t most = 100;
    for (size_t i = 0; i < size && w->size < most; i++)
        w->shown.text[w->size++] = (char)(text[i] >= ' ' && text[i] <= '~' ? text[i] : '?');
    if (w->size == most)
        memcpy(w->shown.text + most - 3, "...", 3);
}

static void put_text(name_writer *w, const char *text) {
    put(w, text, strlen(text));
}

static void put_field_name(name_writer *w, const char *name) {
    bool is_word = *name && !tn_is_digit(*name);
    for (const char *at = name; *at; at++)
        is_word &= *at == '_' || tn_is_digit(*at) || ((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z');
    put(w, "\"", !is_word);
    for (; *name; name++) {
        put(w, name, 1);
        put(w, name, *name == '"');
    }
    put_text(w, is_word ? " " : "\" ");
}

static void put_type(name_writer *w, tn_type type) {
    if (tn_type_is_interval(type)) {
        put_text(w, "INTERVAL");
        return;
    }
    if (!tn_kind_has_fields(type.kind)) {
        put_text(w, scalar_name(type).text);
        return;
    }
    put_text(w, type.kind == TN_STRUCT ? "STRUCT(" : type.kind == TN_MAP ? "MAP(" : "");
    for (size_t i = 0; i < type.field_count; i++) {
        put_text(w, i ? ", " : "");
        if (type.kind == TN_STRUCT)
            put_field_name(w, type.fields[i].name);
        put_type(w, type.fields[i].type);
    }
    put_text(w, type.kind == TN_LIST ? "[]" : ")");
}

void tn_type_print(tn_type type, tn_buffer *out) {
    put_type(&(name_writer){.out = out}, type);
}

tn_shown tn_type_name(tn_type type) {
    name_writer w = {0};
    put_type(&w, type);
    return w.shown;
}

static tn_status with_fields(tn_arena *arena, tn_kind kind, const tn_type_field *fields,
                             size_t count, tn_type *type) {
    tn_type_field *copies;
    TN_NEW(copies, arena, count);
    for (size_t i = 0; i < count; i++) {
        copies[i] = fields[i];
        if (!(copies[i].name = tn_arena_copy(arena, tn_bytes_of(fields[i].name))))
            return TN_FAILED;
        const char *owner = fields[i].struct_name;
        if (owner && !(copies[i].struct_name = tn_arena_copy(arena, tn_bytes_of(owner))))
            return TN_FAILED;
    }
    *type = (tn_type){.kind = kind, .field_count = (uint16_t)count, .fields = copies};
    return TN_OK;
}

tn_status tn_type_list(tn_arena *arena, tn_type item, tn_type *list) {
    return with_fields(arena, TN_LIST, &(tn_type_field){.name = "element", .type = item}, 1, list);
}

tn_status tn_type_map(tn_arena *arena, tn_type key, tn_type value, tn_type *map) {
    const tn_type_field fields[] = {{.name = "key", .type = key, .is_required = true},
                                    {.name = "value", .type = value}};
    return with_fields(arena, TN_MAP, fields, 2, map);
}

tn_status tn_type_struct(tn_arena *arena, const tn_type_field *fields, size_t count,
                         tn_type *type) {
    if (count > TN_MOST_COLUMNS)
        return tn_fail(arena->cx, "a struct has more than %d fields", TN_MOST_COLUMNS);
    return with_fields(arena, TN_STRUCT, fields, count, type);
}

tn_status tn_type_keep(tn_type *type, tn_arena *arena) {
    if (!tn_kind_has_fields(type->kind))
        return TN_OK;
    const uint16_t subtype = type->subtype;
    TN_TRY(with_fields(arena, type->kind, type->fields, type->field_count, type));
    type->subtype = subtype;
    for (size_t i = 0; i < type->field_count; i++)
        TN_TRY(tn_type_keep((tn_type *)&type->fields[i].type, arena));
    return TN_OK;
}

size_t tn_type_find_field(tn_type type, tn_bytes name) {
    size_t found = TN_NO_FIELD;
    for (size_t i = 0; i < type.field_count; i++) {
        tn_bytes own = tn_bytes_of(type.fields[i].name);
        if (tn_bytes_equal(own, name))
            return i;
        if (found == TN_NO_FIELD && tn_same_name(own, name))
            found = i;
    }
    return found;
}

bool tn_type_identical(tn_type a, tn_type b) {
    bool are = a.kind == b.kind && a.precision == b.precision && a.scale == b.scale &&
               a.subtype == b.subtype && a.field_count == b.field_count;
    for (size_t i = 0; are && a.fields != b.fields && i < a.field_count; i++)
        are = a.fields[i].is_required == b.fields[i].is_required &&
              (a.kind != TN_STRUCT || !strcmp(a.fields[i].name, b.fields[i].name)) &&
              tn_type_identical(a.fields[i].type, b.fields[i].type);
    return are;
}

bool tn_type_equal(tn_type a, tn_type b) {
    if (a.kind != b.kind || a.scale != b.scale || a.field_count != b.field_count ||
        (a.kind == TN_DECIMAL && a.precision != b.precision))
        return false;
    for (size_t i = 0; a.fields != b.fields && i < a.field_count; i++)
        if ((a.kind == TN_STRUCT && strcmp(a.fields[i].name, b.fields[i].name) != 0) ||
            !tn_type_equal(a.fields[i].type, b.fields[i].type))
            return false;
    return true;
}
