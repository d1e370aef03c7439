#include "format/dataset/fitting.h"

#include "base/unicode.h"
#include "data/cast.h"
#include "data/numeral.h"
#include "data/print.h"
#include "data/reading.h"
#include "format/dataset/conform.h"
#include "format/dataset/evolution.h"

typedef struct tn_fitted_cast {
    const tn_column *column;
    size_t from;              /* the reader's column, or else TN_NO_COLUMN and */
    const tn_value *constant; /* this one */
    tn_value *values;
} cast;

/* A column of the reader's that has a `nullstr` of its own, or a profile that is in use. */
typedef struct tn_refinement {
    const tn_column *column;
    size_t from;
    bool has_nullstr;
    tn_profile *profile; /* may be NULL */
    tn_value *room;
    bool is_widened;       /* it is nested, and other files have other fields or types in it */
    const tn_type *stored; /* if that may differ from the type that a table declares */
} refinement;

/* A partition column that the file has too. */
typedef struct tn_partition_check {
    const tn_column *column;
    size_t from;                 /* the reader's column */
    tn_value folder;             /* text or NULL */
    tn_buffer *agreed, *scratch; /* the last text that agreed with it, and room for the next */
} partition_check;

typedef struct {
    tn_fitting *fitting;
    tn_arena *arena;
    tn_scan_column *projection;
    size_t *in_file; /* for each of the dataset's columns: its number for the reader, if any */
    tn_value *partitions;
    tn_value *nulls;
    tn_value **cast_values; /* for each of the dataset's columns, once it has a cast */
} planner;

static tn_status locate_columns(planner *p) {
    const tn_dataset *dataset = p->fitting->dataset;
    const tn_reader *reader = p->fitting->file->reader;
    TN_NEW(p->in_file, p->arena, dataset->schema.count);
    for (size_t c = 0; c < dataset->schema.count; c++)
        p->in_file[c] = reader->sample ? c : TN_NO_COLUMN;
    size_t *columns;
    TN_TRY(tn_dataset_match_header(dataset, &reader->schema, p->arena, &columns));
    for (size_t c = 0; c < reader->schema.count; c++) {
        if (columns[c] != TN_NO_COLUMN)
            p->in_file[columns[c]] = c;
        else if (!dataset->options.declared)
            return tn_fail_changed(p->arena->cx, tn_source_name(p->fitting->file->source));
    }
    return TN_OK;
}

static tn_status ask_reader(planner *p, tn_scan_column projected, size_t *from) {
    *from = p->fitting->request.projected_count;
    TN_APPEND(p->arena, p->projection, p->fitting->request.projected_count, projected);
    return TN_OK;
}

static tn_status plan_span(planner *p, tn_scan_column projected, size_t *from) {
    const tn_open_file *file = p->fitting->file;
    bool is_in_place = file->reader->span_separator == p->fitting->dataset->span_separator;
    for (size_t c = projected.column; c < projected.column + projected.count; c++)
        is_in_place &= p->in_file[c] == c;
    if (!is_in_place)
        return tn_fail_changed(p->arena->cx, tn_source_name(file->source));
    return ask_reader(p, projected, from);
}

static tn_status repeat(planner *p, tn_value value, tn_value **values) {
    size_t rows = p->fitting->request.batch_rows;
    if (value.kind == TN_NULL && !p->nulls)
        TN_NEW(p->nulls, p->arena, rows);
    *values = p->nulls;
    if (value.kind == TN_NULL)
        return TN_OK;
    TN_NEW(*values, p->arena, rows);
    for (size_t row = 0; row < rows; row++)
        (*values)[row] = value;
    return TN_OK;
}

static tn_status plan_check(planner *p, size_t column, tn_value folder) {
    partition_check check = {.column = &p->fitting->dataset->schema.columns[column],
                             .folder = folder};
    TN_NEW(check.agreed, p->arena, 1);
    TN_NEW(check.scratch, p->arena, 1);
    TN_TRY(tn_buffer_init_in(check.agreed, p->arena));
    TN_TRY(tn_buffer_init_in(check.scratch, p->arena));
    TN_TRY(ask_reader(
        p, (tn_scan_column){.kind = TN_SCAN_COLUMN, .column = p->in_file[column], .count = 1},
        &check.from));
    TN_APPEND(p->arena, p->fitting->checks, p->fitting->check_count, check);
    return TN_OK;
}

