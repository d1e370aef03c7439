#include "engine/output/packer.h"

#include <unistd.h>

#include "base/glyph.h"

/* A buffer past this size held a giant record, and is not kept. */
#define MOST_KEPT (3 * TN_PIECE_SIZE)

tn_status tn_packing_init(tn_packing *packing, tn_arena *arena, tn_writer *writer,
                          tn_compression compression) {
    *packing = (tn_packing){writer, compression, NULL, PTHREAD_MUTEX_INITIALIZER};
    if (!writer->is_serial)
        return TN_OK;
    tn_arena *own = tn_arena_child(arena);
    return own ? writer->open_encoder(writer, own, &packing->serial_encoder) : TN_FAILED;
}

void tn_outlet_init(tn_outlet *outlet, tn_file *file) {
    *outlet = (tn_outlet){.file = file,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .is_terminal = !file->is_regular && isatty(file->fd)};
}

tn_status tn_packer_init(tn_packer *packer, tn_arena *arena, tn_packing *packing,
                         size_t backlog_room) {
    *packer = (tn_packer){
        .packing = packing, .encoder = packing->serial_encoder, .backlog_room = backlog_room};
    TN_TRY(tn_buffer_init_in(&packer->piece, arena));
    TN_NEW(packer->backlog, arena, backlog_room);
    for (size_t i = 0; i < backlog_room; i++)
        TN_TRY(tn_buffer_init_in(&packer->backlog[i], arena));
    TN_TRY(tn_compressor_new(arena, packing->compression, &packer->compressor));
    if (packer->encoder)
        return TN_OK;
    return packing->writer->open_encoder(packing->writer, arena, &packer->encoder);
}

static void recycle(tn_buffer *buffer) {
    buffer->size = 0;
    if (buffer->capacity > MOST_KEPT)
        tn_buffer_release(buffer);
}

static bool is_zlib(const tn_packer *packer) {
    return packer->packing->compression == TN_CODEC_ZLIB;
}

static void swap(tn_buffer *a, tn_buffer *b) {
    const tn_buffer first = *a;
    *a = *b;
    *b = first;
}

/* Moves `plain` to `packed`, which is empty, in the form that it has in the file. */
static tn_status pack(tn_packer *packer, tn_buffer *plain, tn_buffer *packed) {
    if (packer->compressor) {
        TN_TRY((is_zlib(packer) ? tn_zlib_compress_piece
                                : tn_compress)(packer->compressor, tn_buffer_view(plain), packed));
        recycle(plain);
    } else {
        swap(plain, packed);
    }
    return TN_OK;
}

/* Line ends and tabs lay the rows out. A terminal could take any other control as a command. */
static tn_status write_escaped(tn_file *file, tn_bytes text) {
    char shown[4 * TN_KIB];
    size_t size = 0;
    while (text.size) {
        const char first = text.data[0];
        tn_glyph glyph = tn_glyph_take(&text);
        if (first == '\n' || first == '\t' || (first == '\r' && text.size && text.data[0] == '\n'))
            glyph = (tn_glyph){.text = {first}, .size = 1};
        memcpy(shown + size, glyph.text, glyph.size);
        size += glyph.size;
        if (!text.size || size + sizeof glyph.text > sizeof shown) {
            TN_TRY(tn_file_write(file, shown, size));
            size = 0;
        }
    }
    return TN_OK;
}

static tn_status write_piece(const tn_packer *packer, tn_buffer *piece) {
    tn_outlet *outlet = packer->outlet;
    if (outlet->before_write && !outlet->has_bytes)
        outlet->before_write(outlet->listener);
    TN_TRY(outlet->is_terminal && !packer->packing->writer->is_for_terminal
               ? write_escaped(outlet->file, tn_buffer_view(piece))
               : tn_file_write(outlet->file, piece->data, piece->size));
    outlet->has_bytes |= piece->size > 0;
    recycle(piece);
    return TN_OK;
}

static tn_status write_packed(tn_packer *packer, tn_buffer *piece) {
    if (is_zlib(packer) && piece->size)
        tn_zlib_chain_link(&packer->outlet->zlib, piece);
    return write_piece(packer, piece);
}

/* Writes what a file begins or ends with, or what parts its pieces. */
static tn_status write_edge(tn_packer *packer, tn_status (*make)(tn_writer *, tn_buffer *),
                            bool even_if_empty) {
    tn_buffer plain, packed;
    tn_buffer_init(&plain, packer->piece.cx);
    tn_buffer_init(&packed, packer->piece.cx);
    tn_status status = make ? make(packer->packing->writer, &plain) : TN_OK;
    if (status == TN_OK && (plain.size || even_if_empty))
        status = pack(packer, &plain, &packed);
    if (status == TN_OK)
        status = write_packed(packer, &packed);
    tn_buffer_release(&plain);
    tn_buffer_release(&packed);
    return status;
}

/* The header waits for the first rows, so a run that fails before them prints nothing. */
static tn_status begin_file(tn_packer *packer) {
    if (packer->outlet->is_begun)
        return TN_OK;
    packer->outlet->is_begun = true;
    return write_edge(packer, packer->packing->writer->begin, false);
}

static tn_status write_rendered(tn_packer *packer, tn_buffer *piece) {
    tn_writer *writer = packer->packing->writer;
    tn_buffer plain;
    tn_buffer_init(&plain, piece->cx);
    tn_status status = writer->render(writer, tn_buffer_view(piece), &plain);
    recycle(piece);
    if (status == TN_OK && plain.size)
        status = pack(packer, &plain, piece);
    tn_buffer_release(&plain);
    return status == TN_OK && piece->size ? write_packed(packer, piece) : status;
}

