/* A row group is written when its ticket comes up. Without an order to keep, a worker takes the
 * ticket when it has encoded the group.
 *
 * With an order, tickets are taken in a morsel's turn. Most morsels are far smaller than a group,
 * so a worker uses its turn to add its rows to the file's pool. When they do not fit, it leaves
 * them there, takes the full pool instead, and encodes that after it has passed the turn on. A
 * morsel that fills groups by itself encodes them without waiting, and keeps them in a backlog for
 * its turn. */
#include "engine/output/row_groups.h"

#include "format/columnar/intake.h"

#define DEFAULT_ROWS ((size_t)128 * 1024)
#define MOST_BYTES (128 * TN_MIB)
#define LEAST_BYTES (64 * TN_KIB)

/* For each column and worker: what its buffers, statistics and metadata take however few the rows,
 * and the part of the cap that gives it chunks of a few hundred values. */
#define COLUMN_OVERHEAD (2 * TN_KIB)
#define COLUMN_SHARE (32 * TN_KIB)

enum {
    /* A worker holds this many times the bytes of a group: its rows, with room for them to grow,
     * the encoder's scratch, and the encoded group. The pool has rows alone. */
    WORKER_COPIES = 5,
    POOL_COPIES = 2,
    LEAST_CHUNK = 128, /* bytes; no buffer is smaller */
    MOST_BACKLOG = 64,
};

typedef struct {
    tn_column_buffer *table;
    size_t bytes;
} rows;

struct tn_group_file {
    tn_byte_sink local;
    const tn_group_packing *packing;
    tn_arena *arena;
    tn_outlet *outlet; /* its lock guards the pool */
    tn_footer *footer;
    rows pool; /* its table is made when first needed */
    _Atomic uint64_t next_ticket;
    tn_turnstile writing;
};

/* An encoder whose scratch memory can be given back. */
typedef struct {
    const tn_group_packing *packing;
    tn_arena *arena;
    tn_group_encoder *encoder;
} group_maker;

struct tn_group_packer {
    const tn_group_packing *packing;
    tn_worker *worker;
    tn_group_file *file;
    bool keeps_order;
    tn_intake *intake;
    tn_arena *scratch;
    rows own;
    group_maker maker;
    tn_row_group backlog[MOST_BACKLOG + 1]; /* with room for the pool's group */
    size_t backlog_count, backlog_bytes;
    bool has_filled_group; /* in this morsel */
    bool has_ticket;       /* for `own`, which was the pool */
    uint64_t ticket;
};

static size_t count_parts(tn_type type) {
    size_t count = 1;
    for (size_t i = 0; i < type.field_count; i++)
        count += count_parts(type.fields[i].type);
    return count;
}

/* At any depth. */
static size_t count_columns(const tn_schema *schema) {
    size_t count = 0;
    for (size_t i = 0; i < schema->count; i++)
        count += count_parts(schema->columns[i].type);
    return count;
}

size_t tn_group_most_workers(const tn_context *cx, const tn_schema *schema) {
    return tn_max(cx->memory / tn_max(count_columns(schema), 1) / COLUMN_SHARE, 1);
}

tn_status tn_group_packing_init(tn_group_packing *packing, tn_arena *arena, const tn_run *run,
                                const tn_schema *schema, const tn_columnar_writer *writer,
                                const tn_columnar_codec *codec, size_t most_rows) {
    tn_type_field *fields;
    TN_NEW(fields, arena, schema->count);
    for (size_t i = 0; i < schema->count; i++)
        fields[i] =
            (tn_type_field){.name = schema->columns[i].name, .type = schema->columns[i].type};
    tn_type row_type = {.kind = TN_STRUCT, .field_count = schema->count, .fields = fields};
    tn_column_buffer *table;
    TN_TRY(tn_column_buffer_new(arena, row_type, writer->times_as_text, &table));

    const size_t columns = count_columns(schema);
    size_t fixed =
        run->threads * (2 * tn_compression_memory(codec->compression) + columns * COLUMN_OVERHEAD);
    size_t memory = run->writer_memory - tn_min(fixed, run->writer_memory / 2);
    size_t affordable = memory / (WORKER_COPIES * run->threads + POOL_COPIES);
    *packing = (tn_group_packing){
        .writer = writer,
        .layout = {table, codec, run->temp_dir},
        .most_rows = most_rows ? most_rows : DEFAULT_ROWS,
        .most_bytes = tn_clamp(affordable, tn_max(LEAST_BYTES, LEAST_CHUNK * columns), MOST_BYTES),
        .most_backlog = affordable / 2,
    };
    return TN_OK;
}

