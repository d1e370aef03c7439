/* A lazy DFA: the subset construction, done for each transition when it is first taken.
 *
 * A state is a set of NFA states that have just consumed a character, and the kind of that
 * character, which assertions need. It is stored as a row of transitions, then its kind, its count
 * and its members, and is named by the offset of that row. A column stands for the characters that
 * no set tells apart. When the cache is full it is emptied, so a character never costs more than
 * one step of the NFA. */
#include <stdlib.h>

#include "base/hash.h"
#include "base/lanes.h"
#include "data/regex/automata.h"

/* The kinds of character before a place. The state with no members of each kind is an idle state,
 * and those come first in the cache. */
enum { AFTER_OTHER, AFTER_WORD, AFTER_LF, AFTER_CR, AT_START, KIND_COUNT };

/* Added to the kind of a state from which no new match starts. */
enum { DRAINING = 8 };

/* Transitions that leave the inner loop. */
#define SPECIAL 0x80000000U /* on an idle state: skip to a byte that can start a match */
#define UNKNOWN UINT32_MAX
#define MATCHED (UINT32_MAX - 1)
#define DEAD (UINT32_MAX - 2)
#define FAILED (UINT32_MAX - 3)

/* No transition is stored under UNCACHED, which is the column of each byte beyond ASCII. */
enum { UNCACHED, END_OF_TEXT, FIRST_COLUMN };
enum { MOST_WIDE_COLUMNS = 96, WIDE_SLOTS = 2048, MOST_FIRST_BYTES = 3, WORDS_PER_BUCKET = 4 };
enum { STRETCH = 96 }; /* the bytes between the states that a search remembers */

/* The bytes of all the process's caches, which together keep to a share of the cap. */
static _Atomic size_t cached_bytes;

struct tn_dfa {
    const tn_nfa *nfa;
    tn_arena *arena;
    uint8_t columns[256];
    uint32_t ascii_end, wide_end, stride; /* columns for other characters are given out as needed */
    uint64_t signatures[MOST_WIDE_COLUMNS];
    uint32_t *wide;                /* a direct-mapped cache of code point << 8 | column */
    bool tells_words, tells_lines; /* whether those kinds matter */
    size_t first_byte_count;       /* 0 if too many bytes can start a match */
    int8_t first_bytes[MOST_FIRST_BYTES];

    uint32_t *words, *buckets; /* one block; the buckets find a state by its members */
    size_t used, capacity;
    uint64_t epoch; /* how often it has been emptied */
    uint32_t anchored_starts[KIND_COUNT];

    uint32_t *key; /* the kind, count and members of the state being made */
    uint32_t *stack;
    uint64_t *visited, round;
    pcre2_match_data *scratch;
};

static uint32_t kind_of(const tn_dfa *d, char byte) {
    if (d->tells_lines && (byte == '\n' || byte == '\r'))
        return byte == '\n' ? AFTER_LF : AFTER_CR;
    return d->tells_words && tn_is_word_byte(byte) ? AFTER_WORD : AFTER_OTHER;
}

static uint32_t idle_state(const tn_dfa *d, uint32_t kind) {
    return kind * (d->stride + 2);
}

/* ---- The cache ---- */

static size_t block_size(size_t capacity) {
    return (capacity + capacity / WORDS_PER_BUCKET) * sizeof(uint32_t);
}

static void free_cache(void *object) {
    tn_dfa *d = object;
    tn_free(d->arena->cx, d->words, block_size(d->capacity));
    cached_bytes -= block_size(d->capacity);
}

static uint32_t *bucket_of(const tn_dfa *d, const uint32_t *key) {
    const size_t size = (2 + key[1]) * sizeof *key, mask = d->capacity / WORDS_PER_BUCKET - 1;
    for (size_t at = tn_hash_padded((const char *)key, size, 0);; at++) {
        uint32_t *bucket = &d->buckets[at & mask];
        const uint32_t *other = d->words + *bucket + d->stride;
        if (!*bucket || (other[1] == key[1] && !memcmp(other, key, size)))
            return bucket;
    }
}

static uint32_t append_state(tn_dfa *d, const uint32_t *key) {
    const uint32_t state = (uint32_t)d->used;
    memset(d->words + state, 0xff, d->stride * sizeof *key);
    memcpy(d->words + state + d->stride, key, (2 + key[1]) * sizeof *key);
    d->used += d->stride + 2 + key[1];
    return state;
}

