/* Each thread turns a piece of the XML into a list of entries, with numbers and dates already
 * written. What needs the pieces before it is left to tn_xlsx_cells_next: the numbers of rows that
 * state none, shared strings, and errors, which thus come in order and can name their cell. */
#include "format/xlsx/cells.h"

#include "base/text.h"
#include "format/csv/sheet.h"
#include "format/xlsx/fields.h"

typedef enum { FIELD, SHARED, MERGE, FAULT } entry_kind;

/* `size` bytes follow it: a field, a uint32_t, a tn_xlsx_range or a message. */
typedef struct {
    uint32_t row, size;
    uint16_t column;
    uint8_t kind;
    bool is_relative; /* `row` counts from the last row of the piece before */
} entry;

typedef enum { NUMBER, SHARED_STRING, INLINE_STRING, STRING, BOOLEAN, ERROR, ISO_DATE } cell_type;

typedef struct {
    tn_xml_handler handler;
    const tn_xlsx_workbook *book;
    tn_buffer entries;
    uint32_t row, column;
    bool is_relative;

    /* The cell in hand. */
    bool is_in_cell, has_value, has_formula;
    cell_type type;
    size_t style;
    tn_buffer value, formula, *open; /* character data goes to `open`, which may be NULL */
    tn_xlsx_string string;
    char apart[128]; /* from the next piece, which another thread writes */
} piece;

struct tn_xlsx_cells {
    const tn_xlsx_file *file;
    const char *name;
    tn_xlsx_merge_listener *listener;
    void *state;
    tn_xml_stream *stream;
    tn_xml_handler **handlers;
    size_t step; /* the pieces to parse next; it doubles, so a look at the first rows is cheap */
    size_t parsed, taken;
    tn_bytes unread; /* of the piece in hand */
    uint32_t base_row, end_row;
    uint64_t last_place;
    tn_buffer shared;
};

/* The entry's bytes are those that are appended before end_entry. */
static size_t begin_entry(piece *p) {
    const size_t start = p->entries.size;
    if (tn_buffer_room(&p->entries, sizeof(entry)))
        p->entries.size += sizeof(entry);
    return start;
}

static void end_entry(piece *p, size_t start, entry_kind kind) {
    if (p->entries.size <= start + sizeof(entry)) {
        p->entries.size = start;
        return;
    }
    const entry e = {p->row, (uint32_t)(p->entries.size - start - sizeof e), (uint16_t)p->column,
                     kind, p->is_relative};
    memcpy(p->entries.data + start, &e, sizeof e);
}

static void add_fault(piece *p, const char *what, tn_bytes text) {
    const size_t start = begin_entry(p);
    tn_buffer_printf(&p->entries, "%s is not a valid %s", tn_show(text).text, what);
    end_entry(p, start, FAULT);
}

static bool read_index(tn_bytes text, uint32_t *index) {
    uint64_t number = 0;
    for (size_t i = 0; i < text.size; i++)
        if ((uint8_t)(text.data[i] - '0') > 9 ||
            (number = 10 * number + (uint8_t)(text.data[i] - '0')) > UINT32_MAX)
            return false;
    *index = (uint32_t)number;
    return true;
}

static void move_to(piece *p, const char *reference) {
    uint32_t row, column;
    const char *end = tn_xlsx_parse_cell(reference, &row, &column);
    if (!end || *end) {
        add_fault(p, "place in a sheet", tn_bytes_of(reference));
        return;
    }
    p->column = column ? column : p->column;
    p->row = row ? row : p->row;
    p->is_relative &= !row;
}

static void start_row(piece *p, const char **attributes) {
    p->row += p->row <= TN_XLSX_ROWS_READ;
    p->column = 0;
    for (; *attributes; attributes += 2)
        if (attributes[0][0] == 'r' && !attributes[0][1])
            move_to(p, attributes[1]);
}

static cell_type type_named(const char *name) {
    switch (*name) {
    case 's': return name[1] ? STRING : SHARED_STRING;
    case 'i': return INLINE_STRING;
    case 'b': return BOOLEAN;
    case 'e': return ERROR;
    case 'd': return ISO_DATE;
    default: return NUMBER;
    }
}

