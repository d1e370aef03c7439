/* Reads all the columns of a columnar file, checks the vectors, and hashes the rows. */
#pragma once

#include "base/hash.h"
#include "format/reader.h"
#include "memory_file.h"

enum { MOST_ROWS = 5000, MOST_VALUES = 30000 };

typedef struct {
    tn_reader_open *open;
    size_t batch_rows;
    bool skips; /* by a predicate, a row filter and small splits, with no memory to spare */
} scan_options;

typedef struct {
    tn_status status;
    uint64_t hash;
    uint64_t rows, promised_rows; /* that were read, and that the footer counts */
    bool is_whole;                /* the scan came to the end of the file */
    bool has_bad_text;            /* a string that is not UTF-8 */
} outcome;

/* The filter keeps a third of the rows, or a few far apart, so that readers both select and seek.
 */
static tn_status keep_some(tn_row_filter *filter, const tn_vector *columns, size_t rows,
                           tn_index *passed, size_t *count) {
    const tn_vector *column = &columns[filter->projection[0]];
    REQUIRE(column->count == rows);
    *count = 0;
    for (tn_index row = 1; row < rows; row += rows % 2 ? 97 : 3)
        if (!tn_vector_is_null(column, row))
            passed[(*count)++] = row;
    return TN_OK;
}

/* Tests each column against a number and a text, or for NULL, so that every index is consulted. */
static tn_status add_skipping(tn_arena *arena, const tn_schema *schema, tn_request *request) {
    static const size_t first_pick = 0;
    static tn_row_filter filter = {&first_pick, 1, keep_some};
    static tn_row_filter *const filters[] = {&filter};
    tn_predicate *tests;
    tn_value *constants;
    TN_NEW(tests, arena, schema->count + 1);
    TN_NEW(constants, arena, 2);
    const char *text = tn_arena_copy(arena, tn_bytes_of("w17"));
    if (!text)
        return TN_FAILED;
    constants[0] = tn_value_of_integer(17);
    constants[1] = tn_value_of_bytes(TN_STRING, tn_bytes_of(text));
    tests[0] = (tn_predicate){TN_PREDICATE_OR, tests + 1, .count = schema->count};
    for (size_t c = 0; c < schema->count; c++) {
        const bool is_nested = tn_kind_has_fields(schema->columns[c].type.kind);
        tests[c + 1] = (tn_predicate){is_nested ? TN_PREDICATE_IS_NOT_NULL : TN_PREDICATE_IN,
                                      .path.column = c, .constants = constants, .count = 2};
    }
    request->predicate = tests;
    request->filters = filters;
    request->filter_count = schema->count > 0;
    request->threads = 2;
    request->split_size = 16;
    request->memory = 0;
    return TN_OK;
}

static tn_status hash_rows(const tn_batch *batch, size_t width, tn_arena *scratch, outcome *o) {
    for (size_t row = 0; row < batch->rows; row++) {
        tn_arena_reset(scratch);
        for (size_t c = 0; c < width; c++) {
            tn_value value;
            REQUIRE(batch->columns[c].count == batch->rows);
            TN_TRY(tn_vector_value(&batch->columns[c], row, scratch, &value));
            o->has_bad_text |=
                value.kind == TN_STRING && tn_utf8_prefix(tn_value_bytes(&value)) < value.size;
            /* A timestamp's unit may depend on its batch. */
            if (tn_kind_has_bytes(value.kind))
                o->hash = XXH3_64bits_withSeed(value.data, value.size, o->hash);
            else if (value.kind != TN_TIMESTAMP && value.kind != TN_LOCAL_TIMESTAMP)
                o->hash = XXH3_64bits_withSeed(&value.integer, 8, o->hash);
        }
    }
    o->rows += batch->rows;
    return TN_OK;
}

/* Stops early in a large file. An empty batch counts as a few rows. */
static tn_status walk(tn_cursor *cursor, size_t width, tn_arena *scratch, outcome *o) {
    size_t work = 0;
    for (bool found;;) {
        TN_TRY(cursor->claim(cursor, &found));
        if ((o->is_whole = !found))
            return TN_OK;
        for (const tn_batch *batch;;) {
            TN_TRY(cursor->next(cursor, &batch));
            if (!batch)
                break;
            TN_TRY(hash_rows(batch, width, scratch, o));
            work += batch->rows ? batch->rows : 10;
            if (work > MOST_ROWS || work * width > MOST_VALUES)
                return TN_OK;
        }
    }
}

static tn_status read_file(tn_arena *arena, const char *path, scan_options options, outcome *o) {
    static const tn_read_options defaults;
    tn_source *source;
    tn_reader *reader;
    TN_TRY(
        tn_source_open_listed(arena, path, TN_UNKNOWN_SIZE, &(tn_file_version){0}, NULL, &source));
    if (tn_source_size(source) == TN_UNKNOWN_SIZE)
        return TN_OK;
    TN_TRY(options.open(arena, source, &defaults, &reader));
    o->promised_rows = reader->row_count;
    const size_t width = reader->schema.count;
    tn_scan_column *projection;
    TN_NEW(projection, arena, width + 1);
    for (size_t c = 0; c < width; c++)
        projection[c] = (tn_scan_column){.kind = TN_SCAN_COLUMN, .column = c, .count = 1};
    tn_skip_counters skips = {0};
    tn_request request = {.projection = projection,
                          .projected_count = width,
                          .batch_rows = options.batch_rows,
                          .split_size = TN_MIB,
                          .threads = 1,
                          .memory = TN_MIB,
                          .temp_dir = P_tmpdir,
                          .skips = &skips};
    if (options.skips)
        TN_TRY(add_skipping(arena, &reader->schema, &request));
    tn_cursor *cursor;
    tn_arena *scratch = tn_arena_child(arena);
    TN_TRY(scratch ? reader->open_cursor(reader, arena, &request, &cursor) : TN_FAILED);
    return walk(cursor, width, scratch, o);
}

/* Also requires that nothing leaks, and that a failure was recorded. */
static outcome scan_file(const char *path, scan_options options) {
    tn_context cx;
    tn_arena arena;
    tn_context_init(&cx, TN_LEAST_MEMORY);
    tn_arena_init(&arena, &cx);
    outcome o = {0};
    o.status = read_file(&arena, path, options, &o);
    tn_arena_release(&arena);
    REQUIRE(cx.allocated == 0 && o.status == tn_check(&cx));
    tn_context_release(&cx);
    return o;
}
