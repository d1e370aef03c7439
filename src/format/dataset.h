/* An input as the user names it: a file, pipe, folder or glob, seen as one table. */
#pragma once

#include "format/reader.h"
#include "format/scan_filter.h"
#include "io/listing.h"

typedef struct tn_dataset tn_dataset;

/* Of the latest scan. Safe to read from any thread at any time. */
typedef struct tn_dataset_counters {
    _Atomic uint64_t files_read, rows, rejected;
    _Atomic uint64_t bytes_read; /* as stored, like tn_dataset_stored_size */
    tn_skip_counters skips;
} tn_dataset_counters;

/* Lists the files, and opens none yet. It lives as long as `arena`; the options are copied. */
TN_MUST_USE tn_status tn_dataset_open(tn_arena *arena, const char *path,
                                      const tn_read_options *options, tn_dataset **dataset);

/* What tn_dataset_learn_columns may use: 0 and NULL mean all cores and $TMPDIR. */
void tn_dataset_allow(tn_dataset *dataset, size_t threads, const char *temp_dir);

/* Turns on the option `ignore_errors` for later scans. */
void tn_dataset_ignore_errors(tn_dataset *dataset);

/* Refuses two datasets that name the same pipe, since each would get only some of its rows. */
TN_MUST_USE tn_status tn_dataset_check_apart(const tn_dataset *a, const tn_dataset *b);

/* An alternative to tn_dataset_check_apart: copies each shared pipe to a temporary file, which both
 * then read. Call it right after `later` is opened. */
TN_MUST_USE tn_status tn_dataset_share_pipes(tn_dataset *earlier, tn_dataset *later);

/* The columns that `col=value` folders add. They are known before any file is opened, and are in
 * the dataset's schema too, under other numbers. */
const tn_schema *tn_dataset_partitions(const tn_dataset *dataset);

/* Drops the files whose partition values cannot match. If this comes before any call that looks for
 * a column, they are opened only for a column that no other has. A file may lack a partition, so
 * rows must still be filtered. */
TN_MUST_USE tn_status tn_dataset_prune(tn_dataset *dataset, const tn_predicate *predicate);

/* Reads the header of every file, and the first records of JSON. tn_dataset_learn_columns and
 * tn_dataset_find call this first. */
TN_MUST_USE tn_status tn_dataset_read_headers(tn_dataset *dataset);

/* Whether tn_dataset_find might give a column that the schema lacks: there may be JSON fields that
 * have not been seen, or pruned files with other columns, or no file has a header. */
bool tn_dataset_is_open_ended(const tn_dataset *dataset);

/* Makes the schema hold every column. For JSON this costs a pass over the data. A declared
 * table has them all already, and its headers stay unread. */
TN_MUST_USE tn_status tn_dataset_learn_columns(tn_dataset *dataset);

/* Finds a column, or gives TN_NO_COLUMN, reading as little as it can. A JSON field is assumed to
 * exist, and is an error after the scan if it never appeared. Pruned files are the last resort. */
TN_MUST_USE tn_status tn_dataset_find(tn_dataset *dataset, const char *name, size_t *column);

/* For an error about a column that was not found. If it is a field of a JSON array that the first
 * record wraps, both say how to read that array. Otherwise the first gives an empty text, and the
 * second what tn_schema_suggest does. */
tn_shown tn_dataset_advise_records(const tn_dataset *dataset, const char *name);
tn_shown tn_dataset_suggest(const tn_dataset *dataset, const char *name);

/* The columns known so far. Their numbers never change. */
const tn_schema *tn_dataset_schema(const tn_dataset *dataset);

const tn_read_options *tn_dataset_options(const tn_dataset *dataset);
const char *tn_dataset_path(const tn_dataset *dataset);
const tn_dataset_counters *tn_dataset_count(const tn_dataset *dataset);

/* After a run: whether the scan stopped before the last row, as under LIMIT. */
bool tn_dataset_was_left_early(const tn_dataset *dataset);

/* The files that will be read, in order, and how many others were pruned. */
size_t tn_dataset_file_count(const tn_dataset *dataset);
const tn_listed_file *tn_dataset_file(const tn_dataset *dataset, size_t file);
size_t tn_dataset_pruned_count(const tn_dataset *dataset);

/* Once the headers are read: the first file's format, dialect and codec, in a line. */
const char *tn_dataset_description(const tn_dataset *dataset);

/* Once the headers are read: whether a TN_TEXT column may hold the JSON kinds. */
bool tn_dataset_has_json(const tn_dataset *dataset);

/* Whether a TN_TEXT column may hold TN_JSON_NUMBER and its like, as a workbook's may too. */
bool tn_dataset_has_json_kinds(const tn_dataset *dataset);

