/* Projection pushdown into structs: finds the fields that a query takes from each. */
#include "plan/query/scan_pushdown.h"

typedef struct {
    tn_planner *planner;
    tn_field_projection *uses; /* for each of the query's columns */
} projector;

static bool is_whole(const tn_field_projection *use) {
    return use->is_wanted && !use->fields;
}

/* Gives the place for the uses of a column or its field, or NULL if all of it is wanted already. */
static tn_status find_use(projector *self, const tn_expr *expr, tn_field_projection **use) {
    if (expr->kind == TN_EXPR_COLUMN) {
        *use = &self->uses[expr->column];
        return TN_OK;
    }
    const tn_expr *parent = expr->arguments[0];
    TN_TRY(find_use(self, parent, use));
    if (!*use || is_whole(*use)) {
        *use = NULL;
        return TN_OK;
    }
    if (!(*use)->fields)
        TN_NEW((*use)->fields, self->planner->arena, parent->type.field_count);
    (*use)->is_wanted = true;
    *use = &(*use)->fields[tn_struct_field_of(expr)];
    return TN_OK;
}

static tn_status note_expr(projector *self, const tn_expr *expr) {
    if (!expr)
        return TN_OK;
    const tn_expr *root = expr;
    while (tn_struct_field_of(root) != TN_NO_FIELD)
        root = root->arguments[0];
    if (root->kind == TN_EXPR_COLUMN) {
        tn_field_projection *use;
        TN_TRY(find_use(self, expr, &use));
        if (use)
            *use = (tn_field_projection){.is_wanted = true};
    }
    for (size_t i = 0; i < root->count; i++)
        TN_TRY(note_expr(self, root->arguments[i]));
    return TN_OK;
}

static tn_status note_exprs(projector *self, const tn_exprs *exprs) {
    for (size_t i = 0; i < exprs->count; i++)
        TN_TRY(note_expr(self, exprs->items[i]));
    return TN_OK;
}

static tn_status note_definitions(projector *self, const tn_definitions *definitions) {
    for (size_t i = 0; i < definitions->count; i++)
        TN_TRY(note_expr(self, definitions->items[i].value));
    return TN_OK;
}

/* A shared subquery is not entered, so its scans read whole structs. */
static tn_status note_relation(projector *self, const tn_relation *relation) {
    if (relation->kind == TN_RELATION_SHARED)
        return TN_OK;
    TN_TRY(note_exprs(self, &relation->conditions));
    for (size_t side = 0; side < TN_COUNT(relation->keys); side++)
        TN_TRY(note_exprs(self, &relation->keys[side].values));
    TN_TRY(note_exprs(self, &relation->order.partition));
    TN_TRY(note_exprs(self, &relation->order.arguments));
    TN_TRY(note_definitions(self, &relation->computed));
    TN_TRY(note_definitions(self, &relation->group.keys));
    TN_TRY(note_definitions(self, &relation->group.distinct));
    for (size_t i = 0; i < relation->group.state_count; i++)
        TN_TRY(note_expr(self, relation->group.states[i].value));
    for (size_t i = 0; i < relation->order.keys.count; i++)
        TN_TRY(note_expr(self, relation->order.keys.items[i].value));
    for (size_t i = 0; relation->arms && i < relation->arm_count; i++)
        TN_TRY(note_exprs(self, &relation->arms[i]));
    for (size_t i = 0; i < relation->input_count; i++)
        TN_TRY(note_relation(self, relation->inputs[i]));
    return TN_OK;
}

tn_status tn_project_fields(tn_planner *p, const tn_relation *relation, const tn_exprs *values) {
    bool has_struct = false;
    for (size_t c = 0; c < p->column_count; c++)
        has_struct |= p->columns[c].expr->type.kind == TN_STRUCT;
    if (!has_struct)
        return TN_OK;
    projector self = {.planner = p};
    TN_NEW(self.uses, p->arena, p->column_count);
    TN_TRY(note_exprs(&self, values));
    TN_TRY(note_relation(&self, relation));
    for (size_t c = 0; c < p->column_count; c++)
        if (p->columns[c].maker->kind == TN_RELATION_SCAN && !p->columns[c].is_spooled)
            p->columns[c].projected.fields = self.uses[c].fields;
    return TN_OK;
}
