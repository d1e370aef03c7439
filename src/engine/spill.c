#include "engine/spill.h"

#include "base/checksum.h"
#include "base/meter.h"
#include "base/os.h"
#include "base/threads.h"

/* The kernel lets one thread at a time write to a file, so there are a few. An address is a file's
 * number and an offset, which is a multiple of a disk block so that an extent can be discarded. */
enum { FILES = 8, BLOCK = 4096 };

/* Once a file is large, writes are gathered into whole, aligned chunks. The kernel caches those in
 * large folios, at a third of the cost of the odd sizes that pages of rows have. */
enum { CHUNK = TN_SPILL_MEMORY / FILES, LARGE_FILE = 8 * CHUNK };

typedef struct {
    pthread_mutex_t lock;
    tn_file file;
    char *chunk; /* has the bytes from `stored` to `end`, each at its offset modulo CHUNK */
    _Atomic uint64_t stored; /* read without the lock */
    uint64_t end;
} scratch_file;

struct tn_spill {
    tn_context *cx;
    const char *folder;
    scratch_file files[FILES];
    _Atomic uint64_t written;
};

static void *close_file(void *file) {
    tn_file_release(file);
    return NULL;
}

/* The kernel takes 50 ms to drop each gigabyte from its cache, so large files close side by side.
 */
static void release(void *self) {
    tn_spill *spill = self;
    pthread_t closers[FILES];
    size_t started = 0;
    for (scratch_file *scratch = spill->files; scratch < spill->files + FILES; scratch++) {
        if (scratch->end > 16 * TN_MIB &&
            tn_thread_start(&closers[started], close_file, &scratch->file) == 0)
            started++;
        else
            close_file(&scratch->file);
        tn_free(spill->cx, scratch->chunk, CHUNK);
    }
    while (started)
        pthread_join(closers[--started], NULL);
}

tn_status tn_spill_new(tn_arena *arena, const char *folder, tn_spill **made) {
    tn_spill *spill;
    TN_NEW(spill, arena, 1);
    *spill = (tn_spill){.cx = arena->cx, .folder = folder};
    for (scratch_file *scratch = spill->files; scratch < spill->files + FILES; scratch++)
        *scratch = (scratch_file){.lock = PTHREAD_MUTEX_INITIALIZER, .file.fd = -1};
    *made = spill;
    return tn_arena_defer(arena, release, spill);
}

/* REQUIRES: the lock is held. */
static tn_status append(const tn_spill *spill, scratch_file *scratch, tn_bytes bytes) {
    if (scratch->file.fd < 0)
        TN_TRY(tn_file_open_temporary(&scratch->file, spill->cx, spill->folder));
    if (scratch->end < LARGE_FILE) {
        TN_TRY(tn_file_write_at(&scratch->file, scratch->end, bytes.data, bytes.size));
        scratch->stored = scratch->end += tn_round_up(bytes.size, BLOCK);
        return TN_OK;
    }
    if (!scratch->chunk && !(scratch->chunk = tn_alloc(spill->cx, CHUNK)))
        return TN_FAILED;
    while (bytes.size) {
        const uint64_t stored = scratch->stored;
        if (stored < scratch->end && scratch->end % CHUNK == 0) {
            TN_TRY(tn_file_write_at(&scratch->file, stored, scratch->chunk + stored % CHUNK,
                                    scratch->end - stored));
            scratch->stored = scratch->end;
        }
        const size_t used = scratch->end % CHUNK, size = tn_min(bytes.size, CHUNK - used);
        memcpy(scratch->chunk + used, bytes.data, size);
        scratch->end += tn_round_up(size, BLOCK);
        bytes = (tn_bytes){bytes.data + size, bytes.size - size};
    }
    return TN_OK;
}

tn_status tn_spill_write(tn_spill *spill, size_t lane, tn_bytes bytes, tn_extent *extent) {
    scratch_file *scratch = &spill->files[lane % FILES];
    const uint64_t checksum = tn_checksum(bytes.data, bytes.size);
    spill->written += bytes.size;
    if (tn_current_meter)
        tn_current_meter->spilled_bytes += bytes.size;
    pthread_mutex_lock(&scratch->lock);
    const uint64_t offset = scratch->end;
    const tn_status status = append(spill, scratch, bytes);
    pthread_mutex_unlock(&scratch->lock);
    *extent = (tn_extent){offset + lane % FILES, bytes.size, checksum};
    return status;
}

static scratch_file *file_of(tn_spill *spill, const tn_extent *extent) {
    return &spill->files[extent->address % BLOCK];
}

static uint64_t offset_of(const tn_extent *extent) {
    return extent->address - extent->address % BLOCK;
}

/* How many of an extent's first bytes are in the file, if that has `stored` bytes. */
static size_t stored_part(const tn_extent *extent, uint64_t stored) {
    return tn_min(extent->size, stored - tn_min(stored, offset_of(extent)));
}

typedef enum { FROM_CHUNK, TO_CHUNK } direction;

/* Copies the part of an extent that is still in the chunk, from or to the same part of `bytes`.
 * Returns the size of the part before it. */
static size_t copy_pending(scratch_file *scratch, const tn_extent *extent, char *bytes,
                           direction way) {
    if (stored_part(extent, scratch->stored) == extent->size)
        return extent->size;
    pthread_mutex_lock(&scratch->lock);
    const size_t stored = stored_part(extent, scratch->stored);
    char *pending = scratch->chunk + (offset_of(extent) + stored) % CHUNK;
    if (way == FROM_CHUNK)
        memcpy(bytes + stored, pending, extent->size - stored);
    else
        memcpy(pending, bytes + stored, extent->size - stored);
    pthread_mutex_unlock(&scratch->lock);
    return stored;
}

tn_status tn_spill_read(tn_spill *spill, const tn_extent *extent, void *into) {
    scratch_file *scratch = file_of(spill, extent);
    const size_t stored = copy_pending(scratch, extent, into, FROM_CHUNK);
    size_t got;
    TN_TRY(tn_file_read_at(&scratch->file, offset_of(extent), into, stored, &got));
    if (got == stored && tn_checksum(into, extent->size) == extent->checksum)
        return TN_OK;
    return tn_fail_corrupt(spill->cx, spill->folder);
}

tn_status tn_spill_rewrite(tn_spill *spill, const void *from, tn_extent *extent) {
    scratch_file *scratch = file_of(spill, extent);
    extent->checksum = tn_checksum(from, extent->size);
    return tn_file_write_at(&scratch->file, offset_of(extent), from,
                            copy_pending(scratch, extent, (char *)from, TO_CHUNK));
}

void tn_spill_discard(tn_spill *spill, const tn_extent *extent) {
    scratch_file *scratch = file_of(spill, extent);
    const size_t stored = stored_part(extent, scratch->stored);
    if (stored)
        tn_file_discard(&scratch->file, offset_of(extent), tn_round_up(stored, BLOCK));
}

const char *tn_spill_folder(const tn_spill *spill) {
    return spill->folder;
}

uint64_t tn_spill_written(const tn_spill *spill) {
    return spill->written;
}
