#include "format/dataset/columnar.h"

#include "format/dataset/conform.h"
#include "format/dataset/evolution.h"

typedef struct {
    tn_cursor base, *inner;
    tn_request request;
    tn_arena *arena, *batch_arena;
    const tn_dataset *dataset;
    const tn_schema *own;  /* the file's */
    size_t *in_file;       /* for each of the dataset's columns, or TN_NO_COLUMN */
    const tn_type **types; /* for each projected column: the type to convert it to, or NULL */
    tn_batch batch;
} columnar_cursor;

typedef struct {
    tn_row_filter base;
    const tn_scan_filter *filter;
    void *state; /* made at first use, since many files are skipped whole */
    const columnar_cursor *cursor;
    tn_vector *columns;
} row_filter;

/* Whether the dataset's column has the values that the file stores, or NULLs if it stores none. */
static bool is_as_stored(const tn_dataset *dataset, size_t column) {
    return !dataset->facts[column].is_declared && dataset->facts[column].partition == TN_NO_COLUMN;
}

static tn_predicate constant(bool truth) {
    return (tn_predicate){.kind = truth ? TN_PREDICATE_AND : TN_PREDICATE_OR};
}

static tn_status translate_test(columnar_cursor *c, const tn_predicate *from, tn_predicate *to) {
    const size_t column = from->path.column;
    *to = constant(from->kind == TN_PREDICATE_IS_NULL || from->kind == TN_PREDICATE_BOUNDS);
    if (c->in_file[column] == TN_NO_COLUMN)
        return TN_OK;
    size_t *fields;
    TN_NEW(fields, c->arena, from->path.depth);
    tn_type type = c->dataset->schema.columns[column].type;
    tn_type own = c->own->columns[c->in_file[column]].type;
    for (size_t i = 0; i < from->path.depth; i++) {
        fields[i] = tn_stored_field(type, from->path.fields[i], own);
        if (fields[i] == TN_NO_FIELD)
            return TN_OK;
        type = type.fields[from->path.fields[i]].type;
        own = own.fields[fields[i]].type;
    }
    *to = constant(true);
    if (c->dataset->options.declared && !tn_type_holds(type, own))
        return TN_OK;
    *to = *from;
    to->path = (tn_column_path){c->in_file[column], fields, from->path.depth};
    return TN_OK;
}

static tn_status translate(columnar_cursor *c, const tn_predicate *from, tn_predicate *to) {
    *to = constant(true);
    if (from->kind == TN_PREDICATE_OF_PARTITIONS)
        return TN_OK;
    if (from->kind != TN_PREDICATE_AND && from->kind != TN_PREDICATE_OR)
        return is_as_stored(c->dataset, from->path.column) ? translate_test(c, from, to) : TN_OK;
    tn_predicate *operands;
    TN_NEW(operands, c->arena, from->count);
    for (size_t i = 0; i < from->count; i++)
        TN_TRY(translate(c, &from->operands[i], &operands[i]));
    *to = (tn_predicate){.kind = from->kind, .operands = operands, .count = from->count};
    return TN_OK;
}

static tn_status convert(const columnar_cursor *c, size_t projected, tn_vector *vector) {
    if (c->types[projected] && c->dataset->options.declared)
        return tn_vector_conform(vector,
                                 c->own->columns[c->request.projection[projected].column].type,
                                 *c->types[projected], c->batch_arena);
    return c->types[projected] ? tn_vector_widen(vector, *c->types[projected], c->batch_arena)
                               : TN_OK;
}

static tn_status select_rows(tn_row_filter *base, const tn_vector *columns, size_t rows,
                             tn_index *passed, size_t *count) {
    row_filter *self = TN_OWNER(base, row_filter, base);
    const columnar_cursor *c = self->cursor;
    if (!self->state)
        TN_TRY(self->filter->open(self->filter, c->arena, c->request.batch_rows, &self->state));
    tn_arena_reset(c->batch_arena);
    for (size_t i = 0; i < base->projected_count; i++) {
        self->columns[i] = columns[base->projection[i]];
        TN_TRY(convert(c, base->projection[i], &self->columns[i]));
    }
    return self->filter->select(self->state, self->columns, rows, passed, count);
}

/* Leaves `*made` NULL unless the reader gives all the columns that the filter reads. */
static tn_status make_filter(columnar_cursor *c, const tn_scan_filter *filter, row_filter **made) {
    size_t *projection;
    *made = NULL;
    TN_NEW(projection, c->arena, filter->column_count);
    for (size_t i = 0; i < filter->column_count; i++) {
        projection[i] = tn_request_find_column(&c->request, c->in_file[filter->columns[i]]);
        if (projection[i] == TN_NO_COLUMN || !is_as_stored(c->dataset, filter->columns[i]))
            return TN_OK;
    }
    TN_NEW(*made, c->arena, 1);
    **made = (row_filter){{projection, filter->column_count, select_rows}, filter, .cursor = c};
    TN_NEW((*made)->columns, c->arena, filter->column_count);
    return TN_OK;
}

