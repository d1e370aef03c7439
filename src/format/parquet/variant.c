/* Follows the format's VariantEncoding.md and VariantShredding.md. A shredded value is a struct of
 * `value`, in the binary encoding, and `typed_value`: a primitive, a list of such structs, or a
 * struct of them. An object may have some fields in each. */
#include "format/parquet/variant.h"

#include "data/json/encode.h"
#include "format/parquet/convert.h"

enum { PRIMITIVE, SHORT_STRING, OBJECT, ARRAY }; /* the low two bits of a value's first byte */
enum { TRUE_ID = 1, BINARY_ID = 15, STRING_ID = 16, UUID_ID = 20 };

typedef struct {
    const tn_parquet_place *place;
    tn_arena *arena;
    tn_bytes metadata; /* the row's dictionary of field names */
    tn_buffer out;
    unsigned depth;
} printer;

static bool is_shredded(tn_type type) {
    if (type.kind != TN_STRUCT)
        return false;
    const size_t value = tn_type_find_field(type, tn_bytes_of("value"));
    const size_t typed = tn_type_find_field(type, tn_bytes_of("typed_value"));
    if (value != TN_NO_FIELD && type.fields[value].type.kind != TN_BINARY)
        return false;
    if (typed == TN_NO_FIELD)
        return value != TN_NO_FIELD;
    const tn_type inner = type.fields[typed].type;
    for (size_t i = 0; i < inner.field_count; i++)
        if (!is_shredded(inner.fields[i].type))
            return false;
    return inner.kind != TN_MAP;
}

bool tn_parquet_stores_variant(tn_type type) {
    const size_t metadata = tn_type_find_field(type, tn_bytes_of("metadata"));
    return metadata != TN_NO_FIELD && type.fields[metadata].type.kind == TN_BINARY &&
           is_shredded(type);
}

static tn_status check(const printer *p, bool is_sound) {
    return is_sound ? TN_OK : tn_parquet_fail(p->place, "a variant is corrupt");
}

/* Little-endian, of up to 4 bytes. The caller has checked that they exist. */
static size_t number_at(tn_bytes bytes, size_t at, size_t size) {
    return tn_load64(bytes.data + at) & ~(UINT64_MAX << 8 * size);
}

static tn_status find_name(const printer *p, size_t id, tn_bytes *name) {
    const tn_bytes all = p->metadata;
    TN_TRY(check(p, all.size && (all.data[0] & 15) == 1));
    const size_t size = ((uint8_t)all.data[0] >> 6) + 1;
    const size_t count = number_at(all, 1, size), names = 1 + size * (count + 2);
    TN_TRY(check(p, id < count && names <= all.size));
    const size_t start = number_at(all, 1 + size * (id + 1), size);
    const size_t end = number_at(all, 1 + size * (id + 2), size);
    TN_TRY(check(p, start <= end && end <= all.size - names));
    *name = tn_bytes_at(all.data + names + start, end - start);
    return TN_OK;
}

static tn_status decode_decimal(const printer *p, tn_bytes bytes, tn_value *cell) {
    tn_uint128 bits;
    memcpy(&bits, bytes.data + 1, sizeof bits);
    const size_t unused = 8 * (sizeof bits - (bytes.size - 1));
    const tn_decimal number = {(tn_int128)(bits << unused) >> unused, (uint8_t)bytes.data[0]};
    const tn_int128 limit = tn_power_of_ten(TN_MOST_DIGITS);
    TN_TRY(check(p, number.scale <= TN_MOST_DIGITS && number.digits < limit &&
                        number.digits > -limit));
    return tn_decimal_value(number, p->arena, cell);
}

