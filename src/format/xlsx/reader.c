/* Chooses the sheet and the columns of its table, and has the reader of delimited text do the rest.
 * The sheet's own `dimension` is often wrong, so the first rows decide the columns. A later cell
 * outside them is an error. */
#include <stdlib.h>

#include "format/csv/csv.h"
#include "format/xlsx/layout.h"
#include "format/xlsx/xlsx.h"

enum { SURVEYED_ROWS = 1000, SURVEYED_CELLS = 100000 };

static tn_status name_tab(tn_arena *arena, const tn_xlsx_file *file, const tn_xlsx_tab *tab,
                          const char **name) {
    *name = tn_arena_printf(arena, "%s, sheet %s", tn_source_name(file->book.archive),
                            tn_show(tn_bytes_of(tab->name)).text);
    return *name ? TN_OK : TN_FAILED;
}

static tn_status check_filled(tn_arena *scratch, const tn_xlsx_file *file, const tn_xlsx_tab *tab,
                              bool *is_filled) {
    const char *name;
    tn_xlsx_cells *cells;
    tn_xlsx_cell cell;
    TN_TRY(name_tab(scratch, file, tab, &name));
    TN_TRY(tn_xlsx_cells_open(scratch, file, tab, name, NULL, NULL, &cells));
    do
        TN_TRY(tn_xlsx_cells_next(cells, &cell));
    while (cell.row && !tn_bytes_trim(cell.field).size);
    *is_filled = cell.row;
    tn_arena_reset(scratch);
    return TN_OK;
}

/* `is_listed` may be NULL, for all the tabs. */
static const char *list_tabs(tn_arena *arena, const tn_xlsx_workbook *book, const bool *is_listed) {
    enum { LONGEST = TN_MESSAGE_SIZE / 2 };
    const char *list = "";
    for (size_t i = 0; list && i < book->tab_count; i++) {
        const tn_xlsx_tab *tab = &book->tabs[i];
        if (is_listed && !is_listed[i])
            continue;
        if (strlen(list) > LONGEST)
            return tn_arena_printf(arena, "%s, ...", list);
        list = tn_arena_printf(arena, "%s%s%zu %s%s", list, *list ? ", " : "", i + 1,
                               tn_show(tn_bytes_of(tab->name)).text,
                               tab->is_hidden ? " (hidden)"
                               : tab->cells   ? ""
                                              : " (no cells)");
    }
    return list ? list : "";
}

/* A name wins over a number, since sheets are often named for years. */
static tn_status find_tab(tn_arena *arena, const tn_xlsx_workbook *book, const char *wanted,
                          const tn_xlsx_tab **found) {
    const char *file = tn_source_name(book->archive);
    *found = NULL;
    for (const tn_xlsx_tab *tab = book->tabs; tab < book->tabs + book->tab_count; tab++)
        if (!strcmp(tab->name, wanted) ||
            (!*found && tn_same_name(tn_bytes_of(tab->name), tn_bytes_of(wanted))))
            *found = tab;
    const size_t number = wanted[strspn(wanted, "0123456789")] ? 0 : strtoull(wanted, NULL, 10);
    if (!*found && number - 1 < book->tab_count) {
        *found = &book->tabs[number - 1];
        bool counts_hidden = false;
        for (size_t i = 0; i < number; i++)
            counts_hidden |= book->tabs[i].is_hidden;
        if (counts_hidden)
            tn_notice(arena->cx, TN_NOTE, "%s: sheet %zu is %s, since hidden sheets count", file,
                      number, tn_show(tn_bytes_of((*found)->name)).text);
    }
    if (*found && (*found)->cells)
        return TN_OK;
    return tn_fail(arena->cx, "%s has no sheet %s%s; its sheets are %s", file,
                   tn_show(tn_bytes_of(wanted)).text, *found ? " with cells" : "",
                   list_tabs(arena, book, NULL));
}

/* The one sheet that has cells. Hidden ones count only if no other has any. */
static tn_status choose_tab(tn_arena *arena, const tn_xlsx_file *file,
                            const tn_read_options *options, const tn_xlsx_tab **chosen) {
    const tn_xlsx_workbook *book = &file->book;
    const char *name = tn_source_name(book->archive);
    *chosen = book->tabs;
    if (book->tab_count == 1 && book->tabs->cells)
        return TN_OK;
    tn_arena *scratch = tn_arena_child(arena);
    bool *is_filled;
    TN_NEW(is_filled, arena, book->tab_count);
    size_t counts[2] = {0}, firsts[2] = {0}; /* of visible ones, and of hidden ones */
    for (size_t i = 0; scratch && i < book->tab_count; i++) {
        const tn_xlsx_tab *tab = &book->tabs[i];
        if (tab->cells)
            TN_TRY(check_filled(scratch, file, tab, &is_filled[i]));
        if (is_filled[i] && !counts[tab->is_hidden]++)
            firsts[tab->is_hidden] = i;
    }
    TN_TRY(tn_check(arena->cx));
    const bool is_hidden = !counts[false];
    *chosen = counts[is_hidden] ? &book->tabs[firsts[is_hidden]] : NULL;
    if (counts[is_hidden] > 1)
        return tn_fail(arena->cx, "%s has several sheets with cells: %s; choose one, as with %s",
                       name, list_tabs(arena, book, is_filled),
                       tn_read_options_advice(options, "sheet", (*chosen)->name).text);
    if (counts[false] && counts[true])
        tn_notice(arena->cx, TN_NOTE, "%s: skipped the hidden sheet %s (set sheet to change that)",
                  name, tn_show(tn_bytes_of(book->tabs[firsts[true]].name)).text);
    return TN_OK;
}

