#include "format/json/head.h"

#include "format/json/json.h"
#include "format/json/syntax.h"

#define START_SIZE (16 * TN_KIB)

/* Takes `mark` off the text if it comes next, white space aside. */
static bool take(tn_bytes *text, const char *mark) {
    *text = tn_bytes_after(*text, tn_json_leading_space(*text).size);
    bool is_next = tn_bytes_start_with(*text, tn_bytes_of(mark));
    *text = tn_bytes_after(*text, is_next ? strlen(mark) : 0);
    return is_next;
}

bool tn_json_resembles(tn_bytes start) {
    take(&start, "\xef\xbb\xbf");
    if (take(&start, "[") && take(&start, "]"))
        return tn_json_leading_space(start).size == start.size;
    return take(&start, "{") && (take(&start, "\"") || take(&start, "}"));
}

/* Leaves `*next` as what follows the white space. */
static tn_status skip_space(tn_source *source, uint64_t *line, tn_bytes *next) {
    for (;;) {
        TN_TRY(tn_source_peek(source, START_SIZE, next));
        tn_bytes text = *next;
        text.size -= text.size == START_SIZE && text.data[text.size - 1] == '\r';
        tn_frame space = tn_json_leading_space(text);
        if (!space.size)
            return TN_OK;
        tn_source_skip(source, space.size);
        *line += space.lines;
    }
}

/* Whether the first object runs over several lines, or at least starts as indented ones do. */
static bool is_indented(tn_bytes start) {
    if (start.data[0] != '{')
        return false;
    tn_json_parser parser = {.spans_lines = true};
    tn_json_token token;
    return (tn_json_parse_value(&parser, start.data, 0, &token) && parser.line) ||
           tn_json_leading_space(tn_bytes_after(start, 1)).lines;
}

tn_status tn_json_read_head(tn_arena *arena, tn_source *source, tn_json_head *head) {
    *head = (tn_json_head){.first_line = 1};
    tn_bytes next;
    TN_TRY(tn_source_skip_bom(source));
    TN_TRY(skip_space(source, &head->first_line, &next));
    bool is_array = take(&next, "[");
    if (is_array) {
        tn_source_skip(source, 1);
        TN_TRY(skip_space(source, &head->first_line, &next));
        head->is_empty_array = take(&next, "]");
        tn_source_skip(source, head->is_empty_array);
    }
    TN_TRY(tn_source_peek(source, START_SIZE, &next));
    head->is_whole = next.size < START_SIZE;
    head->start = (tn_bytes){tn_arena_copy(arena, next), next.size};
    if (!head->start.data)
        return TN_FAILED;
    tn_json_form form = is_array                   ? TN_JSON_ARRAY
                        : is_indented(head->start) ? TN_JSON_INDENTED
                                                   : TN_JSON_LINES;
    head->framing = tn_json_framing_for(form, head->start);
    return TN_OK;
}
