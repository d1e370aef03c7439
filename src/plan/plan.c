#include "plan/plan.h"

#include "engine/analysis.h"
#include "engine/executor.h"
#include "engine/output/form.h"
#include "engine/shared_scans.h"
#include "format/database/pool.h"
#include "format/distributed.h"
#include "plan/join_checks.h"

/* Each restart knows more than the one before, and in practice one or two do. */
enum { MOST_RESTARTS = 32 };

bool tn_writes_database(const tn_output_options *output) {
    return tn_output_form_of(output).format == &tn_database_format;
}

tn_status tn_plan_check_output(tn_context *cx, const tn_output_options *output) {
    if (tn_writes_database(output))
        tn_stay_in_submitter(cx);
    return tn_output_check(cx, output);
}

tn_status tn_plan_init(tn_plan *plan, tn_arena *arena, const tn_plan_options *options) {
    plan->arena = arena;
    plan->options = *options;
    plan->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    TN_TRY(tn_profiler_new(arena, options->earlier, &plan->profiler));
    return tn_plan_check_output(arena->cx, &options->output);
}

bool tn_plan_can_reread(const tn_plan *plan) {
    bool can = true;
    for (size_t i = 0; can && i < plan->dataset_count; i++)
        can = tn_dataset_is_repeatable(plan->datasets[i]);
    return can;
}

static bool is_repeatable(const tn_plan *plan) {
    return !tn_is_on_cluster(plan->arena->cx) && tn_plan_can_reread(plan);
}

void tn_plan_allow_restart(tn_plan *plan) {
    plan->may_restart = is_repeatable(plan);
    if (plan->may_restart)
        tn_profiler_allow_restart(plan->profiler);
}

tn_status tn_plan_open_dataset(tn_plan *plan, const char *path, const tn_read_options *options,
                               tn_dataset **dataset) {
    TN_TRY(tn_output_check_input(plan->arena->cx, &plan->options.output, path));
    for (size_t i = 0; i < options->more_path_count; i++)
        TN_TRY(
            tn_output_check_input(plan->arena->cx, &plan->options.output, options->more_paths[i]));
    tn_read_options own = *options;
    if (!plan->connections)
        TN_TRY(tn_connection_pool_new(plan->arena, &plan->connections));
    own.connections = plan->connections;
    own.profiler = plan->profiler;
    own.pipe_copies = plan->options.pipe_copies;
    TN_TRY(tn_dataset_open(plan->arena, path, &own, dataset));
    tn_dataset_allow(*dataset, plan->options.run.threads, plan->options.run.temp_dir);
    for (size_t i = 0; !own.pipe_copies && i < plan->dataset_count; i++)
        TN_TRY(tn_dataset_share_pipes(plan->datasets[i], *dataset));
    TN_APPEND(plan->arena, plan->datasets, plan->dataset_count, *dataset);
    return TN_OK;
}

static tn_demand demand_of(const tn_plan *plan, const tn_executor *executor) {
    tn_demand demand = tn_executor_demand(executor);
    demand.reducers += plan->checks && tn_join_checks_have_census(plan->checks);
    for (size_t i = 0; i < plan->output_count; i++) {
        demand.writers += plan->local ? 0 : tn_output_writers(&plan->outputs[i].options);
        demand.has_spools |= plan->outputs[i].types.count > 0;
    }
    return demand;
}

/* Skipped rows that go to the caller's own file cannot be taken back. */
tn_status tn_plan_list_outputs(tn_plan *plan) {
    const tn_plan_options *options = &plan->options;
    if (plan->has_listed_outputs)
        return TN_OK;
    plan->has_listed_outputs = true;
    if (!plan->output_count) {
        tn_plan_output *only;
        TN_NEW(only, plan->arena, 1);
        *only = (tn_plan_output){options->output, plan->layout, .keeps_order = plan->keeps_order};
        pthread_mutex_lock(&plan->lock);
        plan->outputs = only;
        plan->output_count = 1;
        pthread_mutex_unlock(&plan->lock);
    }
    for (size_t i = 0; i < plan->output_count; i++) {
        tn_plan_output *output = &plan->outputs[i];
        TN_TRY(tn_output_open_columns(plan->arena, &output->options, &output->layout.schema,
                                      &output->types));
        output->types.may_guess = plan->replan && !options->rejects && is_repeatable(plan);
        if (options->earlier_outputs)
            tn_result_types_inherit(&output->types, &options->earlier_outputs[i].types);
    }
    return TN_OK;
}