/* For each column, the last of the first rows that has a cell in it. */
typedef struct {
    uint32_t any[TN_XLSX_COLUMNS + 1];
    uint32_t of_table[TN_XLSX_COLUMNS + 1]; /* without notes: lone cells that a gap sets off */
    uint32_t first_row, widest;
} survey;

static tn_status survey_columns(tn_arena *scratch, const tn_xlsx_view *view, survey *s,
                                tn_xlsx_layout *layout) {
    tn_xlsx_cells *cells;
    TN_TRY(tn_xlsx_cells_open(scratch, view->file, view->tab, view->name, NULL, NULL, &cells));
    uint32_t row = 0, first_column = 0, table_row = 0;
    for (size_t rows = 0, count = 0;;) {
        tn_xlsx_cell cell;
        TN_TRY(tn_xlsx_cells_next(cells, &cell));
        if (!cell.row || cell.row > view->range.bottom)
            return TN_OK;
        if (!tn_xlsx_view_has(view, &cell) || cell.row <= view->options->skip ||
            !tn_bytes_trim(cell.field).size)
            continue;
        if (cell.row != row && (rows++ == SURVEYED_ROWS || count >= SURVEYED_CELLS))
            return TN_OK;
        TN_TRY(tn_xlsx_layout_add(layout, &cell));
        if (cell.row != row)
            first_column = cell.column;
        if (cell.row == row || cell.row == table_row + 1)
            s->of_table[first_column] = s->of_table[cell.column] = table_row = cell.row;
        s->any[cell.column] = row = cell.row;
        s->first_row = s->first_row ? s->first_row : row;
        s->widest = (uint32_t)tn_max(s->widest, cell.column);
        count++;
    }
}

/* Sets the columns to those that have a cell from row `top` on, unless `range` names them. */
static void fit_columns(tn_xlsx_view *view, const tn_xlsx_range *named, const survey *s,
                        const uint32_t *last_rows, uint64_t top) {
    uint32_t left = 0, right = 0;
    for (uint32_t c = 1; c <= s->widest; c++)
        if (last_rows[c] >= top) {
            left = left ? left : c;
            right = c;
        }
    if (!left)
        return;
    view->left = named->left ? named->left : left;
    view->right = named->right ? named->right : right;
    view->right = (uint32_t)tn_max(view->right, view->left + view->options->name_count - 1);
}

/* With `top`, the rows above it are skipped. */
static tn_status open_table(tn_arena *arena, const tn_xlsx_view *view, uint64_t top,
                            tn_xlsx_text **text, tn_reader **reader) {
    tn_read_options *csv;
    TN_NEW(csv, arena, 1);
    *csv = *view->options;
    csv->delim = ',';
    csv->quote = '"';
    csv->has_quote = true;
    csv->long_delim = NULL;
    csv->width_count = 0;
    csv->escape = '\0';
    csv->splits_at_blanks = csv->no_quoted_nulls = false;
    csv->has_skip |= top > 0;
    csv->skip = tn_max(csv->skip + 1, top) - 1;
    tn_source *source;
    TN_TRY(tn_xlsx_text_open(arena, view, text, &source, &csv->as_sheet));
    return tn_csv_reader_open(arena, source, csv, reader);
}

/* Reads the header's last row as the header, under the names that all its rows give. */
static tn_status combine_header(tn_arena *arena, tn_xlsx_view *view, const tn_xlsx_layout *layout) {
    const tn_read_options *given = view->options;
    tn_read_options *options;
    TN_NEW(options, arena, 1);
    *options = *given;
    options->has_header = true;
    options->name_count = view->right - view->left + 1;
    TN_NEW(options->names, arena, options->name_count);
    TN_TRY(tn_xlsx_layout_name_columns(layout, arena, options->names));
    for (size_t i = 0; i < given->name_count; i++)
        options->names[i] = given->names[i];
    view->options = options;
    return TN_OK;
}

/* Titles and notes may lie outside the table's columns, so it is opened again once its top is
 * known. */
