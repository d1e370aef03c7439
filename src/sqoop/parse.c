/* Sqoop's flags and options files. As in Sqoop, a flag may have one dash or two. */
#include <stddef.h>
#include <stdlib.h>

#include "io/file_tools.h"
#include "sqoop/command.h"

#define AT(member) offsetof(tn_sqoop_command, member)

enum {
    IMPORT = 1 << TN_SQOOP_IMPORT,
    ALL_TABLES = 1 << TN_SQOOP_IMPORT_ALL_TABLES,
    EXPORT = 1 << TN_SQOOP_EXPORT,
    EVAL = 1 << TN_SQOOP_EVAL,
    CREATE = 1 << TN_SQOOP_CREATE_HIVE_TABLE,
    JOB = 1 << TN_SQOOP_JOB,
    IMPORTS = IMPORT | ALL_TABLES,
    TABLES = IMPORTS | EXPORT | CREATE,
    ANY = 0xff,
};

/* `names` has a space after each, and `=` first if the flag takes a value. */
static const struct flag {
    const char *names;
    size_t offset;
    unsigned tools;
} flags[] = {
    {"check ", AT(only_checks), ANY},
    {"=connect ", AT(connect), ANY},
    {"=username ", AT(username), ANY},
    {"=password ", AT(password), ANY},
    {"=password-file ", AT(password_file), ANY},
    {"P ", AT(asks_password), ANY},
    {"=schema ", AT(schema), ANY},
    {"=table ", AT(table), IMPORT | EXPORT | CREATE},
    {"=query e ", AT(query), IMPORT | EVAL},
    {"=where ", AT(where), IMPORT},
    {"=columns ", AT(columns), IMPORT | EXPORT},
    {"=exclude-tables ", AT(excluded_tables), ALL_TABLES},
    {"=num-mappers m ", AT(mappers), TABLES},
    {"=split-by ", AT(split_by), IMPORT},
    {"=boundary-query ", AT(boundary_query), IMPORT},
    {"=target-dir ", AT(target_dir), IMPORT},
    {"=warehouse-dir ", AT(warehouse_dir), IMPORTS},
    {"append ", AT(appends), IMPORT},
    {"delete-target-dir ", AT(deletes_target), IMPORTS},
    {"=incremental ", AT(incremental), IMPORT},
    {"=check-column ", AT(check_column), IMPORT},
    {"=last-value ", AT(last_value), IMPORT},
    {"=merge-key ", AT(merge_key), IMPORT},
    {"as-textfile ", AT(as_text), IMPORTS},
    {"as-avrodatafile ", AT(as_avro), IMPORTS},
    {"as-parquetfile ", AT(as_parquet), IMPORTS},
    {"compress z ", AT(compresses), IMPORTS},
    {"=compression-codec ", AT(codec), IMPORTS},
    {"=map-column-java ", AT(java_types), TABLES},
    {"=fields-terminated-by ", AT(output.fields), TABLES},
    {"=lines-terminated-by ", AT(output.lines), TABLES},
    {"=enclosed-by ", AT(output.enclosed), TABLES},
    {"=optionally-enclosed-by ", AT(output.optionally_enclosed), TABLES},
    {"=escaped-by ", AT(output.escaped), TABLES},
    {"=null-string ", AT(output.null_string), TABLES},
    {"=null-non-string ", AT(output.null_other), TABLES},
    {"=input-fields-terminated-by ", AT(input.fields), TABLES},
    {"=input-lines-terminated-by ", AT(input.lines), TABLES},
    {"=input-enclosed-by ", AT(input.enclosed), TABLES},
    {"=input-optionally-enclosed-by ", AT(input.optionally_enclosed), TABLES},
    {"=input-escaped-by ", AT(input.escaped), TABLES},
    {"=input-null-string ", AT(input.null_string), TABLES},
    {"=input-null-non-string ", AT(input.null_other), TABLES},
    {"mysql-delimiters ", AT(mysql_delimiters), TABLES},
    {"hive-drop-import-delims ", AT(drops_delimiters), TABLES},
    {"=hive-delims-replacement ", AT(delimiter_replacement), TABLES},
    {"=export-dir ", AT(export_dir), EXPORT},
    {"=update-key ", AT(update_key), EXPORT},
    {"=update-mode ", AT(update_mode), EXPORT},
    {"hive-import ", AT(hive_import), IMPORTS | CREATE},
    {"=hive-database hcatalog-database ", AT(hive_database), TABLES},
    {"=hive-table ", AT(hive_table), IMPORT | CREATE},
    {"hive-overwrite ", AT(hive_overwrites), IMPORTS | CREATE},
    {"create-hive-table ", AT(hive_creates), IMPORTS | CREATE},
    {"=hive-partition-key hcatalog-partition-keys ", AT(partition_keys), IMPORTS | CREATE},
    {"=hive-partition-value hcatalog-partition-values ", AT(partition_values), IMPORTS | CREATE},
    {"=map-column-hive ", AT(hive_types), TABLES},
    {"=external-table-dir ", AT(external_dir), IMPORT | CREATE},
    {"=hcatalog-table ", AT(hcatalog_table), IMPORT | EXPORT},
    {"create-hcatalog-table ", AT(hcatalog_creates), IMPORT},
    {"=hcatalog-storage-stanza ", AT(storage_stanza), IMPORT},
    {"=create ", AT(job.creates), JOB},
    {"=exec ", AT(job.executes), JOB},
    {"=show ", AT(job.shows), JOB},
    {"=delete ", AT(job.deletes), JOB},
    {"list ", AT(job.lists), JOB},
    {"=meta-connect ", AT(job.store), JOB},
};

