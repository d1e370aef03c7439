/* All messages to the user. Messages quote files and their names, so every one is escaped on its
 * way out. Safe from any thread. */
#pragma once

#include <stdio.h>

#include "format/writer.h"

typedef struct tn_console {
    pthread_mutex_t lock;
    bool is_quiet;
    bool is_terminal; /* standard error is one */
    bool has_colour;
    bool shows_status; /* a status line is on the screen */
    bool has_yielded;
    FILE *held; /* takes the messages while they are held back */
    char *held_text;
    size_t held_size;
} tn_console;

void tn_console_init(tn_console *console);

/* Whether someone is watching who wants progress and a summary. */
static inline bool tn_console_is_watched(const tn_console *console) {
    return console->is_terminal && !console->is_quiet;
}

/* Each writes a line to standard error. Notes and plain lines are dropped by --quiet. */
void tn_console_error(tn_console *console, const char *message);
void tn_console_notify(void *console, tn_severity severity, const char *message);
TN_PRINTF(2) void tn_console_say(tn_console *console, const char *format, ...);

/* Shows a line of tenon's own making in place of the last. NULL removes it. */
void tn_console_set_status(tn_console *console, const char *line);

/* Removes the status line for good, because rows are about to reach the terminal. */
void tn_console_yield(void *console);

/* Keeps messages back until they are flushed, so that they do not land amid rows on the screen.
 * Call both while no other thread runs. */
void tn_console_hold(tn_console *console);
void tn_console_flush(tn_console *console);

/* Writes text redacted, with its line ends and tabs kept, and all else escaped as in base/glyph.h.
 * main checks standard output for errors. */
void tn_print_escaped(FILE *stream, tn_bytes text);

/* The width and colours of standard output as they are now; zeroed if it is not a terminal. */
tn_screen tn_console_screen(const tn_console *console);

/* The columns of the terminal at `fd`, or 0. */
size_t tn_terminal_width(int fd);
