#include "engine/output/form.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/path_syntax.h"
#include "format/arrow/table.h"
#include "format/database.h"
#include "format/storage.h"
#include "format/xlsx/xlsx.h"
#include "io/hadoop_codecs.h"
#include "io/paths.h"
#include "io/staging.h"

/* Formats and codecs that tenon does not write. Whoever names such a file expects no CSV in it. */
static const char *const foreign_formats[] = {
    ".parq", ".pq",  ".xlsm",   ".xlsb", ".xls", ".ods",  ".db",  ".sqlite", ".sqlite3", ".duckdb",
    ".sql",  ".dbf", ".xml",    ".html", ".htm", ".yaml", ".yml", ".toml",   ".geojson", ".pdf",
    ".docx", ".pkl", ".pickle", ".npy",  ".h5",  ".hdf5", ".sav", ".dta",    ".rds",     NULL};
static const char *const foreign_codecs[] = {".zip", ".7z",   ".rar",   ".tar", ".tgz",
                                             ".lzo", ".lzma", ".lz",    ".sz",  ".br",
                                             ".z",   ".zlib", ".bzip2", NULL};

typedef struct {
    char text[NAME_MAX + 1];
} file_name;

/* The last name in the path, which may be a folder's. To Hive, its suffix means nothing. */
static file_name name_of(const tn_output_options *options) {
    const char *path = options->part_names == TN_HIVE_PARTS ? NULL : options->path;
    size_t end = path ? strlen(path) : 0;
    while (end && path[end - 1] == '/')
        end--;
    size_t start = end;
    while (start && path[start - 1] != '/')
        start--;
    file_name name = {""};
    if (end)
        snprintf(name.text, sizeof name.text, "%.*s", (int)(end - start), path + start);
    return name;
}

/* False if `compression` names no codec of whole files. If it names none at all, or is `auto`, this
 * leaves `*compression` as it is. */
static bool read_compression(const tn_write_options *write, tn_compression *compression) {
    const char *name = write->values[TN_WRITE_COMPRESSION];
    tn_compression found;
    if (!name || tn_write_option_is(write, TN_WRITE_COMPRESSION, "auto"))
        return true;
    if (!tn_hadoop_codec_find(tn_bytes_of(name), &found) || !tn_codec_get(found)->compress)
        return false;
    *compression = found;
    return true;
}

static const tn_columnar_codec *find_codec(const tn_columnar_writer *writer,
                                           const tn_write_options *write) {
    const char *name = tn_write_codec_name(write);
    if (!name || strcasecmp(name, "auto") == 0)
        return writer->codecs;
    if (strcasecmp(name, "uncompressed") == 0)
        name = "none";
    for (const tn_columnar_codec *codec = writer->codecs; codec->name; codec++)
        if (strcasecmp(codec->name, name) == 0)
            return codec;
    return NULL;
}

/* --to overrides the suffix of an SQLite file, as it does any other. */
static bool is_database(const tn_output_options *options) {
    return tn_is_database_url(options->path) ||
           (!options->format && tn_is_database_output(options->path, &options->write));
}

tn_output_form tn_output_form_of(const tn_output_options *options) {
    if (tn_is_arrow_output(options->path))
        return (tn_output_form){.format = &tn_arrow_stream_format};
    if (is_database(options))
        return (tn_output_form){.format = &tn_database_format};
    file_name name = name_of(options), asked;
    snprintf(asked.text, sizeof asked.text, "%s", options->format ? options->format : "");
    tn_output_form form = {
        .is_folder = options->path && tn_has_suffix(tn_bytes_of(options->path), "/"),
        .first_part = options->first_part,
        .part_names = options->part_names,
        .compression = tn_compression_of_name(asked.text),
    };
    if (form.compression == TN_UNCOMPRESSED)
        form.compression = tn_compression_of_name(name.text);
    else
        *strrchr(asked.text, '.') = '\0';
    form.format = asked.text[0] ? tn_format_named(asked.text) : tn_format_of_path(name.text);
    if (!form.format && !asked.text[0])
        form.format = tn_format_named("csv");
    if (options->write.declared)
        form.format = tn_storage_format(&options->write.declared->storage);
    if (form.format && !tn_format_is_writable(form.format))
        form.format = NULL;
    if (form.format && !form.format->has_own_codecs && form.compression == TN_UNCOMPRESSED)
        (void)read_compression(&options->write, &form.compression);
    if (form.format && form.format->columnar_writer)
        form.codec = find_codec(form.format->columnar_writer, &options->write);
    const char *rows = options->write.values[TN_WRITE_ROW_GROUP_SIZE];
    if (rows && !rows[strspn(rows, "0123456789")])
        form.row_group_size = strtoull(rows, NULL, 10);
    return form;
}

