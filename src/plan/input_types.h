/* The types that a typed output would give the columns of an input. */
#pragma once

#include "engine/row_source.h"

/* Reads the dataset until no row can change them. Untyped columns that stay text are TN_TEXT. The
 * schema lives as long as `arena`. REQUIRES: the dataset's columns have been learnt. */
TN_MUST_USE tn_status tn_survey_input_types(tn_arena *arena, tn_dataset *dataset,
                                            const tn_run_options *options, tn_schema *schema);
