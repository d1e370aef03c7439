/* From Avro's encoding to a C object. What it points to lies in the encoded bytes, or in the task's
 * scratch arena. */
#include <inttypes.h>

#include "api/avro/state.h"

typedef struct {
    tn_avro_in in;
    tn_task *task;
} unpacker;

static bool fill(unpacker *u, const tn_avro_type *type, const tn_avro_node *node, char *object);

static bool store_integer(tn_avro_in *in, int64_t number, bool is_signed, char *at, size_t size) {
    unsigned bits = 8 * (unsigned)size - is_signed;
    int64_t rest = number >> tn_min(bits, 63);
    memcpy(at, &number, size);
    return rest == 0 || (is_signed && rest == -1) ||
           tn_avro_refuse(in, "%" PRId64 " does not fit %sint%zu_t", number, is_signed ? "" : "u",
                          8 * size);
}

static bool store_companion(unpacker *u, const tn_avro_type *type, char *object, size_t number) {
    return store_integer(&u->in, (int64_t)number, false, object + type->companion,
                         type->companion_size);
}

/* Points `object` at `count` zeroed items. */
static char *store_new(unpacker *u, const tn_avro_type *type, char *object, size_t count) {
    char *items = tn_arena_zeroed(u->task->scratch, count, type->item_size);
    memcpy(object, &items, sizeof items);
    return items;
}

static bool fill_real(unpacker *u, const tn_avro_type *type, const tn_avro_node *node,
                      char *object) {
    double real;
    if (!tn_avro_take_as_double(&u->in, node, &real))
        return false;
    float narrow = (float)real;
    memcpy(object, type->size == sizeof narrow ? (void *)&narrow : &real, type->size);
    return true;
}

static bool fill_bytes(unpacker *u, const tn_avro_type *type, const tn_avro_node *node,
                       char *object) {
    tn_bytes bytes;
    if (!tn_avro_take_as_bytes(&u->in, node, &bytes))
        return false;
    if (type->form == TN_C_BYTES) {
        memcpy(object, &bytes, sizeof bytes);
        return true;
    }
    if (type->form != TN_C_OCTETS && memchr(bytes.data, '\0', bytes.size))
        return tn_avro_refuse(&u->in, "%s holds a NUL, so it needs a tn_bytes",
                              tn_show(bytes).text);
    if (type->form == TN_C_TEXT) {
        const char *text = tn_arena_copy(u->task->scratch, bytes);
        memcpy(object, &text, sizeof text);
        return text != NULL;
    }
    if (type->form == TN_C_CHARS ? bytes.size >= type->size : bytes.size != type->size)
        return tn_avro_refuse(&u->in, "%s does not fit an array of %zu bytes", tn_show(bytes).text,
                              type->size);
    memcpy(object, bytes.data, bytes.size);
    memset(object + bytes.size, 0, type->size - bytes.size);
    return true;
}

static bool fill_members(unpacker *u, const tn_avro_type *type, const tn_avro_node *node,
                         char *object) {
    for (size_t i = 0; i < node->count; i++)
        if (!fill(u, type->members[i].type, node->fields[i].node, object + type->members[i].offset))
            return tn_avro_blame(&u->in, node->fields[i].name);
    return true;
}

/* Writers may cut the items into blocks, which must then be walked to count them. */
static bool count_items(tn_avro_in *in, const tn_avro_node *node, size_t *total) {
    const char *start = in->at;
    size_t empties = in->empties;
    *total = 0;
    for (size_t count; tn_avro_take_count(in, node, &count);) {
        if (!count) {
            in->at = start;
            in->empties = empties;
            return true;
        }
        *total += count;
        for (tn_bytes key; count; count--)
            if ((node->kind == TN_AVRO_MAP && !tn_avro_take_sized(in, &key)) ||
                !tn_avro_skip(in, node->items))
                return false;
    }
    return false;
}

static bool fill_item(unpacker *u, const tn_avro_type *type, const tn_avro_node *node, char *item) {
    if (type->form == TN_C_LIST)
        return fill(u, type->item, node->items, item);
    const tn_avro_member *pair = type->item->members;
    return fill_bytes(u, pair[0].type, &tn_avro_map_key, item + pair[0].offset) &&
           fill(u, pair[1].type, node->items, item + pair[1].offset);
}

static bool fill_items(unpacker *u, const tn_avro_type *type, const tn_avro_node *node,
                       char *object) {
    size_t count;
    if (!count_items(&u->in, node, &count) || !store_companion(u, type, object, count))
        return false;
    for (char *item = store_new(u, type, object, count);
         item && tn_avro_take_count(&u->in, node, &count);) {
        if (!count)
            return true;
        for (; count; count--, item += type->item_size)
            if (!fill_item(u, type, node, item))
                return false;
    }
    return false;
}