tn_shown tn_output_form_part_name(const tn_output_form *form, size_t number) {
    const char *suffix = form->format->suffixes[0],
               *codec = tn_compression_suffix(form->compression);
    tn_shown name;
    number += form->first_part;
    if (form->part_names == TN_OWN_PARTS)
        snprintf(name.text, sizeof name.text, "part-%05zu%s%s", number, suffix ? suffix : "",
                 codec);
    else if (form->part_names == TN_HIVE_PARTS)
        snprintf(name.text, sizeof name.text, "%06zu_0%s", number, codec);
    else /* Hadoop's readers of Avro skip files without its suffix */
        snprintf(name.text, sizeof name.text, "part-%c-%05zu%s%s",
                 form->part_names == TN_PIG_MAP_PARTS ? 'm' : 'r', number,
                 form->format->is_binary && suffix ? suffix : "", codec);
    return name;
}

static const char *find_suffix(const file_name *name, const char *const *suffixes) {
    while (*suffixes && !tn_has_suffix(tn_bytes_of(name->text), *suffixes))
        suffixes++;
    return *suffixes;
}

/* --to overrides the suffix of a format, but not that of a codec. */
static tn_status check_suffix(tn_context *cx, const tn_output_options *options,
                              const tn_output_form *form) {
    file_name name = name_of(options);
    if (tn_compression_of_name(name.text) != TN_UNCOMPRESSED)
        *strrchr(name.text, '.') = '\0';
    if (tn_codec_of_path(name.text) || find_suffix(&name, foreign_codecs))
        return tn_invalid(cx,
                          "cannot write %s: output is compressed only as .gz, .zst, .bz2, "
                          ".deflate, .snappy or .lz4, not %s",
                          options->path, strrchr(name.text, '.'));
    const char *suffix = find_suffix(&name, foreign_formats);
    const bool is_hive_database = form->is_folder && suffix && strcmp(suffix, ".db") == 0;
    if (!suffix || is_hive_database || options->write.declared ||
        (options->format && options->format[0] != '.'))
        return TN_OK;
    return tn_invalid(cx, "cannot write %s: tenon writes no %s files; --to is one of %s",
                      options->path, suffix, tn_format_show_writable().text);
}

static tn_status check_compression(tn_context *cx, const tn_output_options *options,
                                   const tn_output_form *form) {
    tn_compression asked = form->compression;
    if (!form->format->has_own_codecs && !read_compression(&options->write, &asked))
        return tn_invalid(cx, "for %s, the write option `compression` takes %s, not %s",
                          form->format->name, TN_HADOOP_CODEC_NAMES,
                          tn_show(tn_bytes_of(options->write.values[TN_WRITE_COMPRESSION])).text);
    const tn_compression named = tn_compression_of_name(name_of(options).text);
    if (asked == form->compression && (named == TN_UNCOMPRESSED || named == asked))
        return TN_OK;
    return tn_invalid(
        cx,
        "the output's suffix, --to and the write option `compression` must name the same codec");
}

static tn_status check_columnar(tn_context *cx, const tn_output_options *options,
                                const tn_output_form *form) {
    const char *const *given = options->write.values, *name = form->format->name;
    if (form->compression != TN_UNCOMPRESSED)
        return tn_invalid(cx,
                          "%s is compressed within the file: leave out %s, and use the write "
                          "option compression=%s",
                          name, tn_compression_suffix(form->compression),
                          tn_codec_get(form->compression)->name);
    if (given[TN_WRITE_ROW_GROUP_SIZE] && !form->row_group_size)
        return tn_invalid(
            cx, "the write option `row_group_size` takes a number of rows, from 1 up, not %s",
            tn_show(tn_bytes_of(given[TN_WRITE_ROW_GROUP_SIZE])).text);
    if (form->codec)
        return TN_OK;
    tn_shown names;
    char *end = names.text;
    for (const tn_columnar_codec *codec = form->format->columnar_writer->codecs; codec->name;
         codec++)
        end = stpcpy(stpcpy(end, end == names.text ? ""
                                 : codec[1].name   ? ", "
                                                   : " or "),
                     codec->name);
    return tn_invalid(cx, "for %s, the write option `compression` takes %s, not %s", name,
                      names.text, tn_show(tn_bytes_of(tn_write_codec_name(&options->write))).text);
}

static tn_status check_workbook(tn_context *cx, const tn_output_options *options,
                                const tn_output_form *form) {
    if (form->is_folder)
        return tn_invalid(cx, "a workbook is one file, and cannot be written to a folder");
    if (options->overwrite || !options->path || !tn_path_is_local(cx, options->path))
        return TN_OK;
    return tn_xlsx_check_replaceable(cx, options->path, &options->write);
}

