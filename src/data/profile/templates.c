#include "data/profile/templates.h"

#include "base/unicode.h"
#include "data/numeral.h"

#if defined(__SSSE3__)
#include <tmmintrin.h>

static inline __m128i load(const void *from) {
    return _mm_loadu_si128(from);
}

/* Gives the shape's place in the table. */
static inline size_t shape_of(__m128i text, size_t size, __m128i *shape) {
    static const int8_t ones_then_zeros[2 * TN_TEMPLATE_SIZE] = {-1, -1, -1, -1, -1, -1, -1, -1,
                                                                 -1, -1, -1, -1, -1, -1, -1, -1};
    const __m128i digits = _mm_sub_epi8(text, _mm_set1_epi8('0'));
    const __m128i is_digit = _mm_cmpeq_epi8(_mm_min_epu8(digits, _mm_set1_epi8(9)), digits);
    const __m128i inside = load(ones_then_zeros + TN_TEMPLATE_SIZE - size);
    *shape = _mm_and_si128(_mm_sub_epi8(text, _mm_and_si128(digits, is_digit)), inside);
    const uint32_t places = (uint32_t)_mm_movemask_epi8(_mm_and_si128(is_digit, inside));
    return (places + (1U << size)) * 0x9e3779b1U >> (32 - __builtin_ctz(TN_TEMPLATE_COUNT));
}

/* The plain form has the digits of the text, in their order. */
static void trace_number(tn_template *made, tn_bytes text, tn_bytes plain) {
    for (size_t from = 0, to = 0; to < plain.size; to++) {
        if (!tn_is_digit(plain.data[to])) {
            made->literal[to] = plain.data[to];
            continue;
        }
        while (!tn_is_digit(text.data[from]))
            from++;
        made->shuffle[to] = (char)from++;
    }
    made->plain_size = (uint8_t)plain.size;
}

static bool model_number(tn_template *made, tn_bytes text, const tn_notated *notated,
                         tn_treatment treatment) {
    size_t first = 0;
    while (first < text.size && !tn_is_digit(text.data[first]))
        first++;
    /* 0,125 is of another class than 1,125. */
    const bool is_zero_decisive = notated->notation != TN_NOTATION_INTEGER;
    if (first == text.size || (is_zero_decisive && text.data[first] == '0'))
        return false;
    made->first_digit = (uint8_t)(is_zero_decisive ? first : TN_TEMPLATE_SIZE);
    if (treatment == TN_TREAT_AS_TYPED)
        return true;
    char plain[TN_PLAIN_FORM_ROOM];
    const size_t size =
        (size_t)(tn_notation_write(notated, treatment == TN_TREAT_ALTERNATIVE, plain) - plain);
    if (size <= TN_TEMPLATE_SIZE)
        trace_number(made, text, (tn_bytes){plain, size});
    return size <= TN_TEMPLATE_SIZE;
}

/* A key's style follows from its plain form if the text has just one reading, and is not a numeral
 * as it stands. */
static bool model_key(tn_template *made, tn_bytes text, const tn_notated *notated) {
    unsigned style;
    size_t places;
    if (!made->plain_size || notated->notation < TN_NOTATION_LOCAL_INTEGER ||
        !notated->number.point || tn_numeral_style(tn_trim_spaces(text), &style, &places))
        return false;
    const char *point = memchr(made->literal, '.', made->plain_size);
    if (!point || point == made->literal || point[-1] ||
        memchr(made->literal, '+', made->plain_size))
        return false;
    for (const char *at = point + 1; at < made->literal + made->plain_size;
         at++, made->key_places++)
        if (*at)
            return false;
    return made->key_places;
}

/* Only for three numbers, one of which is a year of four digits. */
static bool model_date(tn_template *made, const tn_notation_rules *rules, tn_bytes text) {
    size_t ends[3], sizes[3] = {0}, field = 0;
    for (size_t at = 0; at < text.size; at++) {
        if (tn_is_digit(text.data[at])) {
            ends[field] = at + 1;
            sizes[field]++;
        } else if (!sizes[field] || text.data[at] > '/' || text.data[at] < '-' || ++field > 2) {
            return false;
        }
    }
    const bool is_year_first = sizes[0] == 4, is_named = made->notation == TN_NOTATION_NAMED_DATE;
    if (field < 2 || sizes[1] > 2 || sizes[is_year_first ? 2 : 0] > 2 || !sizes[2] ||
        (!is_year_first && sizes[2] != 4) || (rules->dateformat && (!is_named || is_year_first)))
        return false;
    const size_t month = is_named && rules->is_month_first ? 0 : 1;
    const size_t fields[] = {is_year_first ? 0 : 2, month, is_year_first ? 2 : !month},
                 stops[] = {4, 7, 10};
    memcpy(made->literal, "\0\0\0\0-0\0-0", 9);
    for (size_t f = 0; f < 3; f++)
        for (size_t back = 1; back <= sizes[fields[f]]; back++) {
            made->shuffle[stops[f] - back] = (char)(ends[fields[f]] - back);
            made->literal[stops[f] - back] = 0;
        }
    made->plain_size = 10;
    made->is_date = true;
    made->may_swap = !is_year_first && !is_named;
    if (made->may_swap)
        made->notation =
            text.data[ends[0]] == '.' ? TN_NOTATION_DOTTED_DATE : TN_NOTATION_DAY_OR_MONTH;
    return true;
}

