#include "format/orc/stripe.h"

#include "data/java_zones.h"
#include "format/orc/clock.h"

/* Gives the low-numbered integer fields of a message. */
static void parse_numbers(tn_proto message, uint64_t numbers[4]) {
    memset(numbers, 0, 4 * sizeof *numbers);
    for (tn_proto_field field; tn_proto_next(&message, &field);)
        if (field.id < 4)
            numbers[field.id] = field.number;
}

static tn_status parse_footer(tn_orc_stripe *stripe, tn_orc_stream *stream, uint64_t offset) {
    const size_t node_count = stripe->footer->node_count;
    bool is_bad = false;
    tn_proto message = {.is_bad = &is_bad};
    TN_TRY(tn_orc_stream_message(stream, &message.rest));
    size_t encodings = 0;
    for (tn_proto_field field; tn_proto_next(&message, &field);) {
        uint64_t numbers[4];
        if (field.id == 1) {
            parse_numbers(field.inner, numbers);
            const uint64_t kind = numbers[1], node = numbers[2], size = numbers[3];
            if (size > stream->range.offset - offset || node >= node_count)
                return tn_orc_corrupt(stream, "lists a stream that lies outside the stripe");
            if (kind < TN_ORC_STREAM_KINDS)
                stripe->parts[node].streams[kind] = (tn_orc_range){offset, size};
            offset += size;
        } else if (field.id == 2 && encodings < node_count) {
            parse_numbers(field.inner, numbers);
            if (numbers[1] > TN_ORC_DICTIONARY_V2 || numbers[2] > UINT32_MAX)
                return tn_orc_corrupt(stream, "names an unknown encoding");
            stripe->parts[encodings].encoding = (tn_orc_encoding)numbers[1];
            stripe->parts[encodings++].dictionary_size = (uint32_t)numbers[2];
        } else if (field.id == 3) {
            stripe->zone_name = field.inner.rest;
            if (!(stripe->zone_name.data = tn_arena_copy(&stripe->arena, field.inner.rest)))
                return TN_FAILED;
        }
    }
    if (is_bad || encodings < node_count)
        return tn_orc_corrupt(stream, "is malformed");
    if (offset != stream->range.offset)
        return tn_orc_corrupt(stream, "lists streams that do not fill the stripe");
    return TN_OK;
}

static tn_status open_stream(tn_arena *arena, tn_orc_input *input, const char *what,
                             const char *column, tn_orc_range range, tn_orc_stream **stream) {
    TN_NEW(*stream, arena, 1);
    TN_TRY(tn_orc_stream_init(*stream, arena, input, what, column));
    tn_orc_stream_open(*stream, range);
    return TN_OK;
}

tn_status tn_orc_stripe_open(const tn_orc_footer *footer, size_t index, tn_orc_input *input,
                             tn_orc_stripe **made) {
    const tn_orc_stripe_extent *extent = &footer->stripes[index];
    tn_orc_stripe *stripe = *made = tn_alloc(input->cx, sizeof *stripe);
    if (!stripe)
        return TN_FAILED;
    *stripe =
        (tn_orc_stripe){.footer = footer, .number = index + 1, .rows = extent->rows, .users = 1};
    pthread_mutex_init(&stripe->lock, NULL);
    tn_arena_init(&stripe->arena, input->cx);
    TN_NEW(stripe->parts, &stripe->arena, footer->node_count);
    input->stripe = stripe->number;
    const tn_orc_range range = {extent->offset + extent->index_size + extent->data_size,
                                extent->footer_size};
    tn_orc_stream *stream;
    TN_TRY(open_stream(&stripe->arena, input, "stripe footer", NULL, range, &stream));
    TN_TRY(parse_footer(stripe, stream, extent->offset));
    tn_buffer_release(&stream->window);
    return TN_OK;
}

void tn_orc_stripe_leave(tn_orc_stripe *stripe) {
    if (!stripe || --stripe->users)
        return;
    tn_context *cx = stripe->arena.cx;
    tn_arena_release(&stripe->arena);
    pthread_mutex_destroy(&stripe->lock);
    tn_free(cx, stripe, sizeof *stripe);
}

/* Gives how many positions a RowIndexEntry has, and keeps up to `width` of them. */
static size_t parse_positions(tn_proto entry, uint64_t *numbers, size_t width) {
    size_t count = 0;
    for (tn_proto_field field; tn_proto_next(&entry, &field);)
        for (uint64_t number; field.id == 1 && tn_proto_next_packed(&field, &number); count++)
            if (count < width)
                numbers[count] = number;
    return count;
}

