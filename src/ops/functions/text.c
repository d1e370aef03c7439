/* Functions that cut, join and rewrite text. */
#include <utf8proc.h>

#include "base/unicode.h"
#include "ops/expr/build.h"
#include "ops/functions/characters.h"

enum { LEFT = 1, RIGHT = 2 };

/* A shorter text is far below any limit on records, so it may be built in the arena at once. */
enum { MOST_SHORT_TEXT = 1024 };

static void append(const tn_call *call, tn_bytes text) {
    tn_buffer_append(call->scratch, text.data, text.size);
}

enum { LOWER, UPPER, FULL_UPPER, INITIALS }; /* in full, as in Java, ß becomes SS */

/* Whitespace as Hive has it from Java, which leaves out the no-break spaces. */
static bool ends_word(int32_t character) {
    utf8proc_category_t category = utf8proc_category(character);
    if (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP)
        return character != 0xa0 && character != 0x2007 && character != 0x202f;
    return (character >= '\t' && character <= '\r') || (character >= 0x1c && character <= 0x1f);
}

/* Eight letters at a time. A sum sets the top bit of each byte that has reached a bound. */
static tn_value change_ascii_case(const tn_call *call, tn_bytes text, bool is_upper) {
    char *to = tn_arena_alloc(call->arena, tn_round_up(text.size, 8));
    const uint64_t ones = 0x0101010101010101, first = is_upper ? 'a' : 'A';
    for (size_t at = 0; to && at < text.size; at += 8) {
        const uint64_t word = tn_load64(text.data + at);
        const uint64_t letters = (word + (128 - first) * ones) & ~(word + (102 - first) * ones);
        memcpy(to + at, &(uint64_t){word ^ (letters & 128 * ones) >> 2}, sizeof word);
    }
    return to ? tn_call_text(call, (tn_bytes){to, text.size}) : (tn_value){0};
}

static tn_value change_case(const tn_call *call, const tn_value *x) {
    if (x->size < MOST_SHORT_TEXT && tn_call_variant(call) != INITIALS &&
        tn_is_ascii_padded(tn_value_bytes(x)))
        return change_ascii_case(call, tn_value_bytes(x), tn_call_variant(call) != LOWER);
    const uint8_t *at = (const uint8_t *)x->data, *end = at + x->size;
    /* No character grows by more than half. */
    uint8_t *start = (uint8_t *)tn_buffer_room(call->scratch, 2 * (size_t)x->size), *to = start;
    if (!start)
        return (tn_value){0};
    int variant = tn_call_variant(call);
    for (bool is_upper = variant != LOWER; at < end;) {
        int32_t character = *at;
        utf8proc_ssize_t size = *at < 0x80 ? 0 : utf8proc_iterate(at, end - at, &character);
        if (size > 0 && character == 0xdf && variant == FULL_UPPER)
            to = mempcpy(to, "SS", 2);
        else if (size > 0)
            to += utf8proc_encode_char(
                is_upper ? utf8proc_toupper(character) : utf8proc_tolower(character), to);
        else
            *to++ = *at ^ ((uint8_t)(*at - (is_upper ? 'a' : 'A')) < 26 ? 'a' - 'A' : 0);
        is_upper = variant == INITIALS ? ends_word(character) : is_upper;
        at += size > 0 ? size : 1;
    }
    call->scratch->size = (size_t)(to - start);
    const tn_value text = tn_call_built_text(call);
    if (text.kind != TN_FAULT || call->expr->function->can_fault)
        return text;
    /* Only a text that was near the limit of a record can grow past it. That stops the run at once,
     * so that the planner may treat `upper` and `lower` as safe in any row. */
    (void)tn_fail(call->arena->cx, "%.*s", (int)text.size, text.data);
    return (tn_value){0};
}

static tn_value length(const tn_call *call, const tn_value *x) {
    (void)call;
    const tn_bytes text = tn_value_bytes(x);
    return tn_value_of_integer(
        (int64_t)(tn_is_ascii_padded(text) ? text.size : tn_character_count(text)));
}

static tn_value byte_length(const tn_call *call, const tn_value *x) {
    (void)call;
    return tn_value_of_integer(x->size);
}

