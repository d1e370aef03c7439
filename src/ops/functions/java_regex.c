/* Regular expressions with the meaning of java.util.regex. regex.h lists the functions. */
#include <ctype.h>

#include "data/numeral.h"
#include "data/print.h"
#include "ops/functions/characters.h"
#include "ops/functions/nested/nested.h"
#include "ops/functions/prepared.h"
#include "ops/functions/regex.h"

enum {
    FIND,
    MATCHES,
    GROUP,
    GROUP_OR_EMPTY,
    REPLACE,
    SPLIT,
    GROUPS,
    WHOLE_GROUPS,
    FIND_ALL,
    HALVES
};

typedef struct {
    const tn_regex *pattern;
    tn_bytes plain; /* if not empty, the pattern matches just this text */
} regex;

/* A call, with what its matches of one batch share. */
typedef struct {
    tn_preparing_call own;
    tn_matcher *matcher;
    const regex *regex; /* of the row at hand */
    const size_t *ends; /* of each group of the last match */
    size_t plain_ends[2];
    tn_value fault; /* of the row at hand */
} matcher;

/* ---- Compiling ---- */

static tn_bytes plain_text_of(tn_bytes pattern, tn_arena *arena) {
    char *plain = tn_arena_alloc(arena, pattern.size);
    size_t size = 0;
    for (const char *at = pattern.data, *end = at + pattern.size; plain && at < end; at++) {
        const bool is_escaped = *at == '\\' && at + 1 < end;
        at += is_escaped;
        if (is_escaped ? isalnum((uint8_t)*at) && *at != 't' : strchr("\\^$.|?*+()[{", *at) != NULL)
            return TN_NOTHING;
        plain[size++] = is_escaped && *at == 't' ? '\t' : *at;
    }
    return (tn_bytes){plain, size};
}

static const void *compile_with(tn_arena *arena, tn_bytes pattern, unsigned flags) {
    regex *r = tn_arena_zeroed(arena, 1, sizeof *r);
    if (!r)
        return NULL;
    r->plain = flags & TN_REGEX_WHOLE ? TN_NOTHING : plain_text_of(pattern, arena);
    r->pattern = tn_regex_compile(arena, pattern, flags | TN_REGEX_JAVA);
    return tn_check(arena->cx) == TN_OK ? r : NULL;
}

static const void *compile(tn_arena *arena, tn_bytes pattern) {
    return compile_with(arena, pattern, 0);
}

static const void *compile_anchored(tn_arena *arena, tn_bytes pattern) {
    return compile_with(arena, pattern, TN_REGEX_WHOLE);
}

static bool is_whole(int variant) {
    return variant == MATCHES || variant == WHOLE_GROUPS;
}

#define NO_REGEX "%.100s is not a regular expression: %.120s"

static tn_status bind_regex(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    const tn_expr *given = draft->arguments[1];
    const unsigned flags = is_whole(draft->call.function->variant) ? TN_REGEX_WHOLE : 0;
    const regex *r = NULL;
    if (given->kind == TN_EXPR_LITERAL && tn_kind_is_text(given->literal.kind))
        r = compile_with(b->arena, tn_value_bytes(&given->literal), flags | TN_REGEX_REUSED);
    if (r && r->pattern->error)
        return tn_complain(b, NO_REGEX, tn_value_show(&given->literal).text,
                           tn_regex_show_error(r->pattern->error).text);
    draft->call.prepared = (void *)r;
    if (draft->call.function->vector)
        TN_TRY(tn_type_list(b->arena, draft->call.type, &draft->call.type));
    return tn_check(b->arena->cx);
}

/* ---- Matching ---- */

static bool start_matcher(const tn_call *call, matcher *m) {
    const regex *r = call->expr->prepared;
    *m = (matcher){.own.call = *call,
                   .matcher = tn_matcher_open(call->arena->cx, r ? r->pattern : NULL)};
    return m->matcher;
}