static tn_status read_positions(tn_orc_stripe *stripe, tn_orc_stream *stream,
                                tn_orc_positions *positions) {
    const size_t width = positions->width;
    for (size_t group = 0; group * stripe->footer->group_rows < stripe->rows; group++) {
        bool is_bad = false;
        tn_proto entry = {.is_bad = &is_bad};
        TN_TRY(tn_orc_stream_entry(stream, &entry.rest));
        if (!entry.rest.data)
            break;
        if (!group)
            continue;
        positions->numbers =
            tn_arena_grow(&stripe->arena, positions->numbers, group - 1, width * sizeof(uint64_t));
        if (!positions->numbers)
            return TN_FAILED;
        const size_t count =
            parse_positions(entry, positions->numbers + (group - 1) * width, width);
        if (is_bad)
            return tn_orc_corrupt(stream, "is malformed");
        if (count != width) {
            positions->group_count = 0;
            break;
        }
        positions->group_count = group + 1;
    }
    return TN_OK;
}

static tn_status load_positions(tn_orc_stripe *stripe, tn_orc_input *input, size_t node,
                                size_t width) {
    tn_orc_part *part = &stripe->parts[node];
    tn_orc_positions *positions;
    tn_orc_stream *stream;
    TN_NEW(positions, &stripe->arena, 1);
    positions->width = width;
    TN_TRY(open_stream(&stripe->arena, input, "row index", stripe->footer->nodes[node].path,
                       part->streams[TN_ORC_ROW_INDEX], &stream));
    TN_TRY(read_positions(stripe, stream, positions));
    tn_buffer_release(&stream->window);
    part->positions = positions;
    return TN_OK;
}

tn_status tn_orc_stripe_positions(tn_orc_stripe *stripe, tn_orc_input *input, size_t node,
                                  size_t width, const tn_orc_positions **positions) {
    pthread_mutex_lock(&stripe->lock);
    const tn_status status =
        stripe->parts[node].positions ? TN_OK : load_positions(stripe, input, node, width);
    *positions = stripe->parts[node].positions;
    pthread_mutex_unlock(&stripe->lock);
    return status;
}

static tn_status load_dictionary(tn_orc_stripe *stripe, tn_orc_input *input, size_t number) {
    const tn_orc_node *node = &stripe->footer->nodes[number];
    tn_orc_part *part = &stripe->parts[number];
    tn_orc_rle *lengths;
    tn_orc_stream *bytes;
    TN_NEW(lengths, &stripe->arena, 1);
    TN_TRY(tn_orc_rle_init(lengths, &stripe->arena, input, "LENGTH stream", node->path));
    tn_orc_rle_open(lengths, part->streams[TN_ORC_LENGTH], tn_orc_part_rle(part), false);
    TN_TRY(open_stream(&stripe->arena, input, "dictionary", node->path,
                       part->streams[TN_ORC_DICTIONARY_DATA], &bytes));
    TN_TRY(tn_orc_dictionary_load(&stripe->arena, lengths, bytes, node->type, part->dictionary_size,
                                  &stripe->room, &part->dictionary));
    tn_buffer_release(&lengths->queue);
    tn_buffer_release(&lengths->stream.window);
    tn_buffer_release(&bytes->window);
    return TN_OK;
}

tn_status tn_orc_stripe_dictionary(tn_orc_stripe *stripe, tn_orc_input *input, size_t node,
                                   const tn_orc_dictionary **dictionary) {
    pthread_mutex_lock(&stripe->lock);
    tn_status status = tn_check(input->cx);
    if (status == TN_OK && !stripe->parts[node].dictionary)
        status = load_dictionary(stripe, input, node);
    *dictionary = stripe->parts[node].dictionary;
    pthread_mutex_unlock(&stripe->lock);
    return status;
}

tn_status tn_orc_stripe_zone(tn_orc_stripe *stripe, const tn_time_zone **zone) {
    *zone = NULL;
    if (!stripe->zone_name.size)
        return TN_OK;
    pthread_mutex_lock(&stripe->lock);
    const tn_status status =
        stripe->zone ? TN_OK : tn_java_zone_load(&stripe->arena, stripe->zone_name, &stripe->zone);
    *zone = stripe->zone;
    pthread_mutex_unlock(&stripe->lock);
    if (status != TN_OK || *zone)
        return status;
    return tn_fail(stripe->arena.cx,
                   "%s, stripe %zu: its timestamps are in the time zone %s, which this system does "
                   "not know; install tzdata, or set TZDIR to a folder that has it",
                   tn_source_name(stripe->footer->source), stripe->number,
                   tn_show(stripe->zone_name).text);
}
