/* What is known of an ArrowArray without a pass over its rows: its shape, and about its size. */
#include "format/arrow/fields.h"

/* Lengths and offsets are below this, so that sums and byte counts do not overflow. */
#define MOST_ROWS (INT64_C(1) << 56)

static int64_t least_buffers(tn_arrow_layout layout) {
    switch (layout) {
    case TN_ARROW_REFUSED:
    case TN_ARROW_NULL:
    case TN_ARROW_RUNS: return 0;
    case TN_ARROW_STRUCT:
    case TN_ARROW_FIXED_LIST: return 1;
    case TN_ARROW_BYTES:
    case TN_ARROW_BYTES_VIEW:
    case TN_ARROW_LIST_VIEW: return 3;
    default: return 2;
    }
}

static const struct ArrowArray *child_of(const tn_arrow_field *field,
                                         const struct ArrowArray *array, size_t i) {
    return field->layout == TN_ARROW_DICTIONARY ? array->dictionary : array->children[i];
}

static bool has_buffers(const tn_arrow_field *field, const struct ArrowArray *array) {
    const int64_t least = least_buffers(field->layout);
    if (!least)
        return true;
    if (array->n_buffers < least || !array->buffers)
        return false;
    if (!array->length)
        return true;
    if (field->layout == TN_ARROW_LIST_VIEW && !array->buffers[2])
        return false;
    if (field->layout == TN_ARROW_BYTES_VIEW && array->n_buffers > least &&
        !array->buffers[array->n_buffers - 1])
        return false;
    return (array->null_count <= 0 || array->buffers[0]) &&
           (least == 1 || array->buffers[1] ||
            (field->layout == TN_ARROW_FIXED_BYTES && !field->width));
}

/* The rows that each child must have. Offsets and indices are checked as they are read. */
static tn_int128 least_child_rows(const tn_arrow_field *field, const struct ArrowArray *array) {
    const tn_int128 end = array->length ? array->offset + array->length : 0;
    return field->layout == TN_ARROW_STRUCT       ? end
           : field->layout == TN_ARROW_FIXED_LIST ? end * (int64_t)field->width
                                                  : 0;
}

/* Gives what is wrong, or NULL, and then points `*at` at the field that it is wrong with. */
static const char *find_fault(const tn_arrow_field *field, const struct ArrowArray *array,
                              const tn_arrow_field **at) {
    *at = field;
    if (!array || array->length < 0 || array->offset < 0 || array->length > MOST_ROWS ||
        array->offset > MOST_ROWS)
        return "an array is missing, or its length or offset is out of range";
    if (!has_buffers(field, array))
        return "a buffer is missing";
    if (field->child_count && field->layout != TN_ARROW_DICTIONARY &&
        (array->n_children != (int64_t)field->child_count || !array->children))
        return "an array has other children than its schema";
    for (size_t i = 0; i < field->child_count; i++) {
        const struct ArrowArray *child = child_of(field, array, i);
        const char *fault = find_fault(&field->children[i], child, at);
        if (fault)
            return fault;
        if (child->length < least_child_rows(field, array))
            return "an array is shorter than its parent";
    }
    if (field->layout == TN_ARROW_RUNS && array->children[1]->length < array->children[0]->length)
        return "it has more runs than values";
    return NULL;
}

tn_status tn_arrow_batch_check(tn_context *cx, const tn_arrow_columns *columns,
                               const struct ArrowArray *batch) {
    const tn_arrow_field *field;
    const char *fault = find_fault(columns->record, batch, &field);
    if (!fault)
        return TN_OK;
    return field->column ? tn_arrow_malformed(cx, field, fault)
                         : tn_fail(cx, "%s is not valid Arrow: %s", field->source, fault);
}

static double weigh(const tn_arrow_field *field, const struct ArrowArray *array, size_t first,
                    size_t count);

static double mean_bytes(const tn_arrow_field *field, const struct ArrowArray *array) {
    return array->length ? weigh(field, array, 0, (size_t)array->length) / (double)array->length
                         : 0;
}

/* The offsets have not been checked yet. */
static size_t offset_within(const tn_arrow_field *field, const struct ArrowArray *array, size_t row,
                            size_t least, size_t most) {
    return tn_clamp((size_t)tn_arrow_load(array->buffers[1], field->width, row), least, most);
}

/* The mean size that a few rows of a view array state. */
static double mean_view_size(const void *sizes, size_t width, size_t stride, size_t first,
                             size_t count) {
    enum { SAMPLES = 32 };
    const size_t samples = tn_min(count, SAMPLES);
    double total = 0;
    for (size_t i = 0; i < samples; i++)
        total +=
            (double)tn_arrow_load_unsigned(sizes, width, (first + count / samples * i) * stride);
    return total / (double)samples;
}

/* Every value counts as at least a word, which it is once it is in a vector. */
static double weigh(const tn_arrow_field *field, const struct ArrowArray *array, size_t first,
                    size_t count) {
    if (!count)
        return 0;
    const tn_arrow_field *child = field->children;
    const double rows = (double)count, words = rows * sizeof(int64_t);
    first += (size_t)array->offset;
    switch (field->layout) {
    case TN_ARROW_BYTES:
    case TN_ARROW_LIST: {
        const size_t most = child ? (size_t)array->children[0]->length : MOST_ROWS;
        const size_t start = offset_within(field, array, first, 0, most);
        const size_t size = offset_within(field, array, first + count, start, most) - start;
        return words + (child ? weigh(child, array->children[0], start, size) : (double)size);
    }
    case TN_ARROW_BYTES_VIEW:
        return words + rows * mean_view_size(array->buffers[1], 4, 4, first, count);
    case TN_ARROW_LIST_VIEW:
        return words + rows * mean_view_size(array->buffers[2], field->width, 1, first, count) *
                           mean_bytes(child, array->children[0]);
    case TN_ARROW_FIXED_LIST:
        return words + weigh(child, array->children[0], first * field->width, count * field->width);
    case TN_ARROW_DICTIONARY: return words + rows * mean_bytes(child, array->dictionary);
    case TN_ARROW_RUNS: return rows * mean_bytes(&child[1], array->children[1]);
    case TN_ARROW_STRUCT: {
        double total = field->child_count ? 0 : words;
        for (size_t i = 0; i < field->child_count; i++)
            total += weigh(&child[i], array->children[i], first, count);
        return total;
    }
    default: return rows * (double)tn_max(field->width, sizeof(int64_t));
    }
}

uint64_t tn_arrow_range_bytes(const tn_arrow_columns *columns, const struct ArrowArray *batch,
                              size_t column, size_t first, size_t count) {
    const double most = 0x1p44,
                 bytes = weigh(&columns->record->children[column], batch->children[column],
                               (size_t)batch->offset + first, count);
    return (uint64_t)(bytes < most ? bytes : most);
}

uint64_t tn_arrow_column_bytes(const tn_arrow_columns *columns, const struct ArrowArray *batch,
                               size_t column) {
    return tn_arrow_range_bytes(columns, batch, column, 0, (size_t)batch->length);
}
