/* Packs rows into the pages of their partitions. */
#include "base/assert.h"
#include "base/text.h"
#include "engine/shuffle/lane.h"

/* The end of a bucket is fetched this many rows before it is written to. */
enum { LOOKAHEAD = 8 };

/* Typed rows are written a column at a time, in runs that stay in the nearest cache. */
enum { RUN_ROWS = 256 };

static size_t partition_for(const tn_shuffle *shuffle, uint64_t hash, bool has_key) {
    if (TN_UNLIKELY(!has_key))
        return shuffle->partitions - 1;
    if (TN_UNLIKELY(shuffle->def.level))
        hash = tn_hash_again(hash, shuffle->def.level);
    return tn_partition_of(hash, shuffle->fan_out);
}

/* A spilling lane has open pages for only one tag. */
static tn_status enter_lane(tn_shuffle *shuffle, size_t number, size_t tag, tn_lane **lane) {
    *lane = &shuffle->lanes[number];
    if ((*lane)->tag != tag && (*lane)->is_spilling)
        TN_TRY(tn_lane_evict(*lane, (*lane)->resident));
    (*lane)->tag = tag;
    return TN_OK;
}

static inline bool has_room(const tn_shuffle_bucket *bucket, size_t size) {
    return size <= (uintptr_t)bucket->end - (uintptr_t)bucket->next;
}

static inline tn_row *take_room(tn_shuffle_bucket *bucket, size_t size) {
    tn_row *row = (tn_row *)bucket->next;
    bucket->next += size;
    bucket->rows++;
    bucket->bytes += size;
    return row;
}

/* Where the rows of a batch go. */
typedef struct {
    uint64_t hashes[TN_MOST_BATCH_ROWS], sizes[TN_MOST_BATCH_ROWS];
    uint32_t key_codes[TN_MOST_BATCH_ROWS];
    tn_shuffle_bucket *buckets[TN_MOST_BATCH_ROWS + LOOKAHEAD];
} placement;

TN_ALWAYS_INLINE void place_keys(size_t parts, const tn_shuffle *shuffle, const tn_value *keys,
                                 size_t rows, tn_shuffle_bucket *buckets, placement *restrict to) {
    const size_t fan_out = shuffle->fan_out;
    tn_shuffle_bucket *const keyless = &buckets[shuffle->partitions - 1];
    for (size_t i = 0; i < rows; i++) {
        const bool has_key = keys[i].kind != TN_NULL;
        to->sizes[i] = sizeof(tn_row) + tn_key_bytes(&keys[i]).size;
        to->key_codes[i] = tn_key_code(&keys[i]);
        to->hashes[i] = has_key ? tn_loose_hash(parts, &keys[i], 0) : 0;
        to->buckets[i] = has_key ? &buckets[tn_partition_of(to->hashes[i], fan_out)] : keyless;
    }
}

static void place_words(const tn_shuffle *shuffle, const tn_vector *keys, const tn_batch *batch,
                        tn_shuffle_bucket *buckets, placement *restrict to) {
    const size_t fan_out = shuffle->fan_out, rows = batch->rows;
    const uint32_t tag = tn_type_tag(keys->type);
    const bool keeps_runs = shuffle->def.loose_parts; /* as in tn_loose_hash */
    for (size_t i = 0; i < rows; i++) {
        const int64_t word = keys->integers[tn_selected(batch->selection, i)];
        to->key_codes[i] = tn_native_key_code(tag, word);
        to->sizes[i] = sizeof(tn_row) + tn_key_code_size(to->key_codes[i]);
        to->hashes[i] = tn_native_hash(tag, word, 0, keeps_runs);
        to->buckets[i] = &buckets[tn_partition_of(to->hashes[i], fan_out)];
    }
    for (size_t i = 0; keys->validity && i < rows; i++) {
        if (tn_bit(keys->validity, tn_selected(batch->selection, i)))
            continue;
        to->sizes[i] = sizeof(tn_row);
        to->key_codes[i] = TN_KEYLESS;
        to->hashes[i] = 0;
        to->buckets[i] = &buckets[shuffle->partitions - 1];
    }
}

static inline void put_header(tn_row *row, const placement *places, size_t index) {
    row->hash = places->hashes[index];
    row->size = (uint32_t)tn_round_up(places->sizes[index], 8);
    row->key_code = places->key_codes[index];
}

