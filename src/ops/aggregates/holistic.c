/* Holistic aggregates, which need all the values of a group: quantiles, mad, mode, histogram,
 * entropy, and the lists of min(x, n). The state is a value list, and quantiles are exact. */
#include "ops/aggregates/holistic.h"

#include <math.h>
#include <stdlib.h>

#include "data/digits.h"
#include "data/json/encode.h"
#include "data/reading.h"
#include "data/real.h"
#include "ops/aggregates/keyed.h"
#include "ops/expr/build.h"

/* ---- Words ---- */

/* Doubles sort as these do, with NaN last. The mapping is its own inverse. */
static int64_t flip(int64_t bits) {
    return bits ^ (int64_t)((uint64_t)(bits >> 63) >> 1);
}

static int64_t word_of_real(double real) {
    return flip(tn_value_of_double(isnan(real) ? NAN : real).integer);
}

static double real_of_word(int64_t word) {
    return tn_value_of_integer(flip(word)).real;
}

/* Dates and times are microseconds. */
static int64_t word_of(const tn_holistic *h, const tn_value *value) {
    if (tn_kind_is_real(value->kind))
        return word_of_real(value->real);
    if (tn_kind_is_temporal(value->kind)) {
        const tn_moment moment = tn_moment_of(value);
        return (int64_t)((uint64_t)moment.days * (TN_DAY / 1000)) + moment.nanoseconds / 1000;
    }
    tn_decimal number = {value->integer, value->scale};
    if (number.scale != h->type.scale)
        (void)tn_decimal_rescale(number, h->type.scale, TN_HALF_AWAY, &number);
    return (int64_t)number.digits;
}

static tn_value value_of_word(tn_type type, int64_t word) {
    tn_value value = {0};
    if (tn_kind_is_real(type.kind))
        return (tn_value){.real = real_of_word(word), .kind = type.kind};
    if (!tn_kind_is_temporal(type.kind))
        return tn_value_of_short_decimal(word, (unsigned)type.scale);
    const int64_t days = tn_floor_divide(word, TN_DAY / 1000);
    (void)tn_moment_value((tn_moment){days, (word - days * (TN_DAY / 1000)) * 1000}, type.kind,
                          &value);
    return value;
}

static tn_status combine(const void *argument, tn_value *const *groups, size_t index,
                         const tn_value *values, size_t count, tn_arena *arena) {
    enum { RUN = 256 };
    const tn_holistic *h = argument;
    for (size_t i = 0; i < count;) {
        tn_value *state = &groups[i][index];
        int64_t words[RUN];
        size_t run = 0;
        for (; i < count && run < RUN && &groups[i][index] == state &&
               !tn_kind_has_bytes(values[i].kind);
             i++)
            if (values[i].kind != TN_NULL)
                words[run++] = word_of(h, &values[i]);
        if (run && state->kind != TN_FAULT)
            TN_TRY(tn_value_list_add_words(&h->format, state, words, run, arena));
        if (i == count || !tn_kind_has_bytes(values[i].kind))
            continue;
        state = &groups[i][index];
        const tn_value *value = &values[i++];
        if (state->kind == TN_FAULT)
            continue;
        if (value->kind == TN_FAULT) {
            *state = *value;
            TN_TRY(tn_value_keep(state, arena));
        } else {
            TN_TRY(tn_value_list_merge(&h->format, state, tn_value_bytes(value), arena));
        }
    }
    return TN_OK;
}

/* ---- The values of a group, or of a window's frame ---- */

typedef struct {
    tn_bytes list;
    tn_frame_values *frame; /* in place of the list */
    uint64_t frequency;     /* of the frame's item that is being visited */
} source;

static uint64_t count_of(const source *from) {
    return from->frame ? from->frame->count : tn_value_list_count(from->list);
}

static tn_list_item item_of(const tn_holistic *h, tn_value input) {
    return h->format.has_words ? (tn_list_item){.word = word_of(h, &input)}
                               : tn_value_list_only_item(tn_value_bytes(&input));
}

