#include "cli/command.h"
#include "format/formats.h"

enum { HELP_WIDTH = 80, DESCRIPTION_INDENT = 23 };

void tn_help_list_add(tn_help_list *list, const char *prefix, tn_bytes word) {
    const size_t width = strlen(prefix) + word.size;
    if (list->column && list->column + 1 + width > HELP_WIDTH) {
        putchar('\n');
        list->column = 0;
    }
    const size_t spaces = list->column ? 1 : list->indent;
    printf("%*s%s%.*s", (int)spaces, "", prefix, TN_SPLAT(word));
    list->column += spaces + width;
}

/* The completions read this list. */
static void print_formats(void) {
    tn_shown formats = tn_format_show_writable();
    tn_help_list list = {.indent = DESCRIPTION_INDENT};
    tn_help_list_add(&list, "", tn_bytes_of("One of:"));
    for (char *rest = formats.text; rest;)
        tn_help_list_add(&list, "", tn_bytes_of(strsep(&rest, " ")));
    putchar('\n');
}

static const struct {
    unsigned group;
    const char *text;
    void (*print_rest)(void);
} shared_help[] = {
    {TN_TAKES_READ,
     .text = "\nReading:\n"
             "  --no-header          The first line is a row; columns are c1, c2, ...\n"
             "  --delim TEXT         The separator, or blanks. Default: detected\n"
             "  --null TEXT          Read TEXT as NULL, as an empty field is. Repeatable\n"
             "  --read KEY=VALUE     A read option for all inputs; INPUT:KEY=VALUE for one:\n"
             "      header=false  names=id,city  skip=2  delim=';'  quote=  nullstr=NA\n"
             "      encoding=latin1  types=id:BIGINT  decimal_separator=,  dateformat=%d/%m/%Y\n"
             "      null_padding=true  ignore_errors=true  format=jsonl  schema=reader.avsc\n"
             "      skip_footer=1  comment='#'  widths=6,4  escape='\\'  records=data.items\n"
             "      union_by_name=true  thousands=,  price.nullstr=NA (for one column)\n"
             "      table=NAME  query=SQL (of shop.db, postgresql://... or mysql://...)\n"
             "      sheet=NAME  range=B3:F90  merged=repeat (of book.xlsx)\n"
             "  A path may be s3://bucket/key, webhdfs://host:port/path or https://...\n"},
    {TN_TAKES_OUTPUT | TN_TAKES_COMMIT, .text = "\nWriting:\n"},
    {TN_TAKES_OUTPUT,
     .text = "  -o PATH              A file (.csv .tsv .jsonl .json .avro, then .gz .zst\n"
             "                       .bz2 .deflate .snappy .lz4; .parquet .orc .seq .md\n"
             "                       .xlsx .arrow .arrows), a folder if it ends in /, or a\n"
             "                       database. It may be on s3:// or webhdfs://.\n"
             "                       Default: standard output\n"
             "  --output PATH        The same as -o\n"
             "  --to FORMAT          Default: by the suffix, or csv; table on a terminal.\n",
     .print_rest = print_formats},
    {TN_TAKES_OUTPUT,
     .text = "  --max-rows N         A longer table shows only its first and last rows; all\n"
             "                       shows every row. Default: 40 on a terminal, without --to\n"
             "  --write KEY=VALUE    A write option. Repeatable:\n"
             "      header=false  delim=';'  nullstr=NA  compression=gzip  row_group_size=N\n"
             "      table=NAME  mode=create|append|replace|upsert|update  key=COLS  sheet=NAME\n"
             "  --partition-by COLS  With a folder: col=value/ subfolders\n"},
    {TN_TAKES_COMMIT, .text = "  --overwrite          Replace a folder that exists\n"
                              "  --sync               End only once the output is on disk\n"},
    {TN_TAKES_LIMITS,
     .text = "\nRunning:\n"
             "  --memory SIZE        Cap for the process, from 32M. Default: half of RAM\n"
             "  --threads N          Default: the usable cores\n"
             "  --temp-dir DIR       Where what does not fit is spilled. Default: $TMPDIR\n"
             "  --quiet              No progress bar, summary or notes\n"},
    {TN_TAKES_ENGINE,
     .text = "  --engine local|hadoop|spark\n"
             "                       Where it runs. On a cluster, a path may be a URI, and\n"
             "                       --memory is each task's, 512M by default\n"
             "  --conf KEY=VALUE     A setting for Hadoop or Spark. Repeatable\n"
             "  --stats FILE         Write counters as JSON\n"},
    {TN_TAKES_PLAN, .text =
                        "  --strategy auto|map-side|reduce-side\n"
                        "                       How joins run. The rows are the same\n"
                        "  --rejects FILE       Write the rows that ignore_errors skipped, as CSV\n"
                        "  --explain            Print the plan and stop\n"},
};

void tn_cli_print_help(const tn_command *command) {
    fputs(command->usage, stdout);
    if (command->print_more_usage)
        command->print_more_usage();
    for (size_t i = 0; i < TN_COUNT(shared_help); i++) {
        if (!(command->takes & shared_help[i].group))
            continue;
        fputs(shared_help[i].text, stdout);
        if (shared_help[i].print_rest)
            shared_help[i].print_rest();
    }
    printf("\nExamples:\n%s\nManual:\n"
           "  man tenon-%s has this page. The full manual is in docs/ of the source,\n"
           "  and in share/doc/tenon of an installation; start at %s.md.\n",
           command->examples, command->name, command->name);
}
