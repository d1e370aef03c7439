/* A Pike VM: all the NFA's threads advance together, in order of priority, each with its offsets.
 */
#include "data/regex/automata.h"

#define UNSET UINT32_MAX

typedef struct {
    uint32_t *states;  /* each consumes a character, or is the match */
    uint32_t *offsets; /* `width` for each */
    size_t count;
} thread_list;

/* A state to visit, or else an offset to restore. */
typedef struct {
    uint32_t state, slot, offset;
} task;

struct tn_pike_vm {
    const tn_nfa *nfa;
    size_t width;
    thread_list lists[2];
    uint32_t *unset;
    task *stack;
    uint64_t *visited, round; /* the latest round in which each state was reached */
    pcre2_match_data *scratch;
};

static tn_status init(tn_pike_vm *vm, tn_arena *arena) {
    const tn_nfa *nfa = vm->nfa;
    for (size_t i = 0; i < 2; i++) {
        TN_NEW(vm->lists[i].states, arena, nfa->consumer_count + 1);
        TN_NEW(vm->lists[i].offsets, arena, (nfa->consumer_count + 1) * vm->width);
    }
    TN_NEW(vm->unset, arena, vm->width);
    memset(vm->unset, 0xff, vm->width * sizeof *vm->unset);
    TN_NEW(vm->stack, arena, nfa->count - nfa->consumer_count + 1);
    TN_NEW(vm->visited, arena, nfa->count);
    return (vm->scratch = tn_char_set_scratch(arena)) ? TN_OK : TN_FAILED;
}

tn_pike_vm *tn_pike_vm_new(tn_arena *arena, const tn_nfa *nfa) {
    tn_pike_vm *vm = tn_arena_alloc(arena, sizeof *vm);
    if (vm)
        *vm = (tn_pike_vm){.nfa = nfa, .width = 2 * ((size_t)nfa->group_count + 1)};
    return vm && init(vm, arena) == TN_OK ? vm : NULL;
}

/* Adds the threads that follow from `state` at offset `at`, and can consume `c`, which is there.
 * `offsets` ends as it began. */
static void add_threads(tn_pike_vm *vm, thread_list *list, uint32_t state, uint32_t *offsets,
                        tn_bytes text, size_t at, tn_character c) {
    const tn_nfa *nfa = vm->nfa;
    task *top = vm->stack;
    for (*top++ = (task){.state = state}; top > vm->stack;) {
        const task next = *--top;
        if (next.state == UNSET)
            offsets[next.slot] = next.offset;
        for (state = next.state; state != UNSET && vm->visited[state] != vm->round;) {
            const tn_nfa_state s = nfa->states[state];
            vm->visited[state] = vm->round;
            if (s.op == TN_NFA_SPLIT) {
                *top++ = (task){.state = s.value};
            } else if (s.op == TN_NFA_SAVE) {
                *top++ = (task){UNSET, s.value, offsets[s.value]};
                offsets[s.value] = (uint32_t)at;
            } else if (s.op != TN_NFA_ASSERT) {
                if (s.op == TN_NFA_MATCH || tn_char_set_has(&nfa->sets[s.value], c, vm->scratch)) {
                    memcpy(list->offsets + list->count * vm->width, offsets,
                           vm->width * sizeof *offsets);
                    list->states[list->count++] = state;
                }
                break;
            } else if (!tn_nfa_holds(nfa, s.value, text, at)) {
                break;
            }
            state = s.next;
        }
    }
}

bool tn_pike_vm_search(tn_pike_vm *vm, tn_bytes text, size_t from, bool rejects_empty_at_from,
                       size_t *offsets) {
    const tn_nfa *nfa = vm->nfa;
    thread_list now = vm->lists[0], next = vm->lists[1];
    tn_character c = tn_character_at(text, from);
    bool is_found = false;
    vm->round++;
    add_threads(vm, &now, nfa->start, vm->unset, text, from, c);
    for (size_t at = from; at <= text.size && (now.count || !(is_found || nfa->is_anchored));) {
        const bool may_match = at > from || !rejects_empty_at_from;
        at += c.bytes.size;
        c = tn_character_at(text, tn_min(at, text.size));
        vm->round++;
        next.count = 0;
        for (size_t t = 0; t < now.count; t++) {
            const tn_nfa_state s = nfa->states[now.states[t]];
            uint32_t *own = now.offsets + t * vm->width;
            if (s.op == TN_NFA_CONSUME) {
                add_threads(vm, &next, s.next, own, text, at, c);
            } else if (may_match) {
                for (size_t i = 0; i < vm->width; i++)
                    offsets[i] = own[i] == UNSET ? PCRE2_UNSET : own[i];
                is_found = true;
                break; /* the other threads have lower priority */
            }
        }
        if (!is_found && !nfa->is_anchored && at <= text.size && !tn_nfa_skips(nfa, text, at))
            add_threads(vm, &next, nfa->start, vm->unset, text, at, c);
        const thread_list done = now;
        now = next;
        next = done;
    }
    return is_found;
}
