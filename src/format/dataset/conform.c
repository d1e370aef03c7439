#include "format/dataset/conform.h"

#include <math.h>

#include "data/batch.h"
#include "data/calendar.h"
#include "data/cast.h"
#include "data/print.h"
#include "format/dataset/evolution.h"
#include "format/serde/print.h"
#include "format/serde/scalars.h"

bool tn_type_holds(tn_type declared, tn_type stored) {
    if (declared.kind != stored.kind)
        return false;
    switch (declared.kind) {
    case TN_INTEGER: return tn_integer_limit(stored) <= tn_integer_limit(declared);
    case TN_DECIMAL:
        return declared.scale == stored.scale &&
               (!declared.precision ||
                (stored.precision && stored.precision <= declared.precision));
    case TN_STRING: return declared.subtype != TN_CHAR && declared.subtype != TN_VARCHAR;
    default: return declared.scale >= stored.scale && !tn_kind_has_fields(declared.kind);
    }
}

static tn_value to_integer(tn_value value, tn_type type) {
    tn_decimal whole = {0};
    if (tn_kind_is_real(value.kind) && fabs(value.real) < 1e30)
        whole.digits = (tn_int128)value.real;
    else if ((!tn_kind_is_exact(value.kind) && value.kind != TN_BOOLEAN) ||
             !tn_decimal_rescale(tn_decimal_of(&value), 0, TN_TOWARD_ZERO, &whole))
        return (tn_value){0};
    const int64_t limit = tn_integer_limit(type);
    return whole.digits <= limit && whole.digits >= ~limit
               ? tn_value_of_integer((int64_t)whole.digits)
               : (tn_value){0};
}

static tn_value convert(tn_value value, tn_type stored, tn_type type, tn_arena *arena) {
    if (value.kind == TN_NULL || value.kind == TN_FAULT)
        return value;
    const bool wants_bytes = type.kind == TN_STRING || type.kind == TN_BINARY;
    char room[TN_SCALAR_ROOM];
    if (wants_bytes && tn_kind_is_scalar(value.kind)) {
        const char *end = tn_hive_format_scalar(&value, stored, room);
        value = tn_value_of_bytes(TN_STRING, (tn_bytes){room, (size_t)(end - room)});
        if (tn_value_keep(&value, arena) != TN_OK)
            return (tn_value){0};
    }
    if (wants_bytes)
        return tn_string_of_type(tn_value_bytes(&value), type);
    if (tn_kind_is_text(value.kind))
        return tn_hive_parse_scalar(NULL, tn_value_bytes(&value), type, arena);
    if (type.kind == TN_INTEGER)
        return to_integer(value, type);
    return tn_value_cast(&value, type, arena, &value) ? value : (tn_value){0};
}

static tn_status conform_scalars(tn_vector *vector, tn_type stored, tn_type type, tn_arena *arena) {
    tn_value *cells = tn_arena_alloc(arena, vector->count * sizeof *cells);
    if (!cells)
        return TN_FAILED;
    TN_TRY(tn_vector_copy_cells(vector, NULL, vector->count, arena, cells));
    for (size_t i = 0; i < vector->count; i++)
        cells[i] = convert(cells[i], stored, type, arena);
    TN_TRY(tn_check(arena->cx));
    *vector = tn_vector_of_cells(cells, vector->count);
    return tn_vector_flatten(vector, type, arena, vector);
}

static tn_status conform_entries(tn_vector *vector, tn_type stored, tn_type type, tn_arena *arena) {
    tn_vector *entries;
    TN_NEW(entries, arena, 1);
    *entries = *vector->entries;
    vector->entries = entries;
    vector->type = type;
    return conform_scalars(entries, stored, type, arena);
}

static bool is_timestamp(tn_type type) {
    return type.kind == TN_TIMESTAMP || type.kind == TN_LOCAL_TIMESTAMP;
}

/* Adds digits to the fractions of flat timestamps. False if one would not fit, or the arena fails.
 */
static bool refine_ticks(tn_vector *vector, int digits, tn_arena *arena) {
    int64_t *ticks = tn_arena_alloc(arena, vector->count * sizeof *ticks);
    bool overflows = !ticks;
    for (size_t i = 0; ticks && i < vector->count; i++)
        overflows |=
            __builtin_mul_overflow(vector->integers[i], tn_powers_of_ten[digits], &ticks[i]);
    if (!overflows)
        vector->integers = ticks;
    return !overflows;
}

static tn_status conform_children(tn_vector *vector, tn_type stored, tn_type type,
                                  tn_arena *arena) {
    tn_vector *children;
    TN_NEW(children, arena, type.field_count);
    for (size_t i = 0; i < type.field_count; i++) {
        const size_t own = tn_stored_field(type, i, stored);
        children[i] = own == TN_NO_FIELD
                          ? tn_vector_constant(type.fields[i].type, (tn_value){0}, vector->count)
                          : vector->children[own];
        if (own != TN_NO_FIELD)
            TN_TRY(tn_vector_conform(&children[i], stored.fields[own].type, type.fields[i].type,
                                     arena));
    }
    vector->type = type;
    vector->children = children;
    return TN_OK;
}

tn_status tn_vector_conform(tn_vector *vector, tn_type stored, tn_type declared, tn_arena *arena) {
    const bool is_null = vector->encoding == TN_CONSTANT && vector->constant.kind == TN_NULL;
    if (is_null || (tn_type_holds(declared, stored) && declared.scale == stored.scale)) {
        vector->type = vector->encoding == TN_DICTIONARY ? vector->type : declared;
        return TN_OK;
    }
    if (vector->encoding == TN_FLAT && is_timestamp(stored) && is_timestamp(declared) &&
        (stored.scale == declared.scale ||
         (vector->type.scale == stored.scale && !vector->is_wide && stored.scale < declared.scale &&
          refine_ticks(vector, declared.scale - stored.scale, arena)))) {
        vector->type = declared;
        return TN_OK;
    }
    const bool has_few_entries =
        vector->encoding == TN_DICTIONARY && vector->entries->count < vector->count;
    if (!tn_kind_has_fields(declared.kind))
        return (has_few_entries ? conform_entries : conform_scalars)(vector, stored, declared,
                                                                     arena);
    if (stored.kind != declared.kind) /* JSON of no known structure */
        return tn_vector_flatten(vector, declared, arena, vector);
    if (vector->encoding != TN_FLAT)
        TN_TRY(tn_vector_flatten(vector, stored, arena, vector));
    return vector->encoding == TN_FLAT ? conform_children(vector, stored, declared, arena) : TN_OK;
}

bool tn_type_can_conform(tn_type declared, tn_type stored) {
    if (stored.kind == TN_NULL || stored.kind == TN_NESTED || stored.kind == TN_ANY)
        return true;
    if (!tn_kind_has_fields(declared.kind) || !tn_kind_has_fields(stored.kind))
        return tn_kind_has_fields(declared.kind) == tn_kind_has_fields(stored.kind);
    for (size_t i = 0; declared.kind == stored.kind && i < declared.field_count; i++) {
        const size_t own = tn_stored_field(declared, i, stored);
        if (own != TN_NO_FIELD &&
            !tn_type_can_conform(declared.fields[i].type, stored.fields[own].type))
            return false;
    }
    return declared.kind == stored.kind;
}
