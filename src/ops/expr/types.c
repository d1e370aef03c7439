/* Which conversions go without saying: for a function's argument, and among a CASE's results. */
#include "data/calendar.h"
#include "ops/dialect.h"
#include "ops/functions/intervals.h"

bool tn_expr_is_instant_literal(const tn_expr *expr) {
    tn_value instant;
    return expr->kind == TN_EXPR_LITERAL && tn_kind_is_text(expr->literal.kind) &&
           tn_instant_parse(tn_value_bytes(&expr->literal), &instant);
}

static tn_status refuse(tn_builder *b, const char *user, const char *wanted, const tn_expr *expr) {
    return tn_complain(b, "%s needs %s, but %.100s is of type %s", user, wanted,
                       tn_expr_show(expr, b->arena->cx).text, tn_type_name(expr->type).text);
}

static tn_status coerce_to_number(tn_builder *b, const char *user, char letter,
                                  const tn_expr **expr) {
    tn_type from = (*expr)->type;
    if (from.kind != TN_NULL && from.kind != TN_BOOLEAN && !tn_kind_is_number(from.kind) &&
        !tn_type_is_readable(from))
        return refuse(b, user, "a number", *expr);
    if (letter == 'n' ? tn_kind_is_number(from.kind) : letter == 'd' && tn_kind_is_real(from.kind))
        return TN_OK;
    tn_type to = letter == 'd'                                ? (tn_type){.kind = TN_DOUBLE}
                 : letter == 'n' && tn_type_is_readable(from) ? TN_ANY_DECIMAL
                                                              : (tn_type){.kind = TN_INTEGER};
    return tn_expr_convert(b, TN_READ_AS, to, expr);
}

tn_status tn_expr_coerce(tn_builder *b, const char *user, char letter, const tn_expr **expr) {
    tn_kind kind = (*expr)->type.kind;
    bool is_readable = kind == TN_NULL || tn_type_is_readable((*expr)->type);
    switch (letter) {
    case 'a': return TN_OK;
    case 'b':
        if (kind == TN_BOOLEAN)
            return TN_OK;
        if (!is_readable && !tn_kind_is_number(kind))
            return refuse(b, user, "true or false", *expr);
        return tn_expr_convert(b, TN_READ_AS, (tn_type){.kind = TN_BOOLEAN}, expr);
    case 'm':
        if (tn_kind_is_instant(kind))
            return TN_OK;
        return is_readable ? tn_expr_convert(b, TN_READ_AS, TN_ANY_INSTANT, expr)
                           : refuse(b, user, "a date or a timestamp", *expr);
    case 'c':
        if ((*expr)->kind == TN_EXPR_LITERAL && tn_kind_is_text((*expr)->literal.kind))
            return TN_OK;
        return tn_complain(b, "%s needs a string literal instead of %.100s", user,
                           tn_expr_show(*expr, b->arena->cx).text);
    case 't':
        if (tn_kind_is_text(kind))
            return TN_OK;
        return tn_expr_convert(b, TN_READ_AS, (tn_type){.kind = TN_STRING}, expr);
    default: return coerce_to_number(b, user, letter, expr);
    }
}

tn_status tn_expr_condition(tn_builder *b, const tn_expr *from, const tn_expr **expr) {
    *expr = from;
    return tn_expr_coerce(b, "a condition", 'b', expr);
}

static int larger(int a, int b) {
    return a > b ? a : b;
}

/* What text becomes beside values of another type. */
static tn_type beside_text(tn_type type) {
    if (tn_kind_is_exact(type.kind))
        return TN_ANY_DECIMAL;
    if (tn_kind_is_nested(type.kind))
        return (tn_type){.kind = TN_TEXT};
    return type;
}

static bool widen(tn_type a, tn_type b, tn_arena *arena, tn_type *both);

/* Inside a nested value, a VARCHAR is not read as another type unless a cast asks for it. */
static bool is_string_beside_scalar(tn_type a, tn_type b) {
    return a.kind == TN_STRING && b.kind != TN_NULL && tn_kind_is_scalar(b.kind);
}

/* The fields of structs are unioned by name. */
static bool widen_fields(tn_type a, tn_type b, tn_arena *arena, tn_type *both) {
    tn_type_field *fields = tn_arena_zeroed(arena, a.field_count + b.field_count, sizeof *fields);
    if (!fields || a.kind != b.kind)
        return false;
    size_t count = a.field_count;
    for (size_t i = 0; i < count; i++)
        fields[i] = (tn_type_field){a.fields[i].name, a.fields[i].type, a.kind == TN_MAP && !i,
                                    a.fields[i].struct_name};
    for (size_t i = 0; i < b.field_count; i++) {
        size_t at = a.kind == TN_STRUCT ? tn_type_find_field(a, tn_bytes_of(b.fields[i].name)) : i;
        if (at == TN_NO_FIELD)
            fields[at = count++].name = b.fields[i].name;
        if (is_string_beside_scalar(fields[at].type, b.fields[i].type) ||
            is_string_beside_scalar(b.fields[i].type, fields[at].type) ||
            !widen(fields[at].type, b.fields[i].type, arena, &fields[at].type))
            return false;
    }
    *both = (tn_type){.kind = a.kind, .field_count = (uint16_t)count, .fields = fields};
    return count <= TN_MOST_COLUMNS;
}

