#include "plan/query/estimate.h"

#include "plan/query/join_ranges.h"

#include <math.h>

enum { SCALAR_BYTES = 8, TEXT_BYTES = 16 };

/* For a relation that gives some rows for each of its input's, when their number is unknown. */
#define GUESSED_EXPANSION 4.0

/* Products of many tables stay finite. */
#define MOST_ROWS 1e100

static tn_value_estimate unknown_value(const tn_expr *value, double rows) {
    const double distinct = value->type.kind == TN_BOOLEAN ? tn_least(rows, 2) : rows;
    return (tn_value_estimate){distinct, distinct, rows,
                               tn_kind_is_scalar(value->type.kind) ? SCALAR_BYTES : TEXT_BYTES,
                               .least_domain = tn_least(distinct, 1000)};
}

static size_t position_of(const tn_exprs *columns, const tn_expr *column) {
    size_t at = 0;
    while (at < columns->count && columns->items[at]->column != column->column)
        at++;
    return at;
}

/* The arms of a union are assumed to draw on one domain, unless they are constants. Only the
 * largest is followed, since shared subqueries would make the paths through all of them
 * exponential. */
static tn_value_estimate estimate_arms(const tn_planner *p, const tn_relation *relation,
                                       size_t position) {
    const tn_relation *largest = NULL;
    const tn_expr *followed = NULL;
    double constants = 0;
    for (size_t i = 0; i < relation->arm_count; i++) {
        const tn_expr *value = relation->arms[i].items[position];
        const tn_relation *input = relation->inputs[relation->kind == TN_RELATION_UNION ? i : 0];
        if (value->kind == TN_EXPR_LITERAL) {
            constants++;
        } else if (!largest || input->estimate.rows > largest->estimate.rows) {
            largest = input;
            followed = value;
        }
    }
    tn_value_estimate all = {1, 1, 1, .bytes = SCALAR_BYTES};
    if (largest)
        all = tn_estimate_value(p, largest, followed);
    all.distinct = tn_greatest(all.distinct, constants);
    all.domain = tn_greatest(all.domain, all.distinct);
    return all;
}

static bool find_column(const tn_planner *p, const tn_relation *relation, const tn_expr *column,
                        tn_value_estimate *found);

/* Whether the relation makes the column, or gives it a new meaning. */
static bool find_own_column(const tn_planner *p, const tn_relation *relation, const tn_expr *column,
                            tn_value_estimate *found) {
    const tn_planned_column *planned = &p->columns[column->column];
    const size_t position = position_of(&relation->columns, column);
    const bool is_listed = position < relation->columns.count;
    const tn_expr *value = tn_definitions_value(&relation->group.keys, column);
    if (relation->kind == TN_RELATION_COMPUTE)
        value = tn_definitions_value(&relation->computed, column);
    if (value) {
        *found = tn_estimate_value(p, relation->inputs[0], value);
        return true;
    }
    if (is_listed &&
        (relation->kind == TN_RELATION_UNION || relation->kind == TN_RELATION_REPEAT)) {
        *found = estimate_arms(p, relation, position);
        return true;
    }
    if (is_listed && relation->kind == TN_RELATION_SHARED)
        return find_column(p, relation->first_use->inputs[0],
                           relation->first_use->columns.items[position], found);
    if (planned->maker != relation)
        return false;
    *found = unknown_value(column, relation->estimate.rows);
    if (planned->is_verdict) /* the rows in which it is false are gone */
        found->distinct = found->domain = 1;
    const tn_column_statistics *known = planned->statistics;
    if (known)
        *found =
            (tn_value_estimate){known->distinct, known->distinct,       relation->estimate.rows,
                                known->bytes,    known->least_distinct, known};
    return true;
}

static bool find_column(const tn_planner *p, const tn_relation *relation, const tn_expr *column,
                        tn_value_estimate *found) {
    bool is_found = find_own_column(p, relation, column, found);
    for (size_t i = 0; !is_found && i < relation->input_count; i++)
        is_found = find_column(p, relation->inputs[i], column, found);
    if (!is_found)
        return false;
    if (relation->kind == TN_RELATION_FILTER) {
        const double kept =
            tn_selectivity_on(p, relation->inputs[0], &relation->conditions, column, *found);
        found->distinct = tn_greatest(found->distinct * kept, 1);
        found->domain = tn_greatest(found->domain * kept, 1);
    }
    if (relation->estimate.is_set && relation->estimate.rows < found->distinct)
        found->distinct = relation->estimate.rows;
    return true;
}

