#include "format/csv/index.h"

/* The index is checked for room once a scan, so it can overshoot by this many records and cuts. */
#define SCAN_BYTES ((size_t)TN_MOST_BLOCKS * TN_BLOCK)

tn_status tn_csv_index_init(tn_csv_index *index, tn_arena *arena, size_t columns, size_t records) {
    *index = (tn_csv_index){.columns = columns,
                            /* short of a batch, so that the overshoot seldom needs another */
                            .wanted_records = records - records / 8,
                            .wanted_cuts = tn_min(columns * records, 32768) + columns + 2};
    index->records = tn_arena_alloc(arena, (records + SCAN_BYTES + 1) * sizeof *index->records);
    index->cuts =
        tn_arena_alloc(arena, (index->wanted_cuts + SCAN_BYTES + TN_BLOCK) * sizeof(uint32_t));
    return index->records && index->cuts ? TN_OK : TN_FAILED;
}

/* The index while it is filled. */
typedef struct {
    tn_bytes text;
    tn_csv_record *next_record, open;
    uint32_t cut_count, line;
} progress;

static inline void close_record(progress *so_far, uint32_t end, uint32_t next_cut) {
    so_far->open.end = end;
    so_far->open.fields = next_cut - so_far->open.first_cut;
    *so_far->next_record++ = so_far->open;
    so_far->open = (tn_csv_record){.start = (uint32_t)tn_csv_after_line_end(so_far->text, end),
                                   .first_cut = next_cut,
                                   .line = ++so_far->line};
}

/* A record from `first_cut` on, which then takes one step and one store. */
typedef uint32_t record_tail __attribute__((vector_size(16)));
_Static_assert(sizeof(tn_csv_record) == offsetof(tn_csv_record, first_cut) + sizeof(record_tail),
               "a tail is the rest of a record");

/* Bets that every record has just the file's columns, which takes no branch for each block. If each
 * such cut is a line end, and there are as many as the stretch has, there can be no others. */
static bool close_regular_records(progress *so_far, const tn_csv_index *index, char separator,
                                  size_t count, uint32_t cut_count) {
    const tn_bytes text = so_far->text;
    const uint32_t columns = (uint32_t)index->columns, *cuts = index->cuts;
    uint32_t start = so_far->open.start, first_cut = so_far->open.first_cut, line = so_far->line;
    if (!count || first_cut + count * columns > cut_count)
        return !count;
    tn_csv_record *records = so_far->next_record;
    const uint32_t *last_cut = cuts + first_cut + columns - 1;
    record_tail tail = {first_cut, columns, line, 0};
    for (size_t i = 0; i < count; i++, last_cut += columns) {
        const uint32_t end = *last_cut, next = (uint32_t)tn_csv_after_line_end(text, end);
        if (TN_UNLIKELY(text.data[end] == separator))
            return false;
        records[i].start = start;
        records[i].end = end;
        memcpy((char *)&records[i] + offsetof(tn_csv_record, first_cut), &tail, sizeof tail);
        start = next;
        tail += (record_tail){columns, 0, 1, 0};
    }
    records[0].line = so_far->open.line;
    records[0].marks = so_far->open.marks;
    so_far->next_record += count;
    so_far->open = (tn_csv_record){.start = start, .first_cut = tail[0], .line = tail[2]};
    so_far->line = so_far->open.line;
    return true;
}

static void close_any_records(progress *so_far, const tn_csv_stretch *stretch, uint32_t base) {
    uint32_t cuts_before = so_far->cut_count;
    for (size_t i = 0; i < stretch->count; i++, base += TN_BLOCK) {
        for (uint64_t ends = stretch->ends[i]; ends; ends &= ends - 1)
            close_record(so_far, base + (uint32_t)__builtin_ctzll(ends),
                         cuts_before + (uint32_t)__builtin_popcountll(stretch->cuts[i] &
                                                                      (ends ^ (ends - 1))));
        cuts_before += (uint32_t)__builtin_popcountll(stretch->cuts[i]);
    }
}

