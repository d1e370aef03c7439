#include "cli/shell/editor.h"

#include <fcntl.h>
#include <histedit.h>
#include <poll.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/dynamic_library.h"
#include "base/glyph.h"
#include "base/redact.h"
#include "cli/shell/completion.h"

// clang-format off
#define FUNCTIONS(X)                                                                               \
    X(el_init) X(el_end) X(el_set) X(el_get) X(el_gets) X(el_line) X(el_source) X(el_insertstr)    \
    X(el_deletestr) X(el_resize) X(history_init) X(history_end) X(history)
// clang-format on
TN_DYNAMIC_LIBRARY(edit, "libedit.so.2", "libedit2", FUNCTIONS);

enum { HISTORY_ENTRIES = 1000, MOST_LISTED = 100, PASTE_MILLISECONDS = 10, LIST_GAP = 2 };

struct tn_editor {
    tn_repl *shell;
    EditLine *line;
    History *history;
    const char *history_path; /* may be NULL */
    locale_t locale;          /* UTF-8, as queries are; in use only while libedit runs */
    tn_buffer entry;
    bool is_abandoned; /* by Ctrl-C */
};

static tn_editor *editor_of(EditLine *line) {
    void *editor = NULL;
    edit.el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static const char *prompt(EditLine *line) {
    return editor_of(line)->entry.size ? "   ... " : "tenon> ";
}

static unsigned char abandon(EditLine *line, int key) {
    (void)key;
    editor_of(line)->is_abandoned = true;
    return CC_NEWLINE;
}

/* ---- Completion ---- */

static size_t count_characters(tn_bytes text) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += ((uint8_t)text.data[i] & 0xC0) != 0x80;
    return count;
}

static tn_bytes common_start(tn_words matches) {
    tn_bytes start = tn_bytes_of(matches.items[0]);
    for (size_t i = 1; i < matches.count; i++)
        while (strncasecmp(start.data, matches.items[i], start.size) != 0)
            start.size--;
    start.size = tn_utf8_prefix(start);
    return start;
}

static void list_matches(tn_words matches) {
    const size_t count = tn_min(matches.count, MOST_LISTED);
    size_t width = 0;
    for (size_t i = 0; i < count; i++)
        width = tn_max(width, LIST_GAP + tn_glyph_width(tn_bytes_of(matches.items[i]), SIZE_MAX));
    const size_t per_line = tn_max(tn_terminal_width(STDOUT_FILENO) / tn_max(width, 1), 1);
    for (size_t i = 0, used = 0; i < count; i++) {
        tn_bytes name = tn_bytes_of(matches.items[i]);
        name.size -= name.data[name.size - 1] == '\'';
        printf(i % per_line ? "%*s" : "\n%*s", i % per_line ? (int)(width - used) : 0, "");
        tn_print_escaped(stdout, name);
        used = tn_glyph_width(name, SIZE_MAX);
    }
    if (count < matches.count)
        printf("\nand %s more", tn_show_count(matches.count - count).text);
    putchar('\n');
}

/* Pasted text arrives all at once, where a typist waits to see what Tab does. */
static bool is_pasting(void) {
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, PASTE_MILLISECONDS) > 0;
}

typedef struct {
    tn_editor *editor;
    unsigned char *action; /* for libedit */
} tab_press;

