/* Making lists, structs and maps. */
#include "data/json/encode.h"
#include "data/print.h"
#include "data/reading.h"
#include "ops/functions/intervals.h"
#include "ops/functions/nested/nested.h"

static bool are_flat(const tn_vector *vectors, size_t count, tn_type type) {
    bool are = count && tn_kind_has_fields(type.kind);
    for (size_t i = 0; are && i < count; i++)
        are = vectors[i].encoding == TN_FLAT && tn_type_equal(vectors[i].type, type);
    return are;
}

/* The rows of some vectors, end to end. Nested values stay vectors if they all are. */
static tn_status concatenate(const tn_call *call, const tn_vector *vectors, size_t count,
                             tn_type type, tn_vector *all) {
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += vectors[i].count;
    if (!are_flat(vectors, count, type)) {
        tn_value *cells;
        TN_NEW(cells, call->arena, rows);
        *all = tn_vector_of_cells(cells, rows);
        for (size_t i = 0; i < count; cells += vectors[i++].count)
            TN_TRY(tn_vector_copy_cells(&vectors[i], NULL, vectors[i].count, call->arena, cells));
        return TN_OK;
    }
    const bool has_offsets = type.kind != TN_STRUCT;
    tn_vector *children; /* those of each field are together */
    TN_NEW(children, call->arena, type.field_count * count);
    TN_TRY(tn_vector_init(all, call->arena, type, rows));
    TN_TRY(tn_vector_own_validity(all, call->arena));
    if (has_offsets)
        all->offsets[0] = 0;
    for (size_t i = 0, first = 0; i < count; first += vectors[i++].count) {
        tn_vector own = vectors[i];
        if (has_offsets) {
            TN_TRY(tn_trim_children(&own, call->arena));
            if (own.offsets[own.count] > UINT32_MAX - all->offsets[first])
                return tn_fail(call->arena->cx, "the lists of one batch hold over %u items",
                               UINT32_MAX);
            for (size_t row = 1; row <= own.count; row++)
                all->offsets[first + row] = all->offsets[first] + own.offsets[row];
        }
        for (size_t row = 0; own.validity && row < own.count; row++)
            if (!tn_bit(own.validity, row))
                tn_bit_clear(all->validity, first + row);
        for (size_t f = 0; f < type.field_count; f++)
            TN_TRY(tn_vector_slice(&own.children[f], 0,
                                   has_offsets ? own.offsets[own.count] : own.count, call->arena,
                                   &children[f * count + i]));
    }
    for (size_t f = 0; f < type.field_count; f++)
        TN_TRY(
            concatenate(call, children + f * count, count, type.fields[f].type, &all->children[f]));
    return TN_OK;
}

/* Row 0 of each argument, then row 1 of each, and so on. */
static tn_status interleave_cells(const tn_call *call, tn_vector *result) {
    const size_t width = call->expr->count;
    tn_value *items;
    TN_NEW(items, call->arena, width * call->rows);
    for (size_t i = 0; i < width; i++) {
        const tn_value *cells;
        TN_TRY(tn_all_cells(call, &call->vectors[i], &cells));
        for (size_t row = 0; row < call->rows; row++)
            items[row * width + i] = cells[row];
    }
    *result = tn_vector_of_cells(items, width * call->rows);
    return TN_OK;
}

/* The same for flat nested values, which then need not be written as JSON and parsed again. */
static tn_status interleave_nested(const tn_call *call, tn_vector *result) {
    const size_t width = call->expr->count;
    *result = call->vectors[0];
    if (width == 1)
        return TN_OK;
    tn_index *order;
    TN_NEW(order, call->arena, width * call->rows);
    for (size_t row = 0; row < call->rows; row++)
        for (size_t i = 0; i < width; i++)
            order[row * width + i] = (tn_index)(i * call->rows + row);
    TN_TRY(concatenate(call, call->vectors, width, tn_item_type(call->expr), result));
    return tn_vector_gather(result, order, width * call->rows, call->arena, result);
}

