/* A workflow on the scheduler. A token moves along the transitions, and a fork makes one for each
 * of its paths. A token that reaches an action waits there until the action ends.
 *
 * A rerun starts again from the start node, and passes over each node that is on record with the
 * same values and the same lineage. An action that runs gets a new mark, which changes the lineage
 * of all that follows it, so those run too. */
#include <poll.h>
#include <stdio.h>
#include <xxhash.h>

#include "base/machine.h"
#include "workflow/oozie/action.h"
#include "workflow/oozie/history.h"
#include "workflow/scheduler.h"

enum { PATIENCE_MS = 20, MOST_PASSAGES = 100000 };

/* A fork whose paths have not all reached its join. */
typedef struct open_fork {
    struct open_fork *outer;
    size_t pending;
    uint64_t lineage;                  /* the sum over the paths that have */
    const struct trail *since_failure; /* of one of those, if any has one */
} open_fork;

/* The nodes that a token has passed since an action failed, latest first. */
typedef struct trail {
    const tn_oozie_node *node;
    const struct trail *earlier;
} trail;

typedef struct {
    tn_oozie_node *node;
    open_fork *fork;
    uint64_t lineage;
    const trail *since_failure; /* it ends in the action that failed; NULL if none has */
} token;

typedef struct {
    tn_activity work;
    token token;
    tn_oozie_record record;
    tn_oozie_action action;
    tn_oozie_retries retries;
    tn_buffer data; /* what it captured, as a properties file */
} task;

typedef struct {
    tn_scheduler scheduler;
    tn_oozie_job *job;
    tn_state state;
    token *tokens; /* all so far; those from `moved` on are yet to move */
    size_t token_count, moved;
    token last; /* the one that reached an end or a kill node */
    const char *message;
} job_run;

static void report_step(const job_run *run, const task *t, tn_step_news news, const char *text) {
    tn_oozie_host *host = run->job->request.host;
    host->hear(host, t->action.name, t->token.node->element->line, news, text);
}

static uint64_t mix(uint64_t lineage, uint64_t value) {
    return XXH3_64bits_withSeed(&value, sizeof value, lineage);
}

static tn_status follow(job_run *run, token from, size_t transition, uint64_t mark) {
    tn_arena *arena = run->job->arena;
    tn_oozie_node *node = from.node;
    const bool has_failed = node->kind == TN_OOZIE_ACTION && transition;
    if (has_failed || from.since_failure) {
        trail *step;
        TN_NEW(step, arena, 1);
        *step = (trail){node, has_failed ? NULL : from.since_failure};
        from.since_failure = step;
    }
    if (run->token_count == MOST_PASSAGES)
        return tn_fail(arena->cx, "the workflow has taken %d transitions", MOST_PASSAGES);
    from.node = node->transitions[transition].to;
    from.lineage = mix(from.lineage, mark);
    node->outcome.transition = from.node->name;
    TN_APPEND(arena, run->tokens, run->token_count, from);
    return TN_OK;
}

static tn_status succeed(job_run *run, const task *t, const char *data) {
    tn_oozie_outcome *outcome = &t->token.node->outcome;
    *outcome = (tn_oozie_outcome){.status = "SUCCEEDED"};
    TN_TRY(tn_oozie_parse_properties(run->job->arena, tn_bytes_of(data), &outcome->data));
    return follow(run, t->token, 0, t->record.result);
}

static tn_status fingerprint_action(tn_arena *arena, const tn_oozie_job *job, task *t) {
    const tn_oozie_node *node = t->token.node;
    tn_oozie_action action;
    t->record = (tn_oozie_record){node, job->request.cluster->engine, .lineage = t->token.lineage};
    TN_TRY(tn_oozie_action_init(
        &action, &(tn_el_scope){arena, job, TN_EL_FINGERPRINTS, node->element, &t->record.recipe},
        node));
    return tn_oozie_action_fingerprint(&action, &t->record.recipe);
}

static tn_status reach_action(job_run *run, token at) {
    tn_oozie_job *job = run->job;
    const tn_el_scope scope = {job->arena, job, TN_EL_RUNS, at.node->element, NULL};
    task *t;
    TN_NEW(t, job->arena, 1);
    t->token = at;
    TN_TRY(tn_buffer_init_in(&t->data, job->arena));
    TN_TRY(tn_oozie_action_init(&t->action, &scope, at.node));
    TN_TRY(tn_oozie_read_retries(&scope, at.node, &t->retries));
    tn_arena scratch;
    tn_arena_init(&scratch, job->arena->cx);
    const tn_status status = fingerprint_action(&scratch, job, t);
    tn_arena_release(&scratch);
    TN_TRY(status);

    const char *data = NULL;
    t->action.starts_afresh = !tn_oozie_history_find(&run->state, &t->record);
    if (t->record.result)
        TN_TRY(tn_oozie_history_recall(&run->state, at.node, &data));
    if (data) {
        report_step(run, t, TN_STEP_SKIPPED, "");
        return succeed(run, t, data);
    }
    t->work = (tn_activity){t->action.name, .progress = TN_ACTIVITY_DUE,
                            .is_command = !t->action.type->is_tenons};
    tn_scheduler_add(&run->scheduler, &t->work);
    return TN_OK;
}

