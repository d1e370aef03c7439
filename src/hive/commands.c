/* The commands of Hive's command line: `!`, dfs, source and exit. */
#include "base/bytes.h"
#include "hive/dfs.h"
#include "hive/script.h"
#include "hive/statements.h"
#include "io/child.h"
#include "io/file_tools.h"

enum { MOST_NESTED_SCRIPTS = 32 };

typedef struct {
    tn_hive_statement base;
    char **words;
    const char *path;
} command_statement;

static tn_status pass_output(void *session, tn_bytes output) {
    const tn_hive_request *request = ((tn_hive_session *)session)->request;
    return request->print(request->listener, output);
}

/* As in Hive, no shell reads the command: only whitespace separates its words. */
static tn_status run_shell(const tn_hive_statement *statement, tn_hive_session *session,
                           tn_arena *arena) {
    if (statement->explains)
        return TN_OK;
    char *const *words = ((const command_statement *)statement)->words;
    const tn_child child = {.argv = words, .owner = session, .collect = pass_output};
    tn_child_result result;
    TN_TRY(tn_child_run(arena->cx, &child, &result));
    if (result.exit_status != 0)
        return tn_fail(arena->cx, "%s %s%s", tn_show(tn_bytes_of(words[0])).text,
                       result.ending.text, result.last_lines);
    if (*result.last_lines)
        tn_notice(arena->cx, TN_NOTE, "%s said:%s", words[0], result.last_lines);
    return TN_OK;
}

tn_status tn_hive_parse_shell(tn_parser *p, tn_hive_session *session,
                              tn_hive_statement **statement) {
    if (tn_parser_sees(p, "! quit") || tn_parser_sees(p, "! q") || tn_parser_sees(p, "! exit"))
        return tn_hive_parse_exit(p, session, statement);
    if (tn_parser_sees(p, "! connect"))
        return tn_parser_refuse(p, 0,
                                "!connect is not supported: tenon has no server, and "
                                "--warehouse says where the tables are");
    command_statement *self;
    TN_NEW_STATEMENT(self, p, statement, run_shell);
    size_t count;
    p->taken_end = p->token.at + 1;
    TN_TRY(tn_hive_parse_words(p, false, &self->words, &count));
    if (count > 1 && strcmp(self->words[0], "sh") == 0 && *self->words[1] != '-' &&
        !strpbrk(self->words[1], "./")) /* Beeline's prefix */
        self->words++;
    session->may_have_made_files = true;
    return count ? TN_OK : tn_parser_refuse(p, 0, "a command must follow !");
}

static tn_status run_dfs(const tn_hive_statement *statement, tn_hive_session *session,
                         tn_arena *arena) {
    return statement->explains
               ? TN_OK
               : tn_dfs_run(session->catalog, arena, ((const command_statement *)statement)->words,
                            pass_output, session);
}

tn_status tn_hive_parse_dfs(tn_parser *p, tn_hive_session *session, tn_hive_statement **statement) {
    command_statement *self;
    TN_NEW_STATEMENT(self, p, statement, run_dfs);
    size_t count;
    tn_parser_advance(p);
    TN_TRY(tn_hive_parse_words(p, true, &self->words, &count));
    for (size_t i = 0; i < count; i++)
        TN_TRY(tn_hive_check_is_filled(p, session, 0, tn_bytes_of(self->words[i])));
    session->may_have_made_files = true;
    return count && tn_hive_find_variable(tn_bytes_of(*self->words)).size
               ? TN_OK
               : tn_dfs_check(p->arena->cx, self->words);
}

/* The first walk goes into the script too, unless that may not exist until the run has made it. */
static tn_status run_source(const tn_hive_statement *statement, tn_hive_session *session,
                            tn_arena *arena) {
    tn_hive_script script = {.file = ((const command_statement *)statement)->path};
    const char *path;
    TN_TRY(tn_catalog_resolve_path(arena, script.file, &path));
    TN_TRY(tn_files_read(arena, path, &script.text));
    if (!script.text.data && session->is_checking &&
        (session->lacks_values || session->may_have_made_files)) {
        if (session->lacks_values)
            tn_notice(arena->cx, TN_NOTE, "%s does not exist, and so was not checked", script.file);
        return TN_OK;
    }
    if (!script.text.data)
        return tn_invalid(arena->cx, "there is no script %s", script.file);
    if (memchr(script.text.data, '\0', script.text.size))
        return tn_invalid(arena->cx, "%s is not UTF-8 text", script.file);
    if (session->source_depth == MOST_NESTED_SCRIPTS) {
        session->has_exited = true;
        return tn_invalid(arena->cx, "scripts source one another more than %d deep",
                          MOST_NESTED_SCRIPTS);
    }
    session->source_depth++;
    const tn_status status = tn_hive_walk(session, &script);
    session->source_depth--;
    return status;
}

tn_status tn_hive_parse_source(tn_parser *p, tn_hive_session *session,
                               tn_hive_statement **statement) {
    command_statement *self;
    TN_NEW_STATEMENT(self, p, statement, run_source);
    self->base.is_of_session = true;
    char *path;
    tn_parser_advance(p);
    const size_t at = p->token.at;
    TN_TRY(tn_hive_parse_rest(p, true, &path));
    self->path = path;
    return tn_hive_check_is_filled(p, session, at, tn_bytes_of(path));
}

static tn_status run_exit(const tn_hive_statement *statement, tn_hive_session *session,
                          tn_arena *arena) {
    (void)statement, (void)arena;
    session->has_exited = true;
    return TN_OK;
}

tn_status tn_hive_parse_exit(tn_parser *p, tn_hive_session *session,
                             tn_hive_statement **statement) {
    (void)session;
    tn_parser_accept(p, "!");
    tn_parser_advance(p);
    TN_NEW(*statement, p->arena, 1);
    **statement = (tn_hive_statement){.run = run_exit, .is_of_session = true};
    return TN_OK;
}
