/* From an ArrowSchema to fields and types. An extension type is read as its storage, except that a
 * UUID is text, as it is in other formats. */
#include "format/arrow/fields.h"

#include <stdlib.h>

#include "data/interval.h"

enum { MOST_PRECISION = 76, MOST_SCALE = 1000 };

static const struct {
    const char *format;
    tn_arrow_layout layout;
    size_t width;
    tn_type type;
} plain_formats[] = {
    {"n", TN_ARROW_NULL, 0, {.kind = TN_NULL}},
    {"b", TN_ARROW_BOOLEAN, 0, {.kind = TN_BOOLEAN}},
    {"c", TN_ARROW_SIGNED, 1, {TN_INTEGER, .subtype = TN_INT8}},
    {"s", TN_ARROW_SIGNED, 2, {TN_INTEGER, .subtype = TN_INT16}},
    {"i", TN_ARROW_SIGNED, 4, {TN_INTEGER, .subtype = TN_INT32}},
    {"l", TN_ARROW_SIGNED, 8, {.kind = TN_INTEGER}},
    {"C", TN_ARROW_UNSIGNED, 1, {TN_INTEGER, .subtype = TN_UINT8}},
    {"S", TN_ARROW_UNSIGNED, 2, {TN_INTEGER, .subtype = TN_UINT16}},
    {"I", TN_ARROW_UNSIGNED, 4, {TN_INTEGER, .subtype = TN_UINT32}},
    {"L", TN_ARROW_UNSIGNED, 8, {TN_DECIMAL, .precision = 20, .subtype = TN_UINT64}},
    {"_pli128", TN_ARROW_DECIMAL, 16, {TN_DECIMAL, .precision = TN_MOST_DIGITS}}, /* of Polars */
    {"_plu128", TN_ARROW_DECIMAL, 16, {TN_DECIMAL, .precision = TN_MOST_DIGITS}},
    {"e", TN_ARROW_REAL, 2, {.kind = TN_FLOAT}},
    {"f", TN_ARROW_REAL, 4, {.kind = TN_FLOAT}},
    {"g", TN_ARROW_REAL, 8, {.kind = TN_DOUBLE}},
    {"u", TN_ARROW_BYTES, 4, {.kind = TN_STRING}},
    {"U", TN_ARROW_BYTES, 8, {.kind = TN_STRING}},
    {"vu", TN_ARROW_BYTES_VIEW, 16, {.kind = TN_STRING}},
    {"z", TN_ARROW_BYTES, 4, {.kind = TN_BINARY}},
    {"Z", TN_ARROW_BYTES, 8, {.kind = TN_BINARY}},
    {"vz", TN_ARROW_BYTES_VIEW, 16, {.kind = TN_BINARY}},
    {"tdD", TN_ARROW_SIGNED, 4, {.kind = TN_DATE}},
    {"tdm", TN_ARROW_DATE64, 8, {.kind = TN_DATE}},
    {"tts", TN_ARROW_SIGNED, 4, {.kind = TN_TIME}},
    {"ttm", TN_ARROW_SIGNED, 4, {TN_TIME, .scale = 3}},
    {"ttu", TN_ARROW_SIGNED, 8, {TN_TIME, .scale = 6}},
    {"ttn", TN_ARROW_SIGNED, 8, {TN_TIME, .scale = 9}},
    {"tiM", TN_ARROW_INTERVAL, 4, {0}},
    {"tiD", TN_ARROW_INTERVAL, 8, {0}},
    {"tin", TN_ARROW_INTERVAL, 16, {0}},
    {"+s", TN_ARROW_STRUCT, 0, {0}},
    {"+l", TN_ARROW_LIST, 4, {0}},
    {"+L", TN_ARROW_LIST, 8, {0}},
    {"+m", TN_ARROW_LIST, 4, {.kind = TN_MAP}},
    {"+vl", TN_ARROW_LIST_VIEW, 4, {0}},
    {"+vL", TN_ARROW_LIST_VIEW, 8, {0}},
    {"+r", TN_ARROW_RUNS, 0, {0}},
};

/* Reads up to `most` numbers with commas between. Gives how many, or 0 if there is anything else.
 */
static size_t parse_numbers(const char *text, long *numbers, size_t most) {
    for (size_t count = 0; count < most; text++) {
        char *end;
        numbers[count] = strtol(text, &end, 10);
        if (end == text || numbers[count] < -INT32_MAX || numbers[count] > INT32_MAX)
            return 0;
        count++;
        if (*(text = end) != ',')
            return *text ? 0 : count;
    }
    return 0;
}