static tn_status turn_page(tn_lane *lane, tn_shuffle_bucket *bucket, size_t size) {
    if (size >= TN_KEYLESS)
        return tn_fail(lane->shuffle->run->cx, "a row of %s is over the limit of 2 GB",
                       tn_show_size(size).text);
    return tn_lane_turn_page(lane, bucket, size);
}

static inline void pack_cells(tn_row *row, const placement *places, const tn_value *key,
                              const tn_vector *columns, size_t width, size_t index) {
    put_header(row, places, index);
    char *out = row->bytes;
    if (tn_key_is_native(key)) {
        memcpy(out, &key->integer, sizeof key->integer);
        out += tn_key_code_size(places->key_codes[index]);
    } else {
        out = tn_copy_padded(out, key->data, key->size);
    }
    for (size_t c = 0; c < width; c++)
        out = tn_value_pack(out, &columns[c].cells[index]);
}

/* Cells take a branch for each value either way, so they are written a row at a time. */
static tn_status add_cells(tn_lane *lane, const tn_batch *batch, const tn_value *keys,
                           placement *places) {
    const size_t rows = batch->rows, width = batch->width - 1;
    const tn_vector *columns = batch->columns;
    for (size_t c = 0; c < width; c++) {
        const tn_value *cells = columns[c].cells;
        for (size_t i = 0; i < rows; i++)
            places->sizes[i] += tn_value_packed_size(&cells[i]);
    }
    for (size_t i = 0; i < rows; i++) {
        tn_prefetch_for_writing(places->buckets[i + LOOKAHEAD]->next);
        tn_shuffle_bucket *bucket = places->buckets[i];
        const size_t size = tn_round_up(places->sizes[i], 8);
        const bool needs_page = !has_room(bucket, size);
        if (TN_UNLIKELY(needs_page))
            TN_TRY(turn_page(lane, bucket, size));
        pack_cells(take_room(bucket, size), places, &keys[i], columns, width, i);
        if (TN_UNLIKELY(needs_page))
            TN_TRY(tn_lane_end_row(lane, bucket));
    }
    return TN_OK;
}

/* Writes the rows from `first` on while their buckets have room, and returns their count. The
 * encoder of the key follows the others. */
static size_t add_run(const tn_column_encoder *encoders, size_t width, const placement *places,
                      size_t first, size_t most) {
    tn_row *rows[RUN_ROWS];
    char *cursors[RUN_ROWS];
    size_t count = 0;
    for (; count < most; count++) {
        tn_shuffle_bucket *bucket = places->buckets[first + count];
        const size_t size = tn_round_up(places->sizes[first + count], 8);
        if (TN_UNLIKELY(!has_room(bucket, size)))
            break;
        rows[count] = take_room(bucket, size);
        cursors[count] = rows[count]->bytes;
        __builtin_prefetch(bucket->next + 32, 1);
    }
    tn_key_column_encode(&encoders[width], places->key_codes, first, count, cursors);
    for (size_t c = 0; c < width; c++)
        tn_column_encode(&encoders[c], first, count, cursors);
    for (size_t i = 0; i < count; i++)
        put_header(rows[i], places, first + i);
    return count;
}

static tn_status add_vectors(tn_lane *lane, const tn_batch *batch, tn_column_encoder key,
                             placement *places) {
    const size_t rows = batch->rows, width = batch->width - 1;
    const tn_shuffle *shuffle = lane->shuffle;
    tn_column_encoder *encoders;
    TN_NEW(encoders, lane->scratch, width + 1);
    encoders[width] = key;
    for (size_t c = 0; c < width; c++) {
        tn_column_type *type = &shuffle->types[lane->tag * shuffle->def.width + c];
        tn_vector column = batch->columns[c];
        const tn_index *selection = batch->selection;
        bool has_codes = false;
        if (tn_column_type_note(type, &column))
            TN_TRY(tn_dictionary_pool_encode(shuffle->dictionaries, &type->dictionary,
                                             (size_t)(lane - shuffle->lanes), &column, selection,
                                             rows, lane->scratch, &has_codes));
        TN_TRY(tn_column_encoder_init(&encoders[c], &column, has_codes ? NULL : selection, rows,
                                      lane->scratch, places->sizes));
        if (has_codes)
            encoders[c].tag = TN_PACKED_CODE;
    }
    for (size_t i = 0; i < rows;) {
        tn_shuffle_bucket *bucket = places->buckets[i];
        const size_t size = tn_round_up(places->sizes[i], 8);
        if (has_room(bucket, size)) {
            i += add_run(encoders, width, places, i, tn_min(rows - i, RUN_ROWS));
        } else {
            TN_TRY(turn_page(lane, bucket, size));
            i += add_run(encoders, width, places, i, 1);
            TN_TRY(tn_lane_end_row(lane, bucket));
        }
    }
    return TN_OK;
}

