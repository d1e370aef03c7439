/* From types to Arrow's formats, and to an ArrowSchema. */
#include "format/arrow/export_types.h"

#include <stdio.h>
#include <stdlib.h>

#include "data/interval.h"
#include "format/columnar/column.h"

static tn_export_form make_form(tn_type type, tn_export_layout layout, size_t width,
                                const char *format) {
    tn_export_form form = {layout, width, type, ""};
    snprintf(form.format, sizeof form.format, "%s", format);
    return form;
}

static tn_export_form integer_form(tn_type type) {
    switch (type.subtype) {
    case TN_INT8: return make_form(type, TN_EXPORT_INTEGER, 1, "c");
    case TN_INT16: return make_form(type, TN_EXPORT_INTEGER, 2, "s");
    case TN_INT32: return make_form(type, TN_EXPORT_INTEGER, 4, "i");
    case TN_UINT8: return make_form(type, TN_EXPORT_INTEGER, 1, "C");
    case TN_UINT16: return make_form(type, TN_EXPORT_INTEGER, 2, "S");
    case TN_UINT32: return make_form(type, TN_EXPORT_INTEGER, 4, "I");
    default: return make_form(type, TN_EXPORT_INTEGER, 8, "l");
    }
}

static tn_export_form decimal_form(tn_type type) {
    enum { SCALE_IF_UNKNOWN = 9 }; /* only inside nested values, whose types no survey settles */
    if (type.subtype == TN_UINT64)
        return make_form(type, TN_EXPORT_INTEGER, 8, "L");
    type.scale = type.scale == TN_UNKNOWN_SCALE ? SCALE_IF_UNKNOWN : type.scale;
    type.precision = tn_stored_precision(type);
    tn_export_form form = make_form(type, TN_EXPORT_INTEGER, sizeof(tn_int128), "");
    snprintf(form.format, sizeof form.format, "d:%d,%d", (uint8_t)type.precision,
             (uint8_t)type.scale);
    return form;
}

static tn_export_form time_form(tn_type type) {
    const int unit = (type.scale + 2) / 3;
    const bool is_time = type.kind == TN_TIME;
    type.scale = 3 * unit;
    tn_export_form form = make_form(type, TN_EXPORT_INTEGER, is_time && unit < 2 ? 4 : 8,
                                    is_time                     ? "tt?"
                                    : type.kind == TN_TIMESTAMP ? "ts?:UTC"
                                                                : "ts?:");
    form.format[2] = "smun"[unit];
    return form;
}

static tn_export_form binary_form(tn_type type) {
    tn_export_form form = make_form(type, TN_EXPORT_BYTES, 0, "z");
    if (type.subtype == TN_FIXED && type.precision) {
        form.width = (size_t)type.precision;
        snprintf(form.format, sizeof form.format, "w:%d", type.precision);
    }
    return form;
}

tn_export_form tn_export_form_of(tn_type type) {
    if (tn_type_is_interval(type))
        return type.subtype == TN_FIXED ? make_form(type, TN_EXPORT_INTERVAL, 8, "tDu")
                                        : make_form(type, TN_EXPORT_INTERVAL, 16, "tin");
    switch (type.kind) {
    case TN_NULL: return make_form(type, TN_EXPORT_NULL, 0, "n");
    case TN_BOOLEAN: return make_form(type, TN_EXPORT_BOOLEAN, 0, "b");
    case TN_INTEGER: return integer_form(type);
    case TN_DECIMAL: return decimal_form(type);
    case TN_DOUBLE: return make_form(type, TN_EXPORT_REAL, 8, "g");
    case TN_FLOAT: return make_form(type, TN_EXPORT_REAL, 4, "f");
    case TN_DATE: return make_form(type, TN_EXPORT_INTEGER, 4, "tdD");
    case TN_TIME:
    case TN_TIMESTAMP:
    case TN_LOCAL_TIMESTAMP: return time_form(type);
    case TN_BINARY: return binary_form(type);
    case TN_LIST: return make_form(type, TN_EXPORT_LIST, 0, "+l");
    case TN_MAP: return make_form(type, TN_EXPORT_LIST, 0, "+m");
    case TN_STRUCT: return make_form(type, TN_EXPORT_STRUCT, 0, "+s");
    default: return make_form(type, TN_EXPORT_BYTES, 0, "u");
    }
}

bool tn_export_interval(tn_interval interval, size_t width, void *to) {
    if (width == sizeof interval.length) {
        memcpy(to, &interval.length, width);
        return !interval.months;
    }
    const tn_int128 rest = interval.length - (tn_int128)interval.months * TN_MICROSECONDS_IN_MONTH;
    const tn_int128 days = rest / TN_MICROSECONDS_IN_DAY;
    const struct {
        int32_t months, days;
        int64_t nanoseconds;
    } parts = {(int32_t)interval.months, (int32_t)days,
               (int64_t)(rest % TN_MICROSECONDS_IN_DAY) * 1000};
    memcpy(to, &parts, sizeof parts);
    return parts.days == days && parts.months == interval.months;
}

static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
    free(schema->private_data);
    schema->release = NULL;
}

/* One allocation holds the children, the pointers to them, and the two texts. */
static bool start_schema(const char *format, const char *name, size_t count,
                         struct ArrowSchema *to) {
    struct ArrowSchema *children =
        calloc(1, count * (sizeof *children + sizeof(void *)) + strlen(format) + strlen(name) + 2);
    if (!children)
        return false;
    struct ArrowSchema **pointers = (struct ArrowSchema **)(children + count);
    for (size_t i = 0; i < count; i++)
        pointers[i] = &children[i];
    char *own_format = (char *)(pointers + count), *own_name = stpcpy(own_format, format) + 1;
    stpcpy(own_name, name);
    *to = (struct ArrowSchema){.format = own_format,
                               .name = own_name,
                               .flags = ARROW_FLAG_NULLABLE,
                               .n_children = (int64_t)count,
                               .children = pointers,
                               .release = release_schema,
                               .private_data = children};
    return true;
}

static bool export_type(const char *name, tn_type type, struct ArrowSchema *to);

static bool export_entries(tn_type map, struct ArrowSchema *to) {
    if (!start_schema("+s", "entries", 2, to) ||
        !export_type("key", map.fields[TN_MAP_KEYS].type, to->children[0]))
        return false;
    to->flags = to->children[0]->flags = 0;
    return export_type("value", map.fields[TN_MAP_VALUES].type, to->children[1]);
}

static bool export_type(const char *name, tn_type type, struct ArrowSchema *to) {
    const tn_export_form form = tn_export_form_of(type);
    const size_t count =
        form.layout == TN_EXPORT_STRUCT ? type.field_count : form.layout == TN_EXPORT_LIST;
    bool is_done = start_schema(form.format, name, count, to);
    for (size_t i = 0; is_done && i < count; i++)
        is_done = type.kind == TN_MAP
                      ? export_entries(type, to->children[i])
                      : export_type(type.kind == TN_LIST ? "item" : type.fields[i].name,
                                    type.fields[i].type, to->children[i]);
    return is_done;
}

tn_status tn_arrow_schema_export(tn_context *cx, const tn_schema *schema, struct ArrowSchema *to) {
    *to = (struct ArrowSchema){0};
    bool is_done = start_schema("+s", "", schema->count, to);
    to->flags = 0;
    for (size_t c = 0; is_done && c < schema->count; c++)
        is_done = export_type(schema->columns[c].name, schema->columns[c].type, to->children[c]);
    if (!is_done && to->release)
        to->release(to);
    return is_done ? TN_OK : tn_fail(cx, "out of memory for an Arrow schema");
}