static tn_status decode_primitive(const printer *p, tn_bytes value, tn_value *cell) {
    static const struct {
        tn_kind kind;
        uint8_t size, scale;
    } types[] = {{TN_NULL, 0, 0},      {TN_BOOLEAN, 0, 0},         {TN_BOOLEAN, 0, 0},
                 {TN_INTEGER, 1, 0},   {TN_INTEGER, 2, 0},         {TN_INTEGER, 4, 0},
                 {TN_INTEGER, 8, 0},   {TN_DOUBLE, 8, 0},          {TN_DECIMAL, 5, 0},
                 {TN_DECIMAL, 9, 0},   {TN_DECIMAL, 17, 0},        {TN_DATE, 4, 0},
                 {TN_TIMESTAMP, 8, 6}, {TN_LOCAL_TIMESTAMP, 8, 6}, {TN_FLOAT, 4, 0},
                 {TN_BINARY, 4, 0},    {TN_STRING, 4, 0},          {TN_TIME, 8, 6},
                 {TN_TIMESTAMP, 8, 9}, {TN_LOCAL_TIMESTAMP, 8, 9}, {TN_STRING, 16, 0}};
    const bool is_short = (value.data[0] & 3) == SHORT_STRING;
    const size_t id = is_short ? STRING_ID : (uint8_t)value.data[0] >> 2;
    if (id >= TN_COUNT(types))
        return tn_parquet_fail(p->place, "a variant's type, number %zu, is unknown", id);
    const size_t size = is_short ? 0 : types[id].size;
    TN_TRY(check(p, size < value.size));
    const tn_bytes bytes = tn_bytes_at(value.data + 1, size),
                   rest = tn_bytes_after(value, 1 + size);
    *cell = (tn_value){.integer = id == TRUE_ID, .kind = types[id].kind, .scale = types[id].scale};
    if (id == BINARY_ID || id == STRING_ID) {
        const size_t length = is_short ? (uint8_t)value.data[0] >> 2 : number_at(bytes, 0, 4);
        const tn_bytes text = tn_bytes_at(rest.data, length);
        *cell = tn_value_of_bytes(types[id].kind, text);
        return check(p, length <= rest.size && (id == BINARY_ID || tn_utf8_prefix(text) == length));
    }
    if (id == UUID_ID)
        return tn_parquet_uuid_text(bytes, p->arena, cell);
    if (cell->kind == TN_DECIMAL)
        return decode_decimal(p, bytes, cell);
    if (cell->kind == TN_FLOAT) {
        float narrow;
        memcpy(&narrow, bytes.data, sizeof narrow);
        cell->real = narrow;
    } else if (size) {
        cell->integer = (int64_t)(tn_load64(bytes.data) << (64 - 8 * size)) >> (64 - 8 * size);
    }
    return check(p, cell->kind != TN_TIME || (uint64_t)cell->integer <= UINT64_C(86400000000));
}

static tn_status put_cell(printer *p, tn_value cell) {
    return check(p, tn_json_put_value(&p->out, &cell));
}

/* Starts an item of the object or array that is open. Offsets may overlap, so the limit is what
 * keeps a small value from growing without end. */
static tn_status begin_item(printer *p, const tn_bytes *name) {
    tn_context *cx = p->arena->cx;
    TN_TRY(tn_check(cx));
    if (p->out.size > tn_record_limit(cx))
        return tn_parquet_fail(p->place, "a variant is past the limit of %s; see --memory",
                               tn_show_size(tn_record_limit(cx)).text);
    const char last = p->out.data[p->out.size - 1];
    if (last != '{' && last != '[')
        tn_buffer_put(&p->out, ',');
    if (name) {
        TN_TRY(put_cell(p, tn_value_of_bytes(TN_STRING, *name)));
        tn_buffer_put(&p->out, ':');
    }
    return TN_OK;
}

static tn_status put_encoded(printer *p, tn_bytes value);

/* The items of an object or an array, without its brackets. */
static tn_status put_items(printer *p, tn_bytes value) {
    const unsigned header = (uint8_t)value.data[0] >> 2;
    const bool is_object = (value.data[0] & 3) == OBJECT;
    const size_t offset_size = (header & 3) + 1, id_size = is_object ? (header >> 2 & 3) + 1 : 0;
    const size_t count_size = header >> (is_object ? 4 : 2) & 1 ? 4 : 1;
    const size_t count = number_at(value, 1, count_size), ids = 1 + count_size;
    const size_t offsets = ids + count * id_size, items = offsets + (count + 1) * offset_size;
    TN_TRY(check(p, items <= value.size));
    for (size_t i = 0; i < count; i++) {
        tn_bytes name;
        if (is_object)
            TN_TRY(find_name(p, number_at(value, ids + i * id_size, id_size), &name));
        TN_TRY(begin_item(p, is_object ? &name : NULL));
        const size_t start = items + number_at(value, offsets + i * offset_size, offset_size);
        TN_TRY(put_encoded(p, tn_bytes_after(value, tn_min(start, value.size))));
    }
    return TN_OK;
}