static tn_status make_list(const tn_call *call, tn_vector *result) {
    const size_t width = call->expr->count;
    TN_TRY(tn_vector_init(result, call->arena, call->expr->type, call->rows));
    for (size_t row = 0; row <= call->rows; row++)
        result->offsets[row] = (uint32_t)(row * width);
    return are_flat(call->vectors, width, tn_item_type(call->expr))
               ? interleave_nested(call, result->children)
               : interleave_cells(call, result->children);
}

static void write_plainly(const tn_call *call, tn_value *results) {
    for (size_t row = 0; row < call->rows; row++) {
        const tn_value *text = &call->arguments[0][row];
        results[row] = tn_reading_code_of(text) == TN_READING_AMBIGUOUS
                           ? tn_objection_fault(text, call->arena)
                           : tn_plain_form(text);
    }
}

/* JSON has no room for a reading, so untyped text goes in as its plain form, which keeps its
 * meaning: `1.200,50` as 1200.50. */
static tn_status as_part(tn_builder *b, const tn_expr **expr) {
    static const tn_function plain_form = {"plain form", .batch = write_plainly, .can_fault = true};
    if ((*expr)->type.kind != TN_TEXT)
        return TN_OK;
    tn_profile_use(tn_expr_profile(*expr), TN_USE_VALUE);
    const tn_expr call = {.function = &plain_form, .type.kind = TN_TEXT, .passes_values = true};
    return tn_expr_wrap(b, call, *expr, expr);
}

static tn_status bind_list(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    tn_type item = {0};
    if (draft->call.count) {
        TN_TRY(tn_expr_unify(b, draft->arguments, draft->call.count));
        item = draft->arguments[0]->type;
    }
    for (size_t i = 0; i < draft->call.count; i++)
        TN_TRY(as_part(b, &draft->arguments[i]));
    TN_TRY(tn_type_list(b->arena, item, &draft->call.type));
    return tn_check_type_size(b, draft->call.type);
}

/* A list that is only made to be unnested never becomes JSON, so its items stay as they are. */
static tn_status bind_row_of_items(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    tn_type item = {0};
    TN_TRY(tn_expr_unify(b, draft->arguments, draft->call.count));
    for (size_t i = 0; i < draft->call.count && item.kind == TN_NULL; i++)
        item = draft->arguments[i]->type;
    TN_TRY(tn_expr_shared_traits(b, draft->arguments, draft->call.count, &draft->call.traits));
    return tn_type_list(b->arena, item, &draft->call.type);
}

static tn_status bind_items_of(tn_call_draft *draft) {
    static const tn_function unnest = {.name = "unnest"};
    draft->call.function = &unnest; /* for a complaint */
    TN_TRY(tn_expr_as_list(draft, 0));
    draft->instead = draft->arguments[0];
    return TN_OK;
}

/* Its arguments are names and values by turns. */
static tn_status make_struct(const tn_call *call, tn_vector *result) {
    TN_TRY(tn_vector_init(result, call->arena, call->expr->type, call->rows));
    for (size_t i = 0; i < result->type.field_count; i++)
        result->children[i] = call->vectors[2 * i + 1];
    return TN_OK;
}

static tn_status bind_struct(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    const size_t count = draft->call.count / 2;
    if (draft->call.count % 2 || count > TN_MOST_COLUMNS)
        return tn_complain(b, "a struct needs a name and a value for each of up to %d fields",
                           TN_MOST_COLUMNS);
    tn_type_field *fields;
    tn_schema names = {0};
    TN_NEW(fields, b->arena, count);
    for (size_t i = 0; i < count; i++) {
        const tn_expr **pair = &draft->arguments[2 * i];
        TN_TRY(tn_expr_coerce(b, "the name of a field", 'c', pair));
        const char *name = tn_arena_copy(b->arena, tn_value_bytes(&pair[0]->literal));
        if (name && tn_schema_find(&names, name) != TN_NO_COLUMN)
            return tn_complain(b, "the struct has two fields named %.100s",
                               tn_show(tn_bytes_of(name)).text);
        TN_TRY(name ? tn_schema_add(&names, b->arena, (tn_column){.name = name}) : TN_FAILED);
        TN_TRY(as_part(b, &pair[1]));
        fields[i] = (tn_type_field){.name = name, .type = pair[1]->type};
    }
    TN_TRY(tn_type_struct(b->arena, fields, count, &draft->call.type));
    return tn_check_type_size(b, draft->call.type);
}

