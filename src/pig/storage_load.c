/* LOAD. Text is read as the schema declares it. Files that have types of their own are read with
 * those, which are then cast by position. */
#include "catalog/catalog.h"
#include "io/streaming/uri.h"
#include "pig/parser.h"
#include "pig/schema.h"
#include "pig/storage_options.h"

typedef struct {
    tn_planner *planner;
    tn_pig_storage_options options;
    const char *path;
    tn_read_options read;
    const tn_type *schema; /* may be NULL */
    tn_pig_rows *rows;
    const tn_expr *origin;
} loading;

static tn_status add_field(tn_planner *p, tn_result *result, const char *name,
                           const tn_expr *value) {
    TN_TRY(tn_schema_add(&result->names, p->arena, (tn_column){.name = name, .type = value->type}));
    return tn_exprs_add(p, &result->values, value);
}

/* Gives the rows a field for each column of the input. */
static tn_status scan(loading *l) {
    tn_planner *p = l->planner;
    tn_result *result = &l->rows->result;
    TN_TRY(tn_relation_wrap(p, TN_RELATION_SCAN, &result->relation));
    tn_relation *relation = result->relation;
    TN_TRY(tn_plan_open_dataset(p->plan, l->path, &l->read, &relation->dataset));
    if (p->plan->dataset_count > 1)
        TN_TRY(tn_dataset_follow(relation->dataset, p->plan->datasets[p->plan->dataset_count - 2]));
    TN_TRY(tn_dataset_learn_columns(relation->dataset));
    if (l->options.tags_file || l->options.tags_path)
        TN_TRY(tn_scan_project(p, relation, (tn_scan_column){.kind = TN_SCAN_ORIGIN}, NULL,
                               &l->origin));
    const tn_schema *columns = tn_dataset_schema(relation->dataset);
    const tn_schema *partitions = tn_dataset_partitions(relation->dataset);
    for (size_t c = 0; c < columns->count; c++) {
        const tn_expr *column;
        if (!l->read.declared &&
            tn_schema_find(partitions, columns->columns[c].name) != TN_NO_COLUMN)
            continue; /* Pig makes nothing of a folder called `col=value` */
        TN_TRY(tn_scan_project(p, relation, (tn_scan_column){TN_SCAN_COLUMN, c, .count = 1}, NULL,
                               &column));
        TN_TRY(add_field(p, result, columns->columns[c].name, column));
    }
    return TN_OK;
}

/* Applies AS by position. A field that it gives no type keeps its own. */
static tn_status apply_schema(loading *l, const tn_type *schema) {
    tn_planner *p = l->planner;
    const tn_result own = l->rows->result;
    if (!schema)
        return TN_OK;
    l->rows->result = (tn_result){.relation = own.relation};
    for (size_t i = 0; i < schema->field_count; i++) {
        const tn_expr *value = i < own.values.count ? own.values.items[i] : NULL;
        tn_type type;
        if (!value)
            TN_TRY(tn_expr_literal(&p->builder, (tn_value){0}, &value));
        TN_TRY(tn_pig_complete_type(p->arena, schema->fields[i].type, value->type, &type));
        TN_TRY(tn_pig_cast(&p->builder, value, type, &value));
        TN_TRY(add_field(p, &l->rows->result, schema->fields[i].name, value));
    }
    return TN_OK;
}

/* Makes the fields one open tuple. */
static tn_status open_rows(loading *l) {
    tn_planner *p = l->planner;
    const tn_result own = l->rows->result;
    const tn_expr *tuple;
    tn_type type;
    TN_TRY(tn_expr_call(&p->builder, "list_value", own.values.items, own.values.count, &tuple));
    TN_TRY(tn_type_list(p->arena, TN_PIG_BYTEARRAY, &type));
    TN_TRY(tn_pig_cast(&p->builder, tuple, type, &tuple));
    *l->rows = (tn_pig_rows){.result.relation = own.relation, .is_open = true};
    return add_field(p, &l->rows->result, "*", tuple);
}

/* The file's name, or its URI. */
static tn_status make_tag(loading *l, const tn_expr **tag) {
    tn_planner *p = l->planner;
    tn_journal *journal = p->arena->cx->journal;
    const tn_expr *scheme, *slash, *folder;
    TN_TRY(tn_expr_origin_path(&p->builder, l->rows->result.relation->dataset, l->origin, tag));
    if (l->options.tags_file)
        return tn_planner_call(p, tag, "parse_filename", *tag);
    if (strstr(l->path, "://"))
        return TN_OK;
    const char *here = tn_journal_replays(journal) ? NULL : tn_uri_of_path(p->arena, ".");
    here = tn_journal_text(journal, p->arena, here);
    TN_TRY(tn_planner_text(p, here ? tn_arena_printf(p->arena, "%s/", here) : NULL, &folder));
    TN_TRY(tn_planner_text(p, "file:", &scheme));
    TN_TRY(tn_planner_text(p, "/", &slash));
    TN_TRY(tn_planner_call(p, &slash, "starts_with", *tag, slash));
    TN_TRY(tn_planner_call(p, &scheme, "case", slash, scheme, folder));
    return tn_planner_call(p, tag, "||", scheme, *tag);
}

