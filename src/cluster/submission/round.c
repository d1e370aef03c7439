/* Assigns a round's pieces to map tasks, sizes its reduce side, and runs it. */
#include <stdlib.h>

#include "cluster/outbox.h"
#include "cluster/submission.h"
#include "io/archive.h"

/* To open a file costs about as much as to read this share of a split. */
enum { MOST_FILES_IN_A_SPLIT = 1024 };

/* The keys that all the tasks of a round report together, and the bounds for each task. */
enum { ALL_SAMPLES = 1 << 17, LEAST_SAMPLES = 4, MOST_SAMPLES = 256 };

typedef struct {
    tn_submission *submission;
    const tn_cluster_config *config;
    tn_arena *arena;
    tn_orders orders;
    tn_task_hint *hints;
    uint64_t bytes; /* in all the shares, roughly, once decompressed */
} assigner;

size_t tn_reducers_for(const tn_cluster_config *config, size_t memory, uint64_t bytes) {
    if (config->reducers)
        return config->reducers;
    return tn_min(bytes / (memory / 2) + 1, tn_outbox_most_partitions(memory));
}

static tn_task_hint hint_for(const assigner *d, const tn_leaf *leaf, const tn_piece *piece) {
    const char *folder = d->submission->folder, *uri;
    if (leaf->stored) {
        folder = tn_round_uri(d->arena, folder, leaf->stored->number);
        uri = folder ? tn_arena_printf(d->arena, "%s/%s", folder, tn_stored_name(piece->file).text)
                     : NULL;
    } else {
        uri =
            tn_input_uri(d->arena, folder,
                         tn_stored_file(tn_dataset_file(leaf->source.dataset, piece->file))->path);
    }
    return (tn_task_hint){uri, piece->start.offset, piece->end - piece->start.offset};
}

static tn_status add_share(assigner *d, const tn_leaf *leaf, size_t first, size_t count) {
    tn_orders *orders = &d->orders;
    size_t tasks = orders->share_count;
    bool is_first = true;
    for (size_t i = tasks; is_first && i--;)
        is_first = d->submission->work->leaves[orders->shares[i].leaf]->tag != leaf->tag;
    const tn_pieces *pieces = &orders->leaves[leaf->number];
    TN_APPEND(d->arena, d->hints, tasks,
              count ? hint_for(d, leaf, &pieces->items[first]) : (tn_task_hint){0});
    TN_APPEND(d->arena, orders->shares, orders->share_count,
              (tn_share){leaf->number, first, count, is_first});
    return TN_OK;
}

/* Small files go together, in order. A leaf has one task even if it has no piece. */
static tn_status assign_leaf(assigner *d, const tn_leaf *leaf) {
    const tn_pieces *pieces = &d->orders.leaves[leaf->number];
    const uint64_t split_size = d->config->split_size;
    uint64_t held = 0;
    size_t first = 0;
    if (leaf->source.dataset)
        TN_TRY(tn_dataset_check_projection(leaf->source.dataset, leaf->source.projection,
                                           leaf->source.projected_count));
    for (size_t i = 0; i < pieces->count; i++) {
        uint64_t size = pieces->items[i].end - pieces->items[i].start.offset;
        d->bytes += leaf->stored ? size : 0;
        size = tn_max(size, split_size / MOST_FILES_IN_A_SPLIT);
        if (held && held + size > split_size) {
            TN_TRY(add_share(d, leaf, first, i - first));
            first = i;
            held = 0;
        }
        held += size;
    }
    d->bytes += leaf->source.dataset ? tn_dataset_estimate(leaf->source.dataset) : 0;
    return add_share(d, leaf, first, pieces->count - first);
}

static int by_key(const void *a, const void *b) {
    return tn_bytes_compare(((const tn_sample *)a)->key, ((const tn_sample *)b)->key);
}

/* So that each reducer gets about as many rows. */
static tn_status choose_splitters(assigner *d, const tn_round *sampled) {
    tn_orders *orders = &d->orders;
    double all = 0, passed = 0;
    if (sampled->sample_count)
        qsort(sampled->samples, sampled->sample_count, sizeof *sampled->samples, by_key);
    for (size_t i = 0; i < sampled->sample_count; i++)
        all += (double)sampled->samples[i].weight;
    for (size_t i = 0; i < sampled->sample_count; i++) {
        size_t next = orders->splitter_count + 1;
        if (next < orders->reducers && passed >= all * (double)next / (double)orders->reducers)
            TN_APPEND(d->arena, orders->splitters, orders->splitter_count, sampled->samples[i].key);
        passed += (double)sampled->samples[i].weight;
    }
    return TN_OK;
}

