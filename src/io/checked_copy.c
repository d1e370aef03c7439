#include "io/checked_copy.h"

#include <xxhash.h>

#include "base/memory.h"

#define BLOCK (256 * TN_KIB)

/* Sums a stream block by block, and writes it to `copy` unless that is NULL. */
static tn_status sum_blocks(tn_context *cx, tn_copy_reader *read, void *stream, tn_file *copy,
                            uint64_t *checksum) {
    char *block = tn_alloc(cx, BLOCK);
    tn_status status = block ? TN_OK : TN_FAILED;
    size_t got = BLOCK;
    *checksum = 0;
    for (uint64_t offset = 0; status == TN_OK && got == BLOCK; offset += BLOCK) {
        if ((status = read(stream, offset, block, BLOCK, &got)) != TN_OK)
            break;
        *checksum = XXH3_64bits_withSeed(block, got, *checksum);
        if (copy)
            status = tn_file_write_at(copy, offset, block, got);
    }
    tn_free(cx, block, BLOCK);
    return status;
}

tn_status tn_checked_copy_fill(tn_file *copy, tn_copy_reader *read, void *stream,
                               uint64_t *checksum) {
    return sum_blocks(copy->cx, read, stream, copy, checksum);
}

static tn_status read_file(void *file, uint64_t offset, char *into, size_t size, size_t *got) {
    return tn_file_read_at(file, offset, into, size, got);
}

tn_status tn_checked_copy_verify(tn_file *copy, uint64_t checksum, const char *temp_dir) {
    uint64_t stored;
    TN_TRY(sum_blocks(copy->cx, read_file, copy, NULL, &stored));
    return stored == checksum ? tn_check(copy->cx) : tn_fail_corrupt(copy->cx, temp_dir);
}
