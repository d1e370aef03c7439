/* Hands a dataset's splits to threads, in order.
 *
 * A large file is shared: all threads take its splits until it has no more. A small file, or one of
 * many that are compressed, is a single split, which its thread opens, decompresses and parses
 * while the others do the same with theirs. Each file takes a seat while it is being read, and
 * there are only as many seats as descriptors and memory allow. */

#include "base/machine.h"
#include "format/dataset/columnar.h"
#include "format/dataset/filtering.h"
#include "format/dataset/scan_cache.h"
#include "format/xlsx/xlsx.h"

struct tn_scan {
    tn_dataset *dataset;
    tn_request request;
    const tn_pushdown *pushdown;
    tn_rejects tally;
    tn_rejects *listener;
    size_t threads;
    uint64_t stored_size;
    _Atomic bool is_cut_short;

    pthread_mutex_t claims; /* guards these: */
    size_t next_member;     /* or piece */
    uint64_t next_split;
    tn_open_file *shared;
    bool is_exhausted;

    /* A lock apart, since a thread may wait for a seat, or for a pipe, while it holds the other. */
    tn_monitor seats;
    size_t seat_count, seats_taken;
};

struct tn_scan_cursor {
    tn_scan *scan;
    bool has_whole_file;
    size_t member;  /* which is that file */
    bool has_split; /* of the reader's */

    tn_open_file *file;
    tn_arena file_arena; /* holds these: */
    tn_cursor *cursor;
    tn_fitting fitting;
    tn_filtering filtering;
};

size_t tn_dataset_most_open(const tn_dataset *dataset, size_t threads) {
    size_t most = tn_min(tn_min(threads, dataset->member_count), tn_machine_descriptors() / 4);
    if (dataset->window)
        most = tn_min(most, dataset->arena->cx->memory / 8 / dataset->window);
    return tn_max(most, 1);
}

static tn_status take_seat(tn_scan *scan) {
    tn_status status = TN_OK;
    tn_monitor_enter(&scan->seats);
    while (status == TN_OK && scan->seats_taken == scan->seat_count)
        status = tn_monitor_wait(&scan->seats);
    scan->seats_taken++;
    tn_monitor_leave(&scan->seats);
    return status;
}

static void free_seat(tn_scan *scan) {
    tn_monitor_enter(&scan->seats);
    scan->seats_taken--;
    tn_monitor_announce(&scan->seats);
}

static tn_status tally_reject(tn_rejects *tally, const tn_bad_row *row) {
    tn_scan *scan = TN_OWNER(tally, tn_scan, tally);
    scan->dataset->counters.rejected++;
    return scan->listener ? scan->listener->add(scan->listener, row) : TN_OK;
}

static void release_scan(void *self) {
    tn_scan *scan = self;
    tn_open_file_leave(scan->shared);
    scan->dataset->at_scan_start = NULL;
}

static tn_status prepare_for_surveys(tn_arena *arena, tn_dataset *dataset) {
    tn_dataset *twin;
    if (dataset->is_twin)
        return TN_OK;
    tn_dataset_drop_sample(dataset);
    TN_TRY(tn_dataset_twin(dataset, arena, &twin));
    dataset->at_scan_start = twin;
    return TN_OK;
}

tn_status tn_scan_new(tn_arena *arena, tn_dataset *dataset, const tn_request *request,
                      const tn_pushdown *pushdown, size_t threads, tn_scan **made) {
    TN_TRY(tn_dataset_read_headers(dataset));
    TN_TRY(tn_dataset_check_projection(dataset, request->projection, request->projected_count));
    tn_scan *scan;
    TN_NEW(scan, arena, 1);
    *scan = (tn_scan){.dataset = dataset,
                      .request = *request,
                      .pushdown = pushdown,
                      .tally = {tally_reject},
                      .listener = request->rejects,
                      .threads = threads,
                      .stored_size = tn_dataset_stored_size(dataset),
                      .seat_count = tn_dataset_most_open(dataset, threads)};
    scan->request.rejects = dataset->options.ignore_errors ? &scan->tally : NULL;
    scan->request.threads = threads;
    scan->request.temp_dir = dataset->temp_dir;
    scan->request.memory =
        tn_dataset_cursor_memory(dataset, request->projection, request->projected_count) +
        tn_columnar_allowance(arena->cx) / threads;
    scan->request.fields = &dataset->fields;
    TN_NEW(scan->request.is_seen, arena, dataset->schema.count);
    pthread_mutex_init(&scan->claims, NULL);
    tn_monitor_init(&scan->seats, arena->cx);

    tn_dataset_counters *counters = &dataset->counters;
    counters->files_read = counters->rows = counters->rejected = 0;
    counters->skips = (tn_skip_counters){0};
    if (scan->stored_size != TN_UNKNOWN_SIZE)
        counters->bytes_read = 0;
    if (dataset->cache)
        tn_scan_cache_rewind(dataset->cache);
    *made = scan;
    TN_TRY(tn_arena_defer(arena, release_scan, scan));
    return prepare_for_surveys(arena, dataset);
}

