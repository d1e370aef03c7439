#include "format/predicate.h"

#include <math.h>

#include "data/calendar.h"
#include "data/decimal.h"
#include "data/order.h"

static bool is_bytes(tn_kind kind) {
    return kind == TN_STRING || kind == TN_BINARY;
}

static bool is_nan(const tn_value *value) {
    return tn_kind_is_real(value->kind) && isnan(value->real);
}

/* False if the bound is unknown, or says nothing about such a constant. */
static bool compare_bound(const tn_value *bound, const tn_value *constant, int *order) {
    const tn_kind a = bound->kind, b = constant->kind;
    if (is_bytes(a) && is_bytes(b)) {
        *order = tn_bytes_compare(tn_value_bytes(bound), tn_value_bytes(constant));
        return true;
    }
    const bool are_alike = (tn_kind_is_number(a) && tn_kind_is_number(b)) ||
                           (tn_kind_is_instant(a) && tn_kind_is_instant(b)) ||
                           (a == b && (a == TN_BOOLEAN || a == TN_TIME));
    if (!are_alike || is_nan(bound) || is_nan(constant))
        return false;
    *order = tn_value_compare(bound, constant, NULL);
    return true;
}

static bool may_be_below(const tn_statistics *known, const tn_value *constant, bool or_equal) {
    int order;
    return !compare_bound(&known->min, constant, &order) || order < or_equal;
}

static bool may_be_above(const tn_statistics *known, const tn_value *constant, bool or_equal) {
    int order;
    return !compare_bound(&known->max, constant, &order) || order > -(int)or_equal;
}

static bool may_have_nan(const tn_statistics *known) {
    return !known->lacks_nans && tn_kind_is_real(known->max.kind);
}

static tn_status may_be_in(tn_zone *zone, const tn_predicate *p, tn_statistics *known, bool *may) {
    *may = false;
    for (const tn_value *c = p->constants; !*may && c < p->constants + p->count; c++) {
        *may = may_be_below(known, c, true) && may_be_above(known, c, true);
        if (!*may || !zone->probe)
            continue;
        TN_TRY(zone->probe(zone, &p->path, c, may));
        *known = (tn_statistics){0}; /* the probe may have overwritten its bytes */
        TN_TRY(zone->statistics(zone, &p->path, known));
    }
    return TN_OK;
}

static bool may_be_other(const tn_predicate *p, const tn_statistics *known) {
    for (const tn_value *c = p->constants; c < p->constants + p->count; c++)
        if (!may_be_below(known, c, false) && !may_be_above(known, c, false))
            return may_have_nan(known);
    return true;
}

static tn_status test_column(tn_zone *zone, const tn_predicate *p, bool *may) {
    tn_statistics known = {0};
    TN_TRY(zone->statistics(zone, &p->path, &known));
    if (p->kind == TN_PREDICATE_BOUNDS) {
        *may = p->bounds->may_hold(p->bounds, &known.min, &known.max);
        return TN_OK;
    }
    *may = p->kind == TN_PREDICATE_IS_NULL ? !known.lacks_nulls : !known.lacks_values;
    if (!*may)
        return TN_OK;
    switch (p->kind) {
    case TN_PREDICATE_IN: return may_be_in(zone, p, &known, may);
    case TN_PREDICATE_NOT_IN: *may = may_be_other(p, &known); break;
    case TN_PREDICATE_LESS:
    case TN_PREDICATE_LESS_EQUAL:
        *may = may_be_below(&known, p->constants, p->kind == TN_PREDICATE_LESS_EQUAL);
        break;
    case TN_PREDICATE_GREATER:
    case TN_PREDICATE_GREATER_EQUAL:
        *may = may_have_nan(&known) ||
               may_be_above(&known, p->constants, p->kind == TN_PREDICATE_GREATER_EQUAL);
        break;
    default: break;
    }
    return TN_OK;
}

static bool has_operands(const tn_predicate *p) {
    return p->kind == TN_PREDICATE_AND || p->kind == TN_PREDICATE_OR;
}

tn_status tn_zone_may_match(tn_zone *zone, const tn_predicate *p, bool *may) {
    *may = true;
    if (!p)
        return TN_OK;
    if (p->kind == TN_PREDICATE_OF_PARTITIONS)
        return zone->partitions ? p->test->may_hold(p->test, zone->partitions, may) : TN_OK;
    if (!has_operands(p))
        return zone->statistics ? test_column(zone, p, may) : TN_OK;
    const bool is_and = *may = p->kind == TN_PREDICATE_AND;
    for (size_t i = 0; i < p->count && *may == is_and; i++)
        TN_TRY(tn_zone_may_match(zone, &p->operands[i], may));
    return TN_OK;
}

static bool rescale_exactly(tn_decimal number, tn_type type, tn_value *converted) {
    tn_decimal scaled;
    if (type.scale < 0 || !tn_decimal_rescale(number, type.scale, TN_TOWARD_ZERO, &scaled) ||
        tn_decimal_compare(number, scaled) != 0 || scaled.digits != (int64_t)scaled.digits)
        return false;
    *converted = (tn_value){
        .integer = (int64_t)scaled.digits, .kind = type.kind, .scale = (uint16_t)type.scale};
    return true;
}

static bool is_timestamp(tn_kind kind) {
    return kind == TN_TIMESTAMP || kind == TN_LOCAL_TIMESTAMP;
}

bool tn_value_in_type(const tn_value *value, tn_type type, tn_value *converted) {
    const tn_kind kind = value->kind;
    if (tn_kind_is_exact(kind) && tn_kind_is_exact(type.kind))
        return rescale_exactly(tn_decimal_of(value), type, converted);
    if ((is_timestamp(kind) && is_timestamp(type.kind)) || (kind == TN_TIME && type.kind == kind))
        return rescale_exactly((tn_decimal){value->integer, value->scale}, type, converted);
    *converted = *value;
    converted->kind = type.kind;
    if (tn_kind_is_real(type.kind)) {
        if (kind == TN_INTEGER)
            converted->real = (double)value->integer;
        else if (!tn_kind_is_real(kind))
            return false;
        return converted->real != 0 && !isnan(converted->real) &&
               (type.kind == TN_DOUBLE || (double)(float)converted->real == converted->real);
    }
    return is_bytes(kind) ? is_bytes(type.kind)
                          : kind == type.kind && (kind == TN_DATE || kind == TN_BOOLEAN);
}
