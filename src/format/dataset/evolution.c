#include "format/dataset/evolution.h"

static bool is_exact_number(tn_kind kind) {
    return kind == TN_INTEGER || kind == TN_DECIMAL;
}

static int larger(int a, int b) {
    return a > b ? a : b;
}

static tn_type widen_scalar(tn_type a, tn_type b) {
    if (a.subtype != b.subtype || (a.subtype == TN_FIXED && a.precision != b.precision)) {
        a.subtype = TN_PLAIN;
        a.precision = a.kind == TN_BINARY ? 0 : a.precision;
    }
    if (a.kind == b.kind && (a.kind != TN_DECIMAL || a.scale == b.scale)) {
        a.precision = a.precision && b.precision ? larger(a.precision, b.precision) : 0;
        a.scale = larger(a.scale, b.scale);
        return a;
    }
    if (is_exact_number(a.kind) && is_exact_number(b.kind))
        return (tn_type){.kind = TN_DECIMAL, .scale = TN_UNKNOWN_SCALE};
    if (tn_kind_is_real(a.kind) && tn_kind_is_real(b.kind))
        return (tn_type){.kind = TN_DOUBLE};
    return (tn_type){.kind = tn_kind_is_nested(a.kind) && tn_kind_is_nested(b.kind) ? TN_NESTED
                                                                                    : TN_ANY};
}

static bool has_field(tn_type type, const char *name) {
    const size_t field = tn_type_find_field(type, tn_bytes_of(name));
    return field != TN_NO_FIELD && strcmp(type.fields[field].name, name) == 0;
}

/* Letter case does not count, unless the stored struct tells two fields apart by it. */
size_t tn_stored_field(tn_type type, size_t field, tn_type stored) {
    if (stored.kind != type.kind)
        return TN_NO_FIELD;
    const char *name = type.fields[field].name;
    if (type.kind != TN_STRUCT ||
        (field < stored.field_count && !strcmp(stored.fields[field].name, name)))
        return field;
    const size_t found = tn_type_find_field(stored, tn_bytes_of(name));
    if (found == TN_NO_FIELD || strcmp(stored.fields[found].name, name) == 0)
        return found;
    return has_field(type, stored.fields[found].name) ? TN_NO_FIELD : found;
}

static bool is_integer_and_real(tn_kind a, tn_kind b) {
    return (a == TN_INTEGER && tn_kind_is_real(b)) || (b == TN_INTEGER && tn_kind_is_real(a));
}

/* The result borrows from both types. */
static tn_status merge(tn_type *known, tn_type other, tn_arena *arena) {
    if (known->kind == TN_NULL || other.kind == TN_NULL) {
        *known = known->kind == TN_NULL ? other : *known;
        return TN_OK;
    }
    if (known->kind != other.kind || !tn_kind_has_fields(other.kind)) {
        *known = widen_scalar(*known, other);
        return TN_OK;
    }
    tn_type_field *fields;
    bool *is_matched;
    size_t count = known->field_count;
    TN_NEW(fields, arena, count + other.field_count);
    TN_NEW(is_matched, arena, other.field_count);
    for (size_t i = 0; i < count; i++) {
        const size_t same = tn_stored_field(*known, i, other);
        fields[i] = known->fields[i];
        fields[i].is_required &= same != TN_NO_FIELD && other.fields[same].is_required;
        if (same == TN_NO_FIELD)
            continue;
        is_matched[same] = true;
        /* A typed output settles an open type from its values, but only for a whole column. */
        if (is_integer_and_real(fields[i].type.kind, other.fields[same].type.kind))
            fields[i].type = (tn_type){.kind = TN_DOUBLE};
        else
            TN_TRY(merge(&fields[i].type, other.fields[same].type, arena));
    }
    for (size_t i = 0; i < other.field_count; i++)
        if (!is_matched[i])
            fields[count++] =
                (tn_type_field){.name = other.fields[i].name, .type = other.fields[i].type};
    known->fields = fields;
    return known->kind == TN_STRUCT ? tn_type_struct(arena, fields, count, known) : TN_OK;
}

