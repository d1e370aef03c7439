/* Nested values as LazySimpleSerDe reads them. Each level of nesting has a separator of its own,
 * and a map takes two levels. */
#include "format/serde/fields.h"
#include "format/serde/scalars.h"

tn_bytes tn_take_field(const tn_text_form *form, tn_bytes *rest, tn_bytes separator) {
    const char *at = rest->data, *end = at + rest->size;
    if (separator.size > 1) {
        at = memmem(at, rest->size, separator.data, separator.size);
    } else if (!form->has_escape) {
        at = memchr(at, *separator.data, rest->size);
    } else {
        while (at < end && *at != *separator.data)
            at += 1 + (*at == form->escape && at + 1 < end);
        at = at < end ? at : NULL;
    }
    const tn_bytes field = {rest->data, (size_t)((at ? at : end) - rest->data)};
    *rest = at ? tn_bytes_after(*rest, field.size + separator.size) : (tn_bytes){0};
    return field;
}

static tn_status unescape(char escape, tn_bytes *text, tn_arena *arena) {
    if (!memchr(text->data, escape, text->size))
        return TN_OK;
    char *start = tn_arena_alloc(arena, text->size), *out = start;
    if (!start)
        return TN_FAILED;
    for (const char *at = text->data, *end = at + text->size; at < end; at++) {
        const bool is_escaped = *at == escape && at + 1 < end;
        at += is_escaped;
        *out++ = (char)(is_escaped && *at == 'n' ? '\n' : is_escaped && *at == 'r' ? '\r' : *at);
    }
    *text = (tn_bytes){start, (size_t)(out - start)};
    return TN_OK;
}

static tn_bytes take_part(const tn_text_form *form, tn_bytes *rest, size_t level) {
    return rest->data ? tn_take_field(form, rest, (tn_bytes){&form->separators[level], 1}) : *rest;
}

/* Text without `data` is a part that is missing. */
static tn_status append(const tn_text_form *form, tn_bytes text, size_t level,
                        tn_vector_builder *builder) {
    const tn_type type = builder->type;
    if (!text.data || tn_bytes_equal(text, form->null_text))
        return tn_vector_append_null(builder);
    if (!tn_kind_has_fields(type.kind)) {
        if (form->has_escape && type.kind == TN_STRING)
            TN_TRY(unescape(form->escape, &text, builder->arena));
        return tn_vector_append(builder, tn_hive_parse_scalar(form, text, type, builder->arena));
    }
    if (type.kind == TN_STRUCT) {
        for (size_t i = 0; i < type.field_count; i++) {
            const bool takes_rest = form->last_takes_rest && i + 1 == type.field_count;
            TN_TRY(append(form, takes_rest ? text : take_part(form, &text, level), level + 1,
                          &builder->children[i]));
        }
        return tn_vector_append_nested(builder);
    }
    for (const bool has_items = text.size; has_items && text.data;) {
        tn_bytes item = take_part(form, &text, level);
        if (type.kind == TN_MAP)
            TN_TRY(append(form, take_part(form, &item, level + 1), level + 2,
                          &builder->children[TN_MAP_KEYS]));
        TN_TRY(
            append(form, item, level + type.field_count, &builder->children[type.field_count - 1]));
    }
    return type.kind == TN_MAP ? tn_append_map(builder, false) : tn_vector_append_nested(builder);
}

tn_status tn_hive_append_field(const tn_text_form *form, tn_bytes text,
                               tn_vector_builder *builder) {
    return append(form, text, 1, builder);
}
