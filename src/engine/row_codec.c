#include "engine/row_codec.h"

#include "base/gather.h"
#include "base/vectorized.h"

static bool has_words(const tn_vector *vector) {
    return (tn_vector_is_flat(vector, TN_LAYOUT_INTEGER) && !vector->is_wide) ||
           tn_vector_is_flat(vector, TN_LAYOUT_REAL);
}

bool tn_column_type_note(tn_column_type *type, const tn_vector *column) {
    const tn_vector *values = column->encoding == TN_DICTIONARY ? column->entries : column;
    if (!has_words(values) && !tn_vector_is_flat(values, TN_LAYOUT_VIEW))
        return false;
    const uint32_t precision =
        values->type.kind == TN_DECIMAL ? (uint32_t)values->type.precision : 0;
    const uint32_t own = values->type.kind | (uint32_t)values->type.scale << 8 | precision << 16;
    uint32_t noted = atomic_load_explicit(&type->noted, memory_order_relaxed);
    return (!noted && atomic_compare_exchange_strong(&type->noted, &noted, own)) || noted == own;
}

static tn_type type_of(uint32_t noted) {
    return (tn_type){
        .kind = (uint8_t)noted, .scale = (uint8_t)(noted >> 8), .precision = (int)(noted >> 16)};
}

static inline int64_t word_at(const char *words, size_t row) {
    return (int64_t)tn_load64(words + 8 * row);
}

static void measure_words(tn_column_encoder *self, size_t count, uint64_t *restrict sizes) {
    int64_t magnitudes = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t word = word_at(self->words, tn_selected(self->rows, i));
        magnitudes |= word ^ word >> 63;
    }
    self->width = tn_word_width(magnitudes);
    const size_t size = tn_packed_head_size((uint8_t)self->tag) + self->width;
    if (!self->validity)
        for (size_t i = 0; i < count; i++)
            sizes[i] += size;
    else
        for (size_t i = 0; i < count; i++)
            sizes[i] += tn_bit(self->validity, tn_selected(self->rows, i)) ? size : 1;
}

/* Returns whether all the cells are short and have bytes. If not, it adds the sizes of those that
 * are. */
static TN_VECTORIZED bool measure_short_texts(const tn_value *restrict cells, size_t count,
                                              uint64_t *restrict sizes) {
    uint64_t are_short = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        const uint64_t form = tn_load64(&cells[i].size);
        const uint64_t is_short =
            -(uint64_t)(((form & 0xffff0000ffffffff) < TN_PACKED_LONG) & ((form >> 32) >= TN_TEXT));
        sizes[i] += (2 + (uint8_t)form) & is_short;
        are_short &= is_short;
    }
    return are_short;
}

static void measure_cells(const tn_value *cells, const tn_index *selection, size_t count,
                          uint64_t *sizes) {
    const bool tries_texts = count && !selection && tn_kind_has_bytes(cells->kind);
    if (tries_texts && measure_short_texts(cells, count, sizes))
        return;
    for (size_t i = 0; i < count; i++) {
        const tn_value *cell = &cells[tn_selected(selection, i)];
        if (!tries_texts || !tn_kind_has_bytes(cell->kind) || tn_value_packs_long(cell))
            sizes[i] += tn_value_packed_size(cell);
    }
}

tn_status tn_column_encoder_init(tn_column_encoder *self, const tn_vector *column,
                                 const tn_index *selection, size_t count, tn_arena *arena,
                                 uint64_t *sizes) {
    tn_vector own = *column;
    if (own.encoding == TN_DICTIONARY &&
        (has_words(own.entries) || (tn_vector_has_cells(own.entries) && !own.validity))) {
        TN_TRY(tn_vector_gather(&own, selection, count, arena, &own));
        selection = own.validity ? NULL : own.indices;
        if (own.validity)
            TN_TRY(tn_vector_flatten(&own, own.entries->type, arena, &own));
        else
            own = *own.entries;
    }
    *self = (tn_column_encoder){.rows = selection};
    if (has_words(&own)) {
        self->words = own.data;
        self->validity = own.validity;
        self->tag = tn_type_tag(own.type);
        measure_words(self, count, sizes);
        return TN_OK;
    }
    if (own.encoding == TN_CONSTANT && own.constant.kind != TN_NULL &&
        !tn_kind_has_bytes(own.constant.kind)) {
        static const tn_index first_only[TN_MOST_BATCH_ROWS];
        *self = (tn_column_encoder){.rows = first_only, .tag = tn_scalar_tag(&own.constant)};
        self->words = tn_arena_copy(arena, tn_bytes_at(&own.constant.integer, 8));
        if (self->words)
            measure_words(self, count, sizes);
        return self->words ? TN_OK : TN_FAILED;
    }
    if (tn_vector_has_cells(&own)) {
        self->cells = own.cells;
    } else {
        TN_TRY(tn_vector_cells(&own, selection, count, arena, &self->cells));
        self->rows = selection = NULL;
    }
    measure_cells(self->cells, selection, count, sizes);
    return TN_OK;
}