static tn_status complete(tn_repl *shell, tn_cli *job, const void *argument) {
    const tab_press *press = argument;
    EditLine *line = press->editor->line;
    const LineInfo *now = edit.el_line(line);
    const tn_bytes earlier = tn_buffer_view(&press->editor->entry);
    const tn_bytes typed = {now->buffer, (size_t)(now->cursor - now->buffer)};
    const size_t cursor = earlier.size + typed.size;
    const char *text = tn_arena_printf(&job->arena, "%.*s%.*s", TN_SPLAT(earlier),
                                       (int)(now->lastchar - now->buffer), now->buffer);
    if (!text)
        return TN_FAILED;
    if (!tn_bytes_trim(typed).size ||
        (!tn_repl_is_in_table_path(tn_bytes_of(text), cursor) && is_pasting())) {
        edit.el_insertstr(line, "\t");
        *press->action = CC_REFRESH;
        return TN_OK;
    }
    tn_completion found;
    TN_TRY(tn_repl_complete(shell, &job->arena, tn_bytes_of(text), cursor, &found));
    if (!found.matches.count || found.start < earlier.size)
        return TN_OK;
    const tn_bytes old = {text + found.start, cursor - found.start};
    tn_bytes start = common_start(found.matches);
    if (found.matches.count > 1 && start.size <= old.size) {
        list_matches(found.matches);
        *press->action = CC_REDISPLAY;
        return TN_OK;
    }
    start.size -=
        strchr("'\" (", start.data[start.size - 1]) && start.data[start.size - 1] == text[cursor];
    const char *replacement = tn_arena_copy(&job->arena, start);
    if (!replacement)
        return TN_FAILED;
    edit.el_deletestr(line, (int)count_characters(old));
    edit.el_insertstr(line, replacement);
    *press->action = CC_REFRESH;
    return TN_OK;
}

static unsigned char on_tab(EditLine *line, int key) {
    (void)key;
    unsigned char action = CC_ERROR;
    tn_editor *editor = editor_of(line);
    tn_repl_attempt(editor->shell, complete, &(tab_press){editor, &action}, true);
    return action;
}

/* ---- History ---- */

static History *load_history(const char *path) {
    History *entries = edit.history_init();
    HistEvent event;
    if (!entries)
        return NULL;
    edit.history(entries, &event, H_SETSIZE, HISTORY_ENTRIES);
    edit.history(entries, &event, H_SETUNIQUE, 1);
    if (path)
        edit.history(entries, &event, H_LOAD, path);
    return entries;
}

/* The file is read again under a lock, so that shells that run side by side keep all entries. */
static bool add_to_file(const char *path, const char *entry) {
    struct stat about;
    HistEvent event;
    const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return false;
    bool is_saved = fstat(fd, &about) == 0 && !S_ISREG(about.st_mode); /* such as /dev/null */
    History *entries = !is_saved && fchmod(fd, S_IRUSR | S_IWUSR) == 0 && flock(fd, LOCK_EX) == 0
                           ? load_history(path)
                           : NULL;
    if (entries) {
        edit.history(entries, &event, H_ENTER, entry);
        is_saved = edit.history(entries, &event, H_SAVE, path) >= 0;
        edit.history_end(entries);
    }
    close(fd);
    return is_saved;
}

static tn_status remember(tn_repl *shell, tn_cli *job, const void *argument) {
    (void)shell;
    tn_editor *editor = *(tn_editor *const *)argument;
    tn_bytes text = tn_buffer_view(&editor->entry);
    while (text.size && strchr(" \t\n", text.data[text.size - 1]))
        text.size--;
    const size_t room = strlen(TN_REDACTED) * text.size + 1;
    const char *whole = tn_arena_copy(&job->arena, text);
    char *redacted = tn_arena_alloc(&job->arena, room);
    if (!whole || !redacted || !text.size)
        return tn_check(&job->cx);
    edit.history(editor->history, &(HistEvent){0}, H_ENTER, whole);
    tn_redact(text, redacted, room);
    if (editor->history_path && !add_to_file(editor->history_path, redacted)) {
        tn_notice(&job->cx, TN_WARNING, "cannot keep the history in %s: %s", editor->history_path,
                  strerror(errno));
        editor->history_path = NULL;
    }
    return TN_OK;
}

/* ---- Reading ---- */

/* The terminal is raw before the prompt shows, so no key that follows it is lost or echoed. */
static const char *read_line(tn_editor *editor) {
    int count;
    editor->is_abandoned = false;
    edit.el_resize(editor->line);
    edit.el_set(editor->line, EL_PREP_TERM, 1);
    errno = 0;
    const char *line = edit.el_gets(editor->line, &count);
    editor->is_abandoned |= !line && count < 0 && errno == EINTR;
    if (editor->is_abandoned || !line)
        puts(editor->is_abandoned ? "^C" : "");
    return line;
}

