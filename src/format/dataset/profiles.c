/* Gives a dataset's columns their profiles, and reads for those: a sample of the first rows, which
 * is kept while the plan is made, and surveys. Both scan a twin of the dataset, which has counters
 * of its own and hands on the values as the files have them. */
#include "format/dataset/state.h"

#define SAMPLE_SPLIT (32 * TN_KIB)
#define SURVEY_SPLIT (256 * TN_KIB)

/* A survey for a cluster runs on one machine, so it gives up after this much. */
#define MOST_REMOTE_SURVEY (1024 * TN_MIB)

/* A pipe cannot be read again, so more of it is sampled. */
enum {
    SAMPLE_ROWS = 256,
    SAMPLE_VALUES = 16384,
    PIPE_SAMPLE_VALUES = 131072,
    LONGEST_SAMPLED = 128
};

typedef struct tn_dataset_sample {
    tn_value **columns; /* for each column that the dataset then had; NULL if it has no profile */
    size_t width, rows, capacity;
    bool is_whole;
} sample;

tn_status tn_dataset_twin(const tn_dataset *dataset, tn_arena *arena, tn_dataset **made) {
    tn_dataset *twin;
    TN_NEW(twin, arena, 1);
    memcpy(twin, dataset, sizeof *twin);
    TN_NEW(twin->members, arena, dataset->member_count);
    for (size_t i = 0; i < dataset->member_count; i++) {
        twin->members[i] = dataset->members[i];
        twin->members[i].pipe = NULL;
    }
    twin->arena = arena;
    twin->is_twin = true;
    twin->layouts = NULL;
    twin->cache = NULL;
    twin->wrapper = NULL;
    *made = twin;
    return TN_OK;
}

static tn_status keep_rows(sample *kept, const tn_request *request, const tn_batch *batch,
                           tn_arena *arena) {
    const size_t rows = tn_min(batch->rows, kept->capacity - kept->rows);
    for (size_t p = 0; p < request->projected_count; p++) {
        tn_value *values = kept->columns[request->projection[p].column] + kept->rows;
        for (size_t row = 0; row < rows; row++) {
            TN_TRY(tn_vector_value(&batch->columns[p], row, arena, &values[row]));
            if (values[row].kind != TN_TEXT) {
                values[row] = (tn_value){.kind = values[row].kind};
                continue;
            }
            kept->is_whole &= values[row].size <= LONGEST_SAMPLED;
            values[row].size = (uint32_t)tn_min(values[row].size, LONGEST_SAMPLED);
            TN_TRY(tn_value_keep(&values[row], arena));
        }
    }
    kept->rows += rows;
    return TN_OK;
}

static tn_status read_sample(tn_dataset *twin, const tn_request *request, sample *kept,
                             tn_arena *arena) {
    tn_scan *scan;
    tn_scan_cursor *cursor;
    TN_TRY(tn_scan_new(twin->arena, twin, request, NULL, 1, &scan));
    TN_TRY(tn_scan_cursor_new(twin->arena, scan, &cursor));
    for (bool found = true; found && kept->rows < kept->capacity;) {
        uint64_t number;
        const tn_batch *batch = NULL;
        TN_TRY(tn_scan_claim(cursor, &number, &found));
        for (bool goes_on = found; goes_on; goes_on = batch && kept->rows < kept->capacity) {
            TN_TRY(tn_scan_next(cursor, &batch));
            if (batch)
                TN_TRY(keep_rows(kept, request, batch, arena));
        }
    }
    kept->is_whole &= kept->rows < kept->capacity;
    return TN_OK;
}

/* The run will meet and report whatever is wrong with these rows, so the sample has a context of
 * its own, and just ends at a failure. */