/* Forgets all states. The cache grows too, if it must for `needed` words, or if there is room. */
static bool restart_cache(tn_dfa *d, size_t needed) {
    tn_context *cx = d->arena->cx;
    size_t capacity = tn_max(d->capacity, tn_power_of_two(idle_state(d, KIND_COUNT) + 4 * needed));
    if (cached_bytes + block_size(4 * capacity) <= tn_min(cx->memory / 16, 64 * TN_MIB))
        capacity *= 4;
    if (capacity > d->capacity) {
        uint32_t *words = tn_alloc_unzeroed(cx, block_size(capacity));
        if (!words)
            return false;
        free_cache(d);
        cached_bytes += block_size(capacity);
        d->words = words;
        d->buckets = words + capacity;
        d->capacity = capacity;
    }
    memset(d->buckets, 0, capacity / WORDS_PER_BUCKET * sizeof *d->buckets);
    memset(d->anchored_starts, 0, sizeof d->anchored_starts);
    d->used = 0;
    d->epoch++;
    for (uint32_t kind = 0; kind < KIND_COUNT; kind++)
        append_state(d, (uint32_t[]){kind, 0});
    return true;
}

/* The state that `key` describes, which has members. This may empty the cache. */
static uint32_t find_state(tn_dfa *d) {
    const size_t size = d->stride + 2 + d->key[1];
    uint32_t *bucket = bucket_of(d, d->key);
    if (!*bucket && d->used + size > d->capacity) {
        if (!restart_cache(d, size))
            return FAILED;
        bucket = bucket_of(d, d->key);
    }
    return *bucket ? *bucket : (*bucket = append_state(d, d->key));
}

/* ---- Transitions ---- */

static int compare_members(const void *a, const void *b) {
    const uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

/* Puts in `key` the states that consume a character next, from those on the stack. True if the
 * match is among them. Without a text, all assertions hold. */
static bool close_over(tn_dfa *d, uint32_t *top, const tn_bytes *text, size_t at) {
    d->round++;
    d->key[1] = 0;
    while (top > d->stack) {
        const uint32_t state = *--top;
        const tn_nfa_state s = d->nfa->states[state];
        if (d->visited[state] == d->round)
            continue;
        d->visited[state] = d->round;
        if (s.op == TN_NFA_MATCH)
            return true;
        if (s.op == TN_NFA_SPLIT)
            *top++ = s.value;
        if (s.op == TN_NFA_CONSUME)
            d->key[2 + d->key[1]++] = state;
        else if (s.op != TN_NFA_ASSERT || !text || tn_nfa_holds(d->nfa, s.value, *text, at))
            *top++ = s.next;
    }
    return false;
}

static uint32_t compute_transition(tn_dfa *d, uint32_t state, tn_bytes text, size_t at) {
    const tn_nfa *nfa = d->nfa;
    const uint32_t *own = d->words + state + d->stride;
    uint32_t *top = mempcpy(d->stack, own + 2, own[1] * sizeof *own);
    const uint32_t draining = own[0] & DRAINING;
    if (!draining && !(own[0] == AFTER_CR && tn_nfa_skips(nfa, text, at)))
        *top++ = nfa->start;
    if (close_over(d, top, &text, at))
        return MATCHED;
    const tn_character c = tn_character_at(text, at);
    uint32_t *members = d->key + 2, count = 0;
    d->round++;
    for (size_t i = 0; i < d->key[1]; i++) {
        const tn_nfa_state s = nfa->states[members[i]];
        if (d->visited[s.next] != d->round && tn_char_set_has(&nfa->sets[s.value], c, d->scratch)) {
            d->visited[s.next] = d->round;
            members[count++] = s.next;
        }
    }
    if (at == text.size || (!count && draining))
        return DEAD;
    d->key[0] = kind_of(d, text.data[at]) | draining;
    d->key[1] = count;
    if (!count)
        return idle_state(d, d->key[0]) | (d->first_byte_count ? SPECIAL : 0);
    qsort(members, count, sizeof *members, compare_members);
    return find_state(d);
}

/* Characters have the same signature only if they are in the same sets. */
static uint64_t signature_of(const tn_dfa *d, tn_character c) {
    uint64_t bits = 0;
    size_t count = 0;
    for (const tn_char_set *set = d->nfa->sets; set < d->nfa->sets + d->nfa->set_count; set++)
        if (set->code || set->literal >= 128) {
            bits = bits << 1 | tn_char_set_has(set, c, d->scratch);
            if (++count > 64)
                return (uint32_t)c.code;
        }
    return bits;
}

static uint32_t wide_column(tn_dfa *d, tn_character c) {
    if (!d->wide && !(d->wide = tn_arena_zeroed(d->arena, WIDE_SLOTS, sizeof *d->wide)))
        return UNCACHED;
    const uint32_t code = (uint32_t)c.code << 8;
    uint32_t *slot = &d->wide[(uint32_t)c.code % WIDE_SLOTS];
    if ((*slot & ~0xffU) == code)
        return *slot & 0xff;
    const uint64_t signature = signature_of(d, c);
    uint32_t column = d->ascii_end;
    while (column < d->wide_end && d->signatures[column - d->ascii_end] != signature)
        column++;
    if (column == d->stride)
        column = UNCACHED;
    else if (column == d->wide_end)
        d->signatures[d->wide_end++ - d->ascii_end] = signature;
    *slot = code | column;
    return column;
}

/* Takes the transition on the character at `*at`, or on the end of the text. */
static uint32_t step(tn_dfa *d, uint32_t state, tn_bytes text, size_t *at) {
    const tn_character c = tn_character_at(text, *at);
    const uint32_t column = *at == text.size         ? END_OF_TEXT
                            : (uint32_t)c.code < 128 ? d->columns[c.code]
                                                     : wide_column(d, c);
    uint32_t next = d->words[state + column];
    if (next == UNKNOWN) {
        const uint64_t epoch = d->epoch;
        next = compute_transition(d, state, text, *at);
        if (column != UNCACHED && d->epoch == epoch && next != FAILED)
            d->words[state + column] = next;
    }
    *at += c.bytes.size;
    return next;
}

/* ---- Searching ---- */

static size_t find_first_byte(const tn_dfa *d, tn_bytes text, size_t at) {
    for (; at < text.size; at += TN_LANES) {
        const tn_lanes bytes = tn_lanes_load(text.data + at);
        const size_t lane =
            tn_lanes_first((bytes == d->first_bytes[0]) | (bytes == d->first_bytes[1]) |
                           (bytes == d->first_bytes[2]) | (bytes < 0));
        if (lane < TN_LANES)
            return tn_min(at + lane, text.size);
    }
    return text.size;
}

static uint32_t start_state(tn_dfa *d, tn_bytes text, size_t at) {
    uint32_t kind = at ? kind_of(d, text.data[at - 1]) : AT_START;
    if (kind == AFTER_CR && d->nfa->regex->skips_within_crlf)
        kind = AFTER_LF; /* the same to assertions, but this place is not skipped */
    if (!d->nfa->is_anchored)
        return idle_state(d, kind);
    if (d->anchored_starts[kind])
        return d->anchored_starts[kind];
    memcpy(d->key, (uint32_t[]){kind | DRAINING, 1, d->nfa->start}, 3 * sizeof *d->key);
    const uint32_t state = find_state(d);
    d->anchored_starts[kind] = state == FAILED ? 0 : state;
    return state;
}

typedef struct {
    uint32_t state;
    size_t at, last_idle;
    uint64_t epoch;
} cursor;

/* Passes eight bytes at a time while they keep the state. Unlike transitions, those loads need not
 * wait for each other. */
static size_t skip_loop(const tn_dfa *d, uint32_t state, const uint8_t *bytes, size_t at,
                        size_t end) {
    const uint32_t *row = d->words + state;
    for (; at + 8 <= end; at += 8) {
        uint32_t changes = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++)
            changes |= row[d->columns[bytes[at + i]]] ^ state;
        if (changes)
            break;
    }
    return at;
}

