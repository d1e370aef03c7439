/* Turns conditions into the predicates of format/predicate.h, for partitions and zone maps alike.
 * What has no such form counts as true. */
#include "data/calendar.h"
#include "ops/compute.h"
#include "plan/query/rewrites.h"
#include "plan/query/scan_pushdown.h"

typedef struct {
    tn_planner *planner;
    tn_arena *arena;
    const tn_dataset *dataset;
} translator;

/* A condition on partition columns alone. It is evaluated on a row of their values, which ends with
 * a NULL that stands for the origin. */
typedef struct {
    tn_partition_test base;
    const tn_planner *planner;
    const tn_schema *partitions;
    size_t *positions;
    bool *is_used;
    bool has_partition, has_other;
    tn_evaluator *evaluator;
    tn_batch row;
} partition_test;

static void place_column(void *state, const tn_expr *column) {
    partition_test *self = state;
    if (self->planner->columns[column->column].is_origin) {
        self->positions[column->column] = self->partitions->count;
        return;
    }
    const size_t position = tn_schema_find(self->partitions, column->name);
    self->positions[column->column] = position;
    self->has_other |= position == TN_NO_COLUMN;
    if (position != TN_NO_COLUMN)
        self->has_partition = self->is_used[position] = true;
}

static tn_status may_hold(tn_partition_test *base, const tn_value *values, bool *may) {
    partition_test *self = TN_OWNER(base, partition_test, base);
    *may = true;
    for (size_t c = 0; c < self->partitions->count; c++) {
        if (!self->is_used[c])
            continue;
        if (values[c].kind == TN_ANY)
            return TN_OK;
        self->row.columns[c].cells[0] = values[c];
    }
    const tn_batch *verdict;
    TN_TRY(tn_evaluator_run(self->evaluator, &self->row, &verdict));
    *may = verdict->columns[0].cells[0].kind == TN_BOOLEAN && verdict->columns[0].cells[0].integer;
    return TN_OK;
}

static tn_status translate_for_partitions(const translator *t, const tn_expr *test,
                                          tn_predicate *to) {
    tn_planner *p = t->planner;
    const tn_schema *partitions = tn_dataset_partitions(t->dataset);
    if (!partitions->count)
        return TN_OK;
    partition_test *self;
    TN_NEW(self, t->arena, 1);
    *self = (partition_test){.base = {may_hold}, .planner = p, .partitions = partitions};
    TN_NEW(self->positions, t->arena, p->column_count);
    TN_NEW(self->is_used, t->arena, partitions->count);
    tn_expr_visit_columns(test, place_column, self);
    if (self->has_other || !self->has_partition)
        return TN_OK;
    TN_TRY(tn_planner_call(p, &test, "may hold", test));
    TN_TRY(tn_expr_remap(&p->builder, test, self->positions, &test));
    TN_TRY(tn_evaluator_new(t->arena, &test, 1, 1, &self->evaluator));
    TN_TRY(tn_batch_init(&self->row, t->arena, partitions->count + 1, 1));
    self->row.rows = 1;
    *to = (tn_predicate){.kind = TN_PREDICATE_OF_PARTITIONS, .test = &self->base};
    return TN_OK;
}

size_t tn_struct_field_of(const tn_expr *expr) {
    if (!tn_expr_is(expr, "field") || expr->arguments[0]->type.kind != TN_STRUCT)
        return TN_NO_FIELD;
    const tn_expr *name = expr->arguments[1];
    if (name->kind != TN_EXPR_LITERAL || !tn_kind_is_text(name->literal.kind))
        return TN_NO_FIELD;
    return tn_type_find_field(expr->arguments[0]->type, tn_value_bytes(&name->literal));
}

/* Leaves the path's column TN_NO_COLUMN unless `expr` is a stored value that has statistics. */
static tn_status find_path(const translator *t, const tn_expr *expr, tn_column_path *path) {
    *path = (tn_column_path){.column = TN_NO_COLUMN};
    const tn_kind kind = expr->type.kind;
    if (!tn_kind_is_scalar(kind) && kind != TN_STRING && kind != TN_BINARY)
        return TN_OK;
    const tn_expr *root = expr;
    for (; tn_struct_field_of(root) != TN_NO_FIELD; root = root->arguments[0])
        path->depth++;
    if (root->kind != TN_EXPR_COLUMN || t->planner->columns[root->column].is_origin)
        return TN_OK;
    size_t *fields;
    TN_NEW(fields, t->arena, path->depth);
    for (size_t i = path->depth; i--; expr = expr->arguments[0])
        fields[i] = tn_struct_field_of(expr);
    path->fields = fields;
    path->column = t->planner->columns[root->column].projected.column;
    return TN_OK;
}

