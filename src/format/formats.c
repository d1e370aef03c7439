#include "format/formats.h"

#include <stdio.h>
#include <strings.h>

#include "format/avro/avro.h"
#include "format/csv/csv.h"
#include "format/ipc/ipc.h"
#include "format/json/json.h"
#include "format/lines.h"
#include "format/orc/orc.h"
#include "format/orc/write/writer.h"
#include "format/parquet/reader.h"
#include "format/parquet/write/writer.h"
#include "format/sequence/sequence.h"
#include "format/table.h"
#include "format/xlsx/xlsx.h"
#include "io/codecs.h"
#include "io/foreign.h"

#define MAGIC(literal)                                                                             \
    { (literal), sizeof(literal) - 1 }

enum {
    LOOKED_AT = 1024,
    DELIMITED_KEYS = 1 << TN_WRITE_HEADER | 1 << TN_WRITE_DELIM | 1 << TN_WRITE_NULLSTR,
};

/* A file that is only named .tsv has its separator detected from its lines, like any other. */
static tn_status open_tsv(tn_arena *arena, tn_source *source, const tn_read_options *options,
                          tn_reader **reader) {
    tn_read_options *tsv;
    TN_NEW(tsv, arena, 1);
    *tsv = *options;
    if (tsv->format && !tsv->delim)
        tsv->delim = '\t';
    return tn_csv_reader_open(arena, source, tsv, reader);
}

/* The first is the default. */
static const tn_format formats[] = {
    {.name = "csv",
     .suffixes = {".csv"},
     .open_reader = tn_csv_reader_open,
     .open_writer = tn_csv_writer_open,
     .write_keys = DELIMITED_KEYS,
     .span_separator = ',',
     .has_header = true},
    {.name = "tsv",
     .suffixes = {".tsv", ".tab"},
     .open_reader = open_tsv,
     .open_writer = tn_tsv_writer_open,
     .write_keys = DELIMITED_KEYS,
     .span_separator = '\t',
     .has_header = true},
    {.name = "avro",
     .suffixes = {".avro"},
     .magic = MAGIC(TN_AVRO_MAGIC),
     .has_header = true,
     .is_binary = true,
     .open_reader = tn_avro_reader_open,
     .open_writer = tn_avro_writer_open,
     .has_own_codecs = true},
    {.name = "jsonl",
     .suffixes = {".jsonl", ".ndjson"},
     .resembles = tn_json_resembles,
     .select = tn_json_unwrap,
     .open_reader = tn_json_reader_open,
     .open_writer = tn_json_writer_open},
    {.name = "json",
     .suffixes = {".json"},
     .select = tn_json_unwrap,
     .open_reader = tn_json_reader_open,
     .open_writer = tn_json_array_writer_open},
    {.name = "parquet",
     .suffixes = {".parquet", ".parq"},
     .magic = MAGIC("PAR1"),
     .has_header = true,
     .open_reader = tn_parquet_reader_open,
     .is_binary = true,
     .is_columnar = true,
     .columnar_writer = &tn_parquet_writer,
     .write_keys = 1U << TN_WRITE_ROW_GROUP_SIZE | 1U << TN_WRITE_TYPES,
     .has_own_codecs = true},
    {.name = "orc",
     .suffixes = {".orc"},
     .magic = MAGIC(TN_ORC_MAGIC),
     .has_header = true,
     .open_reader = tn_orc_reader_open,
     .is_binary = true,
     .is_columnar = true,
     .columnar_writer = &tn_orc_writer,
     .write_keys = 1U << TN_WRITE_ROW_GROUP_SIZE | 1U << TN_WRITE_TYPES,
     .has_own_codecs = true},
    {.name = "arrow",
     .suffixes = {".arrow", ".feather", ".ipc"},
     .has_header = true,
     .open_reader = tn_ipc_reader_open,
     .is_binary = true,
     .is_columnar = true,
     .columnar_writer = &tn_ipc_file_writer,
     .write_keys = 1U << TN_WRITE_ROW_GROUP_SIZE | 1U << TN_WRITE_TYPES,
     .has_own_codecs = true},
    {.name = "arrows",
     .suffixes = {".arrows"},
     .has_header = true,
     .open_reader = tn_ipc_reader_open,
     .is_binary = true,
     .columnar_writer = &tn_ipc_stream_writer,
     .write_keys = 1U << TN_WRITE_ROW_GROUP_SIZE | 1U << TN_WRITE_TYPES,
     .has_own_codecs = true},
    {.name = "sequencefile",
     .suffixes = {".seq"},
     .has_header = true,
     .is_binary = true,
     .open_reader = tn_sequence_reader_open,
     .open_writer = tn_sequence_writer_open,
     .has_own_codecs = true},
    {.name = "xlsx",
     .suffixes = {".xlsx", ".xlsm"},
     .has_header = true,
     .is_binary = true,
     .is_workbook = true,
     .open_reader = tn_xlsx_reader_open,
     .open_writer = tn_xlsx_writer_open,
     .write_keys = 1U << TN_WRITE_HEADER | 1U << TN_WRITE_TYPES | 1U << TN_WRITE_SHEET},
    {.name = "excel",
     .suffixes = {".csv"},
     .open_writer = tn_excel_writer_open,
     .write_keys = DELIMITED_KEYS},
    {.name = "table", .open_writer = tn_table_writer_open},
    {.name = "markdown",
     .suffixes = {".md", ".markdown"},
     .open_writer = tn_markdown_writer_open,
     .write_keys = 1U << TN_WRITE_NULLSTR},
    {.name = "hive", .open_reader = tn_hive_text_reader_open},
    {.name = "lines", .open_reader = tn_lines_reader_open},
};

