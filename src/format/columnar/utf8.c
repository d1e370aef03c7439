/* The lengths between a page's strings are ASCII while they are below 128, so one pass over the
 * whole span usually settles all of them. Its loops have no branches, and are vectorised. */
#include "format/columnar/utf8.h"

#include "base/vectorized.h"

/* The bytes of span that are worth reading to spare a call for one string. */
enum { BYTES_PER_CALL = 256 };

static bool is_ascii(tn_bytes bytes) {
    uint64_t all = 0;
    size_t at = 0;
    for (; at + 8 <= bytes.size; at += 8)
        all |= tn_load64(bytes.data + at);
    all |= tn_load_short_padded(bytes.data + at, bytes.size - at).low;
    return !(all & 0x8080808080808080);
}

static inline bool is_continuation(uint8_t byte) {
    return (int8_t)byte < -64;
}

/* Whether a byte cannot follow the three before it, of which `a` is the nearest. */
static inline uint8_t is_misplaced(uint8_t c, uint8_t b, uint8_t a, uint8_t byte) {
    const bool must_continue = (a >= 0xc0) | (b >= 0xe0) | (c >= 0xf0);
    const bool is_overlong =
        ((byte & 0xfe) == 0xc0) | ((a == 0xe0) & (byte < 0xa0)) | ((a == 0xf0) & (byte < 0x90));
    const bool is_no_character =
        (byte > 0xf4) | ((a == 0xed) & (byte >= 0xa0)) | ((a == 0xf4) & (byte >= 0x90));
    return (must_continue ^ is_continuation(byte)) | is_overlong | is_no_character;
}

TN_VECTORIZED static bool is_utf8(tn_bytes text) {
    const uint8_t *bytes = (const uint8_t *)text.data;
    const size_t size = text.size, edge = tn_min(size, 3);
    uint8_t head[6] = {0}, tail[3] = {0}, faults = 0;
    memcpy(head + 3, bytes, edge);
    memcpy(tail + 3 - edge, bytes + size - edge, edge);
    for (size_t i = 0; i < edge; i++)
        faults |= is_misplaced(head[i], head[i + 1], head[i + 2], head[i + 3]);
    for (size_t i = 3; i < size; i++)
        faults |= is_misplaced(bytes[i - 3], bytes[i - 2], bytes[i - 1], bytes[i]);
    return !faults && !is_misplaced(tail[0], tail[1], tail[2], 0);
}

/* Whether no string starts or ends within a character of the span. */
static bool are_whole(const tn_value *cells, size_t count, const char *end) {
    bool is_cut = false;
    for (size_t i = 0; i < count; i++) {
        const char *start = cells[i].data, *after = start + cells[i].size;
        is_cut |= (start < end) & is_continuation((uint8_t)*start);
        is_cut |= (after < end) & is_continuation((uint8_t)*after);
    }
    return !is_cut;
}

size_t tn_find_bad_utf8(const tn_value *cells, size_t count, tn_bytes span) {
    if (span.size / BYTES_PER_CALL <= count &&
        (is_ascii(span) || (is_utf8(span) && are_whole(cells, count, span.data + span.size))))
        return count;
    size_t i = 0;
    while (i < count && (is_ascii(tn_value_bytes(&cells[i])) || is_utf8(tn_value_bytes(&cells[i]))))
        i++;
    return i;
}
