/* A parsed Pig Latin script. Parameters, macros and DEFINE are resolved, and each alias is replaced
 * by its operator, so the operators form a DAG. */
#pragma once

#include "pig/types.h"
#include "sql/sql.h"

/* A byte of a script's text, after its parameters were filled in. */
typedef struct tn_pig_place {
    const tn_sql_request *source;
    size_t at;
} tn_pig_place;

#define tn_pig_refuse(cx, place, ...) tn_sql_refuse(cx, (place).source, (place).at, __VA_ARGS__)

typedef struct tn_pig_expr tn_pig_expr;
typedef struct tn_pig_node tn_pig_node;

typedef struct tn_pig_exprs {
    tn_pig_expr **items;
    size_t count;
} tn_pig_exprs;

typedef enum tn_pig_expr_kind {
    TN_PIG_CONSTANT,   /* `text`, of `type`, which is TN_NULL for null */
    TN_PIG_NAME,       /* `text` */
    TN_PIG_POSITION,   /* $`position` */
    TN_PIG_RANGE,      /* two arguments, each NULL if that end is open; so also `*` */
    TN_PIG_PROJECTION, /* of the first argument, by the others */
    TN_PIG_LOOKUP,     /* map # key */
    TN_PIG_CAST,
    TN_PIG_OPERATOR, /* `text` names it for tn_pig_operator */
    TN_PIG_LOGIC,    /* `text` is and, or, not, `is null` or `is true` */
    TN_PIG_CASE,     /* when, then, ... [, else] */
    TN_PIG_BINCOND,
    TN_PIG_CALL,
    TN_PIG_TUPLE,
    TN_PIG_BAG,
    TN_PIG_MAP, /* keys and values by turns */
    /* The operators of a nested block. The first argument is the bag. */
    TN_PIG_NESTED_FILTER,
    TN_PIG_NESTED_ORDER,
    TN_PIG_NESTED_LIMIT,
    TN_PIG_NESTED_DISTINCT,
    TN_PIG_NESTED_FOREACH,
    TN_PIG_NESTED_CROSS,
} tn_pig_expr_kind;

/* In a declared type, a field with no type has the kind TN_NULL. */
struct tn_pig_expr {
    tn_pig_expr_kind kind;
    tn_pig_place place;
    tn_bytes text;
    size_t position, depth;
    tn_type type;
    tn_pig_udf function;
    tn_pig_exprs arguments;
    const tn_pig_node *relation; /* that a NAME stands for, as a scalar, if it is not a field */

    /* What its place in a list adds. */
    const char *alias;     /* of an assignment in a nested block */
    const tn_type *schema; /* the tuple of the fields after AS */
    bool is_flattened, is_descending;
    size_t rollup; /* of a CUBE's dimension: from 1 its position in a ROLLUP, or else 0 */
};

typedef enum tn_pig_node_kind {
    TN_PIG_LOAD,
    TN_PIG_FILTER,
    TN_PIG_FOREACH,
    TN_PIG_GROUP,
    TN_PIG_JOIN, /* CROSS is one with no keys */
    TN_PIG_UNION,
    TN_PIG_DISTINCT,
    TN_PIG_ORDER,
    TN_PIG_LIMIT,
    TN_PIG_SAMPLE,
    TN_PIG_RANK,
    TN_PIG_DIMENSIONS, /* each row once for each grouping set; a GROUP of that is a CUBE */
    TN_PIG_STREAM,
    TN_PIG_ASSERT,
} tn_pig_node_kind;

typedef struct tn_pig_input {
    const tn_pig_node *node;
    const char *alias; /* NULL for an operator in parentheses */
    tn_pig_exprs keys; /* none for GROUP ALL */
    bool is_inner;     /* of a COGROUP */
} tn_pig_input;

struct tn_pig_node {
    tn_pig_node_kind kind;
    tn_pig_place place;
    size_t number, depth; /* its inputs and scalars have lower ones */
    tn_pig_input *inputs;
    size_t input_count;
    const tn_pig_node **scalars; /* relations that its expressions may use */
    size_t scalar_count;
    tn_pig_exprs assignments, values;
    const char *text; /* LOAD's location, or ASSERT's message */
    tn_pig_udf loader;
    tn_pig_command command;
    const tn_type *schema;
    tn_join_kind join;
    bool is_dense, is_by_name;
    bool is_map_side;   /* by its USING */
    bool is_incomplete; /* the text alone does not determine its schema */
};

typedef enum tn_pig_statement_kind {
    TN_PIG_STORE,
    TN_PIG_DUMP,
    TN_PIG_DESCRIBE,
    TN_PIG_EXPLAIN,
    TN_PIG_EXEC,    /* runs the STOREs so far */
    TN_PIG_COMMAND, /* of the grunt shell */
} tn_pig_statement_kind;

typedef struct tn_pig_statement {
    tn_pig_statement_kind kind;
    tn_pig_place place;
    const tn_pig_node *node;
    const char *alias, *location;
    tn_pig_udf storer;
    const char *compression; /* the codec that SET has asked for; may be NULL */
    const char **words;
    size_t word_count;
} tn_pig_statement;

/* Something that the script needs and tenon lacks. */
typedef struct tn_pig_lack {
    tn_pig_place place; /* with no source for a syntax error, whose `what` gives its place */
    const char *what;
} tn_pig_lack;

typedef struct tn_pig_script {
    tn_pig_statement *statements;
    size_t count;
    const tn_pig_node **nodes; /* by number */
    size_t node_count;
    tn_pig_lack *lacks;
    size_t lack_count;
} tn_pig_script;
