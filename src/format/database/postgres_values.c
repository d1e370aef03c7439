/* A batch of rows is decoded a column at a time, so that each loop has one type, and the rows'
 * chains of lengths are followed side by side. Texts stay where they arrived. */
#include "format/database/postgres_values.h"

#include <endian.h>

#include "data/decimal.h"

typedef enum {
    AS_TEXT,
    AS_ADDRESS, /* whose cast to text would add a mask */
    AS_JSON,
    AS_BYTES,
    AS_INTEGER,
    AS_FLOAT,
    AS_NUMERIC,
    AS_DATE,
    AS_MOMENT
} wire;

enum { DAYS_TO_2000 = 10957, MICROS = 6, CHAR_OID = 1042 };

#define MICROS_OF_A_DAY INT64_C(86400000000)

static const struct known_type {
    unsigned oid;
    wire wire;
    tn_type type;
} known_types[] = {
    {16, AS_INTEGER, {.kind = TN_BOOLEAN}},
    {17, AS_BYTES, {.kind = TN_BINARY}},
    {20, AS_INTEGER, {.kind = TN_INTEGER}},
    {21, AS_INTEGER, {TN_INTEGER, .subtype = TN_INT16}},
    {23, AS_INTEGER, {TN_INTEGER, .subtype = TN_INT32}},
    {25, AS_BYTES, {.kind = TN_STRING}},      /* text */
    {CHAR_OID, AS_TEXT, {.kind = TN_STRING}}, /* char(n), whose padding the cast drops */
    {1043, AS_BYTES, {.kind = TN_STRING}},    /* varchar */
    {114, AS_TEXT, {TN_STRING, .subtype = TN_JSON_TEXT}},
    {3802, AS_TEXT, {TN_STRING, .subtype = TN_JSON_TEXT}},
    {2950, AS_TEXT, {TN_STRING, .subtype = TN_UUID}},
    {869, AS_ADDRESS, {.kind = TN_STRING}},
    {700, AS_FLOAT, {.kind = TN_FLOAT}},
    {701, AS_FLOAT, {.kind = TN_DOUBLE}},
    {1700, AS_NUMERIC, {TN_DECIMAL, .scale = TN_UNKNOWN_SCALE}},
    {1082, AS_DATE, {.kind = TN_DATE}},
    {1083, AS_INTEGER, {TN_TIME, .scale = MICROS}},
    {1114, AS_MOMENT, {TN_LOCAL_TIMESTAMP, .scale = MICROS}},
    {1184, AS_MOMENT, {TN_TIMESTAMP, .scale = MICROS}},
};

static const struct known_type *find_type(unsigned oid) {
    for (size_t i = 0; i < TN_COUNT(known_types); i++)
        if (known_types[i].oid == oid)
            return &known_types[i];
    return NULL;
}

bool tn_postgres_knows(unsigned oid) {
    return find_type(oid);
}

void tn_postgres_column(tn_result_column *column, unsigned oid, int modifier, bool is_array) {
    const struct known_type *known = find_type(oid);
    tn_type *type = &column->column.type;
    *type = known ? known->type : (tn_type){.kind = is_array ? TN_NESTED : TN_STRING};
    column->wire = (int)(known ? known->wire : is_array ? AS_JSON : AS_TEXT);
    /* A negative scale reads as a large one here, and so stays unknown. */
    const int precision = modifier < 4 ? 0 : (modifier - 4) >> 16, scale = (modifier - 4) & 0xffff;
    if (type->kind == TN_DECIMAL && precision && precision <= TN_MOST_DIGITS && scale <= precision)
        *type = (tn_type){TN_DECIMAL, precision, .scale = scale};
    column->compares_alike = tn_kind_is_exact(type->kind) || type->kind == TN_DATE;
    column->has_same_nulls = column->wire != AS_TEXT; /* a row of NULLs "is NULL" there */
}

void tn_postgres_as_text(tn_result_column *column) {
    *column = (tn_result_column){.column = {column->column.name, .type.kind = TN_STRING}};
}

void tn_postgres_keep_form(tn_result_column *column, unsigned oid) {
    if (column->wire == AS_JSON)
        tn_postgres_as_text(column);
    else if (oid == CHAR_OID)
        column->wire = AS_BYTES;
}

