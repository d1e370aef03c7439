/* A byte is inside quotes when an odd number of quotes stand at or before it, which a prefix XOR
 * gives for a whole block. That holds only while every quote opens or closes a field. So each one
 * that would open a field in mid-text is struck out, lowest first, and the XOR taken again. */
#include "format/csv/scanner.h"

#include "base/bytes.h"

void tn_csv_scanner_init(tn_csv_scanner *scanner, const tn_csv_dialect *dialect, tn_bytes text) {
    *scanner = (tn_csv_scanner){
        .dialect = dialect, .classify = tn_csv_pick_classifier(), .text = text, .may_open = 1};
}

/* Moves each bit on by one byte, through `carry` between blocks. */
static uint64_t advance(uint64_t bits, uint64_t *carry) {
    uint64_t moved = bits << 1 | *carry;
    *carry = bits >> 63;
    return moved;
}

static bool follows_spaced_separator(const tn_csv_scanner *scanner, uint64_t bit) {
    size_t at = scanner->at + (size_t)__builtin_ctzll(bit);
    const char *text = scanner->text.data;
    return scanner->dialect->is_spaced && at >= 2 && text[at - 1] == ' ' &&
           text[at - 2] == scanner->dialect->separator;
}

/* Gives the bytes that are inside quotes. `bounds` are the bytes that end a field unless quoted,
 * and `starts` the bytes after them. */
static uint64_t find_inside(tn_csv_scanner *scanner, uint64_t quotes, uint64_t bounds,
                            uint64_t starts, tn_csv_quoting *block) {
    uint64_t inside, strays = 0;
    for (;;) {
        inside = tn_prefix_xor(quotes) ^ scanner->inside;
        uint64_t doubled = (quotes & ~inside) << 1 | scanner->closed;
        uint64_t misplaced = quotes & inside & ~(starts | doubled);
        if (!misplaced)
            break;
        uint64_t first = misplaced & -misplaced;
        if (follows_spaced_separator(scanner, first)) {
            starts |= first;
        } else {
            quotes ^= first;
            strays |= first;
        }
    }
    uint64_t closing = quotes & ~inside, after_closing = advance(closing, &scanner->closed);

    /* Adding an opening quote to its run of plain bytes carries to the first byte that is not. */
    uint64_t opening = quotes & inside & ~after_closing, carried;
    scanner->in_plain_run =
        __builtin_add_overflow(inside & ~bounds, opening | scanner->in_plain_run, &carried);
    block->needless = advance(carried & closing, &scanner->closed_needlessly) & ~quotes;

    block->oddities = strays | (after_closing & ~(bounds | quotes));
    scanner->inside = -(inside >> 63);
    return inside;
}

static void apply_quotes(tn_csv_scanner *scanner, const tn_byte_classes *classes,
                         tn_csv_stretch *stretch) {
    tn_csv_scanner state = *scanner; /* a copy can live in registers */
    uint64_t events = 0;
    for (size_t i = 0; i < stretch->count; i++, state.at += TN_BLOCK) {
        const tn_byte_classes *is = &classes[i];
        uint64_t bounds = is->separator | is->cr | is->lf;
        tn_csv_quoting *quoting = &stretch->quoting[i];
        uint64_t inside =
            find_inside(&state, is->quote, bounds, advance(bounds, &state.may_open), quoting);
        quoting->breaks = stretch->ends[i] & inside;
        stretch->end_count -= (size_t)__builtin_popcountll(quoting->breaks);
        stretch->ends[i] &= ~inside;
        stretch->cuts[i] &= ~inside;
        events |= quoting->breaks | quoting->oddities | quoting->needless;
    }
    stretch->has_quoting = events;
    state.at = scanner->at;
    *scanner = state;
}

static void classify(const tn_csv_scanner *scanner, size_t count, tn_byte_classes *classes) {
    const size_t left = scanner->text.size - scanner->at;
    scanner->classify(scanner->text.data + scanner->at, count, scanner->dialect->separator,
                      scanner->dialect->quote, classes);
    if (left < count * TN_BLOCK) {
        uint64_t real = ((uint64_t)1 << left % TN_BLOCK) - 1;
        tn_byte_classes *last = &classes[count - 1];
        *last = (tn_byte_classes){last->separator & real, last->quote & real, last->cr & real,
                                  last->lf & real, last->high & real};
    }
}

bool tn_csv_scan(tn_csv_scanner *scanner, tn_csv_stretch *stretch) {
    if (scanner->at >= scanner->text.size)
        return false;
    const size_t count =
        tn_min((scanner->text.size - scanner->at + TN_BLOCK - 1) / TN_BLOCK, TN_CSV_MOST_BLOCKS);
    tn_byte_classes classes[TN_CSV_MOST_BLOCKS];
    classify(scanner, count, classes);

    uint64_t after_cr = scanner->after_cr, quotes = 0, high = 0;
    size_t end_count = 0;
    for (size_t i = 0; i < count; i++) {
        const tn_byte_classes *is = &classes[i];
        uint64_t ends = is->cr | (is->lf & ~advance(is->cr, &after_cr));
        stretch->cuts[i] = is->separator | ends;
        stretch->ends[i] = ends;
        end_count += (size_t)__builtin_popcountll(ends);
        quotes |= is->quote;
        high |= is->high;
    }
    stretch->count = count;
    stretch->end_count = end_count;
    stretch->is_ascii = !high;
    stretch->has_quotes = quotes;
    stretch->has_quoting = false;

    const tn_byte_classes *last = &classes[count - 1];
    if (scanner->dialect->quote && (quotes | scanner->inside | scanner->closed))
        apply_quotes(scanner, classes, stretch);
    scanner->may_open = (last->separator | last->cr | last->lf) >> 63;
    scanner->after_cr = after_cr;
    scanner->at += count * TN_BLOCK;
    return true;
}