static tn_profile *profile_of(const tn_dataset *dataset, size_t column) {
    tn_profile *profile = dataset->schema.columns[column].traits.profile;
    return !dataset->is_twin && tn_profile_is_used(profile) ? profile : NULL;
}

static tn_status plan_refinement(planner *p, size_t column, size_t from) {
    const tn_dataset *dataset = p->fitting->dataset;
    refinement added = {&dataset->schema.columns[column], from,
                        .profile = profile_of(dataset, column)};
    added.has_nullstr = tn_read_options_name_null_in(&dataset->options, added.column->name, NULL);
    const tn_reader *reader = p->fitting->file->reader;
    if (!reader->sample && !reader->column_sizes && !dataset->facts[column].is_declared) {
        const tn_type own = reader->schema.columns[p->in_file[column]].type;
        added.is_widened = tn_kind_has_fields(own.kind) && !tn_type_equal(own, added.column->type);
        if (dataset->options.declared && tn_storage_has_schema(tn_declared_storage(
                                             dataset, &dataset->members[p->fitting->file->number])))
            added.stored = &reader->schema.columns[p->in_file[column]].type;
    }
    if (!added.has_nullstr && !added.profile && !added.is_widened && !added.stored)
        return TN_OK;
    if (!(added.room = tn_arena_alloc(p->arena, p->fitting->request.batch_rows * sizeof(tn_value))))
        return TN_FAILED;
    TN_APPEND(p->arena, p->fitting->refinements, p->fitting->refinement_count, added);
    return TN_OK;
}

static tn_status plan_partition(planner *p, size_t column, tn_value value, tn_value **values) {
    const tn_value *read = &value;
    tn_profile *profile = profile_of(p->fitting->dataset, column);
    if (profile)
        TN_TRY(tn_profile_apply(profile, 0, &value, 1, p->arena, &value, &read));
    return repeat(p, *read, values);
}

/* Sets `*from` to the reader's column, or else to TN_NO_COLUMN and `*values` to a constant one. */
static tn_status plan_source(planner *p, size_t column, size_t *from, tn_value **values) {
    size_t partition = p->fitting->dataset->facts[column].partition;
    *from = TN_NO_COLUMN;
    if (partition != TN_NO_COLUMN && p->partitions[partition].kind != TN_ANY) {
        if (p->in_file[column] != TN_NO_COLUMN)
            TN_TRY(plan_check(p, column, p->partitions[partition]));
        return plan_partition(p, column, p->partitions[partition], values);
    }
    if (p->in_file[column] == TN_NO_COLUMN)
        return repeat(p, (tn_value){0}, values);
    TN_TRY(ask_reader(
        p, (tn_scan_column){.kind = TN_SCAN_COLUMN, .column = p->in_file[column], .count = 1},
        from));
    return plan_refinement(p, column, *from);
}

static tn_status plan_cast(planner *p, size_t column) {
    if (p->cast_values[column])
        return TN_OK;
    cast added = {.column = &p->fitting->dataset->schema.columns[column]};
    tn_value *constant = NULL;
    TN_TRY(plan_source(p, column, &added.from, &constant));
    TN_NEW(added.values, p->arena, p->fitting->request.batch_rows);
    added.constant = constant;
    p->cast_values[column] = added.values;
    TN_APPEND(p->arena, p->fitting->casts, p->fitting->cast_count, added);
    return TN_OK;
}

