/* A spool materializes some rows, so that several operators can read the same ones. A few pages
 * stay in memory, and the rest go to the run's spill. Make these calls between pipelines. */
#pragma once

#include "engine/stage.h"

typedef struct tn_spool tn_spool;

/* It lives as long as the pool's arena. One pipeline at a time may fill the spools of a pool. */
TN_MUST_USE tn_status tn_spool_new(tn_run *run, tn_spool_pool *pool, size_t width, bool keeps_order,
                                   tn_spool **spool);

/* Takes the rows, until tn_spool_finish. */
tn_stage *tn_spool_stage(tn_spool *spool);
TN_MUST_USE tn_status tn_spool_finish(tn_spool *spool);

/* Sends all the rows to `out`. */
TN_MUST_USE tn_status tn_spool_read(tn_spool *spool, const tn_pipeline *out);

/* Drops the rows, so that it can be filled again. */
void tn_spool_clear(tn_spool *spool);

/* The pages that it has, or would have if it were finished now. */
size_t tn_spool_page_count(const tn_spool *spool);

/* For a caller that has its own producer. A cursor suits any spool of the same width. */
typedef struct tn_spool_cursor tn_spool_cursor;
TN_MUST_USE tn_status tn_spool_cursor_new(const tn_spool *spool, tn_worker *worker,
                                          tn_spool_cursor **cursor);
TN_MUST_USE tn_status tn_spool_send_page(const tn_spool *spool, size_t number,
                                         tn_spool_cursor *cursor, tn_worker *worker,
                                         tn_local_state *out);
