#include "format/arrow/table_state.h"

/* With so many in hand, a stream of one batch is known to have ended. */
enum { BATCHES_AHEAD = 2 };

const tn_format tn_arrow_stream_format = {.name = "an Arrow stream",
                                          .is_binary = true,
                                          .is_columnar = true,
                                          .write_keys = 1U << TN_WRITE_TYPES};

tn_status tn_arrow_batch_new(tn_context *cx, const tn_arrow_columns *columns,
                             tn_arrow_batch **batch) {
    if (!(*batch = tn_alloc(cx, sizeof **batch)))
        return TN_FAILED;
    **batch = (tn_arrow_batch){.columns = columns, .users = 1};
    tn_arena_init(&(*batch)->arena, cx);
    return TN_OK;
}

void tn_arrow_batch_leave(tn_arrow_batch *batch) {
    if (!batch || atomic_fetch_sub(&batch->users, 1) > 1)
        return;
    if (batch->array.release)
        batch->array.release(&batch->array);
    tn_arena_release(&batch->arena);
    tn_free(batch->arena.cx, batch, sizeof *batch);
}

size_t tn_arrow_batch_fitting_rows(const tn_arrow_batch *batch, const tn_scan_column *projection,
                                   size_t count, size_t first, size_t most, size_t memory) {
    for (size_t rows = most;; rows /= 2) {
        uint64_t bytes = 0;
        for (size_t p = 0; p < count; p++)
            if (!projection || projection[p].kind == TN_SCAN_COLUMN)
                bytes += tn_arrow_range_bytes(batch->columns, &batch->array,
                                              projection ? projection[p].column : p, first, rows);
        if (bytes <= memory || rows == 1)
            return rows;
    }
}

static void release_table(void *self) {
    tn_arrow_table *table = self;
    for (size_t i = 0; i < table->held_count; i++)
        tn_arrow_batch_leave(table->held[i]);
    if (table->stream.release)
        table->stream.release(&table->stream);
}

static tn_status make_table(tn_arena *arena, const tn_arrow_input *input, const char *temp_dir) {
    if (!input->path || !*input->path || !input->stream || !input->stream->release)
        return tn_invalid(arena->cx,
                          "an Arrow input needs a `path`, and a `stream` that is not released");
    if (tn_arrow_table_find(arena->cx, input->path))
        return tn_invalid(arena->cx, "two Arrow inputs have the path %s",
                          tn_show(tn_bytes_of(input->path)).text);
    tn_arrow_streams *streams;
    tn_arrow_table *table;
    TN_TRY(tn_arrow_streams_mount(arena, &streams));
    TN_NEW(table, arena, 1);
    *table = (tn_arrow_table){tn_arena_child(arena), tn_arena_copy(arena, tn_bytes_of(input->path)),
                              temp_dir, streams->tables, .is_in_memory = input->is_in_memory};
    if (!table->arena || !table->path)
        return TN_FAILED;
    TN_TRY(tn_arena_defer(arena, release_table, table));
    table->stream = *input->stream;
    input->stream->release = NULL;
    streams->tables = table;
    return TN_OK;
}

tn_status tn_arrow_table_add(tn_arena *arena, const tn_arrow_input *input, const char *temp_dir) {
    const tn_status status = make_table(arena, input, temp_dir);
    if (input->stream && input->stream->release)
        input->stream->release(input->stream);
    return status;
}

tn_arrow_table *tn_arrow_table_find(const tn_context *cx, const char *path) {
    const tn_arrow_streams *streams = tn_arrow_streams_of(cx);
    tn_arrow_table *table = streams ? streams->tables : NULL;
    while (table && strcmp(table->path, path) != 0)
        table = table->earlier;
    return table;
}

/* Passes on the errno of one of the stream's calls. */
static tn_status check_call(tn_arrow_table *table, tn_context *cx, int error) {
    if (!error)
        return TN_OK;
    const char *message = table->stream.get_last_error(&table->stream);
    return tn_fail(cx, "cannot read %s: %s", table->path,
                   message && *message ? message : tn_show_errno(error).text);
}

