/* In single quotes, Tab completes a path. Elsewhere it completes the columns of the files and views
 * that the statement names, or else those of the latest query, and also tables, keywords and
 * functions. */
#include "cli/shell/completion.h"

#include <ctype.h>
#include <dirent.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/glyph.h"
#include "ops/function_names.h"
#include "sql/parser.h"

static const char keywords[] =
    "all analyze and anti as asc asof between bigint boolean by case cast columns copy create "
    "cross cube current date decimal desc describe distinct double drop else end except exclude "
    "exists explain false filter first following from full group grouping having ilike in inner "
    "integer intersect interval is join last lateral left like limit natural not null nulls offset "
    "on or order outer over partition pivot preceding qualify range recursive replace right rollup "
    "rows sample select semi sets show summarize tables then time timestamp to true try_cast "
    "unbounded union unpivot using values varchar view when where window with";

/* The parser and the binder know these by name, so no table of functions has them. */
static const char other_functions[] =
    "cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank "
    "read_avro read_csv read_db read_json read_orc read_parquet row_number unnest";

typedef struct {
    const tn_repl *shell;
    tn_arena *arena;
    tn_bytes typed; /* the word before the cursor, without an opening quote */
    bool is_quoted, has_columns;
    tn_buffer scratch;
    tn_completion *found;
} completer;

/* A failure is left in the context. */
static void add_scratch(completer *c) {
    tn_words *matches = &c->found->matches;
    const char *copy = tn_arena_copy(c->arena, tn_buffer_view(&c->scratch));
    const char **grown = tn_arena_grow(c->arena, matches->items, matches->count, sizeof copy);
    if (copy && grown)
        (matches->items = grown)[matches->count++] = copy;
    c->scratch.size = 0;
}

static bool continues(const completer *c, tn_bytes name) {
    return name.size >= c->typed.size && strncasecmp(name.data, c->typed.data, c->typed.size) == 0;
}

/* A name that would have to be escaped is never put on the line. */
static bool is_printable(tn_bytes name) {
    while (name.size) {
        const char first = *name.data;
        if (tn_glyph_take(&name).text[0] != first)
            return false;
    }
    return true;
}

static bool is_word_byte(char byte) {
    return isalnum((uint8_t)byte) || byte == '_' || (uint8_t)byte >= 0x80;
}

static bool needs_quotes(tn_arena *arena, tn_bytes name) {
    const tn_sql_request request = {.text = name};
    tn_parser parser;
    for (size_t i = 0; i < name.size; i++)
        if (!is_word_byte(name.data[i]))
            return true;
    return !name.size || isdigit((uint8_t)*name.data) ||
           tn_parser_init(&parser, arena, &request, 0) != TN_OK ||
           parser.token.text.size != name.size || !tn_parser_sees_name(&parser);
}

static void offer_name(completer *c, const char *text) {
    const tn_bytes name = tn_bytes_of(text);
    if (!continues(c, name) || !is_printable(name))
        return;
    if (c->is_quoted || needs_quotes(c->arena, name))
        tn_repl_quote(name, '"', &c->scratch);
    else
        tn_buffer_append(&c->scratch, name.data, name.size);
    add_scratch(c);
}

static void offer_names(completer *c, tn_words names) {
    c->has_columns = true;
    for (size_t i = 0; i < names.count; i++)
        offer_name(c, names.items[i]);
}

/* In the letter case that its start was typed in. */
static void offer_word(completer *c, tn_bytes word, const char *suffix) {
    if (!continues(c, word))
        return;
    const bool is_upper = c->typed.size && isupper((uint8_t)c->typed.data[c->typed.size - 1]);
    for (size_t i = 0; i < word.size; i++)
        tn_buffer_put(&c->scratch,
                      (char)(is_upper ? toupper((uint8_t)word.data[i]) : word.data[i]));
    tn_buffer_append(&c->scratch, suffix, strlen(suffix));
    add_scratch(c);
}

static void offer_words(completer *c, const char *list, const char *suffix) {
    for (size_t size; *list; list += size + (list[size] == ' ')) {
        size = strcspn(list, " ");
        offer_word(c, (tn_bytes){list, size}, suffix);
    }
}

static void offer_function(void *state, tn_bytes name) {
    if (!tn_bytes_equal(name, tn_bytes_of("case")))
        offer_word(state, name, "(");
}

