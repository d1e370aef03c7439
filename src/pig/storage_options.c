#include "pig/storage_options.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "pig/schema.h"

#define BUILTIN "org.apache.pig.builtin."
#define PIGGYBANK "org.apache.pig.piggybank.storage."

enum { LOADS = 1, STORES = 2 };

static const struct {
    const char *packages[3], *name;
    tn_pig_format format;
    int uses;
} classes[] = {
    {{"", BUILTIN}, "PigStorage", TN_PIG_TEXT, LOADS | STORES},
    {{"", BUILTIN}, "PigStreaming", TN_PIG_TEXT, LOADS | STORES},
    {{PIGGYBANK}, "PigStorageSchema", TN_PIG_TEXT, LOADS | STORES},
    {{PIGGYBANK}, "MultiStorage", TN_PIG_TEXT, STORES},
    {{"", BUILTIN}, "TextLoader", TN_PIG_LINES, LOADS},
    {{PIGGYBANK}, "MyRegExLoader", TN_PIG_REGEX, LOADS},
    {{PIGGYBANK "apachelog."}, "CommonLogLoader", TN_PIG_REGEX, LOADS},
    {{PIGGYBANK "apachelog."}, "CombinedLogLoader", TN_PIG_REGEX, LOADS},
    {{"", BUILTIN}, "JsonLoader", TN_PIG_JSON, LOADS},
    {{"", BUILTIN}, "JsonStorage", TN_PIG_JSON, STORES},
    {{PIGGYBANK}, "CSVLoader", TN_PIG_CSV, LOADS},
    {{PIGGYBANK}, "CSVExcelStorage", TN_PIG_CSV, LOADS | STORES},
    {{"", BUILTIN, PIGGYBANK "avro."}, "AvroStorage", TN_PIG_AVRO, LOADS | STORES},
    {{"", BUILTIN}, "OrcStorage", TN_PIG_ORC, LOADS | STORES},
    {{"", "parquet.pig.", "org.apache.parquet.pig."}, "ParquetLoader", TN_PIG_PARQUET, LOADS},
    {{"", "parquet.pig.", "org.apache.parquet.pig."}, "ParquetStorer", TN_PIG_PARQUET, STORES},
    {{BUILTIN}, "ParquetLoader", TN_PIG_PARQUET, LOADS},
    {{BUILTIN}, "ParquetStorer", TN_PIG_PARQUET, STORES},
    {{"", "org.apache.hive.hcatalog.pig.", "org.apache.hcatalog.pig."},
     "HCatLoader",
     TN_PIG_HCATALOG,
     LOADS},
    {{"", "org.apache.hive.hcatalog.pig.", "org.apache.hcatalog.pig."},
     "HCatStorer",
     TN_PIG_HCATALOG,
     STORES},
};

static TN_PRINTF(2) tn_status refuse(tn_shown *why, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why->text, sizeof why->text, format, arguments);
    va_end(arguments);
    return TN_INVALID;
}

static bool is_class(size_t row, const char *name) {
    for (size_t i = 0; i < TN_COUNT(classes[row].packages) && classes[row].packages[i]; i++) {
        const size_t size = strlen(classes[row].packages[i]);
        if (!strncmp(name, classes[row].packages[i], size) &&
            !strcmp(name + size, classes[row].name))
            return true;
    }
    return false;
}

static const char *argument(const tn_pig_udf *udf, size_t index) {
    return index < udf->argument_count && *udf->arguments[index] ? udf->arguments[index] : NULL;
}

/* One byte: as itself, or as \t, \x1f in hexadecimal, or \u0001, which Pig reads as decimal. */
static tn_status read_delimiter(const char *text, tn_pig_storage_options *options, tn_shown *why) {
    if (!text)
        return TN_OK;
    char *end = (char *)text + 1;
    long byte = (uint8_t)*text;
    if (*text == '\\' && text[1] == 't')
        byte = '\t', end++;
    else if (*text == '\\' && (text[1] == 'x' || text[1] == 'u'))
        byte = strtol(text + 2, &end, text[1] == 'x' ? 16 : 10);
    else if ((byte & 0xfe) == 0xc2 && text[1]) /* Pig takes the low byte of a character */
        byte = (byte & 3) << 6 | (*end++ & 0x3f);
    if (*end || byte < 0 || byte > UINT8_MAX)
        return refuse(why, "the delimiter of %s must be one character, not %.60s", options->name,
                      tn_show(tn_bytes_of(text)).text);
    options->delimiter = (char)byte;
    return TN_OK;
}

/* Takes a word, without the hyphens of a flag. */
static tn_bytes take_word(const char **text) {
    *text += strspn(*text, " -");
    const tn_bytes word = {*text, strcspn(*text, " ")};
    *text += word.size;
    return word;
}

static bool is_word(tn_bytes word, const char *name) {
    return tn_bytes_equal(word, tn_bytes_of(name));
}

static tn_status refuse_option(const tn_pig_storage_options *options, tn_bytes option,
                               tn_shown *why) {
    return refuse(why, "the option %.60s of %s is not supported", tn_show(option).text,
                  options->name);
}