static bool is_all_variant(const tn_batch *batch) {
    for (size_t c = 0; c < batch->width; c++)
        if (batch->columns[c].encoding != TN_VARIANT)
            return false;
    return !batch->selection;
}

tn_status tn_shuffle_add(tn_shuffle *shuffle, size_t number, size_t tag, const tn_batch *batch) {
    TN_ASSERT(!shuffle->def.level); /* a split takes rows that are packed already */
    TN_ASSERT(batch->width <= shuffle->def.width + 1);
    tn_lane *lane;
    TN_TRY(enter_lane(shuffle, number, tag, &lane));
    tn_shuffle_bucket *const buckets = tn_lane_bucket(lane, tag, 0);
    const tn_vector *keys = &batch->columns[batch->width - 1];

    placement places;
    tn_value room[TN_MOST_BATCH_ROWS];
    tn_column_encoder key = {0};
    if (tn_keys_are_words(keys)) {
        key = (tn_column_encoder){
            .words = keys->data, .rows = batch->selection, .validity = keys->validity};
        place_words(shuffle, keys, batch, buckets, &places);
    } else {
        key.cells = tn_key_cells(keys, batch->selection, batch->rows, room);
        TN_FOR_KEY_PARTS(place_keys, shuffle->def.loose_parts, shuffle, key.cells, batch->rows,
                         buckets, &places);
    }
    for (size_t i = batch->rows; i < batch->rows + LOOKAHEAD; i++)
        places.buckets[i] = buckets;
    if (is_all_variant(batch))
        return add_cells(lane, batch, key.cells, &places);
    const tn_status status = add_vectors(lane, batch, key, &places);
    tn_arena_reset(lane->scratch);
    return status;
}

tn_status tn_shuffle_add_rows(tn_shuffle *shuffle, size_t number, size_t tag, tn_rows rows) {
    tn_lane *lane;
    TN_TRY(enter_lane(shuffle, number, tag, &lane));
    for (const tn_row *row = rows.first; row < rows.end; row = tn_row_after(row)) {
        size_t partition = partition_for(shuffle, row->hash, row->key_code != TN_KEYLESS);
        tn_shuffle_bucket *bucket = tn_lane_bucket(lane, tag, partition);
        bool needs_page = !has_room(bucket, row->size);
        if (needs_page)
            TN_TRY(tn_lane_turn_page(lane, bucket, row->size));
        memcpy(take_room(bucket, row->size), row, row->size);
        if (needs_page)
            TN_TRY(tn_lane_end_row(lane, bucket));
    }
    return TN_OK;
}

static tn_status push(tn_local_state *local, const tn_batch *batch) {
    tn_shuffle_local *self = TN_OWNER(local, tn_shuffle_local, local);
    return tn_shuffle_add(self->shuffle, self->lane, self->tag, batch);
}

tn_shuffle_local tn_shuffle_local_for(tn_shuffle *shuffle, size_t lane, size_t tag) {
    return (tn_shuffle_local){{.push = push, .form = TN_ANY_FORM}, shuffle, lane, tag};
}

typedef struct {
    tn_stage stage;
    tn_shuffle *shuffle;
    size_t tag;
} shuffle_stage;

static tn_status open_local(tn_stage *stage, tn_worker *worker, tn_local_state **local) {
    const shuffle_stage *def = TN_OWNER(stage, shuffle_stage, stage);
    tn_shuffle_local *self;
    TN_NEW(self, &worker->arena, 1);
    *self = tn_shuffle_local_for(def->shuffle, worker->index, def->tag);
    *local = &self->local;
    return TN_OK;
}

tn_status tn_shuffle_pipeline(tn_shuffle *shuffle, tn_arena *arena, size_t tag,
                              const tn_pipeline **pipeline) {
    shuffle_stage *self;
    TN_NEW(self, arena, 1);
    *self = (shuffle_stage){{.open = open_local}, shuffle, tag};
    *pipeline = NULL;
    return tn_pipeline_prepend(pipeline, arena, &self->stage);
}
