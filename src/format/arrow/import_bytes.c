/* From arrays of text or binary to cells. A cell points into the foreign buffer, unless it lies so
 * near the end that a padded read could pass that. */
#include "base/aligned.h"
#include "format/arrow/fields.h"
#include "format/columnar/utf8.h"

enum { VIEW_SIZE = 16, MOST_INLINE = 12 };

/* Points `*bytes` at a padded copy if it needs one. `end` is that of its buffer. */
static inline tn_status pad(tn_bytes *bytes, const char *end, tn_arena *arena) {
    if ((uintptr_t)end - (uintptr_t)bytes->data >= bytes->size + TN_SLACK)
        return TN_OK;
    char *copy = tn_arena_alloc(arena, bytes->size);
    if (!copy)
        return TN_FAILED;
    bytes->data = bytes->size ? memcpy(copy, bytes->data, bytes->size) : copy;
    return TN_OK;
}

static tn_status check_size(const tn_arrow_field *field, size_t longest, tn_context *cx) {
    if (longest > tn_record_limit(cx))
        return tn_arrow_fail(cx, field, "has a value of %s, which is past the limit of %s%s",
                             tn_show_size(longest).text, tn_show_size(tn_record_limit(cx)).text,
                             longest <= 256 * TN_MIB ? "; raise --memory" : "");
    if (longest >= TN_GIANT_RECORD)
        tn_note_giant_record(cx, longest);
    return TN_OK;
}

/* `span` holds all the cells, or has the size SIZE_MAX if they lie apart. The bytes of a NULL row
 * may be anything, so its cell is emptied first. */
static tn_status check_text(const tn_arrow_field *field, tn_vector *vector, tn_bytes span,
                            tn_context *cx) {
    if (field->type.kind != TN_STRING)
        return TN_OK;
    for (size_t i = 0; vector->validity && i < vector->count; i++)
        if (!tn_bit(vector->validity, i))
            vector->cells[i] = (tn_value){.data = span.data};
    const size_t bad = tn_find_bad_utf8(vector->cells, vector->count, span);
    return bad == vector->count ? TN_OK
                                : tn_arrow_fail(cx, field, "has the string %s, which is not UTF-8",
                                                tn_show(tn_value_bytes(&vector->cells[bad])).text);
}

static inline uint64_t offset_at(const tn_arrow_field *field, const struct ArrowArray *array,
                                 int64_t row) {
    const size_t at = (size_t)(array->offset + row);
    return field->layout == TN_ARROW_FIXED_BYTES
               ? at * field->width
               : (uint64_t)tn_arrow_load(array->buffers[1], field->width, at);
}

/* The bytes of the rows from `first` up to `last`, and the end of their buffer. False if the
 * offsets are out of order. */
static inline bool locate(const tn_arrow_field *field, const struct ArrowArray *array,
                          int64_t first, int64_t last, tn_bytes *bytes, const char **end) {
    const char *data = array->buffers[field->layout == TN_ARROW_FIXED_BYTES ? 1 : 2];
    const uint64_t start = offset_at(field, array, first), stop = offset_at(field, array, last);
    const uint64_t size = offset_at(field, array, array->length);
    if (start > stop || stop > size || size > (data ? INT64_MAX : 0))
        return false;
    data = data ? data : "";
    *bytes = tn_bytes_at(data + start, stop - start);
    *end = data + size;
    return true;
}

/* Gives the longest size, which is huge if the offsets fall. The span is at most INT64_MAX long. */
TN_ALWAYS_INLINE uint64_t cut_span(const char *offsets, size_t width, const char *span,
                                   tn_vector *vector) {
    const uint64_t first = (uint64_t)tn_arrow_load(offsets, width, 0);
    const uint64_t tag = (uint64_t)vector->type.kind << 32, base = (uintptr_t)span - first;
    tn_value *restrict cells = vector->cells;
    uint64_t longest = 0;
    for (size_t i = 0, count = vector->count; i < count; i++) {
        const uint64_t start = (uint64_t)tn_arrow_load(offsets, width, i);
        const uint64_t size = (uint64_t)tn_arrow_load(offsets, width, i + 1) - start;
        const uint64_t cell[2] = {base + start, (uint32_t)size | tag};
        memcpy(&cells[i], cell, sizeof cell);
        longest = tn_max(longest, size);
    }
    return longest;
}

static tn_status import_range(const tn_arrow_field *field, const struct ArrowArray *array,
                              tn_arrow_rows rows, tn_arena *arena, tn_vector *vector) {
    const char *offsets =
        (const char *)array->buffers[1] + ((size_t)array->offset + rows.first) * field->width;
    tn_bytes span;
    const char *end;
    if (!locate(field, array, (int64_t)rows.first, (int64_t)(rows.first + rows.count), &span, &end))
        return tn_arrow_malformed(arena->cx, field, "its offsets are out of order");
    TN_TRY(pad(&span, end, arena));
    const uint64_t longest = field->width == 4 ? cut_span(offsets, 4, span.data, vector)
                                               : cut_span(offsets, 8, span.data, vector);
    if (longest > span.size)
        return tn_arrow_malformed(arena->cx, field, "its offsets are out of order");
    TN_TRY(check_size(field, longest, arena->cx));
    return check_text(field, vector, span, arena->cx);
}

