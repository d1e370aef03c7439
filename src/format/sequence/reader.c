/* The chunker divides the file among threads and tasks. Its records are the file's entries:
 * records, blocks and markers. It guesses at a marker, and counts records as its lines. */
#include <inttypes.h>

#include "base/os.h"
#include "format/chunker.h"
#include "format/sequence/header.h"

typedef struct {
    tn_reader base;
    tn_source *source;
    const char *name;
    tn_sequence_header header;
    tn_framing framing;
    tn_chunker *chunker;
} sequence_reader;

typedef struct {
    uint64_t records;
    tn_bytes parts[TN_SEQUENCE_PARTS]; /* a record by itself has no sizes */
} entry;

typedef enum { WHOLE, CUT_SHORT, CORRUPT } outcome;

typedef struct {
    tn_cursor base;
    const sequence_reader *reader;
    const tn_request *request;
    tn_chunk chunk;
    bool is_loaded;
    tn_bytes rest;   /* of the chunk */
    uint64_t record; /* the number of the next */
    entry open;      /* what is left of it, decompressed */

    tn_coder *coder;
    tn_buffer plain[TN_SEQUENCE_PARTS];
    tn_arena *batch_arena;
    bool wants_keys, wants_values;
    tn_value *keys, *values, *origins;
    tn_batch batch;
} sequence_cursor;

static outcome take_block(tn_bytes *rest, entry *taken) {
    int64_t count;
    if (!tn_take_vlong(rest, &count))
        return CUT_SHORT;
    taken->records = (uint64_t)count;
    if (count < 0 || count > INT32_MAX)
        return CORRUPT;
    for (size_t i = 0; i < TN_SEQUENCE_PARTS; i++) {
        int64_t size;
        if (tn_take_vlong(&(tn_bytes){rest->data, rest->size}, &size) &&
            (size < 0 || size > INT32_MAX))
            return CORRUPT;
        if (!tn_take_sized(rest, &taken->parts[i]))
            return CUT_SHORT;
    }
    return WHOLE;
}

/* Unless the entry is whole, `rest` is left anywhere. */
static outcome take_entry(const tn_sequence_header *header, tn_bytes *rest, entry *taken) {
    const bool has_blocks = tn_sequence_has_blocks(header->style);
    int64_t size, key_size;
    taken->records = 0;
    if (!tn_take_big_endian(rest, 4, &size))
        return CUT_SHORT;
    if (size == -1) {
        if (rest->size < TN_SEQUENCE_MARKER_SIZE)
            return CUT_SHORT;
        if (memcmp(rest->data, header->sync + 4, TN_SEQUENCE_MARKER_SIZE) != 0)
            return CORRUPT;
        *rest = tn_bytes_after(*rest, TN_SEQUENCE_MARKER_SIZE);
        return has_blocks ? take_block(rest, taken) : WHOLE;
    }
    if (has_blocks || size < 0)
        return CORRUPT;
    if (!tn_take_big_endian(rest, 4, &key_size))
        return CUT_SHORT;
    if (key_size < 0 || key_size > size)
        return CORRUPT;
    if ((size_t)size > rest->size)
        return CUT_SHORT;
    taken->records = 1;
    taken->parts[TN_KEYS] = (tn_bytes){rest->data, (size_t)key_size};
    taken->parts[TN_VALUES] = (tn_bytes){rest->data + key_size, (size_t)(size - key_size)};
    *rest = tn_bytes_after(*rest, (size_t)size);
    return WHOLE;
}

static size_t guess(const tn_framing *framing, tn_bytes text) {
    const char *sync = TN_OWNER(framing, sequence_reader, framing)->header.sync;
    const char *found = memmem(text.data, text.size, sync, TN_SEQUENCE_SYNC_SIZE);
    return found ? (size_t)(found - text.data) : text.size;
}

/* Corrupt bytes count as whole entries, so that a cursor gets them and says what is wrong. */
static tn_frame frame(const tn_framing *framing, tn_bytes text) {
    const tn_sequence_header *header = &TN_OWNER(framing, sequence_reader, framing)->header;
    tn_frame whole = {0};
    entry taken;
    outcome last;
    for (tn_bytes rest = text; (last = take_entry(header, &rest, &taken)) == WHOLE;)
        whole = (tn_frame){text.size - rest.size, whole.lines + taken.records};
    whole.size = last == CORRUPT ? text.size : whole.size;
    return whole;
}

static tn_status refuse(sequence_cursor *self, const char *problem) {
    TN_TRY(tn_chunk_await_earlier(&self->chunk));
    return tn_fail(self->batch_arena->cx, "%s, record %" PRIu64 ": the SequenceFile %s",
                   self->reader->name, self->record, problem);
}