static void start_cell(piece *p, const char **attributes) {
    p->column += p->column <= TN_XLSX_COLUMNS;
    p->is_in_cell = true;
    p->has_value = p->has_formula = false;
    p->type = NUMBER;
    p->style = p->value.size = p->formula.size = p->string.text.size = p->string.run_start = 0;
    for (; *attributes; attributes += 2) {
        const char letter = attributes[0][1] ? '\0' : attributes[0][0];
        if (letter == 'r')
            move_to(p, attributes[1]);
        else if (letter == 't')
            p->type = type_named(attributes[1]);
        else if (letter == 's')
            for (const char *at = attributes[1]; *at >= '0' && *at <= '9'; at++)
                p->style = 10 * p->style + (size_t)(*at - '0');
    }
}

/* XlsxWriter and its like store 0 for each formula, and ask Excel to calculate it on opening. */
static bool lacks_result(const piece *p, tn_bytes value) {
    if (p->type == STRING || p->type == INLINE_STRING)
        return !p->has_value && !p->string.text.size;
    return !value.size || (p->book->awaits_calculation && p->type == NUMBER &&
                           tn_bytes_equal(value, tn_bytes_of("0")));
}

/* Whether the formula is SUM(C2:C9) or SUBTOTAL(109,C2:C9) of the cell's own column, or the
 * SUBTOTAL(109,[amount]) that is in an Excel table's row of totals. */
static bool sums_own_column(const piece *p) {
    char formula[128];
    if (p->formula.size >= sizeof formula)
        return false;
    *(char *)mempcpy(formula, p->formula.data, p->formula.size) = '\0';
    char *start = strchr(formula, '('), *end = strchr(formula, ')');
    if (strncasecmp(formula, "SUBTOTAL(", strlen("SUBTOTAL(")) == 0) {
        start = strchr(formula, ',');
        if (start && strchr(start, '['))
            return !strpbrk(start, "#@"); /* those select a part of the table, such as one row */
    } else if (strncasecmp(formula, "SUM(", strlen("SUM(")) != 0) {
        return false;
    }
    if (!start || !end || end[1])
        return false;
    *end = '\0';
    tn_xlsx_range range;
    return tn_xlsx_parse_range(start + 1, &range) && range.left <= p->column &&
           p->column <= range.right && range.bottom > range.top;
}

static void mark_if_total(piece *p) {
    if (p->formula.size && sums_own_column(p))
        tn_buffer_put(&p->entries, TN_CSV_SHEET_TOTAL);
}

/* False if the value is not of the cell's type. */
static bool put_scalar(piece *p, tn_bytes value) {
    static const tn_xlsx_format general;
    const tn_xlsx_workbook *book = p->book;
    const tn_xlsx_format *format =
        p->style < book->format_count ? &book->formats[p->style] : &general;
    char room[TN_XLSX_NUMBER_ROOM + TN_SLACK], *end = NULL;
    bool is_number = false;
    if (p->type == BOOLEAN) {
        const char *truth = strchr("1tT", *value.data) ? "true" : "false";
        tn_buffer_append(&p->entries, truth, strlen(truth));
        return strchr("01tTfF", *value.data);
    }
    if (p->type == ISO_DATE)
        end = tn_xlsx_iso_text(value, format, room);
    else if (p->type == NUMBER) /* some programs write NaN or INF, which stay as they are */
        end = tn_xlsx_number_text(value, format, book->epoch, room, &is_number);
    if (end && is_number) {
        mark_if_total(p);
        tn_buffer_append(&p->entries, room, (size_t)(end - room));
    } else {
        tn_xlsx_put_text(&p->entries, end ? (tn_bytes){room, (size_t)(end - room)} : value);
    }
    return true;
}

