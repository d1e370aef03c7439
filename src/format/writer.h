/* The interface of every writer. It turns rows into bytes, and knows nothing of where they go. Each
 * thread encodes into a buffer of its own, and the pieces may reach the file in any order. */
#pragma once

#include "base/buffer.h"
#include "data/batch.h"
#include "data/schema.h"
#include "format/write_options.h"

/* An encoder stops at the first row that takes its buffer to this size. */
#define TN_PIECE_SIZE (256 * TN_KIB)

typedef enum tn_colour { TN_NO_COLOUR, TN_RED, TN_GREEN } tn_colour;

/* How a table is shown. Zeroed, it is plain text with all its rows, of any width. */
typedef struct tn_screen {
    size_t width;
    size_t most_rows; /* of a longer result, only the first and the last are shown */
    bool has_colour;
    bool is_shell; /* so notes advise its commands, and not options */
} tn_screen;

/* What is to be written. */
typedef struct tn_layout {
    tn_schema schema;
    /* For each column of a batch, how many of the schema's it stands for: more than one only for a
     * span. NULL when there are no spans. */
    const size_t *fields;
    tn_screen screen;
    const tn_colour *colours; /* of each column on that screen; may be NULL */
} tn_layout;

typedef struct tn_encoder {
    /* Appends rows from `*row` on, and advances it past them. */
    tn_status (*encode)(struct tn_encoder *encoder, const tn_batch *batch, size_t *row,
                        tn_buffer *piece);
    /* Optional. Turns the rows encoded since the last seal into their final form, such as a block.
     */
    tn_status (*seal)(struct tn_encoder *encoder, tn_buffer *piece);
} tn_encoder;

typedef struct tn_writer {
    /* Optional. Append the header and the trailer of each file. */
    tn_status (*begin)(struct tn_writer *writer, tn_buffer *out);
    tn_status (*end)(struct tn_writer *writer, tn_buffer *out);
    /* Optional. Appends the separator between two pieces of a file. */
    tn_status (*between)(struct tn_writer *writer, tn_buffer *out);
    /* Optional. Gets each piece in the file's order, one at a time, and appends what to write in
     * its place. So it may hold rows back. Such a writer writes one file. */
    tn_status (*render)(struct tn_writer *writer, tn_bytes piece, tn_buffer *out);
    /* From any thread. The encoder lives as long as `arena`. */
    tn_status (*open_encoder)(struct tn_writer *writer, tn_arena *arena, tn_encoder **encoder);
    /* It gets one encoder, called by one thread at a time, and writes one file. So it may hold rows
     * back, for a later piece or for `end`. */
    bool is_serial;
    bool is_for_terminal; /* it escapes the control characters of its data, and may add its own */
    tn_batch_form form;   /* that suits its encoders best; they also take cells */
} tn_writer;

/* The writer lives as long as `arena`, and the layout must too. The options are those that the
 * format takes. */
typedef tn_status tn_writer_open(tn_arena *arena, const tn_layout *layout,
                                 const tn_write_options *options, tn_writer **writer);
