/* Block sampling: pieces from all over a text file are copied end to end into a file in memory,
 * which the ordinary reader then scans. A piece is cut at line breaks, so a quoted line break can
 * spoil some rows, and those are skipped. Of a compressed file only the start is sampled. */
#include "format/dataset/statistics.h"

#include <sys/mman.h>

#include "format/arrow/table.h"
#include "format/dataset/state.h"
#include "io/archive.h"

enum { MOST_FILES = 4, PIECES = 16, PIECE_BYTES_PER_COLUMN = 256, GUESSED_VALUE_BYTES = 8 };

/* The size that a pipe is assumed to have. */
#define PIPE_BYTES 1e12

typedef struct {
    const tn_dataset *dataset;
    const size_t *columns;
    size_t count;
    tn_arena *scratch; /* in a context of its own, so that a failure only ends the sample */

    double rows, bytes; /* of all that was looked at; bytes as tn_dataset_estimate counts them */
    size_t pieces, kept_rows;
    size_t most_rows, lines; /* of the file in hand */
    tn_column_sample *samples;
    tn_column_summary *summaries;
    double *value_bytes; /* by the footers */
} sampler;

static tn_status read_footer(sampler *s, tn_dataset *twin, size_t number) {
    tn_open_file *file;
    TN_TRY(tn_open_file_new(twin, number, NULL, &file));
    tn_reader *reader = file->reader;
    size_t *own = tn_arena_zeroed(s->scratch, s->count, sizeof *own);
    tn_status status = own ? TN_OK : TN_FAILED;
    if (own && reader && reader->row_count) {
        for (size_t c = 0; c < s->count; c++) {
            own[c] = tn_schema_find(&reader->schema, twin->schema.columns[s->columns[c]].name);
            if (own[c] != TN_NO_COLUMN)
                s->value_bytes[c] =
                    (double)reader->column_sizes[own[c]].bytes / (double)reader->row_count;
        }
        s->rows += (double)reader->row_count;
        s->bytes += (double)tn_member_estimate(&twin->members[number]);
        if (reader->summarize)
            status = reader->summarize(reader, own, s->count, s->scratch, s->summaries);
    }
    tn_open_file_leave(file);
    return status;
}

/* Appends the whole lines of a range. */
static tn_status append_lines(tn_source *source, uint64_t offset, size_t size, tn_buffer *text) {
    const size_t old_size = text->size;
    TN_TRY(tn_source_append_at(source, offset, size, text));
    char *start = text->data + old_size, *end = text->data + text->size;
    char *first = offset ? memchr(start, '\n', (size_t)(end - start)) : NULL;
    const char *last = memrchr(start, '\n', (size_t)(end - start));
    if (!last) {
        text->size = offset ? old_size : text->size;
        return TN_OK;
    }
    first = first ? first + 1 : start;
    memmove(start, first, (size_t)(last + 1 - first));
    text->size = old_size + (size_t)(last + 1 - first);
    return TN_OK;
}

/* The header and the first block of a binary format, or nothing if it cannot be cut. */
static tn_status copy_first_block(sampler *s, tn_dataset *twin, size_t number, tn_buffer *text) {
    enum { MOST_BYTES = 1 << 20 };
    tn_open_file *file;
    TN_TRY(tn_open_file_new(twin, number, NULL, &file));
    tn_cutter *cutter = file->reader ? file->reader->cutter : NULL;
    uint64_t end = cutter ? cutter->first.offset + 1 : 0;
    tn_status status = cutter ? cutter->guess(cutter, text, &end) : TN_OK;
    text->size = 0;
    if (status == TN_OK && cutter && end <= MOST_BYTES)
        status = tn_source_append_at(file->source, 0, end, text);
    tn_open_file_leave(file);
    s->pieces++;
    return status;
}

static tn_status copy_pieces(sampler *s, tn_dataset_member *member, size_t pieces,
                             tn_buffer *text) {
    const size_t size =
        tn_clamp(s->dataset->schema.count * PIECE_BYTES_PER_COLUMN, TN_KIB, 32 * TN_KIB);
    tn_source *source;
    TN_TRY(tn_source_open_entry(s->scratch, member->listed, &member->version, NULL, &source));
    const uint64_t file_size = tn_source_size(source);
    if (file_size == TN_UNKNOWN_SIZE || file_size <= pieces * size) {
        tn_bytes start;
        TN_TRY(tn_source_peek(source, pieces * size, &start));
        tn_buffer_append(text, start.data, start.size);
        s->pieces++;
        return tn_check(s->scratch->cx);
    }
    for (size_t i = 0; i < pieces; i++)
        TN_TRY(append_lines(source, (file_size - size) / (pieces - 1) * i, size, text));
    s->pieces += pieces;
    return TN_OK;
}