static tn_status check_database(tn_context *cx, const tn_output_options *options) {
    if (options->format || options->partition_count)
        return tn_invalid(cx, "%s is a database, which takes neither --to nor --partition-by",
                          options->path);
    TN_TRY(tn_write_options_check(&options->write, cx, tn_database_format.name,
                                  tn_database_format.write_keys));
    return tn_loader_check(cx, &options->write);
}

static tn_status check_arrow(tn_context *cx, const tn_output_options *options) {
    const tn_arrow_streams *streams = tn_arrow_streams_of(cx);
    if (!streams || !streams->sink)
        return tn_invalid(cx, "%s names an Arrow stream, and the job has none", options->path);
    if (options->format || options->partition_count)
        return tn_invalid(cx, "an Arrow stream takes no `format` and no `partition_by`");
    return tn_write_options_check(&options->write, cx, tn_arrow_stream_format.name,
                                  tn_arrow_stream_format.write_keys);
}

tn_status tn_output_check(tn_context *cx, const tn_output_options *options) {
    if (tn_is_arrow_output(options->path))
        return check_arrow(cx, options);
    if (is_database(options))
        return check_database(cx, options);
    tn_output_form form = tn_output_form_of(options);
    TN_TRY(check_suffix(cx, options, &form));
    if (!form.format)
        return tn_invalid(
            cx, "cannot write the format %s; --to is one of %s",
            tn_show(tn_bytes_of(options->format ? options->format : options->path)).text,
            tn_format_show_writable().text);
    if (options->partition_count && !form.is_folder)
        return tn_invalid(cx, "--partition-by writes a folder: give -o a path that ends in /");
    if (tn_path_is_uri(options->path) && strstr(options->path, "://") &&
        tn_path_is_local(cx, options->path))
        return tn_invalid(cx,
                          "cannot write %s: it is not a local path; add --engine hadoop or spark",
                          options->path);
    TN_TRY(tn_write_options_check(&options->write, cx, form.format->name,
                                  form.format->write_keys | 1U << TN_WRITE_COMPRESSION));
    if (form.format->is_workbook)
        TN_TRY(check_workbook(cx, options, &form));
    return (form.format->columnar_writer ? check_columnar : check_compression)(cx, options, &form);
}

size_t tn_output_writers(const tn_output_options *options) {
    const tn_format *format = tn_output_form_of(options).format;
    return (options->partition_count > 0) + (format == &tn_arrow_stream_format) +
           (format && (format->columnar_writer || format->is_workbook));
}

bool tn_output_is_binary(const tn_output_options *options) {
    tn_output_form form = tn_output_form_of(options);
    return form.compression != TN_UNCOMPRESSED || (form.format && form.format->is_binary);
}

char tn_output_span_separator(const tn_output_options *options) {
    const tn_format *format = tn_output_form_of(options).format;
    const char *const *given = options->write.values;
    if (!format || options->partition_count || given[TN_WRITE_DELIM] || given[TN_WRITE_NULLSTR])
        return 0;
    return format->span_separator;
}

tn_status tn_output_check_input(tn_context *cx, const tn_output_options *options,
                                const char *input) {
    if (options->is_staging || !tn_output_form_of(options).is_folder)
        return TN_OK;
    return tn_check_folder_against_input(cx, options->path, input);
}

tn_status tn_output_check_apart(tn_arena *arena, const tn_output_options *options,
                                const char *option, const char *path) {
    if (!path || !options->path || tn_path_is_stream(path) || tn_path_is_stream(options->path))
        return TN_OK;
    const char *output, *other;
    TN_TRY(tn_path_resolve(arena, options->path, &output));
    TN_TRY(tn_path_resolve(arena, path, &other));
    if (!tn_path_is_within(other, output))
        return TN_OK;
    return tn_invalid(arena->cx, "the output %s would replace %s; give %s another path",
                      options->path, path, option);
}

tn_status tn_output_check_overlap(tn_arena *arena, const tn_output_options *a,
                                  const tn_output_options *b) {
    if (is_database(a) || is_database(b) || !a->path || !b->path || a->is_staging || b->is_staging)
        return TN_OK;
    const char *first, *second;
    TN_TRY(tn_path_resolve(arena, a->path, &first));
    TN_TRY(tn_path_resolve(arena, b->path, &second));
    if (!tn_path_is_within(first, second) && !tn_path_is_within(second, first))
        return TN_OK;
    return tn_invalid(arena->cx, "the outputs %s and %s overlap; write them to separate places",
                      a->path, b->path);
}
