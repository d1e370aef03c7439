/* A quick test shows that most files end with a plain row. In the others, each of the last lines is
 * compared with the rows above it. The footer is the run of lines that do not fit and that reaches
 * the end of the file, from the first that an empty row sets off. */
#include "format/csv/footer.h"

#include "base/bytes.h"
#include "format/csv/cells.h"
#include "format/csv/sample.h"
#include "format/csv/sheet.h"
#include "format/csv/totals.h"

#define REACH (32 * TN_KIB)

static bool is_line_end(char byte) {
    return byte == '\n' || byte == '\r';
}

size_t tn_csv_footer_reach(const tn_context *cx, const tn_read_options *options, size_t columns) {
    if (!options->skip_footer)
        return options->is_verbatim || (options->has_skip_footer && columns > 1) ? 0 : REACH;
    return tn_min(TN_MIB + tn_min(options->skip_footer, TN_MIB) * TN_KIB, tn_record_limit(cx) / 2);
}

/* Without its last blank lines, and the line end before them. 0x1A ends files from DOS. */
static tn_bytes trim_end(tn_bytes text, size_t floor) {
    size_t size = text.size;
    while (size > floor && (is_line_end(text.data[size - 1]) || tn_is_blank(text.data[size - 1]) ||
                            text.data[size - 1] == '\x1a'))
        if (is_line_end(text.data[--size]))
            text.size = size;
    return (tn_bytes){text.data, size ? text.size : 0};
}

/* Where the line that ends at `end` starts. */
static size_t line_start(tn_bytes text, size_t end) {
    while (end && !is_line_end(text.data[end - 1]))
        end--;
    return end;
}

static size_t after_line(tn_bytes text, size_t end) {
    return end && end < text.size ? tn_csv_after_line_end(text, end) : end;
}

uint64_t tn_csv_footer_lines(tn_bytes text) {
    return 1 + tn_count_line_ends(text.data, trim_end(text, 0).size);
}

static tn_csv_footer drop_lines(tn_bytes text, size_t floor, size_t end, uint64_t count) {
    for (; count && end; count--) {
        size_t start = line_start(text, end);
        if (floor && start <= floor)
            return (tn_csv_footer){.kind = TN_FOOTER_TOO_LONG, .table_size = floor};
        end = start - (start > 0) - (start > 1 && !memcmp(text.data + start - 2, "\r\n", 2));
    }
    return (tn_csv_footer){.table_size =
                               after_line(text, trim_end((tn_bytes){text.data, end}, floor).size)};
}

size_t tn_csv_size_above_footer(tn_bytes text, uint64_t lines) {
    return drop_lines(text, 0, trim_end(text, 0).size, lines).table_size;
}

static bool starts_empty_row(const tn_csv_dialect *dialect, const char *at, const char *end) {
    while (at < end &&
           (*at == dialect->separator || *at == dialect->quote || *at == ' ' || *at == '\t'))
        at++;
    return at < end && is_line_end(*at);
}

/* Whether an empty row follows any line end of the text. */
static bool has_gap(const tn_csv_dialect *dialect, tn_bytes text) {
    typedef uint8_t vector __attribute__((vector_size(16)));
    const uint8_t separator = (uint8_t)dialect->separator, quote = (uint8_t)dialect->quote;
    for (size_t at = 0; at < text.size; at += sizeof(vector)) {
        vector bytes, next, third;
        memcpy(&bytes, text.data + at, sizeof bytes);
        memcpy(&next, text.data + at + 1, sizeof next);
        memcpy(&third, text.data + at + 2, sizeof third);
        vector suspects =
            (vector)(((bytes == '\n') | ((bytes == '\r') & (next != '\n'))) &
                     ((next <= ' ') | (next == separator) | ((next == quote) & (third == quote))));
        if (!(tn_load64(&suspects) | tn_load64((const char *)&suspects + 8)))
            continue;
        for (size_t i = 0; i < sizeof suspects; i++)
            if (suspects[i] &&
                starts_empty_row(dialect, text.data + at + i + 1, text.data + text.size))
                return true;
    }
    return false;
}

