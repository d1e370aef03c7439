/* Joins the parts: a container gives blocks, and the fields' decoder turns them into batches. */
#include <inttypes.h>

#include "data/calendar.h"
#include "format/avro/avro.h"
#include "format/avro/cutter.h"
#include "format/avro/declared.h"
#include "format/avro/fields.h"
#include "format/avro/nested.h"
#include "format/avro/shape.h"

/* Many columns can name one large type, and each gets its own copy. */
enum { SHAPING_EFFORT = 1 << 15 };

typedef struct {
    tn_reader base;
    const char *name;
    const tn_read_options *options;
    tn_avro_header header;
    tn_avro_container *container;
    tn_avro_view view;
} avro_reader;

typedef struct {
    tn_cursor base;
    tn_context *cx;
    const avro_reader *reader;
    const tn_request *request;
    tn_avro_split *split;
    tn_avro_fields *fields;
    tn_batch batch;
    tn_value *origins; /* NULL unless projected */

    tn_avro_block block; /* `records` and `first_record` give what is left of it */
    tn_avro_in in;
} avro_cursor;

static tn_status refuse_corrupt(avro_cursor *cursor) {
    TN_TRY(tn_avro_split_await_earlier(cursor->split));
    return tn_fail(cursor->cx,
                   "%s, record %" PRIu64 ": the Avro block at byte %" PRIu64 " is corrupt: %s",
                   cursor->reader->name, cursor->block.first_record, cursor->block.offset,
                   tn_avro_show_problem(&cursor->in).text);
}

/* A record whose end can still be found is only a bad row. */
static tn_status reject_record(avro_cursor *cursor) {
    TN_TRY(tn_check(cursor->cx));
    tn_avro_in *in = &cursor->in;
    tn_shown reason = tn_avro_show_problem(in);
    tn_avro_in_start(in, in->at, in->end);
    if (!tn_avro_skip(in, cursor->reader->header.schema))
        return refuse_corrupt(cursor);
    tn_bad_row row = {cursor->reader->name, cursor->block.first_record, reason.text, {"", 0}};
    cursor->block.first_record++;
    cursor->block.records--;
    if (cursor->request->rejects)
        return tn_reject(cursor->cx, cursor->request, &row);
    TN_TRY(tn_avro_split_await_earlier(cursor->split));
    return tn_fail(cursor->cx, "%s, record %" PRIu64 ": %s", row.file, row.line, row.reason);
}

static tn_status decode_some(avro_cursor *cursor) {
    tn_avro_block *block = &cursor->block;
    size_t first = cursor->batch.rows;
    size_t stop = tn_min(cursor->request->batch_rows, first + block->records);
    bool is_sound = tn_avro_fields_decode(cursor->fields, &cursor->in, &cursor->batch.rows, stop);
    size_t count = cursor->batch.rows - first;
    for (size_t i = 0; cursor->origins && i < count; i++)
        cursor->origins[first + i] =
            tn_value_of_integer(cursor->request->origin + (int64_t)(block->first_record + i));
    block->first_record += count;
    block->records -= count;
    return is_sound ? TN_OK : reject_record(cursor);
}

static tn_status next_block(avro_cursor *cursor, bool *found) {
    tn_avro_in *in = &cursor->in;
    if (in->at != in->end) {
        tn_avro_set_problem(in, "%td bytes are left after its last record", in->end - in->at);
        return refuse_corrupt(cursor);
    }
    TN_TRY(tn_avro_split_next(cursor->split, cursor->batch.rows > 0, &cursor->block, found));
    tn_bytes bytes = cursor->block.bytes;
    if (*found)
        tn_avro_in_over(in, bytes);
    return TN_OK;
}

