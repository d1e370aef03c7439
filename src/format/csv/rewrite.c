#include "format/csv/rewrite.h"

#include "format/csv/advice.h"
#include "format/csv/cells.h"
#include "format/csv/classify.h"
#include "io/filter.h"

#define WINDOW (64 * TN_KIB)

typedef struct {
    tn_filter base;
    tn_source *input;
    const tn_read_options *options;
    tn_bytes delim, comment; /* of the input; either may be empty */
    char quote, escape;      /* of the input; either may be 0 */
    tn_csv_dialect output;
    bool is_special[UINT8_MAX + 1]; /* the bytes that may end an unquoted field, or need work */

    const char *at, *end; /* in the input's window */
    uint64_t line;        /* of the window's start */
    tn_buffer field, out;
    size_t pulled; /* of `out` */
} rewriter;

static char quote_of(const tn_read_options *options) {
    return options->has_quote ? options->quote : '"';
}

static char escape_of(const tn_read_options *options) {
    return options->escape == quote_of(options) ? 0 : options->escape;
}

static bool replaces_separator(const tn_read_options *options) {
    return options->long_delim || options->splits_at_blanks || options->width_count;
}

bool tn_csv_needs_rewriting(const tn_read_options *options) {
    return replaces_separator(options) || escape_of(options) || options->comment;
}

char tn_csv_named_separator(const tn_read_options *options) {
    return replaces_separator(options) ? ',' : options->delim;
}

static bool is_line_end(char byte) {
    return byte == '\n' || byte == '\r';
}

void tn_csv_mask(const tn_read_options *options, tn_bytes text, tn_buffer *masked) {
    tn_bytes comment = tn_bytes_of(options->comment ? options->comment : "");
    const char quote = quote_of(options), escape = escape_of(options);
    bool is_quoted = false;
    for (size_t at = 0; at < text.size; at++) {
        if (!is_quoted && comment.size && tn_bytes_start_with(tn_bytes_after(text, at), comment))
            while (at + 1 < text.size && !is_line_end(text.data[at]))
                at++;
        char byte = text.data[at];
        if (escape && byte == escape) {
            at++;
            byte = 'x';
        }
        is_quoted ^= quote && byte == quote;
        tn_buffer_put(masked, byte);
    }
}

static bool sees(const rewriter *r, tn_bytes text) {
    return text.size && tn_bytes_start_with((tn_bytes){r->at, (size_t)(r->end - r->at)}, text);
}

static bool sees_blank(const rewriter *r) {
    return r->at < r->end && (*r->at == ' ' || *r->at == '\t');
}

static void skip_blanks(rewriter *r) {
    while (sees_blank(r))
        r->at++;
}

static bool sees_line_end(const rewriter *r) {
    return r->at == r->end || is_line_end(*r->at);
}

static bool sees_record_end(const rewriter *r) {
    return sees_line_end(r) || sees(r, r->comment);
}

static bool sees_field_end(const rewriter *r) {
    return sees_record_end(r) || (r->options->splits_at_blanks ? sees_blank(r) : sees(r, r->delim));
}

static void put_field(rewriter *r, tn_bytes text, bool needs_quotes) {
    const char quote = r->output.quote;
    for (size_t i = 0; i < text.size; i++)
        needs_quotes |= text.data[i] == r->output.separator || text.data[i] == quote ||
                        is_line_end(text.data[i]);
    if (!needs_quotes) {
        tn_buffer_append(&r->out, text.data, text.size);
        return;
    }
    tn_buffer_put(&r->out, quote);
    for (size_t i = 0; i < text.size; i++) {
        tn_buffer_append(&r->out, &quote, text.data[i] == quote);
        tn_buffer_put(&r->out, text.data[i]);
    }
    tn_buffer_put(&r->out, quote);
}

/* Consumes an escape and the byte after it, and returns the byte that they stand for. Before an
 * ordinary byte the escape is itself text, as in `C:\data` and in `\N`. */
