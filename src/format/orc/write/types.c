#include "format/orc/write/types.h"

#include "format/orc/write/protobuf.h"

/* ORC has no unsigned integers, so they take the next wider type. */
static tn_orc_kind integer_kind(tn_subtype subtype) {
    switch (subtype) {
    case TN_INT8: return TN_ORC_BYTE;
    case TN_UINT8:
    case TN_INT16: return TN_ORC_SHORT;
    case TN_UINT16:
    case TN_INT32: return TN_ORC_INT;
    default: return TN_ORC_LONG;
    }
}

tn_orc_kind tn_orc_kind_to_write(const tn_column_buffer *column) {
    if (column->storage == TN_STORE_BYTES)
        return column->type.kind == TN_BINARY ? TN_ORC_BINARY : TN_ORC_STRING;
    switch (column->type.kind) {
    case TN_BOOLEAN: return TN_ORC_BOOLEAN;
    case TN_INTEGER: return integer_kind(column->type.subtype);
    case TN_DECIMAL: return TN_ORC_DECIMAL;
    case TN_FLOAT: return TN_ORC_FLOAT;
    case TN_DOUBLE: return TN_ORC_DOUBLE;
    case TN_DATE: return TN_ORC_DATE;
    case TN_TIMESTAMP: return TN_ORC_TIMESTAMP_INSTANT;
    case TN_LOCAL_TIMESTAMP: return TN_ORC_TIMESTAMP;
    case TN_LIST: return TN_ORC_LIST;
    case TN_MAP: return TN_ORC_MAP;
    default: return TN_ORC_STRUCT;
    }
}

size_t tn_orc_column_count(const tn_column_buffer *column) {
    size_t count = 1;
    for (size_t i = 0; i < column->type.field_count; i++)
        count += tn_orc_column_count(&column->children[i]);
    return count;
}

static void put_type(tn_buffer *out, unsigned field, const tn_column_buffer *column, size_t *next) {
    enum { KIND = 1, SUBTYPES, FIELD_NAMES, PRECISION = 5, SCALE, ATTRIBUTES };
    const tn_type type = column->type;
    const tn_orc_kind kind = tn_orc_kind_to_write(column);
    const size_t message = tn_proto_begin(out, field);
    tn_proto_put_unsigned(out, KIND, kind);
    ++*next;
    if (type.field_count) {
        const size_t list = tn_proto_begin(out, SUBTYPES);
        for (size_t i = 0, id = *next; i < type.field_count; i++) {
            tn_varint_append(out, id);
            id += tn_orc_column_count(&column->children[i]);
        }
        tn_proto_end(out, list);
    }
    for (size_t i = 0; kind == TN_ORC_STRUCT && i < type.field_count; i++)
        tn_proto_put_bytes(out, FIELD_NAMES, tn_bytes_of(type.fields[i].name));
    if (kind == TN_ORC_DECIMAL) {
        tn_proto_put_unsigned(out, PRECISION, (uint64_t)tn_stored_precision(type));
        tn_proto_put_unsigned(out, SCALE, (uint64_t)type.scale);
    }
    if (kind == TN_ORC_TIMESTAMP_INSTANT) { /* without this, Spark does not know the type */
        const size_t pair = tn_proto_begin(out, ATTRIBUTES);
        tn_proto_put_bytes(out, 1, tn_bytes_of("spark.sql.catalyst.type"));
        tn_proto_put_bytes(out, 2, tn_bytes_of("timestamp"));
        tn_proto_end(out, pair);
    }
    tn_proto_end(out, message);
    for (size_t i = 0; i < type.field_count; i++)
        put_type(out, field, &column->children[i], next);
}

void tn_orc_put_types(tn_buffer *out, unsigned field, const tn_column_buffer *table) {
    size_t next = 0;
    put_type(out, field, table, &next);
}

/* The fields that most kinds of statistics have. */
enum { MINIMUM = 1, MAXIMUM, SUM };

static void put_integers(tn_buffer *out, const tn_value_stats *stats, bool has_sum) {
    if (stats->has_bounds) {
        tn_proto_put_signed(out, MINIMUM, (int64_t)stats->min.integer);
        tn_proto_put_signed(out, MAXIMUM, (int64_t)stats->max.integer);
    }
    if (has_sum && stats->sum.integer == (int64_t)stats->sum.integer)
        tn_proto_put_signed(out, SUM, (int64_t)stats->sum.integer);
}

/* Readers take a sum that is not finite as a sign of NaN, and then do not trust the bounds. */
static void put_reals(tn_buffer *out, const tn_value_stats *stats) {
    if (stats->values) {
        tn_proto_put_double(out, MINIMUM, stats->has_bounds ? stats->min.real : stats->sum.real);
        tn_proto_put_double(out, MAXIMUM, stats->has_bounds ? stats->max.real : stats->sum.real);
    }
    tn_proto_put_double(out, SUM, stats->sum.real);
}