static void end_cell(piece *p) {
    p->is_in_cell = false;
    const tn_bytes value = tn_bytes_trim(tn_buffer_view(&p->value));
    const size_t start = begin_entry(p);
    entry_kind kind = FIELD;
    bool is_valid = true;
    if (p->has_formula && lacks_result(p, value)) {
        mark_if_total(p);
        tn_buffer_append(&p->entries, TN_XLSX_UNCALCULATED, strlen(TN_XLSX_UNCALCULATED));
    } else if (p->string.text.size) {
        tn_xlsx_put_text(&p->entries, tn_buffer_view(&p->string.text));
    } else if (p->type == STRING || p->type == INLINE_STRING) {
        p->value.size = tn_xlsx_unescape(p->value.data, p->value.size);
        tn_xlsx_put_text(&p->entries, tn_buffer_view(&p->value));
    } else if (value.size && p->type == SHARED_STRING) {
        uint32_t index = 0;
        is_valid = read_index(value, &index);
        tn_buffer_append(&p->entries, &index, sizeof index);
        kind = SHARED;
    } else if (value.size) {
        is_valid = put_scalar(p, value);
    }
    if (!is_valid)
        p->entries.size = start;
    end_entry(p, start, kind);
    if (!is_valid)
        add_fault(p, kind == SHARED ? "number of a shared string" : "boolean", value);
}

static void add_merge(piece *p, const char *reference) {
    tn_xlsx_range merge;
    if (!reference || !tn_xlsx_parse_range(reference, &merge))
        return;
    const size_t start = begin_entry(p);
    tn_buffer_append(&p->entries, &merge, sizeof merge);
    end_entry(p, start, MERGE);
}

static void on_start(tn_xml_handler *handler, const char *name, const char **attributes) {
    piece *p = TN_OWNER(handler, piece, handler);
    const char letter = name[1] ? '\0' : name[0];
    if (!p->is_in_cell) {
        if (letter == 'c')
            start_cell(p, attributes);
        else if (strcmp(name, "row") == 0)
            start_row(p, attributes);
        else if (strcmp(name, "mergeCell") == 0)
            add_merge(p, tn_xml_find_attribute(attributes, "ref"));
    } else if (letter == 'v') {
        p->has_value = true;
        p->open = &p->value;
    } else if (letter == 'f') {
        p->has_formula = true;
        p->open = &p->formula;
    } else {
        tn_xlsx_string_start(&p->string, name);
    }
}

static void on_end(tn_xml_handler *handler, const char *name) {
    piece *p = TN_OWNER(handler, piece, handler);
    if (p->open)
        p->open = NULL;
    else if (p->is_in_cell && name[0] == 'c' && !name[1])
        end_cell(p);
    else if (p->is_in_cell)
        tn_xlsx_string_end(&p->string, name);
}

static void on_text(tn_xml_handler *handler, tn_bytes text) {
    piece *p = TN_OWNER(handler, piece, handler);
    tn_buffer *into = p->open ? p->open : tn_xlsx_string_text(&p->string);
    if (into)
        tn_xlsx_append_text(into, text, p->book);
}

tn_status tn_xlsx_cells_open(tn_arena *arena, const tn_xlsx_file *file, const tn_xlsx_tab *tab,
                             const char *name, tn_xlsx_merge_listener *listener, void *state,
                             tn_xlsx_cells **cells) {
    TN_NEW(*cells, arena, 1);
    tn_xlsx_cells *c = *cells;
    *c = (tn_xlsx_cells){file, name, listener, state, .step = 1};
    tn_source *source;
    TN_TRY(tn_zip_open_member(arena, file->book.archive, tab->cells, &source));
    TN_TRY(tn_xml_stream_new(arena, source, "row", &c->stream));
    TN_NEW(c->handlers, arena, file->limits.pieces);
    for (size_t i = 0; i < file->limits.pieces; i++) {
        piece *p;
        TN_NEW(p, arena, 1);
        *p = (piece){.handler = {on_start, on_end, on_text}, .book = &file->book};
        tn_buffer *const buffers[] = {&p->entries, &p->value, &p->formula, &p->string.text};
        for (size_t b = 0; b < TN_COUNT(buffers); b++)
            TN_TRY(tn_buffer_init_in(buffers[b], arena));
        c->handlers[i] = &p->handler;
    }
    return tn_buffer_init_in(&c->shared, arena);
}

