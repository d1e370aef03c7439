#include "format/orc/write/footer.h"

#include "format/columnar/footer_log.h"
#include "format/orc/write/chunks.h"
#include "format/orc/write/protobuf.h"
#include "format/orc/write/stripe.h"
#include "format/orc/write/types.h"

/* tenon has no registered id. Readers take an unknown writer to have none of the known faults. */
enum { WRITER_ID = 't' << 8 | 'n' };

/* The fields of the Footer. */
enum { HEADER_SIZE = 1, CONTENT_SIZE, STRIPES, TYPES, ROWS = 6, STATISTICS, STRIDE, WRITER };
enum { CALENDAR = 11, SOFTWARE_VERSION };

typedef struct {
    const tn_column_buffer *buffer;
    tn_value_stats stats;
    tn_buffer min, max; /* the texts of its bounds */
} column;

typedef struct {
    tn_footer base;
    tn_arena *arena;
    const tn_columnar_layout *layout;
    tn_footer_log metadata;
    tn_buffer footer; /* it gathers the stripes */
    column *columns;
    size_t column_count;
    uint64_t rows;
} footer;

static void own_text(tn_bytes *text, tn_buffer *store) {
    if (text->data == store->data)
        return;
    store->size = 0;
    tn_buffer_append(store, text->data, text->size);
    *text = tn_buffer_view(store);
}

static tn_status add(tn_footer *base, const tn_row_group *group, uint64_t offset) {
    enum { OFFSET = 1, INDEX_SIZE, DATA_SIZE, FOOTER_SIZE, STRIPE_ROWS };
    footer *self = TN_OWNER(base, footer, base);
    const tn_orc_stripe_summary *summary = group->summary;
    tn_buffer *out = &self->footer;
    const size_t message = tn_proto_begin(out, STRIPES);
    tn_proto_put_unsigned(out, OFFSET, offset);
    tn_proto_put_unsigned(out, INDEX_SIZE, group->head.size);
    tn_proto_put_unsigned(out, DATA_SIZE, group->data.size - summary->footer_size);
    tn_proto_put_unsigned(out, FOOTER_SIZE, summary->footer_size);
    tn_proto_put_unsigned(out, STRIPE_ROWS, group->rows);
    tn_proto_end(out, message);
    self->rows += group->rows;
    for (size_t i = 0; i < self->column_count; i++) {
        column *whole = &self->columns[i];
        tn_value_stats_merge(whole->buffer->storage, &whole->stats, &summary->columns[i]);
        if (whole->buffer->storage == TN_STORE_BYTES && whole->stats.has_bounds) {
            own_text(&whole->stats.min.bytes, &whole->min);
            own_text(&whole->stats.max.bytes, &whole->max);
        }
    }
    tn_buffer_append(&self->metadata.recent, summary->statistics.data, summary->statistics.size);
    return tn_footer_log_settle(&self->metadata);
}

static void complete_footer(footer *self, uint64_t content_size) {
    tn_buffer *out = &self->footer;
    tn_proto_put_unsigned(out, HEADER_SIZE, TN_ORC_MAGIC_SIZE);
    tn_proto_put_unsigned(out, CONTENT_SIZE, content_size);
    tn_orc_put_types(out, TYPES, self->layout->table);
    tn_proto_put_unsigned(out, ROWS, self->rows);
    for (size_t i = 0; i < self->column_count; i++)
        tn_orc_put_statistics(out, STATISTICS, self->columns[i].buffer, &self->columns[i].stats);
    tn_proto_put_unsigned(out, STRIDE, TN_ORC_INDEX_STRIDE);
    tn_proto_put_unsigned(out, WRITER, WRITER_ID);
    tn_proto_put_unsigned(out, CALENDAR, TN_ORC_PROLEPTIC_GREGORIAN);
    tn_proto_put_bytes(out, SOFTWARE_VERSION, tn_bytes_of("tenon " TN_VERSION));
}

/* Appends the PostScript, and its size, to the compressed Footer. */
static void put_postscript(const footer *self, tn_buffer *out) {
    enum { FOOTER_SIZE = 1, COMPRESSION, BLOCK_SIZE, VERSION, METADATA_SIZE, WRITER_VERSION };
    enum { MAGIC = 8000 };
    const size_t start = out->size;
    tn_proto_put_unsigned(out, FOOTER_SIZE, start);
    tn_proto_put_unsigned(out, COMPRESSION, (uint64_t)self->layout->codec->id);
    tn_proto_put_unsigned(out, BLOCK_SIZE, TN_ORC_BLOCK_SIZE);
    tn_proto_put_bytes(out, VERSION, (tn_bytes){(const char[]){0, 12}, 2});
    tn_proto_put_unsigned(out, METADATA_SIZE, tn_footer_log_size(&self->metadata));
    tn_proto_put_unsigned(out, WRITER_VERSION, TN_ORC_FIXED_DECIMAL_RANGE);
    tn_proto_put_bytes(out, MAGIC, tn_bytes_of(TN_ORC_MAGIC));
    tn_buffer_put(out, (char)(out->size - start));
}

static tn_status write_footer(tn_footer *base, tn_byte_sink *out) {
    footer *self = TN_OWNER(base, footer, base);
    tn_arena *arena = tn_arena_child(self->arena);
    if (!arena)
        return TN_FAILED;
    tn_buffer *tail;
    tn_coder *coder;
    TN_NEW(tail, arena, 1);
    TN_TRY(tn_buffer_init_in(tail, arena));
    TN_TRY(tn_orc_coder_new(arena, self->layout, &coder));
    complete_footer(self, out->offset);
    TN_TRY(tn_footer_log_write(&self->metadata, tail, out));
    TN_TRY(tn_orc_put_chunks(coder, tn_buffer_view(&self->footer), tail));
    put_postscript(self, tail);
    TN_TRY(tn_check(arena->cx));
    TN_TRY(out->write(out, tn_buffer_view(tail)));
    tn_arena_release(arena);
    return TN_OK;
}

static tn_status list_columns(footer *self, const tn_column_buffer *buffer) {
    column *own = &self->columns[self->column_count++];
    own->buffer = buffer;
    if (buffer->storage == TN_STORE_BYTES) {
        TN_TRY(tn_buffer_init_in(&own->min, self->arena));
        TN_TRY(tn_buffer_init_in(&own->max, self->arena));
    }
    for (size_t i = 0; i < buffer->type.field_count; i++)
        TN_TRY(list_columns(self, &buffer->children[i]));
    return TN_OK;
}

tn_status tn_orc_footer_open(tn_arena *arena, const tn_columnar_layout *layout,
                             tn_footer **opened) {
    footer *self;
    TN_NEW(self, arena, 1);
    *self = (footer){.base = {.add = add, .write = write_footer}, .arena = arena, .layout = layout};
    *opened = &self->base;
    TN_NEW(self->columns, arena, tn_orc_column_count(layout->table));
    TN_TRY(list_columns(self, layout->table));
    TN_TRY(tn_buffer_init_in(&self->footer, arena));
    return tn_footer_log_init(&self->metadata, arena, layout->temp_dir);
}
