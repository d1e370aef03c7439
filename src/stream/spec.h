/* What a job's flags and settings come to. All that tenon cannot honour is refused here, before
 * anything runs. */
#pragma once

#include "io/compress.h"
#include "stream/keys.h"
#include "stream/lines.h"
#include "stream/stream.h"

typedef struct tn_program {
    const char *role; /* "mapper", for messages */
    const char *command;
    char **argv; /* NULL: there is no program, and records pass as they are */
} tn_program;

/* Of the map side, or the reduce side. A combiner reads and writes as a reducer does. */
typedef struct tn_stream_side {
    tn_line_form input, output; /* of its program */
    size_t attempts;
    const char *variables; /* a comma list of NAME=VALUE */
} tn_stream_side;

typedef struct tn_stream_spec {
    tn_program *mappers; /* one for each input */
    tn_program combiner, reducer;
    bool aggregates; /* the reducer is `aggregate` */
    size_t reduces;  /* 0 for a map-only job */
    tn_stream_side map, reduce;

    bool has_keyed_input; /* KeyValueTextInputFormat: input lines have the form below */
    tn_line_form keyed_input;
    size_t wanted_maps, least_split, block_size;

    bool partitions_by_fields;
    tn_key_fields partitioner;
    tn_key_fields comparator; /* with no ranges, keys sort as bytes */

    tn_line_form part;
    tn_compression compression;

    size_t timeout_ms;
    bool minds_exit_status;
    size_t enough_records; /* after which a mapper may stop reading */
    const char *reporter_prefix;
} tn_stream_spec;

TN_MUST_USE tn_status tn_stream_spec_init(tn_arena *arena, const tn_stream_request *request,
                                          tn_stream_spec *spec);
