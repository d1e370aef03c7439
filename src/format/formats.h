/* The table of formats. A new format is a folder beside this file, and a row in formats.c. */
#pragma once

#include "format/reader.h"
#include "format/writer.h"

typedef struct tn_format {
    const char *name;
    const char *suffixes[4]; /* with their dot; the first is the one that part files get */
    tn_bytes magic;          /* what every such file starts with, if anything */
    /* Optional. Whether a file with no known suffix is of this format, judged by its first
     * bytes. */
    bool (*resembles)(tn_bytes start);

    /* Optional. Replaces a source with the part of it that the options select. */
    tn_status (*select)(tn_arena *arena, const tn_read_options *options, tn_source **source);

    tn_reader_open *open_reader;                      /* NULL if it is only written */
    tn_writer_open *open_writer;                      /* NULL if it is only read */
    const struct tn_columnar_writer *columnar_writer; /* in place of `open_writer` */
    char span_separator; /* of the spans that its writer takes; 0 if it takes none */
    bool has_header;     /* by default, so an empty file is not a table */
    bool is_binary;      /* so `encoding` does not apply */
    /* Its reader is always given a source whose size is known, for tn_source_read_at. A pipe or a
     * compressed file is first copied to a temporary file. */
    bool is_columnar;
    /* Its reader needs such a source too, but gives rows in order, which may hold the JSON kinds.
     * Its writer gets typed columns, and writes one file. */
    bool is_workbook;
    unsigned write_keys; /* a bit for each tn_write_key that it takes, besides `compression` */
    bool has_own_codecs; /* `compression` is its writer's to apply, within the file */
} tn_format;

/* It is not in the table, since no option names it: see format/database.h. */
extern const tn_format tn_database_format;

static inline bool tn_format_is_writable(const tn_format *format) {
    return format->open_writer || format->columnar_writer;
}

/* In any letter case. NULL if there is none. */
const tn_format *tn_format_named(const char *name);

/* By the path's suffix in any letter case, looking past a codec's. NULL if the suffix is
 * unknown. */
const tn_format *tn_format_of_path(const char *path);

/* For messages: "csv, tsv, ...". */
tn_shown tn_format_show_readable(void);
tn_shown tn_format_show_writable(void);

/* Detects the format of a source at its start: by the `format` option, magic bytes, suffix or
 * content. If that is text, `*source` then gives it as UTF-8. */
TN_MUST_USE tn_status tn_format_detect(tn_arena *arena, const tn_read_options *options,
                                       tn_source **source, const tn_format **format);
