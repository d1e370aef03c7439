/* The interface of a columnar format's writer. A file is its magic, then row groups (ORC's
 * stripes), then a footer. Any thread encodes a group, without knowing where in the file it will
 * lie, and the footer learns that when the group is written. engine/output/row_groups.h drives all
 * this. */
#pragma once

#include "format/columnar/column.h"
#include "io/codecs.h"

typedef struct tn_columnar_codec {
    const char *name; /* for the option `compression` */
    tn_compression compression;
    int id; /* in the format's own metadata */
} tn_columnar_codec;

/* What is the same for all the files of one output. It outlives their encoders and footers. */
typedef struct tn_columnar_layout {
    const tn_column_buffer *table; /* it has no rows, but shows how each column is stored */
    const tn_columnar_codec *codec;
    const char *temp_dir;
} tn_columnar_layout;

typedef struct tn_row_group {
    size_t rows;
    tn_bytes head; /* goes in the file before the data; it may be empty */
    tn_buffer data;
    void *summary;  /* the format's own, for the footer; it borrows nothing from the rows */
    tn_arena arena; /* of the head and the summary */
} tn_row_group;

typedef struct tn_group_encoder {
    /* Fills in the data and the summary of an empty group. `table` has at least one row. */
    tn_status (*encode)(struct tn_group_encoder *encoder, const tn_column_buffer *table,
                        tn_row_group *group);
} tn_group_encoder;

typedef struct tn_byte_sink {
    tn_status (*write)(struct tn_byte_sink *sink, tn_bytes bytes);
    uint64_t offset; /* in the file, of the next byte */
} tn_byte_sink;

/* One file's. One thread at a time calls it. */
typedef struct tn_footer {
    tn_status (*add)(struct tn_footer *footer, const tn_row_group *group, uint64_t offset);
    tn_status (*write)(struct tn_footer *footer, tn_byte_sink *out);
    /* Writes what the file starts with. Only for a format that has no `magic`. */
    tn_status (*begin)(struct tn_footer *footer, tn_byte_sink *out);
} tn_footer;

typedef struct tn_columnar_writer {
    const char *magic;
    const tn_columnar_codec *codecs; /* the default is first, and the last has no name */
    bool times_as_text;              /* it has no type for a time of day */
    /* What these make lives as long as `arena`. A type that the format lacks is refused here. */
    tn_status (*open_encoder)(tn_arena *arena, const tn_columnar_layout *layout,
                              tn_group_encoder **encoder);
    tn_status (*open_footer)(tn_arena *arena, const tn_columnar_layout *layout, tn_footer **footer);
} tn_columnar_writer;
