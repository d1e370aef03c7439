/* Dremel's record assembly, a column at a time. Every leaf below a node describes that node's NULLs
 * and lengths, so the first one is used, and the others are checked against it. */
#include "format/parquet/field.h"

#include "base/vectorized.h"
#include "format/parquet/variant.h"

typedef struct {
    tn_parquet_workspace *workspace;
    const tn_parquet_file *file;
    tn_parquet_columns *columns;
} planner;

static tn_status plan(const planner *p, const tn_parquet_node *node,
                      const tn_field_projection *wanted, bool wants_values,
                      tn_parquet_field *field) {
    tn_arena *arena = p->workspace->arena;
    field->node = node;
    if (!node->children) {
        TN_NEW(field->column, arena, 1);
        TN_APPEND(arena, p->columns->items, p->columns->count, field->column);
        return tn_parquet_column_init(field->column, p->workspace, p->file, node->leaf,
                                      wants_values);
    }
    TN_NEW(field->children, arena, tn_max(node->type.field_count, 1));
    if (tn_parquet_is_variant(node))
        return plan(p, node->children, NULL, wants_values, field->children);
    const bool is_struct = node->type.kind == TN_STRUCT;
    const size_t before = p->columns->count;
    for (size_t i = 0; wants_values && i < node->type.field_count; i++)
        if (!is_struct || !wanted || wanted[i].is_wanted)
            TN_TRY(plan(p, &node->children[i], wanted ? wanted[i].fields : NULL, true,
                        &field->children[i]));
    /* With no field wanted, one leaf's levels are still needed for the node's own NULLs. */
    return p->columns->count > before ? TN_OK
                                      : plan(p, node->children, NULL, false, field->children);
}

tn_status tn_parquet_field_init(tn_parquet_field *field, tn_parquet_workspace *workspace,
                                const tn_parquet_file *file, const tn_parquet_node *node,
                                const tn_field_projection *wanted, tn_parquet_columns *columns) {
    *field = (tn_parquet_field){0};
    return plan(&(planner){workspace, file, columns}, node, wanted, true, field);
}

/* A leaf's entries, with its place for messages. */
typedef struct {
    tn_parquet_entries entries;
    const tn_parquet_place *place;
    bool has_values;
} shape;

static tn_status check(const shape *s, bool is_sound) {
    if (is_sound)
        return TN_OK;
    return tn_parquet_fail(s->place,
                           "the column is corrupt: its levels contradict those of its parent");
}

/* Counts a node's rows, and makes their bitmap unless none is NULL. */
TN_VECTORIZED static tn_status find_rows(const tn_parquet_entries *e, tn_parquet_levels levels,
                                         tn_arena *arena, size_t *count, uint64_t **validity) {
    *validity = NULL;
    *count = e->count;
    if (!e->definition && !e->repetition)
        return TN_OK;
    const uint8_t *repetition = e->repetition, *definition = e->definition;
    uint32_t rows = 0, present = 0;
    const uint8_t top = (uint8_t)levels.repetition, exists = (uint8_t)levels.exists,
                  defined = (uint8_t)levels.defined;
    for (size_t i = 0; i < e->count; i++) {
        const bool starts = !repetition || repetition[i] <= top;
        const uint8_t level = definition ? definition[i] : UINT8_MAX;
        rows += starts & (level >= exists);
        present += starts & (level >= defined);
    }
    *count = rows;
    if (present == rows)
        return TN_OK;
    TN_NEW(*validity, arena, tn_bitmap_words(rows) + 1);
    uint64_t *bitmap = *validity, word = 0;
    for (size_t i = 0, row = 0; i < e->count; i++) {
        const bool starts = !repetition || repetition[i] <= top;
        word = (row % 64 ? word : 0) | (uint64_t)(starts & (definition[i] >= defined)) << row % 64;
        bitmap[row / 64] = word;
        row += starts & (definition[i] >= exists);
    }
    return TN_OK;
}

/* False if an entry continues a list that it says is empty or NULL. */
static bool find_offsets(const tn_parquet_entries *e, tn_parquet_levels levels, uint32_t *offsets) {
    const uint8_t *repetition = e->repetition, *definition = e->definition;
    uint32_t row = 0, items = 0;
    bool is_sound = true, is_open = false;
    for (size_t i = 0, count = e->count; i < count; i++) {
        const unsigned level = definition ? definition[i] : UINT8_MAX;
        const bool starts = repetition[i] <= levels.repetition, has_item = level > levels.defined;
        offsets[row] = items;
        row += starts & (level >= levels.exists);
        items += (repetition[i] <= levels.repetition + 1) & has_item;
        is_sound &= starts | (has_item & is_open);
        is_open = has_item;
    }
    offsets[row] = items;
    return is_sound;
}

