/* Writes a workbook of one sheet, in one pass. Text is stored inline, so no table of strings grows.
 * The columns' widths come before the rows in the file, so the first rows are held back. */
#include <sys/stat.h>

#include "data/calendar.h"
#include "data/numeral.h"
#include "data/print.h"
#include "data/real.h"
#include "format/xlsx/reference.h"
#include "format/xlsx/workbook.h"
#include "format/xlsx/xlsx.h"

#define DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n"
#define SCHEMAS "http://schemas.openxmlformats.org/"
#define MAIN "xmlns=\"" SCHEMAS "spreadsheetml/2006/main\""
#define OFFICE SCHEMAS "officeDocument/2006/relationships"
#define LINKS "<Relationships xmlns=\"" SCHEMAS "package/2006/relationships\">"
#define CONTENT "ContentType=\"application/vnd.openxmlformats-"
#define PUT(buffer, literal) tn_buffer_append(buffer, literal, sizeof(literal) - 1)

enum {
    EXACT_DIGITS = 15,
    GENERAL_DIGITS = 11, /* Excel shows a longer integer with an exponent */
    LONGEST_TEXT = 32767,
    LONGEST_NAME = 31,
    NARROWEST = 9,
    WIDEST = 60,
    FIRST_DAY = 61, /* 1900-03-01; programs disagree on the numbers of earlier days */
    LAST_DAY = 2958465,
};

typedef enum {
    GENERAL,
    HEADER,
    TEXT,
    DATE,
    TIME,
    FINE_TIME,
    TIMESTAMP,
    FINE_TIMESTAMP,
    PLACES, /* plus the number of decimal places */
    STYLE_COUNT = PLACES + EXACT_DIGITS + 1,
} style;

static const char *const format_codes[PLACES] = {
    [DATE] = "yyyy\\-mm\\-dd",
    [TIME] = "hh:mm:ss",
    [FINE_TIME] = "hh:mm:ss.000",
    [TIMESTAMP] = "yyyy\\-mm\\-dd\\ hh:mm:ss",
    [FINE_TIMESTAMP] = "yyyy\\-mm\\-dd\\ hh:mm:ss.000",
};

typedef struct {
    tn_writer writer;
    tn_encoder encoder;
    tn_context *cx;
    const tn_schema *schema;
    const char *sheet;
    bool has_header, keeps_text, has_begun;
    tn_zip_writer *zip;
    tn_xlsx_name *letters;
    size_t *widths;
    tn_buffer rows, scratch;
    uint32_t row;
    tn_xlsx_name row_name;
} workbook;

static bool starts_escape(tn_bytes text) {
    bool does = text.size >= 6 && text.data[1] == 'x';
    for (size_t i = 2; does && i < 6; i++)
        does = text.data[i] && strchr("0123456789abcdefABCDEF", text.data[i]);
    return does;
}

/* As XML, with Excel's escapes for the characters that XML cannot hold. */
static void put_escaped(tn_buffer *out, tn_bytes text) {
    size_t plain = 0;
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t byte = (uint8_t)text.data[i];
        const bool is_markup = byte == '<' || byte == '>' || byte == '&' || byte == '"';
        const bool is_control = byte < ' ' && byte != '\n' && byte != '\t';
        const bool is_noncharacter = byte == 0xef && i + 2 < text.size &&
                                     (uint8_t)text.data[i + 1] == 0xbf &&
                                     (uint8_t)text.data[i + 2] >= 0xbe;
        if (!is_markup && !is_control && !is_noncharacter &&
            !(byte == '_' && starts_escape(tn_bytes_after(text, i))))
            continue;
        tn_buffer_append(out, text.data + plain, i - plain);
        if (is_markup || byte == '\r')
            tn_buffer_printf(out, "&#%d;", byte);
        else
            tn_buffer_printf(out, "_x%04X_",
                             is_noncharacter ? 0xfffe | (text.data[i + 2] & 1) : byte);
        i += is_noncharacter ? 2 : 0;
        plain = i + 1;
    }
    tn_buffer_append(out, text.data + plain, text.size - plain);
}

/* Excel counts in UTF-16. */
static size_t length_of(tn_bytes text) {
    size_t length = 0;
    for (size_t i = 0; i < text.size; i++)
        length += ((text.data[i] & 0xc0) != 0x80) + ((uint8_t)text.data[i] >= 0xf0);
    return length;
}