/* Replaces a part with its plain bytes, which last until the next of its kind. */
static tn_status expand(sequence_cursor *self, size_t part) {
    tn_buffer *plain = &self->plain[part];
    tn_bytes *stored = &self->open.parts[part];
    const size_t limit = 2 * tn_record_limit(plain->cx);
    for (size_t room = tn_max(plain->capacity, tn_min(4 * stored->size + TN_KIB, limit));;) {
        size_t size = room;
        if (room > plain->capacity)
            TN_TRY(tn_buffer_renew(plain, room));
        const tn_decoded result = tn_block_decompress(self->coder, *stored, plain->data, &size);
        TN_TRY(tn_check(plain->cx));
        if (result == TN_DECODED_MEMBER) {
            *stored = (tn_bytes){plain->data, size};
            return TN_OK;
        }
        if (result != TN_DECODED_NEEDS_ROOM && result != TN_DECODED_NO_MEMORY)
            return refuse(self, "is corrupt: its data cannot be decompressed");
        if (room >= limit || result == TN_DECODED_NO_MEMORY)
            return refuse(self, "has a block that is corrupt or too large; raise --memory");
        room = tn_min(tn_max(2 * room, size), limit);
    }
}

static tn_status open_entry(sequence_cursor *self) {
    const tn_sequence_header *header = &self->reader->header;
    const outcome result = take_entry(header, &self->rest, &self->open);
    if (result != WHOLE)
        return refuse(self, result == CORRUPT ? "is corrupt: a size or a sync marker is wrong"
                                              : "is cut short");
    if (!self->open.records || header->style.compression == TN_UNCOMPRESSED)
        return TN_OK;
    if (header->style.compresses_records)
        return self->wants_values ? expand(self, TN_VALUES) : TN_OK;
    /* The keys' sizes bound the count, even if no column is wanted. */
    for (size_t part = 0; part < TN_SEQUENCE_PARTS; part++)
        if (part == TN_KEY_SIZES || (part == TN_KEYS ? self->wants_keys : self->wants_values))
            TN_TRY(expand(self, part));
    return self->open.records <= self->open.parts[TN_KEY_SIZES].size
               ? TN_OK
               : refuse(self, "is corrupt: a block has too few keys");
}

/* `part` is the keys or the values, and their sizes come just before. */
static bool take_writable(sequence_cursor *self, size_t part, tn_writable writable,
                          tn_value *value) {
    tn_bytes *all = &self->open.parts[part], *sizes = all - 1;
    int64_t size = (int64_t)all->size;
    const bool has_blocks = tn_sequence_has_blocks(self->reader->header.style);
    if ((has_blocks && !tn_take_vlong(sizes, &size)) || (uint64_t)size > all->size ||
        !tn_writable_decode(writable, (tn_bytes){all->data, (size_t)size}, value))
        return false;
    *all = tn_bytes_after(*all, (size_t)size);
    return self->open.records > 1 || !(all->size || (has_blocks && sizes->size));
}

static tn_status take_record(sequence_cursor *self, size_t row) {
    const tn_sequence_style style = self->reader->header.style;
    if ((self->wants_keys && !take_writable(self, TN_KEYS, style.key, &self->keys[row])) ||
        (self->wants_values && !take_writable(self, TN_VALUES, style.value, &self->values[row])))
        return refuse(self, "is corrupt: a key or a value is not of its class");
    self->origins[row] = tn_value_of_integer(self->request->origin + (int64_t)self->record++);
    self->open.records--;
    return style.compresses_records ? tn_value_keep(&self->values[row], self->batch_arena) : TN_OK;
}

static tn_status next(tn_cursor *base, const tn_batch **batch) {
    sequence_cursor *self = TN_OWNER(base, sequence_cursor, base);
    const bool has_blocks = tn_sequence_has_blocks(self->reader->header.style);
    tn_arena_reset(self->batch_arena);
    if (!self->is_loaded) {
        TN_TRY(tn_chunk_load(&self->chunk));
        self->is_loaded = true;
        self->rest = self->chunk.text;
        self->record = self->chunk.first_line;
    }
    size_t rows = 0;
    while (rows < self->request->batch_rows && self->batch_arena->held < TN_PIECE_SIZE) {
        if (self->open.records)
            TN_TRY(take_record(self, rows++));
        else if (self->rest.size && !(has_blocks && rows))
            TN_TRY(open_entry(self));
        else
            break;
    }
    self->batch.rows = rows;
    *batch = rows ? &self->batch : NULL;
    if (!rows)
        tn_chunk_finish(&self->chunk);
    return TN_OK;
}

static tn_status claim(tn_cursor *base, bool *found) {
    sequence_cursor *self = TN_OWNER(base, sequence_cursor, base);
    self->is_loaded = false;
    return tn_chunk_claim(&self->chunk, self->request->split_size, found);
}

