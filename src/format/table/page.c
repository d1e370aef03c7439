/* Rows are held back a page at a time, to learn how wide their columns are. Columns only widen, and
 * the header is repeated when they do. To fit a screen, the widest texts are cut. Where that would
 * leave too little of them even with narrow gaps, a long result is divided into panels of columns,
 * and otherwise each row is written as a list of its fields, which wrap. No column is ever left
 * out. */
#include "format/table/page.h"

#include <stdio.h>

#include "base/glyph.h"

#define FAINT "\x1b[2m"
#define PLAIN "\x1b[m"

enum {
    PAGE_ROWS = 1000,
    LEAST_CUT_WIDTH = 12,
    LEAST_SCREEN_WIDTH = 16,
    MOST_LABEL_WIDTH = 32,  /* names longer than this do not widen a list of fields */
    MOST_KEPT_WIDTH = 1024, /* of a line, for its columns to stay as wide on the next page */
    GAP_WIDTH = 3,
    MOST_PANELS = 4,
    PANEL_CUT_WIDTH = 24,
};

typedef struct {
    tn_bytes name;
    size_t wanted; /* the width of its widest cell, or of its name */
    size_t least;  /* the width of its widest number */
    size_t width;  /* as last drawn */
    bool has_number, has_text;
} column;

struct tn_table_page {
    const tn_layout *layout;
    size_t screen_width; /* or SIZE_MAX */
    column *columns;
    size_t count;
    size_t first, end; /* the columns that are being drawn */
    bool is_tight;     /* no spaces stand around the rules between columns */

    tn_arena *arena; /* of the rows */
    tn_cell *rows[PAGE_ROWS];
    size_t row_count, bytes;
    size_t gap_at; /* the row that `gap` rows were left out before */
    uint64_t gap;

    uint64_t rows_passed, rows_left_out;
    bool shows_header, has_cut;
};

static void put(tn_buffer *out, const char *text) {
    tn_buffer_append(out, text, strlen(text));
}

static void repeat(tn_buffer *out, const char *text, size_t times) {
    while (times--)
        put(out, text);
}

static size_t width_of(tn_bytes text) {
    return tn_glyph_width(text, TN_MOST_CELL_BYTES);
}

static bool is_numeric(const column *c) {
    return c->has_number && !c->has_text;
}

/* Moves what fits in `room` cells from `text` to `out`, and returns how many are left over. */
static size_t put_start(tn_bytes *text, size_t room, tn_buffer *out) {
    for (tn_bytes rest = *text; rest.size; *text = rest) {
        const tn_glyph glyph = tn_glyph_take(&rest);
        if (glyph.width > room)
            break;
        tn_buffer_append(out, glyph.text, glyph.size);
        room -= glyph.width;
    }
    return room;
}

/* The same for a text that is cut if it does not fit. `style` may be NULL. */
static size_t put_text(tn_table_page *t, tn_bytes text, const char *style, size_t room,
                       tn_buffer *out) {
    const bool is_cut = width_of(text) > room, is_styled = style && text.size;
    put(out, is_styled ? style : "");
    room = put_start(&text, room - is_cut, out);
    put(out, is_cut ? "…" : "");
    put(out, is_styled ? PLAIN : "");
    t->has_cut |= is_cut;
    return room;
}

static const char *if_coloured(const tn_table_page *t, const char *style) {
    return t->layout->screen.has_colour ? style : NULL;
}

static const char *style_of(const tn_table_page *t, size_t number, const tn_cell *cell) {
    static const char *const colours[] = {[TN_RED] = "\x1b[31m", [TN_GREEN] = "\x1b[32m"};
    if (cell->kind == TN_NULL_CELL)
        return if_coloured(t, FAINT);
    return t->layout->colours ? colours[t->layout->colours[number]] : NULL;
}

static void end_line(tn_buffer *out) {
    while (out->size && out->data[out->size - 1] == ' ')
        out->size--;
    tn_buffer_put(out, '\n');
}

/* With no cells, the names. */
static void draw_line(tn_table_page *t, const tn_cell *cells, tn_buffer *out) {
    for (size_t i = t->first; i < t->end; i++) {
        const column *c = &t->columns[i];
        const tn_bytes text = cells ? cells[i].text : c->name;
        const size_t indent = is_numeric(c) ? c->width - tn_min(width_of(text), c->width) : 0;
        const char *style = cells ? style_of(t, i, &cells[i]) : NULL;
        put(out, i == t->first ? "" : t->is_tight ? "│" : " │ ");
        repeat(out, " ", indent);
        repeat(out, " ", put_text(t, text, style, c->width - indent, out));
    }
    end_line(out);
}

static void draw_header(tn_table_page *t, tn_buffer *out) {
    put(out, t->rows_passed || t->first ? "\n" : "");
    draw_line(t, NULL, out);
    for (size_t i = t->first; i < t->end; i++) {
        put(out, i == t->first ? "" : t->is_tight ? "┼" : "─┼─");
        repeat(out, "─", t->columns[i].width);
    }
    end_line(out);
    t->shows_header = true;
}

