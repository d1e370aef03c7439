/* Regular expressions in PCRE2's syntax, on UTF-8.
 *
 * A search takes linear time if the pattern is regular: it has no back-reference, look-around,
 * atomic group or the like. PCRE2's JIT is the fastest on ordinary text, so it runs first, but with
 * a bound on its starting places and steps. Automata do the rest; see regex/automata.h. Any other
 * pattern is left to PCRE2, and a search fails after ten million steps. */
#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/arena.h"
#include "base/bytes.h"
#include "base/text.h"

enum {
    TN_REGEX_CASELESS = 1,
    TN_REGEX_DOTALL = 2,
    TN_REGEX_WHOLE = 4,   /* only the whole text can match */
    TN_REGEX_JAVA = 8,    /* java.util.regex; the text need not be UTF-8 */
    TN_REGEX_REUSED = 16, /* it will see much text, and so is worth compiling to machine code */
    TN_REGEX_ONLY_LF = 32 /* a carriage return ends no line, even in Java's syntax */
};

typedef struct tn_regex {
    int error; /* not 0 if the pattern is not valid; see tn_regex_show_error */
    uint32_t group_count;

    tn_context *cx;
    tn_bytes pattern;          /* in PCRE2's syntax */
    uint32_t options, newline; /* PCRE2's */
    pcre2_code *code;          /* NULL if the pattern is too large for PCRE2 */
    bool has_jit, is_anchored;
    char required;                    /* if not 0, each match has this byte, or its other case */
    bool has_many_branches;           /* too many to try in turn */
    bool skips_within_crlf;           /* PCRE2 starts no match between CR and LF */
    const struct tn_nfa *nfa;         /* of a reused pattern that is regular */
    struct tn_matcher_pool *matchers; /* of a reused pattern */
} tn_regex;

/* Gives NULL if the arena fails. Any thread may use the result. */
const tn_regex *tn_regex_compile(tn_arena *arena, tn_bytes pattern, unsigned flags);

/* The number of a named group, or a negative one. */
int tn_regex_group_named(const tn_regex *regex, const char *name);

tn_shown tn_regex_show_error(int code);

/* One thread's state for searches. It serves any pattern, and caches automata for the latest. */
typedef struct tn_matcher tn_matcher;

/* If `regex` is a reused one, this takes a matcher from its pool, which must serve only that
 * pattern. `regex` may be NULL. Gives NULL with the failure recorded. */
tn_matcher *tn_matcher_open(tn_context *cx, const tn_regex *regex);
void tn_matcher_close(tn_matcher *matcher);

typedef enum tn_search {
    TN_SEARCH_FIRST,    /* the leftmost match */
    TN_SEARCH_NONEMPTY, /* the same, but an empty match at `from` does not count */
    TN_SEARCH_ANY,      /* only whether there is a match; no offsets are set */
} tn_search;

/* Searches padded text from an offset. Gives 1 for a match, 0 for none, or PCRE2's negative error.
 * Unless the pattern is Java's, a first search from 0 checks that the text is UTF-8. */
int tn_matcher_find(tn_matcher *matcher, const tn_regex *regex, tn_bytes text, size_t from,
                    tn_search search);

/* The start and end of the last match, and then of each group, or PCRE2_UNSET. */
const size_t *tn_matcher_offsets(const tn_matcher *matcher);

/* For direct calls of PCRE2. These give NULL if the arena fails. */
pcre2_general_context *tn_regex_memory(tn_arena *arena);
pcre2_match_context *tn_regex_limits(tn_context *cx, pcre2_general_context *memory);