static tn_status fill_text(const tn_oozie_job *job, const tn_xml *element, const char **text) {
    TN_TRY(tn_el_fill(&(tn_el_scope){job->arena, job, TN_EL_RUNS, element, NULL}, element->text,
                      text));
    return (*text = tn_oozie_trim(job->arena, *text)) ? TN_OK : TN_FAILED;
}

/* A rerun keeps a choice, since the files that it looked at may have changed because of it. */
static tn_status decide(job_run *run, token at) {
    const tn_oozie_node *node = at.node;
    tn_oozie_record record = {node, .lineage = at.lineage};
    const char *text;
    size_t choice = 0;
    for (const tn_oozie_transition *t = node->transitions;
         t < node->transitions + node->transition_count; t++) {
        record.recipe =
            XXH3_64bits_withSeed(t->element->text, strlen(t->element->text), record.recipe);
        record.recipe = XXH3_64bits_withSeed(t->to->name, strlen(t->to->name), record.recipe);
        TN_TRY(tn_el_fill(&(tn_el_scope){run->job->arena, run->job, TN_EL_FINGERPRINTS, t->element,
                                         &record.recipe},
                          t->element->text, &text));
        record.recipe = XXH3_64bits_withSeed(text, strlen(text), record.recipe);
    }
    if (tn_oozie_history_find(&run->state, &record) && record.result - 1 < node->transition_count)
        return follow(run, at, record.result - 1, record.result);
    for (; choice + 1 < node->transition_count; choice++) {
        TN_TRY(fill_text(run->job, node->transitions[choice].element, &text));
        if (strcasecmp(text, "true") == 0)
            break;
    }
    record.result = choice + 1;
    TN_TRY(tn_oozie_history_put(&run->state, run->job, &record, NULL));
    return follow(run, at, choice, record.result);
}

static tn_status split(job_run *run, token at) {
    open_fork *fork;
    TN_NEW(fork, run->job->arena, 1);
    *fork = (open_fork){at.fork, .pending = at.node->transition_count};
    at.fork = fork;
    for (size_t i = 0; i < at.node->transition_count; i++)
        TN_TRY(follow(run, at, i, 0));
    return TN_OK;
}

static tn_status join(job_run *run, token at) {
    open_fork *fork = at.fork;
    if (!fork)
        return follow(run, at, 0, 0);
    fork->lineage += at.lineage;
    fork->since_failure = at.since_failure ? at.since_failure : fork->since_failure;
    return --fork->pending
               ? TN_OK
               : follow(run, (token){at.node, fork->outer, fork->lineage, fork->since_failure}, 0,
                        0);
}

/* As in Oozie, the actions that still run are killed. */
static tn_status stop(job_run *run, token at) {
    const tn_xml *message = tn_xml_child(at.node->element, "message");
    run->last = at;
    tn_scheduler_cancel(&run->scheduler);
    return message ? fill_text(run->job, message, &run->message) : TN_OK;
}

static tn_status move_tokens(tn_scheduler *scheduler) {
    static tn_status (*const arrivals[])(job_run *, token) = {
        [TN_OOZIE_START] = join,         [TN_OOZIE_END] = stop,   [TN_OOZIE_KILL] = stop,
        [TN_OOZIE_DECISION] = decide,    [TN_OOZIE_FORK] = split, [TN_OOZIE_JOIN] = join,
        [TN_OOZIE_ACTION] = reach_action};
    job_run *run = TN_OWNER(scheduler, job_run, scheduler);
    while (!scheduler->is_halted && run->moved < run->token_count) {
        const token at = run->tokens[run->moved++];
        TN_TRY(arrivals[at.node->kind](run, at));
    }
    return TN_OK;
}

static tn_status begin_action(tn_scheduler *scheduler, tn_activity *work) {
    job_run *run = TN_OWNER(scheduler, job_run, scheduler);
    const task *t = TN_OWNER(work, task, work);
    TN_TRY(tn_oozie_history_put(&run->state, run->job, &t->record, NULL));
    TN_TRY(tn_state_save(&run->state, scheduler->cx));
    report_step(run, t, TN_STEP_STARTED, t->action.body->name);
    return TN_OK;
}

static tn_status attempt(task *t, tn_arena *arena) {
    tn_oozie_action action = t->action;
    action.arena = arena;
    action.threads = t->work.threads;
    t->action.starts_afresh = true; /* for a retry */
    TN_TRY(tn_oozie_action_run(&action));
    tn_oozie_write_properties(&action.data, &t->data);
    return TN_OK;
}

