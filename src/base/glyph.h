/* Text in a form that is safe to show on a terminal. */
#pragma once

#include "base/bytes.h"

/* One character, or the escape that stands for it. */
typedef struct tn_glyph {
    char text[8];
    size_t size;
    size_t width; /* in a terminal's cells */
} tn_glyph;

/* Takes the first character off `text`, which is not empty. Escaped are control characters, bad
 * UTF-8, and the marks that would reorder or break a line. */
tn_glyph tn_glyph_take(tn_bytes *text);

/* The cells that `text` takes once escaped, counted no further than just past `most`. */
size_t tn_glyph_width(tn_bytes text, size_t most);
