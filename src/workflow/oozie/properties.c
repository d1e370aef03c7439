#include "workflow/oozie/properties.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/hex.h"
#include "base/text.h"
#include "io/file_tools.h"

enum { MOST_PROPERTIES = 10000, MOST_EXPANSIONS = 1000, DEEPEST_EXPANSION = 20 };

char *tn_oozie_trim(tn_arena *arena, const char *text) {
    while (isspace((uint8_t)*text))
        text++;
    size_t size = strlen(text);
    while (size && isspace((uint8_t)text[size - 1]))
        size--;
    return tn_arena_copy(arena, (tn_bytes){text, size});
}

char *tn_oozie_take_text(tn_arena *arena, tn_buffer *buffer) {
    char *text = tn_check(arena->cx) == TN_OK ? tn_arena_copy(arena, tn_buffer_view(buffer)) : NULL;
    tn_buffer_release(buffer);
    return text;
}

void tn_oozie_url_encode(const char *text, const char *space, tn_buffer *out) {
    for (; *text; text++) {
        if (*text == ' ')
            tn_buffer_printf(out, "%s", space);
        else if (isalnum((uint8_t)*text) || strchr(".-*_", *text))
            tn_buffer_put(out, *text);
        else
            tn_buffer_printf(out, "%%%02X", (uint8_t)*text);
    }
}

tn_status tn_oozie_put(tn_arena *arena, tn_properties *properties, const char *key,
                       const char *value) {
    if (!key || !value)
        return TN_FAILED;
    for (size_t i = 0; i < properties->count; i++) {
        if (strcmp(properties->items[i].key, key) == 0) {
            properties->items[i].value = value;
            return TN_OK;
        }
    }
    if (properties->count == MOST_PROPERTIES)
        return tn_invalid(arena->cx, "there are more than %d properties", MOST_PROPERTIES);
    TN_APPEND(arena, properties->items, properties->count, (tn_catalog_property){key, value});
    return TN_OK;
}

tn_status tn_oozie_put_all(tn_arena *arena, tn_properties *properties, const tn_properties *added) {
    for (size_t i = 0; i < added->count; i++)
        TN_TRY(tn_oozie_put(arena, properties, added->items[i].key, added->items[i].value));
    return TN_OK;
}

tn_status tn_oozie_put_configuration(tn_arena *arena, tn_properties *properties,
                                     const tn_xml *configuration) {
    for (const tn_xml *p = configuration ? configuration->children : NULL; p; p = p->next) {
        const char *name = tn_xml_child_text(p, "name"), *value = tn_xml_child_text(p, "value");
        if (name && value)
            TN_TRY(tn_oozie_put(arena, properties, tn_oozie_trim(arena, name), value));
    }
    return TN_OK;
}

tn_status tn_oozie_assign(tn_arena *arena, const char *assignment, tn_properties *properties) {
    const tn_bytes name = {assignment, strcspn(assignment, "=")};
    if (!name.size || !assignment[name.size])
        return tn_invalid(arena->cx, "--set takes NAME=VALUE, not %s",
                          tn_show(tn_bytes_of(assignment)).text);
    return tn_oozie_put(arena, properties, tn_arena_copy(arena, name), assignment + name.size + 1);
}

static bool take_code_unit(const char **at, uint32_t *unit) {
    const int32_t number = strncmp(*at, "\\u", 2) == 0 ? tn_hex_number(*at + 2, 4) : -1;
    if (number < 0)
        return false;
    *unit = (uint32_t)number;
    *at += 6;
    return true;
}

static void put_character(uint32_t code, tn_buffer *out) {
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    tn_buffer_put(out, (char)(leads[more] | code >> 6 * more));
    while (more--)
        tn_buffer_put(out, (char)(0x80 | (code >> 6 * more & 0x3F)));
}

static void take_escape(const char **at, tn_buffer *out) {
    static const char letters[] = "tnrf", controls[] = "\t\n\r\f";
    uint32_t code, low;
    if (take_code_unit(at, &code)) {
        if (code >> 10 == 0xD800 >> 10 && take_code_unit(at, &low))
            code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
        put_character(code, out);
    } else if (*++*at == '\r' || **at == '\n') {
        *at += strncmp(*at, "\r\n", 2) == 0 ? 2 : 1;
        *at += strspn(*at, " \t\f");
    } else if (**at) {
        const char *letter = strchr(letters, **at);
        tn_buffer_append(out, letter ? &controls[letter - letters] : *at, 1);
        ++*at;
    }
}

static char *take_until(tn_arena *arena, const char **at, const char *stops) {
    tn_buffer text = {.cx = arena->cx};
    while (!strchr(stops, **at)) {
        if (**at == '\\')
            take_escape(at, &text);
        else
            tn_buffer_put(&text, *(*at)++);
    }
    return tn_oozie_take_text(arena, &text);
}

