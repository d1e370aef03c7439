/* The key of one part. Unless it is native, it is the one text that all its equal values share, so
 * a tidy id is its own key and is not copied. */
#include "data/key.h"

#include "data/calendar.h"
#include "data/canonical.h"
#include "data/cast.h"
#include "data/cell_columns.h"
#include "data/key/native.h"
#include "data/key/parts.h"
#include "data/print.h"
#include "data/reading.h"
#include "data/real.h"

/* What can match nothing, not even where NULLs match. */
static const tn_value no_match = {.kind = TN_ANY};

static tn_match match_of(tn_kind kind) {
    if (tn_kind_is_real(kind))
        return kind == TN_FLOAT ? TN_MATCH_FLOAT : TN_MATCH_DOUBLE;
    return tn_kind_is_exact(kind)     ? TN_MATCH_NUMBER
           : tn_kind_is_instant(kind) ? TN_MATCH_INSTANT
           : kind == TN_TIME          ? TN_MATCH_TIME
           : kind == TN_BOOLEAN       ? TN_MATCH_BOOLEAN
                                      : TN_MATCH_TEXT;
}

static bool is_numeric(tn_match match) {
    return match == TN_MATCH_NUMBER || match == TN_MATCH_DOUBLE || match == TN_MATCH_FLOAT;
}

bool tn_match_for(const tn_type *types, size_t count, tn_match *match) {
    *match = TN_MATCH_TEXT;
    bool has_bytes = false, has_varchar = false;
    for (size_t i = 0; i < count; i++) {
        tn_match own = match_of(types[i].kind);
        has_bytes |= types[i].kind == TN_BINARY || tn_kind_is_nested(types[i].kind);
        has_varchar |= types[i].kind == TN_STRING;
        if (own == TN_MATCH_TEXT || own == *match)
            continue;
        if (*match != TN_MATCH_TEXT && !(is_numeric(own) && is_numeric(*match)))
            return false;
        *match = *match == TN_MATCH_TEXT ? own : TN_MATCH_NUMBER;
    }
    if (*match != TN_MATCH_TEXT)
        return !has_bytes;
    *match = has_bytes || has_varchar ? TN_MATCH_VARCHAR : TN_MATCH_TEXT;
    return true;
}

/* A failure to allocate shows in the context, which tn_keys_encode checks once. */
static tn_value keep(tn_arena *arena, const char *start, const char *end) {
    tn_value key = tn_value_of_bytes(TN_BINARY, (tn_bytes){start, (size_t)(end - start)});
    return tn_value_keep(&key, arena) == TN_OK ? key : no_match;
}

static tn_value format_scalar(const tn_value *value, tn_arena *arena) {
    char room[TN_SCALAR_ROOM];
    return keep(arena, room, tn_scalar_format(value, room));
}

static tn_value format_numeral(const tn_numeral *numeral, tn_arena *arena) {
    char *room = tn_arena_alloc(arena, tn_numeral_length(numeral) + TN_DECIMAL_ROOM);
    if (!room)
        return no_match;
    return tn_value_of_bytes(TN_BINARY,
                             (tn_bytes){room, (size_t)(tn_numeral_format(numeral, room) - room)});
}

static tn_value format_real(const tn_value *value, tn_arena *arena) {
    char room[TN_DECIMAL_ROOM];
    tn_numeral numeral;
    return tn_real_shortest(value, room, &numeral) ? format_numeral(&numeral, arena)
                                                   : format_scalar(value, arena);
}

static bool is_tidy_integer(const tn_value *text) {
    tn_value number;
    return tn_read_short_decimal(text, '.', &number) && number.kind == TN_INTEGER &&
           text->data[text->data[0] == '-'] != '0' && text->data[text->size - 1] != '.';
}

static tn_value format_number(const tn_value *value, tn_arena *arena) {
    if (value->kind == TN_INTEGER)
        return format_scalar(value, arena);
    if (tn_kind_is_text(value->kind) && !value->scale && is_tidy_integer(value))
        return tn_value_of_bytes(TN_BINARY, tn_value_bytes(value));
    char room[TN_NUMERAL_ROOM];
    tn_numeral numeral;
    if (tn_numeral_of(value, room, &numeral))
        return format_numeral(&numeral, arena);
    return tn_kind_is_real(value->kind) ? format_scalar(value, arena) : no_match;
}

