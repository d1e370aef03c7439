#include "format/csv/sniff.h"

#include <inttypes.h>
#include <strings.h>

#include "format/csv/advice.h"
#include "format/csv/footer.h"
#include "format/csv/rewrite.h"
#include "format/csv/sniffer.h"

/* The sample grows to the second size to hold a few lines, and past it only to hold one. */
#define FIRST_WINDOW (32 * TN_KIB)
#define WIDE_WINDOW (512 * TN_KIB)
enum { FEW_LINES = 8 };

static tn_status peek(tn_csv_sniffer *s, size_t window) {
    TN_TRY(tn_source_peek(s->source, window, &s->sample.text));
    s->sample.is_whole = s->sample.text.size < window;
    return TN_OK;
}

static tn_status drop_bom(tn_csv_sniffer *s) {
    TN_TRY(peek(s, FIRST_WINDOW));
    tn_bytes text = s->sample.text, bom = tn_bytes_of(TN_CSV_BOM);
    if (tn_bytes_start_with(text, tn_bytes_of("\xFF\xFE")) ||
        tn_bytes_start_with(text, tn_bytes_of("\xFE\xFF")) ||
        memchr(text.data, '\0', tn_min(text.size, 2)))
        return tn_fail(s->cx, "%s is not UTF-8 text; name its encoding, as with %s", s->sample.file,
                       tn_csv_advise_encoding(s->options, text).text);
    size_t size = 0;
    while (tn_bytes_start_with(tn_bytes_after(text, size), bom)) /* each save may add one */
        size += bom.size;
    tn_csv_consume(s, size);
    return TN_OK;
}

/* Excel's `sep=;`, which a later save may have quoted, or padded with separators. */
static tn_status take_sep_line(tn_csv_sniffer *s) {
    TN_TRY(peek(s, FIRST_WINDOW / 2));
    tn_bytes line = {s->sample.text.data, tn_csv_line_size(s->sample.text)};
    tn_bytes rest = tn_bytes_after(line, line.size && line.data[0] == '"');
    if (s->options->is_verbatim || rest.size < 5 || strncasecmp(rest.data, "sep=", 4) != 0)
        return TN_OK;
    char separator = rest.data[4];
    if ((signed char)separator <= 0 || strchr("\"\r\n", separator))
        return TN_OK;
    for (size_t i = 5; i < rest.size; i++)
        if (rest.data[i] != separator && !strchr("\",; \r\n", rest.data[i]))
            return TN_OK;
    if (!s->separator)
        s->separator = separator;
    tn_csv_consume(s, line.size);
    return TN_OK;
}

/* `skip` counts lines as an editor does, so a quote in a title cannot mislead it. */
static tn_status skip_lines(tn_csv_sniffer *s, size_t last) {
    while (s->sample.first_line <= last) {
        TN_TRY(peek(s, FIRST_WINDOW));
        tn_bytes text = s->sample.text;
        if (!text.size)
            break;
        if (!s->sample.is_whole && text.data[text.size - 1] == '\r')
            text.size--; /* its LF may be yet to come */
        size_t size = 0;
        for (uint64_t line = s->sample.first_line; line <= last && size < text.size; line++)
            size += tn_csv_line_size(tn_bytes_after(text, size));
        tn_csv_consume(s, size);
    }
    return TN_OK;
}

/* The sample starts `offset` bytes into the source. */
static tn_status take_sample(tn_csv_sniffer *s, size_t offset, tn_csv_ambiguity *ambiguity) {
    size_t most = tn_record_limit(s->cx) + sizeof "\r\n";
    for (size_t window = FIRST_WINDOW;; window = tn_min(4 * window, most)) {
        TN_TRY(peek(s, offset + window));
        s->sample.text = tn_bytes_after(s->sample.text, offset);
        if (s->sample.is_whole && s->options->skip_footer)
            s->sample.text.size = tn_csv_size_above_footer(s->sample.text, s->options->skip_footer);
        *ambiguity = tn_csv_choose_dialect(&s->sample, s->separator, s->quote);
        if (s->sample.is_whole || s->sample.count >= (window < WIDE_WINDOW ? FEW_LINES : 1))
            return TN_OK;
        if (window == most)
            return tn_csv_refuse_overlong(s->cx, s->sample.file, s->sample.first_line, s->options);
    }
}

static tn_status report_ambiguity(const tn_csv_sniffer *s, tn_csv_ambiguity ambiguity) {
    if (!ambiguity.rival)
        return TN_OK;
    const char chosen[] = {s->sample.dialect.separator, 0}, rival[] = {ambiguity.rival, 0};
    tn_shown advice = tn_read_options_advice(s->options, "delim", rival);
    if (!ambiguity.is_settled)
        return tn_fail(s->cx, "%s: cannot tell whether %s or %s separates the fields; use %s or %s",
                       s->sample.file, tn_show(tn_bytes_of(chosen)).text,
                       tn_show(tn_bytes_of(rival)).text,
                       tn_read_options_advice(s->options, "delim", chosen).text, advice.text);
    tn_notice(s->cx, TN_NOTE, "%s: took %s as the separator; if it is %s, use %s", s->sample.file,
              tn_show(tn_bytes_of(chosen)).text, tn_show(tn_bytes_of(rival)).text, advice.text);
    return TN_OK;
}

