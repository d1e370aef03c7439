/* A dataset's files, and what is known of it without reading them. */
#include <inttypes.h>
#include <stdio.h>

#include "base/machine.h"
#include "format/dataset/state.h"
#include "io/archive.h"
#include "io/codecs.h"
#include "io/paths.h"
#include "io/remote.h"

#define MOST_FILES ((size_t)1 << (63 - TN_LINE_BITS))
#define MEMORY_FOR_A_THREAD (8 * TN_MIB)

/* Typical of text, and of Avro's compressed blocks against the same rows as text. */
enum { TEXT_COMPRESSION = 5, BINARY_COMPRESSION = 3 };

static void close_pipes(void *self) {
    tn_dataset *dataset = self;
    for (size_t i = 0; i < dataset->listing.count; i++)
        tn_open_file_leave(dataset->members[i].pipe);
}

static tn_status check_file_count(const tn_dataset *dataset) {
    if (dataset->first_number + dataset->listing.count < MOST_FILES)
        return TN_OK;
    return tn_fail(dataset->arena->cx, "%s: the files are more than the limit of %s", dataset->path,
                   tn_show_count(MOST_FILES - 1).text);
}

tn_status tn_dataset_open(tn_arena *arena, const char *path, const tn_read_options *options,
                          tn_dataset **opened) {
    tn_dataset *dataset;
    TN_NEW(dataset, arena, 1);
    dataset->arena = arena;
    dataset->options = *options;
    dataset->description = "empty";
    dataset->path = tn_arena_copy(arena, tn_bytes_of(path));
    if (!dataset->path)
        return TN_FAILED;
    tn_names_init(&dataset->fields, arena);
    tn_dataset_allow(dataset, 0, NULL);

    const tn_listing *listing = &dataset->listing;
    TN_TRY(tn_dataset_list(dataset));
    if (listing->count && listing->files->url)
        dataset->path = listing->files->path;
    TN_TRY(check_file_count(dataset));
    TN_NEW(dataset->members, arena, listing->count);
    dataset->member_count = listing->count;
    for (size_t i = 0; i < listing->count; i++) {
        dataset->members[i].listed = &listing->files[i];
        if (!(dataset->members[i].name = tn_path_without_secrets(arena, listing->files[i].path)))
            return TN_FAILED;
        dataset->members[i].is_compressed =
            listing->files[i].archived || tn_codec_of_path(listing->files[i].path);
    }
    *opened = dataset;
    TN_TRY(tn_arena_defer(arena, close_pipes, dataset));
    TN_TRY(tn_dataset_start_profiles(dataset));
    return (options->declared ? tn_declared_add_columns : tn_dataset_find_partitions)(dataset);
}

void tn_dataset_allow(tn_dataset *dataset, size_t threads, const char *temp_dir) {
    size_t affordable = dataset->arena->cx->memory / MEMORY_FOR_A_THREAD;
    dataset->threads = tn_clamp(threads ? threads : tn_machine_cores(), 1, affordable);
    dataset->temp_dir = tn_machine_temp_dir(temp_dir);
    dataset->options.resources =
        (tn_reader_resources){dataset->threads, dataset->arena->cx->memory / 8, dataset->temp_dir};
}

void tn_dataset_ignore_errors(tn_dataset *dataset) {
    dataset->options.ignore_errors = true;
}

static bool is_standard_input(const tn_listed_file *file) {
    return strcmp(file->path, "-") == 0;
}

static bool is_same_pipe(const tn_listed_file *a, const tn_listed_file *b) {
    return a->device == b->device && a->inode == b->inode && strcmp(a->path, "/dev/null") != 0;
}

static tn_status refuse_pipe(const tn_dataset *dataset, const tn_listed_file *pipe,
                             const char *how) {
    return tn_invalid(
        dataset->arena->cx,
        "%s is named twice%s, but a pipe can be read only once; save it to a file first",
        is_standard_input(pipe) ? "standard input" : pipe->path, how);
}

