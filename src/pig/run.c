/* The order in which a script's statements run. */
#include <stdio.h>

#include "io/file_tools.h"
#include "io/paths.h"
#include "pig/commands.h"
#include "pig/outputs.h"
#include "pig/parser.h"
#include "pig/storage_options.h"

typedef struct {
    const tn_pig_request *request;
    tn_pig_script script;
    tn_arena *scratch; /* of one plan or command */
} runner;

static tn_status read_script(tn_arena *arena, const tn_pig_request *request,
                             tn_pig_parameters *parameters, tn_sql_request *source) {
    *parameters = (tn_pig_parameters){arena, .only_checks = request->mode == TN_PIG_ONLY_CHECKS};
    for (size_t i = 0; i < request->parameter_file_count; i++)
        TN_TRY(tn_pig_parameters_read(parameters, request->parameter_files[i]));
    for (size_t i = 0; i < request->parameter_count; i++)
        TN_TRY(tn_pig_parameters_set(parameters, request->parameters[i]));
    if (request->file)
        return tn_pig_read_file(arena, request->file, source);
    source->text = tn_bytes_of(request->text ? request->text : "");
    return TN_OK;
}

static tn_status refuse_lacks(tn_context *cx, const runner *r) {
    const tn_pig_script *script = &r->script;
    const size_t count = script->lack_count;
    if (!count)
        return TN_OK;
    if (r->request->mode != TN_PIG_ONLY_CHECKS)
        return tn_pig_refuse(cx, script->lacks->place, "%s%s", script->lacks->what,
                             count > 1 ? ". --check lists the rest" : "");
    for (const tn_pig_lack *lack = script->lacks; lack < script->lacks + count; lack++) {
        if (!lack->place.source) {
            puts(lack->what);
            continue;
        }
        const char *file = lack->place.source->file;
        printf("%s%sline %zu: %s\n", file ? tn_show_bare(tn_bytes_of(file)).text : "",
               file ? ", " : "", tn_sql_line_of(lack->place.source->text, lack->place.at),
               tn_show_bare(tn_bytes_of(lack->what)).text);
    }
    fflush(stdout);
    return tn_invalid(cx, "the script needs %zu thing%s that tenon lacks", count, tn_plural(count));
}

/* Refuses the outputs that exist, among those before the next command, which may remove some. */
static tn_status check_outputs(const runner *r, size_t first) {
    tn_context *cx = r->scratch->cx;
    for (const tn_pig_statement *s = r->script.statements + first;
         s < r->script.statements + r->script.count && s->kind != TN_PIG_COMMAND; s++) {
        tn_pig_storage_options options;
        tn_file_kind kind = TN_NO_FILE;
        if (s->kind != TN_PIG_STORE || r->request->options.output.overwrite)
            continue;
        TN_TRY(tn_pig_storage_options_require(cx, &s->storer, true, &options));
        if (options.format != TN_PIG_HCATALOG && !options.overwrites)
            TN_TRY(tn_files_look(r->scratch, tn_pig_plain_path(s->location), &kind));
        if (kind != TN_NO_FILE)
            return tn_pig_refuse(cx, s->place,
                                 "the output %s already exists; remove it with rmf before the "
                                 "STORE, or replace it with --overwrite",
                                 tn_show(tn_bytes_of(s->location)).text);
    }
    return TN_OK;
}

/* A path up to its first wildcard, written so that paths to one place compare equal. */
static tn_status resolve_start(tn_arena *arena, const char *location, const char **start) {
    location = tn_pig_plain_path(location);
    *start = tn_arena_copy(arena, (tn_bytes){location, strcspn(location, "*?[{,")});
    if (!*start)
        return TN_FAILED;
    return strstr(*start, "://") ? TN_OK : tn_path_resolve(arena, **start ? *start : ".", start);
}

/* It errs towards yes, which only costs the sharing of work. */
static tn_status may_overlap(tn_arena *arena, const char *read, const char *written, bool *may) {
    const char *a, *b;
    TN_TRY(resolve_start(arena, written, &b));
    for (; read && !*may; read = strchr(read, ',') ? strchr(read, ',') + 1 : NULL) {
        TN_TRY(resolve_start(arena, read, &a));
        *may = !strncmp(a, b, tn_min(strlen(a), strlen(b)));
    }
    return TN_OK;
}

