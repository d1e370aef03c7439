/* Each row group is turned into Thrift as it is written, and logged. What cannot be known until the
 * end is where each column chunk's page index will lie, so the log is a series of pieces, and those
 * fields go between them. */
#include "format/parquet/write/footer.h"

#include "format/columnar/footer_log.h"
#include "format/parquet/write/chunk.h"
#include "format/parquet/write/leaf.h"

#define WRITTEN_AT_ONCE (256 * TN_KIB)

/* The fields of a ColumnChunk. */
enum {
    FILE_OFFSET = 2,
    META_DATA,
    OFFSET_INDEX,
    OFFSET_INDEX_SIZE,
    COLUMN_INDEX,
    COLUMN_INDEX_SIZE
};

/* In the log, before each piece. The indexes are those of the chunk that the piece leaves open. */
typedef struct {
    uint32_t size, column_index_size, offset_index_size;
} piece_header;

typedef struct {
    tn_footer base;
    const tn_columnar_layout *layout;
    tn_footer_log pieces, indexes;
    tn_buffer piece, path; /* `path` has the elements of the list path_in_schema */
    uint64_t rows, groups;
    bool has_page_index;

    const tn_parquet_chunk_summary *chunk; /* the next one of the group in hand */
    uint64_t offset;                       /* of that group */
} footer;

static tn_status end_piece(footer *self, size_t column_index_size, size_t offset_index_size) {
    piece_header header = {self->piece.size, column_index_size, offset_index_size};
    tn_buffer_append(&self->pieces.recent, &header, sizeof header);
    tn_buffer_append(&self->pieces.recent, self->piece.data, self->piece.size);
    self->piece.size = 0;
    return tn_footer_log_settle(&self->pieces);
}

static tn_status add_page_index(footer *self, const tn_parquet_chunk_summary *chunk) {
    tn_buffer *out = &self->indexes.recent;
    tn_buffer_append(out, chunk->column_index.data, chunk->column_index.size);
    const size_t start = out->size;
    tn_thrift_out index = {.out = out};
    tn_thrift_put_list(&index, 1, TN_THRIFT_STRUCT, chunk->page_count);
    for (size_t i = 0; i < chunk->page_count; i++) {
        tn_thrift_out location = {.out = out};
        tn_thrift_put_i64(&location, 1, (int64_t)(self->offset + chunk->pages[i].offset));
        tn_thrift_put_i32(&location, 2, (int32_t)chunk->pages[i].size);
        tn_thrift_put_i64(&location, 3, chunk->pages[i].first_row);
        tn_thrift_put_end(&location);
    }
    tn_thrift_put_end(&index);
    TN_TRY(end_piece(self, chunk->column_index.size, out->size - start));
    return tn_footer_log_settle(&self->indexes);
}

static void put_page_count(tn_buffer *out, tn_parquet_page_type type, tn_parquet_encoding encoding,
                           size_t count) {
    tn_thrift_out to = {.out = out};
    tn_thrift_put_i32(&to, 1, type);
    tn_thrift_put_i32(&to, 2, encoding);
    tn_thrift_put_i32(&to, 3, (int32_t)count);
    tn_thrift_put_end(&to);
}

static tn_status add_chunk(footer *self, const tn_column_buffer *column, size_t depth) {
    enum { TYPE = 1, ENCODINGS, PATH, CODEC, VALUES, PLAIN_SIZE, STORED_SIZE };
    enum { DATA_OFFSET = 9, DICTIONARY_OFFSET = 11, STATISTICS, ENCODING_STATS };
    const tn_parquet_chunk_summary *chunk = self->chunk++;
    tn_buffer *out = &self->piece;
    tn_thrift_out outer = {.out = out};
    tn_thrift_put_i64(&outer, FILE_OFFSET, 0);
    tn_thrift_out to = tn_thrift_put_struct(&outer, META_DATA);
    tn_thrift_put_i32(&to, TYPE, tn_parquet_form_of(column).physical);
    tn_thrift_put_list(&to, ENCODINGS, TN_THRIFT_I32, 2 + chunk->has_dictionary);
    tn_thrift_append_integer(out, TN_PARQUET_PLAIN);
    tn_thrift_append_integer(out, TN_PARQUET_RLE);
    if (chunk->has_dictionary)
        tn_thrift_append_integer(out, TN_PARQUET_RLE_DICTIONARY);
    tn_thrift_put_list(&to, PATH, TN_THRIFT_BINARY, depth);
    tn_buffer_append(out, self->path.data, self->path.size);
    tn_thrift_put_i32(&to, CODEC, self->layout->codec->id);
    tn_thrift_put_i64(&to, VALUES, chunk->level_count);
    tn_thrift_put_i64(&to, PLAIN_SIZE, chunk->plain_size);
    tn_thrift_put_i64(&to, STORED_SIZE, chunk->size);
    tn_thrift_put_i64(&to, DATA_OFFSET, (int64_t)(self->offset + chunk->pages[0].offset));
    if (chunk->has_dictionary)
        tn_thrift_put_i64(&to, DICTIONARY_OFFSET, (int64_t)(self->offset + chunk->offset));
    tn_thrift_put_struct(&to, STATISTICS);
    tn_buffer_append(out, chunk->statistics.data, chunk->statistics.size);
    if (chunk->has_dictionary) { /* readers may then skip the chunk by its dictionary alone */
        tn_thrift_put_list(&to, ENCODING_STATS, TN_THRIFT_STRUCT, 2);
        put_page_count(out, TN_PARQUET_DICTIONARY_PAGE, TN_PARQUET_PLAIN, 1);
        put_page_count(out, TN_PARQUET_DATA_PAGE, TN_PARQUET_RLE_DICTIONARY, chunk->page_count);
    }
    tn_thrift_put_end(&to);
    if (self->has_page_index)
        TN_TRY(add_page_index(self, chunk));
    tn_thrift_put_end(&outer);
    return TN_OK;
}

