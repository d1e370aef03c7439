#include "base/os.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATIENCE_MS = 50 };

tn_shown tn_show_errno(int error) {
    char scratch[128];
    tn_shown shown;
    snprintf(shown.text, sizeof shown.text, "%s", strerror_r(error, scratch, sizeof scratch));
    return shown;
}

static tn_status adopt(tn_file *file, tn_context *cx, int fd, const char *name, const char *verb) {
    *file = (tn_file){.cx = cx, .name = name, .fd = fd};
    struct stat about;
    if (fd < 0 || fstat(fd, &about) != 0) {
        tn_status status = tn_fail_errno(cx, verb, name);
        tn_file_release(file);
        return status;
    }
    file->is_regular = S_ISREG(about.st_mode);
    file->size = (uint64_t)about.st_size;
    return TN_OK;
}

tn_status tn_file_open(tn_file *file, tn_context *cx, const char *path, int flags) {
    int fd;
    /* With O_NONBLOCK, EAGAIN says that a file server is being asked to give up its lease. */
    while ((fd = open(path, flags | O_CLOEXEC | O_NOCTTY, 0666)) < 0 &&
           (errno == EINTR || errno == EAGAIN) && tn_check(cx) == TN_OK)
        poll(NULL, 0, PATIENCE_MS);
    return adopt(file, cx, fd, path, "open");
}

tn_status tn_file_borrow(tn_file *file, tn_context *cx, int fd, const char *name) {
    return adopt(file, cx, fcntl(fd, F_DUPFD_CLOEXEC, 3), name, "use");
}

tn_status tn_file_open_temporary(tn_file *file, tn_context *cx, const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.tenon-XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0) {
        *file = (tn_file){.fd = -1};
        return tn_fail(tn_blame_system(cx),
                       "cannot make a temporary file in %s: %s; name a folder with --temp-dir",
                       folder, tn_show_errno(errno).text);
    }
    unlink(path);
    return adopt(file, cx, fd, "a temporary file (see --temp-dir)", "use");
}

void tn_file_release(void *file) {
    tn_file *open_file = file;
    if (open_file->fd >= 0)
        close(open_file->fd);
    open_file->fd = -1;
}

tn_status tn_file_close(tn_file *file) {
    int result = close(file->fd);
    file->fd = -1;
    return result == 0 || errno == EINTR ? TN_OK : tn_fail_errno(file->cx, "write", file->name);
}

/* A pipe can stall for ever, and a cancelled run must not stall with it. */
static tn_status await_ready(tn_file *file, short event) {
    struct pollfd wanted = {.fd = file->fd, .events = event};
    while (!file->is_regular && poll(&wanted, 1, PATIENCE_MS) <= 0)
        TN_TRY(tn_check(file->cx));
    return tn_check(file->cx);
}

/* `offset` is NULL for the file's own position. */
static tn_status read_fully(tn_file *file, const uint64_t *offset, char *into, size_t size,
                            size_t *got) {
    for (*got = 0; *got < size;) {
        TN_TRY(await_ready(file, POLLIN));
        ssize_t moved = offset ? pread(file->fd, into + *got, size - *got, (off_t)(*offset + *got))
                               : read(file->fd, into + *got, size - *got);
        if (moved == 0)
            break;
        if (moved > 0)
            *got += (size_t)moved;
        else if (errno != EINTR && errno != EAGAIN)
            return tn_fail_errno(file->cx, "read", file->name);
    }
    return TN_OK;
}

tn_status tn_file_read(tn_file *file, void *into, size_t size, size_t *got) {
    return read_fully(file, NULL, into, size, got);
}

tn_status tn_file_read_at(tn_file *file, uint64_t offset, void *into, size_t size, size_t *got) {
    return read_fully(file, &offset, into, size, got);
}

static tn_status write_fully(tn_file *file, const uint64_t *offset, const char *data, size_t size) {
    for (size_t done = 0; done < size;) {
        TN_TRY(await_ready(file, POLLOUT));
        ssize_t moved = offset ? pwrite(file->fd, data + done, size - done, (off_t)(*offset + done))
                               : write(file->fd, data + done, size - done);
        if (moved >= 0) {
            done += (size_t)moved;
        } else if (errno == EPIPE) {
            tn_record_failure(file->cx, TN_CLOSED, "%s was closed", file->name);
            return TN_CLOSED;
        } else if (errno != EINTR && errno != EAGAIN) {
            return tn_fail_errno(file->cx, "write", file->name);
        }
    }
    return TN_OK;
}

tn_status tn_file_write(tn_file *file, const void *data, size_t size) {
    if (file->is_regular)
        return write_fully(file, NULL, data, size);
    /* A library may not change how the process handles SIGPIPE, so it blocks and collects it. */
    sigset_t broken_pipe, before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    tn_status status = write_fully(file, NULL, data, size);
    if (status != TN_OK)
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

tn_status tn_file_write_at(tn_file *file, uint64_t offset, const void *data, size_t size) {
    return write_fully(file, &offset, data, size);
}

bool tn_flush(int fd) {
    return TEMP_FAILURE_RETRY(fsync(fd)) == 0 || errno == EINVAL; /* there is nothing to flush */
}

tn_status tn_file_sync(tn_file *file) {
    return tn_flush(file->fd) ? TN_OK : tn_fail_errno(file->cx, "flush", file->name);
}

void tn_file_discard(tn_file *file, uint64_t offset, uint64_t size) {
    fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
}
