/* Compiles the letters of a pattern to steps. */
#include "data/date_pattern/steps.h"

/* The letters of each field, in each style. */
static const struct {
    const char *java_time, *simple, *joda;
    size_t most_letters; /* in java.time */
} letters[FIELD_COUNT] = {
    [ERA] = {"G", "G", "G", 5},
    [CENTURY] = {"", "", "C", 0},
    [YEAR] = {"u", "", "y", ANY_WIDTH},
    [YEAR_OF_ERA] = {"y", "y", "Y", ANY_WIDTH},
    [US_WEEK_YEAR] = {"Y", "Y", "", ANY_WIDTH},
    [US_WEEK] = {"w", "w", "", 2},
    [US_WEEK_OF_MONTH] = {"W", "W", "", 1},
    [US_WEEKDAY] = {"ec", "", "", 5},
    [ISO_WEEK_YEAR] = {"", "", "x", 0},
    [ISO_WEEK] = {"", "", "w", 0},
    [WEEKDAY] = {"E", "Eu", "Ee", 5},
    [DAY_IN_ALIGNED_WEEK] = {"F", "", "", 1},
    [WEEKDAY_IN_MONTH] = {"", "F", "", 0},
    [QUARTER] = {"Qq", "", "", 5},
    [MONTH] = {"ML", "ML", "M", 5},
    [DAY] = {"d", "d", "d", 2},
    [DAY_OF_YEAR] = {"D", "D", "D", 3},
    [HALF_DAY] = {"a", "a", "a", 1},
    [HOUR] = {"H", "H", "H", 2},
    [HOUR_FROM_1] = {"k", "k", "k", 2},
    [HALF_DAY_HOUR] = {"K", "K", "K", 2},
    [HALF_DAY_HOUR_FROM_1] = {"h", "h", "h", 2},
    [MINUTE] = {"m", "m", "m", 2},
    [SECOND] = {"s", "s", "s", 2},
    [FRACTION] = {"S", "", "S", 9},
    [MILLISECOND] = {"", "S", "", 0},
    [NANOSECOND] = {"n", "", "", ANY_WIDTH},
    [MILLISECOND_OF_DAY] = {"A", "", "", ANY_WIDTH},
    [NANOSECOND_OF_DAY] = {"N", "", "", ANY_WIDTH},
    [OFFSET] = {"XxZ", "XZ", "Z", 5},
    [GMT_OFFSET] = {"O", "", "", 4},
    [ZONE_NAME] = {"z", "z", "z", 4},
    [ZONE_ID] = {"V", "", "", 2},
};

static bool is_number(const step *s) {
    return s->field >= ERA && s->field < OFFSET && s->form == NUMBER;
}

static void choose_offset_form(step *s, char letter, bool is_joda) {
    s->has_minutes = letter == 'Z' || s->width > 1;
    s->has_colon = is_joda ? s->width == 2 : s->width == 5 || (letter != 'Z' && s->width == 3);
    s->zero_is_z = letter == 'X' || (letter == 'Z' && s->width == 5);
    if (letter == 'Z' && (is_joda ? s->width > 2 : s->width == 4))
        s->field = is_joda ? ZONE_ID : GMT_OFFSET;
}

/* FIELD_COUNT if there is none. */
static field field_of(char letter, tn_pattern_style style) {
    field f = ERA;
    while (f < FIELD_COUNT && !strchr(is_java_time(style)     ? letters[f].java_time
                                      : style == TN_JODA_TIME ? letters[f].joda
                                                              : letters[f].simple,
                                      letter))
        f++;
    return f;
}

static bool compile_field(char letter, size_t width, tn_pattern_style style, step *s) {
    const bool is_joda = style == TN_JODA_TIME;
    *s = (step){.field = field_of(letter, style), .width = width};
    if (s->field == FIELD_COUNT ||
        width > (is_java_time(style) ? letters[s->field].most_letters : ANY_WIDTH))
        return false;
    if (s->field == US_WEEKDAY && width > 2)
        s->field = WEEKDAY;
    if (s->field == OFFSET)
        choose_offset_form(s, letter, is_joda);
    if (tn_date_field_names[s->field] &&
        (strchr("GEa", letter) || (width > 2 && (is_java_time(style) || s->field == MONTH))))
        s->form = width < 4 || (!is_java_time(style) && letter == 'G') ? SHORT_NAME
                  : width == 4 || !is_java_time(style)                 ? FULL_NAME
                                                                       : NARROW_NAME;
    return true;
}

const tn_date_pattern *tn_date_pattern_compile(tn_arena *arena, tn_bytes text,
                                               tn_pattern_style style) {
    const bool is_joda = style == TN_JODA_TIME;
    tn_date_pattern *p = tn_arena_zeroed(arena, 1, sizeof *p + text.size * sizeof *p->steps);
    if (!p)
        return NULL;
    p->style = style;
    bool is_quoted = false;
    size_t depth = 0;
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        const char byte = *at++;
        size_t width = 1;
        if (byte == '\'' && (at == end || *at != '\'')) {
            is_quoted = !is_quoted;
        } else if (!is_quoted && (uint8_t)((byte | ' ') - 'a') < 26) {
            for (; at < end && *at == byte; at++)
                width++;
            if (!compile_field(byte, width, style, &p->steps[p->count++]))
                return NULL;
        } else if (!is_quoted && is_java_time(style) && byte && strchr("[]{}#", byte)) {
            if (byte != '[' && (byte != ']' || !depth))
                return NULL;
            depth = byte == '[' ? depth + 1 : depth - 1;
            p->steps[p->count++].field = byte == '[' ? OPTIONAL_START : OPTIONAL_END;
        } else {
            at += byte == '\'';
            p->steps[p->count++].literal = byte;
        }
    }
    for (size_t i = p->count; i-- > 1;)
        if (is_number(&p->steps[i]))
            p->steps[i - 1].reserved = p->steps[i].width + p->steps[i].reserved;
    return is_quoted && !is_joda ? NULL : p;
}
