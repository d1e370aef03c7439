/* Column names as they are typed after an option, and the values that they stand for. */
#include "plan/join_plan/state.h"

tn_status tn_join_split_names(tn_arena *arena, const char *text, char separator, char ***pieces,
                              size_t *count) {
    *pieces = NULL;
    *count = 0;
    bool is_quoted = false;
    for (const char *start = text, *at = text;; at++) {
        is_quoted ^= *at == '"';
        if (*at && (*at != separator || is_quoted))
            continue;
        TN_APPEND(arena, *pieces, *count,
                  tn_arena_copy(arena, (tn_bytes){start, (size_t)(at - start)}));
        if (!*at)
            return tn_check(arena->cx);
        start = at + 1;
    }
}

char *tn_join_unquote(char *name) {
    tn_bytes text = tn_bytes_trim(tn_bytes_of(name));
    bool is_quoted = text.size >= 2 && text.data[0] == '"' && text.data[text.size - 1] == '"';
    char *out = name;
    for (size_t i = is_quoted; i < text.size - is_quoted; i++) {
        *out++ = text.data[i];
        i += is_quoted && text.data[i] == '"' && text.data[i + 1] == '"';
    }
    *out = '\0';
    return name;
}

tn_status tn_join_input_column(tn_planner *p, tn_join_input *input, size_t number,
                               const tn_expr **column) {
    const tn_scan_column projected = {.kind = TN_SCAN_COLUMN, .column = number, .count = 1};
    while (input->column_count <= number) /* a lookup may have added columns */
        TN_APPEND(p->arena, input->columns, input->column_count, NULL);
    if (!input->columns[number])
        TN_TRY(tn_scan_project(p, input->scan, projected, NULL, &input->columns[number]));
    *column = input->columns[number];
    return TN_OK;
}

static tn_status find_field(tn_planner *p, tn_join_input *input, const char *path,
                            const tn_expr **value) {
    char **names;
    size_t count, column;
    TN_TRY(tn_join_split_names(p->arena, path, '.', &names, &count));
    TN_TRY(tn_dataset_find(input->dataset, tn_join_unquote(names[0]), &column));
    if (column == TN_NO_COLUMN)
        return TN_OK;
    TN_TRY(tn_join_input_column(p, input, column, value));
    for (size_t i = 1; i < count; i++) {
        const tn_expr *name;
        TN_TRY(tn_planner_text(p, tn_join_unquote(names[i]), &name));
        TN_TRY(tn_planner_call(p, value, "required field", *value, name));
    }
    return TN_OK;
}

tn_status tn_join_find_value(tn_planner *p, tn_join_input *input, const char *name, size_t *column,
                             const tn_expr **value) {
    *value = NULL;
    TN_TRY(tn_dataset_find(input->dataset, name, column));
    if (*column != TN_NO_COLUMN)
        return tn_join_input_column(p, input, *column, value);
    return strchr(name, '.') ? find_field(p, input, name, value) : TN_OK;
}

tn_status tn_join_bind_operands(tn_join_binder *join, const char *option, const char *text,
                                const char *example, size_t count, const tn_expr **values) {
    tn_planner *p = &join->planner;
    tn_context *cx = p->arena->cx;
    if (join->request->source_count != 2)
        return tn_invalid(cx, "%s joins two inputs; for more, use `tenon sql`", option);
    char **sides, **names;
    size_t side_count, name_count;
    TN_TRY(tn_join_split_names(p->arena, text, '=', &sides, &side_count));
    TN_TRY(tn_join_split_names(p->arena, sides[side_count - 1], ',', &names, &name_count));
    if (side_count > 2 || name_count != count || (side_count == 1 && count > 1))
        return tn_invalid(cx, "%s %s: name the columns of each input, as in %s %s", option,
                          tn_show(tn_bytes_of(text)).text, option, example);
    for (size_t i = 0; i <= count; i++) {
        tn_join_input *input = &join->inputs[i > 0];
        const char *name = tn_join_unquote(i ? names[i - 1] : sides[0]);
        TN_TRY(tn_join_find_value(p, input, name, &(size_t){0}, &values[i]));
        if (!values[i])
            return tn_invalid(cx, "%s: %s has no column %s; %s", option,
                              tn_dataset_path(input->dataset), tn_show(tn_bytes_of(name)).text,
                              tn_dataset_suggest(input->dataset, name).text);
    }
    return TN_OK;
}
