#include "format/ipc/body.h"

#include "base/bytes.h"

/* A body of up to this size is read whole, which saves a call for each buffer. */
#define SMALL_BODY (64 * TN_KIB)
#define STEP (128 * TN_KIB)

static tn_status corrupt(const tn_ipc_body *body, const char *what) {
    return tn_ipc_corrupt(body->arena->cx, body->name, what);
}

void tn_ipc_body_leave(tn_ipc_body *body) {
    tn_ipc_message_leave(body->message);
    body->message = NULL;
    body->spilled = 0;
    tn_arena_reset(body->message_arena);
}

static void release(void *object) {
    tn_ipc_body *body = object;
    tn_ipc_message_leave(body->message);
    tn_buffer_release(&body->stored);
    tn_file_release(&body->spill);
}

tn_status tn_ipc_body_init(tn_ipc_body *body, tn_arena *arena, const char *name, size_t memory,
                           const char *temp_dir) {
    *body = (tn_ipc_body){.arena = tn_arena_child(arena),
                          .message_arena = tn_arena_child(arena),
                          .name = name,
                          .temp_dir = temp_dir,
                          .memory = memory,
                          .spill.fd = -1};
    tn_buffer_init(&body->stored, arena->cx);
    TN_TRY(tn_check(arena->cx));
    return tn_arena_defer(arena, release, body);
}

/* ---- The layout of a message ---- */

typedef struct {
    tn_flat_vector variadic_counts;
    size_t views, buffers; /* so far */
} buffer_tally;

static void count_buffers(tn_ipc_body *body, const tn_ipc_field *field, buffer_tally *tally) {
    static const uint8_t counts[TN_IPC_UNION + 1] = {
        [TN_IPC_BITS] = 2,   [TN_IPC_FIXED] = 2,      [TN_IPC_BYTES] = 3, [TN_IPC_VIEWS] = 2,
        [TN_IPC_STRUCT] = 1, [TN_IPC_FIXED_LIST] = 1, [TN_IPC_LIST] = 2,  [TN_IPC_LIST_VIEW] = 3};
    body->first_buffers[field->node] = tally->buffers;
    tally->buffers += counts[field->layout];
    if (field->layout == TN_IPC_UNION)
        tally->buffers += field->width + body->message->is_v4;
    if (field->layout == TN_IPC_VIEWS && tally->views < tally->variadic_counts.count)
        tally->buffers +=
            tn_min(tn_flat_item_word(tally->variadic_counts, tally->views++, 0), UINT32_MAX);
    for (size_t i = 0; i < field->child_count; i++)
        count_buffers(body, &field->children[i], tally);
}

static tn_status read_nodes(tn_ipc_body *body, tn_flat_vector nodes, const tn_ipc_field *fields,
                            size_t count) {
    if (nodes.count != (count ? fields[count - 1].end_node : 0))
        return corrupt(body, "a batch has other arrays than its schema");
    TN_NEW(body->nodes, body->message_arena, nodes.count);
    for (size_t i = 0; i < nodes.count; i++) {
        body->nodes[i] =
            (tn_ipc_node){tn_flat_item_word(nodes, i, 0), tn_flat_item_word(nodes, i, 1)};
        if (body->nodes[i].length > TN_IPC_MOST_ROWS)
            return corrupt(body, "the length of an array is out of range");
    }
    for (size_t i = 0; i < count; i++)
        if (body->nodes[fields[i].node].length != body->message->length)
            return corrupt(body, "a column has another length than its batch");
    return TN_OK;
}

static tn_status read_buffers(tn_ipc_body *body, tn_flat_vector buffers) {
    tn_ipc_message *message = body->message;
    const uint64_t end = message->body_size;
    char *whole = message->body.data;
    if (message->source && end <= SMALL_BODY) {
        if (!(whole = tn_arena_alloc(body->message_arena, end)))
            return TN_FAILED;
        TN_TRY(tn_ipc_message_read(message, 0, whole, end));
    }
    TN_NEW(body->buffers, body->message_arena, buffers.count);
    for (size_t i = 0; i < buffers.count; i++) {
        const tn_ipc_extent extent = {tn_flat_item_word(buffers, i, 0),
                                      tn_flat_item_word(buffers, i, 1)};
        if (!extent.size)
            continue;
        if (extent.offset > end || extent.size > end - extent.offset)
            return corrupt(body, "a buffer lies outside its message");
        body->buffers[i] = (tn_ipc_buffer){extent, whole ? whole + extent.offset : NULL,
                                           .is_compressed = message->is_compressed};
    }
    return TN_OK;
}