static tn_status select_ranks(const tn_holistic *h, source *from, tn_list_visitor *visitor,
                              tn_context *cx) {
    if (!from->frame)
        return tn_value_list_select(&h->format, from->list, visitor, cx);
    while (visitor->next < from->frame->count) {
        const tn_value input = from->frame->at(from->frame, visitor->next, &from->frequency);
        TN_TRY(tn_check(cx));
        TN_TRY(visitor->visit(visitor, item_of(h, input)));
    }
    return TN_OK;
}

/* ---- Quantiles ---- */

typedef struct {
    uint64_t rank;
    size_t place; /* in `found` */
} wanted_rank;

typedef struct {
    tn_list_visitor visitor;
    const tn_holistic *h;
    tn_arena *arena;
    const wanted_rank *wanted, *end;
    tn_value *found; /* words are found as integers */
} rank_search;

static tn_status take_rank(tn_list_visitor *visitor, tn_list_item item) {
    rank_search *s = TN_OWNER(visitor, rank_search, visitor);
    tn_value value = s->h->format.has_words ? tn_value_of_integer(item.word)
                                            : tn_keyed_value(tn_list_item_bytes(item));
    TN_TRY(tn_value_keep(&value, s->arena));
    for (; s->wanted < s->end && s->wanted->rank == visitor->next; s->wanted++)
        s->found[s->wanted->place] = value;
    visitor->next = s->wanted < s->end ? s->wanted->rank : UINT64_MAX;
    return TN_OK;
}

static int compare_ranks(const void *a, const void *b) {
    const uint64_t x = ((const wanted_rank *)a)->rank, y = ((const wanted_rank *)b)->rank;
    return (x > y) - (x < y);
}

static tn_value interpolate(const tn_holistic *h, int64_t low, int64_t high, double share) {
    if (tn_kind_is_real(h->type.kind)) {
        const double x = real_of_word(low), y = real_of_word(high);
        return tn_value_of_double(low == high ? x : x * (1 - share) + y * share);
    }
    tn_type type = h->type;
    if (type.kind == TN_DATE && h->method == TN_HOLISTIC_CONTINUOUS)
        type.kind = TN_LOCAL_TIMESTAMP;
    const double gap = (double)((tn_int128)high - low);
    return value_of_word(type, (int64_t)(low + (tn_int128)nearbyint(gap * share)));
}

/* Puts a result for each fraction in `*results`. */
static tn_status find_quantiles(const tn_holistic *h, source *from, tn_arena *arena,
                                tn_value **results) {
    enum { MANY = 32 };
    const uint64_t last = count_of(from) - 1;
    const bool is_discrete = h->method == TN_HOLISTIC_DISCRETE;
    wanted_rank *wanted;
    tn_value *found;
    TN_NEW(wanted, arena, 2 * h->count);
    TN_NEW(found, arena, 2 * h->count);
    for (size_t i = 0; i < 2 * h->count; i++) {
        /* The factor undoes the rounding that makes 0.07 * 100 more than 7. */
        const double fraction = h->fractions[i / 2], at = fraction * (double)last;
        const uint64_t rank =
            (uint64_t)(is_discrete
                           ? fmax(ceil(fraction * (double)(last + 1) * (1 - 0x1p-51)), 1) - 1
                       : i % 2 ? ceil(at)
                               : floor(at));
        wanted[i] = (wanted_rank){h->descending ? last - rank : rank, i};
    }
    qsort(wanted, 2 * h->count, sizeof *wanted, compare_ranks);
    rank_search search = {
        {take_rank, wanted->rank, h->count > MANY}, h, arena, wanted, wanted + 2 * h->count, found};
    TN_TRY(select_ranks(h, from, &search.visitor, arena->cx));
    for (size_t i = 0; i < h->count; i++) {
        const double at = h->fractions[i] * (double)last;
        const tn_value low = found[2 * i], high = found[2 * i + 1];
        found[i] = !is_discrete          ? interpolate(h, low.integer, high.integer, at - floor(at))
                   : h->format.has_words ? value_of_word(h->type, low.integer)
                                         : low;
    }
    *results = found;
    return TN_OK;
}

typedef struct {
    tn_list_visitor visitor;
    const tn_holistic *h;
    tn_arena *arena;
    double median;
    tn_value list;
} deviations;

