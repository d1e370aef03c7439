/* The front end of `tenon join`: it builds a logical plan from the command's arguments. */
#pragma once

#include "format/read_settings.h"
#include "plan/join_checks.h"
#include "plan/plan.h"

typedef struct tn_join_source {
    const char *path;
    tn_read_options options;
} tn_join_source;

typedef enum tn_direction { TN_BACKWARD, TN_FORWARD, TN_NEAREST } tn_direction;

struct tn_planner;

/* Binds the text of --where. `names` has a column for each of the `values`. */
typedef tn_status tn_where_binder(struct tn_planner *p, const char *text, const tn_schema *names,
                                  const tn_expr *const *values, const tn_expr **test);

/* The command's arguments. Texts are as the user typed them, and must outlive the plan. */
typedef struct tn_join_request {
    const tn_join_source *sources;
    size_t source_count;
    const char *const *on; /* each --on */
    size_t on_count;
    tn_join_kind kind;
    const char *select, *indicator, *validate; /* each may be NULL */
    const char *const *between;                /* each --between */
    size_t between_count;
    const char *const *any; /* each --any */
    size_t any_count;
    const char *asof, *within, *fuzzy, *edits, *suffix, *where; /* each may be NULL */
    tn_where_binder *bind_where;                                /* needed only with `where` */
    tn_direction direction;
    bool numeric, ignore_case;
    bool counts_unmatched;
} tn_join_request;

/* Sets `sources`, which live in the arena of `reads`. */
TN_MUST_USE tn_status tn_join_request_name_sources(tn_join_request *request,
                                                   const char *const *paths, size_t count,
                                                   tn_read_settings *reads);

/* The plan lives as long as `arena`, and so must the request. */
TN_MUST_USE tn_status tn_join_plan_new(tn_arena *arena, const tn_join_request *request,
                                       const tn_plan_options *options, tn_plan **plan);

/* After a plan from above has run. NULL without `counts_unmatched`, or if a cluster broadcast. */
const tn_unmatched *tn_join_plan_unmatched(const tn_plan *plan, size_t source);
