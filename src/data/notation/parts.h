/* The two grammars behind data/notation.h. Each parse gives false for text that is not its own. */
#pragma once

#include "base/take.h"
#include "base/unicode.h"
#include "data/notation.h"
#include "data/numeral.h"

bool tn_parse_local_number(tn_bytes text, tn_notated *notated);
char *tn_write_number(const tn_notated *notated, bool has_decimal_comma, char *room);

/* A date, a date with a time, or a time alone. */
bool tn_parse_local_date(tn_bytes text, tn_notated *notated);
char *tn_write_date(const tn_notated *notated, bool is_month_first, char *room);

static inline bool tn_take_space(tn_bytes *text) {
    size_t size = tn_space_size(*text);
    *text = tn_bytes_after(*text, size);
    return size;
}

static inline bool tn_is_letter(char byte) {
    return (byte | ' ') >= 'a' && (byte | ' ') <= 'z';
}
