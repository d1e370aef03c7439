/* Any text is split into statements, which have their variables filled in, and are parsed as HiveQL
 * or refused with a message. The session has no catalog, and only the statements that set a
 * variable or define a name are run. */
#include "hive/query.h"
#include "hive/script.h"
#include "hive/statements.h"
#include "support/job.h"

static tn_status parse(tn_hive_session *session, tn_arena *arena, tn_sql_request *request) {
    tn_parser p;
    tn_lacks lacks = {0};
    tn_hive_statement *statement;
    TN_TRY(tn_hive_substitute(session, arena, &request->text));
    TN_TRY(tn_hive_describe_session(session, arena, request));
    request->time_zone = NULL; /* it would name a file */
    TN_TRY(tn_parser_init(&p, arena, request, 0));
    p.lacks = &lacks;
    const bool defines = tn_parser_sees(&p, "set") || tn_parser_sees(&p, "reset") ||
                         tn_parser_sees(&p, "create temporary");
    TN_TRY(tn_hive_parse_statement(&p, session, &statement));
    return defines && statement->is_of_session ? statement->run(statement, session, arena) : TN_OK;
}

static tn_status parse_all(tn_arena *arena, tn_bytes text) {
    tn_hive_session session = {.arena = arena,
                               .request = &(tn_hive_request){0},
                               .database = TN_DEFAULT_DATABASE,
                               .user = "user",
                               .lacks_values = text.size % 2};
    tn_hive_cursor cursor = {.rest = text};
    for (tn_sql_request request = {0};
         tn_hive_next_statement(&cursor, &request.text, &request.first_line);) {
        tn_arena own;
        tn_arena_init(&own, arena->cx);
        const tn_status status = parse(&session, &own, &request);
        tn_arena_release(&own);
        REQUIRE((status == TN_OK) == (tn_check(arena->cx) == TN_OK));
        REQUIRE(status == TN_OK || tn_context_recover(arena->cx));
    }
    return TN_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    run_job(parse_all, data, size);
    return 0;
}
