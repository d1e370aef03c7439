/* A remote file that is open. Its ranges come through the cache, and this file decides what to ask
 * for: a read-ahead window that grows with what has been read, or for a columnar file only what its
 * reader announces. A server without ranges is read once, through a pipe. */
#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/machine.h"
#include "base/threads.h"
#include "io/remote/store.h"

#define LEAST_REQUEST (64 * TN_KIB)
#define SMALL_FILE (256 * TN_KIB) /* is fetched whole */
#define LEAST_SCAN (256 * TN_KIB) /* reading this much starts the read-ahead */
#define LEAST_STEP TN_MIB
#define MOST_ANNOUNCED (32 * TN_MIB)
enum { MOST_STEPS_AHEAD = 8 };

typedef struct {
    tn_input_file input;
    tn_cached_object object;
    const tn_remote_files *mount;
    const char *path;
    _Atomic uint64_t scanned, last_end;
    _Atomic bool is_columnar;
} remote_file;

static tn_status download(tn_cached_object *object, tn_arena *scratch, tn_download *range) {
    const remote_file *self = TN_OWNER(object, remote_file, object);
    return self->mount->store->download(self->mount->remote, scratch, self->path, range);
}

static tn_status copy_bytes(tn_download *range, tn_bytes bytes) {
    range->owner = mempcpy(range->owner, bytes.data, bytes.size);
    return TN_OK;
}

static tn_status download_now(remote_file *self, tn_download *range) {
    tn_arena scratch;
    tn_arena_init(&scratch, self->object.cx);
    const tn_status status = download(&self->object, &scratch, range);
    tn_arena_release(&scratch);
    return status;
}

/* ---- Ranges ---- */

static void request_around(remote_file *self, uint64_t offset, size_t size) {
    tn_remote *remote = self->mount->remote;
    const uint64_t end = offset + size, file_size = self->input.size;
    const bool follows_last = atomic_exchange(&self->last_end, end) == offset;
    const bool is_scan = !self->is_columnar && (follows_last || size >= LEAST_REQUEST);
    const uint64_t scanned = is_scan ? atomic_fetch_add(&self->scanned, size) + size : 0;
    if (scanned >= LEAST_SCAN) {
        const size_t window = tn_min(remote->width, MOST_STEPS_AHEAD) * TN_LARGEST_EXTENT;
        tn_range_cache_request(&remote->cache, &self->object, offset,
                               end + tn_min(2 * scanned, window), tn_max(scanned, LEAST_STEP));
        return;
    }
    /* A footer is read from its end backwards. */
    offset = tn_min(offset, file_size - tn_min(file_size, LEAST_REQUEST));
    tn_range_cache_request(&remote->cache, &self->object, offset, end,
                           tn_max(end - offset, LEAST_REQUEST));
}

static tn_status read_range(tn_input_file *input, uint64_t offset, void *into, size_t size,
                            size_t *got) {
    remote_file *self = TN_OWNER(input, remote_file, input);
    *got = size = tn_min(size, input->size - tn_min(offset, input->size));
    if (!size)
        return TN_OK;
    request_around(self, offset, size);
    for (size_t done = 0, step; done < size; done += step) {
        char *rest = (char *)into + done;
        TN_TRY(tn_range_cache_read(&self->mount->remote->cache, &self->object, offset + done, rest,
                                   size - done, &step));
        if (!step)
            return download_now(self, &(tn_download){offset + done, offset + size,
                                                     self->object.version, copy_bytes, rest});
    }
    if (!offset && size >= 4 && size < LEAST_SCAN)
        self->is_columnar = memcmp(into, "PAR1", 4) == 0 || memcmp(into, "ORC", 3) == 0 ||
                            memcmp(into, "ARRO", 4) == 0;
    return TN_OK;
}

static void announce(tn_input_file *input, uint64_t offset, uint64_t size) {
    remote_file *self = TN_OWNER(input, remote_file, input);
    size = tn_min(size, MOST_ANNOUNCED);
    const size_t steps = size / TN_LARGEST_EXTENT + 1;
    tn_range_cache_request(&self->mount->remote->cache, &self->object, offset, offset + size,
                           tn_max((size + steps - 1) / steps, LEAST_REQUEST));
}

static void close_file(void *object) {
    remote_file *self = object;
    tn_range_cache_leave(&self->mount->remote->cache, &self->object);
}

/* ---- Streams ---- */

typedef struct {
    tn_input_file input;
    remote_file *file;
    tn_context cx; /* the downloading thread's */
    pthread_t thread;
    bool is_joined;
    tn_file from, to;
} remote_stream;

static tn_status write_bytes(tn_download *range, tn_bytes bytes) {
    return tn_file_write(range->owner, bytes.data, bytes.size);
}