static tn_status find_table(tn_arena *arena, tn_xlsx_view *view, const tn_xlsx_range *named,
                            tn_reader **reader) {
    survey *s;
    TN_NEW(s, arena, 1);
    tn_arena *table = tn_arena_child(arena);
    if (!table)
        return TN_FAILED;
    tn_xlsx_layout *layout;
    uint32_t header_top, header_bottom;
    TN_TRY(tn_xlsx_layout_new(table, view, &layout));
    TN_TRY(survey_columns(table, view, s, layout));
    TN_TRY(tn_xlsx_layout_find_header(layout, &header_top, &header_bottom));
    view->range.top = header_top ? header_top : view->range.top;
    fit_columns(view, named, s, s->any, tn_max(header_top, 1));
    const bool is_combined = header_bottom > header_top;
    if (is_combined) {
        fit_columns(view, named, s, s->of_table, header_top);
        TN_TRY(combine_header(arena, view, layout));
    }
    tn_arena_reset(table);
    if (!s->first_row)
        return TN_OK;
    tn_xlsx_text *text;
    if (is_combined) {
        TN_TRY(open_table(table, view, header_bottom, &text, reader));
        return tn_xlsx_text_set_first_row(text, header_bottom + 1);
    }
    /* In one column, empty rows would be NULLs. */
    const bool starts_there = named->top || (view->left == view->right && view->options->no_header);
    uint64_t top, first_row;
    TN_TRY(open_table(table, view, starts_there ? s->first_row : 0, &text, reader));
    tn_csv_table_lines(*reader, &top, &first_row);
    const tn_xlsx_view wide = *view;
    fit_columns(view, named, s, s->any, top);
    fit_columns(view, named, s, s->of_table, top);
    if (view->left != wide.left || view->right != wide.right) {
        tn_arena_reset(table);
        TN_TRY(open_table(table, view, top, &text, reader));
    }
    return tn_xlsx_text_set_first_row(text, first_row);
}

/* Returns the memory that they add up to. */
static size_t set_limits(tn_xlsx_file *file, const tn_reader_resources *resources) {
    enum { PIECES_PER_THREAD = 16, FIXED = 512 * TN_KIB };
    const tn_zip_member *strings = file->book.strings;
    uint64_t size = strings ? strings->size : 0;
    for (const tn_xlsx_tab *tab = file->book.tabs; tab < file->book.tabs + file->book.tab_count;
         tab++)
        size = tn_max(size, tab->cells ? tab->cells->size : 0);
    const size_t half = resources->memory / 2;
    const size_t threads = tn_clamp(half / 2 / TN_XML_THREAD_MEMORY, 1, resources->threads);
    const size_t pieces =
        tn_clamp(tn_min(half / 4, size) / TN_XML_PIECE_SIZE, 1, PIECES_PER_THREAD * threads);
    file->limits = (tn_xlsx_limits){
        threads, pieces, strings ? 2 * tn_min(half / 2, strings->size) : 0, resources->temp_dir};
    return FIXED + tn_min(threads, pieces) * TN_XML_THREAD_MEMORY + 2 * pieces * TN_XML_PIECE_SIZE +
           file->limits.string_memory;
}

static tn_status check_archive(tn_source *source, const tn_read_options *options, tn_context *cx) {
    tn_bytes start;
    TN_TRY(tn_source_peek(source, strlen(TN_ZIP_MAGIC), &start));
    if (tn_bytes_equal(start, tn_bytes_of(TN_ZIP_MAGIC)))
        return TN_OK;
    return tn_fail(cx, "%s is not an .xlsx workbook; if it is delimited text, use %s",
                   tn_source_name(source), tn_read_options_advice(options, "format", "csv").text);
}

tn_status tn_xlsx_reader_stop(const tn_reader *reader) {
    return tn_xlsx_text_stop(tn_csv_sheet_of(reader));
}

tn_status tn_xlsx_reader_open(tn_arena *arena, tn_source *source, const tn_read_options *options,
                              tn_reader **reader) {
    tn_xlsx_file *file;
    TN_NEW(file, arena, 1);
    TN_TRY(check_archive(source, options, arena->cx));
    TN_TRY(tn_xlsx_workbook_open(arena, source, &file->book));
    TN_TRY(tn_xlsx_workbook_read_formats(arena, &file->book));
    const size_t memory = set_limits(file, &options->resources);
    TN_TRY(tn_xlsx_strings_new(arena, &file->book, &file->limits, &file->strings));

    tn_xlsx_range named = {0};
    if (options->range)
        tn_xlsx_parse_range(options->range, &named);
    tn_xlsx_view view = {.file = file, .options = options, .range = named};
    view.range.bottom = named.bottom ? named.bottom : TN_XLSX_ROWS_READ;
    view.range.right = named.right ? named.right : TN_XLSX_COLUMNS;
    TN_TRY(options->sheet ? find_tab(arena, &file->book, options->sheet, &view.tab)
                          : choose_tab(arena, file, options, &view.tab));
    *reader = NULL;
    if (!view.tab)
        return TN_OK;
    TN_TRY(name_tab(arena, file, view.tab, &view.name));
    TN_TRY(find_table(arena, &view, &named, reader));
    if (!*reader)
        return TN_OK;
    (*reader)->span_separator = 0;
    (*reader)->memory = memory;
    (*reader)->description = tn_arena_printf(
        arena, "a workbook, sheet %s, columns %s to %s, %s header",
        tn_show(tn_bytes_of(view.tab->name)).text, tn_xlsx_cell_name(0, view.left).text,
        tn_xlsx_cell_name(0, view.right).text, options->no_header ? "no" : "with a");
    return tn_check(arena->cx);
}
