/* Finds an aggregate by its name, and applies what all of them share: FILTER and DISTINCT. */
#include <strings.h>

#include "data/calendar.h"
#include "data/interval.h"
#include "ops/aggregates/binding.h"
#include "ops/function_names.h"

static const tn_sql_aggregate *const families[] = {
    tn_basic_aggregates, tn_ordered_aggregates,  tn_moment_aggregates,
    tn_list_aggregates,  tn_holistic_aggregates, tn_sketch_aggregates,
};

tn_bytes tn_take_name(const char **names) {
    const tn_bytes name = {*names, strcspn(*names, " ")};
    *names += name.size + (name.data[name.size] == ' ');
    return name;
}

bool tn_names_include(const char *names, const char *sought) {
    const size_t size = strlen(sought);
    while (*names) {
        const tn_bytes name = tn_take_name(&names);
        if (name.size == size && !strncasecmp(name.data, sought, size))
            return true;
    }
    return false;
}

static const tn_sql_aggregate *find_in(const tn_sql_aggregate *table, const char *name) {
    for (const tn_sql_aggregate *row = table; row->names; row++)
        if (tn_names_include(row->names, name))
            return row;
    return NULL;
}

static const tn_sql_aggregate *find(const char *name) {
    const tn_sql_aggregate *row = NULL;
    for (size_t i = 0; !row && i < TN_COUNT(families); i++)
        row = find_in(families[i], name);
    return row;
}

const tn_sql_aggregate *tn_dialect_aggregate(const tn_dialect *dialect, const char *name) {
    const tn_sql_aggregate *row = NULL;
    for (size_t i = 0; dialect && !row && dialect->aggregates[i]; i++)
        row = find_in(dialect->aggregates[i], name);
    return row;
}

bool tn_aggregate_exists(const char *name) {
    return ((*name | ' ') >= 'a' && (*name | ' ') <= 'z') && find(name);
}

bool tn_aggregate_is_positional(const char *name) {
    const tn_sql_aggregate *function = find(name);
    return function && function->traits & TN_KEEPS_NULLS && function->most == 1;
}

bool tn_aggregate_keeps_input_order(const tn_builder *b, const char *name) {
    const tn_sql_aggregate *function = tn_dialect_aggregate(b->dialect, name);
    return function && function->traits & TN_KEEPS_INPUT_ORDER;
}

void tn_list_aggregates_by_name(tn_name_visitor *visit, void *state) {
    for (size_t i = 0; i < TN_COUNT(families); i++)
        for (const tn_sql_aggregate *row = families[i]; row->names; row++)
            for (const char *names = row->names; *names;)
                visit(state, tn_take_name(&names));
}

tn_bytes tn_aggregate_nearest(const char *sought, size_t *distance) {
    tn_bytes nearest = {0};
    *distance = SIZE_MAX;
    for (size_t i = 0; i < TN_COUNT(families); i++)
        for (const tn_sql_aggregate *row = families[i]; row->names; row++)
            for (const char *names = row->names; *names;) {
                const tn_bytes name = tn_take_name(&names);
                const size_t edits = tn_name_distance(tn_bytes_of(sought), name);
                nearest = edits < *distance ? name : nearest;
                *distance = tn_min(edits, *distance);
            }
    return nearest;
}

static tn_status check_count(tn_builder *b, const tn_sql_aggregate *function,
                             const tn_aggregate_call *call) {
    if (call->count >= function->least && call->count <= function->most)
        return TN_OK;
    if (function->least && function->least < function->most)
        return tn_complain(b, "%s takes %d or %d arguments, not %zu", call->name, function->least,
                           function->most, call->count);
    return tn_complain(b, "%s takes %d argument%s, not %zu", call->name, function->most,
                       tn_plural(function->most), call->count);
}

