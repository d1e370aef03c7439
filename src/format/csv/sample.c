#include "format/csv/sample.h"

#include "base/bytes.h"
#include "format/csv/cells.h"

void tn_csv_fields_init(tn_csv_fields *walk, const tn_csv_dialect *dialect, tn_bytes text) {
    *walk = (tn_csv_fields){.ends_line = true};
    tn_csv_scanner_init(&walk->scanner, dialect, text);
}

/* The end of the text counts as a cut. */
static size_t next_cut(tn_csv_fields *walk) {
    for (;; walk->block++, walk->block_start += TN_BLOCK) {
        if (walk->block == walk->stretch.count) {
            if (!tn_csv_scan(&walk->scanner, &walk->stretch))
                return walk->scanner.text.size;
            walk->block = 0;
        }
        uint64_t *cuts = &walk->stretch.cuts[walk->block];
        if (*cuts) {
            size_t cut = walk->block_start + (size_t)__builtin_ctzll(*cuts);
            *cuts &= *cuts - 1;
            return cut;
        }
    }
}

tn_bytes tn_csv_fields_next(tn_csv_fields *walk) {
    const tn_csv_dialect *dialect = walk->scanner.dialect;
    tn_bytes text = walk->scanner.text;
    size_t cut = next_cut(walk);
    tn_bytes raw = {text.data + walk->at, cut - walk->at};
    if (dialect->is_spaced && !walk->ends_line && raw.size && raw.data[0] == ' ')
        raw = tn_bytes_after(raw, 1);

    tn_bytes rest = tn_bytes_after(text, cut);
    walk->ends_line = !rest.size || rest.data[0] != dialect->separator;
    walk->at = cut + (tn_bytes_start_with(rest, tn_bytes_of("\r\n")) ? 2 : rest.size > 0);
    return raw;
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool looks_like_number(tn_bytes cell) {
    bool has_digit = false;
    for (size_t i = 0; i < cell.size; i++) {
        if (is_digit(cell.data[i]))
            has_digit = true;
        else if ((cell.data[i] < '+' || cell.data[i] > ':') && cell.data[i] != ' ') /* +,-./: */
            return false;
    }
    return has_digit;
}

static void note_cell(tn_csv_line *line, const tn_csv_dialect *dialect, tn_bytes raw) {
    tn_bytes cell = tn_bytes_trim(raw);
    line->is_sound &= tn_csv_field_is_sound(dialect, raw);
    line->ends_in_separator = line->fields++ && !cell.size;
    if (dialect->quote && cell.size >= 2 && cell.data[0] == dialect->quote)
        cell = tn_bytes_trim((tn_bytes){cell.data + 1, cell.size - 2});
    if (!cell.size)
        return;
    bool is_number = looks_like_number(cell);
    if (!line->filled++)
        line->starts_with_number = is_number;
    line->numbers += is_number;
    line->years += is_number && tn_cell_is_year((tn_cell){.text = cell});
    line->used = line->fields;
}

static void note_separator(tn_csv_line *line, tn_bytes text, size_t at) {
    char after = at + 1 < text.size ? text.data[at + 1] : '\n';
    bool is_in_number =
        text.data[at] == ',' && at && is_digit(text.data[at - 1]) && is_digit(after);
    line->is_spaced &= after == ' ' || (line->fields > 1 && (after == '\n' || after == '\r'));
    line->is_prose &= after == ' ' || is_in_number;
}

static tn_csv_line take_line(tn_csv_fields *walk) {
    tn_bytes text = walk->scanner.text;
    tn_csv_line line = {.start = walk->at, .is_sound = true, .is_spaced = true, .is_prose = true};
    do {
        tn_bytes raw = tn_csv_fields_next(walk);
        size_t end = (size_t)(raw.data - text.data) + raw.size;
        note_cell(&line, walk->scanner.dialect, raw);
        if (!walk->ends_line)
            note_separator(&line, text, end);
        line.size = end - line.start;
    } while (!walk->ends_line);
    line.next = walk->at;
    line.is_spaced &= line.fields > 1;
    line.is_comment = line.fields == 1 && line.size && text.data[line.start] == '#';
    return line;
}

tn_csv_line tn_csv_line_of(const tn_csv_dialect *dialect, tn_bytes text) {
    tn_csv_fields walk;
    tn_csv_fields_init(&walk, dialect, text);
    return take_line(&walk);
}

/* Comments, rules and row counts say nothing about the table's shape. */
static bool is_ignored(const tn_csv_sample *sample, const tn_csv_line *line) {
    const tn_read_options *options = sample->options;
    tn_bytes text = {sample->text.data + line->start, line->size};
    if (options->comment && tn_bytes_equal(text, tn_bytes_of(options->comment)))
        return true;
    if (options->is_verbatim)
        return false;
    return (!options->no_header && tn_csv_is_rule(text, sample->dialect.separator)) ||
           (sample->count && tn_csv_is_row_count(text, sample->dialect.separator));
}

void tn_csv_sample_cut(tn_csv_sample *sample, tn_csv_dialect dialect) {
    const tn_read_options *options = sample->options;
    sample->dialect = dialect;
    sample->count = 0;
    tn_csv_fields walk;
    tn_csv_fields_init(&walk, &sample->dialect, sample->text);
    for (bool gap = false; walk.at < sample->text.size && sample->count < TN_CSV_SAMPLE_LINES;) {
        tn_csv_line line = take_line(&walk);
        if (line.next == sample->text.size && !sample->is_whole)
            break;
        if (is_ignored(sample, &line))
            continue;
        if (options->as_sheet) /* its separators say nothing but where its cells are */
            line.is_spaced = line.ends_in_separator = false;
        line.follows_gap = gap;
        gap = !line.filled && line.is_sound && !options->is_verbatim;
        if (!gap)
            sample->lines[sample->count++] = line;
    }
    if (!options->no_header || !options->null_padding) /* or else any line may be the widest row */
        tn_csv_sample_drop_footer(sample);
}

uint64_t tn_csv_sample_line_at(const tn_csv_sample *sample, size_t offset) {
    const char *text = sample->text.data;
    uint64_t line = sample->first_line;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\r' || (text[i] == '\n' && (!i || text[i - 1] != '\r'));
    return line;
}

size_t tn_csv_sample_width(const tn_csv_sample *sample, size_t least) {
    size_t width = 0, most = 0;
    for (size_t i = 0; i < sample->count - most; i++) {
        size_t fields = sample->lines[i].fields, alike = 0;
        for (size_t j = i; fields >= least && j < sample->count; j++)
            alike += sample->lines[j].fields == fields;
        if (alike > most) {
            most = alike;
            width = fields;
        }
    }
    return width;
}
