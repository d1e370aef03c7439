/* A split is a range of a record batch's rows, or a whole batch if that is compressed. A cursor
 * loads it in slices that fit its memory, and only the columns that are projected. Each cursor
 * builds its own dictionaries, from the messages that were in force when it claimed its split. */
#include "format/arrow/import.h"
#include "format/ipc/arrays.h"
#include "format/ipc/ipc.h"

#define LEAST_ROOM (256 * TN_KIB)
#define USUAL_ROOM TN_MIB
#define ROOM_FOR_A_COLUMN (32 * TN_KIB)

enum {
    BATCHES_IN_SLICE = 8,
    SPLITS_IN_ONE = 4, /* its bytes take less work than those of a text's split */
    SAMPLED_BATCHES = 4,
    USUAL_COMPRESSION = 3,
};

typedef struct {
    tn_reader base;
    const char *name;
    tn_ipc_schema schema;
    tn_arrow_columns columns;
    tn_ipc_messages messages;
    tn_ipc_message **dictionaries; /* the latest message of each, or NULL */
    tn_ipc_message *batch;         /* whose rows from `row` on are left to claim; or NULL */
    uint64_t row, earlier_rows;
} ipc_reader;

typedef struct {
    tn_cursor base;
    ipc_reader *reader;
    const tn_request *request;
    size_t room; /* for a slice */
    tn_ipc_body body;
    struct ArrowArray record; /* its children are those of `arrays` */
    tn_ipc_array *arrays;     /* one for each column that is projected */
    size_t array_count;
    size_t dictionary_count;
    tn_ipc_array **dictionaries; /* NULL where no projected column needs one */
    tn_ipc_message **wanted;     /* for each: the message that it should be built up to */
    uint64_t *applied;           /* and the offset of the one that it is, or 0 */

    tn_ipc_message *message;
    uint64_t row, end, earlier_rows; /* of the split; `row` is the first of the slice */
    size_t slice_rows, given_rows; /* the most in a slice, and those of this one that were given */
    bool holds_giant;
    tn_arena *batch_arena;
    tn_batch batch;
} ipc_cursor;

/* ---- Claiming ---- */

static void replace(tn_ipc_message **held, tn_ipc_message *message) {
    tn_ipc_message_share(message);
    tn_ipc_message_leave(*held);
    *held = message;
}

static tn_status note_dictionary(ipc_reader *r, tn_ipc_message *message) {
    for (size_t i = 0; i < r->schema.dictionary_count; i++) {
        if (r->schema.dictionaries[i]->id != message->dictionary_id)
            continue;
        if (r->messages.is_file && r->dictionaries[i] && !message->is_delta)
            return tn_ipc_corrupt(r->messages.cx, r->name, "it replaces a dictionary");
        if (message->is_delta && !message->extended)
            message->extended = tn_ipc_message_share(r->dictionaries[i]);
        replace(&r->dictionaries[i], message);
    }
    return TN_OK;
}

/* Leaves `r->batch` NULL at the end. */
static tn_status find_batch(ipc_reader *r, const tn_request *request) {
    for (r->row = 0; !r->batch && !r->messages.has_ended;) {
        TN_TRY(tn_ipc_messages_next(&r->messages, request->memory, request->temp_dir, &r->batch));
        if (!r->batch)
            break;
        if (r->batch->is_dictionary)
            TN_TRY(note_dictionary(r, r->batch));
        else if (r->batch->length && tn_request_covers(request, r->batch->offset))
            break;
        else
            r->earlier_rows += r->batch->length;
        replace(&r->batch, NULL);
        TN_TRY(tn_check(r->messages.cx));
    }
    if (r->batch && request->skips)
        request->skips->groups_read++;
    return TN_OK;
}

static uint64_t split_rows(const tn_ipc_message *batch, const tn_request *request) {
    if (batch->is_compressed || request->threads <= 1 || !request->projected_count)
        return batch->length;
    const double share =
        SPLITS_IN_ONE * (double)request->split_size / ((double)batch->body_size + 1);
    const uint64_t rows = share < 1 ? (uint64_t)(share * (double)batch->length) : batch->length;
    return (rows / request->batch_rows + 1) * request->batch_rows;
}

