/* Compiles patterns, and chooses among backtracking and the automata for each search. */
#include "data/regex.h"

#include "base/unicode.h"
#include "data/java_pattern.h"
#include "data/regex/automata.h"

enum {
    MOST_STEPS = 10 * 1000 * 1000, /* for a pattern that is not regular */
    MOST_STARTS = 256,             /* places at which one bounded attempt may start a match */
    MOST_RESCANS = 4096,           /* steps, if each may scan the rest of the text */
    MOST_BRANCHES = 48,
    PENALTY = 64, /* searches that skip backtracking, after it has run out of steps */
    UNDECIDED = 2,
};

typedef struct tn_matcher_pool {
    pthread_mutex_t lock;
    tn_matcher *idle;
} matcher_pool;

struct tn_matcher {
    tn_arena arena;
    matcher_pool *pool; /* may be NULL */
    tn_matcher *next_idle;
    pcre2_general_context *memory;
    pcre2_match_context *limits;
    pcre2_match_data *found;
    size_t *offsets;
    uint32_t offset_pairs;

    const tn_regex *regex; /* that the rest is for */
    tn_arena automata;
    bool has_sought_nfa;
    const tn_nfa *nfa;
    tn_dfa *dfa;
    tn_pike_vm *vm;
    size_t penalty;
};

static void *allocate(size_t size, void *arena) {
    return tn_arena_alloc(arena, size);
}

static void leave_to_arena(void *memory, void *arena) {
    (void)memory, (void)arena;
}

pcre2_general_context *tn_regex_memory(tn_arena *arena) {
    return pcre2_general_context_create(allocate, leave_to_arena, arena);
}

pcre2_match_context *tn_regex_limits(tn_context *cx, pcre2_general_context *memory) {
    pcre2_match_context *limits = pcre2_match_context_create(memory);
    if (limits) {
        pcre2_set_match_limit(limits, MOST_STEPS);
        pcre2_set_heap_limit(limits, (uint32_t)(tn_record_limit(cx) / TN_KIB));
    }
    return limits;
}

tn_shown tn_regex_show_error(int code) {
    tn_shown shown = {""};
    pcre2_get_error_message(code, (PCRE2_UCHAR *)shown.text, sizeof shown.text);
    return shown;
}

/* ---- Compiling ---- */

