/* Taking the parts of lists, structs and maps. Most results only point into the children. */
#include "data/print.h"
#include "ops/functions/nested/nested.h"

/* The rows of `child` that `picks` names, and NULL where it is. `picks` is a dictionary vector
 * without entries. */
static tn_status pick_rows(const tn_call *call, const tn_vector *child, tn_vector picks,
                           tn_vector *result) {
    const tn_type type = call->expr->type;
    *result = tn_vector_constant(type, (tn_value){0}, call->rows);
    if (!child->count || (child->encoding == TN_CONSTANT && child->constant.kind == TN_NULL))
        return TN_OK;
    tn_vector *entries;
    TN_NEW(entries, call->arena, 1);
    *entries = *child;
    if (child->encoding != TN_FLAT && child->encoding != TN_VARIANT)
        TN_TRY(tn_vector_flatten(child, type, call->arena, entries));
    *result = tn_vector_dictionary(entries, 0, picks.indices, call->rows);
    result->validity = picks.validity;
    return TN_OK;
}

static tn_status start_picks(const tn_call *call, tn_vector *picks) {
    *picks = (tn_vector){.count = call->rows};
    TN_NEW(picks->indices, call->arena, call->rows);
    TN_NEW(picks->validity, call->arena, tn_bitmap_words(call->rows));
    return TN_OK;
}

static void pick(tn_vector *picks, size_t row, size_t item) {
    picks->indices[row] = (tn_index)item;
    tn_bit_set(picks->validity, row);
}

static tn_status take_field(const tn_call *call, tn_vector *result) {
    tn_type type = call->expr->arguments[0]->type;
    const size_t field = tn_type_find_field(type, tn_value_bytes(&call->vectors[1].constant));
    tn_vector parent = *call->vectors;
    if (parent.encoding == TN_DICTIONARY && parent.entries->encoding == TN_FLAT)
        return pick_rows(call, &parent.entries->children[field], parent, result);
    if (parent.encoding == TN_FLAT) {
        *result = parent.children[field];
        return TN_OK;
    }
    type.fields += field; /* the other fields need not be parsed */
    type.field_count = 1;
    TN_TRY(tn_open_nested(&parent, type, call->arena));
    *result = *parent.children;
    return TN_OK;
}

static tn_status take_item(const tn_call *call, tn_vector *result) {
    tn_lists lists;
    tn_vector picks;
    const tn_value *positions;
    /* A dictionary, such as unnest makes of a list that it repeats, is not copied for each row. */
    const tn_vector *given = call->vectors;
    const bool is_indexed = given->encoding == TN_DICTIONARY && !given->validity &&
                            given->entries->encoding == TN_FLAT &&
                            given->entries->children->encoding == TN_FLAT;
    if (is_indexed)
        lists = (tn_lists){*given->entries, 1};
    else
        TN_TRY(tn_lists_open(&lists, call, 0));
    TN_TRY(tn_all_cells(call, &call->vectors[1], &positions));
    TN_TRY(start_picks(call, &picks));
    for (size_t row = 0; row < call->rows; row++) {
        tn_range range = tn_lists_range(&lists, is_indexed ? given->indices[row] : row);
        int64_t length = (int64_t)(range.end - range.first), at = positions[row].integer;
        if (positions[row].kind == TN_INTEGER && at && at >= -length && at <= length)
            pick(&picks, row, range.first + (size_t)(at > 0 ? at - 1 : at + length));
    }
    return pick_rows(call, lists.flat.children, picks, result);
}

/* The cells by which values are matched, among items of this type. */
static tn_status cells_to_match(const tn_call *call, const tn_vector *vector, tn_type item,
                                const tn_value **cells) {
    const bool are_untyped = item.kind == TN_TEXT && call->expr->arguments[1]->type.kind == TN_TEXT;
    if (!tn_kind_has_fields(item.kind) && !are_untyped)
        return tn_all_cells(call, vector, cells);
    tn_value *keys;
    TN_TRY(tn_sort_keys_of(vector, item, call->arena, &keys));
    *cells = keys;
    return TN_OK;
}

/* Looks for the second argument among a list's items or a map's keys. A row that finds it picks
 * it. */