/* False if the last line has its share of values, and no total or empty row comes near it. */
static bool may_have_footer(const tn_csv_head *head, const tn_read_options *options, tn_bytes text,
                            size_t floor) {
    enum { NEAR_LINES = 3 };
    const tn_csv_dialect *dialect = &head->dialect;
    tn_bytes last = tn_bytes_after(text, line_start(text, text.size));
    const char *cut = memchr(last.data, dialect->separator, last.size);
    size_t fields = 1;
    for (size_t i = 0; i < last.size; i++)
        fields += last.data[i] == dialect->separator;
    bool is_lone =
        cut && tn_csv_is_bare(tn_bytes_after(last, (size_t)(cut - last.data)), dialect->separator);
    bool lacks_label =
        cut && tn_csv_is_bare((tn_bytes){last.data, (size_t)(cut - last.data)}, dialect->quote);
    if (dialect->is_padded || fields != head->fields || is_lone || lacks_label ||
        tn_csv_is_row_count(last, 0))
        return true;
    size_t near = text.size;
    for (int i = 0; i < NEAR_LINES && near > floor; i++)
        near = line_start(text, near - 1 - (near > 1 && text.data[near - 2] == '\r'));
    return tn_csv_mentions_total(tn_bytes_after(text, near)) ||
           (options->as_sheet && memchr(text.data + near, TN_CSV_SHEET_TOTAL, text.size - near)) ||
           (!floor && starts_empty_row(dialect, text.data, text.data + text.size)) ||
           has_gap(dialect, tn_bytes_after(text, floor));
}

bool tn_csv_ends_plainly(const tn_csv_head *head, const tn_read_options *options, tn_bytes text) {
    enum { FEW_LINES = 8 };
    tn_bytes body = trim_end(text, 0);
    return !options->skip_footer && tn_count_line_ends(body.data, body.size) > FEW_LINES &&
           after_line(text, body.size) == text.size && !may_have_footer(head, options, body, 0);
}

typedef enum {
    FITS,
    DAMAGED,   /* it starts as the rows do, but is a bad row */
    AMBIGUOUS, /* it may be a row or a note */
    NOTE,      /* with the table's number of fields */
    MISFIT,    /* with another number */
    TRAILER,   /* a row count or a rule, which needs no empty row above it */
    TOTAL,
} verdict;

typedef struct {
    tn_bytes text;
    size_t above; /* where the last line above it ends that is not empty */
} place;

typedef struct {
    const tn_csv_head *head;
    const tn_read_options *options;
    tn_csv_rows rows;
    size_t usual_gap;  /* the fewest empty rows between two rows */
    bool has_odd_rows; /* lines that did not fit had rows below them */
    bool has_prose, has_spaces, has_subtotals;

    /* The line in hand. */
    tn_cell *cells;
    size_t fields, filled, first_filled;
    bool is_sound, is_spaced, is_marked_total;

    /* The lines since the last row. */
    place stop, footer;
    verdict stop_verdict;
    size_t odd_lines, wider_lines;
    bool has_note;
} judge;

static tn_bytes take_line(judge *j, tn_csv_fields *walk) {
    const tn_csv_dialect *dialect = &j->head->dialect;
    tn_bytes raw, line = {walk->scanner.text.data + walk->at, 0};
    j->fields = j->filled = 0;
    j->is_sound = j->is_spaced = true;
    j->is_marked_total = false;
    do {
        raw = tn_csv_fields_next(walk);
        tn_cell cell = tn_cell_of(dialect, raw);
        j->is_sound &= tn_csv_field_is_sound(dialect, raw);
        j->is_marked_total |= j->options->as_sheet && raw.size && *raw.data == TN_CSV_SHEET_TOTAL;
        j->is_spaced &= !j->fields || (raw.size && *raw.data == ' ');
        if (cell.kind != TN_CELL_EMPTY && !j->filled++)
            j->first_filled = j->fields;
        if (j->fields < j->rows.width)
            j->cells[j->fields] = cell;
        j->fields += j->fields < j->rows.width || cell.kind != TN_CELL_EMPTY;
    } while (!walk->ends_line);
    for (size_t c = j->fields; c < j->rows.width; c++)
        j->cells[c] = (tn_cell){0};
    line.size = (size_t)(raw.data - line.data) + raw.size;
    return line;
}

