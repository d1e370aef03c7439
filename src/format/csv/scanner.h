/* Finds the separators and line ends of delimited text, 64 bytes at a time. */
#pragma once

#include "format/chunker.h"
#include "format/csv/classify.h"
#include "format/csv/dialect.h"

/* One bit for each byte of a block. */
typedef struct tn_csv_block {
    uint64_t cuts;     /* separators and record ends, outside quotes; of a CRLF, the CR */
    uint64_t ends;     /* the record ends among the cuts */
    uint64_t breaks;   /* line ends inside quotes */
    uint64_t oddities; /* a stray quote, or text after a closing one */
    uint64_t needless; /* just after a field whose quotes guard nothing */
    uint64_t high;     /* bytes that are not ASCII */
} tn_csv_block;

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

enum { TN_CSV_MOST_BLOCKS = 32 };

/* Describes the next blocks, and returns how many: 0 at the end of the text. */
size_t tn_csv_scan(tn_csv_scanner *scanner, tn_csv_block blocks[TN_CSV_MOST_BLOCKS]);

/* Where the next record starts, given one of a block's `ends`. */
static inline size_t tn_csv_after_line_end(tn_bytes text, size_t end) {
    return end + 1 + (text.data[end] == '\r' && end + 1 < text.size && text.data[end + 1] == '\n');
}

typedef struct tn_csv_framing {
    tn_framing base;
    tn_csv_dialect dialect;
} tn_csv_framing;

tn_csv_framing tn_csv_framing_for(tn_csv_dialect dialect);