/* Nested values that share no type are JSON. */
static bool widen(tn_type a, tn_type b, tn_arena *arena, tn_type *both) {
    if (!tn_type_identical(a, b))
        a = tn_type_plain(a), b = a.kind == TN_NULL ? b : tn_type_plain(b);
    if (tn_type_identical(a, b) || a.kind == TN_NULL || b.kind == TN_NULL)
        *both = a.kind == TN_NULL ? b : a;
    else if (tn_kind_is_nested(a.kind) && tn_kind_is_nested(b.kind))
        *both = widen_fields(a, b, arena, both) ? *both : (tn_type){.kind = TN_TEXT};
    else if (a.kind == TN_ANY || b.kind == TN_ANY)
        *both = (tn_type){.kind = TN_ANY};
    else if (tn_kind_is_text(a.kind) && tn_kind_is_text(b.kind))
        *both = (tn_type){.kind = TN_TEXT};
    else if (tn_kind_is_text(a.kind) || tn_kind_is_text(b.kind))
        *both = beside_text(tn_kind_is_text(a.kind) ? b : a);
    else if (tn_kind_is_exact(a.kind) && tn_kind_is_exact(b.kind))
        *both = a.scale == TN_UNKNOWN_SCALE || b.scale == TN_UNKNOWN_SCALE
                    ? TN_ANY_DECIMAL
                    : (tn_type){.kind = TN_DECIMAL, .scale = larger(a.scale, b.scale)};
    else if (tn_kind_is_number(a.kind) && tn_kind_is_number(b.kind))
        *both = (tn_type){.kind = TN_DOUBLE};
    else if (tn_kind_is_instant(a.kind) && tn_kind_is_instant(b.kind))
        *both = (tn_type){.kind = a.kind == TN_DATE || b.kind == TN_TIMESTAMP ? b.kind : a.kind,
                          .scale = larger(a.scale, b.scale)};
    else if (a.kind == b.kind)
        *both = (tn_type){.kind = a.kind, .scale = larger(a.scale, b.scale)};
    else
        return false;
    return true;
}

tn_status tn_expr_shared_traits(tn_builder *b, const tn_expr *const *exprs, size_t count,
                                tn_text_traits *traits) {
    tn_profile **profiles;
    size_t found = 0;
    TN_NEW(profiles, b->arena, count);
    *traits = (tn_text_traits){0};
    for (size_t i = 0; i < count; i++) {
        if (exprs[i]->kind == TN_EXPR_LITERAL && exprs[i]->literal.kind == TN_NULL)
            continue;
        traits->shape = found ? traits->shape : exprs[i]->traits.shape;
        traits->is_line |= exprs[i]->traits.is_line && exprs[i]->type.kind == TN_STRING;
        profiles[found++] = exprs[i]->traits.profile;
    }
    return tn_profile_merge(b->arena, profiles, found, &traits->profile);
}

static bool may_have_time_of_day(const tn_expr *expr) {
    tn_value instant;
    if (!tn_kind_is_text(expr->type.kind))
        return false;
    if (expr->kind != TN_EXPR_LITERAL)
        return tn_profile_instant_kind(tn_expr_profile(expr)) != TN_DATE;
    return expr->literal.kind == TN_NULL ||
           !tn_instant_parse(tn_value_bytes(&expr->literal), &instant) || instant.kind != TN_DATE;
}

/* Dates stay dates, and text is a date or a timestamp, whichever its form is. */
static tn_status mix_dates_and_text(tn_builder *b, const tn_expr **exprs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (exprs[i]->type.kind == TN_DATE) /* which the next conversion would widen */
            TN_TRY(tn_expr_convert(b, TN_READ_AS, (tn_type){.kind = TN_ANY}, &exprs[i]));
        TN_TRY(tn_expr_convert(b, TN_READ_AS, TN_ANY_INSTANT, &exprs[i]));
    }
    return TN_OK;
}

tn_status tn_expr_unify(tn_builder *b, const tn_expr **exprs, size_t count) {
    const tn_type_rules *rules = tn_type_rules_for(b, exprs, count);
    if (rules)
        return rules->unify(b, exprs, count);
    tn_type type = {0};
    bool has_interval = false;
    for (size_t i = 0; i < count; i++)
        has_interval |= tn_type_is_interval(exprs[i]->type);
    for (size_t i = 0; has_interval && i < count; i++)
        TN_TRY(tn_expr_call(b, "interval", &exprs[i], 1, &exprs[i]));
    for (size_t i = 0; i < count; i++)
        if (!widen(type, exprs[i]->type, b->arena, &type))
            return tn_complain(b, "%.100s is of type %s, which does not mix with %s; CAST one",
                               tn_expr_show(exprs[i], b->arena->cx).text,
                               tn_type_name(exprs[i]->type).text, tn_type_name(type).text);
    for (size_t i = 0; i < count && type.kind == TN_DATE; i++)
        if (may_have_time_of_day(exprs[i]))
            return mix_dates_and_text(b, exprs, count);
    for (size_t i = 1; i < count && type.kind == TN_NESTED; i++)
        if (exprs[i]->type.kind == TN_NESTED && !tn_same_shape(exprs[0]->traits, exprs[i]->traits))
            type.kind = TN_TEXT;
    tn_text_traits traits;
    TN_TRY(tn_check(b->arena->cx));
    TN_TRY(tn_expr_shared_traits(b, exprs, count, &traits));
    for (size_t i = 0; i < count; i++) {
        const tn_expr *own = exprs[i];
        if (type.kind == TN_TEXT && (own->type.kind != TN_TEXT || own->kind == TN_EXPR_LITERAL))
            TN_TRY(tn_expr_untype(b, traits.profile, false, &exprs[i]));
        else if (!tn_type_identical(own->type, type))
            TN_TRY(tn_expr_convert(b, TN_READ_AS, type, &exprs[i]));
    }
    return TN_OK;
}