/* The arena keeps its blocks: mapping them afresh would cost more than reading a small file. */
static void leave_file(tn_scan_cursor *cursor) {
    tn_arena_reset(&cursor->file_arena);
    tn_open_file_leave(cursor->file);
    cursor->file = NULL;
    cursor->cursor = NULL;
    cursor->has_split = false;
}

static void release_cursor(void *self) {
    tn_scan_cursor *cursor = self;
    leave_file(cursor);
    tn_arena_release(&cursor->file_arena);
}

tn_status tn_scan_cursor_new(tn_arena *arena, tn_scan *scan, tn_scan_cursor **cursor) {
    TN_NEW(*cursor, arena, 1);
    (*cursor)->scan = scan;
    tn_arena_init(&(*cursor)->file_arena, arena->cx);
    return tn_arena_defer(arena, release_cursor, *cursor);
}

static tn_status open_member(tn_scan *scan, size_t member, tn_open_file **file) {
    scan->dataset->counters.files_read++;
    return tn_open_file_new(scan->dataset, member, &scan->dataset->counters.bytes_read, file);
}

static bool has_columnar_file(const tn_scan_cursor *cursor) {
    return tn_member_is_columnar(&cursor->scan->dataset->members[cursor->file->number]);
}

static tn_status open_reader_cursor(tn_scan_cursor *cursor) {
    const tn_scan *scan = cursor->scan;
    tn_reader *reader = cursor->file->reader;
    tn_arena *arena = &cursor->file_arena;
    const tn_request *request = &cursor->fitting.request;
    TN_TRY(tn_fitting_init(&cursor->fitting, arena, scan->dataset, cursor->file, &scan->request));
    TN_TRY(tn_filtering_init(&cursor->filtering, arena, &cursor->fitting, &scan->request,
                             scan->pushdown));
    if (has_columnar_file(cursor))
        return tn_columnar_cursor_open(arena, scan->dataset, cursor->file, scan->pushdown,
                                       &cursor->fitting, &cursor->cursor);
    if (scan->dataset->cache)
        return tn_scan_cache_open_cursor(scan->dataset, cursor->file, arena, request,
                                         &cursor->cursor);
    return reader->open_cursor(reader, arena, request, &cursor->cursor);
}

/* Claims a split of the file in hand. */
static tn_status claim_from_reader(tn_scan_cursor *cursor) {
    cursor->has_split = false;
    if (!cursor->file->reader)
        return TN_OK;
    if (!cursor->cursor)
        TN_TRY(open_reader_cursor(cursor));
    return cursor->cursor->claim(cursor->cursor, &cursor->has_split);
}

static tn_status claim_from_shared(tn_scan_cursor *cursor) {
    tn_scan *scan = cursor->scan;
    if (!cursor->file || cursor->file != scan->shared) {
        leave_file(cursor);
        cursor->file = scan->shared;
        cursor->file->users++;
    }
    TN_TRY(claim_from_reader(cursor));
    if (!cursor->has_split) {
        tn_open_file_leave(scan->shared);
        scan->shared = NULL;
        free_seat(scan);
    }
    return TN_OK;
}

/* One thread takes a whole file only if that is not much more than its share of the work. */
static bool is_one_split(const tn_scan *scan, const tn_dataset_member *member) {
    uint64_t size = member->listed->size;
    if (scan->seat_count == 1 || scan->stored_size == TN_UNKNOWN_SIZE)
        return false;
    if (member->is_compressed)
        return size * scan->threads <= scan->stored_size + scan->stored_size / 4;
    return size <= 2 * scan->request.split_size;
}