static tn_status read_text_flags(const char *text, tn_pig_storage_options *options, tn_shown *why) {
    for (tn_bytes word; text && (word = take_word(&text)).size;) {
        if (is_word(word, "schema"))
            options->writes_schema = true;
        else if (is_word(word, "noschema"))
            options->ignores_schema = true;
        else if (is_word(word, "tagFile") || is_word(word, "tagsource"))
            options->tags_file = true;
        else if (is_word(word, "tagPath"))
            options->tags_path = true;
        else if (is_word(word, "overwrite") || is_word(word, "true") || is_word(word, "false"))
            options->overwrites = !is_word(word, "false");
        else
            return refuse_option(options, word, why);
    }
    return TN_OK;
}

/* The other flags of ORC only tune the file. */
static tn_status read_orc_flags(const char *text, tn_pig_storage_options *options, tn_shown *why) {
    static const char *const codecs[] = {"NONE", "ZLIB", "SNAPPY", "LZ4", "ZSTD"};
    for (tn_bytes word; text && (word = take_word(&text)).size;) {
        if (!is_word(word, "c") && !is_word(word, "compress"))
            continue;
        word = take_word(&text);
        for (size_t i = 0; i < TN_COUNT(codecs); i++)
            options->compression = is_word(word, codecs[i]) ? codecs[i] : options->compression;
        if (!options->compression)
            return refuse_option(options, word, why);
    }
    return TN_OK;
}

/* A schema is JSON; any other first argument names the record. Of the flags, those that only relax
 * a check of Pig's are accepted. */
static tn_status read_avro_arguments(const tn_pig_udf *udf, tn_pig_storage_options *options,
                                     tn_shown *why) {
    static const char *const schema_sources[] = {
        "-f", "-schemafile", "-e", "-examplefile", "schema_file", "schema_uri", "same", "data"};
    for (size_t i = 0; i < udf->argument_count; i++) {
        const char *text = udf->arguments[i] + strspn(udf->arguments[i], " \t\r\n");
        if (*text == '{' && strstr(text, "\"fields\""))
            options->schema = text;
        for (size_t s = 0; s < TN_COUNT(schema_sources) && udf->argument_count > 1; s++)
            if (is_word((tn_bytes){text, strcspn(text, " ")}, schema_sources[s]))
                return refuse_option(options, tn_bytes_of(schema_sources[s]), why);
    }
    return TN_OK;
}

/* The address, identity, user and time; the request's three words; the status and size. */
#define LOG_START "^(\\S+)\\s+(\\S+)\\s+(\\S+)\\s+.(\\S+\\s+\\S+).\\s+"
#define LOG_END "\\s+(\\S+)\\s+(\\S+)"

static tn_status choose_pattern(const char *given, tn_pig_storage_options *options, tn_shown *why) {
    options->pattern = given;
    if (!strcmp(options->name, "CommonLogLoader"))
        options->pattern = LOG_START ".(\\S+)\\s+(\\S+)\\s+(\\S+.\\S+)." LOG_END "$";
    else if (!strcmp(options->name, "CombinedLogLoader"))
        options->pattern =
            LOG_START "\"(\\S+)\\s+(.+?)\\s+(HTTP[^\"]+)\"" LOG_END "\\s+\"([^\"]*)\"\\s+\"(.*)\"$";
    return options->pattern ? TN_OK : refuse(why, "%s needs a pattern", options->name);
}

/* MultiStorage(folder, field [, compression [, delimiter]]). The folder is STORE's own. */
static tn_status read_split_arguments(const tn_pig_udf *udf, tn_pig_storage_options *options,
                                      tn_shown *why) {
    const char *field = argument(udf, 1), *codec = argument(udf, 2), *removes = argument(udf, 4);
    if (!field || field[strspn(field, "0123456789")])
        return refuse(why, "MultiStorage is supported with the position of one field");
    if (removes && strcmp(removes, "false") != 0)
        return refuse_option(options, tn_bytes_of(removes), why);
    options->is_split = true;
    options->split_field = tn_min(strtoul(field, NULL, 10), TN_MOST_COLUMNS);
    options->compression = codec ? tn_pig_codec_of(codec) : NULL;
    return read_delimiter(argument(udf, 3), options, why);
}

static tn_status read_arguments(const tn_pig_udf *udf, bool is_storer,
                                tn_pig_storage_options *options, tn_shown *why) {
    const char *first = argument(udf, 0), *header = argument(udf, 3);
    switch (options->format) {
    case TN_PIG_TEXT:
        if (!strcmp(options->name, "MultiStorage"))
            return read_split_arguments(udf, options, why);
        options->writes_schema = !strcmp(options->name, "PigStorageSchema");
        TN_TRY(read_delimiter(first, options, why));
        return read_text_flags(argument(udf, 1), options, why);
    case TN_PIG_REGEX: return choose_pattern(first, options, why);
    case TN_PIG_CSV:
        options->delimiter = ',';
        options->is_multiline = argument(udf, 1) && tn_same_name(tn_bytes_of(argument(udf, 1)),
                                                                 tn_bytes_of("YES_MULTILINE"));
        options->has_header =
            header &&
            tn_same_name(tn_bytes_of(header),
                         tn_bytes_of(is_storer ? "WRITE_OUTPUT_HEADER" : "SKIP_INPUT_HEADER"));
        return read_delimiter(first, options, why);
    case TN_PIG_JSON:
    case TN_PIG_PARQUET:
        options->writes_schema = options->format == TN_PIG_JSON;
        options->schema = first;
        return TN_OK;
    case TN_PIG_AVRO: return read_avro_arguments(udf, options, why);
    case TN_PIG_ORC: return read_orc_flags(first, options, why);
    default: options->partition = first; return TN_OK;
    }
}

