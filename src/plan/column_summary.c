/* Two plans. The first finds the range of each column that has a position on a number line. The
 * second groups each column by value, and aggregates those groups into one row for the column.
 *
 * The second is a union of branches, each with a scan. A branch of one column is the fastest, since
 * it groups by a native key or a dictionary. Where so many scans would cost too much, a branch
 * unpivots several columns of one type, and groups by the column's number too. */
#include "plan/column_summary.h"

#include "engine/row_collector.h"
#include "plan/query/aggregate.h"
#include "plan/query/pivot.h"

enum {
    MOST_CHEAP_SCANS = 32,
    MOST_KEPT_BYTES = 256,
    MEMORY_PER_COLUMN = 64 * TN_KIB, /* of those that one plan takes */
    MOST_PLANNED_COLUMNS = 1024,
};

/* The columns of the second plan's result. */
enum {
    NUMBER,
    ROWS,
    PRESENT,
    DISTINCT,
    MIN,
    MAX,
    FIRST_BAR,
    FACTS = FIRST_BAR + TN_HISTOGRAM_BARS
};

typedef struct {
    double low, high;
} range;

typedef struct summarizer {
    tn_row_collector collector;
    tn_arena *arena;
    const char *path;
    const tn_read_options *read;
    const tn_schema *types;
    size_t first, end; /* the columns in hand */
    range *ranges;
    tn_column_summary *summaries;
    uint64_t rows;

    tn_status (*bind)(const struct summarizer *s, tn_planner *p, tn_result *result);
    tn_status (*take_row)(struct summarizer *s, const tn_batch *batch, size_t row);
} summarizer;

static tn_type type_of(const summarizer *s, size_t column) {
    const tn_type type = s->types->columns[column].type;
    const bool is_scalar = tn_kind_is_scalar(type.kind) && type.kind != TN_NULL;
    return is_scalar || type.kind == TN_BINARY
               ? (tn_type){type.kind, .precision = type.precision, .scale = type.scale}
               : (tn_type){.kind = TN_STRING};
}

static bool has_position(tn_type type) {
    return tn_kind_is_scalar(type.kind);
}

static bool is_discrete(tn_type type) {
    return type.kind == TN_BOOLEAN || type.kind == TN_INTEGER || type.kind == TN_DATE;
}

/* A discrete column gets no more bars than its range has values. */
static size_t count_bars(const summarizer *s, size_t column) {
    const double width = s->ranges[column].high - s->ranges[column].low;
    if (width == 0)
        return 1;
    return is_discrete(type_of(s, column)) && width < TN_HISTOGRAM_BARS ? (size_t)width + 1
                                                                        : TN_HISTOGRAM_BARS;
}

/* ---- Expressions ---- */

static tn_status real(tn_planner *p, double number, const tn_expr **literal) {
    return tn_expr_literal(&p->builder, (tn_value){.real = number, .kind = TN_DOUBLE}, literal);
}

static tn_status convert(tn_planner *p, tn_kind kind, const tn_expr **value) {
    return tn_expr_cast(&p->builder, *value, (tn_type){.kind = kind}, false, value);
}

/* A double that grows with the value: days for a date, and seconds for a time. */
static tn_status position_of(tn_planner *p, const tn_expr *value, const tn_expr **position) {
    const tn_kind kind = value->type.kind;
    const tn_expr *day;
    if (kind == TN_TIME) {
        TN_TRY(tn_expr_literal(&p->builder, (tn_value){.kind = TN_DATE}, &day));
        TN_TRY(tn_planner_call(p, &value, "+", day, value));
    }
    if (kind == TN_BOOLEAN)
        TN_TRY(convert(p, TN_INTEGER, &value));
    else if (!tn_kind_is_number(kind))
        TN_TRY(tn_planner_call(p, &value, "epoch", value));
    TN_TRY(convert(p, TN_DOUBLE, &value));
    *position = value;
    if (kind != TN_DATE)
        return TN_OK;
    TN_TRY(real(p, 24 * 60 * 60, &day));
    return tn_planner_call(p, position, "/", value, day);
}