static tn_status rows_init(rows *made, tn_arena *arena, const tn_group_packing *packing) {
    return tn_column_buffer_new(arena, packing->layout.table->type, packing->writer->times_as_text,
                                &made->table);
}

static void rows_clear(rows *held, const tn_group_packing *packing) {
    tn_column_buffer_clear(held->table, 2 * packing->most_bytes);
    held->bytes = 0;
}

static void release_group(void *object) {
    tn_row_group *group = object;
    tn_buffer_release(&group->data);
    tn_arena_release(&group->arena);
}

static tn_status group_init(tn_row_group *group, tn_arena *arena) {
    tn_buffer_init(&group->data, arena->cx);
    tn_arena_init(&group->arena, arena->cx);
    return tn_arena_defer(arena, release_group, group);
}

/* Leaves `held` empty. */
static tn_status make_group(group_maker *maker, rows *held, tn_row_group *group) {
    const tn_group_packing *packing = maker->packing;
    if (!maker->encoder)
        TN_TRY(packing->writer->open_encoder(maker->arena, &packing->layout, &maker->encoder));
    group->rows = held->table->slots;
    group->data.size = 0;
    tn_arena_reset(&group->arena);
    TN_TRY(maker->encoder->encode(maker->encoder, held->table, group));
    if (held->bytes > packing->most_bytes) {
        tn_arena_release(maker->arena);
        maker->encoder = NULL;
    }
    rows_clear(held, packing);
    return TN_OK;
}

/* ---- Files ---- */

static tn_status write_bytes(tn_byte_sink *local, tn_bytes bytes) {
    const tn_outlet *outlet = TN_OWNER(local, tn_group_file, local)->outlet;
    local->offset += bytes.size;
    return tn_file_write(outlet->file, bytes.data, bytes.size);
}

tn_status tn_group_file_new(tn_arena *arena, const tn_group_packing *packing, tn_outlet *outlet,
                            tn_group_file **made) {
    tn_group_file *file;
    TN_NEW(file, arena, 1);
    *file = (tn_group_file){.local.write = write_bytes, .packing = packing, .outlet = outlet};
    *made = file;
    tn_turnstile_init(&file->writing, arena->cx);
    if (!(file->arena = tn_arena_child(arena)))
        return TN_FAILED;
    return packing->writer->open_footer(arena, &packing->layout, &file->footer);
}

/* The magic waits for the first group, so a run that fails before that prints nothing. */
static tn_status begin_file(tn_group_file *file) {
    const char *magic = file->packing->writer->magic;
    if (file->local.offset)
        return TN_OK;
    return magic ? write_bytes(&file->local, tn_bytes_of(magic))
                 : file->footer->begin(file->footer, &file->local);
}

static tn_status write_group(tn_group_file *file, const tn_row_group *group, uint64_t ticket) {
    TN_TRY(tn_turnstile_await(&file->writing, ticket));
    TN_TRY(begin_file(file));
    TN_TRY(file->footer->add(file->footer, group, file->local.offset));
    if (group->head.size)
        TN_TRY(write_bytes(&file->local, group->head));
    TN_TRY(write_bytes(&file->local, tn_buffer_view(&group->data)));
    tn_turnstile_pass(&file->writing);
    return TN_OK;
}

static tn_status write_pool(tn_group_file *file, group_maker *maker, tn_row_group *group) {
    if (!file->pool.bytes)
        return TN_OK;
    TN_TRY(make_group(maker, &file->pool, group));
    return write_group(file, group, file->next_ticket++);
}

