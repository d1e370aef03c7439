/* Moves past the titles, and names the columns from the header. */
#include <inttypes.h>
#include <stdio.h>

#include "format/csv/advice.h"
#include "format/csv/cells.h"
#include "format/csv/sheet.h"
#include "format/csv/sniffer.h"

static tn_status skip_titles(tn_csv_sniffer *s, size_t *count) {
    const tn_csv_sample *sample = &s->sample;
    *count = 0;
    if (!s->options->has_skip)
        TN_TRY(tn_csv_count_titles(s->cx, sample, count));
    if (*count)
        tn_csv_remember_title(s, tn_csv_sample_line(sample, 0));
    if (*s->title.text)
        tn_notice(s->cx, TN_NOTE,
                  "%s: skipped %s: the table starts at line %" PRIu64 " (set skip to change that)",
                  sample->file, s->title.text,
                  tn_csv_sample_line_at(sample, sample->lines[*count].start));
    return TN_OK;
}

/* sqlcmd draws as many dashes as each name has letters, however few that is. */
static bool underlines(tn_bytes line, tn_bytes header, char separator) {
    bool is_alike = line.size == header.size && line.size > 1;
    for (size_t i = 0; is_alike && i < line.size; i++)
        is_alike = line.data[i] == (header.data[i] == separator ? separator : '-');
    return is_alike;
}

/* The line of dashes under the header at `top`, with its line end; or else nothing. */
static tn_bytes find_rule(const tn_csv_sniffer *s, size_t top) {
    const tn_csv_sample *sample = &s->sample;
    const char separator = sample->dialect.separator;
    tn_bytes rule = tn_bytes_after(sample->text, sample->lines[top].next);
    rule.size = tn_csv_line_size(rule);
    tn_bytes line = tn_csv_without_line_end(rule);
    bool is_markdown = line.size > 2 && line.data[0] == '|' &&
                       strspn(line.data, "|-: ") >= line.size && memchr(line.data, '-', line.size);
    bool is_rule = tn_csv_is_rule(line, separator) || is_markdown ||
                   underlines(line, tn_csv_sample_line(sample, top), separator);
    rule.size *= is_rule && !s->options->no_header && !s->options->is_verbatim;
    return rule;
}

/* Consumes what lies above the table, and cuts the sample again as the table's first line says. */
static tn_status advance_to_table(tn_csv_sniffer *s) {
    tn_csv_sample *sample = &s->sample;
    size_t titles;
    TN_TRY(skip_titles(s, &titles));
    tn_csv_dialect dialect = sample->dialect;
    dialect.is_spaced = dialect.separator != ' ' && !s->options->is_verbatim;
    for (size_t i = titles; i < (s->options->no_header ? sample->count : titles + 1); i++)
        dialect.is_spaced &= sample->lines[i].is_spaced;
    tn_bytes rule = find_rule(s, titles);
    dialect.is_padded = rule.size;
    if (memchr(rule.data, '+', rule.size) && !s->options->has_quote)
        dialect.quote = 0; /* the clients that draw such a rule quote nothing */

    /* With no header, the empty rows at the top are the reader's to judge: `""` is a NULL. */
    size_t start = titles || !s->options->no_header ? sample->lines[titles].start : 0;
    if (!start && dialect.is_spaced == sample->dialect.is_spaced && !dialect.is_padded)
        return TN_OK;
    size_t rest = sample->text.size - start;
    tn_csv_consume(s, start);
    TN_TRY(tn_source_peek(s->source, rest, &sample->text));
    tn_csv_sample_cut(sample, dialect);
    if (!sample->count)
        return tn_fail(
            s->cx, "%s, line %" PRIu64 ": a quote does not close; if quotes are plain text, use %s",
            sample->file, sample->first_line, tn_read_options_advice(s->options, "quote", "").text);
    return TN_OK;
}

static size_t widest_line(const tn_csv_sample *sample) {
    size_t widest = 0;
    for (size_t i = 0; i < sample->count; i++)
        widest = tn_max(widest, sample->lines[i].fields);
    return widest;
}

/* The first row's, unless it is itself the odd one out. */
static size_t width_without_header(const tn_csv_sniffer *s) {
    const tn_csv_sample *sample = &s->sample;
    if (s->options->null_padding)
        return widest_line(sample);
    size_t first = sample->lines[0].fields, fitting = 0;
    for (size_t i = 0; i < sample->count; i++)
        fitting += sample->lines[i].used <= first && first <= sample->lines[i].fields;
    return 2 * fitting > sample->count ? first : tn_csv_sample_width(sample, 1);
}