static tn_status claim(tn_cursor *base, bool *found) {
    ipc_cursor *c = TN_OWNER(base, ipc_cursor, base);
    ipc_reader *r = c->reader;
    if (c->message != r->batch) {
        replace(&c->message, NULL);
        tn_ipc_body_leave(&c->body);
    }
    if (!r->batch)
        TN_TRY(find_batch(r, c->request));
    if (!(*found = r->batch))
        return TN_OK;
    replace(&c->message, r->batch);
    for (size_t i = 0; i < c->dictionary_count; i++)
        if (c->dictionaries[i])
            replace(&c->wanted[i], r->dictionaries[i]);
    c->earlier_rows = r->earlier_rows;
    c->row = r->row;
    c->end = r->row = tn_min(r->row + split_rows(r->batch, c->request), r->batch->length);
    c->record.length = 0;
    c->given_rows = 0;
    if (r->row == r->batch->length) {
        r->earlier_rows += r->row;
        replace(&r->batch, NULL);
    }
    return TN_OK;
}

/* ---- Loading ---- */

static tn_status update_dictionary(ipc_cursor *c, size_t number) {
    tn_ipc_array *array = c->dictionaries[number];
    tn_ipc_message **missing = NULL, *message = c->wanted[number];
    size_t count = 0;
    for (; message && message->offset != c->applied[number]; message = message->extended)
        // NOLINTNEXTLINE(bugprone-sizeof-expression): an array of pointers
        TN_APPEND(c->batch_arena, missing, count, message);
    if (!message)
        tn_ipc_array_clear(array, false);
    while (count--) {
        tn_ipc_loader loader = {&c->body, .room = c->batch_arena->cx->memory};
        TN_TRY(tn_ipc_body_enter(&c->body, missing[count], array->field, 1));
        TN_TRY(tn_ipc_array_append(&loader, array, 0, missing[count]->length));
        if (loader.is_full)
            return tn_fail(c->batch_arena->cx,
                           "%s: the dictionary of %s does not fit; raise --memory", c->reader->name,
                           tn_show(tn_bytes_of(array->field->described.name)).text);
        c->applied[number] = missing[count]->offset;
    }
    return TN_OK;
}

static tn_status enter_batch(ipc_cursor *c) {
    const tn_ipc_field *record = &c->reader->schema.record;
    for (size_t i = 0; i < c->dictionary_count; i++)
        if (c->dictionaries[i])
            TN_TRY(update_dictionary(c, i));
    return tn_ipc_body_enter(&c->body, c->message, record->children, record->child_count);
}

static tn_status try_slice(ipc_cursor *c, size_t rows, tn_ipc_loader *loader) {
    for (size_t i = 0; i < c->array_count; i++)
        tn_ipc_array_clear(&c->arrays[i], c->holds_giant);
    for (size_t i = 0; i < c->array_count; i++)
        TN_TRY(tn_ipc_array_append(loader, &c->arrays[i], c->row, rows));
    return TN_OK;
}

/* Halves the rows until they fit. A single row may be as large as any record. */
static tn_status load_slice(ipc_cursor *c) {
    tn_context *cx = c->batch_arena->cx;
    if (c->body.message != c->message)
        TN_TRY(enter_batch(c));
    for (;;) {
        const size_t rows = tn_min(c->slice_rows, c->end - c->row);
        const size_t room = rows == 1 ? tn_max(tn_record_limit(cx), c->room) : c->room;
        tn_ipc_loader loader = {&c->body, .room = room};
        TN_TRY(try_slice(c, rows, &loader));
        if (loader.is_full && rows == 1)
            return tn_fail(cx, "%s, record %s: it is larger than the limit of %s; raise --memory",
                           c->reader->name, tn_show_count(c->earlier_rows + c->row + 1).text,
                           tn_show_size(room).text);
        if (loader.is_full) {
            c->slice_rows = rows / 2;
            continue;
        }
        const size_t used = room - loader.room;
        c->holds_giant = used > c->room;
        if (rows == 1 && used >= TN_GIANT_RECORD)
            tn_note_giant_record(cx, used);
        if (rows == c->slice_rows && used < c->room / 3)
            c->slice_rows = tn_min(2 * rows, BATCHES_IN_SLICE * c->request->batch_rows);
        c->record.length = (int64_t)rows;
        c->given_rows = 0;
        return TN_OK;
    }
}

/* Dictionaries and runs can make a few bytes stand for many. */
static size_t count_batch_rows(const ipc_cursor *c) {
    const tn_request *request = c->request;
    for (size_t rows = tn_min((size_t)c->record.length - c->given_rows, request->batch_rows);;
         rows /= 2) {
        uint64_t bytes = 0;
        for (const tn_scan_column *p = request->projection;
             p < request->projection + request->projected_count; p++)
            if (p->kind == TN_SCAN_COLUMN)
                bytes += tn_arrow_range_bytes(&c->reader->columns, &c->record, p->column,
                                              c->given_rows, rows);
        if (rows == 1 || bytes <= 2 * c->room)
            return rows;
    }
}

