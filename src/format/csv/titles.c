/* Finds where the table starts. A line is a title if it has far fewer filled cells than the table's
 * first line, or has another shape and is set off by an empty row. Dropping a header or a row would
 * be a wrong answer, so a title that could be either is an error. */
#include <inttypes.h>

#include "format/csv/sample.h"

static bool has_far_fewer(const tn_csv_line *line, const tn_csv_line *top) {
    return (top->filled > 2 || line->is_comment) && 2 * line->filled <= top->filled;
}

static bool is_title(const tn_csv_line *line, const tn_csv_line *top, bool is_set_off,
                     const tn_read_options *options) {
    if (line->used == top->used) /* as wide as the table, though some cells may have no name */
        return false;
    if (line->used > top->used)
        return is_set_off && line->used > top->fields && !options->null_padding;
    return line->filled < top->filled && (is_set_off || has_far_fewer(line, top));
}

static bool can_start_table(const tn_csv_sample *sample, size_t top,
                            const tn_read_options *options) {
    const tn_csv_line *lines = sample->lines;
    size_t fitting = 0;
    for (size_t i = top; i < sample->count; i++)
        fitting += lines[i].used <= lines[top].fields &&
                   (lines[i].fields >= lines[top].used || options->null_padding);
    if (2 * fitting <= sample->count - top)
        return false;
    if (top > 1 && top == sample->count - 1) /* more likely a total, or one bad row */
        return false;

    bool is_set_off = false;
    for (size_t i = top; i-- > 0;) {
        is_set_off |= lines[i + 1].follows_gap;
        if (!is_title(&lines[i], &lines[top], is_set_off, options))
            return false;
    }
    return true;
}

static tn_bytes line_text(const tn_csv_sample *sample, size_t index) {
    return (tn_bytes){sample->text.data + sample->lines[index].start, sample->lines[index].size};
}

static tn_status fail_in_doubt(tn_context *cx, const tn_csv_sample *sample, size_t top,
                               const char *otherwise) {
    uint64_t first = tn_csv_sample_line_at(sample, sample->lines[0].start);
    uint64_t later = tn_csv_sample_line_at(sample, sample->lines[top].start);
    return tn_fail(cx,
                   "%s: cannot tell whether the table starts at line %" PRIu64
                   ", %s, or at line %" PRIu64 ", %s; set skip=%" PRIu64 " or skip=%" PRIu64 "%s",
                   sample->file, first, tn_show(line_text(sample, 0)).text, later,
                   tn_show(line_text(sample, top)).text, first - 1, later - 1, otherwise);
}

/* With no header, a line that could be a row is one. */
static tn_status judge_above_rows(tn_context *cx, const tn_csv_sample *sample,
                                  const tn_read_options *options, size_t *count) {
    const tn_csv_line *first = sample->lines, *top = first + *count;
    bool could_be_row = options->null_padding;
    for (const tn_csv_line *line = first; line < top; line++)
        could_be_row |= line->fields == top->fields || line->starts_with_number;
    if (!could_be_row)
        return TN_OK;
    if (top->follows_gap && first->filled == 1 && !first->starts_with_number)
        return fail_in_doubt(cx, sample, *count, "");
    *count = 0;
    return TN_OK;
}

/* Under a title comes a header, and a header holds names. */
static tn_status judge_above_header(tn_context *cx, const tn_csv_sample *sample, size_t count) {
    const tn_csv_line *first = sample->lines, *top = first + count;
    bool could_be_header = first->fields >= top->used && !top->follows_gap;
    if (top->starts_with_number && top->filled == top->used)
        return fail_in_doubt(cx, sample, count, ", or header=false");
    return could_be_header && top->numbers ? fail_in_doubt(cx, sample, count, "") : TN_OK;
}

/* The first line will do as a header, but the second looks more like one than like a row. */
static void warn_of_second_header(tn_context *cx, const tn_csv_sample *sample) {
    const tn_csv_line *first = sample->lines, *second = first + 1;
    bool is_likely = sample->count > 3 && !second->numbers && second->filled >= first->used &&
                     (second->follows_gap || first->filled < second->filled);
    for (size_t i = 2; i < sample->count; i++)
        is_likely &= sample->lines[i].numbers > 0;
    if (!is_likely)
        return;
    uint64_t line = tn_csv_sample_line_at(sample, second->start);
    tn_notice(cx, TN_WARNING,
              "%s, line %" PRIu64 ": %s is read as data; if it is the header, set skip=%" PRIu64,
              sample->file, line, tn_show(line_text(sample, 1)).text, line - 1);
}

/* Names seldom start with a number, and Hive's tables have none at all. */
static void warn_of_missing_header(tn_context *cx, const tn_csv_sample *sample) {
    const tn_csv_line *first = sample->lines;
    bool is_hive = sample->dialect.separator == '\x01';
    if (sample->count > 1 && first->numbers && first->numbers == first[1].numbers &&
        (first->starts_with_number || is_hive))
        tn_notice(cx, TN_WARNING, "%s: %s is read as the header; if it is a row, %s", sample->file,
                  tn_show(line_text(sample, 0)).text,
                  is_hive ? "set format=hive" : "pass --no-header (header=false)");
}

/* No line is plainly a title. Is the first one plainly the header? */
static tn_status judge_header(tn_context *cx, const tn_csv_sample *sample,
                              const tn_read_options *options) {
    const tn_csv_line *first = sample->lines, *second = first + 1;
    warn_of_missing_header(cx, sample);
    if (sample->count < 3)
        return TN_OK;
    if (second->follows_gap && !second[1].follows_gap && !second->numbers &&
        (first->numbers || first->filled < second->filled))
        return fail_in_doubt(cx, sample, 1, "");

    size_t columns = tn_max(first->fields - first->ends_in_separator, options->name_count);
    size_t longer = 0, top = 0;
    for (size_t i = 1; i < sample->count; i++)
        if (sample->lines[i].used > columns && !longer++)
            top = i;
    if (2 * longer < sample->count || (columns > 1 && (top > 1 || options->ignore_errors))) {
        warn_of_second_header(cx, sample);
        return TN_OK;
    }
    return fail_in_doubt(cx, sample, top,
                         columns == 1 ? ", or delim if the file has one column"
                                      : ", or names if the header has too few");
}

tn_status tn_csv_count_titles(tn_context *cx, const tn_csv_sample *sample,
                              const tn_read_options *options, size_t *count) {
    *count = 0;
    for (size_t top = 1; top < sample->count; top++)
        if (can_start_table(sample, top, options))
            *count = top;
    if (options->no_header)
        return *count ? judge_above_rows(cx, sample, options, count) : TN_OK;
    return *count ? judge_above_header(cx, sample, *count) : judge_header(cx, sample, options);
}
