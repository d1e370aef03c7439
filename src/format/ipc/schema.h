/* Between an IPC Schema and an ArrowSchema. */
#pragma once

#include "format/ipc/flatbuffers.h"
#include "tenon_arrow.h"

/* The physical layouts of the columnar format. */
typedef enum tn_ipc_layout {
    TN_IPC_NULL,
    TN_IPC_BITS,
    TN_IPC_FIXED, /* a dictionary's indices too */
    TN_IPC_BYTES,
    TN_IPC_VIEWS,
    TN_IPC_STRUCT,
    TN_IPC_FIXED_LIST,
    TN_IPC_LIST,
    TN_IPC_LIST_VIEW,
    TN_IPC_RUNS,
    TN_IPC_UNION,
} tn_ipc_layout;

typedef struct tn_ipc_field {
    tn_ipc_layout layout;
    size_t width; /* the bytes of a value or an offset; a fixed list's items; a union's buffers */
    /* It and its descendants are the nodes from `node` up to `end_node` of their message. */
    size_t node, end_node;
    struct tn_ipc_field *children;
    size_t child_count;
    struct tn_ipc_dictionary *dictionary;
    struct ArrowSchema described;
} tn_ipc_field;

/* One for each field that is encoded. Fields may share an `id`. */
typedef struct tn_ipc_dictionary {
    int64_t id;
    size_t number, column;
    tn_ipc_field values;
} tn_ipc_dictionary;

typedef struct tn_ipc_schema {
    tn_ipc_field record; /* a struct of the columns, which has no node of its own */
    tn_ipc_dictionary **dictionaries;
    size_t dictionary_count;
} tn_ipc_schema;

/* The names point into the FlatBuffer. `name` is the input's. */
TN_MUST_USE tn_status tn_ipc_schema_read(tn_arena *arena, const char *name, tn_flat_table from,
                                         tn_ipc_schema *schema);

/* REQUIRES: it comes from tn_arrow_schema_export. */
void tn_ipc_schema_write(tn_buffer *out, size_t link, const struct ArrowSchema *record);