static tn_status open_cursor(tn_reader *base, tn_arena *arena, const tn_request *request,
                             tn_cursor **opened) {
    const sequence_reader *reader = TN_OWNER(base, sequence_reader, base);
    sequence_cursor *self;
    TN_NEW(self, arena, 1);
    *self = (sequence_cursor){.base = {.claim = claim, .next = next},
                              .reader = reader,
                              .request = request,
                              .batch_arena = tn_arena_child(arena)};
    if (!self->batch_arena)
        return TN_FAILED;
    TN_NEW(self->keys, arena, request->batch_rows);
    TN_NEW(self->values, arena, request->batch_rows);
    TN_NEW(self->origins, arena, request->batch_rows);
    TN_TRY(tn_batch_init(&self->batch, arena, request->projected_count, 0));
    for (size_t p = 0; p < request->projected_count; p++) {
        const tn_scan_column *projected = &request->projection[p];
        tn_value *cells = self->batch.columns[p].cells =
            projected->kind == TN_SCAN_ORIGIN             ? self->origins
            : projected->column + 1 == base->schema.count ? self->values
                                                          : self->keys;
        self->wants_keys |= cells == self->keys;
        self->wants_values |= cells == self->values;
    }
    for (size_t part = 0; part < TN_SEQUENCE_PARTS; part++)
        TN_TRY(tn_buffer_init_in(&self->plain[part], arena));
    TN_TRY(tn_coder_new(arena, reader->header.style.compression, &self->coder));
    *opened = &self->base;
    return tn_chunk_init(&self->chunk, arena, reader->chunker);
}

static tn_status add_column(sequence_reader *reader, tn_arena *arena, const char *name,
                            tn_writable writable, const char *java_class) {
    if (writable == TN_OTHER_WRITABLE)
        return tn_fail(arena->cx,
                       "%s is a SequenceFile whose %ss are of the Java class %s; tenon reads only "
                       "Hadoop's scalar Writables, so pipe it in from `hadoop fs -text`",
                       reader->name, name, tn_show_bare(tn_bytes_of(java_class)).text);
    return tn_schema_add(&reader->base.schema, arena,
                         (tn_column){.name = name, .type = tn_writable_type(writable)});
}

static tn_status open_reader(tn_arena *arena, tn_source *source, bool has_keys,
                             tn_reader **opened) {
    sequence_reader *reader;
    TN_NEW(reader, arena, 1);
    *reader = (sequence_reader){.base.open_cursor = open_cursor,
                                .source = source,
                                .name = tn_source_name(source),
                                .framing = {guess, frame, "a corrupt SequenceFile"}};
    const tn_sequence_header *header = &reader->header;
    TN_TRY(tn_sequence_header_read(arena, source, &reader->header));
    const tn_sequence_style style = header->style;
    if (has_keys)
        TN_TRY(add_column(reader, arena, "key", style.key, header->key_class));
    else if (style.value != TN_TEXT_WRITABLE && style.value != TN_BYTES_WRITABLE)
        return tn_fail(arena->cx, "%s holds values of the class %s, but a table's rows are Text",
                       reader->name, tn_show_bare(tn_bytes_of(header->value_class)).text);
    TN_TRY(add_column(reader, arena, "value", style.value, header->value_class));
    TN_TRY(tn_chunker_new(arena, source, &reader->framing, 1, &reader->chunker));
    reader->base.cutter = tn_chunker_cutter(reader->chunker, tn_source_position(source));
    reader->base.description =
        tn_arena_printf(arena, "SequenceFile, codec %s%s", tn_codec_get(style.compression)->name,
                        tn_sequence_has_blocks(style) ? ", by block"
                        : style.compresses_records    ? ", by record"
                                                      : "");
    *opened = &reader->base;
    return tn_check(arena->cx);
}

tn_status tn_sequence_reader_open(tn_arena *arena, tn_source *source,
                                  const tn_read_options *options, tn_reader **reader) {
    (void)options;
    return open_reader(arena, source, true, reader);
}

tn_status tn_sequence_rows_open(tn_arena *arena, tn_source *source, const tn_read_options *options,
                                tn_reader **reader) {
    (void)options;
    return open_reader(arena, source, false, reader);
}

/* Moves `*offset` on to a sync marker, or to the end. */
static tn_status find_sync(const sequence_reader *reader, uint64_t *offset, tn_buffer *text) {
    const size_t step = 64 * TN_KIB;
    for (*offset = tn_max(*offset, tn_source_position(reader->source));; *offset += step) {
        text->size = 0;
        TN_TRY(tn_source_append_at(reader->source, *offset, step + TN_SEQUENCE_SYNC_SIZE, text));
        const size_t at = guess(&reader->framing, tn_buffer_view(text));
        if (at < text->size || text->size <= step) {
            *offset += at;
            return TN_OK;
        }
    }
}

tn_status tn_sequence_reader_narrow(tn_reader *base, uint64_t start, uint64_t end,
                                    tn_buffer *scratch) {
    const sequence_reader *reader = TN_OWNER(base, sequence_reader, base);
    if (!base->cutter || end > tn_source_size(reader->source))
        return tn_fail_changed(scratch->cx, reader->name);
    if (start)
        TN_TRY(find_sync(reader, &start, scratch));
    TN_TRY(find_sync(reader, &end, scratch));
    tn_source_narrow(reader->source, start ? start : tn_source_position(reader->source), end);
    return TN_OK;
}
