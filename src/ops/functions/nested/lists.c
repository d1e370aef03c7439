/* Functions that give one list from another, or reduce it to a value. */
#include "data/order.h"
#include "data/print.h"
#include "data/real.h"
#include "ops/functions/characters.h"
#include "ops/functions/nested/nested.h"

static tn_status bind_like_list(tn_call_draft *draft) {
    TN_TRY(tn_expr_as_list(draft, 0));
    draft->call.type = draft->arguments[0]->type;
    draft->call.traits.profile = draft->arguments[0]->traits.profile;
    return TN_OK;
}

/* Both ends count from 1, or from -1 at the end, and are included. */
static tn_status slice(const tn_call *call, tn_vector *result) {
    tn_lists lists;
    tn_list_writer out;
    const tn_value *firsts, *lasts;
    TN_TRY(tn_lists_open(&lists, call, 0));
    TN_TRY(tn_all_cells(call, &call->vectors[1], &firsts));
    TN_TRY(tn_all_cells(call, &call->vectors[2], &lasts));
    TN_TRY(tn_list_writer_init(&out, call, result));
    for (size_t row = 0; row < call->rows; row++) {
        bool is_valid = tn_lists_has(&lists, row) && firsts[row].kind == TN_INTEGER &&
                        lasts[row].kind == TN_INTEGER;
        tn_range range = tn_lists_range(&lists, row);
        int64_t length = (int64_t)(range.end - range.first);
        int64_t first = firsts[row].integer, last = lasts[row].integer;
        first += first < 0 ? length + 1 : 0;
        last += last < 0 ? length + 1 : 0;
        for (int64_t at = first < 1 ? 1 : first; is_valid && at <= last && at <= length; at++)
            TN_TRY(tn_list_choose(&out, range.first + (size_t)at - 1));
        TN_TRY(tn_list_end_row(&out, is_valid));
    }
    return tn_list_writer_finish(&out, lists.flat.children);
}

typedef enum { REVERSE, SORT, SORT_DESCENDING, DISTINCT, LEAST, GREATEST } arrangement;

static void reverse(tn_index *items, size_t count) {
    for (size_t i = 0; i < count / 2; i++) {
        tn_index first = items[i];
        items[i] = items[count - 1 - i];
        items[count - 1 - i] = first;
    }
}

/* Rearranges the items of one list, and returns how many stay. NULLs sort last either way. */
static size_t arrange(arrangement how, const tn_vector *child, const tn_value *keys,
                      tn_index *items, size_t count) {
    if (how == REVERSE) {
        reverse(items, count);
        return count;
    }
    tn_sort_by_keys(items, count, keys);
    size_t present = count, kept = 0;
    while (present && tn_vector_is_null(child, items[present - 1]))
        present--;
    if (how == SORT_DESCENDING)
        reverse(items, present);
    for (size_t i = 0; how == DISTINCT && i < present; i++)
        if (!kept || !tn_bytes_equal(tn_value_bytes(&keys[items[kept - 1]]),
                                     tn_value_bytes(&keys[items[i]])))
            items[kept++] = items[i];
    return how == DISTINCT ? kept : count;
}

static tn_status rearrange(const tn_call *call, tn_vector *result) {
    const arrangement how = tn_call_variant(call);
    tn_lists lists;
    tn_list_writer out;
    tn_value *keys = NULL;
    tn_index *items;
    TN_TRY(tn_lists_open(&lists, call, 0));
    const tn_vector *child = lists.flat.children;
    if (how != REVERSE)
        TN_TRY(tn_sort_keys_of(child, tn_item_type(call->expr), call->arena, &keys));
    TN_NEW(items, call->arena, child->count);
    TN_TRY(tn_list_writer_init(&out, call, result));
    for (size_t row = 0; row < call->rows; row++) {
        tn_range range = tn_lists_range(&lists, row);
        for (size_t at = range.first; at < range.end; at++)
            items[at - range.first] = (tn_index)at;
        size_t count = arrange(how, child, keys, items, range.end - range.first);
        for (size_t i = 0; i < count; i++)
            TN_TRY(tn_list_choose(&out, items[i]));
        TN_TRY(tn_list_end_row(&out, tn_lists_has(&lists, row)));
    }
    return tn_list_writer_finish(&out, child);
}

