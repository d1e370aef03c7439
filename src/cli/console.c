#include "cli/console.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/glyph.h"
#include "base/redact.h"

#define ERASE_LINE "\r\x1b[K"
#define RED "\x1b[1;31m"
#define YELLOW "\x1b[1;33m"
#define BOLD "\x1b[1m"
#define PLAIN "\x1b[m"

void tn_console_init(tn_console *console) {
    const char *terminal = getenv("TERM"), *no_colour = getenv("NO_COLOR");
    bool is_dumb = terminal && strcmp(terminal, "dumb") == 0;
    *console = (tn_console){.lock = PTHREAD_MUTEX_INITIALIZER, .has_yielded = is_dumb};
    console->is_terminal = isatty(STDERR_FILENO);
    console->has_colour = console->is_terminal && !is_dumb && !(no_colour && *no_colour);
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
}

static void print_glyphs(FILE *stream, tn_bytes text) {
    while (text.size) {
        char first = text.data[0];
        tn_glyph glyph = tn_glyph_take(&text);
        if (first == '\n' || first == '\t')
            fputc(first, stream);
        else
            fwrite(glyph.text, 1, glyph.size, stream);
    }
}

void tn_print_escaped(FILE *stream, tn_bytes text) {
    tn_secret_finder finder = {.text = text};
    for (tn_bytes secret; tn_secret_finder_next(&finder, &secret);) {
        size_t before = (size_t)(secret.data - text.data);
        print_glyphs(stream, (tn_bytes){text.data, before});
        fputs(TN_REDACTED, stream);
        text = tn_bytes_after(text, before + secret.size);
    }
    print_glyphs(stream, text);
}

static void erase_status(tn_console *console) {
    if (console->shows_status)
        fputs(ERASE_LINE, stderr);
    console->shows_status = false;
}

/* Breaks a line at its spaces. One that is indented holds a command, a query or a caret, and stays
 * whole, as does a word that is wider than the screen. */
static void print_wrapped_line(FILE *stream, tn_bytes line, size_t column, size_t width) {
    enum { INDENT = 2 };
    for (bool is_first = true; line.size; is_first = false) {
        const char *space = memchr(line.data + 1, ' ', line.size - 1);
        const bool is_indented = is_first && line.data[0] == ' ';
        tn_bytes word = {line.data,
                         space && !is_indented ? (size_t)(space - line.data) : line.size};
        line = tn_bytes_after(line, word.size);
        if (!is_first && column + tn_glyph_width(word, SIZE_MAX) > width) {
            fprintf(stream, "\n%*s", INDENT, "");
            column = INDENT;
            word = tn_bytes_after(word, 1);
        }
        fwrite(word.data, 1, word.size, stream);
        column += tn_glyph_width(word, SIZE_MAX);
    }
}

/* `column` is where the first line starts. A `width` of 0 is no limit. */
static void print_message(FILE *stream, const char *message, size_t column, size_t width) {
    char *escaped = NULL;
    size_t size = 0;
    FILE *memory = width ? open_memstream(&escaped, &size) : NULL;
    tn_print_escaped(memory ? memory : stream, tn_bytes_of(message));
    if (!memory)
        return;
    for (const char *line = fclose(memory) == 0 ? escaped : ""; *line; column = 0) {
        const size_t length = strcspn(line, "\n");
        print_wrapped_line(stream, (tn_bytes){line, length}, column, width);
        line += length;
        if (*line)
            fputc(*line++, stream);
    }
    free(escaped);
}

static void write_line(tn_console *console, const char *colour, const char *label,
                       const char *message) {
    pthread_mutex_lock(&console->lock);
    erase_status(console);
    FILE *stream = console->held ? console->held : stderr;
    if (label && console->has_colour)
        fprintf(stream, "tenon: %s%s:" PLAIN " ", colour, label);
    else if (label)
        fprintf(stream, "tenon: %s: ", label);
    print_message(stream, message, label ? strlen("tenon: : ") + strlen(label) : 0,
                  label ? tn_terminal_width(STDERR_FILENO) : 0);
    fputc('\n', stream);
    pthread_mutex_unlock(&console->lock);
}