/* Why these keys can make no map, or NULL. `order` has room for them. */
static const char *problem_of(const tn_vector *keys, const tn_value *sort_keys, tn_range range,
                              tn_index *order) {
    const size_t count = range.end - range.first;
    for (size_t i = 0; i < count; i++)
        if (tn_vector_is_null(keys, order[i] = (tn_index)(range.first + i)))
            return "the key of a map cannot be NULL";
    tn_sort_by_keys(order, count, sort_keys);
    for (size_t i = 1; i < count; i++)
        if (tn_bytes_equal(tn_value_bytes(&sort_keys[order[i - 1]]),
                           tn_value_bytes(&sort_keys[order[i]])))
            return "the keys of a map must differ";
    return NULL;
}

static tn_status make_map(const tn_call *call, tn_vector *result) {
    tn_lists keys, values;
    tn_list_writer of_keys, of_values;
    tn_vector other;
    tn_value *sort_keys, *faults = NULL;
    tn_index *order;
    TN_TRY(tn_lists_open(&keys, call, 0));
    TN_TRY(tn_lists_open(&values, call, 1));
    TN_TRY(tn_sort_keys_of(keys.flat.children, call->expr->type.fields->type, call->arena,
                           &sort_keys));
    TN_NEW(order, call->arena, keys.flat.children->count);
    TN_TRY(tn_list_writer_init(&of_keys, call, result));
    TN_TRY(tn_list_writer_init(&of_values, call, &other));
    for (size_t row = 0; row < call->rows; row++) {
        tn_range k = tn_lists_range(&keys, row), v = tn_lists_range(&values, row);
        bool is_valid = tn_lists_has(&keys, row) && tn_lists_has(&values, row);
        const char *problem = k.end - k.first != v.end - v.first
                                  ? "a map needs as many values as keys"
                                  : problem_of(keys.flat.children, sort_keys, k, order);
        if (is_valid && problem) {
            if (!faults)
                TN_NEW(faults, call->arena, call->rows);
            faults[row] = tn_call_fault(call, "%s", problem);
        }
        for (; is_valid && !problem && k.first < k.end; k.first++, v.first++) {
            TN_TRY(tn_list_choose(&of_keys, k.first));
            TN_TRY(tn_list_choose(&of_values, v.first));
        }
        TN_TRY(tn_list_end_row(&of_keys, is_valid));
    }
    if (of_keys.count) {
        TN_TRY(tn_vector_gather(keys.flat.children, of_keys.chosen, of_keys.count, call->arena,
                                &result->children[TN_MAP_KEYS]));
        TN_TRY(tn_vector_gather(values.flat.children, of_values.chosen, of_values.count,
                                call->arena, &result->children[TN_MAP_VALUES]));
    }
    return faults ? tn_overlay_faults(result, faults, call->arena) : TN_OK;
}

static tn_status bind_map(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    const tn_expr **x = draft->arguments;
    if (draft->call.count == 1)
        return tn_complain(b, "map takes a list of keys and a list of values");
    if (!draft->call.count) {
        const tn_expr *empty[2];
        TN_TRY(tn_expr_call(b, "list_value", NULL, 0, &empty[0]));
        empty[1] = empty[0];
        return tn_expr_call(b, "map", empty, 2, &draft->instead);
    }
    TN_TRY(tn_expr_as_list(draft, 0));
    TN_TRY(tn_expr_as_list(draft, 1));
    if (tn_item_type(x[0]).kind == TN_TEXT) { /* keys are exact */
        tn_type strings;
        TN_TRY(tn_type_list(b->arena, (tn_type){.kind = TN_STRING}, &strings));
        TN_TRY(tn_expr_convert(b, TN_READ_AS, strings, &x[0]));
    }
    draft->call.traits.profile = x[1]->traits.profile;
    return tn_type_map(b->arena, tn_item_type(x[0]), tn_item_type(x[1]), &draft->call.type);
}

static tn_status list_entry_parts(const tn_call *call, tn_vector *result) {
    const tn_type type = call->expr->arguments[0]->type;
    tn_vector *entries;
    TN_NEW(entries, call->arena, 1);
    *result = call->vectors[0];
    TN_TRY(tn_open_nested(result, type, call->arena));
    *entries = *result->children;
    TN_TRY(tn_open_nested(entries, type.fields->type, call->arena));
    result->type = call->expr->type;
    result->children = &entries->children[tn_call_variant(call)];
    return TN_OK;
}

