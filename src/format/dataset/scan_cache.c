/* The first scan to read a file also cuts the columns that the others want, and keeps each batch as
 * a page: for each column, a 16-bit header for each cell and then the cells' bytes. A later scan
 * touches only its own columns. The cache never spills. When it runs out of room, or meets a value
 * that it cannot hold, the file is simply read again. */
#include "format/dataset/scan_cache.h"

#include "base/meter.h"

enum { KIND_BITS = 5, LONGEST_CELL = UINT16_MAX >> KIND_BITS };

/* In units of one field of a plain CSV file: the cost of keeping a cell, and of parsing a field of
 * JSON or of a compressed file. */
enum { COST_TO_KEEP = 5, COST_OF_SLOW_FIELD = 6 };

#define LARGEST_SLAB (8 * TN_MIB)

typedef struct page {
    struct page *next; /* in the same split */
    size_t rows;
    uint64_t first_line;
    uint32_t *lines;     /* from the first; NULL if they are consecutive */
    uint16_t *columns[]; /* the headers, which the bytes follow */
} page;

typedef struct split {
    struct split *next;
    page *pages;
} split;

typedef struct {
    split *splits, **end;
    const split *unclaimed;  /* by the scan under way */
    bool *is_kept, *is_seen; /* for each of the cache's columns */
    size_t batch_rows;
    bool is_being_filled; /* by the scan under way */
    bool is_exhausted;
    _Atomic size_t open_splits;
    _Atomic bool is_abandoned;
} cached_file;

struct tn_scan_cache {
    const char **names; /* of its columns */
    size_t count;
    cached_file *files; /* by their number in the listing */
    size_t file_count;

    pthread_mutex_t lock; /* guards the rest */
    tn_arena *arena;
    size_t room;
    char *next, *end;
    size_t slab_size;
};

/* Padded. Gives NULL, with no failure recorded, if there is no room. */
static void *allocate(tn_scan_cache *cache, size_t size) {
    size = tn_round_up(size + TN_SLACK, 8);
    pthread_mutex_lock(&cache->lock);
    if (size > (size_t)(cache->end - cache->next) && size <= cache->room) {
        cache->slab_size = tn_clamp(2 * cache->slab_size, 64 * TN_KIB, LARGEST_SLAB);
        const size_t slab = tn_min(tn_max(cache->slab_size, size), cache->room);
        cache->room -= slab;
        cache->next = tn_arena_alloc(cache->arena, slab);
        cache->end = cache->next ? cache->next + slab : NULL;
    }
    void *memory = size <= (size_t)(cache->end - cache->next) ? cache->next : NULL;
    cache->next += memory ? size : 0;
    pthread_mutex_unlock(&cache->lock);
    return memory;
}

static bool is_whole(const cached_file *file) {
    return file->is_exhausted && !file->open_splits && !file->is_abandoned;
}

void tn_scan_cache_rewind(tn_scan_cache *cache) {
    for (cached_file *file = cache->files; file < cache->files + cache->file_count; file++) {
        if (file->is_being_filled && !is_whole(file))
            file->is_abandoned = true;
        file->is_being_filled = false;
        file->unclaimed = file->splits;
    }
}

typedef struct {
    tn_cursor base;
    tn_scan_cache *cache;
    cached_file *file;
    const tn_request *request;
    tn_batch batch;

    tn_cursor *reader;  /* while it fills the cache: */
    tn_request wider;   /* with more projected columns, of which the last is the origin */
    size_t *projection; /* for each of the cache's columns, or TN_NO_COLUMN */
    page **end;         /* of the split in hand */

    size_t *columns; /* while it replays: the cache's, for each projected column */
    const page *page;
} cache_cursor;

/* ---- Filling ---- */

/* NULL if the cells cannot be kept. */
static uint16_t *keep_cells(tn_scan_cache *cache, const tn_vector *column, size_t rows) {
    if (column->encoding != TN_VARIANT)
        return NULL;
    static const char nothing[TN_SLACK];
    const tn_value *cells = column->cells;
    size_t bytes = 0;
    uint64_t is_odd = 0;
    for (size_t i = 0; i < rows; i++) {
        bytes += cells[i].size;
        is_odd |= cells[i].size / (LONGEST_CELL + 1) | cells[i].scale |
                  ((uint16_t)(cells[i].kind - 1) < TN_TEXT - 1);
    }
    uint16_t *headers = is_odd ? NULL : allocate(cache, rows * sizeof *headers + bytes);
    if (!headers)
        return NULL;
    char *out = (char *)(headers + rows);
    for (size_t i = 0; i < rows; i++) {
        const tn_value cell = cells[i];
        headers[i] = (uint16_t)(cell.size << KIND_BITS | cell.kind);
        out = tn_copy_padded(out, cell.data ? cell.data : nothing, cell.size);
    }
    return headers;
}

