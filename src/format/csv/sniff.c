#include "format/csv/sniff.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "format/csv/sample.h"

/* The sample grows to the second size to hold a few lines, and past it only to hold one. */
#define FIRST_WINDOW (32 * TN_KIB)
#define WIDE_WINDOW (512 * TN_KIB)
enum { FEW_LINES = 8 };

typedef struct {
    tn_context *cx;
    tn_source *source;
    const tn_read_options *options;
    char separator; /* 0 unless the user or the file names it */
    tn_csv_sample sample;
} sniffer;

static tn_status peek(sniffer *s, size_t window) {
    TN_TRY(tn_source_peek(s->source, window, &s->sample.text));
    s->sample.is_whole = s->sample.text.size < window;
    return TN_OK;
}

/* The sample's text must not be used again before a peek. */
static void consume(sniffer *s, size_t size) {
    s->sample.first_line = tn_csv_sample_line_at(&s->sample, size);
    tn_source_skip(s->source, size);
}

/* The size of the first line with its line end, or of all the text. */
static size_t line_size(tn_bytes text) {
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '\n' || text.data[i] == '\r')
            return i + 1 + tn_bytes_start_with(tn_bytes_after(text, i), tn_bytes_of("\r\n"));
    return text.size;
}

static tn_status drop_bom(sniffer *s) {
    TN_TRY(peek(s, FIRST_WINDOW));
    tn_bytes text = s->sample.text, bom = tn_bytes_of(TN_CSV_BOM);
    if (tn_bytes_start_with(text, tn_bytes_of("\xFF\xFE")) ||
        tn_bytes_start_with(text, tn_bytes_of("\xFE\xFF")) ||
        memchr(text.data, '\0', tn_min(text.size, 2)))
        return tn_fail(s->cx, "%s is not UTF-8 text; name its encoding, as in encoding=utf-16",
                       s->sample.file);
    size_t size = 0;
    while (tn_bytes_start_with(tn_bytes_after(text, size), bom)) /* each save may add one */
        size += bom.size;
    consume(s, size);
    return TN_OK;
}

/* Excel's `sep=;`, which a later save may have quoted, or padded with separators. */
static tn_status take_sep_line(sniffer *s) {
    TN_TRY(peek(s, FIRST_WINDOW / 2));
    tn_bytes line = {s->sample.text.data, line_size(s->sample.text)};
    tn_bytes rest = tn_bytes_after(line, line.size && line.data[0] == '"');
    if (rest.size < 5 || strncasecmp(rest.data, "sep=", 4) != 0)
        return TN_OK;
    char separator = rest.data[4];
    if ((signed char)separator <= 0 || strchr("\"\r\n", separator))
        return TN_OK;
    for (size_t i = 5; i < rest.size; i++)
        if (rest.data[i] != separator && !strchr("\",; \r\n", rest.data[i]))
            return TN_OK;
    if (!s->separator)
        s->separator = separator;
    consume(s, line.size);
    return TN_OK;
}

/* `skip` counts lines as an editor does, so a quote in a title cannot mislead it. */
static tn_status skip_lines(sniffer *s, size_t last) {
    while (s->sample.first_line <= last) {
        TN_TRY(peek(s, FIRST_WINDOW));
        tn_bytes text = s->sample.text;
        if (!text.size)
            break;
        if (!s->sample.is_whole && text.data[text.size - 1] == '\r')
            text.size--; /* its LF may be yet to come */
        size_t size = 0;
        for (uint64_t line = s->sample.first_line; line <= last && size < text.size; line++)
            size += line_size(tn_bytes_after(text, size));
        consume(s, size);
    }
    return TN_OK;
}

static tn_status take_sample(sniffer *s, tn_csv_doubt *doubt) {
    char quote = s->options->has_quote ? s->options->quote : '"';
    size_t limit = tn_record_limit(s->cx), most = limit + sizeof "\r\n";
    for (size_t window = FIRST_WINDOW;; window = tn_min(4 * window, most)) {
        TN_TRY(peek(s, window));
        *doubt = tn_csv_choose_dialect(&s->sample, s->separator, quote);
        if (s->sample.is_whole || s->sample.count >= (window < WIDE_WINDOW ? FEW_LINES : 1))
            return TN_OK;
        if (window == most)
            return tn_fail(s->cx,
                           "%s, line %" PRIu64 ": a record is over the limit of %s (a sixteenth of "
                           "--memory, and at most 256 MB); raise --memory, or set quote= if a "
                           "stray quote runs on",
                           s->sample.file, s->sample.first_line, tn_show_size(limit).text);
    }
}

