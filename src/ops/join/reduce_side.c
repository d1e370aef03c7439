/* The reduce-side join: each worker takes whole partitions, and joins one in the first of these
 * ways that its memory allows.
 *
 * 1. The probe rows fit, and are far fewer than the build rows. The sides swap: a role reversal.
 * 2. The build rows of all steps fit, and the probe side passes them once.
 * 3. The partition is split with other bits of the hash, and each piece is tried again.
 * 4. A range join or an as-of join splits its hot key by value.
 * 5. The steps run one at a time, each on blocks of its build rows, and the probe side is read once
 * for each block. This is for a key too large to split, or a probe side so short that it beats a
 * split.
 *
 * Where the probe side has a hot key, its partition is shared out among the workers, unless one of
 * them must see all the matches of a build row. */
#include "base/meter.h"
#include "ops/join/block.h"
#include "ops/join/ledger.h"
#include "ops/join/range_split.h"
#include "ops/join/sides.h"

typedef struct {
    tn_producer producer;
    const tn_join_def *def;
    const tn_shuffle *shuffle;
    const tn_pipeline *out;
    tn_reduction reduction;
} reduce_side;

typedef struct {
    const tn_join_def *def;
    tn_run *run;
    const tn_pipeline *out;
    size_t memory;
    tn_probe *probes; /* one for each step, as are the blocks */
    tn_join_block *blocks;
    tn_probe *reversed; /* made at first use */
    tn_worker *worker;
    const tn_shuffle *shuffle;
    tn_partition_reader reader;
    tn_local_state *local;
} joiner;

/* Where the rows that reach a step are. */
typedef struct {
    tn_partition partition;
    size_t tag;
} probe_rows;

static void release_blocks(joiner *self) {
    for (size_t i = 0; i < self->def->step_count; i++)
        tn_join_block_release(&self->blocks[i]);
}

/* `ledger` is NULL unless the step's table is one block of many. */
static tn_status pass_probe_side(joiner *self, const probe_rows *rows, tn_probe *probe,
                                 tn_ledger *ledger) {
    tn_partition_reader_start(&self->reader, &rows->partition, rows->tag, probe->probe_width);
    while (!tn_pipeline_is_satisfied(self->out)) {
        const tn_batch *batch;
        TN_TRY(tn_partition_reader_next(&self->reader, &batch));
        if (!batch)
            break;
        if (ledger)
            TN_TRY(tn_ledger_next(ledger, batch->rows, &probe->matched_before));
        TN_TRY(tn_push(&probe->local, batch));
    }
    probe->matched_before = NULL;
    probe->block++;
    if (probe->closeness)
        TN_TRY(tn_ledger_rewind(probe->closeness));
    return ledger ? tn_ledger_rewind(ledger) : TN_OK;
}

static tn_status pass_all_steps(joiner *self, const tn_partition *partition) {
    const size_t steps = self->def->step_count;
    for (size_t i = 0; i < steps; i++)
        self->probes[i].local.next = i + 1 < steps ? &self->probes[i + 1].local : self->local;
    return pass_probe_side(self, &(probe_rows){*partition, steps}, self->probes, NULL);
}

static tn_status join_at_once(joiner *self, const tn_partition *partition) {
    const size_t steps = self->def->step_count;
    for (size_t i = 0; i < steps; i++) {
        tn_page_walk walk = tn_page_walk_start(partition, i);
        TN_TRY(tn_join_block_load(&self->blocks[i], &walk, SIZE_MAX, &self->probes[i]));
    }
    TN_TRY(pass_all_steps(self, partition));
    for (size_t i = 0; i < steps; i++)
        TN_TRY(tn_join_block_sweep(&self->blocks[i], &self->probes[i]));
    return TN_OK;
}

static bool prefers_reversal(const joiner *self, const tn_partition *partition) {
    if (!tn_join_may_reverse(self->def) || partition->share)
        return false;
    const uint64_t need = tn_join_block_need(partition, 1, self->def->steps);
    return need <= self->memory - self->memory / 8 &&
           2 * tn_partition_tally(partition, 1).rows < tn_partition_tally(partition, 0).rows;
}

