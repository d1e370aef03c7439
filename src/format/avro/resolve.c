#include "format/avro/resolve.h"

#include <search.h>

#include "format/avro/json.h"

/* Named types can chain far deeper than a schema nests. A union takes up to two levels. */
enum { MOST_LEVELS = 3 * TN_MOST_DEPTH };

typedef struct {
    tn_arena *arena;
    tn_avro_rules rules;
    void *known; /* a tsearch tree of the plans for named types, which ends recursion */
    size_t level;
} resolver;

static tn_status resolve(resolver *r, const tn_avro_node *writer, const tn_avro_node *reader,
                         const tn_avro_plan **plan);

static tn_status set_mismatch(tn_avro_plan *plan, const char *reason) {
    plan->action = TN_AVRO_MISMATCH;
    plan->mismatch = reason;
    return reason ? TN_OK : TN_FAILED;
}

#define mismatch(r, plan, ...) set_mismatch(plan, tn_arena_printf((r)->arena, __VA_ARGS__))

static bool names_match(const tn_avro_node *writer, const tn_avro_node *reader) {
    if (!writer->name || !reader->name || strcmp(writer->name, reader->name) == 0)
        return true;
    const json_t *aliases = json_object_get(reader->json, "aliases");
    for (size_t i = 0; i < json_array_size(aliases); i++) {
        const char *alias = json_string_value(json_array_get(aliases, i));
        const char *dot = alias ? strrchr(alias, '.') : NULL;
        if (alias && strcmp(dot ? dot + 1 : alias, writer->name) == 0)
            return true;
    }
    return false;
}

static bool promotes(tn_avro_kind from, tn_avro_kind to) {
    if (from == TN_AVRO_BYTES || from == TN_AVRO_STRING)
        return to == TN_AVRO_BYTES || to == TN_AVRO_STRING;
    return from >= TN_AVRO_INT && from < to && to <= TN_AVRO_DOUBLE;
}

/* How well a reader's branch suits the writer's type. 0 is not at all. */
static int fitness(const resolver *r, const tn_avro_node *writer, const tn_avro_node *reader) {
    if (writer->kind != reader->kind)
        return promotes(writer->kind, reader->kind);
    if (!names_match(writer, reader))
        return r->rules == TN_AVRO_ANY_NAMES && writer->kind == TN_AVRO_RECORD;
    return writer->name && strcmp(writer->full_name, reader->full_name) == 0 ? 3 : 2;
}

static tn_status resolve_to_union(resolver *r, tn_avro_plan *plan) {
    TN_NEW(plan->parts, r->arena, 1);
    TN_NEW(plan->numbers, r->arena, 1);
    int best = 0;
    for (size_t i = 0; i < plan->reader->count; i++) {
        int fit = fitness(r, plan->writer, plan->reader->branches[i]);
        if (fit > best) {
            best = fit;
            plan->numbers[0] = i;
        }
    }
    if (!best)
        return mismatch(r, plan, "%s is not a branch of the union that it is read as",
                        tn_avro_show(plan->writer).text);
    plan->action = TN_AVRO_TO_BRANCH;
    TN_TRY(resolve(r, plan->writer, plan->reader->branches[plan->numbers[0]], plan->parts));
    return plan->parts[0]->mismatch ? set_mismatch(plan, plan->parts[0]->mismatch) : TN_OK;
}

static tn_status resolve_from_union(resolver *r, tn_avro_plan *plan) {
    size_t count = plan->writer->count, mismatches = 0, copies = 0;
    TN_NEW(plan->parts, r->arena, count);
    for (size_t i = 0; i < count; i++) {
        TN_TRY(resolve(r, plan->writer->branches[i], plan->reader, &plan->parts[i]));
        const tn_avro_plan *part = plan->parts[i];
        mismatches += part->action == TN_AVRO_MISMATCH;
        copies += part->action == TN_AVRO_TO_BRANCH && part->numbers[0] == i &&
                  part->parts[0]->action == TN_AVRO_COPY;
    }
    plan->action = copies == count ? TN_AVRO_COPY : TN_AVRO_FROM_BRANCH;
    if (!count || mismatches < count)
        return TN_OK;
    bool starts_null = count > 1 && plan->writer->branches[0]->kind == TN_AVRO_NULL;
    return set_mismatch(plan, plan->parts[starts_null]->mismatch);
}

