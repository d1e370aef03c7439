/* Comparisons. Equality agrees with the keys of data/key.h, and order with data/order.h, so that a
 * test gives the same rows as the join or the sort that could stand for it. */
#include "data/canonical.h"
#include "data/order.h"
#include "data/print.h"
#include "data/reading.h"
#include "data/real.h"
#include "ops/dialect.h"
#include "ops/expr/build.h"
#include "ops/kernels/kernels.h"

/* What an equality of texts has prepared. */
typedef struct {
    tn_match match;
    tn_pairing *pairing;
    bool has_literal;
    bool has_word; /* a literal that only its own bytes can equal */
} text_equality;

static bool is_equality(int variant) {
    return !(variant & TN_BELOW) == !(variant & TN_ABOVE);
}

static unsigned outcome_of(int order) {
    return TN_BELOW << ((order >= 0) + (order > 0));
}

TN_ALWAYS_INLINE bool have_same_bytes(tn_bytes a, tn_bytes b) {
    return a.size == b.size && tn_equal_padded(a.data, b.data, a.size);
}

static bool are_equal_texts(const tn_call *call, bool uses_readings, tn_value a, tn_value b) {
    const text_equality *how = call->expr->prepared;
    if (a.kind == TN_TEXT && b.kind == TN_TEXT) {
        const tn_bytes x = tn_trim_spaces(tn_value_bytes(&a)),
                       y = tn_trim_spaces(tn_value_bytes(&b));
        if (!uses_readings)
            a.scale = b.scale = 0;
        const bool are_same = have_same_bytes(x, y), has_reading = a.scale | b.scale;
        if (how->has_word || (are_same && (how->has_literal || !has_reading)))
            return are_same;
        if (!has_reading && tn_is_plainly_canonical(x) && tn_is_plainly_canonical(y))
            return false;
    }
    const tn_value x = tn_key_text(how->match, &a, call->arena),
                   y = tn_key_text(how->match, &b, call->arena);
    return tn_bytes_equal(tn_value_bytes(&x), tn_value_bytes(&y));
}

static inline int compare_values(const tn_call *call, const tn_value *a, const tn_value *b,
                                 bool *is_disputed) {
    int64_t x, y;
    unsigned scale;
    if (tn_kind_is_short_decimal(a->kind) && tn_kind_is_short_decimal(b->kind) &&
        tn_short_decimals_align(a, b, &x, &y, &scale))
        return (x > y) - (x < y);
    if (a->kind == b->kind && a->scale == b->scale && tn_kind_is_instant(a->kind))
        return (a->integer > b->integer) - (a->integer < b->integer);
    return tn_value_compare_strictly(a, b, call->arena->cx, is_disputed);
}

static inline tn_value test_order(const tn_call *call, unsigned wanted, const tn_value *a,
                                  const tn_value *b) {
    if (TN_UNLIKELY(tn_has_objection(a) || tn_has_objection(b)))
        return tn_objection_fault(tn_has_objection(a) ? a : b, call->arena);
    bool is_disputed = false;
    const int order = compare_values(call, a, b, &is_disputed);
    if (TN_UNLIKELY(is_disputed))
        return tn_call_fault(
            call,
            "only one of %.100s and %.100s is a number, and their order depends on how they are "
            "read; CAST both sides AS VARCHAR to compare them as text, or TRY_CAST them AS "
            "DECIMAL to compare only numbers",
            tn_value_show(a).text, tn_value_show(b).text);
    return tn_value_of_boolean(wanted & outcome_of(order));
}

/* Whether each untyped value of a side is its own key. */
static bool needs_no_care(const tn_expr *side) {
    const tn_value *text = &side->literal;
    if (side->kind != TN_EXPR_LITERAL)
        return tn_profile_needs_no_care(tn_expr_profile(side));
    return text->kind == TN_TEXT && !text->scale && tn_is_plainly_canonical(tn_value_bytes(text));
}

static void compare(const tn_call *call, tn_value *results) {
    unsigned wanted = (unsigned)tn_call_variant(call);
    const text_equality *equality = call->expr->prepared;
    bool uses_readings = true;
    if (equality)
        (void)!tn_pairing_check(equality->pairing, &uses_readings);
    const bool is_by_bytes = equality && needs_no_care(call->expr->arguments[0]) &&
                             needs_no_care(call->expr->arguments[1]);
    for (size_t row = 0; row < call->rows; row++) {
        const tn_value *a = &call->arguments[0][row], *b = &call->arguments[1][row];
        const bool are_plain =
            equality && a->kind == TN_TEXT && b->kind == TN_TEXT && !(a->scale | b->scale);
        const bool are_same = are_plain && have_same_bytes(tn_value_bytes(a), tn_value_bytes(b));
        if (are_same || (are_plain && is_by_bytes)) {
            results[row] = tn_value_of_boolean(wanted & outcome_of(!are_same));
        } else if (!tn_is_null_or_fault(a) && !tn_is_null_or_fault(b)) {
            results[row] =
                equality ? tn_value_of_boolean(
                               wanted & outcome_of(!are_equal_texts(call, uses_readings, *a, *b)))
                         : test_order(call, wanted, a, b);
        } else if (a->kind == TN_FAULT || b->kind == TN_FAULT) {
            results[row] = a->kind == TN_FAULT ? *a : *b;
        } else {
            results[row] =
                wanted & TN_NULLS_MATCH ? tn_value_of_boolean(a->kind == b->kind) : (tn_value){0};
        }
    }
}

