/* An import to a folder. The files are written to a hidden folder, and then moved into place, so a
 * failure leaves the target as it was. */
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/path_syntax.h"
#include "catalog/change.h"
#include "io/file_tools.h"
#include "io/paths.h"
#include "plan/query/set_operations.h"
#include "sqoop/append.h"
#include "sqoop/saved_job.h"

/* Keeps one row for each key, the imported one if there is one, in the order of the keys' text. */
static tn_status merge(tn_sqoop_job *job, const char *target, const tn_declared_table *table,
                       tn_result *rows) {
    tn_planner *p = &job->planner;
    tn_result both[2] = {*rows};
    tn_sqoop_list names;
    tn_exprs keys = {0};
    tn_sort_keys order = {0};
    const size_t width = rows->values.count;
    TN_TRY(tn_sqoop_split(job->arena, job->command->merge_key, &names));
    TN_TRY(tn_sqoop_scan(job, target, &(tn_read_options){.declared = table}, &both[1]));
    for (size_t i = 0; i < TN_COUNT(both); i++) {
        const tn_expr *age;
        TN_TRY(tn_expr_literal(&p->builder, tn_value_of_integer((int64_t)i), &age));
        TN_TRY(tn_sqoop_add_column(job, &both[i], "sqoop.age", age));
    }
    TN_TRY(tn_unite(p, both, TN_COUNT(both)));
    for (size_t i = 0, found; i < names.count; i++) {
        TN_TRY(tn_sqoop_find_column(job, &rows->names, "--merge-key", names.items[i], &found));
        TN_TRY(tn_exprs_add(p, &keys, both->values.items[found]));
    }
    TN_APPEND(job->arena, order.items, order.count,
              (tn_sort_key){.value = both->values.items[width]});
    TN_TRY(tn_keep_first_rows(p, keys, order, &both->relation));
    TN_TRY(tn_relation_wrap(p, TN_RELATION_ORDER, &both->relation));
    tn_sort_keys *sort = &both->relation->order.keys;
    for (size_t i = 0; i < keys.count; i++) {
        tn_sort_key key = {.value = keys.items[i]};
        TN_TRY(tn_sqoop_cast(job, (tn_type){.kind = TN_STRING}, &key.value));
        TN_APPEND(job->arena, sort->items, sort->count, key);
    }
    *rows = (tn_result){.relation = both->relation};
    for (size_t c = 0; c < width; c++)
        TN_TRY(tn_sqoop_add_column(job, rows, both->names.columns[c].name, both->values.items[c]));
    return TN_OK;
}

/* Gives the folder's absolute path or URI, through any links. */
static tn_status find_target(const tn_sqoop_job *job, tn_catalog *catalog, const char **target) {
    const tn_sqoop_command *c = job->command;
    const char *typed =
        c->target_dir ? c->target_dir
                      : tn_arena_printf(job->arena, "%s/%s",
                                        c->warehouse_dir ? c->warehouse_dir : ".", job->table_name);
    if (!c->target_dir &&
        (strchr(job->table_name, '/') || !job->table_name[strspn(job->table_name, ".")]))
        return tn_invalid(job->arena->cx, "the table %s cannot name a folder; use --target-dir",
                          tn_show(tn_bytes_of(job->table_name)).text);
    TN_TRY(typed ? tn_catalog_resolve_location(catalog, job->arena, typed, target) : TN_FAILED);
    return tn_path_is_uri(*target) ? TN_OK : tn_path_resolve(job->arena, *target, target);
}

static tn_status check_may_go(const tn_sqoop_job *job, tn_catalog *catalog, const char *target) {
    const char *file;
    TN_TRY(tn_catalog_check_may_go(catalog, job->arena, target));
    if (job->connection->driver != &tn_sqlite_driver)
        return TN_OK;
    TN_TRY(tn_path_resolve(job->arena, job->database.path, &file));
    return tn_path_is_within(file, target)
               ? tn_invalid(job->arena->cx, "%s holds the database, so it cannot be replaced",
                            target)
               : TN_OK;
}

/* Where two folders cannot be swapped, the old one is first put aside. */
static tn_status replace_folder(tn_arena *arena, const char *staged, const char *target) {
    bool is_swapped;
    TN_TRY(tn_files_inherit(arena, staged, target));
    TN_TRY(tn_files_exchange(arena, staged, target, &is_swapped));
    if (is_swapped)
        return TN_OK;
    const char *old = tn_arena_printf(arena, "%s.replaced", target);
    TN_TRY(old ? tn_files_move(arena, target, old, NULL) : TN_FAILED);
    TN_TRY(tn_files_move(arena, staged, target, NULL));
    return tn_files_remove(arena, old);
}

