/* What the builder of expressions shares with the functions' `bind` steps. */
#pragma once

#include "ops/functions/function.h"

#define tn_complain(b, ...) (tn_record_complaint(b, __VA_ARGS__), TN_INVALID)

TN_PRINTF(2) void tn_record_complaint(tn_builder *b, const char *format, ...);

/* Copies a node into the arena, with what follows from its arguments filled in. */
TN_MUST_USE tn_status tn_expr_seal(tn_builder *b, const tn_expr *node, const tn_expr **expr);

/* The same for a call, which becomes a literal if its arguments are. */
TN_MUST_USE tn_status tn_expr_seal_call(tn_builder *b, const tn_expr *call, const tn_expr **expr);

/* tn_expr_call, for a function that need not be in any table. */
TN_MUST_USE tn_status tn_expr_apply(tn_builder *b, const tn_function *function,
                                    const tn_expr *const *arguments, size_t count,
                                    const tn_expr **expr);

/* Converts to what a letter of tn_function's `takes` asks for. `user` is named in a complaint. */
TN_MUST_USE tn_status tn_expr_coerce(tn_builder *b, const char *user, char letter,
                                     const tn_expr **expr);

/* The conversions that nobody asked for differ from CAST in losing nothing: a date or a timestamp
 * stays whichever it is. One for a comparison also takes numerals of any length. One for a clock
 * reads a time of day as a timestamp too. */
typedef enum { TN_CAST, TN_TRY_CAST, TN_READ_AS, TN_COMPARE_AS, TN_READ_AS_CLOCK } tn_conversion;

TN_MUST_USE tn_status tn_expr_convert(tn_builder *b, tn_conversion how, tn_type type,
                                      const tn_expr **expr);

/* If all that a call reads comes from one input, lets its faults name that. `arguments` are the
 * call's, and have room for one more. */
void tn_expr_locate(tn_expr *call, const tn_expr **arguments);

/* A fault that gives the row's file and line, as far as they are known, and then the two texts. */
tn_value tn_call_place_fault(const tn_call *call, size_t row, const char *title, tn_bytes reason);

/* Makes it untyped text. A literal is read as it would be among the values of `beside`; with
 * `is_strict`, one that is ambiguous there is refused. */
TN_MUST_USE tn_status tn_expr_untype(tn_builder *b, tn_profile *beside, bool is_strict,
                                     const tn_expr **expr);

/* Text that holds a JSON object or array is parsed; a scalar type is refused. */
TN_MUST_USE tn_status tn_expr_as_nested(tn_builder *b, const tn_expr **expr);

/* The same, but broken JSON is NULL. */
TN_MUST_USE tn_status tn_expr_as_nested_or_null(tn_builder *b, const tn_expr **expr);

/* If both sides of a comparison are lists, structs or maps, replaces them with their sort keys. */
TN_MUST_USE tn_status tn_expr_comparable(tn_builder *b, const tn_expr *sides[2]);

/* For list(): a value as the JSON of an item, and the list of items that were joined by commas. */
TN_MUST_USE tn_status tn_expr_list_item(tn_builder *b, const tn_expr **expr);
TN_MUST_USE tn_status tn_expr_list_of_items(tn_builder *b, const tn_expr *like,
                                            const tn_expr **expr);

/* Seals `call`, which has its function and type, as a call of one argument. */
TN_MUST_USE tn_status tn_expr_wrap(tn_builder *b, tn_expr call, const tn_expr *argument,
                                   const tn_expr **expr);

/* A `bind` step: the arguments and the result all get one type. */
TN_MUST_USE tn_status tn_bind_alike(tn_call_draft *draft);

/* `bind` steps that turn equalities with constants into look-ups: for AND and OR, and for a CASE
 * that has its types. */
TN_MUST_USE tn_status tn_bind_connective(tn_call_draft *draft);
TN_MUST_USE tn_status tn_bind_switch(tn_call_draft *draft);

/* Takes `.name`, `."name"` or `[0]` off a JSON path, as a name or a position from 1. */
bool tn_json_path_take_step(tn_bytes *path, tn_value *step);

/* An array of the members of an array's objects, with those that are arrays spliced in. Leaves
 * `*found` as it is if there are none. REQUIRES: the call's scratch is empty. */
TN_MUST_USE tn_status tn_json_collect_members(const tn_call *call, tn_bytes array, tn_bytes name,
                                              tn_value *found);

/* The same test for WHERE and ON, in which a NULL side of an AND takes precedence over a fault. */
TN_MUST_USE tn_status tn_expr_as_filter(tn_builder *b, const tn_expr *from, const tn_expr **expr);

/* Whether this is a literal whose text is an ISO date or timestamp. */
bool tn_expr_is_instant_literal(const tn_expr *expr);

/* Its description, cut short, for a message. */
tn_shown tn_expr_show(const tn_expr *expr, tn_context *cx);

/* The same, kept in the builder's arena. */
TN_MUST_USE tn_status tn_expr_title(tn_builder *b, const tn_expr *expr, const char **title);

/* Whether the type's values are read as their use demands. */
static inline bool tn_type_is_readable(tn_type type) {
    return type.kind == TN_TEXT || type.kind == TN_STRING || type.kind == TN_ANY;
}

#define TN_ANY_DECIMAL ((tn_type){.kind = TN_DECIMAL, .scale = TN_UNKNOWN_SCALE})
#define TN_ANY_INSTANT ((tn_type){.kind = TN_LOCAL_TIMESTAMP, .scale = TN_MICROSECONDS})