static tn_status search(const tn_call *call, tn_lists *lists, tn_vector *picks) {
    const tn_value *items, *sought;
    TN_TRY(tn_lists_open(lists, call, 0));
    const tn_type item = tn_item_type(call->expr->arguments[0]);
    TN_TRY(cells_to_match(call, lists->flat.children, item, &items));
    TN_TRY(cells_to_match(call, &call->vectors[1], item, &sought));
    TN_TRY(start_picks(call, picks));
    for (size_t row = 0; row < call->rows; row++) {
        tn_range range = tn_lists_range(lists, row);
        size_t found = tn_find_item(items, range, &sought[row], call->arena->cx);
        if (found < range.end)
            pick(picks, row, found);
    }
    return TN_OK;
}

static tn_status take_value(const tn_call *call, tn_vector *result) {
    tn_lists maps;
    tn_vector picks;
    TN_TRY(search(call, &maps, &picks));
    return pick_rows(call, &maps.flat.children[TN_MAP_VALUES], picks, result);
}

static tn_status refuse_field(tn_builder *b, const tn_expr *parent, const tn_expr *name) {
    tn_schema known = {0};
    for (size_t i = 0; i < parent->type.field_count; i++)
        TN_TRY(tn_schema_add(&known, b->arena, (tn_column){.name = parent->type.fields[i].name}));
    const char *wanted = tn_arena_copy(b->arena, tn_value_bytes(&name->literal));
    if (!wanted)
        return TN_FAILED;
    return tn_complain(b, "%.60s has no field %.60s; %.110s",
                       tn_expr_show(parent, b->arena->cx).text, tn_show(tn_bytes_of(wanted)).text,
                       tn_schema_suggest(&known, wanted).text);
}

static tn_status stand_for_null(tn_call_draft *draft) {
    tn_context *cx = draft->builder->arena->cx;
    tn_notice(cx, TN_WARNING, "%s has no field %s; check its name",
              tn_expr_show(draft->arguments[0], cx).text,
              tn_value_show(&draft->arguments[1]->literal).text);
    return tn_expr_literal(draft->builder, (tn_value){0}, &draft->instead);
}

tn_status tn_bind_subscript(tn_call_draft *draft, bool is_required) {
    static const tn_function of_struct = {"field", .vector = take_field},
                             of_list = {"field", .vector = take_item},
                             of_map = {"field", .vector = take_value};
    tn_builder *b = draft->builder;
    const tn_expr **x = draft->arguments;
    const tn_type type = x[0]->type;
    size_t field = type.kind == TN_MAP ? TN_MAP_VALUES : 0;
    if (type.kind == TN_STRUCT) {
        if ((field = tn_type_find_field(type, tn_value_bytes(&x[1]->literal))) == TN_NO_FIELD)
            return is_required ? refuse_field(b, x[0], x[1]) : stand_for_null(draft);
    } else {
        TN_TRY(type.kind == TN_MAP ? tn_expr_as_sought(b, &x[0], &x[1])
                                   : tn_expr_coerce(b, "the position in a list", 'i', &x[1]));
    }
    draft->call.function = type.kind == TN_STRUCT ? &of_struct
                           : type.kind == TN_MAP  ? &of_map
                                                  : &of_list;
    draft->call.type = type.fields[field].type;
    draft->call.traits.profile = x[0]->traits.profile;
    return TN_OK;
}

static tn_status bind_extract(tn_call_draft *draft) {
    return tn_expr_call(draft->builder, "field", draft->arguments, 2, &draft->instead);
}

static tn_status count_items(const tn_call *call, tn_vector *result) {
    tn_lists lists;
    TN_TRY(tn_lists_open(&lists, call, 0));
    TN_TRY(tn_vector_init(result, call->arrays, call->expr->type, call->rows));
    TN_TRY(tn_vector_own_validity(result, call->arrays));
    for (size_t row = 0; row < call->rows; row++) {
        tn_range range = tn_lists_range(&lists, row);
        result->integers[row] = (int64_t)(range.end - range.first);
        if (!tn_lists_has(&lists, row))
            tn_bit_clear(result->validity, row);
    }
    return TN_OK;
}