/* As tn_copy_padded, but it writes at most 16 bytes past the end. */
static inline char *copy_closely(char *to, const char *from, size_t size) {
    if (TN_UNLIKELY(size > 32))
        return mempcpy(to, from, size);
    const size_t second = tn_max(size, 16) - 16;
    char __attribute__((vector_size(16))) a, b;
    memcpy(&a, from, 16), memcpy(&b, from + second, 16);
    memcpy(to, &a, 16), memcpy(to + second, &b, 16);
    return to + size;
}

static void encode_cells(tn_column_encoder self, size_t first, size_t count, char **cursors) {
    for (size_t i = 0; i < count; i++) {
        const tn_value *value = &self.cells[tn_selected(self.rows, first + i)];
        char *out = cursors[i];
        if (!tn_kind_has_bytes(value->kind) || TN_UNLIKELY(tn_value_packs_long(value))) {
            cursors[i] = tn_value_pack(out, value);
            continue;
        }
        const tn_value text = *value;
        out[0] = (char)text.kind;
        out[1] = (char)text.size;
        cursors[i] = copy_closely(out + 2, text.data, text.size);
    }
}

void tn_column_encode(const tn_column_encoder *encoder, size_t first, size_t count,
                      char **cursors) {
    const tn_column_encoder self = *encoder;
    if (self.cells) {
        encode_cells(self, first, count, cursors);
        return;
    }
    const uint16_t head = tn_packed_head(self.tag, self.width);
    const size_t head_size = tn_packed_head_size((uint8_t)self.tag), size = head_size + self.width;
    for (size_t i = 0; i < count; i++) {
        const size_t row = tn_selected(self.rows, first + i);
        const int64_t word = word_at(self.words, row);
        const bool is_valid = tn_is_valid(self.validity, row);
        char *out = cursors[i];
        memcpy(out, &(uint16_t){is_valid ? head : TN_NULL}, sizeof head);
        memcpy(out + head_size, &word, sizeof word);
        cursors[i] = out + (is_valid ? size : 1);
    }
}

void tn_key_column_encode(const tn_column_encoder *encoder, const uint32_t *codes, size_t first,
                          size_t count, char **cursors) {
    const tn_column_encoder self = *encoder;
    for (size_t i = 0; !self.cells && i < count; i++) {
        const size_t row = tn_selected(self.rows, first + i);
        char *out = cursors[i];
        memcpy(out, self.words + 8 * row, 8);
        cursors[i] = out + tn_key_code_size(codes[first + i]);
    }
    for (size_t i = 0; self.cells && i < count; i++) {
        const tn_bytes key = tn_key_bytes(&self.cells[tn_selected(self.rows, first + i)]);
        cursors[i] = copy_closely(cursors[i], key.data, key.size);
    }
}

tn_status tn_row_decoder_init(tn_row_decoder *self, tn_arena *arena, size_t most_width,
                              size_t capacity) {
    *self = (tn_row_decoder){.capacity = capacity};
    TN_NEW(self->arrays, arena, most_width + 1);
    for (size_t c = 0; c <= most_width; c++)
        if (!(self->arrays[c] = tn_arena_alloc(arena, capacity * sizeof(tn_value))))
            return TN_FAILED;
    TN_NEW(self->validity, arena, (most_width + 1) * tn_bitmap_words(capacity));
    TN_NEW(self->nulls, arena, most_width + 1);
    return TN_OK;
}

static void mark_null(tn_vector *column, uint64_t *room, size_t row) {
    if (!column->validity)
        column->validity = memset(room, UINT8_MAX, tn_bitmap_words(column->count) * sizeof *room);
    tn_bit_clear(room, row);
}

