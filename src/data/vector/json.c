#include "data/vector/json.h"

#include "data/batch.h"
#include "data/cast.h"
#include "data/json/encode.h"
#include "data/json/escapes.h"
#include "data/json/nested.h"
#include "data/json/syntax.h"
#include "data/print.h"

typedef struct {
    tn_arena *arena;
    tn_buffer out, name;
    size_t limit;
    tn_value fault; /* of the row at hand */
} printer;

static tn_value fault_of(tn_arena *arena, const char *message) {
    const char *copy = tn_arena_copy(arena, tn_bytes_of(message));
    return copy ? tn_value_of_bytes(TN_FAULT, tn_bytes_of(copy)) : (tn_value){0};
}

static void put_cell(printer *p, const tn_value *cell) {
    if (cell->kind == TN_FAULT)
        p->fault = *cell;
    else if (!tn_json_put_value(&p->out, cell))
        p->fault = fault_of(p->arena, "a list, struct or map holds text that is not UTF-8");
}

static void put_name(printer *p, const tn_value *name) {
    tn_value text = tn_value_of_bytes(name->kind == TN_FAULT ? TN_FAULT : TN_STRING,
                                      tn_value_text(name, &p->name));
    put_cell(p, text.size ? &text : &(tn_value){.data = "", .kind = TN_STRING});
    tn_buffer_put(&p->out, ':');
}

static tn_status put_row(printer *p, const tn_vector *vector, size_t row);

static tn_status put_struct(printer *p, const tn_vector *vector, size_t row) {
    tn_buffer_put(&p->out, '{');
    for (size_t i = 0; i < vector->type.field_count; i++) {
        if (i)
            tn_buffer_put(&p->out, ',');
        p->name.size = 0; /* a copy is padded */
        tn_buffer_append(&p->name, vector->type.fields[i].name,
                         strlen(vector->type.fields[i].name));
        tn_value name = tn_value_of_bytes(TN_STRING, tn_buffer_view(&p->name));
        put_name(p, &name);
        TN_TRY(put_row(p, &vector->children[i], row));
    }
    tn_buffer_put(&p->out, '}');
    return TN_OK;
}

static tn_status put_items(printer *p, const tn_vector *vector, size_t row) {
    bool is_map = vector->type.kind == TN_MAP;
    tn_buffer_put(&p->out, is_map ? '{' : '[');
    for (size_t at = vector->offsets[row]; at < vector->offsets[row + 1]; at++) {
        if (at > vector->offsets[row])
            tn_buffer_put(&p->out, ',');
        if (is_map) {
            tn_value key;
            TN_TRY(tn_vector_value(&vector->children[TN_MAP_KEYS], at, p->arena, &key));
            put_name(p, &key);
        }
        TN_TRY(put_row(p, &vector->children[is_map], at));
    }
    tn_buffer_put(&p->out, is_map ? '}' : ']');
    return TN_OK;
}

static tn_status put_row(printer *p, const tn_vector *vector, size_t row) {
    if (p->out.size > p->limit && !p->fault.kind)
        p->fault = fault_of(p->arena,
                            "a list, struct or map is over the limit for one record; see --memory");
    if (p->fault.kind)
        return TN_OK;
    if (vector->encoding == TN_FLAT && tn_kind_has_fields(vector->type.kind) &&
        tn_is_valid(vector->validity, row))
        return vector->type.kind == TN_STRUCT ? put_struct(p, vector, row)
                                              : put_items(p, vector, row);
    tn_value cell = {0};
    if (tn_is_valid(vector->validity, row))
        TN_TRY(tn_vector_value(vector, row, p->arena, &cell));
    put_cell(p, &cell);
    return TN_OK;
}

static tn_status print_cell(printer *p, const tn_vector *vector, size_t row, tn_value *cell) {
    *cell = p->fault = (tn_value){0};
    if (!tn_is_valid(vector->validity, row))
        return TN_OK;
    p->out.size = 0;
    TN_TRY(put_row(p, vector, row));
    *cell = p->fault.kind ? p->fault : tn_value_of_bytes(TN_NESTED, tn_buffer_view(&p->out));
    if (cell->size >= TN_GIANT_RECORD)
        tn_note_giant_record(p->arena->cx, cell->size);
    return tn_value_keep(cell, p->arena);
}

tn_status tn_vector_to_json(const tn_vector *vector, const tn_index *selection, size_t count,
                            tn_arena *arena, tn_value *cells) {
    printer p = {.arena = arena, .limit = tn_record_limit(arena->cx)};
    tn_buffer_init(&p.out, arena->cx);
    tn_buffer_init(&p.name, arena->cx);
    tn_status status = TN_OK;
    for (size_t i = 0; i < count && status == TN_OK; i++)
        status = print_cell(&p, vector, tn_selected(selection, i), &cells[i]);
    tn_buffer_release(&p.out);
    tn_buffer_release(&p.name);
    return status == TN_OK ? tn_check(arena->cx) : status;
}

static tn_bytes inside_of(const tn_value *cell) {
    return cell->kind == TN_NULL ? (tn_bytes){0} : (tn_bytes){cell->data + 1, cell->size - 2};
}