/* Leaves the tag open for more attributes. */
static void start_cell(workbook *w, size_t column, style look, size_t width) {
    char *at = tn_buffer_room(&w->rows, 64);
    if (!at)
        return;
    at = stpcpy(stpcpy(stpcpy(at, "<c r=\""), w->letters[column].text), w->row_name.text);
    if (look != GENERAL) {
        at = stpcpy(at, "\" s=\"");
        if (look >= 10)
            *at++ = (char)('0' + look / 10);
        *at++ = (char)('0' + look % 10);
    }
    *at++ = '"';
    w->rows.size = (size_t)(at - w->rows.data);
    w->widths[column] = tn_max(w->widths[column], width);
}

static void put_number(workbook *w, size_t column, style look, tn_bytes digits, size_t width) {
    start_cell(w, column, look, width);
    PUT(&w->rows, "><v>");
    tn_buffer_append(&w->rows, digits.data, digits.size);
    PUT(&w->rows, "</v></c>");
}

/* The style of text keeps `007` and `=1+1` as they are even when the cell is edited. */
static tn_status put_text(workbook *w, size_t column, style look, tn_bytes text) {
    const size_t length = length_of(text);
    const bool is_utf8 = tn_utf8_prefix(text) == text.size;
    if (length > LONGEST_TEXT || !is_utf8)
        return tn_fail(w->cx, "cannot write the cell %s%s of the workbook, in column %s: %s",
                       w->letters[column].text, w->row_name.text,
                       tn_show(tn_bytes_of(w->schema->columns[column].name)).text,
                       is_utf8 ? "its text is over Excel's limit of 32,767 characters; shorten it, "
                                 "or write CSV or Parquet"
                               : "its text is not UTF-8");
    if (look == GENERAL && text.size && (tn_is_digit(*text.data) || strchr("=+-@", *text.data)))
        look = TEXT;
    start_cell(w, column, look, length + (text.size - length) / 2 + (look == HEADER));
    if (text.size && ((uint8_t)text.data[0] <= ' ' || (uint8_t)text.data[text.size - 1] <= ' '))
        PUT(&w->rows, " t=\"inlineStr\"><is><t xml:space=\"preserve\">");
    else
        PUT(&w->rows, " t=\"inlineStr\"><is><t>");
    put_escaped(&w->rows, text);
    PUT(&w->rows, "</t></is></c>");
    return TN_OK;
}

/* These two give false for a value that Excel cannot hold exactly. */

static bool put_numeral(workbook *w, size_t column, tn_kind kind, tn_bytes text) {
    enum { MOST_POINT = 308, LEAST_POINT = -306 };
    tn_numeral numeral;
    if (!tn_numeral_parse(text, '.', &numeral) || numeral.point > MOST_POINT ||
        numeral.point < LEAST_POINT)
        return false;
    if (kind == TN_DOUBLE || kind == TN_FLOAT) {
        put_number(w, column, GENERAL, text, tn_min(text.size, GENERAL_DIGITS + 1));
        return true;
    }
    if (tn_numeral_length(&numeral) > EXACT_DIGITS ||
        (numeral.point > EXACT_DIGITS && kind != TN_JSON_NUMBER))
        return false;
    const bool is_fixed = numeral.scale <= EXACT_DIGITS && numeral.point <= EXACT_DIGITS &&
                          (numeral.scale > 0 || numeral.point > GENERAL_DIGITS);
    put_number(w, column,
               is_fixed ? PLACES + (numeral.scale > 0 ? (style)numeral.scale : 0) : GENERAL, text,
               text.size);
    return true;
}

static bool put_moment(workbook *w, size_t column, const tn_value *value) {
    const tn_moment moment = tn_moment_of(value);
    const bool is_time = value->kind == TN_TIME;
    const int64_t day = is_time ? 0 : moment.days + TN_XLSX_UNIX_DAY;
    if (moment.nanoseconds % (TN_SECOND / 1000) ||
        (!is_time && (day < FIRST_DAY || day > LAST_DAY)))
        return false;
    const style look = value->kind == TN_DATE
                           ? DATE
                           : (is_time ? TIME : TIMESTAMP) + (moment.nanoseconds % TN_SECOND != 0);
    const tn_value days =
        moment.nanoseconds
            ? tn_value_of_double((double)day + (double)moment.nanoseconds / (double)TN_DAY)
            : tn_value_of_integer(day);
    char room[TN_SCALAR_ROOM];
    put_number(w, column, look, (tn_bytes){room, (size_t)(tn_scalar_format(&days, room) - room)},
               strlen(format_codes[look]) - (is_time ? 0 : 2));
    return true;
}

