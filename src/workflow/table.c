#include "workflow/table.h"

#include <ctype.h>
#include <strings.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/path_syntax.h"
#include "data/print.h"
#include "format/database.h"
#include "io/paths.h"
#include "workflow/overlap.h"
#include "workflow/stamp.h"

#define SQLITE_SCHEME "sqlite:"

enum { BATCH_ROWS = 256 };

/* An earlier step may still have to make the file. */
static bool is_sqlite_input(const char *name, const tn_read_options *options) {
    if (tn_path_is_uri(name) || tn_path_is_stream(name))
        return false;
    if (access(name, F_OK) == 0)
        return tn_is_database_file(name, options);
    return !tn_path_has_wildcards(name) && (options->table || options->query ||
                                            tn_is_database_output(name, &(tn_write_options){0}));
}

/* Each kind of server has two schemes, which start with the same letter. */
static tn_status locate(tn_step_table *table, tn_arena *arena, const char **shown) {
    *shown = table->address;
    if (!table->is_on_server)
        return tn_path_resolve(arena, table->address, &table->database);
    TN_TRY(tn_database_name(arena, table->address, shown));
    table->database = tn_arena_printf(arena, "%s%s", **shown == 'p' ? "postgresql" : "mysql",
                                      strchr(*shown, ':'));
    return tn_check(arena->cx);
}

tn_status tn_table_path_init(tn_step_path *path, tn_arena *arena, const char *name,
                             const tn_read_options *read, const tn_output_options *write) {
    const bool is_on_server = tn_is_database_url(name);
    if (!is_on_server && !(write ? tn_writes_database(write) : read && is_sqlite_input(name, read)))
        return TN_OK;
    tn_step_table *table;
    const char *shown;
    TN_NEW(table, arena, 1);
    *table = (tn_step_table){.address = name, .is_on_server = is_on_server};
    if (read)
        table->options = *read;
    if (write)
        table->options.table = write->write.values[TN_WRITE_TABLE];
    TN_TRY(locate(table, arena, &shown));

    const char *own = table->options.table;
    char *place = tn_arena_printf(arena, "%s%s/%s", is_on_server ? "" : SQLITE_SCHEME,
                                  table->database, own ? own : "");
    if (!place)
        return TN_FAILED;
    for (char *at = strchr(place, '\0') - (own ? strlen(own) : 0); *at; at++)
        *at = (char)tolower((uint8_t)*at);
    *path = (tn_step_path){.name = own ? tn_arena_printf(arena, "%s#%s", shown, own) : shown,
                           .place = place,
                           .is_stream = !read && !write,
                           .table = table};
    return tn_check(arena->cx);
}

/* A name without a schema may be that of a table in any. */
static bool may_be_one_table(const char *a, const char *b) {
    const char *a_dot = strrchr(a, '.'), *b_dot = strrchr(b, '.');
    if (a_dot && b_dot)
        return strcasecmp(a, b) == 0;
    return strcasecmp(a_dot ? a_dot + 1 : a, b_dot ? b_dot + 1 : b) == 0;
}

static bool is_in_word(char c) {
    return isalnum((uint8_t)c) || c == '_';
}

static bool mentions(const char *query, const char *table) {
    const char *dot = strrchr(table, '.'), *name = dot ? dot + 1 : table;
    for (const char *at = query; *name && (at = strcasestr(at, name)); at++)
        if ((at == query || !is_in_word(at[-1])) && !is_in_word(at[strlen(name)]))
            return true;
    return false;
}

bool tn_table_feeds(const tn_step_path *output, const tn_step_path *input) {
    const tn_step_table *written = output->table, *read = input->table;
    const char *from = read ? read->database : input->place;
    const char *to = written ? written->database : output->place;
    if (!tn_paths_overlap(from, to, false) && !tn_uris_may_overlap(from, to, false))
        return false;
    if (!read || !written || !written->options.table)
        return true;
    if (read->options.query)
        return mentions(read->options.query, written->options.table);
    return !read->options.table || may_be_one_table(read->options.table, written->options.table);
}

static tn_status hash_batch(const tn_batch *batch, tn_arena *arena, uint64_t *stamp) {
    tn_buffer *scratch;
    TN_NEW(scratch, arena, 1);
    TN_TRY(tn_buffer_init_in(scratch, arena));
    for (size_t row = 0; row < batch->rows; row++) {
        for (size_t c = 0; c < batch->width; c++) {
            tn_value value;
            TN_TRY(tn_vector_value(&batch->columns[c], row, arena, &value));
            const tn_bytes text = tn_kind_has_bytes(value.kind) ? tn_value_bytes(&value)
                                                                : tn_value_text(&value, scratch);
            *stamp = XXH3_64bits_withSeed(text.data, text.size, *stamp + value.kind);
        }
    }
    return tn_check(arena->cx);
}

static tn_status hash_split(tn_cursor *cursor, tn_context *cx, uint64_t *stamp) {
    for (;;) {
        const tn_batch *batch;
        TN_TRY(cursor->next(cursor, &batch));
        if (!batch)
            return TN_OK;
        tn_arena arena;
        tn_arena_init(&arena, cx);
        const tn_status status = hash_batch(batch, &arena, stamp);
        tn_arena_release(&arena);
        TN_TRY(status);
    }
}

static tn_status hash_rows(tn_reader *reader, tn_arena *arena, uint64_t *stamp) {
    const tn_schema *schema = &reader->schema;
    tn_request *request;
    tn_scan_column *projection;
    tn_cursor *cursor;
    TN_NEW(request, arena, 1);
    TN_NEW(projection, arena, schema->count);
    for (size_t c = 0; c < schema->count; c++) {
        const tn_column *column = &schema->columns[c];
        projection[c] = (tn_scan_column){TN_SCAN_COLUMN, c, .count = 1};
        *stamp =
            XXH3_64bits_withSeed(column->name, strlen(column->name), *stamp + column->type.kind);
    }
    *request =
        (tn_request){projection, schema->count, BATCH_ROWS, .split_size = TN_MIB, .threads = 1};
    TN_TRY(reader->open_cursor(reader, arena, request, &cursor));
    for (;;) {
        bool found;
        TN_TRY(cursor->claim(cursor, &found));
        if (!found)
            return TN_OK;
        TN_TRY(hash_split(cursor, arena->cx, stamp));
    }
}

/* In a context of its own, where a missing table stops nothing else. `stamp` may be NULL. */
static bool read_table(const tn_context *run, const tn_step_table *table, uint64_t *stamp) {
    tn_context cx;
    tn_arena arena;
    tn_reader *reader;
    tn_context_init(&cx, run->memory);
    tn_arena_init(&arena, &cx);
    const bool is_read =
        tn_database_reader_open(&arena, table->address, &table->options, &reader) == TN_OK &&
        (!stamp || hash_rows(reader, &arena, stamp) == TN_OK);
    tn_arena_release(&arena);
    tn_context_release(&cx);
    return is_read;
}

uint64_t tn_table_stamp(const tn_context *cx, const tn_step_path *input, uint64_t seed) {
    return !input->table->is_on_server && read_table(cx, input->table, &seed) ? seed : TN_NO_STAMP;
}

bool tn_table_exists(const tn_context *cx, const tn_step_path *output) {
    return read_table(cx, output->table, NULL);
}

bool tn_is_table_place(const char *key) {
    return tn_is_database_url(key) ||
           tn_bytes_start_with(tn_bytes_of(key), tn_bytes_of(SQLITE_SCHEME));
}
