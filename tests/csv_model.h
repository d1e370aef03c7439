/* A naive parser of delimited text, and a check that the reader agrees with it. The unit test and
 * the fuzz target share it.
 *
 * Each side notes, for the line that a record starts on, a digest of what became of it. The
 * verdicts on the dialect, the header and the footer are taken as given, from the file in one
 * piece. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/threads.h"
#include "format/csv/cells.h"
#include "format/csv/csv.h"
#include "format/csv/footer.h"
#include "fuzz/support/fuzz.h"

typedef struct {
    tn_bytes text;
    tn_read_options options;
    size_t split_size, batch_rows, threads;
    bool is_stream; /* read in order, as a pipe is */
} csv_trial;

typedef struct {
    uint64_t rows, rejects;
    uint64_t wrong_line; /* the first on which the two differ, or 0 */
} csv_verdict;

enum { NO_ROW, REJECTED, EMPTY_DIGEST };

static uint64_t digest(uint64_t so_far, tn_bytes text) {
    for (size_t i = 0; i < text.size; i++)
        so_far = (so_far ^ (uint8_t)text.data[i]) * 0x100000001b3;
    return so_far * 31 + text.size;
}

/* The model. */

typedef struct {
    const char *at, *end;
    tn_csv_dialect dialect;
    uint64_t line;
    tn_buffer text, span;
} naive_parser;

static bool comes_next(const naive_parser *p, char byte) {
    return p->at < p->end && *p->at == byte;
}

static bool take(naive_parser *p, char byte) {
    bool is_next = comes_next(p, byte);
    p->at += is_next;
    return is_next;
}

/* Leaves the field in `text`, and says whether its quotes were sound. */
static bool parse_field(naive_parser *p) {
    p->text.size = 0;
    bool is_quoted = p->dialect.quote && take(p, p->dialect.quote), is_sound = true;
    while (is_quoted && (!take(p, p->dialect.quote) || comes_next(p, p->dialect.quote))) {
        if (p->at == p->end)
            return false;
        p->line += *p->at == '\r' || (*p->at == '\n' && p->at[-1] != '\r');
        tn_buffer_put(&p->text, *p->at++);
    }
    for (; p->at < p->end && *p->at != p->dialect.separator && *p->at != '\r' && *p->at != '\n';
         p->at++) {
        if (is_quoted)
            is_sound &= tn_is_blank(*p->at);
        else
            tn_buffer_put(&p->text, *p->at);
    }
    return is_sound;
}

static void spell(tn_buffer *out, tn_bytes text, char separator) {
    bool needs_quotes = false;
    for (size_t i = 0; i < text.size; i++)
        needs_quotes |= memchr((char[]){separator, '"', '\r', '\n'}, text.data[i], 4) != NULL;
    tn_buffer_append(out, "\"", needs_quotes);
    for (size_t i = 0; i < text.size; i++) {
        tn_buffer_append(out, "\"", text.data[i] == '"');
        tn_buffer_put(out, text.data[i]);
    }
    tn_buffer_append(out, "\"", needs_quotes);
}

static bool is_empty_surplus(tn_bytes raw, char quote) {
    raw = tn_bytes_trim(raw);
    return !raw.size || (quote && tn_bytes_equal(raw, (tn_bytes){(char[]){quote, quote}, 2}));
}

/* A row's digest covers each field and then, with `has_span`, all but the first as one span. */
static uint64_t parse_record(naive_parser *p, const tn_read_options *options,
                             const tn_csv_head *head, bool has_span) {
    const size_t columns = head->lead + head->schema.count;
    tn_bytes line = {p->at, 0};
    uint64_t row = EMPTY_DIGEST;
    bool is_short = false;
    bool is_good = true, is_bare = true, has_more = true;
    p->span.size = 0;
    for (size_t field = 0; has_more || field < columns; field++) {
        is_short |= !has_more;
        if (field && p->dialect.is_spaced)
            take(p, ' ');
        const char *start = p->at;
        bool is_sound = parse_field(p);
        tn_bytes raw = {start, (size_t)(p->at - start)}, text = tn_buffer_view(&p->text);
        has_more = take(p, p->dialect.separator);
        is_bare &= !tn_bytes_trim(raw).size;
        if (field >= columns) {
            is_good &= is_empty_surplus(raw, p->dialect.quote);
            continue;
        }
        is_good &= is_sound && tn_utf8_prefix(raw) == raw.size;
        if (p->dialect.is_padded &&
            !(p->dialect.quote &&
              tn_bytes_start_with(tn_bytes_trim(raw), (tn_bytes){&p->dialect.quote, 1})))
            text = tn_bytes_trim(text);
        if (tn_read_options_name_null(options, text))
            text.size = 0;
        if (field >= head->lead)
            row = digest(row, text);
        tn_buffer_append(&p->span, &p->dialect.separator, field > 1);
        if (field)
            spell(&p->span, text, p->dialect.separator);
    }
    line.size = (size_t)(p->at - line.data);
    take(p, '\r');
    take(p, '\n');
    p->line++;
    if (is_bare)
        return head->fields == 1 && !head->has_double_cr ? digest(EMPTY_DIGEST, tn_bytes_of(""))
                                                         : NO_ROW;
    if (tn_csv_is_furniture(head, line) ||
        (p->dialect.is_padded && is_short && tn_csv_is_rule(line, p->dialect.separator)))
        return NO_ROW;
    if (!is_good || (is_short && !options->null_padding))
        return REJECTED;
    return has_span ? digest(row, tn_buffer_view(&p->span)) : row;
}