/* Returns how many values it decoded before one of another kind or scale, such as a fault. */
TN_ALWAYS_INLINE size_t decode_words(size_t head_size, const char **cursors, size_t count,
                                     uint64_t *validity, tn_vector *column) {
    const uint32_t tag = tn_type_tag(column->type), mask = head_size == 2 ? 0xff1f : 0x1f;
    int64_t *words = column->integers;
    for (size_t i = 0; i < count; i++) {
        const char *in = cursors[i];
        uint16_t head;
        memcpy(&head, in, sizeof head);
        if (TN_UNLIKELY((head & mask) != tag)) {
            if ((uint8_t)head != TN_NULL)
                return i;
            mark_null(column, validity, i);
            words[i] = 0;
            cursors[i] = in + 1;
            continue;
        }
        /* The load ends where the word does, so that it touches no cache line after the row. */
        const size_t width = tn_packed_width((uint8_t)head);
        in += head_size + width;
        words[i] = (int64_t)tn_load64(in - 8) >> (64 - 8 * width);
        cursors[i] = in;
    }
    return count;
}

/* Each cell is twice as large as the word that it replaces, so this works from the end. */
static void widen_to_cells(tn_vector *column, size_t count) {
    const uint32_t tag = tn_type_tag(column->type);
    while (count--) {
        const tn_value cell = tn_is_valid(column->validity, count)
                                  ? tn_scalar_of(tag, word_at(column->data, count))
                                  : (tn_value){0};
        memcpy(&column->cells[count], &cell, sizeof cell);
    }
}

/* Gives a dictionary vector if all the values are codes or NULL. Otherwise it returns how many of
 * the first were, and leaves those as cells. */
static size_t decode_codes(const tn_shared_dictionary *dictionary, const char **cursors,
                           size_t count, uint64_t *validity, tn_vector *column) {
    tn_value *const cells = column->cells;
    tn_vector codes = {.type.kind = (tn_kind)TN_PACKED_CODE, .count = count, .cells = cells};
    const size_t done = decode_words(1, cursors, count, validity, &codes);
    if (done == count) {
        tn_index *indices = (tn_index *)(codes.integers + count);
        for (size_t i = 0; i < count; i++)
            indices[i] = (tn_index)codes.integers[i];
        *column = tn_vector_dictionary(&dictionary->entries, dictionary->identity, indices, count);
    }
    for (size_t i = done; done < count && i--;) {
        const tn_value cell = tn_is_valid(codes.validity, i)
                                  ? dictionary->entries.cells[word_at(codes.data, i)]
                                  : (tn_value){0};
        memcpy(&cells[i], &cell, sizeof cell);
    }
    column->validity = codes.validity;
    return done;
}

static void decode_column(const tn_column_type *type, const char **cursors, size_t count,
                          tn_value *array, uint64_t *validity, tn_vector *column) {
    const uint32_t noted = atomic_load_explicit(&type->noted, memory_order_relaxed);
    *column =
        (tn_vector){.type = type_of(noted), .encoding = TN_FLAT, .count = count, .cells = array};
    const tn_kind kind = column->type.kind;
    size_t done = 0;
    const tn_shared_dictionary *dictionary = type->dictionary;
    if (dictionary && dictionary->entries.count &&
        (done = decode_codes(dictionary, cursors, count, validity, column)) == count)
        return;
    if (has_words(column)) {
        done = tn_packed_head_size((uint8_t)tn_type_tag(column->type)) == 2
                   ? decode_words(2, cursors, count, validity, column)
                   : decode_words(1, cursors, count, validity, column);
        if (done == count)
            return;
        widen_to_cells(column, done);
    }
    bool is_flat = tn_kind_has_bytes(kind);
    for (size_t i = done; i < count; i++) {
        const uint8_t head = (uint8_t)*cursors[i];
        const bool is_usual = head == kind;
        if (!is_usual && dictionary && head % (1 << TN_PACKED_KIND_BITS) == TN_PACKED_CODE) {
            const size_t width = tn_packed_width(head);
            array[i] = dictionary->entries.cells[tn_word_load(cursors[i] + 1, width)];
            cursors[i] += 1 + width;
            continue;
        }
        cursors[i] = tn_value_unpack(cursors[i], &array[i]);
        if (is_flat && TN_UNLIKELY(!is_usual) && (is_flat = array[i].kind == TN_NULL))
            mark_null(column, validity, i);
    }
    if (!is_flat)
        *column = tn_vector_of_cells(array, count);
}