static bool says(const tn_expr *option, const char *words) {
    return tn_same_name(tn_value_bytes(&option->literal), tn_bytes_of(words));
}

/* NULLs come first in the reverse of the opposite order. */
static tn_status bind_sort(tn_call_draft *draft) {
    const tn_expr **x = draft->arguments;
    if (draft->call.count == 1)
        return bind_like_list(draft);
    const bool descends = says(x[1], "desc");
    const bool nulls_first = draft->call.count == 3 && !says(x[2], "nulls last");
    if ((!descends && !says(x[1], "asc")) || (nulls_first && !says(x[2], "nulls first")))
        return tn_complain(
            draft->builder,
            "list_sort takes 'ASC' or 'DESC', and then 'NULLS FIRST' or 'NULLS LAST'");
    TN_TRY(tn_expr_call(draft->builder, descends == nulls_first ? "list_sort" : "list_reverse_sort",
                        x, 1, &draft->instead));
    return nulls_first
               ? tn_expr_call(draft->builder, "list_reverse", &draft->instead, 1, &draft->instead)
               : TN_OK;
}

enum { SKIPS_NULLS, KEEPS_NULLS };

static tn_status concatenate(const tn_call *call, tn_vector *result) {
    const size_t count = call->expr->count;
    tn_lists *lists;
    const tn_value **items;
    tn_list_writer out;
    TN_NEW(lists, call->arena, count);
    TN_NEW(items, call->arena, count);
    for (size_t i = 0; i < count; i++) {
        TN_TRY(tn_lists_open(&lists[i], call, i));
        TN_TRY(tn_all_cells(call, lists[i].flat.children, &items[i]));
    }
    TN_TRY(tn_list_writer_init(&out, call, result));
    for (size_t row = 0; row < call->rows; row++) {
        bool is_valid = true;
        for (size_t i = 0; i < count && tn_call_variant(call) == KEEPS_NULLS; i++)
            is_valid &= tn_lists_has(&lists[i], row);
        for (size_t i = 0; is_valid && i < count; i++)
            for (tn_range r = tn_lists_range(&lists[i], row); r.first < r.end; r.first++)
                TN_TRY(tn_list_append(&out, items[i][r.first]));
        TN_TRY(tn_list_end_row(&out, is_valid));
    }
    return tn_list_writer_finish(&out, NULL);
}

static tn_status bind_concatenation(tn_call_draft *draft) {
    for (size_t i = 0; i < draft->call.count; i++)
        TN_TRY(tn_expr_as_list(draft, i));
    TN_TRY(tn_bind_alike(draft));
    if (draft->call.type.kind != TN_LIST)
        return tn_complain(draft->builder, "the items of these lists do not mix; CAST one of them");
    return TN_OK;
}

/* The variant is the argument that is an item. */
static tn_status bind_addition(tn_call_draft *draft) {
    const tn_expr **x = draft->arguments, **item = &x[draft->call.function->variant];
    TN_TRY(tn_expr_call(draft->builder, "list_value", item, 1, item));
    return tn_expr_call(draft->builder, "list_concat", x, 2, &draft->instead);
}

