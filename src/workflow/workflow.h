/* A pipeline: the steps of a script, in the order that follows from what they read and write. */
#pragma once

#include "workflow/step.h"

/* What it points at must outlive the pipeline. */
typedef struct tn_workflow_request {
    tn_sql_request script;   /* with its `file`, and `takes_parameters` */
    tn_plan_options options; /* of its output, only `overwrite` counts */
    const char *state_path;
    uint64_t settings; /* a hash of the options that can change a query's result */
    bool force;
} tn_workflow_request;

typedef struct tn_workflow {
    tn_arena *arena;
    tn_workflow_request request;
    tn_step *steps; /* in the script's order */
    size_t count;
    tn_step **order; /* each after all that it needs */
} tn_workflow;

/* Refuses a wrong step, a cycle, or two writers of one path. Changes nothing on disk. The pipeline
 * lives as long as `arena`. */
TN_MUST_USE tn_status tn_workflow_load(tn_arena *arena, const tn_workflow_request *request,
                                       tn_workflow **pipeline);

/* These append the steps and their paths, for people and for Graphviz. */
TN_MUST_USE tn_status tn_workflow_explain(const tn_workflow *pipeline, tn_buffer *out);
TN_MUST_USE tn_status tn_workflow_draw(const tn_workflow *pipeline, tn_buffer *out);

/* Appends what would run and why. Fails where a run would before its first step. */
TN_MUST_USE tn_status tn_workflow_preview(const tn_workflow *pipeline, tn_buffer *out);

typedef enum tn_step_news {
    TN_STEP_SKIPPED,
    TN_STEP_STARTED, /* the text is why it must run */
    TN_STEP_SAID,    /* the text is a line that its command printed */
    TN_STEP_DONE,
    TN_STEP_FAILED, /* only of an Oozie action, after which its workflow goes on; the text is why */
} tn_step_news;

/* Callbacks of the program that runs a pipeline. Calls about different steps may come at once, from
 * different threads. */
typedef struct tn_workflow_host {
    void (*hear)(struct tn_workflow_host *host, const tn_step *step, tn_step_news news,
                 tn_bytes text);
    /* Executes a query's plan, which lasts until this returns. */
    tn_status (*execute)(struct tn_workflow_host *host, const tn_step *step, tn_plan *plan);
} tn_workflow_host;

/* Waits for any other run with the same state file, then runs the steps that are out of date. After
 * a failure no step starts, and those under way may finish. */
TN_MUST_USE tn_status tn_workflow_run(const tn_workflow *pipeline, tn_workflow_host *host);

/* In a cluster's task, in place of all the above: runs its part of the step that it was sent for.
 */
TN_MUST_USE tn_status tn_workflow_run_task(tn_arena *arena, const tn_workflow_request *request);
