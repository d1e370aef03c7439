/* Doubles and floats, to and from decimal digits. */
#pragma once

#include "data/numeral.h"

static inline tn_value tn_value_of_double(double real) {
    return (tn_value){.real = real, .kind = TN_DOUBLE};
}

/* Writes the fewest digits that read back as this TN_DOUBLE or TN_FLOAT, in the manner of 22.0,
 * 0.1, 1e+16 and nan. Needs TN_DECIMAL_ROOM bytes, and returns the end. */
char *tn_real_format(const tn_value *value, char *room);

/* The same as Java prints them: 22.0, 1.0E10, 1.0E-4, NaN and -Infinity. */
char *tn_real_format_java(const tn_value *value, char *room);

/* Those digits as a numeral. False if the value is not finite. */
bool tn_real_shortest(const tn_value *value, char room[TN_DECIMAL_ROOM], tn_numeral *numeral);

/* The double nearest to a number of any kind. */
double tn_real_of(const tn_value *number);

/* Whether this is JSON's NaN or one of its infinities, which are written as a double prints. */
static inline bool tn_is_json_non_finite(const tn_value *value) {
    return value->kind == TN_JSON_NUMBER && value->data[value->size - 1] > '9';
}

/* Reads a numeral, nan, inf or infinity. A numeral that is too large gives false. */
bool tn_real_parse(const tn_value *value, bool is_float, double *real);
