#include "io/braces.h"

#include <string.h>

enum { MOST_ALTERNATIVES = 4096 };

/* The comma or brace that ends the alternative at `text`, or NULL. */
static const char *end_of_alternative(const char *text) {
    for (size_t depth = 0; *text; text++) {
        if (!depth && (*text == ',' || *text == '}'))
            return text;
        depth += (size_t)((*text == '{') - (*text == '}'));
    }
    return NULL;
}

static tn_status expand(tn_arena *arena, const char *glob, size_t *alternatives,
                        tn_patterns *patterns) {
    const char *open = strchr(glob, '{'), *close = open;
    while (close && *close != '}')
        close = end_of_alternative(close + 1);
    if (!close) {
        TN_APPEND(arena, patterns->items, patterns->count, glob);
        return TN_OK;
    }
    for (const char *start = open + 1, *end; start <= close; start = end + 1) {
        end = end_of_alternative(start);
        if (++*alternatives > MOST_ALTERNATIVES)
            return tn_invalid(arena->cx, "the braces of a glob give more than %d paths",
                              MOST_ALTERNATIVES);
        const char *one = tn_arena_printf(arena, "%.*s%.*s%s", (int)(open - glob), glob,
                                          (int)(end - start), start, close + 1);
        TN_TRY(one ? expand(arena, one, alternatives, patterns) : TN_FAILED);
    }
    return TN_OK;
}

tn_status tn_expand_braces(tn_arena *arena, const char *glob, tn_patterns *patterns) {
    *patterns = (tn_patterns){0};
    return expand(arena, glob, &(size_t){0}, patterns);
}