static tn_status count_columns(const tn_csv_sniffer *s, size_t lead, size_t *columns) {
    const tn_csv_sample *sample = &s->sample;
    const tn_read_options *options = s->options;
    *columns = options->no_header
                   ? width_without_header(s)
                   : sample->lines[0].fields - sample->lines[0].ends_in_separator - lead;
    if (options->name_count > widest_line(sample) && !options->null_padding)
        return tn_fail(s->cx,
                       "%s has %zu columns, but names lists %zu; use %s to fill the rest with NULL",
                       sample->file, *columns, options->name_count,
                       tn_read_options_advice(options, "null_padding", "true").text);
    *columns = tn_max(*columns, options->name_count);
    if (*columns > TN_MOST_COLUMNS)
        return tn_fail(s->cx, "%s, line %" PRIu64 ": %s columns are over the limit of %s",
                       sample->file, sample->first_line, tn_show_count(*columns).text,
                       tn_show_count(TN_MOST_COLUMNS).text);
    return TN_OK;
}

static tn_status read_name(const tn_csv_sniffer *s, tn_arena *arena, tn_csv_fields *walk,
                           size_t column, const char **name) {
    const tn_csv_sample *sample = &s->sample;
    tn_bytes raw = tn_csv_fields_next(walk), text;
    bool is_binary = tn_utf8_prefix(raw) < raw.size || memchr(raw.data, '\0', raw.size);
    if (is_binary || !tn_csv_field_is_sound(&sample->dialect, raw))
        return tn_fail(s->cx, "%s, line %" PRIu64 ", column %zu: the name %s %s %s", sample->file,
                       sample->first_line, column + 1, tn_show(raw).text,
                       is_binary ? "is not UTF-8 text; name the encoding, as with"
                                 : "has a quote that does not close at its end; if quotes are "
                                   "plain text, use",
                       is_binary
                           ? tn_csv_advise_encoding(s->options, tn_csv_sample_line(sample, 0)).text
                           : tn_read_options_advice(s->options, "quote", "").text);
    if (sample->dialect.is_padded)
        raw = tn_csv_unpad(&sample->dialect, raw);
    TN_TRY(tn_csv_field_text(&sample->dialect, raw, arena, &text));
    const tn_csv_sheet *sheet = s->options->as_sheet;
    if (sheet && text.size) {
        tn_value value = tn_value_of_bytes(TN_TEXT, text);
        TN_TRY(sheet->decode(sheet, raw, sample->first_line, column, arena, &value));
        text = value.kind ? tn_value_bytes(&value) : tn_bytes_of("");
    }
    if (tn_bytes_trim(text).size)
        *name = tn_arena_copy(arena, text);
    return *name ? TN_OK : TN_FAILED;
}

/* A column is named by `names`, or else by the header, or else by its number. */
static tn_status name_columns(const tn_csv_sniffer *s, tn_arena *arena, size_t count,
                              size_t in_header, tn_csv_head *head) {
    tn_csv_fields walk;
    tn_csv_fields_init(&walk, &s->sample.dialect, s->sample.text);
    if (head->lead)
        tn_csv_fields_next(&walk);
    for (size_t i = 0; i < count; i++) {
        char numbered[24];
        snprintf(numbered, sizeof numbered, "c%zu", i + 1);
        tn_column column = {.name = numbered, .type.kind = TN_TEXT};
        if (i < in_header)
            TN_TRY(read_name(s, arena, &walk, i, &column.name));
        if (i < s->options->name_count)
            column.name = s->options->names[i];
        TN_TRY(tn_schema_add(&head->schema, arena, column));
    }
    return TN_OK;
}

static tn_status keep(tn_arena *arena, tn_bytes text, tn_bytes *copy) {
    *copy = (tn_bytes){tn_arena_copy(arena, text), text.size};
    return copy->data ? TN_OK : TN_FAILED;
}

