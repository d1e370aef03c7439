#include "pig/lexer.h"

#include <stdlib.h>
#include <strings.h>
#include <utf8proc.h>

#include "base/hex.h"

static char byte_at(tn_bytes script, size_t at) {
    return at < script.size ? script.data[at] : '\0';
}

static bool is_digit_at(tn_bytes script, size_t at) {
    return isdigit((uint8_t)byte_at(script, at));
}

static bool has_pair(tn_bytes script, size_t at, const char *pair) {
    return byte_at(script, at) == pair[0] && byte_at(script, at + 1) == pair[1];
}

size_t tn_pig_skip_comment(tn_bytes script, size_t at) {
    size_t end = at;
    if (has_pair(script, at, "--") || (!at && has_pair(script, at, "#!"))) {
        while (end < script.size && script.data[end] != '\n')
            end++;
    } else if (has_pair(script, at, "/*")) {
        const char *close = memmem(script.data + at + 2, script.size - at - 2, "*/", 2);
        end = close ? (size_t)(close - script.data) + 2 : at;
    }
    return end;
}

static size_t skip_digits(tn_bytes script, size_t at) {
    while (is_digit_at(script, at))
        at++;
    return at;
}

static size_t skip_number(tn_bytes script, size_t at) {
    at = skip_digits(script, at);
    if (byte_at(script, at) == '.' && byte_at(script, at + 1) != '.')
        at = skip_digits(script, at + 1);
    const size_t sign = byte_at(script, at + 1) == '-' || byte_at(script, at + 1) == '+';
    if (tolower((uint8_t)byte_at(script, at)) == 'e' && is_digit_at(script, at + 1 + sign))
        at = skip_digits(script, at + 1 + sign);
    while (isalpha((uint8_t)byte_at(script, at)))
        at++;
    return at;
}

static size_t skip_word(tn_bytes script, size_t at) {
    for (;;) {
        const char *close;
        if (has_pair(script, at, "${") && (close = memchr(script.data + at, '}', script.size - at)))
            at = (size_t)(close - script.data) + 1;
        else if (has_pair(script, at, "::"))
            at += 2;
        else if (tn_pig_is_name_byte(byte_at(script, at)) ||
                 (byte_at(script, at) == '$' && !is_digit_at(script, at + 1)))
            at++;
        else
            return at;
    }
}

static tn_pig_token_kind scan(tn_bytes script, size_t at, size_t *end) {
    static const char *const pairs[] = {"==", "!=", "<=", ">=", "..", "=>"};
    const char first = script.data[at];
    *end = at + 1;
    if (first == '\'' || first == '`' || first == '"') {
        while (*end < script.size && script.data[*end] != first)
            *end += 1 + (script.data[*end] == '\\' && first != '`');
        if (++*end <= script.size)
            return first == '`' ? TN_PIG_BACKTICKS : TN_PIG_QUOTED;
        *end = at + 1;
        return TN_PIG_UNCLOSED;
    }
    if (first == '$' && is_digit_at(script, at + 1)) {
        *end = skip_digits(script, at + 1);
        return TN_PIG_DOLLAR;
    }
    if (is_digit_at(script, at + (first == '.'))) {
        *end = skip_number(script, at);
        return TN_PIG_NUMBER;
    }
    if (tn_pig_is_name_byte(first) || first == '$') {
        *end = skip_word(script, at);
        return TN_PIG_WORD;
    }
    for (size_t i = 0; i < TN_COUNT(pairs); i++)
        *end += has_pair(script, at, pairs[i]);
    while (((uint8_t)byte_at(script, *end) & 0xC0) == 0x80)
        ++*end;
    return has_pair(script, at, "/*") ? TN_PIG_UNCLOSED : TN_PIG_SYMBOL;
}

tn_pig_token tn_pig_token_at(tn_bytes script, size_t at) {
    for (size_t before = SIZE_MAX; at != before;) {
        before = at;
        while (isspace((uint8_t)byte_at(script, at)))
            at++;
        at = tn_pig_skip_comment(script, at);
    }
    tn_pig_token token = {.at = at, .end = at};
    if (at < script.size)
        token.kind = scan(script, at, &token.end);
    token.text = (tn_bytes){script.data + at, token.end - at};
    return token;
}

bool tn_pig_token_is(tn_pig_token token, const char *text) {
    return token.text.size == strlen(text) && !strncasecmp(token.text.data, text, token.text.size);
}

bool tn_pig_token_among(tn_pig_token token, const char *texts) {
    for (size_t size; *texts; texts += size + (texts[size] == ' ')) {
        size = strcspn(texts, " ");
        if (size == token.text.size && !strncasecmp(token.text.data, texts, size))
            return true;
    }
    return false;
}

tn_pig_token tn_pig_closing_brace(tn_bytes script, size_t at) {
    tn_pig_token token = {.end = at};
    size_t depth = 0;
    do {
        token = tn_pig_token_at(script, token.end);
        depth += tn_pig_token_is(token, "{");
    } while (token.kind != TN_PIG_END && !(tn_pig_token_is(token, "}") && depth-- <= 1));
    return token;
}

static bool has_hex(const char *from, const char *end) {
    return end - from >= 4 && tn_hex_number(from, 4) >= 0;
}

const char *tn_pig_unquote(tn_arena *arena, tn_bytes quoted, size_t *size) {
    static const char letters[] = "ntrbf\\'\"", meanings[] = "\n\t\r\b\f\\'\"";
    char *text = tn_arena_zeroed(arena, quoted.size, 1), *out = text;
    const char *end = quoted.data + quoted.size - 1, *letter;
    for (const char *from = quoted.data + 1; text && from < end; from++) {
        if (*from == '\\' && from[1] == 'u' && has_hex(from + 2, end)) {
            int32_t code = tn_hex_number(from + 2, 4);
            from += 5;
            if (code >> 10 == 0xD800 >> 10 && has_hex(from + 3, end) && from[1] == '\\') {
                code = 0x10000 + ((code & 0x3FF) << 10) + (tn_hex_number(from + 3, 4) & 0x3FF);
                from += 6;
            }
            out += utf8proc_encode_char(code, (uint8_t *)out);
        } else if (*from == '\\' && (letter = strchr(letters, from[1]))) {
            *out++ = meanings[letter - letters];
            from++;
        } else {
            *out++ = *from;
        }
    }
    if (text && size)
        *size = (size_t)(out - text);
    return text;
}