static tn_status join_reversed(joiner *self, const tn_partition *partition) {
    if (!self->reversed) {
        TN_NEW(self->reversed, &self->worker->arena, 1);
        TN_TRY(tn_probe_init_reversed(self->reversed, self->worker, self->def,
                                      tn_shuffle_types(self->shuffle, 1), self->out));
        tn_meter_note("ran in partitions, with role reversal");
    }
    tn_probe *probe = self->reversed;
    probe->local.next = self->local;
    tn_page_walk walk = tn_page_walk_start(partition, 1);
    if (tn_join_block_held(self->blocks) + tn_join_block_need(partition, 1, self->def->steps) >
        self->memory / 2)
        release_blocks(self);
    TN_TRY(tn_join_block_load(self->blocks, &walk, SIZE_MAX, probe));
    TN_TRY(pass_probe_side(self, &(probe_rows){*partition, 0}, probe, NULL));
    return tn_join_block_sweep(self->blocks, probe);
}

/* Rows without a key match nothing, so they need no table however many they are. */
static tn_status join_keyless(joiner *self, const tn_partition *partition) {
    const tn_join_table empty = tn_join_table_empty();
    for (size_t i = 0; i < self->def->step_count; i++)
        tn_probe_use_table(&self->probes[i], &empty);
    TN_TRY(pass_all_steps(self, partition));
    for (size_t i = 0; i < self->def->step_count; i++) {
        tn_page_walk walk = tn_page_walk_start(partition, i);
        while (tn_join_sweeps(self->def, i) && tn_page_walk_peek(&walk)) {
            tn_rows rows;
            self->reader.page.size = 0;
            TN_TRY(tn_page_walk_next(&walk, &self->reader.page, &rows));
            TN_TRY(tn_probe_sweep(&self->probes[i], rows));
        }
    }
    return TN_OK;
}

static size_t block_memory(const joiner *self) {
    return self->memory - self->memory / 4;
}

/* Finds how close each probe row comes to any build row, before a fuzzy join takes the closest. */
static tn_status survey_blocks(joiner *self, const tn_partition *partition, const probe_rows *rows,
                               tn_arena *arena) {
    tn_probe *probe = self->probes;
    TN_NEW(probe->closeness, arena, 1);
    TN_TRY(tn_ledger_init(probe->closeness, arena, self->run->spill));
    probe->only_surveys = true;
    probe->block = 0;
    for (tn_page_walk walk = tn_page_walk_start(partition, 0); tn_page_walk_peek(&walk);) {
        TN_TRY(tn_join_block_load(self->blocks, &walk, block_memory(self), probe));
        TN_TRY(pass_probe_side(self, rows, probe, NULL));
    }
    probe->only_surveys = false;
    probe->block = 0;
    return TN_OK;
}

/* `ledger` has the matches of any earlier blocks. */
static tn_status pass_blocks(joiner *self, const tn_partition *partition, size_t step,
                             const probe_rows *rows, tn_ledger *ledger) {
    tn_probe *probe = &self->probes[step];
    tn_join_block *block = &self->blocks[step];
    tn_page_walk walk = tn_page_walk_start(partition, step);
    do {
        TN_TRY(tn_join_block_load(block, &walk, block_memory(self), probe));
        probe->has_more_blocks = tn_page_walk_peek(&walk);
        TN_TRY(pass_probe_side(self, rows, probe, ledger));
        tn_near_miss_end_block(&probe->near, &probe->table, !probe->has_more_blocks);
        TN_TRY(tn_join_block_sweep(block, probe));
    } while (probe->has_more_blocks);
    return TN_OK;
}

static tn_status run_step_in_blocks(joiner *self, const tn_partition *partition, size_t step,
                                    const probe_rows *rows, tn_arena *arena) {
    tn_probe *probe = &self->probes[step];
    if (probe->step->fuzzy && probe->step->fuzzy->takes_closest)
        TN_TRY(survey_blocks(self, partition, rows, arena));
    tn_ledger ledger;
    TN_TRY(tn_ledger_init(&ledger, arena, self->run->spill));
    TN_TRY(pass_blocks(self, partition, step, rows, &ledger));
    probe->closeness = NULL;
    tn_join_block_release(&self->blocks[step]);
    return TN_OK;
}

static tn_status join_in_blocks(joiner *self, const tn_partition *partition, tn_arena *arena) {
    const size_t last = self->def->step_count - 1;
    const tn_shuffle_def def = {.tags = 1,
                                .width = self->probes[last].probe_width,
                                .lanes = 1,
                                .memory = self->memory / 8,
                                .bytes = TN_UNKNOWN_SIZE,
                                .is_single = true};
    probe_rows rows = {*partition, last + 1};
    for (size_t step = 0; step < last; step++) {
        tn_shuffle *between;
        TN_TRY(tn_shuffle_new(arena, self->run, &def, &between));
        tn_shuffle_local collector = tn_shuffle_local_for(between, 0, 0);
        self->probes[step].local.next = &collector.local;
        tn_status status = run_step_in_blocks(self, partition, step, &rows, arena);
        self->probes[step].local.next = NULL;
        TN_TRY(status);
        TN_TRY(tn_shuffle_settle(between, 0, &(tn_reduction){0}));
        rows = (probe_rows){{.shuffle = between}, 0};
    }
    self->probes[last].local.next = self->local;
    return run_step_in_blocks(self, partition, last, &rows, arena);
}