static tn_status add_deviation(tn_list_visitor *visitor, tn_list_item item) {
    deviations *d = TN_OWNER(visitor, deviations, visitor);
    const int64_t word = word_of_real(fabs(real_of_word(item.word) - d->median));
    return tn_value_list_add_words(&d->h->format, &d->list, &word, 1, d->arena);
}

/* A frame's deviations from its median, in order. */
typedef struct {
    tn_frame_values deviations;
    tn_frame_values *values;
    double median;
} frame_deviations;

static double offset_at(const frame_deviations *d, uint64_t place) {
    uint64_t frequency;
    return d->values->at(d->values, place, &frequency).real - d->median;
}

/* The values nearest to the median are neighbours, so a binary search finds the first of them. */
static tn_value deviation_at(tn_frame_values *values, uint64_t place, uint64_t *frequency) {
    const frame_deviations *d = TN_OWNER(values, frame_deviations, deviations);
    uint64_t low = 0;
    for (uint64_t high = values->count - 1 - place; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        if (-offset_at(d, middle) > offset_at(d, middle + place + 1))
            low = middle + 1;
        else
            high = middle;
    }
    *frequency = 1;
    return tn_value_of_double(fmax(fabs(offset_at(d, low)), fabs(offset_at(d, low + place))));
}

static tn_status find_mad(const tn_holistic *h, source *from, tn_arena *arena, tn_value **results) {
    TN_TRY(find_quantiles(h, from, arena, results));
    if (!isfinite((*results)->real)) { /* half of the deviations at least are NaN */
        **results = tn_value_of_double(NAN);
        return TN_OK;
    }
    if (from->frame) {
        frame_deviations d = {
            {.count = from->frame->count, .at = deviation_at}, from->frame, (*results)->real};
        return find_quantiles(h, &(source){.frame = &d.deviations}, arena, results);
    }
    deviations d = {{.visit = add_deviation}, .h = h, arena, (*results)->real};
    TN_TRY(tn_value_list_scan(&h->format, from->list, &d.visitor, arena->cx));
    return find_quantiles(h, &(source){.list = tn_value_bytes(&d.list)}, arena, results);
}

/* ---- Results that come of a pass over the values in order ---- */

typedef struct {
    tn_list_visitor visitor;
    const tn_holistic *h;
    source from;
    tn_buffer *out;
    size_t start;  /* of the result in `out` */
    tn_buffer run; /* the first item of the latest run of equal ones */
    size_t tied;
    uint64_t run_count, best_count, total;
    double information;
    bool is_text_invalid;
    tn_arena *arena;
    struct counted_value {
        tn_value value;
        uint64_t count;
    } * leaders; /* the most frequent so far, in order, with room for one more than is wanted */
    size_t leader_count;
} pass;

static void put_json(pass *p, tn_value value) {
    value = tn_plain_form(&value);
    p->is_text_invalid |= !tn_json_put_value(p->out, &value);
}

static bool is_too_long(const pass *p) {
    return p->out->size > tn_record_limit(p->out->cx);
}

static tn_status take_top(tn_list_visitor *visitor, tn_list_item item) {
    pass *p = TN_OWNER(visitor, pass, visitor);
    tn_buffer_put(p->out, visitor->next ? ',' : '[');
    put_json(p, tn_keyed_value(tn_list_item_bytes(item)));
    if (++visitor->next == p->h->count || is_too_long(p))
        visitor->next = UINT64_MAX;
    return tn_check(p->out->cx);
}

/* Of values that tie, the one that sorts first stays ahead. */
static void rank_run(pass *p, tn_value value) {
    size_t at = p->leader_count;
    for (; at && p->leaders[at - 1].count < p->run_count; at--)
        p->leaders[at] = p->leaders[at - 1];
    if (at == p->h->count || tn_value_keep(&value, p->arena) != TN_OK)
        return;
    p->leaders[at] = (struct counted_value){value, p->run_count};
    p->leader_count += p->leader_count < p->h->count;
}

static void put_leaders(pass *p) {
    for (size_t i = 0; i < p->leader_count; i++) {
        tn_buffer_printf(p->out, "%c{\"ngram\":", i ? ',' : '[');
        put_json(p, p->leaders[i].value);
        tn_buffer_printf(p->out, ",\"estfrequency\":%.1f}", (double)p->leaders[i].count);
    }
}

