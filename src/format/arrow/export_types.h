/* What the files behind export.h share. */
#pragma once

#include "data/interval.h"
#include "format/arrow/export.h"

typedef enum tn_export_layout {
    TN_EXPORT_NULL,
    TN_EXPORT_BOOLEAN,
    TN_EXPORT_INTEGER, /* decimals, dates, times and timestamps too */
    TN_EXPORT_REAL,
    TN_EXPORT_INTERVAL, /* a duration if its width is 8 */
    TN_EXPORT_BYTES,    /* of a fixed size if it has a width */
    TN_EXPORT_LIST,
    TN_EXPORT_STRUCT,
} tn_export_layout;

/* How the values of a type are stored. */
typedef struct tn_export_form {
    tn_export_layout layout;
    size_t width;
    tn_type type; /* with the scale that is stored */
    char format[24];
} tn_export_form;

tn_export_form tn_export_form_of(tn_type type);

/* Stores an interval in a form of this width. False if it does not fit. */
bool tn_export_interval(tn_interval interval, size_t width, void *to);

/* A map's one child: a struct of its key and its value. */
static inline tn_type tn_map_entry_type(tn_type map) {
    return (tn_type){TN_STRUCT, .field_count = 2, .fields = map.fields};
}

enum { TN_EXPORT_BUFFERS = 3 };

/* One array of a batch that is being built. */
typedef struct tn_export_column {
    tn_export_form form;
    const char *name; /* of the table's column that it is part of */
    size_t rows, nulls;
    /* As in the array. The bitmap has all the rows once there is a NULL, and is empty until then.
     */
    tn_buffer buffers[TN_EXPORT_BUFFERS];
    size_t buffer_count;
    struct tn_export_column *children;
    size_t child_count;
} tn_export_column;

/* export_array.c: copies a column and its children into one block. */
TN_MUST_USE tn_status tn_export_array(tn_context *cx, const tn_export_column *column,
                                      struct ArrowArray *to);
