/* Avro in libtenon's jobs: a schema and a mapper for each input, one checked key schema and value
 * schema for the sort, and Avro output. docs/avro-library.md is the guide.
 *
 * A record can be seen in three ways:
 *   generic   by field name, with tn_avro_get;
 *   reflect   as a struct of yours, which a small table describes;
 *   specific  as a struct that `tenon schema --c FILE.avsc` wrote, along with that table. */
#ifndef TENON_AVRO_H
#define TENON_AVRO_H

#include "tenon.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tn_avro_kind {
    TN_AVRO_NULL,
    TN_AVRO_BOOLEAN,
    TN_AVRO_INT,
    TN_AVRO_LONG,
    TN_AVRO_FLOAT,
    TN_AVRO_DOUBLE,
    TN_AVRO_BYTES,
    TN_AVRO_STRING,
    TN_AVRO_FIXED,
    TN_AVRO_ENUM,
    TN_AVRO_RECORD,
    TN_AVRO_ARRAY,
    TN_AVRO_MAP,
    TN_AVRO_UNION
} tn_avro_kind;

#ifdef __cplusplus
}
#endif

#endif
