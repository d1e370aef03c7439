/* A search: the postings of the text's signatures, less those whose sketches differ too much from
 * its own, are candidates. Each is then measured once. */
#include "base/vectorized.h"
#include "ops/join/fuzzy_index/signatures.h"

enum { SCANNED_AT_ONCE = 1024, FILTER_SHIFT = 12 };

struct tn_fuzzy_search {
    tn_signed_text text;
    tn_edit_pattern pattern;
    uint64_t own_trigrams[(1 << FILTER_SHIFT) / 64]; /* a bit for the hash of each */
    tn_buffer candidates;                            /* their item numbers */
    tn_buffer is_candidate; /* a bit for each item; all are clear between searches */
    tn_buffer room;         /* for measuring */
};

tn_status tn_fuzzy_search_new(tn_arena *arena, tn_fuzzy_search **search) {
    TN_NEW(*search, arena, 1);
    TN_TRY(tn_signed_text_init(&(*search)->text, arena));
    TN_TRY(tn_buffer_init_in(&(*search)->candidates, arena));
    TN_TRY(tn_buffer_init_in(&(*search)->is_candidate, arena));
    return tn_buffer_init_in(&(*search)->room, arena);
}

/* A sketch passes if its bits differ in at most (base + slope * its count) / 256 places. */
typedef struct {
    uint64_t sketch;
    int64_t base, slope;
} sketch_test;

/* An edit changes at most two of the counts of characters. Sets with a similarity of t differ in
 * at most (1 - t) / (1 + t) of the sum of their sizes. */
static sketch_test test_for(const tn_fuzzy *fuzzy, const tn_signed_text *text, size_t edits) {
    if (fuzzy->measure == TN_BY_EDITS)
        return (sketch_test){text->sketch, (int64_t)tn_min(edits, TN_SKETCH_BITS) * 2 * 256, 0};
    const double least = fuzzy->least_similarity, count = (double)text->trigrams.count;
    const int64_t slope = (int64_t)(256 * (1 - least) / (1 + least)) + 1;
    const bool may_meet_long = count >= least * (TN_SKETCH_LONG - 1);
    return (sketch_test){text->sketch,
                         may_meet_long ? TN_SKETCH_BITS * 256 : slope * (int64_t)count, slope};
}

/* Lists the places of the sketches that pass. Few do, so the branch is well predicted. */
TN_VECTORIZED static size_t scan(const uint64_t *sketches, size_t count, sketch_test test,
                                 uint32_t *passed) {
    size_t listed = 0;
    if (!test.slope) {
        const int most = (int)(test.base / 256);
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            if (TN_UNLIKELY(__builtin_popcountll((sketches[i] ^ test.sketch) >> 8) <= most))
                passed[listed++] = (uint32_t)i;
        return listed;
    }
    for (size_t i = 0; i < count; i++) {
        const int64_t differences = __builtin_popcountll((sketches[i] ^ test.sketch) >> 8);
        if (TN_UNLIKELY(differences * 256 <= test.base + test.slope * (uint8_t)sketches[i]))
            passed[listed++] = (uint32_t)i;
    }
    return listed;
}

static tn_status scan_bucket(tn_fuzzy_search *self, const tn_fuzzy_index *index, size_t bucket,
                             sketch_test test) {
    uint64_t *is_candidate = (uint64_t *)self->is_candidate.data;
    const size_t end = index->starts[bucket + 1];
    for (size_t first = index->starts[bucket]; first < end; first += SCANNED_AT_ONCE) {
        uint32_t *room =
            (uint32_t *)tn_buffer_room(&self->candidates, SCANNED_AT_ONCE * sizeof *room);
        if (!room)
            return TN_FAILED;
        const size_t passed =
            scan(index->posted_sketches + first, tn_min(end - first, SCANNED_AT_ONCE), test, room);
        size_t kept = 0;
        for (size_t i = 0; i < passed; i++) {
            const uint32_t item = room[kept] = index->posted_items[first + room[i]];
            kept += !tn_bit(is_candidate, item);
            tn_bit_set(is_candidate, item);
            __builtin_prefetch(&index->items[item]);
        }
        self->candidates.size += kept * sizeof *room;
    }
    return TN_OK;
}

