#include "format/database/pool.h"

#include "format/database.h"
#include "format/database/connection.h"

typedef struct entry {
    struct entry *next;
    tn_connection_pool *pool;
    tn_arena *arena;
    tn_connection *connection; /* NULL while the entry is free */
    bool is_taken;
} entry;

struct tn_connection_pool {
    pthread_mutex_t lock; /* guards `arena`, the list, and each `is_taken` */
    tn_arena arena;
    entry *entries;
};

static void release_pool(void *pool) {
    tn_connection_pool *self = pool;
    tn_arena_release(&self->arena);
    pthread_mutex_destroy(&self->lock);
}

tn_status tn_connection_pool_new(tn_arena *arena, tn_connection_pool **pool) {
    TN_NEW(*pool, arena, 1);
    pthread_mutex_init(&(*pool)->lock, NULL);
    tn_arena_init(&(*pool)->arena, arena->cx);
    return tn_arena_defer(arena, release_pool, *pool);
}

/* The idle connection to `path`, or if that is NULL a free entry. NULL if there is none. */
static entry *find(tn_connection_pool *pool, const char *path) {
    entry *e = pool->entries;
    while (e && (e->is_taken || (path ? !e->connection || strcmp(e->connection->path, path) != 0
                                      : !!e->connection)))
        e = e->next;
    return e;
}

static entry *take_idle(tn_connection_pool *pool, const char *path) {
    pthread_mutex_lock(&pool->lock);
    entry *e = find(pool, path);
    if (e)
        e->is_taken = true;
    pthread_mutex_unlock(&pool->lock);
    return e;
}

static void put_back(entry *e) {
    pthread_mutex_lock(&e->pool->lock);
    e->is_taken = false;
    pthread_mutex_unlock(&e->pool->lock);
}

static tn_status take_new(tn_connection_pool *pool, const char *path, entry **taken) {
    entry *e = take_idle(pool, NULL);
    if (!e) {
        pthread_mutex_lock(&pool->lock);
        tn_arena *arena = tn_arena_child(&pool->arena);
        if (arena && (e = tn_arena_alloc(&pool->arena, sizeof *e))) {
            *e = (entry){pool->entries, pool, arena, .is_taken = true};
            pool->entries = e;
        }
        pthread_mutex_unlock(&pool->lock);
    }
    const char *kept = e ? tn_arena_copy(e->arena, tn_bytes_of(path)) : NULL;
    *taken = e;
    return kept ? tn_connection_open(e->arena, kept, false, &e->connection) : TN_FAILED;
}

/* Whether it worked. The server may have closed a connection that was idle, which is not a
 * failure. */
static bool try_statement(tn_connection *c, const char *sql) {
    c->is_optional = true;
    const tn_status status = tn_connection_run(c, "%s", sql);
    c->is_optional = false;
    return status == TN_OK;
}

static void end_loan(void *borrowed) {
    entry *e = borrowed;
    e->connection->options = NULL;
    if (e->connection->has_read || !try_statement(e->connection, "ROLLBACK")) {
        tn_arena_release(e->arena);
        e->connection = NULL;
    }
    put_back(e);
}

tn_status tn_connection_borrow(tn_connection_pool *pool, tn_arena *arena, const char *path,
                               tn_connection **connection) {
    if (!pool || pool->arena.cx != arena->cx || !tn_is_database_url(path)) {
        tn_arena *own = tn_arena_child(arena);
        TN_TRY(own ? tn_connection_open(own, path, false, connection) : TN_FAILED);
        return tn_connection_run(*connection, "%s", (*connection)->driver->begin_reading);
    }
    /* One that does not answer stays taken. */
    entry *e = take_idle(pool, path);
    if (!e || !try_statement(e->connection, e->connection->driver->begin_reading)) {
        TN_TRY(take_new(pool, path, &e));
        TN_TRY(tn_connection_run(e->connection, "%s", e->connection->driver->begin_reading));
    }
    *connection = e->connection;
    return tn_arena_defer(arena, end_loan, e);
}

tn_status tn_connection_pool_add(tn_connection_pool *pool, const char *path,
                                 tn_connection **connection) {
    entry *e;
    TN_TRY(take_new(pool, path, &e));
    *connection = e->connection;
    put_back(e);
    return TN_OK;
}