/* Drops the first `cells` of the text, or one more to keep a wide character whole. Gives how many.
 */
static size_t skip_cells(tn_bytes *text, size_t cells) {
    size_t skipped = 0;
    while (text->size && skipped < cells)
        skipped += tn_glyph_take(text).width;
    return skipped;
}

/* A message may end with a line of SQL and a caret under it. If that line wrapped, the caret would
 * point at nothing, so this keeps the part around the caret. False if there is no need. */
static bool clip_excerpt(const char *message, size_t width, char clipped[TN_MESSAGE_SIZE]) {
    enum { MARGIN = 2, LEAST_WIDTH = 16 };
    const char *caret = strrchr(message, '\n');
    const char *line = caret ? memrchr(message, '\n', (size_t)(caret - message)) : NULL;
    if (!line || width < LEAST_WIDTH || strcmp(caret + 1 + strspn(caret + 1, " "), "^") != 0)
        return false;
    tn_bytes excerpt = {line + 1, (size_t)(caret - line) - 1};
    if (tn_glyph_width(excerpt, width) < width)
        return false;
    const size_t column = strlen(caret) - 2, wanted = width * 2 / 3;
    const size_t skipped = skip_cells(&excerpt, column > wanted ? column - wanted + MARGIN + 1 : 0);
    const size_t lead = skipped ? MARGIN + 1 : 0;
    tn_bytes rest = excerpt;
    skip_cells(&rest, width - lead - 2);
    snprintf(clipped, TN_MESSAGE_SIZE, "%.*s\n%s%.*s%s\n%*s^", (int)(line - message), message,
             skipped ? "  …" : "", (int)(excerpt.size - rest.size), excerpt.data,
             rest.size ? "…" : "", (int)(column - skipped + lead), "");
    return true;
}

void tn_console_error(tn_console *console, const char *message) {
    char clipped[TN_MESSAGE_SIZE];
    const bool is_clipped = clip_excerpt(message, tn_terminal_width(STDERR_FILENO), clipped);
    write_line(console, RED, "error", is_clipped ? clipped : message);
}

void tn_console_notify(void *console, tn_severity severity, const char *message) {
    if (severity == TN_WARNING)
        write_line(console, YELLOW, "warning", message);
    else if (!((tn_console *)console)->is_quiet)
        write_line(console, BOLD, "note", message);
}

void tn_console_say(tn_console *console, const char *format, ...) {
    if (console->is_quiet)
        return;
    char message[TN_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    write_line(console, NULL, NULL, message);
}

void tn_console_set_status(tn_console *console, const char *line) {
    pthread_mutex_lock(&console->lock);
    erase_status(console);
    bool is_in_background = tcgetpgrp(STDERR_FILENO) > 0 && tcgetpgrp(STDERR_FILENO) != getpgrp();
    if (line && !console->has_yielded && !is_in_background) {
        fputs(line, stderr);
        console->shows_status = true;
    }
    fflush(stderr);
    pthread_mutex_unlock(&console->lock);
}

void tn_console_yield(void *console) {
    tn_console *self = console;
    pthread_mutex_lock(&self->lock);
    erase_status(self);
    self->has_yielded = true;
    fflush(stderr);
    pthread_mutex_unlock(&self->lock);
}

void tn_console_hold(tn_console *console) {
    console->held = open_memstream(&console->held_text, &console->held_size);
}

void tn_console_flush(tn_console *console) {
    if (!console->held)
        return;
    if (fclose(console->held) == 0)
        fwrite(console->held_text, 1, console->held_size, stderr);
    free(console->held_text);
    console->held = NULL;
}

tn_screen tn_console_screen(const tn_console *console) {
    return (tn_screen){.width = tn_terminal_width(STDOUT_FILENO),
                       .has_colour = console->has_colour && isatty(STDOUT_FILENO)};
}

size_t tn_terminal_width(int fd) {
    struct winsize window;
    return ioctl(fd, TIOCGWINSZ, &window) == 0 ? window.ws_col : 0;
}
