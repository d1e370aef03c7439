/* Detects a file's dialect and columns from its first lines. */
#pragma once

#include "format/csv/dialect.h"
#include "format/reader.h"

#define TN_CSV_BOM "\xEF\xBB\xBF"

typedef struct tn_csv_head {
    tn_csv_dialect dialect;
    tn_schema schema;    /* all TN_TEXT; empty if the file has no rows and no header */
    size_t fields;       /* in the header: one more than the columns if a separator ends it */
    tn_bytes header;     /* the header line as it stands, without its line end; empty if none */
    tn_bytes requoted;   /* the header with quotes around each name, or with none if it has them */
    tn_bytes rule;       /* the line of dashes under the header; empty if none */
    tn_bytes comment;    /* what the rewriting leaves of a line of comment; empty if none */
    size_t lead;         /* 1 if a border comes before the first column, as in `| a | b |` */
    bool has_double_cr;  /* lines end in CR CR LF, so that a blank one seems to follow each */
    uint64_t first_line; /* the number of the line that the source is left at */
} tn_csv_head;

/* Consumes a BOM, a `sep=` line, titles and the header. `*source` gives UTF-8, and is replaced if
 * the options call for its text to be rewritten. */
TN_MUST_USE tn_status tn_csv_sniff(tn_arena *arena, tn_source **source,
                                   const tn_read_options *options, tn_csv_head *head);

bool tn_csv_repeats_header(const tn_csv_head *head, tn_bytes line);

/* Whether a line among the rows is a comment, or repeats the header or its rule. */
bool tn_csv_is_furniture(const tn_csv_head *head, tn_bytes line);