static tn_status number_rows(const ipc_cursor *c, size_t rows, tn_vector *vector) {
    TN_TRY(tn_vector_init(vector, c->batch_arena, (tn_type){.kind = TN_INTEGER}, rows));
    const uint64_t first = (uint64_t)c->request->origin + c->earlier_rows + c->row + c->given_rows;
    for (size_t i = 0; i < rows; i++)
        vector->integers[i] = (int64_t)(first + i + 1);
    return TN_OK;
}

static tn_status next(tn_cursor *base, const tn_batch **batch) {
    ipc_cursor *c = TN_OWNER(base, ipc_cursor, base);
    tn_arena_reset(c->batch_arena);
    *batch = NULL;
    if (c->given_rows == (size_t)c->record.length) {
        c->row += c->given_rows;
        c->record.length = 0;
        c->given_rows = 0;
        if (c->row == c->end)
            return TN_OK;
        TN_TRY(load_slice(c));
    }
    const size_t rows = c->batch.rows = count_batch_rows(c);
    for (size_t p = 0; p < c->request->projected_count; p++) {
        const tn_scan_column *projected = &c->request->projection[p];
        TN_TRY(projected->kind == TN_SCAN_COLUMN
                   ? tn_arrow_column_import(&c->reader->columns, &c->record, projected->column,
                                            c->given_rows, rows, c->batch_arena,
                                            &c->batch.columns[p])
                   : number_rows(c, rows, &c->batch.columns[p]));
    }
    c->given_rows += rows;
    *batch = &c->batch;
    return TN_OK;
}

static void release_cursor(void *object) {
    ipc_cursor *c = object;
    tn_ipc_message_leave(c->message);
    for (size_t i = 0; i < c->dictionary_count; i++)
        tn_ipc_message_leave(c->wanted[i]);
}

static tn_status open_arrays(ipc_cursor *c, tn_arena *arena) {
    const tn_ipc_field *record = &c->reader->schema.record;
    const tn_request *request = c->request;
    TN_NEW(c->arrays, arena, request->projected_count);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): an array of pointers
    TN_NEW(c->record.children, arena, record->child_count);
    for (const tn_scan_column *p = request->projection;
         p < request->projection + request->projected_count; p++) {
        if (p->kind != TN_SCAN_COLUMN || c->record.children[p->column])
            continue;
        tn_ipc_array *array = &c->arrays[c->array_count++];
        TN_TRY(tn_arrow_column_check(arena->cx, &c->reader->columns, p->column));
        TN_TRY(tn_ipc_array_init(array, arena, &record->children[p->column], c->dictionaries));
        c->record.children[p->column] = &array->array;
    }
    return TN_OK;
}

static tn_status open_cursor(tn_reader *base, tn_arena *arena, const tn_request *request,
                             tn_cursor **cursor) {
    ipc_reader *r = TN_OWNER(base, ipc_reader, base);
    ipc_cursor *c;
    TN_NEW(c, arena, 1);
    *c = (ipc_cursor){
        .base = {.claim = claim, .next = next},
        .reader = r,
        .request = request,
        .room = tn_clamp(request->memory / 2, LEAST_ROOM,
                         tn_max(USUAL_ROOM, request->projected_count * ROOM_FOR_A_COLUMN)),
        .dictionary_count = r->schema.dictionary_count,
        .slice_rows = BATCHES_IN_SLICE * request->batch_rows,
        .batch_arena = tn_arena_child(arena)};
    *cursor = &c->base;
    // NOLINTBEGIN(bugprone-sizeof-expression): arrays of pointers
    TN_NEW(c->dictionaries, arena, c->dictionary_count);
    TN_NEW(c->wanted, arena, c->dictionary_count);
    // NOLINTEND(bugprone-sizeof-expression)
    TN_NEW(c->applied, arena, c->dictionary_count);
    TN_TRY(tn_arena_defer(arena, release_cursor, c));
    TN_TRY(tn_ipc_body_init(&c->body, arena, r->name, request->memory, request->temp_dir));
    TN_TRY(tn_batch_init(&c->batch, arena, request->projected_count, 0));
    return open_arrays(c, arena);
}

/* ---- Opening ---- */