static tn_status plan_projected(planner *p, tn_scan_column projected, size_t *from,
                                tn_value **values) {
    if (projected.kind == TN_SCAN_ORIGIN)
        return ask_reader(p, projected, from);
    if (projected.kind == TN_SCAN_SPAN)
        return plan_span(p, projected, from);
    if (!p->fitting->dataset->facts[projected.column].is_declared || p->fitting->dataset->is_twin) {
        TN_TRY(plan_source(p, projected.column, from, values));
        if (!projected.fields || *from == TN_NO_COLUMN || p->fitting->file->reader->sample)
            return TN_OK;
        const tn_column *own =
            &p->fitting->file->reader->schema.columns[p->in_file[projected.column]];
        return tn_field_projection_for_stored(
            p->arena, projected.fields, p->fitting->dataset->schema.columns[projected.column].type,
            own->type, &p->projection[*from].fields);
    }
    TN_TRY(plan_cast(p, projected.column));
    *from = TN_NO_COLUMN;
    *values = p->cast_values[projected.column];
    return TN_OK;
}

/* Which rows `ignore_errors` skips must not depend on which columns are wanted. */
static tn_status plan_for_bad_rows(planner *p) {
    tn_fitting *f = p->fitting;
    for (size_t c = 0; f->request.rejects && !f->dataset->is_twin && c < f->dataset->schema.count;
         c++)
        if (f->dataset->facts[c].is_declared)
            TN_TRY(plan_cast(p, c));
    if (!f->cast_count && !f->check_count)
        return TN_OK;
    TN_NEW(f->surviving_rows, p->arena, f->request.batch_rows);
    if (f->request.rejects)
        TN_TRY(tn_batch_init(&f->survivors, p->arena, f->batch.width, f->request.batch_rows));
    return ask_reader(p, (tn_scan_column){.kind = TN_SCAN_ORIGIN}, &f->origin);
}

tn_status tn_fitting_init(tn_fitting *fitting, tn_arena *arena, const tn_dataset *dataset,
                          const tn_open_file *file, const tn_request *wanted) {
    *fitting = (tn_fitting){.request = *wanted, .dataset = dataset, .file = file};
    fitting->request.projected_count = 0;
    fitting->listed_number =
        (size_t)(dataset->members[file->number].listed - dataset->listing.files);
    if (!(fitting->batch_arena = tn_arena_child(arena)))
        return TN_FAILED;
    fitting->request.wrapped = tn_dataset_wrapped_of(dataset, file);
    fitting->request.origin = (int64_t)(dataset->first_number + file->number) << TN_LINE_BITS;
    TN_NEW(fitting->from, arena, wanted->projected_count);
    TN_TRY(tn_batch_init(&fitting->batch, arena, wanted->projected_count, 0));

    planner p = {.fitting = fitting, .arena = arena};
    TN_NEW(p.cast_values, arena, dataset->schema.count);
    TN_TRY(locate_columns(&p));
    TN_TRY(tn_dataset_partition_values(dataset, file->number, arena, &p.partitions));
    for (size_t c = 0; c < wanted->projected_count; c++)
        TN_TRY(plan_projected(&p, wanted->projection[c], &fitting->from[c],
                              &fitting->batch.columns[c].cells));
    TN_TRY(plan_for_bad_rows(&p));
    fitting->request.projection = p.projection;
    const bool has_same_columns = !fitting->cast_count && !fitting->check_count &&
                                  fitting->request.projected_count == wanted->projected_count;
    fitting->is_needless = has_same_columns && !fitting->refinement_count;
    fitting->refined = fitting->batch;
    return has_same_columns
               ? TN_OK
               : tn_batch_init(&fitting->refined, arena, fitting->request.projected_count, 0);
}

bool tn_fitting_reads(const tn_fitting *fitting, size_t projected) {
    bool reads = fitting->cast_count || fitting->check_count;
    for (size_t r = 0; r < fitting->refinement_count; r++)
        reads |= fitting->refinements[r].from == projected;
    return reads;
}

