#include "api/lines.h"

#include "engine/sort/stored.h"

static tn_status put_line(const tn_value *key, const tn_value *value, tn_buffer *piece) {
    char *start = tn_buffer_room(piece, (size_t)key->size + value->size + 2);
    if (!start)
        return TN_FAILED;
    char *end = tn_copy_exact(start, tn_value_bytes(key));
    if (key->kind != TN_NULL && value->kind != TN_NULL)
        *end++ = '\t';
    end = tn_copy_exact(end, tn_value_bytes(value));
    *end++ = '\n';
    piece->size += (size_t)(end - start);
    return TN_OK;
}

static tn_status encode(tn_encoder *encoder, const tn_batch *batch, size_t *row, tn_buffer *piece) {
    (void)encoder;
    do
        TN_TRY(put_line(&batch->columns[0][*row], &batch->columns[1][*row], piece));
    while (++*row < batch->rows && piece->size < TN_PIECE_SIZE);
    return TN_OK;
}

static tn_status open_encoder(tn_writer *writer, tn_arena *arena, tn_encoder **encoder) {
    (void)writer;
    TN_NEW(*encoder, arena, 1);
    (*encoder)->encode = encode;
    return TN_OK;
}

tn_writer tn_lines_writer(void) {
    return (tn_writer){.open_encoder = open_encoder};
}
