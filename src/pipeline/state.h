/* What earlier runs left on record: for each output, how it was made. docs/state-file.md has the
 * format. One thread at a time may use a state. */
#pragma once

#include "base/buffer.h"

/* With its numbers zero, it says only that the path is this pipeline's to replace. */
typedef struct tn_state_entry {
    const char *key; /* an output's place, or a name for a step that has no outputs */
    uint64_t recipe, inputs, output;
} tn_state_entry;

typedef struct tn_state {
    tn_arena *arena;
    const char *path;
    tn_state_entry *entries;
    size_t count;
    bool was_damaged; /* and so it has no entries */
} tn_state;

/* Waits until no other run holds the state file, and holds it until `arena` is released. */
TN_MUST_USE tn_status tn_state_lock(tn_arena *arena, const char *path);

/* A missing file gives no entries, and a damaged one a warning too. */
TN_MUST_USE tn_status tn_state_load(tn_state *state, tn_arena *arena, const char *path);

/* NULL if there is none. Valid until the next entry is put. */
const tn_state_entry *tn_state_find(const tn_state *state, const char *key);

/* Adds or replaces an entry. Its key is copied. */
TN_MUST_USE tn_status tn_state_put(tn_state *state, tn_state_entry entry);

/* Replaces the file atomically, and returns once it is on disk. */
TN_MUST_USE tn_status tn_state_save(const tn_state *state);