static tn_status parse_more(tn_xlsx_cells *c) {
    const tn_xlsx_limits *limits = &c->file->limits;
    for (size_t i = 0; i < c->step; i++) {
        piece *p = TN_OWNER(c->handlers[i], piece, handler);
        p->entries.size = p->row = p->column = 0;
        p->is_relative = true;
    }
    TN_TRY(tn_xml_stream_parse(c->stream, c->handlers, c->step, limits->threads, &c->parsed));
    c->taken = 0;
    c->step = tn_min(2 * c->step, limits->pieces);
    return TN_OK;
}

/* Leaves `unread` empty at the end of the sheet. */
static tn_status find_entries(tn_xlsx_cells *c) {
    while (!c->unread.size && (c->taken < c->parsed || !tn_xml_stream_has_ended(c->stream))) {
        if (c->taken == c->parsed)
            TN_TRY(parse_more(c));
        const piece *p = TN_OWNER(c->handlers[c->taken++], piece, handler);
        c->unread = tn_buffer_view(&p->entries);
        c->base_row = c->end_row;
        c->end_row =
            (uint32_t)tn_min(p->row + (p->is_relative ? c->base_row : 0), TN_XLSX_ROWS_READ + 1);
    }
    return TN_OK;
}

static tn_status refuse(const tn_xlsx_cells *c, const tn_xlsx_cell *cell, tn_bytes reason) {
    return tn_fail(c->shared.cx, "%s, cell %s: the workbook is damaged: %.*s", c->name,
                   tn_xlsx_cell_name(cell->row, cell->column).text, TN_SPLAT(reason));
}

static tn_status resolve(tn_xlsx_cells *c, entry_kind kind, tn_xlsx_cell *cell) {
    if (kind == FAULT)
        return refuse(c, cell, cell->field);
    const uint64_t place = (uint64_t)cell->row << 32 | cell->column;
    if (cell->row - 1 >= TN_XLSX_ROWS_READ || cell->column > TN_XLSX_COLUMNS)
        return refuse(c, cell, tn_bytes_of("the cell is outside the sheet"));
    if (place <= c->last_place)
        return refuse(c, cell, tn_bytes_of("its cells are out of order"));
    c->last_place = place;
    if (kind == FIELD)
        return TN_OK;
    uint32_t index;
    bool found;
    memcpy(&index, cell->field.data, sizeof index);
    c->shared.size = 0;
    TN_TRY(tn_xlsx_strings_put(c->file->strings, index, &c->shared, &found));
    cell->field = tn_buffer_view(&c->shared);
    return found ? TN_OK : refuse(c, cell, tn_bytes_of("the cell's shared string is missing"));
}

/* Reports merged cells to the listener on the way. `cell->field` is empty at the end of the sheet.
 */
static inline tn_status take_entry(tn_xlsx_cells *c, entry_kind *kind, tn_xlsx_cell *cell) {
    for (*cell = (tn_xlsx_cell){0};;) {
        if (TN_UNLIKELY(!c->unread.size)) {
            TN_TRY(find_entries(c));
            if (!c->unread.size)
                return TN_OK;
        }
        entry e;
        memcpy(&e, c->unread.data, sizeof e);
        const tn_bytes bytes = {c->unread.data + sizeof e, e.size};
        c->unread = tn_bytes_after(c->unread, sizeof e + e.size);
        if ((*kind = e.kind) != MERGE) {
            *cell = (tn_xlsx_cell){e.row + (e.is_relative ? c->base_row : 0), e.column, bytes};
            return TN_OK;
        }
        tn_xlsx_range merge;
        memcpy(&merge, bytes.data, sizeof merge);
        if (c->listener)
            TN_TRY(c->listener(c->state, merge));
    }
}

tn_status tn_xlsx_cells_next(tn_xlsx_cells *cells, tn_xlsx_cell *cell) {
    do {
        entry_kind kind = FIELD;
        TN_TRY(take_entry(cells, &kind, cell));
        if (!cell->field.size)
            return TN_OK;
        TN_TRY(resolve(cells, kind, cell));
    } while (!cell->field.size);
    return TN_OK;
}

tn_status tn_xlsx_cells_skip(tn_xlsx_cells *cells) {
    tn_xml_stream_skip_records(cells->stream);
    entry_kind kind;
    tn_xlsx_cell cell;
    do
        TN_TRY(take_entry(cells, &kind, &cell));
    while (cell.field.size);
    return TN_OK;
}
