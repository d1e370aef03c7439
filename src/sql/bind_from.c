#include "format/storage.h"
#include "plan/query/join_ranges.h"
#include "sql/hive/binding.h"

static bool is_hinted(const tn_name_list *names, const char *alias) {
    for (size_t i = 0; i < names->count; i++)
        if (tn_is_called(alias, names->items[i].text))
            return true;
    return false;
}

/* Listing thousands of folders takes longer than a query of a few, so the partitions of a declared
 * table are pruned before that too. */
static tn_status narrow_partitions(tn_binder *b, const char *path, const tn_guard *guards,
                                   tn_relation *scan, tn_read_options *options) {
    enum { FEW_PARTITIONS = 64 };
    tn_arena *arena = b->planner.arena;
    const tn_declared_table *whole = options->declared;
    tn_declared_table *outline, *narrow;
    tn_declared_partition *kept;
    if (!whole || whole->partition_count <= FEW_PARTITIONS)
        return TN_OK;
    TN_NEW(outline, arena, 1);
    TN_NEW(narrow, arena, 1);
    *outline = *narrow = *whole;
    outline->is_outline = true;
    options->declared = outline;
    TN_TRY(tn_dataset_open(arena, path, options, &scan->dataset));
    TN_TRY(tn_prune_early(b, scan, guards));
    TN_NEW(kept, arena, narrow->partition_count = tn_dataset_file_count(scan->dataset));
    for (size_t i = 0; i < narrow->partition_count; i++)
        kept[i] = whole->partitions[tn_dataset_file(scan->dataset, i)->partitions_at];
    narrow->partitions = kept;
    options->declared = narrow;
    return TN_OK;
}

/* If no file is left, the table still has the columns of them all. The planner prunes it again. */
static tn_status open_scan(tn_binder *b, const tn_from_syntax *from, const tn_guard *guards,
                           tn_relation *scan) {
    tn_plan *plan = b->planner.plan;
    if (plan->dataset_count == TN_MOST_TABLES)
        return tn_binder_refuse(b, from->at, "a query can read at most %d tables", TN_MOST_TABLES);
    tn_read_options options = from->options;
    if (!from->columns.count)
        TN_TRY(narrow_partitions(b, from->path, guards, scan, &options));
    TN_TRY(tn_plan_open_dataset(plan, from->path, &options, &scan->dataset));
    if (!from->columns.count)
        TN_TRY(tn_prune_early(b, scan, guards));
    if (!options.declared && tn_dataset_pruned_count(scan->dataset) &&
        !tn_dataset_file_count(scan->dataset)) {
        plan->dataset_count--;
        TN_TRY(tn_plan_open_dataset(plan, from->path, &options, &scan->dataset));
    }
    if (plan->dataset_count > 1)
        TN_TRY(tn_dataset_follow(scan->dataset, plan->datasets[plan->dataset_count - 2]));
    return from->options.declared ? TN_OK : tn_dataset_read_headers(scan->dataset);
}

static tn_status bind_path(tn_scope *scope, const tn_from_syntax *from, const tn_guard *guards,
                           tn_relation **rows) {
    tn_binder *b = scope->binder;
    tn_planner *p = &b->planner;
    TN_TRY(tn_relation_wrap(p, TN_RELATION_SCAN, rows));
    (*rows)->name = from->alias;
    TN_TRY(open_scan(b, from, guards, *rows));
    tn_table table = {
        .alias = from->alias, .names = tn_dataset_schema((*rows)->dataset), .scan = *rows};
    TN_TRY(
        tn_scan_project(p, *rows, (tn_scan_column){.kind = TN_SCAN_ORIGIN}, NULL, &table.origin));
    if (!from->columns.count && !from->has_filename) {
        TN_APPEND(p->arena, scope->tables, scope->table_count, table);
        return TN_OK;
    }
    TN_TRY(tn_dataset_learn_columns((*rows)->dataset));
    tn_result all = {.relation = *rows};
    for (size_t c = 0; c < table.names->count; c++) {
        tn_table_column *column;
        TN_TRY(tn_table_column_at(b, &table, c, &column));
        TN_TRY(tn_exprs_add(p, &all.values, column->own));
        TN_TRY(tn_schema_add(&all.names, p->arena, table.names->columns[c]));
    }
    if (from->has_filename) {
        const tn_expr *path;
        TN_TRY(tn_expr_origin_path(&p->builder, table.scan->dataset, table.origin, &path));
        TN_TRY(tn_exprs_add(p, &all.values, path));
        TN_TRY(tn_schema_add(&all.names, p->arena, (tn_column){.name = "filename"}));
    }
    TN_TRY(tn_scope_add_result(scope, from->alias, &from->columns, &all));
    *rows = all.relation;
    return TN_OK;
}

