/* Datasets below the command: damaged codecs at every byte, pruning, and nested JSON. */
#include <fcntl.h>
#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bzlib.h>
#include <cmocka.h>
#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

#include "../read_dataset.h"
#include "data/json/encode.h"
#include "data/json/nested.h"

static tn_context cx;
static tn_arena arena;
static tn_buffer rows;
static char folder[] = "/tmp/tenon-dataset-XXXXXX";

static int begin_run(void **state) {
    (void)state;
    tn_context_init(&cx, 64 * TN_MIB);
    tn_arena_init(&arena, &cx);
    return tn_buffer_init_in(&rows, &arena) != TN_OK;
}

static int end_run(void **state) {
    (void)state;
    tn_arena_release(&arena);
    tn_context_release(&cx);
    return cx.allocated != 0;
}

static int enter_folder(void **state) {
    (void)state;
    return !mkdtemp(folder) || chdir(folder);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk) {
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

static int remove_folder(void **state) {
    (void)state;
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void save(const char *path, tn_bytes bytes) {
    unlink(path); /* some file systems flush a file that is cut and written again */
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    assert_int_equal(write(fd, bytes.data, bytes.size), bytes.size);
    close(fd);
}

static tn_status read_rows(tn_dataset *dataset) {
    TN_TRY(tn_dataset_learn_columns(dataset));
    TN_TRY(read_dataset(&arena, dataset, 64, tn_json_writer_open, &rows));
    tn_buffer_put(&rows, '\0');
    return TN_OK;
}

static tn_status read_afresh(const char *path, tn_bytes content) {
    save(path, content);
    assert_int_equal(end_run(NULL) | begin_run(NULL), 0);
    tn_dataset *dataset;
    TN_TRY(tn_dataset_open(&arena, path, &(tn_read_options){0}, &dataset));
    return read_rows(dataset);
}

enum { ROOM = 512 };

static size_t pack_gzip(tn_bytes text, char *to) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(6);
    size_t size = libdeflate_gzip_compress(compressor, text.data, text.size, to, ROOM);
    libdeflate_free_compressor(compressor);
    return size;
}

static size_t pack_zstd(tn_bytes text, char *to) {
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(compressor, to, ROOM, text.data, text.size);
    ZSTD_freeCCtx(compressor);
    return size;
}

static size_t pack_bzip2(tn_bytes text, char *to) {
    unsigned size = ROOM;
    BZ2_bzBuffToBuffCompress(to, &size, (char *)text.data, (unsigned)text.size, 1, 0, 0);
    return size;
}

static size_t pack_xz(tn_bytes text, char *to) {
    size_t size = 0;
    assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, (const uint8_t *)text.data,
                                             text.size, (uint8_t *)to, &size, ROOM),
                     LZMA_OK);
    return size;
}

static const struct {
    const char *path;
    size_t (*pack)(tn_bytes, char *);
} codecs[] = {{"t.gz", pack_gzip}, {"t.zst", pack_zstd}, {"t.bz2", pack_bzip2}, {"t.xz", pack_xz}};

static const char first_text[] = "k\naaaaaaaaaaaaaaaaaaaa\n", second_text[] = "b\n";
static const char both_rows[] = "{\"k\":\"aaaaaaaaaaaaaaaaaaaa\"}\n{\"k\":\"b\"}\n";

static void a_cut_is_an_error_unless_between_members(void **state) {
    (void)state;
    for (size_t c = 0; c < TN_COUNT(codecs); c++) {
        char packed[2 * ROOM];
        size_t first = codecs[c].pack(tn_bytes_of(first_text), packed);
        size_t size = first + codecs[c].pack(tn_bytes_of(second_text), packed + first);
        for (size_t kept = 1; kept < size; kept++) {
            tn_status status = read_afresh(codecs[c].path, (tn_bytes){packed, kept});
            assert_int_equal(status, kept == first ? TN_OK : TN_FAILED);
            assert_true(kept == first || strstr(tn_context_message(&cx), codecs[c].path));
        }
        assert_int_equal(read_afresh(codecs[c].path, (tn_bytes){packed, size}), TN_OK);
        assert_string_equal(rows.data, both_rows);
    }
}