static tn_status bind_entries(tn_call_draft *draft) {
    static const tn_function parts[] = {{"keys of", .vector = list_entry_parts, .variant = 0},
                                        {"values of", .vector = list_entry_parts, .variant = 1}};
    tn_builder *b = draft->builder;
    TN_TRY(tn_expr_require(draft, 0, TN_LIST));
    const tn_type entry = tn_item_type(draft->arguments[0]);
    if (entry.kind != TN_STRUCT || entry.field_count != 2)
        return tn_complain(b, "map_from_entries needs a list of structs with two fields");
    const tn_expr *lists[2];
    for (size_t i = 0; i < 2; i++) {
        tn_expr call = {.function = &parts[i]};
        TN_TRY(tn_type_list(b->arena, entry.fields[i].type, &call.type));
        TN_TRY(tn_expr_wrap(b, call, draft->arguments[0], &lists[i]));
    }
    return tn_expr_call(b, "map", lists, 2, &draft->instead);
}

static void format_json(const tn_call *call, tn_value *results) {
    for (size_t row = 0; row < call->rows && tn_call_has_room(call); row++) {
        const tn_value *value = &call->arguments[0][row];
        call->scratch->size = 0;
        if (value->kind == TN_FAULT || (value->kind == TN_NULL && !tn_call_variant(call)))
            results[row] = *value;
        else if (tn_json_put_value(call->scratch, value))
            results[row] = tn_call_built_text(call);
        else
            results[row] = tn_call_fault(call, "%s is not UTF-8", tn_value_show(value).text);
    }
}

tn_status tn_expr_list_item(tn_builder *b, const tn_expr **expr) {
    static const tn_function item = {
        "list item", "a", TN_STRING, .batch = format_json, .variant = true, .can_fault = true};
    TN_TRY(as_part(b, expr));
    return tn_expr_apply(b, &item, expr, 1, expr);
}

static tn_value put_in_brackets(const tn_call *call, const tn_value *x) {
    tn_buffer_put(call->scratch, '[');
    tn_buffer_append(call->scratch, x->data, x->size);
    tn_buffer_put(call->scratch, ']');
    tn_value list = tn_call_built_text(call);
    list.kind = list.kind == TN_LIST ? TN_NESTED : list.kind;
    return list;
}

tn_status tn_expr_list_of_items(tn_builder *b, const tn_expr *like, const tn_expr **expr) {
    static const tn_function list = {"list", .row = put_in_brackets, .can_fault = true};
    tn_expr call = {.function = &list};
    TN_TRY(tn_type_list(b->arena, like->type, &call.type));
    TN_TRY(tn_check_type_size(b, call.type));
    return tn_expr_wrap(b, call, *expr, expr);
}

static tn_status bind_typeof(tn_call_draft *draft) {
    tn_buffer name;
    tn_buffer_init(&name, draft->builder->arena->cx);
    tn_type_print(draft->arguments[0]->type, &name);
    tn_value text = tn_value_of_bytes(TN_STRING, tn_buffer_view(&name));
    tn_status status = tn_expr_literal(draft->builder, text, &draft->instead);
    tn_buffer_release(&name);
    return status;
}

#define CONSTRUCTS(make, how) .vector = (make), .bind = (how), .can_fault = true

const tn_function tn_constructor_functions[] = {
    {"list_value", "|a*", CONSTRUCTS(make_list, bind_list), .alias = "array"},
    {"row of items", "a*", .vector = make_list, .bind = bind_row_of_items},
    {"items of", "a", .bind = bind_items_of},
    {"named_struct", "aa*", CONSTRUCTS(make_struct, bind_struct)},
    {"map", "|aa", CONSTRUCTS(make_map, bind_map)},
    {"map_from_entries", "a", .bind = bind_entries},
    {"to_json", "a", TN_STRING, .batch = format_json, .bind = tn_bind_writable, .can_fault = true},
    {"typeof", "a", .bind = bind_typeof},
    {0},
};