/* False if there is a fault, or the run has failed. */
static bool start_row(matcher *m, const tn_value *pattern) {
    const tn_call *call = &m->own.call;
    const regex *r = call->expr->prepared;
    m->fault = (tn_value){0};
    if (!r)
        r = tn_call_prepare(call, is_whole(tn_call_variant(call)) ? compile_anchored : compile,
                            pattern);
    if (r && r->pattern->error)
        m->fault = tn_call_fault(call, NO_REGEX, tn_value_show(pattern).text,
                                 tn_regex_show_error(r->pattern->error).text);
    m->regex = r;
    return r && !r->pattern->error;
}

static bool find(matcher *m, const tn_value *text, size_t from) {
    const regex *r = m->regex;
    if (from > text->size)
        return false;
    if (r->plain.size) {
        const size_t at = tn_find_text(tn_bytes_after(tn_value_bytes(text), from), r->plain);
        m->plain_ends[0] = from + at;
        m->ends = m->plain_ends;
        m->plain_ends[1] = from + at + r->plain.size;
        return at != SIZE_MAX;
    }
    const bool wants_offsets = tn_call_variant(&m->own.call) > MATCHES;
    const int outcome = tn_matcher_find(m->matcher, r->pattern, tn_value_bytes(text), from,
                                        wants_offsets ? TN_SEARCH_FIRST : TN_SEARCH_ANY);
    m->ends = tn_matcher_offsets(m->matcher);
    if (outcome < 0)
        m->fault = tn_regex_give_up(&m->own.call, text, outcome);
    return outcome > 0;
}

/* After an empty match, the search goes on one character further. */
static bool find_next(matcher *m, const tn_value *text) {
    tn_bytes rest = tn_bytes_after(tn_value_bytes(text), m->ends[1]);
    const size_t step = m->ends[0] < m->ends[1] ? 0 : tn_max(tn_take_characters(&rest, 1).size, 1);
    return find(m, text, m->ends[1] + step);
}

static tn_value slice(const tn_value *text, size_t start, size_t end) {
    return tn_value_of_bytes(TN_STRING, (tn_bytes){text->data + start, end - start});
}

static tn_value group_of(matcher *m, const tn_value *text, int64_t group) {
    if (group < 0 || group > m->regex->pattern->group_count)
        return m->fault = tn_call_fault(&m->own.call, "the pattern has no group %lld; it has %u",
                                        (long long)group, m->regex->pattern->group_count);
    const size_t *ends = m->ends + 2 * group;
    return ends[0] == PCRE2_UNSET ? (tn_value){0} : slice(text, ends[0], ends[1]);
}

/* Takes a group's number or {name} off `rest`. Gives -1 if it starts with neither. */
static int64_t take_group(const regex *r, tn_bytes *rest) {
    char name[64] = "";
    const char *end = rest->size && *rest->data == '{' ? memchr(rest->data, '}', rest->size) : NULL;
    if (end && (size_t)(end - rest->data) < sizeof name) {
        memcpy(name, rest->data + 1, (size_t)(end - rest->data) - 1);
        *rest = tn_bytes_after(*rest, (size_t)(end - rest->data) + 1);
        return tn_regex_group_named(r->pattern, name);
    }
    int64_t group = -1;
    for (; rest->size && tn_is_digit(*rest->data); *rest = tn_bytes_after(*rest, 1)) {
        const int64_t longer = (group < 0 ? 0 : group * 10) + *rest->data - '0';
        if (group >= 0 && longer > r->pattern->group_count)
            break;
        group = longer;
    }
    return group;
}