bool tn_group_file_has_rows(const tn_group_file *file) {
    return file->next_ticket || file->pool.bytes;
}

tn_status tn_group_file_end(tn_group_file *file) {
    if (file->pool.bytes) {
        tn_row_group *group;
        TN_NEW(group, file->arena, 1);
        TN_TRY(group_init(group, file->arena));
        group_maker maker = {.packing = file->packing, .arena = tn_arena_child(file->arena)};
        TN_TRY(maker.arena ? write_pool(file, &maker, group) : TN_FAILED);
    }
    tn_arena_release(file->arena);
    TN_TRY(begin_file(file));
    return file->footer->write(file->footer, &file->local);
}

/* ---- Packers ---- */

tn_status tn_group_packer_new(tn_worker *worker, const tn_group_packing *packing, bool keeps_order,
                              tn_group_packer **made) {
    tn_arena *arena = &worker->arena;
    tn_group_packer *self;
    TN_NEW(self, arena, 1);
    self->packing = self->maker.packing = packing;
    self->worker = worker;
    self->keeps_order = keeps_order;
    *made = self;
    if (!(self->scratch = tn_arena_child(arena)) || !(self->maker.arena = tn_arena_child(arena)))
        return TN_FAILED;
    for (size_t i = 0; i < TN_COUNT(self->backlog); i++)
        TN_TRY(group_init(&self->backlog[i], arena));
    TN_TRY(rows_init(&self->own, arena, packing));
    return tn_intake_new(arena, self->own.table->type, packing->most_bytes / 2, &self->intake);
}

void tn_group_packer_aim(tn_group_packer *packer, tn_group_file *file) {
    packer->file = file;
}

static tn_status write_backlog(tn_group_packer *self) {
    tn_group_file *file = self->file;
    if (self->keeps_order) {
        TN_TRY(tn_worker_await_turn(self->worker));
        TN_TRY(write_pool(file, &self->maker, &self->backlog[MOST_BACKLOG]));
        release_group(&self->backlog[MOST_BACKLOG]);
    }
    size_t kept = 0;
    for (size_t i = 0; i < TN_COUNT(self->backlog); i++) {
        tn_row_group *group = &self->backlog[i];
        if (i < self->backlog_count)
            TN_TRY(write_group(file, group, file->next_ticket++));
        if ((kept += group->data.capacity) > 2 * self->packing->most_bytes)
            release_group(group);
    }
    self->backlog_count = self->backlog_bytes = 0;
    return TN_OK;
}

/* Makes a group of the packer's own rows. */
static tn_status end_group(tn_group_packer *self) {
    tn_row_group *group = &self->backlog[self->backlog_count++];
    TN_TRY(make_group(&self->maker, &self->own, group));
    self->backlog_bytes += group->data.capacity + group->arena.held;
    self->has_filled_group = true;
    bool may_wait = self->keeps_order && !tn_worker_has_turn(self->worker) &&
                    self->backlog_count < MOST_BACKLOG &&
                    self->backlog_bytes < self->packing->most_backlog;
    return may_wait ? TN_OK : write_backlog(self);
}

/* Prepares as many of the `*count` rows from `first` on as are a small part of a group, or one. */
static tn_status prepare(tn_group_packer *self, const tn_batch *batch, size_t first, size_t *count,
                         size_t *bytes) {
    const size_t most = self->packing->most_bytes / 4;
    for (;; *count = tn_clamp(*count * most / *bytes, 1, *count / 2)) {
        tn_arena_reset(self->scratch);
        tn_vector *columns;
        TN_NEW(columns, self->scratch, batch->width);
        for (size_t i = 0; i < batch->width; i++)
            TN_TRY(tn_vector_slice(&batch->columns[i], first, *count, self->scratch, &columns[i]));
        TN_TRY(tn_intake_prepare(self->intake, self->own.table, columns, self->scratch, bytes));
        if (*bytes <= most || *count == 1)
            return TN_OK;
    }
}

static tn_status copy_prepared(tn_group_packer *self, size_t bytes) {
    self->own.bytes += bytes;
    return tn_intake_copy(self->intake, self->own.table);
}

