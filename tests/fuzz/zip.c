/* Listing an archive and reading its members must stay within bounds, and a member that is read to
 * its end must have the size that the directory gives. What the writer makes must read back. */
#include "io/zip.h"
#include "io/filter.h"
#include "support/memory_file.h"

static tn_status open_bytes(tn_arena *arena, const char *path, tn_source **source) {
    return tn_source_open_stored(arena, path, TN_UNKNOWN_SIZE, &(tn_file_version){0}, NULL, source);
}

/* Leaves the start of the last member in `*bytes`. */
static tn_status read_members(tn_arena *arena, const char *path, tn_bytes *bytes) {
    tn_source *archive, *source;
    tn_zip_directory directory;
    TN_TRY(open_bytes(arena, path, &archive));
    if (tn_source_size(archive) == TN_UNKNOWN_SIZE)
        return TN_OK;
    TN_TRY(tn_zip_list(arena, archive, &directory));
    for (size_t i = 0; i < tn_min(directory.count, 8); i++) {
        TN_TRY(tn_zip_open_member(arena, archive, &directory.members[i], &source));
        TN_TRY(tn_source_peek(source, TN_MIB, bytes));
        REQUIRE(bytes->size == tn_min(directory.members[i].size, TN_MIB));
    }
    return TN_OK;
}

static tn_status write_and_read(tn_arena *arena, tn_bytes plain) {
    tn_zip_writer *writer;
    tn_buffer *out;
    TN_NEW(out, arena, 1);
    TN_TRY(tn_buffer_init_in(out, arena));
    TN_TRY(tn_zip_writer_new(arena, &writer));
    TN_TRY(tn_zip_begin_member(writer, "empty", out));
    TN_TRY(tn_zip_begin_member(writer, "halves", out));
    TN_TRY(tn_zip_write(writer, (tn_bytes){plain.data, plain.size / 2}, out));
    TN_TRY(tn_zip_write(writer, tn_bytes_after(plain, plain.size / 2), out));
    TN_TRY(tn_zip_finish(writer, out));
    const memory_file file = memory_file_of((const uint8_t *)out->data, out->size);
    tn_bytes read = {0};
    REQUIRE(read_members(arena, file.path, &read) == TN_OK && tn_bytes_equal(read, plain));
    close(file.fd);
    return TN_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const memory_file file = memory_file_of(data, size);
    tn_context cx;
    tn_arena arena;
    tn_context_init(&cx, TN_LEAST_MEMORY);
    tn_arena_init(&arena, &cx);
    REQUIRE(write_and_read(&arena, (tn_bytes){(const char *)data, size}) == TN_OK);
    const tn_status status = read_members(&arena, file.path, &(tn_bytes){0});
    tn_arena_release(&arena);
    REQUIRE(cx.allocated == 0 && status == tn_check(&cx));
    tn_context_release(&cx);
    close(file.fd);
    return 0;
}
