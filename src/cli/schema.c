/* tenon schema */
#include "cli/cluster.h"
#include "cli/schema_c.h"
#include "cli/schema_report.h"
#include "format/distributed.h"
#include "format/formats.h"

static const char usage[] =
    "Usage: tenon schema PATH [OPTIONS]\n"
    "       tenon schema --c FILE.avsc [--prefix NAME]\n"
    "\n"
    "Shows an input's format, dialect, columns and types, as join and sql see them.\n"
    "An untyped column is text whose use decides how it is read. It is shown with the\n"
    "narrowest type that holds all its values, which Parquet or ORC output gives it.\n"
    "\n"
    "Each column also has its NULLs, its distinct values, whether it could be a key,\n"
    "a histogram and its range. All are exact, and take a few passes over the rows.\n"
    "A histogram runs from min to max; for text, it shows the commonest values.\n"
    "\n"
    "Columns:\n"
    "  --brief              Only names and types, in at most one pass\n"
    "\n"
    "On a cluster's file system:\n"
    "  --engine NAME        hadoop or spark, to reach a path such as hdfs:///orders.\n"
    "                       It starts no job\n"
    "  --conf KEY=VALUE     A setting of that cluster. Repeatable\n"
    "\n"
    "C structs:\n"
    "  --c                  Print a header with structs for an Avro schema, and the\n"
    "                       tables that tenon_avro.h needs. PATH is a file of JSON,\n"
    "                       or an Avro container file\n"
    "  --prefix NAME        Start the name of each C type with this\n";

static const char examples[] = "  tenon schema orders.csv\n"
                               "  tenon schema customers/ --read schema=customer.avsc\n"
                               "  tenon schema --c order.avsc > order.h\n";

static tn_status show_input(tn_cli *cli, const char *path, bool is_brief) {
    tn_read_options options;
    TN_TRY(tn_read_settings_apply(&cli->reads, "1", &options));
    TN_TRY(tn_read_settings_check_used(&cli->reads, "there is one input, so KEY=VALUE is enough"));
    return tn_cli_print_schema(cli, path, options, is_brief);
}

static tn_status run(tn_cli *cli, char *const *words) {
    bool wants_c = false, is_brief = false;
    const char *prefix = NULL, *engine = NULL;
    tn_words settings = {0};
    const tn_option options[] = {{"--brief", .flag = &is_brief}, {"--c", .flag = &wants_c},
                                 {"--prefix", .text = &prefix},  {"--engine", .text = &engine},
                                 {"--conf", .list = &settings},  {0}};
    tn_words paths;
    TN_TRY(tn_cli_parse(cli, words, options, &paths));
    TN_TRY(
        tn_cluster_config_init(&cli->cluster, &cli->arena, engine, settings.items, settings.count));
    TN_TRY(tn_cli_attach_cluster(cli));
    tn_stay_in_submitter(&cli->cx);
    if (paths.count != 1)
        return tn_invalid(&cli->cx, "schema needs one input, as in `tenon schema orders.csv`; "
                                    "put a glob in quotes");
    if (wants_c ? cli->reads.count > 0 : prefix != NULL)
        return tn_invalid(&cli->cx, wants_c ? "--c takes no read options" : "--prefix needs --c");
    const tn_format *named = tn_format_of_path(paths.items[0]);
    if (wants_c && named && named->is_columnar)
        return tn_invalid(&cli->cx, "--c needs an Avro schema or an Avro file; `tenon sql` can "
                                    "convert Parquet and ORC to Avro");
    return wants_c ? tn_print_c_header(&cli->arena, paths.items[0], prefix ? prefix : "")
                   : show_input(cli, paths.items[0], is_brief);
}

const tn_command tn_schema_command = {
    .name = "schema",
    .summary = "Show an input's format, columns, types and statistics",
    .usage = usage,
    .examples = examples,
    .takes = TN_TAKES_READ | TN_TAKES_LIMITS,
    .run = run,
};
