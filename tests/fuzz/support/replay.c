/* Stands in for libFuzzer's main: gives a target each file of a folder, once. */
#include <err.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "fuzz.h"

static size_t replayed;

static int replay(const char *path, const struct stat *about, int kind) {
    if (kind != FTW_F)
        return 0;
    size_t size = (size_t)about->st_size;
    uint8_t *data = malloc(size + !size); /* no larger, so that a sanitizer sees an overrun */
    FILE *file = fopen(path, "rb");
    if (!data || !file || fread(data, 1, size, file) != size)
        err(1, "cannot read %s", path);
    fclose(file);
    fprintf(stderr, "%s\n", path);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
    replayed++;
    return 0;
}

int main(int argc, char **argv) {
    if (argc != 2 || ftw(argv[1], replay, 8) != 0 || !replayed)
        errx(1, "give a folder of seeds, or one seed");
    return 0;
}
