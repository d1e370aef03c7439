#include "sqoop/saved_job.h"

#include <ctype.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/path_syntax.h"
#include "base/redact.h"
#include "catalog/catalog.h"
#include "io/file_tools.h"
#include "io/lock_file.h"
#include "io/paths.h"
#include "io/remote.h"
#include "sqoop/arrivals.h"

#define SUFFIX ".json"
enum { FORMAT_VERSION = 1 };

struct tn_sqoop_saved_job {
    const char *name, *path;
    json_t *root; /* NULL if there is no such job */
};

typedef struct tn_sqoop_saved_job saved_job;

/* Any text as the name of one file that is not hidden. NULL on failure. */
static const char *encode_name(tn_arena *arena, tn_bytes name) {
    char *encoded = tn_arena_alloc(arena, 3 * name.size + 1), *end = encoded;
    if (!encoded)
        return NULL;
    *end = '\0';
    for (size_t i = 0; i < name.size; i++) {
        const uint8_t byte = (uint8_t)name.data[i];
        const bool is_plain = isalnum(byte) || byte == '_' || byte == '-' || (i && byte == '.');
        end += sprintf(end, is_plain ? "%c" : "%%%02X", byte);
    }
    return encoded;
}

/* A metastore is known by its host, port and database. Credentials in its URL are left out. */
static tn_status find_store(tn_arena *arena, const char *url, const char **store) {
    const char *folder = getenv("TENON_SQOOP_JOBS"), *home = getenv("HOME"), *name = "default";
    if ((!folder || !*folder) && (!home || !*home))
        return tn_invalid(arena->cx, "saved jobs need a folder; set TENON_SQOOP_JOBS or HOME");
    if (!folder || !*folder)
        folder = tn_arena_printf(arena, "%s/.sqoop/tenon", home);
    if (url) {
        const char *at = strrchr(url, '@'), *slashes = strstr(url, "//");
        const char *start = slashes ? slashes + 2 : url;
        if (at && at < start + strcspn(start, "="))
            start = at + 1;
        name = encode_name(arena, (tn_bytes){start, strcspn(start, ";?")});
    }
    TN_TRY(tn_check(arena->cx));
    *store = tn_arena_printf(arena, "%s/%s%s", folder, url ? "meta-" : "", name);
    return tn_check(arena->cx);
}

static void release(void *self) {
    json_decref(((saved_job *)self)->root);
}

static tn_status refuse_damaged(tn_context *cx, const saved_job *job) {
    return tn_fail(cx, "the saved job %s is damaged; fix it, or use --delete and --create",
                   job->path);
}

static tn_status load(tn_arena *arena, saved_job *job) {
    tn_bytes text;
    TN_TRY(tn_files_read(arena, job->path, &text));
    if (!text.data)
        return TN_OK;
    job->root = json_loadb(text.data, text.size, 0, NULL);
    const json_int_t version = json_integer_value(json_object_get(job->root, "version"));
    if (version > FORMAT_VERSION)
        return tn_fail(arena->cx, "the saved job %s needs a newer tenon", job->path);
    return version == FORMAT_VERSION && json_is_string(json_object_get(job->root, "tool")) &&
                   json_is_object(json_object_get(job->root, "flags"))
               ? TN_OK
               : refuse_damaged(arena->cx, job);
}

static tn_status store(tn_arena *arena, const saved_job *job) {
    char *dumped = json_dumps(job->root, JSON_INDENT(2));
    const char *text = dumped ? tn_arena_printf(arena, "%s\n", dumped) : NULL;
    free(dumped);
    return text ? tn_files_write(arena, job->path, tn_bytes_of(text))
                : tn_fail(arena->cx, "cannot write %s", job->path);
}

/* Takes `value`, which is NULL if it was made of text that is not UTF-8. */
static tn_status put(tn_context *cx, json_t *object, const char *key, json_t *value) {
    return json_object_set_new(object, key, value) == 0
               ? TN_OK
               : tn_invalid(cx, "a saved job holds only UTF-8, which its %s is not", key);
}

