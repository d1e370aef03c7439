#include "cluster/frame.h"

#include <endian.h>
#include <libdeflate.h>

enum { VERSION_AT = 2, KIND_AT = 3, SIZE_AT = 4, CHECKSUM_AT = 8 };

static const char magic[2] = {(char)0xF7, 'T'};

static uint32_t add_to_checksum(uint32_t checksum, tn_bytes bytes) {
    return bytes.size ? libdeflate_crc32(checksum, bytes.data, bytes.size) : checksum;
}

tn_frame_head tn_frame_head_for(tn_frame_kind kind, tn_bytes fields, tn_bytes rest) {
    tn_frame_head head = {{magic[0], magic[1], TN_PROTOCOL_VERSION, (char)kind}};
    uint32_t size = htobe32((uint32_t)(fields.size + rest.size));
    memcpy(head.bytes + SIZE_AT, &size, sizeof size);
    uint32_t checksum = add_to_checksum(0, (tn_bytes){head.bytes, CHECKSUM_AT});
    checksum = htobe32(add_to_checksum(add_to_checksum(checksum, fields), rest));
    memcpy(head.bytes + CHECKSUM_AT, &checksum, sizeof checksum);
    return head;
}

static tn_status refuse_damaged(tn_context *cx, const char *name) {
    return tn_fail(tn_blame_system(cx), "a frame from %s is damaged", name);
}

tn_status tn_frame_receive(tn_context *cx, const char *name, tn_frame_read *read, void *owner,
                           tn_frame_kind *kind, tn_buffer *payload) {
    tn_frame_head head;
    uint32_t size;
    TN_TRY(read(owner, head.bytes, sizeof head.bytes));
    memcpy(&size, head.bytes + SIZE_AT, sizeof size);
    size = be32toh(size);
    if (memcmp(head.bytes, magic, sizeof magic) != 0 || size > TN_LARGEST_FRAME)
        return refuse_damaged(cx, name);
    if (head.bytes[VERSION_AT] != TN_PROTOCOL_VERSION)
        return tn_fail(cx,
                       "%s speaks version %d of the task protocol, and tenon version %d; take both "
                       "from one release",
                       name, (uint8_t)head.bytes[VERSION_AT], TN_PROTOCOL_VERSION);

    payload->size = 0;
    char *room = tn_buffer_room(payload, size);
    if (!room)
        return tn_fail(cx, "a frame from %s does not fit in --memory", name);
    TN_TRY(read(owner, room, size));
    payload->size = size;
    *kind = (uint8_t)head.bytes[KIND_AT];
    tn_frame_head expected = tn_frame_head_for(*kind, tn_buffer_view(payload), TN_NOTHING);
    return memcmp(&head, &expected, sizeof head) == 0 ? TN_OK : refuse_damaged(cx, name);
}
