/* The run state that the operators of one plan share, and how its memory is divided among them. */
#pragma once

#include "engine/spill.h"
#include "format/rejects.h"

/* A zeroed struct gives the defaults. The memory cap is the context's. */
typedef struct tn_run_options {
    size_t threads;
    const char *temp_dir;
    size_t split_size; /* for tests; so are the next */
    size_t quota;      /* the size of every reservation */
    bool has_no_runtime_filters;
} tn_run_options;

/* Where some spools keep their rows. */
typedef struct tn_spool_pool {
    tn_arena *arena;
    size_t room; /* the bytes that they may still keep in memory */
} tn_spool_pool;

typedef struct tn_run {
    tn_context *cx;
    size_t threads;    /* cut to what the memory can carry */
    size_t batch_rows; /* the most in any batch */
    size_t split_size;
    size_t pool, reserved;    /* for operators; see engine/reservation.h */
    bool is_overcommitted;    /* the pool is more than the cap leaves */
    bool is_pool_for_each;    /* by the `quota` option */
    size_t most_reservations; /* at one time */
    size_t writer_memory;     /* for each part of the output that holds rows, besides the pool */
    const char *temp_dir;
    tn_spill *spill;
    tn_rejects *rejects;          /* NULL unless the caller sets it */
    struct tn_analysis *analysis; /* likewise */
    tn_spool_pool *spools;        /* for the spools that start now; NULL unless it `has_spools` */
    size_t pipelines;             /* that have begun */
} tn_run;

/* What a run's buffers must be sized for. */
typedef struct tn_demand {
    size_t columns;     /* summed over the batches that one thread holds at once */
    size_t reducers;    /* that hold memory at the same time */
    size_t writers;     /* see tn_output_writers */
    size_t codecs;      /* the bytes of decompressors' windows */
    size_t scan_caches; /* their bytes; see engine/shared_scans.h */
    size_t
        cursor; /* the bytes that a reader and the stages keep for each thread, besides buffers */
    bool has_spools;
} tn_demand;

/* Half of the machine's memory. */
size_t tn_default_memory(void);

/* The run lives as long as `arena`. */
TN_MUST_USE tn_status tn_run_init(tn_run *run, tn_arena *arena, const tn_run_options *options,
                                  tn_demand demand);