static tn_status pull_into(tn_arrow_table *table, tn_context *cx, tn_arrow_batch *batch) {
    while (!table->has_ended && !batch->array.length) {
        TN_TRY(tn_check(cx));
        if (batch->array.release)
            batch->array.release(&batch->array);
        struct ArrowArray next = {0};
        batch->array = next;
        TN_TRY(check_call(table, cx, table->stream.get_next(&table->stream, &next)));
        if (!(table->has_ended = !next.release))
            batch->array = next;
    }
    if (table->has_ended)
        return TN_OK;
    TN_TRY(tn_arrow_batch_check(cx, batch->columns, &batch->array));
    for (size_t c = 0; c < batch->columns->schema.count; c++)
        batch->bytes += tn_arrow_column_bytes(batch->columns, &batch->array, c);
    return TN_OK;
}

tn_status tn_arrow_table_pull(tn_arrow_table *table, tn_context *cx, tn_arrow_batch **batch) {
    TN_TRY(tn_arrow_batch_new(cx, &table->columns, batch));
    const tn_status status = pull_into(table, cx, *batch);
    if (status != TN_OK || table->has_ended) {
        tn_arrow_batch_leave(*batch);
        *batch = NULL;
    }
    return status;
}

void tn_arrow_table_count(tn_arrow_table *table, const tn_arrow_batch *batch) {
    table->rows += (uint64_t)batch->array.length;
    table->bytes += batch->bytes;
    for (size_t c = 0; c < table->columns.schema.count; c++)
        table->column_bytes[c] += tn_arrow_column_bytes(batch->columns, &batch->array, c);
}

static tn_status read_ahead(tn_arrow_table *table) {
    tn_arena *arena = table->arena;
    struct ArrowSchema schema = {0};
    TN_TRY(check_call(table, arena->cx, table->stream.get_schema(&table->stream, &schema)));
    const tn_status status = tn_arrow_columns_import(arena, table->path, &schema, &table->columns);
    if (schema.release)
        schema.release(&schema);
    TN_TRY(status);
    if (!table->columns.schema.count)
        return tn_invalid(arena->cx, "%s has no columns", table->path);
    TN_NEW(table->column_bytes, arena, table->columns.schema.count);
    while (!table->has_ended && (table->is_in_memory || table->held_count < BATCHES_AHEAD)) {
        TN_APPEND(arena, table->held, table->held_count, NULL);
        tn_arrow_batch **batch = &table->held[table->held_count - 1];
        TN_TRY(tn_arrow_table_pull(table, arena->cx, batch));
        if (*batch)
            tn_arrow_table_count(table, *batch);
        else
            table->held_count--;
    }
    return TN_OK;
}

tn_status tn_arrow_table_list(tn_arrow_table *table, bool will_be_reread, tn_listed_file *file) {
    if (table->was_streamed)
        return tn_invalid(table->arena->cx, "%s is a stream, and has been read already",
                          table->path);
    if (!table->uses++)
        TN_TRY(read_ahead(table));
    if (!table->has_ended && (will_be_reread || table->uses > 1))
        TN_TRY(tn_arrow_table_copy(table));
    *file = (tn_listed_file){
        table->path, .size = table->has_ended ? tn_max(table->bytes, 1) : TN_UNKNOWN_SIZE,
        .device = UINT64_MAX, /* so that no two uses seem to be one pipe */
        .inode = tn_dictionary_identity(), .partitions_at = strlen(table->path)};
    return TN_OK;
}

tn_status tn_arrow_table_sample(const tn_arrow_table *table, size_t column, size_t piece,
                                size_t pieces, size_t most, tn_arena *arena, tn_vector *vector) {
    size_t rows = 0;
    for (size_t i = 0; i < table->held_count; i++)
        rows += (size_t)table->held[i]->array.length;
    size_t first = rows * piece / pieces;
    most = tn_min(most, rows * (piece + 1) / pieces - first);
    *vector = (tn_vector){0};
    if (!most)
        return TN_OK;
    tn_arrow_batch *const *batch = table->held;
    for (; first >= (size_t)(*batch)->array.length; batch++)
        first -= (size_t)(*batch)->array.length;
    const size_t count = tn_arrow_batch_fitting_rows(
        *batch, &(tn_scan_column){.column = column}, 1, first,
        tn_min(most, (size_t)(*batch)->array.length - first), 64 * TN_KIB);
    return tn_arrow_column_import(&table->columns, &(*batch)->array, column, first, count, arena,
                                  vector);
}
