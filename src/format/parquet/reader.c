/* A split is a row group, or a range of the rows of one that has many pages. A thread that gets a
 * later range of the group that it is in keeps its place and its dictionaries. */
#include "format/parquet/reader.h"

#include <math.h>

#include "format/parquet/scan.h"
#include "format/parquet/summary.h"

/* What writers use unless they are told otherwise. */
#define USUAL_PAGE_SIZE TN_MIB
#define DUCKDB_PAGE_SIZE (100 * TN_MIB)
enum { USUAL_PAGE_ROWS = 20000 };

/* A page that two splits share is decompressed twice. With the usual `split_size`, a split spans
 * this many pages. */
enum { PAGES_IN_SPLIT = 8, SAMPLED_GROUPS = 8 };
#define USUAL_SPLIT_SIZE (256 * TN_KIB)

typedef struct {
    tn_reader base;
    tn_parquet_file file;
    /* What is left to claim. `split_rows` is that of this row group, once `row` is not 0. */
    size_t row_group;
    uint64_t row, split_rows;
} parquet_reader;

typedef struct {
    tn_cursor base;
    parquet_reader *reader;
    tn_parquet_scan scan;
    tn_batch batch;
} parquet_cursor;

/* A guess, where the footer does not say. */
static uint64_t count_pages(const tn_parquet_file *file, const tn_parquet_chunk *chunk) {
    if (chunk->data_page_count)
        return chunk->data_page_count;
    if (chunk->offset_index.size)
        return chunk->offset_index.size / 12 + 1;
    const bool is_duckdbs = tn_parquet_file_is_by(file, "DuckDB");
    return chunk->uncompressed_size / (is_duckdbs ? DUCKDB_PAGE_SIZE : USUAL_PAGE_SIZE) + 1;
}

static uint64_t choose_split_rows(const tn_parquet_scan *scan, uint64_t rows) {
    double bytes = 0, page_bytes = 0;
    for (size_t i = 0; i < scan->columns.count; i++) {
        const tn_parquet_leaf *leaf = scan->columns.items[i]->leaf;
        const tn_parquet_chunk *chunk = &scan->chunks[leaf->index];
        /* Without an index, a repeated leaf's rows are found only by decoding all before them. */
        const bool can_seek = !leaf->max_repetition || chunk->offset_index.size;
        const double size = (double)chunk->uncompressed_size + (double)rows;
        bytes += size;
        page_bytes += size / (double)(can_seek ? count_pages(scan->file, chunk) : 1);
    }
    const double split_size = (double)scan->request->split_size;
    double wanted = split_size * (1 + page_bytes * PAGES_IN_SPLIT / USUAL_SPLIT_SIZE);
    /* Threads that would otherwise be idle lose nothing by decompressing the same pages. */
    if (scan->file->footer.row_group_count < scan->request->threads)
        wanted = fmin(
            wanted, fmax(split_size * PAGES_IN_SPLIT, bytes / 4 / (double)scan->request->threads));
    if (scan->request->threads <= 1 || bytes < 2 * wanted)
        return rows;
    const uint64_t share = (uint64_t)((double)rows * wanted / bytes) + 1;
    return share > USUAL_PAGE_ROWS ? share - share % USUAL_PAGE_ROWS : share;
}

/* Enters the reader's row group, and says whether any of it is to be read. */
static tn_status admit(parquet_cursor *c, uint64_t rows, bool *is_wanted) {
    tn_parquet_scan *scan = &c->scan;
    tn_skip_counters *skips = scan->request->skips;
    *is_wanted = false;
    if (!rows)
        return TN_OK;
    TN_TRY(tn_parquet_scan_enter(scan, c->reader->row_group));
    const uint64_t start = scan->file->schema.leaf_count ? scan->chunks->pages.offset : 0;
    if (!tn_request_covers(scan->request, start))
        return TN_OK;
    TN_TRY(tn_parquet_zones_test_group(&scan->zones, is_wanted));
    ++*(*is_wanted ? &skips->groups_read : &skips->groups_skipped);
    skips->rows_skipped += *is_wanted ? 0 : rows;
    c->reader->split_rows = choose_split_rows(scan, rows);
    return TN_OK;
}

