/* Runs the steps of steps.h on each record. A step does only what is common and sound, inline and
 * with no messages. On anything else, a nested value, a conversion or bad bytes, it gives up, and
 * the field is read again in the general way. */
#include "format/avro/fields.h"

#include "format/avro/decode.h"
#include "format/avro/nested.h"
#include "format/avro/steps.h"

/* A list, a struct or a map. NULL rows are left out of the builder until a later row comes. */
typedef struct tn_avro_nested_column {
    tn_vector_builder builder;
    const tn_field_projection *fields;
    size_t number; /* in the file */
    struct tn_avro_nested_column *next;
} nested_column;

struct tn_avro_fields {
    const tn_request *request;
    tn_batch *batch;
    nested_column *nested;
    const tn_avro_view *view;
    tn_avro_step *steps;
    size_t step_count;
    tn_arena *bytes; /* of the batch */
    tn_buffer rewritten, marks, json;
    bool is_full;
};

#define INLINE static inline __attribute__((always_inline))

/* Most lengths take one byte, and a branch on that lets the next field start sooner. */
INLINE const char *peek_sized(const char *at, const char *end, size_t *size) {
    int64_t value = (uint8_t)*at / 2;
    if (TN_UNLIKELY(*at & 0x81))
        at = tn_avro_peek_long(at, &value);
    else
        at++;
    *size = (size_t)value;
    return at && value >= 0 && value <= end - at ? at : NULL;
}

INLINE const char *read_bytes(const char *at, const char *end, bool is_text, tn_value *value) {
    size_t size;
    at = peek_sized(at, end, &size);
    if (!at || (is_text && !tn_avro_is_utf8_padded(at, size)))
        return NULL;
    value->data = at;
    value->size = (uint32_t)size;
    return at + size;
}

INLINE const char *read_decimal(const char *at, size_t size, tn_value *value) {
    if (!at || size - 1 >= sizeof(int64_t))
        return NULL;
    value->integer = (int64_t)__builtin_bswap64(tn_load64(at)) >> (64 - 8 * size);
    return at + size;
}

INLINE const char *read_enum(const tn_avro_step *s, const char *at, tn_value *value) {
    int64_t index;
    at = tn_avro_peek_long(at, &index);
    if ((uint64_t)index >= s->size)
        return NULL;
    value->data = s->symbols[index].data;
    value->size = (uint32_t)s->symbols[index].size;
    return at;
}

INLINE tn_value *cell(const tn_avro_step *s, size_t row) {
    s->column[row] = s->blank;
    return &s->column[row];
}

INLINE const char *read_null(const tn_avro_step *s, const char *at, size_t row) {
    if ((uint8_t)*at != s->null_tag)
        return NULL;
    if (s->column)
        s->column[row] = (tn_value){0};
    return at + 1;
}

/* Returns the field's end, which may be past `end`, or NULL to give up. */
INLINE const char *run_step(const tn_avro_step *s, const char *at, const char *end, size_t row) {
    if (TN_UNLIKELY((*at & s->tag_mask) != s->value_tag))
        return read_null(s, at, row);
    at += s->tag_size;
    int64_t number;
    size_t size;
    float narrow;
    switch (s->operation) {
    case TN_STEP_GENERAL: return NULL;
    case TN_STEP_SKIP_NUMBER: return tn_avro_peek_long(at, &number);
    case TN_STEP_SKIP_SIZED: at = peek_sized(at, end, &size); return at ? at + size : NULL;
    case TN_STEP_SKIP_RAW: return at + s->size;
    case TN_STEP_LONG: return tn_avro_peek_long(at, &cell(s, row)->integer);
    case TN_STEP_INT:
        at = tn_avro_peek_long(at, &number);
        cell(s, row)->integer = number;
        return number == (int32_t)number ? at : NULL;
    case TN_STEP_BOOLEAN: return (cell(s, row)->integer = (uint8_t)*at) <= 1 ? at + 1 : NULL;
    case TN_STEP_FLOAT:
        memcpy(&narrow, at, sizeof narrow);
        cell(s, row)->real = narrow;
        return at + sizeof narrow;
    case TN_STEP_DOUBLE:
        memcpy(&cell(s, row)->real, at, sizeof(double));
        return at + sizeof(double);
    case TN_STEP_STRING: return read_bytes(at, end, true, cell(s, row));
    case TN_STEP_BYTES: return read_bytes(at, end, false, cell(s, row));
    case TN_STEP_ENUM: return read_enum(s, at, cell(s, row));
    case TN_STEP_DECIMAL:
        at = peek_sized(at, end, &size);
        return read_decimal(at, size, cell(s, row));
    case TN_STEP_FIXED_DECIMAL: return read_decimal(at, s->size, cell(s, row));
    }
    __builtin_unreachable();
}