static bool fill_pointer(unpacker *u, const tn_avro_type *type, const tn_avro_node *item,
                         char *object) {
    object = store_new(u, type, object, 1);
    return object && fill(u, type->item, item, object);
}

static bool fill_nullable(unpacker *u, const tn_avro_type *type, const tn_avro_node *node,
                          char *object) {
    if (!tn_avro_take_branch(&u->in, &node))
        return false;
    bool is_present = node->kind != TN_AVRO_NULL;
    memset(object, 0, type->size);
    if (type->form == TN_C_POINTER)
        return !is_present || fill_pointer(u, type, node, object);
    return store_companion(u, type, object, is_present) &&
           (!is_present || fill(u, type->item, node, object));
}

static bool fill_choice(unpacker *u, const tn_avro_type *type, const tn_avro_node *node,
                        char *object) {
    size_t index;
    if (!type->size)
        return tn_avro_refuse(&u->in, "TN_AVRO_ONE_OF describes no C object: name a branch");
    if (!tn_avro_take_index(&u->in, node, &index) || !store_companion(u, type, object, index))
        return false;
    const tn_avro_type *branch = type->branches[index];
    return (branch->form == TN_C_POINTER ? fill_pointer : fill)(u, branch, node->branches[index],
                                                                object + type->offset);
}

static bool fill(unpacker *u, const tn_avro_type *type, const tn_avro_node *node, char *object) {
    tn_avro_in *in = &u->in;
    int64_t number;
    size_t symbol;
    switch (type->form) {
    case TN_C_DATUM:
        *(tn_avro_datum *)object = tn_avro_wrap(tn_avro_hold(u->task, node, tn_avro_rest(in)));
        return tn_avro_skip(in, node);
    case TN_C_NOTHING: return tn_avro_skip(in, node);
    case TN_C_BOOL:
    case TN_C_SIGNED:
    case TN_C_UNSIGNED:
        return tn_avro_take_as_long(in, node, &number) &&
               store_integer(in, number, type->form == TN_C_SIGNED, object, type->size);
    case TN_C_REAL: return fill_real(u, type, node, object);
    case TN_C_ENUM:
        return tn_avro_take_index(in, node, &symbol) &&
               store_integer(in, (int64_t)symbol, false, object, type->size);
    case TN_C_STRUCT:
        return tn_avro_enter(in, node) && fill_members(u, type, node, object) && tn_avro_leave(in);
    case TN_C_OPTIONAL:
    case TN_C_POINTER: return fill_nullable(u, type, node, object);
    case TN_C_LIST:
    case TN_C_DICTIONARY:
        return tn_avro_enter(in, node) && fill_items(u, type, node, object) && tn_avro_leave(in);
    case TN_C_CHOICE: return fill_choice(u, type, node, object);
    default: return fill_bytes(u, type, node, object);
    }
}

/* Points `in` at the value as `node` encodes it. */
static tn_status resolve(unpacker *u, tn_avro_held held, const tn_avro_node *node) {
    const tn_avro_plan *plan = NULL;
    tn_avro_task *buffers;
    if (!held.type)
        TN_TRY(tn_avro_plan_of(tn_task_job(u->task), held.node, node, TN_AVRO_READING, &plan));
    if (!plan || plan->action != TN_AVRO_COPY) {
        TN_TRY(tn_avro_task_of(u->task, &buffers));
        buffers->value.size = 0;
        tn_avro_in_start(&u->in, NULL, NULL);
        if (!tn_avro_put_held(&u->in, &held, node, TN_AVRO_READING, &buffers->value))
            return tn_avro_report(u->task, "tn_avro_unpack", &u->in);
        held.bytes = tn_task_keep(u->task, tn_buffer_view(&buffers->value));
    }
    tn_avro_in_over(&u->in, held.bytes);
    return TN_OK;
}

tn_status tn_avro_unpack(tn_avro_datum datum, const tn_avro_type *type, void *object) {
    tn_avro_held held = tn_avro_unwrap(datum);
    if (!held.task)
        return TN_INVALID;
    const tn_avro_node *node;
    unpacker u;
    u.task = held.task;
    TN_TRY(tn_avro_node_of(tn_task_job(u.task), type, &node));
    TN_TRY(resolve(&u, held, node));
    return fill(&u, type, node, object) ? tn_check(u.task->cx)
                                        : tn_avro_report(u.task, "tn_avro_unpack", &u.in);
}
