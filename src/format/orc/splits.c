#include "format/orc/splits.h"

#include <math.h>

#include "format/orc/statistics.h"

/* A split decompresses the chunks at its ends again, so it should span several of each stream. */
enum { CHUNKS_IN_A_SPLIT = 8, LEAST_SPLIT_SIZES = 4 };

#define USUAL_SPLIT_SIZE (256 * TN_KIB)

/* Walks along a stream that has an entry for each stripe, or for each row group. */
typedef struct {
    tn_orc_stream stream;
    size_t stripe;  /* that it is open in */
    uint64_t taken; /* the entries so far */
    tn_bytes entry;
} entry_walk;

typedef enum { WHOLE_FILE, STRIPE, ROW_GROUP } zone_level;

struct tn_orc_splitter {
    tn_zone zone;
    zone_level level;
    tn_arena *arena, *scratch;
    const tn_orc_footer *footer;
    const tn_column_size *column_sizes;
    tn_orc_input input;
    entry_walk stripe_statistics;
    entry_walk **indexes, **blooms; /* by node; made when first needed */

    bool has_begun, file_may_match;
    size_t next_stripe;
    uint64_t rows_before; /* the present stripe */
    tn_orc_stripe *stripe;
    uint64_t row; /* the first of the stripe that is in no split yet */
    bool has_given_rows;
};

static size_t node_at(const tn_orc_footer *footer, const tn_column_path *path) {
    size_t node = footer->nodes->kind == TN_ORC_STRUCT ? footer->nodes->children[path->column] : 0;
    for (size_t i = 0; i < path->depth; i++) {
        if (footer->nodes[node].kind != TN_ORC_STRUCT)
            return TN_NO_FIELD;
        node = footer->nodes[node].children[path->fields[i]];
    }
    return node;
}

/* Leaves `walk->entry` empty if the stream has too few. */
static tn_status advance(entry_walk *walk, uint64_t entry) {
    for (; walk->taken <= entry; walk->taken++)
        TN_TRY(tn_orc_stream_entry(&walk->stream, &walk->entry));
    return TN_OK;
}

/* The present row group's entry in a node's row index or Bloom filters. */
static tn_status group_entry(tn_orc_splitter *s, size_t node, tn_orc_stream_kind kind,
                             tn_bytes *entry) {
    const bool is_index = kind == TN_ORC_ROW_INDEX;
    entry_walk **slot = &(is_index ? s->indexes : s->blooms)[node];
    if (!*slot) {
        TN_NEW(*slot, s->arena, 1);
        TN_TRY(tn_orc_stream_init(&(*slot)->stream, s->arena, &s->input,
                                  is_index ? "row index" : "Bloom filter index",
                                  s->footer->nodes[node].path));
    }
    entry_walk *walk = *slot;
    if (walk->stripe != s->stripe->number) {
        tn_orc_stream_open(&walk->stream, s->stripe->parts[node].streams[kind]);
        walk->stripe = s->stripe->number;
        walk->taken = 0;
    }
    TN_TRY(advance(walk, s->row / s->footer->group_rows));
    *entry = walk->entry;
    return TN_OK;
}

/* The `index`th field with this `id`, or nothing. */
static tn_bytes nth_field(tn_bytes bytes, uint64_t id, size_t index) {
    bool is_bad = false;
    tn_proto message = {bytes, &is_bad}, found;
    for (size_t i = 0; i <= index; i++)
        if (!tn_proto_find(&message, id, &found))
            return (tn_bytes){0};
    return found.rest;
}

static uint64_t group_end(const tn_orc_splitter *s) {
    return tn_min(s->row + s->footer->group_rows, s->stripe->rows);
}

static bool is_utc(tn_bytes zone) {
    return tn_bytes_equal(zone, tn_bytes_of("UTC")) || tn_bytes_equal(zone, tn_bytes_of("GMT")) ||
           tn_bytes_equal(zone, tn_bytes_of("Etc/UTC"));
}

