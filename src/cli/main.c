#include <fcntl.h>
#include <jansson.h>
#include <unistd.h>

#include "base/machine.h"
#include "cli/cluster.h"
#include "cli/signals.h"
#include "io/remote.h"

enum { EXIT_FAILED = 1, EXIT_MISUSED };

static const tn_command *const commands[] = {
    &tn_join_command,   &tn_sql_command,    &tn_diff_command,     &tn_hive_command,
    &tn_run_command,    &tn_stream_command, &tn_pig_command_line, &tn_sqoop_command_line,
    &tn_schema_command, &tn_repl_command,
};

static void print_overview(FILE *stream) {
    fputs("Usage: tenon COMMAND [OPTIONS]\n\n"
          "tenon joins files of any size and mixed formats, within a memory cap.\n"
          "`tenon COMMAND --help` has a command's options, rules and examples.\n"
          "`tenon --version` prints the version.\n\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < TN_COUNT(commands); i++)
        fprintf(stream, "  %-8s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExample:\n"
          "  tenon join customers.csv orders.csv --on id=customer_id -o joined.csv\n\n"
          "Exit status:\n"
          "  0  Done\n"
          "  1  A file, the data or the run failed\n"
          "  2  The command line or the query is wrong\n\n"
          "Manual:\n"
          "  man tenon has this page. The full manual is in docs/ of the source,\n"
          "  and in share/doc/tenon of an installation.\n",
          stream);
}

static tn_status find_command(tn_cli *cli, const char *name) {
    tn_guess guess = {.typed = name};
    for (size_t i = 0; i < TN_COUNT(commands); i++) {
        cli->command = commands[i];
        if (strcmp(name, commands[i]->name) == 0)
            return TN_OK;
        tn_guess_offer(&guess, commands[i]->name);
    }
    tn_shown typed = tn_show(tn_bytes_of(name));
    if (guess.nearest)
        return tn_invalid(&cli->cx, "unknown command %s; did you mean %s?", typed.text,
                          guess.nearest);
    return tn_invalid(&cli->cx, "unknown command %s; `tenon --help` lists the commands",
                      typed.text);
}

static bool is_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-help") == 0 || strcmp(word, "-h") == 0;
}

static bool asks_for_help(char *const *words) {
    for (; *words && strcmp(*words, "--") != 0; words++)
        if (is_help(*words))
            return true;
    return false;
}

static tn_status dispatch(tn_cli *cli, char *const *words) {
    if (strcmp(words[0], "--version") == 0) {
        puts("tenon " TN_VERSION);
        return TN_OK;
    }
    bool wants_help = is_help(words[0]) || strcmp(words[0], "help") == 0;
    if (wants_help && !*++words) {
        print_overview(stdout);
        return TN_OK;
    }
    TN_TRY(find_command(cli, words[0]));
    cli->words = words;
    if (!wants_help && !asks_for_help(words + 1))
        return cli->command->run(cli, words + 1);
    tn_cli_print_help(cli->command);
    return TN_OK;
}

/* Otherwise a file that tenon opens could get a closed stream's number, and its messages too. */
static void fill_standard_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

static tn_context *run_of_process;

/* So a part of --stats, or of a generated header, is never lost in silence. */
static void *allocate_for_jansson(size_t size) {
    void *memory = malloc(size);
    if (!memory)
        tn_record_failure(run_of_process, TN_FAILED, "out of memory");
    return memory;
}

static tn_status flush_output(tn_context *cx) {
    if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE)
        return TN_OK;
    return tn_fail_errno(cx, "write", "standard output");
}

int main(int argc, char **argv) {
    char *const *words = argc < 2 ? (char *[]){"shell", NULL} : argv + 1;
    if (argc < 2 && !(isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))) {
        print_overview(stderr);
        return EXIT_MISUSED;
    }
    fill_standard_streams();
    tn_cli cli = {.started = tn_machine_clock()};
    tn_console_init(&cli.console);
    tn_context_init(&cli.cx, tn_default_memory());
    cli.cx.notify = tn_console_notify;
    cli.cx.listener = &cli.console;
    tn_arena_init(&cli.arena, &cli.cx);
    tn_signals_catch(&cli.cx);
    run_of_process = &cli.cx;
    json_set_alloc_funcs(allocate_for_jansson, free);

    tn_status status = tn_remote_mount(&cli.arena);
    if (status == TN_OK)
        status = tn_cli_is_task(words) ? tn_cli_run_task(&cli, dispatch) : dispatch(&cli, words);
    if (status == TN_OK)
        status = flush_output(&cli.cx);
    if (status != TN_OK && tn_check(&cli.cx) != TN_OK)
        status = tn_check(&cli.cx); /* the first failure, which the one returned may follow from */
    tn_arena_release(&cli.arena);
    tn_signals_reraise();

    bool is_done = status == TN_OK || (status == TN_CLOSED && !cli.writes_to_disk);
    if (!is_done)
        tn_console_error(&cli.console, tn_context_message(&cli.cx));
    tn_context_release(&cli.cx);
    return is_done ? cli.exit_status : status == TN_INVALID ? EXIT_MISUSED : EXIT_FAILED;
}