static char take_escaped(rewriter *r, bool is_quoted) {
    if (++r->at == r->end)
        return r->escape;
    char byte = *r->at;
    bool is_structural = byte == r->escape || (r->quote && byte == r->quote) || byte == '\n' ||
                         (!is_quoted && sees_field_end(r));
    if (is_structural)
        return *r->at++;
    /* The tab-separated dumps of MySQL and PostgreSQL write control characters as C does. */
    bool is_dump = r->output.separator == '\t' && !is_quoted;
    if (!is_dump || (byte != 't' && byte != '0' && byte != 'n' && byte != 'r'))
        return r->escape;
    r->at++;
    return byte == 't' ? '\t' : byte == 'n' ? '\n' : byte == 'r' ? '\r' : '\0';
}

/* Malformed quotes are copied as they are, for the reader to reject. */
static void copy_quoted(rewriter *r) {
    tn_buffer_put(&r->out, *r->at++);
    while (r->at < r->end) {
        const char *start = r->at;
        while (r->at < r->end && *r->at != r->quote && (*r->at != r->escape || !r->escape))
            r->at++;
        tn_buffer_append(&r->out, start, (size_t)(r->at - start));
        if (r->at == r->end)
            return;
        if (*r->at == r->quote && (++r->at == r->end || *r->at != r->quote)) {
            tn_buffer_put(&r->out, r->quote);
            break;
        }
        char byte = *r->at == r->quote ? *r->at++ : take_escaped(r, true);
        tn_buffer_append(&r->out, &byte, byte == r->quote);
        tn_buffer_put(&r->out, byte);
    }
    while (!sees_field_end(r))
        tn_buffer_put(&r->out, *r->at++);
}

static void copy_unquoted(rewriter *r) {
    tn_buffer *field = &r->field;
    bool has_escape = false;
    for (field->size = 0;;) {
        const char *start = r->at;
        while (r->at < r->end && !r->is_special[(uint8_t)*r->at])
            r->at++;
        tn_buffer_append(field, start, (size_t)(r->at - start));
        if (sees_field_end(r))
            break;
        start = r->at;
        tn_buffer_put(field, r->escape && *r->at == r->escape ? take_escaped(r, false) : *r->at++);
        has_escape |= r->at - start > 1;
    }
    while (sees(r, r->comment) && field->size && tn_is_blank(field->data[field->size - 1]))
        field->size--;
    /* Quotes keep `\\N` apart from the NULL `\N`, and `\#` from a comment. */
    put_field(r, tn_buffer_view(field), has_escape);
}

static void split_at_separators(rewriter *r) {
    const bool at_blanks = r->options->splits_at_blanks;
    if (at_blanks) {
        skip_blanks(r);
        if (sees(r, tn_bytes_of("# "))) { /* which starts a header, and is not a column */
            tn_buffer_put(&r->out, *r->at++);
            skip_blanks(r);
        }
    }
    for (bool is_first = true;; is_first = false) {
        if (r->quote && !is_first && sees(r, (tn_bytes){(char[]){' ', r->quote}, 2}))
            tn_buffer_put(&r->out, *r->at++);
        if (r->quote && sees(r, (tn_bytes){&r->quote, 1}))
            copy_quoted(r);
        else
            copy_unquoted(r);
        if (at_blanks)
            skip_blanks(r);
        if (sees_record_end(r))
            return;
        r->at += r->delim.size;
        tn_buffer_put(&r->out, r->output.separator);
    }
}

/* Widths count characters. Text past the last width becomes one more field. */
static void split_at_widths(rewriter *r) {
    const tn_read_options *options = r->options;
    for (size_t i = 0; i <= options->width_count; i++) {
        const char *start = r->at;
        bool is_surplus = i == options->width_count;
        for (size_t left = is_surplus ? SIZE_MAX : options->widths[i]; left && !sees_record_end(r);
             left--)
            do
                r->at++;
            while (r->at < r->end && (*r->at & 0xC0) == 0x80);
        tn_bytes text = tn_bytes_trim((tn_bytes){start, (size_t)(r->at - start)});
        tn_buffer_append(&r->out, &r->output.separator, i && (text.size || !is_surplus));
        put_field(r, text, false);
    }
}

static const char *find_line_end(const char *at, const char *end) {
    while (at < end && !is_line_end(*at))
        at++;
    return at;
}

