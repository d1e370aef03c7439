#include "base/glyph.h"

#include <stdio.h>
#include <utf8proc.h>

static bool upsets_layout(int32_t character) {
    return (character >= 0x2028 && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}

static tn_glyph escape(int32_t character) {
    tn_glyph glyph;
    const char *named = character == '\n'   ? "\\n"
                        : character == '\r' ? "\\r"
                        : character == '\t' ? "\\t"
                                            : NULL;
    int size = named ? snprintf(glyph.text, sizeof glyph.text, "%s", named)
                     : snprintf(glyph.text, sizeof glyph.text,
                                character > 0xFF ? "\\u%04X" : "\\x%02X", (uint16_t)character);
    glyph.size = glyph.width = (size_t)size;
    return glyph;
}

tn_glyph tn_glyph_take(tn_bytes *text) {
    const uint8_t *start = (const uint8_t *)text->data;
    int32_t character;
    utf8proc_ssize_t size = utf8proc_iterate(start, (utf8proc_ssize_t)text->size, &character);
    *text = tn_bytes_after(*text, size < 0 ? 1 : (size_t)size);
    if (size < 0)
        return escape(*start);
    if (utf8proc_category(character) == UTF8PROC_CATEGORY_CC || upsets_layout(character))
        return escape(character);
    tn_glyph glyph = {.size = (size_t)size, .width = (size_t)utf8proc_charwidth(character)};
    memcpy(glyph.text, start, glyph.size);
    return glyph;
}

size_t tn_glyph_width(tn_bytes text, size_t most) {
    size_t width = 0;
    while (text.size && width <= most)
        width += tn_glyph_take(&text).width;
    return width;
}