static tn_status count_values(const tn_call *call, tn_vector *result) {
    tn_lists lists;
    TN_TRY(count_items(call, result));
    TN_TRY(tn_lists_open(&lists, call, 0));
    for (size_t row = 0; row < call->rows; row++) {
        const tn_range range = tn_lists_range(&lists, row);
        for (size_t item = range.first; item < range.end; item++)
            result->integers[row] -= tn_vector_is_null(lists.flat.children, item);
    }
    return TN_OK;
}

static tn_status bind_collection(tn_call_draft *draft) {
    return draft->arguments[0]->type.kind == TN_MAP ? TN_OK : tn_expr_as_list(draft, 0);
}

enum { CONTAINS, POSITION };

static tn_status find(const tn_call *call, tn_vector *result) {
    tn_lists lists;
    tn_vector picks;
    tn_value *cells;
    TN_TRY(search(call, &lists, &picks));
    TN_NEW(cells, call->arrays, call->rows);
    for (size_t row = 0; row < call->rows; row++) {
        bool is_found = tn_bit(picks.validity, row);
        tn_range range = tn_lists_range(&lists, row);
        size_t before = picks.indices[row] - range.first;
        if (tn_call_variant(call) == POSITION && is_found)
            cells[row] = tn_value_of_integer((int64_t)before + 1);
        else if (tn_call_variant(call) == CONTAINS && tn_lists_has(&lists, row) &&
                 (range.first == range.end || !tn_vector_is_null(&call->vectors[1], row)))
            cells[row] = tn_value_of_boolean(is_found);
    }
    *result = tn_vector_of_cells(cells, call->rows);
    return TN_OK;
}

static tn_status bind_search(tn_call_draft *draft) {
    TN_TRY(bind_collection(draft));
    return tn_expr_as_sought(draft->builder, &draft->arguments[0], &draft->arguments[1]);
}

enum { ENTRIES = 2 };

/* A map's keys, values or entries, as a list with the map's own offsets. */
static tn_status list_parts(const tn_call *call, tn_vector *result) {
    *result = *call->vectors;
    TN_TRY(tn_open_nested(result, call->expr->arguments[0]->type, call->arena));
    TN_TRY(tn_trim_children(result, call->arena));
    result->type = call->expr->type;
    tn_vector *parts = result->children;
    if (tn_call_variant(call) != ENTRIES) {
        result->children = &parts[tn_call_variant(call)];
        return TN_OK;
    }
    TN_NEW(result->children, call->arena, 1);
    TN_TRY(tn_vector_init(result->children, call->arena, tn_item_type(call->expr), parts->count));
    result->children->children = parts;
    return TN_OK;
}

static tn_status bind_parts(tn_call_draft *draft) {
    TN_TRY(tn_expr_require(draft, 0, TN_MAP));
    const tn_type map = draft->arguments[0]->type;
    const int variant = draft->call.function->variant;
    tn_type item = map.fields[variant % ENTRIES].type;
    const tn_type_field entry[] = {{.name = "key", .type = map.fields[0].type},
                                   {.name = "value", .type = map.fields[1].type}};
    if (variant == ENTRIES)
        TN_TRY(tn_type_struct(draft->builder->arena, entry, 2, &item));
    return tn_type_list(draft->builder->arena, item, &draft->call.type);
}

const tn_function tn_access_functions[] = {
    {"list_extract", "aa", .bind = bind_extract, .alias = "array_extract"},
    {"struct_extract", "aa", .bind = bind_extract, .alias = "map_extract_value"},
    {"cardinality", "a", TN_INTEGER, .vector = count_items, .bind = bind_collection},
    {"list_count", "a", TN_INTEGER, .vector = count_values, .bind = bind_collection},
    {"list_has", "aa", TN_BOOLEAN, .vector = find, .bind = bind_search, .alias = "map_contains"},
    {"list_position", "aa", TN_INTEGER, .vector = find, .bind = bind_search, .variant = POSITION,
     .alias = "array_position"},
    {"map_keys", "a", .vector = list_parts, .bind = bind_parts, .variant = TN_MAP_KEYS},
    {"map_values", "a", .vector = list_parts, .bind = bind_parts, .variant = TN_MAP_VALUES},
    {"map_entries", "a", .vector = list_parts, .bind = bind_parts, .variant = ENTRIES},
    {0},
};
