/* Which of tenon's types each Avro type is. */

#include <stdlib.h>

#include "data/decimal.h"
#include "format/avro/json.h"
#include "format/avro/schema.h"

static const tn_kind plain_kinds[] = {
    [TN_AVRO_NULL] = TN_NULL,    [TN_AVRO_BOOLEAN] = TN_BOOLEAN, [TN_AVRO_INT] = TN_INTEGER,
    [TN_AVRO_LONG] = TN_INTEGER, [TN_AVRO_FLOAT] = TN_FLOAT,     [TN_AVRO_DOUBLE] = TN_DOUBLE,
    [TN_AVRO_BYTES] = TN_BINARY, [TN_AVRO_STRING] = TN_STRING,   [TN_AVRO_FIXED] = TN_BINARY,
    [TN_AVRO_ENUM] = TN_STRING,  [TN_AVRO_RECORD] = TN_NESTED,   [TN_AVRO_ARRAY] = TN_NESTED,
    [TN_AVRO_MAP] = TN_NESTED,
};

static const struct {
    const char *name;
    tn_avro_kind base;
    unsigned size; /* of a fixed */
    tn_kind kind;
    int scale;
    tn_avro_special special;
} logical_types[] = {
    {"date", TN_AVRO_INT, 0, TN_DATE, 0, TN_AVRO_ORDINARY},
    {"time-millis", TN_AVRO_INT, 0, TN_TIME, 3, TN_AVRO_ORDINARY},
    {"time-micros", TN_AVRO_LONG, 0, TN_TIME, 6, TN_AVRO_ORDINARY},
    {"timestamp-millis", TN_AVRO_LONG, 0, TN_TIMESTAMP, 3, TN_AVRO_ORDINARY},
    {"timestamp-micros", TN_AVRO_LONG, 0, TN_TIMESTAMP, 6, TN_AVRO_ORDINARY},
    {"timestamp-nanos", TN_AVRO_LONG, 0, TN_TIMESTAMP, 9, TN_AVRO_ORDINARY},
    {"local-timestamp-millis", TN_AVRO_LONG, 0, TN_LOCAL_TIMESTAMP, 3, TN_AVRO_ORDINARY},
    {"local-timestamp-micros", TN_AVRO_LONG, 0, TN_LOCAL_TIMESTAMP, 6, TN_AVRO_ORDINARY},
    {"local-timestamp-nanos", TN_AVRO_LONG, 0, TN_LOCAL_TIMESTAMP, 9, TN_AVRO_ORDINARY},
    {"uuid", TN_AVRO_FIXED, 16, TN_STRING, 0, TN_AVRO_FIXED_UUID},
    {"duration", TN_AVRO_FIXED, 12, TN_STRING, 0, TN_AVRO_DURATION},
    {"big-decimal", TN_AVRO_BYTES, 0, TN_DECIMAL, TN_UNKNOWN_SCALE, TN_AVRO_BIG_DECIMAL},
};

/* Some writers put the number in a string. Gives 0 if it is missing, and -1 if it is not a
 * count. */
static json_int_t count_at(const json_t *type, const char *key) {
    enum { MOST = 1 << 30 };
    const json_t *json = json_object_get(type, key);
    double count = json_number_value(json);
    if (json_is_string(json)) {
        const char *text = json_string_value(json);
        const size_t digits = strspn(text, "0123456789");
        count = digits && !text[digits] ? (double)strtoull(text, NULL, 10) : -1;
    } else if (json && !json_is_number(json) && !json_is_null(json)) {
        count = -1;
    }
    return count < 0 || count > MOST || count != (double)(json_int_t)count ? -1 : (json_int_t)count;
}

/* A wider precision is no obstacle until a value needs it. */
static void set_decimal(tn_avro_node *node) {
    json_int_t precision = count_at(node->json, "precision");
    json_int_t scale = count_at(node->json, "scale");
    if (node->type.kind == TN_BINARY && precision > 0 && scale >= 0 && scale <= precision)
        node->type = (tn_type){.kind = TN_DECIMAL,
                               .precision = (int)tn_min((size_t)precision, TN_MOST_DIGITS),
                               .scale = (int)tn_min((size_t)scale, TN_MOST_DIGITS + 1)};
}

/* The type that all the branches but null share, or TN_ANY. */
static tn_type union_type(const tn_avro_node *node) {
    tn_type shared = {.kind = TN_NULL};
    for (size_t i = 0; i < node->count; i++) {
        tn_type type = node->branches[i]->type;
        if (shared.kind == TN_NULL)
            shared = type;
        else if (type.kind != TN_NULL && memcmp(&type, &shared, sizeof type) != 0)
            return (tn_type){.kind = TN_ANY};
    }
    return shared;
}

void tn_avro_set_type(tn_avro_node *node) {
    if (node->kind == TN_AVRO_UNION) {
        node->type = union_type(node);
        return;
    }
    node->type = (tn_type){.kind = plain_kinds[node->kind]};
    const char *name = tn_avro_text_at(node->json, "logicalType");
    if (name && strcmp(name, "decimal") == 0)
        set_decimal(node);
    for (size_t i = 0; name && i < TN_COUNT(logical_types); i++) {
        if (strcmp(name, logical_types[i].name) == 0 && node->kind == logical_types[i].base &&
            node->count == logical_types[i].size) {
            node->type = (tn_type){.kind = logical_types[i].kind, .scale = logical_types[i].scale};
            node->special = logical_types[i].special;
        }
    }
}