static tn_status add_children(footer *self, const tn_column_buffer *parent, size_t depth) {
    if (parent->storage == TN_STORE_LIST && !tn_parquet_is_two_level(parent)) {
        tn_thrift_append_binary(&self->path, tn_bytes_of(tn_parquet_repeated_name(parent)));
        depth++;
    }
    const size_t path_size = self->path.size;
    for (size_t i = 0; i < parent->type.field_count; i++) {
        const tn_column_buffer *column = &parent->children[i];
        self->path.size = path_size;
        tn_thrift_append_binary(&self->path, tn_bytes_of(tn_parquet_child_name(parent, i)));
        TN_TRY((column->children ? add_children : add_chunk)(self, column, depth + 1));
    }
    return TN_OK;
}

static tn_status add(tn_footer *base, const tn_row_group *group, uint64_t offset) {
    enum { COLUMNS = 1, PLAIN_SIZE, ROWS, OFFSET = 5, STORED_SIZE };
    footer *self = TN_OWNER(base, footer, base);
    const size_t leaves = tn_parquet_leaf_count(self->layout->table);
    self->chunk = group->summary;
    self->offset = offset;
    self->path.size = 0;
    int64_t plain_size = 0;
    for (size_t i = 0; i < leaves; i++) {
        plain_size += self->chunk[i].plain_size;
        /* Some readers need it for all chunks or none, so the first group decides. */
        self->has_page_index |= !self->groups && self->chunk[i].page_count > 1;
    }
    self->rows += group->rows;
    self->groups++;
    tn_thrift_out to = {.out = &self->piece};
    tn_thrift_put_list(&to, COLUMNS, TN_THRIFT_STRUCT, leaves);
    TN_TRY(add_children(self, self->layout->table, 0));
    tn_thrift_put_i64(&to, PLAIN_SIZE, plain_size);
    tn_thrift_put_i64(&to, ROWS, (int64_t)group->rows);
    tn_thrift_put_i64(&to, OFFSET, (int64_t)offset);
    tn_thrift_put_i64(&to, STORED_SIZE, (int64_t)group->data.size);
    tn_thrift_put_end(&to);
    return end_piece(self, 0, 0);
}

/* Appends the logged row groups to the piece in hand, and writes that whenever it is large. */
static tn_status put_groups(footer *self, uint64_t index_offset, tn_byte_sink *out) {
    tn_buffer *text = &self->piece;
    for (uint64_t at = 0; at < tn_footer_log_size(&self->pieces);) {
        piece_header header;
        TN_TRY(tn_footer_log_read(&self->pieces, at, sizeof header, text));
        memcpy(&header, text->data + (text->size -= sizeof header), sizeof header);
        TN_TRY(tn_footer_log_read(&self->pieces, at + sizeof header, header.size, text));
        at += sizeof header + header.size;
        tn_thrift_out chunk = {text, META_DATA};
        if (header.offset_index_size) {
            tn_thrift_put_i64(&chunk, OFFSET_INDEX,
                              (int64_t)(index_offset + header.column_index_size));
            tn_thrift_put_i32(&chunk, OFFSET_INDEX_SIZE, (int32_t)header.offset_index_size);
        }
        if (header.column_index_size) {
            tn_thrift_put_i64(&chunk, COLUMN_INDEX, (int64_t)index_offset);
            tn_thrift_put_i32(&chunk, COLUMN_INDEX_SIZE, (int32_t)header.column_index_size);
        }
        index_offset += header.column_index_size + header.offset_index_size;
        if (text->size >= WRITTEN_AT_ONCE) {
            TN_TRY(out->write(out, tn_buffer_view(text)));
            text->size = 0;
        }
    }
    return TN_OK;
}