/* Gives a pipeline for each output. */
static tn_status open_outputs(tn_plan *plan, tn_run *run, tn_pipeline **ends) {
    const size_t count = tn_max(plan->output_count, 1);
    TN_NEW(*ends, plan->arena, count);
    for (size_t i = 0; i < count; i++) {
        (*ends)[i].stage = plan->local;
        if (plan->local)
            continue;
        tn_plan_output *output = &plan->outputs[i];
        if (output->is_remote) {
            TN_NEW((*ends)[i].stage, plan->arena, 1);
            continue;
        }
        tn_output_options *options;
        TN_NEW(options, plan->arena, 1);
        *options = output->options;
        if (plan->options.stand_ins && plan->options.stand_ins[i])
            options->path = plan->options.stand_ins[i];
        tn_output *open;
        TN_TRY(tn_output_open(plan->arena, run, options, &output->layout, &output->types,
                              output->keeps_order, &open));
        (*ends)[i].stage = tn_output_stage(open);
        pthread_mutex_lock(&plan->lock);
        output->open = open;
        pthread_mutex_unlock(&plan->lock);
    }
    pthread_mutex_lock(&plan->lock);
    plan->spill = run->spill;
    pthread_mutex_unlock(&plan->lock);
    return TN_OK;
}

static void forget_outputs(tn_plan *plan) {
    pthread_mutex_lock(&plan->lock);
    plan->spill = NULL;
    for (size_t i = 0; i < plan->output_count; i++)
        plan->outputs[i].open = NULL;
    pthread_mutex_unlock(&plan->lock);
}

static tn_status for_each_output(const tn_plan *plan, tn_status (*step)(tn_output *)) {
    for (size_t i = 0; i < plan->output_count; i++)
        if (plan->outputs[i].open)
            TN_TRY(step(plan->outputs[i].open));
    return TN_OK;
}

static bool has_column(const tn_plan *plan, const char *name) {
    for (size_t i = 0; i < plan->dataset_count; i++)
        if (tn_dataset_is_open_ended(plan->datasets[i]) ||
            tn_schema_find(tn_dataset_schema(plan->datasets[i]), name) != TN_NO_COLUMN)
            return true;
    return false;
}

tn_status tn_plan_check_column_options(const tn_plan *plan) {
    for (size_t i = 0; !plan->options.is_one_of_many && i < plan->dataset_count; i++) {
        const tn_dataset *dataset = plan->datasets[i];
        const tn_read_options *options = tn_dataset_options(dataset);
        for (size_t c = 0; c < options->column_count; c++) {
            const char *name = options->columns[c].column;
            if (!has_column(plan, name))
                return tn_invalid(plan->arena->cx,
                                  "a read option names the column %s, which no input has; %s",
                                  tn_show(tn_bytes_of(name)).text,
                                  tn_schema_suggest(tn_dataset_schema(dataset), name).text);
        }
    }
    return TN_OK;
}

static tn_status run_once(tn_plan *plan) {
    const tn_plan_options *options = &plan->options;
    /* Standard input can be surveyed if it is a file, though the plan cannot start again. */
    bool has_pipe = false;
    for (size_t i = 0; i < plan->dataset_count; i++)
        has_pipe |= tn_dataset_stored_size(plan->datasets[i]) == TN_UNKNOWN_SIZE;
    if (!has_pipe && !is_repeatable(plan) && !tn_is_on_cluster(plan->arena->cx))
        tn_profiler_survey_guesses(plan->profiler);
    TN_TRY(tn_profiler_settle(plan->profiler));
    for (size_t i = 0; i < plan->dataset_count; i++)
        tn_dataset_drop_sample(plan->datasets[i]);
    tn_executor *executor;
    TN_TRY(tn_executor_new(plan->arena, plan->root, &executor));
    tn_demand demand = demand_of(plan, executor);
    TN_TRY(tn_share_scans(plan->arena, plan->root, &options->run, &demand.scan_caches));
    tn_run *run;
    TN_NEW(run, plan->arena, 1);
    TN_TRY(tn_run_init(run, plan->arena, &options->run, demand));
    run->rejects = options->rejects;
    if (options->analyzes) {
        TN_NEW(plan->analysis, plan->arena, 1);
        plan->analysis->arena = plan->arena;
        run->analysis = plan->analysis;
    }
    if (options->rejects_path)
        TN_TRY(tn_rejects_file_open(plan->arena, options->rejects_path, &run->rejects));
    tn_pipeline *ends;
    TN_TRY(open_outputs(plan, run, &ends));

    if (plan->checks)
        TN_TRY(tn_join_checks_start(plan->checks, run, plan->arena));
    TN_TRY(tn_executor_run(executor, run, ends));
    if (tn_profiler_is_trial(plan->profiler))
        return TN_OK;
    if (plan->checks)
        TN_TRY(tn_join_checks_finish(plan->checks));
    if (plan->has_pooled)
        TN_TRY(tn_profiler_check_pooled(plan->profiler));
    if (plan->conclude)
        plan->conclude(plan);
    TN_TRY(tn_check(plan->arena->cx));

    if (options->rejects_path)
        TN_TRY(tn_rejects_file_prepare(run->rejects));
    TN_TRY(for_each_output(plan, tn_output_prepare));
    if (plan->before_commit)
        TN_TRY(plan->before_commit(plan->listener));

    /* Skipped rows are put in safety first, since the output may replace their input. */
    if (options->rejects_path)
        TN_TRY(tn_rejects_file_commit(run->rejects));
    return for_each_output(plan, tn_output_commit);
}

static tn_status discard(tn_local_state *local, const tn_batch *batch) {
    (void)local, (void)batch;
    return TN_OK;
}

