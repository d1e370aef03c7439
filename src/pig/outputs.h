/* The statements that take a relation: STORE, DUMP, EXPLAIN and DESCRIBE. */
#pragma once

#include "pig/pig.h"
#include "pig/syntax.h"

/* Plans and launches several STOREs, or one DUMP or EXPLAIN. */
TN_MUST_USE tn_status tn_pig_run_outputs(tn_arena *arena, const tn_pig_request *request,
                                         const tn_pig_script *script, size_t first, size_t end);

TN_MUST_USE tn_status tn_pig_describe(tn_arena *arena, const tn_pig_request *request,
                                      const tn_pig_script *script,
                                      const tn_pig_statement *statement);

/* Refuses a wrong name or type, as far as declared schemas show. It opens no file. */
TN_MUST_USE tn_status tn_pig_check_types(tn_arena *arena, const tn_pig_request *request,
                                         const tn_pig_script *script,
                                         const tn_pig_statement *statement);
