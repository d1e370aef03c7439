/* Writes a zip archive as a stream: a member's sizes and CRC follow its data, in a data descriptor.
 * The zip libraries all seek back to patch a header, which a pipe or an upload does not allow. */
#include <libdeflate.h>
#include <zlib.h>

#include "io/codecs.h"
#include "io/zip.h"

enum {
    LOCAL_HEADER = 0x04034b50,
    DATA_DESCRIPTOR = 0x08074b50,
    DIRECTORY_ENTRY = 0x02014b50,
    ZIP64_END = 0x06064b50,
    ZIP64_LOCATOR = 0x07064b50,
    DIRECTORY_END = 0x06054b50,

    PLAIN_VERSION = 20,
    ZIP64_VERSION = 45,
    HAS_DESCRIPTOR = 1 << 3,
    HAS_UTF8_NAME = 1 << 11,
    FIRST_DATE = 1 << 5 | 1, /* 1980-01-01, so that equal rows make equal files */
    ZIP64_FIELD = 1,
};

struct tn_zip_deflater {
    tn_context *cx;
    z_stream zlib;
};

typedef struct {
    const char *name;
    uint64_t offset;
    tn_zip_piece data;
} written_member;

struct tn_zip_writer {
    tn_arena *arena;
    tn_zip_deflater *deflater; /* made at first use */
    written_member *members;
    size_t count;
    uint64_t position;
};

static void release_deflater(void *object) {
    tn_zip_deflater *deflater = object;
    deflateEnd(&deflater->zlib);
    tn_refund(deflater->cx, tn_codec_get(TN_CODEC_DEFLATE)->compress_memory);
}