static tn_status put_value(workbook *w, size_t column, const tn_value *value) {
    const tn_kind kind = w->keeps_text && tn_kind_is_untyped(value->kind) ? TN_TEXT : value->kind;
    if (kind == TN_NULL ||
        ((kind == TN_TIME || tn_kind_is_instant(kind)) && put_moment(w, column, value)))
        return TN_OK;
    if (kind == TN_FAULT)
        return tn_raise(w->cx, value);
    const tn_bytes text = tn_value_text(value, &w->scratch);
    TN_TRY(tn_check(w->cx));
    if (kind == TN_BOOLEAN || kind == TN_JSON_BOOLEAN) {
        start_cell(w, column, GENERAL, 0);
        tn_buffer_printf(&w->rows, " t=\"b\"><v>%d</v></c>", *text.data == 't');
        return TN_OK;
    }
    const bool is_number = (kind >= TN_INTEGER && kind <= TN_FLOAT) || kind == TN_WIDE_DECIMAL ||
                           kind == TN_JSON_NUMBER;
    return is_number && put_numeral(w, column, kind, text) ? TN_OK
                                                           : put_text(w, column, GENERAL, text);
}

static tn_status start_row(workbook *w) {
    if (w->row == TN_XLSX_ROWS)
        return tn_fail(w->cx,
                       "the result is over Excel's limit of %s rows%s; write CSV or Parquet, or "
                       "fewer rows",
                       tn_show_count(TN_XLSX_ROWS - w->has_header).text,
                       w->has_header ? " below the header" : "");
    w->row_name = tn_xlsx_cell_name(++w->row, 0);
    PUT(&w->rows, "<row r=\"");
    tn_buffer_append(&w->rows, w->row_name.text, strlen(w->row_name.text));
    PUT(&w->rows, "\">");
    return TN_OK;
}

static void spell_styles(tn_buffer *xml) {
    enum { FIRST_CUSTOM = 164, TEXT_FORMAT = 49 };
    tn_buffer_printf(xml, DECLARATION "<styleSheet " MAIN "><numFmts count=\"%d\">",
                     STYLE_COUNT - DATE);
    for (int s = DATE; s < STYLE_COUNT; s++)
        tn_buffer_printf(xml, "<numFmt numFmtId=\"%d\" formatCode=\"%.*s\"/>", FIRST_CUSTOM + s,
                         s < PLACES ? INT16_MAX : s - PLACES + 1 + (s > PLACES),
                         s < PLACES ? format_codes[s] : "0.000000000000000");
    tn_buffer_printf(
        xml,
        "</numFmts><fonts count=\"2\"><font><sz val=\"11\"/><name val=\"Calibri\"/></font>"
        "<font><b/><sz val=\"11\"/><name val=\"Calibri\"/></font></fonts>"
        "<fills count=\"2\"><fill><patternFill patternType=\"none\"/></fill>"
        "<fill><patternFill patternType=\"gray125\"/></fill></fills>"
        "<borders count=\"1\"><border><left/><right/><top/><bottom/><diagonal/></border></borders>"
        "<cellStyleXfs count=\"1\"><xf numFmtId=\"0\" fontId=\"0\" fillId=\"0\" borderId=\"0\"/>"
        "</cellStyleXfs><cellXfs count=\"%d\">",
        STYLE_COUNT);
    for (int s = 0; s < STYLE_COUNT; s++)
        tn_buffer_printf(xml,
                         "<xf numFmtId=\"%d\" fontId=\"%d\" fillId=\"0\" borderId=\"0\" xfId=\"0\" "
                         "applyNumberFormat=\"1\" applyFont=\"1\"/>",
                         s >= DATE ? FIRST_CUSTOM + s
                         : s       ? TEXT_FORMAT
                                   : 0,
                         s == HEADER);
    PUT(xml, "</cellXfs><cellStyles count=\"1\"><cellStyle name=\"Normal\" xfId=\"0\" "
             "builtinId=\"0\"/></cellStyles></styleSheet>");
}

/* Starts a member with the text in `scratch`, and empties that. */
static tn_status add_part(workbook *w, const char *name, tn_buffer *out) {
    TN_TRY(tn_check(w->cx));
    TN_TRY(tn_zip_begin_member(w->zip, name, out));
    TN_TRY(tn_zip_write(w->zip, tn_buffer_view(&w->scratch), out));
    w->scratch.size = 0;
    return TN_OK;
}

