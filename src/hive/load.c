/* LOAD DATA. Files go into the table as they are: copied if LOCAL, and otherwise moved. Where rows
 * must be divided among partitions or buckets, the files are read and inserted, as in Hive 4. */
#include "base/path_syntax.h"
#include "catalog/source.h"
#include "hive/insert.h"
#include "io/file_tools.h"
#include "io/paths.h"

typedef struct {
    tn_hive_statement statement;
    tn_insert_clause clause; /* its `directory` is the INPATH */
} load;

/* The files that match, and those directly in the folders that do. Hidden ones are left out. */
static tn_status list_sources(tn_arena *arena, const char *pattern, tn_catalog_names *found) {
    tn_file_system *files = tn_file_system_of(arena->cx, pattern);
    tn_file_entries matches, inside;
    TN_TRY(tn_files_look(arena, pattern, &(tn_file_kind){0})); /* refuses a URI out of reach */
    TN_TRY(files->list(files, arena, pattern, false, &matches));
    for (tn_listed_file *match = matches.items; match < matches.items + matches.count; match++) {
        inside = (tn_file_entries){.items = match, .count = match->is_match};
        if (match->is_match && match->is_folder)
            TN_TRY(tn_files_list_folder(arena, match->path, &inside));
        for (const tn_listed_file *file = inside.items; file < inside.items + inside.count;
             file++) {
            if (tn_name_is_hidden(tn_files_name(file->path)))
                continue;
            if (file->size == TN_UNKNOWN_SIZE)
                return tn_invalid(arena->cx, "LOAD DATA takes only files, and %s is %s", file->path,
                                  file->is_folder ? "a folder" : "none");
            TN_APPEND(arena, found->items, found->count, file->path);
        }
    }
    if (!found->count)
        return tn_fail(arena->cx, "LOAD DATA finds no files at %s", pattern);
    tn_catalog_names_sort(found);
    return TN_OK;
}

static const char *format_of_start(tn_bytes start) {
    static const char *const formats[][2] = {
        {"ORC", "ORC"}, {"PAR1", "Parquet"}, {"Obj\1", "Avro"}, {"SEQ\6", "SequenceFile"}};
    for (size_t i = 0; i < TN_COUNT(formats); i++)
        if (start.size >= strlen(formats[i][0]) &&
            !memcmp(start.data, formats[i][0], strlen(formats[i][0])))
            return formats[i][1];
    return "";
}

/* As Hive does, so that an OVERWRITE does not replace the rows with files that cannot be read. Text
 * can start with anything, so it is not checked. */
static tn_status check_format(tn_arena *scratch, const tn_storage *storage, const char *table,
                              const char *path) {
    const char *wanted = storage->is_sequence_file            ? "SequenceFile"
                         : storage->serde == TN_SERDE_ORC     ? "ORC"
                         : storage->serde == TN_SERDE_PARQUET ? "Parquet"
                         : storage->serde == TN_SERDE_AVRO    ? "Avro"
                                                              : NULL;
    char start[4];
    size_t size;
    tn_input_file *file;
    if (!wanted)
        return TN_OK;
    TN_TRY(tn_input_file_open(scratch, path, &file));
    TN_TRY(file->read(file, 0, start, sizeof start, &size));
    if (!size || !strcmp(format_of_start((tn_bytes){start, size}), wanted))
        return TN_OK;
    return tn_fail(
        scratch->cx,
        "%s is not %s, as the files of the table %s are; load it into a table of its own "
        "format, and INSERT from that",
        path, wanted, table);
}

static tn_status check_formats(tn_arena *arena, const tn_catalog_table *table,
                               const tn_catalog_names *sources) {
    tn_storage storage = {0};
    tn_arena *scratch = tn_arena_child(arena);
    TN_TRY(tn_catalog_declare_storage(&table->storage, &table->properties, arena, &storage));
    for (size_t i = 0; scratch && i < sources->count; i++) {
        TN_TRY(check_format(scratch, &storage, table->name, sources->items[i]));
        tn_arena_reset(scratch);
    }
    return tn_check(arena->cx);
}

/* Files of one name may come from several folders. */
static tn_status stage_copy(tn_arena *arena, const tn_table_write *write, const char *path) {
    tn_file_kind kind = TN_IS_FILE;
    const char *to = NULL;
    for (size_t number = 0; kind != TN_NO_FILE; number++) {
        to = tn_hive_copy_name(arena, write->staged, tn_files_name(path), number);
        TN_TRY(to ? tn_files_look(arena, to, &kind) : TN_FAILED);
    }
    return tn_files_copy(arena, path, to);
}

static tn_status find_place(tn_arena *arena, const tn_table_write *write, const char **place) {
    tn_catalog_partition fresh = {0};
    TN_TRY(tn_table_write_static_name(write, arena, &fresh.name));
    const tn_catalog_partition *old = tn_catalog_find_partition(write->table, fresh.name);
    *place = *fresh.name ? tn_catalog_partition_location(write->table, arena, old ? old : &fresh)
                         : write->table->location;
    return *place ? tn_path_resolve(arena, *place, place) : TN_FAILED;
}

/* A link would break if it were moved, and a file in the folder that is replaced would go with
 * that. Those are copied. */