/* Its columns are declared, so no file is opened until the planner has pruned its partitions. */
static tn_status bind_catalog_table(tn_scope *scope, const tn_from_syntax *from,
                                    const tn_guard *guards, tn_relation **rows) {
    tn_catalog_entry entry;
    TN_TRY(tn_find_table(scope->binder, from, &entry));
    if (entry.view)
        return tn_bind_view(scope, from, &entry, rows);
    tn_from_syntax *files;
    TN_NEW(files, scope->binder->planner.arena, 1);
    *files = *from;
    files->path = entry.path;
    files->options = entry.options;
    return bind_path(scope, files, guards, rows);
}

static void note_star(const tn_scope *inside, tn_table *table) {
    const tn_table *source = inside->tables;
    for (size_t i = 0; source && i < inside->select->item_count; i++) {
        if (inside->select->items[i].value->kind != TN_SYNTAX_STAR)
            continue;
        table->starred = source->scan ? source->scan->dataset : source->starred;
        table->starred_count = source->scan ? source->names->count : source->starred_count;
    }
}

static tn_status bind_subquery(tn_scope *scope, const tn_from_syntax *from, const tn_guard *guards,
                               tn_relation **rows) {
    tn_scope inside = {.binder = scope->binder, .select = from->query->select};
    tn_result result;
    tn_outer *outer = scope->binder->outer;
    if (tn_passes_rows_on(scope->binder, from)) {
        scope->binder->outer = tn_outer_seen_by(scope->binder, from->query);
        TN_TRY(tn_bind_from(&inside, &(tn_guard){.next = guards, .subquery = from}));
        TN_TRY(tn_bind_select(&inside, &from->query->order, &result));
        scope->binder->outer = outer;
    } else {
        TN_TRY(tn_bind_query(scope->binder, from->query, &result));
    }
    TN_TRY(tn_scope_add_result(scope, from->alias, &from->columns, &result));
    note_star(&inside, &scope->tables[scope->table_count - 1]);
    *rows = result.relation;
    (*rows)->name = from->alias;
    return TN_OK;
}

static tn_status bind_reshaped(tn_scope *scope, const tn_from_syntax *from, tn_relation **rows) {
    tn_result result;
    TN_TRY((from->kind == TN_FROM_PIVOT     ? tn_bind_pivot
            : from->kind == TN_FROM_UNPIVOT ? tn_bind_unpivot
                                            : tn_bind_summary)(scope->binder, from, &result));
    TN_TRY(tn_scope_add_result(scope, from->alias, &from->columns, &result));
    *rows = result.relation;
    (*rows)->name = from->alias;
    return TN_OK;
}

/* Samples the rows of the tables from `first` on. */
static tn_status bind_sample(tn_scope *scope, const tn_sample *sample, size_t first,
                             tn_relation **rows) {
    tn_binder *b = scope->binder;
    tn_exprs values = {0};
    for (size_t i = first; i < scope->table_count && !tn_rows_have_identity(*rows); i++) {
        tn_table *table = &scope->tables[i];
        if (table->scan)
            TN_TRY(tn_dataset_learn_columns(table->scan->dataset));
        for (size_t c = 0; c < table->names->count; c++) {
            tn_table_column *column;
            TN_TRY(tn_table_column_at(b, table, c, &column));
            TN_TRY(tn_exprs_add(&b->planner, &values, column->own));
        }
    }
    return tn_relation_sample(&b->planner, rows, *sample, &values);
}

