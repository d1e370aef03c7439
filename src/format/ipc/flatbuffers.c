#include "format/ipc/flatbuffers.h"

#include <string.h>

enum { VTABLE_HEAD = 4, VTABLE_SLOT = 2, ALIGNMENT = 8 };

static bool holds(tn_flat *flat, uint64_t at, uint64_t size) {
    flat->is_corrupt |= at > flat->bytes.size || size > flat->bytes.size - at;
    return !flat->is_corrupt;
}

static uint64_t load(tn_flat *flat, uint64_t at, size_t width) {
    uint64_t value = 0;
    if (holds(flat, at, width))
        memcpy(&value, flat->bytes.data + at, width);
    return value;
}

static size_t follow(tn_flat *flat, size_t link) {
    const size_t target = link + load(flat, link, TN_FLAT_LINK_SIZE);
    return holds(flat, target, TN_FLAT_LINK_SIZE) ? target : 0;
}

/* The position of a field, or 0. */
static size_t find(tn_flat_table table, size_t field) {
    if (!table.at)
        return 0;
    const size_t vtable = table.at - (size_t)(int32_t)load(table.flat, table.at, sizeof(int32_t));
    const size_t slot = VTABLE_HEAD + field * VTABLE_SLOT;
    if (slot + VTABLE_SLOT > load(table.flat, vtable, VTABLE_SLOT))
        return 0;
    const size_t offset = load(table.flat, vtable + slot, VTABLE_SLOT);
    return offset ? table.at + offset : 0;
}

tn_flat_table tn_flat_root(tn_flat *flat) {
    return (tn_flat_table){flat, follow(flat, 0)};
}

int64_t tn_flat_number(tn_flat_table table, size_t field, size_t width, int64_t otherwise) {
    const size_t at = find(table, field), spare = 64 - 8 * width;
    return at ? (int64_t)(load(table.flat, at, width) << spare) >> spare : otherwise;
}

tn_flat_table tn_flat_child(tn_flat_table table, size_t field) {
    const size_t link = find(table, field);
    return (tn_flat_table){table.flat, link ? follow(table.flat, link) : 0};
}

tn_flat_vector tn_flat_items(tn_flat_table table, size_t field, size_t item_size) {
    const size_t head = tn_flat_child(table, field).at, at = head + sizeof(uint32_t);
    const size_t count = head ? load(table.flat, head, sizeof(uint32_t)) : 0;
    return (tn_flat_vector){
        table.flat, at, count && holds(table.flat, at, count * item_size) ? count : 0, item_size};
}

const char *tn_flat_string(tn_flat_table table, size_t field) {
    const tn_flat_vector text = tn_flat_items(table, field, 1);
    if (text.count && load(text.flat, text.at + text.count, 1))
        text.flat->is_corrupt = true;
    return text.count && !text.flat->is_corrupt ? text.flat->bytes.data + text.at : "";
}

tn_flat_table tn_flat_item_table(tn_flat_vector vector, size_t item) {
    return (tn_flat_table){vector.flat, follow(vector.flat, vector.at + item * TN_FLAT_LINK_SIZE)};
}

uint64_t tn_flat_item_word(tn_flat_vector vector, size_t item, size_t word) {
    return load(vector.flat, vector.at + item * vector.item_size + word * sizeof(uint64_t),
                sizeof(uint64_t));
}

/* ---- Writing ---- */

static void put(tn_buffer *out, uint64_t value, size_t width) {
    tn_buffer_append(out, &value, width);
}

void tn_flat_align(tn_buffer *out, size_t remainder) {
    put(out, 0, (remainder - out->size) % ALIGNMENT);
}

/* A failed append leaves the link outside the buffer. */
static void point_here(tn_buffer *out, size_t link) {
    const uint32_t distance = (uint32_t)(out->size - link);
    if (link + sizeof distance <= out->size)
        memcpy(out->data + link, &distance, sizeof distance);
}

size_t tn_flat_begin(tn_buffer *out) {
    const size_t link = out->size;
    put(out, 0, TN_FLAT_LINK_SIZE);
    return link;
}

size_t tn_flat_put_table(tn_buffer *out, size_t link, const int64_t *fields, size_t count) {
    tn_flat_align(out, 0);
    const size_t vtable = out->size;
    put(out, VTABLE_HEAD + count * VTABLE_SLOT, VTABLE_SLOT);
    put(out, sizeof(int32_t) + count * sizeof *fields, VTABLE_SLOT);
    for (size_t i = 0; i < count; i++)
        put(out, fields[i] == TN_FLAT_ABSENT ? 0 : sizeof(int32_t) + i * sizeof *fields,
            VTABLE_SLOT);
    tn_flat_align(out, sizeof(int32_t));
    point_here(out, link);
    put(out, out->size - vtable, sizeof(int32_t));
    const size_t first = out->size;
    for (size_t i = 0; i < count; i++)
        put(out, (uint64_t)fields[i], sizeof *fields);
    return first;
}

void tn_flat_begin_vector(tn_buffer *out, size_t link, size_t count) {
    tn_flat_align(out, sizeof(uint32_t));
    point_here(out, link);
    put(out, count, sizeof(uint32_t));
}

size_t tn_flat_put_links(tn_buffer *out, size_t link, size_t count) {
    tn_flat_begin_vector(out, link, count);
    const size_t first = out->size;
    for (size_t i = 0; i < count; i++)
        put(out, 0, TN_FLAT_LINK_SIZE);
    return first;
}

void tn_flat_put_string(tn_buffer *out, size_t link, const char *text) {
    tn_flat_begin_vector(out, link, strlen(text));
    tn_buffer_append(out, text, strlen(text) + 1);
}