/* Whether the query compares the two as the pruner does. */
static bool is_comparable(const tn_expr *stored, const tn_expr *constant) {
    if (constant->kind != TN_EXPR_LITERAL)
        return false;
    const tn_kind a = stored->type.kind, b = constant->literal.kind;
    return a == b || (tn_kind_is_number(a) && tn_kind_is_number(b)) ||
           (tn_kind_is_instant(a) && tn_kind_is_instant(b));
}

static tn_status translate_comparison(const translator *t, const tn_expr *stored,
                                      tn_predicate_kind kind, const tn_expr *const *constants,
                                      size_t count, tn_predicate *to) {
    tn_predicate made = {.kind = kind};
    TN_TRY(find_path(t, stored, &made.path));
    if (made.path.column == TN_NO_COLUMN)
        return TN_OK;
    tn_value *values;
    TN_NEW(values, t->arena, count);
    for (size_t i = 0; i < count; i++) {
        if (constants[i]->kind == TN_EXPR_LITERAL && constants[i]->literal.kind == TN_NULL)
            continue;
        if (!is_comparable(stored, constants[i]))
            return TN_OK;
        values[made.count++] = constants[i]->literal;
    }
    made.constants = values;
    if (made.count || !count)
        *to = made;
    return TN_OK;
}