static tn_status zone_statistics(tn_zone *zone, const tn_column_path *path,
                                 tn_statistics *statistics) {
    tn_orc_splitter *s = TN_OWNER(zone, tn_orc_splitter, zone);
    const tn_orc_footer *footer = s->footer;
    const size_t node = node_at(footer, path);
    if (node == TN_NO_FIELD)
        return TN_OK;
    tn_orc_summary summary = {footer->nodes[node].statistics, footer->rows, false};
    if (s->level == STRIPE) {
        TN_TRY(advance(&s->stripe_statistics, s->next_stripe));
        summary.message = nth_field(s->stripe_statistics.entry, 1, node);
        summary.rows = footer->stripes[s->next_stripe].rows;
    } else if (s->level == ROW_GROUP) {
        TN_TRY(group_entry(s, node, TN_ORC_ROW_INDEX, &summary.message));
        summary = (tn_orc_summary){nth_field(summary.message, 2, 0), group_end(s) - s->row,
                                   is_utc(s->stripe->zone_name)};
    }
    tn_arena_reset(s->scratch);
    return tn_orc_statistics_read(footer, &footer->nodes[node], summary, s->scratch, statistics);
}

static tn_status zone_probe(tn_zone *zone, const tn_column_path *path, const tn_value *value,
                            bool *may_contain) {
    tn_orc_splitter *s = TN_OWNER(zone, tn_orc_splitter, zone);
    const size_t number = node_at(s->footer, path);
    if (s->level != ROW_GROUP || number == TN_NO_FIELD)
        return TN_OK;
    const tn_orc_node *node = &s->footer->nodes[number];
    const tn_orc_range *streams = s->stripe->parts[number].streams;
    const tn_orc_stream_kind kind =
        streams[TN_ORC_BLOOM_FILTER_UTF8].size ? TN_ORC_BLOOM_FILTER_UTF8 : TN_ORC_BLOOM_FILTER;
    tn_value exact;
    if (!streams[kind].size || !tn_orc_bloom_is_sound(s->footer, node, kind) ||
        !tn_value_in_type(value, node->type, &exact))
        return TN_OK;
    tn_bytes filter;
    TN_TRY(group_entry(s, number, kind, &filter));
    *may_contain = tn_orc_bloom_may_contain(filter, &exact);
    return TN_OK;
}

static tn_status test_zone(tn_orc_splitter *s, zone_level level, const tn_request *request,
                           bool *may_match) {
    s->level = level;
    return tn_zone_may_match(&s->zone, request->predicate, may_match);
}

static void release_splitter(void *splitter) {
    tn_orc_stripe_leave(((tn_orc_splitter *)splitter)->stripe);
}

tn_status tn_orc_splitter_new(tn_arena *arena, const tn_orc_footer *footer,
                              const tn_column_size *column_sizes, tn_orc_splitter **splitter) {
    TN_NEW(*splitter, arena, 1);
    tn_orc_splitter *s = *splitter;
    *s = (tn_orc_splitter){.zone = {.statistics = zone_statistics, .probe = zone_probe},
                           .arena = arena,
                           .scratch = tn_arena_child(arena),
                           .footer = footer,
                           .column_sizes = column_sizes};
    if (!s->scratch)
        return TN_FAILED;
    TN_NEW(s->indexes, arena, footer->node_count);
    TN_NEW(s->blooms, arena, footer->node_count);
    TN_TRY(tn_orc_input_for(&s->input, arena, footer));
    tn_orc_stream *statistics = &s->stripe_statistics.stream;
    TN_TRY(tn_orc_stream_init(statistics, arena, &s->input, "list of stripe statistics", NULL));
    tn_orc_stream_open(statistics, footer->stripe_statistics);
    return tn_arena_defer(arena, release_splitter, s);
}

static void leave_stripe(tn_orc_splitter *s, const tn_request *request) {
    request->skips->groups_skipped += !s->has_given_rows;
    s->rows_before += s->stripe->rows;
    tn_orc_stripe_leave(s->stripe);
    s->stripe = NULL;
}