/* The parts of a concatenated file may come from programs that quote differently. */
static tn_status requote_header(const tn_csv_sniffer *s, tn_arena *arena, tn_csv_head *head) {
    const tn_csv_dialect *dialect = &s->sample.dialect;
    const tn_bytes header = head->header;
    if (!dialect->quote)
        return TN_OK;
    const bool has_quotes = memchr(header.data, dialect->quote, header.size);
    char *start = tn_arena_alloc(arena, header.size + 2 * head->fields), *out = start;
    if (!start)
        return TN_FAILED;
    out = mempcpy(out, &dialect->quote, !has_quotes);
    for (const char *at = header.data; at < header.data + header.size; at++) {
        bool is_cut = !has_quotes && *at == dialect->separator;
        out = mempcpy(out, &dialect->quote, is_cut);
        if (*at != dialect->quote)
            *out++ = *at;
        out = mempcpy(out, &dialect->quote, is_cut);
    }
    out = mempcpy(out, &dialect->quote, !has_quotes);
    head->requoted = (tn_bytes){start, (size_t)(out - start)};
    return TN_OK;
}

static tn_status take_header(tn_csv_sniffer *s, tn_arena *arena, tn_csv_head *head) {
    const tn_csv_sample *sample = &s->sample;
    tn_bytes rule = find_rule(s, 0);
    TN_TRY(keep(arena, tn_csv_sample_line(sample, 0), &head->header));
    TN_TRY(keep(arena, tn_csv_without_line_end(rule), &head->rule));
    TN_TRY(requote_header(s, arena, head));
    if (rule.size)
        tn_notice(s->cx, TN_NOTE, "%s: skipped the rule of dashes under the header", sample->file);
    else
        TN_TRY(tn_csv_check_header(s->cx, sample));
    tn_csv_consume(s, sample->lines[0].next + rule.size);
    return TN_OK;
}

static tn_status describe_table(tn_csv_sniffer *s, tn_arena *arena, tn_csv_head *head) {
    TN_TRY(advance_to_table(s));
    const tn_csv_sample *sample = &s->sample;
    const tn_csv_line *first = &sample->lines[0];
    head->lead = sample->dialect.is_padded && sample->dialect.separator == '|' &&
                 first->ends_in_separator && first->fields > 2 && sample->text.data[0] == '|';
    head->has_double_cr = tn_bytes_start_with(
        tn_bytes_after(sample->text, first->start + first->size), tn_bytes_of("\r\r\n"));
    size_t columns, in_header = s->options->no_header ? 0 : first->fields - head->lead;
    TN_TRY(count_columns(s, head->lead, &columns));
    TN_TRY(name_columns(s, arena, columns, in_header, head));
    head->fields = head->lead + tn_max(columns, in_header);
    return in_header ? take_header(s, arena, head) : TN_OK;
}

/* The sample has no cell with anything in it. With no header, `""` still makes a row of NULLs. */
static tn_status describe_empty(tn_csv_sniffer *s, tn_arena *arena, tn_csv_head *head) {
    const tn_csv_sample *sample = &s->sample;
    const char *quote = memchr(sample->text.data, sample->dialect.quote, sample->text.size);
    head->fields = s->options->name_count;
    if (quote && s->options->no_header) {
        size_t fields = 1;
        tn_bytes row = tn_bytes_after(sample->text, (size_t)(quote - sample->text.data));
        for (size_t i = tn_csv_line_size(row); i-- > 0;)
            fields += row.data[i] == sample->dialect.separator;
        head->fields = tn_max(head->fields, fields);
    }
    TN_TRY(name_columns(s, arena, head->fields, 0, head));
    if (!s->options->no_header)
        tn_csv_consume(s, sample->text.size);
    return TN_OK;
}

tn_status tn_csv_describe_head(tn_csv_sniffer *s, tn_arena *arena, tn_csv_head *head) {
    return s->sample.count ? describe_table(s, arena, head) : describe_empty(s, arena, head);
}

bool tn_csv_repeats_header(const tn_csv_head *head, tn_bytes line) {
    if (tn_bytes_start_with(line, tn_bytes_of(TN_CSV_BOM))) /* as where files were concatenated */
        line = tn_bytes_after(line, strlen(TN_CSV_BOM));
    return line.size &&
           (tn_bytes_equal(line, head->header) || tn_bytes_equal(line, head->requoted));
}

bool tn_csv_is_furniture(const tn_csv_head *head, tn_bytes line) {
    return line.size && (tn_bytes_equal(line, head->comment) || tn_bytes_equal(line, head->rule) ||
                         (head->schema.count > 1 && tn_csv_repeats_header(head, line)));
}
