#include "format/census.h"

#include <stdlib.h>

void tn_census_init(tn_census *census, tn_arena *arena) {
    *census = (tn_census){0};
    tn_names_init(&census->numbers, arena);
    tn_monitor_init(&census->monitor, arena->cx);
}

static int by_appearance(const void *left, const void *right) {
    const tn_sighting *a = left, *b = right;
    if (a->origin != b->origin)
        return a->origin < b->origin ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static tn_status count(tn_census *census, const char *file, tn_sighting sighting) {
    tn_arena *arena = census->numbers.arena;
    size_t number = tn_names_exact(&census->numbers, sighting.name);
    if (number != TN_NO_COLUMN) {
        tn_sighting *known = &census->fields[number];
        known->clashes |= sighting.clashes;
        if (by_appearance(&sighting, known) < 0) {
            known->origin = sighting.origin;
            known->rank = sighting.rank;
        }
        return TN_OK;
    }
    if (census->count == TN_MOST_COLUMNS)
        return tn_fail(arena->cx,
                       "%s has more fields than the limit of %s columns; name those that you need",
                       file, tn_show_count(TN_MOST_COLUMNS).text);
    sighting.name.data = tn_arena_copy(arena, sighting.name);
    if (!sighting.name.data)
        return TN_FAILED;
    TN_APPEND(arena, census->fields, census->count, sighting);
    return tn_names_add(&census->numbers, sighting.name, census->count - 1);
}

tn_status tn_census_count(tn_census *census, const char *file, tn_sighting sighting) {
    tn_monitor_enter(&census->monitor);
    tn_status status = count(census, file, sighting);
    tn_monitor_leave(&census->monitor);
    return status;
}

void tn_census_close(tn_census *census) {
    if (census->count)
        qsort(census->fields, census->count, sizeof *census->fields, by_appearance);
}
