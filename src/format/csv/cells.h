/* Heuristics that classify a cell or a line. These tests only find the table in a file; they type
 * nothing. */
#pragma once

#include "format/csv/dialect.h"

typedef enum tn_cell_kind {
    TN_CELL_EMPTY,
    TN_CELL_MISSING, /* `NA`, `-` and the like */
    TN_CELL_TEXT,
    TN_CELL_NUMBER,
    TN_CELL_DATE, /* or time */
    TN_CELL_CODE, /* text with several digits, an email address or a URL */
} tn_cell_kind;

typedef struct tn_cell {
    tn_bytes text; /* without outer whitespace and quotes */
    tn_cell_kind kind;
} tn_cell;

tn_cell tn_cell_of(const tn_csv_dialect *dialect, tn_bytes raw);

static inline bool tn_cell_kind_is_typed(tn_cell_kind kind) {
    return kind >= TN_CELL_NUMBER;
}

bool tn_cell_is_year(tn_cell cell);

/* Whether it reads like a note: `Source: census`, `* provisional`, or four words and more. */
bool tn_cell_is_prose(tn_cell cell);

/* Whether runs of letters, runs of digits and punctuation alternate alike in both. */
bool tn_cells_have_one_shape(tn_cell a, tn_cell b);

typedef enum tn_total_label {
    TN_LABEL_NONE,
    TN_LABEL_PARTIAL,   /* `Total sales`, but also `Total Recall` */
    TN_LABEL_BARE,      /* `Total`, which is also a company */
    TN_LABEL_CERTAIN,   /* `Grand Total`, `Total:` */
    TN_LABEL_MARGIN,    /* `All` */
    TN_LABEL_MEAN,      /* `Average` */
    TN_LABEL_STATISTIC, /* `Max`, which counts only below a total */
} tn_total_label;

tn_total_label tn_cell_total_label(tn_cell cell);

/* Whether one of the words that label a total occurs in the text. */
bool tn_csv_mentions_total(tn_bytes text);

/* A line of dashes, as database clients and Markdown draw: `----+---`, `|:--|--:|`, `---,---`. */
bool tn_csv_is_rule(tn_bytes line, char separator);

/* `(3 rows)`, `(3 rows affected)`, `3 rows in set (0.01 sec)`, `3 rows selected.` */
bool tn_csv_is_row_count(tn_bytes line, char separator);
