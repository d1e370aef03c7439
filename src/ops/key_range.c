#include "ops/key_range.h"

static inline void widen(tn_key_range *range, int64_t word) {
    range->least = word < range->least ? word : range->least;
    range->most = word > range->most ? word : range->most;
}

void tn_key_range_merge(tn_key_range *range, tn_key_range other) {
    range->is_mixed |= other.is_mixed || (range->tag && other.tag && range->tag != other.tag);
    if (range->is_mixed || !other.tag)
        return;
    if (!range->tag)
        *range = other;
    widen(range, other.least);
    widen(range, other.most);
}

static tn_key_range range_of_cells(const tn_value *keys, size_t count) {
    tn_key_range range = {.least = INT64_MAX, .most = INT64_MIN};
    int64_t numbers[TN_MOST_BATCH_ROWS];
    if (count && tn_kind_has_bytes(keys->kind) && tn_numeral_keys(keys, count, numbers)) {
        range.tag = TN_NUMERAL_TAG;
        for (size_t i = 0; i < count; i++)
            widen(&range, numbers[i]);
        return range;
    }
    for (const tn_value *key = keys; key < keys + count; key++) {
        if (key->kind == TN_NULL)
            continue;
        const bool is_native = tn_key_is_native(key);
        const uint32_t tag = is_native ? tn_scalar_tag(key) : TN_NUMERAL_TAG;
        const int64_t word = is_native   ? key->integer
                             : key->size ? tn_numeral_key(tn_value_bytes(key))
                                         : TN_NO_NUMERAL;
        range.is_mixed |= (range.tag && range.tag != tag) || (!is_native && word == TN_NO_NUMERAL);
        range.tag = tag;
        widen(&range, word);
    }
    return range;
}

void tn_key_range_add(tn_key_range *range, const tn_vector *keys, const tn_index *selection,
                      size_t count) {
    if (range->is_mixed)
        return;
    tn_key_range own = {.least = INT64_MAX, .most = INT64_MIN};
    if (tn_keys_are_words(keys)) {
        own.tag = tn_type_tag(keys->type);
        for (size_t i = 0; i < count; i++)
            if (tn_is_valid(keys->validity, tn_selected(selection, i)))
                widen(&own, keys->integers[tn_selected(selection, i)]);
    } else {
        tn_value room[TN_MOST_BATCH_ROWS];
        const tn_value *cells = tn_key_cells(keys, selection, count, room);
        own = range_of_cells(cells, count);
    }
    if (own.least <= own.most)
        tn_key_range_merge(range, own);
}

size_t tn_key_range_words(const tn_key_range *range, const tn_value *keys, size_t count,
                          int64_t *words, uint16_t *padded) {
    size_t padded_count = 0;
    if (range->tag != TN_NUMERAL_TAG) {
        const int64_t absent = (int64_t)((uint64_t)range->least - 1);
        for (size_t i = 0; i < count; i++)
            words[i] = tn_scalar_tag(&keys[i]) == range->tag ? keys[i].integer : absent;
    } else if (!tn_numeral_keys(keys, count, words)) {
        for (size_t i = 0; i < count; i++) {
            padded[padded_count] = (uint16_t)i;
            padded_count += tn_key_is_zero_padded(&keys[i]);
        }
    }
    return padded_count;
}