void tn_postgres_put_selection(const tn_fetched *field, tn_buffer *sql) {
    const wire form = (wire)field->column->wire;
    tn_buffer_printf(sql, "%s(t.c%zu)%s",
                     form == AS_JSON      ? "pg_catalog.to_json"
                     : form == AS_ADDRESS ? "pg_catalog.abbrev"
                                          : "",
                     field->position, form <= AS_JSON ? "::pg_catalog.text" : "");
}

/* Big-endian, of 1, 2, 4 or 8 bytes. */
TN_ALWAYS_INLINE int64_t load_signed(const char *at, size_t size) {
    uint32_t word;
    uint16_t half;
    if (size == sizeof(uint64_t))
        return (int64_t)be64toh(tn_load64(at));
    if (size == sizeof word)
        return (int32_t)be32toh(*(uint32_t *)memcpy(&word, at, sizeof word));
    if (size == sizeof half)
        return (int16_t)be16toh(*(uint16_t *)memcpy(&half, at, sizeof half));
    return (int8_t)*at;
}

/* A numeric is a count of groups, the power of 10,000 of the first, a sign, a scale, and groups of
 * four digits. */
enum { NUMERIC_HEADER = 8, NEGATIVE = 0x4000 };

/* For one of this scale and at most three groups, with no branch on how many. */
TN_ALWAYS_INLINE bool read_short_numeric(tn_bytes bytes, int scale, int64_t *digits) {
    const uint64_t header = be64toh(tn_load64(bytes.data)), count = header >> 48;
    const int64_t last_exponent = 4 * ((int16_t)(header >> 32) + 1 - (int64_t)count) + scale;
    if (count > 3 || bytes.size != NUMERIC_HEADER + 2 * count ||
        ((uint32_t)header & ~((uint32_t)NEGATIVE << 16)) != (uint32_t)scale ||
        last_exponent <= -4 || last_exponent > 15 - 4 * (int64_t)count)
        return false;
    const uint64_t groups =
        be64toh(tn_load64(bytes.data + NUMERIC_HEADER)) >> 16 >> 16 * (3 - count);
    const uint64_t whole =
        (groups >> 32) * 100000000 + (groups >> 16 & 0xffff) * 10000 + (groups & 0xffff);
    const int64_t size = (int64_t)(whole * (uint64_t)tn_powers_of_ten[last_exponent + 3] / 1000);
    *digits = header >> 16 & NEGATIVE ? -size : size;
    return true;
}

static bool read_numeric(tn_bytes bytes, tn_decimal *number) {
    if (bytes.size < NUMERIC_HEADER)
        return false;
    const int64_t count = load_signed(bytes.data, 2), weight = load_signed(bytes.data + 2, 2);
    const int64_t sign = load_signed(bytes.data + 4, 2), scale = load_signed(bytes.data + 6, 2);
    if (count < 0 || bytes.size != NUMERIC_HEADER + 2 * (size_t)count ||
        (sign && sign != NEGATIVE) || scale < 0 || scale > TN_MOST_DIGITS)
        return false;
    int64_t digits = 0;
    const bool is_short = read_short_numeric(bytes, (int)scale, &digits);
    *number = (tn_decimal){digits, (int)scale};
    if (is_short)
        return true;
    for (int64_t i = 0; i < count; i++) {
        const int64_t group = load_signed(bytes.data + NUMERIC_HEADER + 2 * i, 2);
        const int64_t exponent = 4 * (weight - i) + scale;
        tn_int128 part = exponent < 0 && exponent > -4 ? group / tn_powers_of_ten[-exponent] : 0;
        if (exponent >= TN_MOST_DIGITS ||
            (exponent >= 0 &&
             __builtin_mul_overflow(group, tn_power_of_ten((int)exponent), &part)) ||
            __builtin_add_overflow(number->digits, sign ? -part : part, &number->digits))
            return false;
    }
    return tn_decimal_fits(*number, TN_MOST_DIGITS);
}

static tn_status refuse_message(const tn_connection *c) {
    return tn_connection_fail(c, "the server sent a row that tenon cannot read");
}