const tn_expr *tn_unconverted(const tn_expr *value) {
    while (tn_expr_is(value, "compare as") || tn_expr_is(value, "read as") ||
           tn_expr_is(value, "cast") || tn_expr_is(value, "try_cast"))
        value = value->arguments[0];
    return value;
}

typedef struct {
    const tn_expr *columns[4];
    size_t count;
    const tn_planner *planner;
} column_list;

static void list_column(void *state, const tn_expr *column) {
    column_list *list = state;
    if (list->count < TN_COUNT(list->columns) &&
        !list->planner->columns[column->column].is_origin &&
        !tn_exprs_have(&(tn_exprs){list->columns, list->count}, column))
        list->columns[list->count++] = column;
}

static bool is_additive(const tn_expr *value) {
    return tn_expr_is(value, "+") || tn_expr_is(value, "-") || tn_expr_is(value, "coalesce");
}

tn_value_estimate tn_estimate_value(const tn_planner *p, const tn_relation *relation,
                                    const tn_expr *value) {
    enum { MOST_SIZE = 64 };
    const double rows = relation->estimate.is_set ? relation->estimate.rows : MOST_ROWS;
    tn_value_estimate found = unknown_value(value, rows);
    value = tn_unconverted(value);
    if (value->kind == TN_EXPR_COLUMN) {
        (void)find_column(p, relation, value, &found);
        return found;
    }
    column_list list = {.planner = p};
    if (value->size > MOST_SIZE)
        return found;
    tn_expr_visit_columns(value, list_column, &list);
    if (!list.count)
        return (tn_value_estimate){1, 1, 1, .bytes = found.bytes};

    /* Only the first column is followed, so that the work stays linear in the depth of views. Most
     * functions other than a shift merge values, as year() and substring() do. */
    tn_value_estimate first = found;
    (void)find_column(p, relation, list.columns[0], &first);
    if (list.count == 1 || is_additive(value))
        found.distinct = tn_least(found.distinct,
                                  is_additive(value) ? first.distinct : sqrt(first.distinct) + 1);
    found.domain = is_additive(value) ? first.domain : found.distinct;
    return found;
}

double tn_estimate_groups(const tn_planner *p, const tn_relation *relation,
                          const tn_exprs *values) {
    enum { MOST_VALUES = 16 };
    double groups = 1, table_rows[MOST_VALUES], combinations[MOST_VALUES];
    size_t table_count = 0;
    /* The columns of one table have no more combinations than it has rows. */
    for (size_t i = 0; i < tn_min(values->count, MOST_VALUES); i++) {
        const tn_value_estimate value = tn_estimate_value(p, relation, values->items[i]);
        size_t table = 0;
        while (table < table_count && table_rows[table] != value.table_rows)
            table++;
        if (table == table_count) {
            table_rows[table_count] = value.table_rows;
            combinations[table_count++] = 1;
        }
        combinations[table] = tn_least(combinations[table] * value.distinct,
                                       tn_greatest(value.table_rows, value.distinct));
    }
    for (size_t table = 0; table < table_count; table++)
        groups = tn_least(groups * combinations[table], relation->estimate.rows);
    return tn_greatest(groups, 1);
}

static uint64_t bytes_of(const tn_estimate *estimate, double row_bytes) {
    return estimate->is_unbounded ? TN_UNKNOWN_SIZE
                                  : (uint64_t)tn_least(estimate->rows * row_bytes, 0x1p60);
}

uint64_t tn_relation_estimate(const tn_relation *relation) {
    return bytes_of(&relation->estimate, relation->estimate.row_bytes);
}

uint64_t tn_estimate_bytes(const tn_planner *p, const tn_relation *relation,
                           const tn_exprs *values) {
    double row_bytes = 0;
    for (size_t i = 0; i < values->count; i++)
        row_bytes += 1 + tn_estimate_value(p, relation, values->items[i]).bytes;
    return bytes_of(&relation->estimate, tn_greatest(row_bytes, 1));
}

