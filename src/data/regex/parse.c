/* A recursive-descent parser for the regular part of PCRE2's syntax. TN_INVALID means that the
 * pattern is left to PCRE2, and records no failure. */
#include <ctype.h>
#include <stdio.h>
#include <utf8proc.h>

#include "data/regex/syntax.h"

enum { MOST_DEPTH = 64 };

typedef tn_regex_node node;

typedef struct {
    const tn_regex *regex;
    tn_arena *arena, *scratch;
    tn_regex_syntax *syntax;
    pcre2_match_data *found;
    tn_bytes rest;
    uint32_t options; /* PCRE2's, as they are at this place */
    size_t depth;
} parser;

static char peek(const parser *p, size_t ahead) {
    return ahead < p->rest.size ? p->rest.data[ahead] : '\0';
}

static bool is_among(char byte, const char *bytes) {
    return byte && strchr(bytes, byte);
}

static void skip(parser *p, size_t size) {
    p->rest = tn_bytes_after(p->rest, tn_min(size, p->rest.size));
}

static bool sees(const parser *p, const char *prefix) {
    return tn_bytes_start_with(p->rest, tn_bytes_of(prefix));
}

static bool take(parser *p, const char *prefix) {
    const bool is_there = sees(p, prefix);
    skip(p, is_there ? strlen(prefix) : 0);
    return is_there;
}

static void skip_past(parser *p, char end) {
    const char *found = memchr(p->rest.data, end, p->rest.size);
    skip(p, found ? (size_t)(found - p->rest.data) + 1 : p->rest.size);
}

/* ---- Single characters ---- */

static tn_status find_members(parser *p, tn_char_set *set) {
    char spelled[16];
    tn_bytes source = set->source;
    if (set->literal >= 0 && !(set->options & PCRE2_CASELESS)) {
        if (set->literal < 128)
            set->ascii[set->literal / 64] = (uint64_t)1 << set->literal % 64;
        return TN_OK;
    }
    if (set->literal >= 0)
        source = (tn_bytes){spelled, (size_t)sprintf(spelled, "\\x{%x}", (unsigned)set->literal)};
    int error;
    set->code = tn_regex_compile_part(p->regex, p->arena, source,
                                      set->options | PCRE2_UTF | PCRE2_ANCHORED, &error);
    if (!set->code)
        return TN_INVALID;
    for (unsigned c = 0; c < 128; c++) {
        const PCRE2_UCHAR byte = (PCRE2_UCHAR)c;
        if (pcre2_match(set->code, &byte, 1, 0, PCRE2_NO_UTF_CHECK, p->found, NULL) >= 0)
            set->ascii[c / 64] |= (uint64_t)1 << c % 64;
    }
    return TN_OK;
}

static tn_status make_set(parser *p, int32_t literal, tn_bytes source, node *made) {
    tn_regex_syntax *syntax = p->syntax;
    tn_char_set set = {.literal = literal, .source = source};
    set.options = p->options & (PCRE2_CASELESS | PCRE2_UCP | (literal < 0 ? PCRE2_DOTALL : 0));
    if (set.options & PCRE2_CASELESS && literal >= 'A' && literal <= 'Z')
        set.literal |= ' ';
    *made = (node){.kind = TN_NODE_SET};
    for (; made->value < syntax->set_count; made->value++) {
        const tn_char_set *known = &syntax->sets[made->value];
        if (known->literal == set.literal && known->options == set.options &&
            tn_bytes_equal(known->source, source))
            return TN_OK;
    }
    TN_TRY(find_members(p, &set));
    TN_APPEND(p->arena, syntax->sets, syntax->set_count, set);
    return TN_OK;
}

/* The set whose source runs from `start` to the parser's place. */
static tn_status end_set(parser *p, const char *start, node *made) {
    return make_set(p, -1, (tn_bytes){start, (size_t)(p->rest.data - start)}, made);
}

static tn_status parse_literal(parser *p, node *made) {
    int32_t character;
    const utf8proc_ssize_t size =
        utf8proc_iterate((const uint8_t *)p->rest.data, (utf8proc_ssize_t)p->rest.size, &character);
    if (size <= 0 || (character >= 128 && p->options & PCRE2_EXTENDED))
        return TN_INVALID; /* some of those are white space */
    skip(p, (size_t)size);
    return make_set(p, character, TN_NOTHING, made);
}

/* From past the opening bracket. */
static tn_status skip_class(parser *p) {
    take(p, "^");
    take(p, "]");
    while (!take(p, "]")) {
        if (!p->rest.size || sees(p, "\\Q") || sees(p, "\\E") || sees(p, "[:<") || sees(p, "[:>"))
            return TN_INVALID;
        size_t size = sees(p, "\\c") ? 3 : sees(p, "\\") ? 2 : 1;
        if (sees(p, "[:")) {
            size_t end = 2 + (peek(p, 2) == '^');
            while (islower((uint8_t)peek(p, end)))
                end++;
            size = peek(p, end) == ':' && peek(p, end + 1) == ']' ? end + 2 : 1;
        }
        skip(p, size);
    }
    return TN_OK;
}

