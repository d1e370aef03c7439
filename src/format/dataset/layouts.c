/* Checks that the files of a dataset are parts of one table, by the columns that each has.
 *
 * A layout is a set of columns, shared by the files that have just those. JSON files leave fields
 * out at will, so they all share one. Columns that meet in a file are in one family (a union-find
 * forest), and a file outside the largest family shares no column with the rest. */
#include "format/dataset/state.h"

typedef struct tn_column_set {
    uint64_t *bits;
    size_t words;
    bool is_delimited, is_json;
    struct tn_column_set *next;
} layout;

static bool has_column(const layout *set, size_t column) {
    return column / 64 < set->words && (set->bits[column / 64] >> column % 64 & 1);
}

static size_t family_of(tn_dataset *dataset, size_t column) {
    tn_column_facts *facts = dataset->facts;
    while (facts[column].relative != column)
        column = facts[column].relative = facts[facts[column].relative].relative;
    return column;
}

static bool is_same_layout(const layout *a, const layout *b) {
    if (a->is_json || b->is_json)
        return a->is_json && b->is_json;
    return a->is_delimited == b->is_delimited && a->words == b->words &&
           memcmp(a->bits, b->bits, a->words * sizeof *a->bits) == 0;
}

static tn_status intern(tn_dataset *dataset, const layout *met, const layout **interned) {
    layout *known = dataset->layouts;
    while (known && !is_same_layout(known, met))
        known = known->next;
    if (!known) {
        TN_NEW(known, dataset->arena, 1);
        *known = (layout){.words = met->is_json ? TN_MOST_COLUMNS / 64 : met->words,
                          .is_delimited = met->is_delimited,
                          .is_json = met->is_json,
                          .next = dataset->layouts};
        TN_NEW(known->bits, dataset->arena, known->words);
        dataset->layouts = known;
    }
    for (size_t w = 0; w < met->words; w++)
        known->bits[w] |= met->bits[w];
    *interned = known;
    return TN_OK;
}

tn_status tn_dataset_note_layout(tn_dataset *dataset, const tn_open_file *file,
                                 const size_t *columns, size_t count) {
    tn_dataset_member *member = &dataset->members[file->number];
    if (dataset->listing.count < 2 || dataset->options.union_by_name || !count)
        return TN_OK;
    uint64_t bits[TN_MOST_COLUMNS / 64] = {0};
    layout met = {.bits = bits, .is_json = file->reader->sample != NULL};
    met.is_delimited = !met.is_json && !member->format->is_binary;
    for (size_t c = 0; c < count; c++) {
        bits[columns[c] / 64] |= (uint64_t)1 << columns[c] % 64;
        met.words = tn_max(met.words, columns[c] / 64 + 1);
        size_t family = family_of(dataset, columns[0]);
        dataset->facts[family_of(dataset, columns[c])].relative = family;
    }
    member->first_column = columns[0];
    return intern(dataset, &met, &member->layout);
}

static tn_status refuse_stranger(const tn_dataset *dataset, const tn_dataset_member *stranger,
                                 const tn_dataset_member *typical) {
    const tn_read_options *options = &dataset->options;
    const bool may_lack_header = stranger->layout->is_delimited && !options->no_header;
    return tn_fail(dataset->arena->cx,
                   "%s shares no column with the other files of %s, such as %s; if it is not part "
                   "of the table, name the others with a glob; %s%s%sto stack them all the same, "
                   "use %s",
                   stranger->listed->path, dataset->path, typical->listed->path,
                   may_lack_header ? "if they have no header, use " : "",
                   may_lack_header ? tn_read_options_advice(options, "header", "false").text : "",
                   may_lack_header ? "; " : "",
                   tn_read_options_advice(options, "union_by_name", "true").text);
}

tn_status tn_dataset_check_strangers(tn_dataset *dataset) {
    const tn_dataset_member *end = dataset->members + dataset->member_count, *typical = NULL;
    if (!dataset->layouts)
        return TN_OK;
    uint64_t *weights, most = 0; /* of each family, in bytes */
    TN_NEW(weights, dataset->arena, dataset->schema.count);
    for (const tn_dataset_member *m = dataset->members; m < end; m++) {
        if (!m->layout)
            continue;
        uint64_t *weight = &weights[family_of(dataset, m->first_column)];
        *weight = tn_size_sum(*weight, m->listed->size);
        if (!typical || *weight > most) {
            most = *weight;
            typical = m;
        }
    }
    for (const tn_dataset_member *m = dataset->members; typical && m < end; m++)
        if (m->layout &&
            family_of(dataset, m->first_column) != family_of(dataset, typical->first_column))
            return refuse_stranger(dataset, m, typical);
    return TN_OK;
}

/* A column of `lacking` that no file has together with `column`, or TN_NO_COLUMN. */
static size_t find_other_name(const tn_dataset *dataset, const layout *lacking, size_t column) {
    for (size_t w = 0; w < lacking->words; w++) {
        uint64_t apart = lacking->bits[w];
        for (const layout *l = dataset->layouts; l && apart; l = l->next)
            if (w < l->words && has_column(l, column))
                apart &= ~l->bits[w];
        for (; apart; apart &= apart - 1) {
            size_t other = w * 64 + (size_t)__builtin_ctzll(apart);
            if (dataset->facts[other].partition == TN_NO_COLUMN)
                return other;
        }
    }
    return TN_NO_COLUMN;
}

/* The path of a file that has this layout and was not pruned, or NULL. */
static const char *find_file(const tn_dataset *dataset, const layout *wanted) {
    for (size_t i = 0; i < dataset->member_count; i++)
        if (dataset->members[i].layout == wanted)
            return dataset->members[i].listed->path;
    return NULL;
}

static tn_status check_renamed(const tn_dataset *dataset, size_t column) {
    const layout *having = dataset->layouts;
    while (having && !has_column(having, column))
        having = having->next;
    if (!having || dataset->facts[column].partition != TN_NO_COLUMN)
        return TN_OK;
    for (const layout *l = dataset->layouts; l; l = l->next) {
        if (!l->is_delimited || has_column(l, column))
            continue;
        size_t other = find_other_name(dataset, l, column);
        const char *path = other == TN_NO_COLUMN ? NULL : find_file(dataset, l);
        if (path)
            return tn_fail(dataset->arena->cx,
                           "%s lacks the column %s, which other files of %s have, and has %s, "
                           "which they lack; if it was renamed, correct the header; to read both, "
                           "with NULL where a file lacks one, use %s",
                           path, tn_show(dataset->facts[column].field).text, dataset->path,
                           tn_show(dataset->facts[other].field).text,
                           tn_read_options_advice(&dataset->options, "union_by_name", "true").text);
    }
    return TN_OK;
}

tn_status tn_dataset_check_projection(const tn_dataset *dataset, const tn_scan_column *projection,
                                      size_t count) {
    for (size_t p = 0; p < count; p++)
        if (projection[p].kind == TN_SCAN_COLUMN)
            TN_TRY(check_renamed(dataset, projection[p].column));
    return TN_OK;
}
