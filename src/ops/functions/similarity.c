/* How alike two texts are, by their code points. */
#include "base/unicode.h"
#include "data/edit_distance.h"
#include "data/real.h"
#include "data/trigrams.h"
#include "ops/expr/build.h"

/* The time is the product of the lengths, so that has a limit. */
#define MOST_STEPS (UINT64_C(1) << 28)

enum { HAMMING, JARO, JARO_WINKLER };

static tn_value refuse_length(const tn_call *call) {
    return tn_call_fault(call, "the texts are too long to compare; the limit is 16 KiB each");
}

static bool is_too_long(const tn_value *x) {
    return (uint64_t)x[0].size * x[1].size > MOST_STEPS;
}

/* Room for so many words, or NULL if the call must give up. */
static void *words(const tn_call *call, size_t count) {
    const size_t size = count * sizeof(int32_t);
    return tn_call_may_build(call, size) ? tn_buffer_room(call->scratch, size) : NULL;
}

static tn_value levenshtein(const tn_call *call, const tn_value *x) {
    if (is_too_long(x))
        return refuse_length(call);
    const tn_value *shorter = &x[x[1].size < x[0].size], *longer = &x[shorter == x];
    int32_t *room = words(call, 2 * (size_t)shorter->size + 1);
    if (!room)
        return (tn_value){0};
    tn_edit_pattern pattern;
    tn_edit_pattern_init(&pattern, tn_code_points_of(tn_value_bytes(shorter), room));
    return tn_value_of_integer((int64_t)tn_edit_distance(&pattern, tn_value_bytes(longer), SIZE_MAX,
                                                         room + shorter->size));
}

static int32_t least(int32_t a, int32_t b) {
    return a < b ? a : b;
}

/* The unrestricted distance in linear space (Zhao and Sahni, 2019). A transposition pays only where
 * its characters are neighbours in one of the texts, so each row and column remembers one cell of
 * its latest match. Each of the four rows of `room` starts at column -1. */
static int32_t count_with_swaps(tn_code_points a, tn_code_points b, int32_t *room) {
    const int32_t far = (int32_t)(a.count + b.count + 1), width = (int32_t)b.count;
    int32_t *row = room + 1, *above = row + width + 2, *before = above + width + 2;
    int32_t *by_column = before + width + 2; /* the cost up to that match, less its row */
    for (int32_t j = -1; j <= width; j++) {
        row[j] = j < 0 ? far : j;
        above[j] = by_column[j] = far;
    }
    before[-1] = far;
    for (int32_t i = 1; i <= (int32_t)a.count; i++) {
        int32_t *const oldest = before, by_row = far;
        before = above, above = row, row = oldest;
        row[0] = i;
        for (int32_t j = 1; j <= width; j++) {
            const bool is_same = a.items[i - 1] == b.items[j - 1];
            row[j] = least(above[j - 1] + !is_same, least(above[j], row[j - 1]) + 1);
            if (is_same) {
                by_column[j] = above[j - 2] - i + 1;
                by_row = before[j - 1] - j + 1;
                continue;
            }
            if (j > 1 && a.items[i - 1] == b.items[j - 2])
                row[j] = least(row[j], by_column[j] + i - 1);
            if (i > 1 && a.items[i - 2] == b.items[j - 1])
                row[j] = least(row[j], by_row + j - 1);
        }
    }
    return row[width];
}

static tn_value damerau_levenshtein(const tn_call *call, const tn_value *x) {
    if (is_too_long(x))
        return refuse_length(call);
    int32_t *room = words(call, x[0].size + 5 * (size_t)x[1].size + 8);
    if (!room)
        return (tn_value){0};
    const tn_code_points a = tn_code_points_of(tn_value_bytes(&x[0]), room);
    const tn_code_points b = tn_code_points_of(tn_value_bytes(&x[1]), a.items + a.count);
    return tn_value_of_integer(count_with_swaps(a, b, b.items + b.count));
}

