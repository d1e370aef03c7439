/* Connects, and runs a tool. Those that only ask the database are here. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/machine.h"
#include "format/database/pool.h"
#include "format/distributed.h"
#include "io/file_tools.h"
#include "sqoop/job.h"
#include "sqoop/saved_job.h"

/* Unlike Sqoop, it drops the line break that an editor leaves at the end of the file. */
static tn_status find_password(tn_arena *arena, const tn_sqoop_command *c, const char **password) {
    tn_bytes text = {0};
    const char *path = c->password_file;
    *password = c->password;
    if (c->asks_password) {
        const char *typed = getpass("Enter password: ");
        if (!typed)
            return tn_fail_errno(arena->cx, "read", "a password");
        text = tn_bytes_of(typed);
    } else if (path) {
        path += strncmp(path, "file://", strlen("file://")) ? 0 : strlen("file://");
        TN_TRY(tn_files_read(arena, path, &text));
        if (!text.data)
            return tn_fail(arena->cx, "there is no password file %s",
                           tn_show(tn_bytes_of(path)).text);
    }
    while (text.size && (text.data[text.size - 1] == '\n' || text.data[text.size - 1] == '\r'))
        text.size--;
    if (text.data)
        *password = tn_arena_copy(arena, text);
    return tn_check(arena->cx);
}

/* A copy of the job, with an arena and a connection of its own, transfers one table or query. */
static tn_status transfer_within(tn_sqoop_job *job) {
    const bool exports = job->command->tool == TN_SQOOP_EXPORT;
    tn_plan_options options = job->host->options;
    if (!exports &&
        job->settings.mappers < (options.run.threads ? options.run.threads : tn_machine_cores()))
        options.run.threads = job->settings.mappers;
    TN_TRY(tn_planner_init(&job->planner, job->arena, &options));
    tn_plan *plan = job->planner.plan;
    TN_TRY(tn_connection_pool_new(job->arena, &plan->connections));
    TN_TRY(tn_connection_pool_add(plan->connections, job->database.path, &job->connection));
    if (job->table_name)
        TN_TRY(tn_connection_find_table(job->connection, job->table_name, &job->table));
    if (job->table_name && !job->table.exists)
        return tn_fail(job->arena->cx, "%s has no table %s; `tenon sqoop list-tables` lists them",
                       job->connection->name, tn_show(tn_bytes_of(job->table_name)).text);
    return exports ? tn_sqoop_export(job) : tn_sqoop_import(job);
}

static tn_status transfer(tn_sqoop_job job, const char *table) {
    tn_arena arena;
    tn_arena_init(&arena, job.arena->cx);
    job.arena = &arena;
    job.table_name = table;
    const tn_status status = transfer_within(&job);
    if (status == TN_INVALID && tn_check(arena.cx) == TN_OK)
        tn_record_failure(arena.cx, status, "%s", job.planner.builder.complaint.text);
    tn_arena_release(&arena);
    return status;
}

static tn_status visit_tables(const tn_sqoop_job *job) {
    tn_database_tables tables;
    tn_sqoop_list excluded;
    TN_TRY(tn_sqoop_split(job->arena, job->command->excluded_tables, &excluded));
    TN_TRY(tn_connection_list_tables(job->connection, &tables));
    for (const tn_database_table *table = tables.items; table < tables.items + tables.count;
         table++) {
        bool is_wanted = table->is_base_table;
        for (size_t i = 0; i < excluded.count; i++)
            is_wanted &= strcmp(excluded.items[i], table->name) != 0;
        if (is_wanted && job->command->tool == TN_SQOOP_LIST_TABLES)
            puts(table->name);
        else if (is_wanted)
            TN_TRY(transfer(*job, table->name));
    }
    return TN_OK;
}

static tn_status list_databases(tn_connection *c) {
    tn_text_rows rows;
    TN_TRY(tn_connection_ask(c, c->driver->list_databases, &rows));
    for (size_t i = 0; i < rows.count; i++)
        puts(rows.texts[i]);
    return TN_OK;
}

enum { CELL_WIDTH = 20 };

static void print_rule(size_t columns) {
    for (size_t i = 0; i < 1 + columns * (CELL_WIDTH + 3); i++)
        putchar('-');
    putchar('\n');
}

/* The state is the number of columns of the table that is being printed, or 0. */
static tn_status print_row(void *state, const char *const *texts, size_t count, bool are_names) {
    *(size_t *)state = count;
    if (are_names)
        print_rule(count);
    fputs("| ", stdout);
    for (size_t i = 0; i < count; i++)
        printf("%-*s | ", CELL_WIDTH, texts[i] ? texts[i] : "(null)");
    putchar('\n');
    if (are_names)
        print_rule(count);
    return TN_OK;
}

static tn_status evaluate(tn_connection *c, const char *sql) {
    uint64_t changed = 0;
    size_t columns = 0;
    TN_TRY(tn_connection_evaluate(c, sql, print_row, &columns, &changed));
    if (columns)
        print_rule(columns);
    else
        tn_notice(c->arena->cx, TN_NOTE, "%" PRIu64 " row(s) updated", changed);
    return TN_OK;
}

tn_status tn_sqoop_run(tn_arena *arena, const tn_sqoop_command *command,
                       const tn_sqoop_host *host) {
    tn_stay_in_submitter(arena->cx);
    if (command->tool == TN_SQOOP_JOB || command->job.creates)
        TN_TRY(tn_sqoop_use_store(arena, &command));
    if (!command)
        return TN_OK;
    tn_sqoop_job job = {arena, command, .host = host};
    const tn_sqoop_tool tool = command->tool;
    const char *password;
    TN_TRY(tn_sqoop_check(arena, command, &job.settings));
    if (command->only_checks)
        return TN_OK;
    TN_TRY(find_password(arena, command, &password));
    TN_TRY(tn_sqoop_translate_url(arena, command, password, &job.database));
    if (tool == TN_SQOOP_IMPORT || tool == TN_SQOOP_EXPORT || tool == TN_SQOOP_CREATE_HIVE_TABLE)
        return transfer(job, command->table);
    TN_TRY(tn_connection_open(arena, job.database.path, tool == TN_SQOOP_EVAL, &job.connection));
    return tool == TN_SQOOP_EVAL             ? evaluate(job.connection, command->query)
           : tool == TN_SQOOP_LIST_DATABASES ? list_databases(job.connection)
                                             : visit_tables(&job);
}
