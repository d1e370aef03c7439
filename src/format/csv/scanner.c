/* A byte is inside quotes when an odd number of quotes stand at or before it, which a prefix XOR
 * gives (Langdale and Lemire, 2019). All the blocks of a stretch go through each step together, in
 * loops that the compiler vectorizes; the bits that pass between blocks are gathered in one word.
 *
 * The parity holds only while every quote opens or closes a field. So each one that would open a
 * field in mid-text is struck out, lowest first, and the XOR is taken again. */
#include "format/csv/scanner.h"

#include "base/bytes.h"
#include "base/vectorized.h"

void tn_csv_scanner_init(tn_csv_scanner *scanner, const tn_csv_dialect *dialect, tn_bytes text) {
    *scanner = (tn_csv_scanner){
        .dialect = dialect, .classify = tn_csv_choose_classifier(), .text = text, .may_open = 1};
}

/* Bit i is the last bit of block i. */
TN_ALWAYS_INLINE uint64_t last_bits(const tn_masks masks) {
    uint64_t bits = 0;
    for (uint64_t i = 0; i < TN_MOST_BLOCKS; i++)
        bits |= masks[i] >> 63 << i;
    return bits;
}

/* Moves each bit on by one byte. Returns the bit that leaves block `count - 1`. */
TN_ALWAYS_INLINE uint64_t advance(const tn_masks from, uint64_t carry, size_t count,
                                  uint64_t *restrict moved) {
    const uint64_t carries = last_bits(from) << 1 | carry;
    for (uint64_t i = 0; i < TN_MOST_BLOCKS; i++)
        moved[i] = from[i] << 1 | (carries >> i & 1);
    return carries >> count & 1;
}

/* How the quotes of a stretch pair up. */
typedef struct {
    tn_masks bounds, starts; /* the bytes that end a field unless quoted, and those after them */
    tn_masks inside, closing, after_closing, strays;
    uint64_t ends_inside, ends_closed;
} pairing;

/* Gives false if a quote would open a field in mid-text. */
TN_ALWAYS_INLINE bool pair_quotes(const tn_csv_scanner *scanner, const uint64_t *restrict quotes,
                                  size_t count, pairing *restrict p) {
    for (uint64_t i = 0; i < TN_MOST_BLOCKS; i++)
        p->inside[i] = tn_prefix_xor(quotes[i]);
    const uint64_t carries = tn_prefix_xor(last_bits(p->inside) << 1 | scanner->inside);
    p->ends_inside = carries >> count & 1;
    for (uint64_t i = 0; i < TN_MOST_BLOCKS; i++) {
        p->inside[i] ^= -(carries >> i & 1);
        p->closing[i] = quotes[i] & ~p->inside[i];
    }
    p->ends_closed = advance(p->closing, scanner->closed, count, p->after_closing);
    uint64_t misplaced = 0;
    for (uint64_t i = 0; i < TN_MOST_BLOCKS; i++)
        misplaced |= quotes[i] & p->inside[i] & ~(p->starts[i] | p->after_closing[i]);
    return !misplaced;
}

static bool follows_spaced_separator(const tn_csv_scanner *scanner, size_t block, uint64_t bit) {
    const size_t at = scanner->at + block * TN_BLOCK + (size_t)__builtin_ctzll(bit);
    const char *text = scanner->text.data;
    return scanner->dialect->is_spaced && at >= 2 && text[at - 1] == ' ' &&
           text[at - 2] == scanner->dialect->separator;
}

/* Moves the quotes that open no field from `quotes` to `strays`. */
static void strike_strays(const tn_csv_scanner *scanner, tn_masks quotes, size_t count,
                          pairing *p) {
    uint64_t was_inside = scanner->inside, was_closed = scanner->closed;
    for (size_t i = 0; i < count;) {
        const uint64_t inside = tn_prefix_xor(quotes[i]) ^ -was_inside,
                       closing = quotes[i] & ~inside;
        const uint64_t misplaced = quotes[i] & inside & ~(p->starts[i] | closing << 1 | was_closed);
        const uint64_t first = misplaced & -misplaced;
        if (!first) {
            was_inside = inside >> 63;
            was_closed = closing >> 63;
            i++;
        } else if (follows_spaced_separator(scanner, i, first)) {
            p->starts[i] |= first;
        } else {
            quotes[i] ^= first;
            p->strays[i] |= first;
        }
    }
}

