#include "ops/pivot.h"

#include "ops/expr/build.h"

/* It is not aligned, and the bytes of its value follow it. */
typedef struct {
    uint64_t number;
    tn_value value; /* whose `data` is not set */
} entry_head;

static size_t extent_of(const tn_value *value) {
    return tn_kind_has_bytes(value->kind) ? tn_value_extent(value) : 0;
}

static void make_entries(const tn_call *call, tn_value *results) {
    for (size_t row = 0; row < call->rows && tn_call_has_room(call); row++) {
        const tn_value *number = &call->arguments[0][row], *value = &call->arguments[1][row];
        results[row] = *number;
        if (number->kind != TN_INTEGER)
            continue;
        const size_t extent = extent_of(value);
        entry_head head = {(uint64_t)number->integer, *value};
        char *entry = tn_arena_alloc(call->arena, sizeof head + extent);
        if (!entry)
            return;
        if (tn_kind_has_bytes(value->kind))
            head.value.data = NULL;
        memcpy(entry, &head, sizeof head);
        if (extent)
            memcpy(entry + sizeof head, value->data, extent);
        results[row] = tn_value_of_bytes(TN_BINARY, (tn_bytes){entry, sizeof head + extent});
    }
}

/* For each column, the offset of the end of its entry's head, or 0. */
static tn_value make_directory(const tn_call *call, const tn_value *x) {
    const size_t count = (size_t)x[1].integer;
    uint32_t *ends = tn_arena_zeroed(call->arena, count, sizeof *ends);
    if (!ends)
        return (tn_value){0};
    for (size_t at = 0; at < x->size;) {
        entry_head head;
        memcpy(&head, x->data + at, sizeof head);
        at += sizeof head;
        ends[head.number] = (uint32_t)at;
        at += extent_of(&head.value);
    }
    return tn_value_of_bytes(TN_BINARY, (tn_bytes){(const char *)ends, count * sizeof *ends});
}

enum { ENTRIES, DIRECTORY, NUMBER, ABSENT };

static void take_values(const tn_call *call, tn_value *results) {
    const tn_value *const *x = call->arguments;
    for (size_t row = 0; row < call->rows; row++) {
        const tn_value *directory = &x[DIRECTORY][row];
        uint32_t end = 0;
        if (directory->kind == TN_BINARY)
            memcpy(&end, directory->data + (size_t)x[NUMBER][row].integer * sizeof end, sizeof end);
        results[row] = directory->kind == TN_FAULT ? *directory : x[ABSENT][row];
        if (!end)
            continue;
        const char *bytes = x[ENTRIES][row].data + end;
        memcpy(&results[row], bytes - sizeof(tn_value), sizeof(tn_value));
        if (tn_kind_has_bytes(results[row].kind))
            results[row].data = bytes;
    }
}

static tn_status seal(tn_builder *b, tn_expr call, const tn_expr *const *arguments, size_t count,
                      const tn_expr **expr) {
    const tn_expr **kept;
    TN_NEW(kept, b->arena, count);
    call.kind = TN_EXPR_CALL;
    call.arguments = memcpy(kept, arguments, count * sizeof *kept);
    call.count = count;
    return tn_expr_seal(b, &call, expr);
}

tn_status tn_expr_pivot_entry(tn_builder *b, const tn_expr *number, const tn_expr *value,
                              const tn_expr **entry) {
    static const tn_function function = {"pivot entry", .batch = make_entries};
    return seal(b, (tn_expr){.function = &function, .type.kind = TN_BINARY},
                (const tn_expr *[]){number, value}, 2, entry);
}

tn_status tn_expr_pivot_columns(tn_builder *b, const tn_expr *entries, const tn_expr *like,
                                const tn_expr *absent, size_t count, const tn_expr **columns) {
    static const tn_function directory = {"pivot directory", .row = make_directory};
    static const tn_function column = {"pivot column", .batch = take_values, .can_fault = true};
    const tn_expr *x[] = {[ENTRIES] = entries, [ABSENT] = absent};
    TN_TRY(tn_expr_literal(b, tn_value_of_integer((int64_t)count), &x[1]));
    TN_TRY(seal(b, (tn_expr){.function = &directory, .type.kind = TN_BINARY}, x, 2, &x[DIRECTORY]));
    const tn_expr call = {
        .function = &column, .type = like->type, .traits = like->traits, .passes_values = true};
    for (size_t c = 0; c < count; c++) {
        TN_TRY(tn_expr_literal(b, tn_value_of_integer((int64_t)c), &x[NUMBER]));
        TN_TRY(seal(b, call, x, TN_COUNT(x), &columns[c]));
    }
    return TN_OK;
}
