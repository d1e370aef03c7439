/* Seeded random patterns and texts, beside PCRE2's interpreter. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "../fuzz/support/regex_model.h"
#include "arena_fixture.h"
#include "base/buffer.h"

static unsigned seed;

static size_t below(size_t bound) {
    return (size_t)rand_r(&seed) % bound;
}

#define PUT_ANY(out, choices) tn_buffer_printf(out, "%s", (choices)[below(TN_COUNT(choices))])

static void put_pattern(tn_buffer *out, size_t depth, bool is_java) {
    static const char *const atoms[] = {
        "a",   "a",     "a",    "b",    "b",       "c",       "ab",           "B",    "é",
        "É",   "k",     ".",    "\\w",  "\\W",     "\\s",     "\\d",          "[ab]", "[^a]",
        "\\n", "\\x61", "[]a]", "\\pL", "\\p{Lu}", "[à-ü語]", "[[:alpha:]_]", "\\.",  "\\Qa.\\E"};
    static const char *const fixed[] = {"^",   "$",    "\\b",  "\\B",  "\\A",  "\\z",
                                        "\\Z", "(?i)", "(?m)", "(?s)", "(?-i)"};
    static const char *const groups[] = {"(", "(", "(?:", "(?i:", "(?m:"};
    static const char *const repeats[] = {"*",  "*",   "+",    "?",     "*?",    "+?",
                                          "??", "{2}", "{2,}", "{0,2}", "{1,3}?"};
    for (size_t branches = below(3) ? 1 : 2 + below(4); branches--;) {
        for (size_t items = below(4) + !depth; items--;) {
            const size_t kind = below(12);
            if (kind == 0) {
                PUT_ANY(out, fixed);
                continue;
            }
            if (kind == 1 && is_java) {
                tn_buffer_printf(out, "[a-k&&[^b]]");
            } else if (kind < 5 && depth < 3) {
                PUT_ANY(out, groups);
                put_pattern(out, depth + 1, is_java);
                tn_buffer_put(out, ')');
            } else {
                PUT_ANY(out, atoms);
            }
            if (below(5) < 2)
                PUT_ANY(out, repeats);
        }
        if (branches)
            tn_buffer_put(out, '|');
    }
}

/* Some texts start with a long run, so that a match is out of the reach of bounded backtracking. */
static void put_text(tn_buffer *out) {
    static const char *const pieces[] = {"a", "a", "a",  "b",  "b", "c", "B",  "é",   "É",
                                         "K", " ", "\n", "\r", "1", ".", "語", "\r\n"};
    static const char *const fillers[] = {"--", "cc", "  ", "c ", "ac", "\r\n"};
    const char *filler = fillers[below(TN_COUNT(fillers))];
    for (size_t count = below(6) ? 0 : 180 + below(200); count--;)
        tn_buffer_put(out, filler[count % 2]);
    for (size_t count = below(12); count--;)
        PUT_ANY(out, pieces);
}

static void check_pattern(tn_bytes pattern, unsigned flags, tn_buffer *buffer) {
    regex_engines engines = {0};
    if (!open_engines(&engines, &arena, pattern, flags))
        fail_msg("no automaton for %.*s", TN_SPLAT(pattern));
    for (size_t i = 0; i < 12; i++) {
        buffer->size = 0;
        put_text(buffer);
        const tn_bytes text = {tn_arena_copy(&arena, tn_buffer_view(buffer)), buffer->size};
        size_t from = below(3) ? 0 : below(text.size + 1);
        while ((text.data[from] & 0xc0) == 0x80)
            from++;
        /* There the JIT's answer depends on which places its shortcuts pass over. */
        const bool is_erratic =
            flags & TN_REGEX_JAVA && strstr(text.data, "\r\n") &&
            (engines.regex->skips_within_crlf || memmem(pattern.data, pattern.size, ".*", 2));
        const bool is_nonempty = !(flags & TN_REGEX_JAVA) && !below(3);
        const char *engine = differing_engine(&engines, text, from, is_nonempty, !is_erratic);
        if (engine)
            fail_msg("the %s differs on %.*s with flags %u, from %zu of '%s'", engine,
                     TN_SPLAT(pattern), flags, from, text.data);
    }
}

static void the_automata_find_what_backtracking_finds(void **state) {
    (void)state;
    const char *rounds = getenv("TENON_TEST_ROUNDS");
    tn_buffer pattern = {.cx = &cx}, text = {.cx = &cx};
    for (unsigned i = 0; i < 1500 * (rounds ? strtoul(rounds, NULL, 10) : 1); i++) {
        seed = i;
        const unsigned flags = below(2) * TN_REGEX_JAVA | (below(3) ? 0 : below(TN_REGEX_JAVA));
        pattern.size = 0;
        put_pattern(&pattern, 0, flags & TN_REGEX_JAVA);
        check_pattern(tn_buffer_view(&pattern), flags, &text);
        tn_arena_reset(&arena);
    }
    tn_buffer_release(&pattern);
    tn_buffer_release(&text);
}

/* The pattern has a million states, so the cache is emptied many times. */
static void a_full_cache_changes_no_answer(void **state) {
    (void)state;
    enum { SIZE = 100000, DISTANCE = 20 };
    const tn_regex *r = tn_regex_compile(&arena, tn_bytes_of("a[ab]{19}$"), TN_REGEX_REUSED);
    tn_dfa *dfa = tn_dfa_new(&arena, r->nfa);
    char *text = tn_arena_alloc(&arena, SIZE);
    for (size_t i = 0; i < SIZE; i++)
        text[i] = "ab"[below(1000) < 500];
    for (size_t i = 0; i < 2; i++) {
        text[SIZE - DISTANCE] = "ba"[i];
        assert_int_equal(tn_dfa_search(dfa, (tn_bytes){text, SIZE}, 0, NULL), i);
    }
    assert_true(cx.allocated < cx.memory / 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_automata_find_what_backtracking_finds, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_full_cache_changes_no_answer, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
