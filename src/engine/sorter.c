/* A writer fills a buffer about the size of the cache, sorts it, and copies it in order to a tape
 * in memory. When such tapes fill its share of the memory, it merges them into one tape on disk.
 * At the end, tapes are merged until every thread can read all that are left at once.
 *
 * Every record carries its tag and morsel. A morsel goes through one writer, whose tapes stay in
 * the order that they were written, so ties need nothing more. */
#include "engine/sorter.h"

#include <stdlib.h>

#include "base/text.h"
#include "base/threads.h"
#include "engine/sort/state.h"

#define LEAST_SHARE (64 * TN_KIB)
#define USUAL_BUFFER (16 * TN_MIB)
#define LARGEST_DISK_BLOCK (64 * TN_KIB)
#define LARGEST_ARENA_BLOCK (4 * TN_MIB)

/* So many tapes of one generation become one of the next, which keeps their list short. */
enum { TAPES_PER_GENERATION = 256 };

static void release_sorter(void *object) {
    tn_sorter *sorter = object;
    for (size_t i = 0; i < sorter->run->threads; i++) {
        tn_sort_writer *writer = &sorter->writers[i];
        tn_sort_buffer_release(&writer->buffer);
        tn_tape_writer_release(&writer->to_shelf);
        tn_arena_release(&writer->shelf);
        tn_buffer_release(&writer->tapes);
        tn_buffer_release(&writer->discarded);
    }
    pthread_mutex_destroy(&sorter->giant_lock);
}

static void init_writer(tn_sort_writer *writer, tn_sorter *sorter, size_t index) {
    tn_context *cx = sorter->run->cx;
    size_t share = sorter->share;
    writer->sorter = sorter;
    writer->index = index;
    tn_sort_buffer_init(&writer->buffer, cx, &sorter->def.order,
                        tn_clamp(tn_min(USUAL_BUFFER, share / 6), share / 256, share));
    tn_arena_init(&writer->shelf, cx);
    tn_buffer_init(&writer->tapes, cx);
    tn_buffer_init(&writer->discarded, cx);
    writer->to_shelf = (tn_tape_writer){.arena = &writer->shelf, .block_size = TN_TAPE_PAGE};
    tn_tape_writer_init(&writer->to_shelf, cx);
}

