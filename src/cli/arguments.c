#include "cli/arguments.h"

#include <stdio.h>
#include <strings.h>

#include "base/bytes.h"
#include "base/text.h"
#include "format/read_options.h"

static tn_bytes bare_name(const char *word) {
    word += strspn(word, "-");
    return (tn_bytes){word, strcspn(word, "=")};
}

void tn_guess_offer(tn_guess *guess, const char *name) {
    tn_bytes typed = bare_name(guess->typed), known = bare_name(name);
    size_t distance = tn_name_distance(typed, known), shorter = tn_min(typed.size, known.size);
    if (shorter >= 3 && strncmp(typed.data, known.data, shorter) == 0)
        distance = tn_min(distance, 1); /* one is short for the other */
    if (2 * distance <= typed.size + 1 && distance <= 3 && distance < known.size &&
        (!guess->nearest || distance < guess->distance))
        *guess = (tn_guess){guess->typed, name, distance};
}

tn_status tn_words_list(tn_arena *arena, tn_words words, const char *const **list) {
    const char **items;
    TN_NEW(items, arena, words.count + 1);
    for (size_t i = 0; i < words.count; i++)
        items[i] = words.items[i];
    *list = items;
    return TN_OK;
}

static const tn_option *find_option(const tn_option *const *tables, tn_bytes name) {
    for (; *tables; tables++)
        for (const tn_option *option = *tables; option->name; option++)
            if (tn_bytes_equal(name, tn_bytes_of(option->name)))
                return option;
    return NULL;
}

static tn_status refuse_unknown(tn_context *cx, const tn_option *const *tables, tn_guess guess) {
    tn_shown typed = tn_show(tn_bytes_of(guess.typed)), key = tn_show_bare(bare_name(guess.typed));
    if (tn_read_option_exists(key.text) && find_option(tables, tn_bytes_of("--read")))
        return tn_invalid(cx, "unknown option %s; did you mean --read %s=VALUE?", typed.text,
                          key.text);
    if (guess.nearest)
        return tn_invalid(cx, "unknown option %s; did you mean %s?", typed.text, guess.nearest);
    return tn_invalid(cx, "unknown option %s; --help lists the options", typed.text);
}

/* Sets `*value` if the word holds one. */
static tn_status recognise(tn_context *cx, const tn_option *const *tables, const char *word,
                           const tn_option **option, const char **value) {
    size_t size = strcspn(word, "=");
    *value = word[size] ? word + size + 1 : NULL;
    if ((*option = find_option(tables, (tn_bytes){word, size})))
        return TN_OK;

    tn_guess guess = {.typed = word};
    for (const tn_option *const *table = tables; *table; table++)
        for (const tn_option *known = *table; known->name; known++)
            tn_guess_offer(&guess, known->name);
    bool lacks_a_dash = guess.nearest && !guess.distance; /* `-on` is not `-o n` */
    *value = word + 2;
    *option = lacks_a_dash ? NULL : find_option(tables, (tn_bytes){word, 2});
    return *option && !(*option)->flag ? TN_OK : refuse_unknown(cx, tables, guess);
}

static tn_status store(tn_arena *arena, const tn_option *option, const char *value) {
    if (option->flag && value)
        return tn_invalid(arena->cx, "%s takes no value", option->name);
    if (!option->flag && !value)
        return tn_invalid(arena->cx, "%s needs a value", option->name);
    if (option->flag)
        *option->flag = true;
    else if (option->text)
        *option->text = value;
    else if (option->list)
        TN_APPEND(arena, option->list->items, option->list->count, value);
    else
        return option->take(option, value);
    return TN_OK;
}

/* A query may start with a comment, which looks like an option except that it has spaces. */
static bool looks_like_option(const char *word) {
    return word[0] == '-' && word[1] &&
           (word[1] != '-' || strcspn(word, "=") <= strcspn(word, " \n"));
}

/* Whether `word` is an option that a missing value would otherwise swallow. */
static bool is_long_option(const tn_option *const *tables, const char *word) {
    return strncmp(word, "--", 2) == 0 && find_option(tables, tn_bytes_of(word));
}

tn_status tn_arguments_parse(tn_arena *arena, char *const *words, const tn_option *const *tables,
                             tn_words *operands) {
    *operands = (tn_words){0};
    for (bool takes_options = true; *words;) {
        const char *word = *words++, *value;
        const tn_option *option;
        if (!takes_options || !looks_like_option(word)) {
            TN_APPEND(arena, operands->items, operands->count, word);
        } else if (strcmp(word, "--") == 0) {
            takes_options = false;
        } else {
            TN_TRY(recognise(arena->cx, tables, word, &option, &value));
            if (!option->flag && !value && *words && !is_long_option(tables, *words))
                value = *words++;
            TN_TRY(store(arena, option, value));
        }
    }
    return TN_OK;
}