static tn_value format_instant(const tn_value *value, tn_arena *arena) {
    tn_value instant = *value;
    if (tn_kind_is_text(value->kind) ? !tn_instant_of_text(value, &instant)
                                     : !tn_kind_is_instant(value->kind))
        return no_match;
    char room[TN_MOMENT_ROOM];
    return keep(arena, room, tn_canonical_moment(tn_moment_of(&instant), room));
}

static tn_value format_varchar(const tn_value *value, tn_arena *arena) {
    if (tn_kind_is_real(value->kind))
        return format_real(value, arena);
    if (tn_kind_is_exact(value->kind) || value->kind == TN_JSON_NUMBER) {
        tn_value key = format_number(value, arena);
        if (key.kind == TN_BINARY || value->kind != TN_JSON_NUMBER)
            return key;
    }
    if (tn_kind_is_scalar(value->kind))
        return format_scalar(value, arena);
    tn_bytes bytes = tn_value_bytes(value);
    return tn_value_of_bytes(TN_BINARY, value->kind == TN_TEXT ? tn_trim_spaces(bytes) : bytes);
}

/* A column whose kind differs by row may hold a VARCHAR, whose outer spaces count. */
static tn_value format_text(const tn_value *value, tn_arena *arena) {
    if (tn_kind_is_instant(value->kind))
        return format_instant(value, arena);
    const tn_value plain = tn_plain_form(value);
    const tn_bytes text = tn_value_bytes(&plain);
    if (value->scale && value->kind == TN_TEXT && text.size == 10 && tn_starts_as_iso_date(text))
        return tn_value_of_bytes(TN_BINARY, text);
    if (value->kind != TN_TEXT &&
        (value->kind != TN_STRING || tn_trim_spaces(text).size < text.size))
        return format_varchar(value, arena);
    tn_canonical_room room;
    room.buffer = (tn_buffer){.cx = arena->cx};
    const tn_bytes form = tn_canonical_form(text, &room);
    const bool is_view = (uintptr_t)form.data - (uintptr_t)text.data <= text.size;
    tn_value key = is_view ? tn_value_of_bytes(TN_BINARY, form)
                           : keep(arena, form.data, form.data + form.size);
    if (room.buffer.data)
        tn_buffer_release(&room.buffer);
    return key;
}

static tn_value format_as(tn_kind kind, const tn_value *value, tn_arena *arena) {
    tn_value typed;
    if (!tn_value_cast(value, (tn_type){.kind = kind, .scale = TN_NANOSECONDS}, arena, &typed))
        return no_match;
    return format_varchar(&typed, arena);
}

/* Of a value that has bytes. Any other is its own native key. */
static tn_value encode_identity(const tn_value *value, tn_arena *arena) {
    if (value->kind == TN_TEXT && value->size && !value->scale && value->data[0] != TN_KIND_MARK)
        return tn_value_of_bytes(TN_BINARY, tn_value_bytes(value));
    char header[] = {TN_KIND_MARK, (char)value->kind, (char)value->scale,
                     (char)(value->scale >> 8)};
    const size_t header_size = sizeof header - !value->scale;
    header[1] = (char)(header[1] | (header_size == sizeof header ? TN_PART_HAS_READING : 0));
    const tn_bytes body = {value->data, tn_value_extent(value)};
    char *bytes = tn_arena_alloc(arena, header_size + body.size);
    if (!bytes)
        return no_match;
    memcpy(mempcpy(bytes, header, header_size), body.data, body.size);
    return tn_value_of_bytes(TN_BINARY, (tn_bytes){bytes, header_size + body.size});
}

tn_value tn_key_text(tn_match match, const tn_value *value, tn_arena *arena) {
    switch (match) {
    case TN_MATCH_VARCHAR: return format_varchar(value, arena);
    case TN_MATCH_NUMBER: return format_number(value, arena);
    case TN_MATCH_INSTANT: return format_instant(value, arena);
    case TN_MATCH_TIME: return format_as(TN_TIME, value, arena);
    case TN_MATCH_BOOLEAN: return format_as(TN_BOOLEAN, value, arena);
    case TN_MATCH_DOUBLE: return format_as(TN_DOUBLE, value, arena);
    case TN_MATCH_FLOAT: return format_as(TN_FLOAT, value, arena);
    case TN_MATCH_IDENTICAL: return encode_identity(value, arena);
    case TN_MATCH_LOOSE: {
        tn_value key = format_number(value, arena);
        return key.kind == TN_BINARY ? key : format_text(value, arena);
    }
    default: return format_text(value, arena);
    }
}

