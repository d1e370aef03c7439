#include "engine/output/partitions.h"

tn_status tn_partitions_new(tn_arena *arena, tn_run *run, const tn_output_options *options,
                            const tn_layout **layout, tn_partitions **partitions) {
    (void)run, (void)options, (void)layout, (void)partitions;
    return tn_invalid(arena->cx, "--partition-by is not available");
}

tn_status tn_partition_feed_new(tn_partitions *partitions, tn_worker *worker,
                                tn_partition_feed **feed) {
    (void)partitions, (void)worker, (void)feed;
    return TN_INVALID;
}

tn_status tn_partition_feed_add(tn_partition_feed *feed, const tn_batch *batch) {
    (void)feed, (void)batch;
    return TN_INVALID;
}

tn_status tn_partitions_write(tn_partitions *partitions, tn_packing *packing,
                              tn_staged_folder *folder, const char *name) {
    (void)partitions, (void)packing, (void)folder, (void)name;
    return TN_INVALID;
}
