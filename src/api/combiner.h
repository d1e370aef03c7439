/* Runs a job's combiner over what a map task emits, a buffer at a time. */
#pragma once

#include "api/task.h"

/* It lives as long as `arena`, and hands its own pairs to `next`. */
TN_MUST_USE tn_status tn_combiner_new(tn_arena *arena, tn_execution *execution,
                                      const tn_input_def *input, tn_collector *next,
                                      tn_collector **combiner);
