/* The workbook reader must give the same rows at any batch size and thread count. A mutated zip
 * would fail its checksum, so the input is XML: the rows, the shared strings and the styles, with a
 * NUL after each. */
#include "format/xlsx/xlsx.h"
#include "base/hash.h"
#include "io/zip.h"
#include "support/memory_file.h"

typedef struct {
    uint64_t hash;
    bool is_whole;
} outcome;

static tn_status scan(tn_arena *arena, const char *path, const tn_read_options *options,
                      size_t batch_rows, outcome *o) {
    enum { MOST_VALUES = 30000 };
    tn_source *source;
    tn_reader *reader;
    TN_TRY(
        tn_source_open_listed(arena, path, TN_UNKNOWN_SIZE, &(tn_file_version){0}, NULL, &source));
    TN_TRY(tn_xlsx_reader_open(arena, source, options, &reader));
    const size_t width = reader ? reader->schema.count : 0;
    if (!width || width > 100)
        return TN_OK;
    tn_scan_column *projection;
    TN_NEW(projection, arena, width);
    for (size_t c = 0; c < width; c++)
        projection[c] = (tn_scan_column){.kind = TN_SCAN_COLUMN, .column = c, .count = 1};
    const tn_request request = {projection, width, batch_rows, .split_size = 64 * TN_KIB};
    tn_cursor *cursor;
    TN_TRY(reader->open_cursor(reader, arena, &request, &cursor));
    const tn_batch *batch = NULL;
    for (size_t values = 0; values < MOST_VALUES;) {
        bool found = true;
        if (!batch)
            TN_TRY(cursor->claim(cursor, &found));
        if ((o->is_whole = !found))
            break;
        TN_TRY(cursor->next(cursor, &batch));
        for (size_t i = 0; batch && i < batch->rows * width; i++, values++) {
            const tn_value *value = &batch->columns[i % width].cells[i / width];
            o->hash = XXH3_64bits_withSeed(value->data, value->size, o->hash + value->kind);
        }
    }
    return TN_OK;
}

/* Also requires that nothing leaks, and that a failure was recorded. */
static outcome read_workbook(const char *path, size_t threads, size_t batch_rows, bool repeats) {
    const tn_read_options options = {.merged = repeats ? TN_MERGED_REPEAT : TN_MERGED_UNSET,
                                     .resources = {threads, 4 * TN_MIB, P_tmpdir}};
    tn_context cx;
    tn_arena arena;
    tn_context_init(&cx, TN_LEAST_MEMORY);
    tn_arena_init(&arena, &cx);
    outcome o = {0};
    const tn_status status = scan(&arena, path, &options, batch_rows, &o);
    tn_arena_release(&arena);
    REQUIRE(cx.allocated == 0 && status == tn_check(&cx));
    tn_context_release(&cx);
    return o;
}

static tn_status pack(tn_arena *arena, tn_bytes input, tn_buffer *out) {
    static const struct {
        const char *name, *before, *after; /* the input goes between, if there is an `after` */
    } parts[] = {
        {"xl/workbook.xml", "<workbook><sheet name='a' r:id='1'/></workbook>", NULL},
        {"xl/_rels/workbook.xml.rels",
         "<r><Relationship Id='1' Type='/worksheet' Target='a'/>"
         "<Relationship Type='/sharedStrings' Target='b'/>"
         "<Relationship Type='/styles' Target='c'/></r>",
         NULL},
        {"xl/a", "<worksheet><sheetData>", "</sheetData></worksheet>"},
        {"xl/b", "<sst>", "</sst>"},
        {"xl/c", "<styleSheet>", "</styleSheet>"},
    };
    tn_zip_writer *zip;
    TN_TRY(tn_zip_writer_new(arena, &zip));
    for (size_t i = 0; i < TN_COUNT(parts); i++) {
        const size_t size = parts[i].after ? strnlen(input.data, input.size) : 0;
        const char *xml = tn_arena_printf(arena, "%s%.*s%s", parts[i].before, (int)size, input.data,
                                          parts[i].after ? parts[i].after : "");
        input = tn_bytes_after(input, tn_min(size + (parts[i].after != NULL), input.size));
        TN_TRY(xml ? tn_zip_begin_member(zip, parts[i].name, out) : TN_FAILED);
        TN_TRY(tn_zip_write(zip, tn_bytes_of(xml), out));
    }
    return tn_zip_finish(zip, out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tn_context cx;
    tn_arena arena;
    tn_buffer archive;
    tn_context_init(&cx, TN_LEAST_MEMORY);
    tn_arena_init(&arena, &cx);
    REQUIRE(tn_buffer_init_in(&archive, &arena) == TN_OK &&
            pack(&arena, (tn_bytes){size ? (const char *)data : "", size}, &archive) == TN_OK);
    const memory_file file = memory_file_of(archive.data, archive.size);
    tn_arena_release(&arena);
    tn_context_release(&cx);

    const outcome one = read_workbook(file.path, 1, 500, size % 4);
    const outcome two = read_workbook(file.path, 2, 1 + size % 7, size % 4);
    REQUIRE(!one.is_whole || !two.is_whole || one.hash == two.hash);
    close(file.fd);
    return 0;
}
