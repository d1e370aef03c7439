/* Searches in linear time: a Thompson NFA over code points, a lazy DFA that tells whether it
 * matches, and a Pike VM that tells where. See Russ Cox, "Regular Expression Matching in the Wild".
 * Matches and groups are those that backtracking would find. */
#pragma once

#include <utf8proc.h>

#include "data/regex/syntax.h"

typedef enum tn_nfa_op {
    TN_NFA_MATCH,
    TN_NFA_CONSUME, /* a character of set `value` */
    TN_NFA_SPLIT,   /* prefers `next` to `value` */
    TN_NFA_ASSERT,
    TN_NFA_SAVE, /* the place, as offset number `value` */
} tn_nfa_op;

typedef struct tn_nfa_state {
    uint32_t op, value, next;
} tn_nfa_state;

/* Read-only once built. It has no cycle that consumes nothing. */
typedef struct tn_nfa {
    const tn_regex *regex;
    tn_nfa_state *states;
    uint32_t count, start;
    uint32_t consumer_count;
    const tn_char_set *sets;
    uint32_t set_count, group_count;
    uint32_t assertions; /* a bit for each tn_assertion in it */
    bool is_anchored;    /* a match can start only where the search does */
    bool is_simple;      /* backtracking does a bounded amount of work at each place that fails */
    bool may_rescan;     /* one step of backtracking may scan a long run of characters */
} tn_nfa;

/* NULL if the pattern is not regular, if it would take too much memory, or if the arena fails. */
const tn_nfa *tn_nfa_new(tn_arena *arena, const tn_regex *regex);

bool tn_nfa_holds(const tn_nfa *nfa, tn_assertion assertion, tn_bytes text, size_t at);

typedef struct tn_character {
    int32_t code; /* -1 at the end of the text, and for a byte that is not UTF-8 */
    tn_bytes bytes;
} tn_character;

static inline tn_character tn_character_at(tn_bytes text, size_t at) {
    const uint8_t *bytes = (const uint8_t *)text.data + at;
    tn_character c = {at < text.size ? *bytes : -1, {text.data + at, 1}};
    if (c.code >= 128) {
        const utf8proc_ssize_t size =
            utf8proc_iterate(bytes, (utf8proc_ssize_t)(text.size - at), &c.code);
        c.bytes.size = size > 0 ? (size_t)size : 1;
    }
    return c;
}

static inline bool tn_is_word_byte(char byte) {
    return (uint8_t)((byte | ' ') - 'a') < 26 || (uint8_t)(byte - '0') < 10 || byte == '_';
}

/* `scratch` is from tn_char_set_scratch. */
static inline bool tn_char_set_has(const tn_char_set *set, tn_character c,
                                   pcre2_match_data *scratch) {
    if (c.code < 128)
        return c.code >= 0 && set->ascii[c.code / 64] >> c.code % 64 & 1;
    if (!set->code)
        return c.code == set->literal;
    return pcre2_match(set->code, (PCRE2_SPTR)c.bytes.data, c.bytes.size, 0, PCRE2_NO_UTF_CHECK,
                       scratch, NULL) >= 0;
}

static inline pcre2_match_data *tn_char_set_scratch(tn_arena *arena) {
    pcre2_general_context *memory = tn_regex_memory(arena);
    return memory ? pcre2_match_data_create(1, memory) : NULL;
}

/* Whether a search that has come to `at` does not start a match there. */
static inline bool tn_nfa_skips(const tn_nfa *nfa, tn_bytes text, size_t at) {
    return nfa->regex->skips_within_crlf && at && at < text.size && text.data[at - 1] == '\r' &&
           text.data[at] == '\n';
}

/* These two belong to one thread. They are NULL if the arena fails. */
typedef struct tn_dfa tn_dfa;
typedef struct tn_pike_vm tn_pike_vm;
tn_dfa *tn_dfa_new(tn_arena *arena, const tn_nfa *nfa);
tn_pike_vm *tn_pike_vm_new(tn_arena *arena, const tn_nfa *nfa);

/* Gives 1 if padded text has a match at or after `from`, 0 if it has none, or PCRE2_ERROR_NOMEMORY.
 * With a match, `*start` is a place before which none starts. `start` may be NULL. */
int tn_dfa_search(tn_dfa *dfa, tn_bytes text, size_t from, size_t *start);

/* Finds the leftmost match, and sets two offsets for it and for each group. */
bool tn_pike_vm_search(tn_pike_vm *vm, tn_bytes text, size_t from, bool rejects_empty_at_from,
                       size_t *offsets);
