/* A hash table from names to numbers, searched exactly or the way column names match. Any number
 * of threads may search it while none adds. */
#pragma once

#include "data/schema.h"

typedef struct tn_name_map {
    struct tn_name_slot *slots;
    size_t capacity, count;
} tn_name_map;

typedef struct tn_names {
    tn_arena *arena;
    tn_name_map exact, loose;
} tn_names;

void tn_names_init(tn_names *names, tn_arena *arena);

/* Copies a name that is not there yet. */
TN_MUST_USE tn_status tn_names_add(tn_names *names, tn_bytes name, size_t number);

/* The name's number, or TN_NO_COLUMN. */
size_t tn_names_exact(const tn_names *names, tn_bytes name);

/* The same for the first name added that equals this one, ignoring letter case and surrounding
 * whitespace. */
size_t tn_names_loose(const tn_names *names, tn_bytes name);
