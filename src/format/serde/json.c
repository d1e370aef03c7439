/* The JSON SerDes, and Pig's JsonLoader: an object on each line. Hive matches members to fields by
 * name, in any letter case; Pig takes them in order. A value that is not of its type is NULL. */
#include "data/calendar.h"
#include "data/json/escapes.h"
#include "data/json/syntax.h"
#include "data/real.h"
#include "format/serde/fields.h"
#include "format/serde/rows.h"
#include "format/serde/scalars.h"

typedef struct {
    tn_row_decoder base;
    tn_type row;     /* a struct of the columns */
    bool *is_wanted; /* for each column */
    bool skips_malformed, minds_case, reads_dots_as_underscores;
    tn_property *mappings; /* from a field's name, at any depth, to its member's */
    size_t mapping_count;
    tn_json_parser parser;
} json_decoder;

/* The calls that take `at` move it past a value. They set it to NULL if that is malformed. */
static tn_status append_value(json_decoder *d, const char **at, size_t depth,
                              tn_vector_builder *builder);

/* The text lies in a copy of the record, so it is decoded in place. */
static tn_bytes text_of(const tn_json_token *token) {
    tn_bytes text = token->text;
    if (token->is_loose && token->kind == TN_TEXT)
        text.size = tn_json_unescape(text, (char *)text.data);
    else if (token->is_loose && token->kind == TN_NESTED)
        text.size = tn_json_compact(text, (char *)text.data);
    return text;
}

/* The OpenX SerDe takes a number for seconds since 1970, or with 13 digits for milliseconds. */
static tn_value instant_of_number(tn_bytes text, tn_type type, tn_arena *arena) {
    const bool is_millis = text.size >= 13 && !memchr(text.data, '.', text.size);
    const tn_type ticks = {.kind = TN_DECIMAL, .precision = 18, .scale = is_millis ? 3 : 6};
    tn_value value = tn_hive_parse_scalar(NULL, text, ticks, arena);
    if (value.kind != TN_NULL)
        value = (tn_value){.integer = value.integer, .kind = type.kind, .scale = TN_MICROSECONDS};
    return value;
}

static tn_value convert(const json_decoder *d, const tn_json_token *token, tn_type type,
                        tn_arena *arena) {
    const tn_text_form *form = &d->base.form;
    if (token->kind == TN_NULL)
        return (tn_value){0};
    const tn_bytes text = text_of(token);
    if (type.kind == TN_STRING)
        return tn_string_of_type(text, type);
    if (tn_text_form_is_pig(form) ||
        (type.kind == TN_INTEGER && token->kind == TN_JSON_NUMBER &&
         (memchr(text.data, 'e', text.size) || memchr(text.data, 'E', text.size))))
        return tn_pig_parse_scalar(text, type, arena);
    if (token->kind == TN_JSON_NUMBER && type.kind == TN_LOCAL_TIMESTAMP &&
        form->serde == TN_SERDE_OPENX_JSON)
        return instant_of_number(text, type, arena);
    return tn_hive_parse_scalar(form, text, type, arena);
}

/* Moves past an opening bracket or a comma, and gives whether a part follows. */
static bool has_part(json_decoder *d, const char **at, char closer, bool is_first) {
    if (!*at)
        return false;
    *at = tn_json_skip_space(&d->parser, *at + is_first);
    const char next = **at;
    if (next == closer || (!is_first && next == ',')) {
        ++*at;
        return next == ',';
    }
    if (!is_first)
        *at = tn_json_refuse(&d->parser, *at, "expected a comma or a closing bracket, not");
    return is_first;
}

static bool take_name(json_decoder *d, const char **at, tn_bytes *name) {
    tn_json_token token;
    if ((*at = tn_json_parse_name(&d->parser, *at, &token))) {
        token.kind = TN_TEXT;
        *name = text_of(&token);
    }
    return *at;
}

static bool names_match(const json_decoder *d, const char *field, tn_bytes name) {
    for (size_t i = 0; i < name.size; i++) {
        const char byte =
            (char)(d->reads_dots_as_underscores && name.data[i] == '.' ? '_' : name.data[i]);
        const bool is_letter = (unsigned)((byte | 0x20) - 'a') < 26;
        if (!field[i] ||
            (field[i] != byte && (d->minds_case || !is_letter || field[i] != (byte ^ 0x20))))
            return false;
    }
    return !field[name.size];
}