bool tn_editor_read(tn_editor *editor, tn_bytes *entry) {
    const locale_t outer = uselocale(editor->locale);
    bool is_whole = false;
    editor->entry.size = 0;
    while (!is_whole && tn_check(&editor->shell->cli->cx) == TN_OK) {
        const bool is_first = !editor->entry.size;
        const char *line = read_line(editor);
        if (!line && is_first && !editor->is_abandoned)
            break;
        if (!line || editor->is_abandoned) {
            editor->entry.size = 0;
            continue;
        }
        tn_buffer_append(&editor->entry, line, strlen(line));
        *entry = tn_buffer_view(&editor->entry);
        is_whole = (is_first && tn_repl_is_command(*entry)) || tn_repl_is_complete(*entry);
    }
    if (is_whole)
        tn_repl_attempt(editor->shell, remember, &editor, false);
    uselocale(outer);
    return is_whole;
}

static void close_editor(void *self) {
    tn_editor *editor = self;
    if (editor->line)
        edit.el_end(editor->line);
    if (editor->history)
        edit.history_end(editor->history);
    if (editor->locale)
        freelocale(editor->locale);
}

static void configure(tn_editor *editor) {
    static const char *const keys[][2] = {
        {"^I", "tenon-complete"},          {"^C", "tenon-abandon"},
        {"^R", "em-inc-search-prev"},      {"^W", "ed-delete-prev-word"},
        {"\\e[3~", "ed-delete-next-char"}, {"\\e[1~", "ed-move-to-beg"},
        {"\\e[4~", "ed-move-to-end"},      {"\\e[1;5D", "ed-prev-word"},
        {"\\e[1;5C", "em-next-word"}};
    EditLine *line = editor->line;
    edit.el_set(line, EL_CLIENTDATA, editor);
    edit.el_set(line, EL_PROMPT, prompt);
    edit.el_set(line, EL_EDITOR, "emacs");
    edit.el_set(line, EL_SIGNAL, 1);
    edit.el_set(line, EL_HIST, edit.history, editor->history);
    edit.el_set(line, EL_ADDFN, "tenon-complete", "Complete a name", on_tab);
    edit.el_set(line, EL_ADDFN, "tenon-abandon", "Drop the statement", abandon);
    edit.el_set(line, EL_SETTY, "-d", "-intr", NULL); /* so Ctrl-C is a key while editing */
    for (size_t i = 0; i < TN_COUNT(keys); i++)
        edit.el_set(line, EL_BIND, keys[i][0], keys[i][1], NULL);
    edit.el_source(line, NULL);
}

tn_status tn_editor_open(tn_repl *shell, tn_editor **result) {
    tn_arena *arena = &shell->cli->arena;
    const char *path = getenv("TENON_HISTORY"), *home = getenv("HOME");
    tn_editor *editor;
    TN_TRY(tn_library_load(arena->cx, &edit_library));
    TN_NEW(editor, arena, 1);
    TN_TRY(tn_buffer_init_in(&editor->entry, arena));
    TN_TRY(tn_arena_defer(arena, close_editor, editor));
    if (!path && home)
        path = tn_arena_printf(arena, "%s/.tenon_history", home);
    editor->shell = shell;
    editor->history_path = path && *path ? path : NULL;
    editor->locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    const locale_t outer = uselocale(editor->locale);
    editor->history = load_history(editor->history_path);
    editor->line = edit.el_init("tenon", stdin, stdout, stderr);
    if (editor->line && editor->history)
        configure(editor);
    uselocale(outer);
    *result = editor;
    return editor->line && editor->history ? tn_check(arena->cx)
                                           : tn_fail(arena->cx, "out of memory");
}
