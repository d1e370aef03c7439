#include "sql/lexer.h"

#include <strings.h>

#include "base/bytes.h"

static bool starts(tn_bytes text, const char *prefix) {
    return tn_bytes_start_with(text, tn_bytes_of(prefix));
}

static char byte_at(tn_bytes text, size_t at) {
    return at < text.size ? text.data[at] : '\0';
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

/* The byte-order mark and the no-break space come with text that was saved or pasted. */
static size_t space_size(tn_bytes rest) {
    if (starts(rest, "\xEF\xBB\xBF"))
        return 3;
    if (starts(rest, "\xC2\xA0"))
        return 2;
    return rest.size && (rest.data[0] == ' ' || (rest.data[0] >= '\t' && rest.data[0] <= '\r'));
}

static size_t word_size(tn_bytes rest) {
    size_t size = 0;
    for (; size < rest.size && !space_size(tn_bytes_after(rest, size)); size++) {
        uint8_t byte = (uint8_t)rest.data[size], lower = byte | 0x20;
        if (!(lower >= 'a' && lower <= 'z') && !is_digit((char)byte) && byte != '_' && byte < 0x80)
            break;
    }
    return size;
}

static size_t skip_digits(tn_bytes rest, size_t at) {
    while (is_digit(byte_at(rest, at)))
        at++;
    return at;
}

static size_t number_size(tn_bytes rest) {
    size_t size = skip_digits(rest, 0);
    if (byte_at(rest, size) == '.')
        size = skip_digits(rest, size + 1);
    if ((byte_at(rest, size) | 0x20) != 'e')
        return size;
    size_t exponent = size + 1 + (byte_at(rest, size + 1) == '+' || byte_at(rest, size + 1) == '-');
    return is_digit(byte_at(rest, exponent)) ? skip_digits(rest, exponent) : size;
}

/* This and the next give 0 for one that is never closed. */
static size_t quoted_size(tn_bytes rest) {
    for (size_t at = 1; at < rest.size; at++)
        if (rest.data[at] == rest.data[0] && byte_at(rest, ++at) != rest.data[0])
            return at;
    return 0;
}

static size_t block_comment_size(tn_bytes rest) {
    size_t open = 0;
    for (size_t at = 0; at < rest.size;) {
        tn_bytes here = tn_bytes_after(rest, at);
        bool opens = starts(here, "/*"), closes = starts(here, "*/");
        at += opens || closes ? 2 : 1;
        open += opens;
        if (closes && --open == 0)
            return at;
    }
    return 0;
}

static size_t line_size(tn_bytes rest) {
    size_t size = 0;
    while (size < rest.size && rest.data[size] != '\n' && rest.data[size] != '\r')
        size++;
    return size;
}

static size_t symbol_size(tn_bytes rest) {
    static const char *const long_ones[] = {"!~~*", "!~~", "~~*", "&&", "@>", "<@", "<=>",
                                            "->>",  "<=",  ">=",  "<>", "!=", "==", "||",
                                            "::",   "//",  ":=",  "=>", "->", "<<", ">>",
                                            "**",   "!~",  "~~",  "^@"};
    for (size_t i = 0; i < TN_COUNT(long_ones); i++)
        if (starts(rest, long_ones[i]))
            return strlen(long_ones[i]);
    return 1;
}

static tn_bytes skip_space_and_comments(tn_bytes rest, tn_bytes *hint) {
    for (;;) {
        size_t size = starts(rest, "--")   ? line_size(rest)
                      : starts(rest, "/*") ? block_comment_size(rest)
                                           : space_size(rest);
        if (!size)
            return rest;
        if (starts(rest, "/*+"))
            *hint = (tn_bytes){rest.data + 3, size - 5};
        rest = tn_bytes_after(rest, size);
    }
}

static tn_token make(tn_token_kind kind, tn_bytes rest, size_t size) {
    return (tn_token){.kind = kind, .text = {rest.data, size}};
}

static tn_token bad(tn_bytes rest, const char *complaint) {
    return (tn_token){.kind = TN_TOKEN_BAD, .text = {rest.data, 1}, .complaint = complaint};
}

static tn_token read_quoted(tn_bytes rest) {
    size_t size = quoted_size(rest);
    if (!size)
        return bad(rest, "this quote is never closed");
    if (memchr(rest.data, '\0', size))
        return bad(rest, "a NUL byte cannot stand in a query");
    return make(rest.data[0] == '\'' ? TN_TOKEN_STRING : TN_TOKEN_QUOTED_NAME, rest, size);
}

static tn_token read_number(tn_bytes rest) {
    size_t size = number_size(rest);
    if (word_size(tn_bytes_after(rest, size)))
        return bad(rest, "this is not a number (0x, _ and suffixes are not supported); a name that "
                         "starts with a digit needs double quotes");
    return make(TN_TOKEN_NUMBER, rest, size);
}

static tn_token read_parameter(tn_bytes rest) {
    size_t size = word_size(tn_bytes_after(rest, 2));
    if (!size || byte_at(rest, 2 + size) != '}')
        return bad(rest, "a parameter is written ${name}");
    return make(TN_TOKEN_PARAMETER, rest, size + 3);
}

/* A variable that has no value, as under --check, is taken as part of a name. */
static size_t hive_word_size(tn_bytes rest) {
    for (size_t size = 0;;) {
        size += word_size(tn_bytes_after(rest, size));
        const tn_bytes after = tn_bytes_after(rest, size);
        const char *end = starts(after, "${") ? memchr(after.data, '}', line_size(after)) : NULL;
        if (!end)
            return size;
        size += (size_t)(end - after.data) + 1;
    }
}

/* A number may have a suffix for its type, and a name may start with a digit. */
static tn_token read_hive_number(tn_bytes rest) {
    static const char *const suffixes[] = {"", "y", "s", "l", "bd", "d", "f"};
    const size_t size = number_size(rest);
    const tn_bytes suffix = {rest.data + size, hive_word_size(tn_bytes_after(rest, size))};
    for (size_t i = 0; i < TN_COUNT(suffixes); i++)
        if (tn_same_name(suffix, tn_bytes_of(suffixes[i])))
            return make(TN_TOKEN_NUMBER, rest, size + suffix.size);
    return hive_word_size(rest) > size ? make(TN_TOKEN_WORD, rest, hive_word_size(rest))
                                       : make(TN_TOKEN_NUMBER, rest, size);
}

/* `>>` is two tokens, since it closes two types. */
static size_t hive_symbol_size(tn_bytes rest) {
    static const char *const long_ones[] = {"<=>", "<=", ">=", "<>", "!=", "==", "||", "&&"};
    for (size_t i = 0; i < TN_COUNT(long_ones); i++)
        if (starts(rest, long_ones[i]))
            return strlen(long_ones[i]);
    return 1;
}

static tn_token read_hive_string(tn_bytes rest) {
    const size_t size = tn_hive_string_size(rest);
    if (!size)
        return bad(rest, "this quote is never closed");
    if (memchr(rest.data, '\0', size))
        return bad(rest, "a NUL byte cannot stand in a query");
    return make(TN_TOKEN_STRING, rest, size);
}

static tn_token read_token(tn_bytes rest, bool is_hive) {
    if (!rest.size)
        return make(TN_TOKEN_END, rest, 0);
    char first = rest.data[0];
    if (is_hive && (first == '\'' || first == '"'))
        return read_hive_string(rest);
    if (first == '\'' || first == '"' || first == '`')
        return read_quoted(rest);
    if (is_digit(first) || (first == '.' && is_digit(byte_at(rest, 1))))
        return is_hive ? read_hive_number(rest) : read_number(rest);
    if (!is_hive && starts(rest, "${"))
        return read_parameter(rest);
    if (starts(rest, "/*"))
        return bad(rest, "this comment is never closed");
    if (starts(rest, "‘") || starts(rest, "’") || starts(rest, "“") || starts(rest, "”"))
        return bad(rest, "this quote is curly; SQL needs a straight one, ' or \"");
    size_t size = is_hive ? hive_word_size(rest) : word_size(rest);
    if (size)
        return make(TN_TOKEN_WORD, rest, size);
    return make(TN_TOKEN_SYMBOL, rest, is_hive ? hive_symbol_size(rest) : symbol_size(rest));
}

tn_token tn_token_read(bool is_hive, tn_bytes text, size_t at) {
    tn_bytes hint = {0}, rest = skip_space_and_comments(tn_bytes_after(text, at), &hint);
    tn_token token = read_token(rest, is_hive);
    token.is_hive = is_hive;
    token.at = text.size - rest.size;
    token.hint = hint;
    return token;
}

bool tn_token_is(const tn_token *token, tn_bytes spelling) {
    return (token->kind == TN_TOKEN_WORD || token->kind == TN_TOKEN_SYMBOL) &&
           token->text.size == spelling.size &&
           strncasecmp(token->text.data, spelling.data, token->text.size) == 0;
}

char *tn_token_unquote(const tn_token *token, tn_arena *arena) {
    char *copy = tn_arena_copy(arena, token->text);
    if (!copy || (token->kind != TN_TOKEN_STRING && token->kind != TN_TOKEN_QUOTED_NAME))
        return copy;
    if (token->kind == TN_TOKEN_STRING && token->is_hive) {
        tn_hive_string_decode(copy);
        return copy;
    }
    char *out = copy;
    for (size_t at = 1; at + 1 < token->text.size; at++) {
        *out++ = token->text.data[at];
        at += token->text.data[at] == token->text.data[0];
    }
    *out = '\0';
    return copy;
}

bool tn_same_tokens(bool is_hive, tn_bytes a, tn_bytes b, bool (*same_word)(tn_bytes, tn_bytes)) {
    tn_token x = {0}, y = {0};
    do {
        x = tn_token_read(is_hive, a, x.at + x.text.size);
        y = tn_token_read(is_hive, b, y.at + y.text.size);
        if (x.kind != y.kind ||
            !(x.kind == TN_TOKEN_WORD ? same_word : tn_bytes_equal)(x.text, y.text))
            return false;
    } while (x.kind != TN_TOKEN_END && x.kind != TN_TOKEN_BAD);
    return true;
}
