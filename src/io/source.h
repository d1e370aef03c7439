/* The bytes of one input, already decompressed. Readers take a source, never a path. */
#pragma once

#include "base/buffer.h"
#include "base/file_system.h"

static inline uint64_t tn_size_sum(uint64_t a, uint64_t b) {
    return a > TN_UNKNOWN_SIZE - b ? TN_UNKNOWN_SIZE : a + b;
}

typedef struct tn_source tn_source;

/* Opens a file, a pipe or `-`, and detects its codec. It lives as long as `arena`. Stored bytes are
 * added to `*progress` as they are read, unless that is NULL. Refuses the files of io/foreign.h,
 * and columnar ones. */
TN_MUST_USE tn_status tn_source_open(tn_arena *arena, const char *path, _Atomic uint64_t *progress,
                                     tn_source **source);

/* The same for a file that was listed, which may be columnar. A remote one can be read anywhere
 * only if opened so. The first opening of a local one sets `*version`, and later ones read that
 * version or fail. */
TN_MUST_USE tn_status tn_source_open_listed(tn_arena *arena, const char *path, uint64_t size,
                                            tn_file_version *version, _Atomic uint64_t *progress,
                                            tn_source **source);

/* The same for an open descriptor, from its present position. The source reads a duplicate. Its
 * codec and format are detected as for a file called `name`. */
TN_MUST_USE tn_status tn_source_open_fd(tn_arena *arena, int fd, const char *name,
                                        _Atomic uint64_t *progress, tn_source **source);

/* A source with only a name, for an input that is not a stream of bytes. It cannot be read. */
TN_MUST_USE tn_status tn_source_new(tn_arena *arena, const char *name, tn_source **source);

/* Replaces `*source` with one that gives the rest of its text as UTF-8. */
TN_MUST_USE tn_status tn_source_transcode(tn_arena *arena, const char *encoding,
                                          tn_source **source);

/* Unless its size is known, replaces `*source`, which is at its start, with a temporary copy. */
TN_MUST_USE tn_status tn_source_make_seekable(tn_arena *arena, const char *temp_dir,
                                              tn_source **source);

/* For messages. */
const char *tn_source_name(const tn_source *source);

/* The name of its codec, or NULL. */
const char *tn_source_codec(const tn_source *source);

/* The most memory that its codec has held so far, which is mostly its window. */
size_t tn_source_codec_memory(const tn_source *source);

/* Known exactly when tn_source_read_at is allowed; else TN_UNKNOWN_SIZE. */
uint64_t tn_source_size(const tn_source *source);

/* The bytes read or skipped so far. */
uint64_t tn_source_position(const tn_source *source);

/* The next `size` bytes, fewer only at the end, without consuming them. The view is padded, and
 * lasts until the next call on this source. */
TN_MUST_USE tn_status tn_source_peek(tn_source *source, size_t size, tn_bytes *bytes);

/* Consumes bytes that the last peek showed. */
void tn_source_skip(tn_source *source, size_t size);

/* Consumes a UTF-8 byte order mark, if one comes next. */
TN_MUST_USE tn_status tn_source_skip_bom(tn_source *source);

/* `*got` is less than `size` only at the end. One thread at a time. */
TN_MUST_USE tn_status tn_source_read(tn_source *source, void *into, size_t size, size_t *got);

/* From any thread. The range lies within tn_source_size; a file that has changed is an error. */
TN_MUST_USE tn_status tn_source_read_at(tn_source *source, uint64_t offset, void *into,
                                        size_t size);

/* The same into a buffer, for as much of the range as there is. It is not counted as progress. */
TN_MUST_USE tn_status tn_source_append_at(tn_source *source, uint64_t offset, size_t size,
                                          tn_buffer *out);

/* Says that a range will soon be read, so that a remote file can fetch it in one request. */
void tn_source_announce(tn_source *source, uint64_t offset, uint64_t size);

/* Moves a source whose size is known to `start`, and makes it end at `end`. */
void tn_source_narrow(tn_source *source, uint64_t start, uint64_t end);
