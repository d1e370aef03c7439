/* Many members of one JSON object, found in a single pass over it. */
#pragma once

#include "ops/functions/function.h"

/* Whether the call takes a member with a constant name from JSON. */
bool tn_is_json_member_call(const tn_expr *expr);

/* `calls` are such calls on one object. Makes `*scan`, a function of that object alone, and
 * replaces each call by one whose arguments are the object and the result of `*scan`. */
TN_MUST_USE tn_status tn_share_json_scan(tn_arena *arena, const tn_expr **calls, size_t count,
                                         const tn_expr **scan);
