/* The writer of `table`. Encoders turn rows into records of text, on all threads, and `render` gets
 * those in the order of the output. Under a limit on the rows shown, an encoder formats only the
 * first and last rows of each batch, and `render` keeps the latest in a ring until the end.
 *
 * A piece is a series of records. Each starts with the number of rows skipped before it, and then
 * has a cell_header and the text for each column. */
#include "base/unicode.h"
#include "data/notation.h"
#include "data/print.h"
#include "format/table.h"
#include "format/table/page.h"

enum { MOST_TAIL_ROWS = 50, LEAST_CELL_BYTES = 64, ABRIDGED_ROW_BYTES = 32 * TN_KIB };

typedef struct {
    uint16_t size;
    uint8_t kind, is_cut;
} cell_header;

typedef struct {
    tn_writer writer;
    const tn_layout *layout;
    size_t head_rows, tail_rows; /* to show; `head_rows` is SIZE_MAX for all */
    size_t cell_bytes;

    tn_table_page *page;
    tn_cell *cells;
    tn_buffer tail[MOST_TAIL_ROWS]; /* a ring of records, by row number */
    uint64_t rows;
    bool has_cut;
} table;

typedef struct {
    tn_encoder encoder;
    const table *table;
    tn_arena *arena;
    tn_buffer scratch;
} table_encoder;

static bool is_number(const tn_value *value) {
    tn_notated notated;
    switch (value->kind) {
    case TN_INTEGER:
    case TN_DECIMAL:
    case TN_WIDE_DECIMAL:
    case TN_DOUBLE:
    case TN_FLOAT:
    case TN_JSON_NUMBER: return true;
    case TN_TEXT:
        tn_notation_parse(tn_trim_spaces(tn_value_bytes(value)), &(tn_notation_rules){0}, &notated);
        return notated.notation < TN_NOTATION_ISO;
    default: return false;
    }
}

/* The text NULL is shown in quotes, and so is any text that would look like that. */
static bool looks_like_null(tn_bytes text) {
    text = tn_trim_spaces(text);
    while (text.size > 2 && text.data[0] == '"' && text.data[text.size - 1] == '"')
        text = tn_trim_spaces((tn_bytes){text.data + 1, text.size - 2});
    return tn_bytes_equal(text, tn_bytes_of("NULL"));
}

static void encode_cell(table_encoder *self, const tn_value *value, tn_buffer *piece) {
    const bool is_null = value->kind == TN_NULL;
    tn_bytes text = is_null ? tn_bytes_of("NULL") : tn_value_text(value, &self->scratch);
    const bool is_cut = text.size > self->table->cell_bytes;
    const char *quote = !is_null && !is_cut && looks_like_null(text) ? "\"" : "";
    const char *last = is_cut ? "…" : quote;
    if (is_cut) {
        text.size = self->table->cell_bytes - 1;
        for (size_t i = 0; i < 3 && ((uint8_t)text.data[text.size] & 0xC0) == 0x80; i++)
            text.size--;
    }
    const cell_header header = {(uint16_t)(strlen(quote) + text.size + strlen(last)),
                                is_null                       ? TN_NULL_CELL
                                : !is_cut && is_number(value) ? TN_NUMBER_CELL
                                                              : TN_TEXT_CELL,
                                is_cut};
    tn_buffer_append(piece, &header, sizeof header);
    tn_buffer_append(piece, quote, strlen(quote));
    tn_buffer_append(piece, text.data, text.size);
    tn_buffer_append(piece, last, strlen(last));
}

/* A row that is not shown must fail the run as any other would. */
static tn_status raise_faults(table_encoder *self, const tn_batch *batch) {
    for (const tn_vector *column = batch->columns; column < batch->columns + batch->width;
         column++) {
        const tn_vector *values = column->encoding == TN_DICTIONARY ? column->entries : column;
        const tn_value *cells;
        if (values->encoding == TN_FLAT && tn_layout_of(values->type) < TN_LAYOUT_LIST)
            continue;
        TN_TRY(tn_vector_cells(column, batch->selection, batch->rows, self->arena, &cells));
        for (size_t row = 0; row < batch->rows; row++)
            if (cells[row].kind == TN_FAULT)
                return tn_raise(self->arena->cx, &cells[row]);
        tn_arena_reset(self->arena);
    }
    return TN_OK;
}

static tn_status encode(tn_encoder *encoder, const tn_batch *batch, size_t *row, tn_buffer *piece) {
    table_encoder *self = TN_OWNER(encoder, table_encoder, encoder);
    const table *t = self->table;
    if (!*row)
        TN_TRY(raise_faults(self, batch));
    for (; *row < batch->rows && piece->size < TN_PIECE_SIZE; ++*row) {
        const size_t left = batch->rows - *row, kept = tn_max(t->tail_rows, 1);
        const uint64_t skipped = *row >= t->head_rows && left > kept ? left - kept : 0;
        tn_buffer_append(piece, &skipped, sizeof skipped);
        *row += skipped;
        for (size_t i = 0; i < batch->width; i++) {
            tn_value value;
            TN_TRY(tn_vector_value(&batch->columns[i], tn_selected(batch->selection, *row),
                                   self->arena, &value));
            encode_cell(self, &value, piece);
        }
        tn_arena_reset(self->arena);
    }
    return tn_check(piece->cx);
}

