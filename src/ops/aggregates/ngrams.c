/* Hive's ngrams and context_ngrams: the most frequent runs of words. A row gives a value list with
 * an item for each of its runs, so the counts are exact. */
#include "data/json/encode.h"
#include "ops/aggregates/binding.h"
#include "ops/aggregates/holistic.h"
#include "ops/aggregates/keyed.h"
#include "ops/functions/nested/nested.h"

enum { PLAIN, IN_CONTEXT };
enum { MOST_WORDS = 1000, MOST_RESULTS = 100000 };

typedef struct {
    tn_holistic holistic;
    const tn_value *context; /* a run must have these words, and is made of those that are NULL */
    size_t length;
} ngrams;

static bool fits_context(const ngrams *n, const tn_value *words) {
    for (size_t i = 0; i < n->length; i++)
        if (words[i].kind == TN_NULL ||
            (n->context[i].kind != TN_NULL &&
             !tn_bytes_equal(tn_value_bytes(&n->context[i]), tn_value_bytes(&words[i]))))
            return false;
    return true;
}

/* The item sorts by its words, and its value is those as JSON. */
static tn_status add_run(const tn_call *call, const tn_value *words, tn_buffer *json,
                         tn_value *list) {
    const ngrams *n = call->expr->prepared;
    tn_buffer *item = call->scratch;
    item->size = json->size = 0;
    tn_value_list_begin_item(item);
    const size_t start = item->size;
    for (size_t i = 0; i < n->length; i++) {
        if (n->context[i].kind != TN_NULL)
            continue;
        tn_buffer_append(item, words[i].data, words[i].size);
        tn_buffer_put(item, '\0');
        tn_buffer_put(json, json->size ? ',' : '[');
        if (!tn_json_put_value(json, &words[i]))
            return tn_fail(item->cx, "a word of an n-gram is not UTF-8");
    }
    tn_buffer_put(json, ']');
    const size_t tied = item->size - start;
    tn_keyed_put_value(item, tn_value_of_bytes(TN_NESTED, tn_buffer_view(json)));
    tn_value_list_end_item(item, (uint32_t)tied);
    TN_TRY(tn_check(item->cx));
    return tn_value_list_merge(&n->holistic.format, list, tn_buffer_view(item), call->arena);
}

static tn_status list_runs(const tn_call *call, tn_vector *result) {
    const ngrams *n = call->expr->prepared;
    tn_lists texts;
    const tn_value *words;
    tn_value *lists;
    tn_buffer *json;
    TN_TRY(tn_lists_open(&texts, call, 0));
    tn_vector sentences = *texts.flat.children;
    TN_TRY(tn_open_nested(&sentences, tn_item_type(call->expr->arguments[0]), call->arena));
    TN_TRY(tn_all_cells(call, sentences.children, &words));
    TN_NEW(lists, call->arrays, call->rows);
    TN_NEW(json, call->arena, 1);
    TN_TRY(tn_buffer_init_in(json, call->arena));
    for (size_t row = 0; row < call->rows && tn_call_has_room(call); row++)
        for (tn_range r = tn_lists_range(&texts, row); r.first < r.end; r.first++)
            for (size_t at = sentences.offsets[r.first];
                 at + n->length <= sentences.offsets[r.first + 1]; at++)
                if (fits_context(n, words + at))
                    TN_TRY(add_run(call, words + at, json, &lists[row]));
    *result = tn_vector_of_cells(lists, call->rows);
    return TN_OK;
}

static bool is_count(const tn_expr *expr, int64_t most) {
    return expr->literal.kind == TN_INTEGER && expr->literal.integer >= 1 &&
           expr->literal.integer <= most;
}

static tn_status read_context(tn_builder *b, const tn_expr *given, tn_type words, ngrams *n) {
    bool has_gap = false;
    if (given->kind == TN_EXPR_LITERAL && given->type.kind == TN_LIST) {
        TN_TRY(tn_expr_convert(b, TN_READ_AS, words, &given));
        tn_vector list = tn_vector_of_cells(&given->literal, 1);
        TN_TRY(tn_open_nested(&list, words, b->arena));
        n->length = list.offsets[1];
        TN_TRY(tn_vector_cells(list.children, NULL, n->length, b->arena, &n->context));
    }
    for (size_t i = 0; i < n->length; i++)
        has_gap |= n->context[i].kind == TN_NULL;
    return has_gap ? TN_OK
                   : tn_complain(b, "context_ngrams needs a constant array of words with a NULL");
}

static tn_status read_constants(tn_builder *b, const tn_aggregate_call *call, int variant,
                                tn_type words, ngrams *n) {
    const tn_expr *const *x = call->arguments;
    if (!call->deduplicate)
        return tn_complain(b, "%s with OVER is not supported", call->name);
    if (!is_count(x[2], MOST_RESULTS) || (variant == PLAIN && !is_count(x[1], MOST_WORDS)))
        return tn_complain(b, "%s needs constants: up to %d words, and up to %d results",
                           call->name, MOST_WORDS, MOST_RESULTS);
    n->holistic = (tn_holistic){
        .method = TN_HOLISTIC_NGRAMS, .gives_list = true, .count = (size_t)x[2]->literal.integer};
    if (variant == IN_CONTEXT)
        return read_context(b, x[1], words, n);
    n->length = (size_t)x[1]->literal.integer;
    TN_NEW(n->context, b->arena, n->length);
    return TN_OK;
}

/* The input is one sentence, or a list of them. */
static tn_status bind(tn_builder *b, const tn_aggregate_call *call, const tn_expr *input,
                      tn_aggregate *aggregate) {
    static const tn_function runs = {"n-grams of", .vector = list_runs};
    tn_type_field fields[] = {{.name = "ngram"}, {.name = "estfrequency", .type.kind = TN_DOUBLE}};
    tn_type sentences;
    tn_expr like = {0};
    ngrams *n;
    TN_NEW(n, b->arena, 1);
    TN_TRY(tn_type_list(b->arena, (tn_type){.kind = TN_STRING}, &fields->type));
    TN_TRY(tn_type_list(b->arena, fields->type, &sentences));
    TN_TRY(tn_type_struct(b->arena, fields, 2, &like.type));
    TN_TRY(read_constants(b, call, aggregate->function->variant, fields->type, n));
    if (input->type.kind != TN_LIST)
        return tn_complain(b, "%s needs an array of words, or of such arrays", call->name);
    if (tn_item_type(input).kind != TN_LIST)
        TN_TRY(tn_expr_call(b, "list_value", &input, 1, &input));
    TN_TRY(tn_expr_convert(b, TN_READ_AS, sentences, &input));
    /* The second argument keeps calls that differ in it from passing for equal expressions. */
    const tn_expr **both;
    TN_NEW(both, b->arena, 2);
    both[0] = input, both[1] = call->arguments[1];
    const tn_expr node = {.kind = TN_EXPR_CALL,
                          .type.kind = TN_BINARY,
                          .function = &runs,
                          .arguments = both,
                          .count = 2,
                          .absorbed = 1,
                          .prepared = n};
    TN_TRY(tn_expr_seal(b, &node, &input));
    return tn_bind_value_list(b, &n->holistic, input, like, aggregate);
}

const tn_sql_aggregate tn_ngram_aggregates[] = {
    {"ngrams", 'a', 3, 4, bind, .variant = PLAIN},
    {"context_ngrams", 'a', 3, 4, bind, .variant = IN_CONTEXT},
    {0},
};
