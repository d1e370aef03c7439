#include "engine/partition.h"

#include "engine/shuffle/lane.h"

static const tn_shuffle_bucket *bucket_of(const tn_partition *partition, size_t lane, size_t tag) {
    static const tn_shuffle_bucket empty;
    const tn_shuffle *shuffle = partition->shuffle;
    bool is_left_out =
        partition->share && tag + 1 == shuffle->def.tags && lane + 1 != partition->share;
    return is_left_out || partition->index >= shuffle->partitions
               ? &empty
               : tn_lane_bucket(&shuffle->lanes[lane], tag, partition->index);
}

tn_tally tn_partition_tally(const tn_partition *partition, size_t tag) {
    tn_tally tally = {0};
    for (size_t lane = 0; lane < partition->shuffle->def.lanes; lane++) {
        const tn_shuffle_bucket *bucket = bucket_of(partition, lane, tag);
        tally.rows += bucket->rows;
        tally.bytes += bucket->bytes;
    }
    return tally;
}

bool tn_partition_is_resident(const tn_partition *partition) {
    return !partition->shuffle->lanes[0].is_spilling;
}

bool tn_partition_is_keyless(const tn_partition *partition) {
    return partition->index == partition->shuffle->fan_out;
}

/* Each share reads the other tags again, so those must be small beside it. */
static bool is_worth_sharing(const tn_partition *partition, uint64_t fair_bytes) {
    const tn_shuffle_def *def = &partition->shuffle->def;
    uint64_t last = tn_partition_tally(partition, def->tags - 1).bytes;
    return !tn_partition_is_resident(partition) && last > fair_bytes / 2 &&
           last / def->lanes >= partition->bytes - last;
}

tn_status tn_reduction_share_out(tn_reduction *reduction, tn_arena *arena) {
    const tn_reduction whole = *reduction;
    uint64_t total = 0;
    for (size_t i = 0; i < whole.count; i++)
        total += whole.partitions[i].bytes;
    reduction->partitions = NULL;
    reduction->count = 0;
    for (size_t i = 0; i < whole.count; i++) {
        tn_partition next = whole.partitions[i];
        bool is_shared = whole.workers > 1 && is_worth_sharing(&next, total / whole.workers);
        reduction->has_shares |= is_shared;
        do {
            next.share += is_shared;
            TN_APPEND(arena, reduction->partitions, reduction->count, next);
        } while (is_shared && next.share < next.shuffle->def.lanes);
    }
    return TN_OK;
}

static void skip_finished_buckets(tn_page_walk *walk) {
    while (!walk->page && !walk->extent.size && walk->lane < walk->partition.shuffle->def.lanes) {
        walk->bucket = bucket_of(&walk->partition, walk->lane++, walk->tag);
        walk->page = walk->bucket->first;
        walk->extent = walk->bucket->stored;
    }
}

tn_page_walk tn_page_walk_start(const tn_partition *partition, size_t tag) {
    tn_page_walk walk = {.partition = *partition, .tag = tag};
    skip_finished_buckets(&walk);
    return walk;
}

size_t tn_page_walk_peek(const tn_page_walk *walk) {
    return walk->page ? walk->page->size : walk->extent.size;
}

tn_status tn_page_walk_next(tn_page_walk *walk, tn_buffer *buffer, tn_rows *rows) {
    tn_page *page = walk->page;
    if (page) {
        *rows = (tn_rows){(tn_row *)page->rows,
                          (tn_row *)(page->next ? page->filled : walk->bucket->next)};
        walk->page = page->next;
    } else {
        char *start = tn_buffer_room(buffer, walk->extent.size);
        if (!start)
            return TN_FAILED;
        TN_TRY(tn_spill_read(walk->partition.shuffle->run->spill, &walk->extent, start));
        size_t size = walk->extent.size - sizeof walk->extent;
        memcpy(&walk->extent, start + size, sizeof walk->extent);
        buffer->size += size;
        *rows = (tn_rows){(tn_row *)start, (tn_row *)(start + size)};
    }
    skip_finished_buckets(walk);
    return TN_OK;
}

static tn_status repartition(const tn_partition *partition, tn_shuffle *smaller, tn_buffer *page) {
    for (size_t tag = 0; tag < smaller->def.tags; tag++) {
        for (tn_page_walk walk = tn_page_walk_start(partition, tag); tn_page_walk_peek(&walk);) {
            tn_rows rows;
            page->size = 0;
            TN_TRY(tn_page_walk_next(&walk, page, &rows));
            TN_TRY(tn_shuffle_add_rows(smaller, 0, tag, rows));
        }
    }
    return TN_OK;
}