/* Gives the value in the reader's encoding, in bytes that last as long as the batch. */
static bool take_resolved(tn_avro_fields *fields, const tn_avro_plan *plan, tn_avro_in *in,
                          tn_value *encoded) {
    const char *start = in->at;
    if (plan->action == TN_AVRO_COPY) {
        bool is_sound = tn_avro_skip(in, plan->writer);
        *encoded = tn_value_of_bytes(TN_BINARY, (tn_bytes){start, (size_t)(in->at - start)});
        return is_sound;
    }
    fields->rewritten.size = fields->marks.size = 0;
    if (!tn_avro_rewrite(in, plan, &fields->marks, &fields->rewritten))
        return false;
    *encoded = tn_value_of_bytes(TN_BINARY, tn_buffer_view(&fields->rewritten));
    return tn_value_keep(encoded, fields->bytes) == TN_OK;
}

static tn_status fill_with_nulls(tn_vector_builder *builder, size_t rows) {
    while (builder->count < rows)
        TN_TRY(tn_vector_append_null(builder));
    return TN_OK;
}

static bool decode(tn_avro_fields *fields, const tn_avro_step *s, tn_avro_in *in, size_t row) {
    if (!s->nested)
        return tn_avro_decode(in, s->plan->reader, fields->bytes, &fields->json, &s->column[row]);
    s->column[row] = (tn_value){0};
    return fill_with_nulls(&s->nested->builder, row) == TN_OK &&
           tn_avro_decode_into(in, s->plan->reader, s->nested->fields, &s->nested->builder);
}

static bool read_generally(tn_avro_fields *fields, const tn_avro_step *s, tn_avro_in *in,
                           size_t row) {
    tn_value *value = &s->column[row];
    in->checks = fields->view->shape == TN_AVRO_AS_ENCODED;
    if (in->checks)
        return take_resolved(fields, s->plan, in, value);
    if (s->plan->action == TN_AVRO_COPY)
        return decode(fields, s, in, row);
    if (!take_resolved(fields, s->plan, in, value))
        return false;
    const char *next = in->at, *end = in->end;
    in->at = value->data;
    in->end = value->data + value->size;
    in->empties = 0;
    bool is_sound = decode(fields, s, in, row);
    in->at = next;
    in->end = end;
    return is_sound;
}

static bool check_size(tn_avro_fields *fields, tn_avro_in *in, size_t size) {
    tn_context *cx = fields->bytes->cx;
    if (size > tn_record_limit(cx))
        return tn_avro_refuse(in, "at %s, it is over the %s that --memory allows for a record",
                              tn_show_size(size).text, tn_show_size(tn_record_limit(cx)).text);
    tn_note_giant_record(cx, size);
    fields->is_full = true;
    return true;
}

static __attribute__((noinline)) const char *run_generally(tn_avro_fields *fields,
                                                           const tn_avro_step *s, tn_avro_in *in,
                                                           const char *at, size_t row) {
    tn_avro_in_start(in, at, in->end);
    in->depth = s->name ? 1 : 0;
    tn_value *value = s->column ? &s->column[row] : NULL;
    bool is_sound = value ? read_generally(fields, s, in, row) : tn_avro_skip(in, s->written);
    if (is_sound && value && tn_kind_has_bytes(value->kind) && value->size >= TN_GIANT_RECORD)
        is_sound = check_size(fields, in, value->size);
    if (!is_sound && s->name)
        tn_avro_blame(in, s->name);
    fields->is_full |= fields->bytes->held >= TN_GIANT_RECORD;
    return is_sound ? in->at : NULL;
}

/* Returns the record's end, or NULL. */
INLINE const char *decode_record(tn_avro_fields *fields, tn_avro_in *in, const char *start,
                                 const char *end, size_t row) {
    const char *at = start;
    for (const tn_avro_step *s = fields->steps, *last = s + fields->step_count; s < last; s++) {
        const char *next = run_step(s, at, end, row);
        if (TN_UNLIKELY(!next || next > end) && !(next = run_generally(fields, s, in, at, row)))
            return NULL;
        at = next;
    }
    size_t size = (size_t)(at - start);
    return TN_UNLIKELY(size >= TN_GIANT_RECORD) && !check_size(fields, in, size) ? NULL : at;
}

bool tn_avro_fields_decode(tn_avro_fields *fields, tn_avro_in *in, size_t *row, size_t stop) {
    const char *at = in->at, *end = in->end, *next = at;
    size_t r = *row;
    for (; r < stop && !fields->is_full && (next = decode_record(fields, in, at, end, r)); r++)
        at = next;
    in->at = at;
    *row = r;
    for (nested_column *column = fields->nested; !next && column; column = column->next)
        tn_vector_builder_truncate(&column->builder, r);
    return next != NULL;
}