static void draw_remark(tn_table_page *t, const char *mark, uint64_t number, const char *rest,
                        tn_buffer *out) {
    char text[sizeof(tn_shown) * 2];
    snprintf(text, sizeof text, "%s %s%s", mark, tn_show_count(number).text, rest);
    put_text(t, tn_bytes_of(text), if_coloured(t, FAINT), t->screen_width, out);
    end_line(out);
}

static void draw_gap(tn_table_page *t, uint64_t rows, tn_buffer *out) {
    draw_remark(t, "⋮", rows, rows == 1 ? " more row" : " more rows", out);
    t->rows_left_out += rows;
    t->rows_passed += rows;
}

static void draw_as_list(tn_table_page *t, const tn_cell *cells, size_t label_width,
                         tn_buffer *out) {
    draw_remark(t, "── row", t->rows_passed + 1, " ──", out);
    for (size_t i = 0; i < t->count; i++) {
        const size_t own = tn_min(width_of(t->columns[i].name), t->screen_width / 2);
        const size_t indent = tn_max(label_width, own);
        const char *style = style_of(t, i, &cells[i]);
        tn_bytes rest = cells[i].text;
        repeat(out, " ", put_text(t, t->columns[i].name, NULL, indent, out));
        do {
            put(out, " │ ");
            put(out, style ? style : "");
            put_start(&rest, tn_max(t->screen_width - indent - GAP_WIDTH, sizeof "\\u0000"), out);
            put(out, style ? PLAIN : "");
            end_line(out);
            repeat(out, " ", rest.size ? indent : 0);
        } while (rest.size);
    }
}

/* Where a row takes several lines, a result that is abridged anyway shows fewer rows. */
static void widen_gap(tn_table_page *t, size_t lines_per_row) {
    const size_t each_end = tn_max(t->layout->screen.most_rows / lines_per_row / 2, 1);
    const size_t head = tn_min(t->gap_at, each_end);
    const size_t tail = tn_min(t->row_count - t->gap_at, each_end);
    memmove(t->rows + head, t->rows + t->row_count - tail, tail * sizeof(tn_cell *));
    t->gap += t->row_count - head - tail;
    t->gap_at = head;
    t->row_count = head + tail;
}

static size_t label_width(const tn_table_page *t) {
    size_t width = 0;
    for (size_t i = 0; i < t->count; i++)
        if (width_of(t->columns[i].name) <= MOST_LABEL_WIDTH)
            width = tn_max(width, width_of(t->columns[i].name));
    return tn_min(width, t->screen_width / 2);
}

/* Numbers are never cut: what was left would read as another number. */
static size_t width_under(const column *c, size_t cap) {
    return tn_max(tn_min(c->wanted, cap), is_numeric(c) ? c->least : 0);
}

static size_t line_width(const tn_table_page *t, size_t cap) {
    size_t width = 0;
    for (size_t i = 0; i < t->count; i++)
        width += (!i ? 0 : t->is_tight ? 1 : GAP_WIDTH) + width_under(&t->columns[i], cap);
    return width;
}

/* The widest that a column of text may be, or 0 if the columns cannot fit the screen. */
static size_t choose_cap(tn_table_page *t) {
    if (!t->is_tight && line_width(t, LEAST_CUT_WIDTH) > t->screen_width) {
        t->is_tight = true;
        t->shows_header = false;
    }
    if (line_width(t, LEAST_CUT_WIDTH) > t->screen_width)
        return 0;
    size_t cap = tn_min(t->screen_width, TN_MOST_CELL_BYTES);
    while (line_width(t, cap) > t->screen_width)
        cap--;
    return cap;
}

static void start_columns(tn_table_page *t, size_t cap, tn_buffer *out) {
    for (size_t i = 0; i < t->count; i++) {
        column *c = &t->columns[i];
        t->shows_header &= c->width == width_under(c, cap);
        c->width = width_under(c, cap);
    }
    if (!t->shows_header)
        draw_header(t, out);
}

static void forget_widths(tn_table_page *t) {
    for (size_t i = 0; i < t->count; i++) {
        t->columns[i].wanted = tn_max(1, width_of(t->columns[i].name));
        t->columns[i].least = 0;
    }
}

/* As lines of the columns in hand, or else as lists. */
static void draw_rows(tn_table_page *t, bool has_columns, tn_buffer *out) {
    const size_t labels = has_columns ? 0 : label_width(t);
    for (size_t row = 0; row <= t->row_count; row++) {
        if (t->gap && row == t->gap_at)
            draw_gap(t, t->gap, out);
        if (row == t->row_count)
            break;
        if (has_columns)
            draw_line(t, t->rows[row], out);
        else
            draw_as_list(t, t->rows[row], labels, out);
        t->rows_passed++;
    }
}

