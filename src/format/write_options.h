/* Write options, shared by the command line, COPY and the library. */
#pragma once

#include "base/text.h"

typedef enum tn_write_key {
    TN_WRITE_HEADER,
    TN_WRITE_DELIM,
    TN_WRITE_NULLSTR,
    TN_WRITE_COMPRESSION,
    TN_WRITE_ROW_GROUP_SIZE,
    TN_WRITE_TYPES,
    TN_WRITE_TABLE,
    TN_WRITE_MODE,
    TN_WRITE_KEY,
    TN_WRITE_SHEET,
    TN_WRITE_KEY_COUNT,
} tn_write_key;

/* A zeroed struct gives the defaults. */
typedef struct tn_write_options {
    /* NULL where not given. A flag is "true" or "false", and a separator has no escapes left. */
    const char *values[TN_WRITE_KEY_COUNT];
    const struct tn_declared_table *declared; /* may be NULL; see format/storage.h */
} tn_write_options;

/* Checks the value, as far as it can be without the format, and copies it. */
TN_MUST_USE tn_status tn_write_options_set(tn_write_options *options, tn_arena *arena,
                                           const char *key, const char *value);

/* The same for each KEY=VALUE of a list, as it stands after --write. */
TN_MUST_USE tn_status tn_write_options_parse(tn_write_options *options, tn_arena *arena,
                                             const char *const *settings, size_t count);

/* Takes over each option that `overrides` gives. */
void tn_write_options_override(tn_write_options *options, const tn_write_options *overrides);

/* Refuses an option that a format does not take. `keys` has a bit for each that it does. */
TN_MUST_USE tn_status tn_write_options_check(const tn_write_options *options, tn_context *cx,
                                             const char *format, unsigned keys);

/* Whether the option was given with this value, in any letter case. */
bool tn_write_option_is(const tn_write_options *options, tn_write_key key, const char *value);
