/* The table source: the interface of every reader. A reader is one open file. Each thread reads it
 * through a cursor of its own, which claims a split and then walks its batches. */
#pragma once

#include "data/batch.h"
#include "data/vector.h"
#include "format/census.h"
#include "format/cutter.h"
#include "format/predicate.h"
#include "format/read_options.h"
#include "format/rejects.h"
#include "format/wrapped.h"
#include "io/source.h"

typedef enum tn_scan_column_kind {
    TN_SCAN_COLUMN,
    TN_SCAN_SPAN,   /* `count` columns from `column` on, as one TN_SPAN */
    TN_SCAN_ORIGIN, /* a TN_INTEGER: the request's `origin` plus the row's line, or record number */
} tn_scan_column_kind;

/* Nested projection: the parts of a nested value that the query uses. */
typedef struct tn_field_projection {
    bool is_wanted; /* if not, a struct's field may be a constant NULL */
    /* One for each field of the type (a list has one, and a map two), or NULL for all. Even if none
     * is wanted, the value's own NULLs and lengths are. */
    struct tn_field_projection *fields;
} tn_field_projection;

/* One entry of a scan's projection, and so one column of its batches. */
typedef struct tn_scan_column {
    tn_scan_column_kind kind;
    size_t column, count;
    const tn_field_projection *fields; /* as in tn_field_projection */
} tn_scan_column;

/* A part of the query's filter, for late materialization: a reader decodes the columns that the
 * filter reads, and then the others only for the rows that pass. Each cursor has filters of its
 * own. The query tests the rows again, so a reader may apply any of them, or none. */
typedef struct tn_row_filter {
    const size_t *projection; /* indices into the request's; at least one, and never an origin */
    size_t projected_count;
    /* `columns` has a place for each of the request's projected columns. Those named above hold the
     * same `rows` rows, from 1 to `batch_rows`. Writes the numbers of the rows that pass,
     * ascending. */
    tn_status (*select)(struct tn_row_filter *filter, const tn_vector *columns, size_t rows,
                        tn_index *passed, size_t *count);
} tn_row_filter;

/* Of row groups, or of stripes. */
typedef struct tn_skip_counters {
    _Atomic uint64_t groups_read, groups_skipped;
    _Atomic uint64_t rows_skipped; /* by any zone, pages included, but not by the filters */
} tn_skip_counters;

typedef struct tn_request {
    const tn_scan_column *projection;
    size_t projected_count;
    size_t batch_rows;
    size_t split_size; /* the bytes to aim for in a split */
    int64_t origin;
    tn_rejects *rejects; /* NULL: a bad row is an error */

    /* Only for a reader that `has_late_columns`: one flag for each projected column, which are then
     * all distinct. May be NULL. */
    const bool *is_late;

    /* Only for the reader of a columnar format. */
    const tn_predicate *predicate; /* zones that cannot match it may be skipped; may be NULL */
    tn_row_filter *const *filters; /* in the best order */
    size_t filter_count;
    uint64_t range_start, range_end; /* see tn_request_covers */
    size_t threads;                  /* that may open cursors on this file */
    size_t memory;                   /* that each cursor should keep within, if it can */
    const char *temp_dir;            /* for what does not fit there */
    tn_skip_counters *skips;         /* never NULL */

    /* Only for a reader that has `sample`. */
    const tn_names *fields; /* the column number of each field */
    _Atomic bool *is_seen;  /* by that number; set for the fields that appear */
    tn_census *census;      /* optional; counts every field */
    tn_wrapped *wrapped;    /* optional; collects the arrays in the file's first record */
} tn_request;

/* The index in the projection of just this column, or TN_NO_COLUMN. */
static inline size_t tn_request_find_column(const tn_request *request, size_t column) {
    for (size_t p = 0; p < request->projected_count; p++)
        if (request->projection[p].kind == TN_SCAN_COLUMN &&
            request->projection[p].column == column)
            return p;
    return TN_NO_COLUMN;
}

/* Whether to read the row group that starts at this offset. A cluster's tasks each get a range of
 * the file's bytes, so each group is read by one. A group outside it does not count as skipped. */
static inline bool tn_request_covers(const tn_request *request, uint64_t offset) {
    return offset >= request->range_start && (!request->range_end || offset < request->range_end);
}

typedef struct tn_cursor {
    /* Takes the file's next split. The caller keeps claims on one reader from overlapping, so this
     * does only what must be done in order. Each claim must be followed by `next` until no rows
     * come, unless the run has failed: later splits may wait for this one. */
    tn_status (*claim)(struct tn_cursor *cursor, bool *found);
    /* The split's next rows, valid until the next call. NULL when there are no more. A batch has a
     * vector for each projected column and no selection, and may have no rows. */
    tn_status (*next)(struct tn_cursor *cursor, const tn_batch **batch);
    /* `next` leaves the vectors of late columns unset. This sets them in that batch, to its `count`
     * selected rows. */
    tn_status (*cut_late)(struct tn_cursor *cursor, const tn_index *selection, size_t count);
} tn_cursor;

/* The size of one column, from the file's footer. */
typedef struct tn_column_size {
    uint64_t bytes; /* of all its values, decoded; a guess */
    size_t memory;  /* the least that a cursor holds to read it: a page or two, and a dictionary */
} tn_column_size;

struct tn_column_summary;

typedef struct tn_reader {
    tn_schema schema; /* empty for an empty file */
    /* Spans are offered only if this is not 0. They are written as CSV output with this
     * separator. */
    char span_separator;
    bool has_late_columns;   /* its cursors have `cut_late` */
    const char *description; /* of the format and dialect, for `tenon schema` and --explain */
    /* From any thread. The cursor lives as long as `arena`, and the request must too. All the
     * cursors of a reader get equal requests. */
    tn_status (*open_cursor)(struct tn_reader *reader, tn_arena *arena, const tn_request *request,
                             tn_cursor **cursor);
    /* Set where each record names its own fields, as in JSON; `schema` is then empty. Counts the
     * fields of the first few records, and says whether those were all. Such a reader consumes
     * nothing before its first claim, so that a pipe can still be saved for two passes. */
    tn_status (*sample)(struct tn_reader *reader, tn_census *census, tn_wrapped *wrapped,
                        bool *is_whole);
    size_t memory;     /* that it holds besides its cursors, out of its tn_reader_resources */
    tn_cutter *cutter; /* NULL if the file can be read only from its start, or is columnar */

    /* Only for a columnar format. */
    uint64_t row_count;
    const tn_column_size *column_sizes; /* one for each column of `schema` */
    /* Optional. Adds what the footer knows of these columns to a summary for each. It passes
     * over TN_NO_COLUMN. */
    tn_status (*summarize)(struct tn_reader *reader, const size_t *columns, size_t count,
                           tn_arena *scratch, struct tn_column_summary *summaries);
} tn_reader;

/* Reads the header. The reader lives as long as `arena`, and the source and options must too. */
typedef tn_status tn_reader_open(tn_arena *arena, tn_source *source, const tn_read_options *options,
                                 tn_reader **reader);

/* Hands a bad row to the request's rejects, or fails the run with its place and reason. */
TN_MUST_USE tn_status tn_reject(tn_context *cx, const tn_request *request, const tn_bad_row *row);
