#include "data/json/nested.h"

#include "base/text.h"
#include "data/json/escapes.h"
#include "data/json/lanes.h"

static const char *after_string(const char *at) {
    for (at++;;) {
        tn_lanes bytes = tn_lanes_load(at);
        size_t plain = tn_lanes_first((bytes == '"') | (bytes == '\\'));
        at += plain;
        if (plain < TN_LANES && *at == '"')
            return at + 1;
        at += plain < TN_LANES ? 2 : 0;
    }
}

/* Takes the next name or value off the inside of an object or array, and the mark after it. */
static tn_bytes take(tn_bytes *inside) {
    const char *at = inside->data, *end = at + inside->size;
    for (size_t depth = 0; at < end && (depth || (*at != ',' && *at != ':'));) {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        at = *at == '"' ? after_string(at) : at + 1;
    }
    tn_bytes taken = {inside->data, (size_t)(at - inside->data)};
    *inside = tn_bytes_after(*inside, tn_min(taken.size + 1, inside->size));
    return taken;
}

/* Empty unless the value starts with `opener`. */
static tn_bytes inside_of(tn_bytes json, char opener) {
    return (tn_bytes){json.data + 1, json.data[0] == opener ? json.size - 2 : 0};
}

static tn_status read_string(tn_bytes json, tn_arena *arena, tn_bytes *text) {
    *text = inside_of(json, '"');
    if (!memchr(text->data, '\\', text->size))
        return TN_OK;
    char *room = tn_arena_alloc(arena, text->size);
    if (!room)
        return TN_FAILED;
    *text = (tn_bytes){room, tn_json_unescape(*text, room)};
    return TN_OK;
}

tn_status tn_json_read_part(tn_bytes json, tn_arena *arena, tn_value *value) {
    switch (json.size ? json.data[0] : 'n') {
    case 'n': *value = (tn_value){0}; break;
    case 't':
    case 'f': *value = tn_value_of_bytes(TN_JSON_BOOLEAN, json); break;
    case '{':
    case '[': *value = tn_value_of_bytes(TN_NESTED, json); break;
    case '"':
        TN_TRY(read_string(json, arena, &json));
        *value = tn_value_of_bytes(TN_TEXT, json);
        break;
    default: *value = tn_value_of_bytes(TN_JSON_NUMBER, json);
    }
    return TN_OK;
}

tn_status tn_json_take_member(tn_bytes *inside, tn_arena *arena, tn_bytes *name, tn_bytes *json) {
    const tn_bytes key = take(inside);
    *json = take(inside);
    return read_string(key, arena, name);
}

static tn_status find(tn_bytes members, tn_bytes name, bool (*matches)(tn_bytes, tn_bytes),
                      tn_arena *arena, tn_bytes *found) {
    while (members.size && !found->size) {
        tn_bytes key, value;
        TN_TRY(tn_json_take_member(&members, arena, &key, &value));
        if (matches(key, name))
            *found = value;
    }
    return TN_OK;
}

tn_status tn_json_find(tn_bytes nested, tn_bytes name, bool is_exact, tn_arena *arena,
                       tn_bytes *json) {
    tn_bytes members = inside_of(nested, '{');
    *json = (tn_bytes){0};
    TN_TRY(find(members, name, tn_bytes_equal, arena, json));
    return is_exact ? TN_OK : find(members, name, tn_same_name, arena, json);
}

tn_status tn_json_member(tn_bytes nested, tn_bytes name, bool is_exact, tn_arena *arena,
                         tn_value *found) {
    tn_bytes json;
    TN_TRY(tn_json_find(nested, name, is_exact, arena, &json));
    return tn_json_read_part(json, arena, found);
}

tn_status tn_json_take(tn_bytes *inside, tn_arena *arena, tn_value *found) {
    return tn_json_read_part(take(inside), arena, found);
}

int64_t tn_json_item_count(tn_bytes nested) {
    int64_t count = 0;
    for (tn_bytes items = inside_of(nested, '['); items.size; take(&items))
        count++;
    return count;
}

tn_status tn_json_item(tn_bytes nested, int64_t position, tn_arena *arena, tn_value *found) {
    tn_bytes items = inside_of(nested, '['), json = {0};
    if (position < 0)
        position += tn_json_item_count(nested) + 1;
    for (; position > 0 && items.size; position--)
        json = take(&items);
    return tn_json_read_part(position ? (tn_bytes){0} : json, arena, found);
}