/* Of two lists that are sorted and distinct. */
static tn_status intersect(const tn_call *call, tn_vector *result) {
    tn_lists lists[2];
    tn_value *keys[2];
    tn_list_writer out;
    for (size_t i = 0; i < 2; i++) {
        TN_TRY(tn_lists_open(&lists[i], call, i));
        TN_TRY(tn_sort_keys_of(lists[i].flat.children, tn_item_type(call->expr), call->arena,
                               &keys[i]));
    }
    TN_TRY(tn_list_writer_init(&out, call, result));
    for (size_t row = 0; row < call->rows; row++) {
        tn_range a = tn_lists_range(&lists[0], row), b = tn_lists_range(&lists[1], row);
        while (a.first < a.end && b.first < b.end) {
            const int order = tn_bytes_compare(tn_value_bytes(&keys[0][a.first]),
                                               tn_value_bytes(&keys[1][b.first]));
            if (!order)
                TN_TRY(tn_list_choose(&out, a.first));
            a.first += order <= 0;
            b.first += order >= 0;
        }
        TN_TRY(tn_list_end_row(&out, tn_lists_has(&lists[0], row) && tn_lists_has(&lists[1], row)));
    }
    return tn_list_writer_finish(&out, lists[0].flat.children);
}

static tn_status bind_intersection(tn_call_draft *draft) {
    TN_TRY(bind_concatenation(draft));
    for (size_t i = 0; i < 2; i++)
        TN_TRY(tn_expr_call(draft->builder, "list_distinct", &draft->arguments[i], 1,
                            &draft->arguments[i]));
    return TN_OK;
}

static tn_status flatten(const tn_call *call, tn_vector *result) {
    tn_lists lists;
    tn_list_writer out;
    TN_TRY(tn_lists_open(&lists, call, 0));
    tn_vector inner = *lists.flat.children;
    TN_TRY(tn_open_nested(&inner, call->expr->type, call->arena));
    TN_TRY(tn_list_writer_init(&out, call, result));
    for (size_t row = 0; row < call->rows; row++) {
        tn_range range = tn_lists_range(&lists, row);
        for (size_t at = inner.offsets[range.first]; at < inner.offsets[range.end]; at++)
            TN_TRY(tn_list_choose(&out, at));
        TN_TRY(tn_list_end_row(&out, tn_lists_has(&lists, row)));
    }
    return tn_list_writer_finish(&out, inner.children);
}

static tn_status bind_flatten(tn_call_draft *draft) {
    TN_TRY(bind_like_list(draft));
    if (tn_item_type(draft->arguments[0]).kind == TN_TEXT) { /* each is a JSON array */
        tn_type lists;
        TN_TRY(tn_type_list(draft->builder->arena, draft->call.type, &lists));
        TN_TRY(tn_expr_convert(draft->builder, TN_READ_AS, lists, &draft->arguments[0]));
    }
    draft->call.type = tn_item_type(draft->arguments[0]);
    if (draft->call.type.kind != TN_LIST)
        return tn_complain(draft->builder, "flatten needs a list of lists, not %.100s",
                           tn_type_name(draft->arguments[0]->type).text);
    return TN_OK;
}

/* Gives a value for the items of one list. */
typedef tn_value reducer(const tn_call *call, const tn_value *items, size_t count);

static tn_status reduce(const tn_call *call, reducer *function, tn_vector *result) {
    tn_lists lists;
    const tn_value *items;
    tn_value *cells;
    TN_TRY(tn_lists_open(&lists, call, 0));
    TN_TRY(tn_all_cells(call, lists.flat.children, &items));
    TN_NEW(cells, call->arrays, call->rows);
    for (size_t row = 0; row < call->rows && tn_call_has_room(call); row++) {
        tn_range range = tn_lists_range(&lists, row);
        if (tn_lists_has(&lists, row))
            cells[row] = function(call, items + range.first, range.end - range.first);
    }
    *result = tn_vector_of_cells(cells, call->rows);
    return tn_check(call->arena->cx);
}

static tn_value extreme_item(const tn_call *call, const tn_value *items, size_t count) {
    const bool wants_least = tn_call_variant(call) == LEAST;
    tn_value best = {0};
    for (const tn_value *item = items; item < items + count; item++) {
        if (item->kind == TN_FAULT)
            return *item;
        if (item->kind == TN_INTEGER && best.kind == TN_INTEGER)
            best.integer =
                (item->integer < best.integer) == wants_least ? item->integer : best.integer;
        else if (item->kind != TN_NULL &&
                 (!best.kind ||
                  (tn_value_compare(item, &best, call->arena->cx) < 0) == wants_least))
            best = *item;
    }
    return best;
}

