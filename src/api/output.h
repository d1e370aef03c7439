/* One worker's way to the job's outputs. It holds a task's pairs back until it is that task's turn,
 * so they are in order though all workers make them at once. */
#pragma once

#include "api/task.h"

typedef struct tn_pair_writer tn_pair_writer;

/* Sets the chain's `writer`, which lives as long as the worker's arena. */
TN_MUST_USE tn_status tn_pair_writer_attach(tn_chain *chain, tn_worker *worker);

/* Where a reduce task lies in its partition. */
typedef struct tn_stretch {
    size_t partition;
    bool is_first, is_last;
} tn_stretch;

/* Call before each reduce task. A writer that is never aimed is a mapper's. */
void tn_pair_writer_aim(tn_pair_writer *writer, tn_stretch stretch);

/* `output` is 0 for the main one, and then counts the named ones. */
TN_MUST_USE tn_status tn_pair_writer_add(tn_pair_writer *writer, size_t output, tn_bytes key,
                                         tn_bytes value);

/* The same for the main output, as the end of a chain. */
tn_collector *tn_pair_writer_collector(tn_pair_writer *writer);

/* Call after each task. */
TN_MUST_USE tn_status tn_pair_writer_flush(tn_pair_writer *writer);
