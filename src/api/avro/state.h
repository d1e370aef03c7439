/* What the parts of tenon_avro.h share.
 *
 * A value travels in Avro's binary encoding, beside the node that it was encoded by. Whenever it is
 * wanted as another type, the plan that a file's reader would use converts it. */
#pragma once

#include "api/task.h"
#include "format/avro/resolve.h"

/* The inside of a tn_avro_datum. */
typedef struct tn_avro_held {
    tn_task *task;
    const tn_avro_node *node; /* never a union, once encoded */
    const tn_avro_type *type; /* of `object`, if it is that */
    union {
        tn_bytes bytes; /* an encoded value's may go on past its end */
        const void *object;
        int64_t integer;
        double real;
    };
} tn_avro_held;

_Static_assert(sizeof(tn_avro_held) == sizeof(tn_avro_datum), "a datum is a held value");

typedef struct tn_avro_job {
    const tn_avro_node *key, *value, *output; /* NULL until declared */

    /* Types and plans are made when a callback first needs them. The lists only grow, at their
     * heads, so they are read without the lock. */
    pthread_mutex_t lock;
    tn_arena arena;
    _Atomic(struct tn_avro_known_type *) types;
    _Atomic(struct tn_avro_known_plan *) plans;
} tn_avro_job;

/* Buffers that are used within one call of the library. */
typedef struct tn_avro_task {
    tn_buffer key, sort_key, value, marks;
} tn_avro_task;

/* known.c */

TN_MUST_USE tn_status tn_avro_job_of(tn_job *job, tn_avro_job **avro);
TN_MUST_USE tn_status tn_avro_task_of(tn_task *task, tn_avro_task **avro);
TN_MUST_USE tn_status tn_avro_node_of(tn_job *job, const tn_avro_type *type,
                                      const tn_avro_node **node);
TN_MUST_USE tn_status tn_avro_plan_of(tn_job *job, const tn_avro_node *writer,
                                      const tn_avro_node *reader, tn_avro_rules rules,
                                      const tn_avro_plan **plan);

/* derive.c */

/* Checks a type's table, and makes its schema. */
TN_MUST_USE tn_status tn_avro_derive(tn_arena *arena, const tn_avro_type *type,
                                     const tn_avro_node **node);

/* Among a choice's branches, a pointer only holds its item: it cannot be NULL. */
static inline const tn_avro_type *tn_avro_branch_type(const tn_avro_type *branch) {
    return branch->form == TN_C_POINTER ? branch->item : branch;
}

/* datum.c */

tn_avro_datum tn_avro_wrap(tn_avro_held held);
tn_avro_held tn_avro_unwrap(tn_avro_datum datum);

/* Stops the job with the problem that `in` has met. `what` names the value. */
tn_status tn_avro_report(tn_task *task, const char *what, const tn_avro_in *in);

/* The value of `node` that starts these bytes, past the number of its branch. */
tn_avro_held tn_avro_hold(tn_task *task, const tn_avro_node *node, tn_bytes bytes);

/* The same value, encoded if it was an object or a literal. */
tn_avro_held tn_avro_encoded(tn_avro_datum datum);

/* The calls below return false as those of wire.h do. Of `in`, they use only the problem and the
 * depth, unless they read from it. */

/* Appends the value as a `node`. */
bool tn_avro_put_held(tn_avro_in *in, const tn_avro_held *held, const tn_avro_node *node,
                      tn_avro_rules rules, tn_buffer *out);

/* scalars.c */

extern const tn_avro_node tn_avro_map_key;

/* Appends a literal as the first branch that it fits, or as `node` if that is not a union. The
 * literal's kind is null, boolean, long, double or string. */
bool tn_avro_put_literal(tn_avro_in *in, tn_avro_kind kind, const tn_avro_held *literal,
                         const tn_avro_node *node, tn_buffer *out);

/* What tn_avro_long, tn_avro_double and tn_avro_bytes read. */
bool tn_avro_take_as_long(tn_avro_in *in, const tn_avro_node *node, int64_t *number);
bool tn_avro_take_as_double(tn_avro_in *in, const tn_avro_node *node, double *number);
bool tn_avro_take_as_bytes(tn_avro_in *in, const tn_avro_node *node, tn_bytes *bytes);

/* pack.c */

/* Appends an object. `node` is the type's own. */
bool tn_avro_put_object(tn_avro_in *in, const tn_avro_type *type, const tn_avro_node *node,
                        const char *object, tn_buffer *out);

/* order.c */

/* Refuses a type that has no order, and reports whether its order ignores any field. */
TN_MUST_USE tn_status tn_avro_check_key(tn_arena *arena, const tn_avro_node *node, bool *ignores);

/* Takes a key, and appends bytes that sort as it does, and from which it can be had again. */
bool tn_avro_put_sort_key(tn_avro_in *in, const tn_avro_node *node, tn_buffer *spare,
                          tn_buffer *out);

/* The part of a sort key that its order depends on, and the key as Avro encodes it. */
bool tn_avro_split_sort_key(tn_bytes sort_key, tn_bytes *ordered, tn_bytes *encoded);
