/* Binds the holistic aggregates: checks their constants, and chooses the form of their values. */
#include <math.h>

#include "data/real.h"
#include "ops/aggregates/binding.h"
#include "ops/aggregates/holistic.h"
#include "ops/aggregates/keyed.h"

/* Added to a variant: the direction of the call's ORDER BY counts. */
enum { WITHIN_GROUP = 1 << 8 };

static tn_status finalize(tn_builder *b, const tn_aggregate *aggregate,
                          const tn_expr *const *states, const tn_expr **result) {
    const tn_aggregate_function function = aggregate->parts[0].function;
    *result = states[0];
    if (function.state != &tn_holistic_state)
        return tn_finalize_keyed(b, aggregate, result, result);
    const tn_holistic *h = function.argument;
    TN_TRY(function.state->make_final(h, b, result));
    TN_TRY(tn_finalize_keyed(b, aggregate, result, result));
    if (h->method == TN_HOLISTIC_HISTOGRAM)
        return tn_expr_call(b, "map_from_entries", result, 1, result);
    return h->method == TN_HOLISTIC_ENTROPY ? tn_finalize_count(b, aggregate, result, result)
                                            : TN_OK;
}

tn_status tn_bind_value_list(tn_builder *b, tn_holistic *h, const tn_expr *input, tn_expr like,
                             tn_aggregate *aggregate) {
    TN_TRY(tn_value_store_join(b, &h->format.store));
    if (h->format.has_words)
        TN_TRY(tn_expr_convert(b, TN_READ_AS, (tn_type){.kind = TN_ANY}, &input));
    tn_expr *result;
    TN_NEW(result, b->arena, 1);
    *result = (tn_expr){.type = like.type, .traits = like.traits};
    if (h->gives_list) {
        result->traits = (tn_text_traits){0};
        TN_TRY(tn_type_list(b->arena, like.type, &result->type));
    }
    aggregate->like = result;
    aggregate->finalize = finalize;
    aggregate->ignores_repeats = false;
    tn_aggregate_add_part(aggregate, input, &tn_holistic_state, h);
    return TN_OK;
}

static tn_status as_item(tn_builder *b, const tn_expr *value, const tn_expr *by, bool descending,
                         const tn_expr **item) {
    const tn_aggregate_order order = {&by, &(tn_order_part){.descending = descending}, 1};
    return tn_expr_keyed(b, value, &order, TN_KEYED_AS_ITEM | TN_KEYED_SKIPS_NULL_KEY, item);
}

static tn_status read_fractions(tn_builder *b, const tn_aggregate_call *call, tn_holistic *h) {
    const tn_expr *given = call->count > 1 ? call->arguments[1] : NULL;
    const tn_value half = tn_value_of_double(0.5), *cells = &half;
    h->count = 1;
    if (given && (given->kind != TN_EXPR_LITERAL || given->literal.kind == TN_NULL))
        return tn_complain(b, "%s needs a constant fraction, or a list of them", call->name);
    if (given && (h->gives_list = given->type.kind == TN_LIST)) {
        tn_type reals;
        TN_TRY(tn_type_list(b->arena, (tn_type){.kind = TN_DOUBLE}, &reals));
        TN_TRY(tn_expr_convert(b, TN_READ_AS, reals, &given));
        tn_vector list = tn_vector_of_cells(&given->literal, 1);
        TN_TRY(tn_vector_flatten(&list, reals, b->arena, &list));
        if (!(h->count = list.offsets[1]))
            return tn_complain(b, "%s needs at least one fraction", call->name);
        TN_TRY(tn_vector_cells(list.children, NULL, h->count, b->arena, &cells));
    } else if (given) {
        TN_TRY(tn_expr_coerce(b, call->name, 'd', &given));
        cells = &given->literal;
    }
    TN_NEW(h->fractions, b->arena, h->count);
    bool has_negative = false, has_positive = false;
    for (size_t i = 0; i < h->count; i++) {
        h->fractions[i] = fabs(cells[i].real);
        has_negative |= cells[i].real < 0;
        has_positive |= cells[i].real > 0;
        if (cells[i].kind == TN_NULL || !(h->fractions[i] <= 1) || (has_negative && has_positive))
            return tn_complain(b, "the fractions of %s must all be from 0 to 1, or from -1 to 0",
                               call->name);
    }
    h->descending ^= has_negative;
    return TN_OK;
}

