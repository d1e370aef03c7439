#include "format/ipc/arrays.h"

#include <string.h>

enum { VALIDITY, VALUES, DATA, SIZES = DATA };

/* Values of a view array that lie this near are read together. After so many reads for one slice,
 * its buffers are brought into memory. */
enum { MOST_INLINE = 12, MOST_GAP = 256, MOST_SCATTERED_READS = 16 };

typedef struct {
    uint32_t size, prefix, buffer, offset;
} view;

static void publish(tn_ipc_array *a) {
    static const int64_t zero; /* the one offset of an array with no rows */
    for (size_t i = 0; i < TN_COUNT(a->buffers); i++)
        a->pointers[i] = a->buffers[i].size ? (const void *)a->buffers[i].data : &zero;
    a->data_size = (int64_t)a->buffers[DATA].size;
}

static void release(void *object) {
    tn_ipc_array *a = object;
    for (size_t i = 0; i < TN_COUNT(a->buffers); i++)
        tn_buffer_release(&a->buffers[i]);
}

tn_status tn_ipc_array_init(tn_ipc_array *a, tn_arena *arena, const tn_ipc_field *field,
                            tn_ipc_array **dictionaries) {
    *a = (tn_ipc_array){.array = {.n_buffers = TN_COUNT(a->pointers),
                                  .n_children = (int64_t)field->child_count,
                                  .buffers = a->pointers},
                        .field = field,
                        .pointers[3] = &a->data_size};
    for (size_t i = 0; i < TN_COUNT(a->buffers); i++)
        tn_buffer_init(&a->buffers[i], arena->cx);
    publish(a);
    TN_TRY(tn_arena_defer(arena, release, a));
    TN_NEW(a->children, arena, field->child_count);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): an array of pointers
    TN_NEW(a->array.children, arena, field->child_count);
    for (size_t i = 0; i < field->child_count; i++) {
        a->array.children[i] = &a->children[i].array;
        TN_TRY(tn_ipc_array_init(&a->children[i], arena, &field->children[i], dictionaries));
    }
    if (!field->dictionary)
        return TN_OK;
    tn_ipc_array *values;
    TN_NEW(values, arena, 1);
    dictionaries[field->dictionary->number] = values;
    a->array.dictionary = &values->array;
    return tn_ipc_array_init(values, arena, &field->dictionary->values, dictionaries);
}

void tn_ipc_array_clear(tn_ipc_array *a, bool frees_memory) {
    if (frees_memory)
        release(a);
    a->array.length = a->array.null_count = 0;
    for (size_t i = 0; i < TN_COUNT(a->buffers); i++)
        a->buffers[i].size = 0;
    publish(a);
    for (size_t i = 0; i < a->field->child_count; i++)
        tn_ipc_array_clear(&a->children[i], frees_memory);
}

static tn_status corrupt(const tn_ipc_loader *l, const tn_ipc_array *a, const char *what) {
    return tn_fail(l->body->arena->cx, "%s is not valid Arrow: in the field %s, %s", l->body->name,
                   tn_show(tn_bytes_of(a->field->described.name)).text, what);
}

static uint64_t product(uint64_t a, uint64_t b) {
    uint64_t result;
    return __builtin_mul_overflow(a, b, &result) ? UINT64_MAX : result;
}

static bool reserve(tn_ipc_loader *l, uint64_t size) {
    l->is_full |= size > l->room;
    l->room -= tn_min(size, l->room);
    return !l->is_full;
}

/* Appends items of the field's width to one of the array's buffers. */
static tn_status read_items(tn_ipc_loader *l, tn_ipc_array *a, size_t index, uint64_t first,
                            uint64_t count) {
    const size_t width = a->field->width;
    return tn_ipc_body_read(l->body, tn_ipc_buffer_of(l->body, a->field, index),
                            product(first, width), product(count, width), &a->buffers[index]);
}

/* A negative number comes out huge. */
TN_ALWAYS_INLINE uint64_t load(const char *items, size_t width, size_t i) {
    return (uint64_t)(width == 8   ? ((const int64_t *)items)[i]
                      : width == 4 ? ((const int32_t *)items)[i]
                      : width == 2 ? ((const int16_t *)items)[i]
                                   : ((const int8_t *)items)[i]);
}