/* Past 38 digits it is text that has every digit, as in Parquet. */
static void parse_decimal(const char *text, tn_arrow_field *field) {
    long numbers[] = {0, 0, 128};
    if (parse_numbers(text, numbers, 3) < 2)
        return;
    const long precision = numbers[0], scale = numbers[1], bits = numbers[2];
    if (precision < 1 || precision > MOST_PRECISION || labs(scale) > MOST_SCALE ||
        (bits != 32 && bits != 64 && bits != 128 && bits != 256))
        return;
    const long digits = scale < 0 ? precision - scale : scale > precision ? scale : precision;
    field->layout = TN_ARROW_DECIMAL;
    field->width = (size_t)bits / 8;
    field->scale = (int)scale;
    field->type = digits > TN_MOST_DIGITS
                      ? (tn_type){.kind = TN_STRING}
                      : (tn_type){TN_DECIMAL, (int)digits, .scale = scale < 0 ? 0 : (int)scale};
}

/* `ts?:ZONE` and `tD?`. */
static void parse_with_unit(const char *format, tn_arrow_field *field) {
    static const char units[] = "smun";
    const char *unit = format[2] ? strchr(units, format[2]) : NULL;
    if (!unit)
        return;
    field->width = 8;
    field->scale = 3 * (int)(unit - units);
    if (format[1] == 'D' && !format[3]) {
        field->layout = TN_ARROW_DURATION;
        field->type = tn_interval_type;
        field->type.subtype = TN_FIXED; /* it has no months, and so is written as a duration */
    } else if (format[1] == 's' && format[3] == ':') {
        field->layout = TN_ARROW_SIGNED;
        field->type =
            (tn_type){format[4] ? TN_TIMESTAMP : TN_LOCAL_TIMESTAMP, .scale = field->scale};
    }
}

/* Leaves the layout TN_ARROW_REFUSED if the format is not known. */
static void parse_format(const char *format, tn_arrow_field *field) {
    for (size_t i = 0; i < TN_COUNT(plain_formats); i++) {
        if (strcmp(format, plain_formats[i].format) != 0)
            continue;
        field->layout = plain_formats[i].layout;
        field->width = plain_formats[i].width;
        field->type = field->layout == TN_ARROW_INTERVAL ? tn_interval_type : plain_formats[i].type;
        field->is_unsigned = field->layout == TN_ARROW_UNSIGNED || strcmp(format, "_plu128") == 0;
        return;
    }
    long size;
    const bool is_list = strncmp(format, "+w:", 3) == 0;
    if (is_list || strncmp(format, "w:", 2) == 0) {
        if (!parse_numbers(format + 2 + is_list, &size, 1) || size < 0)
            return;
        field->layout = is_list ? TN_ARROW_FIXED_LIST : TN_ARROW_FIXED_BYTES;
        field->width = (size_t)size;
        field->type = (tn_type){TN_BINARY, (int)size, .subtype = size ? TN_FIXED : TN_PLAIN};
    } else if (strncmp(format, "d:", 2) == 0) {
        parse_decimal(format + 2, field);
    } else if (format[0] == 't' && format[1]) {
        parse_with_unit(format, field);
    }
}

static bool is_integer(const tn_arrow_field *field) {
    return field->layout == TN_ARROW_UNSIGNED ||
           (field->layout == TN_ARROW_SIGNED && field->type.kind == TN_INTEGER);
}

static tn_status take_name(tn_context *cx, const char *source, const struct ArrowSchema *from,
                           const char **name) {
    const tn_bytes text = tn_bytes_of(*name = from && from->name ? from->name : "");
    return tn_utf8_prefix(text) == text.size
               ? TN_OK
               : tn_fail(cx, "%s: the name %s is not UTF-8", source, tn_show(text).text);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const tn_type_field *)a)->name, ((const tn_type_field *)b)->name);
}

static tn_status type_struct(tn_arena *arena, const struct ArrowSchema *from,
                             tn_arrow_field *field) {
    const size_t count = field->child_count;
    tn_type_field *fields;
    TN_NEW(fields, arena, count);
    for (size_t i = 0; i < count; i++) {
        TN_TRY(take_name(arena->cx, field->source, from->children[i], &fields[i].name));
        fields[i].type = field->children[i].type;
    }
    TN_TRY(tn_type_struct(arena, fields, count, &field->type));
    qsort(fields, count, sizeof *fields, compare_names);
    for (size_t i = 1; i < count; i++)
        if (compare_names(&fields[i - 1], &fields[i]) == 0)
            field->refusal = "a struct with two fields of one name";
    return TN_OK;
}

static tn_status type_by_children(tn_arena *arena, const struct ArrowSchema *from,
                                  tn_arrow_field *field) {
    const tn_arrow_field *child = field->children;
    if (field->layout == TN_ARROW_STRUCT)
        return type_struct(arena, from, field);
    if (field->child_count != 1U + (field->layout == TN_ARROW_RUNS))
        return tn_arrow_malformed(arena->cx, field, "its type has the wrong number of children");
    if (field->layout == TN_ARROW_RUNS && (!is_integer(child) || child->is_unsigned))
        return tn_arrow_malformed(arena->cx, field, "its run ends are not signed integers");
    if (field->layout == TN_ARROW_RUNS || field->layout == TN_ARROW_DICTIONARY) {
        field->type = child[field->child_count - 1].type;
        return TN_OK;
    }
    if (field->type.kind != TN_MAP)
        return tn_type_list(arena, child->type, &field->type);
    if (child->layout != TN_ARROW_STRUCT || child->child_count != 2)
        return tn_arrow_malformed(arena->cx, field, "the entries of its map are not pairs");
    return tn_type_map(arena, child->children[0].type, child->children[1].type, &field->type);
}

