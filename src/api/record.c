/* A record's fields, as text. */
#include "api/task.h"
#include "data/print.h"

static const tn_value *value_at(const tn_record *record, size_t index) {
    return &record->columns[index].cells[record->row];
}

static bool has_fields(const tn_record *record, size_t first, size_t count) {
    size_t width = record->schema->count;
    if (first <= width && count <= width - first)
        return true;
    tn_error(record->task, "there is no field %zu: the record has %zu, counted from 0",
             tn_max(first, width), width);
    return false;
}

static bool is_plain_text(const tn_value *value) {
    return value->kind == TN_TEXT || value->kind == TN_STRING;
}

static __attribute__((noinline)) tn_bytes format_field(const tn_record *record, size_t index) {
    tn_task *task = record->task;
    if (!has_fields(record, index, 1))
        return tn_bytes_of("");
    const tn_value *value = value_at(record, index);
    if (value->kind == TN_FAULT)
        tn_error(task, "%.*s", TN_SPLAT(tn_value_bytes(value)));
    if (value->kind == TN_NULL || value->kind == TN_FAULT)
        return tn_bytes_of("");
    if (!tn_kind_is_scalar(value->kind))
        return tn_value_bytes(value);
    char room[TN_SCALAR_ROOM];
    return tn_task_keep(task, (tn_bytes){room, (size_t)(tn_scalar_format(value, room) - room)});
}

tn_bytes tn_field(const tn_record *record, size_t index) {
    if (TN_UNLIKELY(index >= record->schema->count || !is_plain_text(value_at(record, index))))
        return format_field(record, index);
    return tn_value_bytes(value_at(record, index));
}

/* A program names a field by the same constant each time, so its address picks the hint. */
tn_bytes tn_field_named(const tn_record *record, const char *name) {
    const tn_schema *schema = record->schema;
    tn_field_hint *hint = &record->task->hints[(uintptr_t)name % TN_FIELD_HINTS];
    if (hint->schema == schema && strcmp(hint->name, name) == 0)
        return tn_field(record, hint->index);

    size_t index = tn_schema_find(schema, name), size = strlen(name) + 1;
    if (index == TN_NO_COLUMN) {
        tn_error(record->task, "there is no field %s; %s", tn_show(tn_bytes_of(name)).text,
                 tn_schema_suggest(schema, name).text);
        return tn_bytes_of("");
    }
    if (size <= sizeof hint->name) {
        *hint = (tn_field_hint){.schema = schema, .index = index};
        memcpy(hint->name, name, size);
    }
    return tn_field(record, index);
}

/* Nothing could tell such a field from two afterwards, so the job stops rather than guess. */
static void refuse_tab(const tn_record *record, size_t index) {
    tn_error(record->task,
             "the field %s holds a tab, so it cannot be joined to others by tabs; emit it "
             "in a form of your own",
             tn_show(tn_bytes_of(record->schema->columns[index].name)).text);
}

tn_bytes tn_fields(const tn_record *record, size_t first, size_t count) {
    if (!has_fields(record, first, count) || count == 0)
        return tn_bytes_of("");
    if (count == 1)
        return tn_field(record, first);
    tn_buffer *joined = &record->task->text;
    joined->size = 0;
    for (size_t index = first; index < first + count; index++) {
        tn_bytes field = tn_field(record, index);
        char *room = tn_buffer_room(joined, field.size + 1);
        if (!room)
            return tn_bytes_of("");
        if (memchr(field.data, '\t', field.size))
            refuse_tab(record, index);
        *(char *)mempcpy(room, field.data, field.size) = '\t';
        joined->size += field.size + 1;
    }
    return tn_task_keep(record->task, (tn_bytes){joined->data, joined->size - 1});
}

size_t tn_field_count(const tn_record *record) {
    return record->schema->count;
}

const char *tn_field_name(const tn_record *record, size_t index) {
    return has_fields(record, index, 1) ? record->schema->columns[index].name : "";
}

bool tn_field_is_null(const tn_record *record, size_t index) {
    return !has_fields(record, index, 1) || value_at(record, index)->kind == TN_NULL;
}

const char *tn_record_file(const tn_record *record) {
    const tn_chain *chain = record->task->chain;
    return chain->origin ? tn_dataset_origin_path(tn_chain_dataset(chain), chain->origin) : NULL;
}

uint64_t tn_record_line(const tn_record *record) {
    int64_t origin = record->task->chain->origin;
    return origin ? tn_dataset_origin_line(origin) : 0;
}

static tn_bytes half_at(const tn_record *pair, size_t index) {
    return tn_field_is_null(pair, index) ? TN_NOTHING : tn_field(pair, index);
}

tn_status tn_forward(tn_task *task, const tn_record *record) {
    if (task->next) {
        TN_TRY(tn_check(task->cx));
        return tn_task_map(&(tn_record){task->next, record->schema, record->columns, record->row});
    }
    if (record->schema == &task->chain->execution->pair_schema)
        return tn_emit(task, half_at(record, 0), half_at(record, 1));
    size_t width = record->schema->count;
    tn_bytes key = tn_field(record, 0);
    return tn_emit(task, key, width > 1 ? tn_fields(record, 1, width - 1) : TN_NOTHING);
}

tn_bytes tn_bytes_piece(tn_bytes bytes, char separator, size_t index) {
    for (;; index--) {
        const char *end = bytes.size ? memchr(bytes.data, separator, bytes.size) : NULL;
        if (!end)
            return index ? tn_bytes_of("") : bytes;
        size_t size = (size_t)(end - bytes.data);
        if (!index)
            return (tn_bytes){bytes.data, size};
        bytes = tn_bytes_after(bytes, size + 1);
    }
}
