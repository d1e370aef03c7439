#pragma once

#include "format/columnar/writer.h"

/* Starts a message at the start of an empty buffer, and gives the link to its header. */
size_t tn_ipc_begin_message(tn_buffer *out, int kind, uint64_t body_size);
TN_MUST_USE tn_status tn_ipc_end_message(tn_buffer *out);

/* A row group is a record batch: its head is the metadata, and its data the body. */
TN_MUST_USE tn_status tn_ipc_encoder_open(tn_arena *arena, const tn_columnar_layout *layout,
                                          tn_group_encoder **encoder);
