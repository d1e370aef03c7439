/* Any text is planned or refused with a message. A query of the two small tables is also run, and
 * gives as many rows under either strategy. No other file is ever opened. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sql/sql.h"
#include "support/fuzz.h"

enum { MOST_TABLES_RUN = 5 };

static const char *const contents[] = {
    "k,v,day\n1,2.50,2024-01-31\n1,x,\n,-3,2023-12-01\n2,7,2024-02-29\n",
    "{\"k\": 1, \"who\": {\"name\": \"é\"}, \"tags\": [1, 2]}\n{\"k\": 3.0, \"v\": null}\n",
};
static char paths[TN_COUNT(contents)][32];

static void make_tables(void) {
    for (size_t i = 0; i < TN_COUNT(contents); i++) {
        int fd = memfd_create("table", 0);
        size_t size = strlen(contents[i]);
        REQUIRE(fd >= 0 && write(fd, contents[i], size) == (ssize_t)size);
        snprintf(paths[i], sizeof paths[i], "/proc/self/fd/%d", fd);
    }
}

static bool is_harmless(const tn_statement *statement) {
    bool is = statement->kind == TN_SQL_QUERY || statement->kind == TN_SQL_DESCRIBE;
    for (size_t i = 0; i < statement->read_count; i++)
        is &= statement->reads[i] == paths[0] || statement->reads[i] == paths[1];
    return is;
}

static tn_status run(tn_arena *arena, tn_bytes text, tn_strategy strategy, uint64_t *rows) {
    const tn_sql_table tables[] = {{.name = "a", .path = paths[0]},
                                   {.name = "b", .path = paths[1], .options.format = "jsonl"}};
    const tn_sql_request request = {.text = text, .tables = tables, .table_count = 2};
    const tn_plan_options options = {
        .run.threads = 1, .output.path = "/dev/null", .strategy = strategy};
    tn_script script;
    tn_plan *plan;
    TN_TRY(tn_script_parse(arena, &request, &script));
    if (!script.count || !is_harmless(script.statements))
        return TN_OK;
    TN_TRY(tn_statement_plan(arena, script.statements, &options, &plan));

    tn_buffer account;
    tn_buffer_init(&account, arena->cx);
    tn_plan_explain(plan, &account);
    tn_buffer_release(&account);
    if (plan->dataset_count <= MOST_TABLES_RUN)
        TN_TRY(tn_plan_execute(plan));
    *rows = tn_plan_measure(plan).rows_out;
    return TN_OK;
}

static tn_status run_alone(tn_bytes text, tn_strategy strategy, uint64_t *rows) {
    tn_context cx;
    tn_arena arena;
    tn_context_init(&cx, 4 * TN_LEAST_MEMORY);
    tn_arena_init(&arena, &cx);
    tn_status status = run(&arena, text, strategy, rows);
    tn_arena_release(&arena);
    REQUIRE((status == TN_OK) == (tn_check(&cx) == TN_OK));
    REQUIRE(cx.allocated == 0);
    tn_context_release(&cx);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!*paths[0])
        make_tables();
    const tn_bytes text = {(const char *)data, size};
    uint64_t rows[2] = {0};
    if (run_alone(text, TN_STRATEGY_AUTO, &rows[0]) == TN_OK &&
        run_alone(text, TN_REDUCE_SIDE, &rows[1]) == TN_OK)
        REQUIRE(rows[0] == rows[1]);
    return 0;
}