static bool has_days(const tn_column_buffer *column) {
    bool does = column->type.kind == TN_DATE || tn_is_wide_timestamp(column->type);
    for (size_t i = 0; i < column->type.field_count; i++)
        does |= has_days(&column->children[i]);
    return does;
}

/* Without these, Hive takes old dates for Julian ones, and moves INT96 to its own time zone. */
static void put_calendar(tn_thrift_out *to, int field) {
    static const char *const pairs[][2] = {{"writer.date.proleptic", "true"},
                                           {"writer.time.zone", "UTC"},
                                           {"writer.zone.conversion.legacy", "false"}};
    tn_thrift_put_list(to, field, TN_THRIFT_STRUCT, TN_COUNT(pairs));
    for (size_t i = 0; i < TN_COUNT(pairs); i++) {
        tn_thrift_out pair = {.out = to->out};
        tn_thrift_put_binary(&pair, 1, tn_bytes_of(pairs[i][0]));
        tn_thrift_put_binary(&pair, 2, tn_bytes_of(pairs[i][1]));
        tn_thrift_put_end(&pair);
    }
}

static tn_status write_footer(tn_footer *base, tn_byte_sink *out) {
    enum { VERSION = 1, SCHEMA, ROWS, ROW_GROUPS, KEY_VALUES, CREATED_BY, COLUMN_ORDERS };
    footer *self = TN_OWNER(base, footer, base);
    tn_buffer *text = &self->piece;
    const uint64_t index_offset = out->offset;
    TN_TRY(tn_footer_log_write(&self->indexes, text, out));
    const uint64_t start = out->offset;
    tn_thrift_out to = {.out = text};
    tn_thrift_put_i32(&to, VERSION, 1);
    tn_parquet_put_schema(&to, SCHEMA, self->layout->table);
    tn_thrift_put_i64(&to, ROWS, (int64_t)self->rows);
    tn_thrift_put_list(&to, ROW_GROUPS, TN_THRIFT_STRUCT, self->groups);
    TN_TRY(put_groups(self, index_offset, out));
    if (has_days(self->layout->table))
        put_calendar(&to, KEY_VALUES);
    /* parquet-java ignores the statistics of text unless it can parse this. */
    tn_thrift_put_binary(&to, CREATED_BY, tn_bytes_of("tenon version " TN_VERSION " (build 0)"));
    const size_t leaves = tn_parquet_leaf_count(self->layout->table);
    tn_thrift_put_list(&to, COLUMN_ORDERS, TN_THRIFT_STRUCT, leaves);
    for (size_t i = 0; i < leaves; i++) {
        tn_thrift_out order = {.out = text};
        tn_thrift_put_empty_struct(&order, TN_PARQUET_TYPE_ORDER);
        tn_thrift_put_end(&order);
    }
    tn_thrift_put_end(&to);
    const uint64_t size = out->offset + text->size - start;
    if (size > INT32_MAX)
        return tn_fail(text->cx, "a Parquet footer cannot pass 2 GB; raise --memory or "
                                 "row_group_size, for fewer row groups");
    tn_buffer_append(text, &(uint32_t){size}, sizeof(uint32_t));
    tn_buffer_append(text, TN_PARQUET_MAGIC, strlen(TN_PARQUET_MAGIC));
    TN_TRY(tn_check(text->cx));
    return out->write(out, tn_buffer_view(text));
}

static tn_status check_fields(tn_context *cx, const tn_column_buffer *column) {
    /* The table itself has no name, and may have no columns. */
    if (column->name && column->storage == TN_STORE_STRUCT && !column->children)
        return tn_invalid(cx, "column %s has a struct with no fields, which Parquet cannot hold",
                          tn_show(tn_bytes_of(column->name)).text);
    for (size_t i = 0; i < column->type.field_count; i++)
        TN_TRY(check_fields(cx, &column->children[i]));
    return TN_OK;
}

tn_status tn_parquet_footer_open(tn_arena *arena, const tn_columnar_layout *layout,
                                 tn_footer **opened) {
    TN_TRY(check_fields(arena->cx, layout->table));
    footer *self;
    TN_NEW(self, arena, 1);
    *self = (footer){.base = {.add = add, .write = write_footer}, .layout = layout};
    *opened = &self->base;
    TN_TRY(tn_buffer_init_in(&self->piece, arena));
    TN_TRY(tn_buffer_init_in(&self->path, arena));
    TN_TRY(tn_footer_log_init(&self->pieces, arena, layout->temp_dir));
    return tn_footer_log_init(&self->indexes, arena, layout->temp_dir);
}