static void put_replacement(matcher *m, const tn_value *text, const tn_value *replacement) {
    const tn_call *call = &m->own.call;
    for (tn_bytes rest = tn_value_bytes(replacement); rest.size && !m->fault.kind;) {
        const char byte = *rest.data;
        rest = tn_bytes_after(rest, 1);
        const int64_t group = byte == '$' ? take_group(m->regex, &rest) : 0;
        if (group < 0 || (byte == '\\' && !rest.size)) {
            m->fault = tn_call_fault(call, "in the replacement %s, write \\$ for $ and \\\\ for \\",
                                     tn_value_show(replacement).text);
        } else if (byte == '$') {
            const tn_value part = group_of(m, text, group);
            if (part.kind == TN_STRING)
                tn_buffer_append(call->scratch, part.data, part.size);
        } else {
            tn_buffer_put(call->scratch, byte == '\\' ? *rest.data : byte);
            rest = tn_bytes_after(rest, byte == '\\');
        }
    }
}

/* REQUIRES: the first match has been found. */
static tn_value replace_all(matcher *m, const tn_value *text, const tn_value *replacement) {
    const tn_call *call = &m->own.call;
    const size_t limit = tn_record_limit(call->arena->cx);
    size_t copied = 0;
    do {
        tn_buffer_append(call->scratch, text->data + copied, m->ends[0] - copied);
        put_replacement(m, text, replacement);
        copied = m->ends[1];
    } while (!m->fault.kind && call->scratch->size <= limit &&
             tn_call_may_build(call, call->scratch->size) && find_next(m, text));
    tn_buffer_append(call->scratch, text->data + copied, text->size - copied);
    return m->fault.kind ? m->fault : tn_call_built_text(call);
}

static tn_value match(const tn_call *call, const tn_value *x) {
    matcher *m = TN_OWNER(call, matcher, own.call);
    if (!start_row(m, &x[1]))
        return m->fault;
    const bool is_found = find(m, x, 0);
    if (m->fault.kind)
        return m->fault;
    switch (tn_call_variant(call)) {
    case GROUP: return is_found ? group_of(m, x, x[2].integer) : (tn_value){0};
    case GROUP_OR_EMPTY: return is_found ? group_of(m, x, x[2].integer) : slice(x, 0, 0);
    case REPLACE: return is_found ? replace_all(m, x, &x[2]) : slice(x, 0, x->size);
    default: return tn_value_of_boolean(is_found);
    }
}

static void match_rows(const tn_call *call, tn_value *results) {
    matcher m;
    if (!start_matcher(call, &m))
        return;
    for (size_t row = 0; row < call->rows && tn_check(call->arena->cx) == TN_OK; row++)
        results[row] = tn_call_row(&m.own.call, row);
    tn_matcher_close(m.matcher);
}

/* A limit of 0 drops the empty pieces at the end, and a negative one keeps them. */
static tn_status split(matcher *m, const tn_value *text, int64_t limit, tn_list_writer *out) {
    const size_t first = out->count;
    size_t piece = 0;
    for (bool is_found = find(m, text, 0);
         is_found && (limit <= 0 || (int64_t)(out->count - first) < limit - 1);
         is_found = find_next(m, text)) {
        if (m->ends[1])
            TN_TRY(tn_list_append(out, slice(text, piece, m->ends[0])));
        piece = m->ends[1];
    }
    TN_TRY(tn_list_append(out, slice(text, piece, text->size)));
    while (!limit && text->size && out->count > first && !out->cells[out->count - 1].size)
        out->count--;
    return TN_OK;
}

static tn_status list_row(matcher *m, const tn_value *text, int64_t number, tn_list_writer *out,
                          bool *is_valid) {
    const int variant = tn_call_variant(&m->own.call);
    if (variant == SPLIT)
        return split(m, text, number, out);
    bool is_found = find(m, text, 0);
    for (; variant == FIND_ALL && is_found && !m->fault.kind; is_found = find_next(m, text))
        TN_TRY(tn_list_append(out, group_of(m, text, number)));
    for (uint32_t group = 1; is_found && group <= m->regex->pattern->group_count; group++)
        TN_TRY(tn_list_append(out, group_of(m, text, group)));
    *is_valid = is_found || variant == FIND_ALL;
    return TN_OK;
}