static tn_status put_flags(tn_context *cx, const tn_sqoop_command *command, json_t *flags) {
    tn_sqoop_flag flag;
    for (size_t at = 0; tn_sqoop_next_flag(command, &at, &flag);) {
        if (!strcmp(flag.name, "password"))
            tn_notice(cx, TN_WARNING,
                      "a saved job keeps no password; give --password-file, now or to --exec");
        else
            TN_TRY(put(cx, flags, flag.name, flag.value ? json_string(flag.value) : json_true()));
    }
    return TN_OK;
}

/* Only Sqoop's own settings mean anything to tenon. */
static tn_status put_settings(tn_arena *arena, const tn_properties *given, json_t *settings) {
    for (size_t i = 0; i < given->count; i++) {
        const tn_catalog_property setting = given->items[i];
        const char *text = tn_arena_printf(arena, "%s=%s", setting.key, setting.value);
        if (text && !strncmp(text, "sqoop.", strlen("sqoop.")) &&
            !tn_holds_secret(tn_bytes_of(text)))
            TN_TRY(put(arena->cx, settings, setting.key, json_string(setting.value)));
    }
    return tn_check(arena->cx);
}

static tn_status check_new_job(tn_arena *arena, const tn_sqoop_command *command) {
    if (command->tool == TN_SQOOP_JOB)
        return tn_invalid(arena->cx, "--create needs a tool after `--`, as in `-- import`");
    if (command->connect && tn_holds_secret(tn_bytes_of(command->connect)))
        return tn_invalid(arena->cx, "a saved job keeps no password; take it out of --connect, and "
                                     "give --password-file");
    return tn_sqoop_check(arena, command, &(tn_sqoop_settings){0});
}

static tn_status create(tn_arena *arena, const tn_sqoop_command *command, saved_job *job) {
    if (job->root)
        return tn_fail(arena->cx, "the saved job %s already exists; remove it with --delete",
                       tn_show(tn_bytes_of(job->name)).text);
    job->root = json_pack("{s:i, s:s, s:{}, s:{}}", "version", FORMAT_VERSION, "tool",
                          command->tool_name, "flags", "settings");
    TN_TRY(put_flags(arena->cx, command, json_object_get(job->root, "flags")));
    TN_TRY(put_settings(arena, &command->settings, json_object_get(job->root, "settings")));
    return store(arena, job);
}

static tn_status list(tn_arena *arena, const char *folder) {
    tn_file_entries files;
    TN_TRY(tn_files_list_folder(arena, folder, &files));
    puts("Available jobs:");
    for (size_t i = 0; i < files.count; i++) {
        const tn_bytes name = tn_bytes_of(tn_files_name(files.items[i].path));
        if (*name.data != '.' && tn_has_suffix(name, SUFFIX))
            printf(
                "  %s\n",
                tn_percent_decode(arena, (tn_bytes){name.data, name.size - strlen(SUFFIX)}).data);
    }
    return tn_check(arena->cx);
}

/* Scripts look for the last value under Sqoop's name for it. */
static void show(const saved_job *job) {
    const char *name;
    json_t *value;
    printf("Job: %s\nTool: %s\nOptions:\n----------------------------\n", job->name,
           json_string_value(json_object_get(job->root, "tool")));
    for (const char *const *part = TN_LIST("flags", "settings"); *part; part++) {
        json_object_foreach(json_object_get(job->root, *part), name, value) {
            printf("%s = %s\n", strcmp(name, "last-value") ? name : "incremental.last.value",
                   json_is_string(value) ? json_string_value(value) : "true");
        }
    }
}

static tn_status finish(tn_arena *arena, const saved_job *job, const char *last_value) {
    if (last_value)
        TN_TRY(put(arena->cx, json_object_get(job->root, "flags"), "last-value",
                   json_string(last_value)));
    json_object_del(job->root, "pending");
    return store(arena, job);
}