/* These only tune Sqoop, or concern its cluster and the Java that it generates. */
static const char *const ignored[] = {
    "verbose direct batch relaxed-isolation autoreset-to-one-mapper clear-staging-table validate "
    "skip-dist-cache throw-on-error ",
    "=driver connection-manager hadoop-mapred-home hadoop-home hive-home hcatalog-home fetch-size "
    "direct-split-size inline-lob-limit split-limit mapreduce-job-name staging-table bindir outdir "
    "class-name package-name jar-file temporary-rootdir default-character-set libjars files "
    "archives jt metadata-transaction-isolation-level escape-mapping-column-names "
    "meta-username meta-password ",
};

static const struct {
    const char *prefix, *advice;
} lacking[] = {
    {"as-sequencefile",
     "each record is an object of a Java class that Sqoop generates and compiles for the table, "
     "and no reader can open the file without that class; use --as-avrodatafile or "
     "--as-parquetfile"},
    {"hbase-", "tenon has no HBase"},
    {"column-family", "tenon has no HBase"},
    {"accumulo-", "tenon has no Accumulo"},
    {"call", "export to a table, and then call the procedure with `tenon sqoop eval`"},
    {"password-alias", "use --password-file"},
    {"connection-param-file", "put the parameters in the URL"},
    {"validator", "it names a Java class"},
    {"validation-", "it names a Java class"},
    {"drop-and-create-hcatalog-table", "drop the table with `tenon hive` first"},
    {"fs", "name the file system in the folder's path"},
};

static bool has_name(const char *names, tn_bytes name) {
    for (names += *names == '='; *names; names = strchr(names, ' ') + 1)
        if (tn_bytes_equal((tn_bytes){names, strcspn(names, " ")}, name))
            return true;
    return false;
}

void tn_sqoop_list_flags(bool lists_ignored, void (*visit)(void *state, tn_bytes name),
                         void *state) {
    for (size_t i = 0; i < (lists_ignored ? TN_COUNT(ignored) : TN_COUNT(flags)); i++) {
        const char *names = lists_ignored ? ignored[i] : flags[i].names;
        for (names += *names == '='; *names; names = strchr(names, ' ') + 1)
            visit(state, (tn_bytes){names, strcspn(names, " ")});
    }
}

/* Sqoop drops quotes that no shell has, as in an Oozie action. */
static tn_bytes unquote(tn_bytes text) {
    const bool is_quoted =
        text.size > 1 && (*text.data == '"' || *text.data == '\'') &&
        memchr(text.data + 1, *text.data, text.size - 1) == text.data + text.size - 1;
    return is_quoted ? (tn_bytes){text.data + 1, text.size - 2} : text;
}

typedef struct {
    char **items;
    size_t count;
} word_list;

