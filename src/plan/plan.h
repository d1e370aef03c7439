/* A plan: the operators that `join` or `sql` will run, and the shape of their result. Planning
 * reads headers, and the first rows of untyped columns. A plan is executed once. */
#pragma once

#include "base/journal.h"
#include "data/key.h"
#include "engine/operator.h"
#include "engine/output.h"
#include "ops/join.h"

/* A zeroed struct gives the defaults. */
typedef struct tn_plan_options {
    tn_run_options run;
    tn_output_options output;
    tn_strategy strategy;
    uint64_t broadcast_size; /* on a cluster, the most that a join may build in every task */
    const char *rejects_path;
    tn_rejects *rejects; /* in place of a path: already open, and the caller's to commit */
    bool explains;       /* estimates will be shown, so the inputs are sampled */
    bool is_one_of_many; /* a step of a pipeline, whose read options may be meant for another */
    bool is_audited;     /* --audit will report missed keys, so the run gives no warning */
    bool analyzes;       /* the run measures each operator, for EXPLAIN ANALYZE */
    bool repeats_joins;  /* it spools no subquery for the sake of a join; see query/shared.h */
    const struct tn_feedback *feedback;     /* from the runs before; see query/feedback.h */
    struct tn_first_answers *first_answers; /* these two are set by query/first_query.h */
    struct tn_pipe_copies *pipe_copies;
    const tn_profiler *earlier;                   /* of the plan that this one restarts */
    const struct tn_plan_output *earlier_outputs; /* likewise */
    /* Optional. For each output, NULL or a local path to write in place of its own. */
    const char *const *stand_ins;
    struct tn_audit_query *audit_query; /* if set, plan this instead; see audit.h */
} tn_plan_options;

/* One place that a plan writes rows to. */
typedef struct tn_plan_output {
    tn_output_options options;
    tn_layout layout;
    bool keeps_order;
    tn_result_types types; /* of the layout's open columns */
    bool is_remote;        /* a cluster's tasks write it, so no row reaches it in this process */

    tn_output *open;           /* during a run; guarded by the plan's lock */
    _Atomic uint64_t rows_out; /* by a cluster's tasks */
} tn_plan_output;

typedef struct tn_plan {
    tn_arena *arena; /* holds the plan */
    tn_plan_options options;
    struct tn_connection_pool *connections;

    const tn_operator *root;       /* gives the rows to write */
    tn_stage *local;               /* if set, it takes them in place of the output */
    struct tn_join_checks *checks; /* of the `join` command; or NULL */
    tn_layout layout;
    bool keeps_order;
    /* If the front end lists none, tn_plan_list_outputs makes one from the options and the above.
     */
    tn_plan_output *outputs;
    size_t output_count;
    bool has_listed_outputs;
    uint64_t pairs_to_try; /* an estimate, over its joins that must try every pair */
    size_t job_count;      /* as reported: shuffles, or 1 if there are none */
    tn_dataset **datasets; /* in the order that the user named them */
    size_t dataset_count;
    tn_profiler *profiler;
    bool may_restart;                   /* set by tn_plan_allow_restart */
    const struct tn_feedback *feedback; /* if set, the run was abandoned to plan with it */
    bool has_pooled;                    /* the findings of other processes */
    /* Makes the same plan again, with other options, for a restart. */
    tn_status (*replan)(const struct tn_plan *plan, const tn_plan_options *options,
                        struct tn_plan **again);
    const void *subject; /* for that */

    /* `pool` implements tn_plan_pool. `conclude`, if set, gives the warnings that follow from the
     * findings of all processes. */
    void (*pool)(struct tn_plan *plan, tn_journal *journal);
    void (*conclude)(struct tn_plan *plan);

    /* Optional. Called when all output files are complete and before any is committed. It may fail
     * the run. */
    tn_status (*before_commit)(void *listener);
    void *listener;

    /* Set by execution, and safe to read from any thread. */
    _Atomic(struct tn_plan *) successor; /* that ran in its place, after a restart */
    pthread_mutex_t lock; /* guards the spill and the open outputs, which a restart frees */
    tn_spill *spill;
    struct tn_analysis *analysis; /* if the options ask for one; read it after the run */
    struct {
        _Atomic uint64_t spilled_bytes;     /* by its tasks */
        _Atomic uint64_t tasks_done, tasks; /* of the job under way */
    } cluster;
} tn_plan;

/* Sets up a plan that is zeroed but for its callbacks. */
TN_MUST_USE tn_status tn_plan_init(tn_plan *plan, tn_arena *arena, const tn_plan_options *options);

bool tn_writes_database(const tn_output_options *output);

/* As tn_output_check. With a database as an output, the plan stays in a cluster's submitter. */
TN_MUST_USE tn_status tn_plan_check_output(tn_context *cx, const tn_output_options *output);

/* Call once all its datasets are open. If the plan can be restarted, it may then infer how to read
 * columns from their first rows. */
void tn_plan_allow_restart(tn_plan *plan);

/* Whether each of its datasets can be read again. */
bool tn_plan_can_reread(const tn_plan *plan);

/* Opens a dataset and adds it to the plan's list. */
TN_MUST_USE tn_status tn_plan_open_dataset(tn_plan *plan, const char *path,
                                           const tn_read_options *options, tn_dataset **dataset);

/* Refuses COLUMN.KEY for a column that no input has. */
TN_MUST_USE tn_status tn_plan_check_column_options(const tn_plan *plan);

/* Records what the run found in this process, or adds another's findings. */
void tn_plan_pool(tn_plan *plan, tn_journal *journal);

/* Appends the tree of its operators. */
TN_MUST_USE tn_status tn_plan_explain(const tn_plan *plan, tn_buffer *out);

/* The plan that ran last: this one, unless it was restarted. */
static inline const tn_plan *tn_plan_latest(const tn_plan *plan) {
    while (plan->successor)
        plan = plan->successor;
    return plan;
}

/* Finalises `outputs` and their open columns. Call when the layout and the output's options are
 * final. Later calls do nothing. */
TN_MUST_USE tn_status tn_plan_list_outputs(tn_plan *plan);

/* Runs the operators and commits the outputs, none before all are complete. Where late rows show
 * that a column was misread, and no row has left the process, it plans and runs them again. */
TN_MUST_USE tn_status tn_plan_execute(tn_plan *plan);

typedef struct tn_plan_progress {
    uint64_t bytes_read;
    uint64_t bytes_in_all; /* or TN_UNKNOWN_SIZE */
    uint64_t rows_out, spilled_bytes;
    uint64_t pairs;             /* the plan's `pairs_to_try` */
    uint64_t tasks_done, tasks; /* of a cluster's job, while one is under way */
} tn_plan_progress;

/* The rows that one output has been given. */
uint64_t tn_plan_rows_written(const tn_plan *plan, size_t output);

/* From any thread, during execution or after it. */
tn_plan_progress tn_plan_measure(const tn_plan *plan);

/* Whether the run has read so little of its inputs that a restart would lose little. */
bool tn_plan_is_early(const tn_plan *plan);
