/* Rows that are known before the run, as the reducer of a job without inputs. */
#pragma once

#include "engine/job.h"

/* Borrows `values`, which holds one row after another. */
TN_MUST_USE tn_status tn_constant_rows_new(tn_arena *arena, tn_value *values, size_t rows,
                                           size_t width, tn_reducer **reducer);
