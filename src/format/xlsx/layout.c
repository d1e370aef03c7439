/* A caption is a row that is too sparse to be a header: a title, perhaps with a date far from it,
 * or labels such as `From:` with their values. Captions are skipped only if the row below them is
 * plainly a header. A header has several rows if its upper cells name groups of columns. */
#include "format/xlsx/layout.h"

#include <stdlib.h>

#include "format/csv/advice.h"
#include "format/csv/cells.h"
#include "format/xlsx/fields.h"

enum { MOST_ROWS = 32, MOST_BYTES = 256 * TN_KIB };

typedef struct {
    uint32_t column;
    tn_cell content;
} cell;

typedef struct {
    uint32_t number;
    cell *cells;
    size_t count;
} row;

struct tn_xlsx_layout {
    tn_arena *arena;
    const tn_xlsx_view *view;
    row rows[MOST_ROWS], *end; /* only rows that have cells */
    size_t bytes;
    bool is_full;
    const row *top, *bottom; /* of the header */
    const row *leaves;       /* its row that names the columns within the groups */
};

tn_status tn_xlsx_layout_new(tn_arena *arena, const tn_xlsx_view *view, tn_xlsx_layout **layout) {
    TN_NEW(*layout, arena, 1);
    **layout = (tn_xlsx_layout){arena, view, .end = (*layout)->rows};
    return TN_OK;
}

tn_status tn_xlsx_layout_add(tn_xlsx_layout *layout, const tn_xlsx_cell *next) {
    if (layout->is_full)
        return TN_OK;
    const bool is_in_row = layout->end > layout->rows && layout->end[-1].number == next->row;
    layout->bytes += sizeof(cell) + next->field.size;
    if (layout->bytes > MOST_BYTES || (!is_in_row && layout->end == layout->rows + MOST_ROWS)) {
        layout->is_full = true;
        layout->end -= is_in_row;
        return TN_OK;
    }
    const tn_bytes field = {tn_arena_copy(layout->arena, next->field), next->field.size};
    if (!field.data)
        return TN_FAILED;
    tn_bytes text;
    TN_TRY(tn_csv_field_text(&(tn_csv_dialect){.quote = '"'}, field, layout->arena, &text));
    if (!text.size)
        return TN_OK;
    tn_value value = tn_value_of_bytes(TN_TEXT, text);
    TN_TRY(tn_xlsx_field_value(field, layout->arena, &value));
    const tn_cell content = tn_cell_of(&(tn_csv_dialect){0}, tn_value_bytes(&value));
    if (content.kind == TN_CELL_EMPTY)
        return TN_OK;
    if (!is_in_row)
        *layout->end++ = (row){.number = next->row};
    row *r = layout->end - 1;
    TN_APPEND(layout->arena, r->cells, r->count, (cell){next->column, content});
    return TN_OK;
}

static int compare_columns(const void *a, const void *b) {
    return (int)((const cell *)a)->column - (int)((const cell *)b)->column;
}

static const cell *cell_at(const row *r, uint32_t column) {
    return bsearch(&(cell){.column = column}, r->cells, r->count, sizeof(cell), compare_columns);
}

static bool is_word(const cell *c) {
    return c->content.kind == TN_CELL_TEXT || c->content.kind == TN_CELL_CODE;
}

static bool is_label(const cell *c) {
    return c->content.text.data[c->content.text.size - 1] == ':';
}

static bool has_only_words(const row *r) {
    for (const cell *c = r->cells; c < r->cells + r->count; c++)
        if (!is_word(c))
            return false;
    return true;
}

/* Years and dates name columns too, if they are unlike the cells below them. */
static bool may_be_header(const tn_xlsx_layout *layout, const row *r) {
    for (const cell *c = r->cells; c < r->cells + r->count; c++) {
        if (is_word(c))
            continue;
        const cell *under = r + 1 < layout->end ? cell_at(r + 1, c->column) : NULL;
        const bool is_period = tn_cell_is_year(c->content) || c->content.kind == TN_CELL_DATE;
        if (!is_period || !under || under->content.kind != TN_CELL_NUMBER ||
            tn_cell_is_year(under->content))
            return false;
    }
    return true;
}

static bool repeats_a_name(const row *r) {
    enum { FARTHEST = 64 };
    for (size_t i = 0; i < r->count; i++)
        for (size_t j = i + 1; j < tn_min(r->count, i + FARTHEST); j++)
            if (tn_bytes_equal(r->cells[i].content.text, r->cells[j].content.text))
                return true;
    return false;
}

/* Whether each cell of `r` is in a column that has a cell in `other`. */
static bool lies_within(const row *r, const row *other) {
    for (const cell *c = r->cells; c < r->cells + r->count; c++)
        if (!cell_at(other, c->column))
            return false;
    return true;
}