tn_status tn_type_widen(tn_type *known, tn_type other, tn_arena *arena) {
    if (tn_type_identical(*known, other))
        return TN_OK;
    tn_arena scratch;
    tn_arena_init(&scratch, arena->cx);
    tn_type merged = *known;
    tn_status status = merge(&merged, other, &scratch);
    if (status == TN_OK && !tn_type_identical(merged, *known) &&
        (status = tn_type_keep(&merged, arena)) == TN_OK)
        *known = merged;
    tn_arena_release(&scratch);
    return status;
}

tn_status tn_field_projection_for_stored(tn_arena *arena, const tn_field_projection *fields,
                                         tn_type type, tn_type stored,
                                         const tn_field_projection **renumbered) {
    *renumbered = NULL;
    if (!fields || type.kind != stored.kind)
        return TN_OK;
    tn_field_projection *made;
    TN_NEW(made, arena, stored.field_count);
    for (size_t i = 0; i < type.field_count; i++) {
        const size_t own = tn_stored_field(type, i, stored);
        if (own == TN_NO_FIELD || !fields[i].is_wanted)
            continue;
        const tn_field_projection *inner;
        TN_TRY(tn_field_projection_for_stored(arena, fields[i].fields, type.fields[i].type,
                                              stored.fields[own].type, &inner));
        made[own] = (tn_field_projection){true, (tn_field_projection *)inner};
    }
    *renumbered = made;
    return TN_OK;
}

static tn_status widen_children(tn_vector *vector, tn_type type, tn_arena *arena) {
    tn_vector *children;
    TN_NEW(children, arena, type.field_count);
    for (size_t i = 0; i < type.field_count; i++) {
        const size_t own = tn_stored_field(type, i, vector->type);
        children[i] = own == TN_NO_FIELD
                          ? tn_vector_constant(type.fields[i].type, (tn_value){0}, vector->count)
                          : vector->children[own];
        TN_TRY(tn_vector_widen(&children[i], type.fields[i].type, arena));
    }
    vector->type = type;
    vector->children = children;
    return TN_OK;
}

tn_status tn_vector_widen(tn_vector *vector, tn_type type, tn_arena *arena) {
    const tn_type own = vector->type;
    if (tn_type_equal(own, type))
        return TN_OK;
    if (vector->encoding == TN_CONSTANT && vector->constant.kind == TN_NULL) {
        vector->type = type;
        return TN_OK;
    }
    if (own.kind == TN_FLOAT && type.kind == TN_DOUBLE) {
        TN_TRY(tn_vector_flatten(vector, own, arena, vector));
        vector->type = type;
        return TN_OK;
    }
    if (vector->encoding == TN_FLAT && own.kind == type.kind && tn_kind_has_fields(type.kind))
        return widen_children(vector, type, arena);
    return tn_vector_flatten(vector, type, arena, vector);
}

tn_status tn_type_journal(tn_type *type, tn_journal *journal, tn_arena *arena) {
    TN_KEEP(journal, type->kind);
    TN_KEEP(journal, type->precision);
    TN_KEEP(journal, type->scale);
    TN_KEEP(journal, type->subtype);
    type->field_count = (uint16_t)tn_journal_count(journal, type->field_count);
    tn_type_field *fields = NULL;
    if (tn_journal_replays(journal) && type->field_count)
        TN_NEW(fields, arena, type->field_count);
    for (size_t i = 0; i < type->field_count; i++) {
        tn_type_field field = fields ? fields[i] : type->fields[i];
        field.name = tn_journal_text(journal, arena, field.name);
        TN_KEEP(journal, field.is_required);
        TN_TRY(tn_type_journal(&field.type, journal, arena));
        if (fields)
            fields[i] = field;
    }
    if (fields)
        type->fields = fields;
    return tn_check(arena->cx);
}