size_t tn_postgres_missing_bytes(tn_bytes start) {
    size_t end = 2;
    for (int64_t left = start.size < end ? 0 : load_signed(start.data, 2); left > 0; left--) {
        if ((end += 4) > start.size)
            break;
        const int64_t size = load_signed(start.data + end - 4, 4);
        end += size < 0 ? 0 : (size_t)size;
    }
    return end - tn_min(end, start.size);
}

typedef struct {
    const tn_connection *connection;
    const tn_fetch *fetch;
    size_t rows;
    size_t *positions; /* in the wire, of each row's next field */
    const size_t *ends;
    bool has_nulls; /* the column in hand */
} decoder;

/* Points the cells at the bytes of each row's next field. */
static tn_status cut_column(decoder *d, const tn_fetched *field, tn_kind kind) {
    const char *data = d->fetch->wire->data;
    size_t *positions = d->positions, sizes = 0;
    const size_t *ends = d->ends;
    tn_value *cells = field->cells;
    bool has_nulls = false;
    for (size_t row = 0, rows = d->rows; row < rows; row++) {
        const int64_t stated = load_signed(data + positions[row], 4);
        const size_t start = positions[row] + 4, size = stated < 0 ? 0 : (size_t)stated;
        if (TN_UNLIKELY((positions[row] = start + size) > ends[row]))
            return refuse_message(d->connection);
        cells[row] =
            stated < 0 ? (tn_value){0} : tn_value_of_bytes(kind, (tn_bytes){data + start, size});
        has_nulls |= stated < 0;
        sizes |= size;
    }
    d->has_nulls = has_nulls;
    for (size_t row = 0; sizes >= TN_GIANT_RECORD && row < d->rows; row++)
        if (cells[row].size >= TN_GIANT_RECORD)
            TN_TRY(tn_fetched_admit(d->connection, field, cells[row].size));
    return TN_OK;
}

/* A flat vector to fill, with the NULLs of the cells. */
static tn_status make_flat(const decoder *d, const tn_fetched *field, tn_vector *flat) {
    TN_TRY(tn_vector_init(flat, d->fetch->arena, field->column->column.type, d->rows));
    if (d->has_nulls)
        TN_TRY(tn_vector_own_validity(flat, d->fetch->arena));
    for (size_t row = 0; d->has_nulls && row < d->rows; row++)
        flat->validity[row / 64] &= ~((uint64_t)!field->cells[row].kind << row % 64);
    return TN_OK;
}

/* They stay cells unless all are short, and have the type's scale. */
static tn_status decode_numerics(const decoder *d, const tn_fetched *field) {
    const tn_type type = field->column->column.type;
    tn_value *cells = field->cells;
    if (tn_layout_of(type)) {
        tn_vector flat;
        TN_TRY(make_flat(d, field, &flat));
        size_t row = 0;
        for (const size_t rows = d->rows; row < rows; row++) {
            int64_t digits = 0;
            if (cells[row].kind &&
                !read_short_numeric(tn_value_bytes(&cells[row]), type.scale, &digits))
                break;
            flat.integers[row] = digits;
        }
        if (row == d->rows) {
            *field->vector = flat;
            return TN_OK;
        }
    }
    for (tn_value *cell = cells; cell < cells + d->rows; cell++) {
        tn_decimal number;
        if (cell->kind)
            TN_TRY(read_numeric(tn_value_bytes(cell), &number)
                       ? tn_decimal_value(number, d->fetch->arena, cell)
                       : tn_fetched_refuse(d->connection, field,
                                           (tn_shown){"NaN, an infinity or over 38 digits"}));
    }
    return TN_OK;
}

static double read_float(tn_bytes bytes) {
    const int64_t bits = load_signed(bytes.data, bytes.size);
    float narrow;
    memcpy(&narrow, &(int32_t){(int32_t)bits}, sizeof narrow);
    return bytes.size == sizeof narrow ? narrow : (tn_value){.integer = bits}.real;
}