tn_status tn_zip_deflater_new(tn_arena *arena, tn_zip_deflater **deflater) {
    enum { MEMORY_LEVEL = 8 };
    TN_NEW(*deflater, arena, 1);
    (*deflater)->cx = arena->cx;
    TN_TRY(tn_charge(arena->cx, tn_codec_get(TN_CODEC_DEFLATE)->compress_memory));
    TN_TRY(tn_arena_defer(arena, release_deflater, *deflater));
    if (deflateInit2(&(*deflater)->zlib, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return tn_fail(arena->cx, "out of memory: cannot start a compressor");
    return TN_OK;
}

tn_status tn_zip_deflate(tn_zip_deflater *deflater, tn_bytes plain, tn_buffer *out,
                         tn_zip_piece *piece) {
    enum { STEP = 64 * TN_KIB };
    z_stream *z = &deflater->zlib;
    const size_t start = out->size;
    deflateReset(z);
    z->next_in = (uint8_t *)plain.data;
    z->avail_in = (unsigned)plain.size;
    do {
        if (!(z->next_out = (uint8_t *)tn_buffer_room(out, STEP)))
            return TN_FAILED;
        z->avail_out = STEP;
        deflate(z, Z_SYNC_FLUSH);
        out->size += STEP - z->avail_out;
    } while (!z->avail_out);
    *piece =
        (tn_zip_piece){plain.size, out->size - start, libdeflate_crc32(0, plain.data, plain.size)};
    return TN_OK;
}

tn_status tn_zip_writer_new(tn_arena *arena, tn_zip_writer **writer) {
    TN_NEW(*writer, arena, 1);
    (*writer)->arena = tn_arena_child(arena);
    return (*writer)->arena ? TN_OK : TN_FAILED;
}

void tn_zip_count_piece(tn_zip_writer *writer, const tn_zip_piece *piece) {
    tn_zip_piece *data = &writer->members[writer->count - 1].data;
    data->checksum = (uint32_t)crc32_combine(data->checksum, piece->checksum, (z_off_t)piece->size);
    data->size += piece->size;
    data->stored_size += piece->stored_size;
    writer->position += piece->stored_size;
}

tn_status tn_zip_write(tn_zip_writer *writer, tn_bytes plain, tn_buffer *out) {
    if (!writer->deflater)
        TN_TRY(tn_zip_deflater_new(writer->arena, &writer->deflater));
    tn_zip_piece piece;
    TN_TRY(tn_zip_deflate(writer->deflater, plain, out, &piece));
    tn_zip_count_piece(writer, &piece);
    return TN_OK;
}

static void put_bytes(tn_zip_writer *writer, tn_buffer *out, const void *data, size_t size) {
    tn_buffer_append(out, data, size);
    writer->position += size;
}

/* A value that does not fit becomes all ones, which sends a reader to the Zip64 record. */
static void put(tn_zip_writer *writer, tn_buffer *out, size_t width, uint64_t value) {
    if (width < sizeof value && value >> (8 * width))
        value = UINT64_MAX;
    put_bytes(writer, out, &value, width);
}

/* The fields that a local header and a directory entry share. */
static void put_header(tn_zip_writer *writer, tn_buffer *out, const written_member *member,
                       unsigned version, size_t extra_size) {
    put(writer, out, 2, version);
    put(writer, out, 2, HAS_DESCRIPTOR | HAS_UTF8_NAME);
    put(writer, out, 2, Z_DEFLATED);
    put(writer, out, 2, 0);
    put(writer, out, 2, FIRST_DATE);
    put(writer, out, 4, member->data.checksum);
    put(writer, out, 4, member->data.stored_size);
    put(writer, out, 4, member->data.size);
    put(writer, out, 2, strlen(member->name));
    put(writer, out, 2, extra_size);
}

static void end_member(tn_zip_writer *writer, tn_buffer *out) {
    if (!writer->count)
        return;
    tn_zip_piece *data = &writer->members[writer->count - 1].data;
    put_bytes(writer, out, "\3\0", 2); /* an empty last block */
    data->stored_size += 2;
    const size_t width = tn_max(data->size, data->stored_size) >= UINT32_MAX ? 8 : 4;
    put(writer, out, 4, DATA_DESCRIPTOR);
    put(writer, out, 4, data->checksum);
    put(writer, out, width, data->stored_size);
    put(writer, out, width, data->size);
}

tn_status tn_zip_begin_member(tn_zip_writer *writer, const char *name, tn_buffer *out) {
    end_member(writer, out);
    const written_member member = {.name = tn_arena_copy(writer->arena, tn_bytes_of(name)),
                                   .offset = writer->position};
    if (!member.name)
        return TN_FAILED;
    TN_APPEND(writer->arena, writer->members, writer->count, member);
    put(writer, out, 4, LOCAL_HEADER);
    put_header(writer, out, &member, PLAIN_VERSION, 0);
    put_bytes(writer, out, name, strlen(name));
    return tn_check(out->cx);
}

static void put_entry(tn_zip_writer *writer, tn_buffer *out, const written_member *member) {
    const uint64_t values[] = {member->data.size, member->data.stored_size, member->offset};
    uint64_t large[TN_COUNT(values)];
    size_t count = 0;
    for (size_t i = 0; i < TN_COUNT(values); i++)
        if (values[i] >= UINT32_MAX)
            large[count++] = values[i];
    const size_t large_size = count * sizeof *large;
    const unsigned version = count ? ZIP64_VERSION : PLAIN_VERSION;
    put(writer, out, 4, DIRECTORY_ENTRY);
    put(writer, out, 2, version);
    put_header(writer, out, member, version, count ? 4 + large_size : 0);
    put(writer, out, 2, 0); /* the comment's size */
    put(writer, out, 8, 0); /* the disk, and attributes */
    put(writer, out, 4, member->offset);
    put_bytes(writer, out, member->name, strlen(member->name));
    if (!count)
        return;
    put(writer, out, 2, ZIP64_FIELD);
    put(writer, out, 2, large_size);
    put_bytes(writer, out, large, large_size);
}

tn_status tn_zip_finish(tn_zip_writer *writer, tn_buffer *out) {
    enum { ZIP64_END_SIZE = 44 };
    end_member(writer, out);
    const uint64_t start = writer->position;
    for (size_t i = 0; i < writer->count; i++)
        put_entry(writer, out, &writer->members[i]);
    const uint64_t end = writer->position;
    if (end >= UINT32_MAX || writer->count >= UINT16_MAX) {
        put(writer, out, 4, ZIP64_END);
        put(writer, out, 8, ZIP64_END_SIZE);
        put(writer, out, 2, ZIP64_VERSION);
        put(writer, out, 2, ZIP64_VERSION);
        put(writer, out, 8, 0); /* disks */
        put(writer, out, 8, writer->count);
        put(writer, out, 8, writer->count);
        put(writer, out, 8, end - start);
        put(writer, out, 8, start);
        put(writer, out, 4, ZIP64_LOCATOR);
        put(writer, out, 4, 0);
        put(writer, out, 8, end);
        put(writer, out, 4, 1);
    }
    put(writer, out, 4, DIRECTORY_END);
    put(writer, out, 4, 0); /* disks */
    put(writer, out, 2, writer->count);
    put(writer, out, 2, writer->count);
    put(writer, out, 4, end - start);
    put(writer, out, 4, start);
    put(writer, out, 2, 0); /* the comment's size */
    return tn_check(out->cx);
}
