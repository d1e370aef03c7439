/* A tape: a sorted run of records, written once, in memory or on disk.
 *
 * Its blocks are the leaves of a tree. Each block has a fence in the level above: a record with the
 * block's last key and its place. So a tape of any length costs a few words while it waits, and a
 * reader can skip to a key without reading what lies between. */
#pragma once

#include "base/buffer.h"
#include "engine/sort/stored.h"
#include "engine/spill.h"

/* The size of blocks of fences, and of all blocks in memory. */
#define TN_TAPE_PAGE (4 * TN_KIB)

/* A longer key is left out of its fence, and its block is then never skipped. */
enum { TN_LONGEST_FENCE_KEY = 512, TN_TAPE_LEVELS = 20 };

typedef struct tn_tape_block {
    const char *resident; /* or NULL, if on disk */
    tn_extent extent;     /* the size is set in either case */
} tn_tape_block;

typedef struct tn_tape {
    tn_tape_block root;
    uint64_t size;
    uint64_t block_count, fence_size; /* of the leaves */
    size_t largest_block;
    unsigned height;     /* the levels of fences: one at least */
    unsigned generation; /* for the tape's owner */
} tn_tape;

typedef struct tn_tape_writer {
    tn_arena *arena; /* where blocks go, or if NULL, to `spill` */
    tn_spill *spill;
    size_t lane, block_size;

    tn_tape tape; /* the rest is the writer's own */
    struct tn_tape_draft {
        tn_buffer block;
        size_t last; /* where its last record starts */
    } levels[TN_TAPE_LEVELS];
} tn_tape_writer;

/* Call once the fields above are set. The writer can write one tape after another. */
void tn_tape_writer_init(tn_tape_writer *writer, tn_context *cx);
void tn_tape_writer_release(tn_tape_writer *writer);

TN_MUST_USE tn_status tn_tape_writer_overflow(tn_tape_writer *writer, const tn_stored *record);

/* The record is padded. */
TN_MUST_USE static inline tn_status tn_tape_writer_add(tn_tape_writer *writer,
                                                       const tn_stored *record) {
    struct tn_tape_draft *leaf = &writer->levels[0];
    size_t size = tn_stored_size(record), used = leaf->block.size;
    if (TN_UNLIKELY(!used || used + size > writer->block_size))
        return tn_tape_writer_overflow(writer, record);
    leaf->last = used;
    leaf->block.size = used + size;
    tn_copy_padded(leaf->block.data + used, (const char *)record, size);
    return TN_OK;
}

/* A tape has one record at least. */
TN_MUST_USE tn_status tn_tape_writer_finish(tn_tape_writer *writer, tn_tape *tape);

/* The start of a partition, or of the group that holds a stored key. */
typedef struct tn_sort_bound {
    size_t partition;
    tn_bytes key; /* `data` is NULL for the partition's start */
} tn_sort_bound;

bool tn_is_before(const tn_collation *collation, tn_bytes key, const tn_sort_bound *bound);

typedef struct tn_tape_reader {
    const char *at, *stop; /* the records in hand; equal when there are no more */

    const tn_tape *tape; /* the rest is the reader's own */
    tn_spill *spill;
    const tn_collation *collation;
    const tn_sort_bound *end;
    struct tn_tape_level *levels;
    unsigned lowest; /* the level that is read */
    bool consumes;
} tn_tape_reader;

typedef enum {
    TN_TAPE_RECORDS,
    TN_TAPE_CONSUME, /* the records, once: their disk space is freed behind the reader */
    TN_TAPE_FENCES,  /* the leaves' fences */
} tn_tape_use;

/* The memory that a reader takes. */
size_t tn_tape_reader_size(const tn_tape *tape);

/* The reader lives as long as `arena`, and must be rewound before its first use. */
TN_MUST_USE tn_status tn_tape_reader_init(tn_tape_reader *reader, tn_arena *arena,
                                          const tn_tape *tape, tn_spill *spill,
                                          const tn_collation *collation, tn_tape_use use);

/* Makes all the records available. */
TN_MUST_USE tn_status tn_tape_reader_rewind(tn_tape_reader *reader);

/* Narrows to the records between two bounds. It only moves forward, and borrows `end`. */
TN_MUST_USE tn_status tn_tape_reader_seek(tn_tape_reader *reader, const tn_sort_bound *start,
                                          const tn_sort_bound *end);

TN_MUST_USE tn_status tn_tape_reader_refill(tn_tape_reader *reader);

/* Steps past the record at `at`, which may then be overwritten. */
TN_MUST_USE static inline tn_status tn_tape_reader_advance(tn_tape_reader *reader) {
    reader->at += tn_stored_size((const tn_stored *)reader->at);
    return TN_UNLIKELY(reader->at == reader->stop) ? tn_tape_reader_refill(reader) : TN_OK;
}

/* A fence's value is a tn_tape_block, and its tag says whether it has its key. */
static inline bool tn_fence_has_key(const tn_stored *fence) {
    return fence->tag;
}

static inline tn_tape_block tn_fence_block(const tn_stored *fence) {
    tn_tape_block block;
    memcpy(&block, fence->bytes + fence->key_size, sizeof block);
    return block;
}