static tn_status find_extremes(const tn_call *call, tn_vector *result) {
    return reduce(call, extreme_item, result);
}

/* Untyped and nested items are sorted, which gives them the order of list_sort. */
static tn_status bind_extreme(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    const tn_expr *x[2];
    const char *sort = draft->call.function->variant == LEAST ? "list_sort" : "list_reverse_sort";
    TN_TRY(tn_expr_as_list(draft, 0));
    draft->call.type = tn_item_type(draft->arguments[0]);
    if (tn_kind_is_scalar(draft->call.type.kind) || draft->call.type.kind == TN_STRING)
        return TN_OK;
    TN_TRY(tn_expr_call(b, sort, draft->arguments, 1, &x[0]));
    TN_TRY(tn_expr_literal(b, tn_value_of_integer(1), &x[1]));
    return tn_expr_call(b, "field", x, 2, &draft->instead);
}

enum { SUM, MEAN };

static tn_value add_items(const tn_call *call, const tn_value *items, size_t count) {
    int64_t whole = 0, next;
    size_t present = 0; /* at first, the leading integers whose sum fits 64 bits */
    for (; present < count && items[present].kind == TN_INTEGER &&
           !__builtin_add_overflow(whole, items[present].integer, &next);
         present++)
        whole = next;
    if (count && present == count && call->expr->type.kind != TN_DOUBLE)
        return tn_value_of_integer(whole);
    tn_decimal exact = {whole, 0};
    double real = 0;
    for (const tn_value *item = items + present; item < items + count; item++) {
        present += item->kind != TN_NULL;
        if (item->kind == TN_FAULT)
            return *item;
        if (tn_kind_is_real(item->kind))
            real += item->real;
        else if (item->kind != TN_NULL && !tn_decimal_add(exact, tn_decimal_of(item), &exact))
            return tn_call_fault(call, "the sum overflows 38 digits; CAST the list AS DOUBLE[]");
    }
    tn_value sum = present ? tn_call_decimal(call, exact) : (tn_value){0};
    if (!present || call->expr->type.kind != TN_DOUBLE)
        return sum;
    real += tn_real_of(&sum);
    return tn_value_of_double(tn_call_variant(call) == MEAN ? real / (double)present : real);
}

static tn_status sum_lists(const tn_call *call, tn_vector *result) {
    return reduce(call, add_items, result);
}

static tn_status bind_sum(tn_call_draft *draft) {
    TN_TRY(tn_expr_as_list(draft, 0));
    tn_type item = tn_item_type(draft->arguments[0]), numbers;
    if (!tn_kind_is_number(item.kind)) {
        TN_TRY(tn_type_list(draft->builder->arena, item = TN_ANY_DECIMAL, &numbers));
        TN_TRY(tn_expr_convert(draft->builder, TN_READ_AS, numbers, &draft->arguments[0]));
    }
    bool is_real = tn_kind_is_real(item.kind) || draft->call.function->variant == MEAN;
    draft->call.type =
        is_real ? (tn_type){.kind = TN_DOUBLE} : (tn_type){.kind = item.kind, .scale = item.scale};
    return TN_OK;
}

static tn_value join_items(const tn_call *call, const tn_value *items, size_t count) {
    const tn_value *separator = &call->vectors[1].constant;
    size_t present = 0, limit = tn_record_limit(call->arena->cx);
    call->scratch->size = 0;
    for (const tn_value *item = items; item < items + count && call->scratch->size <= limit;
         item++) {
        if (item->kind == TN_FAULT)
            return *item;
        if (item->kind != TN_NULL && present++)
            tn_value_print(separator, call->scratch);
        tn_value_print(item, call->scratch);
    }
    return present || !count ? tn_call_built_text(call) : (tn_value){0};
}