/* The tag is the first field, and the schema includes it. */
static tn_status add_tag(loading *l, const tn_type_field *field) {
    tn_planner *p = l->planner;
    const tn_result own = l->rows->result;
    const tn_expr *tag;
    TN_TRY(make_tag(l, &tag));
    const bool has_type = field && field->type.kind != TN_NULL;
    TN_TRY(tn_pig_cast(&p->builder, tag, has_type ? field->type : TN_PIG_BYTEARRAY, &tag));
    if (!field) {
        TN_TRY(tn_planner_call(p, &tag, "list_value", tag));
        return tn_planner_call(p, own.values.items, "list_concat", tag, own.values.items[0]);
    }
    l->rows->result = (tn_result){.relation = own.relation};
    TN_TRY(add_field(p, &l->rows->result, field->name, tag));
    for (size_t c = 0; c < own.values.count; c++)
        TN_TRY(add_field(p, &l->rows->result, own.names.columns[c].name, own.values.items[c]));
    return TN_OK;
}

static tn_status scan_declared(loading *l, const tn_type *schema) {
    tn_arena *arena = l->planner->arena;
    tn_declared_table *table;
    TN_NEW(table, arena, 1);
    table->must_exist = true;
    l->rows->is_open = !schema;
    l->read.declared = table;
    TN_TRY(tn_pig_storage_of(arena, &l->options, !schema, &table->storage));
    TN_TRY(tn_pig_columns_of(arena, schema, &table->columns));
    return scan(l);
}

static tn_status load_text(loading *l) {
    const tn_type *stored = NULL;
    const bool has_tag = l->options.tags_file || l->options.tags_path;
    if (!l->options.ignores_schema)
        TN_TRY(tn_pig_read_schema_file(l->planner->arena, l->path, &stored));
    if (stored || !l->schema) {
        const tn_type_field tag = {l->options.tags_file ? "INPUT_FILE_NAME" : "INPUT_FILE_PATH",
                                   .type = TN_PIG_CHARARRAY};
        TN_TRY(scan_declared(l, stored));
        TN_TRY(has_tag ? add_tag(l, stored ? &tag : NULL) : TN_OK);
        return apply_schema(l, l->schema);
    }
    tn_type rest = *l->schema;
    if (has_tag && rest.field_count > 1)
        rest.fields++, rest.field_count--;
    TN_TRY(scan_declared(l, &rest));
    TN_TRY(has_tag ? add_tag(l, l->schema->fields) : TN_OK);
    return has_tag ? apply_schema(l, l->schema) : TN_OK;
}

static tn_status load_lines(loading *l) {
    const bool is_text = l->schema && l->schema->fields->type.kind == TN_STRING;
    const tn_type_field line = {"line", .type = is_text ? TN_PIG_CHARARRAY : TN_PIG_BYTEARRAY};
    TN_TRY(scan_declared(l, &(tn_type){.kind = TN_STRUCT, .field_count = 1, .fields = &line}));
    return l->schema ? apply_schema(l, l->schema) : open_rows(l);
}

/* The fields of a line are the groups of a pattern, or are CSV. Lines that do not match are left
 * out. */
static tn_status load_split_lines(loading *l) {
    tn_planner *p = l->planner;
    const tn_type_field line = {"line", .type = TN_PIG_CHARARRAY};
    const tn_expr *how, *tuple, *test, *field;
    TN_TRY(scan_declared(l, &(tn_type){.kind = TN_STRUCT, .field_count = 1, .fields = &line}));
    tn_result *result = &l->rows->result;
    const char *pattern = l->options.pattern;
    const tn_bytes text = pattern ? tn_bytes_of(pattern) : (tn_bytes){&l->options.delimiter, 1};
    TN_TRY(tn_expr_literal(&p->builder, tn_value_of_bytes(TN_STRING, text), &how));
    TN_TRY(tn_pig_invoke(&p->builder, &tuple, pattern ? "groups of" : "csv fields",
                         result->values.items[0], how));
    TN_TRY(tn_relation_wrap(p, TN_RELATION_COMPUTE, &result->relation));
    TN_TRY(tn_compute_add(p, result->relation, tuple, "fields", &tuple));
    if (pattern) {
        TN_TRY(tn_planner_call(p, &test, "is null", tuple));
        TN_TRY(tn_planner_call(p, &test, "not", test));
        TN_TRY(tn_relation_filter(p, &result->relation, test));
    }
    *l->rows = (tn_pig_rows){.result.relation = result->relation, .is_open = !l->schema};
    if (!l->schema)
        return add_field(p, result, "*", tuple);
    for (size_t i = 0; i < l->schema->field_count; i++) {
        TN_TRY(tn_pig_tuple_field(&p->builder, tuple, i, &field));
        TN_TRY(add_field(p, result, l->schema->fields[i].name, field));
    }
    return apply_schema(l, l->schema);
}