/* The reader. */

typedef struct {
    tn_rejects rejects;
    tn_context *cx;
    tn_reader *reader;
    tn_request request;
    pthread_mutex_t claiming;
    uint64_t *lines;
} reading;

static tn_status note_reject(tn_rejects *rejects, const tn_bad_row *row) {
    TN_OWNER(rejects, reading, rejects)->lines[row->line] += REJECTED;
    return TN_OK;
}

static tn_status read_splits(reading *r, tn_arena *arena) {
    tn_cursor *cursor;
    TN_TRY(r->reader->open_cursor(r->reader, arena, &r->request, &cursor));
    for (const tn_batch *batch = NULL;;) {
        if (!batch) {
            bool found;
            pthread_mutex_lock(&r->claiming);
            tn_status status = cursor->claim(cursor, &found);
            pthread_mutex_unlock(&r->claiming);
            if (status != TN_OK || !found)
                return status;
        }
        TN_TRY(cursor->next(cursor, &batch));
        for (size_t i = 0; batch && i < batch->rows; i++) {
            uint64_t row = EMPTY_DIGEST;
            for (size_t projected = 1; projected < batch->width; projected++) {
                const tn_value *value = &batch->columns[projected].cells[i];
                REQUIRE(value->kind != TN_TEXT || value->size);
                row = digest(row, value->kind ? tn_value_bytes(value) : tn_bytes_of(""));
            }
            r->lines[batch->columns[0].cells[i].integer] += row; /* a row given twice shows too */
        }
    }
}

static tn_status read_on_thread(void *argument, size_t index) {
    (void)index;
    reading *r = argument;
    tn_arena arena;
    tn_arena_init(&arena, r->cx);
    tn_status status = read_splits(r, &arena);
    tn_arena_release(&arena);
    return status;
}

static tn_status open_text(tn_arena *arena, const csv_trial *trial, tn_source **source) {
    int fd = memfd_create("trial", 0);
    REQUIRE(pwrite(fd, trial->text.data, trial->text.size, 0) == (ssize_t)trial->text.size);
    tn_status status = tn_source_open_fd(arena, fd, "trial.csv", NULL, source);
    close(fd);
    TN_TRY(status);
    if (tn_source_codec(*source))
        return tn_fail(arena->cx, "the text starts like a compressed file");
    return trial->is_stream ? tn_source_transcode(arena, "latin1", source) : TN_OK;
}

static bool has_span(const tn_reader *reader) {
    return reader->span_separator && reader->schema.count > 1;
}

static tn_status run_reader(tn_arena *arena, const csv_trial *trial, reading *r) {
    tn_source *source;
    TN_TRY(open_text(arena, trial, &source));
    TN_TRY(tn_csv_reader_open(arena, source, &trial->options, &r->reader));
    size_t columns = r->reader->schema.count;
    tn_scan_column *projection;
    TN_NEW(projection, arena, columns + 2);
    projection[0].kind = TN_SCAN_ORIGIN;
    for (size_t i = 0; i < columns; i++)
        projection[i + 1] = (tn_scan_column){.kind = TN_SCAN_COLUMN, .column = i, .count = 1};
    projection[columns + 1] =
        (tn_scan_column){.kind = TN_SCAN_SPAN, .column = 1, .count = columns - 1};
    r->request = (tn_request){.projection = projection,
                              .projected_count = 1 + columns + has_span(r->reader),
                              .batch_rows = trial->batch_rows,
                              .split_size = trial->split_size,
                              .rejects = trial->options.ignore_errors ? &r->rejects : NULL};
    return tn_threads_run(arena->cx, trial->threads, read_on_thread, r);
}

/* Fails where the reader does, which without `ignore_errors` is at the first bad row. */
static tn_status check_csv(tn_arena *arena, const csv_trial *trial, csv_verdict *verdict) {
    *verdict = (csv_verdict){0};
    reading r = {{note_reject}, arena->cx, .claiming = PTHREAD_MUTEX_INITIALIZER};
    size_t most_lines = trial->text.size + 2;
    TN_NEW(r.lines, arena, most_lines);
    TN_TRY(run_reader(arena, trial, &r));

    tn_source *source;
    tn_csv_head head;
    tn_bytes rest;
    TN_TRY(open_text(arena, trial, &source));
    TN_TRY(tn_csv_sniff(arena, &source, &trial->options, &head));
    TN_TRY(tn_source_peek(source, 8 * trial->text.size + 1, &rest));
    tn_csv_footer footer = {0};
    if (head.schema.count)
        TN_TRY(tn_csv_find_footer(arena, &head, &trial->options, rest, true, &footer));
    rest.size = footer.table_size;
    naive_parser *p;
    TN_NEW(p, arena, 1);
    *p = (naive_parser){rest.data, rest.data + rest.size, head.dialect, .line = head.first_line};
    TN_TRY(tn_buffer_init_in(&p->text, arena));
    TN_TRY(tn_buffer_init_in(&p->span, arena));
    while (head.schema.count && p->at < p->end) {
        uint64_t line = p->line;
        uint64_t row = parse_record(p, &trial->options, &head, has_span(r.reader));
        r.lines[line] -= row;
        verdict->rejects += row == REJECTED;
        verdict->rows += row != REJECTED && row != NO_ROW;
    }
    for (size_t line = most_lines; line-- > 0;)
        if (r.lines[line])
            verdict->wrong_line = line;
    return tn_check(arena->cx);
}
