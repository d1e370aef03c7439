#include "engine/sort/tape.h"

/* The block in hand at one level. The level above rests on that block's fence. A level has run out
 * when `at` reaches `end`. */
typedef struct tn_tape_level {
    const char *at, *end;
    char *buffer;
} level;

bool tn_is_before(const tn_collation *collation, tn_bytes key, const tn_sort_bound *bound) {
    size_t partition = tn_stored_partition(key, collation);
    if (partition != bound->partition || !bound->key.data)
        return partition < bound->partition;
    if (tn_collate(collation, key, bound->key) >= 0)
        return false;
    const tn_sort_order *order = &collation->order;
    return !order->same_group ||
           !order->same_group(order->argument, tn_bytes_after(key, collation->lead),
                              tn_bytes_after(bound->key, collation->lead));
}

size_t tn_tape_reader_size(const tn_tape *tape) {
    size_t buffers = tape->root.resident ? 0 : tape->largest_block + tape->height * TN_TAPE_PAGE;
    return sizeof(tn_tape_reader) + (tape->height + 1) * sizeof(level) + buffers;
}

tn_status tn_tape_reader_init(tn_tape_reader *reader, tn_arena *arena, const tn_tape *tape,
                              tn_spill *spill, const tn_collation *collation, tn_tape_use use) {
    *reader = (tn_tape_reader){.tape = tape,
                               .spill = spill,
                               .collation = collation,
                               .lowest = use == TN_TAPE_FENCES,
                               .consumes = use == TN_TAPE_CONSUME};
    TN_NEW(reader->levels, arena, tape->height + 1);
    for (unsigned i = reader->lowest; i <= tape->height && !tape->root.resident; i++) {
        reader->levels[i].buffer = tn_arena_alloc(arena, i ? TN_TAPE_PAGE : tape->largest_block);
        if (!reader->levels[i].buffer)
            return TN_FAILED;
    }
    return TN_OK;
}

static tn_status load(tn_tape_reader *reader, level *into, tn_tape_block block) {
    into->at = block.resident ? block.resident : into->buffer;
    into->end = into->at + block.extent.size;
    if (block.resident)
        return TN_OK;
    TN_TRY(tn_spill_read(reader->spill, &block.extent, into->buffer));
    if (reader->consumes)
        tn_spill_discard(reader->spill, &block.extent);
    return TN_OK;
}

static const tn_stored *record_at(const char *at) {
    return (const tn_stored *)at;
}

static bool has_run_out(const level *l) {
    return l->at == l->end;
}

/* Loads the block that the level above rests on. */
static tn_status follow(tn_tape_reader *reader, unsigned height) {
    level *here = &reader->levels[height], *above = here + 1;
    if (!has_run_out(above))
        return load(reader, here, tn_fence_block(record_at(above->at)));
    here->at = here->end;
    return TN_OK;
}

/* For a level that has reached the end of its block. */
static tn_status next_block(tn_tape_reader *reader, unsigned height) {
    level *above = &reader->levels[height + 1];
    if (height == reader->tape->height || has_run_out(above))
        return TN_OK;
    above->at += tn_stored_size(record_at(above->at));
    if (has_run_out(above))
        TN_TRY(next_block(reader, height + 1));
    return follow(reader, height);
}

static bool is_known_before(const tn_tape_reader *reader, unsigned height, const char *at,
                            const tn_sort_bound *bound) {
    const tn_stored *record = record_at(at);
    return (height == 0 || tn_fence_has_key(record)) &&
           tn_is_before(reader->collation, tn_stored_key(record), bound);
}

/* The first record of the block in hand that is not known to be before the bound. */
static const char *scan(const tn_tape_reader *reader, unsigned height, const tn_sort_bound *bound) {
    const level *here = &reader->levels[height];
    const char *at = here->at;
    while (at < here->end && is_known_before(reader, height, at, bound))
        at += tn_stored_size(record_at(at));
    return at;
}

static bool is_block_before(const tn_tape_reader *reader, unsigned height,
                            const tn_sort_bound *bound) {
    return height < reader->tape->height &&
           is_known_before(reader, height + 1, reader->levels[height + 1].at, bound);
}

static tn_status skip(tn_tape_reader *reader, unsigned height, const tn_sort_bound *bound) {
    level *here = &reader->levels[height];
    while (!has_run_out(here)) {
        if (is_block_before(reader, height, bound)) {
            TN_TRY(skip(reader, height + 1, bound));
            TN_TRY(follow(reader, height));
        }
        here->at = scan(reader, height, bound);
        if (!has_run_out(here))
            break;
        TN_TRY(next_block(reader, height));
    }
    return TN_OK;
}

static void offer_records(tn_tape_reader *reader) {
    const level *here = &reader->levels[reader->lowest];
    bool is_whole =
        !reader->end || has_run_out(here) || is_block_before(reader, reader->lowest, reader->end);
    reader->at = here->at;
    reader->stop = is_whole ? here->end : scan(reader, reader->lowest, reader->end);
}

tn_status tn_tape_reader_rewind(tn_tape_reader *reader) {
    unsigned height = reader->tape->height;
    TN_TRY(load(reader, &reader->levels[height], reader->tape->root));
    while (height > reader->lowest)
        TN_TRY(follow(reader, --height));
    reader->end = NULL;
    offer_records(reader);
    return TN_OK;
}

tn_status tn_tape_reader_seek(tn_tape_reader *reader, const tn_sort_bound *start,
                              const tn_sort_bound *end) {
    reader->levels[reader->lowest].at = reader->at;
    TN_TRY(skip(reader, reader->lowest, start));
    reader->end = end;
    offer_records(reader);
    return TN_OK;
}

tn_status tn_tape_reader_refill(tn_tape_reader *reader) {
    level *here = &reader->levels[reader->lowest];
    here->at = reader->at;
    if (!has_run_out(here))
        return TN_OK;
    TN_TRY(next_block(reader, reader->lowest));
    offer_records(reader);
    return TN_OK;
}
