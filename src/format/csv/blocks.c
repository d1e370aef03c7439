/* Finds the table among the sample's blocks, which are runs of lines with the same number of fields
 * and no empty row between them. What an empty row sets off below the table is dropped from the
 * sample, so that a footer sways neither the choice of separator nor the search for titles. */
#include "format/csv/sample.h"

/* More lines than a summary above or below a table usually has. */
enum { MANY_LINES = 8 };

typedef struct {
    size_t start, count;
    size_t width;    /* the fields up to the last filled one */
    bool is_prose;   /* its separators could all be punctuation */
    bool has_header; /* a line of names, and then lines that hold equally many numbers */
    bool is_data;    /* too regular to be a list of keys and values */
} block;

static bool is_sentence(const tn_csv_line *line) {
    return line->is_prose && line->numbers < line->filled;
}

static block take_block(const tn_csv_sample *sample, size_t start) {
    const tn_csv_line *first = sample->lines + start, *end = sample->lines + sample->count;
    block b = {.start = start, .is_prose = true};
    size_t wide = 0, like_second = 0, led_by_number = 0;
    for (const tn_csv_line *line = first;
         line < end && line->fields == first->fields && (line == first || !line->follows_gap);
         line++, b.count++) {
        b.width = tn_max(b.width, line->used);
        b.is_prose &= is_sentence(line);
        wide += line->filled > 1;
        like_second += line > first && line->numbers && line->numbers == first[1].numbers;
        led_by_number += line->starts_with_number;
    }
    b.has_header = b.count > 1 && !first->numbers && 2 * like_second >= b.count;
    b.is_data = b.count > 2 && ((b.has_header && b.width > 2) || led_by_number >= b.count - 1);
    b.is_prose &= !b.has_header;
    if (wide < 2 && !(b.is_data && b.width == 1))
        b.width = 0; /* it is not a table */
    return b;
}

typedef enum { EARLIER, LATER, EITHER } choice;

static choice choose(const tn_csv_sample *sample, const block *earlier, const block *later) {
    if (later->width == earlier->width || (later->is_prose && !earlier->is_prose))
        return EARLIER;
    if (earlier->is_prose && !later->is_prose)
        return LATER;
    bool is_longer =
        later->count > earlier->count || later->start + later->count == TN_CSV_SAMPLE_LINES;
    if (later->width < earlier->width) {
        if (!is_longer || !(later->has_header || later->count > MANY_LINES))
            return EARLIER;
        return earlier->count == 2 && later->count > 4 ? LATER : EITHER;
    }
    if (sample->lines[later->start].follows_gap && earlier->is_data &&
        (earlier->width > 1 || earlier->count > MANY_LINES))
        return later->has_header || is_longer ? EITHER : EARLIER;
    bool could_be_table =
        earlier->count > MANY_LINES || (earlier->has_header && !later->has_header);
    return could_be_table && !is_longer && sample->lines[later->start].follows_gap ? EITHER : LATER;
}

/* A table with no rows: a header, with nothing but notes below it. */
static bool find_lone_header(const tn_csv_sample *sample, size_t *header) {
    for (size_t i = sample->count; i-- > 0;) {
        const tn_csv_line *line = &sample->lines[i];
        *header = i;
        if (line->filled > 1 && !is_sentence(line))
            return line->filled > 2 && !line->numbers;
    }
    return false;
}

void tn_csv_sample_drop_footer(tn_csv_sample *sample) {
    block table = {0};
    sample->rival = 0;
    for (size_t start = 0; start < sample->count;) {
        block next = take_block(sample, start);
        start += next.count;
        choice chosen = !next.width    ? EARLIER
                        : !table.width ? LATER
                                       : choose(sample, &table, &next);
        if (chosen == LATER)
            table = next;
        if (chosen != EARLIER)
            sample->rival = chosen == EITHER ? next.start : 0;
    }
    sample->table = table.start;
    if (!table.width && !find_lone_header(sample, &table.start))
        return;
    size_t end = table.start + tn_max(table.count, 1);
    for (size_t i = end; i < sample->count; i++) {
        const tn_csv_line *line = &sample->lines[i];
        if (line->fields == sample->lines[table.start].fields && line->filled > 1)
            end = i + 1;
    }
    while (end < sample->count && !sample->lines[end].follows_gap)
        end++;
    sample->count = end;
}
