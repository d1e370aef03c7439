/* Off a terminal, each column has one line that starts with its name and type, for programs. On a
 * narrow terminal, the fields are divided among several tables. */
#include "cli/schema_report.h"

#include <unistd.h>

#include "base/glyph.h"
#include "base/redact.h"
#include "format/database.h"
#include "format/pipe_copies.h"
#include "plan/column_summary.h"
#include "plan/input_types.h"

enum {
    LABEL_WIDTH = 8,
    GAP = 2,
    WIDEST_FIELD = 40,
    WIDEST_END = 32,
    LEAST_END = 10,
    LEAST_SCREEN = 16
};

enum { NAME, TYPE, NULLS, DISTINCT, KEY, HISTOGRAM, MIN, MAX, FIELDS };

typedef struct {
    const char *fields[FIELDS];
} line;

static const line titles = {
    {"column", "type", "nulls", "distinct", "key", "histogram", "min", "max"}};

typedef struct {
    tn_arena *arena;
    size_t screen; /* its width, or SIZE_MAX */
    size_t widths[FIELDS];
    size_t column; /* of the cursor */
} report;

static size_t width_of(const char *text) {
    return tn_glyph_width(tn_bytes_of(text), SIZE_MAX);
}

static void move_to(report *r, size_t column) {
    printf("%*s", (int)(column - r->column), "");
    r->column = column;
}

static void end_line(report *r) {
    putchar('\n');
    r->column = 0;
}

/* A line break is escaped too. Text wider than `room` is cut. */
static void print_text(report *r, tn_bytes text, size_t room) {
    const bool is_cut = tn_glyph_width(text, room) > room;
    for (size_t used = is_cut; text.size;) {
        const tn_glyph glyph = tn_glyph_take(&text);
        if ((used += glyph.width) > room)
            break;
        fwrite(glyph.text, 1, glyph.size, stdout);
        r->column += glyph.width;
    }
    fputs(is_cut ? "…" : "", stdout);
    r->column += is_cut;
}

/* Its words wrap under the first. */
static void print_fact(report *r, const char *label, const char *text) {
    print_text(r, tn_bytes_of(label), LABEL_WIDTH);
    do {
        const tn_bytes word = {text, strcspn(text, " ")};
        if (r->column > LABEL_WIDTH && r->column + 1 + tn_glyph_width(word, SIZE_MAX) > r->screen)
            end_line(r);
        move_to(r, tn_max(r->column + 1, LABEL_WIDTH));
        print_text(r, word, r->screen - r->column);
        text += word.size;
    } while (*text++);
    end_line(r);
}

/* The name, and then the fields from `first` up to `end`. */
static void print_line(report *r, const line *l, size_t first, size_t end) {
    for (size_t i = NAME, start = 0; i < end; start += r->widths[i] + GAP, i = i ? i + 1 : first) {
        const size_t width = width_of(l->fields[i]);
        const size_t room = i >= MIN || r->screen != SIZE_MAX ? r->widths[i] : SIZE_MAX;
        const size_t indent = i == NULLS || i == DISTINCT ? r->widths[i] - tn_min(width, room) : 0;
        if (!width)
            continue;
        move_to(r, tn_max(start + indent, i ? r->column + GAP : 0));
        print_text(r, tn_bytes_of(l->fields[i]), room);
    }
    end_line(r);
}

static void measure_fields(report *r, const line *lines, size_t count, size_t end) {
    for (size_t i = 0; i < end; i++) {
        size_t most = r->screen == SIZE_MAX ? WIDEST_FIELD
                      : i == NAME           ? r->screen / 2
                                            : r->screen - r->widths[NAME] - GAP;
        if (i >= MIN)
            most = tn_min(most, WIDEST_END);
        r->widths[i] = 0;
        for (size_t c = 0; c < count; c++)
            r->widths[i] = tn_clamp(width_of(lines[c].fields[i]), r->widths[i], most);
    }
}

