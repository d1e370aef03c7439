/* The text of an expression's value, as Java prints it. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/text.h"
#include "workflow/oozie/expression.h"

/* Double.toString */
static const char *real_text(tn_arena *arena, double real) {
    if (!isfinite(real))
        return isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity";
    char text[32];
    int digits = 0;
    do
        snprintf(text, sizeof text, "%.*e", ++digits, real);
    while (strtod(text, NULL) != real);
    const char *mark = strchr(text, 'e');
    const int exponent = (int)strtol(mark + 1, NULL, 10);
    if (exponent < -3 || exponent >= 7)
        return tn_arena_printf(arena, "%.*sE%d", (int)(mark - text), text, exponent);
    const int decimals = digits - (mark[-1] == '0') - exponent;
    return tn_arena_printf(arena, "%.*f", decimals > 1 ? decimals : 1, real);
}

static const char *map_text(tn_arena *arena, const tn_properties *map) {
    tn_buffer out = {.cx = arena->cx};
    tn_buffer_put(&out, '{');
    for (size_t i = 0; i < map->count; i++)
        tn_buffer_printf(&out, "%s%s=%s", i ? ", " : "", map->items[i].key, map->items[i].value);
    tn_buffer_put(&out, '}');
    return tn_oozie_take_text(arena, &out);
}

const char *tn_el_text(const tn_el_scope *scope, tn_el_value value) {
    const char *text = value.text;
    if (value.kind == TN_EL_BOOLEAN)
        text = value.integer ? "true" : "false";
    else if (value.kind == TN_EL_INTEGER)
        text = tn_arena_printf(scope->arena, "%" PRId64, value.integer);
    else if (value.kind == TN_EL_REAL)
        text = real_text(scope->arena, value.real);
    else if (value.kind == TN_EL_UNKNOWN)
        text = TN_EL_UNKNOWN_TEXT;
    else if (value.map)
        text = map_text(scope->arena, value.map);
    return text ? text : "";
}
