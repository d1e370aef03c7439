/* The rows of an import: the query for the database, the bounds of an incremental import, and
 * Sqoop's division of rows among files. The rows are read once, whatever the number of files. */
#include <errno.h>
#include <stdlib.h>

#include "data/calendar.h"
#include "data/print.h"
#include "sqoop/job.h"

typedef struct {
    tn_sqoop_job *job;
    const char *from;      /* a quoted table, or the user's query in brackets */
    const char *condition; /* NULL for all rows */
    tn_schema columns;     /* all that `from` has */
    bool *is_read;
} reading;

static tn_status fill_conditions(tn_arena *arena, const char *query, const char **filled) {
    static const char token[] = "$CONDITIONS";
    *filled = "";
    for (const char *at; *filled && (at = strstr(query, token)); query = at + strlen(token))
        *filled = tn_arena_printf(arena, "%s%.*s(1 = 1)", *filled,
                                  (int)(at - query) - (at > query && at[-1] == '\\'), query);
    size_t size = strlen(query);
    while (size && strchr("; \t\r\n", query[size - 1]))
        size--;
    *filled = *filled ? tn_arena_printf(arena, "%s%.*s", *filled, (int)size, query) : NULL;
    return tn_check(arena->cx);
}

/* NULL on failure. */
static const char *select_text(const reading *r, const char *list) {
    return tn_arena_printf(r->job->arena, "SELECT %s FROM %s%s%s", list, r->from,
                           r->condition ? " WHERE " : "", r->condition ? r->condition : "");
}

/* The line break ends a comment in the user's text. */
static tn_status add_condition(reading *r, const char *condition) {
    r->condition = !condition ? NULL
                   : r->condition
                       ? tn_arena_printf(r->job->arena, "%s AND (%s\n)", r->condition, condition)
                       : tn_arena_printf(r->job->arena, "(%s\n)", condition);
    return tn_check(r->job->arena->cx);
}

/* The first row of the answer, which has `width` values. */
static tn_status ask(const reading *r, const char *sql, size_t width, const char *const **row) {
    static const char *const nulls[2];
    tn_text_rows rows;
    TN_TRY(sql ? tn_connection_ask(r->job->connection, sql, &rows) : TN_FAILED);
    *row = rows.count ? rows.texts : nulls;
    return rows.width >= width
               ? TN_OK
               : tn_invalid(r->job->arena->cx,
                            "--boundary-query must give a least and a greatest value");
}

static tn_status ask_range(const reading *r, const tn_column *column, const char *const **range) {
    const char *quoted = tn_connection_quote(r->job->connection, column->name);
    const char *list =
        quoted ? tn_arena_printf(r->job->arena, "min(%s), max(%s)", quoted, quoted) : NULL;
    return ask(r, list ? select_text(r, list) : NULL, 2, range);
}

/* Only a numeral or a time becomes part of a statement. */
static tn_status add_bound(reading *r, const tn_column *column, const char *operator,
                           const char * value) {
    tn_value unused;
    if (!value)
        return TN_OK;
    const char *digits = value + (*value == '-');
    const bool is_number = *digits && !digits[strspn(digits, "0123456789.")];
    const bool is_time =
        !value[strspn(value, "0123456789.:-+ TZ")] && tn_instant_parse(tn_bytes_of(value), &unused);
    if (tn_kind_is_instant(column->type.kind) ? !is_time
        : column->type.kind == TN_TEXT        ? !is_time && !is_number
                                       : !is_number && !(is_time && column->type.kind == TN_STRING))
        return tn_invalid(r->job->arena->cx,
                          "%s cannot be a last value of %s; --check-column takes numbers, or times "
                          "such as 2024-05-01 12:00:00",
                          tn_show(tn_bytes_of(value)).text,
                          tn_show(tn_bytes_of(column->name)).text);
    const char *quoted = tn_connection_quote(r->job->connection, column->name);
    const char *quote = is_number ? "" : "'";
    size_t size = strlen(value);
    if (!is_number && tn_has_suffix(tn_bytes_of(value), ".0")) /* SQLite compares times as text */
        size -= 2;
    return add_condition(r, quoted
                                ? tn_arena_printf(r->job->arena, "%s %s %s%.*s%s", quoted, operator,
                                                  quote, (int)size, value, quote)
                                : NULL);
}

