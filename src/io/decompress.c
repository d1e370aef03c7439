/* Drives a codec over a source: member after member, until the input ends between two of them. */
#include "base/text.h"
#include "io/codecs.h"
#include "io/filter.h"

#define INPUT_SIZE (32 * TN_KIB)

/* The libraries count in 32 bits, and a step cannot be cancelled. */
#define MOST_STEP (4 * TN_MIB)

typedef struct {
    tn_filter base;
    const tn_codec *codec;
    tn_source *input;
    tn_decoding decoding;
    bool is_in_member;
    char buffer[INPUT_SIZE];
} decompressor;

static tn_status fail(const decompressor *d, const char *problem) {
    uint64_t offset = tn_source_position(d->input) - d->decoding.in.size;
    return tn_fail(d->decoding.arena->cx, "%s, near byte %s: the %s data %s",
                   tn_source_name(d->input), tn_show_count(offset).text, d->codec->name, problem);
}

static tn_status check(const decompressor *d, tn_decoded result) {
    tn_context *cx = d->decoding.arena->cx;
    switch (result) {
    case TN_DECODED_CORRUPT: return fail(d, "is corrupt");
    case TN_DECODED_BAD_CHECKSUM: return fail(d, "is corrupt: its checksum is wrong");
    case TN_DECODED_NO_MEMORY:
        return tn_fail(cx, "%s: its %s window does not fit in %s; raise --memory",
                       tn_source_name(d->input), d->codec->name, tn_show_size(cx->memory).text);
    default: return tn_check(cx);
    }
}

/* Leaves no input only at the end of the file. */
static tn_status refill(decompressor *d) {
    if (d->decoding.in.size)
        return TN_OK;
    d->decoding.in.data = d->buffer;
    return tn_source_read(d->input, d->buffer, sizeof d->buffer, &d->decoding.in.size);
}

static tn_status begin_member(decompressor *d) {
    tn_bytes *in = &d->decoding.in;
    for (;; *in = tn_bytes_after(*in, 1)) {
        TN_TRY(refill(d));
        if (!in->size) {
            tn_arena_release(d->decoding.arena); /* the next file may need the window's memory */
            return TN_OK;
        }
        if (in->data[0] || !(d->codec->traits & TN_PADDED))
            break;
    }
    d->is_in_member = true;
    return check(d, d->codec->begin(&d->decoding));
}

static tn_status step(decompressor *d, char *into, size_t size, size_t *got) {
    tn_decoding *decoding = &d->decoding;
    TN_TRY(refill(d));
    size_t offered = decoding->in.size;
    decoding->out = into;
    decoding->out_size = tn_min(size, MOST_STEP);
    tn_decoded result = d->codec->step(decoding);
    TN_TRY(check(d, result));
    d->base.codec_memory = decoding->heap.most_held;
    *got = (size_t)(decoding->out - into);
    d->is_in_member = result != TN_DECODED_MEMBER;
    if (d->is_in_member && !*got && decoding->in.size == offered)
        return fail(d, offered ? "is corrupt" : "is cut short");
    return TN_OK;
}

static tn_status pull(tn_filter *filter, char *into, size_t size, size_t *got) {
    decompressor *d = TN_OWNER(filter, decompressor, base);
    for (*got = 0; *got < size;) {
        if (!d->is_in_member)
            TN_TRY(begin_member(d));
        if (!d->is_in_member)
            break;
        size_t more;
        TN_TRY(step(d, into + *got, size - *got, &more));
        *got += more;
    }
    return TN_OK;
}

/* Of the size of one of Hadoop's blocks, which is far below 128 MB. */
enum { FIRST_BYTE_LIMIT = 8 };

/* Files that use Snappy or LZ4 within are often named after them too. */
static bool is_container(tn_bytes start) {
    static const char *const magics[] = {"PAR1", "ORC", "SEQ", "Obj\1", "\xff\x06", "\x82SNAPPY"};
    for (size_t i = 0; i < TN_COUNT(magics); i++)
        if (tn_bytes_start_with(start, tn_bytes_of(magics[i])))
            return true;
    return tn_bytes_start_with(start, tn_bytes_of("\x02\x21\x4c\x18")); /* LZ4's legacy frame */
}

tn_status tn_source_decompress(tn_arena *arena, tn_source **source) {
    const char *name = tn_source_name(*source);
    tn_bytes start;
    TN_TRY(tn_source_peek(*source, TN_CODEC_MAGIC_SIZE, &start));
    const tn_codec *codec = tn_codec_of_magic(start), *named = tn_codec_of_path(name);
    if (named && named->traits & TN_HADOOP_BLOCKS && start.size &&
        (!codec || codec->traits & TN_HADOOP_BLOCKS)) {
        if (is_container(start))
            return TN_OK;
        codec = (uint8_t)*start.data < FIRST_BYTE_LIMIT ? named : NULL;
    }
    if (!codec && named && start.size && named->traits & TN_DETECTED_BY_SUFFIX)
        codec = named;
    if (!codec && named && start.size)
        return tn_fail(arena->cx,
                       "%s is not %s data: it starts with %s; if it is not compressed, rename it",
                       name, named->name, tn_show(start).text);
    if (!codec)
        return TN_OK;

    decompressor *d;
    TN_NEW(d, arena, 1);
    d->base = (tn_filter){.pull = pull, .codec = codec->name};
    d->codec = codec;
    d->input = *source;
    d->decoding.heap.cx = arena->cx;
    d->decoding.arena = tn_arena_child(arena);
    if (!d->decoding.arena)
        return TN_FAILED;
    TN_TRY(codec->open(&d->decoding));
    return tn_source_wrap(arena, &d->base, source);
}