static tn_status resolve_enum(resolver *r, tn_avro_plan *plan) {
    const char *fallback = tn_avro_text_at(plan->reader->json, "default");
    TN_NEW(plan->numbers, r->arena, plan->writer->count);
    for (size_t i = 0; i < plan->writer->count; i++) {
        size_t number = tn_avro_find_symbol(plan->reader, plan->writer->symbols[i]);
        if (number == TN_AVRO_NONE && fallback)
            number = tn_avro_find_symbol(plan->reader, tn_bytes_of(fallback));
        if (number != i)
            plan->action = TN_AVRO_RENUMBER;
        plan->numbers[i] = number;
    }
    return TN_OK;
}

/* Starts at `likely`, so that fields in the same order cost one comparison each. */
static size_t find_field(const tn_avro_node *record, const char *name, size_t likely) {
    for (size_t i = 0; name && i < record->count; i++) {
        size_t at = (likely + i) % record->count;
        if (strcmp(record->fields[at].name, name) == 0)
            return at;
    }
    return TN_AVRO_NONE;
}

/* An alias takes only a field that no other takes. */
static void match_fields(tn_avro_plan *plan, bool *taken) {
    const tn_avro_node *reader = plan->reader;
    for (size_t i = 0, next = 0; i < reader->count; i++) {
        size_t found = find_field(plan->writer, reader->fields[i].name, next);
        plan->numbers[i] = found;
        if (found != TN_AVRO_NONE) {
            taken[found] = true;
            next = found + 1;
        }
    }
    for (size_t i = 0; i < reader->count; i++) {
        const json_t *aliases = json_object_get(reader->fields[i].json, "aliases");
        for (size_t a = 0; plan->numbers[i] == TN_AVRO_NONE && a < json_array_size(aliases); a++) {
            size_t found =
                find_field(plan->writer, json_string_value(json_array_get(aliases, a)), 0);
            if (found != TN_AVRO_NONE && !taken[found]) {
                plan->numbers[i] = found;
                taken[found] = true;
            }
        }
    }
}

static tn_status resolve_field(resolver *r, tn_avro_plan *plan, size_t i) {
    const tn_avro_field *field = &plan->reader->fields[i];
    tn_shown name = tn_show(tn_bytes_of(field->name));
    if (plan->numbers[i] != TN_AVRO_NONE) {
        const tn_avro_node *written = plan->writer->fields[plan->numbers[i]].node;
        TN_TRY(resolve(r, written, field->node, &plan->parts[i]));
        const char *reason = plan->parts[i]->mismatch;
        return reason ? mismatch(r, plan, "field %s: %.1000s", name.text, reason) : TN_OK;
    }
    if (!json_object_get(field->json, "default"))
        return mismatch(r, plan, "field %s was not written, and has no default", name.text);
    tn_buffer encoded;
    tn_buffer_init(&encoded, r->arena->cx);
    bool is_sound = tn_avro_put_default(&encoded, field);
    plan->defaults[i] = (tn_bytes){tn_arena_copy(r->arena, tn_buffer_view(&encoded)), encoded.size};
    tn_buffer_release(&encoded);
    TN_TRY(tn_check(r->arena->cx));
    return is_sound ? TN_OK
                    : mismatch(r, plan, "field %s has a default that is not a valid %s", name.text,
                               tn_avro_show(field->node).text);
}

static tn_status resolve_record(resolver *r, tn_avro_plan *plan) {
    size_t count = plan->reader->count;
    bool *taken;
    TN_NEW(taken, r->arena, plan->writer->count);
    TN_NEW(plan->parts, r->arena, count);
    TN_NEW(plan->numbers, r->arena, count);
    TN_NEW(plan->defaults, r->arena, count);
    match_fields(plan, taken);

    plan->action = TN_AVRO_EACH_FIELD; /* as a field that leads back here must assume */
    bool is_copy = count == plan->writer->count;
    for (size_t i = 0; i < count; i++) {
        TN_TRY(resolve_field(r, plan, i));
        if (plan->mismatch)
            return TN_OK;
        is_copy = is_copy && plan->numbers[i] == i && plan->parts[i]->action == TN_AVRO_COPY;
    }
    for (size_t i = 0; r->rules == TN_AVRO_LOSSLESS && i < plan->writer->count; i++)
        if (!taken[i])
            return mismatch(r, plan, "field %s would be lost",
                            tn_show(tn_bytes_of(plan->writer->fields[i].name)).text);
    if (is_copy)
        plan->action = TN_AVRO_COPY;
    return TN_OK;
}