static tn_status reject(tn_fitting *f, const tn_column *column, const tn_value *value,
                        int64_t origin) {
    tn_context *cx = f->batch_arena->cx;
    tn_complaint_room room;
    const char *reason =
        tn_arena_printf(f->batch_arena, "column %s: %s", tn_show(tn_bytes_of(column->name)).text,
                        tn_cast_complaint(value, column->type, &room).data);
    TN_TRY(tn_check(cx));
    /* A value that is only ambiguous is not a bad row. */
    if (!f->request.rejects || tn_reading_code_of(value) == TN_READING_AMBIGUOUS)
        return tn_fail(cx, "%s, %s", tn_dataset_show_origin(f->dataset, origin).text, reason);
    tn_buffer scratch;
    tn_buffer_init(&scratch, cx);
    tn_bad_row row = {tn_source_name(f->file->source), tn_dataset_origin_line(origin), reason,
                      tn_value_text(value, &scratch)};
    tn_status status = tn_reject(cx, &f->request, &row);
    tn_buffer_release(&scratch);
    return status;
}

/* If so, the usual numerals of the column are read into `values` before its rows are cast. */
static bool reads_short_decimals(const cast *c) {
    return !c->constant && tn_kind_is_exact(c->column->type.kind);
}

static tn_status cast_row(tn_fitting *f, const tn_batch *read, size_t row, bool *survives) {
    *survives = true;
    for (const cast *c = f->casts; c < f->casts + f->cast_count; c++) {
        if (reads_short_decimals(c) && tn_kind_is_short_decimal(c->values[row].kind) &&
            tn_fit_short_decimal(c->column->type, &c->values[row]))
            continue;
        const tn_value *from = c->constant ? &c->constant[row] : &read->columns[c->from].cells[row];
        if (from->kind == TN_NULL) {
            c->values[row] = *from;
        } else if (!tn_value_cast(from, c->column->type, f->batch_arena, &c->values[row])) {
            *survives = false;
            return reject(f, c->column, from, read->columns[f->origin].cells[row].integer);
        }
    }
    return TN_OK;
}

static bool are_equal_as_some_type(const tn_value *a, const tn_value *b, tn_arena *arena) {
    static const tn_type types[] = {{.kind = TN_DECIMAL, .precision = 38, .scale = 12},
                                    {.kind = TN_LOCAL_TIMESTAMP, .scale = 6},
                                    {.kind = TN_BOOLEAN}};
    for (size_t i = 0; i < TN_COUNT(types); i++) {
        tn_value x, y;
        if (tn_value_cast(a, types[i], arena, &x) && tn_value_cast(b, types[i], arena, &y))
            return strcmp(tn_value_show(&x).text, tn_value_show(&y).text) == 0;
    }
    return false;
}

/* The value as it is, for a `way` of 0, or else one of the two that its notation may give it. */
static tn_value read_one_way(const tn_value *value, const tn_notation_rules *rules, int way,
                             tn_arena *arena) {
    tn_notated notated;
    char room[TN_PLAIN_FORM_ROOM];
    if (!way || value->kind != TN_TEXT)
        return *value;
    tn_notation_parse(tn_trim_spaces(tn_value_bytes(value)), rules, &notated);
    if (notated.notation < TN_NOTATION_LOCAL_INTEGER || notated.notation == TN_NOTATION_ISO ||
        notated.notation >= TN_NOTATION_CLOCK)
        return *value;
    const tn_bytes plain = {room, (size_t)(tn_notation_write(&notated, way - 1, room) - room)};
    return tn_with_reading(tn_value_bytes(value), plain, arena);
}

/* Writers format a folder's value in their own ways: `month=01` for 1, or `True` for true. */
static bool is_same_value(const tn_fitting *f, const partition_check *check,
                          const tn_value *value) {
    const tn_notation_rules rules = tn_notation_rules_of(f->dataset->options.notation);
    for (int way = 0; way < 3; way++) {
        const tn_value a = read_one_way(&check->folder, &rules, way, f->batch_arena);
        const tn_value b = read_one_way(value, &rules, way, f->batch_arena);
        if (are_equal_as_some_type(&a, &b, f->batch_arena))
            return true;
    }
    return false;
}

