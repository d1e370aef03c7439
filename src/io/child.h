/* Other programs, run without a shell. One thread serves all three of a child's pipes, so neither
 * side can wait for the other for ever. A child and all that it starts share a process group, which
 * is killed when the child ends, when the run fails, and when this process dies in any way. */
#pragma once

#include "base/text.h"

enum { TN_LAST_LINES_SIZE = 1536 };

/* Only `argv` is needed. The callbacks are made on the calling thread. */
typedef struct tn_child {
    char *const *argv;        /* ends in NULL; the first is looked up in our PATH */
    const char *file;         /* the program to run, if not that one */
    char *const *environment; /* NULL: ours */
    const char *folder;       /* NULL: ours */
    double time_limit;        /* in seconds; 0 for none */
    double idle_limit;        /* the same, for a stretch with no input taken, output or report */
    bool awaits_group;   /* it fails if it leaves any process running, not only one that holds its
                            output */
    const char *secrets; /* text to search for passwords, besides `argv` and the environment */

    void *owner;
    /* Gives the next input, valid until the next call, or no bytes at its end. NULL: no input. */
    tn_status (*feed)(void *owner, tn_bytes *input);
    /* Takes standard output, padded and cut anywhere. NULL: it is treated as standard error. */
    tn_status (*collect)(void *owner, tn_bytes output);
    /* Sees each line of standard error, with long ones cut short and the child's passwords
     * redacted. A report is a sign of life, and is not kept among the last lines. */
    tn_status (*hear)(void *owner, tn_bytes line, bool *is_report);
} tn_child;

typedef struct tn_child_result {
    int exit_status; /* -1 if it could not start, ran out of time, or a process of it was killed */
    bool timed_out;
    bool left_input;
    tn_shown ending; /* to follow its name: "exited with status 3" */
    /* The end of its standard error, fit to print. Each line starts with a line break. */
    char last_lines[TN_LAST_LINES_SIZE];
} tn_child_result;

/* Waits for the child. Its failure is reported only in `result`, so that it can be tried again. */
TN_MUST_USE tn_status tn_child_run(tn_context *cx, const tn_child *child, tn_child_result *result);

/* How many children the limit on open files lets run at once, each with two files of its owner's.
 * At least one. */
size_t tn_child_most_at_once(void);