/* The member that is this file, if that is a pipe; or NULL. */
static tn_dataset_member *find_pipe(const tn_dataset *dataset, const tn_listed_file *file) {
    for (size_t i = 0; file->size == TN_UNKNOWN_SIZE && i < dataset->listing.count; i++)
        if (is_same_pipe(file, dataset->members[i].listed))
            return &dataset->members[i];
    return NULL;
}

tn_status tn_dataset_check_apart(const tn_dataset *a, const tn_dataset *b) {
    for (size_t i = 0; i < a->listing.count; i++)
        if (find_pipe(b, &a->listing.files[i]))
            return refuse_pipe(a, &a->listing.files[i], "");
    return TN_OK;
}

static bool is_same_text(const char *a, const char *b) {
    return a == b || (a && b && !strcmp(a, b));
}

/* The copy holds the text that the first reader was given, so these options have been applied. */
static bool decode_alike(const tn_read_options *a, const tn_read_options *b,
                         const tn_format *format) {
    return (!b->format || tn_format_named(b->format) == format) &&
           is_same_text(a->encoding, b->encoding) && is_same_text(a->records, b->records);
}

tn_status tn_dataset_share_pipes(tn_dataset *earlier, tn_dataset *later) {
    for (tn_dataset_member *to = later->members; to < later->members + later->member_count; to++) {
        tn_dataset_member *from = to->copy ? NULL : find_pipe(earlier, to->listed);
        if (!from)
            continue;
        TN_TRY(tn_dataset_read_headers(earlier));
        if (!from->copy && !(from->pipe && tn_dataset_can_copy_pipe(from)))
            return refuse_pipe(later, to->listed, "");
        if (!decode_alike(&earlier->options, &later->options, from->format))
            return refuse_pipe(later, to->listed, " with different formats or encodings");
        if (!from->copy)
            TN_TRY(tn_dataset_copy_pipe(earlier, from));
        to->copy = from->copy;
        to->copy_checksum = from->copy_checksum;
        to->format = from->format;
        to->is_compressed = from->is_compressed;
    }
    return TN_OK;
}

const tn_read_options *tn_dataset_options(const tn_dataset *dataset) {
    return &dataset->options;
}

const char *tn_dataset_path(const tn_dataset *dataset) {
    return dataset->path;
}

const tn_dataset_counters *tn_dataset_count(const tn_dataset *dataset) {
    return &dataset->counters;
}

size_t tn_dataset_file_count(const tn_dataset *dataset) {
    return dataset->member_count;
}

const tn_listed_file *tn_dataset_file(const tn_dataset *dataset, size_t file) {
    return dataset->members[file].listed;
}

size_t tn_dataset_pruned_count(const tn_dataset *dataset) {
    return dataset->listing.count - dataset->member_count;
}

const char *tn_dataset_description(const tn_dataset *dataset) {
    return dataset->description;
}

bool tn_dataset_has_json(const tn_dataset *dataset) {
    return dataset->has_json;
}

bool tn_dataset_has_json_kinds(const tn_dataset *dataset) {
    return dataset->has_json || dataset->has_workbook;
}

bool tn_dataset_is_columnar(const tn_dataset *dataset) {
    return dataset->is_columnar;
}

size_t tn_dataset_codec_memory(const tn_dataset *dataset) {
    return dataset->window * tn_dataset_most_open(dataset, dataset->threads) +
           (dataset->is_columnar ? tn_columnar_allowance(dataset->arena->cx) : 0);
}

size_t tn_dataset_cursor_memory(const tn_dataset *dataset, const tn_scan_column *projection,
                                size_t count) {
    enum { JSON_FIELD_BYTES = 448 };
    size_t memory = dataset->has_json ? dataset->schema.count * JSON_FIELD_BYTES : 0;
    for (size_t p = 0; p < count; p++)
        if (projection[p].kind == TN_SCAN_COLUMN)
            memory += dataset->facts[projection[p].column].memory;
    return memory;
}