static void end_run(pass *p) {
    const tn_holistic *h = p->h;
    if (!p->run_count)
        return;
    tn_value value = tn_keyed_value(tn_buffer_view(&p->run));
    if (h->is_counted)
        value = tn_keyed_value(tn_value_bytes(&value));
    p->information += (double)p->run_count * log2((double)p->run_count);
    if (h->method == TN_HOLISTIC_MODE && p->run_count + h->descending > p->best_count) {
        p->best_count = p->run_count;
        p->out->size = p->start;
        tn_keyed_put_value(p->out, value);
    } else if (h->method == TN_HOLISTIC_NGRAMS) {
        rank_run(p, value);
    } else if (h->method == TN_HOLISTIC_HISTOGRAM && !is_too_long(p)) {
        tn_put_word(p->out, p->total ? ",{\"key\":" : "[{\"key\":");
        put_json(p, value);
        tn_put_word(p->out, ",\"value\":");
        tn_put_integer(p->out, (int64_t)p->run_count, 1, '0');
        tn_buffer_put(p->out, '}');
    }
    p->total += p->run_count;
}

static tn_status count_item(tn_list_visitor *visitor, tn_list_item item) {
    pass *p = TN_OWNER(visitor, pass, visitor);
    const tn_bytes tied = tn_list_item_tied(item), whole = tn_list_item_bytes(item);
    if (p->h->is_counted || !p->run_count ||
        !tn_bytes_equal(tied, (tn_bytes){p->run.data, p->tied})) {
        end_run(p);
        p->run.size = p->run_count = 0;
        p->tied = tied.size;
        tn_buffer_append(&p->run, whole.data, whole.size);
    }
    p->run_count += p->h->is_counted ? tn_load64(tn_keyed_value(whole).data) : p->from.frequency;
    visitor->next++;
    return tn_check(p->out->cx);
}

static void put_entropy(pass *p) {
    const double total = (double)p->total;
    tn_keyed_put_value(p->out, tn_value_of_double(fmax(log2(total) - p->information / total, 0)));
}

/* A frame keeps what mode and entropy need up to date. */
static tn_status summarize_frame(pass *p) {
    tn_frame_values *frame = p->from.frame;
    if (p->h->method == TN_HOLISTIC_ENTROPY) {
        p->total = frame->total;
        p->information = frame->count > 1 ? frame->information : INFINITY;
        put_entropy(p);
        return TN_OK;
    }
    const tn_value input = frame->most_frequent(frame, p->h->descending);
    TN_TRY(tn_check(p->out->cx));
    tn_keyed_put_value(p->out, tn_keyed_value(tn_list_item_bytes(item_of(p->h, input))));
    return TN_OK;
}

static tn_status count_values(pass *p) {
    const tn_holistic *h = p->h;
    if (p->from.frame && h->method != TN_HOLISTIC_HISTOGRAM)
        return summarize_frame(p);
    tn_context *cx = p->out->cx;
    p->visitor = (tn_list_visitor){count_item, .wants_many = true};
    tn_buffer_init(&p->run, cx);
    tn_status status = h->is_counted && h->method == TN_HOLISTIC_ENTROPY
                           ? tn_value_list_scan(&h->format, p->from.list, &p->visitor, cx)
                           : select_ranks(h, &p->from, &p->visitor, cx);
    if (status == TN_OK)
        end_run(p);
    tn_buffer_release(&p->run);
    if (h->method == TN_HOLISTIC_ENTROPY)
        put_entropy(p);
    put_leaders(p);
    return status;
}

/* ---- Histograms of numbers ---- */

typedef struct {
    double x, y; /* its centre and its height */
} bin;

typedef struct {
    tn_list_visitor visitor;
    const tn_holistic *h;
    bin *bins;
    size_t count;
    double total, below; /* the count of all values, and of those before the last bin */
    tn_value *results;
} histogram;

