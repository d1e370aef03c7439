/* LIKE. On a mismatch only the latest % needs to take more: whatever an earlier one could have
 * taken, this one can. So the time is at worst the product of the two lengths. */
#include "ops/expr/build.h"
#include "ops/functions/characters.h"

typedef enum { END, LETTER, ANY_ONE, ANY_RUN, LONE_ESCAPE } token;

static token take_token(tn_bytes *pattern, tn_bytes escape, tn_bytes *letter) {
    *letter = tn_take_characters(pattern, 1);
    if (!letter->size)
        return END;
    if (tn_bytes_equal(*letter, escape)) {
        *letter = tn_take_characters(pattern, 1);
        return letter->size ? LETTER : LONE_ESCAPE;
    }
    return *letter->data == '%' ? ANY_RUN : *letter->data == '_' ? ANY_ONE : LETTER;
}

/* Skips to where the pattern's next letter stands. False if it is nowhere. */
static bool skip_ahead(tn_bytes *text, tn_bytes pattern, tn_bytes escape) {
    tn_bytes letter;
    if (take_token(&pattern, escape, &letter) != LETTER)
        return true;
    const char *found = memchr(text->data, *letter.data, text->size);
    if (found)
        *text = tn_bytes_after(*text, (size_t)(found - text->data));
    return found;
}

static bool matches(tn_bytes text, tn_bytes pattern, tn_bytes escape) {
    tn_bytes run_end = {0}, after_run = {0}, letter; /* where the latest % left the two */
    for (;;) {
        token next = take_token(&pattern, escape, &letter);
        if (next == ANY_RUN) {
            if (!pattern.size)
                return true;
            after_run = pattern;
        } else {
            tn_bytes character = tn_take_characters(&text, 1);
            if (!character.size)
                return next == END;
            if (next == ANY_ONE || (next == LETTER && tn_bytes_equal(character, letter)))
                continue;
            if (!after_run.size)
                return false;
            text = run_end;
            pattern = after_run;
            tn_take_characters(&text, 1);
        }
        if (!skip_ahead(&text, pattern, escape))
            return false;
        run_end = text;
    }
}

static tn_value like(const tn_call *call, const tn_value *x) {
    tn_bytes pattern = tn_value_bytes(&x[1]), escape = tn_value_bytes(&x[2]), letter;
    if (tn_character_count(escape) > 1)
        return tn_call_fault(call, "the ESCAPE must be one character");
    for (tn_bytes rest = pattern; escape.size && rest.size;)
        if (take_token(&rest, escape, &letter) == LONE_ESCAPE)
            return tn_call_fault(call, "the pattern %s ends in its ESCAPE", tn_show(pattern).text);
    return tn_value_of_boolean(matches(tn_value_bytes(&x[0]), pattern, escape));
}

static tn_status bind_ilike(tn_draft *draft) {
    for (size_t i = 0; i < draft->call.count; i++)
        TN_TRY(tn_expr_call(draft->builder, "without case", &draft->arguments[i], 1,
                            &draft->arguments[i]));
    return TN_OK;
}

const tn_function tn_like_functions[] = {
    {"like", "tt|t", TN_BOOLEAN, like, .can_fault = true},
    {"ilike", "tt|t", TN_BOOLEAN, like, .bind = bind_ilike, .can_fault = true},
    {0},
};
