/* Gets a submission's inputs ready: on the cluster, and in pieces. */
#include "base/path_syntax.h"
#include "cluster/submission.h"
#include "io/archive.h"
#include "io/paths.h"

static tn_status upload(const tn_submission *self, tn_names *done, const char *path) {
    tn_arena *arena = done->arena;
    if (!path || tn_path_is_uri(path) || tn_names_exact(done, tn_bytes_of(path)) != TN_NO_COLUMN)
        return TN_OK;
    const char *place, *uri = tn_input_uri(arena, self->folder, path);
    TN_TRY(tn_names_add(done, tn_bytes_of(path), 0));
    TN_TRY(tn_path_resolve(arena, path, &place));
    return uri ? tn_cluster_change(self->cluster, arena->cx, TN_UPLOAD, place, uri) : TN_FAILED;
}

static tn_status upload_all(const tn_submission *self, tn_arena *arena) {
    tn_names done;
    tn_names_init(&done, arena);
    for (size_t file = 0; file < self->work->file_count; file++)
        TN_TRY(upload(self, &done, self->work->files[file]));
    for (size_t leaf = 0; leaf < self->work->leaf_count; leaf++) {
        const tn_dataset *dataset = self->work->leaves[leaf]->source.dataset;
        if (dataset)
            TN_TRY(upload(self, &done, tn_dataset_schema_file(dataset)));
        for (size_t file = 0; dataset && file < tn_dataset_file_count(dataset); file++)
            TN_TRY(upload(self, &done, tn_stored_file(tn_dataset_file(dataset, file))->path));
    }
    return TN_OK;
}

static size_t file_count(const tn_leaf *leaf) {
    return leaf->source.dataset ? tn_dataset_file_count(leaf->source.dataset) : 0;
}

static size_t range_count(const tn_submission *self, const tn_leaf *leaf, size_t file) {
    size_t split_size = tn_cluster_config_of(self->cluster)->split_size;
    return leaf->is_broadcast ? 1 : tn_dataset_range_count(leaf->source.dataset, file, split_size);
}

static tn_status order_surveys(const tn_submission *self, tn_arena *arena, tn_orders *orders) {
    for (size_t number = 0; number < self->work->leaf_count; number++) {
        const tn_leaf *leaf = self->work->leaves[number];
        for (size_t file = 0; file < file_count(leaf); file++)
            for (size_t range = 0, ranges = range_count(self, leaf, file);
                 range + 1 < ranges && tn_dataset_needs_survey(leaf->source.dataset, file); range++)
                TN_APPEND(arena, orders->surveys, orders->survey_count,
                          (tn_survey_order){number, file, range, ranges});
    }
    return TN_OK;
}

/* A job takes seconds to start, in which the submitter can walk some gigabytes itself. */
static tn_status survey_if_large(tn_submission *self, tn_arena *arena) {
    tn_orders orders = {0};
    tn_task_hint *hints;
    uint64_t bytes = 0;
    TN_TRY(order_surveys(self, arena, &orders));
    TN_NEW(hints, arena, orders.survey_count);
    for (size_t i = 0; i < orders.survey_count; i++) {
        const tn_survey_order *order = &orders.surveys[i];
        const tn_listed_file *file =
            tn_dataset_file(self->work->leaves[order->leaf]->source.dataset, order->file);
        const uint64_t size = file->size / order->ranges;
        hints[i] = (tn_task_hint){tn_input_uri(arena, self->folder, file->path),
                                  order->range * size, size};
        bytes += size;
    }
    if (bytes <= tn_cluster_config_of(self->cluster)->survey_size)
        return tn_check(arena->cx);
    const char *output;
    TN_NEW(self->surveys, arena, self->survey_count = orders.survey_count);
    TN_TRY(tn_cluster_new_folder(self->cluster, arena, &output));
    return tn_submission_run_job(self, &orders, hints, output);
}

/* `*surveys` is NULL, or moves past those of the leaf. */
static tn_status cut_leaf(const tn_submission *self, const tn_leaf *leaf,
                          const tn_survey **surveys) {
    tn_pieces *pieces = &self->pieces[leaf->number];
    size_t most = 0;
    for (size_t file = 0; file < file_count(leaf); file++)
        most += range_count(self, leaf, file);
    TN_NEW(pieces->items, self->work->arena, most);
    for (size_t file = 0; file < file_count(leaf); file++) {
        size_t ranges = range_count(self, leaf, file), count;
        TN_TRY(tn_dataset_cut(leaf->source.dataset, file, ranges, *surveys,
                              pieces->items + pieces->count, &count));
        pieces->count += count;
        if (*surveys && tn_dataset_needs_survey(leaf->source.dataset, file))
            *surveys += ranges - 1;
    }
    return TN_OK;
}

static tn_status prepare(tn_submission *self, tn_arena *scratch) {
    TN_TRY(upload_all(self, scratch));
    TN_TRY(survey_if_large(self, scratch));
    const tn_survey *surveys = self->surveys;
    for (size_t leaf = 0; leaf < self->work->leaf_count; leaf++)
        TN_TRY(cut_leaf(self, self->work->leaves[leaf], &surveys));
    self->survey_count = 0;
    return TN_OK;
}

tn_status tn_submission_open(tn_submission *self) {
    tn_arena *arena = self->work->arena, *scratch = tn_arena_child(arena);
    self->cluster = tn_cluster_of(arena->cx);
    TN_NEW(self->pieces, arena, self->work->leaf_count);
    TN_NEW(self->round, arena, 1);
    TN_TRY(tn_cluster_new_folder(self->cluster, arena, &self->folder));
    for (size_t leaf = 0; leaf < self->work->leaf_count; leaf++)
        if (self->work->leaves[leaf]->source.dataset)
            tn_dataset_forget_counts(self->work->leaves[leaf]->source.dataset);
    TN_TRY(scratch ? prepare(self, scratch) : TN_FAILED);
    tn_arena_release(scratch);
    return TN_OK;
}