static tn_status decide_to_skip(tn_scan *scan, size_t member, bool *skips) {
    tn_dataset *dataset = scan->dataset;
    if ((*skips = scan->request.census && !dataset->members[member].has_unseen_fields))
        return TN_OK;
    TN_TRY(tn_filtering_skips_member(dataset, member, scan->pushdown, skips));
    if (*skips)
        scan->is_cut_short = true;
    return TN_OK;
}

static tn_status share_piece(tn_scan *scan, const tn_piece *piece) {
    tn_dataset *dataset = scan->dataset;
    bool skips;
    TN_TRY(decide_to_skip(scan, piece->file, &skips));
    if (skips)
        return TN_OK;
    TN_TRY(take_seat(scan));
    dataset->counters.files_read += !piece->start.offset;
    TN_TRY(tn_open_file_new(dataset, piece->file, &dataset->counters.bytes_read, &scan->shared));
    return tn_open_file_narrow(scan->shared, &dataset->members[piece->file], piece);
}

static tn_status claim(tn_scan_cursor *cursor, bool *found) {
    tn_scan *scan = cursor->scan;
    for (*found = true;;) {
        TN_TRY(tn_check(cursor->file_arena.cx));
        if (scan->shared) {
            TN_TRY(claim_from_shared(cursor));
            if (cursor->has_split)
                return TN_OK;
        }
        leave_file(cursor);
        const tn_dataset *dataset = scan->dataset;
        if (scan->next_member ==
            (dataset->is_narrowed ? dataset->piece_count : dataset->member_count))
            break;
        if (dataset->is_narrowed) {
            TN_TRY(share_piece(scan, &dataset->pieces[scan->next_member++]));
            continue;
        }
        cursor->member = scan->next_member++;
        const tn_dataset_member *member = &dataset->members[cursor->member];
        bool skips;
        TN_TRY(decide_to_skip(scan, cursor->member, &skips));
        if (skips)
            continue;
        TN_TRY(take_seat(scan));
        if ((cursor->has_whole_file = is_one_split(scan, member)))
            return TN_OK;
        TN_TRY(open_member(scan, cursor->member, &scan->shared));
    }
    release_cursor(cursor);
    *found = false;
    scan->is_exhausted = true;
    return TN_OK;
}

tn_status tn_scan_claim(tn_scan_cursor *cursor, uint64_t *number, bool *found) {
    tn_scan *scan = cursor->scan;
    TN_TRY(tn_lock_unless_cancelled(cursor->file_arena.cx, &scan->claims));
    tn_status status = claim(cursor, found);
    if (status == TN_OK && *found)
        *number = scan->next_split++;
    pthread_mutex_unlock(&scan->claims);
    return status;
}

static void leave_whole_file(tn_scan_cursor *cursor) {
    leave_file(cursor);
    free_seat(cursor->scan);
    cursor->has_whole_file = false;
}

static tn_status stop_if_workbook(const tn_dataset *dataset, const tn_open_file *file) {
    const bool is_workbook =
        file && file->reader && dataset->members[file->number].format->is_workbook;
    return is_workbook ? tn_xlsx_reader_stop(file->reader) : TN_OK;
}

void tn_scan_cut_short(tn_scan_cursor *cursor) {
    if (!cursor->has_whole_file && !(cursor->file && has_columnar_file(cursor)))
        return;
    cursor->scan->is_cut_short = true;
    if (stop_if_workbook(cursor->scan->dataset, cursor->file) != TN_OK)
        return;
    if (cursor->has_whole_file)
        leave_whole_file(cursor);
    else
        leave_file(cursor);
}

static tn_status next_of_whole_file(tn_scan_cursor *cursor) {
    if (!cursor->file)
        TN_TRY(open_member(cursor->scan, cursor->member, &cursor->file));
    TN_TRY(claim_from_reader(cursor));
    if (!cursor->has_split)
        leave_whole_file(cursor);
    return TN_OK;
}

size_t tn_scan_listed_number(const tn_scan_cursor *cursor) {
    return cursor->fitting.listed_number;
}