/* On TN_INVALID, `why` says what tenon lacks, and nothing is recorded. */
static tn_status read_options(const tn_pig_udf *udf, bool is_storer,
                              tn_pig_storage_options *options, tn_shown *why) {
    const char *name = udf->name ? udf->name : "PigStorage";
    for (size_t row = 0; row < TN_COUNT(classes); row++) {
        if (!is_class(row, name))
            continue;
        *options =
            (tn_pig_storage_options){classes[row].format, classes[row].name, .delimiter = '\t'};
        if (!(classes[row].uses & (is_storer ? STORES : LOADS)))
            return refuse(why, "%s cannot %s", options->name, is_storer ? "store" : "load");
        return read_arguments(udf, is_storer, options, why);
    }
    if (!strcmp(name, "BinStorage") || !strcmp(name, BUILTIN "BinStorage"))
        return refuse(why, "BinStorage is not supported; OrcStorage keeps types too");
    return refuse(why, "the %s %.100s is Java, which tenon cannot run; use %s",
                  is_storer ? "storer" : "loader", tn_show_bare(tn_bytes_of(name)).text,
                  is_storer ? "PigStorage, JsonStorage or OrcStorage"
                            : "a built-in one, or TextLoader and STREAM");
}

tn_status tn_pig_storage_options_require(tn_context *cx, const tn_pig_udf *udf, bool is_storer,
                                         tn_pig_storage_options *options) {
    tn_shown why;
    return read_options(udf, is_storer, options, &why) == TN_OK ? TN_OK
                                                                : tn_invalid(cx, "%s", why.text);
}

tn_status tn_pig_check_loader(const tn_pig_udf *loader, tn_shown *why) {
    return read_options(loader, false, &(tn_pig_storage_options){0}, why);
}

tn_status tn_pig_check_storer(const tn_pig_udf *storer, tn_shown *why) {
    return read_options(storer, true, &(tn_pig_storage_options){0}, why);
}

tn_status tn_pig_storage_of(tn_arena *arena, const tn_pig_storage_options *options, bool is_open,
                            tn_storage *storage) {
    static const tn_serde serdes[] = {
        [TN_PIG_TEXT] = TN_SERDE_PIG_STORAGE, [TN_PIG_LINES] = TN_SERDE_LINES,
        [TN_PIG_REGEX] = TN_SERDE_LINES,      [TN_PIG_CSV] = TN_SERDE_LINES,
        [TN_PIG_JSON] = TN_SERDE_PIG_JSON,    [TN_PIG_AVRO] = TN_SERDE_AVRO,
        [TN_PIG_ORC] = TN_SERDE_ORC,          [TN_PIG_PARQUET] = TN_SERDE_PARQUET};
    *storage = (tn_storage){serdes[options->format], .has_field_list = is_open};
    if (options->has_header)
        TN_TRY(tn_storage_set(storage, arena, "skip.header.line.count", tn_bytes_of("1")));
    if (options->compression && options->format == TN_PIG_ORC)
        TN_TRY(tn_storage_set(storage, arena, "orc.compress", tn_bytes_of(options->compression)));
    return options->format == TN_PIG_TEXT
               ? tn_storage_set(storage, arena, "field.delim", (tn_bytes){&options->delimiter, 1})
               : TN_OK;
}

tn_status tn_pig_columns_of(tn_arena *arena, const tn_type *schema, tn_schema *columns) {
    *columns = (tn_schema){0};
    tn_column open = {.name = "*"};
    if (!schema) {
        TN_TRY(tn_type_list(arena, TN_PIG_BYTEARRAY, &open.type));
        return tn_schema_add(columns, arena, open);
    }
    for (size_t i = 0; i < schema->field_count; i++) {
        tn_column column = {.name = schema->fields[i].name};
        TN_TRY(tn_pig_complete_type(arena, schema->fields[i].type, (tn_type){0}, &column.type));
        TN_TRY(tn_schema_add(columns, arena, column));
    }
    return TN_OK;
}

const char *tn_pig_plain_path(const char *location) {
    return location + (!strncmp(location, "file://", 7) ? 7
                       : !strncmp(location, "file:", 5) ? 5
                                                        : 0);
}

const char *tn_pig_codec_of(const char *suffix) {
    return !strcmp(suffix, "gz")                             ? "gzip"
           : !strcmp(suffix, "bz2") || !strcmp(suffix, "bz") ? "bzip2"
                                                             : NULL;
}