static tn_status find_next_number(tn_arena *arena, const char *folder, size_t *number) {
    tn_file_entries files;
    TN_TRY(tn_files_list_folder(arena, folder, &files));
    for (size_t f = 0; f < files.count; f++) {
        const char *name = tn_files_name(files.items[f].path);
        if (!strncmp(name, "part-", strlen("part-")))
            *number = tn_max(*number, strtoul(name + strcspn(name, "0123456789"), NULL, 10) + 1);
    }
    return TN_OK;
}

static tn_status import_to_folder(tn_sqoop_job *job, tn_sqoop_source *source) {
    const tn_sqoop_command *c = job->command;
    tn_arena *arena = job->arena;
    const char *target;
    tn_catalog *catalog;
    tn_declared_table *table;
    tn_file_kind kind;
    TN_TRY(tn_catalog_open(arena, NULL, NULL, &catalog));
    TN_TRY(find_target(job, catalog, &target));
    TN_TRY(tn_files_look(arena, target, &kind));
    const bool exists = kind != TN_NO_FILE;
    const bool merges = exists && c->merge_key && job->settings.by_last_modified;
    const bool appends =
        !merges && (c->appends || (c->incremental && !job->settings.by_last_modified));
    if (kind == TN_IS_FILE)
        return tn_fail(arena->cx, "%s is a file, not a folder", target);
    if (exists && !merges && !appends && !c->deletes_target)
        return tn_fail(arena->cx, "the folder %s already exists; use --append or %s", target,
                       c->incremental ? "--merge-key" : "--delete-target-dir");
    if (exists && (appends || merges))
        TN_TRY(tn_sqoop_undo_appends(arena, target));
    if (exists && !appends)
        TN_TRY(check_may_go(job, catalog, target));
    tn_sqoop_parts parts = {exists && appends ? target : tn_path_parent(arena, target),
                            .phase = merges ? 'r' : 'm'};
    TN_TRY(parts.place ? tn_sqoop_shape(job, &source->rows, &table) : TN_FAILED);
    if (merges) {
        source->split = NULL;
        source->takes_any_order = false;
        TN_TRY(merge(job, target, table, &source->rows));
    }
    if (appends)
        TN_TRY(find_next_number(arena, target, &parts.first));
    TN_TRY(tn_sqoop_write_parts(job, source, table, &parts));
    if (!merges) /* a merge may be repeated */
        TN_TRY(tn_sqoop_note_pending(arena, c, source->next_value, parts.folder, target, NULL));
    if (exists && appends)
        return tn_sqoop_append(arena, &parts, target, !c->saved || !source->next_value);
    const char *mark = tn_arena_printf(arena, "%s/_SUCCESS", parts.folder);
    TN_TRY(mark ? tn_files_write(arena, mark, tn_bytes_of("")) : TN_FAILED);
    return exists ? replace_folder(arena, parts.folder, target)
                  : tn_files_move(arena, parts.folder, target, NULL);
}

tn_status tn_sqoop_import(tn_sqoop_job *job) {
    const tn_sqoop_command *c = job->command;
    tn_sqoop_source source;
    TN_TRY(tn_sqoop_read(job, &source));
    const bool is_for_hive =
        c->hive_import || c->hcatalog_table || c->tool == TN_SQOOP_CREATE_HIVE_TABLE;
    if (!source.is_up_to_date)
        TN_TRY(is_for_hive ? tn_sqoop_import_to_hive(job, &source)
                           : import_to_folder(job, &source));
    TN_TRY(tn_sqoop_save_last_value(job->arena, c, source.next_value));
    if (source.next_value && c->saved)
        tn_notice(job->arena->cx, TN_NOTE, "%sthe job's last value is now %s",
                  source.is_up_to_date ? "there are no new rows; " : "", source.next_value);
    else if (source.next_value)
        fprintf(stderr,
                "%s To import the rows that follow, use:\n  --incremental %s\n  --check-column "
                "%s\n  --last-value %s\n",
                source.is_up_to_date ? "There are no new rows." : "The import is done.",
                c->incremental, c->check_column, source.next_value);
    return TN_OK;
}