/* Metadata is a count of pairs, and then each key and value after its size. */
static tn_bytes take_metadata_text(const char **at) {
    const tn_bytes text = {*at + sizeof(int32_t), (size_t)tn_arrow_load(*at, sizeof(int32_t), 0)};
    *at = text.data + text.size;
    return text;
}

static bool is_extension(const struct ArrowSchema *from, const char *name) {
    if (!from->metadata)
        return false;
    const char *at = from->metadata + sizeof(int32_t);
    for (int64_t pairs = tn_arrow_load(from->metadata, sizeof(int32_t), 0); pairs > 0; pairs--) {
        const tn_bytes key = take_metadata_text(&at), value = take_metadata_text(&at);
        if (tn_bytes_equal(key, tn_bytes_of(TN_ARROW_EXTENSION_KEY)))
            return tn_bytes_equal(value, tn_bytes_of(name));
    }
    return false;
}

/* `field` has its source and column. */
static tn_status import_field(tn_arena *arena, const struct ArrowSchema *from, size_t depth,
                              tn_arrow_field *field) {
    if (!from || !from->format || from->n_children < 0 || (from->n_children && !from->children))
        return tn_arrow_malformed(arena->cx, field, "its schema is incomplete");
    if (depth >= TN_MOST_DEPTH)
        return tn_arrow_fail(arena->cx, field, "is nested more than %d deep", TN_MOST_DEPTH);
    parse_format(from->format, field);
    if (strcmp(from->format, "w:16") == 0 && is_extension(from, "arrow.uuid"))
        field->type = (tn_type){TN_STRING, .subtype = TN_UUID};
    if (field->layout == TN_ARROW_REFUSED) {
        field->type = (tn_type){.kind = TN_BINARY};
        field->refusal = strncmp(from->format, "+u", 2) == 0
                             ? "a union"
                             : tn_arena_printf(arena, "the Arrow format %s",
                                               tn_show(tn_bytes_of(from->format)).text);
        return tn_check(arena->cx);
    }
    if (from->dictionary && !is_integer(field))
        return tn_arrow_malformed(arena->cx, field, "its dictionary's indices are not integers");
    if (from->dictionary)
        field->layout = TN_ARROW_DICTIONARY;
    if (field->layout < TN_ARROW_STRUCT)
        return TN_OK;
    field->child_count = from->dictionary ? 1 : (size_t)from->n_children;
    TN_NEW(field->children, arena, field->child_count);
    for (size_t i = 0; i < field->child_count; i++) {
        tn_arrow_field *child = &field->children[i];
        *child = (tn_arrow_field){.source = field->source, .column = field->column};
        TN_TRY(import_field(arena, from->dictionary ? from->dictionary : from->children[i],
                            depth + 1, child));
        field->refusal = field->refusal ? field->refusal : child->refusal;
    }
    return type_by_children(arena, from, field);
}

tn_status tn_arrow_columns_import(tn_arena *arena, const char *source,
                                  const struct ArrowSchema *from, tn_arrow_columns *columns) {
    if (!from->format || strcmp(from->format, "+s") != 0 || from->n_children < 0 ||
        (from->n_children && !from->children))
        return tn_invalid(arena->cx, "%s is not a table: its Arrow format is %s, not a struct",
                          source, tn_show(tn_bytes_of(from->format ? from->format : "")).text);
    tn_arrow_field *record;
    TN_NEW(record, arena, 1);
    *columns = (tn_arrow_columns){.record = record};
    *record = (tn_arrow_field){TN_ARROW_STRUCT, .source = tn_arena_copy(arena, tn_bytes_of(source)),
                               .child_count = (size_t)from->n_children};
    if (!record->source)
        return TN_FAILED;
    TN_NEW(record->children, arena, record->child_count);
    for (size_t c = 0; c < record->child_count; c++) {
        tn_arrow_field *field = &record->children[c];
        field->source = record->source;
        TN_TRY(take_name(arena->cx, source, from->children[c], &field->column));
        if (!(field->column = tn_arena_copy(arena, tn_bytes_of(field->column))))
            return TN_FAILED;
        TN_TRY(import_field(arena, from->children[c], 0, field));
        TN_TRY(tn_schema_add(&columns->schema, arena,
                             (tn_column){.name = field->column, .type = field->type}));
    }
    return TN_OK;
}

bool tn_arrow_column_is_readable(const tn_arrow_columns *columns, size_t column) {
    return !columns->record->children[column].refusal;
}

tn_status tn_arrow_column_check(tn_context *cx, const tn_arrow_columns *columns, size_t column) {
    const tn_arrow_field *field = &columns->record->children[column];
    return field->refusal
               ? tn_arrow_fail(cx, field, "holds %s, which tenon cannot read; select other columns",
                               field->refusal)
               : TN_OK;
}