/* Runs until there is an outcome, or the cursor has come to `stop`, which may be past the text. */
static void advance(tn_dfa *d, tn_bytes text, cursor *c, size_t stop) {
    const uint8_t *bytes = (const uint8_t *)text.data;
    const uint32_t idle_end = idle_state(d, KIND_COUNT);
    const size_t end = tn_min(stop, text.size);
    uint32_t state = c->state;
    size_t at = c->at, last_idle = c->last_idle;
    while (state < FAILED && at < stop) {
        if (state & SPECIAL) {
            at = find_first_byte(d, text, at);
            state = idle_state(d, kind_of(d, text.data[at - 1]));
        } else if (at + STRETCH / 2 <= end) {
            at = skip_loop(d, state, bytes, at, text.size);
        }
        const uint32_t *words = d->words;
        uint32_t next = UNKNOWN;
        for (;; state = next, at++) {
            last_idle = state < idle_end ? at : last_idle;
            if (at >= end || (next = words[state + (size_t)d->columns[bytes[at]]]) & SPECIAL)
                break;
        }
        if (at < stop) {
            next = at < end ? next : words[state + END_OF_TEXT];
            state = next == UNKNOWN ? step(d, state, text, &at) : (at++, next);
        }
    }
    *c = (cursor){state, at, last_idle, d->epoch};
}

/* Whether all the matches that have begun before the cursor fail. */
static bool drains(tn_dfa *d, tn_bytes text, cursor c) {
    const uint32_t *own = d->words + c.state + d->stride;
    memcpy(d->key, own, (2 + own[1]) * sizeof *own);
    d->key[0] |= DRAINING;
    c.state = find_state(d);
    advance(d, text, &c, SIZE_MAX);
    return c.state == DEAD;
}

