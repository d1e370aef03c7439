/* The idle server connections of one plan. Planning describes an input over one of them, and the
 * scan then takes the same one, so an input connects once. An idle connection is in no transaction,
 * and so holds no lock. Any thread may call. */
#pragma once

#include "base/arena.h"

typedef struct tn_connection_pool tn_connection_pool;
struct tn_connection;

/* Its connections are closed with `arena`. */
TN_MUST_USE tn_status tn_connection_pool_new(tn_arena *arena, tn_connection_pool **pool);

/* Begins a read-only transaction, on an idle connection to `path` or a new one. When `arena` is
 * released, the connection is closed if it `has_read`, and is otherwise idle again. `pool` may be
 * NULL. */
TN_MUST_USE tn_status tn_connection_borrow(tn_connection_pool *pool, tn_arena *arena,
                                           const char *path, struct tn_connection **connection);

/* Opens an idle connection. The caller may ask questions over it until the plan runs. */
TN_MUST_USE tn_status tn_connection_pool_add(tn_connection_pool *pool, const char *path,
                                             struct tn_connection **connection);
