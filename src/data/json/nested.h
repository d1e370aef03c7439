/* Reaching into a TN_NESTED value, which is trusted to be sound and compact JSON.
 *
 * What is found is a value as the JSON reader would give it, or NULL if there is no such part. It
 * points into `nested`, or into `arena` if a string had escapes. */
#pragma once

#include "base/arena.h"
#include "data/value.h"

/* An object's member. Unless `is_exact`, letter case and surrounding whitespace do not count, but
 * an exact match wins. */
TN_MUST_USE tn_status tn_json_member(tn_bytes nested, tn_bytes name, bool is_exact, tn_arena *arena,
                                     tn_value *found);

/* The same as JSON text, which is empty if there is no such member. */
TN_MUST_USE tn_status tn_json_find(tn_bytes nested, tn_bytes name, bool is_exact, tn_arena *arena,
                                   tn_bytes *json);

/* Takes the next name or value off the inside of an object or an array. */
TN_MUST_USE tn_status tn_json_take(tn_bytes *inside, tn_arena *arena, tn_value *found);

/* Takes the next member off the inside of an object: its name, and its value as JSON text. */
TN_MUST_USE tn_status tn_json_take_member(tn_bytes *inside, tn_arena *arena, tn_bytes *name,
                                          tn_bytes *json);

/* The value of such text, or NULL if it is empty. */
TN_MUST_USE tn_status tn_json_read_part(tn_bytes json, tn_arena *arena, tn_value *value);

/* 0 if it is not an array. */
int64_t tn_json_item_count(tn_bytes nested);

/* An array's item, counted from 1, or from -1 at its end. */
TN_MUST_USE tn_status tn_json_item(tn_bytes nested, int64_t position, tn_arena *arena,
                                   tn_value *found);