static tn_status resolve_items(resolver *r, tn_avro_plan *plan) {
    TN_NEW(plan->parts, r->arena, 1);
    TN_TRY(resolve(r, plan->writer->items, plan->reader->items, plan->parts));
    if (plan->parts[0]->action != TN_AVRO_COPY)
        plan->action = TN_AVRO_EACH_ITEM;
    return plan->parts[0]->mismatch ? set_mismatch(plan, plan->parts[0]->mismatch) : TN_OK;
}

static bool is_logical(const tn_avro_node *node) {
    tn_kind kind = node->type.kind;
    return node->special || kind == TN_DECIMAL || (kind >= TN_DATE && kind <= TN_LOCAL_TIMESTAMP);
}

/* A logical type may be added to its base type or taken off it, but not swapped for another. */
static bool meanings_match(const tn_avro_node *writer, const tn_avro_node *reader) {
    if (is_logical(writer) && is_logical(reader))
        return writer->type.kind == reader->type.kind && writer->special == reader->special;
    return writer->kind == reader->kind ||
           (writer->type.kind != TN_DECIMAL && reader->type.kind != TN_DECIMAL);
}

static tn_status resolve_scalar(resolver *r, tn_avro_plan *plan) {
    const tn_avro_node *writer = plan->writer, *reader = plan->reader;
    if (writer->kind == TN_AVRO_FIXED && writer->count != reader->count)
        return mismatch(r, plan, "%s of %zu bytes cannot be read as one of %zu",
                        tn_avro_show(writer).text, writer->count, reader->count);
    if (writer->kind != reader->kind &&
        (reader->kind == TN_AVRO_FLOAT || reader->kind == TN_AVRO_DOUBLE))
        plan->action = TN_AVRO_WIDEN;
    else if (is_logical(writer) && is_logical(reader) &&
             (writer->type.scale != reader->type.scale ||
              writer->type.precision > reader->type.precision))
        plan->action = TN_AVRO_RESCALE;
    return TN_OK;
}

static tn_status choose_action(resolver *r, tn_avro_plan *plan) {
    const tn_avro_node *writer = plan->writer, *reader = plan->reader;
    if (r->level > MOST_LEVELS)
        return mismatch(r, plan, "its nesting is past the limit of %d deep", TN_MOST_DEPTH);
    if (writer->kind == TN_AVRO_UNION)
        return resolve_from_union(r, plan);
    if (reader->kind == TN_AVRO_UNION)
        return resolve_to_union(r, plan);
    if (!fitness(r, writer, reader) || !meanings_match(writer, reader)) {
        bool is_renamed = writer->kind == reader->kind && !names_match(writer, reader);
        return mismatch(r, plan, "%s cannot be read as %s%s", tn_avro_show(writer).text,
                        tn_avro_show(reader).text,
                        is_renamed ? " unless that lists it under \"aliases\"" : "");
    }
    switch (writer->kind) {
    case TN_AVRO_ENUM: return resolve_enum(r, plan);
    case TN_AVRO_RECORD: return resolve_record(r, plan);
    case TN_AVRO_ARRAY:
    case TN_AVRO_MAP: return resolve_items(r, plan);
    default: return resolve_scalar(r, plan);
    }
}

static int compare_pairs(const void *left, const void *right) {
    const tn_avro_plan *a = left, *b = right;
    uintptr_t x = (uintptr_t)(a->writer != b->writer ? a->writer : a->reader);
    uintptr_t y = (uintptr_t)(a->writer != b->writer ? b->writer : b->reader);
    return (x > y) - (x < y);
}

static tn_status resolve(resolver *r, const tn_avro_node *writer, const tn_avro_node *reader,
                         const tn_avro_plan **plan) {
    tn_avro_plan *made;
    TN_NEW(made, r->arena, 1);
    *made = (tn_avro_plan){.action = TN_AVRO_COPY, .writer = writer, .reader = reader};
    *plan = made;
    if (writer == reader && r->level > 0)
        return TN_OK;
    if (writer->name) {
        const tn_avro_plan **known = tsearch(made, &r->known, compare_pairs);
        if (!known)
            return tn_fail(r->arena->cx, "out of memory while resolving an Avro schema");
        *plan = *known;
        if (*known != made)
            return TN_OK;
    }
    r->level++;
    tn_status status = choose_action(r, made);
    r->level--;
    return status;
}

static void leave_to_arena(void *plan) {
    (void)plan;
}

tn_status tn_avro_resolve(tn_arena *arena, const tn_avro_node *writer, const tn_avro_node *reader,
                          tn_avro_rules rules, const tn_avro_plan **plan) {
    resolver r = {.arena = arena, .rules = rules};
    tn_status status = resolve(&r, writer, reader, plan);
    tdestroy(r.known, leave_to_arena);
    return status;
}