static void a_flipped_bit_never_changes_the_rows(void **state) {
    (void)state;
    for (size_t c = 0; c < TN_COUNT(codecs); c++) {
        char packed[2 * ROOM];
        size_t size = codecs[c].pack(tn_bytes_of(first_text), packed);
        size += codecs[c].pack(tn_bytes_of(second_text), packed + size);
        for (size_t at = 0; at < size; at++) {
            packed[at] ^= (char)(1 << at % 8);
            if (read_afresh(codecs[c].path, (tn_bytes){packed, size}) == TN_OK)
                assert_string_equal(rows.data, both_rows);
            else
                assert_non_null(strstr(tn_context_message(&cx), codecs[c].path));
            packed[at] ^= (char)(1 << at % 8);
        }
    }
}

static tn_status is_even(tn_partition_test *test, const tn_value *values, bool *may_hold) {
    (void)test;
    *may_hold = values->kind == TN_ANY || values->data[0] % 2 == 0;
    return TN_OK;
}

static void pruning_keeps_order_and_files_without_the_partition(void **state) {
    (void)state;
    mkdir("v", 0700);
    for (int n = 1; n <= 5; n++) {
        mkdir(tn_arena_printf(&arena, "v/n=%d", n), 0700);
        save(tn_arena_printf(&arena, "v/n=%d/p", n), tn_bytes_of(n % 2 ? "\xff" : "a\nx\n"));
    }
    save("v/loose", tn_bytes_of("a\ny\n"));
    tn_dataset *dataset;
    assert_int_equal(tn_dataset_open(&arena, "v", &(tn_read_options){0}, &dataset), TN_OK);
    tn_predicate even = {TN_PREDICATE_OF_PARTITIONS, .test = &(tn_partition_test){is_even}};
    assert_int_equal(tn_dataset_prune(dataset, &even), TN_OK);
    assert_int_equal(tn_dataset_pruned_count(dataset), 3);
    assert_int_equal(read_rows(dataset), TN_OK);
    assert_string_equal(rows.data, "{\"a\":\"y\",\"n\":null}\n"
                                   "{\"a\":\"x\",\"n\":\"2\"}\n"
                                   "{\"a\":\"x\",\"n\":\"4\"}\n");
}

static tn_bytes padded(const char *text) {
    return (tn_bytes){tn_arena_copy(&arena, tn_bytes_of(text)), strlen(text)};
}

static const char *as_json(const tn_value *value) {
    rows.size = 0;
    assert_true(tn_json_put_value(&rows, value));
    tn_buffer_put(&rows, '\0');
    return rows.data;
}

static const char *member(const char *json, const char *name) {
    tn_value found;
    assert_int_equal(tn_json_member(padded(json), tn_bytes_of(name), false, &arena, &found), TN_OK);
    return as_json(&found);
}

static const char *item(const char *json, int64_t position) {
    tn_value found;
    assert_int_equal(tn_json_item(padded(json), position, &arena, &found), TN_OK);
    return as_json(&found);
}

static void nested_values_give_their_parts(void **state) {
    (void)state;
    const char *object = "{\"A\":\"},\\\":\\\\\",\"a\":{\"b\":[1,2]},\"q\\\"\":1.50,\"T\":true}";
    assert_string_equal(member(object, "a"), "{\"b\":[1,2]}");
    assert_string_equal(member(object, "A"), "\"},\\\":\\\\\"");
    assert_string_equal(member(object, "q\""), "1.50");
    assert_string_equal(member(object, "t"), "true");
    assert_string_equal(member(object, "b"), "null");
    assert_string_equal(member("[\"a\",1]", "a"), "null");

    const char *array = "[[1,2],\"\",3]";
    assert_string_equal(item(array, 1), "[1,2]");
    assert_string_equal(item(array, 2), "\"\"");
    assert_string_equal(item(array, -1), "3");
    assert_string_equal(item(array, -3), "[1,2]");
    const int64_t outside[] = {0, 4, -4, INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < TN_COUNT(outside); i++)
        assert_string_equal(item(array, outside[i]), "null");
    assert_string_equal(item(object, 1), "null");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin_run, end_run)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_cut_is_an_error_unless_between_members),
        TEST(a_flipped_bit_never_changes_the_rows),
        TEST(pruning_keeps_order_and_files_without_the_partition),
        TEST(nested_values_give_their_parts),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