/* Leaves `s->stripe` NULL if no other may match. */
static tn_status enter_stripe(tn_orc_splitter *s, const tn_request *request) {
    for (; s->next_stripe < s->footer->stripe_count; s->next_stripe++) {
        const tn_orc_stripe_extent *extent = &s->footer->stripes[s->next_stripe];
        if (extent->rows && tn_request_covers(request, extent->offset)) {
            bool may_match = s->file_may_match;
            s->input.stripe = 0;
            if (may_match)
                TN_TRY(test_zone(s, STRIPE, request, &may_match));
            if (may_match)
                break;
            request->skips->groups_skipped++;
            request->skips->rows_skipped += extent->rows;
        }
        s->rows_before += extent->rows;
    }
    if (s->next_stripe == s->footer->stripe_count)
        return TN_OK;
    TN_TRY(tn_orc_stripe_open(s->footer, s->next_stripe++, &s->input, &s->stripe));
    s->stripe->room = (tn_orc_dictionary_room){
        tn_min(request->memory / 4 * 3, s->arena->cx->memory / 4), request->temp_dir};
    s->row = 0;
    s->has_given_rows = false;
    return TN_OK;
}

/* Guided self-scheduling: splits shrink toward the file's end, so that threads finish together. */
static uint64_t rows_for_split(const tn_orc_splitter *s, const tn_request *request) {
    double bytes = 1, chunk_bytes = 0;
    for (const tn_scan_column *projected = request->projection;
         projected < request->projection + request->projected_count; projected++) {
        if (projected->kind == TN_SCAN_COLUMN) {
            bytes += (double)s->column_sizes[projected->column].bytes;
            chunk_bytes += (double)s->footer->block_size;
        }
    }
    const double rows = (double)s->footer->rows;
    const double rows_in_size = (double)request->split_size / fmax(bytes / rows, 8);
    const double sizes = s->input.coder ? CHUNKS_IN_A_SPLIT * chunk_bytes / USUAL_SPLIT_SIZE : 0;
    const double share =
        (rows - (double)(s->rows_before + s->row)) / 2 / (double)tn_max(request->threads, 1);
    const double least = fmax(sizes / 4, LEAST_SPLIT_SIZES) * rows_in_size;
    return (uint64_t)fmin(fmax(fmin(sizes * rows_in_size, share), least), rows);
}

/* Gives the next run of row groups that may match, which is empty if the stripe has no more. */
static tn_status take_groups(tn_orc_splitter *s, const tn_request *request, tn_orc_split *split) {
    split->first = split->end = s->row;
    if (!s->footer->group_rows || !s->footer->stripes[s->stripe->number - 1].index_size) {
        split->end = s->row = s->stripe->rows;
        return TN_OK;
    }
    const uint64_t wanted = tn_max(rows_for_split(s, request), 1);
    while (s->row < s->stripe->rows && split->end == s->row && s->row - split->first < wanted) {
        bool may_match;
        TN_TRY(tn_check(s->arena->cx));
        TN_TRY(test_zone(s, ROW_GROUP, request, &may_match));
        const uint64_t end = group_end(s);
        if (may_match) {
            split->end = end;
        } else {
            request->skips->rows_skipped += end - s->row;
            if (split->first == split->end)
                split->first = split->end = end;
        }
        s->row = end;
    }
    return TN_OK;
}

tn_status tn_orc_splitter_next(tn_orc_splitter *s, const tn_request *request, tn_orc_split *split) {
    *split = (tn_orc_split){0};
    if (!s->has_begun)
        TN_TRY(test_zone(s, WHOLE_FILE, request, &s->file_may_match));
    s->has_begun = true;
    while (!split->stripe) {
        if (!s->stripe)
            TN_TRY(enter_stripe(s, request));
        if (!s->stripe)
            break;
        TN_TRY(take_groups(s, request, split));
        if (split->first < split->end) {
            request->skips->groups_read += !s->has_given_rows;
            s->has_given_rows = true;
            s->stripe->users++;
            split->stripe = s->stripe;
            split->rows_before = s->rows_before;
        }
        if (s->row == s->stripe->rows)
            leave_stripe(s, request);
    }
    return TN_OK;
}