static tn_status join_partition(joiner *self, const tn_partition *partition, uint64_t parent_bytes);

static tn_status join_in_pieces(joiner *self, const tn_partition *partition, uint64_t bytes,
                                tn_arena *arena) {
    tn_reduction pieces;
    TN_TRY(tn_partition_split(partition, arena, self->memory, bytes, &pieces));
    for (size_t i = 0; i < pieces.count; i++)
        TN_TRY(join_partition(self, &pieces.partitions[i], bytes));
    return TN_OK;
}

/* Whether all the passes over the probe side would read less than a split would write. */
static bool prefers_blocks(const joiner *self, const tn_partition *partition, uint64_t need) {
    return self->def->step_count == 1 && !self->def->steps->ranges.asof &&
           tn_partition_tally(partition, 1).bytes <=
               partition->bytes / (need / (block_memory(self) + 1) + 1);
}

static bool fits(const joiner *self, uint64_t need) {
    return need <= self->memory - self->memory / 8;
}

/* Joins the pieces of a range join that marks its build rows. The rows that span several pieces
 * stay in memory with their marks, as the first block of each piece. */
static tn_status join_beside_spanning_rows(joiner *self, const tn_range_pieces *pieces,
                                           tn_arena *arena) {
    tn_probe *probe = self->probes;
    tn_join_block *spanning;
    tn_arena *scratch = tn_arena_child(arena);
    TN_NEW(spanning, arena, 1);
    TN_TRY(scratch ? tn_join_block_init(spanning, arena) : TN_FAILED);
    tn_page_walk walk = tn_page_walk_start(&pieces->spanning, 0);
    TN_TRY(tn_join_block_load(spanning, &walk, SIZE_MAX, probe));
    const tn_join_table table = probe->table;
    probe->local.next = self->local;
    for (size_t i = 0; i < pieces->hot.count; i++) {
        const probe_rows rows = {pieces->hot.partitions[i], 1};
        tn_ledger ledger;
        TN_TRY(tn_ledger_init(&ledger, scratch, self->run->spill));
        tn_probe_use_table(probe, &table);
        probe->has_more_blocks = true;
        TN_TRY(pass_probe_side(self, &rows, probe, &ledger));
        TN_TRY(pass_blocks(self, &rows.partition, 0, &rows, &ledger));
        tn_arena_release(scratch);
    }
    TN_TRY(tn_join_block_sweep(spanning, probe));
    tn_join_block_release(spanning);
    return TN_OK;
}

/* An as-of join cannot run in blocks, and never has to: a split takes its splitters' rows out of
 * each piece, but for one at each end. If a few rows still do not fit, they are held regardless. */
static tn_status join_piece(joiner *self, const tn_partition *piece, uint64_t rows_before,
                            tn_arena *arena) {
    const tn_join_step *step = self->def->steps;
    const uint64_t rows = tn_partition_tally(piece, 0).rows;
    if (!tn_partition_tally(piece, 1).rows && !(rows && tn_join_sweeps_any(self->def)))
        return TN_OK;
    if (step->ranges.asof ? rows < rows_before
                          : rows < rows_before - rows_before / 4 ||
                                fits(self, tn_join_block_need(piece, 0, step)))
        return join_partition(self, piece, UINT64_MAX);
    return step->ranges.asof ? join_at_once(self, piece) : join_in_blocks(self, piece, arena);
}

