/* The bytes of one member of a zip archive. tenon's own codecs decompress them. */
#include <libdeflate.h>

#include "io/codecs.h"
#include "io/filter.h"
#include "io/zip/directory.h"

#define INPUT_SIZE (128 * TN_KIB)

/* The libraries count in 32 bits, and a step cannot be cancelled. */
#define MOST_STEP (4 * TN_MIB)

typedef struct {
    tn_filter base;
    const char *name;
    tn_source *archive;
    tn_zip_member member;
    uint64_t offset, end; /* of the stored bytes that have not been read */
    const tn_codec *codec;
    tn_decoding decoding;
    char *input;
    uint64_t size; /* so far, like the checksum */
    uint32_t checksum;
    bool has_ended;
} member_reader;

static tn_status fail(const member_reader *r, const char *problem) {
    return tn_fail(r->decoding.heap.cx, "%s is corrupt: %s", r->name, problem);
}

static tn_status read_stored(member_reader *r, char *into, size_t size, size_t *got) {
    *got = tn_min(size, r->end - r->offset);
    TN_TRY(tn_source_read_at(r->archive, r->offset, into, *got));
    r->offset += *got;
    return TN_OK;
}

static tn_status check(const member_reader *r, tn_decoded result) {
    tn_context *cx = r->decoding.heap.cx;
    if (result == TN_DECODED_NO_MEMORY)
        return tn_fail(cx, "%s: its %s window does not fit in %s; raise --memory", r->name,
                       r->codec->name, tn_show_size(cx->memory).text);
    if (result != TN_DECODED_SOME && result != TN_DECODED_MEMBER)
        return fail(r, "its compressed data is damaged");
    return tn_check(cx);
}

static tn_status decompress(member_reader *r, char *into, size_t size, size_t *got) {
    tn_decoding *d = &r->decoding;
    if (!d->in.size) {
        d->in.data = r->input;
        TN_TRY(read_stored(r, r->input, INPUT_SIZE, &d->in.size));
    }
    const size_t offered = d->in.size;
    d->out = into;
    d->out_size = size;
    const tn_decoded result = r->codec->step(d);
    TN_TRY(check(r, result));
    r->base.codec_memory = d->heap.most_held;
    *got = (size_t)(d->out - into);
    r->has_ended = result == TN_DECODED_MEMBER;
    if (!r->has_ended && !*got && d->in.size == offered)
        return fail(r, "its compressed data is cut short");
    return TN_OK;
}

static tn_status step(member_reader *r, char *into, size_t size, size_t *got) {
    if (r->codec) {
        TN_TRY(decompress(r, into, size, got));
    } else {
        TN_TRY(read_stored(r, into, size, got));
        r->has_ended = r->offset == r->end;
    }
    r->size += *got;
    r->checksum = libdeflate_crc32(r->checksum, into, *got);
    if (r->has_ended ? r->size != r->member.size : r->size > r->member.size)
        return fail(r, "its size is not the one in the zip directory");
    if (r->has_ended && r->checksum != r->member.checksum)
        return fail(r, "its checksum is wrong");
    if (r->has_ended)
        tn_arena_release(r->decoding.arena);
    return TN_OK;
}

static tn_status pull(tn_filter *filter, char *into, size_t size, size_t *got) {
    member_reader *r = TN_OWNER(filter, member_reader, base);
    size_t more;
    for (*got = 0; *got < size && !r->has_ended; *got += more)
        TN_TRY(step(r, into + *got, tn_min(size - *got, MOST_STEP), &more));
    /* A caller that knows the size may never ask for more, so the end is checked now. */
    for (char spare; r->size == r->member.size && !r->has_ended;)
        TN_TRY(step(r, &spare, 1, &more));
    return TN_OK;
}

tn_status tn_zip_open_member(tn_arena *arena, tn_source *archive, const tn_zip_member *member,
                             tn_source **source) {
    member_reader *r;
    TN_NEW(r, arena, 1);
    *r = (member_reader){.base = {.pull = pull, .codec = "zip"},
                         .name =
                             tn_arena_printf(arena, "%s/%s", tn_source_name(archive), member->name),
                         .archive = archive,
                         .member = *member,
                         .decoding = {.arena = tn_arena_child(arena), .heap.cx = arena->cx}};
    TN_TRY(tn_check(arena->cx));
    if (member->index) /* a cluster's task has only the offset */
        TN_TRY(tn_zip_locate(arena->cx, archive, &r->member));
    r->offset = r->member.data_offset;
    r->end = r->offset + member->stored_size;
    if (member->method != TN_ZIP_STORED && member->stored_size) {
        r->codec = tn_codec_get(member->method == TN_ZIP_BZIP2 ? TN_CODEC_BZIP2 : TN_CODEC_DEFLATE);
        if (!(r->input =
                  tn_arena_alloc(r->decoding.arena, tn_min(member->stored_size, INPUT_SIZE))))
            return TN_FAILED;
        TN_TRY(r->codec->open(&r->decoding));
        TN_TRY(check(r, r->codec->begin(&r->decoding)));
    }
    TN_TRY(tn_source_new(arena, r->name, source));
    return tn_source_wrap(arena, &r->base, source);
}
