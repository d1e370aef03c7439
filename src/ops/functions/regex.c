/* SQL's regular expressions, with DuckDB's meaning. */
#include "ops/functions/regex.h"

#include "data/numeral.h"
#include "data/print.h"
#include "ops/functions/characters.h"
#include "ops/functions/nested/nested.h"

enum { SEARCH, WHOLE, SPLIT, EXTRACT, EXTRACT_ALL, REPLACE };

/* What a call made of its constant arguments. */
typedef struct {
    const tn_regex *pattern;
    size_t group; /* to extract */
    tn_bytes replacement;
    bool is_global;
} regex;

/* A call, with what its matches of one batch share. */
typedef struct {
    tn_call call;
    tn_matcher *matcher;
} matcher;

/* A limit ends the run at once: as a fault, it would be reached again for each row of the batch. */
tn_value tn_regex_give_up(const tn_call *call, const tn_value *text, int code) {
    tn_context *cx = call->arena->cx;
    if (code <= PCRE2_ERROR_UTF8_ERR1 && code >= PCRE2_ERROR_UTF8_ERR21)
        return tn_call_fault(call, "%s is not UTF-8", tn_value_show(text).text);
    (void)tn_fail(cx, "in %s: %s, on %s; simplify the pattern", tn_expr_show(call->expr, cx).text,
                  tn_regex_show_error(code).text, tn_value_show(text).text);
    return (tn_value){0};
}

static int find(const tn_call *call, const tn_value *text, size_t from, tn_search search,
                const size_t **ends) {
    tn_matcher *m = TN_OWNER(call, const matcher, call)->matcher;
    const regex *r = call->expr->prepared;
    const int outcome = tn_matcher_find(m, r->pattern, tn_value_bytes(text), from, search);
    *ends = tn_matcher_offsets(m);
    return outcome;
}

static tn_bytes group_of(const tn_value *text, const size_t *ends, size_t group) {
    ends += 2 * group;
    return ends[0] == PCRE2_UNSET ? (tn_bytes){text->data, 0}
                                  : (tn_bytes){text->data + ends[0], ends[1] - ends[0]};
}

static tn_value match(const tn_call *call, const tn_value *x) {
    const regex *r = call->expr->prepared;
    const bool extracts = tn_call_variant(call) == EXTRACT;
    const size_t *ends;
    const int outcome = find(call, x, 0, extracts ? TN_SEARCH_FIRST : TN_SEARCH_ANY, &ends);
    if (outcome < 0)
        return tn_regex_give_up(call, x, outcome);
    if (!extracts)
        return tn_value_of_boolean(outcome);
    return tn_call_text(call, outcome ? group_of(x, ends, r->group) : (tn_bytes){x->data, 0});
}

/* Takes a byte or an escape off a replacement. Gives the group of an escape such as `\1`, or -1. */
static int take_replacement(tn_bytes *rest) {
    const char next = rest->size > 1 && rest->data[0] == '\\' ? rest->data[1] : '\0';
    *rest = tn_bytes_after(*rest, next == '\\' || tn_is_digit(next) ? 2 : 1);
    return tn_is_digit(next) ? next - '0' : -1;
}

static tn_value replace(const tn_call *call, const tn_value *x) {
    const regex *r = call->expr->prepared;
    const size_t limit = tn_record_limit(call->arena->cx), *ends;
    tn_buffer *out = call->scratch;
    size_t copied = 0;
    int outcome = find(call, x, 0, TN_SEARCH_FIRST, &ends);
    if (!outcome)
        return tn_call_text(call, tn_value_bytes(x));
    while (outcome > 0) {
        tn_buffer_append(out, x->data + copied, ends[0] - copied);
        for (tn_bytes rest = r->replacement; rest.size && out->size <= limit;) {
            const char *start = rest.data;
            const int group = take_replacement(&rest);
            const tn_bytes part =
                group < 0 ? (tn_bytes){start, 1} : group_of(x, ends, (size_t)group);
            if (!tn_call_may_build(call, out->size + part.size))
                return (tn_value){0};
            tn_buffer_append(out, part.data, part.size);
        }
        copied = ends[1];
        if (!r->is_global || out->size > limit)
            break;
        outcome =
            find(call, x, copied, ends[0] == copied ? TN_SEARCH_NONEMPTY : TN_SEARCH_FIRST, &ends);
    }
    if (outcome < 0)
        return tn_regex_give_up(call, x, outcome);
    tn_buffer_append(out, x->data + copied, x->size - copied);
    return tn_call_built_text(call);
}

