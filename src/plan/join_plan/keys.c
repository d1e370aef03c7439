/* --on: which columns are the key, and under which equality they meet. */
#include "plan/join_plan/state.h"

static tn_status refuse_missing(const tn_join_binder *join, size_t number, const char *name,
                                bool is_shared) {
    const tn_dataset *dataset = join->inputs[number].dataset;
    const char *advice = "";
    if (tn_dataset_schema(dataset)->count == 1 &&
        tn_dataset_schema(dataset)->columns->type.kind == TN_TEXT)
        advice = "\nIf its fields are separated by something unusual, name that with --delim";
    else if (join->request->source_count > 2)
        advice = "\nAll inputs of `join` share one key. For a different key in each pair, use "
                 "`tenon sql`:\n  tenon sql \"SELECT * FROM 'a.csv' a JOIN 'b.csv' b ON a.x = b.x "
                 "JOIN 'c.csv' c ON b.y = c.y\"";
    else if (is_shared && number)
        advice = "\nWhere each input has its own name for the key, give both, as in --on "
                 "id=customer_id";
    return tn_invalid(join->planner.arena->cx, "--on: %s has no column %s; %s%s",
                      tn_dataset_path(dataset), tn_show(tn_bytes_of(name)).text,
                      tn_dataset_suggest(dataset, name).text, advice);
}

/* There is one name for all inputs, or one for each. */
static tn_status add_key(tn_join_binder *join, char *const *names, size_t count) {
    for (size_t i = 0; i < join->request->source_count; i++) {
        tn_join_input *input = &join->inputs[i];
        const char *name = names[count == 1 ? 0 : i];
        size_t column, known = join->key_count;
        const tn_expr *value;
        TN_TRY(tn_join_find_value(&join->planner, input, name, &column, &value));
        if (!value)
            return refuse_missing(join, i, name, count == 1);
        TN_TRY(tn_exprs_add(&join->planner, &input->key.values, value));
        TN_APPEND(join->planner.arena, input->key_columns, known, column);
    }
    join->key_count++;
    return TN_OK;
}

static tn_status parse_key(tn_join_binder *join, const char *text) {
    tn_arena *arena = join->planner.arena;
    char **names;
    size_t count;
    TN_TRY(tn_join_split_names(arena, text, '=', &names, &count));
    for (size_t i = 0; i < count; i++)
        if (!*tn_join_unquote(names[i]))
            return tn_invalid(arena->cx, "--on %s: a column's name is missing",
                              tn_show(tn_bytes_of(text)).text);
    if (count != 1 && count != join->request->source_count)
        return tn_invalid(arena->cx,
                          "--on %s has %zu names for %zu inputs; give one name for all, "
                          "or one for each",
                          tn_show(tn_bytes_of(text)).text, count, join->request->source_count);
    return add_key(join, names, count);
}

/* A column's own name needs no quotes, whatever is in it. */
static tn_status parse_option(tn_join_binder *join, const char *text) {
    if (tn_schema_find(tn_dataset_schema(join->inputs[0].dataset), text) != TN_NO_COLUMN)
        return add_key(join, (char *const *)&text, 1);
    char **keys;
    size_t count;
    TN_TRY(tn_join_split_names(join->planner.arena, text, ',', &keys, &count));
    for (size_t i = 0; i < count; i++)
        TN_TRY(parse_key(join, keys[i]));
    return TN_OK;
}

static tn_status choose_match(tn_join_binder *join, size_t key, tn_match *match) {
    tn_arena *arena = join->planner.arena;
    tn_type *types;
    TN_NEW(types, arena, join->request->source_count);
    for (size_t i = 0; i < join->request->source_count; i++) {
        const tn_join_input *input = &join->inputs[i];
        types[i] = input->key.values.items[key]->type;
        const char *name = tn_planner_describe(&join->planner, input->key.values.items[key]);
        if (!name)
            return TN_FAILED;
        if (!tn_match_for(types, i + 1, match))
            return tn_invalid(arena->cx,
                              "--on: %s of %s is %s, which cannot equal the key of an "
                              "earlier input; `tenon sql` can CAST one of them",
                              tn_show(tn_bytes_of(name)).text, tn_dataset_path(input->dataset),
                              tn_type_name(types[i]).text);
    }
    if ((*match == TN_MATCH_TEXT || *match == TN_MATCH_VARCHAR) && join->request->numeric)
        *match = TN_MATCH_LOOSE;
    return TN_OK;
}

static tn_status add_part(tn_join_binder *join, tn_join_input *input, size_t key, tn_match match) {
    tn_planner *p = &join->planner;
    const tn_expr *column = input->key.values.items[key];
    TN_APPEND(p->arena, input->key.parts, key,
              (tn_key_part){.match = match,
                            .ignore_case = join->request->ignore_case,
                            .profile = tn_expr_profile(column)});
    return TN_OK;
}

/* Lists, structs and maps match by their JSON, which is the same only within one type. */
static tn_status unify_nested(tn_join_binder *join, size_t key) {
    const size_t count = join->request->source_count;
    const tn_expr **values;
    TN_NEW(values, join->planner.arena, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = join->inputs[i].key.values.items[key];
        if (!tn_kind_has_fields(values[i]->type.kind))
            return TN_OK;
    }
    if (tn_expr_unify(&join->planner.builder, values, count) == TN_INVALID)
        return tn_invalid(join->planner.arena->cx, "--on: %s",
                          join->planner.builder.complaint.text);
    for (size_t i = 0; i < count; i++)
        join->inputs[i].key.values.items[key] = values[i];
    return tn_check(join->planner.arena->cx);
}

tn_status tn_join_bind_keys(tn_join_binder *join) {
    for (size_t i = 0; i < join->request->on_count; i++)
        TN_TRY(parse_option(join, join->request->on[i]));
    for (size_t key = 0; key < join->key_count; key++) {
        tn_match match = TN_MATCH_TEXT;
        TN_TRY(choose_match(join, key, &match));
        for (size_t i = 0; i < join->request->source_count; i++)
            TN_TRY(add_part(join, &join->inputs[i], key, match));
        TN_TRY(unify_nested(join, key));
    }
    return TN_OK;
}
