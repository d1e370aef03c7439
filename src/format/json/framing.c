/* An object ends where the braces outside strings balance. That is all that is checked here: where
 * a text is malformed, the parser stops before the first cut that could be wrong. */
#include "format/json/framing.h"

#include "base/bytes.h"
#include "format/csv/classify.h"

static bool is_space(char byte) {
    return tn_is_blank(byte) || byte == '\n' || byte == '\r';
}

tn_frame tn_json_leading_space(tn_bytes text) {
    tn_frame space = {0};
    for (char last = 0; space.size < text.size && is_space(text.data[space.size]); space.size++) {
        char byte = text.data[space.size];
        space.lines += byte == '\r' || (byte == '\n' && last != '\r');
        last = byte;
    }
    return space;
}

static size_t before_space(tn_bytes text, size_t at) {
    while (at && is_space(text.data[at - 1]))
        at--;
    return at;
}

static size_t guess(const tn_framing *base, tn_bytes text) {
    const tn_json_framing *framing = (const tn_json_framing *)base;
    const char last = framing->form == TN_JSON_ARRAY ? ',' : '}';
    for (size_t at = 0;; at++) {
        const char *opening =
            memmem(text.data + at, text.size - at, framing->opening, framing->opening_size);
        if (!opening)
            return text.size;
        at = (size_t)(opening - text.data);
        size_t start = before_space(text, at);
        if (start && text.data[start - 1] == last)
            return start;
    }
}

typedef struct {
    const tn_json_framing *framing;
    tn_bytes text;
    uint64_t escaped, inside, after_cr; /* what the last block hands to the next */
    uint64_t lines, depth;
    tn_frame whole;
} framer;

/* The bytes that follow a backslash which is not itself escaped. */
static uint64_t find_escaped(framer *f, uint64_t backslashes) {
    uint64_t escaped = f->escaped;
    f->escaped = 0;
    while ((backslashes &= ~escaped)) {
        uint64_t first = backslashes & -backslashes;
        escaped |= first << 1;
        f->escaped = first >> 63;
        backslashes ^= first;
    }
    return escaped;
}

static void end_object(framer *f, tn_frame object) {
    if (f->framing->form == TN_JSON_ARRAY) {
        tn_frame space = tn_json_leading_space(tn_bytes_after(f->text, object.size));
        object = (tn_frame){object.size + space.size + 1, object.lines + space.lines};
        if (object.size > f->text.size || f->text.data[object.size - 1] != ',')
            return;
    }
    f->whole = object;
}

/* The classifier finds any two bytes: in `strings` they are \ and ", and in `braces` { and }. */
static void frame_block(framer *f, size_t at, const tn_byte_classes *strings,
                        const tn_byte_classes *braces, size_t block) {
    const uint64_t cr = strings->cr[block], opening = braces->separator[block];
    uint64_t inside =
        tn_prefix_xor(strings->quote[block] & ~find_escaped(f, strings->separator[block]));
    inside ^= f->inside;
    f->inside = -(inside >> 63);
    uint64_t line_ends = cr | (strings->lf[block] & ~(cr << 1 | f->after_cr));
    f->after_cr = cr >> 63;

    for (uint64_t left = (opening | braces->quote[block]) & ~inside; left; left &= left - 1) {
        uint64_t bit = left & -left;
        size_t end = at + (size_t)__builtin_ctzll(bit) + 1;
        if (bit & opening)
            f->depth++;
        else if (f->depth && !--f->depth && end <= f->text.size)
            end_object(f, (tn_frame){end, f->lines + __builtin_popcountll(line_ends & (bit - 1))});
    }
    f->lines += (uint64_t)__builtin_popcountll(line_ends);
}

static tn_frame frame(const tn_framing *framing, tn_bytes text) {
    framer f = {.framing = (const tn_json_framing *)framing, .text = text};
    tn_csv_classifier *classify = tn_csv_choose_classifier();
    for (size_t at = 0; at < text.size;) {
        size_t count = tn_min((text.size - at + TN_BLOCK - 1) / TN_BLOCK, TN_MOST_BLOCKS);
        tn_byte_classes strings, braces;
        classify(text.data + at, count, '\\', '"', &strings);
        classify(text.data + at, count, '{', '}', &braces);
        for (size_t i = 0; i < count; i++, at += TN_BLOCK)
            frame_block(&f, at, &strings, &braces, i);
    }
    return f.whole;
}

tn_json_framing tn_json_framing_for(tn_json_form form, tn_bytes start) {
    tn_json_framing framing = {
        {guess, frame, "a brace or a quote that is never closed"}, form, "{", 1};
    size_t size = 1;
    for (int quotes = 0; quotes < 2 && size < tn_min(start.size, sizeof framing.opening); size++) {
        framing.opening[size] = start.data[size];
        quotes += start.data[size] == '"';
    }
    framing.opening_size = size;
    return framing;
}
