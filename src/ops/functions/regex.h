/* What the functions of regular expressions share. */
#pragma once

#include "data/java_pattern.h"
#include "data/regex.h"
#include "ops/functions/function.h"

/* Java's regular expressions, for the dialects. The pattern need not be constant.
 *
 *   "java find"(text, pattern)              "java matches"(text, pattern), of the whole text
 *   "java replace"(text, pattern, with)     replaceAll, with $1 and ${name}
 *   "java split"(text, pattern, limit)      String.split
 *   "java group"(text, pattern, n)          of the first match; NULL if there is none
 *   "java group or empty"(text, pattern, n) the same, but '' if there is no match
 *   "java groups"(text, pattern)            a list of the first match's groups, or NULL
 *   "java whole groups"(text, pattern)      the same, if the whole text matches
 *   "java find all"(text, pattern, n)       a list of that group of each match
 *   "java halves"(list, pattern, 0 or 1)    what is before or after each item's first match */
extern const tn_function tn_java_regex_functions[];

/* For a match that ended with an error. Gives a fault, or fails the run. */
tn_value tn_regex_give_up(const tn_call *call, const tn_value *text, int code);
