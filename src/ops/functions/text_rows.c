#include "ops/functions/text_rows.h"

#include "format/serde/print.h"
#include "format/serde/rows.h"
#include "ops/functions/nested/nested.h"

static tn_status print(const tn_call *call, bool is_one_field, tn_vector *result) {
    const tn_declared_table *table = call->expr->prepared;
    const tn_batch batch = {call->rows, table->columns.count, (tn_vector *)call->vectors, NULL};
    tn_row_printer printer;
    tn_value *lines;
    TN_NEW(lines, call->arrays, call->rows);
    TN_TRY(tn_row_printer_init(&printer, call->arena, &table->storage, &table->columns));
    TN_TRY(tn_row_printer_load(&printer, &batch));
    for (size_t row = 0; row < call->rows && tn_call_has_room(call); row++) {
        call->scratch->size = 0;
        TN_TRY(is_one_field ? tn_print_field(&printer, 0, row, call->scratch)
                            : tn_print_row(&printer, row, call->scratch));
        lines[row] = tn_call_built_text(call);
    }
    *result = tn_vector_of_cells(lines, call->rows);
    return tn_check(call->arena->cx);
}

static tn_status encode_row(const tn_call *call, tn_vector *result) {
    return print(call, false, result);
}

static tn_status encode_field(const tn_call *call, tn_vector *result) {
    return print(call, true, result);
}

static tn_status decode(const tn_call *call, tn_vector *result) {
    const tn_declared_table *table = call->expr->prepared;
    const size_t width = table->columns.count;
    const tn_value *lines;
    tn_scan_column *projection;
    tn_row_decoder *decoder;
    TN_NEW(projection, call->arena, width);
    for (size_t c = 0; c < width; c++)
        projection[c] = (tn_scan_column){TN_SCAN_COLUMN, c, .count = 1};
    TN_TRY(tn_all_cells(call, call->vectors, &lines));
    TN_TRY(tn_row_decoder_new(call->arena, table, projection, width, &decoder));
    TN_TRY(tn_vector_init(result, call->arena, call->expr->type, call->rows));
    TN_TRY(decoder->decode(decoder, lines, call->rows, call->arena, result->children));
    if (decoder->problem)
        return tn_fail(call->arena->cx, "the line %s cannot be read: %s",
                       tn_show(tn_value_bytes(&lines[decoder->bad])).text, decoder->problem);
    return TN_OK;
}

/* Each call has a function of its own, so that two with different storages are never equal. */
static tn_status start_call(tn_builder *b, tn_function function, const tn_storage *storage,
                            tn_expr *call) {
    tn_function *own;
    tn_declared_table *table;
    TN_NEW(own, b->arena, 1);
    TN_NEW(table, b->arena, 1);
    *own = function;
    table->storage = *storage;
    *call = (tn_expr){.kind = TN_EXPR_CALL, .function = own, .prepared = table};
    return TN_OK;
}

static tn_status add_column(tn_builder *b, tn_declared_table *table, const char *name,
                            tn_type type) {
    name = name ? name : tn_arena_printf(b->arena, "_col%zu", table->columns.count);
    return name ? tn_schema_add(&table->columns, b->arena, (tn_column){.name = name, .type = type})
                : TN_FAILED;
}

static tn_status call_encoder(tn_builder *b, tn_function function, const tn_storage *storage,
                              const tn_expr *const *values, size_t count, const tn_expr **line) {
    tn_expr call;
    const tn_expr **arguments;
    TN_TRY(start_call(b, function, storage, &call));
    TN_NEW(arguments, b->arena, count);
    for (size_t i = 0; i < count; i++) {
        arguments[i] = values[i];
        TN_TRY(add_column(b, call.prepared, NULL, values[i]->type));
    }
    TN_TRY(tn_declared_table_check(b->arena->cx, call.prepared, true));
    call.type.kind = TN_STRING;
    call.arguments = arguments;
    call.count = count;
    return tn_expr_seal_call(b, &call, line);
}

tn_status tn_expr_encode_row(tn_builder *b, const tn_storage *storage, const tn_expr *const *values,
                             size_t count, const tn_expr **line) {
    return call_encoder(b, (tn_function){"line of", .vector = encode_row, .can_fault = true},
                        storage, values, count, line);
}

tn_status tn_expr_encode_field(tn_builder *b, const tn_storage *storage, const tn_expr *value,
                               const tn_expr **text) {
    return call_encoder(b, (tn_function){"text of", .vector = encode_field, .can_fault = true},
                        storage, &value, 1, text);
}

tn_status tn_expr_decode_row(tn_builder *b, const tn_storage *storage, const tn_schema *columns,
                             const tn_expr *line, const tn_expr **fields) {
    tn_expr call;
    tn_type_field *parts;
    const tn_expr *arguments[2];
    TN_TRY(start_call(b, (tn_function){"fields of", .vector = decode}, storage, &call));
    TN_NEW(parts, b->arena, columns->count);
    for (size_t c = 0; c < columns->count; c++) {
        const tn_column *column = &columns->columns[c];
        parts[c] = (tn_type_field){tn_arena_printf(b->arena, "%zu", c), .type = column->type};
        TN_TRY(parts[c].name ? add_column(b, call.prepared, column->name, column->type)
                             : TN_FAILED);
    }
    TN_TRY(tn_declared_table_check(b->arena->cx, call.prepared, false));
    TN_TRY(tn_type_struct(b->arena, parts, columns->count, &call.type));
    TN_TRY(tn_expr_wrap(b, call, line, &arguments[0]));
    for (size_t c = 0; c < columns->count; c++) {
        TN_TRY(tn_expr_literal(b, tn_value_of_bytes(TN_STRING, tn_bytes_of(parts[c].name)),
                               &arguments[1]));
        TN_TRY(tn_expr_call(b, "field", arguments, 2, &fields[c]));
    }
    return TN_OK;
}