static bool is_binary(const tn_dataset_member *member) {
    return member->format && member->format->is_binary;
}

uint64_t tn_member_estimate(const tn_dataset_member *member) {
    const tn_archived_file *archived = member->listed->archived;
    const uint64_t size = archived ? archived->member.size : member->listed->size;
    const bool is_compressed =
        archived ? tn_codec_of_path(member->listed->path) != NULL : member->is_compressed;
    if (member->decoded_size)
        return member->decoded_size;
    return size * (is_compressed ? TEXT_COMPRESSION : is_binary(member) ? BINARY_COMPRESSION : 1);
}

static uint64_t total_size(const tn_dataset *dataset, bool decompressed) {
    uint64_t total = 0;
    for (size_t i = 0; i < dataset->member_count; i++) {
        const tn_dataset_member *member = &dataset->members[i];
        if (member->listed->size == TN_UNKNOWN_SIZE)
            return TN_UNKNOWN_SIZE;
        /* A scan learns a member's codec and format, so only an estimate may look at them. */
        total =
            tn_size_sum(total, decompressed ? tn_member_estimate(member) : member->listed->size);
    }
    return total;
}

uint64_t tn_dataset_stored_size(const tn_dataset *dataset) {
    return total_size(dataset, false);
}

uint64_t tn_dataset_estimate(const tn_dataset *dataset) {
    return total_size(dataset, true);
}

bool tn_dataset_is_repeatable(const tn_dataset *dataset) {
    for (size_t i = 0; i < dataset->listing.count; i++) {
        const tn_listed_file *file = &dataset->listing.files[i];
        if (file->size == TN_UNKNOWN_SIZE || is_standard_input(file) ||
            tn_path_names_descriptor(file->path))
            return false;
    }
    return true;
}

bool tn_dataset_is_plain_file(const tn_dataset *dataset) {
    return dataset->listing.is_single && dataset->member_count == 1 &&
           dataset->members->listed->size != TN_UNKNOWN_SIZE && !dataset->members->is_compressed;
}

tn_status tn_dataset_follow(tn_dataset *dataset, const tn_dataset *earlier) {
    dataset->earlier = earlier;
    dataset->first_number = earlier->first_number + earlier->listing.count;
    return check_file_count(dataset);
}

static const tn_dataset_member *member_at(const tn_dataset *dataset, int64_t origin) {
    size_t number = (size_t)(origin >> TN_LINE_BITS);
    while (number < dataset->first_number)
        dataset = dataset->earlier;
    return &dataset->members[number - dataset->first_number];
}

const char *tn_dataset_origin_path(const tn_dataset *dataset, int64_t origin) {
    return member_at(dataset, origin)->name;
}

uint64_t tn_dataset_origin_line(int64_t origin) {
    return (uint64_t)origin & (((uint64_t)1 << TN_LINE_BITS) - 1);
}

tn_shown tn_dataset_show_origin(const tn_dataset *dataset, int64_t origin) {
    enum { MOST_PATH = 150 };
    const tn_dataset_member *member = member_at(dataset, origin);
    const char *path = is_standard_input(member->listed) ? "standard input" : member->name;
    size_t cut = strlen(path) - tn_min(strlen(path), MOST_PATH);
    const bool is_workbook = member->format && member->format->is_workbook;
    const char *sheet = is_workbook ? dataset->options.sheet : NULL;
    tn_shown shown;
    snprintf(shown.text, sizeof shown.text, "%s%.*s%s%.64s, %s %" PRIu64, cut ? "..." : "",
             MOST_PATH, path + cut, sheet ? ", sheet " : "",
             sheet ? tn_show(tn_bytes_of(sheet)).text : "",
             is_workbook         ? "row"
             : is_binary(member) ? "record"
                                 : "line",
             tn_dataset_origin_line(origin));
    return shown;
}