/* Points `cells` at the first row of `rest`, and gives that row's bytes. */
static tn_bytes take_cells(table *t, tn_bytes *rest, bool *has_cut) {
    const char *start = rest->data;
    for (size_t i = 0; i < t->layout->schema.count; i++) {
        cell_header header;
        memcpy(&header, rest->data, sizeof header);
        t->cells[i] = (tn_cell){{rest->data + sizeof header, header.size}, header.kind};
        *has_cut |= header.is_cut;
        *rest = tn_bytes_after(*rest, sizeof header + header.size);
    }
    return (tn_bytes){start, (size_t)(rest->data - start)};
}

static tn_status render(tn_writer *writer, tn_bytes piece, tn_buffer *out) {
    table *t = TN_OWNER(writer, table, writer);
    for (; piece.size; t->rows++) {
        uint64_t skipped;
        bool has_cut = false;
        memcpy(&skipped, piece.data, sizeof skipped);
        piece = tn_bytes_after(piece, sizeof skipped);
        t->rows += skipped;
        const tn_bytes row = take_cells(t, &piece, &has_cut);
        if (t->rows < t->head_rows) {
            t->has_cut |= has_cut;
            TN_TRY(tn_table_page_add(t->page, t->cells, out));
        } else if (t->tail_rows) {
            tn_buffer *kept = &t->tail[t->rows % t->tail_rows];
            kept->size = 0;
            tn_buffer_append(kept, row.data, row.size);
        }
    }
    return tn_check(out->cx);
}

static tn_status end(tn_writer *writer, tn_buffer *out) {
    table *t = TN_OWNER(writer, table, writer);
    const uint64_t after_head = t->rows - tn_min(t->rows, t->head_rows);
    const uint64_t in_tail = tn_min(after_head, t->tail_rows);
    tn_table_page_skip(t->page, after_head - in_tail);
    for (uint64_t row = t->rows - in_tail; row < t->rows; row++) {
        tn_bytes kept = tn_buffer_view(&t->tail[row % t->tail_rows]);
        take_cells(t, &kept, &t->has_cut);
        TN_TRY(tn_table_page_add(t->page, t->cells, out));
    }
    bool has_cut;
    const uint64_t left_out = tn_table_page_end(t->page, out, &has_cut);
    const bool is_shell = t->layout->screen.is_shell;
    if (left_out)
        tn_notice(out->cx, TN_NOTE, "%s of %s rows are shown; %s shows them all",
                  tn_show_count(t->rows - left_out).text, tn_show_count(t->rows).text,
                  is_shell ? ".maxrows all" : "--max-rows all");
    if (has_cut || t->has_cut)
        tn_notice(out->cx, TN_NOTE, "long values are cut at …; %s shows them whole",
                  is_shell ? ".mode csv" : "--to csv");
    return tn_check(out->cx);
}

static tn_status open_encoder(tn_writer *writer, tn_arena *arena, tn_encoder **encoder) {
    table_encoder *self;
    TN_NEW(self, arena, 1);
    *self = (table_encoder){
        {.encode = encode}, TN_OWNER(writer, table, writer), .arena = tn_arena_child(arena)};
    *encoder = &self->encoder;
    return self->arena ? tn_buffer_init_in(&self->scratch, arena) : TN_FAILED;
}

tn_status tn_table_writer_open(tn_arena *arena, const tn_layout *layout,
                               const tn_write_options *options, tn_writer **writer) {
    (void)options;
    const size_t most = layout->screen.most_rows, count = layout->schema.count;
    table *t;
    TN_NEW(t, arena, 1);
    t->writer = (tn_writer){.end = end,
                            .render = render,
                            .open_encoder = open_encoder,
                            .is_for_terminal = true,
                            .form = TN_ANY_FORM};
    t->layout = layout;
    t->tail_rows = tn_min(most / 2, MOST_TAIL_ROWS);
    t->head_rows = most ? most - t->tail_rows : SIZE_MAX;
    t->cell_bytes = tn_clamp(most ? ABRIDGED_ROW_BYTES / tn_max(count, 1) : SIZE_MAX,
                             LEAST_CELL_BYTES, TN_MOST_CELL_BYTES);
    TN_NEW(t->cells, arena, count);
    for (size_t i = 0; i < t->tail_rows; i++)
        TN_TRY(tn_buffer_init_in(&t->tail[i], arena));
    *writer = &t->writer;
    return tn_table_page_new(arena, layout, &t->page);
}