/* Whether the name and these fields fit the screen. The range is narrowed if that is enough. */
static bool fit_fields(report *r, size_t first, size_t end) {
    size_t total = r->widths[NAME], ends[] = {r->widths[MIN], r->widths[MAX]};
    for (size_t i = first; i < end; i++)
        total += GAP + r->widths[i];
    for (; total > r->screen; total--) {
        size_t *wider = &ends[ends[1] >= ends[0]];
        if (first > MIN || end <= MAX || *wider <= LEAST_END)
            return false;
        --*wider;
    }
    r->widths[MIN] = ends[0];
    r->widths[MAX] = ends[1];
    return true;
}

/* Puts a star in the place of each type's note that it is untyped. Says whether there was one. */
static bool abbreviate_types(tn_arena *arena, line *lines, size_t count) {
    const tn_bytes note = tn_bytes_of(" (untyped)");
    bool has_star = false;
    for (size_t c = 0; c < count; c++) {
        const tn_bytes type = tn_bytes_of(lines[c].fields[TYPE]);
        const char *starred =
            tn_has_suffix(type, note.data)
                ? tn_arena_printf(arena, "%.*s*", (int)(type.size - note.size), type.data)
                : NULL;
        lines[c].fields[TYPE] = starred ? starred : type.data;
        has_star |= starred != NULL;
    }
    return has_star;
}

static void print_tables(report *r, line *lines, size_t count, size_t field_count) {
    measure_fields(r, lines, count, field_count);
    const bool has_star =
        !fit_fields(r, TYPE, field_count) && abbreviate_types(r->arena, lines, count);
    measure_fields(r, lines, count, field_count);
    for (size_t first = TYPE, end; first < field_count; first = end) {
        for (end = field_count; end > first + 1 && !fit_fields(r, first, end);)
            end = end > HISTOGRAM && first < HISTOGRAM ? HISTOGRAM
                  : end > MIN && first < MIN           ? MIN
                                                       : end - 1;
        end_line(r);
        for (size_t c = 0; c < count; c++)
            print_line(r, &lines[c], first, end);
        if (has_star && first == TYPE)
            puts("* untyped");
    }
}

static tn_status name_type(tn_arena *arena, const tn_dataset *dataset, const tn_schema *narrowest,
                           size_t number, const char **name) {
    static const char *const notes[] = {"", " (untyped)", " (partition)", " (untyped, partition)"};
    const tn_column *column = &tn_dataset_schema(dataset)->columns[number];
    const bool is_partition =
        tn_schema_find(tn_dataset_partitions(dataset), column->name) != TN_NO_COLUMN;
    const tn_type type =
        column->type.kind == TN_ANY ? column->type : narrowest->columns[number].type;
    tn_buffer text;
    tn_buffer_init(&text, arena->cx);
    tn_type_print(type.kind == TN_TEXT ? (tn_type){.kind = TN_STRING} : type, &text);
    *name = tn_arena_printf(arena, "%.*s%s", TN_SPLAT(tn_buffer_view(&text)),
                            notes[(column->type.kind == TN_TEXT) + 2 * is_partition]);
    tn_buffer_release(&text);
    return tn_check(arena->cx);
}

/* A dot is a bar with no rows. */
static const char *draw_histogram(tn_arena *arena, const tn_column_summary *summary) {
    static const char *const heights[] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const uint64_t steps = TN_COUNT(heights) - 1;
    char text[TN_HISTOGRAM_BARS * sizeof "█"] = "", *end = text;
    uint64_t tallest = 1;
    for (size_t i = 0; i < summary->bar_count; i++)
        tallest = tn_max(tallest, summary->bars[i]);
    for (size_t i = 0; i < summary->bar_count; i++)
        end = stpcpy(end, heights[(summary->bars[i] * steps + tallest - 1) / tallest]);
    return tn_arena_copy(arena, tn_bytes_of(text));
}