/* The upper bound is fixed first, so rows that arrive meanwhile are left for the next import. */
static tn_status bound_increment(reading *r, tn_sqoop_source *source) {
    const tn_sqoop_job *job = r->job;
    const bool by_time = job->settings.by_last_modified;
    const char *const *answer;
    size_t found;
    TN_TRY(tn_sqoop_find_column(job, &r->columns, "--check-column", job->command->check_column,
                                &found));
    const tn_column *column = &r->columns.columns[found];
    if (column->type.kind == TN_STRING && !by_time)
        return tn_invalid(job->arena->cx, "--check-column takes numbers or times, but %s is text",
                          tn_show(tn_bytes_of(column->name)).text);
    TN_TRY(add_bound(r, column, by_time ? ">=" : ">", job->command->last_value));
    TN_TRY(by_time ? ask(r, job->connection->driver->now, 2, &answer)
                   : ask_range(r, column, &answer));
    const char *bound = answer[!by_time || column->type.kind != TN_TIMESTAMP];
    source->is_up_to_date = !bound;
    source->next_value = bound ? bound : job->command->last_value;
    return add_bound(r, column, by_time ? "<" : "<=", bound);
}

static tn_status describe(reading *r, const char *query) {
    tn_sqoop_job *job = r->job;
    tn_connection *c = job->connection;
    tn_result_columns columns;
    r->from = query ? tn_arena_printf(job->arena, "(%s\n) AS t", query) : job->table.quoted;
    TN_TRY(query ? c->driver->describe(c, query, &columns)
                 : tn_connection_describe_table(c, &job->table, &columns));
    for (size_t i = 0; i < columns.count; i++)
        TN_TRY(tn_schema_add(&r->columns, job->arena, columns.items[i].column));
    if (!r->columns.columns)
        return tn_invalid(job->arena->cx, "there are no columns to import");
    TN_NEW(r->is_read, job->arena, columns.count);
    return tn_sqoop_check_mappings(job, &r->columns);
}

/* The names of the imported columns, as the database has them. */
static tn_status choose_columns(reading *r, tn_sqoop_list *names) {
    const tn_sqoop_job *job = r->job;
    TN_TRY(tn_sqoop_split(job->arena, job->table_name ? job->command->columns : NULL, names));
    for (size_t i = 0, found; i < names->count; i++) {
        TN_TRY(tn_sqoop_find_column(job, &r->columns, "--columns", names->items[i], &found));
        names->items[i] = r->columns.columns[found].name;
        r->is_read[found] = true;
    }
    for (size_t c = 0, count = names->count ? 0 : r->columns.count; c < count; c++) {
        TN_APPEND(job->arena, names->items, names->count, r->columns.columns[c].name);
        r->is_read[c] = true;
    }
    return TN_OK;
}

/* A mapped column arrives as the database's own text, so it may hold what its type cannot. */
static tn_status map_types(const reading *r, tn_read_options *options) {
    const tn_sqoop_job *job = r->job;
    for (size_t c = 0; c < r->columns.count; c++) {
        const tn_column *column = &r->columns.columns[c];
        const char *mapped = tn_sqoop_mapped(&job->settings.java_types, column->name);
        tn_type type = {TN_INTEGER, .subtype = TN_INT32};
        if (r->is_read[c] &&
            (mapped ? tn_sqoop_java_type(mapped, &type)
                    : column->type.kind == TN_BOOLEAN && job->database.has_tiny_integers))
            TN_APPEND(job->arena, options->types, options->type_count,
                      (tn_declared_type){column->name, type});
    }
    return TN_OK;
}

static tn_status scan(const reading *r, const char *query, tn_result *all) {
    tn_sqoop_job *job = r->job;
    tn_read_options options = {.query = query, .is_verbatim = true};
    const char *list = "";
    for (size_t c = 0; r->condition && list && c < r->columns.count; c++) {
        const char *name = tn_connection_quote(job->connection, r->columns.columns[c].name);
        if (r->is_read[c])
            list =
                name ? tn_arena_printf(job->arena, "%s%s%s", list, *list ? ", " : "", name) : NULL;
    }
    if (r->condition && list)
        options.query = select_text(r, list);
    TN_TRY(tn_check(job->arena->cx));
    options.table = options.query ? NULL : job->table_name;
    TN_TRY(map_types(r, &options));
    return tn_sqoop_scan(job, job->database.path, &options, all);
}

/* Leaves TN_NO_COLUMN if the files need not follow Sqoop's ranges. Its Parquet files never do. */
static tn_status choose_split_column(reading *r, size_t *column) {
    tn_sqoop_job *job = r->job;
    const tn_sqoop_command *command = job->command;
    const char *name = command->split_by;
    *column = TN_NO_COLUMN;
    if (job->settings.mappers == 1 || command->tool == TN_SQOOP_CREATE_HIVE_TABLE ||
        (command->as_parquet && !command->boundary_query))
        return TN_OK;
    if (!name && job->table_name)
        TN_TRY(tn_connection_find_key(job->connection, &job->table, &name));
    if (!name)
        return TN_OK;
    const bool must_exist = command->boundary_query || (job->table_name && !strchr(name, '('));
    TN_TRY(tn_sqoop_find_column(job, &r->columns, must_exist ? "--split-by" : NULL, name, column));
    if (*column != TN_NO_COLUMN)
        r->is_read[*column] = true;
    return TN_OK;
}

