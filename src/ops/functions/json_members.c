#include "ops/functions/json_members.h"

#include "base/text.h"
#include "data/json/nested.h"
#include "ops/field_watch.h"

/* Where a member's value lies in its object. A scan gives an array of these as a TN_BINARY. */
typedef struct {
    uint32_t start;
    uint32_t size : 31, is_exact : 1;
} place;

typedef struct wanted {
    tn_bytes name;
    bool needs_exact_name;
    size_t index;
    tn_field_watch *watch;
    const struct wanted *next; /* in its bucket */
} wanted;

/* A hash table by tn_name_hash. */
typedef struct {
    const wanted **buckets;
    size_t mask, count;
} wanted_names;

/* As in tn_json_find, the first exact match wins, and else the first in another letter case. */
static tn_value scan_object(const tn_call *call, const tn_value *x) {
    const wanted_names *names = call->expr->prepared;
    place *places = tn_arena_zeroed(call->arena, names->count, sizeof *places);
    if (!places || x->kind != TN_NESTED)
        return (tn_value){0};
    tn_bytes inside = {x->data + 1, *x->data == '{' ? x->size - 2 : 0}, name, json;
    for (size_t missing = names->count; inside.size && missing;) {
        if (tn_json_take_member(&inside, call->arena, &name, &json) != TN_OK)
            return (tn_value){0};
        for (const wanted *w = names->buckets[tn_name_hash(name) & names->mask]; w; w = w->next) {
            place *own = &places[w->index];
            const bool is_exact = tn_bytes_equal(name, w->name);
            if (is_exact ? own->is_exact
                         : own->size || w->needs_exact_name || !tn_same_name(name, w->name))
                continue;
            *own = (place){(uint32_t)(json.data - x->data), (uint32_t)json.size, is_exact};
            missing -= is_exact;
        }
    }
    return tn_value_of_bytes(TN_BINARY,
                             (tn_bytes){(const char *)places, names->count * sizeof *places});
}

static void pick_member(const tn_call *call, tn_value *results) {
    const wanted *w = call->expr->prepared;
    for (size_t row = 0; row < call->rows; row++) {
        const tn_value *object = &call->arguments[0][row], *places = &call->arguments[1][row];
        place own = {0};
        results[row] = *object;
        if (tn_is_null_or_fault(object))
            continue;
        if (places->kind == TN_BINARY)
            memcpy(&own, places->data + w->index * sizeof own, sizeof own);
        const tn_bytes json =
            own.size ? (tn_bytes){object->data + own.start, own.size} : TN_NOTHING;
        if (tn_json_read_part(json, call->arena, &results[row]) != TN_OK)
            return;
        if (w->watch)
            tn_field_watch_note(w->watch, results[row].kind != TN_NULL);
    }
}

tn_status tn_share_json_scan(tn_arena *arena, const tn_expr **calls, size_t count,
                             const tn_expr **scan) {
    static const tn_function scanner = {"members", "a", TN_BINARY, .row = scan_object};
    static const tn_function picker = {"field", "aa", .batch = pick_member};
    wanted_names *names;
    wanted *all;
    tn_expr *made;
    TN_NEW(names, arena, 1);
    TN_NEW(all, arena, count);
    TN_NEW(made, arena, count + 1);
    *names = (wanted_names){.mask = tn_power_of_two(2 * count) - 1, .count = count};
    TN_NEW(names->buckets, arena, names->mask + 1);
    made[count] = (tn_expr){.kind = TN_EXPR_CALL,
                            .type.kind = TN_BINARY,
                            .function = &scanner,
                            .arguments = calls[0]->arguments,
                            .count = 1,
                            .prepared = names};
    *scan = &made[count];
    for (size_t i = 0; i < count; i++) {
        const tn_bytes name = tn_value_bytes(&calls[i]->arguments[1]->literal);
        const wanted **bucket = &names->buckets[tn_name_hash(name) & names->mask];
        all[i] = (wanted){name, calls[i]->function->variant, i, calls[i]->prepared, *bucket};
        *bucket = &all[i];
        const tn_expr **arguments;
        TN_NEW(arguments, arena, 2);
        arguments[0] = calls[i]->arguments[0];
        arguments[1] = *scan;
        made[i] = *calls[i];
        made[i].function = &picker;
        made[i].arguments = arguments;
        made[i].prepared = &all[i];
        calls[i] = &made[i];
    }
    return TN_OK;
}
