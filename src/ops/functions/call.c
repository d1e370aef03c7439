/* What all functions share when they run. */
#include <stdarg.h>
#include <stdio.h>

#include "data/key/native.h"
#include "data/reading.h"
#include "ops/expr/build.h"
#include "ops/kernels/kernels.h"

tn_value tn_call_built_text(const tn_call *call) {
    size_t limit = tn_record_limit(call->arena->cx);
    if (call->scratch->size > limit)
        return tn_call_too_long(call);
    if (!tn_call_has_room(call))
        return (tn_value){0};
    if (call->scratch->size >= TN_GIANT_RECORD)
        tn_note_giant_record(call->arena->cx, call->scratch->size);
    tn_value text = tn_call_text(call, tn_buffer_view(call->scratch));
    return tn_value_keep(&text, call->arena) == TN_OK ? text : (tn_value){0};
}

tn_value tn_call_too_long(const tn_call *call) {
    return tn_call_fault(call, "the result is over the limit of %s for one record; see --memory",
                         tn_show_size(tn_record_limit(call->arena->cx)).text);
}

tn_value tn_call_decimal(const tn_call *call, tn_decimal number) {
    if (number.digits == (int64_t)number.digits)
        return tn_value_of_short_decimal((int64_t)number.digits, (unsigned)number.scale);
    tn_value value;
    return tn_decimal_value(number, call->arena, &value) == TN_OK ? value : (tn_value){0};
}

