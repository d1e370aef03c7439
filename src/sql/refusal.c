/* The message for a wrong query: its place, the reason, the line, and a caret. */
#include <stdarg.h>
#include <stdio.h>
#include <utf8proc.h>

#include "base/redact.h"
#include "sql/sql.h"

enum { SHOWN_BEFORE = 70, SHOWN_AFTER = 40, SHOWN_ROOM = 2 * SHOWN_BEFORE };

static bool ends_line(char byte) {
    return byte == '\n' || byte == '\r';
}

static bool continues_character(char byte) {
    return ((uint8_t)byte & 0xC0) == 0x80;
}

size_t tn_sql_line_of(tn_bytes text, size_t at) {
    size_t line = 1;
    for (size_t i = 0; i < at; i++)
        line += text.data[i] == '\r' || (text.data[i] == '\n' && (!i || text.data[i - 1] != '\r'));
    return line;
}

/* Copies text that is safe for a terminal, and gives the cells that it takes there. */
static int show(tn_bytes script, size_t start, size_t end, char out[SHOWN_ROOM]) {
    char redacted[SHOWN_ROOM];
    tn_bytes part = tn_redact_part(script, (tn_bytes){script.data + start, end - start}, redacted,
                                   sizeof redacted);
    const char *from = part.data, *to = from + part.size;
    int cells = 0;
    while (from < to) {
        int32_t character;
        utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)from, to - from, &character);
        from += size < 0 ? 1 : size;
        if (size < 0 || utf8proc_category(character) == UTF8PROC_CATEGORY_CC)
            character = size > 0 && character == '\t' ? ' ' : '?';
        out += utf8proc_encode_char(character, (uint8_t *)out);
        cells += utf8proc_charwidth(character);
    }
    *out = '\0';
    return cells;
}

static void compose(const tn_sql_request *request, size_t at, const char *reason,
                    char message[TN_MESSAGE_SIZE]) {
    const char *text = request->text.data;
    size_t start = at, end = at;
    while (start && at - start < SHOWN_BEFORE && !ends_line(text[start - 1]))
        start--;
    while (start < at && continues_character(text[start]))
        start++;
    while (end < request->text.size && end - at < SHOWN_AFTER && !ends_line(text[end]))
        end++;
    while (end > at && end < request->text.size && continues_character(text[end]))
        end--;
    const char *lead = start && !ends_line(text[start - 1]) ? "..." : "";
    const char *tail = end < request->text.size && !ends_line(text[end]) ? "..." : "";

    char before[SHOWN_ROOM], after[SHOWN_ROOM];
    int indent = (int)strlen(lead) + show(request->text, start, at, before);
    show(request->text, at, end, after);
    const size_t preamble = request->preamble_size;
    char place[32] = "in a view";
    if (at >= preamble)
        snprintf(place, sizeof place, "line %zu",
                 request->first_line +
                     tn_sql_line_of(tn_bytes_after(request->text, preamble), at - preamble));
    snprintf(message, TN_MESSAGE_SIZE, "%.1000s%s%s: %.2000s\n  %s%s%s%s\n  %*s^",
             request->file ? request->file : "", request->file ? ", " : "", place, reason, lead,
             before, after, tail, indent, "");
}

static size_t character_of(tn_bytes text, size_t at) {
    size_t character = 1;
    for (; at && !ends_line(text.data[at - 1]); at--)
        character += !continues_character(text.data[at - 1]);
    return character;
}

void tn_sql_record_refusal(tn_context *cx, const tn_sql_request *request, size_t at,
                           const char *format, ...) {
    char reason[TN_MESSAGE_SIZE], message[TN_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    compose(request, at, reason, message);
    if (tn_check(cx) == TN_OK)
        cx->caret = character_of(request->text, at);
    tn_record_failure(cx, TN_INVALID, "%s", message);
}

tn_status tn_sql_locate(tn_context *cx, const tn_sql_request *request, size_t at,
                        tn_status status) {
    if (status == TN_INVALID) {
        char message[TN_MESSAGE_SIZE];
        compose(request, at, cx->message, message);
        memcpy(cx->message, message, sizeof message);
        cx->caret = character_of(request->text, at);
    }
    return status;
}