/* The end of the panel that starts at the column `first`; `first` itself if that is too wide. */
static size_t panel_end(const tn_table_page *t, size_t first) {
    size_t end = first;
    for (size_t width = 0; end < t->count; width += GAP_WIDTH, end++)
        if ((width += width_under(&t->columns[end], PANEL_CUT_WIDTH)) > t->screen_width)
            break;
    return end;
}

/* Draws the same rows once for each group of columns, unless that takes too many.
 * REQUIRES: the page has all the rows that are shown. */
static bool draw_as_panels(tn_table_page *t, tn_buffer *out) {
    size_t count = 0;
    for (size_t first = 0; first < t->count; first = panel_end(t, first))
        if (++count > MOST_PANELS)
            return false;
    widen_gap(t, tn_max(count, 1));
    t->is_tight = false;
    for (t->first = 0; t->first < t->count; t->first = t->end) {
        t->end = panel_end(t, t->first);
        t->rows_passed = t->rows_left_out = 0;
        t->shows_header = false;
        start_columns(t, PANEL_CUT_WIDTH, out);
        draw_rows(t, true, out);
    }
    return true;
}

static void draw_as_lists(tn_table_page *t, tn_buffer *out) {
    if (t->gap && !t->rows_passed)
        widen_gap(t, t->count + 1);
    for (size_t i = 0; !t->row_count && !t->rows_passed && i < t->count; i++) {
        put_text(t, t->columns[i].name, NULL, t->screen_width, out);
        end_line(out);
    }
    draw_rows(t, false, out);
    t->shows_header = false;
}

static void draw_page(tn_table_page *t, bool is_last, tn_buffer *out) {
    const size_t cap = choose_cap(t);
    if (cap) {
        start_columns(t, cap, out);
        draw_rows(t, true, out);
    } else if (!(is_last && t->gap && !t->rows_passed && draw_as_panels(t, out))) {
        draw_as_lists(t, out);
    }
    t->gap = t->row_count = t->bytes = 0;
    tn_arena_reset(t->arena);
    if (line_width(t, TN_MOST_CELL_BYTES) > MOST_KEPT_WIDTH)
        forget_widths(t);
}

/* One wide row pads all the others of its page, so the page is judged with the row in it. */
static bool has_room(const tn_table_page *t, const tn_cell *cells) {
    size_t width = 0;
    for (size_t i = 0; i < t->count; i++)
        width += GAP_WIDTH + tn_max(t->columns[i].wanted, cells[i].text.size);
    const size_t most_bytes = TN_PIECE_SIZE * (t->layout->screen.most_rows ? 8 : 1);
    return t->row_count < PAGE_ROWS && t->bytes < most_bytes && width * t->row_count < most_bytes;
}

tn_status tn_table_page_add(tn_table_page *t, const tn_cell *cells, tn_buffer *out) {
    if (!has_room(t, cells))
        draw_page(t, false, out);
    tn_cell *kept;
    TN_NEW(kept, t->arena, t->count);
    for (size_t i = 0; i < t->count; i++) {
        column *c = &t->columns[i];
        kept[i] = cells[i];
        if (!(kept[i].text.data = tn_arena_copy(t->arena, cells[i].text)))
            return TN_FAILED;
        const size_t width = width_of(cells[i].text);
        t->bytes += sizeof *kept + cells[i].text.size;
        c->wanted = tn_max(c->wanted, width);
        c->least = tn_max(c->least, cells[i].kind == TN_NUMBER_CELL ? width : 0);
        c->has_number |= cells[i].kind == TN_NUMBER_CELL;
        c->has_text |= cells[i].kind == TN_TEXT_CELL && width;
    }
    t->rows[t->row_count++] = kept;
    return tn_check(out->cx);
}

void tn_table_page_skip(tn_table_page *t, uint64_t rows) {
    t->gap_at = t->row_count;
    t->gap = rows;
}

uint64_t tn_table_page_end(tn_table_page *t, tn_buffer *out, bool *has_cut) {
    draw_page(t, true, out);
    *has_cut = t->has_cut;
    return t->rows_left_out;
}

tn_status tn_table_page_new(tn_arena *arena, const tn_layout *layout, tn_table_page **page) {
    tn_table_page *t;
    TN_NEW(t, arena, 1);
    t->layout = layout;
    t->screen_width =
        layout->screen.width ? tn_max(layout->screen.width, LEAST_SCREEN_WIDTH) : SIZE_MAX;
    t->count = t->end = layout->schema.count;
    TN_NEW(t->columns, arena, t->count);
    for (size_t i = 0; i < t->count; i++)
        t->columns[i].name = tn_bytes_of(layout->schema.columns[i].name);
    forget_widths(t);
    t->arena = tn_arena_child(arena);
    *page = t;
    return t->arena ? TN_OK : TN_FAILED;
}