TN_ALWAYS_INLINE void store(char *items, size_t width, size_t i, uint64_t value) {
    memcpy(items + i * width, &value, width);
}

static uint64_t largest(size_t width) {
    return INT64_MAX >> (64 - 8 * width);
}

/* ---- Bitmaps ---- */

static bool bit(const tn_buffer *bits, uint64_t at) {
    return bits->data[at / 8] >> at % 8 & 1;
}

/* The new bytes are read after the old ones, and their bits then move down to meet them. */
static tn_status append_bits(tn_ipc_loader *l, tn_ipc_array *a, size_t index, uint64_t first,
                             uint64_t count) {
    tn_buffer *bits = &a->buffers[index];
    const uint64_t to = (uint64_t)a->array.length, from = 8 * bits->size + first % 8;
    TN_TRY(tn_ipc_body_read(l->body, tn_ipc_buffer_of(l->body, a->field, index), first / 8,
                            (first % 8 + count + 7) / 8, bits));
    for (uint64_t i = 0; from != to && i < count; i++) {
        char *byte = &bits->data[(to + i) / 8];
        *byte = (char)((*byte & ~(1 << (to + i) % 8)) | bit(bits, from + i) << (to + i) % 8);
    }
    bits->size = (to + count + 7) / 8;
    return TN_OK;
}

static tn_status append_ones(tn_buffer *bits, uint64_t present, uint64_t count) {
    const size_t more = (present + count + 7) / 8 - bits->size;
    char *room = tn_buffer_room(bits, more);
    if (!room)
        return TN_FAILED;
    if (present % 8)
        room[-1] = (char)(room[-1] | 0xff << present % 8);
    memset(room, 0xff, more);
    bits->size += more;
    return TN_OK;
}

/* An array has a bitmap from its first range that may have NULLs. Its count of them is not known.
 */
static tn_status append_validity(tn_ipc_loader *l, tn_ipc_array *a, uint64_t first,
                                 uint64_t count) {
    const uint64_t present = (uint64_t)a->array.length;
    if (!l->body->nodes[a->field->node].null_count)
        return a->array.null_count ? append_ones(&a->buffers[VALIDITY], present, count) : TN_OK;
    if (!a->array.null_count)
        TN_TRY(append_ones(&a->buffers[VALIDITY], 0, present));
    a->array.null_count = -1;
    return append_bits(l, a, VALIDITY, first, count);
}

/* Of the rows that are being appended. */
static bool is_null(const tn_ipc_array *a, uint64_t row) {
    return a->array.null_count && !bit(&a->buffers[VALIDITY], (uint64_t)a->array.length + row);
}

/* ---- Offsets ---- */

/* Adds `shift` to `count + 1` offsets. False if they fall. */
TN_ALWAYS_INLINE bool rebase(char *offsets, size_t width, size_t count, uint64_t shift) {
    bool falls = false;
    uint64_t previous = 0;
    for (size_t i = 0; i <= count; i++) {
        const uint64_t offset = load(offsets, width, i);
        falls |= offset < previous;
        previous = offset;
        store(offsets, width, i, offset + shift);
    }
    return !falls;
}

/* Makes them go on from `base`, and gives the range of bytes or items that they covered. */
static tn_status append_offsets(tn_ipc_loader *l, tn_ipc_array *a, uint64_t first, uint64_t count,
                                uint64_t base, tn_ipc_extent *range) {
    const size_t width = a->field->width, at = (size_t)a->array.length * width;
    a->buffers[VALUES].size = at;
    TN_TRY(read_items(l, a, VALUES, first, count + 1));
    char *offsets = a->buffers[VALUES].data + at;
    const uint64_t start = load(offsets, width, 0), end = load(offsets, width, count);
    if (end > largest(width) || !(width == 4 ? rebase(offsets, 4, count, base - start)
                                             : rebase(offsets, 8, count, base - start)))
        return corrupt(l, a, "offsets are out of order");
    *range = (tn_ipc_extent){start, end - start};
    return range->size <= largest(width) - base
               ? TN_OK
               : corrupt(l, a, "a dictionary has outgrown its offsets");
}