/* A quantile that falls in the last bin is interpolated from the bin before. */
static void close_bin(histogram *g) {
    const bin last = g->bins[1];
    const double before = g->below > 0 ? g->bins[0].x : last.x;
    for (size_t i = 0; i < g->h->count; i++) {
        const double fraction = g->h->fractions[i];
        if (g->results[i].kind == TN_NULL && (g->below + last.y) / g->total >= fraction)
            g->results[i] =
                tn_value_of_double(before == last.x ? before
                                                    : before + (fraction * g->total - g->below) *
                                                                   (last.x - before) / last.y);
    }
    g->below += last.y;
}

/* Each distinct value is a bin, of which only the last two are kept. */
static tn_status add_to_last_bin(tn_list_visitor *visitor, tn_list_item item) {
    histogram *g = TN_OWNER(visitor, histogram, visitor);
    const double x = real_of_word(item.word);
    if (visitor->next++ && x != g->bins[1].x) {
        close_bin(g);
        g->bins[0] = g->bins[1];
        g->bins[1].y = 0;
    }
    g->bins[1] = (bin){x, g->bins[1].y + 1};
    return TN_OK;
}

static tn_status find_bin_quantiles(const tn_holistic *h, source *from, tn_arena *arena,
                                    tn_value **results) {
    histogram g = {
        {add_to_last_bin, .wants_many = true}, h, (bin[2]){{0}}, .total = (double)count_of(from)};
    TN_NEW(g.results, arena, h->count);
    TN_TRY(select_ranks(h, from, &g.visitor, arena->cx));
    close_bin(&g);
    *results = g.results;
    return TN_OK;
}

/* Ben-Haim and Tom-Tov's streaming histogram: when there is one bin too many, the two that are
 * nearest are merged. */
static tn_status add_to_bins(tn_list_visitor *visitor, tn_list_item item) {
    histogram *g = TN_OWNER(visitor, histogram, visitor);
    bin *bins = g->bins;
    const double x = real_of_word(item.word);
    size_t at = 0, nearest = 0;
    visitor->next++;
    while (at < g->count && bins[at].x < x)
        at++;
    if (at < g->count && bins[at].x == x) {
        bins[at].y++;
        return TN_OK;
    }
    memmove(bins + at + 1, bins + at, (g->count - at) * sizeof *bins);
    bins[at] = (bin){x, 1};
    if (++g->count <= g->h->count)
        return TN_OK;
    for (size_t i = 1; i + 1 < g->count; i++)
        nearest = bins[i + 1].x - bins[i].x < bins[nearest + 1].x - bins[nearest].x ? i : nearest;
    const bin a = bins[nearest], b = bins[nearest + 1];
    bins[nearest] = (bin){a.x * (a.y / (a.y + b.y)) + b.x / (a.y + b.y) * b.y, a.y + b.y};
    memmove(bins + nearest + 1, bins + nearest + 2, (--g->count - nearest - 1) * sizeof *bins);
    return TN_OK;
}

static tn_status put_bins(pass *p, tn_arena *arena) {
    histogram g = {{add_to_bins, .wants_many = true}, .h = p->h};
    TN_NEW(g.bins, arena, tn_min(p->h->count, count_of(&p->from)) + 1);
    TN_TRY(p->from.frame ? select_ranks(p->h, &p->from, &g.visitor, arena->cx)
                         : tn_value_list_scan(&p->h->format, p->from.list, &g.visitor, arena->cx));
    for (size_t i = 0; i < g.count; i++) {
        tn_buffer_printf(p->out, "%c{\"x\":", i ? ',' : '[');
        put_json(p, tn_value_of_double(g.bins[i].x));
        tn_buffer_printf(p->out, ",\"y\":%.1f}", g.bins[i].y);
    }
    return TN_OK;
}

