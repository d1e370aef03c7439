/* Detects the separator. Each candidate cuts the sample, and scores a point for every line that it
 * cuts cleanly and another for every line of the commonest width. A tie goes to weaker signs. */
#include "format/csv/sample.h"

#include "base/bytes.h"

typedef struct {
    tn_csv_dialect dialect;
    size_t score; /* 0 if it makes no table */
    size_t width;
    bool is_prose;
} fit;

/* A separator that the first line lacks may be mere text in a file of one column, unless the lines
 * that have it plainly form a table. */
static bool forms_table(const tn_csv_sample *sample, size_t width, size_t alike) {
    size_t top = 0;
    while (sample->lines[top].fields != width)
        top++;
    bool is_regular = alike == sample->count - top;
    if (alike == 1)
        return is_regular && sample->lines[top].follows_gap && top == 1;
    return is_regular || 2 * alike > sample->count;
}

static fit try_dialect(tn_csv_sample *sample, tn_csv_dialect dialect) {
    tn_csv_sample_cut(sample, dialect);
    fit tried = {.dialect = dialect, .width = tn_csv_sample_width(sample, 2), .is_prose = true};
    size_t cut = 0, alike = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const tn_csv_line *line = &sample->lines[i];
        cut += line->is_sound && line->fields > 1;
        alike += line->is_sound && line->fields == tried.width;
        tried.is_prose &= line->is_prose;
    }
    if (cut && (sample->lines[0].fields > 1 || forms_table(sample, tried.width, alike)))
        tried.score = cut + alike;
    /* Commas in the sentences of a footer must not outweigh a short table above them. */
    if (tried.is_prose && sample->table)
        tried.score = tn_min(tried.score, 3);
    return tried;
}

/* Spaces after separators change the cuts only where a quote follows them. */
static fit try_separator(tn_csv_sample *sample, char separator, char quote) {
    fit plain = try_dialect(sample, (tn_csv_dialect){separator, quote, .is_spaced = false});
    const char spaced_quote[] = {separator, ' ', quote};
    if (!quote || !memchr(sample->text.data, quote, sample->text.size) ||
        !memmem(sample->text.data, sample->text.size, spaced_quote, sizeof spaced_quote))
        return plain;
    fit spaced = try_dialect(sample, (tn_csv_dialect){separator, quote, .is_spaced = true});
    return spaced.score > plain.score ? spaced : plain;
}

/* Orders candidates of equal score: a control character, then what is not punctuation, then the
 * one that gives more columns. */
static int compare_signs(const fit *a, const fit *b) {
    int order = (a->dialect.separator < ' ') - (b->dialect.separator < ' ');
    if (!order)
        order = b->is_prose - a->is_prose;
    return order ? order : (a->width > b->width) - (a->width < b->width);
}

static bool is_named_tsv(const char *path) {
    const char *slash = strrchr(path, '/'), *suffix = strcasestr(slash ? slash : path, ".tsv");
    return suffix && (!suffix[4] || suffix[4] == '.');
}

static fit best_fit(tn_csv_sample *sample, char quote, tn_csv_ambiguity *ambiguity) {
    fit best = {0};
    for (const char *separator = ",\t;|\x01"; *separator; separator++) {
        if (*separator == quote || !memchr(sample->text.data, *separator, sample->text.size))
            continue;
        fit tried = try_separator(sample, *separator, quote);
        if (tried.score > best.score) {
            best = tried;
            *ambiguity = (tn_csv_ambiguity){0};
        } else if (tried.score && tried.score == best.score) {
            int order = compare_signs(&tried, &best);
            if (order >= 0 || !ambiguity->rival)
                *ambiguity =
                    (tn_csv_ambiguity){(order > 0 ? best : tried).dialect.separator, order != 0};
            if (order > 0)
                best = tried;
        }
    }
    return best;
}

tn_csv_ambiguity tn_csv_choose_dialect(tn_csv_sample *sample, char separator, char quote) {
    tn_csv_ambiguity ambiguity = {0};
    if (separator) {
        tn_csv_sample_cut(sample, try_separator(sample, separator, quote).dialect);
        return ambiguity;
    }
    fit best = best_fit(sample, quote, &ambiguity);
    /* Ctrl-A in the first line is no mere text, even where a stray quote spoils the table. */
    const char *ctrl_a =
        quote == '\x01' ? NULL : memchr(sample->text.data, '\x01', sample->text.size);
    bool is_hive = ctrl_a && !memchr(sample->text.data, '\n', (size_t)(ctrl_a - sample->text.data));
    char fallback = is_hive ? '\x01' : ',';
    tn_csv_sample_cut(sample, best.score ? best.dialect
                                         : (tn_csv_dialect){fallback, quote, .is_spaced = false});
    if (!is_named_tsv(sample->file))
        return ambiguity;
    if (best.dialect.separator == '\t')
        return (tn_csv_ambiguity){0};
    if (best.score && !best.is_prose && sample->lines[0].fields > 1)
        return ambiguity;
    tn_csv_sample_cut(sample, (tn_csv_dialect){'\t', quote, .is_spaced = false});
    return (tn_csv_ambiguity){0};
}
