#include "pipeline/execute.h"

#include <fcntl.h>

#include "io/paths.h"
#include "pipeline/command.h"

/* The pipeline has already made sure that an output folder is its own to replace. */
static tn_status execute_query(tn_arena *arena, const tn_pipeline *pipeline, const tn_step *step,
                               size_t threads, tn_pipeline_host *host) {
    tn_plan_options options = pipeline->request.options;
    options.run.threads = threads;
    options.output.overwrite = options.output.sync = true;
    tn_plan *plan;
    TN_TRY(tn_statement_plan(arena, step->statement, &options, &plan));
    return host->execute(host, step, plan);
}

tn_status tn_step_execute(tn_arena *arena, const tn_pipeline *pipeline, const tn_step *step,
                          size_t threads, tn_pipeline_host *host) {
    for (const tn_step_path *out = step->outputs; out < step->outputs + step->output_count; out++)
        if (!out->is_stream && tn_make_parents(AT_FDCWD, out->place) < 0)
            return tn_fail_errno(arena->cx, "write", out->name);
    return step->command ? tn_step_run_command(arena, step, host)
                         : execute_query(arena, pipeline, step, threads, host);
}