/* Each operator's predicate: as it stands, negated, with its sides swapped, and both. */
static const struct {
    const char *name;
    tn_predicate_kind kinds[4];
} comparisons[] = {
#define KINDS(a, b, c, d)                                                                          \
    { TN_PREDICATE_##a, TN_PREDICATE_##b, TN_PREDICATE_##c, TN_PREDICATE_##d }
    {"=", KINDS(IN, NOT_IN, IN, NOT_IN)},
    {"<>", KINDS(NOT_IN, IN, NOT_IN, IN)},
    {"<", KINDS(LESS, GREATER_EQUAL, GREATER, LESS_EQUAL)},
    {"<=", KINDS(LESS_EQUAL, GREATER, GREATER_EQUAL, LESS)},
    {">", KINDS(GREATER, LESS_EQUAL, LESS, GREATER_EQUAL)},
    {">=", KINDS(GREATER_EQUAL, LESS, LESS_EQUAL, GREATER)},
#undef KINDS
};

/* Text with a prefix lies from that prefix up to the next one. */
static tn_status translate_prefix(const translator *t, const tn_expr *test, tn_predicate *to) {
    const tn_expr *text = test->arguments[0], *pattern = test->arguments[1];
    if (text->type.kind != TN_STRING || !is_comparable(text, pattern))
        return TN_OK;
    const tn_bytes whole = tn_value_bytes(&pattern->literal);
    size_t size = 0;
    while (size < whole.size && !strchr("%_\\\xff", whole.data[size]))
        size++;
    tn_column_path path;
    TN_TRY(find_path(t, text, &path));
    if (!size || path.column == TN_NO_COLUMN)
        return TN_OK;
    tn_predicate *bounds;
    tn_value *values;
    char *next = tn_arena_copy(t->arena, (tn_bytes){whole.data, size});
    TN_NEW(bounds, t->arena, 2);
    TN_NEW(values, t->arena, 2);
    if (!next)
        return TN_FAILED;
    next[size - 1] = (char)((uint8_t)next[size - 1] + 1);
    for (size_t i = 0; i < 2; i++) {
        values[i] = tn_value_of_bytes(TN_STRING, (tn_bytes){i ? next : whole.data, size});
        bounds[i] = (tn_predicate){i ? TN_PREDICATE_LESS : TN_PREDICATE_GREATER_EQUAL, .path = path,
                                   .constants = &values[i], .count = 1};
    }
    *to = (tn_predicate){TN_PREDICATE_AND, .operands = bounds, .count = 2};
    return TN_OK;
}

/* IN keeps its items as they were written. Each is compared as `=` would convert it. */
static tn_status translate_list(const translator *t, const tn_expr *test, bool is_negated,
                                tn_predicate *to) {
    const tn_expr *stored = test->arguments[0], **items;
    tn_column_path path;
    TN_TRY(find_path(t, stored, &path));
    if (path.column == TN_NO_COLUMN)
        return TN_OK;
    TN_NEW(items, t->arena, test->count - 1);
    for (size_t i = 1; i < test->count; i++) {
        const tn_expr *equality;
        TN_TRY(tn_planner_call(t->planner, &equality, "=", stored, test->arguments[i]));
        if (!tn_expr_is(equality, "=") || !tn_expr_equal(equality->arguments[0], stored))
            return TN_OK;
        items[i - 1] = equality->arguments[1];
    }
    return translate_comparison(t, stored, is_negated ? TN_PREDICATE_NOT_IN : TN_PREDICATE_IN,
                                items, test->count - 1, to);
}

static tn_status translate_test(const translator *t, const tn_expr *test, bool is_negated,
                                tn_predicate *to) {
    const tn_expr *const *x = test->arguments;
    if (tn_expr_is(test, "is null"))
        return translate_comparison(
            t, x[0], is_negated ? TN_PREDICATE_IS_NOT_NULL : TN_PREDICATE_IS_NULL, NULL, 0, to);
    if (tn_expr_is(test, "in"))
        return translate_list(t, test, is_negated, to);
    if (!is_negated && (tn_expr_is(test, "like") || tn_expr_is(test, "starts_with")))
        return test->count == 2 ? translate_prefix(t, test, to) : TN_OK;
    for (size_t i = 0; i < TN_COUNT(comparisons); i++) {
        if (!tn_expr_is(test, comparisons[i].name))
            continue;
        const bool is_swapped = x[0]->kind == TN_EXPR_LITERAL;
        return translate_comparison(t, x[is_swapped],
                                    comparisons[i].kinds[2 * is_swapped + is_negated],
                                    &x[!is_swapped], 1, to);
    }
    const tn_expr *truth;
    TN_TRY(tn_expr_literal(&t->planner->builder, tn_value_of_boolean(!is_negated), &truth));
    return translate_comparison(t, test, TN_PREDICATE_IN, &truth, 1, to);
}

static bool is_true(const tn_predicate *predicate) {
    return predicate->kind == TN_PREDICATE_AND && !predicate->count;
}

/* Negations are pushed to the leaves by De Morgan's laws, which hold for NULL too. */
static tn_status translate(const translator *t, const tn_expr *test, bool is_negated,
                           tn_predicate *to) {
    *to = (tn_predicate){.kind = TN_PREDICATE_AND};
    if (!is_negated)
        TN_TRY(translate_for_partitions(t, test, to));
    if (!is_true(to))
        return TN_OK;
    if (tn_expr_is(test, "not"))
        return translate(t, test->arguments[0], !is_negated, to);
    if (tn_expr_is(test, "may hold") && !is_negated)
        return translate(t, test->arguments[0], false, to);
    if (!tn_expr_is(test, "and") && !tn_expr_is(test, "or"))
        return translate_test(t, test, is_negated, to);
    const bool is_or = tn_expr_is(test, "or") != is_negated;
    tn_predicate *operands;
    size_t count = 0;
    TN_NEW(operands, t->arena, test->count);
    for (size_t i = 0; i < test->count; i++) {
        TN_TRY(translate(t, test->arguments[i], is_negated, &operands[count]));
        if (!is_true(&operands[count]))
            count++;
        else if (is_or)
            return TN_OK;
    }
    *to = (tn_predicate){is_or ? TN_PREDICATE_OR : TN_PREDICATE_AND, .operands = operands,
                         .count = count};
    return TN_OK;
}

tn_status tn_predicate_of(tn_planner *p, tn_arena *arena, const tn_dataset *dataset,
                          const tn_expr *test, tn_predicate *predicate) {
    return translate(&(translator){p, arena, dataset}, test, false, predicate);
}

tn_status tn_prune_partitions(tn_planner *p, tn_dataset *dataset, const tn_expr *test) {
    if (!tn_dataset_partitions(dataset)->count)
        return TN_OK;
    tn_arena scratch;
    tn_arena_init(&scratch, p->arena->cx);
    tn_predicate predicate;
    tn_status status = tn_predicate_of(p, &scratch, dataset, test, &predicate);
    if (status == TN_OK && !is_true(&predicate))
        status = tn_dataset_prune(dataset, &predicate);
    tn_arena_release(&scratch);
    return status;
}
