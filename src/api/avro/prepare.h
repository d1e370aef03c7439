/* What a job's run needs from the Avro layer. */
#pragma once

#include "api/job.h"

/* Call before any callback, since any may use Avro. Fits the sort to the job's key type. */
TN_MUST_USE tn_status tn_avro_prepare(tn_job *job);