static tn_status fold_cases(tn_value *keys, size_t rows, tn_arena *arena) {
    tn_buffer folded;
    tn_buffer_init(&folded, arena->cx);
    for (size_t row = 0; row < rows; row++) {
        if (keys[row].kind != TN_BINARY || !keys[row].size)
            continue;
        folded.size = 0;
        tn_fold_case(tn_value_bytes(&keys[row]), &folded);
        tn_bytes bytes = tn_buffer_view(&folded);
        keys[row] = keep(arena, bytes.data, bytes.data + bytes.size);
    }
    tn_buffer_release(&folded);
    return tn_check(arena->cx);
}

static bool is_trimmed(tn_bytes text) {
    return text.size && (int8_t)text.data[0] > ' ' && (int8_t)text.data[text.size - 1] > ' ';
}

static bool is_any_text(tn_bytes text) {
    return text.size && (uint8_t)text.data[0] < (uint8_t)TN_KIND_MARK;
}

static bool is_certified(tn_bytes text) {
    (void)text;
    return true;
}

/* Counts the values, from the first, that are untyped text and their own keys, and makes them so.
 */
static inline __attribute__((always_inline)) size_t
view_texts(bool (*is_own_key)(tn_bytes), const tn_value *values, size_t rows, tn_value *keys) {
    for (size_t row = 0; row < rows; row++) {
        const tn_value value = values[row];
        if (tn_load64(&values[row].size) >> 32 != TN_TEXT || !is_own_key(tn_value_bytes(&value)))
            return row;
        keys[row] = tn_value_of_bytes(TN_BINARY, tn_value_bytes(&value));
    }
    return rows;
}

static tn_value mark_null(tn_value key, tn_arena *arena) {
    if (key.kind != TN_NULL && (key.kind != TN_BINARY || !key.size || key.data[0] != TN_NULL_MARK))
        return key;
    size_t size = key.kind == TN_NULL ? 0 : key.size;
    char *marked = tn_arena_alloc(arena, size + 1);
    if (!marked)
        return no_match;
    marked[0] = TN_NULL_MARK;
    if (size)
        memcpy(marked + 1, key.data, size);
    return tn_value_of_bytes(TN_BINARY, (tn_bytes){marked, size + 1});
}

/* What encode_identity gives for the first values, while they are short JSON numbers, as ids are.
 * Returns their count. */
static size_t identify_json_ids(const tn_value *values, size_t count, tn_arena *arena,
                                tn_value *keys) {
    const char header[] = {TN_KIND_MARK, TN_JSON_NUMBER, 0};
    const size_t most = 16;
    size_t run = 0;
    while (run < count && values[run].kind == TN_JSON_NUMBER && values[run].size <= most)
        run++;
    char *at = run ? tn_arena_alloc(arena, run * (sizeof header + most)) : NULL;
    for (size_t row = 0; at && row < run; row++) {
        const size_t size = sizeof header + values[row].size;
        memcpy(at, header, sizeof header);
        memcpy(at + sizeof header, values[row].data, most);
        keys[row] = tn_value_of_bytes(TN_BINARY, (tn_bytes){at, size});
        at += size;
    }
    return at ? run : 0;
}

/* A fast path that gives what tn_canonical_form would, for the leading values that are ISO dates or
 * short decimals. Returns their count. */
__attribute__((flatten)) static size_t view_plain_forms(const tn_value *values, size_t count,
                                                        tn_value *keys) {
    size_t row = 0;
    for (; row < count && tn_reading_code_of(&values[row]) == TN_READING_PLAIN; row++) {
        const tn_value plain = tn_plain_form(&values[row]);
        tn_bytes text = tn_value_bytes(&plain);
        tn_value number;
        if (text.size != 10 || !tn_starts_as_iso_date(text)) {
            if (text.data[text.data[0] == '-'] <= '0' ||
                !tn_read_short_decimal(&plain, '.', &number) || !number.scale || number.scale > 7)
                break;
            const unsigned zeros = tn_count_final_zeros(text);
            text.size -= zeros + (zeros == number.scale);
        }
        keys[row] = tn_value_of_bytes(TN_BINARY, text);
    }
    return row;
}

