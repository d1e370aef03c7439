#include "format/ipc/messages.h"

#include "base/bytes.h"

#define COPY_STEP (256 * TN_KIB)

enum { MAGIC_SIZE = sizeof TN_IPC_MAGIC - 1, PADDED_MAGIC_SIZE = 8 };

tn_ipc_message *tn_ipc_message_share(tn_ipc_message *message) {
    if (message)
        message->users++;
    return message;
}

void tn_ipc_message_leave(tn_ipc_message *message) {
    while (message && atomic_fetch_sub(&message->users, 1) == 1) {
        tn_ipc_message *extended = message->extended;
        tn_buffer_release(&message->metadata);
        tn_buffer_release(&message->body);
        tn_file_release(&message->spool);
        tn_free(message->metadata.cx, message, sizeof *message);
        message = extended;
    }
}

tn_status tn_ipc_message_read(tn_ipc_message *message, uint64_t offset, void *into, size_t size) {
    if (!size)
        return TN_OK;
    if (message->source)
        return tn_source_read_at(message->source, message->body_offset + offset, into, size);
    size_t got = size;
    if (message->spool.fd < 0)
        memcpy(into, message->body.data + offset, size);
    else
        TN_TRY(tn_file_read_at(&message->spool, offset, into, size, &got));
    return got == size ? TN_OK : tn_fail_changed(message->body.cx, message->spool.name);
}

static tn_status corrupt(const tn_ipc_messages *m, const char *what) {
    return tn_ipc_corrupt(m->cx, tn_source_name(m->source), what);
}

static tn_status cut_short(const tn_ipc_messages *m) {
    return tn_fail(m->cx, "%s is cut short: it ends within an Arrow message",
                   tn_source_name(m->source));
}

static bool is_pipe(const tn_ipc_messages *m) {
    return tn_source_size(m->source) == TN_UNKNOWN_SIZE;
}

/* Replaces what `into` holds with the next bytes, which are fewer only at the end. */
static tn_status take_some(tn_ipc_messages *m, size_t size, tn_buffer *into) {
    TN_TRY(tn_buffer_renew(into, size));
    TN_TRY(is_pipe(m) ? tn_source_read(m->source, into->data, size, &into->size)
                      : tn_source_append_at(m->source, m->position, size, into));
    m->position += into->size;
    return TN_OK;
}

static tn_status take(tn_ipc_messages *m, size_t size, tn_buffer *into) {
    TN_TRY(take_some(m, size, into));
    return into->size == size ? TN_OK : cut_short(m);
}

static tn_status take_metadata(tn_ipc_messages *m, uint32_t size, tn_buffer *into) {
    if (!is_pipe(m) && size > tn_source_size(m->source) - m->position)
        return cut_short(m);
    if (size > tn_record_limit(m->cx))
        return tn_fail(m->cx, "%s has %s of Arrow metadata in one piece; raise --memory",
                       tn_source_name(m->source), tn_show_size(size).text);
    return take(m, size, into);
}

/* Leaves `into` empty at the end of a stream. Before Arrow 0.15, no marker preceded the size. */
static tn_status take_frame(tn_ipc_messages *m, tn_buffer *into) {
    uint32_t size;
    TN_TRY(take_some(m, sizeof size, into));
    if (!into->size && !m->is_file) {
        tn_notice(
            m->cx, TN_WARNING,
            "%s lacks the end marker of an Arrow stream, so its writer may have stopped early",
            tn_source_name(m->source));
        return TN_OK;
    }
    if (into->size < sizeof size)
        return cut_short(m);
    memcpy(&size, into->data, sizeof size);
    if (size == TN_IPC_CONTINUATION) {
        TN_TRY(take(m, sizeof size, into));
        memcpy(&size, into->data, sizeof size);
    }
    if (size)
        return take_metadata(m, size, into);
    TN_TRY(take_some(m, 1, into));
    if (m->is_file)
        return corrupt(m, "its footer lists a message that is not there");
    return into->size ? corrupt(m, "more follows the end of its stream; give each stream as a file")
                      : TN_OK;
}

static tn_status check_version(const tn_ipc_messages *m, tn_flat_table root) {
    const int64_t version = tn_flat_number(root, TN_IPC_VERSION, 2, 0);
    if (root.flat->is_corrupt || !root.at)
        return corrupt(m, "its metadata is damaged");
    if (version == TN_IPC_V4 || version == TN_IPC_V5)
        return TN_OK;
    return tn_fail(m->cx, "%s has version %d of Arrow's metadata; tenon reads 4 and 5",
                   tn_source_name(m->source), (int)version + 1);
}

static tn_status take_footer(tn_ipc_messages *m, tn_buffer *into) {
    uint32_t size;
    const uint64_t tail = sizeof size + MAGIC_SIZE, end = tn_source_size(m->source);
    m->position = end - tn_min(tail, end);
    TN_TRY(take_some(m, tail, into));
    if (end < PADDED_MAGIC_SIZE + tail ||
        memcmp(into->data + sizeof size, TN_IPC_MAGIC, MAGIC_SIZE) != 0)
        return tn_fail(m->cx, "%s is cut short or still being written: it has no Arrow footer",
                       tn_source_name(m->source));
    memcpy(&size, into->data, sizeof size);
    if (size > end - tail - PADDED_MAGIC_SIZE)
        return corrupt(m, "its footer is larger than the file");
    m->position = end - tail - size;
    return take_metadata(m, size, into);
}

