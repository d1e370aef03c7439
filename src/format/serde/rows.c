#include "format/serde/rows.h"

#include "format/serde/fields.h"
#include "format/serde/sqoop.h"

static tn_status decode_field_list(const tn_text_form *form, const tn_value *rests, size_t count,
                                   tn_type type, tn_arena *arena, tn_vector *vector) {
    tn_vector_builder items;
    TN_TRY(tn_vector_builder_init(&items, arena, type.fields->type));
    TN_TRY(tn_vector_init(vector, arena, type, count));
    vector->offsets[0] = 0;
    for (size_t i = 0; i < count; i++) {
        for (tn_bytes rest = tn_value_bytes(&rests[i]); rest.data;)
            TN_TRY(tn_vector_append(
                &items, tn_value_of_bytes(TN_TEXT, tn_take_field(form, &rest, form->separator))));
        vector->offsets[i + 1] = (uint32_t)items.count;
    }
    return items.count ? tn_fields_decode(form, items.cells, items.count, items.type, arena,
                                          vector->children)
                       : TN_OK;
}

tn_status tn_decode_column(const tn_row_decoder *decoder, size_t column, tn_value *fields,
                           size_t count, tn_arena *arena, tn_vector *vector) {
    const tn_type type = decoder->table->columns.columns[column].type;
    if (decoder->form.serde == TN_SERDE_SQOOP) {
        *vector = tn_vector_of_cells(fields, count);
        return TN_OK;
    }
    const bool is_list = decoder->form.has_field_list && tn_column_takes_rest(decoder, column);
    return is_list ? decode_field_list(&decoder->form, fields, count, type, arena, vector)
                   : tn_fields_decode(&decoder->form, fields, count, type, arena, vector);
}

tn_status tn_decode_by_splitting(tn_row_decoder *decoder, tn_record_splitter *split,
                                 const tn_value *records, size_t count, tn_arena *arena,
                                 tn_vector *columns) {
    const tn_scan_column *projection = decoder->projection;
    size_t width = 0;
    for (size_t p = 0; p < decoder->projected_count; p++)
        if (projection[p].kind == TN_SCAN_COLUMN)
            width = tn_max(width, projection[p].column + 1);
    tn_value *row,
        *fields = tn_arena_alloc(arena, decoder->projected_count * count * sizeof *fields);
    TN_NEW(row, arena, width);
    if (!fields)
        return TN_FAILED;
    for (size_t i = 0; width && i < count; i++) {
        memset(row, 0, width * sizeof *row);
        TN_TRY(split(decoder, tn_value_bytes(&records[i]), arena, row, width));
        decoder->bad = i;
        if (decoder->problem)
            return TN_OK;
        for (size_t p = 0; p < decoder->projected_count; p++)
            if (projection[p].kind == TN_SCAN_COLUMN)
                fields[p * count + i] = row[projection[p].column];
    }
    for (size_t p = 0; p < decoder->projected_count; p++)
        if (projection[p].kind == TN_SCAN_COLUMN)
            TN_TRY(tn_decode_column(decoder, projection[p].column, fields + p * count, count, arena,
                                    &columns[p]));
    return TN_OK;
}

static tn_status split_delimited(tn_row_decoder *decoder, tn_bytes record, tn_arena *arena,
                                 tn_value *fields, size_t count) {
    (void)arena;
    const tn_text_form *form = &decoder->form;
    for (size_t c = 0; c < count && record.data; c++)
        fields[c] = tn_value_of_bytes(TN_TEXT, tn_column_takes_rest(decoder, c)
                                                   ? record
                                                   : tn_take_field(form, &record, form->separator));
    return TN_OK;
}

static tn_status keep_whole(tn_row_decoder *decoder, tn_bytes record, tn_arena *arena,
                            tn_value *fields, size_t count) {
    (void)decoder, (void)arena, (void)count;
    *fields = tn_value_of_bytes(TN_TEXT, record);
    return TN_OK;
}

static tn_status decode(tn_row_decoder *decoder, const tn_value *records, size_t count,
                        tn_arena *arena, tn_vector *columns) {
    const tn_serde serde = decoder->form.serde;
    return tn_decode_by_splitting(decoder,
                                  serde == TN_SERDE_OPEN_CSV ? tn_split_open_csv
                                  : serde == TN_SERDE_SQOOP  ? tn_split_sqoop
                                  : serde == TN_SERDE_LINES  ? keep_whole
                                                             : split_delimited,
                                  records, count, arena, columns);
}

tn_status tn_row_decoder_new(tn_arena *arena, const tn_declared_table *table,
                             const tn_scan_column *projection, size_t projected_count,
                             tn_row_decoder **decoder) {
    TN_NEW(*decoder, arena, 1);
    **decoder = (tn_row_decoder){decode, .table = table, .projection = projection,
                                 .projected_count = projected_count};
    TN_TRY(tn_text_form_init(&(*decoder)->form, arena->cx, &table->storage));
    TN_TRY(tn_text_form_check(&(*decoder)->form, arena->cx, &table->columns));
    TN_TRY(tn_text_form_add_patterns(&(*decoder)->form, arena, &table->storage));
    switch (table->storage.serde) {
    case TN_SERDE_REGEX: return tn_regex_decoder_new(arena, decoder);
    case TN_SERDE_JSON:
    case TN_SERDE_OPENX_JSON:
    case TN_SERDE_PIG_JSON: return tn_json_decoder_new(arena, decoder);
    default: return TN_OK;
    }
}