static tn_status detect_masked_separator(tn_csv_sniffer *s, tn_arena *arena) {
    tn_buffer *masked;
    TN_NEW(masked, arena, 1);
    TN_TRY(tn_buffer_init_in(masked, arena));
    tn_csv_ambiguity ambiguity;
    for (size_t window = FIRST_WINDOW;; window *= 4) {
        TN_TRY(peek(s, window));
        masked->size = 0;
        tn_csv_mask(s->options, s->sample.text, masked);
        TN_TRY(tn_check(s->cx));
        s->sample.text = tn_buffer_view(masked);
        ambiguity = tn_csv_choose_dialect(&s->sample, 0, s->quote);
        if (s->sample.is_whole || s->sample.count >= FEW_LINES ||
            4 * window > tn_record_limit(s->cx))
            break;
    }
    tn_buffer_release(masked);
    s->separator = s->sample.dialect.separator;
    return report_ambiguity(s, ambiguity);
}

static tn_status start_rewriting(tn_csv_sniffer *s, tn_arena *arena) {
    if (!s->separator)
        TN_TRY(detect_masked_separator(s, arena));
    tn_csv_dialect dialect = {.separator = s->separator, .quote = s->quote};
    TN_TRY(tn_csv_rewrite(arena, s->options, s->sample.first_line, &dialect, &s->source));
    s->quote = dialect.quote;
    return TN_OK;
}

/* The line that starts `offset` bytes into the source, with its line end. */
static tn_status peek_line(tn_csv_sniffer *s, size_t offset, tn_bytes *line) {
    for (size_t window = 4 * TN_KIB;; window *= 4) {
        TN_TRY(peek(s, offset + window));
        *line = tn_bytes_after(s->sample.text, offset);
        line->size = tn_csv_line_size(*line);
        if (line->size < window || window > tn_record_limit(s->cx))
            return TN_OK;
    }
}

/* Consumes all but the last of the `#` lines at the top, and gives the size of that one. They are
 * taken as plain lines, so a quote or a separator in them means nothing. */
static tn_status skip_to_last_comment(tn_csv_sniffer *s, size_t *size) {
    *size = 0;
    for (size_t offset = 0;;) {
        tn_bytes line;
        TN_TRY(peek_line(s, offset, &line));
        if (line.size && !tn_csv_without_line_end(line).size && offset < FIRST_WINDOW) {
            offset += line.size;
            continue;
        }
        if (!tn_csv_starts_comment(line, s->options))
            return TN_OK;
        if (*size)
            tn_csv_remember_title(s,
                                  tn_csv_without_line_end((tn_bytes){s->sample.text.data, *size}));
        tn_csv_consume(s, offset);
        offset = *size = line.size;
    }
}

static tn_status skip_comments(tn_csv_sniffer *s) {
    size_t size;
    TN_TRY(skip_to_last_comment(s, &size));
    if (!size)
        return TN_OK;
    tn_csv_ambiguity ambiguity;
    TN_TRY(take_sample(s, size, &ambiguity));
    tn_bytes last = tn_csv_without_line_end((tn_bytes){s->sample.text.data - size, size});
    tn_csv_comment_role role = tn_csv_judge_last_comment(&s->sample, last);
    const uint64_t line = s->sample.first_line;
    if (role == TN_CSV_EITHER)
        return tn_fail(s->cx,
                       "%s, line %" PRIu64 ": cannot tell whether %s is the header or a comment; "
                       "use %s if it is the header, or %s",
                       s->sample.file, line, tn_show(last).text,
                       tn_csv_advise_count(s->options, "skip", line - 1).text,
                       tn_csv_advise_count(s->options, "skip", line).text);
    if (role == TN_CSV_COMMENT) {
        tn_csv_remember_title(s, last);
        s->sample.text.data = last.data;
        tn_csv_consume(s, size);
    }
    return TN_OK;
}

tn_status tn_csv_sniff(tn_arena *arena, tn_source **source, const tn_read_options *options,
                       tn_csv_head *head) {
    tn_csv_sniffer s = {
        arena->cx,
        *source,
        options,
        tn_csv_named_separator(options),
        options->has_quote ? options->quote : '"',
        .sample = {.file = tn_source_name(*source), .options = options, .first_line = 1}};
    const tn_bytes none = tn_bytes_of("");
    *head = (tn_csv_head){.header = none,
                          .requoted = none,
                          .rule = none,
                          .comment = options->comment ? tn_bytes_of(options->comment) : none};
    tn_csv_ambiguity ambiguity;
    TN_TRY(drop_bom(&s));
    TN_TRY(take_sep_line(&s));
    TN_TRY(skip_lines(&s, options->has_skip ? options->skip : 0));
    if (tn_csv_needs_rewriting(options))
        TN_TRY(start_rewriting(&s, arena));
    if (!options->has_skip && !(options->comment && *options->comment == '#'))
        TN_TRY(skip_comments(&s));
    TN_TRY(take_sample(&s, 0, &ambiguity));
    TN_TRY(report_ambiguity(&s, ambiguity));
    TN_TRY(tn_csv_describe_head(&s, arena, head));
    head->dialect = s.sample.dialect;
    head->first_line = s.sample.first_line;
    *source = s.source;
    return TN_OK;
}