static tn_status write_all_before_rows(workbook *w, tn_buffer *out) {
    tn_buffer *xml = &w->scratch;
    xml->size = 0;
    PUT(xml, DECLARATION "<Types xmlns=\"" SCHEMAS "package/2006/content-types\">"
                         "<Default Extension=\"rels\" " CONTENT "package.relationships+xml\"/>"
                         "<Default Extension=\"xml\" ContentType=\"application/xml\"/>"
                         "<Override PartName=\"/xl/workbook.xml\" " CONTENT
                         "officedocument.spreadsheetml.sheet.main+xml\"/>"
                         "<Override PartName=\"/xl/worksheets/sheet1.xml\" " CONTENT
                         "officedocument.spreadsheetml.worksheet+xml\"/>"
                         "<Override PartName=\"/xl/styles.xml\" " CONTENT
                         "officedocument.spreadsheetml.styles+xml\"/></Types>");
    TN_TRY(add_part(w, "[Content_Types].xml", out));
    PUT(xml, DECLARATION LINKS "<Relationship Id=\"rId1\" Type=\"" OFFICE "/officeDocument\" "
                               "Target=\"xl/workbook.xml\"/></Relationships>");
    TN_TRY(add_part(w, "_rels/.rels", out));
    PUT(xml, DECLARATION "<workbook " MAIN " xmlns:r=\"" OFFICE "\"><bookViews><workbookView/>"
                         "</bookViews><sheets><sheet name=\"");
    put_escaped(xml, tn_bytes_of(w->sheet));
    PUT(xml, "\" sheetId=\"1\" r:id=\"rId1\"/></sheets></workbook>");
    TN_TRY(add_part(w, "xl/workbook.xml", out));
    PUT(xml,
        DECLARATION LINKS "<Relationship Id=\"rId1\" Type=\"" OFFICE "/worksheet\" "
                          "Target=\"worksheets/sheet1.xml\"/><Relationship Id=\"rId2\" "
                          "Type=\"" OFFICE "/styles\" Target=\"styles.xml\"/></Relationships>");
    TN_TRY(add_part(w, "xl/_rels/workbook.xml.rels", out));
    spell_styles(xml);
    TN_TRY(add_part(w, "xl/styles.xml", out));

    PUT(xml, DECLARATION "<worksheet " MAIN ">");
    if (w->has_header)
        PUT(xml, "<sheetViews><sheetView workbookViewId=\"0\"><pane ySplit=\"1\" "
                 "topLeftCell=\"A2\" activePane=\"bottomLeft\" state=\"frozen\"/></sheetView>"
                 "</sheetViews>");
    for (size_t c = 0; c < w->schema->count; c++)
        tn_buffer_printf(xml, "%s<col min=\"%zu\" max=\"%zu\" width=\"%zu\" customWidth=\"1\"/>%s",
                         c ? "" : "<cols>", c + 1, c + 1,
                         tn_clamp(w->widths[c] + 2, NARROWEST, WIDEST),
                         c + 1 < w->schema->count ? "" : "</cols>");
    PUT(xml, "<sheetData>");
    return add_part(w, "xl/worksheets/sheet1.xml", out);
}

static tn_status write_rows(workbook *w, tn_buffer *out) {
    if (!w->has_begun)
        TN_TRY(write_all_before_rows(w, out));
    w->has_begun = true;
    TN_TRY(tn_check(w->cx));
    TN_TRY(tn_zip_write(w->zip, tn_buffer_view(&w->rows), out));
    w->rows.size = 0;
    return TN_OK;
}

static tn_status encode(tn_encoder *encoder, const tn_batch *batch, size_t *row, tn_buffer *piece) {
    workbook *w = TN_OWNER(encoder, workbook, encoder);
    for (; *row < batch->rows && piece->size < TN_PIECE_SIZE; ++*row) {
        TN_TRY(start_row(w));
        for (size_t c = 0; c < w->schema->count; c++) {
            TN_TRY(put_value(w, c, &batch->columns[c].cells[*row]));
            if (w->rows.size >= TN_PIECE_SIZE)
                TN_TRY(write_rows(w, piece));
        }
        PUT(&w->rows, "</row>");
    }
    return tn_check(w->cx);
}

static tn_status end(tn_writer *writer, tn_buffer *out) {
    workbook *w = TN_OWNER(writer, workbook, writer);
    PUT(&w->rows, "</sheetData></worksheet>");
    TN_TRY(write_rows(w, out));
    return tn_zip_finish(w->zip, out);
}