static tn_status bind_table(tn_scope *scope, const tn_from_syntax *from, const tn_guard *guards,
                            tn_relation **rows) {
    const size_t first = scope->table_count;
    if (from->sample || from->first_rows) /* which is drawn from all the rows */
        guards = NULL;
    if (from->kind == TN_FROM_FUNCTION)
        TN_TRY(tn_bind_table_function(scope, from, first, false, rows));
    else if (from->kind == TN_FROM_CATALOG)
        TN_TRY(bind_catalog_table(scope, from, guards, rows));
    else if (from->kind == TN_FROM_GENERATOR)
        TN_TRY(tn_bind_generator(scope, from, rows));
    else if (from->kind >= TN_FROM_PIVOT && from->kind <= TN_FROM_SUMMARIZE)
        TN_TRY(bind_reshaped(scope, from, rows));
    else
        TN_TRY((from->kind == TN_FROM_PATH ? bind_path : bind_subquery)(scope, from, guards, rows));
    if (from->sample)
        TN_TRY(bind_sample(scope, from->sample, first, rows));
    TN_TRY(tn_bind_hive_sample(scope, from, rows));
    if (is_hinted(&scope->select->broadcast, from->alias))
        (*rows)->hint = TN_HINT_BROADCAST;
    if (is_hinted(&scope->select->streamed, from->alias))
        (*rows)->hint = TN_HINT_STREAM;
    return TN_OK;
}

static const tn_expr *bare_value(const tn_table_column *column) {
    return column->merged ? column->merged : column->own;
}

/* The column stays where the left side has it, and is filled from whichever side a row has. */
static tn_status bind_using(tn_scope *scope, tn_name_syntax name, size_t first, size_t middle,
                            const char *comparison, tn_relation *join) {
    tn_planner *p = &scope->binder->planner;
    tn_table_column *left, *right;
    const tn_expr *test;
    TN_TRY(tn_scope_require(scope, (tn_table_range){first, middle}, name, &left));
    TN_TRY(tn_scope_require(scope, (tn_table_range){middle, scope->table_count}, name, &right));
    TN_TRY(tn_planner_call(p, &test, comparison, bare_value(left), bare_value(right)));
    right->is_hidden = left->is_join_key = true;
    if (join->join == TN_JOIN_RIGHT)
        left->merged = bare_value(right);
    if (join->join == TN_JOIN_FULL)
        TN_TRY(tn_planner_call(p, &left->merged, "coalesce", bare_value(left), bare_value(right)));
    return tn_exprs_add(p, &join->conditions, test);
}

static bool shows_column(const tn_scope *scope, tn_table_range tables, const char *name) {
    for (const tn_table *t = scope->tables + tables.first; t < scope->tables + tables.end; t++) {
        const size_t c = tn_schema_find(t->names, name);
        if (c != TN_NO_COLUMN && !(c < t->column_count && t->columns[c].is_hidden))
            return true;
    }
    return false;
}

/* NATURAL is USING all the names that both sides have. */
static tn_status list_shared_names(tn_scope *scope, size_t at, size_t first, size_t middle,
                                   tn_name_list *names) {
    TN_TRY(tn_scope_learn_columns(scope));
    for (size_t i = first; i < middle; i++) {
        const tn_schema *own = scope->tables[i].names;
        for (size_t c = 0; c < own->count; c++) {
            const char *name = own->columns[c].name;
            if (shows_column(scope, (tn_table_range){i, i + 1}, name) &&
                shows_column(scope, (tn_table_range){middle, scope->table_count}, name))
                TN_APPEND(scope->binder->planner.arena, names->items, names->count,
                          (tn_name_syntax){name, at});
        }
    }
    if (!names->count)
        return tn_binder_refuse(scope->binder, at,
                                "the sides of this NATURAL JOIN share no column's name; write ON, "
                                "or CROSS JOIN for every pair");
    return TN_OK;
}

/* Whether it has a name, and all its names are columns that the place can see. */
static bool names_only_columns(const tn_place *place, const tn_syntax *syntax, bool *has_name) {
    bool does = syntax->kind != TN_SYNTAX_NAME || tn_names_a_column(place, syntax);
    *has_name |= syntax->kind == TN_SYNTAX_NAME;
    for (size_t i = 0; does && i < syntax->arguments.count; i++)
        does = names_only_columns(place, syntax->arguments.items[i], has_name);
    return does;
}