/* tn_regex_from_java writes a class that nests or intersects as a group of lookaheads. */
static tn_status parse_java_class(parser *p, node *made) {
    const char *start = p->rest.data;
    size_t depth = 0;
    do {
        const char byte = peek(p, 0);
        if (!is_among(byte, "()[?:=!|s."))
            return TN_INVALID;
        skip(p, 1);
        depth += (size_t)(byte == '(') - (byte == ')');
        if (byte == '[')
            TN_TRY(skip_class(p));
    } while (depth);
    return end_set(p, start, made);
}

static tn_status make_assertion(tn_assertion assertion, node *made) {
    *made = (node){.kind = TN_NODE_ASSERTION, .is_nullable = true, .value = assertion};
    return TN_OK;
}

static tn_status parse_escape(parser *p, node *made) {
    const char *start = p->rest.data, letter = peek(p, 1);
    skip(p, 1);
    if (!isalnum((uint8_t)letter))
        return parse_literal(p, made);
    skip(p, 1);
    if (is_among(letter, "bB") && !(p->options & PCRE2_UCP))
        return make_assertion(letter == 'b' ? TN_AT_WORD_EDGE : TN_AT_NO_WORD_EDGE, made);
    if (is_among(letter, "Az"))
        return make_assertion(letter == 'A' ? TN_AT_TEXT_START : TN_AT_TEXT_END, made);
    if (letter == 'Z')
        return make_assertion(TN_AT_LAST_LINE_END, made);
    if ((is_among(letter, "xopP") && sees(p, "{")) || (letter == 'N' && sees(p, "{U+")))
        skip_past(p, '}');
    else if (is_among(letter, "pPc"))
        skip(p, 1);
    else if (is_among(letter, "x0"))
        for (int i = 0; i < 2; i++)
            skip(p, is_among(peek(p, 0), letter == 'x' ? "0123456789abcdefABCDEF" : "01234567"));
    else if (!is_among(letter, "aefnrtdDhHNsSvVwW"))
        return TN_INVALID;
    return end_set(p, start, made);
}

/* ---- Structure ---- */

static tn_status wrap(parser *p, node outer, node *inner) {
    TN_NEW(outer.items, p->scratch, 1);
    outer.items[0] = *inner;
    outer.count = 1;
    outer.is_nullable |= inner->is_nullable;
    *inner = outer;
    return TN_OK;
}

/* Reads letters such as `i-s`, up to the `:` or `)` that follows them. */
static tn_status parse_options(parser *p) {
    static const char letters[] = "imsxUn";
    static const uint32_t bits[] = {PCRE2_CASELESS, PCRE2_MULTILINE, PCRE2_DOTALL,
                                    PCRE2_EXTENDED, PCRE2_UNGREEDY,  PCRE2_NO_AUTO_CAPTURE};
    for (bool is_on = true; !is_among(peek(p, 0), ":)"); skip(p, 1)) {
        is_on &= !take(p, "-");
        if (!is_among(peek(p, 0), letters) || sees(p, "xx"))
            return TN_INVALID;
        const uint32_t bit = bits[strchr(letters, peek(p, 0)) - letters];
        p->options = is_on ? p->options | bit : p->options & ~bit;
    }
    return TN_OK;
}

static tn_status parse_choice(parser *p, node *choice);

/* From past the opening bracket. Options alone, as in `(?i)`, give an empty sequence. */
static tn_status parse_group(parser *p, node *made) {
    const uint32_t outer_options = p->options;
    bool captures = !(p->options & PCRE2_NO_AUTO_CAPTURE);
    if (sees(p, "*") || sees(p, "?<=") || sees(p, "?<!") || sees(p, "?<*"))
        return TN_INVALID;
    if (take(p, "?<") || take(p, "?P<") || take(p, "?'")) {
        skip_past(p, p->rest.data[-1] == '<' ? '>' : '\'');
        captures = true;
    } else if (take(p, "?")) {
        TN_TRY(parse_options(p));
        *made = (node){.kind = TN_NODE_SEQUENCE, .is_nullable = true};
        if (take(p, ")"))
            return TN_OK;
        skip(p, 1);
        captures = false;
    }
    const uint32_t number = captures ? ++p->syntax->group_count : 0;
    TN_TRY(parse_choice(p, made));
    p->options = outer_options;
    if (!take(p, ")"))
        return TN_INVALID;
    return captures ? wrap(p, (node){.kind = TN_NODE_GROUP, .value = number}, made) : TN_OK;
}

