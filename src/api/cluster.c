#include "api/cluster.h"

#include "api/cluster/roles.h"
#include "api/execution.h"

tn_status tn_execute_on_cluster(tn_execution *execution, tn_arena *arena) {
    tn_job *job = execution->job;
    if (!job->sorting.partitions && job->reducer.count)
        job->sorting.partitions = job->cluster.reducers;
    tn_work work = {.arena = arena};
    tn_round round = {.has_reduce = job->reducer.count,
                      .reducers = tn_max(job->sorting.partitions, 1)};
    TN_TRY(tn_execution_choose(execution, arena));
    for (size_t i = 0; i < job->input_count; i++) {
        tn_leaf *leaf;
        TN_TRY(tn_work_add_leaf(&work, &execution->inputs[i].source, NULL, &leaf));
        leaf->round = &round;
        leaf->is_broadcast = job->inputs[i].is_side;
    }
    tn_cluster_task *task = tn_cluster_task_of(arena->cx);
    if (!task)
        return tn_execution_submit(execution, &work, &round);
    return task->orders.survey_count ? tn_work_survey(&work, task)
                                     : tn_execution_run_task(execution, &work, task);
}
