/* Equalities of one value with many constants, as a look-up in a hash table of their keys. IN, a
 * chain of OR or AND, and the WHENs of a CASE become one where the constants read the value alike.
 */
#include <stdlib.h>

#include "base/hash.h"
#include "ops/expr/build.h"
#include "ops/kernels/kernels.h"

enum { LEAST_CHAINED = 4, LEAST_BRANCHES = 6 };

typedef struct {
    const char *data;
    uint32_t size;
    uint32_t position; /* of the first constant with this key, from 1; 0 in an empty slot */
} slot;

/* A date, or a short decimal without trailing zeros, which is looked up without being printed. */
typedef struct {
    int64_t word;
    uint32_t scale, position;
} word_slot;

/* With open addressing, and at most half full. A small one is far emptier, so that misses
 * take one probe. */
typedef struct {
    tn_match match;
    slot *slots;
    word_slot *words; /* NULL unless all the constants have words */
    size_t mask;
    bool has_null;
} key_set;

/* The slot that holds the key, or else the empty one that would. */
static inline slot *slot_of(const key_set *set, const tn_value *key) {
    for (size_t at = tn_hash_padded(key->data, key->size, 0);; at++) {
        slot *found = &set->slots[at & set->mask];
        if (!found->position ||
            (found->size == key->size && tn_equal_padded(found->data, key->data, key->size)))
            return found;
    }
}

static inline bool has_word(tn_match match, tn_kind kind) {
    return match == TN_MATCH_NUMBER ? tn_kind_is_short_decimal(kind)
                                    : match == TN_MATCH_INSTANT && kind == TN_DATE;
}

/* Leaves the key in `*key`. */
static inline word_slot *word_slot_of(const key_set *set, word_slot *key) {
    for (; key->scale && key->word % 10 == 0; key->scale--)
        key->word /= 10;
    for (size_t at = (uint64_t)key->word * 0x9e3779b97f4a7c15 >> 40;; at++) {
        word_slot *found = &set->words[at & set->mask];
        if (!found->position || (found->word == key->word && found->scale == key->scale))
            return found;
    }
}

static tn_value as_typed(const tn_value *value) {
    return value->kind == TN_TEXT ? tn_value_of_bytes(TN_TEXT, tn_value_bytes(value)) : *value;
}

static uint32_t position_of(const key_set *set, const tn_value *value, tn_arena *arena) {
    const tn_value key = tn_key_text(set->match, value, arena);
    return key.kind == TN_BINARY ? slot_of(set, &key)->position : 0;
}

/* As in `=`, a text also equals a literal that is typed just like it. */
static uint32_t look_up(const key_set *set, const tn_value *value, tn_arena *arena) {
    if (set->words && has_word(set->match, value->kind))
        return word_slot_of(set, &(word_slot){value->integer, .scale = value->scale})->position;
    const tn_value typed = as_typed(value);
    const uint32_t by_value = position_of(set, value, arena);
    const uint32_t by_bytes = typed.scale != value->scale ? position_of(set, &typed, arena) : 0;
    return by_bytes - 1 < by_value - 1 ? by_bytes : by_value;
}

static tn_value result_for(const tn_call *call, const tn_value *value) {
    if (tn_is_null_or_fault(value))
        return *value;
    const key_set *set = call->expr->prepared;
    const uint32_t position = look_up(set, value, call->arena);
    if (call->expr->type.kind == TN_INTEGER)
        return position ? tn_value_of_integer(position) : (tn_value){0};
    return position || !set->has_null ? tn_value_of_boolean(position) : (tn_value){0};
}

/* The result for a short value. A zeroed one is right too: it says that NULL gives NULL. */
typedef struct {
    tn_short_text content;
    uint64_t shape; /* the size, the kind and the scale */
    tn_value result;
} memo;

/* The columns that meet a list mostly have few values, so results are memoized by the raw value.
 * That spares making its key, and a mispredicted branch on whether it is listed. */
static void look_up_rows(const tn_call *call, tn_value *results) {
    enum { MEMO_BITS = 8 };
    const uint64_t odd = 0x9e3779b97f4a7c15;
    memo memos[1 << MEMO_BITS] = {0};
    const tn_value *values = call->arguments[0];
    for (size_t row = 0, rows = call->rows; row < rows; row++) {
        const tn_value *value = &values[row];
        tn_short_text content = {(uint64_t)value->integer, 0};
        if (tn_kind_has_bytes(value->kind)) {
            if (tn_value_extent(value) > sizeof content) {
                results[row] = result_for(call, value);
                continue;
            }
            content = tn_load_short_padded(value->data, tn_value_extent(value));
        }
        const uint64_t shape = tn_load64(&value->size);
        memo *known = &memos[(content.low + content.high * odd) * odd >> (64 - MEMO_BITS)];
        if ((known->content.low ^ content.low) | (known->content.high ^ content.high) |
            (known->shape ^ shape))
            *known = (memo){content, shape, result_for(call, value)};
        results[row] = known->result;
    }
}

