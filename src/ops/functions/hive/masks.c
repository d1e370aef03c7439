/* Hive's functions that hide the letters and digits of a value. */
#include <utf8proc.h>

#include "data/calendar.h"
#include "ops/functions/characters.h"
#include "ops/functions/hive/hive.h"

enum { ALL, FIRST, LAST, ALL_BUT_FIRST, ALL_BUT_LAST };

/* The constants after the value, in the order of the arguments. -1 leaves a part as it is. */
enum { COUNT, UPPER, LOWER, DIGIT, OTHER, NUMBER, DAY, MONTH, YEAR, OPTION_COUNT };

static bool is_hidden(const tn_call *call, size_t at, size_t size) {
    const int64_t *options = call->expr->prepared;
    const size_t count = options[COUNT] < 0 ? 0 : (size_t)options[COUNT];
    switch (tn_call_variant(call)) {
    case FIRST: return at < count;
    case LAST: return size - at <= count;
    case ALL_BUT_FIRST: return at >= count;
    case ALL_BUT_LAST: return size - at > count;
    default: return true;
    }
}

static int32_t first_character(tn_bytes text) {
    int32_t character = -1;
    (void)utf8proc_iterate((const uint8_t *)text.data, (utf8proc_ssize_t)text.size, &character);
    return character;
}

static tn_value mask_text(const tn_call *call, tn_bytes text) {
    const int64_t *options = call->expr->prepared;
    for (size_t at = 0, size = tn_character_count(text); at < size; at++) {
        tn_bytes character = tn_take_characters(&text, 1);
        const utf8proc_category_t category = utf8proc_category(first_character(character));
        const int64_t mark = options[category == UTF8PROC_CATEGORY_LU   ? UPPER
                                     : category == UTF8PROC_CATEGORY_LL ? LOWER
                                     : category == UTF8PROC_CATEGORY_ND ? DIGIT
                                                                        : OTHER];
        uint8_t room[4];
        if (mark >= 0 && is_hidden(call, at, size))
            character = (tn_bytes){(char *)room, (size_t)utf8proc_encode_char((int32_t)mark, room)};
        tn_buffer_append(call->scratch, character.data, character.size);
    }
    return tn_call_built_text(call);
}

static tn_value mask_integer(const tn_call *call, const tn_value *number) {
    const int64_t *options = call->expr->prepared;
    const uint64_t mark = (uint64_t)options[NUMBER] <= 9 ? (uint64_t)options[NUMBER] : 1;
    char room[TN_DECIMAL_ROOM];
    const char *digits = room + (number->integer < 0);
    const size_t size = (size_t)(tn_short_decimal_format(number, room) - digits);
    uint64_t masked = 0;
    for (size_t at = 0; at < size; at++)
        masked = masked * 10 + (is_hidden(call, at, size) ? mark : (uint64_t)(digits[at] - '0'));
    return tn_value_of_integer((int64_t)(number->integer < 0 ? -masked : masked));
}

static tn_value mask_date(const int64_t *options, tn_date date) {
    date.year = options[YEAR] == -1 ? date.year : options[YEAR];
    date.month = options[MONTH] == -1 ? date.month : (int)((uint64_t)options[MONTH] % 12) + 1;
    date.day = options[DAY] == -1 ? date.day : (int)options[DAY];
    return tn_date_is_valid(date) ? (tn_value){.integer = tn_days_of_date(date), .kind = TN_DATE}
                                  : (tn_value){0};
}

/* A value of any other type is NULL. */
static tn_value mask(const tn_call *call, const tn_value *x) {
    switch (call->expr->type.kind) {
    case TN_STRING: return mask_text(call, tn_value_bytes(x));
    case TN_INTEGER: return mask_integer(call, x);
    case TN_DATE: return mask_date(call->expr->prepared, tn_date_of_days(x->integer));
    default: return (tn_value){0};
    }
}

static tn_status bind_mask(tn_call_draft *draft) {
    static const int64_t defaults[OPTION_COUNT] = {4, 'X', 'x', 'n', -1, 1, 1, 0, 0};
    tn_builder *b = draft->builder;
    int64_t *options;
    TN_NEW(options, b->arena, OPTION_COUNT);
    draft->call.prepared = memcpy(options, defaults, sizeof defaults);
    draft->call.absorbed = draft->call.count - 1;
    draft->call.type = draft->arguments[0]->type;
    options += draft->call.function->variant == ALL;
    for (size_t i = 1; i < draft->call.count; i++) {
        const tn_value *given = &draft->arguments[i]->literal;
        if (draft->arguments[i]->kind != TN_EXPR_LITERAL)
            return tn_complain(b, "%s needs constants after its first argument",
                               draft->call.function->name);
        if (given->kind == TN_INTEGER)
            options[i - 1] = given->integer;
        else if (given->kind == TN_STRING && given->size)
            options[i - 1] = first_character(tn_value_bytes(given));
    }
    return TN_OK;
}

static tn_status bind_hash(tn_call_draft *draft) {
    return tn_bind_definition(
        draft, tn_kind_is_text(draft->arguments[0]->type.kind) ? "sha256($1)" : "nullif($1,$1)");
}

#define MASKS(which) .row = mask, .bind = bind_mask, .variant = (which), .can_fault = true

const tn_function tn_hive_mask_functions[] = {
    {"mask", "a|aaaaaaaa", MASKS(ALL)},
    {"mask_first_n", "a|aaaaaaaaa", MASKS(FIRST)},
    {"mask_last_n", "a|aaaaaaaaa", MASKS(LAST)},
    {"mask_show_first_n", "a|aaaaaaaaa", MASKS(ALL_BUT_FIRST)},
    {"mask_show_last_n", "a|aaaaaaaaa", MASKS(ALL_BUT_LAST)},
    {"mask_hash", "a", .bind = bind_hash},
    {0},
};
