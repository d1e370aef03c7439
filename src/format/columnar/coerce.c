#include "format/columnar/coerce.h"

#include "data/calendar.h"
#include "data/print.h"
#include "data/real.h"

tn_status tn_coerce_to_bytes(tn_type type, tn_vector *vector, tn_arena *scratch) {
    tn_value *printed;
    tn_buffer *text;
    TN_NEW(printed, scratch, vector->count);
    TN_NEW(text, scratch, 1);
    TN_TRY(tn_buffer_init_in(text, scratch));
    for (size_t i = 0; i < vector->count; i++) {
        printed[i] = vector->cells[i];
        if (printed[i].kind == TN_FAULT)
            return tn_raise(scratch->cx, &printed[i]);
        if (tn_stored_kinds(type) >> printed[i].kind & 1)
            continue;
        tn_bytes bytes = tn_value_text(&printed[i], text);
        if (!(bytes.data = tn_arena_copy(scratch, bytes)))
            return TN_FAILED;
        printed[i] = tn_value_of_bytes(TN_STRING, bytes);
    }
    vector->cells = printed;
    return tn_check(scratch->cx);
}

tn_status tn_coerce_refuse(const char *name, tn_type type, const tn_vector *vector,
                           tn_arena *scratch) {
    const tn_value *cell = vector->cells;
    for (; cell + 1 < vector->cells + vector->count; cell++) {
        tn_vector one = tn_vector_of_cells(cell, 1);
        TN_TRY(tn_vector_flatten(&one, type, scratch, &one));
        if (one.encoding != TN_FLAT)
            break;
    }
    if (cell->kind == TN_FAULT)
        return tn_raise(scratch->cx, cell);
    if (cell->kind == type.kind && tn_kind_is_instant(cell->kind) && type.scale == TN_NANOSECONDS)
        return tn_fail(scratch->cx,
                       "column %s is in nanoseconds, which reach only from 1677 to 2262, and has "
                       "the value %s; CAST(... AS %s) gives microseconds",
                       tn_show(tn_bytes_of(name)).text, tn_value_show(cell).text,
                       tn_type_name(type).text);
    return tn_fail(scratch->cx,
                   "column %s cannot be written as %s, since it has the value %s; CAST the column "
                   "to a type that holds it",
                   tn_show(tn_bytes_of(name)).text, tn_type_name(type).text,
                   tn_value_show(cell).text);
}

/* A field of doubles may have integers from some files. Those that would be rounded stay cells. */
static tn_status flatten_as_doubles(tn_vector *vector, tn_type type, tn_arena *scratch) {
    tn_value *cells;
    TN_NEW(cells, scratch, vector->count);
    for (size_t i = 0; i < vector->count; i++) {
        const tn_value cell = vector->cells[i];
        const bool is_exact =
            cell.kind == TN_INTEGER && (tn_int128)(double)cell.integer == cell.integer;
        cells[i] = is_exact ? tn_value_of_double((double)cell.integer) : cell;
    }
    *vector = tn_vector_of_cells(cells, vector->count);
    return tn_vector_flatten(vector, type, scratch, vector);
}

tn_status tn_coerce_to_flat(tn_type type, tn_vector *vector, tn_arena *scratch) {
    /* Flattening a list would also flatten the items of other rows, and lose their dictionaries. */
    if (!tn_kind_has_fields(type.kind) || vector->encoding != TN_FLAT)
        TN_TRY(tn_vector_flatten(vector, type, scratch, vector));
    return vector->encoding != TN_FLAT && type.kind == TN_DOUBLE
               ? flatten_as_doubles(vector, type, scratch)
               : TN_OK;
}

size_t tn_flat_null_count(const tn_vector *vector) {
    size_t nulls = 0, whole = vector->count / 64, rest = vector->count % 64;
    for (size_t i = 0; vector->validity && i < whole; i++)
        nulls += (size_t)__builtin_popcountll(~vector->validity[i]);
    if (vector->validity && rest)
        nulls += (size_t)__builtin_popcountll(~vector->validity[whole] << (64 - rest));
    return nulls;
}
