/* The way from a mapper to the sorter, through the combiner if there is one. */
#pragma once

#include "stream/task.h"

/* The memory that each thread's combiner holds. */
size_t tn_combiner_memory(const tn_stream_job *job);

/* The collector lives as long as the attempt. */
TN_MUST_USE tn_status tn_stream_shuffle_open(tn_attempt *attempt, tn_line_sink **collector);
TN_MUST_USE tn_status tn_stream_shuffle_close(tn_line_sink *collector);

TN_MUST_USE tn_status tn_stream_shuffle_discard(tn_attempt *attempt);
