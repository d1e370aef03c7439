#include "format/json/records.h"

#include "base/text.h"

static const char bom[] = "\xef\xbb\xbf";

void tn_json_records_init(tn_json_records *records, const tn_json_head *head, tn_bytes text,
                          uint64_t first_line, bool is_last) {
    tn_json_form form = head->framing.form;
    *records = (tn_json_records){.form = form,
                                 .parser = {.spans_lines = form != TN_JSON_LINES,
                                            .takes_non_finite = true,
                                            .line = first_line},
                                 .at = text.data,
                                 .end = text.data + text.size,
                                 .is_last = is_last,
                                 .is_closed = head->is_empty_array};
}

static bool ends_line(const tn_json_records *r, const char *at) {
    return at == r->end || *at == '\n' || *at == '\r';
}

static const char *line_end(const tn_json_records *r, const char *at) {
    while (!ends_line(r, at))
        at++;
    return at;
}

/* Files that were joined with `cat` may have a byte order mark at the start of any line. */
static const char *skip_gap(tn_json_records *r, const char *at) {
    tn_json_parser gap = {.spans_lines = true, .line = r->parser.line};
    at = tn_json_skip_space(&gap, at);
    while (*at == bom[0] && memcmp(at, bom, strlen(bom)) == 0)
        at = tn_json_skip_space(&gap, at + strlen(bom));
    r->parser.line = gap.line;
    return at;
}

static tn_json_step next_line(tn_json_records *r, tn_json_object *object) {
    const char *at = tn_json_object_parse(object, &r->parser, r->start);
    if (at && *at == '\n') {
        r->at = at + 1;
        r->parser.line++;
        return TN_JSON_RECORD;
    }
    if (at) {
        r->at = tn_json_skip_space(&r->parser, at);
        if (ends_line(r, r->at))
            return TN_JSON_RECORD;
        object->current = NULL;
        tn_json_refuse(&r->parser, r->at, "expected the line to end after its object, not");
    }
    r->at = line_end(r, r->start);
    return TN_JSON_BAD_RECORD;
}

static tn_json_step break_off(tn_json_records *r, tn_json_object *object, const char *problem) {
    object->current = NULL;
    r->line = r->parser.line;
    tn_json_refuse(&r->parser, r->at, problem);
    return TN_JSON_BROKEN;
}

/* Only sound JSON can be skipped: otherwise the start of the next record is unknown. */
static tn_json_step skip_bad_record(tn_json_records *r) {
    tn_json_parser again = {.spans_lines = true, .takes_non_finite = true, .line = r->line};
    tn_json_token token;
    const char *end = tn_json_parse_value(&again, r->start, 0, &token);
    r->line = r->parser.line;
    if (!end)
        return TN_JSON_BROKEN;
    r->at = end;
    r->parser.line = again.line;
    return TN_JSON_BAD_RECORD;
}

static tn_json_step next_object(tn_json_records *r, tn_json_object *object) {
    const char *end = tn_json_object_parse(object, &r->parser, r->start);
    if (!end)
        return skip_bad_record(r);
    r->at = end;
    return TN_JSON_RECORD;
}

/* What follows an item is checked before the next, so that a fault there is not laid on it. */
static tn_json_step next_item(tn_json_records *r, tn_json_object *object) {
    if (r->start) {
        r->at = tn_json_skip_space(&r->parser, r->at);
        if (*r->at != ',' && *r->at != ']')
            return break_off(r, object, "expected ',' or the array's closing ']', not");
        r->is_closed = *r->at++ == ']';
    }
    r->start = r->at = tn_json_skip_space(&r->parser, r->at);
    r->line = r->parser.line;
    if (r->at == r->end && (r->is_closed || !r->is_last))
        return TN_JSON_END;
    if (r->is_closed)
        return break_off(r, object, "expected the file to end after its array, not");
    return next_object(r, object);
}

tn_json_step tn_json_records_next(tn_json_records *r, tn_json_object *object) {
    if (r->form == TN_JSON_ARRAY)
        return next_item(r, object);
    r->start = *r->at == '{' ? r->at : skip_gap(r, r->at);
    r->line = r->parser.line;
    if (r->start == r->end)
        return TN_JSON_END;
    return r->form == TN_JSON_LINES ? next_line(r, object) : next_object(r, object);
}

/* Enough to recognise the place by, cut between characters. */
static tn_bytes excerpt(const tn_json_records *r, const char *start) {
    enum { ENOUGH = 24, LONGEST_CHARACTER = 4 };
    size_t size = 0;
    while (!ends_line(r, start + size) && size < ENOUGH + LONGEST_CHARACTER &&
           (size < ENOUGH || (start[size] & 0xc0) == 0x80))
        size++;
    return (tn_bytes){start, size};
}

static bool follows_comma(const tn_json_records *r, const char *at) {
    while (at > r->start && (uint8_t)at[-1] <= ' ')
        at--;
    return at > r->start ? at[-1] == ',' : r->form == TN_JSON_ARRAY && !r->is_closed;
}

static bool starts_with(tn_bytes text, const char *start) {
    return tn_bytes_start_with(text, tn_bytes_of(start));
}

static const char *likely_cause(const tn_json_records *r, tn_bytes found) {
    if (tn_utf8_prefix(found) < found.size || memchr(found.data, '\0', found.size))
        return "if the file is not UTF-8, name its encoding with a read option such as "
               "encoding=latin1 or encoding=utf-16";
    if (starts_with(found, "//") || starts_with(found, "/*") || starts_with(found, "#"))
        return "JSON has no comments";
    if ((starts_with(found, "}") || starts_with(found, "]")) && follows_comma(r, found.data))
        return "JSON allows no trailing comma";
    return NULL;
}

void tn_json_records_explain(const tn_json_records *r, const tn_json_object *object,
                             tn_buffer *reason) {
    tn_bytes found = excerpt(r, r->parser.fault);
    if (object->current)
        tn_buffer_printf(reason, "field %s: ", tn_show(object->current->name).text);
    tn_buffer_printf(reason, "%s %s", r->parser.problem,
                     found.size                           ? tn_show(found).text
                     : found.data == r->end && r->is_last ? "the end of the file"
                                                          : "the end of the line");
    const char *cause = likely_cause(r, found);
    if (cause)
        tn_buffer_printf(reason, "; %s", cause);
}