static tn_status check_partition(tn_fitting *f, const partition_check *check,
                                 const tn_batch *read) {
    const tn_bytes folder =
        check->folder.kind == TN_NULL ? TN_NOTHING : tn_value_bytes(&check->folder);
    for (size_t row = 0; row < read->rows; row++) {
        const tn_value *value = &read->columns[check->from].cells[row];
        if (value->kind == TN_NULL)
            continue;
        const tn_bytes text = tn_value_text(value, check->scratch);
        if (tn_bytes_equal(text, tn_buffer_view(check->agreed)))
            continue;
        const tn_bytes trimmed = tn_bytes_trim(text);
        if (trimmed.size && !tn_bytes_equal(trimmed, tn_bytes_trim(folder)) &&
            !(folder.size && is_same_value(f, check, value)))
            return tn_fail(
                f->batch_arena->cx,
                "%s: column %s is %s, but its folder says %s; move the row or rename "
                "the folder, or name the file itself to read it without its folders",
                tn_dataset_show_origin(f->dataset, read->columns[f->origin].cells[row].integer)
                    .text,
                tn_show(tn_bytes_of(check->column->name)).text, tn_show(text).text,
                folder.size ? tn_show(folder).text : "NULL");
        check->agreed->size = 0;
        tn_buffer_append(check->agreed, text.data, text.size);
    }
    return tn_check(f->batch_arena->cx);
}

static tn_status refine(tn_fitting *f, const refinement *r) {
    const tn_value *values;
    const size_t rows = f->refined.rows;
    if (r->stored) {
        f->refined.columns[r->from].count = rows;
        return tn_vector_conform(&f->refined.columns[r->from], *r->stored, r->column->type,
                                 f->batch_arena);
    }
    if (r->is_widened) {
        f->refined.columns[r->from].count = rows;
        return tn_vector_widen(&f->refined.columns[r->from], r->column->type, f->batch_arena);
    }
    TN_TRY(tn_vector_cells(&f->refined.columns[r->from], NULL, rows, f->batch_arena, &values));
    for (size_t row = 0; r->has_nullstr && row < rows; row++) {
        const tn_bytes text = tn_value_bytes(&values[row]);
        const bool is_null =
            tn_kind_is_text(values[row].kind) &&
            tn_read_options_name_null_in(&f->dataset->options, r->column->name, &text);
        r->room[row] = is_null ? (tn_value){0} : values[row];
    }
    values = r->has_nullstr ? r->room : values;
    if (r->profile)
        TN_TRY(tn_profile_apply(r->profile, f->listed_number, values, rows, f->batch_arena, r->room,
                                &values));
    f->refined.columns[r->from] = tn_vector_of_cells(values, rows);
    return TN_OK;
}

tn_status tn_fitting_apply(tn_fitting *fitting, const tn_batch **batch) {
    const tn_batch *read = &fitting->refined;
    tn_arena_reset(fitting->batch_arena);
    fitting->batch.rows = fitting->refined.rows = (*batch)->rows;
    for (size_t c = 0; c < read->width; c++)
        read->columns[c] = (*batch)->columns[c];
    for (size_t r = 0; r < fitting->refinement_count; r++)
        TN_TRY(refine(fitting, &fitting->refinements[r]));
    if (fitting->cast_count || fitting->check_count)
        TN_TRY(tn_batch_in_form(read, TN_CELL_FORM, fitting->batch_arena, &read));
    for (size_t c = 0; c < fitting->batch.width; c++)
        if (fitting->from[c] != TN_NO_COLUMN)
            fitting->batch.columns[c] = read->columns[fitting->from[c]];
    *batch = &fitting->batch;
    for (size_t c = 0; c < fitting->check_count; c++)
        TN_TRY(check_partition(fitting, &fitting->checks[c], read));
    if (!fitting->cast_count)
        return TN_OK;

    for (const cast *c = fitting->casts; c < fitting->casts + fitting->cast_count; c++)
        if (reads_short_decimals(c))
            tn_read_short_decimals(read->columns[c->from].cells, read->rows, c->values);
    size_t count = 0;
    for (size_t row = 0; row < read->rows; row++) {
        bool survives;
        TN_TRY(cast_row(fitting, read, row, &survives));
        fitting->surviving_rows[count] = (tn_index)row;
        count += survives;
    }
    if (count < read->rows) {
        tn_batch_gather(&fitting->survivors, &fitting->batch, fitting->surviving_rows, count);
        *batch = &fitting->survivors;
    }
    return TN_OK;
}
