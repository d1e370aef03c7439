/* tenon stream */
#include "stream/stream.h"
#include "io/streaming/uri.h"

#include <inttypes.h>

#include "base/machine.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "stream/hand_over.h"

enum { MOST_RELAYED_LINES = 100 };

static const char usage[] =
    "Usage: tenon stream -input PATH -output DIR -mapper CMD -reducer CMD [OPTIONS]\n"
    "\n"
    "Runs a Hadoop Streaming job on this machine, with Hadoop's flags, settings,\n"
    "partitions, sort order and part files. With --engine hadoop, it hands the job\n"
    "to `mapred streaming`, and paths are then as Hadoop takes them. With --engine\n"
    "spark, tenon runs it in Spark's tasks.\n"
    "\n"
    "The job:\n"
    "  -input PATHS         Files, folders or globs, with commas. Repeatable\n"
    "  -output DIR          Gets part-00000, ... and _SUCCESS\n"
    "  -mapper CMD          One for all inputs, or one after each -input\n"
    "  -combiner CMD        Runs on the sorted output of each map task\n"
    "  -reducer CMD         Or NONE, or aggregate. Default: lines pass as they are\n"
    "  -numReduceTasks N    Default: 1. With 0, the mappers write the part files\n"
    "  -partitioner CLASS   HashPartitioner (default) or KeyFieldBasedPartitioner\n"
    "  -inputformat CLASS   TextInputFormat (default), KeyValueTextInputFormat,\n"
    "                       SequenceFileInputFormat or SequenceFileAsTextInputFormat\n"
    "  -outputformat CLASS  TextOutputFormat (default) or SequenceFileOutputFormat\n"
    "  -files A,B#NAME      Put files in each task's working folder. Also -file A\n"
    "  -cmdenv NAME=VALUE   Set a variable for the programs\n"
    "  -D NAME=VALUE        A Hadoop setting, by its old or new name. Also -jobconf\n"
    "  -io FORM             How programs read and write records. Locally, only text\n"
    "  -lazyOutput          Write no empty part files\n"
    "  -verbose             Show all that programs write to standard error\n"
    "\n"
    "-cacheFile is -files. These need --engine hadoop: -archives, -cacheArchive,\n"
    "-conf, -inputreader, -libjars, -mapdebug, -reducedebug, and -fs or -jt with any\n"
    "value but local.\n"
    "\n"
    "A command has no shell: spaces split its words, and quotes group them. A line's\n"
    "key is all before its first tab. A task whose program fails is tried 4 times.\n";

static const char examples[] =
    "  tenon stream -files map.py,sum.py -input logs -output counts \\\n"
    "      -mapper map.py -combiner sum.py -reducer sum.py -numReduceTasks 4\n"
    "  tenon stream -input names.tsv -output sorted -mapper cat -reducer uniq\n";

typedef struct {
    tn_cli *cli;
    tn_stream_request request;
    tn_hadoop_flags for_hadoop;
    size_t mapper_count;
    size_t mapped_inputs; /* those before the latest -mapper */
    bool has_idle_mapper; /* one that follows no -input of its own */
    const char *mapper;
    bool is_verbose;
    _Atomic size_t relayed;
    tn_stream_tally tally;
} stream_command;

static tn_status take_input(const tn_option *option, const char *paths) {
    stream_command *c = option->state;
    TN_APPEND(&c->cli->arena, c->request.inputs, c->request.input_count,
              (tn_stream_input){.paths = paths});
    return TN_OK;
}

static tn_status take_mapper(const tn_option *option, const char *command) {
    stream_command *c = option->state;
    c->mapper = command;
    c->mapper_count++;
    c->has_idle_mapper |= c->mapped_inputs == c->request.input_count;
    while (c->mapped_inputs < c->request.input_count)
        c->request.inputs[c->mapped_inputs++].mapper = command;
    return TN_OK;
}

static tn_status take_assignment(const tn_option *option, const char *assignment) {
    return tn_conf_assign(option->state, option->name, assignment);
}