/* Whether most rows below have several cells, and `r` has a cell above each of those. */
static bool covers_table(const tn_xlsx_layout *layout, const row *r) {
    ptrdiff_t fitting = 0;
    for (const row *below = r + 1; below < layout->end; below++)
        fitting += below->count > 1 && lies_within(below, r);
    return 2 * fitting >= layout->end - r;
}

/* Whether the row has a word above a column of at least `least` numbers or dates. */
static bool names_values(const tn_xlsx_layout *layout, const row *r, size_t least) {
    for (const cell *c = r->cells; c < r->cells + r->count; c++) {
        size_t values = 0, words = 0;
        for (const row *below = r + 1; is_word(c) && below < layout->end; below++) {
            const cell *under = cell_at(below, c->column);
            words += under && is_word(under);
            values += under && !is_word(under) && under->content.kind != TN_CELL_MISSING;
        }
        if (values >= least && values > 4 * words)
            return true;
    }
    return false;
}

/* The cells other than labels and their values, or SIZE_MAX if two are neighbours. */
static size_t count_phrases(const row *r) {
    size_t phrases = 0;
    for (const cell *c = r->cells, *end = c + r->count; c < end; c++) {
        const bool has_next = c + 1 < end;
        if (has_next && c[1].column == c->column + 1 && is_label(c) == is_label(c + 1))
            return SIZE_MAX;
        if (has_next && is_label(c) && !is_label(c + 1))
            c++;
        else
            phrases++;
    }
    return phrases;
}

static bool is_caption(const row *r) {
    return r->count == 1 || (is_word(r->cells) && count_phrases(r) <= 2);
}

typedef struct {
    uint32_t row;
    bool spans_rows, spans_columns;
} merge_search;

static tn_status note_merge(void *state, tn_xlsx_range merge) {
    merge_search *search = state;
    search->spans_rows |= merge.top <= search->row && merge.bottom > search->row;
    search->spans_columns |= merge.top == search->row && merge.right > merge.left;
    return TN_OK;
}

/* This inflates the whole sheet, so it is the last resort. */
static tn_status search_merges(const tn_xlsx_layout *layout, const row *r, merge_search *search) {
    *search = (merge_search){.row = r->number};
    return tn_xlsx_view_list_merges(layout->arena, layout->view, note_merge, search);
}

/* Whether a cell of `upper` has nothing at its right, and `lower` has cells in both columns. */
static bool has_group(const row *upper, const row *lower) {
    for (const cell *c = upper->cells; c < upper->cells + upper->count; c++)
        if (!cell_at(upper, c->column + 1) && cell_at(lower, c->column) &&
            cell_at(lower, c->column + 1))
            return true;
    return false;
}

/* Whether the row below `upper` is a part of the same header. */
static tn_status check_continued(const tn_xlsx_layout *layout, const row *upper, bool *continues) {
    const row *lower = upper + 1;
    *continues = false;
    if (lower == layout->end || lower->number != upper->number + 1 || upper->count < 2)
        return TN_OK;
    const bool has_names = has_only_words(lower) && names_values(layout, lower, 1);
    const bool has_groups = has_group(upper, lower);
    const bool is_title = is_caption(upper) && !has_only_words(upper);
    const bool is_indented = lower->cells->column > upper->cells->column && has_only_words(lower);
    if (has_names && has_groups && !is_title &&
        (repeats_a_name(lower) || !covers_table(layout, lower))) {
        *continues = true;
    } else if ((has_names || has_groups || is_indented) && !lies_within(upper, lower)) {
        merge_search search;
        TN_TRY(search_merges(layout, upper, &search));
        *continues = search.spans_rows;
    }
    return TN_OK;
}

/* pandas names the index in a row of its own, below empty cells. */
static bool names_index(const tn_xlsx_layout *layout, const row *r) {
    if (r == layout->end || r->number != r[-1].number + 1 || !has_only_words(r))
        return false;
    for (const row *above = layout->top; above < r; above++)
        if (above->cells->column <= r->cells[r->count - 1].column)
            return false;
    return true;
}

/* Takes `top` for the header's first row, and finds its last. */
static tn_status measure_header(tn_xlsx_layout *layout, const row *top) {
    layout->top = layout->leaves = top;
    for (bool continues = !layout->view->options->has_header; continues;
         layout->leaves += continues)
        TN_TRY(check_continued(layout, layout->leaves, &continues));
    layout->bottom =
        layout->leaves + (layout->leaves > top && names_index(layout, layout->leaves + 1));
    return TN_OK;
}

