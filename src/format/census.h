/* The union of the fields of self-describing records, such as JSON's. Threads count them in any
 * order, and the result is the order in which one thread would have met them. */
#pragma once

#include "base/threads.h"
#include "format/names.h"

typedef struct tn_sighting {
    tn_bytes name;
    int64_t origin; /* of the record */
    uint64_t rank;  /* orders the sightings that have one origin */
    bool clashes;   /* the record also has this name in another letter case */
} tn_sighting;

typedef struct tn_census {
    tn_sighting *fields; /* the first sighting of each */
    size_t count;
    tn_names numbers;
    tn_monitor monitor;
} tn_census;

/* Nothing else may use `arena` while threads count. */
void tn_census_init(tn_census *census, tn_arena *arena);

/* From any thread. Refuses more than TN_MOST_COLUMNS fields, naming `file`. */
TN_MUST_USE tn_status tn_census_count(tn_census *census, const char *file, tn_sighting sighting);

/* Ends the count, and puts `fields` in order of appearance. */
void tn_census_close(tn_census *census);