static tn_status bind_bytes(tn_call_draft *draft) {
    if (draft->arguments[0]->type.kind == TN_BINARY)
        return TN_OK;
    return tn_expr_coerce(draft->builder, "strlen", 't', &draft->arguments[0]);
}

/* -1 for bytes that are not UTF-8. */
static int32_t decode(tn_bytes text) {
    int32_t character = -1;
    (void)utf8proc_iterate((const uint8_t *)text.data, (utf8proc_ssize_t)text.size, &character);
    return character;
}

static bool is_space(tn_bytes character) {
    return character.size == 1 ? tn_is_blank(*character.data)
                               : utf8proc_category(decode(character)) == UTF8PROC_CATEGORY_ZS;
}

static bool is_trimmed(tn_bytes character, const tn_value *set) {
    return set->kind == TN_NULL ? is_space(character)
                                : tn_find_text(tn_value_bytes(set), character) != SIZE_MAX;
}

static tn_value trim(const tn_call *call, const tn_value *x) {
    tn_bytes text = tn_value_bytes(x), rest = text;
    while (tn_call_variant(call) & LEFT && rest.size &&
           is_trimmed(tn_take_characters(&rest, 1), &x[1]))
        text = rest;
    rest = text;
    while (tn_call_variant(call) & RIGHT && rest.size &&
           is_trimmed(tn_take_last_character(&rest), &x[1]))
        text = rest;
    return tn_call_text(call, text);
}

/* The characters from `first` up to `end`, counted from 0. Either may lie outside the text. */
static tn_value cut(const tn_call *call, tn_bytes text, tn_int128 first, tn_int128 end) {
    first = first < 0 ? 0 : first;
    tn_take_characters(&text, first > UINT32_MAX ? UINT32_MAX : (uint64_t)first);
    tn_int128 count = end < first ? 0 : end - first;
    return tn_call_text(call,
                        count >= text.size ? text : tn_take_characters(&text, (uint64_t)count));
}

static tn_value substring(const tn_call *call, const tn_value *x) {
    tn_bytes text = tn_value_bytes(x);
    if (x[2].kind != TN_NULL && (uint64_t)x[1].integer - 1 < text.size &&
        (uint64_t)x[2].integer <= UINT32_MAX) { /* in ASCII, characters are bytes */
        const size_t start = (size_t)x[1].integer - 1;
        const size_t end = tn_min(start + (size_t)x[2].integer, text.size);
        if (tn_is_ascii_padded((tn_bytes){text.data, tn_min(end + 1, text.size)}))
            return tn_call_text(call, (tn_bytes){text.data + start, end - start});
    }
    tn_int128 first = x[1].integer, count = x[2].integer;
    first += first < 0 ? (tn_int128)tn_character_count(text) : -1;
    if (x[2].kind == TN_NULL)
        return cut(call, text, first, INT64_MAX);
    return count < 0 ? cut(call, text, first + count, first)
                     : cut(call, text, first, first + count);
}

/* A negative count means all but so many. */
static tn_value take_end(const tn_call *call, const tn_value *x) {
    tn_bytes text = tn_value_bytes(x);
    tn_int128 size = tn_character_count(text), count = x[1].integer;
    count += count < 0 ? size : 0;
    return tn_call_variant(call) == LEFT ? cut(call, text, 0, count)
                                         : cut(call, text, size - count, size);
}

static bool is_too_long(const tn_call *call, int64_t count, size_t each) {
    return (tn_int128)count * (tn_int128)each > (tn_int128)tn_record_limit(call->arena->cx);
}