/* A row larger than a group is one by itself, and one worker at a time holds copies of it. */
static tn_status write_giant(tn_group_packer *self, size_t bytes) {
    if (bytes > INT32_MAX / 2)
        return tn_fail(self->scratch->cx, "a row of %s is too large to write; the limit is 1 GB",
                       tn_show_size(bytes).text);
    TN_TRY(tn_worker_begin_giant(self->worker));
    tn_status status = copy_prepared(self, bytes);
    if (status == TN_OK)
        status = end_group(self);
    tn_worker_end_giant(self->worker);
    return status;
}

tn_status tn_group_packer_add(tn_group_packer *self, const tn_batch *batch) {
    const tn_group_packing *packing = self->packing;
    size_t step = batch->rows;
    for (size_t first = 0, count, bytes; first < batch->rows; first += count) {
        if (self->own.table->slots == packing->most_rows)
            TN_TRY(end_group(self));
        const size_t asked =
            tn_min(tn_min(step, batch->rows - first), packing->most_rows - self->own.table->slots);
        count = asked;
        TN_TRY(prepare(self, batch, first, &count, &bytes));
        step = count < asked ? count : tn_min(2 * step, batch->rows);
        if (self->own.bytes && self->own.bytes + bytes > packing->most_bytes)
            TN_TRY(end_group(self));
        TN_TRY(bytes > packing->most_bytes ? write_giant(self, bytes) : copy_prepared(self, bytes));
    }
    tn_arena_reset(self->scratch);
    return TN_OK;
}

/* Leaves the packer with no rows, or with those of a pool that had no room and a ticket for them.
 * REQUIRES: no other thread uses the pool. */
static tn_status pool_rows(tn_group_packer *self) {
    const tn_group_packing *packing = self->packing;
    rows *pool = &self->file->pool, *own = &self->own;
    if (!pool->table)
        TN_TRY(rows_init(pool, self->file->arena, packing));
    if (pool->bytes && pool->bytes + own->bytes <= packing->most_bytes &&
        pool->table->slots + own->table->slots <= packing->most_rows) {
        TN_TRY(tn_column_buffer_append(pool->table, own->table));
        pool->bytes += own->bytes;
        rows_clear(own, packing);
        return TN_OK;
    }
    tn_column_buffer_swap(pool->table, own->table);
    size_t bytes = pool->bytes;
    pool->bytes = own->bytes;
    own->bytes = bytes;
    if ((self->has_ticket = own->bytes > 0))
        self->ticket = self->file->next_ticket++;
    return TN_OK;
}

tn_status tn_group_packer_end_morsel(tn_group_packer *self) {
    if (self->worker->run->threads == 1) /* the next morsel is its own too */
        return TN_OK;
    if (self->has_filled_group) {
        /* Were these pooled, the next large morsel would have to encode them in its turn. */
        if (self->own.bytes)
            TN_TRY(end_group(self));
        self->has_filled_group = false;
        return write_backlog(self);
    }
    if (!self->own.bytes)
        return TN_OK;
    TN_TRY(tn_worker_await_turn(self->worker));
    return pool_rows(self);
}

tn_status tn_group_packer_after_turn(tn_group_packer *self) {
    if (!self->has_ticket)
        return TN_OK;
    self->has_ticket = false;
    TN_TRY(make_group(&self->maker, &self->own, &self->backlog[0]));
    return write_group(self->file, &self->backlog[0], self->ticket);
}

tn_status tn_group_packer_flush(tn_group_packer *self) {
    if (self->backlog_count)
        TN_TRY(write_backlog(self));
    if (!self->own.bytes)
        return TN_OK;
    pthread_mutex_lock(&self->file->outlet->lock);
    tn_status status = pool_rows(self);
    pthread_mutex_unlock(&self->file->outlet->lock);
    return status == TN_OK ? tn_group_packer_after_turn(self) : status;
}

tn_status tn_group_packer_end_file(tn_group_packer *self) {
    if (self->own.bytes)
        TN_TRY(end_group(self));
    return tn_group_file_end(self->file);
}
