/* Which sides a row of an outer join has, and which values it has. Only the planner calls these. */
#include "data/print.h"
#include "ops/functions/function.h"

static void first_present(const tn_call *call, tn_value *results) {
    memcpy(results, call->arguments[0], call->rows * sizeof *results);
    for (size_t i = 1; i < call->expr->count; i++)
        for (size_t row = 0; row < call->rows; row++)
            if (results[row].kind == TN_NULL)
                results[row] = call->arguments[i][row];
}

/* Unlike coalesce, it converts nothing. */
static tn_status bind_first_present(tn_call_draft *draft) {
    tn_expr *call = &draft->call;
    call->type = call->arguments[0]->type;
    call->traits = call->arguments[0]->traits;
    call->passes_values = true;
    for (size_t i = 1; i < call->count; i++)
        if (!tn_type_equal(call->arguments[i]->type, call->arguments[0]->type))
            call->type = (tn_type){.kind = TN_ANY};
    return TN_OK;
}

static void list_present(const tn_call *call, tn_value *results) {
    enum { MOST_PER_NUMBER = 8 };
    char *end = tn_arena_alloc(call->arena, call->rows * call->expr->count * MOST_PER_NUMBER);
    for (size_t row = 0; end && row < call->rows; row++) {
        const char *start = end;
        for (size_t i = 0; i < call->expr->count; i++) {
            if (call->arguments[i][row].kind == TN_NULL)
                continue;
            if (end > start)
                *end++ = '+';
            tn_value number = tn_value_of_integer((int64_t)i + 1);
            end = tn_scalar_format(&number, end);
        }
        results[row] = tn_call_text(call, (tn_bytes){start, (size_t)(end - start)});
    }
    if (!end)
        memset(results, 0, call->rows * sizeof *results);
}

/* Equal only for values that no expression could tell apart, NULLs and faults included. */
static void encode_identity(const tn_call *call, tn_value *results) {
    for (size_t row = 0; row < call->rows; row++) {
        call->scratch->size = 0;
        for (size_t i = 0; i < call->expr->count; i++) {
            const tn_value *value = &call->arguments[i][row];
            const char kind = (char)value->kind;
            tn_buffer_append(call->scratch, &kind, 1);
            if (value->kind == TN_NULL)
                continue;
            tn_buffer_append(call->scratch, &value->scale, sizeof value->scale);
            if (tn_kind_has_bytes(value->kind)) {
                tn_buffer_append(call->scratch, &value->size, sizeof value->size);
                tn_buffer_append(call->scratch, value->data, tn_value_extent(value));
            } else {
                tn_buffer_append(call->scratch, &value->integer, sizeof value->integer);
            }
        }
        results[row] = tn_call_built_text(call);
    }
}

const tn_function tn_presence_functions[] = {
    {"first present", "a*", .batch = first_present, .bind = bind_first_present},
    {"list present", "a*", TN_STRING, .batch = list_present},
    {"identity of", "a*", TN_BINARY, .batch = encode_identity},
    {0},
};
