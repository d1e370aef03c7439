/* The state of a job and of a task, and the types and plans that a job has met. */
#include "api/avro/state.h"

/* Types are told apart by content, since one that a macro makes in a function moves about. */
typedef struct tn_avro_known_type {
    struct tn_avro_known_type *next;
    tn_avro_type type;
    const tn_avro_node *node;
} known_type;

typedef struct tn_avro_known_plan {
    struct tn_avro_known_plan *next;
    const tn_avro_node *writer, *reader;
    tn_avro_rules rules;
    const tn_avro_plan *plan;
} known_plan;

static void release_job(void *avro) {
    tn_arena_release(&((tn_avro_job *)avro)->arena);
}

tn_status tn_avro_job_of(tn_job *job, tn_avro_job **avro) {
    if (!job)
        return TN_FAILED;
    if (!job->avro) {
        TN_NEW(job->avro, &job->arena, 1);
        *job->avro = (tn_avro_job){.lock = PTHREAD_MUTEX_INITIALIZER};
        tn_arena_init(&job->avro->arena, &job->cx);
        TN_TRY(tn_arena_defer(&job->arena, release_job, job->avro));
    }
    *avro = job->avro;
    return tn_check(&job->cx);
}

tn_status tn_avro_task_of(tn_task *task, tn_avro_task **avro) {
    if (TN_UNLIKELY(!task->avro)) {
        TN_TRY(tn_check(task->cx));
        tn_arena *arena = task->chain->arena;
        tn_avro_task *made;
        TN_NEW(made, arena, 1);
        TN_TRY(tn_buffer_init_in(&made->key, arena));
        TN_TRY(tn_buffer_init_in(&made->sort_key, arena));
        TN_TRY(tn_buffer_init_in(&made->value, arena));
        TN_TRY(tn_buffer_init_in(&made->marks, arena));
        task->avro = made;
    }
    *avro = task->avro;
    return tn_check(task->cx);
}

static const tn_avro_node *find_type(const tn_avro_job *avro, const tn_avro_type *type) {
    for (const known_type *known = avro->types; known; known = known->next)
        if (memcmp(&known->type, type, sizeof *type) == 0)
            return known->node;
    return NULL;
}

static tn_status add_type(tn_avro_job *avro, const tn_avro_type *type, const tn_avro_node **node) {
    *node = find_type(avro, type);
    if (*node)
        return TN_OK;
    TN_TRY(tn_avro_derive(&avro->arena, type, node));
    known_type *known;
    TN_NEW(known, &avro->arena, 1);
    *known = (known_type){avro->types, *type, *node};
    avro->types = known;
    return TN_OK;
}

tn_status tn_avro_node_of(tn_job *job, const tn_avro_type *type, const tn_avro_node **node) {
    tn_avro_job *avro = job->avro;
    TN_TRY(tn_check(&job->cx));
    if (!type)
        return tn_invalid(&job->cx, "a tn_avro_type is NULL");
    *node = find_type(avro, type);
    if (*node)
        return TN_OK;
    pthread_mutex_lock(&avro->lock);
    tn_status status = add_type(avro, type, node);
    pthread_mutex_unlock(&avro->lock);
    return status;
}

/* Two threads may add the same plan, which does no harm. */
static tn_status add_plan(tn_avro_job *avro, known_plan wanted, const tn_avro_plan **plan) {
    TN_TRY(tn_avro_resolve(&avro->arena, wanted.writer, wanted.reader, wanted.rules, plan));
    known_plan *known;
    TN_NEW(known, &avro->arena, 1);
    *known = (known_plan){avro->plans, wanted.writer, wanted.reader, wanted.rules, *plan};
    avro->plans = known;
    return TN_OK;
}

tn_status tn_avro_plan_of(tn_job *job, const tn_avro_node *writer, const tn_avro_node *reader,
                          tn_avro_rules rules, const tn_avro_plan **plan) {
    tn_avro_job *avro = job->avro;
    for (const known_plan *known = avro->plans; known; known = known->next) {
        if (known->writer == writer && known->reader == reader && known->rules == rules) {
            *plan = known->plan;
            return TN_OK;
        }
    }
    pthread_mutex_lock(&avro->lock);
    tn_status status = add_plan(avro, (known_plan){NULL, writer, reader, rules, NULL}, plan);
    pthread_mutex_unlock(&avro->lock);
    return status;
}