/* Once the headers are read: the memory that a scan's decompressors may hold at one time. */
size_t tn_dataset_codec_memory(const tn_dataset *dataset);

/* What each thread of a scan holds for these columns, and for JSON fields that are not wanted. */
size_t tn_dataset_cursor_memory(const tn_dataset *dataset, const tn_scan_column *projection,
                                size_t count);

/* Once the headers are read: whether any file is of a columnar format. */
bool tn_dataset_is_columnar(const tn_dataset *dataset);

/* The bytes on disk, or TN_UNKNOWN_SIZE for a pipe. Safe from any thread during a scan. */
uint64_t tn_dataset_stored_size(const tn_dataset *dataset);

/* A guess at the bytes once decompressed, or TN_UNKNOWN_SIZE. */
uint64_t tn_dataset_estimate(const tn_dataset *dataset);

/* Whether this is one regular file that is not compressed. */
bool tn_dataset_is_plain_file(const tn_dataset *dataset);

/* Whether `column` may be projected within a span that has this separator. */
bool tn_dataset_offers_span(const tn_dataset *dataset, size_t column, char separator);

/* Call before any scan. The dataset's origins then differ from those of `earlier`, and of any that
 * it follows in turn, and the calls below accept theirs too. */
TN_MUST_USE tn_status tn_dataset_follow(tn_dataset *dataset, const tn_dataset *earlier);

/* "FILE, line N", for a value of a TN_SCAN_ORIGIN column. */
tn_shown tn_dataset_show_origin(const tn_dataset *dataset, int64_t origin);

/* The path and the line, or record number, behind such a value. */
const char *tn_dataset_origin_path(const tn_dataset *dataset, int64_t origin);
uint64_t tn_dataset_origin_line(int64_t origin);

/* Refuses a projected column that some file seems to have under another name. Every scan calls this
 * first. A cluster's tasks have not seen the headers, so there the submitter calls this. */
TN_MUST_USE tn_status tn_dataset_check_projection(const tn_dataset *dataset,
                                                  const tn_scan_column *projection, size_t count);

/* Predicate pushdown: a scan may skip the rows that fail these tests, but need not. */
typedef struct tn_pushdown {
    tn_predicate predicate; /* an AND */
    const tn_scan_filter **filters;
    size_t filter_count;
    const char *summary; /* lines for --explain, or NULL */
} tn_pushdown;

/* Frees the first rows, which planning may have kept. */
void tn_dataset_drop_sample(tn_dataset *dataset);

/* Whether it can be opened and read again from its start. */
bool tn_dataset_is_repeatable(const tn_dataset *dataset);

typedef struct tn_planned_scan {
    tn_dataset *dataset;
    const tn_scan_column *projection;
    size_t projected_count;
} tn_planned_scan;

/* Lets those of a plan's scans that read the same text files share one pass, where that is cheaper:
 * the first to run keeps the union of their columns in memory for the others. Inputs under
 * `least_bytes` are left alone. It subtracts from `*room` the memory that this may take, which
 * lasts as long as `arena`. */
TN_MUST_USE tn_status tn_dataset_share_scans(tn_arena *arena, const tn_planned_scan *scans,
                                             size_t count, uint64_t least_bytes, size_t *room);

/* One pass over a dataset, shared by the threads that read it. */
typedef struct tn_scan tn_scan;
typedef struct tn_scan_cursor tn_scan_cursor;

/* The projection uses the dataset's column numbers. The request's `origin` is set for each file,
 * and its `rejects`, which may be NULL, receives only the rows that `ignore_errors` skips. A
 * dataset may be scanned again unless it is a pipe. `pushdown` may be NULL. */
TN_MUST_USE tn_status tn_scan_new(tn_arena *arena, tn_dataset *dataset, const tn_request *request,
                                  const tn_pushdown *pushdown, size_t threads, tn_scan **scan);

/* Call after a whole pass, for the warnings and errors that only its end can show. */
TN_MUST_USE tn_status tn_scan_finish(tn_scan *scan);

/* One for each thread. It lives as long as `arena`. */
TN_MUST_USE tn_status tn_scan_cursor_new(tn_arena *arena, tn_scan *scan, tn_scan_cursor **cursor);

/* Takes the next split. Splits are numbered from 0 in input order, with no gaps. Each must be
 * walked to its end, unless the run has failed. */
TN_MUST_USE tn_status tn_scan_claim(tn_scan_cursor *cursor, uint64_t *number, bool *found);

/* Says that the split's other rows are not wanted. If it is a whole file or a row group, which may
 * be of any size, it ends here. */
void tn_scan_cut_short(tn_scan_cursor *cursor);

/* The split's next rows, valid until the next call. NULL when there are no more. With a pushdown,
 * they may have a selection. */
TN_MUST_USE tn_status tn_scan_next(tn_scan_cursor *cursor, const tn_batch **batch);
