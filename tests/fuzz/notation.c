/* Each line is a value of one column. The short cuts must agree with reading the values one by one,
 * a plain form must be plain, and values with the same key must tie in order. */
#include "data/canonical.h"
#include "data/key.h"
#include "data/order.h"
#include "data/profile/state.h"
#include "data/reading.h"
#include "support/fuzz.h"

enum { MOST_VALUES = 64 };

static bool are_same(const tn_value *a, const tn_value *b) {
    return a->size == b->size && tn_bytes_equal((tn_bytes){a->data, tn_value_extent(a)},
                                                (tn_bytes){b->data, tn_value_extent(b)});
}

static void check_value(const tn_value *value, tn_arena *arena) {
    const tn_value plain = tn_plain_form(value);
    const tn_bytes text = tn_value_bytes(&plain);
    tn_canonical_room room = {.buffer.cx = arena->cx};
    REQUIRE(!tn_is_plainly_canonical(text) || tn_bytes_equal(tn_canonical_form(text, &room), text));
    tn_buffer_release(&room.buffer);
    if (tn_reading_code_of(value) != TN_READING_PLAIN)
        return;
    tn_numeral numeral;
    tn_value instant;
    REQUIRE(tn_numeral_parse(text, '.', &numeral) || tn_instant_parse(text, &instant) ||
            text.data[text.size - 1] == 'f' || text.data[2] == ':');
}

static void check_column(const tn_value *values, size_t count, tn_notation_options options,
                         bool is_for_keys, tn_arena *arena) {
    const tn_notation_rules rules = tn_notation_rules_of(options);
    tn_inspection slow = {.rules = &rules, .is_for_keys = is_for_keys};
    tn_notated notated;
    for (size_t i = 0; i < count; i++)
        tn_inspect(&slow, &values[i], &notated);
    const tn_verdict verdict = tn_verdict_of(&slow.seen, &rules, false);
    tn_inspection quick = {.rules = &rules,
                           .is_for_keys = is_for_keys,
                           .seen.traits = slow.seen.traits,
                           .known = tn_verdict_classes(&verdict, slow.seen.classes,
                                                       TN_TREAT_AS_TYPED, TN_TREAT_AS_TYPED)};
    const tn_profile profile = {0};
    tn_value room[MOST_VALUES], keys[MOST_VALUES], alone;
    const tn_value *read = tn_read_values(&profile, &verdict, &quick, values, count, arena, room);
    for (size_t i = 0; i < count; i++) {
        const tn_value *own =
            tn_read_values(&profile, &verdict, &slow, &values[i], 1, arena, &alone);
        REQUIRE(are_same(&read[i], own) || (tn_has_objection(&read[i]) && tn_has_objection(own)));
        check_value(&read[i], arena);
        keys[i] = tn_key_text(TN_MATCH_TEXT, &read[i], arena);
        for (size_t k = 0; k < i; k++)
            REQUIRE(!are_same(&keys[i], &keys[k]) || tn_has_objection(&read[i]) ||
                    tn_has_objection(&read[k]) ||
                    tn_value_compare(&read[i], &read[k], arena->cx) == 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const tn_notation_options options[] = {
        {0}, {.decimal_separator = ','}, {.dateformat = "%m/%d/%Y"}};
    tn_context cx;
    tn_arena arena;
    tn_context_init(&cx, TN_LEAST_MEMORY);
    tn_arena_init(&arena, &cx);
    tn_value values[MOST_VALUES];
    size_t count = 0;
    for (tn_bytes rest = {(const char *)data, size}; rest.size && count < MOST_VALUES; count++) {
        const tn_bytes line = tn_bytes_piece(rest, '\n', 0);
        values[count] = tn_value_of_bytes(TN_TEXT, line);
        REQUIRE(tn_value_keep(&values[count], &arena) == TN_OK);
        rest = tn_bytes_after(rest, tn_min(line.size + 1, rest.size));
    }
    for (size_t i = 0; i < 2 * TN_COUNT(options); i++)
        check_column(values, count, options[i / 2], i % 2, &arena);
    tn_arena_release(&arena);
    tn_context_release(&cx);
    return 0;
}