static tn_value similarity(const tn_call *call, const tn_value *x) {
    uint32_t *room = words(call, (size_t)x[0].size + x[1].size + 2);
    if (!room)
        return (tn_value){0};
    const tn_trigrams a = tn_trigrams_of(tn_value_bytes(&x[0]), room);
    return tn_value_of_double(
        tn_trigram_similarity(a, tn_trigrams_of(tn_value_bytes(&x[1]), room + a.count)));
}

/* Overwrites `a` with those of its characters that match. */
static double jaro(tn_code_points a, tn_code_points b, int32_t *is_matched) {
    const size_t reach = tn_max(tn_max(a.count, b.count) / 2, 1) - 1;
    size_t matches = 0, misplaced = 0;
    memset(is_matched, 0, b.count * sizeof *is_matched);
    for (size_t i = 0; i < a.count; i++)
        for (size_t j = i - tn_min(i, reach); j < tn_min(i + reach + 1, b.count); j++)
            if (!is_matched[j] && a.items[i] == b.items[j]) {
                is_matched[j] = true;
                a.items[matches++] = a.items[i];
                break;
            }
    for (size_t j = 0, i = 0; j < b.count; j++)
        if (is_matched[j])
            misplaced += a.items[i++] != b.items[j];
    const double m = (double)matches, transpositions = (double)(misplaced >> 1);
    return matches ? (m / (double)a.count + m / (double)b.count + (m - transpositions) / m) / 3 : 0;
}

static tn_value measure(const tn_call *call, const tn_value *x) {
    const int variant = tn_call_variant(call);
    if (variant != HAMMING && is_too_long(x))
        return refuse_length(call);
    int32_t *room = words(call, x[0].size + 2 * (size_t)x[1].size + 1);
    if (!room)
        return (tn_value){0};
    const tn_code_points a = tn_code_points_of(tn_value_bytes(&x[0]), room);
    const tn_code_points b = tn_code_points_of(tn_value_bytes(&x[1]), a.items + a.count);
    if (variant == HAMMING && a.count != b.count)
        return tn_call_fault(call, "the texts must have the same length");
    size_t prefix = 0, differences = 0;
    for (size_t i = 0; i < tn_min(a.count, b.count); i++) {
        differences += a.items[i] != b.items[i];
        prefix += !differences && i < 4;
    }
    if (variant == HAMMING)
        return tn_value_of_integer((int64_t)differences);
    const double plain = jaro(a, b, b.items + b.count);
    const bool has_bonus = variant == JARO_WINKLER && plain > 0.7;
    return tn_value_of_double(has_bonus ? plain + (double)prefix * 0.1 * (1 - plain) : plain);
}

#define MEASURE(kind, which) "tt", kind, measure, .variant = (which), .can_fault = true

/* Without the differences that keys ignore: outer spaces, and normal forms. */
static tn_value visible_form(const tn_call *call, const tn_value *x) {
    const tn_bytes text = tn_trim_spaces(tn_value_bytes(x));
    if (tn_is_surely_nfc(text))
        return tn_call_text(call, text);
    tn_value value = tn_value_of_bytes(TN_STRING, tn_to_nfc(text, call->scratch));
    return tn_value_keep(&value, call->arena) == TN_OK ? value : (tn_value){0};
}

const tn_function tn_similarity_functions[] = {
    {"visible form", "t", TN_STRING, .row = visible_form},
    {"levenshtein", "tt", TN_INTEGER, levenshtein, .alias = "editdist3", .can_fault = true},
    {"damerau_levenshtein", "tt", TN_INTEGER, damerau_levenshtein, .can_fault = true},
    {"similarity", "tt", TN_DOUBLE, .row = similarity},
    {"hamming", MEASURE(TN_INTEGER, HAMMING), .alias = "mismatches"},
    {"jaro_similarity", MEASURE(TN_DOUBLE, JARO)},
    {"jaro_winkler_similarity", MEASURE(TN_DOUBLE, JARO_WINKLER)},
    {0},
};