static tn_status open_encoder(tn_writer *writer, tn_arena *arena, tn_encoder **encoder) {
    workbook *w = TN_OWNER(writer, workbook, writer);
    *encoder = &w->encoder;
    return tn_zip_writer_new(arena, &w->zip);
}

static const char *sheet_name(const tn_write_options *options) {
    return options->values[TN_WRITE_SHEET] ? options->values[TN_WRITE_SHEET] : "Sheet1";
}

static tn_status check_sheet_name(tn_context *cx, const char *name) {
    const tn_bytes text = tn_bytes_of(name);
    bool is_valid = length_of(text) <= LONGEST_NAME && tn_utf8_prefix(text) == text.size &&
                    !strpbrk(name, ":\\/?*[]") && name[0] != '\'' && name[text.size - 1] != '\'';
    for (size_t i = 0; i < text.size; i++)
        is_valid &= (uint8_t)name[i] >= ' ';
    if (is_valid)
        return TN_OK;
    return tn_invalid(cx,
                      "Excel does not allow %s as a sheet's name, which has up to %d characters, "
                      "none of : \\ / ? * [ ], and no apostrophe at either end",
                      tn_show(text).text, LONGEST_NAME);
}

tn_status tn_xlsx_writer_open(tn_arena *arena, const tn_layout *layout,
                              const tn_write_options *options, tn_writer **writer) {
    const tn_schema *schema = &layout->schema;
    if (schema->count > TN_XLSX_COLUMNS)
        return tn_fail(arena->cx, "the result is over Excel's limit of %s columns",
                       tn_show_count(TN_XLSX_COLUMNS).text);
    workbook *w;
    TN_NEW(w, arena, 1);
    *w = (workbook){.writer = {.end = end, .open_encoder = open_encoder, .is_serial = true},
                    .encoder.encode = encode,
                    .cx = arena->cx,
                    .schema = schema,
                    .sheet = sheet_name(options),
                    .has_header = !tn_write_option_is(options, TN_WRITE_HEADER, "false"),
                    .keeps_text = tn_write_option_is(options, TN_WRITE_TYPES, "text")};
    *writer = &w->writer;
    TN_TRY(check_sheet_name(w->cx, w->sheet));
    TN_TRY(tn_buffer_init_in(&w->rows, arena));
    TN_TRY(tn_buffer_init_in(&w->scratch, arena));
    TN_NEW(w->letters, arena, schema->count);
    TN_NEW(w->widths, arena, schema->count);
    for (size_t c = 0; c < schema->count; c++)
        w->letters[c] = tn_xlsx_cell_name(0, (uint32_t)c + 1);
    if (!w->has_header)
        return TN_OK;
    TN_TRY(start_row(w));
    for (size_t c = 0; c < schema->count; c++)
        TN_TRY(put_text(w, c, HEADER, tn_bytes_of(schema->columns[c].name)));
    PUT(&w->rows, "</row>");
    return tn_check(w->cx);
}

/* A file that cannot be read as a workbook is replaced as any other is, so this has a context of
 * its own. */
tn_status tn_xlsx_check_replaceable(tn_context *cx, const char *path,
                                    const tn_write_options *options) {
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return TN_OK;
    tn_context apart;
    tn_context_init(&apart, cx->memory);
    tn_arena arena;
    tn_arena_init(&arena, &apart);
    tn_source *source;
    tn_xlsx_workbook book;
    const bool is_workbook = tn_source_open_listed(&arena, path, (uint64_t)facts.st_size,
                                                   &(tn_file_version){0}, NULL, &source) == TN_OK &&
                             tn_source_size(source) != TN_UNKNOWN_SIZE &&
                             tn_xlsx_workbook_open(&arena, source, &book) == TN_OK;
    const bool may_differ = is_workbook && (book.tab_count > 1 || options->values[TN_WRITE_SHEET]);
    for (size_t i = 0; may_differ && i < book.tab_count; i++)
        if (!tn_same_name(tn_bytes_of(book.tabs[i].name), tn_bytes_of(sheet_name(options))))
            tn_record_failure(cx, TN_INVALID,
                              "%s has the sheet %s, which would be lost, since tenon writes a "
                              "workbook of one sheet; name another file, or use --overwrite",
                              path, tn_show(tn_bytes_of(book.tabs[i].name)).text);
    tn_arena_release(&arena);
    tn_context_release(&apart);
    return tn_check(cx);
}
