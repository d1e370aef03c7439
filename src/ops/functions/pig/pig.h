/* Pig's casts, operators and built-in functions. Each table ends with a zeroed row, and is listed
 * in dialect.c. A row is named as Pig writes it, and its `takes` letters stand for Pig's implicit
 * casts. Rows whose names start in lower case only serve the macros. */
#pragma once

#include "ops/dialect.h"
#include "ops/functions/macros.h"
#include "ops/functions/pig/types.h"

extern const tn_dialect tn_pig_dialect;

extern const tn_function tn_pig_cast_functions[], tn_pig_operator_functions[],
    tn_pig_number_functions[], tn_pig_text_functions[], tn_pig_datetime_functions[],
    tn_pig_bag_functions[], tn_pig_map_functions[], tn_pig_csv_functions[],
    tn_pig_aggregate_functions[];

/* Casts the arguments as the row asks, and calls it. */
TN_MUST_USE tn_status tn_pig_apply(tn_builder *b, const tn_function *function,
                                   const tn_expr *const *arguments, size_t count,
                                   const tn_expr **expr);

/* The same by name: `tn_pig_invoke(b, &result, "SIZE", bag)`. */
#define tn_pig_invoke(b, result, name, ...)                                                        \
    tn_pig_apply(b, tn_dialect_function(&tn_pig_dialect, name),                                    \
                 (const tn_expr *const[]){__VA_ARGS__},                                            \
                 TN_COUNT(((const tn_expr *const[]){__VA_ARGS__})), result)

/* The same for a common function. */
#define tn_common_call(b, result, name, ...)                                                       \
    tn_expr_call(b, name, (const tn_expr *const[]){__VA_ARGS__},                                   \
                 TN_COUNT(((const tn_expr *const[]){__VA_ARGS__})), result)

/* ---- Casts ---- */

/* `(type)from`. It also casts tuples, bags and maps field by field, open ones included, and any
 * value to the bytearray of its printed form. */
TN_MUST_USE tn_status tn_pig_cast(tn_builder *b, const tn_expr *from, tn_type type,
                                  const tn_expr **expr);

/* The type that Pig gives to values of both, as in a bincond, a join's key or a UNION. */
bool tn_pig_common_type(tn_type a, tn_type b, tn_type *common);

/* Whether Pig takes them for one type. The names of fields do not count. */
bool tn_pig_same_type(tn_type a, tn_type b);

/* Says that an expression has a type whose values are laid out like its own, such as int. */
TN_MUST_USE tn_status tn_pig_retype(tn_builder *b, tn_type type, const tn_expr **expr);

/* As Pig's messages have it: `int`, `chararray`, `bag`. */
const char *tn_pig_type_word(tn_type type);

/* Converts a value of any type that a file or a table can have to the nearest of Pig's. Items of a
 * list that are not structs are wrapped in tuples, whose field is called `item_name`. */
TN_MUST_USE tn_status tn_pig_from_stored(tn_builder *b, const char *item_name,
                                         const tn_expr **expr);

/* The reverse, for a typed file. With `unwraps`, a bag of one field becomes a list of that. */
TN_MUST_USE tn_status tn_pig_to_stored(tn_builder *b, bool unwraps, const tn_expr **expr);

/* ---- Tuples and bags ---- */

/* A chararray literal. Fails if `text` is NULL. */
TN_MUST_USE tn_status tn_pig_chararray(tn_builder *b, const char *text, const tn_expr **literal);

static inline bool tn_pig_lacks_type(tn_type type) {
    return type.kind == TN_BINARY || type.kind == TN_NULL;
}

/* Complains that an argument is no `wanted`, such as `bag`. */
TN_MUST_USE tn_status tn_pig_refuse_argument(tn_call_draft *draft, size_t argument,
                                             const char *wanted);

/* Gives values one type. Those that differ keep their printed forms, as bytearrays or open tuples.
 */
TN_MUST_USE tn_status tn_pig_make_alike(tn_builder *b, const tn_expr **values, size_t count);

/* Field `index` of a tuple, from 0. */
TN_MUST_USE tn_status tn_pig_tuple_field(tn_builder *b, const tn_expr *tuple, size_t index,
                                         const tn_expr **field);

/* A struct of these values, with the names of `like`'s fields. */
TN_MUST_USE tn_status tn_pig_make_tuple(tn_builder *b, const tn_type_field *like,
                                        const tn_expr *const *values, size_t count,
                                        const tn_expr **tuple);

/* Replaces a list with the list of what `change` makes of each item, in place. */
typedef tn_status tn_pig_item_change(tn_builder *b, const void *state, const tn_expr **item);
TN_MUST_USE tn_status tn_pig_change_items(tn_builder *b, tn_pig_item_change *change,
                                          const void *state, const tn_expr **list);

/* The same for the values of a map. Its keys become texts. */
TN_MUST_USE tn_status tn_pig_change_values(tn_builder *b, tn_pig_item_change *change,
                                           const void *state, const tn_expr **map);

/* Replaces a tuple with another value, wherever it is not NULL. */
TN_MUST_USE tn_status tn_pig_replace_tuple(tn_builder *b, const tn_expr *with,
                                           const tn_expr **tuple);

/* Replaces a list with a bag whose tuples have one field of that name. */
TN_MUST_USE tn_status tn_pig_bag_of_items(tn_builder *b, const char *name, const tn_expr **list);

/* Complains unless the argument is a bag. A bytearray is read as a bag without a schema. */
TN_MUST_USE tn_status tn_pig_require_bag(tn_call_draft *draft, size_t argument);

/* ---- Aggregates, which have the same two steps over a list and over the rows of a group ---- */

typedef struct tn_pig_aggregation {
    const char *aggregate; /* SQL's */
    const tn_expr *input;  /* NULL for count(*) */
    tn_type result;
} tn_pig_aggregation;

/* `function` is a row of tn_pig_aggregate_functions, and `field` the first of the bag's tuples. */
TN_MUST_USE tn_status tn_pig_aggregation_begin(tn_builder *b, const tn_function *function,
                                               const tn_expr *field, tn_pig_aggregation *how);

/* Gives the aggregate's value the type of Pig's result. */
TN_MUST_USE tn_status tn_pig_aggregation_end(tn_builder *b, const tn_pig_aggregation *how,
                                             const tn_expr **value);