static tn_status open_discard(tn_stage *stage, tn_worker *worker, tn_local_state **local) {
    (void)stage;
    TN_NEW(*local, &worker->arena, 1);
    (*local)->push = discard;
    return TN_OK;
}

static bool has_given_rows_away(const tn_plan *plan) {
    for (size_t i = 0; plan->options.rejects && i < plan->dataset_count; i++)
        if (tn_dataset_count(plan->datasets[i])->rejected)
            return true;
    for (size_t i = 0; i < plan->output_count; i++)
        if (plan->outputs[i].open && !tn_output_can_be_withdrawn(plan->outputs[i].open))
            return true;
    return false;
}

static bool has_misjudged_types(const tn_plan *plan) {
    for (size_t i = 0; i < plan->output_count; i++)
        if (plan->outputs[i].types.is_misjudged)
            return true;
    return false;
}

static bool restarts(const tn_plan *plan, tn_status status) {
    if (tn_profiler_is_trial(plan->profiler))
        return tn_context_recover(plan->arena->cx);
    return status != TN_OK && plan->replan &&
           (has_misjudged_types(plan) || plan->feedback ||
            tn_profiler_wants_restart(plan->profiler)) &&
           is_repeatable(plan) && !has_given_rows_away(plan) && tn_context_recover(plan->arena->cx);
}

static tn_status plan_again(tn_plan *plan, tn_plan **again) {
    tn_plan_options options = plan->options;
    options.earlier = plan->profiler;
    options.feedback = plan->feedback ? plan->feedback : options.feedback;
    for (size_t i = 0; i < plan->output_count; i++) /* a late miss costs too much */
        plan->outputs[i].types.may_guess &= tn_plan_is_early(plan);
    if (plan->has_listed_outputs)
        options.earlier_outputs = plan->outputs;
    TN_TRY(plan->replan(plan, &options, again));
    (*again)->layout.screen = plan->layout.screen;
    (*again)->before_commit = plan->before_commit;
    (*again)->listener = plan->listener;
    if (tn_profiler_is_trial((*again)->profiler)) {
        TN_NEW((*again)->local, plan->arena, 1);
        (*again)->local->open = open_discard;
    }
    plan->successor = *again;
    return TN_OK;
}

tn_status tn_plan_execute(tn_plan *plan) {
    for (size_t count = 0;; count++) {
        if (!plan->local)
            TN_TRY(tn_plan_list_outputs(plan));
        /* All that the run allocates goes in an arena of its own, for a restart to free. */
        tn_arena *home = plan->arena, *own = tn_arena_child(home);
        if (!own)
            return TN_FAILED;
        plan->arena = own;
        tn_status status = run_once(plan);
        plan->arena = home;
        if (count >= MOST_RESTARTS && !tn_profiler_is_trial(plan->profiler))
            return status;
        if (!restarts(plan, status))
            return status == TN_OK && tn_profiler_is_trial(plan->profiler) ? tn_check(home->cx)
                                                                           : status;
        forget_outputs(plan);
        tn_arena_release(own);
        tn_plan *again;
        TN_TRY(plan_again(plan, &again));
        plan = again;
    }
}

uint64_t tn_plan_rows_written(const tn_plan *plan, size_t output) {
    const tn_plan_output *written = &tn_plan_latest(plan)->outputs[output];
    return (written->open ? tn_output_rows(written->open) : 0) + written->rows_out;
}

tn_plan_progress tn_plan_measure(const tn_plan *plan) {
    plan = tn_plan_latest(plan);
    pthread_mutex_t *lock = (pthread_mutex_t *)&plan->lock;
    pthread_mutex_lock(lock);
    const tn_spill *spill = plan->spill;
    tn_plan_progress done = {
        .spilled_bytes = plan->cluster.spilled_bytes + (spill ? tn_spill_written(spill) : 0),
        .pairs = plan->pairs_to_try,
        .tasks_done = plan->cluster.tasks_done,
        .tasks = plan->cluster.tasks,
    };
    for (size_t i = 0; i < plan->output_count; i++)
        done.rows_out += tn_plan_rows_written(plan, i);
    pthread_mutex_unlock(lock);
    for (size_t i = 0; i < plan->dataset_count; i++) {
        done.bytes_read += tn_dataset_count(plan->datasets[i])->bytes_read;
        done.bytes_in_all =
            tn_size_sum(done.bytes_in_all, tn_dataset_stored_size(plan->datasets[i]));
    }
    return done;
}

bool tn_plan_is_early(const tn_plan *plan) {
    const tn_plan_progress done = tn_plan_measure(plan);
    return done.bytes_read <= done.bytes_in_all / 4;
}

void tn_plan_pool(tn_plan *plan, tn_journal *journal) {
    plan->has_pooled |= journal->is_replay;
    tn_profiler_pool(plan->profiler, journal);
    for (size_t i = 0; i < plan->output_count; i++)
        tn_result_types_pool(&plan->outputs[i].types, journal);
    if (plan->checks)
        tn_join_checks_pool(plan->checks, journal);
    plan->pool(plan, journal);
}