static tn_status write_rows(tn_packer *packer, tn_buffer *piece) {
    if (packer->packing->writer->render)
        return write_rendered(packer, piece);
    if (packer->outlet->has_rows && packer->packing->writer->between)
        TN_TRY(write_edge(packer, packer->packing->writer->between, false));
    packer->outlet->has_rows = true;
    return write_packed(packer, piece);
}

static tn_status write_parked(tn_packer *packer, const tn_extent *extent, tn_buffer *scratch) {
    tn_spill *spill = packer->parking;
    if (!tn_buffer_room(scratch, extent->size))
        return TN_FAILED;
    TN_TRY(tn_spill_read(spill, extent, scratch->data));
    tn_spill_discard(spill, extent);
    scratch->size = extent->size;
    return write_rows(packer, scratch);
}

/* Call between pieces, when the one in hand is empty. */
static tn_status write_backlog_and_unlock(tn_packer *packer) {
    tn_status status = begin_file(packer);
    for (size_t i = 0; status == TN_OK && i < packer->parked_count; i++)
        status = write_parked(packer, &packer->parked[i], &packer->piece);
    for (size_t i = 0; status == TN_OK && i < packer->backlog_count; i++)
        status = write_rows(packer, &packer->backlog[i]);
    packer->backlog_count = packer->parked_count = 0;
    pthread_mutex_unlock(&packer->outlet->lock);
    return status;
}

static tn_status await_turn(tn_packer *packer) {
    return packer->in_order ? tn_worker_await_turn(packer->in_order) : TN_OK;
}

static tn_status write_backlog(tn_packer *packer) {
    if (!packer->backlog_count && !packer->parked_count)
        return TN_OK;
    TN_TRY(await_turn(packer));
    TN_TRY(tn_lock_unless_cancelled(packer->piece.cx, &packer->outlet->lock));
    return write_backlog_and_unlock(packer);
}

/* The morsels of a sort that has spilled are far larger than a backlog. Unless their pieces go to
 * disk too, all workers but one stand idle. */
static tn_status park_backlog(tn_packer *packer) {
    const tn_worker *worker = packer->in_order;
    tn_spill *spill = packer->parking = worker->run->spill;
    if (!tn_spill_written(spill) || packer->parked_count + packer->backlog_count > TN_MOST_PARKED)
        return write_backlog(packer);
    for (size_t i = 0; i < packer->backlog_count; i++) {
        TN_TRY(tn_spill_write(spill, worker->index, tn_buffer_view(&packer->backlog[i]),
                              &packer->parked[packer->parked_count++]));
        recycle(&packer->backlog[i]);
    }
    packer->backlog_count = 0;
    return TN_OK;
}

/* The kernel lets one thread at a time write to a file. Encoding more is better than waiting. */
static tn_status offer_backlog(tn_packer *packer) {
    bool is_full = packer->backlog_count == packer->backlog_room;
    if (packer->in_order && !tn_worker_has_turn(packer->in_order))
        return is_full ? park_backlog(packer) : TN_OK;
    if (is_full)
        return write_backlog(packer);
    return pthread_mutex_trylock(&packer->outlet->lock) == 0 ? write_backlog_and_unlock(packer)
                                                             : TN_OK;
}

static tn_status finish_piece(tn_packer *packer) {
    if (packer->is_unsealed && packer->encoder->seal)
        TN_TRY(packer->encoder->seal(packer->encoder, &packer->piece));
    packer->is_unsealed = false;
    if (!packer->piece.size)
        return TN_OK;
    tn_buffer *finished = &packer->backlog[packer->backlog_count++];
    if (!packer->packing->writer->render)
        return pack(packer, &packer->piece, finished);
    swap(&packer->piece, finished);
    return TN_OK;
}

static tn_status encode(tn_packer *packer, const tn_batch *batch,
                        tn_status (*after_piece)(tn_packer *)) {
    for (size_t row = 0; row < batch->rows;) {
        packer->is_unsealed = true;
        TN_TRY(packer->encoder->encode(packer->encoder, batch, &row, &packer->piece));
        TN_TRY(tn_check(packer->piece.cx));
        if (row < batch->rows || packer->piece.size >= TN_PIECE_SIZE) {
            TN_TRY(finish_piece(packer));
            TN_TRY(after_piece(packer));
        }
    }
    return TN_OK;
}

tn_status tn_packer_flush(tn_packer *packer) {
    TN_TRY(finish_piece(packer));
    return write_backlog(packer);
}

tn_status tn_packer_add(tn_packer *packer, const tn_batch *batch) {
    if (!packer->packing->serial_encoder && !tn_batch_may_hold_giant(packer->piece.cx, batch))
        return encode(packer, batch, offer_backlog);
    TN_TRY(await_turn(packer));
    pthread_mutex_lock(&packer->packing->alone);
    tn_status status = encode(packer, batch, write_backlog);
    if (status == TN_OK)
        status = tn_packer_flush(packer);
    pthread_mutex_unlock(&packer->packing->alone);
    return status;
}

tn_status tn_packer_end_file(tn_packer *packer) {
    TN_TRY(tn_packer_flush(packer));
    TN_TRY(begin_file(packer));
    TN_TRY(write_edge(packer, packer->packing->writer->end, !packer->outlet->has_bytes));
    if (!is_zlib(packer))
        return TN_OK;
    tn_zlib_chain_end(&packer->outlet->zlib, &packer->piece);
    TN_TRY(tn_check(packer->piece.cx));
    return write_piece(packer, &packer->piece);
}