/* JsonLoader needs a schema, and ParquetLoader may be given one. */
static tn_status load_by_own_schema(loading *l) {
    tn_arena *arena = l->planner->arena;
    const tn_type *own = NULL;
    TN_TRY(l->options.schema ? tn_pig_parse_schema_text(arena, l->options.schema, &own)
                             : tn_pig_read_schema_file(arena, l->path, &own));
    if (!own && !l->schema)
        return tn_invalid(arena->cx,
                          "%s has no .pig_schema; give the schema, as in JsonLoader('a:int')",
                          tn_show(tn_bytes_of(l->path)).text);
    TN_TRY(scan_declared(l, own ? own : l->schema));
    return apply_schema(l, l->schema);
}

/* Records that span lines need the CSV reader, which is stricter about quotes. */
static tn_status load_multiline_csv(loading *l) {
    tn_planner *p = l->planner;
    const tn_read_options read = {.format = "csv",
                                  .no_header = true,
                                  .delim = l->options.delimiter,
                                  .has_quote = true,
                                  .quote = '"',
                                  .has_skip = true,
                                  .skip = l->options.has_header,
                                  .has_skip_footer = true,
                                  .null_padding = true,
                                  .more_paths = l->read.more_paths,
                                  .more_path_count = l->read.more_path_count};
    l->read = read;
    TN_TRY(scan(l));
    const tn_exprs *values = &l->rows->result.values;
    for (const tn_expr **value = values->items; value < values->items + values->count; value++) {
        TN_TRY(tn_expr_cast(&p->builder, *value, TN_PIG_CHARARRAY, false, value));
        TN_TRY(tn_pig_cast(&p->builder, *value, TN_PIG_BYTEARRAY, value));
    }
    return l->schema ? apply_schema(l, l->schema) : open_rows(l);
}

static tn_status load_typed(loading *l, const char *item_name) {
    TN_TRY(scan(l));
    tn_result *result = &l->rows->result;
    for (size_t c = 0; c < result->values.count; c++) {
        TN_TRY(tn_pig_from_stored(&l->planner->builder, item_name, &result->values.items[c]));
        result->names.columns[c].type = result->values.items[c]->type;
    }
    return apply_schema(l, l->schema);
}

static tn_status load_avro(loading *l) {
    tn_declared_table *table;
    if (l->options.schema) {
        TN_NEW(table, l->planner->arena, 1);
        table->must_exist = true;
        l->read.declared = table;
        TN_TRY(tn_pig_declare_avro(l->planner->arena, l->options.schema, table));
    } else {
        l->read.format = "avro";
    }
    return load_typed(l, "array_0");
}

static tn_status load_table(loading *l, const char *name) {
    tn_catalog *catalog;
    tn_catalog_table *table;
    TN_TRY(tn_pig_find_table(l->planner->arena, name, &catalog, &table));
    TN_TRY(tn_catalog_table_source(table, l->planner->arena, &l->path, &l->read));
    return load_typed(l, "innerfield");
}

tn_status tn_pig_load(tn_planner *p, const char *location, const tn_pig_udf *loader,
                      const tn_type *schema, tn_pig_rows *rows) {
    loading l = {p, .schema = schema, .rows = rows};
    char **paths;
    *rows = (tn_pig_rows){0};
    TN_TRY(tn_pig_storage_options_require(p->arena->cx, loader, false, &l.options));
    if (l.options.format == TN_PIG_HCATALOG)
        return load_table(&l, location);
    TN_TRY(tn_split_list(p->arena, location, &paths));
    if (!*paths)
        return tn_invalid(p->arena->cx, "LOAD needs a path");
    l.path = tn_pig_plain_path(*paths);
    while (*++paths)
        TN_APPEND(p->arena, l.read.more_paths, l.read.more_path_count, tn_pig_plain_path(*paths));
    switch (l.options.format) {
    case TN_PIG_TEXT: return load_text(&l);
    case TN_PIG_LINES: return load_lines(&l);
    case TN_PIG_REGEX: return load_split_lines(&l);
    case TN_PIG_CSV: return l.options.is_multiline ? load_multiline_csv(&l) : load_split_lines(&l);
    case TN_PIG_AVRO: return load_avro(&l);
    case TN_PIG_ORC: l.read.format = "orc"; return load_typed(&l, "$0");
    default: break;
    }
    if (l.options.format == TN_PIG_JSON || l.options.schema)
        return load_by_own_schema(&l);
    l.read.format = "parquet";
    return load_typed(&l, "element");
}
