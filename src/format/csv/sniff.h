/* Learns a file's dialect and columns from its first lines. */
#pragma once

#include "format/csv/dialect.h"
#include "format/reader.h"

#define TN_CSV_BOM "\xEF\xBB\xBF"

typedef struct tn_csv_head {
    tn_csv_dialect dialect;
    tn_schema schema;    /* all TN_TEXT; empty if the file has no rows and no header */
    size_t fields;       /* in the header: one more than the columns if a separator ends it */
    tn_bytes header;     /* the header line as it stands, without its line end; empty if none */
    uint64_t first_line; /* the number of the line that the source is left at */
} tn_csv_head;

/* Consumes a BOM, a `sep=` line, titles and the header. `source` gives UTF-8. */
TN_MUST_USE tn_status tn_csv_sniff(tn_arena *arena, tn_source *source,
                                   const tn_read_options *options, tn_csv_head *head);
