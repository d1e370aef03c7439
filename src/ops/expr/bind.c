/* From a function's name and arguments to a typed call. */
#include <strings.h>

#include "ops/compute.h"
#include "ops/function_names.h"
#include "ops/functions/intervals.h"
#include "ops/functions/nested/nested.h"
#include "ops/functions/regex.h"

static const tn_function *const families[] = {
    tn_logic_functions,       tn_comparison_functions, tn_lookup_functions,
    tn_arithmetic_functions,  tn_number_functions,     tn_text_functions,
    tn_search_functions,      tn_like_functions,       tn_date_functions,
    tn_date_format_functions, tn_json_functions,       tn_array_functions,
    tn_regex_functions,       tn_presence_functions,   tn_constructor_functions,
    tn_access_functions,      tn_typed_list_functions, tn_series_functions,
    tn_macro_functions,       tn_encoding_functions,   tn_integer_functions,
    tn_similarity_functions,  tn_printf_functions,     tn_json_text_functions,
    tn_zone_functions,        tn_interval_functions,   tn_java_regex_functions,
    tn_java_date_functions,   tn_url_functions,        tn_number_format_functions,
    tn_cipher_functions,      tn_word_functions,       tn_json_path_functions,
    tn_set_functions,         tn_xpath_functions,      tn_near_key_functions,
};

static bool is_called(const char *own, const char *name) {
    return (*own | ' ') == (*name | ' ') && !strcasecmp(own, name);
}

const tn_function *tn_function_in(const tn_function *table, const char *name) {
    for (const tn_function *row = table; row->name; row++)
        if (is_called(row->name, name) || (row->alias && is_called(row->alias, name)))
            return row;
    return NULL;
}

static const tn_function *find(const char *name) {
    const tn_function *row = NULL;
    for (size_t i = 0; !row && i < TN_COUNT(families); i++)
        row = tn_function_in(families[i], name);
    return row;
}

bool tn_function_exists(const char *name) {
    return find(name) != NULL;
}

bool tn_function_is_volatile(const char *name) {
    const tn_function *function = find(name);
    return function && function->has_effects && !*function->takes;
}

/* Operators, AND, OR and NOT among them, are not called by name. */
static bool is_word(const tn_function *row, const char *name) {
    return name && *name >= 'a' && *name <= 'z' && !strchr(name, ' ') && *row->takes != 'b';
}

void tn_list_functions(tn_name_visitor *visit, void *state) {
    for (size_t i = 0; i < TN_COUNT(families); i++)
        for (const tn_function *row = families[i]; row->name; row++) {
            if (is_word(row, row->name))
                visit(state, tn_bytes_of(row->name));
            if (is_word(row, row->alias))
                visit(state, tn_bytes_of(row->alias));
        }
}

const char *tn_function_nearest(const char *name, size_t *distance) {
    const char *nearest = NULL;
    *distance = SIZE_MAX;
    for (size_t i = 0; i < TN_COUNT(families); i++)
        for (const tn_function *row = families[i]; row->name; row++) {
            size_t edits = tn_name_distance(tn_bytes_of(name), tn_bytes_of(row->name));
            if (is_word(row, row->name) && edits < *distance) {
                *distance = edits;
                nearest = row->name;
            }
        }
    return nearest;
}

static tn_status check_count(tn_builder *b, const tn_function *function, size_t count) {
    const char *takes = function->takes, *name = function->name;
    size_t least = strcspn(takes, "|*"), most = strlen(takes) - (takes[least] == '|');
    bool is_open = strchr(takes, '*');
    if (count >= least && (is_open || count <= most))
        return TN_OK;
    if (is_open || least == most)
        return tn_complain(b, "%s takes %s%zu argument%s, not %zu", name,
                           is_open ? "at least " : "", least, tn_plural(least), count);
    return tn_complain(b, "%s takes %zu to %zu arguments, not %zu", name, least, most, count);
}

static tn_status fit_arguments(tn_call_draft *draft) {
    tn_expr *call = &draft->call;
    const char *letter = call->function->takes;
    for (size_t i = 0; i < call->count; i++, letter++) {
        letter += (*letter == '|') - (*letter == '*');
        TN_TRY(tn_expr_coerce(draft->builder, call->function->name, *letter, &draft->arguments[i]));
    }
    return TN_OK;
}

static void give_type(tn_expr *call) {
    call->type = (tn_type){.kind = call->function->gives};
    if (call->type.kind != TN_TEXT)
        return;
    for (size_t i = 0; i < call->count; i++)
        if (call->arguments[i]->type.kind == TN_TEXT || call->arguments[i]->traits.is_line) {
            call->traits.profile = call->arguments[i]->traits.profile;
            return;
        }
    call->type.kind = TN_STRING;
}

tn_status tn_expr_apply(tn_builder *b, const tn_function *function, const tn_expr *const *arguments,
                        size_t count, const tn_expr **expr) {
    TN_TRY(check_count(b, function, count));
    tn_call_draft draft = {
        b, {.kind = TN_EXPR_CALL, .function = function, .count = count}, NULL, NULL};
    TN_NEW(draft.arguments, b->arena, count + 1);
    for (size_t i = 0; i < count; i++)
        draft.arguments[i] = arguments[i];
    draft.call.arguments = draft.arguments;
    TN_TRY(fit_arguments(&draft));
    give_type(&draft.call);
    if (function->bind)
        TN_TRY(function->bind(&draft));
    if (draft.instead) {
        *expr = draft.instead;
        return TN_OK;
    }
    if (function->names_line)
        tn_expr_locate(&draft.call, draft.arguments);
    return tn_expr_seal_call(b, &draft.call, expr);
}

