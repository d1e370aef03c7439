#include "plan/query/scan_pushdown.h"

#include "format/database.h"
#include "ops/compute.h"
#include "plan/query/runtime_filters.h"
#include "plan/query/summary.h"

/* The conditions that read one set of columns, such as both bounds of a range. */
typedef struct {
    tn_scan_filter base;
    tn_exprs columns, tests;
    const tn_expr *compiled;
    size_t cost;
} scan_filter;

typedef struct {
    tn_evaluator *evaluator;
    size_t width;
} filter_state;

static tn_status open_filter(const tn_scan_filter *base, tn_arena *arena, size_t rows,
                             void **state) {
    const scan_filter *filter = TN_OWNER(base, scan_filter, base);
    filter_state *self;
    TN_NEW(self, arena, 1);
    *state = self;
    self->width = base->column_count;
    return tn_evaluator_new(arena, &filter->compiled, 1, rows, &self->evaluator);
}

static tn_status select_rows(void *state, const tn_vector *columns, size_t rows, tn_index *passed,
                             size_t *count) {
    filter_state *self = state;
    const tn_batch batch = {rows, self->width, (tn_vector *)columns, NULL};
    return tn_evaluator_select(self->evaluator, &batch, passed, count);
}

typedef struct {
    tn_planner *planner;
    tn_exprs columns;
    bool is_usable;
} column_search;

/* A columnar reader filters rows before their text is checked, so it gets no untyped text. */
static void note_column(void *state, const tn_expr *column) {
    column_search *search = state;
    const tn_planned_column *planned = &search->planner->columns[column->column];
    search->is_usable &= !tn_dataset_is_columnar(planned->maker->dataset) ||
                         (column->type.kind != TN_TEXT && column->type.kind != TN_ANY);
    if (search->is_usable && !tn_exprs_have(&search->columns, planned->expr))
        search->is_usable = tn_exprs_add(search->planner, &search->columns, planned->expr) == TN_OK;
}

/* A filter raises no fault, so it needs no line numbers. */
static tn_status forget_origin(void *planner, const tn_expr *node, const tn_expr **replacement) {
    tn_planner *p = planner;
    const bool is_origin = node->kind == TN_EXPR_COLUMN && p->columns[node->column].is_origin;
    return is_origin ? tn_expr_literal(&p->builder, (tn_value){0}, replacement) : TN_OK;
}

static tn_status add_to_filter(tn_planner *p, const tn_expr *test, scan_filter *filters,
                               size_t *count) {
    column_search search = {.planner = p, .is_usable = true};
    TN_TRY(tn_expr_rewrite(&p->builder, test, forget_origin, p, &test));
    tn_expr_visit_columns(test, note_column, &search);
    if (!search.is_usable || !search.columns.count)
        return tn_check(p->arena->cx);
    size_t i = 0;
    while (i < *count && !tn_exprs_equal(&filters[i].columns, &search.columns))
        i++;
    *count += i == *count;
    filters[i].columns = search.columns;
    return tn_exprs_add(p, &filters[i].tests, test);
}

static tn_status compile_filter(tn_planner *p, scan_filter *filter) {
    size_t *positions, *columns;
    TN_NEW(positions, p->arena, p->column_count);
    TN_NEW(columns, p->arena, filter->columns.count);
    for (size_t i = 0; i < filter->columns.count; i++) {
        const tn_expr *column = filter->columns.items[i];
        positions[column->column] = i;
        columns[i] = p->columns[column->column].projected.column;
        filter->cost += tn_kind_is_scalar(column->type.kind) ? 1 : 2;
    }
    filter->base =
        (tn_scan_filter){columns, filter->columns.count, open_filter, .select = select_rows};
    const tn_expr *all;
    TN_TRY(tn_exprs_all(p, &filter->tests, &all));
    if (tn_may_fault(p, all))
        TN_TRY(tn_planner_call(p, &all, "may hold", all));
    return tn_expr_remap(&p->builder, all, positions, &filter->compiled);
}

