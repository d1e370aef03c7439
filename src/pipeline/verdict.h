/* Which steps must run, judged from the state and the files as they are now. */
#pragma once

#include "pipeline/pipeline.h"
#include "pipeline/state.h"

/* Loads the state, and refuses a missing input, or a folder that is not the pipeline's to replace.
 * The state then has an entry for each output. */
TN_MUST_USE tn_status tn_pipeline_prepare(const tn_pipeline *pipeline, tn_arena *arena,
                                          tn_state *state);

typedef struct tn_verdict {
    const char *reason; /* to run it; NULL if it is up to date */
    uint64_t inputs; /* their stamp from before the step, so a change during it shows next time */
    uint64_t input_size;
} tn_verdict;

/* Call once the steps that it needs are done. */
tn_verdict tn_step_judge(const tn_pipeline *pipeline, const tn_step *step, const tn_state *state);

/* Both save the state. */
TN_MUST_USE tn_status tn_step_record_begun(const tn_step *step, tn_state *state);
TN_MUST_USE tn_status tn_step_record_done(const tn_step *step, const tn_verdict *verdict,
                                          tn_state *state);