/* Untyped text beside a list is a JSON array. */
static bool joins_lists(const char *name, const tn_expr *const *x, size_t count) {
    for (size_t i = 0; count == 2 && i < 2 && !strcmp(name, "||"); i++)
        if (x[i]->type.kind == TN_LIST &&
            (x[!i]->type.kind == TN_LIST || x[!i]->type.kind == TN_TEXT ||
             x[!i]->type.kind == TN_NESTED))
            return true;
    return false;
}

tn_status tn_expr_call(tn_builder *b, const char *name, const tn_expr *const *arguments,
                       size_t count, const tn_expr **expr) {
    const tn_function *function = tn_temporal_overload(name, arguments, count);
    if (!function)
        function = find(joins_lists(name, arguments, count) ? "joined lists" : name);
    if (!function)
        return tn_complain(b, "there is no function %s", tn_show(tn_bytes_of(name)).text);
    return tn_expr_apply(b, function, arguments, count, expr);
}

/* Constant folding. The value's bytes may lie in `scratch`. */
static tn_status work_out(tn_arena *scratch, const tn_expr *call, tn_value *value) {
    if (call->function->control) {
        tn_evaluator *evaluator;
        const tn_batch *results;
        TN_TRY(tn_evaluator_new(scratch, &call, 1, 1, &evaluator));
        TN_TRY(tn_evaluator_run(evaluator, &(tn_batch){.rows = 1}, &results));
        *value = results->columns[0].cells[0];
        return TN_OK;
    }
    const tn_value **cells;
    tn_vector *arguments, result;
    tn_buffer *text;
    TN_NEW(cells, scratch, call->count);
    TN_NEW(arguments, scratch, call->count);
    TN_NEW(text, scratch, 1);
    TN_TRY(tn_buffer_init_in(text, scratch));
    for (size_t i = 0; i < call->count; i++)
        arguments[i] = tn_vector_constant(call->arguments[i]->type, call->arguments[i]->literal, 1);
    tn_call run = {.expr = call,
                   .vectors = arguments,
                   .rows = 1,
                   .arena = scratch,
                   .arrays = scratch,
                   .scratch = text};
    TN_TRY(tn_call_apply(&run, cells, &result));
    return tn_vector_value(&result, 0, scratch, value);
}

static tn_status fold(tn_builder *b, const tn_expr *call, tn_value *value) {
    tn_arena scratch;
    tn_arena_init(&scratch, b->arena->cx);
    tn_status status = work_out(&scratch, call, value);
    if (status == TN_OK)
        status = tn_value_keep(value, b->arena);
    tn_arena_release(&scratch);
    return status;
}

typedef struct tn_profiled_call {
    const tn_expr *expr;
    struct tn_profiled_call *next;
} profiled_call;

static tn_shown show_call(const void *expr, tn_context *cx) {
    return tn_expr_show(expr, cx);
}

/* Equal calls share a profile, so that either can stand for the other. */
static tn_status seal_with_profile(tn_builder *b, const tn_expr *call, const tn_expr **expr) {
    enum { BUCKETS = 2048 };
    TN_TRY(tn_expr_seal(b, call, expr));
    if (call->type.kind != TN_TEXT || call->passes_values || !b->profiler)
        return TN_OK;
    tn_expr *sealed = (tn_expr *)*expr;
    if (!b->calls)
        TN_NEW(b->calls, b->arena, BUCKETS);
    profiled_call **bucket = &b->calls[sealed->hash % BUCKETS], *added;
    sealed->owns_profile = true;
    for (const profiled_call *known = *bucket; known; known = known->next) {
        sealed->traits.profile = known->expr->traits.profile;
        if (tn_expr_equal(sealed, known->expr))
            return TN_OK;
    }
    const bool has_parent = tn_expr_profile(call->arguments[0]) && !tn_expr_is(call, "field");
    TN_TRY(tn_profile_derive(b->profiler, call->traits.profile,
                             has_parent ? call->arguments[0]->traits.profile : NULL, sealed->hash,
                             &sealed->traits.profile));
    tn_profile_set_title(sealed->traits.profile, show_call, sealed);
    TN_NEW(added, b->arena, 1);
    *added = (profiled_call){sealed, *bucket};
    *bucket = added;
    return TN_OK;
}

tn_status tn_expr_seal_call(tn_builder *b, const tn_expr *call, const tn_expr **expr) {
    for (size_t i = 0; i < call->count; i++)
        if (call->arguments[i]->kind != TN_EXPR_LITERAL || call->is_volatile)
            return seal_with_profile(b, call, expr);
    tn_expr node = {
        .kind = TN_EXPR_LITERAL, .type = call->type, .traits.shape = call->traits.shape};
    TN_TRY(fold(b, call, &node.literal));
    if (node.literal.kind == TN_FAULT)
        return tn_complain(b, "%.*s", TN_SPLAT(tn_value_bytes(&node.literal)));
    return tn_expr_seal(b, &node, expr);
}

tn_status tn_expr_wrap(tn_builder *b, tn_expr call, const tn_expr *argument, const tn_expr **expr) {
    const tn_expr **arguments;
    TN_NEW(arguments, b->arena, 1);
    arguments[0] = argument;
    call.kind = TN_EXPR_CALL;
    call.arguments = arguments;
    call.count = 1;
    return tn_expr_seal_call(b, &call, expr);
}
