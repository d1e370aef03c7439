/* A JSON number's key is its shortest spelling, and a text's is its bytes. So the text 19.90 equals
 * no JSON number, not even one that is spelt the same. */
#include "data/key.h"
#include "data/numeral.h"

enum { JSON_NUMBER = 1, PADDED_TEXT = 2, BOTH = JSON_NUMBER | PADDED_TEXT };

static bool is_padded_fraction(const tn_value *value) {
    tn_bytes text = tn_value_bytes(value);
    tn_numeral numeral;
    return text.size && text.data[text.size - 1] == '0' && memchr(text.data, '.', text.size) &&
           tn_numeral_parse(text, '.', &numeral);
}

static void note(tn_key_watch *watch, tn_context *cx, unsigned seen) {
    if ((atomic_fetch_or(&watch->seen, seen) | seen) == BOTH)
        tn_notice(cx, TN_WARNING,
                  "JSON numbers are compared with text, where one spelt like 19.90 or 3.0 equals "
                  "none of them; to match by value, use --numeric in `join`, or CAST one side AS "
                  "DECIMAL in `sql`");
}

void tn_key_watch_values(tn_key_watch *watch, tn_context *cx, const tn_value *values,
                         size_t count) {
    unsigned known = atomic_load_explicit(&watch->seen, memory_order_relaxed), seen = known;
    for (size_t i = 0; i < count && seen != BOTH; i++) {
        if (values[i].kind == TN_JSON_NUMBER)
            seen |= JSON_NUMBER;
        else if (values[i].kind == TN_TEXT && is_padded_fraction(&values[i]))
            seen |= PADDED_TEXT;
    }
    if (seen != known)
        note(watch, cx, seen);
}

void tn_key_watch_pool(tn_key_watch *watch, tn_journal *journal) {
    note(watch, journal->recorded.cx, tn_journal_number(journal, watch->seen) & BOTH);
}