static bool look_up_words(const tn_call *call, tn_vector *result) {
    const key_set *set = call->expr->prepared;
    tn_vector x;
    if (call->vectors->encoding != TN_FLAT || !tn_call_operand(call, 0, &x) ||
        !tn_call_result(call, &x, NULL, result))
        return false;
    for (size_t row = 0, rows = call->rows; row < rows; row++)
        result->booleans[row] =
            word_slot_of(set, &(word_slot){x.integers[row], .scale = (uint32_t)x.type.scale})
                ->position != 0;
    return true;
}

static tn_kernel *choose_kernel(const tn_expr *call) {
    const key_set *set = call->prepared;
    tn_kernel *of_few = tn_membership_kernel(call);
    const bool fits =
        set->words && !set->has_null && has_word(set->match, call->arguments[0]->type.kind);
    return of_few || !fits ? of_few : look_up_words;
}

/* One side of a comparison with a constant. */
typedef struct {
    const tn_expr *value, *constant;
    tn_match match;
    size_t place; /* among the arguments that it came from */
} comparison;

static bool read_comparison(const tn_expr *test, const char *name, size_t place, comparison *c) {
    if (!tn_expr_is(test, name))
        return false;
    const tn_expr *const *sides = test->arguments;
    const bool is_reversed = sides[0]->kind == TN_EXPR_LITERAL;
    *c = (comparison){sides[is_reversed], sides[!is_reversed], .place = place};
    return c->constant->kind == TN_EXPR_LITERAL &&
           tn_match_for((tn_type[]){sides[0]->type, sides[1]->type}, 2, &c->match);
}

static bool is_null(const comparison *c) {
    return c->constant->literal.kind == TN_NULL;
}

static bool are_alike(const comparison *a, const comparison *b) {
    return a->match == b->match && tn_expr_equal(a->value, b->value);
}

static tn_status add_words(tn_arena *arena, key_set *set, const comparison *all, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!is_null(&all[i]) && !has_word(set->match, all[i].constant->literal.kind))
            return TN_OK;
    TN_NEW(set->words, arena, set->mask + 1);
    for (size_t i = 0; i < count; i++) {
        const tn_value *constant = &all[i].constant->literal;
        word_slot key = {constant->integer, constant->scale, (uint32_t)i + 1};
        word_slot *found = word_slot_of(set, &key);
        if (!is_null(&all[i]) && !found->position)
            *found = key;
    }
    return TN_OK;
}

/* All the comparisons but those with NULL are like `model`. */
static tn_status make_lookup(tn_builder *b, const tn_function *function, const comparison *model,
                             const comparison *all, size_t count, const tn_expr **expr) {
    key_set *set;
    const tn_expr **arguments;
    TN_NEW(set, b->arena, 1);
    TN_NEW(arguments, b->arena, count + 1);
    *set = (key_set){model->match,
                     .mask = tn_power_of_two(tn_max(4 * count, tn_min(32 * count, 1024))) - 1};
    TN_NEW(set->slots, b->arena, set->mask + 1);
    arguments[0] = model->value;
    for (size_t i = 0; i < count; i++) {
        arguments[i + 1] = all[i].constant;
        set->has_null |= is_null(&all[i]);
        const tn_value forms[] = {all[i].constant->literal, as_typed(&all[i].constant->literal)};
        for (size_t f = 0; !is_null(&all[i]) && f < TN_COUNT(forms); f++) {
            const tn_value key = tn_key_text(set->match, &forms[f], b->arena);
            if (key.kind == TN_BINARY && !slot_of(set, &key)->position)
                *slot_of(set, &key) = (slot){key.data, key.size, (uint32_t)i + 1};
        }
    }
    TN_TRY(tn_check(b->arena->cx));
    TN_TRY(add_words(b->arena, set, all, count));
    const tn_expr call = {.kind = TN_EXPR_CALL,
                          .type.kind = function->gives,
                          .function = function,
                          .arguments = arguments,
                          .count = count + 1,
                          .prepared = set,
                          .absorbed = count};
    return tn_expr_seal_call(b, &call, expr);
}