/* `value` and `filter` may be NULL. */
static tn_status aggregate(tn_planner *p, tn_relation *group, const char *name,
                           const tn_expr *value, const tn_expr *filter, const tn_expr **result) {
    tn_aggregate_request request = {.name = name, .filter = filter};
    if (value)
        TN_TRY(tn_exprs_add(p, &request.arguments, value));
    return tn_group_add_aggregate(p, group, &request, result);
}

static tn_status add_result(tn_planner *p, tn_result *result, const tn_expr *value) {
    TN_TRY(tn_exprs_add(p, &result->values, value));
    return tn_schema_add(&result->names, p->arena, (tn_column){.name = "fact"});
}

/* The scans of one plan take turns on one dataset. */
static tn_status add_scan(const summarizer *s, tn_planner *p, tn_relation **scan) {
    tn_dataset *dataset = p->plan->dataset_count ? p->plan->datasets[0] : NULL;
    if (!dataset) {
        TN_TRY(tn_plan_open_dataset(p->plan, s->path, s->read, &dataset));
        TN_TRY(tn_dataset_learn_columns(dataset));
        if (tn_dataset_schema(dataset)->count != s->types->count)
            return tn_fail(p->arena->cx, "the columns of %s changed while it was read", s->path);
    }
    *scan = NULL;
    TN_TRY(tn_relation_wrap(p, TN_RELATION_SCAN, scan));
    (*scan)->dataset = dataset;
    return TN_OK;
}

/* Untyped text loses its outer spaces, as it does in a key. */
static tn_status read_column(const summarizer *s, tn_planner *p, const tn_relation *scan,
                             size_t column, const tn_expr **value) {
    const tn_scan_column projected = {.kind = TN_SCAN_COLUMN, .column = column, .count = 1};
    TN_TRY(tn_scan_project(p, scan, projected, NULL, value));
    TN_TRY(tn_expr_cast(&p->builder, *value, type_of(s, column), false, value));
    if (s->types->columns[column].type.kind == TN_TEXT)
        TN_TRY(tn_planner_call(p, value, "trim", *value));
    return TN_OK;
}

/* ---- The first plan ---- */

static tn_status bind_ranges(const summarizer *s, tn_planner *p, tn_result *result) {
    tn_relation *scan;
    TN_TRY(add_scan(s, p, &scan));
    result->relation = scan;
    TN_TRY(tn_relation_wrap(p, TN_RELATION_GROUP, &result->relation));
    for (size_t c = s->first; c < s->end; c++) {
        const tn_kind kind = type_of(s, c).kind;
        const tn_expr *value, *is_finite = NULL, *end;
        if (!has_position(type_of(s, c)))
            continue;
        TN_TRY(read_column(s, p, scan, c, &value));
        if (kind == TN_DOUBLE || kind == TN_FLOAT)
            TN_TRY(tn_planner_call(p, &is_finite, "isfinite", value));
        for (size_t is_max = 0; is_max < 2; is_max++) {
            TN_TRY(aggregate(p, result->relation, is_max ? "max" : "min", value, is_finite, &end));
            TN_TRY(position_of(p, end, &end));
            TN_TRY(add_result(p, result, end));
        }
    }
    return TN_OK;
}

static tn_status take_ranges(summarizer *s, const tn_batch *batch, size_t row) {
    const tn_vector *ends = batch->columns;
    for (size_t c = s->first; c < s->end; c++)
        if (has_position(type_of(s, c))) {
            s->ranges[c] = (range){ends[0].cells[row].real, ends[1].cells[row].real};
            ends += 2;
        }
    return TN_OK;
}

/* ---- The second plan ---- */

/* A row for each distinct value of some columns. */
typedef struct {
    const size_t *columns;
    size_t count;
    tn_relation *rows;
    const tn_expr *number; /* of the column, among these, from 1 */
    const tn_expr *value, *frequency;
} branch;