/* Whether statement `last` loads what those from `first` up to it store. */
static tn_status reads_stored(const runner *r, size_t first, size_t last, bool *does) {
    const tn_pig_statement *statements = r->script.statements;
    bool *is_used;
    TN_NEW(is_used, r->scratch, r->script.node_count);
    is_used[statements[last].node->number] = true;
    for (size_t n = statements[last].node->number + 1; n-- && !*does;) {
        const tn_pig_node *node = r->script.nodes[n];
        for (size_t i = 0; is_used[n] && i < node->input_count; i++)
            is_used[node->inputs[i].node->number] = true;
        for (size_t i = 0; is_used[n] && i < node->scalar_count; i++)
            is_used[node->scalars[i]->number] = true;
        for (size_t s = first; is_used[n] && node->kind == TN_PIG_LOAD && s < last; s++) {
            *does |= node->loader.name && strstr(node->loader.name, "HCatLoader") &&
                     statements[s].storer.name && strstr(statements[s].storer.name, "HCatStorer");
            TN_TRY(may_overlap(r->scratch, node->text, statements[s].location, does));
        }
    }
    return TN_OK;
}

static tn_status find_batch_end(const runner *r, size_t first, size_t *end) {
    enum { MOST_STORES = 32 };
    const tn_pig_statement *statements = r->script.statements;
    for (*end = first + 1; statements[first].kind == TN_PIG_STORE && *end < r->script.count &&
                           statements[*end].kind == TN_PIG_STORE && *end - first < MOST_STORES;
         ++*end) {
        bool waits = false;
        TN_TRY(reads_stored(r, first, *end, &waits));
        tn_arena_reset(r->scratch);
        if (waits)
            break;
    }
    return TN_OK;
}

/* The journal tells a task which statements its plan is for. */
static tn_status run_batch(const runner *r, size_t first, size_t end) {
    tn_journal *journal = r->scratch->cx->journal;
    first = tn_journal_index(journal, first, r->script.count);
    end = tn_journal_index(journal, end, r->script.count + 1);
    TN_TRY(tn_check(r->scratch->cx));
    return tn_pig_run_outputs(r->scratch, r->request, &r->script, first, end);
}

static tn_status run_next(const runner *r, size_t first, size_t *end) {
    const tn_pig_statement *statement = &r->script.statements[first];
    *end = first + 1;
    switch (statement->kind) {
    case TN_PIG_EXEC: return TN_OK;
    case TN_PIG_DESCRIBE: return tn_pig_describe(r->scratch, r->request, &r->script, statement);
    case TN_PIG_COMMAND:
        if (r->request->mode != TN_PIG_RUNS)
            return TN_OK;
        TN_TRY(tn_pig_run_command(r->scratch, statement));
        return check_outputs(r, *end);
    default: TN_TRY(find_batch_end(r, first, end)); return run_batch(r, first, *end);
    }
}

/* Forgets all that the last step allocated and noted in the journal. */
static void end_step(const runner *r, size_t mark) {
    tn_arena_reset(r->scratch);
    if (r->scratch->cx->journal)
        r->scratch->cx->journal->recorded.size = mark;
    fflush(stdout);
}

tn_status tn_pig_run(tn_arena *arena, const tn_pig_request *request) {
    tn_context *cx = arena->cx;
    runner r = {request, .scratch = tn_arena_child(arena)};
    tn_pig_parameters parameters;
    tn_sql_request source = {0};
    TN_TRY(tn_check(cx));
    TN_TRY(read_script(arena, request, &parameters, &source));
    if (request->mode == TN_PIG_ONLY_SUBSTITUTES) {
        tn_pig_text *text;
        TN_TRY(tn_pig_preprocess(&parameters, &source, 0, source.text.size, &text));
        fwrite(text->source.text.data, 1, text->source.text.size, stdout);
        return TN_OK;
    }
    TN_TRY(tn_pig_parse_script(&parameters, &source, &r.script));
    if (tn_journal_replays(cx->journal))
        return run_batch(&r, 0, 0);
    TN_TRY(refuse_lacks(cx, &r));
    const size_t mark = cx->journal ? cx->journal->recorded.size : 0;
    for (size_t i = 0; i < r.script.count; i++) {
        const tn_pig_statement_kind kind = r.script.statements[i].kind;
        if (request->changes_files && (kind == TN_PIG_STORE || kind == TN_PIG_COMMAND))
            *request->changes_files = true;
        TN_TRY(tn_pig_check_types(r.scratch, request, &r.script, &r.script.statements[i]));
        end_step(&r, mark);
    }
    if (request->mode == TN_PIG_RUNS)
        TN_TRY(check_outputs(&r, 0));
    for (size_t i = 0; request->mode != TN_PIG_ONLY_CHECKS && i < r.script.count;) {
        TN_TRY(run_next(&r, i, &i));
        end_step(&r, mark);
    }
    return TN_OK;
}
