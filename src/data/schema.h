/* The names and types of a table's columns. */
#pragma once

#include "data/type.h"

/* What is known of how a column is written, besides its type. */
typedef struct tn_text_traits {
    struct tn_profile *profile; /* of text; may be NULL. See data/profile.h */
    const char *shape; /* of a TN_NESTED column, if known: an Avro schema that its JSON keeps to */
    bool is_line;      /* a VARCHAR of `format=lines`, from which functions cut untyped text */
} tn_text_traits;

static inline bool tn_same_shape(tn_text_traits a, tn_text_traits b) {
    return a.shape && b.shape ? strcmp(a.shape, b.shape) == 0 : a.shape == b.shape;
}

typedef struct tn_column {
    const char *name;
    tn_type type;
    tn_text_traits traits;
} tn_column;

typedef struct tn_schema {
    tn_column *columns;
    size_t count;
    struct tn_name_index *names; /* private to tn_schema_add */
    bool is_menu;                /* only to choose from, so it may have any number of columns */
} tn_schema;

#define TN_NO_COLUMN SIZE_MAX

/* Appends a column to a schema that began zeroed, with a copy of its name. A name that is taken
 * gets `_2`, or the next free number. Refuses more than TN_MOST_COLUMNS. */
TN_MUST_USE tn_status tn_schema_add(tn_schema *schema, tn_arena *arena, tn_column column);

/* The column of that name, ignoring letter case and surrounding whitespace; an exact match wins. */
size_t tn_schema_find(const tn_schema *schema, const char *name);

/* Fails if the name is exactly that of no column, and fits two. */
TN_MUST_USE tn_status tn_schema_check_name(tn_context *cx, const tn_schema *schema,
                                           const char *name);

/* For an error about a name that was not found: "did you mean 'x'?", or a list of the first few. */
tn_shown tn_schema_suggest(const tn_schema *schema, const char *name);
