/* A Streaming job on Hadoop itself, through the user's own `mapred streaming`. */
#pragma once

#include "cluster/config.h"
#include "stream/stream.h"

/* Flags with their values, as typed, that a request has no place for. */
typedef struct tn_hadoop_flags {
    tn_conf_entry *items;
    size_t count;
} tn_hadoop_flags;

/* As tn_stream_run, but Hadoop finds the paths, and its log is relayed. Of `tally`, it sets the
 * counters, the tasks and the rows out. A run that is cancelled kills the job. */
TN_MUST_USE tn_status tn_stream_hand_over(tn_arena *arena, const tn_stream_request *request,
                                          tn_hadoop_flags flags, const tn_cluster_config *config,
                                          tn_stream_tally *tally);