static tn_status claim(tn_cursor *base, bool *found) {
    parquet_cursor *c = TN_OWNER(base, parquet_cursor, base);
    parquet_reader *r = c->reader;
    *found = false;
    while (!*found && r->row_group < r->file.footer.row_group_count) {
        const uint64_t rows = r->file.footer.row_groups[r->row_group].rows;
        *found = r->row > 0;
        TN_TRY(*found ? tn_parquet_scan_enter(&c->scan, r->row_group) : admit(c, rows, found));
        const bool is_last = !*found || rows - r->row < r->split_rows + r->split_rows / 2 + 1;
        if (*found) {
            c->scan.row = r->row;
            c->scan.end = is_last ? rows : r->row + r->split_rows;
        }
        r->row = is_last ? 0 : c->scan.end;
        r->row_group += is_last;
    }
    return TN_OK;
}

static tn_status next(tn_cursor *base, const tn_batch **batch) {
    parquet_cursor *c = TN_OWNER(base, parquet_cursor, base);
    const tn_vector *columns;
    TN_TRY(tn_parquet_scan_next(&c->scan, &columns, &c->batch.rows));
    c->batch.columns = (tn_vector *)columns;
    *batch = columns ? &c->batch : NULL;
    return TN_OK;
}

static tn_status open_cursor(tn_reader *base, tn_arena *arena, const tn_request *request,
                             tn_cursor **cursor) {
    parquet_cursor *c;
    TN_NEW(c, arena, 1);
    c->base = (tn_cursor){.claim = claim, .next = next};
    c->batch.width = request->projected_count;
    c->reader = TN_OWNER(base, parquet_reader, base);
    *cursor = &c->base;
    return tn_parquet_scan_init(&c->scan, arena, &c->reader->file, request);
}

/* Adds what one row group's chunks say of each column, scaled by `weight`. */
static void add_sizes(const tn_parquet_file *file, const tn_parquet_chunk *chunks, double weight,
                      tn_column_size *sizes) {
    const tn_parquet_schema *schema = &file->schema;
    for (size_t column = 0; column < schema->column_count; column++) {
        const bool is_last = column + 1 == schema->column_count;
        const size_t end = is_last ? schema->leaf_count : schema->columns[column + 1].leaf->index;
        double bytes = 0;
        size_t memory = 0;
        for (size_t i = schema->columns[column].leaf->index; i < end; i++) {
            const tn_parquet_chunk *chunk = &chunks[i];
            const uint64_t size = tn_min(chunk->uncompressed_size, UINT32_MAX);
            const bool has_dictionary = chunk->first_data_page > chunk->pages.offset;
            const uint64_t dictionary = has_dictionary ? tn_min(size, USUAL_PAGE_SIZE) : 0;
            bytes += (double)tn_max(chunk->uncompressed_size, 8 * chunk->value_count);
            /* A larger page is read through a temporary file. */
            memory +=
                tn_min(size / count_pages(file, chunk), file->cx->memory / 16) + 2 * dictionary;
        }
        sizes[column].bytes += (uint64_t)fmin(bytes * weight, 0x1p56);
        sizes[column].memory = tn_max(sizes[column].memory, memory);
    }
}

/* From a few row groups, since parsing all the chunks of a wide file would slow planning. */
static tn_status estimate_sizes(const tn_parquet_file *file, tn_arena *scratch,
                                tn_column_size *sizes) {
    const tn_parquet_footer *footer = &file->footer;
    const size_t step = footer->row_group_count / SAMPLED_GROUPS + 1;
    tn_parquet_chunk *chunks;
    TN_NEW(chunks, scratch, file->schema.leaf_count);
    uint64_t sampled = 0;
    for (size_t i = 0; i < footer->row_group_count; i += step)
        sampled += footer->row_groups[i].rows;
    for (size_t i = 0; i < footer->row_group_count; i += step) {
        if (!footer->row_groups[i].rows)
            continue;
        TN_TRY(tn_parquet_file_chunks(file, i, chunks));
        add_sizes(file, chunks, (double)footer->rows / (double)sampled, sizes);
    }
    return TN_OK;
}

