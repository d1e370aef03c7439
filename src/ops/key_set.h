/* A compact superset of some keys of one part. It is an exact bitmap if they are native or numeral
 * keys in a narrow range, and otherwise a register-blocked Bloom filter (Lang and others, 2019).
 * Text is hashed as a join hashes it, so a key that nearly matches is in the set too. */
#pragma once

#include "ops/key_range.h"

enum { TN_LONGEST_KEY_BOUND = 64 };

/* Starts zeroed. Measure every key, then allocate, then add every key. */
typedef struct tn_key_set {
    uint64_t count; /* of the keys measured, with repeats */
    tn_key_range range;
    bool has_long_text; /* so the next two are no bounds */
    struct {
        size_t size;
        char bytes[TN_LONGEST_KEY_BOUND + TN_SLACK];
    } least_text, most_text;

    bool is_exact;
    uint64_t *words;
    size_t word_count;
} tn_key_set;

/* The keys are not NULL. With `has_text_bounds`, it finds the least and the greatest text. */
void tn_key_set_measure(tn_key_set *set, const tn_value *keys, size_t count, bool has_text_bounds);

/* Leaves `words` NULL if a set within `most_bytes` would let too many other keys through. */
TN_MUST_USE tn_status tn_key_set_allocate(tn_key_set *set, tn_arena *arena, size_t most_bytes);

void tn_key_set_add(tn_key_set *set, const tn_value *keys, size_t count);

/* Lists the rows whose keys may be in the set, and returns their count. */
size_t tn_key_set_select(const tn_key_set *set, const tn_vector *keys, size_t rows,
                         tn_index *passed);

/* Whether it may have a key between these bounds, which are those of a column whose values are
 * their own keys. A NULL bound is unknown. */
bool tn_key_set_may_overlap(const tn_key_set *set, const tn_value *min, const tn_value *max);
