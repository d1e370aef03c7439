/* The jobs that need no callbacks: a join, a diff or a query. */
#pragma once

#include "api/job.h"

/* Each copies a program's options of `size` bytes, with their texts and lists, into the job, as
 * the run may outlast the call. */
TN_MUST_USE tn_status tn_job_keep_join(tn_job *job, const tn_join_options *given, size_t size,
                                       tn_join_options **kept);
TN_MUST_USE tn_status tn_job_keep_diff(tn_job *job, const tn_diff_options *given, size_t size,
                                       tn_diff_options **kept);
TN_MUST_USE tn_status tn_job_keep_query(tn_job *job, const tn_query_options *given, size_t size,
                                        tn_query_options **kept);
