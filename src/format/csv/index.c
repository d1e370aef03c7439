#include "format/csv/index.h"

/* The index is checked for room once a scan, so it can overshoot by this many records and cuts. */
#define SCAN_BYTES ((size_t)TN_CSV_MOST_BLOCKS * TN_BLOCK)

tn_status tn_csv_index_init(tn_csv_index *index, tn_arena *arena, size_t columns, size_t records) {
    *index = (tn_csv_index){.columns = columns,
                            /* short of a batch, so that the overshoot seldom needs another */
                            .wanted_records = records - records / 8,
                            .wanted_cuts = tn_min(columns * records, 32768) + columns + 2};
    index->records = tn_arena_alloc(arena, (records + SCAN_BYTES + 1) * sizeof *index->records);
    index->cuts = tn_arena_alloc(arena, (index->wanted_cuts + SCAN_BYTES + 16) * sizeof(uint32_t));
    return index->records && index->cuts ? TN_OK : TN_FAILED;
}

/* Writes the offsets of the set bits. It goes by eights, and so writes junk past the last one:
 * that is cheaper than a branch that depends on their number. */
static inline void flatten(uint64_t bits, uint32_t base, uint32_t *offsets) {
    do {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            *offsets++ = base + (uint32_t)__builtin_ctzll(bits | (uint64_t)1 << 63);
            bits &= bits - 1;
        }
    } while (bits);
}

/* The index while it is filled. */
typedef struct {
    tn_bytes text;
    tn_csv_record *next_record, open;
    uint32_t cut_count, line;
} progress;

/* Charges the open record with the quoting events among the bytes of `part`, and clears them. */
static inline void note_quoting(progress *so_far, tn_csv_block *block, uint64_t part) {
    so_far->open.marks |= (block->oddities & part ? TN_CSV_ODD : 0) |
                          (block->needless & part ? TN_CSV_NEEDLESS : 0) |
                          (block->breaks & part ? TN_CSV_BROKEN : 0);
    so_far->line += (uint32_t)__builtin_popcountll(block->breaks & part);
    block->oddities &= ~part;
    block->needless &= ~part;
    block->breaks &= ~part;
}

static inline void close_record(progress *so_far, uint32_t end, uint32_t next_cut) {
    so_far->open.end = end;
    so_far->open.fields = next_cut - so_far->open.first_cut;
    *so_far->next_record++ = so_far->open;
    so_far->open = (tn_csv_record){.first_cut = next_cut, .line = ++so_far->line};
}

static inline void add_block(progress *so_far, tn_csv_block block, uint32_t base, uint32_t *cuts) {
    bool has_quoting = block.oddities | block.needless | block.breaks;
    flatten(block.cuts, base, cuts + so_far->cut_count);
    for (uint64_t ends = block.ends; ends; ends &= ends - 1) {
        uint64_t through_end = ends ^ (ends - 1);
        uint32_t end = base + (uint32_t)__builtin_ctzll(ends);
        if (has_quoting)
            note_quoting(so_far, &block, through_end);
        close_record(so_far, end,
                     so_far->cut_count + (uint32_t)__builtin_popcountll(block.cuts & through_end));
        so_far->open.start = (uint32_t)tn_csv_after_line_end(so_far->text, end);
    }
    if (has_quoting)
        note_quoting(so_far, &block, UINT64_MAX);
    so_far->cut_count += (uint32_t)__builtin_popcountll(block.cuts);
}

/* Newer processors find and clear the lowest bit in one step each. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
__attribute__((target_clones("arch=x86-64-v3", "default")))
#endif
static void
fill(tn_csv_index *index, const tn_csv_dialect *dialect, tn_bytes text) {
    tn_csv_scanner scanner;
    tn_csv_scanner_init(&scanner, dialect, text);
    tn_csv_block blocks[TN_CSV_MOST_BLOCKS];
    progress so_far = {.text = text, .next_record = index->records};
    uint64_t high = 0;

    while (so_far.next_record < index->records + index->wanted_records) {
        if (so_far.cut_count >= index->wanted_cuts) {
            if (so_far.next_record > index->records)
                break;
            so_far.cut_count = (uint32_t)index->columns + 1; /* one record: forget its surplus */
        }
        uint32_t base = (uint32_t)scanner.at;
        size_t count = tn_csv_scan(&scanner, blocks);
        if (count == 0) {
            if (so_far.open.start < text.size) { /* no line end, and maybe no closing quote */
                so_far.open.marks |= TN_CSV_ODD;
                index->cuts[so_far.cut_count] = (uint32_t)text.size;
                close_record(&so_far, (uint32_t)text.size, so_far.cut_count + 1);
                so_far.open.start = (uint32_t)text.size;
            }
            break;
        }
        for (size_t i = 0; i < count; i++, base += TN_BLOCK) {
            high |= blocks[i].high;
            add_block(&so_far, blocks[i], base, index->cuts);
        }
    }
    index->text = (tn_bytes){text.data, so_far.open.start};
    index->count = (size_t)(so_far.next_record - index->records);
    index->lines = so_far.open.line;
    index->is_ascii = !high;
}

void tn_csv_index_fill(tn_csv_index *index, const tn_csv_dialect *dialect, tn_bytes text) {
    fill(index, dialect, text);
}
