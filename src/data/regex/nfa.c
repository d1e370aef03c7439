/* Thompson's construction, from the end of the pattern to its start.
 *
 * A backtracker leaves a loop after an iteration that consumed nothing. To do the same, each part
 * is built with two continuations: one for when text has been consumed since the iteration began,
 * and one for when none has. They differ only inside a loop whose body can match empty text. */
#include "data/regex/automata.h"

enum { LONG_REPEAT = 16, FEW_BRANCHES = 4, LONGEST_SHARED_PREFIX = 32 };

typedef tn_regex_node node;

typedef struct {
    uint32_t consumed, empty;
} exits;

typedef struct {
    tn_nfa *nfa;
    tn_arena *scratch;
    size_t work_left; /* 0 once the automaton is too large, or the arena has failed */
} builder;

static bool spend(builder *b) {
    b->work_left -= b->work_left > 0;
    return b->work_left;
}

static uint32_t add(builder *b, tn_nfa_op op, uint32_t value, uint32_t next) {
    tn_nfa *nfa = b->nfa;
    tn_nfa_state *grown =
        spend(b) ? tn_arena_grow(b->scratch, nfa->states, nfa->count, sizeof *grown) : NULL;
    if (!grown)
        return (uint32_t)(b->work_left = 0);
    nfa->states = grown;
    grown[nfa->count] = (tn_nfa_state){op, value, next};
    nfa->consumer_count += op == TN_NFA_CONSUME;
    nfa->assertions |= op == TN_NFA_ASSERT ? 1U << value : 0;
    return nfa->count++;
}

static uint32_t either(builder *b, uint32_t preferred, uint32_t other) {
    return add(b, TN_NFA_SPLIT, other, preferred);
}

static uint32_t optional(builder *b, const node *repeat, uint32_t body, uint32_t exit) {
    return repeat->is_lazy ? either(b, exit, body) : either(b, body, exit);
}

static uint32_t build(builder *b, const node *n, exits to);

/* The exits of whatever stands before `n`. */
static exits prepend(builder *b, const node *n, exits to) {
    const uint32_t entry = build(b, n, (exits){to.consumed, to.consumed});
    return (exits){entry, n->is_nullable && to.empty != to.consumed ? build(b, n, to) : entry};
}

static uint32_t build_sequence(builder *b, const node *sequence, size_t first, exits to) {
    for (size_t i = sequence->count; i > first + 1; i--)
        to = prepend(b, &sequence->items[i - 1], to);
    return first < sequence->count ? build(b, &sequence->items[first], to) : to.empty;
}

/* The set at that place of a branch, if it is a literal that overlaps no other of its options. */
static const tn_char_set *literal_at(const builder *b, const node *branch, size_t at) {
    if (at >= tn_min(branch->count, LONGEST_SHARED_PREFIX) || branch->items[at].kind != TN_NODE_SET)
        return NULL;
    const tn_char_set *set = &b->nfa->sets[branch->items[at].value];
    return set->literal >= 0 && (set->literal < 128 || !set->code) ? set : NULL;
}

/* Moves to the end the branches that share the last one's literal, and gives their count. Only
 * branches with other literals are passed, so no match changes. */
static size_t gather_alike(const builder *b, node *branches, size_t count, size_t at) {
    const tn_char_set *own = literal_at(b, &branches[count - 1], at);
    size_t alike = 1;
    for (size_t i = count - 1; own && i--;) {
        const tn_char_set *other = literal_at(b, &branches[i], at);
        if (!other || other->options != own->options)
            break;
        if (other == own) {
            const node moved = branches[i];
            alike++;
            memmove(&branches[i], &branches[i + 1], (count - alike - i) * sizeof moved);
            branches[count - alike] = moved;
        }
    }
    return alike;
}

/* Branches share their literal prefixes, as in a trie. Their first `at` items are built already. */
static uint32_t build_choice(builder *b, node *branches, size_t count, size_t at, exits to) {
    uint32_t entry = 0;
    for (size_t left = count; left && b->work_left;) {
        const size_t alike = gather_alike(b, branches, left, at);
        node *first = &branches[left - alike];
        const uint32_t own =
            alike == 1
                ? build_sequence(b, first, at, to)
                : add(b, TN_NFA_CONSUME, first->items[at].value,
                      build_choice(b, first, alike, at + 1, (exits){to.consumed, to.consumed}));
        entry = left == count ? own : either(b, own, entry);
        left -= alike;
    }
    return entry;
}

/* One or more iterations. */
static exits build_loop(builder *b, const node *repeat, exits to) {
    const uint32_t again = either(b, 0, 0);
    const uint32_t body = build(b, repeat->items, (exits){again, to.consumed});
    if (b->work_left)
        b->nfa->states[again] = repeat->is_lazy ? (tn_nfa_state){TN_NFA_SPLIT, body, to.consumed}
                                                : (tn_nfa_state){TN_NFA_SPLIT, to.consumed, body};
    const bool differs = repeat->items->is_nullable && to.empty != to.consumed;
    return (exits){body, differs ? build(b, repeat->items, (exits){again, to.empty}) : body};
}

static exits or_skip(builder *b, const node *repeat, exits body, exits to) {
    const uint32_t entry = optional(b, repeat, body.consumed, to.consumed);
    return (exits){entry,
                   to.empty == to.consumed ? entry : optional(b, repeat, body.empty, to.empty)};
}

static uint32_t build_repeat(builder *b, const node *repeat, exits to) {
    exits rest = to;
    uint32_t required = repeat->least;
    if (repeat->most == TN_UNBOUNDED) {
        rest = build_loop(b, repeat, to);
        if (required)
            required--;
        else
            rest = or_skip(b, repeat, rest, to);
    } else {
        for (uint32_t i = required; i < repeat->most && b->work_left; i++)
            rest = or_skip(b, repeat, prepend(b, repeat->items, rest), to);
    }
    for (; required && b->work_left; required--)
        rest = prepend(b, repeat->items, rest);
    return rest.empty;
}

