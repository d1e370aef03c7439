/* tenon sql */
#include "base/bytes.h"
#include "cli/report.h"
#include "sql/script_file.h"

static const char usage[] =
    "Usage: tenon sql 'QUERY' [-t NAME=PATH ...] [OPTIONS]\n"
    "       tenon sql -f FILE [-t NAME=PATH ...] [OPTIONS]\n"
    "\n"
    "Runs a query on files. A table is a 'path' in single quotes, a call such as\n"
    "read_csv('path', header=false), or a name given with -t. A path is a file, a\n"
    "folder, a glob, a pipe or -, of delimited text, JSON, Avro, Parquet or ORC.\n"
    "\n"
    "Query:\n"
    "  -f FILE              Read the query from a file, or with - from standard input\n"
    "  --file FILE          The same as -f\n"
    "  -t NAME=PATH         Name a table; --read NAME:KEY=VALUE sets its options\n"
    "  --table NAME=PATH    The same as -t\n"
    "  --set NAME=VALUE     The value of ${NAME}: never SQL text. Repeatable\n"
    "  --audit              Report how well each join matches, and why rows do not\n"
    "\n"
    "The syntax is DuckDB's, with joins, subqueries, windows, grouping sets, set\n"
    "operations, PIVOT and unnest; also DESCRIBE, SUMMARIZE and EXPLAIN. Fields of\n"
    "text files have no type until they are used: 007 keeps its zeros, compares with\n"
    "a number as 7, and sums exactly. \"Double quotes\" go around names.\n";

static const char examples[] =
    "  tenon sql \"SELECT * FROM 'orders.csv' WHERE amount > 100 ORDER BY amount\"\n"
    "  tenon sql -t c=customers.csv -t o=orders.csv \\\n"
    "    'SELECT name, sum(amount) FROM c JOIN o ON id = customer_id GROUP BY name'\n"
    "  tenon sql \"DESCRIBE 'events.jsonl.gz'\"\n"
    "  tenon sql -f report.sql -o report.csv --memory 256M\n";

static tn_status take_text(tn_cli *cli, tn_words operands, tn_sql_request *request) {
    if (operands.count + (request->file != NULL) != 1)
        return tn_invalid(&cli->cx, operands.count
                                        ? "sql takes one query, in quotes or with -f FILE"
                                        : "sql needs a query, as in `tenon sql \"SELECT * FROM "
                                          "'a.csv'\"`; see --help");
    if (request->file)
        return tn_read_script_file(&cli->arena, request->file, request);
    request->text = tn_bytes_of(operands.items[0]);
    if (tn_has_suffix(request->text, ".sql") && !strpbrk(operands.items[0], " \t\n"))
        return tn_invalid(&cli->cx, "%s is not a query; read one from a file with -f",
                          tn_show(request->text).text);
    return TN_OK;
}

static tn_status run(tn_cli *cli, char *const *words) {
    tn_sql_request request = {0};
    tn_words operands, tables = {0}, settings = {0};
    bool audits = false;
    const tn_option options[] = {
        {"-f", .text = &request.file},
        {"--file", .text = &request.file},
        {"-t", .list = &tables},
        {"--table", .list = &tables},
        {"--set", .list = &settings},
        {"--audit", .flag = &audits},
        {0},
    };
    TN_TRY(tn_cli_parse(cli, words, options, &operands));
    TN_TRY(tn_audit_new(&cli->arena, audits, NULL, &cli->options, &cli->audit));
    TN_TRY(take_text(cli, operands, &request));
    TN_TRY(tn_sql_request_name_tables(&request, tables.items, tables.count, &cli->reads));
    request.takes_parameters = settings.count > 0;
    TN_TRY(tn_sql_request_set_parameters(&request, &cli->arena, settings.items, settings.count));
    tn_plan *plan;
    TN_TRY(tn_sql_plan_new(&cli->arena, &request, &cli->options, &plan, &cli->explains));
    return tn_cli_run_plan(cli, plan, NULL);
}

const tn_command tn_sql_command = {
    .name = "sql",
    .summary = "Run a SQL query on files",
    .usage = usage,
    .examples = examples,
    .takes = TN_TAKES_ALL,
    .run = run,
};
