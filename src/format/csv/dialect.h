/* How a file is delimited, and what its fields mean. */
#pragma once

#include "base/buffer.h"

typedef struct tn_csv_dialect {
    char separator;
    char quote;     /* 0 for none */
    bool is_spaced; /* a space after a separator belongs to the separator */
    bool is_padded; /* fields are aligned with spaces, as in a table that has a rule */
} tn_csv_dialect;

/* Whether the bytes between two separators are a proper field: unquoted, or in quotes that close at
 * its end, ignoring whitespace, with any inner ones doubled. `raw` has lost the separator's
 * space. */
bool tn_csv_field_is_sound(const tn_csv_dialect *dialect, tn_bytes raw);

/* The text of a sound field: a view of `raw`, or a copy in `arena` if it has doubled quotes. */
TN_MUST_USE tn_status tn_csv_field_text(const tn_csv_dialect *dialect, tn_bytes raw,
                                        tn_arena *arena, tn_bytes *text);

/* A field of a padded table without the spaces that align it. */
tn_bytes tn_csv_unpad(const tn_csv_dialect *dialect, tn_bytes raw);

/* Whether a line holds nothing but separators and whitespace, and so is not a row. */
bool tn_csv_is_bare(tn_bytes line, char separator);

/* False for the first byte of nearly every line that is not bare. */
static inline bool tn_csv_is_bare_start(char first, char separator) {
    return (uint8_t)first <= ' ' || first == separator;
}

/* Enough to encode `fields` texts of `size` bytes in all, each with a separator after it. */
static inline size_t tn_csv_room(size_t size, size_t fields) {
    return 2 * size + 3 * fields + 16;
}

/* Encodes padded text as an output field, in quotes only if it needs them, and returns the end. */
char *tn_csv_put_field(char *out, tn_bytes text, char separator);
