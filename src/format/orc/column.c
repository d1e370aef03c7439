/* Builds a column's tree of decoders, and points it at a stripe and a row. */
#include "format/orc/column/decoder.h"

/* The tree starts at the file's root, since a whole row may be NULL. */
struct tn_orc_column {
    tn_orc_input *input;
    tn_orc_decoder root;
    bool root_is_row; /* else the file has one column, and no struct around it */
    size_t stripe;
    uint64_t row;
};

static tn_status init_streams(tn_orc_decoder *d, tn_arena *arena, tn_orc_input *input) {
    const tn_orc_kind kind = d->node->kind;
    d->node_count = 1;
    d->varies = tn_orc_kind_is_bytes(kind) || kind == TN_ORC_LIST || kind == TN_ORC_MAP;
    TN_TRY(tn_orc_rle_init(&d->present, arena, input, "PRESENT stream", d->node->path));
    TN_TRY(tn_orc_rle_init(&d->data, arena, input, "DATA stream", d->node->path));
    return tn_orc_rle_init(&d->second, arena, input,
                           d->varies ? "LENGTH stream" : "SECONDARY stream", d->node->path);
}

static tn_status init_decoder(tn_orc_decoder *d, tn_arena *arena, tn_orc_input *input,
                              const tn_field_projection *fields);

static tn_status add_child(tn_orc_decoder *d, tn_arena *arena, tn_orc_input *input, size_t field,
                           const tn_field_projection *fields) {
    tn_orc_decoder *child = &d->children[d->child_count++];
    child->footer = d->footer;
    child->node = &d->footer->nodes[d->node->children[field]];
    child->field = field;
    TN_TRY(init_decoder(child, arena, input, fields));
    d->node_count += child->node_count;
    d->varies |= child->varies;
    return TN_OK;
}

static tn_status init_decoder(tn_orc_decoder *d, tn_arena *arena, tn_orc_input *input,
                              const tn_field_projection *fields) {
    TN_TRY(init_streams(d, arena, input));
    if (!d->node->child_count)
        return TN_OK;
    if (fields && d->node->kind == TN_ORC_UNION)
        fields++; /* past the tag's */
    TN_NEW(d->children, arena, d->node->child_count);
    for (size_t i = 0; i < d->node->child_count; i++)
        if (!fields || fields[i].is_wanted || (d->node->kind == TN_ORC_MAP && i == TN_MAP_KEYS))
            TN_TRY(add_child(d, arena, input, i, fields ? fields[i].fields : NULL));
    return TN_OK;
}

tn_status tn_orc_column_new(tn_arena *arena, tn_orc_input *input, const tn_orc_footer *footer,
                            const tn_scan_column *projected, tn_orc_column **made) {
    TN_NEW(*made, arena, 1);
    tn_orc_column *column = *made;
    tn_orc_decoder *root = &column->root;
    column->input = input;
    root->footer = footer;
    root->node = footer->nodes;
    column->root_is_row = root->node->kind == TN_ORC_STRUCT;
    if (!column->root_is_row)
        return init_decoder(root, arena, input, projected->fields);
    TN_TRY(init_streams(root, arena, input));
    TN_NEW(root->children, arena, 1);
    return add_child(root, arena, input, projected->column, projected->fields);
}

bool tn_orc_column_varies(const tn_orc_column *column) {
    return column->root.varies;
}