/* Looks at the first batch that has a value. */
static tn_status find_nanoseconds(tn_parquet_column *column, tn_arena *arena, bool *found) {
    tn_parquet_entries entries = {0};
    for (uint64_t row = 0;
         !entries.values.count && row < tn_min(column->group_rows, USUAL_PAGE_ROWS);) {
        size_t count = tn_min(TN_MOST_BATCH_ROWS, column->group_rows - row);
        TN_TRY(tn_parquet_column_seek(column, row, &count));
        TN_TRY(tn_parquet_column_read_entries(column, row, count, arena, &entries));
        row += count;
    }
    *found = entries.values.count && entries.values.encoding != TN_FLAT;
    return TN_OK;
}

/* No 64-bit unit holds every INT96. Microseconds reach the year 9999, which tables often use for
 * "never", so a column has those unless its first values need more. Spark writes nothing finer. */
static tn_status choose_int96_units(parquet_reader *r, tn_arena *arena, tn_arena *scratch) {
    tn_parquet_file *file = &r->file;
    if (file->footer.is_from_spark || !file->footer.rows || !file->footer.row_groups->rows)
        return TN_OK;
    tn_parquet_chunk *chunks = NULL;
    tn_arena *inner = tn_arena_child(scratch);
    bool has_changed = false;
    for (size_t i = 0; inner && i < file->schema.leaf_count; i++) {
        const tn_parquet_leaf *leaf = &file->schema.leaves[i];
        if (leaf->conversion != TN_PARQUET_FROM_INT96)
            continue;
        if (!chunks) {
            TN_NEW(chunks, scratch, file->schema.leaf_count);
            TN_TRY(tn_parquet_file_chunks(file, 0, chunks));
        }
        bool *found = &file->footer.elements[leaf->element - file->footer.elements].has_nanoseconds;
        tn_parquet_workspace *workspace;
        tn_parquet_column *column;
        tn_arena_reset(inner);
        TN_NEW(column, inner, 1);
        TN_TRY(tn_parquet_workspace_new(inner, &workspace));
        TN_TRY(tn_parquet_column_init(column, workspace, file, leaf, true));
        tn_parquet_column_start(column, 0, &chunks[i]);
        TN_TRY(find_nanoseconds(column, inner, found));
        has_changed |= *found;
    }
    if (!has_changed)
        return tn_check(arena->cx);
    r->base.schema = (tn_schema){0};
    return tn_parquet_schema_init(&file->schema, arena, tn_source_name(file->source), &file->footer,
                                  &r->base.schema);
}

static tn_status summarize(tn_reader *base, const size_t *columns, size_t count, tn_arena *scratch,
                           tn_column_summary *summaries) {
    return tn_parquet_summarize(&TN_OWNER(base, parquet_reader, base)->file, columns, count,
                                scratch, summaries);
}

/* By position. Columns past the end of the list keep their names. */
static tn_status rename_columns(tn_schema *schema, tn_arena *arena,
                                const tn_read_options *options) {
    const tn_schema stored = *schema;
    *schema = (tn_schema){0};
    for (size_t i = 0; i < stored.count; i++) {
        tn_column column = stored.columns[i];
        if (i < options->name_count)
            column.name = options->names[i];
        TN_TRY(tn_schema_add(schema, arena, column));
    }
    return TN_OK;
}

tn_status tn_parquet_reader_open(tn_arena *arena, tn_source *source, const tn_read_options *options,
                                 tn_reader **reader) {
    parquet_reader *r;
    tn_column_size *sizes;
    TN_NEW(r, arena, 1);
    TN_TRY(tn_parquet_file_open(&r->file, arena, source, &r->base.schema));
    TN_NEW(sizes, arena, r->base.schema.count);
    tn_arena scratch;
    tn_arena_init(&scratch, arena->cx);
    tn_status status = estimate_sizes(&r->file, &scratch, sizes);
    if (status == TN_OK)
        status = choose_int96_units(r, arena, &scratch);
    if (status == TN_OK && options->name_count)
        status = rename_columns(&r->base.schema, arena, options);
    tn_arena_release(&scratch);
    r->base.description = "Parquet";
    r->base.open_cursor = open_cursor;
    r->base.row_count = r->file.footer.rows;
    r->base.column_sizes = sizes;
    r->base.summarize = summarize;
    *reader = &r->base;
    return status;
}