static tn_status count_values(const summarizer *s, tn_planner *p, branch *b) {
    tn_exprs lists[2] = {{0}};
    const tn_expr *pair[2] = {0};
    TN_TRY(add_scan(s, p, &b->rows));
    for (size_t i = 0; i < b->count; i++) {
        TN_TRY(tn_planner_integer(p, i + 1, &pair[0]));
        TN_TRY(read_column(s, p, b->rows, b->columns[i], &pair[1]));
        TN_TRY(tn_exprs_add(p, &lists[0], pair[0]));
        TN_TRY(tn_exprs_add(p, &lists[1], pair[1]));
    }
    if (b->count > 1)
        TN_TRY(tn_unpivot(p, lists, TN_COUNT(lists), &b->rows, pair));
    TN_TRY(tn_relation_wrap(p, TN_RELATION_GROUP, &b->rows));
    b->number = pair[0];
    if (b->count > 1)
        TN_TRY(tn_group_add_key(p, b->rows, pair[0], &b->number));
    TN_TRY(tn_group_add_key(p, b->rows, pair[1], &b->value));
    return aggregate(p, b->rows, "count", NULL, NULL, &b->frequency);
}

/* The item of `literals` for each row's column. */
static tn_status look_up(tn_planner *p, const tn_exprs *literals, const tn_expr *number,
                         const tn_expr **item) {
    TN_TRY(tn_expr_call(&p->builder, "list_value", literals->items, literals->count, item));
    return tn_planner_call(p, item, "list_extract", *item, number);
}

/* A value's place on the axis of its histogram, where each bar is one unit wide. Positions are
 * halved, so that no difference overflows. */
static tn_status place_on_axis(const summarizer *s, tn_planner *p, branch *b,
                               const tn_expr **place) {
    tn_exprs lows = {0}, widths = {0};
    const tn_expr *operand;
    for (size_t i = 0; i < b->count; i++) {
        const size_t c = b->columns[i];
        const range r = s->ranges[c];
        const double width = (r.high / 2 - r.low / 2 + (is_discrete(type_of(s, c)) ? 0.5 : 0)) /
                             (double)count_bars(s, c);
        TN_TRY(real(p, r.low / 2, &operand));
        TN_TRY(tn_exprs_add(p, &lows, operand));
        TN_TRY(real(p, width > 0 ? width : 1, &operand));
        TN_TRY(tn_exprs_add(p, &widths, operand));
    }
    TN_TRY(position_of(p, b->value, place));
    TN_TRY(real(p, 0.5, &operand));
    TN_TRY(tn_planner_call(p, place, "*", *place, operand));
    TN_TRY(look_up(p, &lows, b->number, &operand));
    TN_TRY(tn_planner_call(p, place, "-", *place, operand));
    TN_TRY(look_up(p, &widths, b->number, &operand));
    TN_TRY(tn_planner_call(p, place, "/", *place, operand));
    TN_TRY(tn_relation_wrap(p, TN_RELATION_COMPUTE, &b->rows));
    return tn_compute_add(p, b->rows, *place, "place", place);
}

/* Each is the rows up to the end of its bar. The last is unused, since it is all of them. */
static tn_status add_running_bars(tn_planner *p, const branch *b, const tn_expr *place,
                                  const tn_expr **bars) {
    for (size_t i = 0; i + 1 < TN_HISTOGRAM_BARS; i++) {
        const tn_expr *is_before;
        TN_TRY(real(p, (double)i + 1, &is_before));
        TN_TRY(tn_planner_call(p, &is_before, "<", place, is_before));
        TN_TRY(aggregate(p, b->rows, "sum", b->frequency, is_before, &bars[i]));
    }
    return tn_planner_integer(p, 0, &bars[TN_HISTOGRAM_BARS - 1]);
}

static tn_status add_commonest(tn_planner *p, const branch *b, const tn_expr *is_present,
                               const tn_expr **bars) {
    tn_aggregate_request request = {.name = "max", .filter = is_present};
    const tn_expr *number, *list;
    TN_TRY(tn_planner_integer(p, TN_HISTOGRAM_BARS, &number));
    TN_TRY(tn_exprs_add(p, &request.arguments, b->frequency));
    TN_TRY(tn_exprs_add(p, &request.arguments, number));
    TN_TRY(tn_group_add_aggregate(p, b->rows, &request, &list));
    for (size_t i = 0; i < TN_HISTOGRAM_BARS; i++) {
        TN_TRY(tn_planner_integer(p, i + 1, &number));
        TN_TRY(tn_planner_call(p, &bars[i], "list_extract", list, number));
    }
    return TN_OK;
}