/* Distinct items lose their order on the way to JSON, so the finished list is sorted. */
static tn_status make_list_item(tn_builder *b, tn_aggregate_call *call, const tn_expr **input,
                                tn_aggregate *aggregate) {
    const tn_expr *sortable = aggregate->like = *input;
    TN_TRY(tn_expr_sortable(b, &sortable));
    if (call->is_distinct && call->order.count == 1 &&
        tn_expr_equal(call->order.values[0], sortable)) {
        static const char *const sorts[2][2] = {{"list_sort", "sort nulls first"},
                                                {"list_reverse_sort", "reverse sort nulls first"}};
        aggregate->then_sorts =
            sorts[call->order.parts->descending][call->order.parts->nulls_first];
        call->order.count = 0;
    }
    return tn_expr_list_item(b, input);
}

static tn_status only_where(tn_builder *b, const tn_expr *filter, const tn_expr **value) {
    return tn_expr_call(b, "case", (const tn_expr *[]){filter, *value}, 2, value);
}

/* Reads the text of `CASE WHEN c THEN x [ELSE 0] END` as a number inside the CASE. Many such sums
 * then share one conversion of `x`, and none converts the rows that it does not take. */
static tn_status coerce_branches(tn_builder *b, const char *name, char takes,
                                 const tn_expr **input) {
    const tn_expr *choice = *input;
    if ((takes != 'n' && takes != 'd') || !tn_expr_is(choice, "case") || choice->count > 3 ||
        choice->type.kind != TN_TEXT || choice->arguments[1]->kind != TN_EXPR_COLUMN)
        return TN_OK;
    const tn_expr *x[3] = {choice->arguments[0], choice->arguments[1],
                           choice->arguments[choice->count - 1]};
    const tn_value *other = &x[2]->literal;
    const bool is_zero =
        other->kind == TN_TEXT && tn_bytes_equal(tn_value_bytes(other), tn_bytes_of("0"));
    if (choice->count == 3 &&
        (x[2]->kind != TN_EXPR_LITERAL || !(is_zero || other->kind == TN_NULL)))
        return TN_OK;
    for (size_t i = 1; i < choice->count; i++)
        TN_TRY(tn_expr_coerce(b, name, takes, &x[i]));
    return tn_expr_call(b, "case", x, choice->count, input);
}

static tn_status check_distinct(tn_builder *b, const tn_aggregate_call *call) {
    for (size_t i = 0; i < call->order.count; i++)
        if (!tn_expr_equal(call->order.values[i], call->arguments[0]))
            return tn_complain(b, "%s%s can be ordered only by its argument",
                               call->is_distinct ? "with DISTINCT, " : "", call->name);
    for (size_t i = 1; i < call->count; i++)
        if (call->arguments[i]->kind != TN_EXPR_LITERAL)
            return tn_complain(b, "DISTINCT is not supported in %s of several columns", call->name);
    return TN_OK;
}

/* Replaces the input, and what the call is ordered by, with a column that has each value once. */
static tn_status drop_repeats(tn_builder *b, const tn_sql_aggregate *function,
                              tn_aggregate_call *call, const tn_expr **input) {
    TN_TRY(check_distinct(b, call));
    if (function->traits & TN_ADDS_NUMBERS && tn_type_is_readable((*input)->type))
        TN_TRY(tn_expr_coerce(b, call->name, 'n', input));
    TN_TRY(
        call->deduplicate(call->deduplicator, input, call->is_distinct ? NULL : &call->frequency));
    const tn_expr **order_by;
    TN_NEW(order_by, b->arena, call->order.count);
    for (size_t i = 0; i < call->order.count; i++)
        order_by[i] = *input;
    call->order.values = order_by;
    return TN_OK;
}