static bool is_null_within(const tn_vector *child, const tn_vector *parent) {
    if (!parent->validity || child->encoding == TN_CONSTANT)
        return true;
    uint64_t excess = 0;
    for (size_t row = 0; !child->validity && row < parent->count; row++)
        excess |= !tn_bit(parent->validity, row) && !tn_vector_is_null(child, row);
    for (size_t i = 0; child->validity && i < tn_bitmap_words(parent->count); i++)
        excess |= child->validity[i] & ~parent->validity[i];
    return !excess;
}

static tn_status check_keys(const shape *s, const tn_vector *keys) {
    const bool may_lack = keys->validity || keys->encoding == TN_CONSTANT;
    if (may_lack && keys->count && s->has_values)
        return tn_parquet_fail(s->place, "a map has a NULL key");
    return TN_OK;
}

/* Sets a nested vector's own rows from its first leaf. */
static tn_status shape_rows(const tn_parquet_node *node, const shape *s, tn_arena *arena,
                            tn_vector *vector) {
    TN_TRY(find_rows(&s->entries, node->levels, arena, &vector->count, &vector->validity));
    if (node->type.kind == TN_STRUCT)
        return TN_OK;
    vector->offsets = tn_arena_alloc(arena, (vector->count + 1) * sizeof *vector->offsets);
    if (!vector->offsets)
        return TN_FAILED;
    return check(s, find_offsets(&s->entries, node->levels, vector->offsets));
}

/* Also gives the entries of the first leaf that it read. */
static tn_status assemble(const tn_parquet_field *field, uint64_t row, size_t count,
                          tn_arena *arena, tn_vector *vector, shape *first) {
    const tn_parquet_node *node = field->node;
    if (field->column) {
        size_t rows;
        uint64_t *validity;
        first->place = &field->column->pages.place;
        first->has_values = field->column->wants_values;
        TN_TRY(tn_parquet_column_read_entries(field->column, row, count, arena, &first->entries));
        TN_TRY(find_rows(&first->entries, node->levels, arena, &rows, &validity));
        *vector = first->entries.values;
        return tn_parquet_insert_nulls(vector, validity, rows, arena);
    }
    if (tn_parquet_is_variant(node)) {
        TN_TRY(assemble(field->children, row, count, arena, vector, first));
        if (first->has_values)
            return tn_parquet_decode_variants(first->place, arena, vector);
        *vector = tn_vector_constant(node->type, (tn_value){0}, vector->count);
        return TN_OK;
    }
    const bool is_struct = node->type.kind == TN_STRUCT;
    *vector = (tn_vector){.type = node->type, .encoding = TN_FLAT};
    TN_NEW(vector->children, arena, node->type.field_count);
    *first = (shape){0};
    size_t child_rows = 0;
    for (size_t i = 0; i < node->type.field_count; i++) {
        tn_vector *child = &vector->children[i];
        shape own;
        if (!field->children[i].node)
            continue;
        TN_TRY(assemble(&field->children[i], row, count, arena, child, &own));
        if (!first->place) {
            *first = own;
            TN_TRY(shape_rows(node, first, arena, vector));
            child_rows = is_struct ? vector->count : vector->offsets[vector->count];
        }
        TN_TRY(check(&own,
                     child->count == child_rows && (!is_struct || is_null_within(child, vector))));
        if (node->type.kind == TN_MAP && i == TN_MAP_KEYS)
            TN_TRY(check_keys(&own, child));
    }
    for (size_t i = 0; i < node->type.field_count; i++)
        if (!field->children[i].node)
            vector->children[i] =
                tn_vector_constant(node->type.fields[i].type, (tn_value){0}, child_rows);
    return TN_OK;
}

tn_status tn_parquet_field_read(const tn_parquet_field *field, uint64_t row, size_t count,
                                tn_parquet_selection selection, tn_arena *arena,
                                tn_vector *vector) {
    if (field->column)
        return tn_parquet_column_read(field->column, row, count, selection, arena, vector);
    shape first;
    TN_TRY(assemble(field, row, count, arena, vector, &first));
    return selection.rows ? tn_vector_gather(vector, selection.rows, selection.count, arena, vector)
                          : TN_OK;
}