/* For a line with the table's number of fields. */
static verdict judge_cells(const judge *j) {
    const tn_csv_rows *rows = &j->rows;
    size_t matches = 0, clashes = 0;
    for (size_t c = 0; c < rows->width; c++) {
        tn_cell_kind kind = tn_csv_rows_kind(rows, c), own = j->cells[c].kind;
        if (tn_cell_kind_is_typed(kind) && own >= TN_CELL_TEXT)
            own == kind ? matches++ : clashes++;
    }
    tn_cell label = j->cells[j->first_filled];
    tn_cell_kind kind = tn_csv_rows_kind(rows, j->first_filled);
    if (label.kind == TN_CELL_MISSING || label.kind == TN_CELL_NUMBER || label.kind == TN_CELL_DATE)
        return FITS;
    bool is_prose = tn_cell_is_prose(label);
    bool is_misplaced = tn_cell_kind_is_typed(kind) && label.kind != kind;
    bool is_phrase = is_prose || memchr(label.text.data, ' ', label.text.size);
    bool is_sparse = rows->count && j->filled < rows->fewest_filled;
    bool is_word = label.kind == TN_CELL_TEXT &&
                   tn_cells_have_one_shape(label, (tn_cell){.text = tn_bytes_of("a")});
    if (is_misplaced && (is_prose || (is_phrase && label.kind == TN_CELL_TEXT) ||
                         (is_sparse && is_word && rows->count > 1)))
        return NOTE;
    if (is_prose && !j->has_prose && (is_sparse || (clashes && !matches)))
        return NOTE;
    bool is_sentence = j->is_spaced && j->fields > 1 && !j->has_spaces;
    if (is_sentence && clashes && !matches)
        return NOTE;
    if (j->has_odd_rows || !rows->count)
        return FITS;
    bool is_odd = (is_misplaced && rows->width > 1) || (is_sparse && j->filled == 1) ||
                  (is_phrase && !matches && (is_sentence || clashes)) ||
                  (is_prose && !j->has_prose);
    return is_odd ? AMBIGUOUS : FITS;
}

static bool follows_total(const judge *j) {
    return j->stop.text.data && j->stop_verdict == TOTAL;
}

static verdict judge_line(const judge *j, tn_bytes line) {
    const tn_csv_dialect *dialect = &j->head->dialect;
    const size_t width = j->rows.width;
    if (tn_csv_is_row_count(line, dialect->separator) ||
        ((dialect->is_padded || j->fields != width) && tn_csv_is_rule(line, dialect->separator)))
        return TRAILER;
    /* Below a sheet's total come rows such as a tax and the amount due. */
    const bool extends_total =
        j->options->as_sheet && follows_total(j) && j->filled < j->rows.fewest_filled;
    if ((j->is_marked_total && j->rows.count) || extends_total)
        return TOTAL;
    if (j->is_sound && (j->fields == width || (j->fields < width && j->options->null_padding)))
        return tn_csv_is_total(&j->rows, j->cells, follows_total(j)) ? TOTAL : judge_cells(j);
    tn_cell_kind kind = j->cells[0].kind;
    bool runs_on = !j->is_sound && tn_count_line_ends(line.data, trim_end(line, 0).size);
    bool starts_as_row = tn_cell_kind_is_typed(kind) && kind == tn_csv_rows_kind(&j->rows, 0);
    return runs_on || (starts_as_row && !j->has_note) ? DAMAGED : MISFIT;
}

static void note_row(judge *j, verdict v, size_t gap) {
    if (v == FITS) {
        if (j->rows.count)
            j->usual_gap = j->rows.count > 1 ? tn_min(j->usual_gap, gap) : gap;
        tn_csv_rows_add(&j->rows, j->cells);
        j->has_prose |= tn_cell_is_prose(j->cells[j->first_filled]);
        j->has_spaces |= j->is_spaced && j->fields > 1;
    }
    j->has_subtotals |= follows_total(j);
    j->has_odd_rows |= j->odd_lines > 0;
    j->stop = j->footer = (place){0};
    j->odd_lines = j->wider_lines = 0;
    j->has_note = false;
}

