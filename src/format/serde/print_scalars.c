/* Scalars as Hive prints them, in its text and in its JSON alike. */
#include "data/calendar.h"
#include "data/print.h"
#include "data/real.h"
#include "format/serde/print.h"

static char *format_timestamp(tn_moment moment, char *room) {
    room = tn_moment_format(moment, TN_DATE, room);
    *room = ' ';
    room = tn_moment_format(moment, TN_TIME, room + 1);
    while (moment.nanoseconds % TN_SECOND && room[-1] == '0')
        room--;
    return room;
}

char *tn_hive_format_scalar(const tn_value *value, tn_type type, char *room) {
    tn_decimal padded;
    if (tn_kind_is_short_decimal(value->kind) && value->scale >= type.scale)
        return tn_short_decimal_format(value, room);
    if (tn_kind_is_real(value->kind))
        return tn_real_format_java(value, room);
    if (value->kind == TN_LOCAL_TIMESTAMP)
        return format_timestamp(tn_moment_of(value), room);
    if (value->kind == TN_TIMESTAMP) {
        const tn_moment moment = tn_moment_of(value);
        return stpcpy(format_timestamp(moment, room),
                      moment.nanoseconds % TN_SECOND ? " UTC" : ".0 UTC");
    }
    if (tn_kind_is_exact(value->kind) && tn_decimal_of(value).scale < type.scale &&
        tn_decimal_rescale(tn_decimal_of(value), type.scale, TN_HALF_AWAY, &padded))
        return tn_decimal_format(padded, room);
    return tn_scalar_format(value, room);
}

void tn_print_padding(tn_bytes text, tn_type type, tn_buffer *out) {
    if (type.subtype != TN_CHAR)
        return;
    int length = 0;
    for (size_t i = 0; i < text.size; i++)
        length += (text.data[i] & 0xc0) != 0x80;
    for (; length < type.precision; length++)
        tn_buffer_put(out, ' ');
}
