/* A guess follows the next marker. A walk steps from block to block by their sizes, and reads only
 * their heads and markers. */
#include "format/avro/cutter.h"

#include "format/avro/wire.h"

#define SEARCH_SIZE (256 * TN_KIB)

enum { LARGEST_HEAD = 20 };

typedef struct {
    tn_cutter base;
    tn_source *source;
    const char *marker;
    tn_avro_container *container;
} avro_cutter;

static tn_status guess(tn_cutter *cutter, tn_buffer *text, uint64_t *offset) {
    const avro_cutter *self = TN_OWNER(cutter, avro_cutter, base);
    for (;; *offset += SEARCH_SIZE) {
        text->size = 0;
        TN_TRY(tn_source_append_at(self->source, *offset, SEARCH_SIZE + TN_AVRO_MARKER_SIZE, text));
        const char *found = memmem(text->data, text->size, self->marker, TN_AVRO_MARKER_SIZE);
        if (found || text->size <= SEARCH_SIZE) {
            *offset += found ? (size_t)(found - text->data) + TN_AVRO_MARKER_SIZE : text->size;
            return TN_OK;
        }
    }
}

static tn_status walk(tn_cutter *cutter, tn_buffer *text, tn_position *place, uint64_t limit) {
    const avro_cutter *self = TN_OWNER(cutter, avro_cutter, base);
    for (tn_position next = *place; next.offset <= limit;) {
        text->size = 0;
        TN_TRY(tn_source_append_at(self->source, next.offset - TN_AVRO_MARKER_SIZE,
                                   TN_AVRO_MARKER_SIZE + LARGEST_HEAD, text));
        if (!tn_bytes_start_with(tn_buffer_view(text),
                                 (tn_bytes){self->marker, TN_AVRO_MARKER_SIZE}))
            break;
        *place = next;
        tn_avro_in in;
        int64_t records, size;
        tn_avro_in_start(&in, text->data + TN_AVRO_MARKER_SIZE, text->data + text->size);
        if (!tn_avro_take_long(&in, &records) || !tn_avro_take_long(&in, &size) || records < 0 ||
            size < 0)
            break;
        next.offset += (uint64_t)(in.at - text->data) + (uint64_t)size;
        next.line += (uint64_t)records;
    }
    return TN_OK;
}

static void resume(tn_cutter *cutter, uint64_t record) {
    tn_avro_container_resume(TN_OWNER(cutter, avro_cutter, base)->container, record);
}

tn_status tn_avro_cutter_new(tn_arena *arena, tn_source *source, const tn_avro_header *header,
                             tn_avro_container *container, tn_cutter **cutter) {
    avro_cutter *self;
    TN_NEW(self, arena, 1);
    *self = (avro_cutter){
        {{tn_source_position(source), 1}, guess, walk, resume}, source, header->marker, container};
    *cutter = &self->base;
    return TN_OK;
}