void tn_templates_add(tn_templates *templates, const tn_inspection *inspection, tn_bytes text,
                      const tn_notated *notated, tn_treatment treatment) {
    const tn_notation notation = notated->notation;
    if (text.size > TN_TEMPLATE_SIZE || treatment > TN_TREAT_ALTERNATIVE ||
        inspection->rules->may_fit_numerals)
        return;
    tn_template made = {.notation = notation, .first_digit = TN_TEMPLATE_SIZE};
    memset(made.shuffle, -1, sizeof made.shuffle);
    const bool is_number = notation < TN_NOTATION_ISO && notation != TN_NOTATION_INFINITY;
    const bool is_date = notation >= TN_NOTATION_NAMED_DATE && notation <= TN_NOTATION_DOTTED_DATE;
    if (is_number ? !model_number(&made, text, notated, treatment) ||
                        (inspection->is_for_keys && !model_key(&made, text, notated))
                  : !is_date || !treatment || !model_date(&made, inspection->rules, text))
        return;
    __m128i shape;
    const size_t place = shape_of(load(text.data), text.size, &shape);
    _mm_store_si128((__m128i *)made.shape, shape);
    templates->items[place] = made;
    templates->sizes[place] = (uint8_t)text.size;
}

static inline unsigned pair_at(const char *digits) {
    return (unsigned)(digits[0] - '0') * 10 + (unsigned)(digits[1] - '0');
}

/* `plain` is the date as if its day came first. Gives its class, or TN_NOTATION_WORD if in doubt.
 */
static inline tn_notation finish_date(const tn_template *model, const tn_verdict *verdict,
                                      char *plain) {
    static const uint8_t days_in[16] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    unsigned month = pair_at(plain + 5), day = pair_at(plain + 8), notation = model->notation;
    if (model->may_swap) {
        static const uint8_t by_size[2][4] = {{TN_NOTATION_DAY_OR_MONTH, TN_NOTATION_DAY_FIRST,
                                               TN_NOTATION_MONTH_FIRST, TN_NOTATION_WORD},
                                              {TN_NOTATION_DOTTED_DATE, TN_NOTATION_DAY_FIRST,
                                               TN_NOTATION_MONTH_FIRST, TN_NOTATION_WORD}};
        notation = by_size[notation == TN_NOTATION_DOTTED_DATE][(day > 12) + 2 * (month > 12)];
        if ((month > 12) | (verdict->treatments[notation] == TN_TREAT_ALTERNATIVE)) {
            char pair[2];
            memcpy(pair, plain + 5, 2);
            memcpy(plain + 5, plain + 8, 2);
            memcpy(plain + 8, pair, 2);
            const unsigned first = day;
            day = month;
            month = first;
        }
        notation ^= (notation ^ TN_NOTATION_EVIDENT_DATE) & -(unsigned)(day == month);
    }
    const bool is_sure = (month <= 12) & (day - 1 < days_in[month % 16]) &
                         (verdict->treatments[notation] - 1U < TN_TREAT_ALTERNATIVE);
    return is_sure ? notation : TN_NOTATION_WORD;
}

size_t tn_templates_apply(const tn_templates *templates, const tn_verdict *verdict,
                          tn_evidence *seen, tn_value *read, size_t count, char **next,
                          const char *end) {
    char *to = *next;
    uint32_t classes = 0;
    uint64_t styles = 0;
    size_t i = 0;
    for (; i < count && to < end; i++) {
        const tn_value value = read[i];
        if (value.kind == TN_NULL)
            continue;
        if (value.kind != TN_TEXT || value.size - 1 >= TN_TEMPLATE_SIZE)
            break;
        const __m128i text = load(value.data);
        __m128i shape;
        const size_t place = shape_of(text, value.size, &shape);
        const tn_template *model = &templates->items[place];
        if (templates->sizes[place] != value.size ||
            _mm_movemask_epi8(_mm_cmpeq_epi8(shape, load(model->shape))) != 0xffff ||
            (model->first_digit < TN_TEMPLATE_SIZE && value.data[model->first_digit] == '0'))
            break;
        _mm_storeu_si128((__m128i *)to, text);
        _mm_storeu_si128(
            (__m128i *)(to + value.size),
            _mm_or_si128(_mm_shuffle_epi8(text, load(model->shuffle)), load(model->literal)));
        const tn_notation notation =
            model->is_date ? finish_date(model, verdict, to + value.size) : model->notation;
        if (notation == TN_NOTATION_WORD)
            break;
        if (model->key_places) {
            const char *last = to + value.size + model->plain_size - 1;
            const unsigned zeros =
                tn_count_final_zeros((tn_bytes){last - model->key_places, model->key_places + 1U});
            if (zeros >= TN_MOST_ZEROS)
                break;
            styles |= tn_style_bit(model->key_places - zeros, zeros);
        }
        classes |= 1U << notation;
        seen->counts[notation]++;
        read[i].data = to;
        read[i].scale = model->plain_size;
        to += value.size + model->plain_size;
    }
    seen->classes |= classes;
    seen->styles |= styles;
    *next = to;
    return i;
}

#else

void tn_templates_add(tn_templates *templates, const tn_inspection *inspection, tn_bytes text,
                      const tn_notated *notated, tn_treatment treatment) {
    (void)templates, (void)inspection, (void)text, (void)notated, (void)treatment;
}

size_t tn_templates_apply(const tn_templates *templates, const tn_verdict *verdict,
                          tn_evidence *seen, tn_value *read, size_t count, char **next,
                          const char *end) {
    (void)templates, (void)verdict, (void)seen, (void)read, (void)count, (void)next, (void)end;
    return 0;
}

#endif