static tn_status stage_files(tn_arena *arena, const tn_insert_clause *clause, tn_table_write *write,
                             const tn_catalog_names *sources) {
    const char *place, *resolved;
    TN_TRY(find_place(arena, write, &place));
    TN_TRY(tn_files_make_folder(arena, write->staged));
    for (size_t i = 0; i < sources->count; i++) {
        const char *path = sources->items[i];
        bool can_rename;
        TN_TRY(tn_path_resolve(arena, path, &resolved));
        TN_TRY(tn_files_can_rename(arena, path, place, &can_rename));
        const bool is_replaced = write->overwrites && tn_path_is_within(resolved, place);
        if (!clause->is_local && !is_replaced && can_rename && !strcmp(path, resolved)) {
            TN_APPEND(arena, write->moved, write->moved_count, path);
            continue;
        }
        TN_TRY(stage_copy(arena, write, path));
        if (!clause->is_local && !is_replaced)
            TN_APPEND(arena, write->copied, write->copied_count, path);
    }
    return TN_OK;
}

/* The files have the table's columns, and then those of the dynamic partitions. */
static tn_status insert_files(const load *self, tn_hive_session *session, tn_arena *arena,
                              tn_table_write *write, const char *pattern) {
    const tn_catalog_columns *keys = &write->table->partition_columns;
    tn_declared_table *declared;
    TN_TRY(tn_catalog_declare(write->table, NULL, arena, &declared));
    declared->partition_columns = (tn_schema){0};
    declared->must_exist = true;
    for (size_t k = tn_table_write_static_count(write); k < keys->count; k++)
        TN_TRY(
            tn_schema_add(&declared->columns, arena,
                          (tn_column){.name = keys->items[k].name, .type = keys->items[k].type}));
    tn_binder b;
    tn_relation *scan = NULL;
    tn_exprs values = {0};
    tn_store store;
    TN_TRY(tn_binder_init(&b, arena, self->statement.request, &session->request->options));
    tn_planner *p = &b.planner;
    TN_TRY(tn_relation_wrap(p, TN_RELATION_SCAN, &scan));
    TN_TRY(tn_plan_open_dataset(p->plan, pattern, &(tn_read_options){.declared = declared},
                                &scan->dataset));
    TN_TRY(tn_dataset_read_headers(scan->dataset));
    for (size_t c = 0; c < declared->columns.count; c++) {
        const tn_expr *column;
        TN_TRY(tn_scan_project(p, scan, (tn_scan_column){.kind = TN_SCAN_COLUMN, .column = c}, NULL,
                               &column));
        TN_TRY(tn_exprs_add(p, &values, column));
    }
    TN_TRY(tn_binder_locate(&b, self->clause.at,
                            tn_table_write_store(write, p, scan, &values, &store)));
    TN_TRY(tn_planner_finish_stores(p, &store, 1));
    return tn_hive_run_plan(session, &self->statement, p->plan);
}

static tn_status run(const tn_hive_statement *statement, tn_hive_session *session,
                     tn_arena *arena) {
    const load *self = TN_OWNER(statement, const load, statement);
    tn_journal *journal = arena->cx->journal;
    const bool is_task = tn_journal_replays(journal);
    const char *pattern = NULL;
    tn_table_write write, *writes = &write;
    tn_catalog_names sources = {0};
    TN_TRY(tn_insert_find_table(&self->clause, statement->request, session, arena, &write));
    write.is_load = true;
    if (statement->explains)
        return TN_OK;
    TN_TRY(tn_table_write_stage(&write, arena));
    if (!is_task) {
        TN_TRY(tn_hive_resolve_place(session->catalog, arena, self->clause.directory,
                                     self->clause.is_local, &pattern));
        TN_TRY(list_sources(arena, pattern, &sources));
    }
    if (!is_task && tn_session_has_on(session, "hive.fileformat.check", true))
        TN_TRY(check_formats(arena, write.table, &sources));
    if (write.table->bucket_count ||
        tn_table_write_static_count(&write) < write.table->partition_columns.count)
        TN_TRY(
            insert_files(self, session, arena, &write, tn_journal_text(journal, arena, pattern)));
    else
        TN_TRY(stage_files(arena, &self->clause, &write, &sources));
    return is_task ? TN_OK : tn_table_writes_commit(session->catalog, arena, &writes, 1);
}

tn_status tn_hive_parse_load(tn_parser *p, tn_hive_session *session,
                             tn_hive_statement **statement) {
    load *self;
    TN_NEW(self, p->arena, 1);
    *self = (load){.statement.run = run, .clause.at = p->token.at};
    *statement = &self->statement;
    tn_insert_clause *clause = &self->clause;
    TN_TRY(tn_parser_expect(p, "load data"));
    clause->is_local = tn_parser_accept(p, "local");
    TN_TRY(tn_parser_expect(p, "inpath"));
    TN_TRY(tn_parse_text(p, "a path in quotes", &clause->directory));
    clause->overwrites = tn_parser_accept(p, "overwrite");
    TN_TRY(tn_parser_expect(p, "into table"));
    TN_TRY(tn_hive_parse_name(p, session, &clause->table));
    TN_TRY(tn_hive_parse_partition_spec(p, &clause->partition));
    if (tn_parser_sees(p, "inputformat"))
        return tn_parser_refuse(p, p->token.at,
                                "INPUTFORMAT in LOAD DATA is not supported; declare an external "
                                "table on the files, and INSERT from that");
    return TN_OK;
}