static bool keep_lines(const cache_cursor *c, const tn_value *origins, page *to) {
    const int64_t first = origins[0].integer;
    to->first_line = (uint64_t)(first - c->request->origin);
    bool are_consecutive = true;
    for (size_t i = 0; i < to->rows; i++)
        are_consecutive &= origins[i].integer - first == (int64_t)i;
    if (are_consecutive)
        return true;
    to->lines = allocate(c->cache, to->rows * sizeof *to->lines);
    for (size_t i = 0; to->lines && i < to->rows; i++)
        to->lines[i] = (uint32_t)(origins[i].integer - first);
    return to->lines;
}

static bool keep_batch(cache_cursor *c, const tn_batch *batch) {
    tn_scan_cache *cache = c->cache;
    page *kept = allocate(cache, sizeof *kept + cache->count * sizeof *kept->columns);
    if (!kept)
        return false;
    *kept = (page){.rows = batch->rows};
    for (size_t i = 0; i < cache->count; i++)
        if (c->projection[i] != TN_NO_COLUMN &&
            !(kept->columns[i] = keep_cells(cache, &batch->columns[c->projection[i]], batch->rows)))
            return false;
    *c->end = kept;
    c->end = &kept->next;
    return keep_lines(c, batch->columns[batch->width - 1].cells, kept);
}

static tn_status claim_to_fill(tn_cursor *base, bool *found) {
    cache_cursor *c = TN_OWNER(base, cache_cursor, base);
    cached_file *file = c->file;
    TN_TRY(c->reader->claim(c->reader, found));
    file->is_exhausted |= !*found;
    if (!*found)
        return TN_OK;
    file->open_splits++;
    split *added = allocate(c->cache, sizeof *added);
    if (!added) {
        file->is_abandoned = true;
        return tn_check(c->cache->arena->cx);
    }
    *added = (split){0};
    *file->end = added;
    file->end = &added->next;
    c->end = &added->pages;
    return TN_OK;
}

static void note_seen_fields(const cache_cursor *c) {
    pthread_mutex_lock(&c->cache->lock);
    for (size_t i = 0; i < c->cache->count; i++)
        if (c->projection[i] != TN_NO_COLUMN)
            c->file->is_seen[i] |= c->wider.is_seen[c->wider.projection[c->projection[i]].column];
    pthread_mutex_unlock(&c->cache->lock);
}

static tn_status next_to_fill(tn_cursor *base, const tn_batch **batch) {
    cache_cursor *c = TN_OWNER(base, cache_cursor, base);
    TN_TRY(c->reader->next(c->reader, batch));
    if (!*batch) {
        note_seen_fields(c);
        c->file->open_splits--;
        return TN_OK;
    }
    if ((*batch)->rows && !c->file->is_abandoned && !keep_batch(c, *batch))
        c->file->is_abandoned = true;
    c->batch = **batch;
    c->batch.width = c->request->projected_count;
    *batch = &c->batch;
    return tn_check(c->cache->arena->cx);
}

/* The columns that a request projects. */
static const tn_schema *schema_for(const tn_dataset *dataset, const tn_reader *reader) {
    return reader->sample ? &dataset->schema : &reader->schema;
}

static tn_status open_to_fill(cache_cursor *c, tn_reader *reader, const tn_schema *schema,
                              tn_arena *arena) {
    tn_scan_column *projection;
    tn_request *wider = &c->wider;
    *wider = *c->request;
    TN_NEW(projection, arena, wider->projected_count + c->cache->count + 1);
    TN_NEW(c->projection, arena, c->cache->count);
    for (size_t p = 0; p < wider->projected_count; p++)
        projection[p] = wider->projection[p];
    wider->projection = projection;
    for (size_t i = 0; i < c->cache->count; i++) {
        const size_t column = tn_schema_find(schema, c->cache->names[i]);
        c->projection[i] = tn_request_find_column(wider, column);
        if (column != TN_NO_COLUMN && c->projection[i] == TN_NO_COLUMN)
            projection[c->projection[i] = wider->projected_count++] =
                (tn_scan_column){TN_SCAN_COLUMN, column, 1, NULL};
        c->file->is_kept[i] = column != TN_NO_COLUMN;
    }
    projection[wider->projected_count++] = (tn_scan_column){.kind = TN_SCAN_ORIGIN};
    c->file->is_being_filled = true;
    c->file->batch_rows = wider->batch_rows;
    c->base = (tn_cursor){.claim = claim_to_fill, .next = next_to_fill};
    return reader->open_cursor(reader, arena, wider, &c->reader);
}