/* The decoder gives strings. Those of an untyped column are as they were in a text file. */
static void untype_strings(avro_cursor *cursor) {
    const tn_read_options *options = cursor->reader->options;
    for (size_t p = 0; p < cursor->request->projected_count; p++) {
        const tn_scan_column *projected = &cursor->request->projection[p];
        if (projected->kind != TN_SCAN_COLUMN ||
            cursor->reader->base.schema.columns[projected->column].type.kind != TN_TEXT)
            continue;
        for (tn_value *value = cursor->batch.columns[p].cells, *end = value + cursor->batch.rows;
             value < end; value++) {
            if (value->kind == TN_STRING)
                value->kind = TN_TEXT;
            if (options->nullstr_count && value->kind == TN_TEXT &&
                tn_read_options_name_null(options, tn_value_bytes(value)))
                *value = (tn_value){0};
        }
    }
}

static void convert_hybrid_dates(avro_cursor *cursor) {
    for (size_t p = 0; p < cursor->request->projected_count; p++) {
        const tn_scan_column *projected = &cursor->request->projection[p];
        if (projected->kind != TN_SCAN_COLUMN ||
            tn_request_find_column(cursor->request, projected->column) != p ||
            !tn_kind_is_instant(cursor->reader->base.schema.columns[projected->column].type.kind))
            continue;
        tn_value *cells = cursor->batch.columns[p].cells;
        for (tn_value *value = cells; value < cells + cursor->batch.rows; value++) {
            if (!tn_kind_is_instant(value->kind))
                continue;
            const int64_t day = tn_moment_of(value).days;
            const uint64_t day_size =
                value->kind == TN_DATE ? 1 : 86400 * (uint64_t)tn_powers_of_ten[value->scale];
            value->integer = (int64_t)((uint64_t)value->integer +
                                       (uint64_t)(tn_day_from_hybrid(day) - day) * day_size);
        }
    }
}

static tn_status next(tn_cursor *base, const tn_batch **batch) {
    avro_cursor *cursor = TN_OWNER(base, avro_cursor, base);
    cursor->batch.rows = 0;
    for (bool found = true; found && cursor->batch.rows < cursor->request->batch_rows;) {
        if (!cursor->batch.rows)
            TN_TRY(tn_avro_fields_reset(cursor->fields));
        if (tn_avro_fields_are_full(cursor->fields))
            break;
        TN_TRY(cursor->block.records ? decode_some(cursor) : next_block(cursor, &found));
    }
    TN_TRY(tn_avro_fields_finish(cursor->fields));
    untype_strings(cursor);
    if (cursor->reader->header.has_hybrid_dates)
        convert_hybrid_dates(cursor);
    *batch = cursor->batch.rows ? &cursor->batch : NULL;
    return tn_check(cursor->cx);
}

static tn_status claim(tn_cursor *base, bool *found) {
    avro_cursor *cursor = TN_OWNER(base, avro_cursor, base);
    return tn_avro_split_claim(cursor->split, cursor->request->split_size, found);
}

static tn_status open_cursor(tn_reader *base, tn_arena *arena, const tn_request *request,
                             tn_cursor **opened) {
    const avro_reader *reader = TN_OWNER(base, avro_reader, base);
    avro_cursor *cursor;
    TN_NEW(cursor, arena, 1);
    *cursor = (avro_cursor){.base = {.claim = claim, .next = next},
                            .cx = arena->cx,
                            .reader = reader,
                            .request = request};
    TN_TRY(tn_batch_init(&cursor->batch, arena, request->projected_count, 0));
    for (size_t i = 0; i < request->projected_count; i++) {
        if (request->projection[i].kind != TN_SCAN_ORIGIN)
            continue;
        if (!cursor->origins)
            TN_NEW(cursor->origins, arena, request->batch_rows);
        cursor->batch.columns[i].cells = cursor->origins;
    }
    TN_TRY(tn_avro_fields_new(arena, &reader->view, request, &cursor->batch, &cursor->fields));
    *opened = &cursor->base;
    return tn_avro_split_new(arena, reader->container, &cursor->split);
}

