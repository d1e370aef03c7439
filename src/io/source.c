#include "io/source.h"

#include "base/local_files.h"
#include "io/checked_copy.h"
#include "io/filter.h"
#include "io/foreign.h"
#include "io/remote.h"

struct tn_source {
    tn_context *cx;
    const char *name;
    tn_filter *filter; /* or else the bytes are the file's */
    tn_input_file *file;
    uint64_t size;
    _Atomic uint64_t *progress;

    uint64_t position;
    tn_buffer ahead; /* bytes that were peeked at; those from `used` on are at `position` */
    size_t used;
    bool has_ended; /* a terminal would wait for more if it were asked again */
};

tn_status tn_source_new(tn_arena *arena, const char *name, tn_source **source) {
    TN_NEW(*source, arena, 1);
    **source = (tn_source){
        .cx = arena->cx, .name = tn_arena_copy(arena, tn_bytes_of(name)), .size = TN_UNKNOWN_SIZE};
    return (*source)->name ? tn_buffer_init_in(&(*source)->ahead, arena) : TN_FAILED;
}

static void start_reading(tn_source *source, _Atomic uint64_t *progress) {
    source->progress = progress;
    source->size = source->file->size;
}

tn_status tn_source_open_fd(tn_arena *arena, int fd, const char *name, _Atomic uint64_t *progress,
                            tn_source **source) {
    TN_TRY(tn_source_new(arena, name, source));
    TN_TRY(tn_local_file_borrow(arena, fd, (*source)->name, &(*source)->file));
    start_reading(*source, progress);
    return tn_source_decompress(arena, source);
}

tn_status tn_source_open(tn_arena *arena, const char *path, _Atomic uint64_t *progress,
                         tn_source **source) {
    TN_TRY(tn_source_open_listed(arena, path, TN_UNKNOWN_SIZE, &(tn_file_version){0}, progress,
                                 source));
    return tn_source_refuse_columnar(arena->cx, *source);
}

tn_status tn_source_open_stored(tn_arena *arena, const char *path, uint64_t size,
                                tn_file_version *version, _Atomic uint64_t *progress,
                                tn_source **source) {
    tn_file_system *files = tn_file_system_of(arena->cx, path);
    TN_TRY(tn_source_new(arena, path, source));
    TN_TRY(files->open(files, arena, (*source)->name, size, version, &(*source)->file));
    (*source)->name = tn_input_name((*source)->name);
    if (tn_path_is_remote(arena->cx, path) &&
        !((*source)->name = tn_arena_copy(arena, tn_path_without_query(path))))
        return TN_FAILED;
    start_reading(*source, progress);
    return TN_OK;
}

tn_status tn_source_open_listed(tn_arena *arena, const char *path, uint64_t size,
                                tn_file_version *version, _Atomic uint64_t *progress,
                                tn_source **source) {
    TN_TRY(tn_source_open_stored(arena, path, size, version, progress, source));
    TN_TRY(tn_source_decompress(arena, source));
    return tn_source_refuse_foreign(arena->cx, *source);
}

tn_status tn_source_wrap(tn_arena *arena, tn_filter *filter, tn_source **source) {
    TN_TRY(tn_source_new(arena, (*source)->name, source));
    (*source)->filter = filter;
    return TN_OK;
}

static tn_status read_next(void *source, uint64_t offset, char *into, size_t size, size_t *got) {
    (void)offset;
    return tn_source_read(source, into, size, got);
}

static tn_status fill_copy(tn_arena *arena, tn_source *from, tn_file *file, const char *temp_dir,
                           tn_source *copy) {
    uint64_t checksum;
    TN_TRY(tn_checked_copy_fill(file, read_next, from, &checksum));
    tn_buffer_release(&from->ahead);
    from->used = 0;
    TN_TRY(tn_checked_copy_verify(file, checksum, temp_dir));
    copy->size = from->position;
    return tn_local_file_borrow(arena, file->fd, file->name, &copy->file);
}

tn_status tn_source_make_seekable(tn_arena *arena, const char *temp_dir, tn_source **source) {
    tn_source *from = *source;
    if (from->size != TN_UNKNOWN_SIZE)
        return TN_OK;
    TN_TRY(tn_source_new(arena, from->name, source));
    tn_source *copy = *source;
    tn_file file;
    TN_TRY(tn_file_open_temporary(&file, arena->cx, temp_dir));
    const tn_status status = fill_copy(arena, from, &file, temp_dir, copy);
    tn_file_release(&file);
    TN_TRY(status);
    tn_source_narrow(copy, 0, copy->size);
    return TN_OK;
}