/* No match starts before the last idle state. Some patterns are never idle on prose, so a state
 * from shortly before the end of the match is tried too. */
int tn_dfa_search(tn_dfa *d, tn_bytes text, size_t from, size_t *start) {
    cursor c = {start_state(d, text, from), from, from, d->epoch}, latest = c, earlier = c;
    while (c.state < FAILED) {
        earlier = latest;
        latest = c;
        advance(d, text, &c, c.at + STRETCH);
    }
    if (c.state == MATCHED && start) {
        const bool may_drain =
            earlier.at > c.last_idle && !(earlier.state & SPECIAL) && earlier.epoch == d->epoch;
        *start = may_drain && drains(d, text, earlier) ? earlier.at : c.last_idle;
        *start -= *start > from && tn_nfa_skips(d->nfa, text, *start);
    }
    return c.state == FAILED ? PCRE2_ERROR_NOMEMORY : c.state == MATCHED;
}

/* ---- Setting up ---- */

/* Splits each column of ASCII into the members of a set and the rest. */
static void refine_columns(tn_dfa *d, const uint64_t members[2]) {
    uint8_t renumbered[2][256] = {0};
    d->ascii_end = FIRST_COLUMN;
    for (size_t c = 0; c < 128; c++) {
        uint8_t *column = &renumbered[members[c / 64] >> c % 64 & 1][d->columns[c]];
        if (!*column)
            *column = (uint8_t)d->ascii_end++;
        d->columns[c] = *column;
    }
}

static void choose_columns(tn_dfa *d) {
    const tn_nfa *nfa = d->nfa;
    size_t wide_sets = 0;
    refine_columns(d, (uint64_t[]){0, 0});
    for (const tn_char_set *set = nfa->sets; set < nfa->sets + nfa->set_count; set++) {
        refine_columns(d, set->ascii);
        wide_sets += set->literal < 0 || set->literal >= 128;
    }
    for (uint32_t kind = AFTER_WORD; kind < AT_START; kind++) {
        uint64_t members[2] = {0};
        for (size_t c = 0; c < 128; c++)
            members[c / 64] |= (uint64_t)(kind_of(d, (char)c) == kind) << c % 64;
        refine_columns(d, members);
    }
    if (nfa->assertions & 1U << TN_AT_LAST_LINE_END) /* it looks past the next character */
        d->columns['\n'] = d->columns['\r'] = UNCACHED;
    d->wide_end = d->ascii_end;
    d->stride = d->ascii_end + (uint32_t)tn_min(4 + 2 * wide_sets, MOST_WIDE_COLUMNS);
}

static void choose_first_bytes(tn_dfa *d) {
    d->stack[0] = d->nfa->start;
    if (close_over(d, d->stack + 1, NULL, 0))
        return;
    uint64_t first[2] = {0};
    for (size_t i = 0; i < d->key[1]; i++)
        for (size_t half = 0; half < 2; half++)
            first[half] |= d->nfa->sets[d->nfa->states[d->key[2 + i]].value].ascii[half];
    if (__builtin_popcountll(first[0]) + __builtin_popcountll(first[1]) > MOST_FIRST_BYTES)
        return;
    memset(d->first_bytes, -1, sizeof d->first_bytes);
    for (size_t c = 0; c < 128; c++)
        if (first[c / 64] >> c % 64 & 1)
            d->first_bytes[d->first_byte_count++] = (int8_t)c;
}

static tn_status init(tn_dfa *d) {
    const tn_nfa *nfa = d->nfa;
    TN_NEW(d->key, d->arena, nfa->consumer_count + 3);
    TN_NEW(d->stack, d->arena, nfa->count + 2);
    TN_NEW(d->visited, d->arena, nfa->count);
    TN_TRY(tn_arena_defer(d->arena, free_cache, d));
    d->tells_words = nfa->assertions & (1U << TN_AT_WORD_EDGE | 1U << TN_AT_NO_WORD_EDGE);
    d->tells_lines = nfa->assertions & (1U << TN_AT_LINE_START | 1U << TN_AT_LINE_END) ||
                     nfa->regex->skips_within_crlf;
    choose_columns(d);
    choose_first_bytes(d);
    d->scratch = tn_char_set_scratch(d->arena);
    return d->scratch && restart_cache(d, 8 * (size_t)d->stride) ? TN_OK : TN_FAILED;
}

tn_dfa *tn_dfa_new(tn_arena *arena, const tn_nfa *nfa) {
    tn_dfa *d = tn_arena_alloc(arena, sizeof *d);
    if (d)
        *d = (tn_dfa){.nfa = nfa, .arena = arena};
    return d && init(d) == TN_OK ? d : NULL;
}