static tn_status resolve_schema(avro_reader *reader, tn_arena *arena,
                                const tn_read_options *options) {
    const tn_avro_node *wanted = options->whole_records;
    if (options->declared)
        TN_TRY(tn_avro_declared_schema(arena, options->declared, &wanted));
    if (!wanted && options->schema)
        TN_TRY(tn_avro_schema_load(arena, options->schema, &wanted));
    const tn_avro_node *written = reader->header.schema;
    TN_TRY(tn_avro_resolve(arena, written, wanted ? wanted : written,
                           options->declared ? TN_AVRO_ANY_NAMES : TN_AVRO_READING,
                           &reader->view.plan));
    if (reader->view.plan->mismatch)
        return tn_fail(arena->cx, "%s cannot be read with the schema %s: %s", reader->name,
                       options->whole_records || !options->schema ? "of its input"
                                                                  : options->schema,
                       reader->view.plan->mismatch);
    return TN_OK;
}

static tn_status add_column(tn_schema *schema, tn_arena *arena, const char *name,
                            const tn_avro_node *node, size_t *effort) {
    tn_column column = {.name = name};
    TN_TRY(tn_avro_column_type(arena, node, effort, &column.type));
    if (tn_avro_nullable_of(node))
        node = tn_avro_nullable_of(node);
    bool is_nested = column.type.kind == TN_NESTED && node->kind != TN_AVRO_UNION;
    json_t *shape = is_nested ? tn_avro_shape_of(arena, node, "shape", effort) : NULL;
    if (shape)
        column.traits.shape = tn_avro_json_text(arena, shape);
    json_decref(shape);
    return tn_schema_add(schema, arena, column);
}

static tn_status list_columns(avro_reader *reader, tn_arena *arena, bool wants_encoded) {
    tn_schema *schema = &reader->base.schema;
    const tn_avro_node *node = reader->view.plan->reader;
    if (wants_encoded) {
        reader->view.shape = TN_AVRO_AS_ENCODED;
        return tn_schema_add(schema, arena, (tn_column){.name = "record", .type.kind = TN_BINARY});
    }
    if (node->kind != TN_AVRO_RECORD || reader->header.schema->kind != TN_AVRO_RECORD) {
        reader->view.shape = TN_AVRO_AS_VALUE;
        return add_column(schema, arena, "value", node, &(size_t){SHAPING_EFFORT});
    }
    reader->view.shape = TN_AVRO_BY_FIELD;
    size_t effort = SHAPING_EFFORT;
    for (const tn_avro_field *field = node->fields; field < node->fields + node->count; field++) {
        TN_TRY(add_column(schema, arena, tn_avro_column_name(field), field->node, &effort));
        if (tn_avro_is_untyped(field))
            schema->columns[schema->count - 1].type.kind = TN_TEXT;
    }
    return TN_OK;
}

tn_status tn_avro_reader_open(tn_arena *arena, tn_source *source, const tn_read_options *options,
                              tn_reader **opened) {
    avro_reader *reader;
    TN_NEW(reader, arena, 1);
    reader->name = tn_source_name(source);
    reader->options = options;
    TN_TRY(tn_avro_header_read(arena, source, &reader->header));
    TN_TRY(resolve_schema(reader, arena, options));
    TN_TRY(list_columns(reader, arena, options->whole_records != NULL));
    reader->view.columns = &reader->base.schema;
    TN_TRY(tn_avro_container_new(arena, source, &reader->header, &reader->container));
    TN_TRY(tn_avro_cutter_new(arena, source, &reader->header, reader->container,
                              &reader->base.cutter));
    reader->base.open_cursor = open_cursor;
    reader->base.description =
        tn_arena_printf(arena, "Avro, codec %s, %s", reader->header.codec->name,
                        tn_avro_show(reader->header.schema).text);
    *opened = &reader->base;
    return tn_check(arena->cx);
}
