/* Gathers a task's rows into a block for each partition. A map task sends them to the shuffle. A
 * last task has one partition, and stores its blocks in files for a later job or the submitter. */
#pragma once

#include "cluster/task.h"
#include "data/batch.h"

typedef struct tn_outbox tn_outbox;

/* How many partitions a task with this much memory can gather for. */
size_t tn_outbox_most_partitions(size_t memory);

/* Takes its memory at once, so make it before the run, which then leaves that much out. */
TN_MUST_USE tn_status tn_outbox_new(tn_cluster_task *task, size_t tag, tn_outbox **outbox);

/* `partitions` has one for each row, or is NULL for the first. All batches have one width. */
TN_MUST_USE tn_status tn_outbox_add(tn_outbox *outbox, const tn_batch *batch,
                                    const uint32_t *partitions);

/* Hands on what is left, and reports the bytes or the files. */
TN_MUST_USE tn_status tn_outbox_close(tn_outbox *outbox);
