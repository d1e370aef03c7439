/* A job whose result is an ArrowArrayStream. It runs on a thread of its own, and fills a short
 * queue of record batches that the stream empties. */
#pragma once

#include "api/job.h"

/* In place of tn_job_perform. `subject` must last as long as the job. Returns once the work has
 * called tn_arrow_result_begin, or has ended. */
TN_MUST_USE tn_status tn_arrow_result_start(tn_job *job, tn_job_work *work, const void *subject);

/* Says that the job is planned. It does nothing if the job has no such result. */
void tn_arrow_result_begin(tn_job *job);

/* For tn_job_free. Gives true if the stream still needs the job, and will free it. */
bool tn_arrow_result_adopt_job(tn_job *job);