/* A key that is itself nested is held as a string of its JSON. */
static tn_status read_nested_key(tn_value *key, tn_arena *arena) {
    char *json = tn_arena_copy(arena, tn_value_bytes(key));
    if (!json)
        return TN_FAILED;
    tn_json_parser parser = {0};
    tn_json_token token;
    if (tn_json_parse_value(&parser, json, 0, &token) == json + key->size &&
        token.kind == TN_NESTED)
        *key = tn_value_of_bytes(TN_NESTED, (tn_bytes){json, tn_json_compact(token.text, json)});
    return TN_OK;
}

/* Reads a part as the JSON reader gave it as a cell of its type. */
static tn_status read_part(tn_value *part, tn_type type, tn_arena *arena) {
    if (part->kind == TN_NULL || type.kind == TN_TEXT || type.kind == TN_ANY)
        return TN_OK;
    bool fits;
    if (tn_kind_has_fields(type.kind))
        fits = part->kind == TN_NESTED && (part->data[0] == '[') == (type.kind == TN_LIST);
    else if (type.kind == TN_BINARY)
        fits = tn_base64_parse(tn_value_bytes(part), arena, part);
    else if (type.kind == TN_INTEGER) /* a computed one may be wide */
        fits = tn_value_cast(part, (tn_type){.kind = TN_DECIMAL}, arena, part);
    else
        fits = type.kind == TN_NESTED || tn_value_cast(part, type, arena, part);
    if (!fits)
        *part = fault_of(arena, tn_cast_complaint(part, type, &(tn_complaint_room){0}).data);
    return tn_check(arena->cx);
}

static tn_status parse_members(tn_bytes members, size_t row, size_t *exact_in, tn_arena *arena,
                               tn_vector *vector) {
    const tn_type type = vector->type;
    for (size_t i = 0; members.size; i++) {
        tn_value name, part;
        TN_TRY(tn_json_take(&members, arena, &name));
        TN_TRY(tn_json_take(&members, arena, &part));
        tn_bytes text = tn_value_bytes(&name);
        bool is_in_place =
            i < type.field_count && tn_bytes_equal(tn_bytes_of(type.fields[i].name), text);
        size_t field = is_in_place ? i : tn_type_find_field(type, text);
        if (field == TN_NO_FIELD || exact_in[field] == row + 1)
            continue;
        if (is_in_place || tn_bytes_equal(tn_bytes_of(type.fields[field].name), text))
            exact_in[field] = row + 1;
        vector->children[field].cells[row] = part;
    }
    return TN_OK;
}

static tn_status parse_structs(const tn_value *cells, tn_arena *arena, tn_vector *vector) {
    for (size_t i = 0; i < vector->type.field_count; i++) {
        tn_value *parts;
        TN_NEW(parts, arena, vector->count);
        vector->children[i] = tn_vector_of_cells(parts, vector->count);
    }
    size_t *exact_in; /* the last row, from 1, that had each field under exactly its name */
    TN_NEW(exact_in, arena, vector->type.field_count);
    for (size_t row = 0; row < vector->count; row++)
        TN_TRY(parse_members(inside_of(&cells[row]), row, exact_in, arena, vector));
    return TN_OK;
}

static tn_status parse_lists(const tn_value *cells, tn_arena *arena, tn_vector *vector) {
    size_t width = vector->type.field_count;
    for (size_t i = 0; i < width; i++)
        vector->children[i] = tn_vector_of_cells(NULL, 0);
    vector->offsets[0] = 0;
    for (size_t row = 0; row < vector->count; row++) {
        for (tn_bytes items = inside_of(&cells[row]); items.size;)
            for (tn_vector *child = vector->children; child < vector->children + width; child++) {
                tn_value part;
                TN_TRY(tn_json_take(&items, arena, &part));
                TN_APPEND(arena, child->cells, child->count, part);
            }
        vector->offsets[row + 1] = (uint32_t)vector->children->count;
    }
    return TN_OK;
}

tn_status tn_vector_from_json(const tn_value *cells, size_t count, tn_type type, tn_arena *arena,
                              tn_vector *vector, bool *fits) {
    *fits = true;
    for (const tn_value *cell = cells; cell < cells + count; cell++)
        *fits &= cell->kind == TN_NULL ||
                 (cell->kind == TN_NESTED && (cell->data[0] == '[') == (type.kind == TN_LIST));
    if (!*fits)
        return TN_OK;
    TN_TRY(tn_vector_init(vector, arena, type, count));
    TN_TRY((type.kind == TN_STRUCT ? parse_structs : parse_lists)(cells, arena, vector));
    for (size_t i = 0; i < type.field_count; i++) {
        tn_vector *child = &vector->children[i];
        bool is_key = type.kind == TN_MAP && i == TN_MAP_KEYS;
        for (size_t at = 0; at < child->count; at++) {
            if (is_key && tn_kind_has_fields(type.fields[i].type.kind))
                TN_TRY(read_nested_key(&child->cells[at], arena));
            TN_TRY(read_part(&child->cells[at], type.fields[i].type, arena));
        }
        TN_TRY(tn_vector_flatten(child, type.fields[i].type, arena, child));
    }
    return TN_OK;
}
