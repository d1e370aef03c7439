/* Cuts text into chunks of whole records, with all threads working on one file or pipe.
 *
 * A thread reads a fixed range of bytes, guesses where its first record starts, and finds where the
 * last whole one ends. Only then does it wait for the range before, which hands over the bytes of
 * its own unfinished record. If those and the bytes up to the guess form whole records, the guess
 * was right; otherwise the range is framed again. Either way, the chunks are those that one thread
 * would have found. */
#pragma once

#include "format/cutter.h"

typedef struct tn_frame {
    size_t size;    /* of the whole records at the start of the text */
    uint64_t lines; /* that end within them */
} tn_frame;

/* The callbacks by which the chunker finds a format's record boundaries. Texts are padded. */
typedef struct tn_framing {
    /* Where a record probably starts, in text that begins anywhere. May be `text.size`. */
    size_t (*guess)(const struct tn_framing *framing, tn_bytes text);
    /* `text` starts at a record, and more may follow it. So a CR at its very end ends nothing. */
    tn_frame (*frame)(const struct tn_framing *framing, tn_bytes text);
    const char *overlong_hint; /* another likely cause of a record past the limit */
} tn_framing;

/* Records are lines, which LF, CRLF or CR end. It may be copied. */
const tn_framing *tn_line_framing(void);

typedef struct tn_chunker tn_chunker;

/* One thread's hold on a chunk. */
typedef struct tn_chunk {
    tn_bytes text; /* padded; the last record of a file may lack its line end */
    uint64_t first_line;
    uint64_t number; /* from 0, in the file's order */
    bool is_first;   /* no earlier chunk had any text, and this one has */
    bool is_last;
    bool has_ending; /* it holds all of the chunker's tn_ending */

    tn_chunker *chunker; /* the rest is the chunker's own */
    struct tn_chunk *next_held;
    tn_buffer buffer;
    uint64_t offset;
    size_t range_size;
    bool is_held;
} tn_chunk;

/* Reads from the source's position at the first claim, which is on line `first_line`. */
TN_MUST_USE tn_status tn_chunker_new(tn_arena *arena, tn_source *source, const tn_framing *framing,
                                     uint64_t first_line, tn_chunker **chunker);

/* For a reader that must see a file's end in one part. */
typedef struct tn_ending {
    size_t size;
    /* Whether the file's last `size` bytes, or all its records if fewer, may be split after all. */
    bool (*is_plain)(const struct tn_ending *ending, tn_bytes text);
} tn_ending;

/* Before any claim: keeps the records that end within `ending` in one chunk and in one piece,
 * unless it is plain. `ending` must outlive the chunker. */
void tn_chunker_keep_whole(tn_chunker *chunker, const tn_ending *ending);

/* Cuts the source into pieces for other processes. Its first record is at `offset`. NULL if the
 * source can only be read in order. */
tn_cutter *tn_chunker_cutter(tn_chunker *chunker, uint64_t offset);

TN_MUST_USE tn_status tn_chunk_init(tn_chunk *chunk, tn_arena *arena, tn_chunker *chunker);

/* For tn_cursor's `claim`, and under its rules. */
TN_MUST_USE tn_status tn_chunk_claim(tn_chunk *chunk, size_t split_size, bool *found);

/* Sets `text`, which may be empty, and `first_line`. Refuses a record past tn_record_limit. */
TN_MUST_USE tn_status tn_chunk_load(tn_chunk *chunk);

/* Call when the chunk's rows have all been handed on. */
void tn_chunk_finish(tn_chunk *chunk);

/* Waits until earlier chunks are finished, so that the error reported is the file's first. */
TN_MUST_USE tn_status tn_chunk_await_earlier(tn_chunk *chunk);