static tn_status count_microseconds(tn_builder *b, const tn_aggregate_call *call,
                                    const tn_expr **input, tn_aggregate *aggregate) {
    const unsigned traits = aggregate->function->traits;
    const tn_type type = (*input)->type;
    if (traits & TN_TAKES_INTERVALS && tn_type_is_interval(type)) {
        if (call->count > 1 && call->arguments[1]->type.kind == TN_LIST)
            return tn_complain(b, "a list of quantiles of intervals is not supported; take their "
                                  "seconds with epoch()");
        aggregate->from_microseconds = "to_microseconds";
        return tn_expr_call(b, "fixed length", input, 1, input);
    }
    if (!(traits & TN_TAKES_INSTANTS) ||
        (!tn_kind_is_instant(type.kind) &&
         tn_profile_instant_kind(tn_expr_profile(*input)) == TN_NULL))
        return TN_OK;
    aggregate->from_microseconds =
        type.kind == TN_TIMESTAMP ? "make_timestamptz" : "make_timestamp";
    return tn_expr_call(b, "epoch_us", input, 1, input);
}

static tn_status adapt(tn_builder *b, tn_aggregate_call *call, tn_aggregate *aggregate) {
    const tn_expr **arguments;
    TN_NEW(arguments, b->arena, call->count + 1);
    for (size_t i = 0; i < call->count; i++)
        arguments[i] = call->arguments[i];
    call->arguments = arguments;
    return aggregate->function->adapt(b, call, arguments, aggregate);
}

tn_status tn_aggregate_bind(tn_builder *b, const tn_aggregate_call *given,
                            tn_aggregate *aggregate) {
    tn_aggregate_call call = *given;
    const tn_sql_aggregate *function = tn_dialect_aggregate(b->dialect, call.name);
    function = function ? function : find(call.name);
    if (!function)
        return tn_complain(b, "there is no aggregate %s", tn_show(tn_bytes_of(call.name)).text);
    TN_TRY(check_count(b, function, &call));
    *aggregate = (tn_aggregate){.function = function};
    if (function->adapt)
        TN_TRY(adapt(b, &call, aggregate));
    function = function->common ? find(function->common) : function;
    if (!strcmp(function->names, "median") && call.arguments[0]->type.kind == TN_STRING)
        function = find("quantile_disc"); /* there is no value between two texts */
    const unsigned traits = function->traits;
    const bool gives_top = traits & TN_IGNORES_REPEATS && call.count > function->least;
    aggregate->function = function;
    aggregate->finalize = function->finalize;
    aggregate->ignores_repeats = traits & TN_IGNORES_REPEATS && !gives_top;
    const tn_expr *input = call.count ? call.arguments[0] : call.filter;
    if (call.count)
        TN_TRY(count_microseconds(b, &call, &input, aggregate));
    if (traits & TN_COLLECTS_JSON)
        TN_TRY(make_list_item(b, &call, &input, aggregate));
    if (call.filter && !(traits & TN_KEEPS_NULLS))
        TN_TRY(only_where(b, call.filter, &input));
    aggregate->is_deduplicated =
        call.deduplicate &&
        (call.is_distinct ? !aggregate->ignores_repeats : traits & TN_TAKES_FREQUENCIES);
    if (aggregate->is_deduplicated && input)
        TN_TRY(drop_repeats(b, function, &call, &input));
    if (input) {
        const bool is_sum = function->takes == 'a' && traits & TN_ADDS_NUMBERS;
        TN_TRY(coerce_branches(b, call.name, is_sum ? 'n' : function->takes, &input));
        TN_TRY(tn_expr_coerce(b, call.name, function->takes, &input));
    }
    TN_TRY(function->bind(b, &call, input, aggregate));
    return call.filter && traits & TN_KEEPS_NULLS
               ? only_where(b, call.filter, &aggregate->parts[0].input)
               : TN_OK;
}

tn_status tn_aggregate_result(tn_builder *b, const tn_aggregate *aggregate,
                              const tn_expr *const *states, const tn_expr **result) {
    *result = states[0];
    if (aggregate->finalize)
        TN_TRY(aggregate->finalize(b, aggregate, states, result));
    if (aggregate->finish)
        TN_TRY(aggregate->finish(b, aggregate, states, result));
    if (!aggregate->from_microseconds)
        return TN_OK;
    TN_TRY(tn_expr_call(b, "round", result, 1, result));
    return tn_expr_call(b, aggregate->from_microseconds, result, 1, result);
}