/* `quote` is the one that the path is in, or empty. */
static tn_status offer_paths(completer *c, const char *quote) {
    const char *slash = memrchr(c->typed.data, '/', c->typed.size), *home = getenv("HOME");
    const tn_bytes folder = {c->typed.data, slash ? (size_t)(slash - c->typed.data) + 1 : 0};
    const tn_bytes start = tn_bytes_after(c->typed, folder.size);
    const bool is_home = *quote && home && tn_bytes_start_with(folder, tn_bytes_of("~/"));
    const char *path = tn_arena_printf(c->arena, "%s%.*s.", is_home ? home : "",
                                       TN_SPLAT(tn_bytes_after(folder, is_home)));
    DIR *listing = path ? opendir(path) : NULL;
    if (!listing)
        return tn_check(c->arena->cx);
    c->found->start += folder.size;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name;
        struct stat about;
        if (!tn_bytes_start_with(tn_bytes_of(name), start) || (*name == '.' && !start.size) ||
            !is_printable(tn_bytes_of(name)))
            continue;
        const bool is_folder =
            fstatat(dirfd(listing), name, &about, 0) == 0 && S_ISDIR(about.st_mode);
        for (; *name; name++)
            tn_buffer_printf(&c->scratch, "%c%s", *name, *name == *quote ? quote : "");
        tn_buffer_printf(&c->scratch, "%s", is_folder ? "/" : quote);
        add_scratch(c);
    }
    closedir(listing);
    return tn_check(c->arena->cx);
}

/* Only what is on this machine and can be read twice is opened, so Tab never waits for a server
 * and never takes rows from a pipe. */
static void offer_columns_of(completer *c, const char *path, const tn_read_options *options) {
    struct stat about;
    tn_dataset *dataset;
    const bool is_glob = strpbrk(path, "*?") && !strchr(path, ':');
    if (!is_glob &&
        (stat(path, &about) != 0 || !(S_ISREG(about.st_mode) || S_ISDIR(about.st_mode))))
        return;
    if (tn_dataset_open(c->arena, path, options, &dataset) != TN_OK ||
        !tn_dataset_is_repeatable(dataset) || tn_dataset_read_headers(dataset) != TN_OK) {
        tn_context_recover(c->arena->cx);
        return;
    }
    c->has_columns = true;
    for (size_t i = 0; i < tn_dataset_schema(dataset)->count; i++)
        offer_name(c, tn_dataset_schema(dataset)->columns[i].name);
}

static bool starts_table(const tn_token *before) {
    static const char *const words[] = {"from",      "join",  "describe",
                                        "summarize", "pivot", "unpivot"};
    for (size_t i = 0; i < TN_COUNT(words); i++)
        if (tn_token_is(before, tn_bytes_of(words[i])))
            return true;
    return false;
}

static tn_status offer_columns(completer *c, tn_bytes text) {
    const tn_repl *shell = c->shell;
    for (tn_token token = {0}, before = {0};; before = token) {
        token = tn_token_read(false, text, token.at + token.text.size);
        if (token.kind == TN_TOKEN_END)
            break;
        const char *name = tn_token_unquote(&token, c->arena);
        if (!name)
            return TN_FAILED;
        if (token.kind == TN_TOKEN_STRING) {
            if (starts_table(&before) || strchr(name, '.'))
                offer_columns_of(c, name, &shell->request.options);
            continue;
        }
        for (size_t i = 0; i < shell->view_count; i++)
            if (tn_same_name(tn_bytes_of(name), tn_bytes_of(shell->views[i].name)))
                offer_names(c, shell->views[i].columns);
        for (size_t i = 0; i < shell->request.table_count; i++)
            if (tn_same_name(tn_bytes_of(name), tn_bytes_of(shell->request.tables[i].name)))
                offer_columns_of(c, shell->request.tables[i].path,
                                 &shell->request.tables[i].options);
    }
    const bool names_none = !c->has_columns;
    if (names_none || !c->found->matches.count)
        offer_names(c, shell->recent_columns);
    for (size_t i = 0; names_none && i < shell->view_count; i++)
        offer_names(c, shell->views[i].columns);
    for (size_t i = 0; names_none && i < shell->request.table_count; i++)
        offer_columns_of(c, shell->request.tables[i].path, &shell->request.tables[i].options);
    return tn_check(c->arena->cx);
}

static void offer_tables(completer *c) {
    for (size_t i = 0; i < c->shell->view_count; i++)
        offer_name(c, c->shell->views[i].name);
    for (size_t i = 0; i < c->shell->request.table_count; i++)
        offer_name(c, c->shell->request.tables[i].name);
}