static tn_value pad(const tn_call *call, const tn_value *x) {
    tn_bytes text = tn_value_bytes(x);
    tn_bytes filler = x[2].kind == TN_NULL ? tn_bytes_of(" ") : tn_value_bytes(&x[2]);
    int64_t size = (int64_t)tn_character_count(text);
    if (x[1].integer <= size)
        return cut(call, text, 0, x[1].integer);
    if (!filler.size)
        return tn_call_fault(call, "there is nothing to pad with");
    if (is_too_long(call, x[1].integer, 1))
        return tn_call_too_long(call);
    if (!tn_call_may_build(call, (size_t)x[1].integer))
        return (tn_value){0};
    if (tn_call_variant(call) == RIGHT)
        append(call, text);
    int64_t filler_size = (int64_t)tn_character_count(filler);
    for (int64_t missing = x[1].integer - size; missing > 0; missing -= filler_size) {
        tn_bytes rest = filler;
        append(call, tn_take_characters(&rest, (uint64_t)missing));
    }
    if (tn_call_variant(call) == LEFT)
        append(call, text);
    return tn_call_built_text(call);
}

static tn_value repeat(const tn_call *call, const tn_value *x) {
    if (is_too_long(call, x[1].integer, x->size))
        return tn_call_too_long(call);
    if (x[1].integer > 0 && !tn_call_may_build(call, (size_t)x[1].integer * x->size))
        return (tn_value){0};
    for (int64_t i = 0; x->size && i < x[1].integer; i++)
        append(call, tn_value_bytes(x));
    return tn_call_built_text(call);
}

/* By grapheme clusters, so that an accent stays on its letter. */
static tn_value reverse(const tn_call *call, const tn_value *x) {
    char *start = tn_buffer_room(call->scratch, x->size);
    if (!start)
        return (tn_value){0};
    char *to = start + x->size;
    int32_t state = 0;
    for (tn_bytes rest = tn_value_bytes(x); rest.size;) {
        tn_bytes cluster = tn_take_characters(&rest, 1), last = cluster;
        while (rest.size && (int8_t)(*last.data | *rest.data) < 0 && decode(last) >= 0 &&
               decode(rest) >= 0 &&
               !utf8proc_grapheme_break_stateful(decode(last), decode(rest), &state)) {
            last = tn_take_characters(&rest, 1);
            cluster.size += last.size;
        }
        to -= cluster.size;
        memcpy(to, cluster.data, cluster.size);
    }
    call->scratch->size = x->size;
    return tn_call_built_text(call);
}

/* The variant is the result for an empty text. */
static tn_value code_of(const tn_call *call, const tn_value *x) {
    if (!x->size)
        return tn_value_of_integer(tn_call_variant(call));
    int32_t character = decode(tn_value_bytes(x));
    return tn_value_of_integer(character < 0 ? (uint8_t)x->data[0] : character);
}

static tn_value character_of(const tn_call *call, const tn_value *x) {
    if (x->integer != (int32_t)x->integer || !utf8proc_codepoint_valid((int32_t)x->integer))
        return tn_call_fault(call, "%lld is not a code point", (long long)x->integer);
    uint8_t bytes[4];
    tn_buffer_append(call->scratch, bytes,
                     (size_t)utf8proc_encode_char((int32_t)x->integer, bytes));
    return tn_call_built_text(call);
}

static tn_value join_arrays(const tn_call *call, tn_bytes a, tn_bytes b) {
    append(call, (tn_bytes){a.data, a.size - 1});
    append(call, tn_bytes_of(a.size > 2 && b.size > 2 ? "," : ""));
    append(call, tn_bytes_after(b, 1));
    tn_value joined = tn_call_built_text(call);
    joined.kind = joined.kind == TN_TEXT ? TN_NESTED : joined.kind;
    return joined;
}

static tn_value join_two(const tn_call *call, const tn_value *x) {
    if (x[0].kind == TN_NESTED && x[1].kind == TN_NESTED && *x[0].data == '[' && *x[1].data == '[')
        return join_arrays(call, tn_value_bytes(&x[0]), tn_value_bytes(&x[1]));
    append(call, tn_value_bytes(&x[0]));
    append(call, tn_value_bytes(&x[1]));
    return tn_call_built_text(call);
}

enum { SKIPS_NULLS, HAS_SEPARATOR, IS_STRICT };