static tn_status list_all(const tn_call *call, matcher *m, tn_vector *result) {
    const bool has_number = call->expr->count > 2;
    const tn_value *x[3];
    tn_list_writer out;
    for (size_t i = 0; i < TN_COUNT(x); i++)
        TN_TRY(tn_all_cells(call, &call->vectors[has_number || i < 2 ? i : 0], &x[i]));
    TN_TRY(tn_list_writer_init(&out, call, result));
    for (size_t row = 0; row < call->rows; row++) {
        bool is_valid = x[0][row].kind && x[1][row].kind && x[2][row].kind;
        if (is_valid && start_row(m, &x[1][row]))
            TN_TRY(list_row(m, &x[0][row], x[2][row].integer, &out, &is_valid));
        TN_TRY(m->fault.kind ? tn_raise(call->arena->cx, &m->fault) : tn_check(call->arena->cx));
        TN_TRY(tn_list_end_row(&out, is_valid));
    }
    return tn_list_writer_finish(&out, NULL);
}

/* Cuts each item of a list at the first match, and keeps the part before it or the part after. */
static tn_status halve_items(const tn_call *call, matcher *m, tn_vector *result) {
    const bool keeps_second = call->vectors[2].constant.integer;
    const tn_value *items, *patterns;
    tn_lists lists;
    tn_list_writer out;
    TN_TRY(tn_lists_open(&lists, call, 0));
    TN_TRY(tn_all_cells(call, lists.flat.children, &items));
    TN_TRY(tn_all_cells(call, &call->vectors[1], &patterns));
    TN_TRY(tn_list_writer_init(&out, call, result));
    for (size_t row = 0; row < call->rows; row++) {
        const bool is_valid =
            tn_lists_has(&lists, row) && patterns[row].kind && start_row(m, &patterns[row]);
        for (tn_range r = tn_lists_range(&lists, row); is_valid && r.first < r.end; r.first++) {
            const tn_value *item = &items[r.first];
            tn_value half = keeps_second ? (tn_value){0} : *item;
            if (item->kind != TN_NULL && find(m, item, 0))
                half =
                    keeps_second ? slice(item, m->ends[1], item->size) : slice(item, 0, m->ends[0]);
            TN_TRY(tn_list_append(&out, half));
        }
        TN_TRY(m->fault.kind ? tn_raise(call->arena->cx, &m->fault) : tn_check(call->arena->cx));
        TN_TRY(tn_list_end_row(&out, is_valid));
    }
    return tn_list_writer_finish(&out, NULL);
}

static tn_status list_rows(const tn_call *call, tn_vector *result) {
    matcher m;
    if (!start_matcher(call, &m))
        return TN_FAILED;
    const tn_status status = tn_call_variant(call) == HALVES ? halve_items(call, &m, result)
                                                             : list_all(call, &m, result);
    tn_matcher_close(m.matcher);
    return status;
}

#define BY_ROW(use) match, match_rows, bind_regex, .variant = (use), .can_fault = true
#define LISTS(use)                                                                                 \
    TN_STRING, .bind = bind_regex, .variant = (use), .vector = list_rows, .can_fault = true

const tn_function tn_java_regex_functions[] = {
    {"java find", "tt", TN_BOOLEAN, BY_ROW(FIND)},
    {"java matches", "tt", TN_BOOLEAN, BY_ROW(MATCHES)},
    {"java group", "tti", TN_STRING, BY_ROW(GROUP)},
    {"java group or empty", "tti", TN_STRING, BY_ROW(GROUP_OR_EMPTY)},
    {"java replace", "ttt", TN_STRING, BY_ROW(REPLACE)},
    {"java split", "tti", LISTS(SPLIT)},
    {"java groups", "tt", LISTS(GROUPS)},
    {"java whole groups", "tt", LISTS(WHOLE_GROUPS)},
    {"java find all", "tti", LISTS(FIND_ALL)},
    {"java halves", "ati", TN_STRING, .bind = bind_regex, .variant = HALVES, .vector = list_rows},
    {0},
};
