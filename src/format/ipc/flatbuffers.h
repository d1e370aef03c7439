/* As much of FlatBuffers as Arrow's metadata needs. Debian packages no C library for it.
 *
 * Reading checks every offset. One that leaves the buffer sets `is_corrupt` and reads as an absent
 * field, so a caller tests that flag once, after its reads. */
#pragma once

#include "base/buffer.h"

typedef struct tn_flat {
    tn_bytes bytes;
    bool is_corrupt;
} tn_flat;

/* `at` is 0 if it is absent. All its fields are then absent too. */
typedef struct tn_flat_table {
    tn_flat *flat;
    size_t at;
} tn_flat_table;

typedef struct tn_flat_vector {
    tn_flat *flat;
    size_t at, count, item_size;
} tn_flat_vector;

tn_flat_table tn_flat_root(tn_flat *flat);

/* A signed scalar of `width` bytes. */
int64_t tn_flat_number(tn_flat_table table, size_t field, size_t width, int64_t otherwise);
tn_flat_table tn_flat_child(tn_flat_table table, size_t field);

/* "" if it is absent. */
const char *tn_flat_string(tn_flat_table table, size_t field);

enum { TN_FLAT_LINK_SIZE = 4 }; /* the `item_size` of a vector of tables */

tn_flat_vector tn_flat_items(tn_flat_table table, size_t field, size_t item_size);

/* REQUIRES: `item` is below the count. */
tn_flat_table tn_flat_item_table(tn_flat_vector vector, size_t item);
uint64_t tn_flat_item_word(tn_flat_vector vector, size_t item, size_t word);

/* ---- Writing ----
 *
 * A parent is written before its children. Each call takes the position of the link that is to
 * point at what it appends. The buffer must be aligned to 8 where the FlatBuffer starts. */

#define TN_FLAT_ABSENT INT64_MIN

/* Gives the link to the root. */
size_t tn_flat_begin(tn_buffer *out);

/* Each field takes 8 bytes, which read the same at any width. Give 0 for a link. Returns the
 * position of the first field. */
size_t tn_flat_put_table(tn_buffer *out, size_t link, const int64_t *fields, size_t count);

#define TN_FLAT_PUT_TABLE(out, link, ...)                                                          \
    tn_flat_put_table(out, link, (const int64_t[]){__VA_ARGS__},                                   \
                      TN_COUNT(((const int64_t[]){__VA_ARGS__})))

static inline size_t tn_flat_link(size_t table, size_t field) {
    return table + field * sizeof(int64_t);
}

/* The caller appends the items next. */
void tn_flat_begin_vector(tn_buffer *out, size_t link, size_t count);

/* A vector of tables. Returns the position of the first link. */
size_t tn_flat_put_links(tn_buffer *out, size_t link, size_t count);
void tn_flat_put_string(tn_buffer *out, size_t link, const char *text);

/* Appends zeros until the size leaves `remainder` when divided by 8. */
void tn_flat_align(tn_buffer *out, size_t remainder);