/* Whoever writes `ratio >= 0.1` means the double that prints so. All other numbers stay exact. */
static bool names_a_real(const tn_expr *side, tn_kind kind) {
    if (side->kind != TN_EXPR_LITERAL || side->literal.kind != TN_DECIMAL)
        return false;
    double real = tn_real_of(&side->literal);
    tn_value nearest = {.real = kind == TN_FLOAT ? (float)real : real, .kind = kind};
    char rooms[2][TN_NUMERAL_ROOM];
    tn_numeral written, printed;
    return tn_numeral_of(&side->literal, rooms[0], &written) &&
           tn_real_shortest(&nearest, rooms[1], &printed) &&
           tn_numeral_compare(&written, &printed) == 0;
}

/* A numeral in quotes is a number beside values like 1,200, so that those raise their objection. In
 * a column that has both 1.1 and 1.10, it means only itself. */
static tn_type type_in_equality(const tn_expr *literal, const tn_expr *other) {
    tn_numeral numeral;
    tn_profile *profile = tn_expr_profile(other);
    if (!tn_numeral_parse(tn_value_bytes(&literal->literal), '.', &numeral))
        return (tn_type){.kind = TN_TEXT};
    if (tn_profile_has_ambiguous_numbers(profile))
        return TN_ANY_DECIMAL;
    return (tn_type){.kind = tn_profile_has_two_spellings(profile) ? TN_STRING : TN_TEXT};
}

/* Reads one side as the other demands. */
static tn_status adapt(tn_builder *b, const tn_expr *other, bool is_ordered, const tn_expr **side) {
    tn_type own = (*side)->type, type = other->type;
    if (tn_kind_is_real(type.kind) && names_a_real(*side, type.kind))
        return tn_expr_convert(b, TN_READ_AS, type, side);
    if (!tn_type_is_readable(own) || type.kind == TN_NULL)
        return TN_OK;
    if (tn_kind_is_instant(type.kind) ||
        (own.kind != TN_STRING && tn_expr_is_instant_literal(other)))
        return tn_expr_convert(b, TN_COMPARE_AS, TN_ANY_INSTANT, side);
    if (tn_kind_is_scalar(type.kind))
        return tn_expr_convert(b, TN_COMPARE_AS,
                               tn_kind_is_exact(type.kind) ? TN_ANY_DECIMAL
                               : type.kind == TN_TIME
                                   ? (tn_type){.kind = TN_TIME, .scale = TN_NANOSECONDS}
                                   : type,
                               side);
    if (type.kind != TN_TEXT || tn_expr_is_instant_literal(*side))
        return TN_OK;
    if ((*side)->kind != TN_EXPR_LITERAL)
        return own.kind == TN_STRING && is_ordered ? tn_expr_untype(b, NULL, false, side) : TN_OK;
    if (!tn_kind_is_text((*side)->literal.kind))
        return TN_OK;
    /* A text in quotes may be written as in the column: '3,5' or '31/01/2024'. */
    const tn_type own_type = is_ordered ? type : type_in_equality(*side, other);
    return own_type.kind == TN_TEXT ? tn_expr_untype(b, tn_expr_profile(other), true, side)
                                    : tn_expr_convert(b, TN_READ_AS, own_type, side);
}

static bool is_word(const tn_expr *side) {
    const tn_value *text = &side->literal;
    return side->kind == TN_EXPR_LITERAL && text->kind == TN_TEXT && !text->scale && text->size &&
           text->data[0] > '9' && tn_is_ascii_padded(tn_value_bytes(text));
}

static tn_status bind_text_equality(tn_call_draft *draft) {
    const tn_expr *const *sides = draft->arguments;
    text_equality *equality;
    TN_NEW(equality, draft->builder->arena, 1);
    draft->call.prepared = equality;
    (void)tn_match_for((tn_type[]){sides[0]->type, sides[1]->type}, 2, &equality->match);
    equality->has_literal = sides[0]->kind == TN_EXPR_LITERAL || sides[1]->kind == TN_EXPR_LITERAL;
    equality->has_word = is_word(sides[0]) || is_word(sides[1]);
    if (equality->match != TN_MATCH_TEXT || equality->has_word)
        return TN_OK;
    return tn_pairing_new((tn_profile *[]){tn_expr_profile(sides[0]), tn_expr_profile(sides[1])}, 2,
                          TN_USE_EQUALITY, &equality->pairing);
}

