/* What the name and the arguments of a loader or a storer ask for. */
#pragma once

#include "format/storage.h"
#include "hive/table_write.h"
#include "ops/functions/pig/pig.h"
#include "pig/storage.h"

typedef enum tn_pig_format {
    TN_PIG_TEXT,
    TN_PIG_LINES,
    TN_PIG_REGEX,
    TN_PIG_JSON,
    TN_PIG_CSV,
    TN_PIG_AVRO,
    TN_PIG_ORC,
    TN_PIG_PARQUET,
    TN_PIG_HCATALOG,
} tn_pig_format;

/* The texts are those of the tn_pig_udf. */
typedef struct tn_pig_storage_options {
    tn_pig_format format;
    const char *name; /* without its package */
    char delimiter;
    bool writes_schema, ignores_schema; /* in .pig_schema */
    bool tags_file, tags_path;
    bool overwrites;
    bool has_header, is_multiline;
    bool is_split; /* into a folder for each value of this field, as by MultiStorage */
    size_t split_field;
    const char *schema;      /* in Pig's notation, or for Avro in JSON; may be NULL */
    const char *pattern;     /* whose groups are the fields of a line */
    const char *compression; /* may be NULL */
    const char *partition;   /* of HCatStorer, as `a=1,b=2`; may be NULL */
} tn_pig_storage_options;

/* Reads the options of a loader or a storer. Fails if tenon lacks one of them. */
TN_MUST_USE tn_status tn_pig_storage_options_require(tn_context *cx, const tn_pig_udf *udf,
                                                     bool is_storer,
                                                     tn_pig_storage_options *options);

/* The SerDe of any format but HCatalog. CSV is read as lines. */
TN_MUST_USE tn_status tn_pig_storage_of(tn_arena *arena, const tn_pig_storage_options *options,
                                        bool is_open, tn_storage *storage);

/* The columns that hold a tuple's fields, or for NULL the one that holds an open tuple. */
TN_MUST_USE tn_status tn_pig_columns_of(tn_arena *arena, const tn_type *schema, tn_schema *columns);

/* The codec that a suffix such as `gz` stands for, or NULL. */
const char *tn_pig_codec_of(const char *suffix);

/* Without a `file:` or `file://` at its start. */
const char *tn_pig_plain_path(const char *location);

/* ---- storage_schema.c: the hidden files in which Pig keeps a folder's schema ---- */

/* Gives NULL if there is none in or beside `location`. */
TN_MUST_USE tn_status tn_pig_read_schema_file(tn_arena *arena, const char *location,
                                              const tn_type **schema);

TN_MUST_USE tn_status tn_pig_write_schema_files(tn_arena *arena, const char *folder,
                                                const tn_schema *columns, char delimiter);

/* ---- storage_avro.c ---- */

/* Gives the table the columns of an Avro schema, and the storage that resolves files against it. */
TN_MUST_USE tn_status tn_pig_declare_avro(tn_arena *arena, const char *schema,
                                          tn_declared_table *table);

/* Does that, and casts the rows' values to those columns by position. */
TN_MUST_USE tn_status tn_pig_store_as_avro(tn_planner *p, const char *schema, tn_result *rows,
                                           tn_declared_table *table);

/* ---- storage_table.c: the tables of the warehouse ---- */

/* `name` is TABLE or DATABASE.TABLE. Refuses a view. */
TN_MUST_USE tn_status tn_pig_find_table(tn_arena *arena, const char *name, tn_catalog **catalog,
                                        tn_catalog_table **table);

typedef struct tn_pig_table_store {
    tn_catalog *catalog;
    tn_table_write *write; /* to commit once the plan has run */
} tn_pig_table_store;

/* tn_pig_store for HCatStorer, which adds rows to a table. Fields and columns match by name.
 * `partition` is like `a=1,b=2`, or NULL; the rows give the other partition columns. */
TN_MUST_USE tn_status tn_pig_store_in_table(tn_planner *p, const char *name, const char *partition,
                                            tn_result *rows, tn_output_options *output,
                                            tn_pig_table_store *store);