/* A table function of the left side's columns runs on that side's rows, with no join. */
static bool expands_left_side(tn_scope *scope, const tn_from_syntax *join, size_t first) {
    const tn_syntax *on = join->on;
    const bool is_on_true = on && on->kind == TN_SYNTAX_BOOLEAN && *on->text == 't';
    bool has_name = false;
    return join->right->kind == TN_FROM_FUNCTION && !join->right->sample && !join->using.count &&
           !join->is_natural &&
           (join->join == TN_JOIN_INNER || (join->join == TN_JOIN_LEFT && is_on_true)) &&
           names_only_columns(&(tn_place){.scope = scope, .first_table = first},
                              join->right->function, &has_name) &&
           has_name;
}

static tn_status expand_left_side(tn_scope *scope, const tn_from_syntax *join, size_t first,
                                  tn_relation **rows) {
    TN_TRY(tn_bind_table_function(scope, join->right, first, join->join == TN_JOIN_LEFT, rows));
    tn_scope joined = *scope;
    joined.rows = *rows;
    const tn_place place = {
        .scope = &joined, .clause = "ON", .allows = TN_SUBQUERIES, .first_table = first};
    TN_TRY(tn_bind_filter(&place, join->on));
    *rows = joined.rows;
    return TN_OK;
}

static tn_status bind_tree(tn_scope *scope, const tn_from_syntax *from, const tn_guard *guards,
                           tn_relation **rows);

static tn_status bind_side(tn_scope *scope, const tn_from_syntax *join, size_t side,
                           const tn_guard *guards, tn_relation **rows) {
    bool is_kept = tn_join_keeps_unmatched(join->join, side);
    const tn_guard step = {.next = guards, .join = join, .side = side};
    const tn_guard on = {.next = &step, .clause = is_kept ? NULL : join->on};
    return bind_tree(scope, side ? join->right : join->left, &on, rows);
}

/* Its subqueries are lateral: they see the left side's tables as an outer query. */
static tn_status bind_right_side(tn_scope *scope, const tn_from_syntax *join, size_t first_table,
                                 const tn_guard *guards, tn_relation **rows) {
    tn_binder *b = scope->binder;
    tn_outer left = {b->outer, &(tn_place){scope, "FROM", .first_table = first_table},
                     .at = join->left->at};
    b->outer = &left;
    tn_status status = bind_side(scope, join, 1, guards, rows);
    b->outer = left.next;
    if (status == TN_OK && left.uses && tn_join_keeps_unmatched(join->join, 1))
        return tn_binder_refuse(b, join->at,
                                "the right side of a RIGHT or FULL JOIN cannot use the left's "
                                "columns");
    return status;
}

/* `*rows` has been bound as a left join. What ON asks of the right side alone is tested first. */
static tn_status bind_asof(tn_binder *b, const tn_from_syntax *from, tn_relation **rows) {
    static const tn_asof closest;
    tn_planner *p = &b->planner;
    tn_relation *join = *rows;
    const tn_exprs tests = join->conditions;
    size_t inequalities = 0;
    tn_inequality asof = {0}, next;
    join->conditions = (tn_exprs){0};
    for (size_t i = 0; i < tests.count; i++) {
        if (tn_inequality_between(p, join, tests.items[i], &next) && !inequalities++)
            asof = next;
        TN_TRY(tn_relation_covers(p, join->inputs[1], tests.items[i])
                   ? tn_relation_filter(p, &join->inputs[1], tests.items[i])
                   : tn_exprs_add(p, &join->conditions, tests.items[i]));
    }
    if (inequalities != 1)
        return tn_binder_refuse(b, from->at,
                                "ASOF JOIN needs exactly one inequality between its sides, as in "
                                "ON a.key = b.key AND a.time >= b.time");
    for (size_t i = 0; i < join->conditions.count; i++) {
        const tn_expr *test = join->conditions.items[i];
        if (test != asof.test && !tn_is_tolerance(&asof, test) &&
            !tn_relation_covers(p, join->inputs[0], test) &&
            !tn_equality_between(p, join->inputs[0], join->inputs[1], test, &(tn_equality){0}))
            return tn_binder_refuse(b, from->at,
                                    "ASOF JOIN cannot search for the closest row that passes a "
                                    "further condition on both sides; to test the row that it "
                                    "finds, put the condition in WHERE");
    }
    join->join = from->join;
    return tn_join_make_asof(p, rows, &closest);
}

