#include "format/pipe_copies.h"

#include "base/local_files.h"
#include "base/os.h"
#include "io/checked_copy.h"
#include "io/foreign.h"
#include "io/remote.h"

typedef struct tn_pipe_copy {
    struct tn_pipe_copy *earlier;
    uint64_t device, inode;
    tn_file file;
} pipe_copy;

tn_status tn_pipe_copies_new(tn_arena *arena, tn_pipe_copies **copies) {
    TN_NEW(*copies, arena, 1);
    **copies = (tn_pipe_copies){tn_arena_child(arena), PTHREAD_MUTEX_INITIALIZER, NULL};
    return (*copies)->arena ? TN_OK : TN_FAILED;
}

static tn_status read_pipe(void *stream, uint64_t offset, char *into, size_t size, size_t *got) {
    tn_input_file *pipe = stream;
    return pipe->read(pipe, offset, into, size, got);
}

static tn_status find_copy(tn_pipe_copies *copies, const tn_listed_file *pipe, const char *temp_dir,
                           pipe_copy **found) {
    tn_context *cx = copies->arena->cx;
    for (*found = copies->latest; *found; *found = (*found)->earlier)
        if ((*found)->device == pipe->device && (*found)->inode == pipe->inode)
            return TN_OK;
    pipe_copy *copy;
    TN_NEW(copy, copies->arena, 1);
    *copy = (pipe_copy){copies->latest, pipe->device, pipe->inode, {0}};
    TN_TRY(tn_file_open_temporary(&copy->file, cx, temp_dir));
    TN_TRY(tn_arena_defer(copies->arena, tn_file_release, &copy->file));
    tn_arena scratch;
    tn_arena_init(&scratch, cx);
    tn_input_file *from;
    uint64_t checksum = 0;
    tn_status status = tn_input_file_open(&scratch, pipe->path, &from);
    if (status == TN_OK)
        status = tn_checked_copy_fill(&copy->file, read_pipe, from, &checksum);
    tn_arena_release(&scratch);
    TN_TRY(status);
    TN_TRY(tn_checked_copy_verify(&copy->file, checksum, temp_dir));
    *found = copies->latest = copy;
    return TN_OK;
}

tn_status tn_pipe_copies_open(tn_pipe_copies *copies, const tn_listed_file *pipe,
                              const char *temp_dir, tn_arena *arena, tn_source **source) {
    pipe_copy *copy;
    pthread_mutex_lock(&copies->lock);
    const tn_status status = find_copy(copies, pipe, temp_dir, &copy);
    pthread_mutex_unlock(&copies->lock);
    TN_TRY(status);
    const char *name = tn_arena_copy(arena, tn_path_without_query(tn_input_name(pipe->path)));
    TN_TRY(name ? tn_source_open_fd(arena, copy->file.fd, name, NULL, source) : TN_FAILED);
    return tn_source_refuse_foreign(arena->cx, *source);
}
