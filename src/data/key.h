/* The keys of joins and groups. A key is some bytes, or a scalar (data/key/native.h), or NULL if
 * its row can match nothing. Rows match exactly when their keys are identical, so the shuffle and
 * the hash tables know nothing of types. A column of keys is a vector of any encoding, whose values
 * are neither wide nor nested. */
#pragma once

#include "base/bytes.h"
#include "data/batch.h"
#include "data/profile.h"
#include "data/schema.h"

/* The type of one equality, fixed before any row is read. */
typedef enum tn_match {
    TN_MATCH_TEXT,    /* untyped texts, by their canonical forms (data/canonical.h) */
    TN_MATCH_VARCHAR, /* the same bytes; untyped text is trimmed first */
    TN_MATCH_NUMBER,  /* by exact value; text that is not a number matches nothing */
    TN_MATCH_INSTANT, /* dates and timestamps; text that is neither matches nothing */
    TN_MATCH_TIME,
    TN_MATCH_BOOLEAN,
    TN_MATCH_LOOSE,  /* numerals by value, other text as TN_MATCH_TEXT */
    TN_MATCH_DOUBLE, /* doubles, and text read as one */
    TN_MATCH_FLOAT,
    TN_MATCH_IDENTICAL, /* values that no expression can distinguish, faults included */
} tn_match;

typedef struct tn_key_part {
    size_t column;
    tn_match match;
    bool ignore_case;
    bool null_matches;   /* as in GROUP BY and <=> */
    bool groups_faults;  /* with `null_matches`: all faults get one key, and are not raised */
    tn_profile *profile; /* of the column; may be NULL */
    tn_pairing *pairing; /* of all sides of the equality; may be NULL */
    size_t side;         /* which of those this is */
    tn_type type;        /* of the column, if tn_keys_decode is to give typed values */
} tn_key_part;

#define TN_MOST_KEY_BYTES 0xfeffffffU

/* The kind of equality that compares columns of these types. False if there is none. */
bool tn_match_for(const tn_type *types, size_t count, tn_match *match);

/* For planning: links the parts that are the sides of one equality, or the one part of a group's
 * key. They have their `match` and `profile`. */
TN_MUST_USE tn_status tn_key_parts_pair(tn_key_part *const *sides, size_t count, tn_arena *arena);

/* The keys of a batch that has no selection. They lie in the batch or in `arena`. With no parts,
 * all rows get the same key. Raises a fault. */
TN_MUST_USE tn_status tn_keys_build(const tn_key_part *parts, size_t count, const tn_batch *batch,
                                    tn_arena *arena, tn_vector *keys);

/* The same, for a caller that needs every key as a TN_BINARY, or NULL. */
TN_MUST_USE tn_status tn_keys_encode(const tn_key_part *parts, size_t count, const tn_batch *batch,
                                     tn_arena *arena, tn_value *keys);

/* A batch has few keys if it has this many rows for each. */
enum { TN_ROWS_PER_SMALL_KEY = 8 };

/* As tn_keys_build, if the batch has few keys from small domains, or runs of equal rows: each is
 * encoded once, and `keys` is a dictionary or a constant. Otherwise sets `*is_built` to false. The
 * batch may have a selection, which then holds for `keys` too. */
TN_MUST_USE tn_status tn_keys_build_few(const tn_key_part *parts, size_t count,
                                        const tn_batch *batch, tn_arena *arena, tn_vector *keys,
                                        bool *is_built);

/* Whether a column can serve as it is for the keys of this one part. `identity` starts as 0, and
 * remembers the answer for a dictionary. It may be NULL. */
bool tn_key_is_column(const tn_key_part *part, const tn_vector *column, uint64_t *identity);

/* The selected keys as cells: the vector's own, or else `room`. */
const tn_value *tn_key_cells(const tn_vector *keys, const tn_index *selection, size_t count,
                             tn_value *room);

/* The text of the key of a value that is neither NULL nor a fault. It is not a TN_BINARY if nothing
 * matches. */
tn_value tn_key_text(tn_match match, const tn_value *value, tn_arena *arena);

/* Whether the key of a value of this type is enough to restore the value. */
bool tn_key_is_decodable(tn_type type);

/* Reads the parts of keys back into those `columns` that are not NULL. The values point into the
 * keys and `arena`. Such a part has `null_matches`. It is TN_MATCH_IDENTICAL, or was made of
 * TN_TEXT values as TN_MATCH_VARCHAR, or has a `type` for which tn_key_is_decodable holds. */
TN_MUST_USE tn_status tn_keys_decode(const tn_key_part *parts, size_t count, const tn_value *keys,
                                     size_t rows, tn_arena *arena, tn_value *const *columns);

/* Takes the next part of a composite key. The last part is not taken: it is all that remains. */
static inline tn_bytes tn_key_take_part(tn_bytes *rest) {
    const uint8_t *at = (const uint8_t *)rest->data;
    size_t size = *at++;
    for (unsigned shift = 7; TN_UNLIKELY(at[-1] > 127); shift += 7)
        size += (size_t)(*at++ - 1) << shift;
    const tn_bytes part = {(const char *)at, size};
    *rest = tn_bytes_after(*rest, (size_t)(part.data - rest->data) + size);
    return part;
}

/* A key for a message, each part in quotes. */
tn_shown tn_key_show(size_t part_count, const tn_value *key);