static tn_status bind_branch(const summarizer *s, tn_planner *p, branch *b, tn_result *result) {
    const tn_expr *facts[FACTS], *place = NULL, *is_present, *number;
    tn_exprs numbers = {0};
    TN_TRY(count_values(s, p, b));
    if (has_position(b->value->type))
        TN_TRY(place_on_axis(s, p, b, &place));
    TN_TRY(tn_relation_wrap(p, TN_RELATION_GROUP, &b->rows));
    if (b->count > 1)
        TN_TRY(tn_group_add_key(p, b->rows, b->number, &b->number));
    for (size_t i = 0; i < b->count; i++) {
        TN_TRY(tn_planner_integer(p, b->columns[i], &number));
        TN_TRY(tn_exprs_add(p, &numbers, number));
    }
    TN_TRY(look_up(p, &numbers, b->number, &facts[NUMBER]));
    TN_TRY(tn_planner_call(p, &is_present, "is null", b->value));
    TN_TRY(tn_planner_call(p, &is_present, "not", is_present));
    TN_TRY(aggregate(p, b->rows, "sum", b->frequency, NULL, &facts[ROWS]));
    TN_TRY(aggregate(p, b->rows, "sum", b->frequency, is_present, &facts[PRESENT]));
    TN_TRY(aggregate(p, b->rows, "count", b->value, NULL, &facts[DISTINCT]));
    TN_TRY(aggregate(p, b->rows, "min", b->value, NULL, &facts[MIN]));
    TN_TRY(aggregate(p, b->rows, "max", b->value, NULL, &facts[MAX]));
    TN_TRY(place ? add_running_bars(p, b, place, facts + FIRST_BAR)
                 : add_commonest(p, b, is_present, facts + FIRST_BAR));
    *result = (tn_result){.relation = b->rows};
    for (size_t i = 0; i < FACTS; i++) {
        const bool is_end = i == MIN || i == MAX;
        if (is_end && b->value->type.kind == TN_BINARY)
            TN_TRY(tn_expr_literal(&p->builder, (tn_value){0}, &facts[i]));
        TN_TRY(convert(p, is_end ? TN_STRING : TN_INTEGER, &facts[i]));
        TN_TRY(add_result(p, result, facts[i]));
    }
    return TN_OK;
}

static bool has_cheap_scans(const tn_dataset *dataset) {
    return tn_dataset_is_columnar(dataset) ||
           (tn_dataset_is_plain_file(dataset) && !tn_dataset_has_json(dataset));
}

static bool is_same_type(tn_type a, tn_type b) {
    return a.kind == b.kind && a.precision == b.precision && a.scale == b.scale;
}

static tn_status bind_facts(const summarizer *s, tn_planner *p, tn_result *result) {
    const size_t count = s->end - s->first;
    tn_relation *unused;
    tn_result *parts = NULL;
    size_t part_count = 0, *columns;
    bool *is_taken;
    TN_NEW(columns, p->arena, count);
    TN_NEW(is_taken, p->arena, s->end);
    TN_TRY(add_scan(s, p, &unused));
    const bool is_one_each = count <= MOST_CHEAP_SCANS && has_cheap_scans(unused->dataset);
    for (size_t c = s->first; c < s->end; c++) {
        branch b = {.columns = columns};
        for (size_t other = c; other < (is_one_each ? c + 1 : s->end); other++)
            if (!is_taken[other] && is_same_type(type_of(s, c), type_of(s, other))) {
                is_taken[other] = true;
                columns[b.count++] = other;
            }
        if (!b.count)
            continue;
        TN_APPEND(p->arena, parts, part_count, (tn_result){0});
        TN_TRY(bind_branch(s, p, &b, &parts[part_count - 1]));
    }
    if (part_count > 1)
        TN_TRY(tn_unite(p, parts, part_count));
    if (parts)
        *result = *parts;
    return TN_OK;
}

static tn_status keep_end(summarizer *s, const tn_value *value, const char **text) {
    tn_bytes start = tn_value_bytes(value);
    if (value->kind == TN_NULL)
        return TN_OK;
    if (start.size > MOST_KEPT_BYTES)
        start.size = tn_utf8_prefix((tn_bytes){start.data, MOST_KEPT_BYTES});
    *text = tn_arena_copy(s->arena, start);
    return *text ? TN_OK : TN_FAILED;
}