/* A spreadsheet pads a note with separators, so it is not a bad row. */
static bool is_padded_note(const judge *j) {
    return j->filled == 1 && j->fields == j->rows.width && j->fields > 1 && !j->has_odd_rows;
}

static void note_odd_line(judge *j, verdict v, place here, size_t gap) {
    if (!j->footer.text.data && (v == TRAILER || gap > j->usual_gap))
        j->footer = here;
    if (j->footer.text.data) {
        j->has_note |= v != AMBIGUOUS;
        j->wider_lines += j->fields > j->rows.width && !j->is_spaced;
    } else if (!j->stop.text.data && (v == TOTAL || (v == NOTE && is_padded_note(j)))) {
        j->stop = here;
        j->stop_verdict = v;
    }
    j->odd_lines++;
}

static void judge_lines(judge *j, tn_bytes text, size_t start) {
    tn_csv_fields walk;
    tn_csv_fields_init(&walk, &j->head->dialect, tn_bytes_after(text, start));
    for (size_t gap = 0, above = start; start + walk.at < text.size;) {
        tn_bytes line = take_line(j, &walk);
        if (tn_csv_is_furniture(j->head, line))
            continue;
        if (!j->filled && j->is_sound) {
            gap++;
            above = tn_csv_is_bare(line, j->head->dialect.separator) ? above : start + walk.at;
            continue;
        }
        verdict v = j->filled && j->first_filled >= j->rows.width ? MISFIT : judge_line(j, line);
        if (v <= DAMAGED)
            note_row(j, v, gap);
        else
            note_odd_line(j, v, (place){line, above}, gap);
        gap = 0;
        above = start + walk.at;
    }
}

static tn_csv_footer conclude(const judge *j, tn_csv_footer none) {
    if (j->stop.text.data)
        return (tn_csv_footer){.kind =
                                   j->stop_verdict == TOTAL ? TN_FOOTER_TOTAL : TN_FOOTER_AMBIGUOUS,
                               .table_size = j->stop.above,
                               .line = j->stop.text};
    if (!j->footer.text.data)
        return none;
    bool is_table = j->rows.is_whole && !j->options->has_skip && j->wider_lines > j->rows.count + 1;
    return (tn_csv_footer){.kind = is_table      ? TN_FOOTER_TABLE
                                   : j->has_note ? TN_FOOTER_NOTES
                                                 : TN_FOOTER_AMBIGUOUS,
                           .table_size = j->footer.above,
                           .line = j->footer.text};
}

tn_status tn_csv_find_footer(tn_arena *arena, const tn_csv_head *head,
                             const tn_read_options *options, tn_bytes text, bool is_whole,
                             tn_csv_footer *footer) {
    const size_t reach = tn_csv_footer_reach(arena->cx, options, head->schema.count);
    *footer = (tn_csv_footer){.table_size = text.size};
    if (!reach)
        return TN_OK;
    const size_t floor = text.size - tn_min(text.size, reach);
    tn_bytes body = trim_end(text, floor);
    *footer = drop_lines(text, tn_max(floor, !is_whole), body.size, options->skip_footer);
    if (options->has_skip_footer || !body.size || !may_have_footer(head, options, body, floor))
        return TN_OK;

    judge j = {head, options,
               .rows = {.width = head->lead + head->schema.count, .is_whole = is_whole && !floor}};
    TN_NEW(j.cells, arena, j.rows.width);
    TN_NEW(j.rows.columns, arena, j.rows.width);
    tn_csv_framing framing = tn_csv_framing_for(head->dialect);
    judge_lines(&j, (tn_bytes){text.data, footer->table_size},
                framing.base.frame(&framing.base, (tn_bytes){text.data, floor}).size);
    *footer = conclude(&j, *footer);
    footer->has_subtotals = j.has_subtotals;
    footer->has_odd_end = j.odd_lines > 0;
    return TN_OK;
}
