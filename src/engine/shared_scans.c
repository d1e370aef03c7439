#include "engine/shared_scans.h"

enum { SHARE_OF_MEMORY = 8 };

typedef struct {
    tn_arena *arena;
    tn_spool_visit *spools;
    tn_planned_scan *scans;
    size_t count;
} scan_list;

static tn_status list_scans(scan_list *list, const tn_operator *op) {
    const tn_row_source *source = &op->source;
    if (source->dataset && !source->feeder)
        TN_APPEND(list->arena, list->scans, list->count,
                  (tn_planned_scan){source->dataset, source->projection, source->projected_count});
    if (op->type->role == TN_SPOOL) {
        tn_spool_visit *visit;
        TN_TRY(tn_spool_visit_find(&list->spools, list->arena, op, &visit));
        if (visit->result)
            return TN_OK;
        visit->result = visit;
    }
    for (size_t i = 0; i < op->input_count; i++)
        TN_TRY(list_scans(list, op->inputs[i].op));
    return TN_OK;
}

tn_status tn_share_scans(tn_arena *arena, const tn_operator *root, const tn_run_options *options,
                         size_t *bytes) {
    scan_list list = {.arena = arena};
    const size_t most = tn_is_on_cluster(arena->cx) ? 0 : arena->cx->memory / SHARE_OF_MEMORY;
    size_t room = most;
    TN_TRY(list_scans(&list, root));
    TN_TRY(tn_dataset_share_scans(arena, list.scans, list.count,
                                  options->split_size ? options->split_size : TN_MIB, &room));
    *bytes = most - room;
    return TN_OK;
}