/* ---- Replaying ---- */

static tn_status claim_to_replay(tn_cursor *base, bool *found) {
    cache_cursor *c = TN_OWNER(base, cache_cursor, base);
    const split *next = c->file->unclaimed;
    if ((*found = next)) {
        c->page = next->pages;
        c->file->unclaimed = next->next;
    }
    return TN_OK;
}

static void replay_cells(const uint16_t *headers, size_t rows, tn_value *cells) {
    const char *data = (const char *)(headers + rows);
    for (size_t i = 0; i < rows; i++) {
        const size_t size = headers[i] >> KIND_BITS;
        cells[i] = tn_value_of_bytes(headers[i] % (1 << KIND_BITS), (tn_bytes){data, size});
        data += size;
    }
}

static tn_status next_to_replay(tn_cursor *base, const tn_batch **batch) {
    cache_cursor *c = TN_OWNER(base, cache_cursor, base);
    const page *from = c->page;
    *batch = from ? &c->batch : NULL;
    if (!from)
        return TN_OK;
    const int64_t first = c->request->origin + (int64_t)from->first_line;
    for (size_t p = 0; p < c->batch.width; p++) {
        tn_value *cells = c->batch.columns[p].cells;
        if (c->columns[p] != TN_NO_COLUMN)
            replay_cells(from->columns[c->columns[p]], from->rows, cells);
        else
            for (size_t i = 0; i < from->rows; i++)
                cells[i] = tn_value_of_integer(first + (int64_t)(from->lines ? from->lines[i] : i));
    }
    c->batch.rows = from->rows;
    c->page = from->next;
    return TN_OK;
}

static size_t find_name(const tn_scan_cache *cache, const char *name) {
    for (size_t i = 0; i < cache->count; i++)
        if (!strcmp(cache->names[i], name))
            return i;
    return TN_NO_COLUMN;
}

static tn_status open_to_replay(cache_cursor *c, const tn_schema *schema, tn_arena *arena,
                                bool *can) {
    const tn_request *request = c->request;
    TN_NEW(c->columns, arena, request->projected_count);
    *can = request->batch_rows >= c->file->batch_rows;
    for (size_t p = 0; *can && p < request->projected_count; p++) {
        const tn_scan_column *projected = &request->projection[p];
        c->columns[p] = TN_NO_COLUMN;
        if (projected->kind == TN_SCAN_ORIGIN)
            continue;
        const size_t column = find_name(c->cache, schema->columns[projected->column].name);
        *can = column != TN_NO_COLUMN && c->file->is_kept[column];
        c->columns[p] = column;
        if (*can && c->file->is_seen[column])
            request->is_seen[projected->column] = true;
    }
    c->base = (tn_cursor){.claim = claim_to_replay, .next = next_to_replay};
    return *can ? tn_batch_init(&c->batch, arena, request->projected_count, request->batch_rows)
                : TN_OK;
}

tn_status tn_scan_cache_open_cursor(const tn_dataset *dataset, const tn_open_file *file,
                                    tn_arena *arena, const tn_request *request,
                                    tn_cursor **cursor) {
    tn_reader *reader = file->reader;
    const size_t number = (size_t)(dataset->members[file->number].listed - dataset->listing.files);
    cache_cursor *c;
    TN_NEW(c, arena, 1);
    *c = (cache_cursor){
        .cache = dataset->cache, .file = &dataset->cache->files[number], .request = request};
    *cursor = &c->base;
    bool can_replay = false;
    if (is_whole(c->file) && !c->file->is_being_filled)
        TN_TRY(open_to_replay(c, schema_for(dataset, reader), arena, &can_replay));
    else if (!c->file->is_abandoned)
        return open_to_fill(c, reader, schema_for(dataset, reader), arena);
    if (can_replay)
        tn_meter_note("shared an earlier scan's pass");
    return can_replay ? TN_OK : reader->open_cursor(reader, arena, request, cursor);
}

/* ---- Planning ---- */