tn_value tn_call_fault(const tn_call *call, const char *format, ...) {
    char reason[2 * sizeof(tn_shown)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    const char *message = tn_arena_printf(call->arena, "in %.120s: %s",
                                          tn_expr_show(call->expr, call->arena->cx).text, reason);
    return message ? tn_value_of_bytes(TN_FAULT, tn_bytes_of(message)) : (tn_value){0};
}

/* A fault takes precedence over NULL, so that a bad value is reported whatever the other arguments
 * are. */
tn_value tn_call_row(const tn_call *call, size_t row) {
    tn_value x[TN_MOST_ROW_ARGUMENTS] = {0};
    size_t count = tn_expr_value_count(call->expr);
    bool has_null = false;
    for (size_t i = 0; i < count; i++) {
        x[i] = call->arguments[i][row];
        if (x[i].kind == TN_FAULT)
            return x[i];
        has_null |= x[i].kind == TN_NULL;
    }
    if (has_null)
        return (tn_value){0};
    call->scratch->size = 0;
    tn_value result = call->expr->function->row(call, x);
    if (TN_UNLIKELY(result.kind == TN_FAULT))
        return tn_call_place_fault(call, row, "", tn_value_bytes(&result));
    return result;
}

tn_status tn_call_cells(const tn_vector *vector, size_t rows, tn_arena *arrays, tn_arena *bytes,
                        const tn_value **cells) {
    if (tn_vector_has_cells(vector)) {
        *cells = vector->cells;
        return TN_OK;
    }
    tn_value *made = tn_arena_alloc(arrays, rows * sizeof *made);
    *cells = made;
    return made ? tn_vector_copy_cells(vector, NULL, rows, bytes, made) : TN_FAILED;
}

static bool holds_fault(const tn_vector *vector, size_t rows) {
    const tn_vector *values = vector->encoding == TN_DICTIONARY ? vector->entries : vector;
    for (size_t i = 0; values->encoding == TN_VARIANT && i < rows; i++)
        if (values->cells[values == vector ? i : vector->indices[i]].kind == TN_FAULT)
            return true;
    return vector->encoding == TN_CONSTANT && vector->constant.kind == TN_FAULT;
}

/* Replaces the faults of an argument by NULL, and notes the first of each row in `*faults`. */
static tn_status set_faults_aside(const tn_call *call, tn_vector *argument, tn_value **faults) {
    tn_value *cells;
    TN_NEW(cells, call->arrays, call->rows);
    if (!*faults)
        TN_NEW(*faults, call->arrays, call->rows);
    TN_TRY(tn_vector_copy_cells(argument, NULL, call->rows, call->arena, cells));
    for (size_t row = 0; row < call->rows; row++) {
        if (cells[row].kind != TN_FAULT)
            continue;
        if ((*faults)[row].kind != TN_FAULT)
            (*faults)[row] = cells[row];
        cells[row] = (tn_value){0};
    }
    *argument = tn_vector_of_cells(cells, call->rows);
    return TN_OK;
}

tn_status tn_overlay_faults(tn_vector *result, tn_value *faults, tn_arena *arena) {
    for (size_t row = 0; row < result->count; row++)
        if (faults[row].kind != TN_FAULT)
            TN_TRY(tn_vector_value(result, row, arena, &faults[row]));
    *result = tn_vector_of_cells(faults, result->count);
    return TN_OK;
}

static tn_status apply_to_vectors(tn_call *call, tn_vector *result) {
    size_t count = tn_expr_value_count(call->expr);
    tn_vector *arguments;
    tn_value *faults = NULL;
    TN_NEW(arguments, call->arrays, count);
    for (size_t i = 0; i < count; i++) {
        arguments[i] = call->vectors[i];
        if (holds_fault(&arguments[i], call->rows))
            TN_TRY(set_faults_aside(call, &arguments[i], &faults));
    }
    call->vectors = arguments;
    TN_TRY(call->expr->function->vector(call, result));
    return faults && tn_call_has_room(call) ? tn_overlay_faults(result, faults, call->arena)
                                            : TN_OK;
}

tn_status tn_call_add_readings(const tn_call *call, tn_vector *result) {
    if (!call->expr->owns_profile || !tn_profile_is_used(call->expr->traits.profile) ||
        !tn_call_has_room(call))
        return TN_OK;
    const tn_value *cells;
    tn_value *room = tn_arena_alloc(call->arrays, call->rows * sizeof *room);
    if (!room)
        return TN_FAILED;
    TN_TRY(tn_call_cells(result, call->rows, call->arrays, call->arena, &cells));
    TN_TRY(tn_profile_apply(call->expr->traits.profile, 0, cells, call->rows, call->arena, room,
                            &cells));
    const tn_value *argument = call->arguments ? call->arguments[0] : NULL;
    if (argument && tn_any_has_reading(argument, call->rows)) {
        cells = memmove(room, cells, call->rows * sizeof *room);
        tn_inherit_readings(argument, room, call->rows, call->arena);
    }
    *result = tn_vector_of_cells(cells, call->rows);
    return tn_check(call->arena->cx);
}

/* Calls the row function for each row. Only the arguments from `first` up to `end` differ by row,
 * and `x` holds the others. */
TN_ALWAYS_INLINE void map_arguments(const tn_call *call, tn_value *x, size_t first, size_t end,
                                    tn_value *results) {
    tn_row_function *const function = call->expr->function->row;
    const tn_value *const *columns = call->arguments;
    for (size_t row = 0, rows = call->rows; row < rows; row++) {
        bool is_sound = true;
        for (size_t i = first; i < end; i++) {
            x[i] = columns[i][row];
            is_sound &= !tn_is_null_or_fault(&columns[i][row]);
        }
        call->scratch->size = 0;
        const tn_value result = is_sound ? function(call, x) : tn_call_row(call, row);
        results[row] = result;
        if (result.kind < TN_TEXT)
            continue;
        if (TN_UNLIKELY(result.kind == TN_FAULT && is_sound))
            results[row] = tn_call_place_fault(call, row, "", tn_value_bytes(&results[row]));
        if (!tn_call_has_room(call))
            return;
    }
}

static bool is_sound_literal(const tn_expr *expr) {
    return expr->kind == TN_EXPR_LITERAL && !tn_is_null_or_fault(&expr->literal);
}

static void map_rows(const tn_call *call, tn_value *results) {
    const tn_expr *const *arguments = call->expr->arguments;
    tn_value x[TN_MOST_ROW_ARGUMENTS] = {0};
    size_t first = 0, end = tn_expr_value_count(call->expr);
    for (; first < end && is_sound_literal(arguments[end - 1]); end--)
        x[end - 1] = arguments[end - 1]->literal;
    for (; first < end && is_sound_literal(arguments[first]); first++)
        x[first] = arguments[first]->literal;
    if (end == first + 1) /* the usual call gets a copy with no inner loop */
        map_arguments(call, x, first, first + 1, results);
    else
        map_arguments(call, x, first, end, results);
}

/* Makes a result flat if its arguments came typed and each cell is NULL or exactly of the call's
 * type. Later steps can then use their kernels. */
static void pack_words(const tn_call *call, tn_vector *result) {
    const tn_type type = call->expr->type;
    const tn_vector_layout layout = tn_layout_of(type);
    if (layout < TN_LAYOUT_BOOLEAN || layout > TN_LAYOUT_REAL || !tn_call_has_arrays(call) ||
        !tn_call_has_room(call))
        return;
    const tn_value blank = tn_scalar_of(tn_type_tag(type), 0), *cells = result->cells;
    const uint64_t shape = tn_load64(&blank.size);
    tn_vector flat;
    if (tn_vector_init(&flat, call->arrays, type, call->rows) != TN_OK)
        return;
    char *words = flat.data;
    for (size_t row = 0, rows = call->rows; row < rows; row++) {
        if (layout == TN_LAYOUT_BOOLEAN)
            words[row] = (char)(cells[row].integer != 0);
        else
            memcpy(words + row * sizeof(int64_t), &cells[row], sizeof(int64_t));
        if (tn_load64(&cells[row].size) == shape)
            continue;
        if (cells[row].kind != TN_NULL ||
            (!flat.validity && tn_vector_own_validity(&flat, call->arrays) != TN_OK))
            return;
        tn_bit_clear(flat.validity, row);
    }
    *result = flat;
}

tn_status tn_call_apply(tn_call *call, const tn_value **cells, tn_vector *result) {
    const tn_function *function = call->expr->function;
    if (function->vector) {
        TN_TRY(apply_to_vectors(call, result));
        return tn_call_add_readings(call, result);
    }
    for (size_t i = 0; i < call->expr->count - call->expr->absorbed; i++)
        if (!cells[i])
            TN_TRY(
                tn_call_cells(&call->vectors[i], call->rows, call->arrays, call->arena, &cells[i]));
    call->arguments = cells;
    tn_value *results = tn_arena_alloc(call->arrays, call->rows * sizeof *results);
    if (!results)
        return TN_FAILED;
    if (function->batch)
        function->batch(call, results);
    else
        map_rows(call, results);
    *result = tn_vector_of_cells(results, call->rows);
    pack_words(call, result);
    TN_TRY(tn_check(call->arena->cx));
    return tn_call_add_readings(call, result);
}