static tn_status append_bytes(tn_ipc_loader *l, tn_ipc_array *a, uint64_t first, uint64_t count) {
    tn_ipc_extent range;
    TN_TRY(append_offsets(l, a, first, count, a->buffers[DATA].size, &range));
    return reserve(l, range.size)
               ? tn_ipc_body_read(l->body, tn_ipc_buffer_of(l->body, a->field, DATA), range.offset,
                                  range.size, &a->buffers[DATA])
               : TN_OK;
}

static tn_status append_lists(tn_ipc_loader *l, tn_ipc_array *a, uint64_t first, uint64_t count) {
    tn_ipc_extent range;
    TN_TRY(append_offsets(l, a, first, count, (uint64_t)a->children->array.length, &range));
    return tn_ipc_array_append(l, a->children, range.offset, range.size);
}

static tn_status append_list_views(tn_ipc_loader *l, tn_ipc_array *a, uint64_t first,
                                   uint64_t count) {
    const size_t width = a->field->width, at = (size_t)a->array.length * width;
    TN_TRY(read_items(l, a, VALUES, first, count));
    TN_TRY(read_items(l, a, SIZES, first, count));
    char *offsets = a->buffers[VALUES].data + at, *sizes = a->buffers[SIZES].data + at;
    uint64_t start = UINT64_MAX, end = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_null(a, i))
            store(sizes, width, i, 0);
        const uint64_t offset = load(offsets, width, i), size = load(sizes, width, i);
        if (size && (offset > TN_IPC_MOST_ROWS || size > TN_IPC_MOST_ROWS))
            return corrupt(l, a, "offsets are out of range");
        start = size ? tn_min(start, offset) : start;
        end = size ? tn_max(end, offset + size) : end;
    }
    start = tn_min(start, end);
    const uint64_t base = (uint64_t)a->children->array.length;
    if (base + end - start > largest(width))
        return corrupt(l, a, "offsets are out of range");
    for (size_t i = 0; i < count; i++)
        store(offsets, width, i,
              load(sizes, width, i) ? load(offsets, width, i) - start + base : 0);
    return tn_ipc_array_append(l, a->children, start, end - start);
}

/* ---- Views ---- */

/* A range of one of a view array's data buffers. */
typedef struct {
    size_t buffer, start, end;
    size_t reads; /* of earlier ranges */
} window;

static tn_status read_window(tn_ipc_loader *l, tn_ipc_array *a, window *w) {
    if (w->start == w->end || !reserve(l, w->end - w->start))
        return TN_OK;
    if (DATA + w->buffer >= tn_ipc_buffer_count(l->body, a->field))
        return corrupt(l, a, "a view names a buffer that is not there");
    if (a->buffers[DATA].size + w->end - w->start > INT32_MAX)
        return corrupt(l, a, "a dictionary has outgrown its offsets");
    tn_ipc_buffer *buffer = tn_ipc_buffer_of(l->body, a->field, DATA + w->buffer);
    if (++w->reads > MOST_SCATTERED_READS)
        TN_TRY(tn_ipc_body_cache(l->body, buffer));
    return tn_ipc_body_read(l->body, buffer, w->start, w->end - w->start, &a->buffers[DATA]);
}

/* The long values are gathered in one data buffer. */
static tn_status append_views(tn_ipc_loader *l, tn_ipc_array *a, uint64_t first, uint64_t count) {
    TN_TRY(read_items(l, a, VALUES, first, count));
    view *views = (view *)a->buffers[VALUES].data + a->array.length;
    window w = {0};
    for (view *v = views; v < views + count && !l->is_full; v++) {
        if (v->size <= MOST_INLINE || is_null(a, (uint64_t)(v - views)))
            continue;
        if (v->buffer != w.buffer || v->offset < w.start || v->offset > w.end + MOST_GAP) {
            TN_TRY(read_window(l, a, &w));
            w = (window){v->buffer, v->offset, v->offset, w.reads};
        }
        w.end = tn_max(w.end, (size_t)v->offset + v->size);
        v->buffer = 0;
        v->offset = (uint32_t)(a->buffers[DATA].size + v->offset - w.start);
    }
    return read_window(l, a, &w);
}

