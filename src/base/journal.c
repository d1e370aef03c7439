#include "base/journal.h"

#include <endian.h>

#include "base/bytes.h"

#define NO_TEXT UINT64_MAX

tn_status tn_journal_new(tn_arena *arena, tn_journal **journal) {
    TN_NEW(*journal, arena, 1);
    return tn_buffer_init_in(&(*journal)->recorded, arena);
}

tn_journal tn_journal_replay(tn_context *cx, tn_bytes bytes) {
    return (tn_journal){.recorded.cx = cx, .rest = bytes, .is_replay = true};
}

static bool expect(tn_journal *journal, bool is_sound) {
    if (!is_sound) {
        tn_record_failure(journal->recorded.cx, TN_FAILED,
                          "a message within the cluster's job is damaged, or from another version");
        journal->rest.size = 0;
    }
    return is_sound;
}

static tn_bytes pass(tn_journal *journal, const char *data, uint64_t size) {
    if (!journal->is_replay) {
        tn_buffer_append(&journal->recorded, data, size);
        return (tn_bytes){data, size};
    }
    if (!expect(journal, size <= journal->rest.size))
        return tn_bytes_of("");
    tn_bytes taken = {journal->rest.data, size};
    journal->rest = tn_bytes_after(journal->rest, size);
    return taken;
}

uint64_t tn_journal_number(tn_journal *journal, uint64_t number) {
    if (!journal)
        return number;
    uint64_t stored = htobe64(number);
    tn_bytes bytes = pass(journal, (const char *)&stored, sizeof stored);
    return bytes.size ? be64toh(tn_load64(bytes.data)) : 0;
}

size_t tn_journal_index(tn_journal *journal, size_t index, size_t bound) {
    index = tn_journal_number(journal, index);
    return !tn_journal_replays(journal) || expect(journal, index < bound) ? index : 0;
}

size_t tn_journal_count(tn_journal *journal, size_t count) {
    return tn_journal_index(journal, count, journal ? journal->rest.size : 0);
}

tn_bytes tn_journal_bytes(tn_journal *journal, tn_bytes bytes) {
    return journal ? pass(journal, bytes.data, tn_journal_number(journal, bytes.size)) : bytes;
}

const char *tn_journal_text(tn_journal *journal, tn_arena *arena, const char *text) {
    uint64_t size = tn_journal_number(journal, text ? strlen(text) : NO_TEXT);
    if (!journal || size == NO_TEXT)
        return journal ? NULL : text;
    tn_bytes bytes = pass(journal, text, size);
    if (journal->is_replay)
        text = tn_arena_copy(arena, bytes);
    return text ? text : "";
}

const char *tn_journal_take_text(tn_journal *journal, tn_arena *arena) {
    const char *text = tn_journal_text(journal, arena, NULL);
    return expect(journal, text != NULL) ? text : "";
}

void tn_journal_put_words(tn_journal *journal, char *const *words) {
    size_t count = 0;
    while (words[count])
        count++;
    tn_journal_number(journal, count);
    for (size_t i = 0; i < count; i++)
        tn_journal_put_text(journal, words[i]);
}

tn_status tn_journal_take_words(tn_journal *journal, tn_arena *arena, char *const **words) {
    const size_t count = tn_journal_count(journal, 0);
    char **taken;
    TN_NEW(taken, arena, count + 1);
    for (size_t i = 0; i < count; i++)
        taken[i] = (char *)tn_journal_take_text(journal, arena);
    *words = taken;
    return tn_check(arena->cx);
}
