#include "io/foreign.h"

#include "base/bytes.h"
#include "io/codecs.h"

#define MAGIC(literal)                                                                             \
    { (literal), sizeof(literal) - 1 }
#define HADOOP_TEXT "pipe it in from `hadoop fs -text`"

enum { LOOKED_AT = 1024, TAR_MAGIC_AT = 257 };

typedef struct {
    const char *what, *advice;
} foreign;

static const foreign hadoop_lzo = {"compressed with Hadoop's LZO codec", HADOOP_TEXT},
                     tar = {"a tar archive", "unpack it"};

static const struct {
    tn_bytes magic;
    foreign kind;
} by_magic[] = {
    {MAGIC("FEA1\0\0\0\0"), {"a Feather file of version 1", "have pyarrow write it as version 2"}},
    {MAGIC("SQLite format 3\0"),
     {"an SQLite database", "give its own path, with the read option `table` or `query`"}},
    {MAGIC("\xd0\xcf\x11\xe0"),
     {"an .xls workbook or an encrypted one", "save it as .xlsx with no password, or as CSV"}},
    {MAGIC("7z\xbc\xaf\x27\x1c"), {"a 7z archive", "unpack it"}},
    {MAGIC("RCF\x01"), {"an RCFile", "have Hive copy it to a table that is STORED AS ORC"}},
    {MAGIC("\x02\x21\x4c\x18"), {"compressed with LZ4", "pipe it in from `lz4 -dc`"}},
    {MAGIC("\xff\x06\0\0sNaPpY"), {"compressed with Snappy", "decompress it"}},
    {MAGIC("\x82SNAPPY\0"), {"compressed with Snappy", "decompress it"}},
    {MAGIC("\x89LZO"), {"compressed with LZO", "pipe it in from `lzop -dc`"}},
    {MAGIC("%PDF-"), {"a PDF document", "save the table as CSV"}},
};

static bool holds(tn_bytes bytes, const char *text) {
    return memmem(bytes.data, bytes.size, text, strlen(text)) != NULL;
}

/* Text may start with the same letters. A columnar file also ends with them, before `spare` more
 * bytes. A pipe cannot show its end, but no text has a NUL, as such a file nearly always does. */
static const struct {
    const char *name, *suffix, *letters;
    tn_bytes start, end;
    size_t spare;
} columnar[] = {
    {"Parquet", ".parquet", "PAR1", MAGIC("PAR1\x15"), MAGIC("\0PAR1"), 0},
    {"Parquet", ".parquet", "PARE", MAGIC("PARE\0"), MAGIC("\0PARE"), 0}, /* encrypted */
    {"ORC", ".orc", "ORC", MAGIC("ORC\x0a\x06"), MAGIC("\x03ORC"), 1},
    {"xlsx", ".xlsx", "PK\x03\x04", MAGIC("PK\x03\x04"), MAGIC(""), 0}, /* or any other zip */
    {"Arrow", ".arrow", "ARROW1", MAGIC("ARROW1\0\0"), MAGIC("\0ARROW1"), 0},
    {"Arrows", ".arrows", "\xff\xff\xff\xff", MAGIC("\xff\xff\xff\xff\0"), MAGIC("\0\0\0\0"), 0},
};

static tn_status ends_with(tn_context *cx, tn_source *source, tn_bytes start, tn_bytes magic,
                           size_t spare, bool *does) {
    const uint64_t size = tn_source_size(source);
    tn_buffer tail;
    tn_buffer_init(&tail, cx);
    tn_status status = TN_OK;
    if (start.size == LOOKED_AT && size != TN_UNKNOWN_SIZE)
        status = tn_source_append_at(source, size - LOOKED_AT, LOOKED_AT, &tail);
    const tn_bytes end = tail.size ? tn_buffer_view(&tail) : start;
    *does = status == TN_OK && end.size >= magic.size + spare &&
            tn_bytes_start_with(tn_bytes_after(end, end.size - magic.size - spare), magic);
    tn_buffer_release(&tail);
    return status;
}

