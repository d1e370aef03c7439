/* Cuts a container file between its blocks. */
#pragma once

#include "format/avro/container.h"
#include "format/cutter.h"

/* The source is at the first block. The cutter lives as long as `arena`. */
TN_MUST_USE tn_status tn_avro_cutter_new(tn_arena *arena, tn_source *source,
                                         const tn_avro_header *header, tn_avro_container *container,
                                         tn_cutter **cutter);
