/* Serialises numbers and texts for another process. A journal is either being recorded or replayed,
 * and each call does whichever applies: it notes its argument and gives it back, or gives what was
 * noted at that point. So one function both saves a thing and restores it, and the two cannot
 * differ. A NULL journal gives every argument back.
 *
 * A call that fails gives zero or an empty text and fails the run, so one tn_check covers many. */
#pragma once

#include "base/buffer.h"

typedef struct tn_journal {
    tn_buffer recorded;
    tn_bytes rest; /* that is still to be replayed */
    bool is_replay;
} tn_journal;

/* An empty journal to record in, which lives as long as `arena`. */
TN_MUST_USE tn_status tn_journal_new(tn_arena *arena, tn_journal **journal);

/* The same, for a caller who releases `recorded`. */
static inline tn_journal tn_journal_record(tn_context *cx) {
    return (tn_journal){.recorded.cx = cx};
}

/* Borrows `bytes`. */
tn_journal tn_journal_replay(tn_context *cx, tn_bytes bytes);

static inline bool tn_journal_replays(const tn_journal *journal) {
    return journal && journal->is_replay;
}

static inline tn_bytes tn_journal_view(const tn_journal *journal) {
    return tn_buffer_view(&journal->recorded);
}

/* Eight bytes, big-endian. */
uint64_t tn_journal_number(tn_journal *journal, uint64_t number);

/* The same for a number that must be below `bound`, and for a count of things that follow. */
size_t tn_journal_index(tn_journal *journal, size_t index, size_t bound);
size_t tn_journal_count(tn_journal *journal, size_t count);

/* A size, then the bytes. A replay gives a view of them. */
tn_bytes tn_journal_bytes(tn_journal *journal, tn_bytes bytes);

/* The same for a text, which may be NULL. A replay copies it to `arena`. */
const char *tn_journal_text(tn_journal *journal, tn_arena *arena, const char *text);

/* Saves or restores an integer, an enum or a bool in place. */
#define TN_KEEP(journal, variable)                                                                 \
    ((variable) = (__typeof__(variable))tn_journal_number(journal, (uint64_t)(variable)))

/* For code that only replays. */
#define tn_journal_take(journal) tn_journal_number(journal, 0)
#define tn_journal_take_bytes(journal) tn_journal_bytes(journal, TN_NOTHING)
const char *tn_journal_take_text(tn_journal *journal, tn_arena *arena); /* never NULL */

/* For code that only records. */
#define tn_journal_put_text(journal, text) tn_journal_bytes(journal, tn_bytes_of(text))

/* A count, then the texts of a list that ends in NULL. */
void tn_journal_put_words(tn_journal *journal, char *const *words);
TN_MUST_USE tn_status tn_journal_take_words(tn_journal *journal, tn_arena *arena,
                                            char *const **words);
