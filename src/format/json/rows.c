#include "format/json/rows.h"

#include <inttypes.h>
#include <stdio.h>

#include "data/json/escapes.h"

/* What a field means for the request. */
typedef struct tn_json_binding {
    tn_json_field *field;
    tn_value *values;      /* its column, if that is wanted */
    tn_json_token *tokens; /* where its values wait, if they are cut late */
    struct tn_json_binding *next_wanted;
    bool is_met; /* in a good record */
    bool has_clashed;

    /* Names that differ only in letter case are kin, and the first that was met speaks for all. */
    tn_json_field *kin;
    struct tn_json_binding *latest_of_kin;
    uint64_t latest_record;
} binding;

static void forget_fields(tn_json_rows *rows, tn_arena *arena) {
    tn_arena_reset(arena);
    tn_json_object_init(&rows->object, arena);
    rows->wanted = NULL;
    rows->wanted_end = &rows->wanted;
    rows->most_held = 0;
}

/* Names may be data, and never repeat. There is always room for the first record's. */
static void limit_fields(tn_json_rows *rows) {
    tn_arena *arena = rows->object.arena;
    if (!rows->most_held)
        rows->most_held = arena->held + tn_max(arena->held / 2, arena->cx->memory / 64);
    else if (arena->held > rows->most_held)
        forget_fields(rows, arena);
}

static tn_status make_columns(tn_json_rows *rows, tn_arena *arena) {
    const tn_request *request = rows->request;
    for (size_t p = 0; p < request->projected_count; p++)
        if (request->projection[p].kind == TN_SCAN_COLUMN)
            rows->column_count = tn_max(rows->column_count, request->projection[p].column + 1);
    TN_NEW(rows->columns, arena, rows->column_count);
    TN_NEW(rows->late_tokens, arena, rows->column_count);
    TN_TRY(tn_batch_init(&rows->batch, arena, request->projected_count, 0));
    for (size_t p = 0; p < request->projected_count; p++) {
        const tn_scan_column *projected = &request->projection[p];
        tn_value **values =
            projected->kind == TN_SCAN_ORIGIN ? &rows->origins : &rows->columns[projected->column];
        if (!*values)
            TN_NEW(*values, arena, request->batch_rows);
        rows->batch.columns[p].cells = *values;
        if (projected->kind == TN_SCAN_COLUMN && request->is_late && request->is_late[p])
            TN_NEW(rows->late_tokens[projected->column], arena, request->batch_rows);
    }
    return TN_OK;
}

tn_status tn_json_rows_init(tn_json_rows *rows, tn_arena *arena, const char *file,
                            const tn_read_options *options, const tn_request *request) {
    *rows = (tn_json_rows){.file = file, .options = options, .request = request};
    tn_arena *field_arena = tn_arena_child(arena);
    rows->batch_arena = tn_arena_child(arena);
    if (!field_arena || !rows->batch_arena)
        return TN_FAILED;
    forget_fields(rows, field_arena);
    return make_columns(rows, arena);
}

void tn_json_rows_clear(tn_json_rows *rows) {
    for (size_t p = 0; p < rows->batch.width; p++) {
        const tn_scan_column *projected = &rows->request->projection[p];
        if (projected->kind == TN_SCAN_ORIGIN)
            continue;
        if (rows->late_tokens[projected->column])
            memset(rows->late_tokens[projected->column], 0,
                   rows->batch.rows * sizeof(tn_json_token));
        else
            memset(rows->columns[projected->column], 0, rows->batch.rows * sizeof(tn_value));
    }
    rows->batch.rows = 0;
    if (rows->batch_arena->held)
        tn_arena_release(rows->batch_arena);
}

static void find_column(tn_json_rows *rows, binding *b) {
    const tn_request *request = rows->request;
    size_t exact = tn_names_exact(request->fields, b->field->name);
    size_t column = exact != TN_NO_COLUMN ? exact : tn_names_loose(request->fields, b->field->name);
    if (column >= rows->column_count || !rows->columns[column])
        return;
    request->is_seen[column] = true;
    b->values = rows->columns[column];
    b->tokens = rows->late_tokens[column];
    *rows->wanted_end = b;
    rows->wanted_end = &b->next_wanted;
}

static tn_status report(tn_json_rows *rows, const binding *b, uint64_t line) {
    const tn_request *request = rows->request;
    if (!request->census)
        return TN_OK;
    tn_sighting sighting = {b->field->name, request->origin + (int64_t)line, rows->rank++,
                            b->has_clashed};
    return tn_census_count(request->census, rows->file, sighting);
}

static tn_status bind(tn_json_rows *rows, tn_json_field *field) {
    tn_json_object *object = &rows->object;
    if (field->binding)
        return TN_OK;
    TN_NEW(field->binding, object->arena, 1);
    size_t kin = tn_names_loose(&object->numbers, field->name);
    TN_TRY(tn_check(object->arena->cx));
    *field->binding = (binding){.field = field, .kin = object->fields[kin]};
    return TN_OK;
}