tn_status tn_ipc_messages_open(tn_ipc_messages *m, tn_arena *arena, tn_source *source,
                               tn_flat_table *schema) {
    tn_bytes start;
    tn_buffer *metadata;
    tn_flat *flat;
    TN_TRY(tn_source_peek(source, MAGIC_SIZE, &start));
    *m = (tn_ipc_messages){arena->cx, source, tn_bytes_equal(start, tn_bytes_of(TN_IPC_MAGIC)),
                           .position = tn_source_position(source)};
    /* A stream starts with a marker, or with a size whose highest byte is 0. */
    if (m->is_file ? is_pipe(m) : start.size >= 4 && start.data[3] && start.data[3] != '\xff')
        return tn_fail(m->cx, "%s is not Arrow data: it starts with %s", tn_source_name(source),
                       tn_show(start).text);
    TN_NEW(metadata, arena, 1);
    TN_NEW(flat, arena, 1);
    TN_TRY(tn_buffer_init_in(metadata, arena));
    TN_TRY((m->is_file ? take_footer : take_frame)(m, metadata));
    flat->bytes = tn_buffer_view(metadata);
    const tn_flat_table root = tn_flat_root(flat);
    if (m->is_file) {
        *schema = tn_flat_child(root, TN_IPC_FOOTER_SCHEMA);
        m->dictionaries = tn_flat_items(root, TN_IPC_FOOTER_DICTIONARIES, sizeof(tn_ipc_block));
        m->batches = tn_flat_items(root, TN_IPC_FOOTER_BATCHES, sizeof(tn_ipc_block));
        /* Some writers leave a footer's version out. Each message has its own. */
        return flat->is_corrupt ? corrupt(m, "its footer is damaged") : TN_OK;
    }
    *schema = tn_flat_child(root, TN_IPC_HEADER);
    TN_TRY(check_version(m, root));
    return tn_flat_number(root, TN_IPC_HEADER_KIND, 1, 0) == TN_IPC_SCHEMA
               ? TN_OK
               : corrupt(m, "its first message is not a schema");
}

static tn_status parse(const tn_ipc_messages *m, tn_ipc_message *message) {
    tn_flat flat = {.bytes = tn_buffer_view(&message->metadata)};
    const tn_flat_table root = tn_flat_root(&flat);
    tn_flat_table batch = tn_flat_child(root, TN_IPC_HEADER);
    const int64_t kind = tn_flat_number(root, TN_IPC_HEADER_KIND, 1, 0);
    if ((message->is_dictionary = kind == TN_IPC_DICTIONARY)) {
        message->dictionary_id = tn_flat_number(batch, TN_IPC_DICTIONARY_ID, 8, 0);
        message->is_delta = tn_flat_number(batch, TN_IPC_IS_DELTA, 1, false);
        batch = tn_flat_child(batch, TN_IPC_DICTIONARY_DATA);
    } else if (kind != TN_IPC_BATCH) {
        return corrupt(m, "a message is neither a record batch nor a dictionary");
    }
    message->batch_at = batch.at;
    message->length = (uint64_t)tn_flat_number(batch, TN_IPC_LENGTH, 8, 0);
    message->is_compressed = tn_flat_child(batch, TN_IPC_COMPRESSION).at;
    message->is_v4 = tn_flat_number(root, TN_IPC_VERSION, 2, 0) == TN_IPC_V4;
    message->body_size = (uint64_t)tn_flat_number(root, TN_IPC_BODY_SIZE, 8, 0);
    flat.is_corrupt |= !batch.at || message->length > TN_IPC_MOST_ROWS;
    return check_version(m, root);
}

static tn_status take_body(tn_ipc_messages *m, size_t memory, const char *temp_dir,
                           tn_ipc_message *message) {
    const uint64_t size = message->body_size;
    if (!is_pipe(m)) {
        if (size > tn_source_size(m->source) - m->position)
            return cut_short(m);
        message->source = m->source;
        message->body_offset = m->position;
        m->position += size;
        return TN_OK;
    }
    if (size <= memory)
        return take(m, size, &message->body);
    TN_TRY(tn_file_open_temporary(&message->spool, m->cx, temp_dir));
    for (uint64_t done = 0; done < size; done += message->body.size) {
        TN_TRY(take(m, tn_min(size - done, COPY_STEP), &message->body));
        TN_TRY(tn_file_write_at(&message->spool, done, message->body.data, message->body.size));
    }
    tn_buffer_release(&message->body);
    return TN_OK;
}

tn_status tn_ipc_messages_next(tn_ipc_messages *m, size_t memory, const char *temp_dir,
                               tn_ipc_message **next) {
    *next = NULL;
    const size_t block = m->blocks_read++, dictionaries = m->dictionaries.count;
    if ((m->has_ended |= m->is_file && block == dictionaries + m->batches.count))
        return TN_OK;
    if (m->is_file)
        m->position = block < dictionaries ? tn_flat_item_word(m->dictionaries, block, 0)
                                           : tn_flat_item_word(m->batches, block - dictionaries, 0);
    if (m->position > tn_source_size(m->source))
        return corrupt(m, "its footer lists a message past its end");
    tn_ipc_message *message = *next = tn_alloc(m->cx, sizeof *message);
    if (!message)
        return TN_FAILED;
    *message = (tn_ipc_message){.users = 1, .offset = m->position, .spool.fd = -1};
    tn_buffer_init(&message->metadata, m->cx);
    tn_buffer_init(&message->body, m->cx);
    TN_TRY(take_frame(m, &message->metadata));
    if ((m->has_ended = !message->metadata.size)) {
        tn_ipc_message_leave(message);
        *next = NULL;
        return TN_OK;
    }
    TN_TRY(parse(m, message));
    if (m->is_file && message->is_dictionary != (block < dictionaries))
        return corrupt(m, "its footer lists a message of the wrong kind");
    return take_body(m, memory, temp_dir, message);
}
