/* What comes before and after the record batches of a stream or a file. */
#include "format/arrow/export.h"
#include "format/columnar/footer_log.h"
#include "format/ipc/encoder.h"
#include "format/ipc/ipc.h"
#include "format/ipc/schema.h"
#include "format/ipc/spec.h"

typedef struct {
    tn_footer base;
    bool is_file;
    struct ArrowSchema schema;
    tn_footer_log blocks;
    tn_buffer out;
} ipc_footer;

static tn_status flush(ipc_footer *f, tn_byte_sink *sink) {
    TN_TRY(tn_check(f->out.cx));
    TN_TRY(sink->write(sink, tn_buffer_view(&f->out)));
    tn_buffer_release(&f->out);
    return TN_OK;
}

static tn_status begin(tn_footer *base, tn_byte_sink *sink) {
    ipc_footer *f = TN_OWNER(base, ipc_footer, base);
    if (f->is_file)
        TN_TRY(sink->write(sink, (tn_bytes){TN_IPC_MAGIC "\0", sizeof TN_IPC_MAGIC + 1}));
    tn_ipc_schema_write(&f->out, tn_ipc_begin_message(&f->out, TN_IPC_SCHEMA, 0), &f->schema);
    TN_TRY(tn_ipc_end_message(&f->out));
    return flush(f, sink);
}

static tn_status add(tn_footer *base, const tn_row_group *group, uint64_t offset) {
    ipc_footer *f = TN_OWNER(base, ipc_footer, base);
    if (!f->is_file)
        return TN_OK;
    const tn_ipc_block block = {offset, group->head.size, group->data.size};
    tn_buffer_append(&f->blocks.recent, &block, sizeof block);
    return tn_footer_log_settle(&f->blocks);
}

/* The list of batches comes last in the FlatBuffer, so that it need not be in memory. */
static tn_status end(tn_footer *base, tn_byte_sink *sink) {
    ipc_footer *f = TN_OWNER(base, ipc_footer, base);
    tn_buffer *out = &f->out;
    tn_buffer_append(out, (const uint32_t[]){TN_IPC_CONTINUATION, 0}, 2 * sizeof(uint32_t));
    TN_TRY(flush(f, sink));
    if (!f->is_file)
        return TN_OK;
    const uint64_t start = sink->offset;
    const size_t root = tn_flat_begin(out),
                 table = TN_FLAT_PUT_TABLE(out, root, TN_IPC_V5, 0, 0, 0);
    tn_ipc_schema_write(out, tn_flat_link(table, TN_IPC_FOOTER_SCHEMA), &f->schema);
    tn_flat_begin_vector(out, tn_flat_link(table, TN_IPC_FOOTER_DICTIONARIES), 0);
    tn_flat_begin_vector(out, tn_flat_link(table, TN_IPC_FOOTER_BATCHES),
                         tn_footer_log_size(&f->blocks) / sizeof(tn_ipc_block));
    TN_TRY(flush(f, sink));
    TN_TRY(tn_footer_log_write(&f->blocks, out, sink));
    tn_buffer_append(out, &(uint32_t){(uint32_t)(sink->offset - start)}, sizeof(uint32_t));
    tn_buffer_append(out, TN_IPC_MAGIC, sizeof TN_IPC_MAGIC - 1);
    return flush(f, sink);
}

static void release_schema(void *object) {
    struct ArrowSchema *schema = object;
    schema->release(schema);
}

static tn_status open_stream(tn_arena *arena, const tn_columnar_layout *layout,
                             tn_footer **footer) {
    const tn_type row = layout->table->type;
    ipc_footer *f;
    tn_schema schema = {.count = row.field_count};
    TN_NEW(f, arena, 1);
    TN_NEW(schema.columns, arena, schema.count);
    for (size_t i = 0; i < schema.count; i++)
        schema.columns[i] = (tn_column){.name = row.fields[i].name, .type = row.fields[i].type};
    f->base = (tn_footer){.begin = begin, .add = add, .write = end};
    *footer = &f->base;
    TN_TRY(tn_arrow_schema_export(arena->cx, &schema, &f->schema));
    TN_TRY(tn_arena_defer(arena, release_schema, &f->schema));
    return tn_buffer_init_in(&f->out, arena);
}

static tn_status open_file(tn_arena *arena, const tn_columnar_layout *layout, tn_footer **footer) {
    TN_TRY(open_stream(arena, layout, footer));
    ipc_footer *f = TN_OWNER(*footer, ipc_footer, base);
    f->is_file = true;
    return tn_footer_log_init(&f->blocks, arena, layout->temp_dir);
}

/* Without compression, a reader can map the file and use it as it is. */
static const tn_columnar_codec codecs[] = {
    {"none", TN_UNCOMPRESSED, 0},
    {"lz4", TN_CODEC_LZ4_FRAME, TN_IPC_LZ4},
    {"zstd", TN_CODEC_ZSTD, TN_IPC_ZSTD},
    {0},
};

const tn_columnar_writer tn_ipc_file_writer = {
    .codecs = codecs, .open_encoder = tn_ipc_encoder_open, .open_footer = open_file};
const tn_columnar_writer tn_ipc_stream_writer = {
    .codecs = codecs, .open_encoder = tn_ipc_encoder_open, .open_footer = open_stream};