/* Two names that one record has are two columns, but earlier rows have been read as if one. */
static tn_status note_clash(tn_json_rows *rows, binding *a, binding *b, uint64_t line) {
    if (a->values && a->values == b->values)
        return tn_fail(
            rows->object.arena->cx,
            "%s, line %" PRIu64 ": the record has both %s and %s, which the first "
            "records did not show to be two columns; to find all the fields first, use %s",
            rows->file, line, tn_show(a->field->name).text, tn_show(b->field->name).text,
            tn_read_options_advice(rows->options, "sample_size", "-1").text);
    if (a->has_clashed && b->has_clashed)
        return TN_OK;
    a->has_clashed = b->has_clashed = true;
    TN_TRY(report(rows, a, line));
    return report(rows, b, line);
}

/* Goes over the fields of a record that differs from the one before. */
__attribute__((noinline)) static tn_status survey(tn_json_rows *rows, uint64_t line) {
    tn_json_object *object = &rows->object;
    for (tn_json_field *field = object->start.next; field; field = field->next) {
        TN_TRY(bind(rows, field));
        binding *b = field->binding;
        if (!b->is_met) {
            b->is_met = true;
            if (rows->column_count)
                find_column(rows, b);
            TN_TRY(report(rows, b, line));
            TN_TRY(bind(rows, b->kin));
        }
        binding *kin = b->kin->binding;
        if (kin->latest_record == object->record)
            TN_TRY(note_clash(rows, kin->latest_of_kin, b, line));
        kin->latest_of_kin = b;
        kin->latest_record = object->record;
    }
    return TN_OK;
}

/* A nested value stays valid JSON, so within it NaN and the infinities are strings. */
__attribute__((noinline)) static tn_bytes quote_non_finite(tn_bytes json, tn_arena *arena) {
    char *const start = tn_arena_alloc(arena, json.size + json.size / 2 + 2), *to = start;
    if (!start)
        return json;
    bool is_in_string = false;
    for (const char *at = json.data, *end = at + json.size; at < end;) {
        tn_bytes printed;
        const size_t size = is_in_string ? 0 : tn_json_read_non_finite(at, &printed);
        if (size) {
            to += sprintf(to, "\"%s\"", printed.data);
            at += size;
            continue;
        }
        is_in_string ^= *at == '"';
        if (*at == '\\')
            *to++ = *at++;
        *to++ = *at++;
    }
    return (tn_bytes){start, (size_t)(to - start)};
}

__attribute__((noinline)) static tn_value decode(tn_json_rows *rows, const tn_json_token *token) {
    const tn_read_options *options = rows->options;
    tn_bytes text = token->text;
    char *place = (char *)text.data;
    if (token->is_loose && token->kind == TN_JSON_NUMBER) {
        if (tn_read_options_name_null(options, text))
            return (tn_value){0};
        tn_json_read_non_finite(place, &text);
    } else if (token->is_loose) {
        text.size =
            token->kind == TN_TEXT ? tn_json_unescape(text, place) : tn_json_compact(text, place);
        if (token->has_non_finite)
            text = quote_non_finite(text, rows->batch_arena);
    }
    bool is_null = token->kind == TN_NULL ||
                   (token->kind != TN_NESTED && tn_read_options_name_null(options, text));
    return is_null ? (tn_value){0} : tn_value_of_bytes(token->kind, text);
}

static inline tn_value value_of(tn_json_rows *rows, const tn_json_token *token, bool has_nullstr) {
    if (TN_UNLIKELY(token->is_loose | has_nullstr | (token->kind == TN_NULL)))
        return decode(rows, token);
    return tn_value_of_bytes(token->kind, token->text);
}

tn_status tn_json_rows_add(tn_json_rows *rows, uint64_t line) {
    const bool has_changed = rows->object.has_changed, has_nullstr = rows->options->nullstr_count;
    if (TN_UNLIKELY(has_changed))
        TN_TRY(survey(rows, line));
    const size_t row = rows->batch.rows++;
    for (const binding *b = rows->wanted; b; b = b->next_wanted) {
        const tn_json_token *token = &b->field->token;
        if (b->field->record != rows->object.record)
            continue;
        if (b->tokens)
            b->tokens[row] = *token;
        else
            b->values[row] = value_of(rows, token, has_nullstr);
    }
    if (rows->origins)
        rows->origins[row] = tn_value_of_integer(rows->request->origin + (int64_t)line);
    if (TN_UNLIKELY(has_changed)) {
        rows->object.has_changed = false;
        limit_fields(rows);
    }
    return TN_OK;
}

tn_status tn_json_rows_cut_late(tn_json_rows *rows, const tn_index *selection, size_t count) {
    const tn_request *request = rows->request;
    const bool has_nullstr = rows->options->nullstr_count;
    for (size_t p = 0; p < request->projected_count; p++) {
        const tn_scan_column *projected = &request->projection[p];
        tn_value *values = rows->batch.columns[p].cells;
        for (size_t i = 0; request->is_late[p] && i < count; i++) {
            const size_t row = tn_selected(selection, i);
            values[i] =
                projected->kind == TN_SCAN_ORIGIN
                    ? values[row]
                    : value_of(rows, &rows->late_tokens[projected->column][row], has_nullstr);
        }
    }
    return tn_check(rows->batch_arena->cx);
}

void tn_json_rows_skip(tn_json_rows *rows) {
    limit_fields(rows);
}