/* Adding an opening quote to its run of plain bytes carries to the first byte that is not plain. */
TN_ALWAYS_INLINE void find_needless(tn_csv_scanner *scanner, const uint64_t *restrict quotes,
                                    const pairing *restrict p, size_t count,
                                    uint64_t *restrict needless) {
    tn_masks sums, overflows, propagates;
    for (uint64_t i = 0; i < TN_MOST_BLOCKS; i++) {
        const uint64_t plain = p->inside[i] & ~p->bounds[i];
        sums[i] = plain + (quotes[i] & p->inside[i] & ~p->after_closing[i]);
        overflows[i] = plain & ~sums[i];
        propagates[i] = -(uint64_t)(sums[i] == UINT64_MAX);
    }
    const uint64_t through = last_bits(propagates);
    const uint64_t carries =
        ((last_bits(overflows) << 1 | scanner->in_plain_run) + through) ^ through;
    scanner->in_plain_run = carries >> count & 1;
    for (uint64_t i = 0; i < TN_MOST_BLOCKS; i++)
        sums[i] = (sums[i] + (carries >> i & 1)) & p->closing[i];
    scanner->closed_needlessly = advance(sums, scanner->closed_needlessly, count, needless);
}

TN_ALWAYS_INLINE void apply_quotes(tn_csv_scanner *scanner, tn_byte_classes *restrict is,
                                   tn_csv_stretch *restrict stretch) {
    const size_t count = stretch->count;
    pairing p;
    for (uint64_t i = 0; i < TN_MOST_BLOCKS; i++) {
        p.bounds[i] = is->separator[i] | is->cr[i] | is->lf[i];
        p.strays[i] = stretch->needless[i] = 0;
    }
    advance(p.bounds, scanner->may_open, count, p.starts);
    while (!pair_quotes(scanner, is->quote, count, &p))
        strike_strays(scanner, is->quote, count, &p);
    if (scanner->finds_needless)
        find_needless(scanner, is->quote, &p, count, stretch->needless);
    scanner->inside = p.ends_inside;
    scanner->closed = p.ends_closed;

    uint64_t events = 0;
    for (uint64_t i = 0; i < TN_MOST_BLOCKS; i++) {
        stretch->breaks[i] = stretch->ends[i] & p.inside[i];
        stretch->oddities[i] = p.strays[i] | (p.after_closing[i] & ~(p.bounds[i] | is->quote[i]));
        stretch->needless[i] &= ~is->quote[i];
        stretch->ends[i] &= ~p.inside[i];
        stretch->cuts[i] &= ~p.inside[i];
        events |= stretch->breaks[i] | stretch->oddities[i] | stretch->needless[i];
    }
    stretch->has_quoting = events;
}

static TN_VECTORIZED void describe(tn_csv_scanner *scanner, tn_byte_classes *restrict is,
                                   tn_csv_stretch *restrict stretch) {
    const size_t count = stretch->count, last = count - 1;
    tn_masks after_cr;
    scanner->after_cr = advance(is->cr, scanner->after_cr, count, after_cr);
    uint64_t quotes = 0, high = 0;
    for (uint64_t i = 0; i < TN_MOST_BLOCKS; i++) {
        stretch->ends[i] = is->cr[i] | (is->lf[i] & ~after_cr[i]);
        stretch->cuts[i] = is->separator[i] | stretch->ends[i];
        quotes |= is->quote[i];
        high |= is->high[i];
    }
    stretch->is_ascii = !high;
    stretch->has_quotes = quotes;
    stretch->has_quoting = false;
    if (scanner->dialect->quote && (quotes | scanner->inside | scanner->closed))
        apply_quotes(scanner, is, stretch);
    scanner->may_open = (is->separator[last] | is->cr[last] | is->lf[last]) >> 63;

    size_t end_count = 0;
#pragma GCC unroll 8
    for (uint64_t i = 0; i < TN_MOST_BLOCKS; i++)
        end_count += (size_t)__builtin_popcountll(stretch->ends[i]);
    stretch->end_count = end_count;
}

/* Clears the bits of all but the first `size` bytes. */
static void cut_off(tn_masks masks, size_t size) {
    masks[size / TN_BLOCK] =
        size % TN_BLOCK ? masks[size / TN_BLOCK] & ((UINT64_C(1) << size % TN_BLOCK) - 1) : 0;
    for (size_t i = size / TN_BLOCK + 1; i < TN_MOST_BLOCKS; i++)
        masks[i] = 0;
}

bool tn_csv_scan(tn_csv_scanner *scanner, tn_csv_stretch *stretch) {
    if (scanner->at >= scanner->text.size)
        return false;
    const size_t left = scanner->text.size - scanner->at;
    stretch->count = tn_min((left + TN_BLOCK - 1) / TN_BLOCK, TN_MOST_BLOCKS);
    _Alignas(TN_BLOCK) tn_byte_classes is;
    scanner->classify(scanner->text.data + scanner->at, stretch->count, scanner->dialect->separator,
                      scanner->dialect->quote, &is);
    if (left < (size_t)TN_MOST_BLOCKS * TN_BLOCK) {
        uint64_t *const classes[] = {is.separator, is.quote, is.cr, is.lf, is.high};
        for (size_t c = 0; c < TN_COUNT(classes); c++)
            cut_off(classes[c], left);
    }
    describe(scanner, &is, stretch);
    scanner->at += stretch->count * TN_BLOCK;
    return true;
}