const char *tn_source_name(const tn_source *source) {
    return source->name;
}

const char *tn_source_codec(const tn_source *source) {
    return source->filter ? source->filter->codec : NULL;
}

size_t tn_source_codec_memory(const tn_source *source) {
    return source->filter ? source->filter->codec_memory : 0;
}

uint64_t tn_source_size(const tn_source *source) {
    return source->size;
}

uint64_t tn_source_position(const tn_source *source) {
    return source->position;
}

static void report(tn_source *source, size_t size) {
    if (source->progress)
        atomic_fetch_add_explicit(source->progress, size, memory_order_relaxed);
}

static tn_status read_range(tn_source *source, uint64_t offset, void *into, size_t size) {
    size_t got;
    TN_TRY(source->file->read(source->file, offset, into, size, &got));
    return got == size ? TN_OK : tn_fail_changed(source->cx, source->name);
}

static tn_bytes unused(const tn_source *source) {
    return tn_bytes_after(tn_buffer_view(&source->ahead), source->used);
}

/* Reads the bytes that follow those already peeked at. */
static tn_status pull(tn_source *source, char *into, size_t size, size_t *got) {
    *got = 0;
    if (source->has_ended || !size)
        return TN_OK;
    uint64_t offset = source->position + unused(source).size;
    if (source->filter) {
        TN_TRY(source->filter->pull(source->filter, into, size, got));
    } else if (source->size == TN_UNKNOWN_SIZE) {
        TN_TRY(source->file->read(source->file, offset, into, size, got));
    } else {
        *got = tn_min(size, source->size - offset);
        TN_TRY(read_range(source, offset, into, *got));
    }
    source->has_ended = *got < size;
    return TN_OK;
}

tn_status tn_source_peek(tn_source *source, size_t size, tn_bytes *bytes) {
    tn_buffer *ahead = &source->ahead;
    tn_bytes have = unused(source);
    if (have.size < size && !source->has_ended) {
        if (source->used)
            memmove(ahead->data, have.data, have.size);
        ahead->size = have.size;
        source->used = 0;
        char *room = tn_buffer_room(ahead, size - have.size);
        size_t got;
        if (!room)
            return TN_FAILED;
        TN_TRY(pull(source, room, size - have.size, &got));
        ahead->size += got;
    }
    *bytes = unused(source);
    bytes->size = tn_min(bytes->size, size);
    return TN_OK;
}

void tn_source_skip(tn_source *source, size_t size) {
    source->used += size;
    source->position += size;
    report(source, size);
}

tn_status tn_source_skip_bom(tn_source *source) {
    tn_bytes bom = tn_bytes_of("\xef\xbb\xbf"), start;
    TN_TRY(tn_source_peek(source, bom.size, &start));
    if (tn_bytes_equal(start, bom))
        tn_source_skip(source, bom.size);
    return TN_OK;
}

tn_status tn_source_read(tn_source *source, void *into, size_t size, size_t *got) {
    tn_bytes have = unused(source);
    size_t copied = tn_min(have.size, size), pulled;
    memcpy(into, have.data, copied);
    tn_source_skip(source, copied);
    TN_TRY(pull(source, (char *)into + copied, size - copied, &pulled));
    source->position += pulled;
    report(source, pulled);
    *got = copied + pulled;
    return TN_OK;
}

tn_status tn_source_read_at(tn_source *source, uint64_t offset, void *into, size_t size) {
    report(source, size);
    return read_range(source, offset, into, size);
}

tn_status tn_source_append_at(tn_source *source, uint64_t offset, size_t size, tn_buffer *out) {
    size = tn_min(size, source->size - tn_min(offset, source->size));
    char *room = tn_buffer_room(out, size);
    if (!room)
        return TN_FAILED;
    out->size += size;
    return read_range(source, offset, room, size);
}

void tn_source_announce(tn_source *source, uint64_t offset, uint64_t size) {
    if (source->file && source->file->announce && offset < source->size)
        source->file->announce(source->file, offset, size);
}

void tn_source_narrow(tn_source *source, uint64_t start, uint64_t end) {
    source->position = start;
    source->size = end;
    source->ahead.size = source->used = 0;
    source->has_ended = false;
}
