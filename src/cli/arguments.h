/* Cuts a command line into options and operands. Options may come anywhere before `--`, and take
 * their value from the next word, after `=`, or, with a one-letter name, from the rest of the word.
 */
#pragma once

#include "base/arena.h"

typedef struct tn_words {
    const char **items;
    size_t count;
} tn_words;

/* One option, and the one place that its value goes to. */
typedef struct tn_option {
    const char *name;  /* with its dashes; NULL ends a table */
    bool *flag;        /* it takes no value */
    const char **text; /* the last one counts */
    tn_words *list;
    tn_status (*take)(const struct tn_option *option, const char *value); /* in the order typed */
    void *state;                                                          /* for `take` */
} tn_option;

/* `words` and `tables` end in NULL. An unknown option is refused, with the nearest name. */
TN_MUST_USE tn_status tn_arguments_parse(tn_arena *arena, char *const *words,
                                         const tn_option *const *tables, tn_words *operands);

/* Gives the words as a list that ends in NULL. */
TN_MUST_USE tn_status tn_words_list(tn_arena *arena, tn_words words, const char *const **list);

/* Finds the name that a mistyped word was probably meant to be. */
typedef struct tn_guess {
    const char *typed;
    const char *nearest; /* NULL until one is near enough */
    size_t distance;
} tn_guess;

void tn_guess_offer(tn_guess *guess, const char *name);