static void add_sizes(const ipc_reader *r, const tn_ipc_body *body, tn_column_size *sizes) {
    const uint64_t factor = body->message->is_compressed ? USUAL_COMPRESSION : 1;
    for (size_t column = 0; column < r->schema.record.child_count; column++) {
        const tn_ipc_field *field = &r->schema.record.children[column];
        uint64_t bytes = 0;
        for (size_t i = body->first_buffers[field->node]; i < body->first_buffers[field->end_node];
             i++)
            bytes += body->buffers[i].extent.size * factor;
        sizes[column].bytes += tn_max(bytes, body->message->length * sizeof(int64_t));
    }
}

static void add_dictionary_size(const ipc_reader *r, const tn_ipc_message *message,
                                tn_column_size *sizes) {
    const uint64_t size = message->body_size * (message->is_compressed ? USUAL_COMPRESSION : 1);
    for (size_t i = 0; i < r->schema.dictionary_count; i++) {
        size_t *memory = &sizes[r->schema.dictionaries[i]->column].memory;
        if (r->schema.dictionaries[i]->id == message->dictionary_id)
            *memory = message->is_delta ? *memory + size : tn_max(*memory, size);
    }
}

static uint64_t scaled(uint64_t value, double scale) {
    const double most = 0x1p60, result = (double)value * scale;
    return (uint64_t)(result < most ? result : most);
}

/* No footer counts the rows, so the first few batches stand for all. */
static tn_status estimate_sizes(ipc_reader *r, tn_arena *scratch, tn_column_size *sizes) {
    const tn_ipc_field *record = &r->schema.record;
    tn_ipc_messages messages = r->messages;
    tn_ipc_body *body;
    TN_NEW(body, scratch, 1);
    TN_TRY(tn_ipc_body_init(body, scratch, r->name, 0, NULL));
    uint64_t rows = 0, sampled = 1, rest = tn_source_size(messages.source);
    for (size_t batches = 0; batches < SAMPLED_BATCHES; replace(&r->batch, NULL)) {
        TN_TRY(tn_ipc_messages_next(&messages, 0, NULL, &r->batch));
        if (!r->batch)
            break;
        const uint64_t size = messages.position - r->batch->offset;
        if (r->batch->is_dictionary) {
            add_dictionary_size(r, r->batch, sizes);
            rest -= tn_min(size, rest);
            continue;
        }
        TN_TRY(tn_ipc_body_enter(body, r->batch, record->children, record->child_count));
        add_sizes(r, body, sizes);
        rows += r->batch->length;
        sampled += size;
        batches++;
    }
    const double scale = messages.has_ended ? 1 : (double)rest / (double)sampled;
    r->base.row_count = scaled(rows, scale);
    for (size_t column = 0; column < record->child_count; column++)
        sizes[column].bytes = scaled(sizes[column].bytes, scale);
    return TN_OK;
}

static void release_reader(void *object) {
    ipc_reader *r = object;
    tn_ipc_message_leave(r->batch);
    for (size_t i = 0; i < r->schema.dictionary_count; i++)
        tn_ipc_message_leave(r->dictionaries[i]);
}

tn_status tn_ipc_reader_open(tn_arena *arena, tn_source *source, const tn_read_options *options,
                             tn_reader **reader) {
    ipc_reader *r;
    tn_flat_table schema;
    TN_NEW(r, arena, 1);
    r->name = tn_source_name(source);
    TN_TRY(tn_ipc_messages_open(&r->messages, arena, source, &schema));
    TN_TRY(tn_ipc_schema_read(arena, r->name, schema, &r->schema));
    tn_ipc_field *record = &r->schema.record;
    for (size_t i = 0; i < tn_min(options->name_count, record->child_count); i++)
        record->children[i].described.name = options->names[i];
    TN_TRY(tn_arrow_columns_import(arena, r->name, &record->described, &r->columns));
    // NOLINTNEXTLINE(bugprone-sizeof-expression): an array of pointers
    TN_NEW(r->dictionaries, arena, r->schema.dictionary_count);
    TN_TRY(tn_arena_defer(arena, release_reader, r));
    r->base = (tn_reader){.schema = r->columns.schema,
                          .description = r->messages.is_file ? "Arrow file" : "Arrow stream",
                          .open_cursor = open_cursor};
    *reader = &r->base;
    if (tn_source_size(source) == TN_UNKNOWN_SIZE)
        return TN_OK;
    tn_column_size *sizes;
    TN_NEW(sizes, arena, record->child_count);
    r->base.column_sizes = sizes;
    tn_arena scratch;
    tn_arena_init(&scratch, arena->cx);
    const tn_status status = estimate_sizes(r, &scratch, sizes);
    tn_arena_release(&scratch);
    return status;
}