/* Integers, dates and times. */
static tn_status decode_integers(const decoder *d, const tn_fetched *field) {
    const wire form = (wire)field->column->wire;
    const bool is_time = field->vector->type.kind == TN_TIME;
    const int64_t epoch = form == AS_DATE     ? DAYS_TO_2000
                          : form == AS_MOMENT ? DAYS_TO_2000 * MICROS_OF_A_DAY
                                              : 0;
    const int64_t infinity = form == AS_DATE ? INT32_MAX : INT64_MAX;
    const int64_t least = epoch ? -infinity : INT64_MIN;
    const int64_t greatest = is_time ? MICROS_OF_A_DAY - 1 : infinity - epoch;
    const tn_value *cells = field->cells;
    int64_t *integers = field->vector->integers;
    for (size_t row = 0, rows = d->rows; row < rows; row++) {
        const int64_t stored = cells[row].kind ? load_signed(cells[row].data, cells[row].size) : 0;
        if (TN_UNLIKELY(stored < least || stored > greatest))
            return tn_fetched_refuse(d->connection, field,
                                     is_time ? (tn_shown){"'24:00:00'"}
                                             : (tn_shown){"an infinity"});
        integers[row] = stored + epoch;
    }
    return TN_OK;
}

static tn_status decode_column(decoder *d, const tn_fetched *field) {
    const wire form = (wire)field->column->wire;
    const tn_kind kind = field->column->column.type.kind;
    const tn_value *cells = field->cells;
    tn_vector *vector = field->vector;
    TN_TRY(cut_column(d, field, form <= AS_BYTES ? kind : TN_BINARY));
    *vector = tn_vector_of_cells(cells, d->rows);
    if (form <= AS_BYTES)
        return TN_OK;
    if (form == AS_NUMERIC)
        return decode_numerics(d, field);
    TN_TRY(make_flat(d, field, vector));
    if (form == AS_FLOAT)
        for (size_t row = 0; row < d->rows; row++)
            vector->reals[row] = cells[row].kind ? read_float(tn_value_bytes(&cells[row])) : 0;
    else if (kind == TN_BOOLEAN)
        for (size_t row = 0; row < d->rows; row++)
            vector->booleans[row] = cells[row].kind && *cells[row].data;
    else
        return decode_integers(d, field);
    return TN_OK;
}

tn_status tn_postgres_decode(const tn_connection *c, const tn_fetch *fetch, const size_t *bounds,
                             size_t rows) {
    decoder d = {c, fetch, rows, tn_arena_alloc(fetch->arena, rows * sizeof *bounds),
                 .ends = bounds + 1};
    if (!d.positions)
        return TN_FAILED;
    for (size_t row = 0; row < rows; row++) {
        if (load_signed(fetch->wire->data + bounds[row], 2) != (int64_t)fetch->count)
            return refuse_message(c);
        d.positions[row] = bounds[row] + 2;
    }
    for (size_t i = 0; i < fetch->count; i++)
        TN_TRY(decode_column(&d, &fetch->fields[i]));
    return TN_OK;
}

void tn_postgres_put_type(tn_type type, bool is_key, tn_buffer *sql) {
    static const char *const names[TN_MAP + 1] = {[TN_BOOLEAN] = "boolean",
                                                  [TN_INTEGER] = "bigint",
                                                  [TN_DECIMAL] = "numeric",
                                                  [TN_DOUBLE] = "double precision",
                                                  [TN_FLOAT] = "real",
                                                  [TN_DATE] = "date",
                                                  [TN_TIME] = "time",
                                                  [TN_TIMESTAMP] = "timestamptz",
                                                  [TN_LOCAL_TIMESTAMP] = "timestamp",
                                                  [TN_BINARY] = "bytea"};
    static const char *const subtypes[TN_JSON_TEXT + 1] = {[TN_INT8] = "smallint",
                                                           [TN_INT16] = "smallint",
                                                           [TN_INT32] = "integer",
                                                           [TN_UUID] = "uuid",
                                                           [TN_JSON_TEXT] = "json"};
    (void)is_key;
    tn_buffer_printf(sql, "%s",
                     tn_kind_is_nested(type.kind) ? "json"
                     : subtypes[type.subtype]     ? subtypes[type.subtype]
                     : names[type.kind]           ? names[type.kind]
                                                  : "text");
    if (type.kind == TN_DECIMAL && type.precision)
        tn_buffer_printf(sql, "(%d,%d)", type.precision, type.scale);
}