static bool read_integer(const char *text, int64_t *number) {
    char *end;
    errno = 0;
    *number = text ? strtoll(text, &end, 10) : 0;
    return text && !errno && end > text && !*end;
}

static tn_status add_integer(tn_planner *p, tn_exprs *exprs, int64_t number) {
    const tn_expr *literal;
    TN_TRY(tn_expr_literal(&p->builder, tn_value_of_integer(number), &literal));
    return tn_exprs_add(p, exprs, literal);
}

/* The ranges of Sqoop's IntegerSplitter: equal, but for the first few, which are one longer. A NULL
 * goes to the last, where Sqoop would lose its row. */
static tn_status number_splits(tn_sqoop_job *job, const tn_expr *key, int64_t least, int64_t most,
                               tn_sqoop_source *source) {
    tn_planner *p = &job->planner;
    const uint64_t span = (uint64_t)most - (uint64_t)least, count = job->settings.mappers;
    tn_exprs arms = {0};
    source->split_count = span <= count ? span + 1 : count;
    for (uint64_t i = 1; i < source->split_count; i++) {
        const uint64_t start = (uint64_t)least + i * (span / count) + tn_min(i, span % count);
        TN_TRY(add_integer(p, &arms, (int64_t)start));
        const tn_expr **test = &arms.items[arms.count - 1];
        TN_TRY(tn_planner_call(p, test, "<", key, *test));
        TN_TRY(add_integer(p, &arms, (int64_t)i - 1));
    }
    TN_TRY(add_integer(p, &arms, (int64_t)source->split_count - 1));
    source->split = *arms.items;
    return arms.count > 1
               ? tn_expr_call(&p->builder, "case", arms.items, arms.count, &source->split)
               : TN_OK;
}

/* In Sqoop, the range of --boundary-query also decides which rows are imported. */
static tn_status keep_range(tn_sqoop_job *job, const tn_expr *key, const char *const *range,
                            tn_result *rows) {
    const tn_expr *bounds[2], *test;
    for (size_t i = 0; i < TN_COUNT(bounds); i++) {
        TN_TRY(tn_planner_text(&job->planner, range[i], &bounds[i]));
        TN_TRY(tn_sqoop_cast(job, tn_type_plain(key->type), &bounds[i]));
    }
    TN_TRY(tn_planner_call(&job->planner, &test, "between", key, bounds[0], bounds[1]));
    return tn_relation_filter(&job->planner, &rows->relation, test);
}

static tn_status split(const reading *r, const tn_column *column, const tn_expr *key,
                       tn_sqoop_source *source) {
    tn_sqoop_job *job = r->job;
    const char *given = job->command->boundary_query, *const * range;
    int64_t least, most;
    if (!given && key->type.kind != TN_INTEGER)
        return TN_OK;
    TN_TRY(given ? ask(r, given, 2, &range) : ask_range(r, column, &range));
    if (given && range[0] && range[1])
        TN_TRY(keep_range(job, key, range, &source->rows));
    return key->type.kind == TN_INTEGER && read_integer(range[0], &least) &&
                   read_integer(range[1], &most) && least <= most
               ? number_splits(job, key, least, most, source)
               : TN_OK;
}

tn_status tn_sqoop_read(tn_sqoop_job *job, tn_sqoop_source *source) {
    const tn_sqoop_command *command = job->command;
    reading r = {.job = job};
    const char *query = NULL;
    tn_sqoop_list names;
    tn_result all;
    size_t key, found;
    *source = (tn_sqoop_source){0};
    if (command->query)
        TN_TRY(fill_conditions(job->arena, command->query, &query));
    TN_TRY(describe(&r, query));
    TN_TRY(choose_columns(&r, &names));
    TN_TRY(choose_split_column(&r, &key));
    if (command->where && *command->where)
        TN_TRY(add_condition(&r, command->where));
    if (command->incremental)
        TN_TRY(bound_increment(&r, source));
    if (source->is_up_to_date)
        return TN_OK;
    TN_TRY(scan(&r, query, &all));
    source->rows.relation = all.relation;
    for (size_t i = 0; i < names.count; i++) {
        TN_TRY(tn_sqoop_find_column(job, &all.names, "--columns", names.items[i], &found));
        TN_TRY(tn_sqoop_add_column(job, &source->rows, names.items[i], all.values.items[found]));
    }
    if (key == TN_NO_COLUMN) {
        source->takes_any_order = job->connection->driver->splitter && !query && !r.condition &&
                                  job->settings.mappers > 1;
        return TN_OK;
    }
    TN_TRY(
        tn_sqoop_find_column(job, &all.names, "--split-by", r.columns.columns[key].name, &found));
    return split(&r, &r.columns.columns[key], all.values.items[found], source);
}