/* A word on each line. `#` starts a comment line, and a final backslash joins the next line. */
static tn_status read_options_file(tn_arena *arena, const char *path, word_list *words) {
    tn_bytes text;
    TN_TRY(tn_files_read(arena, path, &text));
    if (!text.data)
        return tn_fail(arena->cx, "there is no options file %s", tn_show(tn_bytes_of(path)).text);
    const char *start = "";
    for (char *rest = (char *)text.data, *next; (next = strsep(&rest, "\n"));) {
        tn_bytes line = tn_bytes_trim((tn_bytes){next, strcspn(next, "\r")});
        if (!line.size || *line.data == '#')
            continue;
        const bool goes_on = line.data[line.size - 1] == '\\';
        if (!(start = tn_arena_printf(arena, "%s%.*s", start, (int)line.size - goes_on, line.data)))
            return TN_FAILED;
        if (goes_on)
            continue;
        line = tn_bytes_of(start);
        if (line.size > 1 && (*start == '"' || *start == '\'') && start[line.size - 1] == *start)
            line = (tn_bytes){start + 1, line.size - 2};
        TN_APPEND(arena, words->items, words->count, tn_arena_copy(arena, line));
        start = "";
    }
    return *start ? tn_invalid(arena->cx, "%s ends in a backslash", tn_show(tn_bytes_of(path)).text)
                  : tn_check(arena->cx);
}

/* --check passes over a file that is not at hand, and sets `*is_partial`. */
static tn_status expand_files(tn_arena *arena, char *const *typed, word_list *words,
                              bool *is_partial) {
    bool only_checks = false;
    for (char *const *word = typed; *word; word++)
        only_checks |= !strcmp(*word, "--check");
    for (; *typed; typed++) {
        tn_file_kind kind = TN_NO_FILE;
        if (!strcmp(*typed, "--from-variable")) {
            char *word = typed[1] ? getenv(*++typed) : NULL;
            if (!word)
                return tn_invalid(arena->cx, "--from-variable needs a variable that is set");
            TN_APPEND(arena, words->items, words->count, word);
            continue;
        }
        if (strcmp(*typed, "--options-file") != 0) {
            TN_APPEND(arena, words->items, words->count, *typed);
            continue;
        }
        if (!*++typed)
            return tn_invalid(arena->cx, "--options-file needs a value");
        if (only_checks && !strstr(*typed, "${"))
            TN_TRY(tn_files_look(arena, *typed, &kind));
        if (only_checks && kind == TN_NO_FILE)
            *is_partial = true;
        else
            TN_TRY(read_options_file(arena, *typed, words));
    }
    TN_APPEND(arena, words->items, words->count, NULL);
    return TN_OK;
}

tn_status tn_sqoop_choose_tool(tn_context *cx, const char *word, tn_sqoop_command *command) {
    static const char *const tools[] = {
        "import",         "import-all-tables", "export", "eval", "list-tables",
        "list-databases", "create-hive-table", "job"};
    static const char choices[] = "import, import-all-tables, export, eval, list-tables, "
                                  "list-databases, create-hive-table and job";
    if (!word || *word == '-')
        return tn_invalid(cx, "sqoop takes a tool first; tenon has %s", choices);
    for (size_t i = 0; i < TN_COUNT(tools); i++) {
        if (!strcmp(word, tools[i])) {
            command->tool = (tn_sqoop_tool)i;
            command->tool_name = tools[i];
            return TN_OK;
        }
    }
    return tn_invalid(cx, "the Sqoop tool %s is not supported; tenon has %s",
                      tn_show(tn_bytes_of(word)).text, choices);
}

static tn_status add_setting(tn_arena *arena, tn_sqoop_command *command, const char *text) {
    const char *equals = strchrnul(text, '=');
    const char *key = tn_arena_copy(arena, (tn_bytes){text, (size_t)(equals - text)});
    return key ? tn_properties_set(&command->settings, arena, key, equals + (*equals != 0))
               : TN_FAILED;
}

static tn_status refuse_if_lacking(tn_context *cx, tn_bytes name) {
    for (size_t i = 0; i < TN_COUNT(lacking); i++)
        if (tn_bytes_start_with(name, tn_bytes_of(lacking[i].prefix)))
            return tn_invalid(cx, "--%s is not supported: %s", tn_show_bare(name).text,
                              lacking[i].advice);
    return TN_OK;
}

static const struct flag *find_flag(tn_bytes name) {
    for (size_t i = 0; i < TN_COUNT(flags); i++)
        if (has_name(flags[i].names, name))
            return &flags[i];
    return NULL;
}

/* A saved job's tool is not yet known, so its overrides may be any flags. */
static tn_status check_tool_takes(tn_context *cx, const tn_sqoop_command *command,
                                  const struct flag *flag, tn_bytes name) {
    return command->tool == TN_SQOOP_JOB || (flag && flag->tools >> command->tool & 1)
               ? TN_OK
               : tn_invalid(cx, "sqoop %s takes no --%.*s", command->tool_name, TN_SPLAT(name));
}