static const char *member_of(const json_decoder *d, const char *field) {
    for (size_t i = d->mapping_count; i--;)
        if (strcasecmp(d->mappings[i].key, field) == 0)
            return d->mappings[i].value.data;
    return field;
}

/* Members mostly come in the order of the fields, so the search starts at `guess`. */
static size_t find_field(const json_decoder *d, tn_type type, tn_bytes name, size_t guess) {
    if (tn_text_form_is_pig(&d->base.form))
        return guess < type.field_count ? guess : TN_NO_FIELD;
    for (size_t i = 0; i < type.field_count; i++, guess++) {
        guess = guess < type.field_count ? guess : 0;
        if (names_match(d, member_of(d, type.fields[guess].name), name))
            return guess;
    }
    return TN_NO_FIELD;
}

/* Appends a value to each of the fields that is wanted. Of two members, the later counts. */
static tn_status append_members(json_decoder *d, const char **at, size_t depth,
                                tn_vector_builder *record, const bool *is_wanted) {
    const size_t row = record->count;
    size_t next = 0;
    tn_bytes name;
    for (bool is_first = true; has_part(d, at, '}', is_first) && take_name(d, at, &name);
         is_first = false) {
        const size_t field = find_field(d, record->type, name, next);
        next = field == TN_NO_FIELD ? next : field + 1;
        if (field == TN_NO_FIELD || (is_wanted && !is_wanted[field])) {
            *at = tn_json_parse_quickly(&d->parser, *at, depth + 1, &(tn_json_token){0});
            continue;
        }
        if (record->children[field].count > row)
            tn_vector_builder_truncate(&record->children[field], row);
        TN_TRY(append_value(d, at, depth + 1, &record->children[field]));
    }
    for (size_t i = 0; i < record->type.field_count; i++)
        if (record->children[i].count == row && (!is_wanted || is_wanted[i]))
            TN_TRY(tn_vector_append_null(&record->children[i]));
    return TN_OK;
}

static tn_status append_entries(json_decoder *d, const char **at, size_t depth,
                                tn_vector_builder *map) {
    tn_vector_builder *keys = &map->children[TN_MAP_KEYS];
    const bool lowers = d->base.form.serde == TN_SERDE_OPENX_JSON && !d->minds_case;
    tn_bytes name;
    for (bool is_first = true; has_part(d, at, '}', is_first) && take_name(d, at, &name);
         is_first = false) {
        for (char *byte = (char *)name.data; lowers && byte < name.data + name.size; byte++)
            *byte = (char)(*byte >= 'A' && *byte <= 'Z' ? *byte | 0x20 : *byte);
        const tn_value key = tn_hive_parse_scalar(NULL, name, keys->type, map->arena);
        TN_TRY(key.kind == TN_NULL ? tn_vector_append_null(keys) : tn_vector_append(keys, key));
        TN_TRY(append_value(d, at, depth + 1, &map->children[TN_MAP_VALUES]));
    }
    return tn_append_map(map, true);
}

static tn_status append_value(json_decoder *d, const char **at, size_t depth,
                              tn_vector_builder *builder) {
    const tn_kind kind = builder->type.kind;
    const char first = *(*at = tn_json_skip_space(&d->parser, *at));
    if (kind == TN_MAP && first == '{')
        return append_entries(d, at, depth, builder);
    if (kind == TN_STRUCT && first == '{') {
        TN_TRY(append_members(d, at, depth, builder, NULL));
    } else if (kind == TN_LIST && first == '[') {
        for (bool is_first = true; has_part(d, at, ']', is_first); is_first = false)
            TN_TRY(append_value(d, at, depth + 1, builder->children));
    } else if (kind == TN_LIST && first != 'n' && d->base.form.serde == TN_SERDE_OPENX_JSON) {
        TN_TRY(append_value(d, at, depth, builder->children)); /* a list of one */
    } else {
        tn_json_token token;
        *at = tn_json_parse_quickly(&d->parser, *at, depth, &token);
        return !*at || tn_kind_has_fields(kind)
                   ? tn_vector_append_null(builder)
                   : tn_vector_append(builder, convert(d, &token, builder->type, builder->arena));
    }
    return tn_vector_append_nested(builder);
}