/* ---- Runs ---- */

/* The first run that ends after `row`, by binary search. The array's own buffer is the scratch. */
static tn_status find_run(tn_ipc_loader *l, tn_ipc_array *a, uint64_t row, uint64_t *run) {
    const tn_ipc_field *ends = a->children->field;
    tn_buffer *scratch = &a->buffers[VALUES];
    *run = 0;
    for (uint64_t high = l->body->nodes[ends->node].length; *run < high; scratch->size = 0) {
        const uint64_t middle = *run + (high - *run) / 2;
        TN_TRY(tn_ipc_body_read(l->body, tn_ipc_buffer_of(l->body, ends, VALUES),
                                middle * ends->width, ends->width, scratch));
        if (load(scratch->data, ends->width, 0) > row)
            high = middle;
        else
            *run = middle + 1;
    }
    return TN_OK;
}

static tn_status append_runs(tn_ipc_loader *l, tn_ipc_array *a, uint64_t first, uint64_t count) {
    tn_ipc_array *ends = a->children;
    const size_t width = ends->field->width, present = (size_t)ends->array.length;
    uint64_t low, high;
    TN_TRY(find_run(l, a, first, &low));
    TN_TRY(find_run(l, a, first + count - 1, &high));
    if (high < low || (uint64_t)a->array.length + count > largest(width))
        return corrupt(l, a, "the ends of runs are out of order");
    TN_TRY(tn_ipc_array_append(l, ends, low, high - low + 1));
    for (uint64_t i = present, previous = first; !l->is_full && i < (size_t)ends->array.length;
         i++) {
        const uint64_t end = load(ends->buffers[VALUES].data, width, i);
        if (end <= previous || end > largest(width))
            return corrupt(l, a, "the ends of runs are out of order");
        previous = end;
        store(ends->buffers[VALUES].data, width, i,
              (uint64_t)a->array.length + tn_min(end - first, count));
    }
    return tn_ipc_array_append(l, &a->children[1], low, high - low + 1);
}

static tn_status append_values(tn_ipc_loader *l, tn_ipc_array *a, uint64_t first, uint64_t count) {
    const tn_ipc_field *field = a->field;
    switch (field->layout) {
    case TN_IPC_BITS: return append_bits(l, a, VALUES, first, count);
    case TN_IPC_FIXED: return read_items(l, a, VALUES, first, count);
    case TN_IPC_BYTES: return append_bytes(l, a, first, count);
    case TN_IPC_VIEWS: return append_views(l, a, first, count);
    case TN_IPC_LIST: return append_lists(l, a, first, count);
    case TN_IPC_LIST_VIEW: return append_list_views(l, a, first, count);
    case TN_IPC_RUNS: return append_runs(l, a, first, count);
    case TN_IPC_FIXED_LIST:
        return tn_ipc_array_append(l, a->children, product(first, field->width),
                                   product(count, field->width));
    default:
        for (size_t i = 0; i < field->child_count; i++)
            TN_TRY(tn_ipc_array_append(l, &a->children[i], first, count));
        return TN_OK;
    }
}

tn_status tn_ipc_array_append(tn_ipc_loader *l, tn_ipc_array *a, uint64_t first, uint64_t count) {
    const tn_ipc_field *field = a->field;
    const uint64_t length = l->body->nodes[field->node].length;
    if (!count || l->is_full)
        return TN_OK;
    if (first > length || count > length - first)
        return corrupt(l, a, "an array is shorter than its parent needs");
    if (!reserve(l, product(count, tn_max(field->width, 1))))
        return TN_OK;
    if (tn_ipc_buffer_count(l->body, field))
        TN_TRY(append_validity(l, a, first, count));
    TN_TRY(append_values(l, a, first, count));
    a->array.length += (int64_t)count;
    publish(a);
    return TN_OK;
}