static tn_status choose_codec(tn_ipc_body *body, tn_flat_table compression) {
    const int64_t codec = tn_flat_number(compression, 0, 1, TN_IPC_LZ4);
    if ((codec != TN_IPC_LZ4 && codec != TN_IPC_ZSTD) || tn_flat_number(compression, 1, 1, 0))
        return tn_fail(body->arena->cx, "%s is compressed with neither LZ4 nor zstd", body->name);
    const tn_compression wanted = codec == TN_IPC_LZ4 ? TN_CODEC_LZ4_FRAME : TN_CODEC_ZSTD;
    if (wanted == body->compression)
        return TN_OK;
    tn_arena_reset(body->arena);
    body->compression = wanted;
    return tn_coder_new(body->arena, wanted, &body->coder);
}

tn_status tn_ipc_body_enter(tn_ipc_body *body, tn_ipc_message *message, const tn_ipc_field *fields,
                            size_t count) {
    tn_ipc_body_leave(body);
    body->message = tn_ipc_message_share(message);
    tn_flat flat = {.bytes = tn_buffer_view(&message->metadata)};
    const tn_flat_table batch = {&flat, message->batch_at};
    const tn_flat_vector nodes = tn_flat_items(batch, TN_IPC_NODES, sizeof(tn_ipc_node));
    const tn_flat_vector buffers = tn_flat_items(batch, TN_IPC_BUFFERS, sizeof(tn_ipc_extent));
    buffer_tally tally = {.variadic_counts = tn_flat_items(batch, TN_IPC_VARIADIC_COUNTS, 8)};
    if (message->is_compressed)
        TN_TRY(choose_codec(body, tn_flat_child(batch, TN_IPC_COMPRESSION)));
    if (flat.is_corrupt)
        return corrupt(body, "its metadata is damaged");
    TN_TRY(read_nodes(body, nodes, fields, count));
    TN_NEW(body->first_buffers, body->message_arena, nodes.count + 1);
    for (size_t i = 0; i < count; i++)
        count_buffers(body, &fields[i], &tally);
    body->first_buffers[nodes.count] = tally.buffers;
    if (tally.buffers != buffers.count)
        return corrupt(body, "a batch has other buffers than its schema");
    return read_buffers(body, buffers);
}

/* ---- Reading buffers ---- */

/* The bytes as they are now, which may be compressed. */
static tn_status copy_out(tn_ipc_body *body, const tn_ipc_buffer *buffer, uint64_t offset,
                          void *into, size_t size) {
    size_t got = size;
    if (buffer->data)
        memcpy(into, buffer->data + offset, size);
    else if (buffer->is_spilled)
        TN_TRY(tn_file_read_at(&body->spill, buffer->extent.offset + offset, into, size, &got));
    else
        TN_TRY(tn_ipc_message_read(body->message, buffer->extent.offset + offset, into, size));
    return got == size ? TN_OK : tn_fail_corrupt(body->arena->cx, body->temp_dir);
}

static tn_status load_stored(tn_ipc_body *body, const tn_ipc_buffer *buffer, uint64_t offset,
                             size_t size, tn_bytes *bytes) {
    TN_TRY(tn_buffer_renew(&body->stored, size));
    *bytes = (tn_bytes){body->stored.data, size};
    return copy_out(body, buffer, offset, body->stored.data, size);
}

static bool has_room(const tn_ipc_body *body, uint64_t size) {
    return size <= body->memory - tn_min(body->message_arena->held, body->memory);
}

static tn_status bad_data(const tn_ipc_body *body, tn_decoded result) {
    if (result == TN_DECODED_NO_MEMORY)
        return tn_fail(body->arena->cx, "%s: its compression window does not fit; raise --memory",
                       body->name);
    return corrupt(body, "a compressed buffer is damaged");
}