static tn_status put_result(pass *p, tn_arena *arena) {
    const tn_holistic *h = p->h;
    tn_value *results;
    if (h->method == TN_HOLISTIC_TOP) {
        p->visitor = (tn_list_visitor){take_top, .wants_many = h->count > 4};
        return select_ranks(h, &p->from, &p->visitor, arena->cx);
    }
    p->arena = arena;
    if (h->method == TN_HOLISTIC_NGRAMS)
        TN_NEW(p->leaders, arena, tn_min(h->count, count_of(&p->from)) + 1);
    if (h->method > TN_HOLISTIC_TOP)
        return count_values(p);
    if (h->method == TN_HOLISTIC_BINS)
        return put_bins(p, arena);
    TN_TRY((h->method == TN_HOLISTIC_MAD ? find_mad
            : h->method == TN_HOLISTIC_BIN_QUANTILE
                ? find_bin_quantiles
                : find_quantiles)(h, &p->from, arena, &results));
    if (!h->gives_list)
        tn_keyed_put_value(p->out, *results);
    for (size_t i = 0; h->gives_list && i < h->count; i++) {
        tn_buffer_put(p->out, i ? ',' : '[');
        put_json(p, results[i]);
    }
    return TN_OK;
}

/* Writes a state that holds only the result, as a keyed value. */
static tn_status put_final_state(pass *p, tn_arena *arena) {
    tn_value_list_begin_result(p->out);
    p->start = p->out->size;
    TN_TRY(put_result(p, arena));
    if (p->h->gives_list) { /* the JSON is already where the bytes of its value belong */
        tn_buffer_put(p->out, ']');
        const tn_value json = tn_value_of_bytes(TN_NESTED, (tn_bytes){"", p->out->size - p->start});
        tn_buffer_append(p->out, &json.size, sizeof json - sizeof json.integer);
    }
    return TN_OK;
}

static tn_value resolve(const tn_call *call, const tn_value *x) {
    if (!tn_value_list_count(tn_value_bytes(x)))
        return *x;
    pass p = {.h = call->expr->prepared,
              .from = {tn_value_bytes(x), .frequency = 1},
              .out = call->scratch};
    if (put_final_state(&p, call->arena) != TN_OK)
        return (tn_value){0};
    return p.is_text_invalid ? tn_call_fault(call, "a value is not UTF-8")
                             : tn_call_built_text(call);
}

static tn_status resolve_frame(const void *argument, tn_frame_values *values, tn_arena *arena,
                               tn_value *state) {
    tn_buffer *out;
    TN_NEW(out, arena, 1);
    TN_TRY(tn_buffer_init_in(out, arena));
    pass p = {.h = argument, .from.frame = values, .out = out};
    TN_TRY(put_final_state(&p, arena));
    if (p.is_text_invalid)
        return tn_fail(arena->cx, "a value in the list that a window function gives is not UTF-8");
    if (is_too_long(&p))
        return tn_fail(
            arena->cx,
            "the result of a window function is over the limit of %s for one record; see --memory",
            tn_show_size(tn_record_limit(arena->cx)).text);
    *state = tn_value_of_bytes(TN_BINARY, tn_buffer_view(out));
    return tn_check(arena->cx);
}

static tn_status sort_key(const void *argument, const tn_value *input, tn_arena *arena,
                          tn_value *key, uint32_t *tied) {
    const tn_holistic *h = argument;
    const tn_list_item item = item_of(h, *input);
    if (!h->format.has_words) {
        *key = tn_value_of_bytes(TN_BINARY, tn_list_item_bytes(item));
        *tied = (uint32_t)tn_list_item_tied(item).size;
        return TN_OK;
    }
    const uint64_t big_end_first = __builtin_bswap64((uint64_t)item.word ^ UINT64_C(1) << 63);
    *tied = sizeof big_end_first;
    *key = tn_value_of_bytes(TN_BINARY, (tn_bytes){(const char *)&big_end_first, *tied});
    return tn_value_keep(key, arena);
}

static bool takes_frequencies(const void *argument) {
    return ((const tn_holistic *)argument)->method > TN_HOLISTIC_TOP;
}

static tn_status make_final(const void *argument, tn_builder *b, const tn_expr **state) {
    static const tn_function result = {"result of", .row = resolve, .can_fault = true};
    const tn_expr call = {
        .function = &result, .type.kind = TN_BINARY, .prepared = (void *)argument};
    return tn_expr_wrap(b, call, *state, state);
}

static const tn_moving_functions moving = {takes_frequencies, sort_key, resolve_frame};
const tn_state_type tn_holistic_state = {
    .combine = combine, .make_final = make_final, .moving = &moving};