static tn_status report_doubt(const sniffer *s, tn_csv_doubt doubt) {
    if (!doubt.rival)
        return TN_OK;
    tn_shown chosen = tn_show((tn_bytes){&s->sample.dialect.separator, 1});
    tn_shown rival = tn_show((tn_bytes){&doubt.rival, 1});
    if (!doubt.is_settled)
        return tn_fail(s->cx, "%s: cannot tell whether %s or %s separates the fields; set delim",
                       s->sample.file, chosen.text, rival.text);
    tn_notice(s->cx, TN_NOTE, "%s: took %s as the separator; set delim if it is %s", s->sample.file,
              chosen.text, rival.text);
    return TN_OK;
}

static tn_status count_titles(const sniffer *s, size_t *count) {
    const tn_csv_sample *sample = &s->sample;
    *count = 0;
    if (!s->options->has_skip)
        TN_TRY(tn_csv_count_titles(s->cx, sample, s->options, count));
    if (*count) {
        uint64_t line = tn_csv_sample_line_at(sample, sample->lines[*count].start);
        tn_bytes title = {sample->text.data + sample->lines[0].start, sample->lines[0].size};
        tn_notice(s->cx, TN_NOTE,
                  "%s: skipped %s: the table starts at line %" PRIu64 " (set skip to change that)",
                  sample->file, tn_show(title).text, line);
    }
    return TN_OK;
}

/* Consumes what lies above the table, and cuts the sample again as the table's first line says. */
static tn_status advance_to_table(sniffer *s) {
    tn_csv_sample *sample = &s->sample;
    size_t titles;
    TN_TRY(count_titles(s, &titles));
    tn_csv_dialect dialect = sample->dialect;
    dialect.is_spaced = dialect.separator != ' ';
    for (size_t i = titles; i < (s->options->no_header ? sample->count : titles + 1); i++)
        dialect.is_spaced &= sample->lines[i].is_spaced;

    /* With no header, the empty rows at the top are the reader's to judge: `""` is a NULL. */
    size_t start = titles || !s->options->no_header ? sample->lines[titles].start : 0;
    if (!start && dialect.is_spaced == sample->dialect.is_spaced)
        return TN_OK;
    size_t rest = sample->text.size - start;
    consume(s, start);
    TN_TRY(tn_source_peek(s->source, rest, &sample->text));
    tn_csv_sample_cut(sample, dialect);
    if (!sample->count)
        return tn_fail(s->cx,
                       "%s, line %" PRIu64
                       ": a quote does not close; set quote= if quotes are plain text",
                       sample->file, sample->first_line);
    return TN_OK;
}

static size_t widest_line(const tn_csv_sample *sample) {
    size_t widest = 0;
    for (size_t i = 0; i < sample->count; i++)
        widest = tn_max(widest, sample->lines[i].fields);
    return widest;
}

/* The first row's, unless it is itself the odd one out. */
static size_t width_without_header(const sniffer *s) {
    const tn_csv_sample *sample = &s->sample;
    if (s->options->null_padding)
        return widest_line(sample);
    size_t first = sample->lines[0].fields, fitting = 0;
    for (size_t i = 0; i < sample->count; i++)
        fitting += sample->lines[i].used <= first && first <= sample->lines[i].fields;
    return 2 * fitting > sample->count ? first : tn_csv_sample_width(sample, 1);
}

static tn_status count_columns(const sniffer *s, size_t *columns) {
    const tn_csv_sample *sample = &s->sample;
    const tn_read_options *options = s->options;
    *columns = options->no_header ? width_without_header(s)
                                  : sample->lines[0].fields - sample->lines[0].ends_in_separator;
    if (options->name_count > widest_line(sample) && !options->null_padding)
        return tn_fail(s->cx,
                       "%s has %zu columns, but names lists %zu; set null_padding=true to fill "
                       "the rest with NULL",
                       sample->file, *columns, options->name_count);
    *columns = tn_max(*columns, options->name_count);
    if (*columns > TN_MOST_COLUMNS)
        return tn_fail(s->cx, "%s, line %" PRIu64 ": %s columns are over the limit of %s",
                       sample->file, sample->first_line, tn_show_count(*columns).text,
                       tn_show_count(TN_MOST_COLUMNS).text);
    return TN_OK;
}