/* The other side's count is scaled, as if both ranges were equally dense. */
void tn_estimate_as_foreign_key(tn_value_estimate *value, const tn_value_estimate *other) {
    const tn_column_statistics *a = value->statistics, *b = other->statistics;
    double most = other->domain;
    if (a && b && a->has_range && b->has_range)
        most = b->distinct * tn_greatest((a->max - a->min + 1) / (b->max - b->min + 1), 1);
    value->domain = tn_least(value->domain, tn_greatest(most, value->least_domain));
    value->distinct = tn_least(value->distinct, value->domain);
}

/* The values of the larger domain that lie within the range of the smaller. A predicate is assumed
 * to pick among those, and to know nothing of which of them the other side has. */
static double shared_domain(const tn_value_estimate *a, const tn_value_estimate *b) {
    const tn_value_estimate *small = a->domain < b->domain ? a : b, *large = small == a ? b : a;
    const tn_column_statistics *inner = small->statistics, *outer = large->statistics;
    if (!inner || !outer || !inner->has_range || !outer->has_range)
        return small->domain;
    const double share = (inner->max - inner->min + 1) / (outer->max - outer->min + 1);
    return tn_greatest(small->domain, large->domain * tn_least(share, 1));
}

double tn_estimate_equality(tn_value_estimate *a, tn_value_estimate b) {
    if (a->domain > b.domain)
        tn_estimate_as_foreign_key(a, &b);
    else
        tn_estimate_as_foreign_key(&b, a);
    const double fewest = tn_least(a->distinct, b.distinct);
    const double divisor = tn_greatest(tn_greatest(a->distinct, b.distinct), shared_domain(a, &b));
    if (b.domain < a->domain)
        *a = b;
    a->distinct = fewest;
    return tn_greatest(divisor, 1);
}

double tn_estimate_composite_key(double product, double largest, double rows_a, double rows_b) {
    return tn_greatest(tn_least(product, sqrt(rows_a * rows_b)), largest);
}

double tn_estimate_fan_out(const tn_planner *p, const tn_relation *join) {
    const tn_relation *left = join->inputs[0], *right = join->inputs[1];
    double product = 1, largest = 1, table_rows[2] = {1, 1}, found = 1, residual = 1;
    for (size_t i = 0; i < join->conditions.count; i++) {
        const tn_expr *test = join->conditions.items[i];
        tn_equality key;
        if (!tn_equality_between(p, left, right, test, &key)) {
            residual *= tn_selectivity(p, join, &(tn_exprs){&test, 1});
            continue;
        }
        tn_value_estimate a = tn_estimate_value(p, left, key.sides[0]);
        const tn_value_estimate b = tn_estimate_value(p, right, key.sides[1]);
        table_rows[0] = tn_greatest(table_rows[0], a.table_rows);
        table_rows[1] = tn_greatest(table_rows[1], b.table_rows);
        const double divisor = tn_estimate_equality(&a, b);
        product = tn_least(product * divisor, MOST_ROWS);
        largest = tn_greatest(largest, divisor);
        found = tn_least(found, b.distinct / divisor);
    }
    double divisor = tn_estimate_composite_key(product, largest, table_rows[0], table_rows[1]);
    if (join->keys[1].values.count)
        divisor = tn_least(left->estimate.rows, right->estimate.rows);
    double matches = right->estimate.rows / divisor * residual;
    if (divisor <= 1 && tn_join_inequalities(p, join).count == 2) /* a look-up in ranges */
        matches = tn_least(matches, tn_greatest(right->estimate.rows / left->estimate.rows, 1));
    found = tn_least(found, matches);
    switch (join->join) {
    case TN_JOIN_INNER: return matches;
    case TN_JOIN_SEMI: return found;
    case TN_JOIN_ANTI: return tn_greatest(1 - found, 0.2);
    case TN_JOIN_MARK: return 1;
    case TN_JOIN_LEFT: return matches + 1 - found;
    default: break;
    }
    const double with_right = tn_greatest(matches, right->estimate.rows / left->estimate.rows);
    return join->join == TN_JOIN_FULL ? with_right + 1 - found : with_right;
}