/* Whether each value is sure to fit a word, and to come back from it unchanged. */
static bool fits_words(const tn_expr *input) {
    const tn_type type = input->type;
    return tn_kind_is_real(type.kind) || type.kind == TN_DATE ||
           (type.kind == TN_INTEGER && input->dataset) ||
           (type.kind == TN_DECIMAL && type.precision && type.precision <= TN_MOST_SHORT_DIGITS);
}

static tn_status new_holistic(tn_builder *b, const tn_aggregate_call *call,
                              const tn_aggregate *aggregate, tn_holistic **h) {
    const int variant = aggregate->function->variant;
    TN_NEW(*h, b->arena, 1);
    (*h)->method = variant & ~WITHIN_GROUP;
    (*h)->descending = variant & WITHIN_GROUP && call->order.count && call->order.parts->descending;
    return TN_OK;
}

static tn_status bind_quantile(tn_builder *b, const tn_aggregate_call *call, const tn_expr *input,
                               tn_aggregate *aggregate) {
    tn_holistic *h;
    TN_TRY(new_holistic(b, call, aggregate, &h));
    TN_TRY(read_fractions(b, call, h));
    const tn_kind instant = tn_profile_instant_kind(tn_expr_profile(input));
    const tn_type as_instant = {.kind = instant, .scale = instant == TN_DATE ? 0 : TN_MICROSECONDS};
    if (h->method != TN_HOLISTIC_DISCRETE && instant != TN_NULL)
        TN_TRY(tn_expr_convert(b, TN_READ_AS, as_instant, &input));
    if (h->method == TN_HOLISTIC_APPROXIMATE && input->type.kind == TN_INTEGER)
        TN_TRY(tn_expr_convert(b, TN_CAST, tn_type_plain(input->type), &input));
    else if (h->method != TN_HOLISTIC_DISCRETE && !tn_kind_is_temporal(input->type.kind) &&
             !(h->method == TN_HOLISTIC_APPROXIMATE && fits_words(input)))
        TN_TRY(tn_expr_coerce(b, call->name, 'd', &input));
    tn_expr like = *input;
    h->type = input->type;
    h->format.has_words = h->method != TN_HOLISTIC_DISCRETE || fits_words(input);
    if (h->method != TN_HOLISTIC_DISCRETE && tn_kind_is_real(like.type.kind))
        like.type = (tn_type){.kind = TN_DOUBLE};
    if (h->method == TN_HOLISTIC_CONTINUOUS && like.type.kind == TN_DATE)
        like.type.kind = TN_LOCAL_TIMESTAMP;
    if (h->method != TN_HOLISTIC_DISCRETE && like.type.kind != TN_DATE &&
        tn_kind_is_temporal(like.type.kind))
        like.type.scale = TN_MICROSECONDS;
    if (!h->format.has_words)
        TN_TRY(as_item(b, input, input, false, &input));
    return tn_bind_value_list(b, h, input, like, aggregate);
}

tn_status tn_bind_top_list(tn_builder *b, const tn_aggregate_call *call, const tn_expr *value,
                           const tn_expr *by, bool descending, tn_aggregate *aggregate) {
    const tn_expr *count = call->arguments[call->count - 1], *item;
    if (count->kind != TN_EXPR_LITERAL || count->literal.kind != TN_INTEGER ||
        count->literal.integer < 1)
        return tn_complain(
            b, "the last argument of %s is how many values to give: a constant, 1 or more",
            call->name);
    tn_holistic *h;
    TN_NEW(h, b->arena, 1);
    *h = (tn_holistic){
        .method = TN_HOLISTIC_TOP, .gives_list = true, .count = (size_t)count->literal.integer};
    TN_TRY(as_item(b, value, by, descending, &item));
    return tn_bind_value_list(b, h, item, *value, aggregate);
}

static tn_status bind_bins(tn_builder *b, const tn_aggregate_call *call, const tn_expr *input,
                           tn_aggregate *aggregate) {
    enum { MOST_BINS = 10000 };
    const tn_value *count = &call->arguments[1]->literal;
    if (count->kind != TN_INTEGER || count->integer < 2 || count->integer > MOST_BINS)
        return tn_complain(b, "%s needs a constant count of bins, from 2 to %d", call->name,
                           MOST_BINS);
    tn_holistic *h;
    TN_NEW(h, b->arena, 1);
    *h = (tn_holistic){.format.has_words = true,
                       .method = TN_HOLISTIC_BINS,
                       .type = input->type,
                       .gives_list = true,
                       .count = (size_t)count->integer};
    const tn_type_field fields[] = {{.name = "x", .type.kind = TN_DOUBLE},
                                    {.name = "y", .type.kind = TN_DOUBLE}};
    tn_expr like = {0};
    TN_TRY(tn_type_struct(b->arena, fields, 2, &like.type));
    return tn_bind_value_list(b, h, input, like, aggregate);
}