tn_status tn_oozie_parse_properties(tn_arena *arena, tn_bytes text, tn_properties *properties) {
    if (tn_bytes_start_with(text, tn_bytes_of("\xEF\xBB\xBF")))
        text = tn_bytes_after(text, 3);
    const char *at = tn_arena_copy(arena, text);
    while (at && *(at += strspn(at, " \t\f\r\n"))) {
        if (*at == '#' || *at == '!') {
            at += strcspn(at, "\r\n");
            continue;
        }
        const char *key = take_until(arena, &at, "=: \t\f\r\n");
        at += strspn(at, " \t\f");
        at += *at == '=' || *at == ':';
        at += strspn(at, " \t\f");
        TN_TRY(tn_oozie_put(arena, properties, key, take_until(arena, &at, "\r\n")));
    }
    return tn_check(arena->cx);
}

static void put_escaped(const char *text, tn_buffer *out) {
    for (; *text; text++) {
        if (*text == '\n' || *text == '\r')
            tn_buffer_printf(out, "\\%c", *text == '\n' ? 'n' : 'r');
        else
            tn_buffer_printf(out, "%s%c", strchr("\\=:#! \t\f", *text) ? "\\" : "", *text);
    }
}

void tn_oozie_write_properties(const tn_properties *properties, tn_buffer *out) {
    for (size_t i = 0; i < properties->count; i++) {
        put_escaped(properties->items[i].key, out);
        tn_buffer_put(out, '=');
        put_escaped(properties->items[i].value, out);
        tn_buffer_put(out, '\n');
    }
}

static void put_element(const char *name, const char *text, tn_buffer *out) {
    tn_buffer_printf(out, "<%s>", name);
    for (; *text; text++) {
        if (strchr("<>&\r", *text))
            tn_buffer_printf(out, "&#%d;", *text);
        else
            tn_buffer_put(out, *text);
    }
    tn_buffer_printf(out, "</%s>", name);
}

void tn_oozie_write_configuration(const tn_properties *properties, tn_buffer *out) {
    tn_buffer_printf(out, "<configuration>\n");
    for (size_t i = 0; i < properties->count; i++) {
        tn_buffer_printf(out, "<property>");
        put_element("name", properties->items[i].key, out);
        put_element("value", properties->items[i].value, out);
        tn_buffer_printf(out, "</property>\n");
    }
    tn_buffer_printf(out, "</configuration>");
}

typedef struct {
    const tn_properties *properties;
    tn_buffer out;
    const char *open[DEEPEST_EXPANSION]; /* the values being expanded */
    size_t depth, expansions;
} expansion;

static const char *value_of(const expansion *e, tn_bytes name) {
    for (size_t i = 0; i < e->properties->count; i++) {
        const tn_catalog_property *property = &e->properties->items[i];
        if (!tn_bytes_equal(tn_bytes_of(property->key), name))
            continue;
        for (size_t open = 0; open < e->depth; open++)
            if (e->open[open] == property->value)
                return NULL; /* Hadoop leaves a reference to itself as it is */
        return property->value;
    }
    return NULL;
}

static bool expand(expansion *e, const char *text) {
    if (e->depth == DEEPEST_EXPANSION || e->expansions++ == MOST_EXPANSIONS)
        return false;
    e->open[e->depth++] = text;
    for (const char *at; (at = strstr(text, "${"));) {
        const tn_bytes name = {at + 2, strcspn(at + 2, "}$ ")};
        const char *value = name.data[name.size] == '}' ? value_of(e, name) : NULL;
        tn_buffer_append(&e->out, text, (size_t)((value ? at : name.data) - text));
        if (value && !expand(e, value))
            return false;
        text = value ? name.data + name.size + 1 : name.data;
    }
    tn_buffer_printf(&e->out, "%s", text);
    e->depth--;
    return e->out.size <= TN_OOZIE_LARGEST_VALUE;
}

tn_status tn_oozie_expand(tn_arena *arena, const tn_properties *properties, const char **text) {
    if (!strstr(*text, "${"))
        return TN_OK;
    expansion e = {properties, .out.cx = arena->cx};
    if (!expand(&e, *text))
        tn_record_failure(arena->cx, TN_INVALID, "%s expands too deep or too far",
                          tn_show(tn_bytes_of(strstr(*text, "${"))).text);
    *text = tn_oozie_take_text(arena, &e.out);
    return tn_check(arena->cx);
}

tn_status tn_oozie_read_file(tn_arena *arena, const char *path, tn_bytes *text) {
    TN_TRY(tn_files_read(arena, path, text));
    return text->data ? TN_OK
                      : tn_fail(arena->cx, "cannot read %s: there is no such file",
                                tn_show_bare(tn_bytes_of(path)).text);
}

tn_status tn_oozie_read_properties(tn_arena *arena, const char *path, tn_properties *properties) {
    tn_bytes text;
    tn_xml *root;
    TN_TRY(tn_oozie_read_file(arena, path, &text));
    if (!tn_has_suffix(tn_bytes_of(path), ".xml"))
        return tn_oozie_parse_properties(arena, text, properties);
    TN_TRY(tn_xml_parse(arena, path, text, &root));
    return tn_oozie_put_configuration(arena, properties, root);
}