static bool start_matcher(const tn_call *call, matcher *m) {
    const regex *r = call->expr->prepared;
    *m = (matcher){*call, tn_matcher_open(call->arena->cx, r->pattern)};
    return m->matcher;
}

static void match_rows(const tn_call *call, tn_value *results) {
    matcher m;
    if (!start_matcher(call, &m))
        return;
    for (size_t row = 0; row < call->rows && tn_check(call->arena->cx) == TN_OK; row++)
        results[row] = tn_call_row(&m.call, row);
    tn_matcher_close(m.matcher);
}

/* Lists each match, or what lies between them. An empty match splits only between characters. */
static tn_status list_matches(const matcher *m, const tn_value *text, tn_list_writer *out) {
    const regex *r = m->call.expr->prepared;
    const tn_kind kind = tn_item_type(m->call.expr).kind;
    const bool splits = tn_call_variant(&m->call) == SPLIT;
    size_t piece = 0;
    for (size_t at = 0; at <= text->size;) {
        const size_t *ends;
        const int outcome = find(&m->call, text, at, TN_SEARCH_FIRST, &ends);
        if (!outcome)
            break;
        if (outcome < 0) {
            const tn_value fault = tn_regex_give_up(&m->call, text, outcome);
            return tn_raise(m->call.arena->cx, &fault);
        }
        const tn_bytes part = splits ? (tn_bytes){text->data + piece, ends[0] - piece}
                                     : group_of(text, ends, r->group);
        const bool is_empty = ends[1] == ends[0];
        if (!splits || !is_empty || (part.size && ends[0] < text->size)) {
            TN_TRY(tn_list_append(out, ends[2 * r->group] == PCRE2_UNSET
                                           ? (tn_value){0}
                                           : tn_value_of_bytes(kind, part)));
            piece = ends[1];
        }
        tn_bytes rest = tn_bytes_after(tn_value_bytes(text), ends[1]);
        at = ends[1] + (is_empty ? tn_max(tn_take_characters(&rest, 1).size, 1) : 0);
    }
    const tn_bytes last = tn_bytes_after(tn_value_bytes(text), piece);
    return splits ? tn_list_append(out, tn_value_of_bytes(kind, last)) : TN_OK;
}

static tn_status list_all(const matcher *m, tn_vector *result) {
    const tn_call *call = &m->call;
    const tn_value *texts;
    tn_list_writer out;
    TN_TRY(tn_all_cells(call, &call->vectors[0], &texts));
    TN_TRY(tn_list_writer_init(&out, call, result));
    for (size_t row = 0; row < call->rows; row++) {
        if (texts[row].kind != TN_NULL)
            TN_TRY(list_matches(m, &texts[row], &out));
        TN_TRY(tn_list_end_row(&out, texts[row].kind != TN_NULL));
    }
    return tn_list_writer_finish(&out, NULL);
}

static tn_status list_rows(const tn_call *call, tn_vector *result) {
    matcher m;
    if (!start_matcher(call, &m))
        return TN_FAILED;
    const tn_status status = list_all(&m, result);
    tn_matcher_close(m.matcher);
    return status;
}

static tn_status read_options(tn_builder *b, tn_bytes letters, regex *r, unsigned *flags) {
    for (size_t i = 0; i < letters.size; i++) {
        switch (letters.data[i]) {
        case 'c': *flags &= ~(unsigned)TN_REGEX_CASELESS; break;
        case 'i': *flags |= TN_REGEX_CASELESS; break;
        case 's': *flags |= TN_REGEX_DOTALL; break;
        case 'g': r->is_global = true; break;
        default:
            return tn_complain(b, "the options of a pattern are c, i, s and g, not %.100s",
                               tn_show(letters).text);
        }
    }
    return TN_OK;
}