static void sample_apart(const tn_dataset *dataset, const tn_request *request, sample *kept) {
    tn_context cx;
    tn_context_init(&cx, dataset->arena->cx->memory);
    cx.site = dataset->arena->cx->site;
    tn_arena scratch;
    tn_arena_init(&scratch, &cx);
    tn_dataset *twin;
    tn_status status = tn_dataset_twin(dataset, &scratch, &twin);
    bool is_cut = false;
    for (size_t i = 0; status == TN_OK && i < twin->member_count && !is_cut; i++) {
        tn_dataset_member *member = &twin->members[i];
        if (member->copy || member->listed->size != TN_UNKNOWN_SIZE)
            continue;
        member->copy = dataset->members[i].pipe ? member->head : NULL;
        is_cut = !member->copy || !member->is_head_whole;
        twin->member_count = is_cut ? i + (member->copy != NULL) : twin->member_count;
    }
    if (status == TN_OK) {
        twin->options.ignore_errors = true;
        status = read_sample(twin, request, kept, dataset->sample_arena);
    }
    kept->rows -= is_cut && kept->rows; /* the last may be a part of a row */
    kept->is_whole &= status == TN_OK && !is_cut;
    tn_arena_release(&scratch);
    tn_context_release(&cx);
}

static bool is_profiled(const tn_dataset *dataset, size_t column) {
    const tn_kind kind = dataset->schema.columns[column].type.kind;
    return dataset->facts[column].partition == TN_NO_COLUMN &&
           (kind == TN_TEXT || kind == TN_ANY || dataset->facts[column].is_declared);
}

static tn_status take_sample(tn_dataset *dataset) {
    tn_arena *arena = dataset->sample_arena = tn_arena_child(dataset->arena);
    if (!arena)
        return TN_FAILED;
    sample *kept;
    tn_scan_column *projection = NULL;
    tn_request request = {.split_size = SAMPLE_SPLIT};
    TN_NEW(kept, arena, 1);
    TN_NEW(kept->columns, arena, kept->width = dataset->schema.count);
    for (size_t c = 0; c < kept->width; c++)
        if (is_profiled(dataset, c))
            TN_APPEND(arena, projection, request.projected_count,
                      (tn_scan_column){.kind = TN_SCAN_COLUMN, .column = c, .count = 1});
    const size_t width = tn_max(request.projected_count, 1);
    request.projection = projection;
    request.batch_rows = tn_clamp(SAMPLE_VALUES / width, 4, SAMPLE_ROWS);
    kept->capacity = tn_dataset_stored_size(dataset) == TN_UNKNOWN_SIZE
                         ? tn_max(PIPE_SAMPLE_VALUES / width, request.batch_rows)
                         : request.batch_rows;
    for (size_t p = 0; p < request.projected_count; p++)
        if (!(kept->columns[projection[p].column] =
                  tn_arena_alloc(arena, kept->capacity * sizeof(tn_value))))
            return TN_FAILED;
    kept->is_whole = true;
    sample_apart(dataset, &request, kept);
    dataset->sample = kept;
    return tn_check(arena->cx);
}

static tn_status show_sample(tn_profile_source *source, size_t column, tn_observer *observer,
                             bool *is_whole) {
    tn_dataset *dataset = TN_OWNER(source, tn_dataset, source);
    if (!dataset->sample)
        TN_TRY(take_sample(dataset));
    const sample *kept = dataset->sample;
    *is_whole = false;
    if (column >= kept->width || !kept->columns[column]) /* a field of JSON that comes late */
        return TN_OK;
    observer->observe(
        observer, 0,
        &(tn_batch){kept->rows, 1, &(tn_vector){.cells = kept->columns[column]}, NULL});
    *is_whole = kept->is_whole;
    return TN_OK;
}

void tn_dataset_drop_sample(tn_dataset *dataset) {
    if (dataset->sample)
        tn_arena_release(dataset->sample_arena);
    dataset->sample = NULL;
}

typedef struct {
    tn_observer *observer;
    const tn_dataset *twin;
    _Atomic bool has_enough;
} surveyor;

static bool show_batch(void *self, size_t file, const tn_batch *batch) {
    surveyor *s = self;
    if (!s->has_enough && (!s->observer->observe(s->observer, file, batch) ||
                           (tn_is_on_cluster(s->twin->arena->cx) &&
                            s->twin->counters.bytes_read > MOST_REMOTE_SURVEY)))
        s->has_enough = true;
    return !s->has_enough;
}