/* Those that decode the least come first, and otherwise they keep the query's order. */
static tn_status make_filters(tn_planner *p, const tn_exprs *tests, tn_pushdown *pushdown) {
    scan_filter *filters;
    TN_NEW(filters, p->arena, tests->count);
    TN_NEW(pushdown->filters, p->arena, tests->count);
    for (size_t i = 0; i < tests->count; i++)
        TN_TRY(add_to_filter(p, tests->items[i], filters, &pushdown->filter_count));
    const tn_scan_filter **sorted = pushdown->filters;
    for (size_t i = 0, at; i < pushdown->filter_count; i++) {
        TN_TRY(compile_filter(p, &filters[i]));
        for (at = i; at && TN_OWNER(sorted[at - 1], scan_filter, base)->cost > filters[i].cost;
             at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = &filters[i].base;
    }
    return TN_OK;
}

static tn_status make_predicate(tn_planner *p, const tn_relation *scan, tn_pushdown *pushdown,
                                tn_exprs *used) {
    tn_predicate *operands;
    TN_NEW(operands, p->arena, scan->conditions.count);
    for (size_t i = 0; i < scan->conditions.count; i++) {
        const tn_expr *test = scan->conditions.items[i];
        tn_predicate *next = &operands[used->count];
        TN_TRY(tn_predicate_of(p, p->arena, scan->dataset, test, next));
        if (next->kind != TN_PREDICATE_OF_PARTITIONS &&
            (next->kind != TN_PREDICATE_AND || next->count))
            TN_TRY(tn_exprs_add(p, used, test));
    }
    pushdown->predicate =
        (tn_predicate){TN_PREDICATE_AND, .operands = operands, .count = used->count};
    return TN_OK;
}

static void list_fields(tn_buffer *out, tn_buffer *path, tn_type type,
                        const tn_field_projection *fields) {
    enum { LONGEST = 200 };
    if (!fields && out->size < LONGEST)
        tn_buffer_printf(out, "%s%s", out->size ? ", " : "",
                         tn_show_bare(tn_buffer_view(path)).text);
    else if (!fields && out->data[out->size - 1] != '.')
        tn_buffer_printf(out, ", ...");
    for (size_t i = 0, size = path->size; fields && i < type.field_count; i++, path->size = size) {
        tn_buffer_printf(path, ".%s", type.fields[i].name);
        if (fields[i].is_wanted)
            list_fields(out, path, type.fields[i].type, fields[i].fields);
    }
}

static const char *describe_fields(tn_planner *p, const tn_schema *schema,
                                   const tn_scan_column *projection, size_t count) {
    tn_buffer names, path;
    tn_buffer_init(&names, p->arena->cx);
    tn_buffer_init(&path, p->arena->cx);
    for (const tn_scan_column *projected = projection; projected < projection + count;
         projected++) {
        if (!projected->fields)
            continue;
        path.size = 0;
        tn_buffer_printf(&path, "%s", schema->columns[projected->column].name);
        list_fields(&names, &path, schema->columns[projected->column].type, projected->fields);
    }
    const char *line =
        names.size ? tn_arena_printf(p->arena, "decode only the fields %s", names.data) : NULL;
    tn_buffer_release(&names);
    tn_buffer_release(&path);
    return line;
}

static tn_status push_into_text(tn_planner *p, const tn_relation *scan, const tn_pushdown **made) {
    bool must_see_all = p->builder.fields;
    for (size_t i = 0; i < scan->conditions.count; i++)
        must_see_all |= tn_learns_from_rows(scan->conditions.items[i]);
    if (must_see_all || !scan->conditions.count)
        return TN_OK;
    tn_pushdown *pushdown;
    TN_NEW(pushdown, p->arena, 1);
    *made = pushdown;
    return make_filters(p, &scan->conditions, pushdown);
}

tn_status tn_scan_pushdown(tn_planner *p, const tn_relation *scan, const tn_scan_column *projection,
                           size_t projected_count, const tn_pushdown **made) {
    *made = NULL;
    if (!tn_dataset_is_columnar(scan->dataset))
        return push_into_text(p, scan, made);
    tn_pushdown *pushdown;
    tn_exprs tested = {0}, first = {0};
    TN_NEW(pushdown, p->arena, 1);
    TN_TRY(make_predicate(p, scan, pushdown, &tested));
    *made = pushdown;
    if (tn_dataset_is_database(scan->dataset)) {
        tn_title_add_predicates(p, &pushdown->summary, "the database gets what is safe of ",
                                &tested);
        return tn_check(p->arena->cx);
    }
    TN_TRY(make_filters(p, &scan->conditions, pushdown));
    for (size_t i = 0; i < pushdown->filter_count; i++) {
        const tn_exprs *columns = &TN_OWNER(pushdown->filters[i], scan_filter, base)->columns;
        for (size_t c = 0; c < columns->count; c++)
            if (!tn_exprs_have(&first, columns->items[c]))
                TN_TRY(tn_exprs_add(p, &first, columns->items[c]));
    }
    const char **summary = &pushdown->summary;
    *summary = describe_fields(p, tn_dataset_schema(scan->dataset), projection, projected_count);
    tn_title_add_predicates(p, summary, &"\nskip row groups by "[!*summary], &tested);
    tn_title_add(p, summary, &"\ndecode the filter's columns first: "[!*summary], &first);
    return tn_check(p->arena->cx);
}