static tn_status take_for_hadoop(const tn_option *option, const char *value) {
    stream_command *c = option->state;
    TN_APPEND(&c->cli->arena, c->for_hadoop.items, c->for_hadoop.count,
              (tn_conf_entry){option->name, value});
    return TN_OK;
}

/* A local run takes some of those flags as settings, which override -D. */
static tn_status take_locally(stream_command *c, tn_conf_entry flag) {
    static const tn_conf_entry settings_of_flags[] = {
        {"-numReduceTasks", "mapreduce.job.reduces"},
        {"-partitioner", "mapred.partitioner.class"},
        {"-inputformat", "mapred.input.format.class"},
        {"-outputformat", "mapred.output.format.class"},
        {"-io", "stream.map.input"},
        {"-io", "stream.map.output"},
        {"-io", "stream.reduce.input"},
        {"-io", "stream.reduce.output"},
    };
    bool is_place = strcmp(flag.name, "-fs") == 0 || strcmp(flag.name, "-jt") == 0;
    bool is_taken =
        is_place && (strcmp(flag.value, "local") == 0 || strcmp(flag.value, "file:///") == 0);
    for (size_t i = 0; i < TN_COUNT(settings_of_flags); i++) {
        if (strcmp(settings_of_flags[i].name, flag.name) == 0) {
            TN_TRY(tn_conf_set(&c->request.conf, settings_of_flags[i].value, flag.value));
            is_taken = true;
        }
    }
    if (is_taken)
        return TN_OK;
    return tn_invalid(&c->cli->cx, "%s %s is not supported without --engine hadoop", flag.name,
                      tn_show(tn_bytes_of(flag.value)).text);
}

static tn_status take_files(const tn_option *option, const char *list) {
    stream_command *c = option->state;
    char **files;
    TN_TRY(tn_split_list(&c->cli->arena, list, &files));
    for (; *files; files++)
        TN_APPEND(&c->cli->arena, c->request.files, c->request.file_count, *files);
    return TN_OK;
}

/* Hadoop lets -input and -file take all the words of a shell's glob. This gives each its flag. */
static tn_status repeat_flags(tn_arena *arena, char *const *words, char ***repeated) {
    size_t count = 0;
    for (char *flag = NULL; *words; words++) {
        if (**words == '-' && (*words)[1])
            flag = strcmp(*words, "-input") == 0 || strcmp(*words, "-file") == 0 ? *words : NULL;
        else if (flag && words[-1] != flag)
            TN_APPEND(arena, *repeated, count, flag);
        TN_APPEND(arena, *repeated, count, *words);
    }
    TN_APPEND(arena, *repeated, count, NULL);
    return TN_OK;
}

/* Hadoop keeps the paths among its settings, so they are expanded too. */
static tn_status expand_settings(tn_stream_request *request) {
    TN_TRY(tn_conf_expand_all(&request->conf, &request->conf));
    for (size_t i = 0; i < request->input_count; i++)
        TN_TRY(tn_conf_expand(&request->conf, &request->inputs[i].paths));
    return request->output ? tn_conf_expand(&request->conf, &request->output) : TN_OK;
}