static bool can_share(const tn_planned_scan *scan) {
    const tn_dataset *dataset = scan->dataset;
    bool can = !dataset->cache && !dataset->options.declared && !dataset->is_columnar &&
               !dataset->options.ignore_errors && !dataset->is_narrowed && dataset->member_count &&
               dataset->members->format && !dataset->members->format->is_binary &&
               tn_dataset_is_repeatable(dataset);
    for (size_t p = 0; p < scan->projected_count; p++)
        can &= scan->projection[p].kind != TN_SCAN_SPAN;
    return can;
}

bool tn_datasets_read_alike(const tn_dataset *a, const tn_dataset *b) {
    tn_read_options options[] = {a->options, b->options};
    options[0].address = options[1].address;
    const void *first = options, *second = options + 1;
    bool do_so = !memcmp(first, second, sizeof *options) && a->listing.count == b->listing.count;
    for (size_t i = 0; do_so && i < a->listing.count; i++)
        do_so = !strcmp(a->listing.files[i].path, b->listing.files[i].path);
    return do_so;
}

static tn_status add_names(tn_scan_cache *cache, const tn_planned_scan *scan) {
    for (const tn_scan_column *projected = scan->projection;
         projected < scan->projection + scan->projected_count; projected++) {
        if (projected->kind != TN_SCAN_COLUMN)
            continue;
        const char *name = scan->dataset->schema.columns[projected->column].name;
        if (find_name(cache, name) == TN_NO_COLUMN)
            TN_APPEND(cache->arena, cache->names, cache->count, name);
    }
    return TN_OK;
}

/* The room that the cache would need, or 0 if it would not pay. */
static uint64_t room_needed(const tn_scan_cache *cache, const tn_dataset *dataset, size_t scans) {
    const size_t fields = tn_max(dataset->schema.count, 1);
    const bool is_slow = tn_dataset_has_json_kinds(dataset) || dataset->members->is_compressed;
    if ((scans - 1) * fields * (is_slow ? COST_OF_SLOW_FIELD : 1) <
        COST_TO_KEEP * (cache->count + 1))
        return 0;
    return tn_dataset_estimate(dataset) / fields * (cache->count + 1) * 3 / 2;
}

static void detach(void *dataset) {
    ((tn_dataset *)dataset)->cache = NULL;
}

static tn_status add_files(tn_scan_cache *cache, size_t count) {
    TN_NEW(cache->files, cache->arena, cache->file_count = count);
    for (cached_file *file = cache->files; file < cache->files + count; file++) {
        file->end = &file->splits;
        TN_NEW(file->is_kept, cache->arena, cache->count);
        TN_NEW(file->is_seen, cache->arena, cache->count);
    }
    return TN_OK;
}

/* Shares the first scan with those like it. */
static tn_status share(tn_arena *arena, const tn_planned_scan *scans, size_t count, size_t *room) {
    const tn_dataset *first = scans->dataset;
    tn_scan_cache *cache;
    tn_dataset **sharers = NULL;
    size_t sharer_count = 0;
    TN_NEW(cache, arena, 1);
    *cache = (tn_scan_cache){.lock = PTHREAD_MUTEX_INITIALIZER, .arena = arena};
    for (const tn_planned_scan *scan = scans; scan < scans + count; scan++) {
        if (!can_share(scan) || !tn_datasets_read_alike(first, scan->dataset))
            continue;
        TN_APPEND(arena, sharers, sharer_count, scan->dataset);
        TN_TRY(add_names(cache, scan));
    }
    const uint64_t needed = room_needed(cache, first, sharer_count);
    if (!needed || needed > *room)
        return TN_OK;
    cache->room = tn_min(2 * needed + TN_MIB, *room);
    *room -= cache->room;
    TN_TRY(add_files(cache, first->listing.count));
    for (size_t i = 0; i < sharer_count; i++) {
        sharers[i]->cache = cache;
        TN_TRY(tn_arena_defer(arena, detach, sharers[i]));
    }
    return (cache->arena = tn_arena_child(arena)) ? TN_OK : TN_FAILED;
}

tn_status tn_dataset_share_scans(tn_arena *arena, const tn_planned_scan *scans, size_t count,
                                 uint64_t least_bytes, size_t *room) {
    for (size_t i = 0; i + 1 < count; i++)
        if (can_share(&scans[i]) && tn_dataset_estimate(scans[i].dataset) >= least_bytes)
            TN_TRY(share(arena, scans + i, count - i, room));
    return TN_OK;
}