static tn_value attach_count(const tn_call *call, const tn_value *x) {
    tn_buffer_append(call->scratch, &x[1].integer, sizeof x[1].integer);
    tn_keyed_put_value(call->scratch, x[0]);
    return tn_call_built_text(call);
}

static tn_status bind_frequencies(tn_builder *b, const tn_aggregate_call *call,
                                  const tn_expr *input, tn_aggregate *aggregate) {
    static const tn_function counted = {"counted value", "aa", TN_BINARY, attach_count,
                                        .can_fault = true};
    tn_holistic *h;
    TN_TRY(new_holistic(b, call, aggregate, &h));
    if (h->method == TN_HOLISTIC_MODE && call->frequency) {
        const tn_order_part parts[] = {{.descending = true},
                                       {.column = 1, .descending = h->descending}};
        const tn_aggregate_order order = {(const tn_expr *[]){call->frequency, input}, parts, 2};
        return tn_bind_first_by(b, input, &order, 0, aggregate);
    }
    const tn_expr *item = input;
    if ((h->is_counted = call->frequency))
        TN_TRY(tn_expr_apply(b, &counted, (const tn_expr *[]){input, call->frequency}, 2, &item));
    TN_TRY(as_item(b, item, input, false, &item));
    tn_expr like = h->method == TN_HOLISTIC_ENTROPY ? (tn_expr){.type.kind = TN_DOUBLE} : *input;
    if ((h->gives_list = h->method == TN_HOLISTIC_HISTOGRAM)) {
        const tn_type_field fields[] = {{.name = "key", .type = input->type},
                                        {.name = "value", .type.kind = TN_INTEGER}};
        TN_TRY(tn_type_struct(b->arena, fields, 2, &like.type));
    }
    return tn_bind_value_list(b, h, item, like, aggregate);
}

const tn_sql_aggregate tn_holistic_aggregates[] = {
    {"median", 'a', 1, 1, .bind = bind_quantile, finalize, TN_HOLISTIC_CONTINUOUS,
     TN_ADDS_NUMBERS | TN_TAKES_INTERVALS},
    {"quantile_cont percentile", 'a', 2, 2, .bind = bind_quantile, finalize, TN_HOLISTIC_CONTINUOUS,
     TN_ADDS_NUMBERS | TN_TAKES_INTERVALS},
    {"percentile_cont", 'a', 2, 2, .bind = bind_quantile, finalize,
     TN_HOLISTIC_CONTINUOUS | WITHIN_GROUP, TN_TAKES_INTERVALS},
    {"quantile_disc quantile", 'a', 1, 2, .bind = bind_quantile, finalize,
     .variant = TN_HOLISTIC_DISCRETE},
    {"percentile_disc", 'a', 2, 2, .bind = bind_quantile, finalize,
     .variant = TN_HOLISTIC_DISCRETE | WITHIN_GROUP},
    {"reservoir_quantile", 'a', 2, 3, .bind = bind_quantile, finalize,
     .variant = TN_HOLISTIC_DISCRETE},
    {"approx_quantile percentile_approx", 'a', 2, 3, .bind = bind_quantile, finalize,
     TN_HOLISTIC_APPROXIMATE, TN_ADDS_NUMBERS},
    {"quantile:bins", 'd', 2, 3, .bind = bind_quantile, finalize, TN_HOLISTIC_BIN_QUANTILE,
     TN_ADDS_NUMBERS},
    {"histogram_numeric", 'd', 2, 2, .bind = bind_bins, finalize, TN_HOLISTIC_BINS,
     TN_ADDS_NUMBERS},
    {"mad", 'd', 1, 1, .bind = bind_quantile, finalize, TN_HOLISTIC_MAD, TN_ADDS_NUMBERS},
    {"mode", 'a', 1, 1, .bind = bind_frequencies, finalize, TN_HOLISTIC_MODE | WITHIN_GROUP,
     TN_TAKES_FREQUENCIES},
    {"entropy", 'a', 1, 1, .bind = bind_frequencies, finalize, TN_HOLISTIC_ENTROPY,
     TN_TAKES_FREQUENCIES},
    {"histogram", 'a', 1, 1, .bind = bind_frequencies, finalize, TN_HOLISTIC_HISTOGRAM,
     TN_TAKES_FREQUENCIES},
    {0},
};
