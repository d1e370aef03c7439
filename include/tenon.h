/* libtenon: MapReduce and joins on files of any size. */
#ifndef TENON_H
#define TENON_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TN_VERSION "0.1.0"

typedef enum tn_status {
    TN_OK = 0,
    TN_FAILED = 1,    /* a file, the data or the run failed */
    TN_INVALID = 2,   /* the options or the query are wrong */
    TN_CANCELLED = 3, /* the caller asked to stop */
    TN_CLOSED = 4,    /* whoever was reading the output went away */
} tn_status;

/* A borrowed run of bytes. It has no terminator. */
typedef struct tn_bytes {
    const char *data;
    size_t size;
} tn_bytes;

#ifdef __cplusplus
}
#endif

#endif