static tn_status join_lists(const tn_call *call, tn_vector *result) {
    return reduce(call, join_items, result);
}

static tn_status bind_join(tn_call_draft *draft) {
    return tn_expr_as_list(draft, 0);
}

/* An empty separator splits between characters. */
static tn_status split_text(tn_list_writer *out, tn_bytes text, tn_bytes separator) {
    const tn_kind kind = tn_item_type(out->call->expr).kind;
    for (;;) {
        size_t size = separator.size
                          ? tn_find_text(text, separator)
                          : tn_take_characters(&(tn_bytes){text.data, text.size}, 1).size;
        TN_TRY(tn_list_append(
            out, tn_value_of_bytes(kind, (tn_bytes){text.data, tn_min(size, text.size)})));
        if (size >= text.size)
            return TN_OK;
        text = tn_bytes_after(text, size + separator.size);
    }
}

static tn_status split(const tn_call *call, tn_vector *result) {
    const tn_value *texts, *separators;
    tn_list_writer out;
    TN_TRY(tn_all_cells(call, &call->vectors[0], &texts));
    TN_TRY(tn_all_cells(call, &call->vectors[1], &separators));
    TN_TRY(tn_list_writer_init(&out, call, result));
    for (size_t row = 0; row < call->rows; row++) {
        bool is_valid = texts[row].kind != TN_NULL && separators[row].kind != TN_NULL;
        if (is_valid)
            TN_TRY(split_text(&out, tn_value_bytes(&texts[row]), tn_value_bytes(&separators[row])));
        TN_TRY(tn_list_end_row(&out, is_valid));
    }
    return tn_list_writer_finish(&out, NULL);
}

static tn_status bind_split(tn_call_draft *draft) {
    return tn_type_list(draft->builder->arena, draft->call.type, &draft->call.type);
}

#define REARRANGES(how) .vector = rearrange, .bind = bind_like_list, .variant = (how)
#define CONCATENATES .vector = concatenate, .bind = bind_concatenation, .can_fault = true

const tn_function tn_typed_list_functions[] = {
    {"list_slice", "aii", .vector = slice, .bind = bind_like_list, .alias = "array_slice"},
    {"list_reverse", "a", REARRANGES(REVERSE), .alias = "array_reverse"},
    {"list_sort", "a|cc", .vector = rearrange, .bind = bind_sort, .variant = SORT,
     .alias = "array_sort"},
    {"list_reverse_sort", "a", REARRANGES(SORT_DESCENDING), .alias = "array_reverse_sort"},
    {"list_distinct", "a", REARRANGES(DISTINCT), .alias = "array_distinct"},
    {"list_min", "a", .vector = find_extremes, .bind = bind_extreme, .variant = LEAST},
    {"list_max", "a", .vector = find_extremes, .bind = bind_extreme, .variant = GREATEST},
    {"list_concat", "a*", CONCATENATES, .variant = SKIPS_NULLS, .alias = "array_concat"},
    {"joined lists", "aa", CONCATENATES, .variant = KEEPS_NULLS},
    {"list_append", "aa", .bind = bind_addition, .variant = 1, .alias = "array_append"},
    {"list_prepend", "aa", .bind = bind_addition, .variant = 0, .alias = "array_prepend"},
    {"list_intersect", "aa", .vector = intersect, .bind = bind_intersection,
     .alias = "array_intersect"},
    {"flatten", "a", .vector = flatten, .bind = bind_flatten},
    {"list_sum", "a", .vector = sum_lists, .bind = bind_sum, .variant = SUM, .can_fault = true},
    {"list_avg", "a", .vector = sum_lists, .bind = bind_sum, .variant = MEAN, .can_fault = true},
    {"array_to_string", "ac", TN_STRING, .vector = join_lists, .bind = bind_join,
     .can_fault = true},
    {"string_split", "tt", TN_TEXT, .vector = split, .bind = bind_split, .alias = "str_split",
     .can_fault = true},
    {0},
};