tn_status tn_scan_next(tn_scan_cursor *cursor, const tn_batch **batch) {
    for (*batch = NULL; !*batch || !(*batch)->rows;) {
        *batch = NULL;
        TN_TRY(tn_check(cursor->file_arena.cx));
        if (!cursor->has_split && cursor->has_whole_file)
            TN_TRY(next_of_whole_file(cursor));
        if (!cursor->has_split)
            return TN_OK;
        TN_TRY(cursor->cursor->next(cursor->cursor, batch));
        cursor->has_split = *batch != NULL;
        if (!*batch || !(*batch)->rows)
            continue;
        const tn_batch *read = *batch;
        if (!cursor->fitting.is_needless)
            TN_TRY(tn_fitting_apply(&cursor->fitting, batch));
        cursor->scan->dataset->counters.rows += (*batch)->rows;
        if (cursor->filtering.chain.count)
            TN_TRY(tn_filtering_apply(&cursor->filtering, &cursor->fitting, cursor->cursor, read,
                                      batch));
    }
    return TN_OK;
}

/* A field that was assumed to exist must have appeared. */
static tn_status check_trusted(const tn_dataset *dataset, size_t column) {
    if (!dataset->facts[column].is_trusted || dataset->facts[column].was_seen)
        return TN_OK;
    const char *name = dataset->schema.columns[column].name;
    tn_schema known = {.columns = dataset->schema.columns};
    while (!dataset->facts[known.count].is_trusted)
        known.count++;
    tn_shown advice = tn_dataset_advise_records(dataset, name);
    const bool is_wrapped = *advice.text;
    if (!is_wrapped && known.count)
        advice = tn_schema_suggest(&known, name);
    if (is_wrapped || (!dataset->was_left_early && !tn_dataset_pruned_count(dataset)))
        return tn_invalid(dataset->arena->cx, "no record of %s has the field %s%s%s", dataset->path,
                          tn_show(tn_bytes_of(name)).text, *advice.text ? "; " : "", advice.text);
    tn_notice(dataset->arena->cx, TN_WARNING, "no record that was read of %s has the field %s",
              dataset->path, tn_show(tn_bytes_of(name)).text);
    return TN_OK;
}

tn_status tn_dataset_conclude(tn_dataset *dataset, const tn_request *request) {
    tn_context *cx = dataset->arena->cx;
    if (cx->site.role == TN_SUBMITTER)
        TN_TRY(tn_dataset_check_listing(dataset));
    uint64_t rejected = dataset->counters.rejected;
    if (rejected)
        tn_notice(cx, TN_WARNING, "%s: skipped %s bad row%s%s", dataset->path,
                  tn_show_count(rejected).text, tn_plural(rejected),
                  request->rejects ? "" : "; --rejects FILE would list them");
    if (!dataset->has_header && !dataset->counters.rows && !tn_dataset_pruned_count(dataset) &&
        !dataset->was_left_early)
        tn_notice(cx, TN_WARNING, "%s is empty", dataset->path);
    for (size_t p = 0; dataset->counters.rows && p < request->projected_count; p++)
        if (request->projection[p].kind == TN_SCAN_COLUMN)
            TN_TRY(check_trusted(dataset, request->projection[p].column));
    return TN_OK;
}

bool tn_dataset_was_left_early(const tn_dataset *dataset) {
    const tn_dataset_counters *counters = &dataset->counters;
    return dataset->was_left_early ||
           (dataset->member_count && !counters->files_read && !counters->rows);
}

tn_status tn_scan_finish(tn_scan *scan) {
    tn_dataset *dataset = scan->dataset;
    for (size_t i = 0; i < dataset->member_count; i++)
        if (dataset->members[i].copy)
            TN_TRY(tn_dataset_check_copy(dataset, &dataset->members[i]));
    TN_TRY(stop_if_workbook(dataset, scan->shared));
    dataset->was_left_early = !scan->is_exhausted || scan->is_cut_short;
    for (size_t c = 0; c < dataset->schema.count; c++)
        dataset->facts[c].was_seen = scan->request.is_seen[c];
    tn_request request = scan->request;
    request.rejects = scan->listener;
    return dataset->is_narrowed ? TN_OK : tn_dataset_conclude(dataset, &request);
}