/* Settles an import that stopped while it was committing. */
static tn_status recover(tn_arena *arena, const saved_job *job) {
    json_t *pending = json_object_get(job->root, "pending"), *files;
    const char *value, *folder, *database = NULL, *table = NULL;
    if (!pending)
        return TN_OK;
    if (json_unpack(pending, "{s:s, s:s, s:o, s?s, s?s}", "last-value", &value, "folder", &folder,
                    "files", &files, "database", &database, "table", &table) != 0)
        return refuse_damaged(arena->cx, job);
    if (database && table) { /* the look-up undoes a commit that was cut short */
        tn_catalog *catalog;
        TN_TRY(tn_catalog_open(arena, NULL, NULL, &catalog));
        TN_TRY(tn_catalog_find_table(catalog, arena, database, table, &(tn_catalog_table *){0}));
    }
    tn_sqoop_list arrived = {0};
    TN_TRY(tn_sqoop_find_arrived(arena, folder, files, &arrived));
    const bool is_whole = !json_array_size(files);
    for (size_t i = 0; !is_whole && i < arrived.count; i++)
        TN_TRY(tn_files_remove(arena, arrived.items[i]));
    tn_notice(arena->cx, TN_NOTE, "the last run of this job stopped %s",
              is_whole ? "after its rows arrived, so they are not imported again"
                       : "before all its rows arrived, so they are imported again");
    return finish(arena, job, is_whole ? value : NULL);
}

/* The job's flags, and then those that were typed. */
static tn_status combine(tn_arena *arena, saved_job *job, const tn_sqoop_command *typed,
                         const tn_sqoop_command **combined) {
    tn_sqoop_command *command;
    const char *name;
    json_t *value;
    TN_NEW(command, arena, 1);
    *combined = command;
    *command = (tn_sqoop_command){.only_checks = typed->only_checks, .saved = job};
    TN_TRY(tn_sqoop_choose_tool(arena->cx, json_string_value(json_object_get(job->root, "tool")),
                                command));
    json_object_foreach(json_object_get(job->root, "flags"), name, value) {
        const char *text = json_is_string(value) ? json_string_value(value) : NULL;
        if (!text && !json_is_true(value))
            return refuse_damaged(arena->cx, job);
        TN_TRY(tn_sqoop_set_flag(arena, command, name, text));
    }
    json_object_foreach(json_object_get(job->root, "settings"), name, value) {
        TN_TRY(tn_properties_set(&command->settings, arena, name, json_string_value(value)));
    }
    if (command->tool == TN_SQOOP_JOB)
        return refuse_damaged(arena->cx, job);
    if (typed->password || typed->password_file || typed->asks_password)
        command->password = command->password_file = command->asks_password = NULL;
    if (typed->target_dir || typed->warehouse_dir)
        command->target_dir = command->warehouse_dir = NULL;
    tn_sqoop_flag flag;
    for (size_t at = 0; tn_sqoop_next_flag(typed, &at, &flag);)
        TN_TRY(tn_sqoop_set_flag(arena, command, flag.name, flag.value));
    for (size_t i = 0; i < typed->settings.count; i++)
        TN_TRY(tn_properties_set(&command->settings, arena, typed->settings.items[i].key,
                                 typed->settings.items[i].value));
    return TN_OK;
}

static tn_status lock(tn_arena *arena, const char *folder, const saved_job *job) {
    int error;
    TN_TRY(tn_files_make_folder(arena, folder));
    TN_TRY(tn_lock_file(arena, job->path, "job", &error));
    return error ? tn_fail(arena->cx, "cannot keep jobs in %s: %s; set TENON_SQOOP_JOBS", folder,
                           tn_show_errno(error).text)
                 : TN_OK;
}