bool tn_sqoop_next_flag(const tn_sqoop_command *command, size_t *at, tn_sqoop_flag *flag) {
    while (*at < TN_COUNT(flags)) {
        const struct flag *row = &flags[(*at)++];
        const char *value = *(const char *const *)((const char *)command + row->offset);
        const char *name = row->names + (*row->names == '=');
        if (!value || row->tools == JOB || row->offset == AT(only_checks))
            continue;
        *flag = (tn_sqoop_flag){.value = *row->names == '=' ? value : NULL};
        memcpy(flag->name, name, tn_min(strcspn(name, " "), sizeof flag->name - 1));
        return true;
    }
    return false;
}

tn_status tn_sqoop_set_flag(tn_arena *arena, tn_sqoop_command *command, const char *name,
                            const char *value) {
    const struct flag *flag = find_flag(tn_bytes_of(name));
    TN_TRY(check_tool_takes(arena->cx, command, flag, tn_bytes_of(name)));
    if (flag)
        *(const char **)((char *)command + flag->offset) =
            tn_arena_copy(arena, tn_bytes_of(value ? value : name));
    return tn_check(arena->cx);
}

/* Takes the flag at `*words` with its value, or leaves `*words` if it is not Sqoop's. */
static tn_status take_flag(tn_arena *arena, tn_sqoop_command *command, char *const **words) {
    const char *word = **words, *start = word + strspn(word, "-");
    const bool is_joined = start == word + 1 && start[0] && start[1] &&
                           (*start == 'D' || (*start == 'm' && start[1] >= '0' && start[1] <= '9'));
    const tn_bytes name = {start, is_joined ? 1 : strcspn(start, "=")};
    const char *value = start[name.size] ? start + name.size + !is_joined : NULL;
    const struct flag *found = find_flag(name);
    const char *names = found ? found->names : NULL;
    for (size_t i = 0; i < TN_COUNT(ignored); i++)
        names = has_name(ignored[i], name) ? ignored[i] : names;
    const bool is_setting = has_name("D ", name);
    if (!names && !is_setting)
        return refuse_if_lacking(arena->cx, name);
    if (found)
        TN_TRY(check_tool_takes(arena->cx, command, found, name));
    const bool takes_value = is_setting || *names == '=';
    if (value && !takes_value)
        return tn_invalid(arena->cx, "--%.*s takes no value", TN_SPLAT(name));
    if (takes_value && !value && !(value = *++*words))
        return tn_invalid(arena->cx, "%s needs a value", word);
    ++*words;
    if (is_setting)
        return add_setting(arena, command, value);
    if (found)
        *(const char **)((char *)command + found->offset) =
            value ? tn_arena_copy(arena, unquote(tn_bytes_of(value))) : word;
    return tn_check(arena->cx);
}

tn_status tn_sqoop_parse(tn_arena *arena, char *const *typed, tn_sqoop_command **command,
                         char ***others) {
    word_list words = {0}, rest = {0};
    bool is_partial = false;
    TN_NEW(*command, arena, 1);
    TN_TRY(expand_files(arena, typed, &words, &is_partial));
    char *const *next = words.items;
    if (!is_partial || !*next || **next != '-')
        TN_TRY(tn_sqoop_choose_tool(arena->cx, *next++, *command));
    while (*next) {
        if ((*command)->tool == TN_SQOOP_JOB && (*command)->job.creates && !strcmp(*next, "--") &&
            next[1] && *next[1] != '-') {
            TN_TRY(tn_sqoop_choose_tool(arena->cx, next[1], *command));
            next += 2;
            continue;
        }
        char *const *start = next;
        if (**next == '-' && (*command)->tool_name)
            TN_TRY(take_flag(arena, *command, &next));
        if (next == start && strcmp(*next++, "--") != 0 && !is_partial)
            TN_APPEND(arena, rest.items, rest.count, *start);
    }
    TN_APPEND(arena, rest.items, rest.count, NULL);
    *others = rest.items;
    if (is_partial)
        *command = NULL;
    return TN_OK;
}

tn_status tn_sqoop_split(tn_arena *arena, const char *text, tn_sqoop_list *list) {
    *list = (tn_sqoop_list){0};
    for (const char *end = text; text; text = *end++ ? end : NULL) {
        for (int depth = 0; *end && (depth || *end != ','); end++)
            depth += (*end == '(' || *end == '<') - (*end == ')' || *end == '>');
        const tn_bytes item = tn_bytes_trim((tn_bytes){text, (size_t)(end - text)});
        if (item.size)
            TN_APPEND(arena, list->items, list->count, tn_arena_copy(arena, unquote(item)));
    }
    return tn_check(arena->cx);
}