static tn_status join_by_value(joiner *self, const tn_partition *partition, uint64_t need,
                               tn_arena *arena) {
    const tn_column_type *const types[] = {tn_shuffle_types(self->shuffle, 0),
                                           tn_shuffle_types(self->shuffle, 1)};
    const uint64_t rows = tn_partition_tally(partition, 0).rows;
    const bool marks = tn_join_sweeps_any(self->def);
    if (!tn_partition_tally(partition, 1).rows && !marks)
        return TN_OK;
    tn_range_pieces pieces;
    release_blocks(self);
    TN_TRY(tn_range_split(partition, self->def, types, 3 * need / self->memory + 1, self->memory,
                          arena, &pieces));
    if (!pieces.hot.count ||
        (marks && tn_join_block_need(&pieces.spanning, 0, self->def->steps) > self->memory / 8))
        return join_in_blocks(self, partition, arena);
    if (marks)
        TN_TRY(join_beside_spanning_rows(self, &pieces, arena));
    for (size_t i = 0; !marks && i < pieces.hot.count; i++)
        TN_TRY(join_piece(self, &pieces.hot.partitions[i], rows, arena));
    return join_piece(self, &pieces.others, rows, arena);
}

static tn_status join_partition(joiner *self, const tn_partition *partition,
                                uint64_t parent_bytes) {
    if (tn_partition_is_keyless(partition))
        return join_keyless(self, partition);
    if (prefers_reversal(self, partition))
        return join_reversed(self, partition);
    uint64_t bytes = 0, need = 0, with_what_is_held = 0;
    for (size_t i = 0; i < self->def->step_count; i++) {
        uint64_t own = tn_join_block_need(partition, i, &self->def->steps[i]);
        bytes += tn_partition_tally(partition, i).bytes;
        need += own;
        with_what_is_held += tn_max(own, tn_join_block_held(&self->blocks[i]));
    }
    if (with_what_is_held > self->memory / 2)
        release_blocks(self);
    if (fits(self, need))
        return join_at_once(self, partition);

    tn_arena arena;
    tn_arena_init(&arena, self->run->cx);
    const bool may_split =
        bytes && bytes < parent_bytes - parent_bytes / 4 && !self->def->has_one_key;
    const bool is_short = prefers_blocks(self, partition, need);
    /* With one bound, most rows span several pieces, so they cannot be set aside to be marked. */
    const bool has_order = self->def->steps->ranges.count > tn_join_sweeps_any(self->def);
    tn_status status = may_split && !is_short   ? join_in_pieces(self, partition, bytes, &arena)
                       : has_order && !is_short ? join_by_value(self, partition, need, &arena)
                                                : join_in_blocks(self, partition, &arena);
    tn_arena_release(&arena);
    return status;
}

static tn_status produce(tn_producer *producer, void *state, tn_worker *worker,
                         tn_local_state *out) {
    const reduce_side *side = TN_OWNER(producer, reduce_side, producer);
    joiner *self = state;
    self->local = out;
    const tn_partition *partition = &side->reduction.partitions[worker->morsel];
    for (size_t i = 0; i < self->def->step_count; i++)
        self->probes[i].near.trusts_marks = tn_join_trusts_marks(self->def) && !partition->share;
    return join_partition(self, partition, UINT64_MAX);
}

static tn_status open_joiner(tn_producer *producer, tn_worker *worker, void **state) {
    const reduce_side *side = TN_OWNER(producer, reduce_side, producer);
    const size_t steps = side->def->step_count;
    joiner *self;
    TN_NEW(self, &worker->arena, 1);
    *self = (joiner){side->def,        worker->run,
                     side->out,        .memory = side->reduction.memory,
                     .worker = worker, .shuffle = side->shuffle};
    TN_NEW(self->probes, &worker->arena, steps);
    TN_NEW(self->blocks, &worker->arena, steps);
    for (size_t i = 0; i < steps; i++) {
        TN_TRY(tn_probe_init(&self->probes[i], worker, side->def, i,
                             tn_shuffle_types(side->shuffle, i), side->out));
        TN_TRY(tn_join_block_init(&self->blocks[i], &worker->arena));
    }
    *state = self;
    return tn_partition_reader_init(
        &self->reader, worker,
        tn_max(self->probes[steps - 1].probe_width, side->def->steps->width));
}

tn_status tn_reduce_side_run(const tn_join_run *join, const tn_pipeline *out) {
    reduce_side side = {.def = join->def, .shuffle = join->shuffle, .out = out};
    TN_TRY(tn_shuffle_settle(join->shuffle, join->memory, &side.reduction));
    if (!tn_join_sweeps_any(join->def))
        TN_TRY(tn_reduction_share_out(&side.reduction, join->arena));
    side.producer = (tn_producer){.open = open_joiner,
                                  .produce = produce,
                                  .morsels = side.reduction.count,
                                  .most_workers = side.reduction.workers,
                                  .has_whole_keys = !side.reduction.has_shares};
    return tn_pipeline_run(join->run, &side.producer, out);
}