static tn_status put_encoded(printer *p, tn_bytes value) {
    TN_TRY(check(p, value.size > 0));
    const int basic = value.data[0] & 3;
    if (basic < OBJECT) {
        tn_value cell;
        TN_TRY(decode_primitive(p, value, &cell));
        return put_cell(p, cell);
    }
    if (++p->depth > TN_MOST_DEPTH / 2)
        return tn_parquet_fail(p->place, "a variant is nested past the limit of %d levels",
                               TN_MOST_DEPTH / 2);
    tn_buffer_put(&p->out, basic == OBJECT ? '{' : '[');
    TN_TRY(put_items(p, value));
    tn_buffer_put(&p->out, basic == OBJECT ? '}' : ']');
    p->depth--;
    return TN_OK;
}

/* A struct's field, or NULL if it has none of that name or the row has no value there. */
static const tn_vector *find_part(const tn_vector *stored, const char *name, size_t row) {
    const size_t field = tn_type_find_field(stored->type, tn_bytes_of(name));
    if (field == TN_NO_FIELD || tn_vector_is_null(&stored->children[field], row))
        return NULL;
    return &stored->children[field];
}

/* Leaves `*bytes` empty if the field is NULL. */
static tn_status find_bytes(const printer *p, const tn_vector *stored, const char *name, size_t row,
                            tn_bytes *bytes) {
    const tn_vector *part = find_part(stored, name, row);
    tn_value cell = {0};
    if (part)
        TN_TRY(tn_vector_value(part, row, p->arena, &cell));
    *bytes = tn_value_bytes(&cell);
    return TN_OK;
}

static tn_status put_shredded(printer *p, const tn_vector *stored, size_t row) {
    const tn_vector *typed = find_part(stored, "typed_value", row);
    tn_value cell = {0};
    tn_bytes value;
    TN_TRY(find_bytes(p, stored, "value", row, &value));
    if (!typed)
        return value.size ? put_encoded(p, value) : put_cell(p, cell);
    const bool is_object = typed->type.kind == TN_STRUCT;
    TN_TRY(check(p, !value.size || (is_object && (value.data[0] & 3) == OBJECT)));
    if (!typed->type.field_count) {
        TN_TRY(tn_vector_value(typed, row, p->arena, &cell));
        return put_cell(p, cell);
    }
    tn_buffer_put(&p->out, is_object ? '{' : '[');
    for (size_t i = 0; is_object && i < typed->type.field_count; i++) {
        const tn_vector *field = &typed->children[i];
        if (!find_part(field, "value", row) && !find_part(field, "typed_value", row))
            continue;
        const tn_bytes name = tn_bytes_of(typed->type.fields[i].name);
        TN_TRY(begin_item(p, &name));
        TN_TRY(put_shredded(p, field, row));
    }
    for (size_t i = is_object ? 0 : typed->offsets[row]; !is_object && i < typed->offsets[row + 1];
         i++) {
        TN_TRY(begin_item(p, NULL));
        TN_TRY(put_shredded(p, typed->children, i));
    }
    if (value.size)
        TN_TRY(put_items(p, value));
    tn_buffer_put(&p->out, is_object ? '}' : ']');
    return TN_OK;
}

static tn_status decode_row(printer *p, const tn_vector *stored, size_t row, tn_value *cell) {
    const tn_vector *typed = find_part(stored, "typed_value", row);
    tn_bytes value;
    TN_TRY(find_bytes(p, stored, "value", row, &value));
    if (!typed && !value.size)
        return TN_OK;
    if (!typed && (value.data[0] & 3) < OBJECT)
        return decode_primitive(p, value, cell);
    if (typed && !typed->type.field_count) {
        TN_TRY(check(p, !value.size));
        return tn_vector_value(typed, row, p->arena, cell);
    }
    p->out.size = 0;
    TN_TRY(find_bytes(p, stored, "metadata", row, &p->metadata));
    TN_TRY(put_shredded(p, stored, row));
    if (p->out.size >= TN_GIANT_RECORD)
        tn_note_giant_record(p->arena->cx, p->out.size);
    const char *json = tn_arena_copy(p->arena, tn_buffer_view(&p->out));
    *cell = tn_value_of_bytes(TN_NESTED, tn_bytes_at(json, p->out.size));
    return tn_check(p->arena->cx);
}

tn_status tn_parquet_decode_variants(const tn_parquet_place *place, tn_arena *arena,
                                     tn_vector *vector) {
    printer *p;
    tn_value *cells;
    TN_NEW(p, arena, 1);
    TN_NEW(cells, arena, vector->count);
    *p = (printer){.place = place, .arena = arena};
    TN_TRY(tn_buffer_init_in(&p->out, arena));
    for (size_t row = 0; row < vector->count; row++)
        TN_TRY(decode_row(p, vector, row, &cells[row]));
    *vector = tn_vector_of_cells(cells, vector->count);
    return TN_OK;
}
