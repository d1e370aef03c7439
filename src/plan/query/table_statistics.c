/* Gives each scan its statistics. Scans of the same files share one sample. */
#include "format/dataset/statistics.h"
#include "plan/query/estimate.h"

/* Further columns of a wide table get guesses. */
enum { MOST_COLUMNS = 64 };

typedef struct {
    tn_relation **scans;
    size_t count;
    bool has_choice; /* some join's order or build side depends on estimates */
} scan_list;

static tn_status list_scans(tn_planner *p, tn_relation *relation, scan_list *list) {
    if (relation->kind == TN_RELATION_SCAN)
        TN_APPEND(p->arena, list->scans, list->count, relation);
    list->has_choice |= relation->kind == TN_RELATION_JOIN && !relation->keys[1].values.count;
    for (size_t i = 0; i < relation->input_count; i++)
        TN_TRY(list_scans(p, relation->inputs[i], list));
    return TN_OK;
}

static bool read_same_files(const tn_dataset *a, const tn_dataset *b) {
    return strcmp(tn_dataset_path(a), tn_dataset_path(b)) == 0 &&
           tn_dataset_estimate(a) == tn_dataset_estimate(b);
}

/* Which of the dataset's columns a planned column is, or TN_NO_COLUMN. */
static size_t stored_column(const tn_planned_column *column, const tn_dataset *dataset) {
    if (column->maker->kind != TN_RELATION_SCAN || column->projected.kind != TN_SCAN_COLUMN ||
        column->statistics || !read_same_files(column->maker->dataset, dataset))
        return TN_NO_COLUMN;
    return column->maker->dataset == dataset
               ? column->projected.column
               : tn_schema_find(tn_dataset_schema(dataset), column->expr->name);
}

static size_t position_of(const size_t *columns, size_t count, size_t column) {
    size_t at = 0;
    while (at < count && columns[at] != column)
        at++;
    return at;
}

static tn_status gather_for(tn_planner *p, const tn_dataset *dataset, bool reads, double *rows) {
    size_t columns[MOST_COLUMNS], count = 0;
    for (size_t i = 0; reads && i < p->column_count && count < MOST_COLUMNS; i++) {
        const size_t column = stored_column(&p->columns[i], dataset);
        if (column != TN_NO_COLUMN && position_of(columns, count, column) == count)
            columns[count++] = column;
    }
    tn_table_statistics table;
    TN_TRY(reads ? tn_dataset_statistics(dataset, columns, count, p->arena, &table)
                 : tn_dataset_guess_statistics(dataset, 0, p->arena, &table));
    for (size_t i = 0; count && i < p->column_count; i++) {
        const size_t at = position_of(columns, count, stored_column(&p->columns[i], dataset));
        if (at < count)
            p->columns[i].statistics = &table.columns[at];
    }
    *rows = table.rows;
    return TN_OK;
}

tn_status tn_gather_statistics(tn_planner *p, tn_relation *root) {
    scan_list list = {0};
    TN_TRY(list_scans(p, root, &list));
    const bool reads = list.has_choice || p->plan->options.explains;
    for (size_t i = 0; i < list.count; i++) {
        tn_relation *scan = list.scans[i];
        size_t same = 0;
        while (!read_same_files(list.scans[same]->dataset, scan->dataset))
            same++;
        if (same < i)
            scan->estimate.rows = list.scans[same]->estimate.rows;
        else
            TN_TRY(gather_for(p, scan->dataset, reads, &scan->estimate.rows));
    }
    return TN_OK;
}
