#include "data/json/encode.h"

#include <math.h>

#include "data/json/escapes.h"
#include "data/print.h"
#include "data/real.h"

/* JSON has no number for nan or inf, so those are strings. */
static bool is_bare(const tn_value *value) {
    if (tn_kind_is_real(value->kind))
        return isfinite(value->real);
    return tn_kind_is_exact(value->kind) || value->kind == TN_BOOLEAN;
}

bool tn_json_put_value(tn_buffer *out, const tn_value *value) {
    switch (value->kind) {
    case TN_TEXT:
    case TN_STRING: return tn_json_put_string(out, tn_value_bytes(value));
    case TN_JSON_NUMBER:
        if (TN_UNLIKELY(value->data[value->size - 1] > '9')) /* nan or inf */
            return tn_json_put_string(out, tn_value_bytes(value));
        tn_put_padded(out, tn_value_bytes(value));
        break;
    case TN_JSON_BOOLEAN:
    case TN_NESTED: tn_put_padded(out, tn_value_bytes(value)); break;
    case TN_NULL: tn_buffer_append(out, "null", 4); break;
    default:
        if (!is_bare(value))
            tn_buffer_put(out, '"');
        tn_value_print(value, out);
        if (!is_bare(value))
            tn_buffer_put(out, '"');
    }
    return true;
}