/* With no typed column, one pass over each row is quickest. */
static void decode_untyped(const tn_row_decoder *self, tn_row *const *rows, size_t count,
                           size_t width, tn_vector *columns) {
    enum { ROWS_AHEAD = 24 };
    tn_value *const *arrays = self->arrays;
    for (size_t i = 0; width && i < count; i++) {
        const tn_row *ahead = rows[tn_min(i + ROWS_AHEAD, count - 1)];
        const char *lines = ahead ? (const char *)ahead : self->nulls;
        tn_prefetch(lines);
        tn_prefetch(lines + 64);
        const char *in = rows[i] ? tn_row_values(rows[i]) : self->nulls;
        for (size_t c = 0; c < width; c++)
            in = tn_value_unpack(in, &arrays[c][i]);
        tn_prefetch(in + 31); /* a padded read of the last text goes on into the next row */
    }
    for (size_t c = 0; c < width; c++)
        columns[c] = tn_vector_of_cells(arrays[c], count);
}

/* A table of facts often joins to one row many times in a row. If at least half of the rows repeat
 * the one before, this numbers the runs, lists their first rows, and returns their count. */
static size_t find_runs(tn_row *const *rows, size_t count, tn_index *numbers, tn_row **firsts) {
    enum { SAMPLE = 32 };
    size_t runs = 0;
    for (size_t i = 0; i < count; i++) {
        firsts[runs] = rows[i];
        runs += !i || rows[i] != rows[i - 1];
        numbers[i] = (tn_index)runs - 1;
        if (i == SAMPLE && runs > SAMPLE / 4 * 3)
            return 0;
    }
    return runs <= count / 2 ? runs : 0;
}

/* Turns a column with a value for each run into one with a value for each row. The second half of
 * its array of cells is free. */
static void expand_runs(const tn_index *numbers, size_t count, tn_value *array, tn_vector *column) {
    if (tn_vector_has_cells(column)) {
        for (size_t i = count; i--;)
            array[i] = array[numbers[i]];
    } else {
        void *expanded = (int64_t *)array + count;
        tn_gather(expanded, column->data, column->count, numbers, count,
                  column->encoding == TN_DICTIONARY ? sizeof(tn_index) : sizeof(int64_t));
        column->data = expanded;
    }
    if (column->validity) {
        uint8_t by_run[TN_MOST_BATCH_ROWS], by_row[TN_MOST_BATCH_ROWS + 8] = {0};
        tn_bits_to_bytes(by_run, column->validity, column->count);
        tn_gather(by_row, by_run, column->count, numbers, count, 1);
        tn_bytes_to_bits(column->validity, by_row, count);
    }
    column->count = count;
}

void tn_rows_decode(const tn_row_decoder *decoder, tn_row *const *rows, size_t count, size_t width,
                    tn_vector *columns) {
    uint32_t any_type = 0;
    for (size_t c = 0; c < width; c++)
        any_type |= atomic_load_explicit(&decoder->types[c].noted, memory_order_relaxed);
    if (!any_type) {
        decode_untyped(decoder, rows, count, width, columns);
        return;
    }
    const char *cursors[TN_MOST_BATCH_ROWS];
    tn_index numbers[TN_MOST_BATCH_ROWS];
    tn_row *firsts[TN_MOST_BATCH_ROWS];
    const size_t runs = find_runs(rows, count, numbers, firsts), decoded = runs ? runs : count;
    rows = runs ? firsts : rows;
    for (size_t i = 0; i < decoded; i++)
        cursors[i] = rows[i] ? tn_row_values(rows[i]) : decoder->nulls;
    for (size_t c = 0; c < width; c++) {
        decode_column(&decoder->types[c], cursors, decoded, decoder->arrays[c],
                      decoder->validity + c * tn_bitmap_words(decoder->capacity), &columns[c]);
        if (runs)
            expand_runs(numbers, count, decoder->arrays[c], &columns[c]);
    }
}

tn_vector tn_rows_decode_keys(const tn_row_decoder *decoder, tn_row *const *rows, size_t count,
                              size_t width) {
    tn_vector keys = {.encoding = TN_FLAT, .count = count, .cells = decoder->arrays[width]};
    const uint32_t tag = count ? tn_row_tag(rows[0]) : TN_NULL;
    if (tag == TN_INTEGER || tag == TN_DATE) {
        size_t i = 0;
        for (; i < count && tn_row_tag(rows[i]) == tag; i++)
            keys.integers[i] = tn_row_word(rows[i]);
        keys.type.kind = (tn_kind)tag;
        if (i == count)
            return keys;
    }
    for (size_t i = 0; i < count; i++)
        keys.cells[i] = tn_row_key(rows[i]);
    return tn_vector_of_cells(keys.cells, count);
}