bool tn_avro_fields_are_full(const tn_avro_fields *fields) {
    return fields->is_full;
}

tn_status tn_avro_fields_reset(tn_avro_fields *fields) {
    if (fields->is_full) {
        tn_buffer_release(&fields->json);
        tn_buffer_release(&fields->rewritten);
    }
    tn_arena_reset(fields->bytes);
    fields->is_full = false;
    for (nested_column *column = fields->nested; column; column = column->next)
        TN_TRY(tn_vector_builder_init(&column->builder, fields->bytes, column->builder.type));
    return TN_OK;
}

tn_status tn_avro_fields_finish(tn_avro_fields *fields) {
    const tn_request *request = fields->request;
    for (nested_column *column = fields->nested; column; column = column->next) {
        tn_vector built;
        TN_TRY(fill_with_nulls(&column->builder, fields->batch->rows));
        TN_TRY(tn_vector_build(&column->builder, &built));
        for (size_t i = 0; i < request->projected_count; i++)
            if (request->projection[i].kind == TN_SCAN_COLUMN &&
                request->projection[i].column == column->number)
                fields->batch->columns[i] = built;
    }
    return TN_OK;
}

/* A field that was not written has its default in every row. */
static tn_status fill_default(tn_avro_fields *fields, tn_arena *arena, size_t field,
                              tn_value *column, size_t rows) {
    const tn_avro_plan *plan = fields->view->plan;
    tn_bytes encoded = plan->defaults[field];
    tn_avro_in in;
    tn_avro_in_over(&in, encoded);
    if (!tn_avro_decode(&in, plan->reader->fields[field].node, arena, &fields->json, column))
        return tn_fail(arena->cx, "the default of field %s is unusable: %s",
                       tn_show(tn_bytes_of(plan->reader->fields[field].name)).text,
                       in.problem.text);
    for (size_t row = 1; row < rows; row++)
        column[row] = column[0];
    return TN_OK;
}

static tn_status add_column(tn_avro_fields *fields, tn_arena *arena,
                            const tn_scan_column *projected, tn_value **column) {
    const size_t number = projected->column, rows = fields->request->batch_rows;
    const tn_avro_plan *plan = fields->view->plan;
    bool is_field = fields->view->shape == TN_AVRO_BY_FIELD;
    size_t written = is_field ? plan->numbers[number] : 0;
    tn_avro_step *step = written == TN_AVRO_NONE ? NULL : &fields->steps[written];
    if (step && step->column) {
        *column = step->column;
        if (step->nested)
            step->nested->fields = NULL; /* its uses may differ */
        return TN_OK;
    }
    TN_NEW(*column, arena, rows);
    if (!step)
        return fill_default(fields, arena, number, *column, rows);
    step->column = *column;
    step->plan = is_field ? plan->parts[number] : plan;
    step->name = is_field ? plan->reader->fields[number].name : NULL;
    const tn_type type = fields->view->columns->columns[number].type;
    if (!tn_kind_has_fields(type.kind))
        return TN_OK;
    TN_NEW(step->nested, arena, 1);
    *step->nested = (nested_column){{.type = type}, projected->fields, number, fields->nested};
    fields->nested = step->nested;
    return TN_OK;
}

tn_status tn_avro_fields_new(tn_arena *arena, const tn_avro_view *view, const tn_request *request,
                             tn_batch *batch, tn_avro_fields **fields) {
    const tn_avro_node *writer = view->plan->writer;
    bool by_field = view->shape == TN_AVRO_BY_FIELD;
    tn_avro_fields *made;
    TN_NEW(made, arena, 1);
    *made = (tn_avro_fields){.request = request,
                             .batch = batch,
                             .view = view,
                             .step_count = by_field ? writer->count : 1,
                             .bytes = tn_arena_child(arena)};
    TN_TRY(tn_buffer_init_in(&made->rewritten, arena));
    TN_TRY(tn_buffer_init_in(&made->marks, arena));
    TN_TRY(tn_buffer_init_in(&made->json, arena));

    TN_NEW(made->steps, arena, made->step_count);
    for (size_t i = 0; i < made->step_count; i++)
        made->steps[i] = (tn_avro_step){.written = by_field ? writer->fields[i].node : writer,
                                        .name = by_field ? writer->fields[i].name : NULL};
    for (size_t i = 0; i < request->projected_count; i++)
        if (request->projection[i].kind == TN_SCAN_COLUMN)
            TN_TRY(add_column(made, arena, &request->projection[i], &batch->columns[i].cells));
    for (size_t i = 0; view->shape != TN_AVRO_AS_ENCODED && i < made->step_count; i++)
        tn_avro_step_specialise(&made->steps[i]);
    *fields = made;
    return tn_check(arena->cx);
}
