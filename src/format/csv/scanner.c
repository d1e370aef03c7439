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

/* `bounds` are the bytes that end a field unless quoted, and `starts` the bytes after them. */
static void apply_quotes(tn_csv_scanner *scanner, uint64_t quotes, uint64_t bounds, uint64_t starts,
                         tn_csv_block *block) {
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
    block->breaks = block->ends & inside;
    block->ends &= ~inside;
    block->cuts &= ~inside;
    scanner->inside = -(inside >> 63);
}

size_t tn_csv_scan(tn_csv_scanner *scanner, tn_csv_block blocks[TN_CSV_MOST_BLOCKS]) {
    if (scanner->at >= scanner->text.size)
        return 0;
    tn_csv_scanner state = *scanner; /* a copy can live in registers */
    size_t left = state.text.size - state.at;
    size_t count = tn_min((left + TN_BLOCK - 1) / TN_BLOCK, TN_CSV_MOST_BLOCKS);
    tn_byte_classes classes[TN_CSV_MOST_BLOCKS];
    state.classify(state.text.data + state.at, count, state.dialect->separator,
                   state.dialect->quote, classes);
    if (left < count * TN_BLOCK) {
        uint64_t real = ((uint64_t)1 << left % TN_BLOCK) - 1;
        tn_byte_classes *last = &classes[count - 1];
        *last = (tn_byte_classes){last->separator & real, last->quote & real, last->cr & real,
                                  last->lf & real, last->high & real};
    }

    uint64_t quoting = state.dialect->quote ? UINT64_MAX : 0;
    for (size_t i = 0; i < count; i++, state.at += TN_BLOCK) {
        const tn_byte_classes *is = &classes[i];
        uint64_t ends = is->cr | (is->lf & ~advance(is->cr, &state.after_cr));
        uint64_t bounds = is->separator | is->cr | is->lf, quotes = is->quote & quoting;
        uint64_t starts = advance(bounds, &state.may_open);
        blocks[i] = (tn_csv_block){.cuts = is->separator | ends, .ends = ends, .high = is->high};
        if (quotes | state.inside | state.closed)
            apply_quotes(&state, quotes, bounds, starts, &blocks[i]);
    }
    *scanner = state;
    return count;
}