tn_status tn_sorter_new(tn_arena *arena, tn_run *run, const tn_sorter_def *def, tn_sorter **made) {
    tn_sorter *sorter;
    TN_NEW(sorter, arena, 1);
    size_t share = tn_max((def->memory ? def->memory : run->pool) / run->threads, LEAST_SHARE);
    *sorter = (tn_sorter){
        .arena = arena,
        .run = run,
        .def = *def,
        .collation = tn_collation_of(&def->order),
        .share = share,
        .disk_block_size = tn_clamp(share / 256, TN_TAPE_PAGE, LARGEST_DISK_BLOCK),
        .giant_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    TN_NEW(sorter->writers, arena, run->threads);
    for (size_t i = 0; i < run->threads; i++)
        init_writer(&sorter->writers[i], sorter, i);
    *made = sorter;
    return tn_arena_defer(arena, release_sorter, sorter);
}

tn_sort_writer *tn_sorter_writer(tn_sorter *sorter, size_t worker) {
    return &sorter->writers[worker];
}

static size_t tape_count(const tn_sort_writer *writer) {
    return writer->tapes.size / sizeof(tn_tape);
}

static tn_tape *last_tapes(const tn_sort_writer *writer, size_t count) {
    return (tn_tape *)writer->tapes.data + tape_count(writer) - count;
}

static tn_status add_tape(tn_sort_writer *writer, tn_tape_writer *from) {
    tn_tape tape;
    TN_TRY(tn_tape_writer_finish(from, &tape));
    tn_buffer_append(&writer->tapes, &tape, sizeof tape);
    return tn_check(writer->tapes.cx);
}

static tn_status shelve_buffer(tn_sort_writer *writer) {
    tn_sort_buffer *buffer = &writer->buffer;
    if (!buffer->count)
        return TN_OK;
    tn_sort_buffer_sort(buffer);
    for (size_t i = 0; i < buffer->count; i++)
        TN_TRY(tn_tape_writer_add(&writer->to_shelf, tn_sort_buffer_stored(buffer, i)));
    tn_sort_buffer_clear(buffer);
    writer->resident++;
    return add_tape(writer, &writer->to_shelf);
}

static tn_status spill_shelf(tn_sort_writer *writer) {
    if (!writer->resident)
        return TN_OK;
    tn_tape *first = last_tapes(writer, writer->resident);
    TN_TRY(tn_tapes_merge(writer->sorter, writer->index, first, writer->resident, first));
    writer->tapes.size -= (writer->resident - 1) * sizeof *first;
    writer->resident = 0;
    tn_arena_reset(&writer->shelf);
    return TN_OK;
}

/* Call with an empty buffer and shelf, whose memory the merges then use. */
static tn_status age_tapes(tn_sort_writer *writer) {
    while (tape_count(writer) >= TAPES_PER_GENERATION) {
        size_t count = TAPES_PER_GENERATION;
        tn_tape *first = last_tapes(writer, count);
        unsigned generation = first->generation;
        if (generation != first[count - 1].generation)
            break;
        tn_sort_buffer_release(&writer->buffer);
        tn_arena_release(&writer->shelf);
        TN_TRY(tn_tapes_shrink(writer->sorter, first, &count, 0, writer->index, 1));
        first->generation = generation + 1;
        writer->tapes.size -= (TAPES_PER_GENERATION - 1) * sizeof *first;
    }
    return TN_OK;
}

/* Empties the buffer, and leaves room on the shelf for its next filling. */
static tn_status flush(tn_sort_writer *writer) {
    TN_TRY(shelve_buffer(writer));
    size_t share = writer->sorter->share;
    size_t reserve = 2 * writer->buffer.capacity + tn_min(share / 6, LARGEST_ARENA_BLOCK);
    if (writer->shelf.held + reserve <= share && writer->resident < TN_MOST_MERGED)
        return TN_OK;
    TN_TRY(spill_shelf(writer));
    return age_tapes(writer);
}

static tn_status spill_alone(tn_sort_writer *writer, size_t partition, tn_bytes key,
                             tn_bytes value) {
    tn_sorter *sorter = writer->sorter;
    tn_context *cx = sorter->run->cx;
    size_t size = sizeof(tn_stored) + sorter->collation.lead + key.size + value.size;
    if (size > UINT32_MAX)
        return tn_fail(cx, "cannot sort a record of %s", tn_show_size(size).text);
    char *record = tn_alloc(cx, size);
    if (!record)
        return TN_FAILED;
    tn_stored_put(record, &sorter->collation, writer->buffer.origin, partition, key, value);
    tn_tape_writer to_disk = {.spill = sorter->run->spill, .lane = writer->index};
    tn_tape_writer_init(&to_disk, cx);
    tn_status status = tn_tape_writer_add(&to_disk, (const tn_stored *)record);
    if (status == TN_OK)
        status = add_tape(writer, &to_disk);
    tn_tape_writer_release(&to_disk);
    tn_free(cx, record, size);
    return status;
}

/* A record that is larger than the buffer is a tape of its own. */
static tn_status add_giant(tn_sort_writer *writer, size_t partition, tn_bytes key, tn_bytes value) {
    TN_TRY(spill_shelf(writer));
    TN_TRY(age_tapes(writer));
    pthread_mutex_lock(&writer->sorter->giant_lock);
    tn_status status = spill_alone(writer, partition, key, value);
    pthread_mutex_unlock(&writer->sorter->giant_lock);
    return status == TN_OK ? age_tapes(writer) : status;
}

tn_status tn_sort_writer_begin(tn_sort_writer *writer, uint16_t tag, uint64_t morsel) {
    if (morsel > UINT32_MAX)
        return tn_fail(writer->buffer.cx, "an input has too many splits to sort");
    uint64_t origin = tn_origin_of(tag, (uint32_t)morsel);
    if (origin < writer->buffer.origin) /* the buffer keeps ties as they were added */
        TN_TRY(flush(writer));
    writer->buffer.origin = origin;
    return TN_OK;
}

tn_status tn_sort_writer_add(tn_sort_writer *writer, size_t partition, tn_bytes key,
                             tn_bytes value) {
    if (TN_UNLIKELY(!tn_sort_buffer_fits(&writer->buffer, key.size + value.size))) {
        TN_TRY(flush(writer));
        if (!tn_sort_buffer_fits(&writer->buffer, key.size + value.size))
            return add_giant(writer, partition, key, value);
    }
    return tn_sort_buffer_add(&writer->buffer, partition, key, value);
}

tn_status tn_sort_writer_discard(tn_sort_writer *writer) {
    tn_buffer_append(&writer->discarded, &writer->buffer.origin, sizeof writer->buffer.origin);
    return tn_check(writer->discarded.cx);
}

static tn_status close_buffer(void *sorter, size_t index) {
    tn_sort_writer *writer = tn_sorter_writer(sorter, index);
    TN_TRY(shelve_buffer(writer));
    tn_sort_buffer_release(&writer->buffer);
    tn_tape_writer_release(&writer->to_shelf);
    if (!writer->resident)
        tn_arena_release(&writer->shelf);
    return TN_OK;
}

static tn_status close_shelf(void *sorter, size_t index) {
    tn_sort_writer *writer = tn_sorter_writer(sorter, index);
    TN_TRY(spill_shelf(writer));
    tn_arena_release(&writer->shelf);
    return TN_OK;
}

/* Whether all threads can read the tapes as they are. */
static bool is_readable(const tn_sorter *sorter) {
    size_t threads = sorter->run->threads, size = 0, count = 0;
    for (const tn_sort_writer *w = sorter->writers; w < sorter->writers + threads; w++) {
        size +=
            w->shelf.held + threads * tn_tapes_merge_size((tn_tape *)w->tapes.data, tape_count(w));
        count += tape_count(w);
    }
    return size <= threads * sorter->share && count <= TN_MOST_MERGED;
}

static tn_status gather_writers(tn_sorter *sorter) {
    for (tn_sort_writer *w = sorter->writers; w < sorter->writers + sorter->run->threads; w++) {
        for (size_t i = 0; i < tape_count(w); i++)
            TN_APPEND(sorter->arena, sorter->tapes, sorter->tape_count,
                      ((tn_tape *)w->tapes.data)[i]);
        for (size_t at = 0; at < w->discarded.size; at += sizeof(uint64_t))
            TN_APPEND(sorter->arena, sorter->discarded, sorter->discarded_count,
                      tn_load64(w->discarded.data + at));
    }
    if (sorter->discarded_count)
        qsort(sorter->discarded, sorter->discarded_count, sizeof(uint64_t), tn_origins_compare);
    return TN_OK;
}

/* Giant records would leave a share room for too few tapes, so fewer threads get more. */
static size_t cursor_memory(const tn_sorter *sorter) {
    size_t largest = 0;
    for (size_t i = 0; i < sorter->tape_count; i++)
        largest = tn_max(largest, tn_merge_share(&sorter->tapes[i]));
    size_t memory = tn_clamp(4 * largest, sorter->share, sorter->share * sorter->run->threads);
    return tn_min(memory, TN_MOST_MERGED * TN_TAPE_PAGE); /* a tape on disk takes a page at least */
}

tn_status tn_sorter_finish(tn_sorter *sorter) {
    tn_context *cx = sorter->run->cx;
    size_t threads = sorter->run->threads;
    TN_TRY(tn_threads_run(cx, threads, close_buffer, sorter));
    bool must_shrink = !is_readable(sorter);
    if (must_shrink)
        TN_TRY(tn_threads_run(cx, threads, close_shelf, sorter));
    TN_TRY(gather_writers(sorter));
    if (must_shrink)
        TN_TRY(tn_tapes_shrink(sorter, sorter->tapes, &sorter->tape_count, cursor_memory(sorter), 0,
                               threads));
    size_t cursor_size = tn_max(tn_tapes_merge_size(sorter->tapes, sorter->tape_count), 1);
    sorter->most_cursors = tn_clamp(threads * sorter->share / cursor_size, 1, threads);
    return tn_sorter_cut_ranges(sorter);
}

size_t tn_sorter_most_cursors(const tn_sorter *sorter) {
    return sorter->most_cursors;
}

tn_status tn_sorter_discard(tn_sorter *sorter) {
    for (const tn_tape *tape = sorter->tapes; tape < sorter->tapes + sorter->tape_count; tape++) {
        if (tape->root.resident)
            continue;
        tn_tape_reader fences;
        TN_TRY(tn_tape_reader_init(&fences, sorter->arena, tape, sorter->run->spill,
                                   &sorter->collation, TN_TAPE_FENCES));
        TN_TRY(tn_tape_reader_rewind(&fences));
        while (fences.at != fences.stop) {
            const tn_tape_block block = tn_fence_block((const tn_stored *)fences.at);
            tn_spill_discard(sorter->run->spill, &block.extent);
            TN_TRY(tn_tape_reader_advance(&fences));
        }
    }
    return TN_OK;
}

uint64_t tn_sorter_size(const tn_sorter *sorter) {
    uint64_t size = 0;
    for (size_t i = 0; i < sorter->tape_count; i++)
        size += sorter->tapes[i].size;
    return size;
}

size_t tn_sorter_memory(const tn_sorter *sorter) {
    size_t bytes = sorter->arena->held +
                   sorter->most_cursors * tn_tapes_merge_size(sorter->tapes, sorter->tape_count);
    for (size_t i = 0; i < sorter->run->threads; i++)
        bytes += sorter->writers[i].shelf.held + sorter->writers[i].tapes.capacity;
    return bytes;
}
