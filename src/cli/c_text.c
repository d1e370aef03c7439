#include "cli/c_text.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/glyph.h"
#include "format/avro/schema.h"

/* C's keywords, and the names that tenon_avro.h or a common header may define. */
static const char reserved[] =
    "@(alignas|alignof|asm|auto|bool|break|case|char|const|constexpr|continue|default|do|double|"
    "else|enum|extern|false|float|for|goto|if|inline|int|long|nullptr|register|restrict|return|"
    "short|signed|sizeof|static|static_assert|struct|switch|thread_local|true|typedef|typeof|union|"
    "unsigned|void|volatile|while|EOF|NULL|errno|linux|offsetof|stderr|stdin|stdout|unix|"
    "_[[:upper:]_]*|tn_*|TN_*|TENON_*|*_t|?(U)INT*_@(MAX|MIN)|SIZE_MAX)";

const char *tn_c_printf(tn_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = tn_arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text ? text : "";
}

const char *tn_c_identifier(tn_arena *arena, json_t *scope, const char *wanted) {
    const char *stem = tn_avro_lawful_name(arena, wanted);
    if (!stem)
        return "";
    if (fnmatch(reserved, stem, FNM_EXTMATCH) == 0)
        stem = tn_c_printf(arena, "%s_", stem);
    const char *name = stem;
    for (size_t n = 2; json_object_get(scope, name) && *name; n++)
        name = tn_c_printf(arena, "%s_%zu", stem, n);
    json_object_set_new(scope, name, json_null());
    return name;
}

const char *tn_c_string(tn_arena *arena, const char *text) {
    char *literal = tn_arena_zeroed(arena, strlen(text) + 1, 4), *end = literal;
    if (!literal)
        return "";
    *end++ = '"';
    for (; *text; text++) {
        if (*text == '"' || *text == '\\' || *text == '?') /* two of those may start a trigraph */
            *end++ = '\\';
        end += sprintf(end, *text >= ' ' && *text <= '~' ? "%c" : "\\%03o", (uint8_t)*text);
    }
    *end = '"';
    return literal;
}

const char *tn_c_comment(tn_arena *arena, const char *text) {
    char *inside = tn_arena_zeroed(arena, strlen(text) + 1, sizeof(tn_glyph){0}.text),
         *end = inside;
    if (!inside)
        return "";
    for (tn_bytes rest = tn_bytes_of(text); rest.size;) {
        bool is_space = (uint8_t)*rest.data <= ' ';
        if (end > inside && strchr("*/?", end[-1]) && strchr("*/?", *rest.data))
            *end++ = ' ';
        tn_glyph glyph = tn_glyph_take(&rest);
        end = is_space ? stpcpy(end, " ") : mempcpy(end, glyph.text, glyph.size);
    }
    return tn_c_printf(arena, "/* %s */", inside);
}
