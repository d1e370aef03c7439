/* What the parts of a dataset share.
 *
 * A dataset learns in steps, each only when asked: its files (dataset.c), its partitions
 * (partitions.c), every header (headers.c, columns.c), and for JSON every field (learn.c). No
 * regular file stays open in between, so any number of them fits in a few descriptors. A scan
 * (scan.c) opens each again, and fits its batches to the dataset's columns (fitting.c). */
#pragma once

#include "base/os.h"
#include "format/formats.h"
#include "format/pieces.h"
#include "format/storage.h"

/* An origin is a file's number above these bits, and a line within them. */
enum { TN_LINE_BITS = 40 };

typedef struct tn_open_file {
    tn_arena arena; /* holds all but this struct */
    size_t number;
    tn_source *source;
    tn_reader *reader;               /* NULL if the file is empty */
    uint64_t range_start, range_end; /* as in tn_request */
    _Atomic size_t users;
} tn_open_file;

typedef struct tn_dataset_member {
    const tn_listed_file *listed;
    const char *name;        /* its path, with no secrets */
    const tn_format *format; /* NULL until its header is read */
    bool is_compressed;
    uint64_t decoded_size;  /* of a columnar file, by its footer */
    bool has_unseen_fields; /* perhaps: its records name their own, and not all were sampled */
    tn_open_file *pipe;     /* a pipe stays open from its header to its scan */
    tn_file *copy;          /* or its text is here, if it must be read twice */
    uint64_t copy_checksum;
    tn_file *head;      /* the start of a pipe's text, for a sample; it lasts while `pipe` does */
    uint64_t head_from; /* its position in the pipe's source */
    bool is_head_whole;
    tn_file_version version;            /* as it was first opened */
    const struct tn_column_set *layout; /* NULL if it has no columns, or they need no check */
    size_t first_column;
} tn_dataset_member;

/* What a dataset knows of a column besides its name and type. */
typedef struct tn_column_facts {
    tn_bytes field;   /* its name as the files write it */
    size_t partition; /* or TN_NO_COLUMN */
    size_t relative;  /* its parent in the forest of layouts.c */
    size_t memory;    /* the most that a columnar file needs to read it */
    bool is_declared; /* by `types` */
    bool is_trusted;  /* it was asked for, and has not been seen */
    bool was_seen;    /* by a scan, after all */
} tn_column_facts;

typedef struct tn_scan_cache tn_scan_cache;

struct tn_dataset {
    tn_arena *arena;
    const char *path;
    tn_read_options options;
    size_t threads;
    const char *temp_dir;

    tn_listing listing;
    tn_dataset_member *members; /* those that were pruned come last */
    size_t member_count;        /* without those */
    tn_schema partitions;
    const tn_dataset *earlier;
    size_t first_number; /* of its files, in an origin */

    bool has_read_headers;
    bool has_header;        /* some file is not empty */
    bool has_unseen_fields; /* perhaps */
    bool has_json, has_workbook, is_columnar;
    tn_wrapped *wrapped;           /* of the first JSON file, */
    const tn_listed_file *wrapper; /* which is this one */
    size_t unread_count; /* the last members, which were pruned before the headers were read */
    tn_schema schema;
    tn_column_facts *facts;
    tn_names fields; /* each column's name as the files write it */
    struct tn_column_set *layouts;
    const char *description;
    size_t window; /* the most memory that one file's codec or footer took */

    /* Spans are offered among the first columns, which every file has in the same order. */
    size_t span_columns;
    char span_separator;

    tn_profile_source source, partition_source;
    bool owns_profiler;
    bool is_twin;                    /* see profiles.c */
    const tn_dataset *at_scan_start; /* a twin, during a scan, which changes the members */
    struct tn_dataset_sample *sample;
    tn_arena *sample_arena;

    bool is_narrowed; /* to these: */
    const tn_piece *pieces;
    size_t piece_count;

    tn_scan_cache *cache; /* may be NULL */
    tn_dataset_counters counters;
    bool was_left_early; /* by the latest scan */
};

static inline bool tn_member_is_columnar(const tn_dataset_member *member) {
    return member->format && member->format->is_columnar;
}

/* What the cursors of columnar files may hold in all, besides the least that they need. */
static inline size_t tn_columnar_allowance(const tn_context *cx) {
    return cx->memory / 16;
}

/* dataset.c */

/* A member's part of tn_dataset_estimate. REQUIRES: it is not a pipe. */
uint64_t tn_member_estimate(const tn_dataset_member *member);

/* declared.c, for a dataset whose options have `declared`. A listed file's `partitions_at` is then
 * the number of its partition. */

TN_MUST_USE tn_status tn_declared_list(const tn_dataset *dataset, tn_arena *arena,
                                       tn_listing *listing);
TN_MUST_USE tn_status tn_declared_add_columns(tn_dataset *dataset);
TN_MUST_USE tn_status tn_declared_partition_values(const tn_dataset *dataset, size_t number,
                                                   tn_arena *arena, tn_value *values);
const tn_storage *tn_declared_storage(const tn_dataset *dataset, const tn_dataset_member *member);
TN_MUST_USE tn_status tn_declared_detect_format(const tn_dataset *dataset,
                                                tn_dataset_member *member, tn_source *source);

