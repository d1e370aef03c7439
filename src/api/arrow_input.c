#include "api/job.h"
#include "format/arrow/table.h"

void tn_job_add_arrow_input_sized(tn_job *job, const tn_arrow_input *given, size_t size) {
    tn_arrow_input input;
    if (tn_job_take(job, "tn_arrow_input", &input, sizeof input, given, size) == TN_OK)
        (void)!tn_arrow_table_add(&job->arena, &input, job->settings.temp_dir);
    else if (given && given->stream && given->stream->release)
        given->stream->release(given->stream);
}
