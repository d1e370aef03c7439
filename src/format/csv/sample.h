/* A file's first lines as one dialect would split them, and what is inferred from them. */
#pragma once

#include "format/csv/scanner.h"
#include "format/read_options.h"

/* Hands out the fields of a text one by one. */
typedef struct tn_csv_fields {
    tn_csv_scanner scanner;
    tn_csv_stretch stretch;
    size_t block, block_start;
    size_t at;      /* where the next field starts */
    bool ends_line; /* whether the last field given did */
} tn_csv_fields;

/* `text` is padded, and starts at a record. */
void tn_csv_fields_init(tn_csv_fields *walk, const tn_csv_dialect *dialect, tn_bytes text);

/* The next field, quotes and all. Past the end of the text, lines are empty. */
tn_bytes tn_csv_fields_next(tn_csv_fields *walk);

/* The shape of one record. */
typedef struct tn_csv_line {
    size_t start, size, next; /* in the sample's text; `next` is past the line end */
    size_t fields;
    size_t filled;  /* the fields that hold something */
    size_t used;    /* the fields up to the last filled one */
    size_t numbers; /* the fields that are written like a number or a date */
    size_t years;   /* those of them that could be years */
    bool starts_with_number;
    bool ends_in_separator;
    bool is_comment;  /* it starts with `#`, and has no separator */
    bool follows_gap; /* an empty row lies just above it */
    bool is_sound;    /* no field has malformed quotes */
    bool is_spaced;   /* it has separators, and a space follows each */
    bool is_prose;    /* its separators could all be punctuation: `Smith, John` or `1,5` */
} tn_csv_line;

/* `text` is padded, and starts at a record. */
tn_csv_line tn_csv_line_of(const tn_csv_dialect *dialect, tn_bytes text);

enum { TN_CSV_SAMPLE_LINES = 100 };

typedef struct tn_csv_sample {
    const char *file;
    const tn_read_options *options;
    tn_bytes text;       /* padded */
    bool is_whole;       /* the file ends where `text` does */
    uint64_t first_line; /* the number of the line that `text` starts */

    /* Set by tn_csv_sample_cut. */
    tn_csv_dialect dialect;
    tn_csv_line lines[TN_CSV_SAMPLE_LINES]; /* whole records: no empty ones, rules or footer */
    size_t count;
    size_t table, rival; /* if `rival` is not 0, a table starts at each of these two lines */
} tn_csv_sample;

void tn_csv_sample_cut(tn_csv_sample *sample, tn_csv_dialect dialect);

/* The last step of tn_csv_sample_cut. */
void tn_csv_sample_drop_footer(tn_csv_sample *sample);

static inline tn_bytes tn_csv_sample_line(const tn_csv_sample *sample, size_t index) {
    return (tn_bytes){sample->text.data + sample->lines[index].start, sample->lines[index].size};
}

/* The number of the line that holds this byte of the sample's text. */
uint64_t tn_csv_sample_line_at(const tn_csv_sample *sample, size_t offset);

/* The commonest count of fields, of those that are `least` or more; the earliest wins a tie. */
size_t tn_csv_sample_width(const tn_csv_sample *sample, size_t least);

/* Another separator that would also fit the sample. */
typedef struct tn_csv_ambiguity {
    char rival;      /* a separator that fits as many lines as the chosen one, or 0 */
    bool is_settled; /* whether weaker evidence favours the chosen one */
} tn_csv_ambiguity;

/* Leaves the sample cut by the dialect that fits it best. A `separator` that is not 0 is taken. */
tn_csv_ambiguity tn_csv_choose_dialect(tn_csv_sample *sample, char separator, char quote);

/* Counts the sample's lines that lie above the table. Fails if that is ambiguous. */
TN_MUST_USE tn_status tn_csv_count_titles(tn_context *cx, const tn_csv_sample *sample,
                                          size_t *count);

/* Fails because the table could start at either of two lines. `otherwise` ends the message. */
TN_MUST_USE tn_status tn_csv_refuse_two_starts(tn_context *cx, const tn_csv_sample *sample,
                                               size_t first, size_t later, const char *otherwise);

/* Fails if the sample's first line may be a row or a title, unless the options say what it is. */
TN_MUST_USE tn_status tn_csv_check_header(tn_context *cx, const tn_csv_sample *sample);

/* Whether a line above the table is marked as a comment with `#`. */
bool tn_csv_starts_comment(tn_bytes line, const tn_read_options *options);

typedef enum { TN_CSV_COMMENT, TN_CSV_HEADER, TN_CSV_EITHER } tn_csv_comment_role;

/* `text` is the last such line, and the sample holds the lines below it. */
tn_csv_comment_role tn_csv_judge_last_comment(const tn_csv_sample *sample, tn_bytes text);