/* A blank line is a row of NULLs. */
static tn_status append_record(json_decoder *d, tn_bytes record, tn_vector_builder *rows) {
    const char *at = tn_arena_copy(rows->arena, record);
    if (!at)
        return TN_FAILED;
    const char *end = at + record.size;
    d->parser = (tn_json_parser){.spans_lines = true};
    at = tn_json_skip_space(&d->parser, at);
    const bool is_blank = at == end;
    if (*at == '{')
        TN_TRY(append_members(d, &at, 0, rows, d->is_wanted));
    else if (!is_blank)
        at = tn_json_refuse(&d->parser, at, "expected an object, not");
    if (!at && !d->skips_malformed) {
        const tn_bytes rest = {d->parser.fault, (size_t)(end - d->parser.fault)};
        d->base.problem = tn_arena_printf(
            rows->arena, "the JSON is malformed: %s %s%s", d->parser.problem,
            rest.size ? tn_show(rest).text : "the end of the line",
            d->base.form.serde == TN_SERDE_OPENX_JSON
                ? "; to read such lines as NULLs, set the property ignore.malformed.json to true"
                : "");
    }
    for (size_t c = 0; (!at || is_blank) && c < rows->type.field_count; c++) {
        tn_vector_builder_truncate(&rows->children[c], rows->count);
        TN_TRY(d->is_wanted[c] ? tn_vector_append_null(&rows->children[c]) : TN_OK);
    }
    rows->count++;
    return TN_OK;
}

static tn_status decode(tn_row_decoder *base, const tn_value *records, size_t count,
                        tn_arena *arena, tn_vector *columns) {
    json_decoder *d = TN_OWNER(base, json_decoder, base);
    tn_vector_builder rows; /* only its count and its children are used */
    TN_TRY(tn_vector_builder_init(&rows, arena, d->row));
    for (size_t i = 0; i < count && !base->problem; i++)
        TN_TRY(append_record(d, tn_value_bytes(&records[base->bad = i]), &rows));
    for (size_t p = 0; p < base->projected_count && !base->problem; p++)
        if (base->projection[p].kind == TN_SCAN_COLUMN)
            TN_TRY(tn_vector_build(&rows.children[base->projection[p].column], &columns[p]));
    return tn_check(arena->cx);
}

tn_status tn_json_decoder_new(tn_arena *arena, tn_row_decoder **decoder) {
    json_decoder *d;
    TN_NEW(d, arena, 1);
    d->base = **decoder;
    d->base.decode = decode;
    *decoder = &d->base;
    const tn_schema *columns = &d->base.table->columns;
    const tn_storage *storage = &d->base.table->storage;
    tn_type_field *fields;
    TN_NEW(fields, arena, columns->count);
    TN_NEW(d->is_wanted, arena, columns->count);
    for (size_t c = 0; c < columns->count; c++)
        fields[c] =
            (tn_type_field){.name = columns->columns[c].name, .type = columns->columns[c].type};
    d->row = (tn_type){TN_STRUCT, .field_count = (uint16_t)columns->count, .fields = fields};
    for (size_t p = 0; p < d->base.projected_count; p++)
        if (d->base.projection[p].kind == TN_SCAN_COLUMN)
            d->is_wanted[d->base.projection[p].column] = true;
    d->skips_malformed = storage->serde == TN_SERDE_PIG_JSON;
    if (storage->serde != TN_SERDE_OPENX_JSON)
        return TN_OK;
    d->skips_malformed = tn_storage_flag(storage, "ignore.malformed.json", false);
    d->minds_case = !tn_storage_flag(storage, "case.insensitive", true);
    d->reads_dots_as_underscores = tn_storage_flag(storage, "dots.in.keys", false);
    const size_t prefix = strlen("mapping.");
    for (size_t i = 0; i < storage->property_count; i++) {
        const tn_property property = storage->properties[i];
        if (strncmp(property.key, "mapping.", prefix) == 0)
            TN_APPEND(arena, d->mappings, d->mapping_count,
                      (tn_property){property.key + prefix, property.value});
    }
    return TN_OK;
}
