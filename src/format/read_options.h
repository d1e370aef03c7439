/* Read options, shared by the command line, SQL and the library. */
#pragma once

#include "base/text.h"
#include "data/profile.h"
#include "data/schema.h"

typedef struct tn_declared_type {
    const char *column;
    tn_type type;
} tn_declared_type;

/* What COLUMN.KEY=VALUE sets. The notation overrides the input's, and the texts add to its own. */
typedef struct tn_column_options {
    const char *column;
    tn_notation_options notation;
    tn_bytes *nullstrs; /* padded */
    size_t nullstr_count;
} tn_column_options;

/* How the user addresses an input when setting its options. */
typedef struct tn_input_address {
    enum {
        TN_ADDRESS_LIBRARY, /* [NAME:]KEY=VALUE */
        TN_ADDRESS_COMMAND, /* --read [NAME:]KEY=VALUE */
        TN_ADDRESS_SQL,     /* read_csv('NAME', KEY=VALUE) */
    } style;
    const char *name; /* optional: the input's number, table name or path */
} tn_input_address;

/* What a reader with threads or temporary files of its own may use. The dataset sets it. */
typedef struct tn_reader_resources {
    size_t threads, memory;
    const char *temp_dir;
} tn_reader_resources;

/* A zeroed struct gives the defaults. */
typedef struct tn_read_options {
    tn_input_address address;
    const char *format;
    const char *encoding;
    const char *schema;  /* the path of an Avro reader schema */
    const char *records; /* the path of the array of records in a JSON document, as `data.items` */
    const char *table, *query; /* of a database */
    const char *sheet, *range; /* of a workbook */
    enum { TN_MERGED_UNSET, TN_MERGED_ONCE, TN_MERGED_REPEAT } merged;
    const struct tn_csv_sheet *as_sheet; /* the text stands for a worksheet */
    tn_reader_resources resources;
    /* For the library: each Avro record is one TN_BINARY column, encoded by this reader schema. */
    const struct tn_avro_node *whole_records;
    /* If set, it overrides the other options: see format/storage.h. */
    const struct tn_declared_table *declared;
    tn_profiler *profiler;                  /* of the plan that reads the input; may be NULL */
    struct tn_pipe_copies *pipe_copies;     /* if set, a pipe is read from its copy there */
    struct tn_connection_pool *connections; /* the plan's, to database servers; may be NULL */
    /* Each of these three overrides `delim`. */
    const char *long_delim;
    size_t *widths, width_count;
    bool splits_at_blanks;

    bool no_header, has_header; /* with neither, the first row must look like a header */
    char delim;                 /* 0: detected from the first lines */
    bool has_quote;
    char quote;  /* with `has_quote`; 0 for none */
    char escape; /* 0: a quote inside quotes is doubled */
    bool has_skip, has_skip_footer;
    size_t skip, skip_footer;
    const char *comment;
    bool no_quoted_nulls;
    bool is_verbatim; /* for Hive: every line is a row, and an empty field is an empty text */
    bool null_padding;
    bool ignore_errors;
    bool union_by_name;
    bool samples_all; /* a first pass finds every field of JSON */
    tn_notation_options notation;

    const char **more_paths; /* whose files follow those of the input's own path */
    size_t more_path_count;
    const char **names;
    size_t name_count;
    tn_bytes *nullstrs; /* padded */
    size_t nullstr_count;
    tn_declared_type *types;
    size_t type_count;
    tn_column_options *columns; /* in the order given; several may name one column */
    size_t column_count;
} tn_read_options;

/* Parse the value of a read or write option as a flag, and as one byte. A byte is given as itself,
 * or as `\t`, `tab`, `\x01` or `\001`. They give false and -1 for any other text. */
bool tn_option_flag(const char *text, bool *flag);
long tn_option_byte(const char *text);

bool tn_read_option_exists(const char *key);

/* Applies KEY=VALUE as it stands after --read. `nullstr` adds to its list, and COLUMN.KEY sets an
 * option for one column. Texts are copied. */
TN_MUST_USE tn_status tn_read_options_set(tn_read_options *options, tn_arena *arena,
                                          const char *key, const char *value);

/* Adds one item, commas and all, to `names`, `nullstr`, `widths`, or `types` (as COLUMN:TYPE). */
TN_MUST_USE tn_status tn_read_options_add(tn_read_options *options, tn_arena *arena,
                                          const char *key, const char *item);

/* What the user must type to set an option for this input, quoted as needed, to follow "use":
 * `--read 2:skip=1`, `read_csv('a.csv', skip=1)`, or `skip=1`. `key` may be COLUMN.KEY. */
tn_shown tn_read_options_advice(const tn_read_options *options, const char *key, const char *value);

/* Whether `nullstr` names this text. */
static inline bool tn_read_options_name_null(const tn_read_options *options, tn_bytes text) {
    for (size_t i = 0; i < options->nullstr_count; i++)
        if (tn_bytes_equal(text, options->nullstrs[i]))
            return true;
    return false;
}

/* Whether a column has a `nullstr` of its own and, unless `text` is NULL, whether that names it. */
bool tn_read_options_name_null_in(const tn_read_options *options, const char *column,
                                  const tn_bytes *text);
