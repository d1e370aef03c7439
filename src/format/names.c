#include "format/names.h"

#include <xxhash.h>

typedef struct tn_name_slot {
    tn_bytes name; /* `data` is NULL in an empty slot */
    size_t number;
} slot;

static slot *slot_for(const tn_name_map *map, tn_bytes name) {
    for (size_t at = XXH3_64bits(name.data, name.size);; at++) {
        slot *candidate = &map->slots[at & (map->capacity - 1)];
        if (!candidate->name.data || tn_bytes_equal(candidate->name, name))
            return candidate;
    }
}

static size_t get(const tn_name_map *map, tn_bytes name) {
    const slot *found = map->count ? slot_for(map, name) : NULL;
    return found && found->name.data ? found->number : TN_NO_COLUMN;
}

static tn_status grow(tn_name_map *map, tn_arena *arena) {
    tn_name_map grown = {.capacity = tn_max(16, 2 * map->capacity), .count = map->count};
    TN_NEW(grown.slots, arena, grown.capacity);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].name.data)
            *slot_for(&grown, map->slots[i].name) = map->slots[i];
    *map = grown;
    return TN_OK;
}

static tn_status put_if_absent(tn_name_map *map, tn_arena *arena, tn_bytes name, size_t number) {
    if (4 * map->count >= 3 * map->capacity)
        TN_TRY(grow(map, arena));
    slot *place = slot_for(map, name);
    if (place->name.data)
        return TN_OK;
    *place = (slot){{tn_arena_copy(arena, name), name.size}, number};
    map->count++;
    return place->name.data ? TN_OK : TN_FAILED;
}

static tn_buffer fold(const tn_names *names, tn_bytes name) {
    tn_buffer folded;
    tn_buffer_init(&folded, names->arena->cx);
    tn_fold_case(tn_bytes_trim(name), &folded);
    return folded;
}

void tn_names_init(tn_names *names, tn_arena *arena) {
    *names = (tn_names){.arena = arena};
}

tn_status tn_names_add(tn_names *names, tn_bytes name, size_t number) {
    TN_TRY(put_if_absent(&names->exact, names->arena, name, number));
    tn_buffer folded = fold(names, name);
    tn_status status = put_if_absent(&names->loose, names->arena, tn_buffer_view(&folded), number);
    tn_buffer_release(&folded);
    return status;
}

size_t tn_names_exact(const tn_names *names, tn_bytes name) {
    return get(&names->exact, name);
}

size_t tn_names_loose(const tn_names *names, tn_bytes name) {
    tn_buffer folded = fold(names, name);
    size_t number = get(&names->loose, tn_buffer_view(&folded));
    tn_buffer_release(&folded);
    return number;
}