static tn_status add_summary(tn_arena *arena, const tn_column_summary *summary, uint64_t rows,
                             line *l) {
    l->fields[NULLS] = tn_arena_copy(arena, tn_bytes_of(tn_show_count(summary->nulls).text));
    l->fields[DISTINCT] = tn_arena_copy(arena, tn_bytes_of(tn_show_count(summary->distinct).text));
    l->fields[KEY] = rows && summary->distinct == rows ? "yes" : "";
    l->fields[HISTOGRAM] = draw_histogram(arena, summary);
    l->fields[MIN] = summary->min ? summary->min : "";
    l->fields[MAX] = summary->max ? summary->max : "";
    return tn_check(arena->cx);
}

/* `summaries` may be NULL. */
static tn_status print_columns(report *r, const tn_dataset *dataset, const tn_schema *narrowest,
                               const tn_column_summary *summaries, uint64_t rows) {
    const size_t count = narrowest->count, field_count = summaries ? FIELDS : NULLS;
    line *lines;
    TN_NEW(lines, r->arena, count + 1);
    lines[0] = titles;
    for (size_t c = 0; c < count; c++) {
        lines[c + 1].fields[NAME] = narrowest->columns[c].name;
        TN_TRY(name_type(r->arena, dataset, narrowest, c, &lines[c + 1].fields[TYPE]));
        if (summaries)
            TN_TRY(add_summary(r->arena, &summaries[c], rows, &lines[c + 1]));
    }
    print_tables(r, lines, count + 1, field_count);
    return tn_check(r->arena->cx);
}

/* The names and types are of use even if some values cannot be read. */
static tn_status do_without_summaries(tn_context *cx) {
    char reason[TN_MESSAGE_SIZE];
    snprintf(reason, sizeof reason, "%s", tn_context_message(cx));
    if (!tn_context_recover(cx))
        return TN_CANCELLED;
    tn_notice(cx, TN_WARNING, "the columns have no statistics: %s", reason);
    return TN_OK;
}

tn_status tn_cli_print_schema(tn_cli *cli, const char *path, tn_read_options options,
                              bool is_brief) {
    tn_arena *arena = &cli->arena;
    const size_t screen = tn_terminal_width(STDOUT_FILENO);
    report r = {arena, .screen = screen ? tn_max(screen, LEAST_SCREEN) : SIZE_MAX};
    tn_dataset *dataset;
    if (!is_brief)
        TN_TRY(tn_pipe_copies_new(arena, &cli->options.pipe_copies));
    options.pipe_copies = cli->options.pipe_copies;
    TN_TRY(tn_dataset_open(arena, path, &options, &dataset));
    tn_dataset_allow(dataset, cli->options.run.threads, cli->options.run.temp_dir);
    TN_TRY(tn_dataset_learn_columns(dataset));

    char format[TN_MESSAGE_SIZE];
    tn_redact(tn_bytes_of(tn_dataset_description(dataset)), format, sizeof format);
    print_fact(&r, "format", format);
    if (tn_dataset_file_count(dataset) != 1)
        print_fact(&r, "files", tn_show_count(tn_dataset_file_count(dataset)).text);
    if (tn_dataset_stored_size(dataset) != TN_UNKNOWN_SIZE && !tn_is_database_url(path))
        print_fact(&r, "size", tn_show_size(tn_dataset_stored_size(dataset)).text);
    if (!tn_dataset_schema(dataset)->count)
        return TN_OK;

    tn_schema narrowest;
    tn_column_summary *summaries = NULL;
    uint64_t rows = 0;
    fflush(stdout);
    tn_dataset_ignore_errors(dataset);
    options.ignore_errors = true;
    TN_TRY(tn_survey_input_types(arena, dataset, &cli->options.run, &narrowest));
    if (!is_brief && tn_summarize_columns(arena, path, &options, &cli->options, &narrowest,
                                          &summaries, &rows) != TN_OK)
        TN_TRY(do_without_summaries(&cli->cx));
    if (summaries)
        print_fact(&r, "rows", tn_show_count(rows).text);
    return print_columns(&r, dataset, &narrowest, summaries, rows);
}