tn_status tn_source_detect_columnar(tn_context *cx, tn_source *source, const char **format) {
    tn_bytes start;
    *format = NULL;
    TN_TRY(tn_source_peek(source, LOOKED_AT, &start));
    for (size_t i = 0; i < TN_COUNT(columnar); i++) {
        if (!tn_bytes_start_with(start, tn_bytes_of(columnar[i].letters)))
            continue;
        bool is_so = memchr(start.data, '\0', start.size) ||
                     tn_bytes_start_with(start, columnar[i].start) ||
                     tn_has_suffix(tn_bytes_of(tn_source_name(source)), columnar[i].suffix);
        if (!is_so)
            TN_TRY(ends_with(cx, source, start, columnar[i].end, columnar[i].spare, &is_so));
        *format = is_so ? columnar[i].name : NULL;
    }
    return TN_OK;
}

static tn_status refuse_as_text(tn_context *cx, tn_source *source, const char *format) {
    return tn_fail(cx, "%s is in the %s format, and not text; `tenon sql` can convert it",
                   tn_source_name(source), strcmp(format, "xlsx") ? format : "zip or xlsx");
}

tn_status tn_source_refuse_columnar(tn_context *cx, tn_source *source) {
    const char *format;
    TN_TRY(tn_source_detect_columnar(cx, source, &format));
    return format ? refuse_as_text(cx, source, format) : TN_OK;
}

/* Hive text whose first field is Obj starts with Avro's magic bytes too. */
tn_status tn_source_require_text(tn_context *cx, tn_source *source) {
    tn_bytes start;
    TN_TRY(tn_source_peek(source, LOOKED_AT, &start));
    if (tn_bytes_start_with(start, tn_bytes_of("Obj\1")) &&
        (holds(start, "avro.") || tn_has_suffix(tn_bytes_of(tn_source_name(source)), ".avro")))
        return refuse_as_text(cx, source, "Avro");
    if (tn_is_sequence_file(tn_source_name(source), start))
        return tn_fail(
            cx,
            "%s is a SequenceFile, and not text; read it with -inputformat "
            "SequenceFileAsTextInputFormat in `stream`, or STORED AS SEQUENCEFILE in `hive`",
            tn_source_name(source));
    return tn_source_refuse_columnar(cx, source);
}

/* The version follows the letters, and then the class of the keys. Hive's separators are the same
 * bytes as the older versions. */
bool tn_is_sequence_file(const char *name, tn_bytes start) {
    enum { LATEST = 6 };
    if (start.size < 4 || !tn_bytes_start_with(start, tn_bytes_of("SEQ")) ||
        (uint8_t)start.data[3] > LATEST)
        return false;
    return start.data[3] == LATEST || holds(start, "org.apache.hadoop.io.") ||
           tn_has_suffix(tn_bytes_of(name), ".seq");
}

static const foreign *detect(const char *name, tn_bytes start) {
    for (size_t i = 0; i < TN_COUNT(by_magic); i++)
        if (tn_bytes_start_with(start, by_magic[i].magic))
            return &by_magic[i].kind;
    if (start.size > TAR_MAGIC_AT && memchr(start.data, '\0', TAR_MAGIC_AT) &&
        tn_bytes_start_with(tn_bytes_after(start, TAR_MAGIC_AT), tn_bytes_of("ustar")))
        return &tar;
    tn_bytes stem = tn_bytes_of(name);
    if (tn_codec_of_path(name))
        stem.size = (size_t)(strrchr(name, '.') - name);
    const bool is_lzo = tn_has_suffix(stem, ".lzo") || tn_has_suffix(stem, ".lzo_deflate");
    return start.size && is_lzo ? &hadoop_lzo : NULL;
}

tn_status tn_source_refuse_foreign(tn_context *cx, tn_source *source) {
    const char *name = tn_source_name(source);
    tn_bytes start;
    const char *format;
    TN_TRY(tn_source_detect_columnar(cx, source, &format));
    TN_TRY(tn_source_peek(source, LOOKED_AT, &start));
    const foreign *kind = format ? NULL : detect(name, start);
    if (!kind)
        return TN_OK;
    return tn_fail(cx, "%s is %s, which tenon does not read; %s", name, kind->what, kind->advice);
}
