/* Zip archives, Zip64 included. libzip parses the directory, and is loaded at first use. */
#pragma once

#include "io/source.h"

/* What an archive with at least one member starts with. */
#define TN_ZIP_MAGIC "PK\x03\x04"

typedef struct tn_zip_index tn_zip_index;

typedef struct tn_zip_member {
    const char *name; /* in UTF-8, with `/` between its parts and none before them */
    uint64_t size, stored_size;
    tn_zip_index *index;  /* the library's state, which lives as long as the directory */
    size_t number;        /* in the directory */
    uint64_t data_offset; /* set when its local header is read */
    uint32_t checksum;
    uint16_t method;
    bool is_folder, is_link, is_encrypted;
} tn_zip_member;

typedef struct tn_zip_directory {
    tn_zip_member *members; /* in the archive's order */
    size_t count;
} tn_zip_directory;

/* REQUIRES: the archive's size is known; see tn_source_make_seekable. */
TN_MUST_USE tn_status tn_zip_list(tn_arena *arena, tn_source *archive, tn_zip_directory *directory);

/* The last member with this name, ignoring ASCII case, or NULL. */
const tn_zip_member *tn_zip_find(const tn_zip_directory *directory, const char *name);

/* Opens a member to be read from its start, as a source named `ARCHIVE/MEMBER`. The read that
 * reaches its end checks its size and CRC. Several threads may each read members of one archive.
 * The source lives as long as `arena`, and the archive must too. */
TN_MUST_USE tn_status tn_zip_open_member(tn_arena *arena, tn_source *archive,
                                         const tn_zip_member *member, tn_source **source);

/* ---- Writing ---- */

/* Appends an archive's bytes to buffers, in order, and never goes back. Members are deflated. The
 * Zip64 records appear only where a size or an offset needs them. For one thread at a time. */
typedef struct tn_zip_writer tn_zip_writer;

TN_MUST_USE tn_status tn_zip_writer_new(tn_arena *arena, tn_zip_writer **writer);

/* Ends the member before, if there is one. */
TN_MUST_USE tn_status tn_zip_begin_member(tn_zip_writer *writer, const char *name, tn_buffer *out);

/* Adds bytes to the member. Each call is compressed apart from the others, so give 64 KB or more.
 */
TN_MUST_USE tn_status tn_zip_write(tn_zip_writer *writer, tn_bytes plain, tn_buffer *out);

/* Ends the last member, and appends the directory. */
TN_MUST_USE tn_status tn_zip_finish(tn_zip_writer *writer, tn_buffer *out);

/* tn_zip_write in two steps, so that threads can compress side by side, each with a deflater of its
 * own. The writer must count the pieces in the order in which their bytes reach the file. */
typedef struct tn_zip_deflater tn_zip_deflater;

typedef struct tn_zip_piece {
    uint64_t size, stored_size;
    uint32_t checksum;
} tn_zip_piece;

TN_MUST_USE tn_status tn_zip_deflater_new(tn_arena *arena, tn_zip_deflater **deflater);

/* REQUIRES: `plain` is below 4 GB. */
TN_MUST_USE tn_status tn_zip_deflate(tn_zip_deflater *deflater, tn_bytes plain, tn_buffer *out,
                                     tn_zip_piece *piece);
void tn_zip_count_piece(tn_zip_writer *writer, const tn_zip_piece *piece);