/* Gives the word or the open quote that ends `text`, or else the end, and the token before that. */
static tn_token find_last(tn_bytes text, tn_token *before) {
    *before = (tn_token){0};
    for (tn_token token = {0};; *before = token) {
        token = tn_token_read(false, text, token.at + token.text.size);
        const bool is_last_word =
            token.kind == TN_TOKEN_WORD && token.at + token.text.size == text.size;
        if (token.kind == TN_TOKEN_END || is_last_word ||
            (token.kind == TN_TOKEN_BAD && strchr("'\"", *token.text.data)))
            return token;
    }
}

bool tn_repl_is_in_table_path(tn_bytes text, size_t cursor) {
    tn_token before;
    const tn_token last = find_last((tn_bytes){text.data, cursor}, &before);
    return last.kind == TN_TOKEN_BAD && starts_table(&before);
}

static void start_at(completer *c, tn_bytes line, size_t at) {
    c->found->start = at;
    c->typed = tn_bytes_after(line, at);
}

static tn_status complete_command(completer *c, tn_bytes line) {
    const char *space = memchr(line.data, ' ', line.size);
    start_at(c, line, space ? (size_t)(space - line.data) + 1 : 0);
    for (size_t i = 0; !space && tn_repl_command_name(i); i++)
        offer_word(c, tn_bytes_of(tn_repl_command_name(i)), " ");
    if (tn_bytes_start_with(line, tn_bytes_of(".mode ")))
        offer_words(c, "csv json jsonl markdown table tsv", "");
    if (tn_bytes_start_with(line, tn_bytes_of(".timer ")))
        offer_words(c, "on off", "");
    const bool takes_table = tn_bytes_start_with(line, tn_bytes_of(".schema "));
    if (takes_table)
        offer_tables(c);
    if (!takes_table && !tn_bytes_start_with(line, tn_bytes_of(".read ")))
        return TN_OK;
    const bool is_quoted = tn_bytes_start_with(c->typed, tn_bytes_of("'"));
    start_at(c, line, c->found->start + is_quoted);
    return offer_paths(c, is_quoted ? "'" : "");
}

static tn_status complete_sql(completer *c, tn_bytes text, tn_bytes line) {
    tn_token before;
    const tn_token last = find_last(line, &before);
    const char quote = last.kind == TN_TOKEN_BAD ? *last.text.data : '\0';
    start_at(c, line, last.at + (quote != '\0'));
    if (quote == '\'')
        return offer_paths(c, "'");
    c->found->start = last.at;
    c->is_quoted = quote;
    const bool is_qualified = tn_token_is(&before, tn_bytes_of("."));
    const bool starts_statement = !before.text.size || tn_token_is(&before, tn_bytes_of(";"));
    if (starts_statement) {
        offer_words(c, "copy create describe drop explain from pivot select show summarize with",
                    " ");
        return TN_OK;
    }
    if (!is_qualified)
        offer_tables(c);
    if (!starts_table(&before))
        TN_TRY(offer_columns(c, text));
    if (quote || is_qualified || !c->typed.size ||
        (starts_table(&before) && c->found->matches.count))
        return TN_OK;
    offer_words(c, keywords, " ");
    offer_words(c, other_functions, "(");
    tn_list_functions(offer_function, c);
    tn_list_aggregates_by_name(offer_function, c);
    return TN_OK;
}

static int compare_matches(const void *a, const void *b) {
    const char *left = *(const char *const *)a, *right = *(const char *const *)b;
    const int order = strcasecmp(left, right);
    return order ? order : strcmp(left, right);
}

tn_status tn_repl_complete(const tn_repl *shell, tn_arena *arena, tn_bytes text, size_t cursor,
                           tn_completion *completion) {
    const tn_bytes line = {text.data, cursor};
    completer c = {shell, arena, .found = completion};
    *completion = (tn_completion){0};
    tn_buffer_init(&c.scratch, arena->cx);
    const tn_status status = tn_bytes_start_with(line, tn_bytes_of("."))
                                 ? complete_command(&c, line)
                                 : complete_sql(&c, text, line);
    tn_buffer_release(&c.scratch);
    TN_TRY(status);
    tn_words *matches = &completion->matches;
    size_t kept = 0;
    if (matches->count)
        qsort(matches->items, matches->count, sizeof *matches->items, compare_matches);
    for (size_t i = 0; i < matches->count; i++)
        if (!kept || strcmp(matches->items[i], matches->items[kept - 1]) != 0)
            matches->items[kept++] = matches->items[i];
    matches->count = kept;
    return tn_check(arena->cx);
}
