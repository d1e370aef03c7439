/* Hive's variables, which are replaced in the text of a statement before it is parsed. */
#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/machine.h"
#include "base/take.h"
#include "hive/script.h"

#define LONGEST_STATEMENT (16 * TN_MIB)

enum { MOST_ROUNDS = 40 };

const char *tn_hive_user(tn_arena *arena) {
    const char *name = getenv("HADOOP_USER_NAME");
    name = name ? name : getenv("USER");
    if (name)
        return name;
    const char *home = getenv("HOME"), *slash = home ? strrchr(home, '/') : NULL;
    return slash && slash[1] ? slash + 1 : tn_arena_printf(arena, "%ld", (long)getuid());
}

/* The properties of a JVM that scripts ask for. */
static tn_status system_property(const tn_hive_session *session, tn_arena *arena, const char *name,
                                 const char **value) {
    if ((*value = tn_properties_get(&session->system_properties, name)))
        return TN_OK;
    if (strcmp(name, "user.dir") == 0)
        return tn_catalog_resolve_path(arena, ".", value);
    *value = strcmp(name, "user.name") == 0        ? tn_hive_user(arena)
             : strcmp(name, "user.home") == 0      ? getenv("HOME")
             : strcmp(name, "java.io.tmpdir") == 0 ? tn_machine_temp_dir(NULL)
             : strcmp(name, "file.separator") == 0 ? "/"
                                                   : NULL;
    return tn_check(arena->cx);
}

tn_status tn_hive_variable(const tn_hive_session *session, tn_arena *arena, const char *name,
                           const char **value) {
    if (tn_take_string_prefix(&name, "system:"))
        return system_property(session, arena, name, value);
    if (tn_take_string_prefix(&name, "env:")) {
        *value = getenv(name);
    } else if (tn_take_string_prefix(&name, "hiveconf:")) {
        *value = tn_session_setting(session, name);
    } else {
        tn_take_string_prefix(&name, "hivevar:");
        *value = tn_properties_get(&session->variables, name);
    }
    return TN_OK;
}

tn_bytes tn_hive_find_variable(tn_bytes text) {
    const char *end = text.data + text.size;
    for (const char *at = text.data; (at = memchr(at, '$', (size_t)(end - at))); at++) {
        if (at + 1 == end || at[1] != '{')
            continue;
        const char *last = at + 2;
        while (last < end && *last != '}' && *last != '$' && !isspace((uint8_t)*last))
            last++;
        if (last < end && *last == '}' && last > at + 2)
            return (tn_bytes){at, (size_t)(last + 1 - at)};
    }
    return TN_NOTHING;
}

static tn_status substitute_once(const tn_hive_session *session, tn_arena *arena, tn_bytes rest,
                                 tn_buffer *name, tn_buffer *out) {
    for (tn_bytes found; (found = tn_hive_find_variable(rest)).size;) {
        const char *value;
        name->size = 0;
        tn_buffer_append(name, found.data + 2, found.size - 3);
        tn_buffer_put(name, '\0');
        TN_TRY(tn_check(arena->cx));
        TN_TRY(tn_hive_variable(session, arena, name->data, &value));
        const tn_bytes filling = value ? tn_bytes_of(value) : found;
        const size_t before = (size_t)(found.data - rest.data);
        tn_buffer_append(out, rest.data, before);
        tn_buffer_append(out, filling.data, filling.size);
        rest = tn_bytes_after(rest, before + found.size);
        if (out->size > LONGEST_STATEMENT)
            return tn_invalid(arena->cx, "with its variables filled in, this statement is over %s",
                              tn_show_size(LONGEST_STATEMENT).text);
    }
    tn_buffer_append(out, rest.data, rest.size);
    return tn_check(arena->cx);
}

tn_status tn_hive_substitute(const tn_hive_session *session, tn_arena *arena, tn_bytes *text) {
    if (!tn_session_has_on(session, "hive.variable.substitute", true))
        return TN_OK;
    tn_buffer *buffers;
    TN_NEW(buffers, arena, 3);
    for (size_t i = 0; i < 3; i++)
        TN_TRY(tn_buffer_init_in(&buffers[i], arena));
    for (size_t round = 0; round < MOST_ROUNDS; round++) {
        tn_buffer *out = &buffers[round % 2];
        out->size = 0;
        TN_TRY(substitute_once(session, arena, *text, &buffers[2], out));
        if (tn_bytes_equal(*text, tn_buffer_view(out)))
            return TN_OK;
        *text = tn_buffer_view(out);
    }
    return tn_invalid(arena->cx, "variables stand for one another more than %d deep", MOST_ROUNDS);
}

tn_status tn_hive_check_is_filled(tn_parser *p, const tn_hive_session *session, size_t at,
                                  tn_bytes text) {
    const tn_bytes found = tn_hive_find_variable(text);
    if (!found.size || session->lacks_values)
        return TN_OK;
    const char *name = tn_arena_copy(p->arena, (tn_bytes){found.data + 2, found.size - 3});
    if (!name)
        return TN_FAILED;
    const bool is_environment = tn_take_string_prefix(&name, "env:");
    const bool is_system = tn_take_string_prefix(&name, "system:");
    const bool is_setting = tn_take_string_prefix(&name, "hiveconf:");
    tn_take_string_prefix(&name, "hivevar:");
    return tn_parser_refuse(p, at, "%s has no value; give it one with %s%s=VALUE",
                            tn_show_bare(found).text,
                            is_environment ? "export "
                            : is_system    ? "SET system:"
                            : is_setting   ? "--hiveconf "
                                           : "--hivevar ",
                            tn_show_bare(tn_bytes_of(name)).text);
}