pcre2_code *tn_regex_compile_part(const tn_regex *regex, tn_arena *arena, tn_bytes source,
                                  uint32_t options, int *error) {
    pcre2_general_context *memory = tn_regex_memory(arena);
    pcre2_compile_context *context = memory ? pcre2_compile_context_create(memory) : NULL;
    if (!context)
        return NULL;
    pcre2_set_newline(context, regex->newline);
    if (regex->options & PCRE2_MATCH_INVALID_UTF)
        pcre2_set_compile_extra_options(context, PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
    size_t at;
    return pcre2_compile((PCRE2_SPTR)source.data, source.size, options, error, &at, context);
}

static void free_matcher(tn_matcher *m) {
    tn_arena_release(&m->automata);
    tn_arena_release(&m->arena);
    tn_free(m->arena.cx, m, sizeof *m);
}

static void release_reused(void *object) {
    tn_regex *r = object;
    for (tn_matcher *m; (m = r->matchers->idle);) {
        r->matchers->idle = m->next_idle;
        free_matcher(m);
    }
    pthread_mutex_destroy(&r->matchers->lock);
    pcre2_code_free(r->code); /* its machine code is not in the arena */
}

static uint32_t info(const tn_regex *r, uint32_t what) {
    uint32_t value = 0;
    pcre2_pattern_info(r->code, what, &value);
    return value;
}

/* Java may start a match between CR and LF. PCRE2 is sure to only if the pattern names one of them,
 * but then finds an empty line there too, so patterns that look for lines are left as they are. */
static tn_status allow_start_within_crlf(tn_regex *r, tn_arena *arena) {
    static const char no_cr[] = "\\E\\r{0}";
    if (!r->skips_within_crlf || !r->nfa ||
        r->nfa->assertions & (1U << TN_AT_LINE_START | 1U << TN_AT_LINE_END))
        return TN_OK;
    char *source;
    TN_NEW(source, arena, r->pattern.size + sizeof no_cr);
    memcpy(mempcpy(source, r->pattern.data, r->pattern.size), no_cr, sizeof no_cr);
    pcre2_code *code = tn_regex_compile_part(
        r, arena, (tn_bytes){source, r->pattern.size + strlen(no_cr)}, r->options, &(int){0});
    r->code = code ? code : r->code;
    r->skips_within_crlf = !info(r, PCRE2_INFO_HASCRORLF);
    return TN_OK;
}

static tn_status prepare_for_reuse(tn_regex *r, tn_arena *arena) {
    TN_NEW(r->matchers, arena, 1);
    pthread_mutex_init(&r->matchers->lock, NULL);
    TN_TRY(tn_arena_defer(arena, release_reused, r));
    r->nfa = tn_nfa_new(arena, r);
    TN_TRY(allow_start_within_crlf(r, arena));
    r->has_jit = r->code && !(r->nfa && r->has_many_branches) &&
                 pcre2_jit_compile(r->code, PCRE2_JIT_COMPLETE) == 0;
    return TN_OK;
}

static tn_status compile(tn_regex *r, tn_arena *arena, tn_bytes pattern, unsigned flags) {
    tn_buffer source = {.cx = arena->cx};
    if (flags & TN_REGEX_JAVA) {
        tn_regex_from_java(pattern, &source);
        pattern = tn_buffer_view(&source);
    }
    r->pattern = (tn_bytes){tn_arena_copy(arena, pattern), pattern.size};
    tn_buffer_release(&source);
    TN_TRY(tn_check(arena->cx));
    size_t branches = 0;
    for (size_t i = 0; i < pattern.size; i++)
        branches += r->pattern.data[i] == '|';
    r->has_many_branches = branches > MOST_BRANCHES;
    r->code = tn_regex_compile_part(r, arena, r->pattern, r->options, &r->error);
    TN_TRY(tn_check(arena->cx));
    if (r->code) {
        r->error = 0;
        r->group_count = info(r, PCRE2_INFO_CAPTURECOUNT);
        const uint32_t required = info(r, PCRE2_INFO_LASTCODEUNIT);
        r->required = required < 128 ? (char)required : '\0';
        r->is_anchored = info(r, PCRE2_INFO_ALLOPTIONS) & PCRE2_ANCHORED;
        r->skips_within_crlf = r->newline != PCRE2_NEWLINE_LF && !info(r, PCRE2_INFO_HASCRORLF);
    }
    if (flags & TN_REGEX_REUSED && (r->code || r->error == PCRE2_ERROR_PATTERN_TOO_LARGE))
        TN_TRY(prepare_for_reuse(r, arena));
    if (!r->code && r->nfa) {
        r->error = 0;
        r->group_count = r->nfa->group_count;
    }
    return tn_check(arena->cx);
}

const tn_regex *tn_regex_compile(tn_arena *arena, tn_bytes pattern, unsigned flags) {
    tn_regex *r = tn_arena_alloc(arena, sizeof *r);
    if (!r)
        return NULL;
    const bool is_java = flags & TN_REGEX_JAVA;
    *r = (tn_regex){.cx = arena->cx,
                    .newline = is_java && !(flags & TN_REGEX_ONLY_LF) ? PCRE2_NEWLINE_ANYCRLF
                                                                      : PCRE2_NEWLINE_LF,
                    .options = PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | PCRE2_USE_OFFSET_LIMIT |
                               (is_java ? PCRE2_MATCH_INVALID_UTF : PCRE2_DOLLAR_ENDONLY) |
                               (flags & TN_REGEX_CASELESS ? PCRE2_CASELESS : 0) |
                               (flags & TN_REGEX_DOTALL ? PCRE2_DOTALL : 0) |
                               (flags & TN_REGEX_WHOLE ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0)};
    return compile(r, arena, pattern, flags) == TN_OK ? r : NULL;
}

int tn_regex_group_named(const tn_regex *regex, const char *name) {
    return regex->code ? pcre2_substring_number_from_name(regex->code, (PCRE2_SPTR)name) : -1;
}

/* ---- Matchers ---- */

static tn_matcher *new_matcher(tn_context *cx, matcher_pool *pool) {
    tn_matcher *m = tn_alloc(cx, sizeof *m);
    if (!m)
        return NULL;
    m->pool = pool;
    tn_arena_init(&m->arena, cx);
    tn_arena_init(&m->automata, cx);
    m->memory = tn_regex_memory(&m->arena);
    m->limits = m->memory ? tn_regex_limits(cx, m->memory) : NULL;
    if (m->limits)
        return m;
    free_matcher(m);
    return NULL;
}

tn_matcher *tn_matcher_open(tn_context *cx, const tn_regex *regex) {
    matcher_pool *pool = regex ? regex->matchers : NULL;
    if (!pool)
        return new_matcher(cx, NULL);
    pthread_mutex_lock(&pool->lock);
    tn_matcher *m = pool->idle;
    if (m)
        pool->idle = m->next_idle;
    pthread_mutex_unlock(&pool->lock);
    return m ? m : new_matcher(regex->cx, pool);
}

/* One whose backtracking took much memory is not kept. */
void tn_matcher_close(tn_matcher *m) {
    if (!m->pool || m->arena.held > 64 * TN_KIB) {
        free_matcher(m);
        return;
    }
    pthread_mutex_lock(&m->pool->lock);
    m->next_idle = m->pool->idle;
    m->pool->idle = m;
    pthread_mutex_unlock(&m->pool->lock);
}

const size_t *tn_matcher_offsets(const tn_matcher *m) {
    return m->offsets;
}

static bool change_pattern(tn_matcher *m, const tn_regex *r) {
    if (m->offset_pairs <= r->group_count) {
        m->offset_pairs = 0;
        if (!(m->found = pcre2_match_data_create(r->group_count + 1, m->memory)))
            return false;
        m->offset_pairs = r->group_count + 1;
        m->offsets = pcre2_get_ovector_pointer(m->found);
    }
    tn_arena_reset(&m->automata);
    m->regex = r;
    m->has_sought_nfa = r->matchers != NULL;
    m->nfa = r->nfa;
    m->dfa = NULL;
    m->vm = NULL;
    m->penalty = 0;
    return true;
}

/* ---- Searching ---- */

static int backtrack(tn_matcher *m, tn_bytes text, size_t from, tn_search search, size_t steps,
                     size_t last_start) {
    const tn_regex *r = m->regex;
    const PCRE2_SPTR subject = (PCRE2_SPTR)text.data;
    const uint32_t options = (search == TN_SEARCH_NONEMPTY ? PCRE2_NOTEMPTY_ATSTART : 0) |
                             (r->options & PCRE2_MATCH_INVALID_UTF ? 0 : PCRE2_NO_UTF_CHECK);
    pcre2_set_match_limit(m->limits, (uint32_t)tn_min(steps, UINT32_MAX));
    pcre2_set_offset_limit(m->limits, last_start);
    int outcome = PCRE2_ERROR_JIT_STACKLIMIT;
    if (r->has_jit)
        outcome = pcre2_jit_match(r->code, subject, text.size, from, options, m->found, m->limits);
    if (outcome == PCRE2_ERROR_JIT_STACKLIMIT && !(r->has_jit && m->nfa))
        outcome = pcre2_match(r->code, subject, text.size, from, options | PCRE2_NO_JIT, m->found,
                              m->limits);
    return outcome == PCRE2_ERROR_NOMATCH ? 0 : outcome < 0 ? outcome : 1;
}

/* PCRE2 counts its steps anew at each starting place, and does not count a scan over repeated
 * characters. With both bounded, an attempt takes linear time. */
static int try_backtracking(tn_matcher *m, tn_bytes text, size_t from, tn_search search) {
    const tn_regex *r = m->regex;
    if (!r->code || r->has_many_branches)
        return UNDECIDED;
    if (m->penalty) {
        m->penalty--;
        return UNDECIDED;
    }
    const size_t size = text.size - from;
    const bool tries_all = size <= MOST_STARTS || r->is_anchored || (m->nfa && m->nfa->is_simple);
    const size_t steps =
        tn_min(128 + 2 * size, m->nfa && !m->nfa->may_rescan ? SIZE_MAX : MOST_RESCANS);
    const int outcome =
        backtrack(m, text, from, search, steps, tries_all ? PCRE2_UNSET : from + MOST_STARTS);
    if (outcome < 0)
        m->penalty = PENALTY;
    return outcome < 0 || (!outcome && !tries_all) ? UNDECIDED : outcome;
}

/* A text that has had one match is likely to have the next close by. */
static bool should_backtrack_first(const tn_matcher *m, size_t size, size_t from,
                                   tn_search search) {
    if (m->nfa && m->nfa->is_simple)
        return true;
    if (m->has_sought_nfa && (!m->nfa || search == TN_SEARCH_ANY))
        return false;
    return from || size <= MOST_STARTS || m->regex->is_anchored;
}

static bool lacks_required_byte(const tn_regex *r, tn_bytes text) {
    return r->required && !memchr(text.data, r->required, text.size) &&
           !(r->required >= 'A' && memchr(text.data, r->required ^ ' ', text.size));
}

/* The DFA tells whether there is a match, and a place before which none starts. */
static int run_automata(tn_matcher *m, tn_bytes text, size_t from, tn_search search,
                        bool has_backtracked) {
    if (!from && lacks_required_byte(m->regex, text))
        return 0;
    if (!m->dfa && !(m->dfa = tn_dfa_new(&m->automata, m->nfa)))
        return PCRE2_ERROR_NOMEMORY;
    size_t start = from;
    int outcome = tn_dfa_search(m->dfa, text, from, search == TN_SEARCH_ANY ? NULL : &start);
    if (outcome <= 0 || search == TN_SEARCH_ANY)
        return outcome;
    if (start > from)
        search = TN_SEARCH_FIRST;
    if ((start > from || !has_backtracked) &&
        (outcome = try_backtracking(m, text, start, search)) != UNDECIDED)
        return outcome;
    if (!m->vm && !(m->vm = tn_pike_vm_new(&m->automata, m->nfa)))
        return PCRE2_ERROR_NOMEMORY;
    return tn_pike_vm_search(m->vm, text, start, search == TN_SEARCH_NONEMPTY, m->offsets);
}

int tn_matcher_find(tn_matcher *m, const tn_regex *r, tn_bytes text, size_t from,
                    tn_search search) {
    if (m->regex != r && !change_pattern(m, r))
        return PCRE2_ERROR_NOMEMORY;
    if (!from && !(r->options & PCRE2_MATCH_INVALID_UTF) && !tn_is_ascii_padded(text) &&
        tn_utf8_prefix(text) < text.size)
        return PCRE2_ERROR_UTF8_ERR1;
    const bool backtracks = should_backtrack_first(m, text.size, from, search);
    const int outcome = backtracks ? try_backtracking(m, text, from, search) : UNDECIDED;
    if (outcome != UNDECIDED)
        return outcome;
    if (!m->has_sought_nfa)
        m->nfa = tn_nfa_new(&m->automata, r);
    m->has_sought_nfa = true;
    return m->nfa ? run_automata(m, text, from, search, backtracks)
                  : backtrack(m, text, from, search, MOST_STEPS, PCRE2_UNSET);
}