/* Of too many lines, each batch gives a share, so that the end of the file is seen too. */
static tn_status keep_batch(sampler *s, const tn_batch *batch, size_t most_rows) {
    const size_t share = batch->rows * s->most_rows / tn_max(s->lines, s->most_rows);
    const size_t rows = tn_min(tn_max(share, 1), most_rows - s->kept_rows);
    for (size_t c = 0; c < s->count; c++) {
        const tn_value *cells;
        TN_TRY(tn_vector_cells(&batch->columns[c], NULL, rows, s->scratch, &cells));
        for (size_t row = 0; row < rows; row++)
            tn_column_sample_add(&s->samples[c], &cells[row]);
    }
    s->kept_rows += rows;
    return TN_OK;
}

/* Scans the twin's one member. */
static tn_status scan_copy(sampler *s, tn_dataset *twin, size_t *rows) {
    enum { BATCH_ROWS = 128 };
    const size_t most_rows = tn_min(s->kept_rows + s->most_rows, TN_MOST_SAMPLED_ROWS);
    tn_scan_column *projection;
    tn_scan *scan;
    tn_scan_cursor *cursor;
    TN_NEW(projection, s->scratch, s->count);
    for (size_t c = 0; c < s->count; c++)
        projection[c] =
            (tn_scan_column){.kind = TN_SCAN_COLUMN, .column = s->columns[c], .count = 1};
    const tn_request request = {projection, s->count, BATCH_ROWS, .split_size = 32 * TN_KIB};
    TN_TRY(tn_scan_new(s->scratch, twin, &request, NULL, 1, &scan));
    TN_TRY(tn_scan_cursor_new(s->scratch, scan, &cursor));
    for (;;) {
        uint64_t number;
        bool found;
        TN_TRY(tn_scan_claim(cursor, &number, &found));
        if (!found)
            return TN_OK;
        for (const tn_batch *batch;;) {
            TN_TRY(tn_scan_next(cursor, &batch));
            if (!batch)
                break;
            *rows += batch->rows;
            TN_TRY(keep_batch(s, batch, most_rows));
        }
    }
}

static tn_status scan_text(sampler *s, tn_dataset *twin, size_t number, tn_bytes text,
                           size_t *rows) {
    tn_file *copy;
    TN_NEW(copy, s->scratch, 1);
    *copy = (tn_file){.cx = s->scratch->cx,
                      .name = "a sample",
                      .fd = memfd_create("tenon-sample", MFD_CLOEXEC),
                      .is_regular = true,
                      .size = text.size};
    if (copy->fd < 0)
        return TN_FAILED;
    TN_TRY(tn_arena_defer(s->scratch, tn_file_release, copy));
    TN_TRY(tn_file_write_at(copy, 0, text.data, text.size));
    twin->members += number;
    twin->member_count = 1;
    twin->members->copy = copy;
    twin->options.ignore_errors = true;
    return scan_copy(s, twin, rows);
}

static size_t count_line_breaks(tn_bytes text) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == '\n';
    return count;
}

static tn_status sample_rows(sampler *s, tn_dataset *twin, size_t number, size_t pieces) {
    tn_dataset_member *member = &twin->members[number];
    const bool is_binary = member->format->is_binary;
    const double scale = (double)tn_member_estimate(member) / (double)member->listed->size;
    tn_buffer *text;
    TN_NEW(text, s->scratch, 1);
    TN_TRY(tn_buffer_init_in(text, s->scratch));
    TN_TRY(is_binary ? copy_first_block(s, twin, number, text)
                     : copy_pieces(s, member, pieces, text));
    size_t rows = 0;
    s->lines = is_binary ? 0 : count_line_breaks(tn_buffer_view(text));
    const tn_status status = scan_text(s, twin, number, tn_buffer_view(text), &rows);
    if (!is_binary && (status != TN_OK || twin->counters.rejected))
        rows = tn_max(rows, s->lines);
    s->rows += (double)rows;
    s->bytes += !rows ? 0 : (double)text->size * (is_binary ? scale : 1);
    return status;
}

/* Its rows are in memory, and its reader counts them as a footer would. */
static tn_status sample_arrow_table(sampler *s, const tn_dataset_member *member) {
    const tn_arrow_table *table = tn_arrow_table_find(s->scratch->cx, member->listed->path);
    for (size_t piece = 0; piece < PIECES; piece++, s->pieces++) {
        for (size_t c = 0; c < s->count; c++) {
            tn_vector vector;
            const tn_value *cells;
            TN_TRY(tn_arrow_table_sample(table, s->columns[c], piece, PIECES, s->most_rows / PIECES,
                                         s->scratch, &vector));
            TN_TRY(tn_vector_cells(&vector, NULL, vector.count, s->scratch, &cells));
            for (size_t row = 0; row < vector.count; row++)
                tn_column_sample_add(&s->samples[c], &cells[row]);
            s->kept_rows += c + 1 == s->count ? vector.count : 0;
        }
    }
    return TN_OK;
}

/* As the only member, it has the dataset's columns in their order. */
static bool is_arrow_table(const tn_dataset *dataset) {
    return dataset->listing.count == 1 && dataset->members->format == &tn_arrow_stream_format;
}