static tn_status parse_atom(parser *p, node *made) {
    const char *start = p->rest.data;
    const bool is_multiline = p->options & PCRE2_MULTILINE;
    if (!is_among(*start, "\\([.^$"))
        return parse_literal(p, made);
    if (*start == '\\')
        return parse_escape(p, made);
    if (sees(p, "(?:(?=(?=(?!)|") || sees(p, "(?:(?!(?=(?!)|"))
        return parse_java_class(p, made);
    skip(p, 1);
    switch (*start) {
    case '(': return parse_group(p, made);
    case '^': return make_assertion(is_multiline ? TN_AT_LINE_START : TN_AT_TEXT_START, made);
    case '$':
        return make_assertion(is_multiline                        ? TN_AT_LINE_END
                              : p->options & PCRE2_DOLLAR_ENDONLY ? TN_AT_TEXT_END
                                                                  : TN_AT_LAST_LINE_END,
                              made);
    case '[': TN_TRY(skip_class(p)); return end_set(p, start, made);
    default: return end_set(p, start, made);
    }
}

static uint32_t take_number(parser *p, uint32_t if_absent) {
    uint32_t number = isdigit((uint8_t)peek(p, 0)) ? 0 : if_absent;
    for (; isdigit((uint8_t)peek(p, 0)); skip(p, 1))
        number = number * 10 + (uint32_t)(peek(p, 0) - '0');
    return number;
}

static tn_status parse_quantifier(parser *p, node *item) {
    const char sign = peek(p, 0);
    node repeat = {.kind = TN_NODE_REPEAT, .least = sign == '+'};
    repeat.most = sign == '?' ? 1 : TN_UNBOUNDED;
    skip(p, 1);
    if (sign == '{') {
        repeat.least = take_number(p, TN_UNBOUNDED);
        repeat.most = take(p, ",") ? take_number(p, TN_UNBOUNDED) : repeat.least;
        if (repeat.least == TN_UNBOUNDED || !take(p, "}"))
            return TN_INVALID; /* releases of PCRE2 read these in different ways */
    }
    if (item->kind == TN_NODE_REPEAT)
        return TN_INVALID; /* possessive */
    repeat.is_lazy = take(p, "?") != !!(p->options & PCRE2_UNGREEDY);
    repeat.is_nullable = !repeat.least;
    return wrap(p, repeat, item);
}

static bool skip_comment(parser *p) {
    const bool is_extended = p->options & PCRE2_EXTENDED;
    if (is_extended && isspace((uint8_t)peek(p, 0)))
        skip(p, 1);
    else if (is_extended && sees(p, "#") && !memchr(p->rest.data, '\r', p->rest.size))
        skip_past(p, '\n');
    else if (sees(p, "(?#"))
        skip_past(p, ')');
    else
        return take(p, "\\E");
    return true;
}

static tn_status parse_sequence(parser *p, node *sequence) {
    *sequence = (node){.kind = TN_NODE_SEQUENCE, .is_nullable = true};
    for (bool is_quoted = false; p->rest.size && (is_quoted || !is_among(peek(p, 0), "|)"));) {
        node item;
        if (take(p, is_quoted ? "\\E" : "\\Q")) {
            is_quoted = !is_quoted;
        } else if (is_quoted) {
            TN_TRY(parse_literal(p, &item));
            TN_APPEND(p->scratch, sequence->items, sequence->count, item);
        } else if (is_among(peek(p, 0), "*+?") ||
                   (peek(p, 0) == '{' && is_among(peek(p, 1), "0123456789, \t"))) {
            TN_TRY(sequence->count ? parse_quantifier(p, &sequence->items[sequence->count - 1])
                                   : TN_INVALID);
        } else if (!skip_comment(p)) {
            TN_TRY(p->options & PCRE2_EXTENDED && sees(p, "#") ? TN_INVALID : parse_atom(p, &item));
            if (item.kind != TN_NODE_SEQUENCE)
                TN_APPEND(p->scratch, sequence->items, sequence->count, item);
        }
    }
    for (size_t i = 0; i < sequence->count; i++)
        sequence->is_nullable &= sequence->items[i].is_nullable;
    return TN_OK;
}

static tn_status parse_choice(parser *p, node *choice) {
    if (++p->depth > MOST_DEPTH)
        return TN_INVALID;
    *choice = (node){.kind = TN_NODE_CHOICE};
    do {
        node branch;
        TN_TRY(parse_sequence(p, &branch));
        TN_APPEND(p->scratch, choice->items, choice->count, branch);
        choice->is_nullable |= branch.is_nullable;
    } while (take(p, "|"));
    p->depth--;
    return TN_OK;
}

bool tn_regex_parse(const tn_regex *regex, tn_arena *arena, tn_arena *scratch,
                    tn_regex_syntax *syntax) {
    pcre2_general_context *memory = tn_regex_memory(scratch);
    parser p = {.regex = regex,
                .arena = arena,
                .scratch = scratch,
                .syntax = syntax,
                .found = memory ? pcre2_match_data_create(1, memory) : NULL,
                .rest = regex->pattern,
                .options = regex->options};
    *syntax = (tn_regex_syntax){0};
    if (take(&p, "(*UCP)"))
        p.options |= PCRE2_UCP;
    return p.found && parse_choice(&p, &syntax->root) == TN_OK && !p.rest.size;
}