/* Makes the keys of the first values, while that takes little, and returns their count. */
static size_t encode_usual(tn_match match, bool needs_care, const tn_value *values, size_t count,
                           tn_arena *arena, tn_value *keys) {
    if (!needs_care && (match == TN_MATCH_TEXT || match == TN_MATCH_VARCHAR))
        return view_texts(is_certified, values, count, keys);
    if (match == TN_MATCH_TEXT)
        return view_texts(tn_is_plainly_canonical, values, count, keys);
    if (match == TN_MATCH_VARCHAR)
        return view_texts(is_trimmed, values, count, keys);
    size_t done = tn_native_keys(match, values, count, keys);
    if (match != TN_MATCH_IDENTICAL)
        return done;
    done += view_texts(is_any_text, values + done, count - done, keys + done);
    return done + identify_json_ids(values + done, count - done, arena, keys + done);
}

static bool reads_by_value(tn_match match) {
    return match != TN_MATCH_TEXT && match != TN_MATCH_VARCHAR && match != TN_MATCH_IDENTICAL;
}

static tn_status note_null_word(const tn_key_part *part, const tn_value *value,
                                const tn_value *key) {
    size_t word = value->kind == TN_TEXT ? tn_null_word_of(tn_value_bytes(key)) : TN_NULL_WORDS;
    return word < TN_NULL_WORDS ? tn_pairing_note_null_word(part->pairing, part->side, word)
                                : TN_OK;
}

tn_status tn_key_parts_pair(tn_key_part *const *sides, size_t count, tn_arena *arena) {
    const tn_match match = sides[0]->match;
    tn_profile **profiles;
    tn_pairing *pairing = NULL;
    TN_NEW(profiles, arena, count);
    for (size_t i = 0; i < count; i++) {
        profiles[i] = sides[i]->profile;
        if (reads_by_value(match))
            tn_profile_use(profiles[i], TN_USE_VALUE);
    }
    if (match == TN_MATCH_TEXT || match == TN_MATCH_LOOSE)
        TN_TRY(tn_pairing_new(profiles, count,
                              match == TN_MATCH_TEXT ? TN_USE_KEY : TN_USE_EQUALITY, &pairing));
    for (size_t i = 0; i < count; i++) {
        sides[i]->pairing = pairing;
        sides[i]->side = i;
    }
    return tn_check(arena->cx);
}

tn_status tn_key_part_encode(const tn_key_part *part, const tn_value *values, size_t rows,
                             tn_arena *arena, tn_value *keys) {
    const bool needs_care = !tn_profile_needs_no_care(part->profile);
    bool uses_readings;
    TN_TRY(tn_pairing_check(part->pairing, &uses_readings));
    const bool are_own_keys = !needs_care && !reads_by_value(part->match) &&
                              part->match != TN_MATCH_IDENTICAL && values != keys &&
                              tn_cells_view_as_bytes(values, rows, keys);
    for (size_t row = 0; row < rows && !are_own_keys; row++) {
        row += encode_usual(part->match, needs_care, values + row, rows - row, arena, keys + row);
        if (uses_readings && part->match == TN_MATCH_TEXT)
            row += view_plain_forms(values + row, rows - row, keys + row);
        if (row == rows)
            break;
        if (values[row].kind == TN_FAULT && part->match != TN_MATCH_IDENTICAL) {
            if (!part->groups_faults)
                return tn_raise(arena->cx, &values[row]);
            const char key[] = {TN_NULL_MARK,
                                (char)~TN_NULL_MARK}; /* which mark_null never gives */
            keys[row] = keep(arena, key, key + sizeof key);
            continue;
        }
        tn_value value = values[row];
        if (!uses_readings && value.kind == TN_TEXT)
            value.scale = 0;
        if (tn_reading_code_of(&value) == TN_READING_AMBIGUOUS && reads_by_value(part->match))
            return tn_raise_objection(&value, arena);
        if (value.kind != TN_NULL && tn_native_key(part->match, &value, arena, &keys[row]))
            continue;
        tn_value key = value.kind == TN_NULL ? value : tn_key_text(part->match, &value, arena);
        if (key.kind == TN_BINARY && key.size <= 4)
            TN_TRY(note_null_word(part, &value, &key));
        key = part->null_matches ? mark_null(key, arena) : key;
        keys[row] = key.kind == TN_BINARY ? key : (tn_value){0};
    }
    return part->ignore_case ? fold_cases(keys, rows, arena) : tn_check(arena->cx);
}