static tn_status bind_join(tn_scope *scope, const tn_from_syntax *from, const tn_guard *guards,
                           tn_relation **rows) {
    tn_binder *b = scope->binder;
    tn_relation *right = NULL;
    size_t first = scope->table_count;
    TN_TRY(bind_side(scope, from, 0, guards, rows));
    if (from->right->kind == TN_FROM_LATERAL_VIEW)
        return tn_bind_lateral_view(scope, from, first, rows);
    if (expands_left_side(scope, from, first))
        return expand_left_side(scope, from, first, rows);
    size_t middle = scope->table_count;
    TN_TRY(bind_right_side(scope, from, first, guards, &right));
    TN_TRY(tn_relation_join(&b->planner, rows, from->is_asof ? TN_JOIN_LEFT : from->join, right));
    (*rows)->written.identity = from;
    tn_name_list using = from->using;
    if (from->is_natural)
        TN_TRY(list_shared_names(scope, from->at, first, middle, &using));
    for (size_t i = 0; i < using.count; i++)
        TN_TRY(tn_binder_locate(b, using.items[i].at,
                                bind_using(scope, using.items[i], first, middle,
                                           from->is_asof && i + 1 == using.count ? ">=" : "=",
                                           *rows)));
    if (from->on)
        TN_TRY(tn_bind_on(scope, first, from->on, rows));
    if (from->is_asof)
        TN_TRY(bind_asof(b, from, rows));
    if (tn_join_kind_filters(from->join))
        scope->table_count = middle;
    return TN_OK;
}

static tn_status bind_tree(tn_scope *scope, const tn_from_syntax *from, const tn_guard *guards,
                           tn_relation **rows) {
    const bool is_shared = from->select_count > 1;
    if (is_shared)
        TN_TRY(tn_reuse_from(scope, from, rows));
    if (is_shared && *rows)
        return TN_OK;
    TN_TRY(tn_binder_enter(scope->binder, from->at));
    const size_t distributions = scope->binder->distribution_count;
    tn_status status = (from->kind == TN_FROM_JOIN ? bind_join : bind_table)(
        scope, from, is_shared ? NULL : guards, rows);
    if (status == TN_OK && is_shared)
        status =
            tn_share_from(scope, from, scope->binder->distribution_count > distributions, rows);
    scope->binder->depth--;
    return tn_binder_locate(scope->binder, from->at, status);
}

static bool has_alias(const tn_from_syntax *from, const char *alias) {
    if (from && from->kind == TN_FROM_JOIN)
        return has_alias(from->left, alias) || has_alias(from->right, alias);
    return from && tn_is_called(from->alias, alias);
}

static void check_hint(const tn_scope *scope, const char *hint, const tn_name_list *names) {
    for (size_t i = 0; i < names->count; i++)
        if (!has_alias(scope->select->from, names->items[i].text))
            tn_notice(scope->binder->planner.arena->cx, TN_WARNING,
                      "%s names %s, which is not a table or alias of its SELECT", hint,
                      tn_show(tn_bytes_of(names->items[i].text)).text);
}

tn_status tn_bind_from(tn_scope *scope, const tn_guard *outside) {
    const tn_select_syntax *select = scope->select;
    check_hint(scope, "MAPJOIN", &select->broadcast);
    check_hint(scope, "STREAMTABLE", &select->streamed);
    const tn_guard where = {.next = outside, .clause = select->where};
    if (select->from) {
        const bool reads_all = select->sample || scope->binder->planner.plan->options.audit_query;
        TN_TRY(bind_tree(scope, select->from, reads_all ? NULL : &where, &scope->rows));
    } else {
        TN_TRY(tn_relation_wrap(&scope->binder->planner, TN_RELATION_CONSTANT, &scope->rows));
        scope->rows->arm_count = 1;
    }
    if (select->sample)
        TN_TRY(bind_sample(scope, select->sample, 0, &scope->rows));
    return TN_OK;
}