static tn_orc_storage storage_of(const tn_orc_decoder *d, const tn_orc_part *part) {
    switch (d->node->kind) {
    case TN_ORC_BOOLEAN: return TN_STORED_BOOLEANS;
    case TN_ORC_BYTE: return TN_STORED_BYTES;
    case TN_ORC_SHORT:
    case TN_ORC_INT:
    case TN_ORC_LONG:
    case TN_ORC_DATE: return TN_STORED_INTEGERS;
    case TN_ORC_FLOAT:
    case TN_ORC_DOUBLE: return TN_STORED_REALS;
    case TN_ORC_TIMESTAMP:
    case TN_ORC_TIMESTAMP_INSTANT: return TN_STORED_TIMESTAMPS;
    case TN_ORC_LIST:
    case TN_ORC_MAP: return TN_STORED_LENGTHS;
    case TN_ORC_STRUCT: return TN_STORED_FIELDS;
    case TN_ORC_UNION: return TN_STORED_TAGS;
    case TN_ORC_DECIMAL:
        return d->footer->has_rle_decimals && d->node->type.precision &&
                       d->node->type.precision <= TN_MOST_SHORT_DIGITS
                   ? TN_STORED_INTEGERS
                   : TN_STORED_DECIMALS;
    default: return tn_orc_part_has_dictionary(part) ? TN_STORED_INDICES : TN_STORED_STRINGS;
    }
}

static size_t number_of(const tn_orc_decoder *d) {
    return (size_t)(d->node - d->footer->nodes);
}

static tn_status open_decoder(tn_orc_decoder *d, tn_orc_stripe *stripe, tn_orc_input *input) {
    const tn_orc_part *part = &stripe->parts[number_of(d)];
    const tn_orc_range *streams = part->streams;
    const tn_orc_storage storage = d->storage = storage_of(d, part);
    const tn_orc_rle_kind integers =
        storage == TN_STORED_INTEGERS && d->node->kind == TN_ORC_DECIMAL ? TN_RLE_V2
                                                                         : tn_orc_part_rle(part);
    const bool has_bytes = storage == TN_STORED_BYTES || storage == TN_STORED_TAGS;
    const bool has_lengths = storage == TN_STORED_STRINGS || storage == TN_STORED_LENGTHS;
    d->has_nulls = streams[TN_ORC_PRESENT].size > 0;
    tn_orc_rle_open(&d->present, streams[TN_ORC_PRESENT], TN_RLE_BOOLEANS, false);
    tn_orc_rle_open(&d->data, streams[TN_ORC_DATA],
                    storage == TN_STORED_BOOLEANS ? TN_RLE_BOOLEANS
                    : has_bytes                   ? TN_RLE_BYTES
                                                  : integers,
                    storage != TN_STORED_INDICES);
    tn_orc_rle_open(&d->second, streams[has_lengths ? TN_ORC_LENGTH : TN_ORC_SECONDARY], integers,
                    storage == TN_STORED_DECIMALS);
    if (storage == TN_STORED_INDICES)
        TN_TRY(tn_orc_stripe_dictionary(stripe, input, number_of(d), &d->dictionary));
    else if (tn_orc_part_has_dictionary(part))
        return tn_orc_corrupt(&d->data.stream, "has an encoding that its type does not allow");
    if (storage == TN_STORED_TIMESTAMPS) {
        const tn_time_zone *zone = NULL;
        if (d->node->kind == TN_ORC_TIMESTAMP)
            TN_TRY(tn_orc_stripe_zone(stripe, &zone));
        d->clock = tn_orc_clock_of(zone, d->footer->writer == TN_ORC_JAVA_WRITER);
    }
    for (size_t i = 0; i < d->child_count; i++)
        TN_TRY(open_decoder(&d->children[i], stripe, input));
    return TN_OK;
}

/* The streams that a row index entry has positions for, after that of the NULLs. */
typedef enum { UNUSED, PLAIN, RUNS } stream_use;

static const struct {
    stream_use data, second;
} uses[] = {
    [TN_STORED_BOOLEANS] = {RUNS, UNUSED}, [TN_STORED_BYTES] = {RUNS, UNUSED},
    [TN_STORED_INTEGERS] = {RUNS, UNUSED}, [TN_STORED_REALS] = {PLAIN, UNUSED},
    [TN_STORED_STRINGS] = {PLAIN, RUNS},   [TN_STORED_INDICES] = {RUNS, UNUSED},
    [TN_STORED_DECIMALS] = {PLAIN, RUNS},  [TN_STORED_TIMESTAMPS] = {RUNS, RUNS},
    [TN_STORED_LENGTHS] = {UNUSED, RUNS},  [TN_STORED_FIELDS] = {UNUSED, UNUSED},
    [TN_STORED_TAGS] = {RUNS, UNUSED},
};