static tn_value join_row(const tn_call *call, size_t row) {
    const size_t first = tn_call_variant(call) == HAS_SEPARATOR;
    const tn_value *separator = &call->arguments[0][row];
    if (first && tn_is_null_or_fault(separator))
        return *separator;
    call->scratch->size = 0;
    for (size_t i = first, joined = 0; i < call->expr->count; i++) {
        const tn_value *value = &call->arguments[i][row];
        if (value->kind == TN_FAULT ||
            (value->kind == TN_NULL && tn_call_variant(call) == IS_STRICT))
            return *value;
        if (value->kind == TN_NULL)
            continue;
        if (first && joined++)
            append(call, tn_value_bytes(separator));
        append(call, tn_value_bytes(value));
    }
    return tn_call_built_text(call);
}

static void join_all(const tn_call *call, tn_value *results) {
    for (size_t row = 0; row < call->rows; row++)
        results[row] = join_row(call, row);
}

static tn_value strip_accents(const tn_call *call, const tn_value *x) {
    if (tn_is_ascii_padded(tn_value_bytes(x)))
        return tn_call_text(call, tn_value_bytes(x));
    for (tn_bytes rest = tn_value_bytes(x); rest.size;) {
        tn_bytes character = tn_take_characters(&rest, 1);
        int32_t parts[8];
        utf8proc_ssize_t count =
            character.size == 1
                ? -1
                : utf8proc_decompose((const uint8_t *)character.data,
                                     (utf8proc_ssize_t)character.size, parts, TN_COUNT(parts) - 1,
                                     UTF8PROC_COMPOSE | UTF8PROC_STRIPMARK);
        if (count >= 0 && (size_t)count < TN_COUNT(parts))
            character = (tn_bytes){(const char *)parts,
                                   (size_t)utf8proc_reencode(parts, count, UTF8PROC_COMPOSE)};
        append(call, character);
    }
    return tn_call_built_text(call);
}

const tn_function tn_text_functions[] = {
    {"||", "tt", TN_TEXT, join_two, .can_fault = true},
    {"concat", "t*", TN_TEXT, .batch = join_all, .variant = SKIPS_NULLS, .can_fault = true},
    {"concat_ws", "tt*", TN_TEXT, .batch = join_all, .variant = HAS_SEPARATOR, .can_fault = true},
    {"strict concat", "t*", TN_STRING, .batch = join_all, .variant = IS_STRICT, .can_fault = true},
    {"joined bytes", "a*", TN_BINARY, .batch = join_all, .variant = IS_STRICT, .can_fault = true},
    {"lower", "t", TN_TEXT, change_case, .variant = LOWER, .alias = "lcase"},
    {"without case", "t", TN_STRING, change_case, .variant = LOWER, .can_fault = true},
    {"upper", "t", TN_TEXT, change_case, .variant = UPPER, .alias = "ucase"},
    {"full upper", "t", TN_STRING, change_case, .variant = FULL_UPPER, .can_fault = true},
    {"initcap", "t", TN_TEXT, change_case, .variant = INITIALS, .can_fault = true},
    {"strip_accents", "t", TN_TEXT, strip_accents, .can_fault = true},
    {"char_length", "t", TN_INTEGER, length, .alias = "character_length"},
    {"strlen", "a", TN_INTEGER, byte_length, .bind = bind_bytes, .alias = "octet_length"},
    {"trim", "t|t", TN_TEXT, trim, .variant = LEFT | RIGHT},
    {"ltrim", "t|t", TN_TEXT, trim, .variant = LEFT},
    {"rtrim", "t|t", TN_TEXT, trim, .variant = RIGHT},
    {"substr", "ti|i", TN_TEXT, substring, .alias = "substring"},
    {"left", "ti", TN_TEXT, take_end, .variant = LEFT},
    {"right", "ti", TN_TEXT, take_end, .variant = RIGHT},
    {"lpad", "ti|t", TN_STRING, pad, .variant = LEFT, .can_fault = true},
    {"rpad", "ti|t", TN_STRING, pad, .variant = RIGHT, .can_fault = true},
    {"repeat", "ti", TN_STRING, repeat, .can_fault = true},
    {"reverse", "t", TN_TEXT, reverse, .can_fault = true},
    {"ascii", "t", TN_INTEGER, code_of, .variant = 0},
    {"unicode", "t", TN_INTEGER, code_of, .variant = -1},
    {"chr", "i", TN_STRING, character_of, .can_fault = true},
    {0},
};