/* In the reader's schema, a column that the table lacks has a name that matches none. */
TN_MUST_USE tn_status tn_declared_open_reader(const tn_dataset *dataset, tn_open_file *file);

/* file.c */

/* Opens a member and reads its header, or takes over its pipe. The file has one user. */
TN_MUST_USE tn_status tn_open_file_new(tn_dataset *dataset, size_t number,
                                       _Atomic uint64_t *progress, tn_open_file **file);

/* Drops a user, and closes the file with the last. Accepts NULL. */
void tn_open_file_leave(tn_open_file *file);

/* Moves the text of a member's pipe to its `copy`. That needs a head which holds all that the
 * pipe's reader has consumed. */
bool tn_dataset_can_copy_pipe(const tn_dataset_member *member);
TN_MUST_USE tn_status tn_dataset_copy_pipe(tn_dataset *dataset, tn_dataset_member *member);

/* profiles.c */

TN_MUST_USE tn_status tn_dataset_start_profiles(tn_dataset *dataset);

/* Gives a column, whose name lasts as long as the dataset, its profile. */
TN_MUST_USE tn_status tn_dataset_profile_column(tn_dataset *dataset, tn_profile_source *source,
                                                size_t number, tn_column *column);

TN_MUST_USE tn_status tn_dataset_twin(const tn_dataset *dataset, tn_arena *arena,
                                      tn_dataset **twin);

/* learn.c */

/* Takes a batch from a file of the listing, on any thread. Gives false when it wants no more. */
typedef bool tn_batch_visitor(void *state, size_t file, const tn_batch *batch);

/* Scans the dataset on as many of its threads as memory allows. `visit` may be NULL. */
TN_MUST_USE tn_status tn_dataset_walk(tn_dataset *dataset, tn_arena *arena,
                                      const tn_request *request, tn_batch_visitor *visit,
                                      void *state);

/* pieces.c */

/* Makes a file that has just been opened give only one piece. */
TN_MUST_USE tn_status tn_open_file_narrow(tn_open_file *file, const tn_dataset_member *member,
                                          const tn_piece *piece);

/* memo.c */

TN_MUST_USE tn_status tn_dataset_list(tn_dataset *dataset);

/* On a cluster, where tasks cannot tell: fails if a file is not as it was listed. */
TN_MUST_USE tn_status tn_dataset_check_listing(const tn_dataset *dataset);

/* Opens members, from `first` on, to learn of their formats and columns. */
typedef tn_status tn_lesson(tn_dataset *dataset, size_t first);

/* Takes a lesson that concerns `count` members, or its outcome from the journal. */
TN_MUST_USE tn_status tn_dataset_learn(tn_dataset *dataset, tn_lesson *lesson, size_t first,
                                       size_t count);

/* Fails unless that copy still holds what was written. */
TN_MUST_USE tn_status tn_dataset_check_copy(const tn_dataset *dataset,
                                            const tn_dataset_member *member);

/* partitions.c */

TN_MUST_USE tn_status tn_dataset_find_partitions(tn_dataset *dataset);

/* A member's value for each partition, as text without a reading, or NULL. It is TN_ANY where its
 * path has none. A declared table's values have their types. */
TN_MUST_USE tn_status tn_dataset_partition_values(const tn_dataset *dataset, size_t number,
                                                  tn_arena *arena, tn_value **values);

/* columns.c */

/* `column` needs no name. */
TN_MUST_USE tn_status tn_dataset_add_column(tn_dataset *dataset, tn_bytes field, tn_column column);

/* For each of a header's columns, the dataset's of that name, or TN_NO_COLUMN. */
TN_MUST_USE tn_status tn_dataset_match_header(const tn_dataset *dataset, const tn_schema *header,
                                              tn_arena *arena, size_t **columns);

/* Closes the census, and adds its fields that are not columns yet. Unless `columns` is NULL, it
 * gets the column of each field. */
TN_MUST_USE tn_status tn_dataset_add_fields(tn_dataset *dataset, tn_census *census,
                                            size_t *columns);

/* Where to note the arrays that this file's first record wraps, or NULL. */
tn_wrapped *tn_dataset_wrapped_of(const tn_dataset *dataset, const tn_open_file *file);

/* Adds the columns of a file's header, or of its first records. */
TN_MUST_USE tn_status tn_dataset_stack(tn_dataset *dataset, tn_open_file *file);

/* layouts.c */

/* Records that a file has these of the dataset's columns. */
TN_MUST_USE tn_status tn_dataset_note_layout(tn_dataset *dataset, const tn_open_file *file,
                                             const size_t *columns, size_t count);

/* Refuses a file that shares no column with the rest. */
TN_MUST_USE tn_status tn_dataset_check_strangers(tn_dataset *dataset);

/* headers.c */

/* Open one member, or each of them, and stack it. */
TN_MUST_USE tn_status tn_dataset_stack_member(tn_dataset *dataset, size_t number);
TN_MUST_USE tn_status tn_dataset_stack_all(tn_dataset *dataset);

/* scan.c */

/* The number in the listing of the file that the latest batch came from. */
size_t tn_scan_listed_number(const tn_scan_cursor *cursor);

/* How many files a scan with this many threads may have open. */
size_t tn_dataset_most_open(const tn_dataset *dataset, size_t threads);