static size_t position_count(const tn_orc_rle *rle, stream_use use) {
    return use == RUNS    ? tn_orc_rle_position_count(rle)
           : use == PLAIN ? tn_orc_stream_position_count(rle->stream.input)
                          : 0;
}

static tn_status seek_stream(tn_orc_rle *rle, stream_use use, const uint64_t **positions) {
    return use == RUNS    ? tn_orc_rle_seek(rle, positions)
           : use == PLAIN ? tn_orc_stream_seek(&rle->stream, positions)
                          : TN_OK;
}

/* Clears `*found` unless every node has an entry for the group. */
static tn_status find_group(tn_orc_decoder *d, tn_orc_stripe *stripe, uint64_t group, bool *found) {
    const size_t width = position_count(&d->present, d->has_nulls ? RUNS : UNUSED) +
                         position_count(&d->data, uses[d->storage].data) +
                         position_count(&d->second, uses[d->storage].second);
    if (width) {
        const tn_orc_positions *index;
        TN_TRY(tn_orc_stripe_positions(stripe, d->data.stream.input, number_of(d), width, &index));
        *found = group < index->group_count;
        d->positions = *found ? index->numbers + (group - 1) * width : NULL;
    }
    for (size_t i = 0; *found && i < d->child_count; i++)
        TN_TRY(find_group(&d->children[i], stripe, group, found));
    return TN_OK;
}

static tn_status seek_group(tn_orc_decoder *d) {
    TN_TRY(seek_stream(&d->present, d->has_nulls ? RUNS : UNUSED, &d->positions));
    TN_TRY(seek_stream(&d->data, uses[d->storage].data, &d->positions));
    TN_TRY(seek_stream(&d->second, uses[d->storage].second, &d->positions));
    for (size_t i = 0; i < d->child_count; i++)
        TN_TRY(seek_group(&d->children[i]));
    return TN_OK;
}

tn_status tn_orc_column_move(tn_orc_column *column, tn_orc_stripe *stripe, uint64_t row) {
    if (column->stripe != stripe->number) {
        TN_TRY(open_decoder(&column->root, stripe, column->input));
        column->stripe = stripe->number;
        column->row = 0;
    }
    if (row == column->row)
        return TN_OK;
    const uint64_t stride = stripe->footer->group_rows, group = stride ? row / stride : 0;
    bool can_seek = group * stride > column->row;
    if (can_seek)
        TN_TRY(find_group(&column->root, stripe, group, &can_seek));
    if (can_seek) {
        TN_TRY(seek_group(&column->root));
        column->row = group * stride;
    }
    TN_TRY(tn_orc_skip(&column->root, row - column->row));
    column->row = row;
    return TN_OK;
}

tn_status tn_orc_column_weigh(tn_orc_column *column, size_t rows, uint64_t limit, bool is_fatal,
                              tn_orc_weight *weight) {
    tn_orc_weight own = {0};
    TN_TRY(tn_orc_weigh(&column->root, rows, limit - tn_min(weight->total, limit), &own));
    weight->total += own.total;
    weight->largest += own.largest;
    const tn_orc_decoder *top = column->root_is_row ? column->root.children : &column->root;
    return is_fatal && weight->total > limit ? tn_orc_too_large(&top->data.stream) : TN_OK;
}

tn_status tn_orc_column_read(tn_orc_column *column, size_t rows, tn_arena *arena,
                             tn_vector *vector) {
    column->row += rows;
    return tn_orc_decode(&column->root, rows, column->root_is_row, arena, vector);
}
