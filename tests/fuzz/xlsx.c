/* The workbook reader must give the same rows at any batch size and thread count. A mutated zip
 * would fail its checksum, so the input is XML: the rows, the shared strings and the styles, with a
 * NUL after each. */
#include "format/xlsx/xlsx.h"
#include "io/zip.h"
#include "support/columnar_scan.h"

static tn_read_options options = {.resources = {1, 4 * TN_MIB, P_tmpdir}};

static tn_status open_workbook(tn_arena *arena, tn_source *source, const tn_read_options *defaults,
                               tn_reader **reader) {
    (void)defaults;
    TN_TRY(tn_xlsx_reader_open(arena, source, &options, reader));
    return *reader && (*reader)->schema.count ? TN_OK : tn_fail(arena->cx, "no cells");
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

    options.merged = size % 2 ? TN_MERGED_REPEAT : TN_MERGED_UNSET;
    options.resources.threads = 1;
    const outcome one =
        scan_file(file.path, (scan_options){open_workbook, TN_MOST_BATCH_ROWS, false});
    options.resources.threads = 2;
    const outcome two = scan_file(file.path, (scan_options){open_workbook, 1 + size % 7, false});
    REQUIRE(!one.is_whole || !two.is_whole || one.hash == two.hash);
    close(file.fd);
    return 0;
}