static tn_status sample_members(sampler *s) {
    const size_t members = s->dataset->member_count, files = tn_min(members, MOST_FILES);
    for (size_t i = 0; i < files; i++) {
        const size_t number = i ? i * (members - 1) / (files - 1) : 0;
        const tn_dataset_member *member = &s->dataset->members[number];
        if (!member->format || !member->listed->size)
            continue;
        tn_dataset *twin;
        TN_TRY(tn_dataset_twin(s->dataset, s->scratch, &twin));
        s->most_rows = TN_MOST_SAMPLED_ROWS / files;
        TN_TRY(tn_member_is_columnar(member) ? read_footer(s, twin, number)
                                             : sample_rows(s, twin, number, PIECES / files));
    }
    return members && is_arrow_table(s->dataset) ? sample_arrow_table(s, s->dataset->members)
                                                 : TN_OK;
}

tn_status tn_dataset_guess_statistics(const tn_dataset *dataset, size_t count, tn_arena *arena,
                                      tn_table_statistics *table) {
    const uint64_t size = tn_dataset_estimate(dataset);
    table->rows = (size == TN_UNKNOWN_SIZE ? PIPE_BYTES : (double)size) /
                  (double)(GUESSED_VALUE_BYTES * tn_max(dataset->schema.count, 1));
    TN_NEW(table->columns, arena, count);
    for (size_t c = 0; c < count; c++)
        table->columns[c] = tn_statistics_of_summary(&(tn_column_summary){0}, table->rows);
    return TN_OK;
}

static void conclude(const sampler *s, tn_table_statistics *table) {
    const tn_dataset *dataset = s->dataset;
    table->rows = s->rows * ((double)tn_dataset_estimate(dataset) / s->bytes);
    for (size_t c = 0; c < s->count; c++) {
        tn_column_statistics *column = &table->columns[c];
        *column = s->kept_rows ? tn_statistics_of_sample(&s->samples[c], s->pieces, table->rows)
                               : tn_statistics_of_summary(&s->summaries[c], table->rows);
        if (!s->kept_rows && s->value_bytes[c] > 0)
            column->bytes = s->value_bytes[c];
        if (dataset->facts[s->columns[c]].partition != TN_NO_COLUMN)
            *column = (tn_column_statistics){.distinct = (double)dataset->member_count,
                                             .bytes = column->bytes,
                                             .is_partition = true};
    }
}

static tn_status gather(sampler *s, tn_arena *arena, tn_table_statistics *table) {
    TN_NEW(s->samples, arena, s->count);
    TN_NEW(s->summaries, arena, s->count);
    TN_NEW(s->value_bytes, arena, s->count);
    bool has_rows = is_arrow_table(s->dataset);
    for (size_t i = 0; i < s->dataset->member_count; i++)
        has_rows |= !tn_member_is_columnar(&s->dataset->members[i]);
    for (size_t c = 0; has_rows && c < s->count; c++)
        if (!(s->samples[c].ranks = tn_arena_alloc(arena, TN_MOST_SAMPLED_ROWS * sizeof(double))))
            return TN_FAILED;
    tn_context cx;
    tn_context_init(&cx, arena->cx->memory);
    cx.site = arena->cx->site;
    tn_arena scratch;
    tn_arena_init(&scratch, &cx);
    s->scratch = &scratch;
    (void)!sample_members(s);
    s->scratch = NULL;
    tn_arena_release(&scratch);
    tn_context_release(&cx);
    if (s->bytes > 0)
        conclude(s, table);
    return TN_OK;
}

static void keep_real(tn_journal *journal, double *real) {
    uint64_t bits;
    memcpy(&bits, real, sizeof bits);
    TN_KEEP(journal, bits);
    memcpy(real, &bits, sizeof bits);
}

static tn_status keep_column(tn_journal *journal, tn_arena *arena, tn_column_statistics *column) {
    double *const reals[] = {&column->distinct,      &column->least_distinct,
                             &column->null_fraction, &column->bytes,
                             &column->min,           &column->max};
    for (size_t i = 0; i < TN_COUNT(reals); i++)
        keep_real(journal, reals[i]);
    TN_KEEP(journal, column->has_range);
    TN_KEEP(journal, column->is_integral);
    TN_KEEP(journal, column->is_partition);
    column->sample_size = tn_journal_index(journal, column->sample_size, TN_MOST_SAMPLED_ROWS + 1);
    if (tn_journal_replays(journal))
        TN_NEW(column->sample, arena, column->sample_size);
    for (size_t i = 0; i < column->sample_size; i++)
        keep_real(journal, (double *)&column->sample[i]);
    return tn_check(arena->cx);
}

tn_status tn_dataset_statistics(const tn_dataset *dataset, const size_t *columns, size_t count,
                                tn_arena *arena, tn_table_statistics *table) {
    tn_journal *journal = arena->cx->journal;
    TN_TRY(tn_dataset_guess_statistics(dataset, count, arena, table));
    if (!tn_journal_replays(journal) && tn_dataset_is_repeatable(dataset))
        TN_TRY(gather(&(sampler){dataset, columns, .count = count}, arena, table));
    if (!journal)
        return TN_OK;
    keep_real(journal, &table->rows);
    for (size_t c = 0; c < count; c++)
        TN_TRY(keep_column(journal, arena, &table->columns[c]));
    return tn_check(arena->cx);
}
