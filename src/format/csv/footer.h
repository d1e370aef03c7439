/* Finds where the table ends, from the last bytes of the file. */
#pragma once

#include "format/csv/sniff.h"

typedef enum tn_csv_footer_kind {
    TN_FOOTER_SILENT,    /* nothing, blank lines, or what `skip_footer` names */
    TN_FOOTER_NOTES,     /* lines that are plainly no rows */
    TN_FOOTER_TOTAL,     /* a row of totals */
    TN_FOOTER_AMBIGUOUS, /* lines that may be rows or notes */
    TN_FOOTER_TABLE,     /* a second table, larger than the first */
    TN_FOOTER_TOO_LONG,  /* `skip_footer` names more than the reach holds */
} tn_csv_footer_kind;

typedef struct tn_csv_footer {
    tn_csv_footer_kind kind;
    size_t table_size;  /* the bytes of the text above it */
    tn_bytes line;      /* its first */
    bool has_subtotals; /* rows of totals also lie within the table */
    bool has_odd_end;   /* the file's last line does not fit the table */
} tn_csv_footer;

/* How many of a file's last bytes a footer must lie within. The verdict rests on these alone, so it
 * is the same however the file is split. */
size_t tn_csv_footer_reach(const tn_context *cx, const tn_read_options *options, size_t columns);

/* Whether the bytes within the reach show that there is no footer. They may start anywhere. */
bool tn_csv_ends_plainly(const tn_csv_head *head, const tn_read_options *options, tn_bytes text);

/* `text` starts at a record and ends with the file. It is padded, and holds the reach unless
 * `is_whole`, which says that it starts with the first row. */
TN_MUST_USE tn_status tn_csv_find_footer(tn_arena *arena, const tn_csv_head *head,
                                         const tn_read_options *options, tn_bytes text,
                                         bool is_whole, tn_csv_footer *footer);

/* The `skip_footer` that drops `text`, which ends with the file. */
uint64_t tn_csv_footer_lines(tn_bytes text);

/* The size of a whole file's text, less the `lines` that `skip_footer` names. */
size_t tn_csv_size_above_footer(tn_bytes text, uint64_t lines);