/* Each loop asks memory for what the next will read. */
static tn_status list_candidates(tn_fuzzy_search *self, const tn_fuzzy_index *index,
                                 uint64_t key_hash, sketch_test test) {
    const size_t bytes = tn_bitmap_words(index->item_count) * sizeof(uint64_t);
    if (self->is_candidate.size < bytes) {
        TN_TRY(tn_buffer_renew(&self->is_candidate, bytes));
        memset(self->is_candidate.data, 0, self->is_candidate.size = bytes);
    }
    uint64_t *buckets = (uint64_t *)self->text.signatures.data;
    const size_t count = self->text.signatures.size / sizeof *buckets;
    for (size_t i = 0; i < count; i++) {
        buckets[i] = tn_fuzzy_bucket(index, key_hash, buckets[i]);
        __builtin_prefetch(&index->starts[buckets[i]]);
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&index->posted_sketches[index->starts[buckets[i]]]);
    self->candidates.size = 0;
    for (size_t i = 0; i < count; i++)
        TN_TRY(scan_bucket(self, index, buckets[i], test));
    const uint32_t *items = (const uint32_t *)self->candidates.data;
    for (size_t i = 0; i < self->candidates.size / sizeof *items; i++) {
        tn_bit_clear((uint64_t *)self->is_candidate.data, items[i]);
        __builtin_prefetch(index->items[items[i]].text);
    }
    return TN_OK;
}

static size_t filter_bit(uint32_t trigram) {
    return trigram * UINT32_C(0x9e3779b1) >> (32 - FILTER_SHIFT);
}

static void prepare(tn_fuzzy_search *self, const tn_fuzzy *fuzzy) {
    if (fuzzy->measure == TN_BY_EDITS) {
        tn_edit_pattern_init(&self->pattern, self->text.points);
        return;
    }
    memset(self->own_trigrams, 0, sizeof self->own_trigrams);
    for (size_t i = 0; i < self->text.trigrams.count; i++)
        tn_bit_set(self->own_trigrams, filter_bit(self->text.trigrams.items[i]));
}

/* The filter bounds the trigrams that the texts share, and those that only the candidate has. Most
 * candidates fail by that, before their trigrams are sorted. */
static bool is_similar(const tn_fuzzy_search *self, tn_bytes text, double least, uint32_t *room) {
    const size_t count = tn_list_trigrams(text, room);
    uint64_t foreign_bits = 0;
    size_t shared = 0, foreign = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t bit = filter_bit(room[i]);
        const uint64_t is_own = tn_bit(self->own_trigrams, bit);
        shared += is_own;
        foreign += (is_own ^ 1) & ~(foreign_bits >> bit % 64);
        foreign_bits |= (is_own ^ 1) << bit % 64;
    }
    return (double)shared / (double)(self->text.trigrams.count + foreign) >= least &&
           tn_trigram_similarity(self->text.trigrams, tn_trigram_set(room, count)) >= least;
}

/* Adds the item to the matches if it is one. A closer one first drops all the others. */
static tn_status measure(tn_fuzzy_search *self, const tn_fuzzy_index *index, uint32_t item,
                         tn_fuzzy_matches *matches) {
    const tn_bytes text = tn_fuzzy_item_text(&index->items[item]);
    const size_t places = tn_max(text.size, self->text.points.count) + 1;
    void *room = tn_buffer_room(&self->room, places * sizeof(uint32_t));
    if (!room)
        return TN_FAILED;
    if (index->fuzzy->measure == TN_BY_TRIGRAMS) {
        if (!is_similar(self, text, index->fuzzy->least_similarity, room))
            return TN_OK;
    } else {
        const size_t edits = tn_edit_distance(&self->pattern, text, matches->edits, room);
        if (edits > matches->edits)
            return TN_OK;
        if (index->fuzzy->takes_closest && edits < matches->edits) {
            matches->edits = edits;
            matches->count = 0;
        }
    }
    ((uint32_t *)self->candidates.data)[matches->count++] = item;
    return TN_OK;
}

/* A few matches are put in the order of the build side, which makes the output easier to read. */
static void order_few(uint32_t *items, size_t count) {
    for (size_t i = 1, at; count <= 16 && i < count; i++) {
        const uint32_t item = items[i];
        for (at = i; at && items[at - 1] > item; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

tn_status tn_fuzzy_find(tn_fuzzy_search *self, const tn_fuzzy_index *index, const tn_row *keyed,
                        tn_bytes text, tn_fuzzy_matches *matches) {
    const tn_fuzzy *fuzzy = index->fuzzy;
    const size_t edits = fuzzy->takes_closest ? matches->edits : fuzzy->most_edits;
    TN_TRY(tn_signature_scheme_of(fuzzy)->sign(index, text, true, &self->text));
    TN_TRY(list_candidates(self, index, tn_fuzzy_key_hash(keyed),
                           test_for(fuzzy, &self->text, edits)));
    uint32_t *items = (uint32_t *)self->candidates.data;
    const size_t count = self->candidates.size / sizeof *items;
    *matches = (tn_fuzzy_matches){index->items, items, 0, edits};
    if (count)
        prepare(self, fuzzy);
    for (size_t i = 0; i < count; i++)
        if (tn_fuzzy_keys_equal(index->items[items[i]].row, keyed))
            TN_TRY(measure(self, index, items[i], matches));
    order_few(items, matches->count);
    return TN_OK;
}
