/* --partition-by. Rows are sorted by their subfolder, so each file is written in one go, in the
 * order that its rows came, however many partitions there are. */
#pragma once

#include "engine/output.h"
#include "engine/output/packer.h"
#include "io/staging.h"

typedef struct tn_partitions tn_partitions;
typedef struct tn_partition_feed tn_partition_feed;

/* Replaces `*layout` with that of the files, which lack the partition columns. */
TN_MUST_USE tn_status tn_partitions_new(tn_arena *arena, tn_run *run,
                                        const tn_output_options *options, const tn_layout **layout,
                                        tn_partitions **partitions);

/* One for each worker, in its arena. */
TN_MUST_USE tn_status tn_partition_feed_new(tn_partitions *partitions, tn_worker *worker,
                                            tn_partition_feed **feed);
TN_MUST_USE tn_status tn_partition_feed_add(tn_partition_feed *feed, const tn_batch *batch);

/* Runs a phase that writes a file called `name` in each partition's subfolder. */
TN_MUST_USE tn_status tn_partitions_write(tn_partitions *partitions, tn_packing *packing,
                                          tn_staged_folder *folder, const char *name);