static tn_status report_missing(tn_context *cx, const tn_sqoop_command *c, const char *folder,
                                const char *name) {
    if (c->only_checks) {
        tn_notice(cx, TN_NOTE, "the saved job %s is not at hand, so it is not checked",
                  tn_show(tn_bytes_of(name)).text);
        return TN_OK;
    }
    return tn_fail(cx,
                   "there is no saved job %s in %s; tenon reads no metastore of Sqoop's, so save "
                   "it with `tenon sqoop job %s--create NAME -- import FLAGS`",
                   tn_show(tn_bytes_of(name)).text, folder,
                   c->job.store ? "--meta-connect URL " : "");
}

static tn_status use_job(tn_arena *arena, const tn_sqoop_command *c, const char *folder,
                         saved_job *job, const tn_sqoop_command **runs) {
    tn_file_kind kind;
    TN_TRY(tn_files_look(arena, job->path, &kind));
    if (!c->only_checks && (kind != TN_NO_FILE || c->job.creates))
        TN_TRY(lock(arena, folder, job));
    if (c->job.deletes && kind != TN_NO_FILE)
        return c->only_checks ? TN_OK : tn_files_remove(arena, job->path);
    TN_TRY(load(arena, job));
    if (c->job.creates)
        return create(arena, c, job);
    if (!job->root)
        return report_missing(arena->cx, c, folder, job->name);
    if (!c->only_checks)
        TN_TRY(recover(arena, job));
    if (c->job.shows && !c->only_checks)
        show(job);
    return c->job.executes ? combine(arena, job, c, runs) : TN_OK;
}

tn_status tn_sqoop_use_store(tn_arena *arena, const tn_sqoop_command **command) {
    const tn_sqoop_command *c = *command;
    const char *const actions[] = {c->job.creates, c->job.executes, c->job.shows, c->job.deletes,
                                   c->job.lists};
    const char *folder = NULL, *name = "";
    size_t count = 0;
    *command = NULL;
    for (size_t i = 0; i < TN_COUNT(actions); i++) {
        count += actions[i] != NULL;
        name = actions[i] ? actions[i] : name;
    }
    if (count != 1 || !*name)
        return tn_invalid(arena->cx, "sqoop job takes one of --create NAME, --exec NAME, --show "
                                     "NAME, --delete NAME and --list");
    if (c->job.creates)
        TN_TRY(check_new_job(arena, c));
    if (c->only_checks && (c->job.creates || c->job.lists))
        return TN_OK;
    TN_TRY(find_store(arena, c->job.store, &folder));
    if (c->job.lists)
        return list(arena, folder);
    saved_job *job;
    TN_NEW(job, arena, 1);
    TN_TRY(tn_arena_defer(arena, release, job));
    const char *file = encode_name(arena, tn_bytes_of(name));
    job->name = name;
    job->path = file ? tn_arena_printf(arena, "%s/%s" SUFFIX, folder, file) : NULL;
    return job->path ? use_job(arena, c, folder, job, command) : TN_FAILED;
}

tn_status tn_sqoop_note_pending(tn_arena *arena, const tn_sqoop_command *command,
                                const char *last_value, const char *staged, const char *folder,
                                const tn_catalog_table *table) {
    const saved_job *job = command->saved;
    json_t *files;
    if (!job || !last_value)
        return TN_OK;
    TN_TRY(tn_sqoop_note_files(arena, staged, &files));
    TN_TRY(put(arena->cx, job->root, "pending",
               json_pack("{s:s, s:s, s:o, s:s*, s:s*}", "last-value", last_value, "folder", folder,
                         "files", files, "database", table ? table->database : NULL, "table",
                         table ? table->name : NULL)));
    return store(arena, job);
}

tn_status tn_sqoop_save_last_value(tn_arena *arena, const tn_sqoop_command *command,
                                   const char *last_value) {
    return command->saved && last_value ? finish(arena, command->saved, last_value) : TN_OK;
}