static tn_status expand_in_memory(tn_ipc_body *body, tn_ipc_buffer *buffer, size_t size) {
    tn_bytes stored;
    TN_TRY(load_stored(body, buffer, 0, buffer->extent.size, &stored));
    char *plain = tn_arena_alloc(body->message_arena, size);
    if (!plain)
        return TN_FAILED;
    size_t made = size;
    const tn_decoded result = tn_block_decompress(body->coder, stored, plain, &made);
    *buffer = (tn_ipc_buffer){{0, size}, .data = plain};
    return result == TN_DECODED_MEMBER && made == size ? TN_OK : bad_data(body, result);
}

static tn_status expand_to_file(tn_ipc_body *body, tn_ipc_buffer *buffer, uint64_t size,
                                tn_arena *scratch) {
    const tn_codec *codec = tn_codec_get(body->compression);
    tn_decoding *d;
    char *plain;
    TN_NEW(d, scratch, 1);
    TN_NEW(plain, scratch, STEP);
    *d = (tn_decoding){.arena = scratch, .heap.cx = scratch->cx};
    if (body->spill.fd < 0)
        TN_TRY(tn_file_open_temporary(&body->spill, scratch->cx, body->temp_dir));
    TN_TRY(codec->open(d));
    uint64_t used = tn_min(buffer->extent.size, STEP), made = 0;
    TN_TRY(load_stored(body, buffer, 0, used, &d->in));
    tn_decoded result = codec->begin(d);
    while (result == TN_DECODED_SOME && made <= size) {
        if (!d->in.size) {
            TN_TRY(
                load_stored(body, buffer, used, tn_min(buffer->extent.size - used, STEP), &d->in));
            used += d->in.size;
        }
        const size_t offered = d->in.size;
        d->out = plain;
        d->out_size = STEP;
        result = codec->step(d);
        const size_t more = STEP - d->out_size;
        if (!more && d->in.size == offered)
            break;
        TN_TRY(tn_file_write_at(&body->spill, body->spilled + made, plain, more));
        made += more;
    }
    *buffer = (tn_ipc_buffer){{body->spilled, size}, .is_spilled = true};
    body->spilled += made;
    return result == TN_DECODED_MEMBER && made == size ? TN_OK : bad_data(body, result);
}

static tn_status expand(tn_ipc_body *body, tn_ipc_buffer *buffer) {
    uint64_t size;
    if (buffer->extent.size < sizeof size)
        return bad_data(body, TN_DECODED_CORRUPT);
    TN_TRY(copy_out(body, buffer, 0, &size, sizeof size));
    *buffer = (tn_ipc_buffer){
        {buffer->extent.offset + sizeof size, size ? buffer->extent.size - sizeof size : 0},
        .data = buffer->data ? buffer->data + sizeof size : NULL};
    if (!size || size == TN_IPC_NOT_COMPRESSED)
        return TN_OK;
    if (has_room(body, tn_size_sum(size, buffer->extent.size)))
        return expand_in_memory(body, buffer, size);
    tn_arena scratch;
    tn_arena_init(&scratch, body->arena->cx);
    const tn_status status = expand_to_file(body, buffer, size, &scratch);
    tn_arena_release(&scratch);
    return status;
}

tn_status tn_ipc_body_read(tn_ipc_body *body, tn_ipc_buffer *buffer, uint64_t offset, uint64_t size,
                           tn_buffer *out) {
    if (!size)
        return TN_OK;
    if (buffer->is_compressed)
        TN_TRY(expand(body, buffer));
    if (offset > buffer->extent.size || size > buffer->extent.size - offset)
        return corrupt(body, "a buffer is too short for its array");
    char *room = tn_buffer_room(out, size);
    if (!room)
        return TN_FAILED;
    out->size += size;
    return copy_out(body, buffer, offset, room, size);
}

tn_status tn_ipc_body_cache(tn_ipc_body *body, tn_ipc_buffer *buffer) {
    if (buffer->data || buffer->is_compressed || !has_room(body, buffer->extent.size))
        return TN_OK;
    char *copy = tn_arena_alloc(body->message_arena, buffer->extent.size);
    TN_TRY(copy ? copy_out(body, buffer, 0, copy, buffer->extent.size) : TN_FAILED);
    buffer->data = copy;
    return TN_OK;
}
