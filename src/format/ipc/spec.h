/* The numbers of Arrow's Message.fbs and File.fbs. Those of Schema.fbs are in schema.c. */
#pragma once

#include "base/text.h"

#define TN_IPC_MAGIC "ARROW1"
#define TN_IPC_CONTINUATION UINT32_MAX

/* Lengths are at most this, so that their sums do not overflow. */
#define TN_IPC_MOST_ROWS (UINT64_C(1) << 40)

enum { TN_IPC_V4 = 3, TN_IPC_V5 = 4 };
enum { TN_IPC_SCHEMA = 1, TN_IPC_DICTIONARY, TN_IPC_BATCH };
enum { TN_IPC_LZ4, TN_IPC_ZSTD };

/* The fields of tables. */
enum { TN_IPC_VERSION, TN_IPC_HEADER_KIND, TN_IPC_HEADER, TN_IPC_BODY_SIZE };
enum { TN_IPC_LENGTH, TN_IPC_NODES, TN_IPC_BUFFERS, TN_IPC_COMPRESSION, TN_IPC_VARIADIC_COUNTS };
enum { TN_IPC_DICTIONARY_ID, TN_IPC_DICTIONARY_DATA, TN_IPC_IS_DELTA };
enum { TN_IPC_FOOTER_SCHEMA = 1, TN_IPC_FOOTER_DICTIONARIES, TN_IPC_FOOTER_BATCHES };

typedef struct tn_ipc_node {
    uint64_t length, null_count;
} tn_ipc_node;

typedef struct tn_ipc_extent {
    uint64_t offset, size;
} tn_ipc_extent;

typedef struct tn_ipc_block {
    uint64_t offset, metadata_size, body_size;
} tn_ipc_block;

/* In place of a compressed buffer's plain size. */
#define TN_IPC_NOT_COMPRESSED UINT64_MAX

#define tn_ipc_corrupt(cx, name, what) tn_fail(cx, "%s is not valid Arrow: %s", name, what)