static void *fill_pipe(void *argument) {
    remote_stream *self = argument;
    tn_arena scratch;
    tn_arena_init(&scratch, &self->cx);
    tn_download all = {.end = TN_UNKNOWN_SIZE, .take = write_bytes, .owner = &self->to};
    (void)download(&self->file->object, &scratch, &all);
    tn_arena_release(&scratch);
    tn_file_release(&self->to);
    return NULL;
}

static void join(remote_stream *self) {
    if (!self->is_joined)
        pthread_join(self->thread, NULL);
    self->is_joined = true;
}

static tn_status read_stream(tn_input_file *input, uint64_t offset, void *into, size_t size,
                             size_t *got) {
    (void)offset;
    remote_stream *self = TN_OWNER(input, remote_stream, input);
    TN_TRY(tn_file_read(&self->from, into, size, got));
    if (*got == size)
        return TN_OK;
    join(self);
    return tn_check(&self->cx) == TN_OK
               ? TN_OK
               : tn_fail(self->from.cx, "%s", tn_context_message(&self->cx));
}

static void close_stream(void *object) {
    remote_stream *self = object;
    tn_context_cancel(&self->cx);
    join(self);
    tn_file_release(&self->from);
    tn_context_release(&self->cx);
}

static tn_status open_stream(tn_arena *arena, remote_file *file, tn_input_file **input) {
    remote_stream *self;
    int ends[2];
    TN_NEW(self, arena, 1);
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return tn_fail_errno(arena->cx, "read", file->path);
    self->input = (tn_input_file){.read = read_stream, .size = TN_UNKNOWN_SIZE};
    self->file = file;
    self->from = (tn_file){.cx = arena->cx, .name = file->path, .fd = ends[0]};
    self->to = (tn_file){.cx = &self->cx, .name = file->path, .fd = ends[1]};
    tn_context_init(&self->cx, TN_MIB);
    if ((errno = tn_thread_start(&self->thread, fill_pipe, self)) != 0) {
        const tn_status status = tn_fail_errno(arena->cx, "read", file->path);
        close(ends[0]);
        close(ends[1]);
        return status;
    }
    *input = &self->input;
    return tn_arena_defer(arena, close_stream, self);
}

/* ---- Opening ---- */

static tn_status start_ranges(remote_file *self, tn_arena *arena) {
    tn_remote *remote = self->mount->remote;
    const tn_object_version *version = &self->object.version;
    self->input = (tn_input_file){.read = read_range, .size = version->size, .announce = announce};
    self->object.key =
        XXH3_64bits_withSeed(self->path, strlen(self->path), version->tag + version->size);
    TN_TRY(tn_range_cache_start(&remote->cache, arena->cx, tn_machine_temp_dir(remote->temp_dir),
                                remote->width));
    return tn_arena_defer(arena, close_file, self);
}

/* The request that learns the version also brings the first bytes. */
static tn_status open_first(remote_file *self, tn_arena *arena, void *room, size_t size) {
    tn_download head = {.end = size, .take = copy_bytes, .owner = room};
    TN_TRY(download_now(self, &head));
    self->object.version = head.version;
    if (!head.version.has_ranges)
        return TN_OK;
    TN_TRY(start_ranges(self, arena));
    return head.offset ? tn_range_cache_put(&self->mount->remote->cache, &self->object,
                                            (tn_bytes){room, head.offset})
                       : TN_OK;
}

tn_status tn_remote_open(tn_file_system *files, tn_arena *arena, const char *path, uint64_t size,
                         tn_file_version *version, tn_input_file **file) {
    remote_file *self;
    TN_NEW(self, arena, 1);
    self->object = (tn_cached_object){.cx = arena->cx, .download = download};
    self->mount = TN_OWNER(files, tn_remote_files, files);
    self->path = path;
    *file = &self->input;
    if (version->is_known) {
        self->object.version = (tn_object_version){true, true, version->size, version->ends_hash};
        return start_ranges(self, arena);
    }
    const size_t first = size <= SMALL_FILE ? tn_max(size, 1) : LEAST_REQUEST;
    char *room = tn_alloc_unzeroed(arena->cx, first);
    const tn_status status = room ? open_first(self, arena, room, first) : TN_FAILED;
    tn_free(arena->cx, room, first);
    TN_TRY(status);
    const tn_object_version *seen = &self->object.version;
    if (size != TN_UNKNOWN_SIZE && size != seen->size)
        return tn_fail_changed(arena->cx, path);
    if (!seen->has_ranges && size == TN_UNKNOWN_SIZE)
        return open_stream(arena, self, file);
    *version = (tn_file_version){.is_known = true, .size = seen->size, .ends_hash = seen->tag};
    self->object.version.has_ranges = true; /* some servers answer 200 if the range is the whole */
    return self->input.read ? TN_OK : start_ranges(self, arena);
}
