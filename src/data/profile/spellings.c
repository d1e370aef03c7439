/* Finds a number that a file writes in two ways. The set is a hash table with linear probing, of
 * the hashes of canonical forms, each with its style in its lowest three bits. */
#include <stdio.h>

#include "base/hash.h"
#include "data/canonical.h"
#include "data/profile/state.h"
#include "data/reading.h"

enum { STYLE_BITS = 3, STYLE_MASK = 7, LEAST_CAPACITY = 1024, SHARE_OF_MEMORY = 32 };

static uint64_t *find_slot(const tn_spelling_set *set, uint64_t entry) {
    for (uint64_t at = entry >> STYLE_BITS;; at++) {
        uint64_t *slot = &set->slots[at & (set->capacity - 1)];
        if (!*slot || (*slot ^ entry) <= STYLE_MASK)
            return slot;
    }
}

void tn_spelling_set_release(void *self) {
    tn_spelling_set *set = self;
    tn_free(set->cx, set->slots, set->capacity * sizeof *set->slots);
    *set = (tn_spelling_set){.cx = set->cx, .is_full = set->is_full};
}

static bool make_room(tn_spelling_set *set) {
    if (4 * set->count < 3 * set->capacity)
        return true;
    tn_spelling_set larger = *set;
    larger.capacity = tn_max(2 * set->capacity, LEAST_CAPACITY);
    const size_t size = larger.capacity * sizeof *set->slots;
    larger.slots = size <= set->cx->memory / SHARE_OF_MEMORY ? tn_alloc(set->cx, size) : NULL;
    set->is_full = !larger.slots;
    for (size_t i = 0; larger.slots && i < set->capacity; i++)
        if (set->slots[i])
            *find_slot(&larger, set->slots[i]) = set->slots[i];
    tn_spelling_set_release(set);
    if (larger.slots)
        *set = larger;
    return !set->is_full;
}

/* The set keeps no text, so the earlier spelling is made again from its style. */
static void name_twins(tn_bytes canonical, unsigned earlier_style, tn_bytes typed,
                       char twins[2][TN_PLAIN_FORM_ROOM]) {
    const int zeros = earlier_style == TN_OTHER_STYLE ? 0 : (int)earlier_style;
    const bool adds_point = zeros && !memchr(canonical.data, '.', canonical.size);
    snprintf(twins[0], TN_PLAIN_FORM_ROOM, "%.*s%s%.*s",
             (int)tn_min(canonical.size, TN_MOST_NOTATED), canonical.data, adds_point ? "." : "",
             zeros, "000000");
    snprintf(twins[1], TN_PLAIN_FORM_ROOM, "%.*s", TN_SPLAT(typed));
}

void tn_spelling_set_add(tn_spelling_set *set, size_t file, const tn_value *values, size_t count,
                         char twins[2][TN_PLAIN_FORM_ROOM]) {
    tn_canonical_room room = {.buffer.cx = set->cx};
    for (size_t i = 0; i < count && !*twins[0] && !set->is_full; i++) {
        if (values[i].kind != TN_TEXT)
            continue;
        const tn_value plain = tn_plain_form(&values[i]);
        const tn_bytes text = tn_trim_spaces(tn_value_bytes(&plain));
        unsigned style;
        size_t places;
        if (!tn_numeral_style(text, &style, &places) || !make_room(set))
            continue;
        const tn_bytes canonical = tn_canonical_form(text, &room);
        const uint64_t hash = tn_hash_padded(canonical.data, canonical.size, file);
        const uint64_t entry = (hash | UINT64_C(1) << 63) >> STYLE_BITS << STYLE_BITS | style;
        uint64_t *slot = find_slot(set, entry);
        if (*slot && *slot != entry)
            name_twins(canonical, *slot & STYLE_MASK, tn_trim_spaces(tn_value_bytes(&values[i])),
                       twins);
        set->count += !*slot;
        *slot = entry;
    }
    tn_buffer_release(&room.buffer);
}
