/* Turns options, as the command and the library both take them, into requests for the planner. A
 * request points into its options, and into the arena of `reads`. */
#pragma once

#include "plan/diff_plan.h"

/* Of a list that ends in NULL, or is NULL. */
static inline size_t tn_list_length(const char *const *list) {
    size_t count = 0;
    while (list && list[count])
        count++;
    return count;
}

/* These two leave out the options of the output and of the audit, and take `reads` for `read`. */
TN_MUST_USE tn_status tn_join_request_new(const tn_join_options *join, tn_read_settings *reads,
                                          tn_join_request **request);
TN_MUST_USE tn_status tn_diff_request_new(const tn_diff_options *diff, tn_read_settings *reads,
                                          tn_diff_request **request);

/* `text` may be NULL. */
TN_MUST_USE tn_status tn_parse_strategy(tn_context *cx, const char *text, tn_strategy *strategy);

/* Each of `lists` has names with commas between. */
TN_MUST_USE tn_status tn_parse_partition_by(tn_arena *arena, const char *const *lists, size_t count,
                                            tn_output_options *output);

/* The result may replace an input, but a report on the run should not. `path` may be NULL. */
TN_MUST_USE tn_status tn_plan_check_not_input(const tn_plan *plan, const char *option,
                                              const char *path);