static tn_status push_down(columnar_cursor *c, const tn_pushdown *pushdown, bool checks_rows) {
    tn_predicate *all, *operands;
    TN_NEW(all, c->arena, 1);
    TN_NEW(operands, c->arena, 1 + pushdown->filter_count);
    *all = (tn_predicate){TN_PREDICATE_AND, .operands = operands};
    if (pushdown->predicate.count)
        TN_TRY(translate(c, &pushdown->predicate, &operands[all->count++]));
    tn_row_filter **filters = NULL;
    for (size_t i = 0; i < pushdown->filter_count; i++) {
        const tn_scan_filter *wanted = pushdown->filters[i];
        if (tn_scan_filter_is_runtime(wanted)) {
            if (checks_rows || !wanted->is_ready(wanted))
                continue;
            const tn_predicate bounds = {TN_PREDICATE_BOUNDS, .path.column = *wanted->columns,
                                         .bounds = wanted->bounds};
            TN_TRY(translate(c, &bounds, &operands[all->count++]));
        }
        row_filter *filter;
        TN_TRY(make_filter(c, wanted, &filter));
        if (filter)
            TN_APPEND(c->arena, filters, c->request.filter_count, &filter->base);
    }
    c->request.predicate = all->count ? all : NULL;
    c->request.filters = filters;
    return TN_OK;
}

/* A column that is projected twice is read whole, since its uses may differ. */
static tn_status plan_projection(columnar_cursor *c, const size_t *in_dataset) {
    tn_scan_column *projection;
    size_t *uses;
    TN_NEW(projection, c->arena, c->request.projected_count);
    TN_NEW(c->types, c->arena, c->request.projected_count);
    TN_NEW(uses, c->arena, c->dataset->schema.count);
    for (size_t p = 0; p < c->request.projected_count; p++)
        if (c->request.projection[p].kind == TN_SCAN_COLUMN)
            uses[in_dataset[c->request.projection[p].column]]++;
    for (size_t p = 0; p < c->request.projected_count; p++) {
        projection[p] = c->request.projection[p];
        if (projection[p].kind != TN_SCAN_COLUMN)
            continue;
        const size_t column = in_dataset[projection[p].column];
        if (!is_as_stored(c->dataset, column))
            continue;
        const tn_type *type = &c->dataset->schema.columns[column].type;
        const tn_type own = c->own->columns[projection[p].column].type;
        c->types[p] = tn_type_equal(*type, own) && !c->dataset->options.declared ? NULL : type;
        if (uses[column] > 1)
            projection[p].fields = NULL;
    }
    c->request.projection = projection;
    return TN_OK;
}

static tn_status claim(tn_cursor *base, bool *found) {
    tn_cursor *inner = TN_OWNER(base, columnar_cursor, base)->inner;
    return inner->claim(inner, found);
}

static tn_status next(tn_cursor *base, const tn_batch **batch) {
    columnar_cursor *c = TN_OWNER(base, columnar_cursor, base);
    TN_TRY(c->inner->next(c->inner, batch));
    const tn_batch *read = *batch;
    if (!read || !read->rows)
        return TN_OK;
    c->batch.rows = read->rows;
    *batch = &c->batch;
    tn_arena_reset(c->batch_arena);
    for (size_t p = 0; p < c->batch.width; p++) {
        c->batch.columns[p] = read->columns[p];
        TN_TRY(convert(c, p, &c->batch.columns[p]));
    }
    return TN_OK;
}

tn_status tn_columnar_cursor_open(tn_arena *arena, tn_dataset *dataset, const tn_open_file *file,
                                  const tn_pushdown *pushdown, const tn_fitting *fitting,
                                  tn_cursor **cursor) {
    const tn_request *request = &fitting->request;
    columnar_cursor *c;
    TN_NEW(c, arena, 1);
    *c = (columnar_cursor){.base = {.claim = claim, .next = next},
                           .request = *request,
                           .arena = arena,
                           .batch_arena = tn_arena_child(arena),
                           .dataset = dataset,
                           .own = &file->reader->schema};
    if (!c->batch_arena)
        return TN_FAILED;
    c->request.range_start = file->range_start;
    c->request.range_end = file->range_end;
    c->request.skips = &dataset->counters.skips;

    size_t *in_dataset;
    TN_TRY(tn_dataset_match_header(dataset, c->own, arena, &in_dataset));
    TN_NEW(c->in_file, arena, dataset->schema.count);
    for (size_t column = 0; column < dataset->schema.count; column++)
        c->in_file[column] = TN_NO_COLUMN;
    for (size_t column = 0; column < c->own->count; column++)
        if (in_dataset[column] != TN_NO_COLUMN)
            c->in_file[in_dataset[column]] = column;
    TN_TRY(plan_projection(c, in_dataset));
    if (pushdown)
        TN_TRY(push_down(c, pushdown, tn_fitting_checks_rows(fitting)));
    TN_TRY(tn_batch_init(&c->batch, arena, request->projected_count, 0));
    *cursor = &c->base;
    return file->reader->open_cursor(file->reader, arena, &c->request, &c->inner);
}