static tn_status take_facts(summarizer *s, const tn_batch *batch, size_t row) {
    uint64_t facts[FACTS];
    for (size_t i = 0; i < FACTS; i++)
        facts[i] = (uint64_t)batch->columns[i].cells[row].integer;
    const size_t c = facts[NUMBER];
    const bool is_running = has_position(type_of(s, c));
    const uint64_t *bars = facts + FIRST_BAR;
    tn_column_summary *summary = &s->summaries[c];
    s->rows = facts[ROWS];
    *summary =
        (tn_column_summary){.nulls = facts[ROWS] - facts[PRESENT], .distinct = facts[DISTINCT]};
    if (!summary->distinct)
        return TN_OK;
    summary->bar_count =
        is_running ? count_bars(s, c) : tn_min(summary->distinct, TN_HISTOGRAM_BARS);
    for (size_t i = 0; i < summary->bar_count; i++)
        summary->bars[i] = (is_running && i + 1 == summary->bar_count ? facts[PRESENT] : bars[i]) -
                           (is_running && i ? bars[i - 1] : 0);
    if (s->types->columns[c].type.kind >= TN_NESTED)
        return TN_OK;
    TN_TRY(keep_end(s, &batch->columns[MIN].cells[row], &summary->min));
    return keep_end(s, &batch->columns[MAX].cells[row], &summary->max);
}

/* ---- Running ---- */

static tn_status collect(tn_row_collector *collector, const tn_batch *batch, size_t row) {
    summarizer *s = TN_OWNER(collector, summarizer, collector);
    return s->take_row(s, batch, row);
}

static tn_status replan(const tn_plan *plan, const tn_plan_options *options, tn_plan **again);

static tn_status make_plan(summarizer *s, tn_arena *arena, const tn_plan_options *options,
                           tn_plan **plan) {
    tn_planner p;
    tn_result result = {0};
    TN_TRY(tn_planner_init(&p, arena, options));
    *plan = p.plan;
    p.plan->replan = replan;
    p.plan->subject = s;
    p.plan->local = &s->collector.stage;
    tn_status status = s->bind(s, &p, &result);
    if (status == TN_OK)
        status = tn_planner_finish(&p, &result);
    if (status == TN_INVALID && tn_check(arena->cx) == TN_OK)
        return tn_invalid(arena->cx, "%s", p.builder.complaint.text);
    return status;
}

static tn_status replan(const tn_plan *plan, const tn_plan_options *options, tn_plan **again) {
    return make_plan((summarizer *)plan->subject, plan->arena, options, again);
}

static tn_status run_plan(summarizer *s, const tn_plan_options *options) {
    tn_arena arena;
    tn_plan *plan;
    tn_arena_init(&arena, s->arena->cx);
    tn_status status = make_plan(s, &arena, options, &plan);
    if (status == TN_OK)
        status = tn_plan_execute(plan);
    tn_arena_release(&arena);
    return status;
}

tn_status tn_summarize_columns(tn_arena *arena, const char *path, const tn_read_options *read,
                               const tn_plan_options *outer, const tn_schema *types,
                               tn_column_summary **summaries, uint64_t *rows) {
    const tn_plan_options options = {
        .run = outer->run, .output.format = "jsonl", .pipe_copies = outer->pipe_copies};
    const size_t most = tn_min(arena->cx->memory / MEMORY_PER_COLUMN, MOST_PLANNED_COLUMNS);
    summarizer s = {.arena = arena, path, read, .types = types};
    tn_row_collector_init(&s.collector, collect);
    TN_NEW(s.ranges, arena, types->count);
    TN_NEW(s.summaries, arena, types->count);
    for (; s.first < types->count; s.first = s.end) {
        bool has_range = false;
        for (s.end = s.first; s.end < tn_min(types->count, s.first + most); s.end++)
            has_range |= has_position(type_of(&s, s.end));
        s.bind = bind_ranges;
        s.take_row = take_ranges;
        if (has_range)
            TN_TRY(run_plan(&s, &options));
        s.bind = bind_facts;
        s.take_row = take_facts;
        TN_TRY(run_plan(&s, &options));
    }
    *summaries = s.summaries;
    *rows = s.rows;
    return TN_OK;
}
