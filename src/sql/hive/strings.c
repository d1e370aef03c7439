/* HiveQL's string literals. Either quote makes one, a backslash escapes, and literals with only
 * whitespace between them are one. */
#include <ctype.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "base/hex.h"
#include "sql/lexer.h"

static bool is_quote(char byte) {
    return byte == '\'' || byte == '"';
}

size_t tn_hive_string_size(tn_bytes rest) {
    size_t size = 0;
    for (size_t at = 0; at < rest.size && is_quote(rest.data[at]);) {
        const char quote = rest.data[at++];
        while (at < rest.size && rest.data[at] != quote)
            at += rest.data[at] == '\\' ? 2 : 1;
        if (at >= rest.size)
            return size;
        size = ++at;
        while (at < rest.size && isspace((uint8_t)rest.data[at]))
            at++;
    }
    return size;
}

static long code_unit_at(const char *at) {
    return at[0] == '\\' && at[1] == 'u' ? tn_hex_number(at + 2, 4) : -1;
}

/* `at` is a backslash. Gives the end of its escape. */
static const char *unescape(const char *at, char **out) {
    static const char letters[] = "0bnrtZ", meanings[] = "\0\b\n\r\t\x1a";
    long code = code_unit_at(at);
    if (code >= 0) {
        const long low = code >> 10 == 0xD800 >> 10 ? code_unit_at(at + 6) : 0;
        const bool is_pair = low >> 10 == 0xDC00 >> 10;
        code = is_pair ? 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF) : code;
        *out += utf8proc_encode_char((int32_t)code, (uint8_t *)*out);
        return at + (is_pair ? 12 : 6);
    }
    if ((at[1] == '0' || at[1] == '1') && strspn(at + 2, "01234567") >= 2) {
        *(*out)++ = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
        return at + 4;
    }
    const char *letter = strchr(letters, at[1]);
    if (at[1] == '%' || at[1] == '_') /* these stay escaped, for LIKE */
        *(*out)++ = '\\';
    *(*out)++ = letter ? meanings[letter - letters] : at[1];
    return at + 2;
}

size_t tn_hive_string_decode(char *literal) {
    char *out = literal;
    for (const char *at = literal; *at;) {
        const char quote = *at++;
        while (is_quote(quote) && *at != quote)
            if (*at == '\\')
                at = unescape(at, &out);
            else
                *out++ = *at++;
        at += is_quote(quote);
    }
    *out = '\0';
    return (size_t)(out - literal);
}