/* False if the view points outside the array's buffers. */
static inline bool follow_view(const struct ArrowArray *array, int64_t row, tn_bytes *bytes,
                               const char **end) {
    const char *views = (const char *)array->buffers[1] + array->offset * VIEW_SIZE;
    struct {
        uint32_t size, prefix, buffer, offset;
    } view;
    memcpy(&view, views + row * VIEW_SIZE, sizeof view);
    if (view.size <= MOST_INLINE) {
        *bytes = tn_bytes_at(views + row * VIEW_SIZE + sizeof view.size, view.size);
        *end = views + array->length * VIEW_SIZE;
        return true;
    }
    if (view.buffer >= array->n_buffers - 3)
        return false;
    const char *data = array->buffers[2 + (size_t)view.buffer];
    const int64_t size = tn_arrow_load(array->buffers[array->n_buffers - 1], 8, view.buffer);
    if (!data || (int64_t)view.offset + view.size > size)
        return false;
    *bytes = tn_bytes_at(data + view.offset, view.size);
    *end = data + size;
    return true;
}

/* All the bytes of a padded text, folded together by OR. */
static inline uint64_t fold_bytes(tn_bytes text) {
    uint64_t all = 0;
    size_t at = 0;
    for (; at + 8 <= text.size; at += 8)
        all |= tn_load64(text.data + at);
    return all | (tn_load64(text.data + at) & ((UINT64_C(1) << 8 * (text.size - at)) - 1));
}

/* Replaces the 16 bytes of a UUID with its text. */
static tn_status format_uuid(tn_bytes *bytes, tn_arena *arena) {
    enum { TEXT_SIZE = 36 };
    char *text = tn_arena_alloc(arena, TEXT_SIZE), *to = text;
    if (!text)
        return TN_FAILED;
    for (size_t i = 0; i < bytes->size; i++) {
        if (i >= 4 && i <= 10 && i % 2 == 0)
            *to++ = '-';
        *to++ = "0123456789abcdef"[(uint8_t)bytes->data[i] >> 4];
        *to++ = "0123456789abcdef"[bytes->data[i] & 15];
    }
    *bytes = (tn_bytes){text, TEXT_SIZE};
    return TN_OK;
}

static tn_status import_each(const tn_arrow_field *field, const struct ArrowArray *array,
                             tn_arrow_rows rows, tn_arena *arena, tn_vector *vector) {
    const bool has_views = field->layout == TN_ARROW_BYTES_VIEW;
    const bool is_uuid = field->type.subtype == TN_UUID;
    const tn_kind kind = field->type.kind;
    uint64_t folded = 0;
    for (size_t i = 0; i < rows.count; i++) {
        if (!tn_is_valid(vector->validity, i))
            continue;
        const int64_t row = tn_arrow_row(rows, i);
        tn_bytes bytes;
        const char *end;
        if (!(has_views ? follow_view(array, row, &bytes, &end)
                        : locate(field, array, row, row + 1, &bytes, &end)))
            return tn_arrow_malformed(arena->cx, field, "a value lies outside its buffer");
        if (TN_UNLIKELY(bytes.size >= TN_GIANT_RECORD))
            TN_TRY(check_size(field, bytes.size, arena->cx));
        TN_TRY(is_uuid ? format_uuid(&bytes, arena) : pad(&bytes, end, arena));
        vector->cells[i] = tn_value_of_bytes(kind, bytes);
        folded |= kind == TN_STRING ? fold_bytes(bytes) : 0;
    }
    static const char padding[TN_SLACK];
    const bool is_ascii = !(folded & UINT64_C(0x8080808080808080));
    return is_ascii ? TN_OK : check_text(field, vector, tn_bytes_at(padding, SIZE_MAX), arena->cx);
}

tn_status tn_arrow_import_bytes(const tn_arrow_field *field, const struct ArrowArray *array,
                                tn_arrow_rows rows, tn_arena *arena, tn_vector *vector) {
    if (!(vector->cells = tn_arena_alloc_aligned(arena, rows.count * sizeof(tn_value))))
        return TN_FAILED;
    const bool is_range = field->layout == TN_ARROW_BYTES && rows.count && !rows.at;
    TN_TRY((is_range ? import_range : import_each)(field, array, rows, arena, vector));
    for (size_t i = 0; vector->validity && i < rows.count; i++)
        if (!tn_bit(vector->validity, i))
            vector->cells[i] = (tn_value){0};
    return TN_OK;
}
