#include "sqoop/job.h"

#include <ctype.h>

tn_status tn_sqoop_add_column(tn_sqoop_job *job, tn_result *rows, const char *name,
                              const tn_expr *value) {
    TN_TRY(tn_exprs_add(&job->planner, &rows->values, value));
    return tn_schema_add(&rows->names, job->arena, (tn_column){name, .type = value->type});
}

tn_status tn_sqoop_scan(tn_sqoop_job *job, const char *path, const tn_read_options *options,
                        tn_result *rows) {
    tn_planner *p = &job->planner;
    *rows = (tn_result){0};
    TN_TRY(tn_relation_wrap(p, TN_RELATION_SCAN, &rows->relation));
    tn_relation *scan = rows->relation;
    TN_TRY(tn_plan_open_dataset(p->plan, path, options, &scan->dataset));
    TN_TRY(tn_dataset_learn_columns(scan->dataset));
    const tn_schema *columns = tn_dataset_schema(scan->dataset);
    for (size_t c = 0; c < columns->count; c++) {
        const tn_expr *value;
        TN_TRY(tn_scan_project(p, scan, (tn_scan_column){TN_SCAN_COLUMN, c, .count = 1}, NULL,
                               &value));
        TN_TRY(tn_sqoop_add_column(job, rows, columns->columns[c].name, value));
    }
    return TN_OK;
}

tn_status tn_sqoop_find_column(const tn_sqoop_job *job, const tn_schema *columns, const char *flag,
                               const char *name, size_t *column) {
    if ((*column = tn_schema_find(columns, name)) != TN_NO_COLUMN)
        return TN_OK;
    const char *dot = strrchr(name, '.'), *start = dot ? dot + 1 : name;
    start += strspn(start, "`\"");
    const char *bare = tn_arena_copy(job->arena, (tn_bytes){start, strcspn(start, "`\"")});
    if (!bare)
        return TN_FAILED;
    if ((*column = tn_schema_find(columns, bare)) != TN_NO_COLUMN || !flag)
        return TN_OK;
    return tn_invalid(job->arena->cx, "%s names %s, which is not a column; %s", flag,
                      tn_show(tn_bytes_of(name)).text, tn_schema_suggest(columns, bare).text);
}

const char *tn_sqoop_identifier(tn_arena *arena, const char *name) {
    char *made = tn_arena_printf(arena, "%s%s", *name >= '0' && *name <= '9' ? "_" : "", name);
    for (char *at = made; at && *at; at++)
        if ((uint8_t)*at < 0x80 && !isalnum((uint8_t)*at))
            *at = '_';
    return made;
}

const char *tn_sqoop_mapped(const tn_properties *types, const char *column) {
    for (size_t i = 0; i < types->count; i++)
        if (tn_same_name(tn_bytes_of(types->items[i].key), tn_bytes_of(column)))
            return types->items[i].value;
    return NULL;
}

tn_status tn_sqoop_check_mappings(const tn_sqoop_job *job, const tn_schema *columns) {
    const tn_properties *java = &job->settings.java_types, *hive = &job->settings.hive_types;
    size_t column;
    if (job->command->tool == TN_SQOOP_IMPORT_ALL_TABLES)
        return TN_OK;
    for (size_t i = 0; i < java->count; i++)
        TN_TRY(
            tn_sqoop_find_column(job, columns, "--map-column-java", java->items[i].key, &column));
    for (size_t i = 0; i < hive->count; i++)
        TN_TRY(
            tn_sqoop_find_column(job, columns, "--map-column-hive", hive->items[i].key, &column));
    return TN_OK;
}

tn_status tn_sqoop_cast(tn_sqoop_job *job, tn_type type, const tn_expr **value) {
    tn_builder *b = &job->planner.builder;
    if (tn_type_equal((*value)->type, type))
        return TN_OK;
    const char *name = (*value)->name ? (*value)->name : "";
    const tn_status status = tn_expr_cast(b, *value, type, false, value);
    if (status == TN_INVALID && tn_check(job->arena->cx) == TN_OK)
        return tn_invalid(job->arena->cx, "the column %s: %s", tn_show(tn_bytes_of(name)).text,
                          b->complaint.text);
    return status;
}

tn_status tn_sqoop_to_milliseconds(tn_sqoop_job *job, const tn_expr **value) {
    tn_planner *p = &job->planner;
    const tn_expr *epoch, *day;
    if ((*value)->type.kind == TN_DATE) { /* in whole numbers, which is the faster way */
        TN_TRY(tn_expr_literal(&p->builder, (tn_value){.kind = TN_DATE}, &epoch));
        TN_TRY(tn_expr_literal(&p->builder, tn_value_of_integer(86400000), &day));
        TN_TRY(tn_planner_call(p, value, "-", *value, epoch));
        return tn_planner_call(p, value, "*", *value, day);
    }
    if ((*value)->type.kind == TN_TIME) {
        TN_TRY(tn_planner_text(p, "1970-01-01 ", &epoch));
        TN_TRY(tn_planner_call(p, value, "||", epoch, *value));
        TN_TRY(tn_sqoop_cast(job, (tn_type){TN_LOCAL_TIMESTAMP, .scale = 6}, value));
    }
    return tn_planner_call(p, value, "epoch_ms", *value);
}

tn_status tn_sqoop_declare(tn_sqoop_job *job, const tn_schema *columns, tn_declared_table **table) {
    tn_sqoop_form *form;
    bool *is_string;
    TN_NEW(*table, job->arena, 1);
    TN_NEW(form, job->arena, 1);
    TN_NEW(is_string, job->arena, columns->count);
    *form = job->settings.form;
    form->is_string = is_string;
    const tn_serde serde = job->settings.serde;
    (*table)->storage = (tn_storage){serde, .sqoop = serde == TN_SERDE_SQOOP ? form : NULL};
    for (size_t c = 0; c < columns->count; c++) {
        tn_column column = {columns->columns[c].name, .type = columns->columns[c].type};
        is_string[c] = column.type.kind == TN_STRING || tn_kind_is_nested(column.type.kind);
        if (is_string[c] || column.type.kind == TN_TEXT)
            column.type = (tn_type){.kind = TN_STRING};
        TN_TRY(tn_schema_add(&(*table)->columns, job->arena, column));
    }
    return TN_OK;
}

tn_status tn_sqoop_launch(tn_sqoop_job *job, tn_store *store, bool takes_any_order) {
    TN_TRY(tn_planner_finish_stores(&job->planner, store, 1));
    job->planner.plan->outputs->keeps_order &= !takes_any_order;
    return job->host->launch(job->host->state, job->planner.plan);
}
