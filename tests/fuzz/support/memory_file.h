/* A file that has a path, but lies on no disk. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"

typedef struct {
    int fd;
    char path[32];
} memory_file;

static memory_file memory_file_of(const void *data, size_t size) {
    memory_file file = {.fd = memfd_create("fuzz", 0)};
    REQUIRE(file.fd >= 0 && write(file.fd, data, size) == (ssize_t)size);
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    return file;
}