static tn_status size_reduce(assigner *d, const tn_round *round) {
    const size_t memory = d->arena->cx->memory, most = tn_outbox_most_partitions(memory);
    d->orders.reducers =
        round->reducers ? round->reducers : tn_reducers_for(d->config, memory, d->bytes);
    if (round->scatters_over) /* each map task gives all its rows to one reduce task */
        d->orders.reducers = tn_clamp(
            d->orders.share_count, 1,
            tn_min(round->scatters_over, d->config->reducers ? d->config->reducers : most));
    if (d->orders.reducers > most)
        return tn_invalid(d->arena->cx, "%zu reduce tasks need more memory: %s allows for %zu",
                          d->orders.reducers, tn_show_size(memory).text, most);
    return round->sampled ? choose_splitters(d, round->sampled) : TN_OK;
}

static tn_status assign_pieces(assigner *d, const tn_round *round) {
    const tn_work *work = d->submission->work;
    tn_orders *orders = &d->orders;
    TN_NEW(orders->leaves, d->arena, orders->leaf_count = work->leaf_count);
    for (size_t i = 0; i < work->leaf_count; i++) {
        const tn_leaf *leaf = work->leaves[i];
        if (leaf->round != round)
            continue;
        orders->leaves[i] = leaf->stored ? leaf->stored->stored : d->submission->pieces[i];
        if (!leaf->is_broadcast)
            TN_TRY(assign_leaf(d, leaf));
    }
    if (round->has_reduce)
        TN_TRY(size_reduce(d, round));
    size_t last_tasks = round->has_reduce ? orders->reducers : orders->share_count;
    if (round->is_sampled)
        orders->sample_size =
            tn_clamp(ALL_SAMPLES / tn_max(last_tasks, 1), LEAST_SAMPLES, MOST_SAMPLES);
    return tn_check(d->arena->cx);
}

static int by_file(const void *a, const void *b) {
    size_t left = ((const tn_piece *)a)->file, right = ((const tn_piece *)b)->file;
    return (left > right) - (left < right);
}

/* Several leaves read the rows of a spool. The last of them in the last round removes those. */
static bool is_last_reader(const tn_work *work, const tn_leaf *leaf) {
    for (size_t i = 0; i < work->leaf_count; i++) {
        const tn_leaf *other = work->leaves[i];
        if (other->stored == leaf->stored &&
            (other->round == leaf->round ? other->number > leaf->number
                                         : other->round->number > leaf->round->number))
            return false;
    }
    return true;
}

/* Says what only the end of a dataset shows, and frees the disk of the rows that were used up. */
static tn_status close_leaf(const assigner *d, const tn_leaf *leaf) {
    const tn_submission *self = d->submission;
    if (leaf->source.dataset)
        return tn_dataset_conclude(leaf->source.dataset,
                                   &(tn_request){.projection = leaf->source.projection,
                                                 .projected_count = leaf->source.projected_count,
                                                 .rejects = self->rejects});
    if (!leaf->stored || !is_last_reader(self->work, leaf))
        return TN_OK;
    const char *uri = tn_round_uri(d->arena, self->folder, leaf->stored->number);
    return uri ? tn_cluster_change(self->cluster, d->arena->cx, TN_REMOVE, uri, NULL) : TN_FAILED;
}

tn_status tn_submission_run(tn_submission *self, tn_round *round, const char *output) {
    const tn_work *work = self->work;
    assigner d = {self, tn_cluster_config_of(self->cluster), tn_arena_child(work->arena),
                  .orders = {.round = round->number, .lists_rejects = self->rejects}};
    d.orders.stored_file_size = d.config->split_size;
    if (!d.arena || (!output && !(output = tn_round_uri(d.arena, self->folder, round->number))))
        return TN_FAILED;
    self->round = round;
    TN_TRY(assign_pieces(&d, round));
    TN_TRY(tn_submission_run_job(self, &d.orders, d.hints, output));
    if (round->stored.count)
        qsort(round->stored.items, round->stored.count, sizeof *round->stored.items, by_file);
    for (size_t i = 0; i < work->leaf_count; i++)
        if (work->leaves[i]->round == round && !round->is_census)
            TN_TRY(close_leaf(&d, work->leaves[i]));
    tn_arena_release(d.arena);
    return TN_OK;
}