tn_status tn_partition_piece_new(const tn_partition *partition, tn_arena *arena, size_t memory,
                                 tn_shuffle **piece) {
    const tn_shuffle *shuffle = partition->shuffle;
    const tn_shuffle_def def = {.tags = shuffle->def.tags,
                                .lanes = 1,
                                .memory = memory,
                                .bytes = TN_UNKNOWN_SIZE,
                                .is_single = true,
                                .level = shuffle->def.level,
                                .first_file =
                                    shuffle->def.first_file + partition->index + partition->share};
    TN_TRY(tn_shuffle_new(arena, shuffle->run, &def, piece));
    (*piece)->types = shuffle->types;
    (*piece)->def.width = shuffle->def.width;
    return TN_OK;
}

tn_status tn_partition_split(const tn_partition *partition, tn_arena *arena, size_t memory,
                             uint64_t bytes, tn_reduction *pieces) {
    const tn_shuffle *shuffle = partition->shuffle;
    const tn_shuffle_def def = {.tags = shuffle->def.tags,
                                .lanes = 1,
                                .memory = memory / 2,
                                .bytes = bytes,
                                .level = shuffle->def.level + 1,
                                .first_file = shuffle->def.first_file + partition->index};
    tn_shuffle *smaller;
    TN_TRY(tn_shuffle_new(arena, shuffle->run, &def, &smaller));
    smaller->types = shuffle->types;
    smaller->def.width = shuffle->def.width;
    tn_buffer page;
    tn_buffer_init(&page, arena->cx);
    tn_status status = repartition(partition, smaller, &page);
    tn_buffer_release(&page);
    TN_TRY(status);
    return tn_shuffle_settle(smaller, 0, pieces);
}

tn_status tn_partition_reader_init(tn_partition_reader *reader, tn_worker *worker,
                                   size_t most_width) {
    TN_TRY(
        tn_row_decoder_init(&reader->decoder, &worker->arena, most_width, worker->run->batch_rows));
    TN_TRY(tn_buffer_init_in(&reader->page, &worker->arena));
    return tn_batch_init(&reader->batch, &worker->arena, most_width + 1, 0);
}

void tn_partition_reader_start(tn_partition_reader *reader, const tn_partition *partition,
                               size_t tag, size_t width) {
    reader->walk = tn_page_walk_start(partition, tag);
    reader->rows = (tn_rows){0};
    reader->decoder.types = tn_shuffle_types(partition->shuffle, tag);
    reader->batch.width = width + 1;
}

static size_t take_rows(tn_rows *from, tn_row **rows, size_t most) {
    tn_row *row = from->first, *const end = from->end;
    size_t count = 0;
    for (; row < end && count < most; row = tn_row_after(row)) {
        __builtin_prefetch((char *)row + 1024);
        rows[count++] = row;
    }
    from->first = row;
    return count;
}

tn_status tn_partition_reader_next(tn_partition_reader *reader, const tn_batch **batch) {
    *batch = NULL;
    TN_TRY(tn_check(reader->page.cx));
    if (reader->rows.first == reader->rows.end) {
        reader->page.size = 0;
        if (reader->page.capacity >= TN_GIANT_RECORD)
            tn_buffer_release(&reader->page);
        if (!tn_page_walk_peek(&reader->walk))
            return TN_OK;
        TN_TRY(tn_page_walk_next(&reader->walk, &reader->page, &reader->rows));
    }
    tn_vector *columns = reader->batch.columns;
    const size_t width = reader->batch.width - 1, most = reader->decoder.capacity;
    tn_row *rows[TN_MOST_BATCH_ROWS];
    size_t count = take_rows(&reader->rows, rows, most);
    while (count < most && reader->walk.page &&
           tn_page_is_short(reader->walk.partition.shuffle, reader->walk.page)) {
        TN_TRY(tn_page_walk_next(&reader->walk, NULL, &reader->rows));
        count += take_rows(&reader->rows, rows + count, most - count);
    }
    tn_rows_decode(&reader->decoder, rows, count, width, columns);
    columns[width] = tn_rows_decode_keys(&reader->decoder, rows, count, width);
    reader->batch.rows = count;
    *batch = &reader->batch;
    return TN_OK;
}
