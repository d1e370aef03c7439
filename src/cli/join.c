/* tenon join */
#include "api/requests.h"
#include "cli/report.h"

static const char usage[] =
    "Usage: tenon join A B [C ...] --on KEYS [--how KIND] [OPTIONS]\n"
    "\n"
    "Joins inputs on a key that they share. An input is a file, a folder, a glob, a\n"
    "pipe or -, of delimited text, JSON, Avro, Parquet or ORC; or a database.\n"
    "\n"
    "Joining:\n"
    "  --on KEYS            id: the same name in all inputs; id=customer_id: one name\n"
    "                       for each; a,b=x or a repeated --on: a composite key;\n"
    "                       user.id: a nested field\n"
    "  --asof A=B           Pair each row with the last row whose B is at or before\n"
    "                       its A. With or without --on, as is --between\n"
    "  --direction backward|forward|nearest\n"
    "                       Where --asof looks. Default: backward\n"
    "  --within DISTANCE    How far it looks: a number, or a time such as 30s or 5m\n"
    "  --between A=LOW,HIGH Pair each row with every range that holds its A\n"
    "  --any KEY            Repeated: pair rows that agree on any one of these keys\n"
    "  --fuzzy A=B          Pair each row with the rows whose B is closest to its A\n"
    "  --edits N            How many characters --fuzzy may change. Default: 2\n"
    "  --how inner|left|right|full|semi|anti\n"
    "                       Default: inner. semi keeps the rows of A that match in\n"
    "                       all others, anti those that match in none\n"
    "  --where CONDITION    Keep the joined rows that pass an SQL condition\n"
    "  --suffix TEXT        Added to a repeated column name. Default: _2\n"
    "  --select COLS        Select and rename output columns: 'a,b_2 AS c'\n"
    "  --indicator NAME     Add a column that lists each row's inputs: 1+2, 1 or 2\n"
    "  --numeric            Match numerals by value: 0042 = 42 = 42.0\n"
    "  --ignore-case        Match keys in any letter case\n"
    "  --validate 1:1|m:1|1:m\n"
    "                       Fail on a repeated key in a side marked 1\n"
    "  --audit              Report how well the inputs match, and why rows do not\n"
    "  --min-match PERCENT  Fail, writing nothing, if fewer rows of A match: 99%\n"
    "\n"
    "Keys match as text, after trimming; an empty key matches nothing. The output\n"
    "has A's columns, then each other input's without its key; a repeated name\n"
    "gets _2. Row order is unspecified, but for plain files under 1 MB in all.\n";

static const char examples[] =
    "  tenon join customers.csv orders.csv --on id=customer_id -o joined.csv\n"
    "  tenon join customers.csv orders.csv --on id=customer_id --how anti\n"
    "  tenon join orders.csv prices.tsv.gz --on sku,day=date --validate m:1\n"
    "  tenon join trades.csv quotes.csv --on symbol --asof time --within 5m\n"
    "  tenon join visits.csv blocks.csv --between address=low,high --how left\n"
    "  tenon join people.csv pay.dat --read 2:header=false --on id=c1 --null NA\n";

/* A repeated --select adds to the list. */
static tn_status merge_selects(tn_arena *arena, tn_words selects, const char **merged) {
    for (size_t i = 0; i < selects.count; i++) {
        *merged = i ? tn_arena_printf(arena, "%s,%s", *merged, selects.items[i]) : selects.items[i];
        if (!*merged)
            return TN_FAILED;
    }
    return TN_OK;
}

static tn_status parse_options(tn_cli *cli, char *const *words, tn_join_options *join) {
    tn_words paths, on = {0}, between = {0}, any = {0}, selects = {0};
    const tn_option options[] = {
        {"--on", .list = &on},
        {"--asof", .text = &join->asof},
        {"--direction", .text = &join->direction},
        {"--within", .text = &join->within},
        {"--between", .list = &between},
        {"--any", .list = &any},
        {"--fuzzy", .text = &join->fuzzy},
        {"--edits", .text = &join->edits},
        {"--where", .text = &join->where},
        {"--suffix", .text = &join->suffix},
        {"--how", .text = &join->how},
        {"--select", .list = &selects},
        {"--indicator", .text = &join->indicator},
        {"--validate", .text = &join->validate},
        {"--numeric", .flag = &join->numeric},
        {"--ignore-case", .flag = &join->ignore_case},
        {"--audit", .flag = &join->audit},
        {"--min-match", .text = &join->min_match},
        {0},
    };
    TN_TRY(tn_cli_parse(cli, words, options, &paths));
    if (paths.count < 2)
        return tn_invalid(&cli->cx, "join needs two inputs or more, as in "
                                    "`tenon join a.csv b.csv --on id`; see --help");
    TN_TRY(tn_words_list(&cli->arena, paths, &join->inputs));
    TN_TRY(tn_words_list(&cli->arena, on, &join->keys));
    TN_TRY(tn_words_list(&cli->arena, between, &join->between));
    TN_TRY(tn_words_list(&cli->arena, any, &join->any));
    join->count_unmatched = cli->stats || tn_console_is_watched(&cli->console);
    return merge_selects(&cli->arena, selects, &join->select);
}

static tn_status run(tn_cli *cli, char *const *words) {
    tn_join_options join = {0};
    TN_TRY(parse_options(cli, words, &join));
    TN_TRY(tn_audit_new(&cli->arena, join.audit, join.min_match, &cli->options, &cli->audit));
    tn_join_request *request;
    TN_TRY(tn_join_request_new(&join, &cli->reads, &request));
    tn_plan *plan;
    TN_TRY(tn_join_plan_new(&cli->arena, request, &cli->options, &plan));
    return tn_cli_run_plan(cli, plan, request->counts_unmatched ? tn_join_plan_unmatched : NULL);
}

const tn_command tn_join_command = {
    .name = "join",
    .summary = "Join two or more files on a key",
    .usage = usage,
    .examples = examples,
    .takes = TN_TAKES_ALL,
    .run = run,
};
