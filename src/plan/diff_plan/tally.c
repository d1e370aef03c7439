#include "plan/diff_plan/state.h"

typedef struct {
    tn_stage stage;
    tn_diff_tally *tally;
} tally_stage;

typedef struct {
    tn_local_state local;
    tn_diff_tally *tally;
    tn_buffer name;
} tally_local;

/* A row starts with `change`, and ends with `column`, `old` and `new`. */
static tn_status push(tn_local_state *local, const tn_batch *batch) {
    tally_local *self = TN_OWNER(local, tally_local, local);
    tn_diff_tally *tally = self->tally;
    for (size_t row = 0; row < batch->rows; row++) {
        const tn_value *column = &batch->columns[batch->width - 3].cells[row];
        const char change = *batch->columns->cells[row].data;
        if (change != 'c') {
            ++*(change == 'a' ? &tally->added : &tally->removed);
            continue;
        }
        self->name.size = 0;
        tn_buffer_printf(&self->name, "%.*s", (int)column->size, column->data);
        TN_TRY(tn_check(self->name.cx));
        tally->changed[tn_schema_find(&tally->columns, self->name.data)]++;
    }
    return tn_push(local->next, batch);
}

static tn_status open_local(tn_stage *stage, tn_worker *worker, tn_local_state **local) {
    tally_local *self;
    TN_NEW(self, &worker->arena, 1);
    *self = (tally_local){{.push = push}, .tally = TN_OWNER(stage, tally_stage, stage)->tally};
    *local = &self->local;
    return tn_buffer_init_in(&self->name, &worker->arena);
}

static tn_status make_stage(const tn_operator *op, tn_arena *arena, tn_stage **stage) {
    tally_stage *self;
    TN_NEW(self, arena, 1);
    *self = (tally_stage){{.open = open_local}, (tn_diff_tally *)op->def};
    *stage = &self->stage;
    return TN_OK;
}

tn_status tn_diff_add_tally(tn_diff_binder *diff) {
    static const tn_operator_class type = {TN_STREAMING, .make_stage = make_stage};
    tn_planner *p = &diff->join.planner;
    tn_diff_tally *tally = diff->request->tally;
    *tally = (tn_diff_tally){0};
    TN_NEW(tally->changed, p->arena, diff->compared_count);
    for (size_t c = 0; c < diff->compared_count; c++)
        TN_TRY(
            tn_schema_add(&tally->columns, p->arena, (tn_column){.name = diff->compared[c].name}));
    const tn_operator **root = &p->plan->root;
    return tn_operator_stack(
        p->arena,
        (tn_operator){&type, tally, .title = "Count differences", .width = (*root)->width},
        (tn_operator_input){.least_width = (*root)->width}, root);
}