static tn_status compile(tn_builder *b, tn_bytes pattern, unsigned flags, regex *r) {
    if (!(r->pattern = tn_regex_compile(b->arena, pattern, flags | TN_REGEX_REUSED)))
        return TN_FAILED;
    if (!r->pattern->error)
        return TN_OK;
    return tn_complain(b, "%.100s is not a regular expression: %.120s", tn_show(pattern).text,
                       tn_regex_show_error(r->pattern->error).text);
}

static tn_status check_group(tn_builder *b, const regex *r, int64_t group) {
    const uint32_t count = r->pattern->group_count;
    if (group >= 0 && group <= count)
        return TN_OK;
    return tn_complain(b, "the pattern has no such group in brackets; it has %u", count);
}

static tn_status bind_group(tn_builder *b, const tn_expr *group, regex *r) {
    if (group->kind != TN_EXPR_LITERAL || group->literal.kind != TN_INTEGER)
        return tn_complain(b, "regexp_extract needs the number of a group as its third argument");
    r->group = (size_t)group->literal.integer;
    return check_group(b, r, group->literal.integer);
}

static tn_status bind_replacement(tn_builder *b, tn_bytes text, regex *r) {
    r->replacement = text;
    while (text.size) {
        const int group = take_replacement(&text);
        if (group >= 0)
            TN_TRY(check_group(b, r, group));
    }
    return TN_OK;
}

static tn_status bind_regex(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    const tn_expr *const *x = draft->arguments;
    int variant = draft->call.function->variant;
    size_t count = draft->call.count, options_at = variant >= EXTRACT ? 3 : 2;
    unsigned flags = variant == WHOLE ? TN_REGEX_WHOLE : 0;
    regex *r;
    TN_NEW(r, b->arena, 1);
    draft->call.prepared = r;
    draft->call.absorbed = count - 1;
    if (count > options_at)
        TN_TRY(read_options(b, tn_value_bytes(&x[options_at]->literal), r, &flags));
    TN_TRY(compile(b, tn_value_bytes(&x[1]->literal), flags, r));
    if (variant == REPLACE)
        return bind_replacement(b, tn_value_bytes(&x[2]->literal), r);
    if (variant == SPLIT || variant == EXTRACT_ALL)
        TN_TRY(tn_type_list(b->arena, draft->call.type, &draft->call.type));
    return variant >= EXTRACT && count > 2 ? bind_group(b, x[2], r) : TN_OK;
}

#define REGEX(use) match_rows, bind_regex, .variant = (use), .can_fault = true

/* Hive's users double each backslash of a pattern, since its string literals have escapes. */
static tn_status bind_rlike(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    tn_bytes typed = tn_value_bytes(&draft->arguments[1]->literal);
    char *pattern;
    TN_NEW(pattern, b->arena, typed.size + 1);
    size_t size = 0;
    for (size_t i = 0; i < typed.size; i++) {
        pattern[size++] = typed.data[i];
        i += tn_bytes_start_with(tn_bytes_after(typed, i), tn_bytes_of("\\\\"));
    }
    TN_TRY(tn_expr_literal(b, tn_value_of_bytes(TN_STRING, (tn_bytes){pattern, size}),
                           &draft->arguments[1]));
    return tn_expr_call(b, "regexp_matches", draft->arguments, 2, &draft->instead);
}

const tn_function tn_regex_functions[] = {
    {"rlike", "tc", .bind = bind_rlike},
    {"regexp_matches", "tc|c", TN_BOOLEAN, match, REGEX(SEARCH), .alias = "regexp_like"},
    {"regexp_full_match", "tc|c", TN_BOOLEAN, match, REGEX(WHOLE)},
    {"regexp_extract", "tc|ic", TN_TEXT, match, REGEX(EXTRACT)},
    {"regexp_extract_all", "tc|ic", TN_TEXT, .bind = bind_regex, .variant = EXTRACT_ALL,
     .vector = list_rows, .can_fault = true},
    {"string_split_regex", "tc|c", TN_TEXT, .bind = bind_regex, .variant = SPLIT,
     .vector = list_rows, .can_fault = true, .alias = "regexp_split_to_array"},
    {"regexp_replace", "tcc|c", TN_TEXT, replace, REGEX(REPLACE)},
    {0},
};
