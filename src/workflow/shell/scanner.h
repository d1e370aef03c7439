/* What the files of the scanner share. It is a flow-insensitive taint analysis: a variable depends
 * on all that is ever assigned to it, and the command is read again until that stops growing.
 * words.c reads quotes and expansions, scan.c lists of commands, and commands.c knows which
 * commands assign and evaluate. A failure is recorded in the context, and ends the scan. */
#pragma once

#include "base/bytes.h"
#include "workflow/shell/scan.h"

typedef struct tn_shell_variable {
    tn_bytes name;
    tn_taint taint;
    bool is_associative, is_function;
} tn_shell_variable;

/* These stand for `$1`, `$@` and so on, and for all that is piped or redirected into commands. */
#define TN_POSITIONAL tn_bytes_of("@")
#define TN_PIPED tn_bytes_of("|")

typedef struct tn_scanner {
    tn_arena *arena;
    const tn_statement *statement;
    tn_shell_scan *result;

    const char *at;
    size_t depth;
    bool in_backquotes;
    bool is_nested; /* reading a quoted script within the command, as after `sh -c` */

    tn_shell_variable *variables;
    size_t variable_count;
    bool has_learnt;   /* this pass has added to `variables` */
    bool sets_unknown; /* the command may set variables that it does not name, as `source` does */
} tn_scanner;

typedef struct tn_shell_word {
    tn_bytes text; /* as typed */
    tn_taint taint;
    tn_taint named; /* of the variables that it names without `$`, which arithmetic would read */
} tn_shell_word;

static inline void tn_taint_add(tn_taint *to, tn_taint more) {
    to->verbatim |= more.verbatim;
    to->derived |= more.derived;
}

static inline tn_taint tn_taint_derive(tn_taint from) {
    return (tn_taint){.derived = from.verbatim | from.derived};
}

/* scan.c */

/* All zero if nothing sets it. */
tn_shell_variable tn_scanner_variable(const tn_scanner *s, tn_bytes name);

/* Adds to what is known of the variable of that name. */
void tn_scanner_learn(tn_scanner *s, tn_shell_variable facts);

/* Reads commands up to and past `closer`, and gives what their output may depend on. */
tn_taint tn_scan_list(tn_scanner *s, char closer);

/* Reads the contents of a quoted word as commands. */
void tn_scan_nested(tn_scanner *s, const tn_shell_word *word);

/* False, with the scan ended, if the text is nested too deep. Otherwise the caller lowers `depth`
 * again. */
bool tn_scanner_descend(tn_scanner *s);

/* words.c */

/* The letters, digits and `_` that start `text`. */
tn_bytes tn_shell_name_at(const char *text);

/* Takes at least one byte. */
tn_shell_word tn_scan_word(tn_scanner *s);

/* Reads up to and past the `closer` that balances an opening bracket. */
void tn_scan_arithmetic(tn_scanner *s, char closer);

/* Reads one line of a here-document. */
tn_taint tn_scan_document_line(tn_scanner *s, bool is_quoted);

/* commands.c */

/* Judges a simple command, without its redirections. `input` is its standard input. */
void tn_scan_simple_command(tn_scanner *s, const tn_shell_word *words, size_t count,
                            tn_taint input);

/* Whether the word is `text`, or one of the words in it if it has several, ignoring quotes. */
bool tn_word_is(const tn_shell_word *word, const char *text);