/* Whether a line is a row count, which would not be recognised once it is split. */
static bool sees_row_count(const rewriter *r) {
    return (r->options->splits_at_blanks || r->options->width_count) &&
           tn_csv_is_row_count((tn_bytes){r->at, (size_t)(find_line_end(r->at, r->end) - r->at)},
                               r->output.separator);
}

/* Returns whether the record had a line end within the window. */
static bool rewrite_record(rewriter *r) {
    const char *start = r->at;
    while (sees_blank(r) && !sees(r, r->delim))
        r->at++;
    if (sees(r, r->comment)) {
        tn_buffer_append(&r->out, r->comment.data, r->comment.size);
    } else if (sees_line_end(r) || sees_row_count(r)) {
        r->at = find_line_end(r->at, r->end);
        tn_buffer_append(&r->out, start, (size_t)(r->at - start));
    } else {
        r->at = start;
        (r->options->width_count ? split_at_widths : split_at_separators)(r);
    }
    r->at = find_line_end(r->at, r->end);
    if (r->at == r->end)
        return false;
    size_t size = 1 + sees(r, tn_bytes_of("\r\n"));
    tn_buffer_append(&r->out, r->at, size);
    r->at += size;
    return r->at < r->end || r->at[-1] == '\n';
}

/* Rewrites the whole records of one window. Leaves `out` empty only at the end of the input. */
static tn_status refill(rewriter *r) {
    tn_context *cx = r->out.cx;
    r->out.size = r->pulled = 0;
    for (size_t window = WINDOW, limit = tn_record_limit(cx);; window = tn_min(4 * window, limit)) {
        tn_bytes text;
        TN_TRY(tn_source_peek(r->input, window, &text));
        r->at = text.data;
        r->end = text.data + text.size;
        size_t taken = 0, given = 0;
        while (r->at < r->end && (rewrite_record(r) || text.size < window)) {
            taken = (size_t)(r->at - text.data);
            given = r->out.size;
        }
        r->out.size = given;
        r->line += tn_count_line_ends(text.data, taken);
        tn_source_skip(r->input, taken);
        if (taken || text.size < window)
            return tn_check(cx);
        if (window == limit)
            return tn_csv_refuse_overlong(cx, tn_source_name(r->input), r->line, r->options);
    }
}

static tn_status pull(tn_filter *filter, char *into, size_t size, size_t *got) {
    rewriter *r = TN_OWNER(filter, rewriter, base);
    for (*got = 0; *got < size;) {
        if (r->pulled == r->out.size)
            TN_TRY(refill(r));
        if (!r->out.size)
            break;
        size_t moved = tn_min(r->out.size - r->pulled, size - *got);
        memcpy(into + *got, r->out.data + r->pulled, moved);
        r->pulled += moved;
        *got += moved;
    }
    return TN_OK;
}

tn_status tn_csv_rewrite(tn_arena *arena, const tn_read_options *options, uint64_t line,
                         tn_csv_dialect *dialect, tn_source **source) {
    rewriter *r;
    TN_NEW(r, arena, 1);
    *r = (rewriter){.base = {.pull = pull,
                             .codec = tn_source_codec(*source),
                             .codec_memory = tn_source_codec_memory(*source)},
                    .input = *source,
                    .options = options,
                    .delim = tn_bytes_of(options->long_delim ? options->long_delim : ""),
                    .comment = tn_bytes_of(options->comment ? options->comment : ""),
                    .quote = options->width_count ? 0 : dialect->quote,
                    .escape = escape_of(options),
                    .line = line};
    dialect->quote = r->quote ? r->quote : '"';
    r->output = *dialect;
    if (!replaces_separator(options))
        r->delim = (tn_bytes){&r->output.separator, 1};
    const char specials[] = {'\n', '\r', ' ', '\t', r->escape, *r->delim.data, *r->comment.data};
    for (size_t i = 0; i < sizeof specials; i++)
        r->is_special[(uint8_t)specials[i]] = true;
    TN_TRY(tn_buffer_init_in(&r->field, arena));
    TN_TRY(tn_buffer_init_in(&r->out, arena));
    return tn_source_wrap(arena, &r->base, source);
}