static tn_status survey_twin(const tn_dataset *model, size_t threads, const size_t *columns,
                             size_t count, surveyor *s, tn_arena *arena) {
    tn_dataset *twin;
    tn_scan_column *projection;
    TN_TRY(tn_dataset_twin(model, arena, &twin));
    TN_NEW(projection, arena, count);
    for (size_t i = 0; i < count; i++)
        projection[i] = (tn_scan_column){.kind = TN_SCAN_COLUMN, .column = columns[i], .count = 1};
    twin->counters.bytes_read = 0;
    twin->threads = threads;
    s->twin = twin;
    const tn_request request = {
        .projection = projection,
        .projected_count = count,
        .batch_rows = tn_clamp(SAMPLE_VALUES / tn_max(count, 1), 1, TN_MOST_BATCH_ROWS),
        .split_size = SURVEY_SPLIT};
    return tn_dataset_walk(twin, arena, &request, show_batch, s);
}

/* Before the run a survey has all the threads, and during it just the one that asks. */
static tn_status survey(tn_profile_source *source, const size_t *columns, size_t count,
                        tn_observer *observer, bool *is_whole) {
    tn_dataset *dataset = TN_OWNER(source, tn_dataset, source);
    const tn_dataset *model = dataset->at_scan_start ? dataset->at_scan_start : dataset;
    *is_whole = false;
    if (model->is_narrowed)
        return TN_OK;
    for (size_t i = 0; i < model->member_count; i++) {
        const tn_dataset_member *member = &model->members[i];
        if (member->pipe && tn_dataset_can_copy_pipe(member))
            TN_TRY(tn_dataset_copy_pipe(dataset, &dataset->members[i]));
        if (member->listed->size == TN_UNKNOWN_SIZE && !member->copy)
            return TN_OK;
    }
    tn_arena arena;
    tn_arena_init(&arena, dataset->arena->cx);
    surveyor s = {.observer = observer};
    tn_status status =
        survey_twin(model, model == dataset ? dataset->threads : 1, columns, count, &s, &arena);
    tn_arena_release(&arena);
    *is_whole = !s.has_enough;
    return status;
}

static tn_shown advise(const tn_profile_source *source, const char *key, const char *value) {
    return tn_read_options_advice(source->options, key, value);
}

tn_status tn_dataset_start_profiles(tn_dataset *dataset) {
    if (!dataset->options.profiler) {
        TN_TRY(tn_profiler_new(dataset->arena, NULL, &dataset->options.profiler));
        dataset->owns_profiler = true;
    }
    const bool is_standard = strcmp(dataset->path, "-") == 0;
    dataset->source = (tn_profile_source){is_standard ? "standard input" : dataset->path,
                                          dataset->listing.count,
                                          show_sample,
                                          survey,
                                          advise,
                                          &dataset->options,
                                          0};
    tn_profiler_add_source(dataset->options.profiler, &dataset->source);
    return TN_OK;
}

tn_status tn_dataset_profile_column(tn_dataset *dataset, tn_profile_source *source, size_t number,
                                    tn_column *column) {
    const tn_read_options *options = &dataset->options;
    tn_profiled_column profiled = {source, number, column->name, options->notation,
                                   options->nullstr_count > 0};
    tn_notation_options *own = &profiled.options;
    for (size_t i = 0; i < options->column_count; i++) {
        const tn_column_options *set = &options->columns[i];
        if (!tn_same_name(tn_bytes_of(set->column), tn_bytes_of(column->name)))
            continue;
        /* One character cannot be both, so the option for the column wins. */
        if (set->notation.thousands == own->decimal_separator)
            own->decimal_separator = 0;
        if (set->notation.decimal_separator == own->thousands)
            own->thousands = 0;
        if (set->notation.thousands)
            own->thousands = set->notation.thousands;
        if (set->notation.decimal_separator)
            own->decimal_separator = set->notation.decimal_separator;
        if (set->notation.dateformat)
            own->dateformat = set->notation.dateformat;
        profiled.has_nullstr |= set->nullstr_count > 0;
    }
    if (own->thousands && own->thousands == own->decimal_separator)
        return tn_invalid(dataset->arena->cx,
                          "the read options thousands and decimal_separator cannot both be '%c'",
                          own->thousands);
    return tn_profile_new(options->profiler, profiled, &column->traits.profile);
}
