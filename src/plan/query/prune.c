#include "ops/compute.h"
#include "plan/query/rewrites.h"

enum { FILES_AT_ONCE = 256 };

/* Gives the test's columns their places in a batch of partitions, then a column of NULLs, which
 * stands for the origin. */
typedef struct {
    const tn_planner *planner;
    const tn_schema *partitions;
    size_t *positions;
    bool has_partition, has_other;

    tn_evaluator *evaluator;
    tn_batch widened;
} pruning;

static void place_column(void *state, const tn_expr *column) {
    pruning *self = state;
    bool is_origin = self->planner->columns[column->column].is_origin;
    size_t position =
        is_origin ? self->partitions->count : tn_schema_find(self->partitions, column->name);
    self->positions[column->column] = position;
    self->has_other |= position == TN_NO_COLUMN;
    self->has_partition |= !is_origin;
}

static tn_status test_files(void *argument, const tn_batch *files, uint16_t *passed,
                            size_t *count) {
    pruning *self = argument;
    const tn_batch *verdicts;
    self->widened.rows = files->rows;
    memcpy(self->widened.columns, files->columns, files->width * sizeof *files->columns);
    TN_TRY(tn_evaluator_run(self->evaluator, &self->widened, &verdicts));
    *count = 0;
    for (size_t row = 0; row < files->rows; row++)
        if (verdicts->columns[0][row].kind == TN_BOOLEAN && verdicts->columns[0][row].integer)
            passed[(*count)++] = (uint16_t)row;
    return TN_OK;
}

static tn_status prune(tn_planner *p, tn_dataset *dataset, const tn_expr *test, tn_arena *scratch) {
    pruning self = {.planner = p, .partitions = tn_dataset_partitions(dataset)};
    TN_NEW(self.positions, scratch, p->column_count);
    tn_expr_visit_columns(test, place_column, &self);
    if (self.has_other || !self.has_partition)
        return TN_OK;
    TN_TRY(tn_planner_call(p, &test, "may hold", test));
    TN_TRY(tn_expr_remap(&p->builder, test, self.positions, &test));
    TN_TRY(tn_evaluator_new(scratch, &test, 1, FILES_AT_ONCE, &self.evaluator));
    TN_TRY(tn_batch_init(&self.widened, scratch, self.partitions->count + 1, FILES_AT_ONCE));
    return tn_dataset_prune(dataset, test_files, &self, FILES_AT_ONCE);
}

tn_status tn_prune_partitions(tn_planner *p, tn_dataset *dataset, const tn_expr *test) {
    if (!tn_dataset_partitions(dataset)->count)
        return TN_OK;
    tn_arena *scratch = tn_arena_child(p->arena);
    if (!scratch)
        return TN_FAILED;
    tn_status status = prune(p, dataset, test, scratch);
    tn_arena_release(scratch);
    return status;
}
