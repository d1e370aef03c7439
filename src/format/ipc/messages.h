/* The messages of a file or a stream, in the order in which they apply. */
#pragma once

#include "base/os.h"
#include "format/ipc/flatbuffers.h"
#include "format/ipc/spec.h"
#include "io/source.h"

/* A dictionary or a record batch. It does not change, and threads share it by counting. */
typedef struct tn_ipc_message {
    _Atomic size_t users;
    uint64_t offset; /* of its start, which identifies it */
    tn_buffer metadata;
    size_t batch_at; /* its RecordBatch table */
    uint64_t length;
    bool is_v4, is_compressed, is_dictionary, is_delta;
    int64_t dictionary_id;
    struct tn_ipc_message *extended; /* the dictionary message that a delta adds to */

    /* The body stays in a source that can be read anywhere. A pipe's is in `body`, or if it is
     * large in `spool`. */
    tn_source *source;
    uint64_t body_offset, body_size;
    tn_buffer body;
    tn_file spool;
} tn_ipc_message;

/* Both accept NULL. */
tn_ipc_message *tn_ipc_message_share(tn_ipc_message *message);
void tn_ipc_message_leave(tn_ipc_message *message);

/* REQUIRES: the range lies within the body. */
TN_MUST_USE tn_status tn_ipc_message_read(tn_ipc_message *message, uint64_t offset, void *into,
                                          size_t size);

/* If the source's size is known, a copy of this goes on from the same place. */
typedef struct tn_ipc_messages {
    tn_context *cx;
    tn_source *source;
    bool is_file, has_ended;
    uint64_t position;
    tn_flat_vector dictionaries, batches; /* a file's blocks */
    size_t blocks_read;
} tn_ipc_messages;

/* Reads as far as the schema, which lives as long as `arena`. */
TN_MUST_USE tn_status tn_ipc_messages_open(tn_ipc_messages *messages, tn_arena *arena,
                                           tn_source *source, tn_flat_table *schema);

/* Gives NULL at the end. Otherwise the caller must leave the message, even after a failure. A
 * pipe's body goes to `temp_dir` if it is larger than `memory`. */
TN_MUST_USE tn_status tn_ipc_messages_next(tn_ipc_messages *messages, size_t memory,
                                           const char *temp_dir, tn_ipc_message **message);