static tn_status bind_in(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    const size_t count = draft->call.count - 1;
    const tn_expr **equalities;
    comparison *all;
    const comparison *model = NULL;
    bool is_uniform = true;
    TN_NEW(equalities, b->arena, count);
    TN_NEW(all, b->arena, count);
    for (size_t i = 0; i < count; i++) {
        const tn_expr *sides[] = {draft->arguments[0], draft->arguments[i + 1]};
        TN_TRY(tn_expr_call(b, "=", sides, 2, &equalities[i]));
        is_uniform = is_uniform && sides[1]->kind == TN_EXPR_LITERAL &&
                     read_comparison(equalities[i], "=", i, &all[i]);
        if (!is_uniform || is_null(&all[i]))
            continue;
        model = model ? model : &all[i];
        is_uniform = are_alike(model, &all[i]);
    }
    return is_uniform && model
               ? make_lookup(b, draft->call.function, model, all, count, &draft->instead)
               : tn_expr_call(b, "or", equalities, count, &draft->instead);
}

const tn_function tn_lookup_functions[] = {
    {"in", "aa*", TN_BOOLEAN, .batch = look_up_rows, bind_in, .kernel = choose_kernel},
    {0},
};

static int compare_comparisons(const void *x, const void *y) {
    const comparison *a = x, *b = y;
    if (a->value->hash != b->value->hash)
        return a->value->hash < b->value->hash ? -1 : 1;
    if (a->match != b->match)
        return a->match < b->match ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

tn_status tn_bind_connective(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    const bool is_or = draft->call.function->control == TN_CONTROL_OR;
    const tn_expr **x = draft->arguments;
    const size_t total = draft->call.count;
    if (total < LEAST_CHAINED)
        return TN_OK;
    comparison *all;
    size_t count = 0;
    TN_NEW(all, b->arena, total);
    for (size_t i = 0; i < total; i++)
        count += read_comparison(x[i], is_or ? "=" : "<>", i, &all[count]) && !is_null(&all[count]);
    qsort(all, count, sizeof *all, compare_comparisons);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && are_alike(&all[first], &all[end]))
            end++;
        if (end - first < LEAST_CHAINED)
            continue;
        for (size_t i = first; i < end; i++)
            x[all[i].place] = NULL;
        const tn_expr **merged = &x[all[first].place];
        TN_TRY(make_lookup(b, tn_lookup_functions, &all[first], &all[first], end - first, merged));
        if (!is_or)
            TN_TRY(tn_expr_call(b, "not", merged, 1, merged));
    }
    draft->call.count = 0;
    for (size_t i = 0; i < total; i++)
        if (x[i])
            x[draft->call.count++] = x[i];
    draft->instead = draft->call.count == 1 ? x[0] : NULL;
    return TN_OK;
}

tn_status tn_bind_switch(tn_call_draft *draft) {
    static const tn_function position = {"position in", "a", TN_INTEGER, .batch = look_up_rows};
    static const tn_function choose = {"switch", .control = TN_CONTROL_SWITCH};
    tn_builder *b = draft->builder;
    const tn_expr **x = draft->arguments, **arguments;
    const size_t total = draft->call.count;
    if (total / 2 < LEAST_BRANCHES)
        return TN_OK;
    comparison *all;
    size_t count = 0;
    TN_NEW(all, b->arena, total / 2);
    while (count < total / 2 && read_comparison(x[2 * count], "=", count, &all[count]) &&
           (is_null(&all[count]) ? count : are_alike(all, &all[count])))
        count++;
    if (count < LEAST_BRANCHES)
        return TN_OK;
    TN_NEW(arguments, b->arena, count + 2);
    TN_TRY(make_lookup(b, &position, all, all, count, &arguments[0]));
    for (size_t i = 0; i < count; i++)
        arguments[1 + i] = x[2 * i + 1];
    tn_expr rest = draft->call;
    rest.arguments += 2 * count;
    rest.count -= 2 * count;
    if (rest.count == 1)
        arguments[1 + count] = rest.arguments[0];
    else
        TN_TRY(rest.count ? tn_expr_seal_call(b, &rest, &arguments[1 + count])
                          : tn_expr_literal(b, (tn_value){0}, &arguments[1 + count]));
    draft->call.function = &choose;
    draft->call.arguments = draft->arguments = arguments;
    draft->call.count = count + 2;
    return TN_OK;
}