static tn_status parse(stream_command *c, char *const *words, tn_words *operands) {
    tn_stream_request *request = &c->request;
    const tn_option options[] = {
        {"-input", .take = take_input, .state = c},
        {"-output", .text = &request->output},
        {"-mapper", .take = take_mapper, .state = c},
        {"-combiner", .text = &request->combiner},
        {"-reducer", .text = &request->reducer},
        {"-numReduceTasks", .take = take_for_hadoop, .state = c},
        {"-partitioner", .take = take_for_hadoop, .state = c},
        {"-inputformat", .take = take_for_hadoop, .state = c},
        {"-outputformat", .take = take_for_hadoop, .state = c},
        {"-io", .take = take_for_hadoop, .state = c},
        {"-files", .take = take_files, .state = c},
        {"-file", .take = take_files, .state = c},
        {"-cacheFile", .take = take_files, .state = c},
        {"-cmdenv", .take = take_assignment, .state = &request->variables},
        {"-D", .take = take_assignment, .state = &request->conf},
        {"-jobconf", .take = take_assignment, .state = &request->conf},
        {"-lazyOutput", .flag = &request->is_lazy},
        {"-verbose", .flag = &c->is_verbose},
        {"-archives", .take = take_for_hadoop, .state = c},
        {"-cacheArchive", .take = take_for_hadoop, .state = c},
        {"-conf", .take = take_for_hadoop, .state = c},
        {"-fs", .take = take_for_hadoop, .state = c},
        {"-inputreader", .take = take_for_hadoop, .state = c},
        {"-jt", .take = take_for_hadoop, .state = c},
        {"-libjars", .take = take_for_hadoop, .state = c},
        {"-mapdebug", .take = take_for_hadoop, .state = c},
        {"-reducedebug", .take = take_for_hadoop, .state = c},
        {0},
    };
    char **repeated = NULL;
    TN_TRY(repeat_flags(&c->cli->arena, words, &repeated));
    TN_TRY(tn_cli_parse(c->cli, repeated, options, operands));
    if (c->cli->cluster.engine == TN_HADOOP)
        return TN_OK;
    for (size_t i = 0; i < c->for_hadoop.count; i++)
        TN_TRY(take_locally(c, c->for_hadoop.items[i]));
    TN_TRY(expand_settings(request));
    return take_files(&(tn_option){.state = c},
                      tn_conf_text(&request->conf, "mapreduce.job.cache.files", ""));
}

static tn_status check_request(stream_command *c, tn_words operands) {
    tn_stream_request *request = &c->request;
    tn_context *cx = &c->cli->cx;
    if (operands.count)
        return tn_invalid(cx, "%s belongs to no flag; put a command of several words in quotes",
                          tn_show(tn_bytes_of(operands.items[0])).text);
    if (!request->input_count || !request->output)
        return tn_invalid(cx,
                          "stream needs %s, as in `tenon stream -input logs -output counts "
                          "-mapper map.py -reducer sum.py`; see --help",
                          request->input_count ? "-output" : "-input");
    if (c->mapper_count > 1 && (c->has_idle_mapper || c->mapped_inputs < request->input_count))
        return tn_invalid(cx, "give one -mapper for all inputs, or one after each -input");
    for (size_t i = 0; c->mapper_count == 1 && i < request->input_count; i++)
        request->inputs[i].mapper = c->mapper;
    return TN_OK;
}

static void relay(void *self, tn_bytes line) {
    stream_command *c = self;
    size_t earlier = c->is_verbose ? 0 : c->relayed++;
    if (earlier < MOST_RELAYED_LINES)
        tn_console_say(&c->cli->console, "%.*s", TN_SPLAT(line));
    else if (earlier == MOST_RELAYED_LINES)
        tn_notice(&c->cli->cx, TN_NOTE, "-verbose shows the rest of the programs' standard error");
}

static tn_plan_progress measure(const void *subject) {
    const tn_stream_tally *tally = subject;
    return (tn_plan_progress){.bytes_read = tally->bytes_read,
                              .bytes_in_all = tally->bytes_in_all,
                              .rows_out = tally->rows_out,
                              .spilled_bytes = tally->spilled_bytes};
}

static json_t *counters_as_json(const tn_stream_counters *counters) {
    json_t *groups = json_object();
    for (size_t i = 0; i < counters->count; i++) {
        tn_stream_counter counter = counters->items[i];
        tn_shown group = tn_show_bare(tn_bytes_of(counter.group)); /* JSON must be UTF-8 */
        if (!json_object_get(groups, group.text))
            json_object_set_new(groups, group.text, json_object());
        json_object_set_new(json_object_get(groups, group.text),
                            tn_show_bare(tn_bytes_of(counter.name)).text,
                            json_integer(counter.value));
    }
    return groups;
}