static void put_strings(tn_buffer *out, const tn_value_stats *stats) {
    enum { LOWER_BOUND = 4, UPPER_BOUND };
    if (stats->has_bounds) {
        char room[TN_ORC_LONGEST_BOUND + 1];
        const tn_bytes min = stats->min.bytes, max = stats->max.bytes;
        const tn_bytes upper = tn_upper_bound(max, TN_ORC_LONGEST_BOUND, true, room);
        tn_proto_put_bytes(out, min.size > TN_ORC_LONGEST_BOUND ? LOWER_BOUND : MINIMUM,
                           tn_lower_bound(min, TN_ORC_LONGEST_BOUND, true));
        tn_proto_put_bytes(out, max.size > TN_ORC_LONGEST_BOUND ? UPPER_BOUND : MAXIMUM, upper);
    }
    tn_proto_put_signed(out, SUM, (int64_t)stats->sum.integer);
}

static void put_decimal(tn_buffer *out, unsigned field, tn_int128 digits, int scale) {
    char room[TN_DECIMAL_ROOM];
    const char *end = tn_decimal_format((tn_decimal){digits, scale}, room);
    tn_proto_put_bytes(out, field, (tn_bytes){room, (size_t)(end - room)});
}

/* Milliseconds in `field`, and two fields on, one more than the nanoseconds past them. */
static void put_timestamp(tn_buffer *out, unsigned field, tn_int128 units, int scale) {
    const tn_int128 nanos = units * tn_powers_of_ten[9 - scale], million = 1000000;
    const tn_int128 rest = (nanos % million + million) % million;
    tn_proto_put_signed(out, field, (int64_t)((nanos - rest) / million));
    tn_proto_put_unsigned(out, field + 2, (uint64_t)rest + 1);
}

/* The fields of a ColumnStatistics. */
enum { VALUES = 1, INTEGERS, REALS, STRINGS, BUCKETS, DECIMALS, DATES, BINARIES, TIMESTAMPS };
enum { HAS_NULL = 10, COLLECTIONS = 12 };

/* The field for the statistics of this kind, or 0. */
static unsigned field_of(tn_orc_kind kind, const tn_value_stats *stats) {
    char room[TN_ORC_LONGEST_BOUND + 1];
    switch (kind) {
    case TN_ORC_BOOLEAN: return BUCKETS;
    case TN_ORC_FLOAT:
    case TN_ORC_DOUBLE: return REALS;
    case TN_ORC_STRING:
        return !stats->has_bounds ||
                       tn_upper_bound(stats->max.bytes, TN_ORC_LONGEST_BOUND, true, room).data
                   ? STRINGS
                   : 0;
    case TN_ORC_BINARY: return BINARIES;
    case TN_ORC_DECIMAL: return DECIMALS;
    case TN_ORC_DATE: return DATES;
    case TN_ORC_TIMESTAMP:
    case TN_ORC_TIMESTAMP_INSTANT: return TIMESTAMPS;
    case TN_ORC_LIST:
    case TN_ORC_MAP: return COLLECTIONS;
    case TN_ORC_STRUCT: return 0;
    default: return INTEGERS;
    }
}

static void put_typed(tn_buffer *out, unsigned field, int scale, const tn_value_stats *stats) {
    enum { MINIMUM_UTC = 3, MAXIMUM_UTC };
    if (field == INTEGERS || field == DATES) {
        put_integers(out, stats, field == INTEGERS);
    } else if (field == REALS) {
        put_reals(out, stats);
    } else if (field == STRINGS) {
        put_strings(out, stats);
    } else if (field == BINARIES) {
        tn_proto_put_signed(out, 1, (int64_t)stats->sum.integer);
    } else if (field == BUCKETS) {
        const size_t list = tn_proto_begin(out, 1);
        tn_varint_append(out, (uint64_t)stats->sum.integer);
        tn_proto_end(out, list);
    } else if (field == DECIMALS && stats->has_bounds) {
        put_decimal(out, MINIMUM, stats->min.integer, scale);
        put_decimal(out, MAXIMUM, stats->max.integer, scale);
    } else if (field == TIMESTAMPS && stats->has_bounds) {
        put_timestamp(out, MINIMUM_UTC, stats->min.integer, scale);
        put_timestamp(out, MAXIMUM_UTC, stats->max.integer, scale);
    } else if (field == COLLECTIONS && stats->has_bounds) {
        tn_proto_put_unsigned(out, MINIMUM, (uint64_t)stats->min.integer);
        tn_proto_put_unsigned(out, MAXIMUM, (uint64_t)stats->max.integer);
        tn_proto_put_unsigned(out, SUM, (uint64_t)stats->sum.integer);
    }
}

void tn_orc_put_statistics(tn_buffer *out, unsigned field, const tn_column_buffer *column,
                           const tn_value_stats *stats) {
    const size_t message = tn_proto_begin(out, field);
    tn_proto_put_unsigned(out, VALUES, stats->values);
    const unsigned typed_field = field_of(tn_orc_kind_to_write(column), stats);
    if (typed_field) {
        const size_t typed = tn_proto_begin(out, typed_field);
        put_typed(out, typed_field, column->type.scale, stats);
        tn_proto_end(out, typed);
    }
    tn_proto_put_unsigned(out, HAS_NULL, stats->nulls > 0);
    tn_proto_end(out, message);
}
