/* A finished record batch is one block, which holds its arrays and their buffers. A consumer may
 * move a child out and release it later, so the block counts the arrays that are alive. */
#include "base/unbudgeted.h"
#include "format/arrow/export_types.h"

enum { ALIGNMENT = 64 };

typedef struct {
    _Atomic size_t users;
    size_t size;
} block;

typedef struct {
    block *home;
    const void *buffers[TN_EXPORT_BUFFERS];
    size_t sizes[TN_EXPORT_BUFFERS];
    struct ArrowArray children[]; /* and then the pointers to them */
} node;

static size_t node_size(const tn_export_column *column) {
    return tn_round_up(sizeof(node) +
                           column->child_count * (sizeof(struct ArrowArray) + sizeof(void *)),
                       ALIGNMENT);
}

static size_t measure(const tn_export_column *column) {
    size_t size = node_size(column);
    for (size_t b = 0; b < column->buffer_count; b++)
        size += tn_round_up(column->buffers[b].size, ALIGNMENT);
    for (size_t i = 0; i < column->child_count; i++)
        size += measure(&column->children[i]);
    return size;
}

static void release_array(struct ArrowArray *array) {
    block *home = ((node *)array->private_data)->home;
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release)
            array->children[i]->release(array->children[i]);
    array->release = NULL;
    if (atomic_fetch_sub(&home->users, 1) == 1)
        tn_free_unbudgeted(home, home->size);
}

/* Gives the end of what it wrote. */
static char *lay_out(const tn_export_column *column, block *home, char *at, struct ArrowArray *to) {
    node *own = (node *)at;
    struct ArrowArray **pointers = (struct ArrowArray **)(own->children + column->child_count);
    own->home = home;
    home->users++;
    at += node_size(column);
    for (size_t b = 0; b < column->buffer_count; b++) {
        const tn_bytes bytes = tn_buffer_view(&column->buffers[b]);
        const size_t room = tn_round_up(bytes.size, ALIGNMENT);
        own->buffers[b] = b || bytes.size ? at : NULL;
        own->sizes[b] = bytes.size;
        memset(mempcpy(at, bytes.data, bytes.size), 0, room - bytes.size);
        at += room;
    }
    *to = (struct ArrowArray){.length = (int64_t)column->rows,
                              .null_count = (int64_t)column->nulls,
                              .n_buffers = (int64_t)column->buffer_count,
                              .n_children = (int64_t)column->child_count,
                              .buffers = own->buffers,
                              .children = pointers,
                              .release = release_array,
                              .private_data = own};
    for (size_t i = 0; i < column->child_count; i++)
        at = lay_out(&column->children[i], home, at, pointers[i] = &own->children[i]);
    return at;
}

tn_status tn_export_array(tn_context *cx, const tn_export_column *column, struct ArrowArray *to) {
    const size_t size = ALIGNMENT + measure(column);
    block *home = tn_alloc_unbudgeted(size);
    if (!home)
        return tn_fail(cx, "out of memory: the system refused %s for a record batch",
                       tn_show_size(size).text);
    *home = (block){.size = size};
    lay_out(column, home, (char *)home + ALIGNMENT, to);
    return TN_OK;
}

size_t tn_arrow_buffer_size(const struct ArrowArray *built, size_t buffer) {
    return ((const node *)built->private_data)->sizes[buffer];
}