/* Charges a record with the quoting events among the bytes of `part`, and gives its line breaks. */
static inline uint32_t note_quoting(tn_csv_record *record, const tn_csv_stretch *stretch,
                                    size_t block, uint64_t part) {
    record->marks |= (stretch->oddities[block] & part ? TN_CSV_ODD : 0) |
                     (stretch->needless[block] & part ? TN_CSV_NEEDLESS : 0) |
                     (stretch->breaks[block] & part ? TN_CSV_BROKEN : 0);
    return (uint32_t)__builtin_popcountll(stretch->breaks[block] & part);
}

/* For the records from `first` on, which the stretch closed, and for the one that it left open. */
static void add_quoting(progress *so_far, const tn_csv_stretch *stretch, tn_csv_record *first) {
    *so_far->next_record = so_far->open;
    tn_csv_record *record = first, *numbered = first + 1;
    uint32_t breaks = 0;
    for (size_t i = 0; i < stretch->count; i++) {
        uint64_t ends = stretch->ends[i];
        for (uint64_t events = stretch->breaks[i] | stretch->oddities[i] | stretch->needless[i];
             events;) {
            uint64_t before = (events & -events) - 1, later_ends = ends & ~before;
            uint64_t part = ~before & (later_ends ^ (later_ends - 1));
            tn_csv_record *owner = record + __builtin_popcountll(ends & before);
            for (; numbered <= owner; numbered++)
                numbered->line += breaks;
            breaks += note_quoting(owner, stretch, i, part);
            events &= ~part;
        }
        record += __builtin_popcountll(ends);
    }
    for (; numbered <= so_far->next_record; numbered++)
        numbered->line += breaks;
    so_far->line += breaks;
    so_far->open = *so_far->next_record;
}

/* A last record that has no line end, and maybe no closing quote. */
static void close_last_record(progress *so_far, uint32_t *cuts) {
    const uint32_t end = (uint32_t)so_far->text.size;
    if (so_far->open.start == end)
        return;
    so_far->open.marks |= TN_CSV_ODD;
    so_far->open.end = cuts[so_far->cut_count] = end;
    so_far->open.fields = so_far->cut_count + 1 - so_far->open.first_cut;
    *so_far->next_record++ = so_far->open;
    so_far->open = (tn_csv_record){.start = end, .line = so_far->line + 1};
}

void tn_csv_index_fill(tn_csv_index *index, const tn_csv_dialect *dialect, tn_bytes text) {
    tn_csv_scanner scanner;
    tn_csv_scanner_init(&scanner, dialect, text);
    scanner.finds_needless = index->finds_needless;
    tn_csv_flattener *flatten = tn_csv_choose_flattener();
    tn_csv_stretch stretch;
    progress so_far = {.text = text, .next_record = index->records};
    index->is_ascii = true;
    index->has_quotes = false;

    while (so_far.next_record < index->records + index->wanted_records) {
        if (so_far.cut_count >= index->wanted_cuts) {
            if (so_far.next_record > index->records)
                break;
            so_far.cut_count = (uint32_t)index->columns + 1; /* one record: forget its surplus */
        }
        const uint32_t base = (uint32_t)scanner.at;
        if (!tn_csv_scan(&scanner, &stretch)) {
            close_last_record(&so_far, index->cuts);
            break;
        }
        uint32_t *end = flatten(stretch.cuts, stretch.count, base, index->cuts + so_far.cut_count);
        const uint32_t cut_count = (uint32_t)(end - index->cuts);
        tn_csv_record *first = so_far.next_record;
        if (!close_regular_records(&so_far, index, dialect->separator, stretch.end_count,
                                   cut_count))
            close_any_records(&so_far, &stretch, base);
        if (stretch.has_quoting)
            add_quoting(&so_far, &stretch, first);
        so_far.cut_count = cut_count;
        index->is_ascii &= stretch.is_ascii;
        index->has_quotes |= stretch.has_quotes;
    }
    index->text = (tn_bytes){text.data, so_far.open.start};
    index->count = (size_t)(so_far.next_record - index->records);
    index->lines = so_far.open.line;
}
