/* Finds the separators and line ends of delimited text, 64 bytes at a time. */
#pragma once

#include "format/chunker.h"
#include "format/csv/classify.h"
#include "format/csv/dialect.h"

enum { TN_CSV_MOST_BLOCKS = 32 };

/* One bit for each byte of a block. */
typedef struct tn_csv_quoting {
    uint64_t breaks;   /* line ends inside quotes */
    uint64_t oddities; /* a stray quote, or text after a closing one */
    uint64_t needless; /* just after a field whose quotes guard nothing */
} tn_csv_quoting;

/* Some blocks in a row. */
typedef struct tn_csv_stretch {
    size_t count;
    uint64_t cuts[TN_CSV_MOST_BLOCKS]; /* separators and record ends, outside quotes; of a CRLF, the
                                          CR */
    uint64_t ends[TN_CSV_MOST_BLOCKS]; /* the record ends among the cuts */
    tn_csv_quoting quoting[TN_CSV_MOST_BLOCKS]; /* unset unless `has_quoting` */
    size_t end_count;
    bool has_quotes, has_quoting, is_ascii;
} tn_csv_stretch;

typedef struct tn_csv_scanner {
    const tn_csv_dialect *dialect;
    tn_csv_classifier *classify;
    tn_bytes text;
    size_t at; /* the start of the next block */
    /* What the last block hands to the next. */
    uint64_t inside, may_open, closed, closed_needlessly, in_plain_run, after_cr;
} tn_csv_scanner;

/* `text` is padded, and starts at a record. */
void tn_csv_scanner_init(tn_csv_scanner *scanner, const tn_csv_dialect *dialect, tn_bytes text);

/* Describes the next blocks. False at the end of the text. */
bool tn_csv_scan(tn_csv_scanner *scanner, tn_csv_stretch *stretch);

/* Where the next record starts, given one of a block's `ends`. */
static inline size_t tn_csv_after_line_end(tn_bytes text, size_t end) {
    return end + 1 + (text.data[end] == '\r' && end + 1 < text.size && text.data[end + 1] == '\n');
}

typedef struct tn_csv_framing {
    tn_framing base;
    tn_csv_dialect dialect;
} tn_csv_framing;

tn_csv_framing tn_csv_framing_for(tn_csv_dialect dialect);