/* Putting untyped text in order can give a fault. */
static tn_status bind_order(tn_call_draft *draft) {
    bool has_untyped = false;
    for (size_t i = 0; i < draft->call.count; i++) {
        const tn_expr *side = draft->arguments[i];
        tn_profile_use(tn_expr_profile(side), TN_USE_ORDER);
        has_untyped |= side->type.kind == TN_TEXT || side->type.kind == TN_ANY;
    }
    draft->call.has_own_faults = has_untyped;
    return tn_check(draft->builder->arena->cx);
}

static tn_status bind_comparison(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    const tn_expr **sides = draft->arguments;
    const tn_type_rules *rules = tn_type_rules_for(b, sides, 2);
    if (rules)
        TN_TRY(rules->make_comparable(b, sides));
    TN_TRY(tn_expr_comparable(b, sides));
    tn_type types[] = {sides[0]->type, sides[1]->type};
    tn_match match;
    if (!tn_match_for(types, 2, &match))
        return tn_complain(b, "%s cannot be compared with %s; CAST one of them",
                           tn_type_name(types[0]).text, tn_type_name(types[1]).text);
    bool is_ordered = !is_equality(draft->call.function->variant);
    TN_TRY(adapt(b, sides[1], is_ordered, &sides[0]));
    TN_TRY(adapt(b, sides[0], is_ordered, &sides[1]));
    TN_TRY(adapt(b, sides[1], is_ordered, &sides[0])); /* a literal may have taken a type */
    if (is_ordered)
        return bind_order(draft);
    return tn_kind_is_scalar(sides[0]->type.kind) ? TN_OK : bind_text_equality(draft);
}

bool tn_expr_as_keys(const tn_expr *expr, const tn_expr *sides[2], tn_key_part parts[2]) {
    if (!tn_expr_is(expr, "=") && !tn_expr_is(expr, "<=>"))
        return false;
    tn_match match;
    if (!tn_match_for((tn_type[]){expr->arguments[0]->type, expr->arguments[1]->type}, 2, &match))
        return false;
    for (size_t i = 0; i < 2; i++) {
        const tn_expr *side = expr->arguments[i];
        sides[i] = tn_expr_is(side, "compare as") ? side->arguments[0] : side;
        parts[i] = (tn_key_part){.match = match,
                                 .profile = tn_expr_profile(sides[i]),
                                 .null_matches = tn_expr_is(expr, "<=>")};
    }
    return true;
}

static tn_status bind_between(tn_call_draft *draft) {
    const tn_expr *const *x = draft->arguments, *bounds[2];
    TN_TRY(tn_expr_call(draft->builder, ">=", x, 2, &bounds[0]));
    TN_TRY(tn_expr_call(draft->builder, "<=", (const tn_expr *[]){x[0], x[2]}, 2, &bounds[1]));
    return tn_expr_call(draft->builder, "and", bounds, 2, &draft->instead);
}

static void pick_extreme(const tn_call *call, tn_value *results) {
    for (size_t row = 0; row < call->rows; row++) {
        tn_value best = {0};
        for (size_t i = 0; i < call->expr->count && best.kind != TN_FAULT; i++) {
            const tn_value *value = &call->arguments[i][row];
            if (value->kind == TN_NULL)
                continue;
            if (tn_has_objection(value))
                best = tn_objection_fault(value, call->arena);
            else if (best.kind == TN_NULL || value->kind == TN_FAULT ||
                     (int)outcome_of(compare_values(call, value, &best, NULL)) ==
                         tn_call_variant(call))
                best = *value;
        }
        results[row] = best;
    }
}

static tn_status bind_extreme(tn_call_draft *draft) {
    TN_TRY(tn_bind_alike(draft));
    if (tn_kind_has_fields(draft->call.type.kind)) {
        const tn_expr *list;
        TN_TRY(
            tn_expr_call(draft->builder, "list_value", draft->arguments, draft->call.count, &list));
        return tn_expr_call(draft->builder,
                            draft->call.function->variant == TN_BELOW ? "list_min" : "list_max",
                            &list, 1, &draft->instead);
    }
    return bind_order(draft);
}

#define COMPARISON(name, outcomes)                                                                 \
    {                                                                                              \
        name, "aa", TN_BOOLEAN, .batch = compare, .bind = bind_comparison, .variant = (outcomes),  \
                                .kernel = tn_comparison_kernel                                     \
    }

const tn_function tn_comparison_functions[] = {
    COMPARISON("=", TN_EQUAL),
    COMPARISON("<>", TN_BELOW | TN_ABOVE),
    COMPARISON("<", TN_BELOW),
    COMPARISON("<=", TN_BELOW | TN_EQUAL),
    COMPARISON(">", TN_ABOVE),
    COMPARISON(">=", TN_ABOVE | TN_EQUAL),
    COMPARISON("<=>", TN_EQUAL | TN_NULLS_MATCH),
    {"between", "aaa", .bind = bind_between},
    {"least", "a*", .batch = pick_extreme, .bind = bind_extreme, .variant = TN_BELOW},
    {"greatest", "a*", .batch = pick_extreme, .bind = bind_extreme, .variant = TN_ABOVE},
    {0},
};