/* Adds a state before each exit. */
static exits precede(builder *b, tn_nfa_op op, uint32_t value, exits to) {
    const uint32_t state = add(b, op, value, to.consumed);
    return (exits){state, to.empty == to.consumed ? state : add(b, op, value, to.empty)};
}

/* Gives the state at which `n` starts. */
static uint32_t build(builder *b, const node *n, exits to) {
    if (!spend(b))
        return 0;
    if (!n->is_nullable)
        to.empty = to.consumed;
    switch (n->kind) {
    case TN_NODE_SET: return add(b, TN_NFA_CONSUME, n->value, to.consumed);
    case TN_NODE_ASSERTION: return add(b, TN_NFA_ASSERT, n->value, to.empty);
    case TN_NODE_SEQUENCE: return build_sequence(b, n, 0, to);
    case TN_NODE_CHOICE: return build_choice(b, n->items, n->count, 0, to);
    case TN_NODE_REPEAT: return build_repeat(b, n, to);
    default:
        return add(b, TN_NFA_SAVE, 2 * n->value,
                   build(b, n->items, precede(b, TN_NFA_SAVE, 2 * n->value + 1, to)));
    }
}

/* What backtracking would cost. */
typedef struct {
    size_t branches, long_repeats;
    bool may_rescan;
} shape;

/* A repeat of one set that ends the pattern cannot fail after a long scan, and is not counted. */
static void measure(const node *n, bool is_last, shape *s) {
    if (n->kind == TN_NODE_CHOICE)
        s->branches += n->count - 1;
    if (n->kind == TN_NODE_REPEAT && n->most > LONG_REPEAT &&
        !(is_last && n->items->kind == TN_NODE_SET && n->least <= LONG_REPEAT)) {
        s->may_rescan |= s->long_repeats && !n->is_lazy;
        s->long_repeats++;
    }
    for (size_t i = 0; i < n->count; i++)
        measure(&n->items[i],
                is_last && n->kind != TN_NODE_REPEAT &&
                    (n->kind != TN_NODE_SEQUENCE || i + 1 == n->count),
                s);
}

static tn_status construct(tn_nfa *nfa, tn_arena *arena, tn_arena *scratch) {
    tn_regex_syntax syntax;
    if (!tn_regex_parse(nfa->regex, arena, scratch, &syntax))
        return TN_INVALID;
    const bool is_whole = nfa->regex->options & PCRE2_ENDANCHORED;
    const node *first = syntax.root.count == 1 ? syntax.root.items->items : NULL;
    shape s = {0};
    measure(&syntax.root, !is_whole, &s);
    nfa->is_simple = !s.long_repeats && s.branches <= FEW_BRANCHES;
    nfa->may_rescan = s.may_rescan;
    nfa->is_anchored =
        is_whole || (first && first->kind == TN_NODE_ASSERTION && first->value == TN_AT_TEXT_START);
    nfa->sets = syntax.sets;
    nfa->set_count = syntax.set_count;
    nfa->group_count = syntax.group_count;

    const size_t room = tn_min(arena->cx->memory / 16, 64 * TN_MIB);
    builder b = {nfa, scratch, room / (2 * sizeof *nfa->states)};
    uint32_t end = add(&b, TN_NFA_MATCH, 0, 0);
    if (is_whole)
        end = add(&b, TN_NFA_ASSERT, TN_AT_TEXT_END, end);
    const node whole = {.kind = TN_NODE_GROUP, .count = 1, .items = &syntax.root};
    nfa->start = build(&b, &whole, (exits){end, end});
    const size_t thread_size = 2 * sizeof(uint32_t) * (nfa->group_count + 1);
    if (!b.work_left || 2 * thread_size * nfa->consumer_count > room)
        return TN_INVALID;
    const tn_nfa_state *states = nfa->states;
    TN_NEW(nfa->states, arena, nfa->count);
    memcpy(nfa->states, states, nfa->count * sizeof *states);
    return tn_check(arena->cx);
}

const tn_nfa *tn_nfa_new(tn_arena *arena, const tn_regex *regex) {
    tn_nfa *nfa = tn_arena_zeroed(arena, 1, sizeof *nfa);
    if (!nfa)
        return NULL;
    nfa->regex = regex;
    tn_arena scratch;
    tn_arena_init(&scratch, arena->cx);
    const tn_status status = construct(nfa, arena, &scratch);
    tn_arena_release(&scratch);
    return status == TN_OK ? nfa : NULL;
}

static bool is_line_break(const tn_nfa *nfa, char byte) {
    return byte == '\n' || (byte == '\r' && nfa->regex->newline != PCRE2_NEWLINE_LF);
}

bool tn_nfa_holds(const tn_nfa *nfa, tn_assertion assertion, tn_bytes text, size_t at) {
    const size_t left = text.size - at;
    const char before = at ? text.data[at - 1] : '\0', after = left ? text.data[at] : '\0';
    switch (assertion) {
    case TN_AT_TEXT_START: return !at;
    case TN_AT_TEXT_END: return !left;
    case TN_AT_LAST_LINE_END:
        return !left || (is_line_break(nfa, after) &&
                         (left == 1 || (left == 2 && after == '\r' && text.data[at + 1] == '\n')));
    case TN_AT_LINE_START: return !at || (left && is_line_break(nfa, before));
    case TN_AT_LINE_END: return !left || is_line_break(nfa, after);
    default:
        return (tn_is_word_byte(before) != tn_is_word_byte(after)) ==
               (assertion == TN_AT_WORD_EDGE);
    }
}
