/* Simple predicates on the columns of a table, and the pruner, which tests them against zone maps.
 * A zone is any set of rows that may be skipped whole: the files of a partition, a row group, a
 * stripe, or a range of pages. */
#pragma once

#include "data/type.h"

/* A column, or a field of nested structs within one. */
typedef struct tn_column_path {
    size_t column;
    const size_t *fields; /* the number of a field in each struct's type, outermost first */
    size_t depth;
} tn_column_path;

typedef enum tn_predicate_kind {
    TN_PREDICATE_AND, /* of `operands`; with none, it is true */
    TN_PREDICATE_OR,  /* with none, it is false */
    TN_PREDICATE_IN,  /* `=` is IN with one constant */
    TN_PREDICATE_NOT_IN,
    TN_PREDICATE_LESS,
    TN_PREDICATE_LESS_EQUAL,
    TN_PREDICATE_GREATER,
    TN_PREDICATE_GREATER_EQUAL,
    TN_PREDICATE_IS_NULL,
    TN_PREDICATE_IS_NOT_NULL,
    TN_PREDICATE_BOUNDS,        /* a runtime filter's test of the least and the greatest value */
    TN_PREDICATE_OF_PARTITIONS, /* any test of partition columns; no reader is given one */
} tn_predicate_kind;

typedef struct tn_predicate {
    tn_predicate_kind kind;
    const struct tn_predicate *operands;
    tn_column_path path;
    const tn_value *constants; /* never NULL values */
    size_t count;              /* of operands or constants */
    struct tn_partition_test *test;
    const struct tn_bounds_test *bounds;
} tn_predicate;

typedef struct tn_bounds_test {
    /* From any thread. The bounds are those of tn_statistics. */
    bool (*may_hold)(const struct tn_bounds_test *test, const tn_value *min, const tn_value *max);
} tn_bounds_test;

typedef struct tn_partition_test {
    /* `values` has one for each of tn_dataset_partitions, and is TN_ANY where that is not known. */
    tn_status (*may_hold)(struct tn_partition_test *test, const tn_value *values, bool *may_hold);
} tn_partition_test;

/* The statistics of one column in one zone. A zeroed struct means that nothing is known. */
typedef struct tn_statistics {
    /* Bounds on the values that are neither NULL nor NaN, or NULL where unknown. They need not be
     * tight. Give them as the cells of the column would be; text is ordered by its bytes. */
    tn_value min, max;
    bool lacks_nulls, lacks_values; /* no row is NULL; every row is */
    bool lacks_nans;                /* NaN is greater than every other number */
} tn_statistics;

/* A reader embeds this in a struct that says which zone is meant. */
typedef struct tn_zone {
    /* `*statistics` comes zeroed. Its bytes must last until the next call on the zone. */
    tn_status (*statistics)(struct tn_zone *zone, const tn_column_path *path,
                            tn_statistics *statistics);
    /* Optional: a Bloom filter or a dictionary. `*may_contain` comes as true. It is called only
     * where the statistics cannot decide. The value may differ from the column in kind or scale:
     * see tn_value_in_type. */
    tn_status (*probe)(struct tn_zone *zone, const tn_column_path *path, const tn_value *value,
                       bool *may_contain);
    const tn_value *partitions; /* set by the dataset alone */
} tn_zone;

/* False only if the predicate is true for no row of the zone. A NULL predicate always may be. */
TN_MUST_USE tn_status tn_zone_may_match(tn_zone *zone, const tn_predicate *predicate,
                                        bool *may_match);

/* The one value of `type` that equals `value`, for hashing: a cell of the type's kind and scale.
 * False if there may be none or several, as for a zero of floating point, or if it needs more than
 * 64 bits. Then a Bloom filter must not be consulted. */
bool tn_value_in_type(const tn_value *value, tn_type type, tn_value *converted);