static tn_status execute_action(tn_scheduler *scheduler, tn_activity *work, tn_arena *arena) {
    (void)scheduler;
    task *t = TN_OWNER(work, task, work);
    tn_context *cx = arena->cx;
    double pause = t->retries.seconds;
    for (size_t tries = 1;; tries++) {
        const tn_status status = attempt(t, arena);
        if (status == TN_OK || tries > t->retries.count)
            return status;
        const tn_shown cause =
            tn_show_bare((tn_bytes){tn_context_message(cx), strcspn(tn_context_message(cx), "\n")});
        tn_arena_reset(arena);
        if (!tn_context_recover(cx))
            return TN_CANCELLED;
        tn_notice(cx, TN_WARNING, "attempt %zu of %zu failed: %s; trying again in %g s", tries,
                  t->retries.count + 1, cause.text, pause);
        for (double until = tn_machine_clock() + pause; tn_machine_clock() < until;) {
            poll(NULL, 0, PATIENCE_MS);
            TN_TRY(tn_check(cx));
        }
        pause *= 1 + t->retries.doubles;
    }
}

static tn_status fail_action(job_run *run, const task *t, const char *cause) {
    char redacted[TN_MESSAGE_SIZE];
    tn_oozie_redact(run->job, cause, redacted);
    const bool is_fs = strcmp(t->action.body->name, "fs") == 0;
    t->token.node->outcome =
        (tn_oozie_outcome){.status = "FAILED/KILLED",
                           .error_code = is_fs ? "FS001" : "JA018",
                           .error_message = tn_arena_copy(run->job->arena, tn_bytes_of(redacted))};
    run->job->last_error = t->token.node;
    report_step(run, t, TN_STEP_FAILED, redacted);
    return follow(run, t->token, 1, 0);
}

static tn_status end_action(tn_scheduler *scheduler, tn_activity *work,
                            const tn_context *failed_cx) {
    job_run *run = TN_OWNER(scheduler, job_run, scheduler);
    task *t = TN_OWNER(work, task, work);
    if (failed_cx && (scheduler->is_halted || tn_check(scheduler->cx) != TN_OK))
        return TN_OK;
    if (failed_cx)
        return fail_action(run, t, tn_context_message(failed_cx));
    /* One that ran again only because its output was not kept leaves the lineage as it was. */
    t->record.result = t->record.result ? t->record.result : tn_oozie_random_mark();
    const char *data = tn_oozie_take_text(run->job->arena, &t->data);
    TN_TRY(data ? tn_oozie_history_put(&run->state, run->job, &t->record, data) : TN_FAILED);
    TN_TRY(tn_state_save(&run->state, scheduler->cx));
    report_step(run, t, TN_STEP_DONE, "");
    return succeed(run, t, data);
}

/* What handled the failure must do so again if it recurs. With no failure, there is nothing for a
 * rerun to go on from. */
static tn_status record_kill(job_run *run) {
    if (!run->job->last_error)
        return tn_oozie_history_clear(&run->state);
    for (const trail *step = run->last.since_failure; step && step->earlier; step = step->earlier)
        tn_oozie_history_forget(&run->state, step->node);
    for (size_t i = 0; !run->last.since_failure && i < run->job->node_count; i++)
        if (run->job->nodes[i].kind == TN_OOZIE_DECISION)
            tn_oozie_history_forget(&run->state, &run->job->nodes[i]);
    return tn_state_save(&run->state, run->job->arena->cx);
}

static tn_status require_parameters(const tn_oozie_job *job) {
    TN_EACH_CHILD (parameter, tn_xml_child(job->root, "parameters"), "property") {
        const char *name = tn_xml_child_text(parameter, "name");
        if (name && (name = tn_oozie_trim(job->arena, name)) &&
            !tn_properties_get(&job->properties, name))
            return tn_oozie_refuse(job->arena->cx, job, parameter,
                                   "the parameter %s has no value; give it in --config FILE, or as "
                                   "--set %s=VALUE",
                                   name, name);
    }
    return tn_check(job->arena->cx);
}

tn_status tn_oozie_run(tn_oozie_job *job) {
    tn_context *cx = job->arena->cx;
    job_run run = {
        {move_tokens, begin_action, execute_action, end_action, .threads = job->request.threads},
        .job = job};
    TN_TRY(require_parameters(job));
    TN_TRY(tn_oozie_history_open(&run.state, job));
    /* So that a sub-workflow takes over no record from another job of its parent's. */
    const char *owner = job->parent ? job->parent->id : "";
    TN_APPEND(job->arena, run.tokens, run.token_count,
              (token){job->start, .lineage = XXH3_64bits(owner, strlen(owner))});
    TN_TRY(tn_scheduler_run(&run.scheduler, cx));
    if (!run.last.node)
        return tn_fail(cx, "%s stopped at a join that some path of its fork never reached",
                       job->file);
    if (run.last.node->kind == TN_OOZIE_END)
        return tn_oozie_history_clear(&run.state);
    TN_TRY(record_kill(&run));
    char redacted[TN_MESSAGE_SIZE];
    return tn_fail(
        cx, "%s was killed at %s: %s", job->file, run.last.node->name,
        tn_oozie_redact(job, run.message ? run.message : "it gives no message", redacted));
}