static tn_status refuse_two_starts(const tn_xlsx_layout *layout, const row *later) {
    const row *first = layout->rows;
    const tn_read_options *options = layout->view->options;
    return tn_fail(layout->arena->cx,
                   "%s: cannot tell whether %s, in row %u, is a title or names a column; use %s if "
                   "it is a title, or else %s",
                   layout->view->name, tn_show(first->cells->content.text).text, first->number,
                   tn_csv_advise_count(options, "skip", later->number - 1).text,
                   tn_csv_advise_count(options, "skip", first->number - 1).text);
}

/* Whether the captions above the header's first row are titles, and none is itself the header. */
static tn_status check_titles(const tn_xlsx_layout *layout, bool *are_titles) {
    const row *first = layout->rows, *top = layout->top;
    const bool is_narrow = top->count == 2;
    *are_titles = layout->bottom > top;
    if (*are_titles || !may_be_header(layout, top) || !covers_table(layout, top))
        return TN_OK;
    if (is_narrow && first->count == 1 && first->cells->column == top->cells[1].column &&
        top == first + 1)
        return TN_OK; /* pandas gives an index no name */
    if ((*are_titles = names_values(layout, top, 2)))
        return TN_OK;
    for (const row *r = first; r < top; r++)
        if (count_phrases(r) == 2 && has_only_words(r) && lies_within(r, top))
            return TN_OK;
    if ((*are_titles = !is_narrow || top->number - first->number > top - first))
        return TN_OK;
    merge_search search;
    TN_TRY(search_merges(layout, first, &search));
    return (*are_titles = search.spans_columns) ? TN_OK : refuse_two_starts(layout, top);
}

/* Fails if a header follows the first empty row, and the rows above that are as wide as its table
 * but have no header. The rules of CSV would take those for the start of the table. */
static tn_status check_preamble(const tn_xlsx_layout *layout) {
    const row *first = layout->rows, *later = first + 1;
    while (later < layout->end && later->number == later[-1].number + 1)
        later++;
    if (later >= layout->end || !has_only_words(later) || !covers_table(layout, later) ||
        !names_values(layout, later, 2))
        return TN_OK;
    bool is_as_wide = false;
    for (const row *r = first; r < later; r++) {
        const bool has_rows = r + 1 < later;
        if (has_only_words(r) && r->count > 1 && (has_rows || lies_within(r, later)))
            return TN_OK;
        is_as_wide |= r->cells[r->count - 1].column >= later->cells[later->count - 1].column;
    }
    return is_as_wide ? refuse_two_starts(layout, later) : TN_OK;
}

tn_status tn_xlsx_layout_find_header(tn_xlsx_layout *layout, uint32_t *top, uint32_t *bottom) {
    const tn_xlsx_view *view = layout->view;
    const bool skips_titles = !view->options->has_skip && !view->range.top;
    *top = *bottom = 0;
    for (const row *r = layout->rows;; r++) {
        if (r == layout->end || view->options->no_header)
            return TN_OK;
        TN_TRY(measure_header(layout, r));
        if (layout->bottom > r || !skips_titles || !is_caption(r))
            break;
    }
    bool is_found = layout->bottom > layout->top;
    if (layout->top > layout->rows)
        TN_TRY(check_titles(layout, &is_found));
    if (!is_found)
        return skips_titles ? check_preamble(layout) : TN_OK;
    *top = layout->top->number;
    *bottom = layout->bottom->number;
    if (layout->top > layout->rows)
        tn_notice(layout->arena->cx, TN_NOTE,
                  "%s: skipped %s: the table starts at line %u (set skip to change that)",
                  view->name, tn_show(layout->rows->cells->content.text).text, *top);
    if (*bottom > *top)
        tn_notice(layout->arena->cx, TN_NOTE,
                  "%s: rows %u to %u are one header (set header=true to take only the first)",
                  view->name, *top, *bottom);
    return TN_OK;
}

/* A group reaches to the right as far as its columns have names of their own. */
tn_status tn_xlsx_layout_name_columns(const tn_xlsx_layout *layout, tn_arena *arena,
                                      const char **names) {
    const tn_xlsx_view *view = layout->view;
    const cell *groups[MOST_ROWS] = {0};
    for (uint32_t column = view->left; column <= view->right; column++) {
        const bool has_leaf = cell_at(layout->leaves, column);
        const char *name = NULL;
        for (const row *r = layout->top; r <= layout->bottom; r++) {
            const cell **group = &groups[r - layout->top], *part = cell_at(r, column);
            if (!part && has_leaf)
                part = *group;
            *group = has_leaf ? part : NULL;
            if (part && !(name = tn_arena_printf(arena, "%s%s%.*s", name ? name : "",
                                                 name ? " " : "", TN_SPLAT(part->content.text))))
                return TN_FAILED;
        }
        const uint32_t number = column - view->left;
        names[number] = name ? name : tn_arena_printf(arena, "c%u", number + 1);
    }
    return tn_check(arena->cx);
}
