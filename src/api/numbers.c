/* Strict numbers from a program's text, which is not padded. */
#include <math.h>

#include "api/task.h"
#include "data/numeral.h"

/* The quick way with a minus sign perhaps, and digits too few to overflow. */
static bool read_plain_integer(tn_bytes text, int64_t *number) {
    size_t negative = text.size && text.data[0] == '-';
    if (text.size - negative - 1 >= TN_MOST_SHORT_DIGITS)
        return false;
    int64_t magnitude = 0;
    for (size_t i = negative; i < text.size; i++) {
        if (!tn_is_digit(text.data[i]))
            return false;
        magnitude = magnitude * 10 + (text.data[i] - '0');
    }
    *number = negative ? -magnitude : magnitude;
    return true;
}

static tn_status read_numeral(tn_task *task, tn_bytes text, tn_numeral *numeral) {
    if (text.size && tn_numeral_parse(text, '.', numeral))
        return TN_OK;
    tn_error(task, "%s is not a number", tn_show(text).text);
    return TN_FAILED;
}

tn_status tn_to_decimal(tn_task *task, tn_bytes text, unsigned places, int64_t *number) {
    *number = 0;
    if (places > TN_MOST_SHORT_DIGITS)
        return tn_error(task, "tn_to_decimal takes at most %d places", TN_MOST_SHORT_DIGITS);
    tn_numeral numeral;
    TN_TRY(read_numeral(task, text, &numeral));
    int64_t length = (int64_t)tn_numeral_length(&numeral);
    if (!length)
        return TN_OK;
    if (length - numeral.point > places)
        return places ? tn_error(task, "%s has more than %u decimal place%s", tn_show(text).text,
                                 places, tn_plural(places))
                      : tn_error(task, "%s is not a whole number", tn_show(text).text);
    tn_decimal exact;
    if (!tn_numeral_to_decimal(&numeral, (int)places, &exact) || exact.digits < INT64_MIN ||
        exact.digits > INT64_MAX)
        return tn_error(task, "%s does not fit in 64 bits", tn_show(text).text);
    *number = (int64_t)exact.digits;
    return TN_OK;
}

tn_status tn_to_integer(tn_task *task, tn_bytes text, int64_t *number) {
    return read_plain_integer(text, number) ? TN_OK : tn_to_decimal(task, text, 0, number);
}

tn_status tn_to_double(tn_task *task, tn_bytes text, double *number) {
    *number = 0;
    tn_numeral numeral;
    TN_TRY(read_numeral(task, text, &numeral));
    double nearest = tn_numeral_to_real(&numeral, false);
    if (isinf(nearest))
        return tn_error(task, "%s does not fit in a double", tn_show(text).text);
    *number = nearest;
    return TN_OK;
}