/* Without statistics, any column may hold nearly all of the files' bytes. */
static double scan_row_bytes(const tn_planner *p, const tn_relation *scan) {
    double bytes = 1;
    for (const tn_planned_column *c = p->columns; c < p->columns + p->column_count; c++) {
        if (c->maker != scan || c->projected.kind != TN_SCAN_COLUMN)
            continue;
        if (!c->statistics)
            return (double)tn_dataset_estimate(scan->dataset) / tn_greatest(scan->estimate.rows, 1);
        bytes += 1 + c->statistics->bytes;
    }
    return bytes;
}

static void estimate_group(const tn_planner *p, const tn_relation *group, tn_estimate *estimate) {
    const tn_expr *values[16];
    tn_exprs keys = {values, tn_min(group->group.keys.count, TN_COUNT(values))};
    estimate->row_bytes =
        (double)(TEXT_BYTES * (group->group.keys.count + group->group.state_count));
    for (size_t i = 0; i < keys.count; i++)
        values[i] = group->group.keys.items[i].value;
    estimate->rows = tn_estimate_groups(p, group->inputs[0], &keys);
    estimate->is_unbounded &= keys.count > 0;
}

void tn_estimate_relation(const tn_planner *p, tn_relation *relation) {
    tn_estimate e = {.rows = !relation->input_count, .row_bytes = SCALAR_BYTES};
    for (size_t i = 0; i < relation->input_count; i++) {
        e.rows += relation->inputs[i]->estimate.rows;
        e.row_bytes = tn_greatest(e.row_bytes, relation->inputs[i]->estimate.row_bytes);
        e.is_unbounded |= relation->inputs[i]->estimate.is_unbounded;
    }
    relation->estimate.is_set = false;
    switch (relation->kind) {
    case TN_RELATION_SCAN:
        e = (tn_estimate){relation->estimate.rows, scan_row_bytes(p, relation),
                          .is_unbounded =
                              tn_dataset_estimate(relation->dataset) == TN_UNKNOWN_SIZE};
        break;
    case TN_RELATION_CONSTANT: e.rows = (double)relation->arm_count; break;
    case TN_RELATION_SERIES: e.rows = (double)relation->series.count; break;
    case TN_RELATION_FILTER:
        e.rows *= tn_selectivity(p, relation->inputs[0], &relation->conditions);
        break;
    case TN_RELATION_JOIN:
        e.rows = relation->inputs[0]->estimate.rows * tn_estimate_fan_out(p, relation);
        e.row_bytes = relation->inputs[0]->estimate.row_bytes;
        if (!tn_join_kind_filters(relation->join))
            e.row_bytes += relation->inputs[1]->estimate.row_bytes;
        break;
    case TN_RELATION_GROUP: estimate_group(p, relation, &e); break;
    case TN_RELATION_LIMIT:
        e.is_unbounded &= (double)relation->limit >= e.rows;
        e.rows = tn_least(e.rows, (double)relation->limit);
        break;
    case TN_RELATION_UNNEST: e.rows *= 4; break; /* a guess at the length of a list */
    case TN_RELATION_REPEAT: e.rows *= (double)relation->arm_count; break;
    case TN_RELATION_SHARED:
        tn_estimate_tree(p, relation->first_use->inputs[0]);
        e = relation->first_use->inputs[0]->estimate;
        break;
    case TN_RELATION_COMPUTE:
    case TN_RELATION_ORDER:
    case TN_RELATION_TRANSFORM:
    case TN_RELATION_UNION: break;
    default: e.rows *= GUESSED_EXPANSION;
    }
    e.rows = tn_least(tn_greatest(e.rows, 1), MOST_ROWS);
    e.is_set = true;
    relation->estimate = e;
}

void tn_estimate_tree(const tn_planner *p, tn_relation *relation) {
    for (size_t i = 0; i < relation->input_count; i++)
        tn_estimate_tree(p, relation->inputs[i]);
    if (!relation->estimate.is_set)
        tn_estimate_relation(p, relation);
}