const tn_format tn_database_format = {.name = "a database",
                                      .is_binary = true,
                                      .is_columnar = true,
                                      .write_keys = 1U << TN_WRITE_TABLE | 1U << TN_WRITE_MODE |
                                                    1U << TN_WRITE_KEY | 1U << TN_WRITE_TYPES};

const tn_format *tn_format_named(const char *name) {
    if (strcasecmp(name, "ndjson") == 0)
        name = "jsonl";
    if (strcasecmp(name, "feather") == 0 || strcasecmp(name, "ipc") == 0)
        name = "arrow";
    for (size_t i = 0; i < TN_COUNT(formats); i++)
        if (strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    return NULL;
}

const tn_format *tn_format_of_path(const char *path) {
    tn_bytes stem = tn_bytes_of(path);
    const tn_codec *codec = tn_codec_of_path(path);
    if (codec)
        stem.size = (size_t)(strrchr(path, '.') - path);
    for (size_t i = 0; i < TN_COUNT(formats); i++)
        for (size_t s = 0; s < TN_COUNT(formats[i].suffixes) && formats[i].suffixes[s]; s++)
            if (tn_has_suffix(stem, formats[i].suffixes[s]))
                return &formats[i];
    return NULL;
}

static tn_shown show_formats(bool writable) {
    tn_shown shown = {""};
    for (size_t i = 0; i < TN_COUNT(formats); i++) {
        size_t used = strlen(shown.text);
        if (writable ? tn_format_is_writable(&formats[i]) : formats[i].open_reader != NULL)
            snprintf(shown.text + used, sizeof shown.text - used, "%s%s", used ? ", " : "",
                     formats[i].name);
    }
    return shown;
}

tn_shown tn_format_show_readable(void) {
    return show_formats(false);
}

tn_shown tn_format_show_writable(void) {
    return show_formats(true);
}

/* Leaves `*format` NULL if neither says anything. */
static tn_status detect_by_magic_or_suffix(tn_source *source, const tn_format **format) {
    tn_bytes start;
    TN_TRY(tn_source_peek(source, LOOKED_AT, &start));
    *format = tn_format_of_path(tn_source_name(source));
    if (*format && !(*format)->open_reader)
        *format = NULL;
    for (size_t i = 0; i < TN_COUNT(formats); i++)
        if (formats[i].magic.size && !formats[i].is_columnar &&
            tn_bytes_start_with(start, formats[i].magic))
            *format = &formats[i];
    return TN_OK;
}

static tn_status detect_by_content(tn_source *source, const tn_format **format) {
    tn_bytes start;
    TN_TRY(tn_source_peek(source, LOOKED_AT, &start));
    *format = &formats[0];
    for (size_t i = 0; i < TN_COUNT(formats); i++)
        if (formats[i].resembles && formats[i].resembles(start))
            *format = &formats[i];
    return TN_OK;
}

tn_status tn_format_detect(tn_arena *arena, const tn_read_options *options, tn_source **source,
                           const tn_format **format) {
    const char *detected;
    tn_bytes start;
    TN_TRY(tn_source_detect_columnar(arena->cx, *source, &detected));
    TN_TRY(tn_source_peek(*source, LOOKED_AT, &start));
    if (tn_is_sequence_file(tn_source_name(*source), start))
        detected = "SequenceFile";
    if (detected) {
        *format = tn_format_named(detected);
        if (!*format || !(*format)->open_reader)
            return tn_source_refuse_columnar(arena->cx, *source);
        const tn_format *named = options->format ? tn_format_named(options->format) : *format;
        if (!named || named->open_reader != (*format)->open_reader)
            return tn_fail(arena->cx, "%s is in the %s format, and not %s; name no format for it",
                           tn_source_name(*source), detected,
                           tn_show(tn_bytes_of(options->format)).text);
        /* Only an Arrow stream that cannot be read anywhere is read as it comes. */
        if (*format == tn_format_named("arrows") && tn_source_size(*source) != TN_UNKNOWN_SIZE)
            *format = tn_format_named("arrow");
        return TN_OK;
    }
    if (options->format) {
        *format = tn_format_named(options->format);
        if (!*format || !(*format)->open_reader)
            return tn_invalid(arena->cx, "cannot read the format %s; `format` is one of %s",
                              tn_show(tn_bytes_of(options->format)).text,
                              tn_format_show_readable().text);
    } else {
        TN_TRY(detect_by_magic_or_suffix(*source, format));
    }
    if (options->encoding && !(*format && (*format)->is_binary))
        TN_TRY(tn_source_transcode(arena, options->encoding, source));
    if (!*format)
        TN_TRY(detect_by_content(*source, format));
    return (*format)->select ? (*format)->select(arena, options, source) : TN_OK;
}