static tn_status read_name(const sniffer *s, tn_arena *arena, tn_csv_fields *walk, size_t column,
                           const char **name) {
    const tn_csv_sample *sample = &s->sample;
    tn_bytes raw = tn_csv_fields_next(walk), text;
    const char *fault = NULL;
    if (tn_utf8_prefix(raw) < raw.size || memchr(raw.data, '\0', raw.size))
        fault = "is not UTF-8 text; name the encoding, as in encoding=latin1 or encoding=utf-16le";
    else if (!tn_csv_field_is_sound(&sample->dialect, raw))
        fault = "has a quote that does not close at its end; set quote= if quotes are plain text";
    if (fault)
        return tn_fail(s->cx, "%s, line %" PRIu64 ", column %zu: the name %s %s", sample->file,
                       sample->first_line, column + 1, tn_show(raw).text, fault);

    TN_TRY(tn_csv_field_text(&sample->dialect, raw, arena, &text));
    if (tn_bytes_trim(text).size)
        *name = tn_arena_copy(arena, text);
    return *name ? TN_OK : TN_FAILED;
}

/* A column is named by `names`, or else by the header, or else by its number. */
static tn_status name_columns(const sniffer *s, tn_arena *arena, size_t count, size_t in_header,
                              tn_schema *schema) {
    tn_csv_fields walk;
    tn_csv_fields_init(&walk, &s->sample.dialect, s->sample.text);
    for (size_t i = 0; i < count; i++) {
        char numbered[24];
        snprintf(numbered, sizeof numbered, "c%zu", i + 1);
        tn_column column = {numbered, {.kind = TN_TEXT}, s->options->spelling};
        if (i < in_header)
            TN_TRY(read_name(s, arena, &walk, i, &column.name));
        if (i < s->options->name_count)
            column.name = s->options->names[i];
        TN_TRY(tn_schema_add(schema, arena, column));
    }
    return TN_OK;
}

static tn_status describe_table(sniffer *s, tn_arena *arena, tn_csv_head *head) {
    TN_TRY(advance_to_table(s));
    const tn_csv_line *first = &s->sample.lines[0];
    size_t columns, in_header = s->options->no_header ? 0 : first->fields;
    TN_TRY(count_columns(s, &columns));
    TN_TRY(name_columns(s, arena, columns, in_header, &head->schema));
    head->fields = tn_max(columns, in_header);
    if (in_header) {
        head->header = (tn_bytes){s->sample.text.data, first->size};
        head->header.data = tn_arena_copy(arena, head->header);
        consume(s, first->next);
    }
    return head->header.data ? TN_OK : TN_FAILED;
}

/* The sample has no cell with anything in it. With no header, `""` still makes a row of NULLs. */
static tn_status describe_empty(sniffer *s, tn_arena *arena, tn_csv_head *head) {
    const tn_csv_sample *sample = &s->sample;
    const char *quote = memchr(sample->text.data, sample->dialect.quote, sample->text.size);
    head->fields = s->options->name_count;
    if (quote && s->options->no_header) {
        size_t fields = 1;
        tn_bytes row = tn_bytes_after(sample->text, (size_t)(quote - sample->text.data));
        for (size_t i = line_size(row); i-- > 0;)
            fields += row.data[i] == sample->dialect.separator;
        head->fields = tn_max(head->fields, fields);
    }
    TN_TRY(name_columns(s, arena, head->fields, 0, &head->schema));
    if (!s->options->no_header)
        consume(s, sample->text.size);
    return TN_OK;
}

tn_status tn_csv_sniff(tn_arena *arena, tn_source *source, const tn_read_options *options,
                       tn_csv_head *head) {
    sniffer s = {arena->cx, source, options, options->delim,
                 .sample = {.file = tn_source_name(source), .first_line = 1}};
    *head = (tn_csv_head){.header = tn_bytes_of("")};
    tn_csv_doubt doubt;
    TN_TRY(drop_bom(&s));
    TN_TRY(take_sep_line(&s));
    TN_TRY(skip_lines(&s, options->has_skip ? options->skip : 0));
    TN_TRY(take_sample(&s, &doubt));
    TN_TRY(report_doubt(&s, doubt));
    TN_TRY(s.sample.count ? describe_table(&s, arena, head) : describe_empty(&s, arena, head));
    head->dialect = s.sample.dialect;
    head->first_line = s.sample.first_line;
    return TN_OK;
}