static tn_status write_stats(void *command) {
    const stream_command *c = command;
    const tn_stream_tally *tally = &c->tally;
    json_t *stats = tn_stats_new(1, tally->rows_out, tally->spilled_bytes);
    for (size_t i = 0; tally->inputs && i < c->request.input_count; i++)
        tn_stats_add_input(stats, c->request.inputs[i].paths, tally->inputs[i].files,
                           tally->inputs[i].rows);
    json_object_update_new(stats,
                           json_pack("{sI sI sI so}", "map_tasks", (json_int_t)tally->map_tasks,
                                     "reduce_tasks", (json_int_t)tally->reduce_tasks,
                                     "failed_attempts", (json_int_t)tally->failed_attempts,
                                     "counters", counters_as_json(&tally->counters)));
    return tn_stats_commit(c->cli, stats);
}

/* Counters are a result, so they are shown even where no one is watching. */
static void summarise(const stream_command *c) {
    const tn_stream_tally *tally = &c->tally;
    tn_console *console = &c->cli->console;
    if (tn_console_is_watched(console))
        tn_console_say(console, "%s line%s written to %s in %s, by %zu map and %zu reduce tasks",
                       tn_show_count(tally->rows_out).text, tn_plural(tally->rows_out),
                       c->request.output,
                       tn_show_seconds(tn_machine_clock() - c->cli->started).text, tally->map_tasks,
                       tally->reduce_tasks);
    const tn_stream_counter *counters = tally->counters.items;
    for (size_t i = 0; i < tally->counters.count; i++) {
        if (i == 0 || strcmp(counters[i].group, counters[i - 1].group) != 0)
            tn_console_say(console, "%s", counters[i].group);
        tn_console_say(console, "  %s=%" PRId64, counters[i].name, counters[i].value);
    }
}

static tn_status hand_over(stream_command *c) {
    tn_cli *cli = c->cli;
    if (c->mapper_count > 1)
        return tn_invalid(&cli->cx, "Hadoop's Streaming takes one -mapper for all inputs");
    c->is_verbose = true; /* what is relayed is Hadoop's own progress */
    return tn_stream_hand_over(&cli->arena, &c->request, c->for_hadoop, &cli->cluster, &c->tally);
}

static tn_status run_and_watch(stream_command *c) {
    tn_cli *cli = c->cli;
    tn_progress progress;
    tn_progress_start(&progress, &cli->cx, &cli->console, measure, &c->tally);
    tn_status status = tn_stream_run(&cli->arena, &c->request, &c->tally);
    tn_progress_stop(&progress);
    return status;
}

static tn_status run(tn_cli *cli, char *const *words) {
    stream_command *c;
    TN_NEW(c, &cli->arena, 1);
    c->cli = cli;
    tn_stream_request *request = &c->request;
    request->conf.arena = request->variables.arena = &cli->arena;
    tn_words operands;
    TN_TRY(parse(c, words, &operands));
    TN_TRY(check_request(c, operands));
    request->overwrite = cli->options.output.overwrite;
    request->sync = cli->options.output.sync;
    request->run = cli->options.run;
    request->relay = relay;
    request->before_commit = cli->stats ? write_stats : NULL;
    request->listener = c;
    cli->writes_to_disk = true;
    if (tn_journal_replays(cli->cx.journal))
        return tn_stream_run(&cli->arena, request, &c->tally);
    TN_TRY(cli->cluster.engine == TN_HADOOP ? hand_over(c) : run_and_watch(c));
    summarise(c);
    return cli->stats && cli->cluster.engine != TN_LOCAL ? write_stats(c) : TN_OK;
}

const tn_command tn_stream_command = {
    .name = "stream",
    .summary = "Run a Hadoop Streaming job",
    .usage = usage,
    .examples = examples,
    .takes = TN_TAKES_COMMIT | TN_TAKES_RUN,
    .run = run,
};
