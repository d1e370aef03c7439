/* Compares each engine of regular expressions with PCRE2's interpreter. */
#pragma once

#include "base/buffer.h"
#include "data/regex/automata.h"

typedef struct {
    const tn_regex *regex;
    pcre2_code *model;
    pcre2_match_data *found;
    pcre2_match_context *limits;
    tn_matcher *matcher;
    tn_dfa *dfa;
    tn_pike_vm *vm;
    size_t *offsets;
} regex_engines;

static void close_matcher(void *matcher) {
    tn_matcher_close(matcher);
}

/* False if the pattern is not valid, or not regular. The model runs without PCRE2's shortcuts. */
static bool open_engines(regex_engines *e, tn_arena *arena, tn_bytes pattern, unsigned flags) {
    const tn_regex *r = e->regex = tn_regex_compile(arena, pattern, flags | TN_REGEX_REUSED);
    if (!r || !r->code || !r->nfa)
        return false;
    pcre2_general_context *memory = tn_regex_memory(arena);
    const char *suffix = r->skips_within_crlf ? "" : "\\E\\r{0}"; /* see allow_start_within_crlf */
    tn_buffer source = {.cx = arena->cx};
    tn_buffer_append(&source, r->pattern.data, r->pattern.size);
    tn_buffer_append(&source, suffix, strlen(suffix));
    e->model = tn_regex_compile_part(r, arena, tn_buffer_view(&source),
                                     r->options | PCRE2_NO_START_OPTIMIZE | PCRE2_NO_AUTO_POSSESS,
                                     &(int){0});
    tn_buffer_release(&source);
    e->found = pcre2_match_data_create(r->group_count + 1, memory);
    e->limits = tn_regex_limits(arena->cx, memory);
    pcre2_set_match_limit(e->limits, 20000);
    e->matcher = tn_matcher_open(arena->cx, r);
    e->dfa = tn_dfa_new(arena, r->nfa);
    e->vm = tn_pike_vm_new(arena, r->nfa);
    e->offsets = tn_arena_zeroed(arena, r->group_count + 1, 2 * sizeof *e->offsets);
    return tn_arena_defer(arena, close_matcher, e->matcher) == TN_OK;
}

/* The name of an engine that differs from the model on this padded text, or NULL. */
static const char *differing_engine(regex_engines *e, tn_bytes text, size_t from, bool is_nonempty,
                                    bool tries_jit) {
    const int outcome = pcre2_match(e->model, (PCRE2_SPTR)text.data, text.size, from,
                                    is_nonempty ? PCRE2_NOTEMPTY_ATSTART : 0, e->found, e->limits);
    const bool is_found = outcome > 0;
    const size_t *wanted = pcre2_get_ovector_pointer(e->found);
    const size_t size = is_found ? 2 * sizeof *wanted * (e->regex->group_count + 1) : 0;
    size_t start = from;
    const int by_dfa = tn_dfa_search(e->dfa, text, from, &start);
    const bool by_vm = tn_pike_vm_search(e->vm, text, from, is_nonempty, e->offsets);
    if (!is_found && outcome != PCRE2_ERROR_NOMATCH)
        return NULL;
    if (is_found ? by_dfa != 1 || start > wanted[0] : by_dfa && !is_nonempty)
        return "DFA";
    if (by_vm != is_found || memcmp(e->offsets, wanted, size) != 0)
        return "Pike VM";
    const tn_search search = is_nonempty ? TN_SEARCH_NONEMPTY : TN_SEARCH_FIRST;
    if (tries_jit && (tn_matcher_find(e->matcher, e->regex, text, from, search) != is_found ||
                      memcmp(tn_matcher_offsets(e->matcher), wanted, size) != 0))
        return "matcher";
    return NULL;
}
