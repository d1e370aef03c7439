/* Avro's binary encoding, one piece at a time. */
#pragma once

#include "base/buffer.h"
#include "data/decimal.h"
#include "format/avro/schema.h"

enum { TN_AVRO_LONG_SIZE = 10 }; /* at most */

/* Bytes being read. A call that takes one returns false on bad bytes, with `problem` set, or
 * when the run has failed. It leaves the message to the caller, who knows the file and the place.
 */
typedef struct tn_avro_in {
    const char *at, *end;
    size_t depth;
    size_t empties;   /* values of no bytes met so far; nothing else bounds their number */
    bool checks;      /* skipping also checks strings, enums, booleans and ints */
    tn_shown problem; /* a clause: "the string is not UTF-8" */
    tn_shown path;    /* the field that has the problem: "address.city" */
} tn_avro_in;

static inline void tn_avro_in_start(tn_avro_in *in, const char *at, const char *end) {
    in->at = at;
    in->end = end;
    in->depth = in->empties = 0;
    in->checks = false;
    in->problem.text[0] = in->path.text[0] = '\0';
}

static inline void tn_avro_in_over(tn_avro_in *in, tn_bytes bytes) {
    tn_avro_in_start(in, bytes.data, bytes.data + bytes.size);
}

static inline tn_bytes tn_avro_rest(const tn_avro_in *in) {
    return (tn_bytes){in->at, (size_t)(in->end - in->at)};
}

TN_PRINTF(2) void tn_avro_set_problem(tn_avro_in *in, const char *format, ...);
#define tn_avro_refuse(in, ...) (tn_avro_set_problem(in, __VA_ARGS__), false)

/* Puts a field's name in front of the path, on the way out of a failure. Returns false. */
bool tn_avro_blame(tn_avro_in *in, const char *field);

/* "field 'PATH': PROBLEM". */
tn_shown tn_avro_show_problem(const tn_avro_in *in);

/* Reads a long within `room` bytes, and returns its end, or NULL. */
const char *tn_avro_peek_slowly(const char *at, size_t room, int64_t *value);

static inline int64_t tn_avro_unzigzag(uint64_t bits) {
    return (int64_t)((bits >> 1) ^ -(bits & 1));
}

/* Reads a long with no bounds check, and returns its end, or NULL if it is past 64 bits. A field's
 * numbers are mostly of one length, and a branch on that lets the next field start at once. */
static inline const char *tn_avro_peek_long(const char *at, int64_t *value) {
    uint64_t bits = tn_load64(at), stops = ~bits & 0x8080808080808080;
    uint64_t sum = 0;
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; i++) {
        sum |= (bits >> i) & (0x7fULL << 7 * i);
        if (stops & (0x80ULL << 8 * i)) {
            *value = tn_avro_unzigzag(sum);
            return at + i + 1;
        }
    }
    if (TN_UNLIKELY(!stops)) {
        int64_t wide; /* apart, so that the caller's can stay in a register */
        at = tn_avro_peek_slowly(at, TN_AVRO_LONG_SIZE, &wide);
        *value = wide;
        return at;
    }
    bits &= (stops ^ (stops - 1)) & 0x7f7f7f7f7f7f7f7f;
    bits = (bits & 0x007f007f007f007f) | (bits & 0x7f007f007f007f00) >> 1;
    bits = (bits & 0x00003fff00003fff) | (bits & 0x3fff00003fff0000) >> 2;
    bits = (bits & 0x000000000fffffff) | (bits & 0x0fffffff00000000) >> 4;
    *value = tn_avro_unzigzag(bits);
    return at + __builtin_ctzll(stops) / 8 + 1;
}

/* Returns the end. */
static inline char *tn_avro_poke_long(char *at, int64_t value) {
    uint64_t bits = (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
    for (; bits > 0x7f; bits >>= 7)
        *at++ = (char)(bits | 0x80);
    *at++ = (char)bits;
    return at;
}

static inline bool tn_avro_is_utf8_padded(const char *data, size_t size) {
    if (size <= 16) {
        tn_short_text text = tn_load_short_padded(data, size);
        if (!((text.low | text.high) & 0x8080808080808080))
            return true;
    }
    return tn_utf8_prefix((tn_bytes){data, size}) == size;
}

bool tn_avro_take_long(tn_avro_in *in, int64_t *value);
bool tn_avro_take_raw(tn_avro_in *in, uint64_t size, tn_bytes *bytes);
bool tn_avro_take_sized(tn_avro_in *in, tn_bytes *bytes);
bool tn_avro_take_string(tn_avro_in *in, tn_bytes *text);

/* These take the one value that `node` allows. */
bool tn_avro_take_integer(tn_avro_in *in, const tn_avro_node *node,
                          int64_t *value); /* or boolean */
bool tn_avro_take_real(tn_avro_in *in, const tn_avro_node *node, double *value);
bool tn_avro_take_bytes(tn_avro_in *in, const tn_avro_node *node, tn_bytes *bytes); /* or text */
bool tn_avro_take_index(tn_avro_in *in, const tn_avro_node *node, size_t *index); /* enum, union */

/* Follows a union to the branch that was written. Any other node stays as it is. */
bool tn_avro_take_branch(tn_avro_in *in, const tn_avro_node **node);

/* The number of items in an array's or a map's next block, which the bytes can hold. 0 ends it. */
bool tn_avro_take_count(tn_avro_in *in, const tn_avro_node *node, size_t *count);

/* Call around the parts of a record, an array or a map. After a failure, don't leave. */
bool tn_avro_enter(tn_avro_in *in, const tn_avro_node *node);
static inline bool tn_avro_leave(tn_avro_in *in) {
    in->depth--;
    return true;
}

bool tn_avro_skip(tn_avro_in *in, const tn_avro_node *node);

/* Reads big-endian two's complement. False past 38 digits. */
bool tn_avro_unscaled(tn_bytes bytes, tn_int128 *value);

static inline void tn_avro_put_long(tn_buffer *out, int64_t value) {
    char *room = tn_buffer_room(out, TN_AVRO_LONG_SIZE);
    if (room)
        out->size += (size_t)(tn_avro_poke_long(room, value) - room);
}

void tn_avro_put_sized(tn_buffer *out, tn_bytes bytes);

/* `kind` is TN_AVRO_FLOAT or TN_AVRO_DOUBLE. */
void tn_avro_put_real(tn_buffer *out, tn_avro_kind kind, double value);

/* As the bytes or the fixed that `node` is. False if it is too wide for the fixed. */
bool tn_avro_put_decimal(tn_buffer *out, const tn_avro_node *node, tn_int128 units);

/* Moves a count of units to another scale. False if it would round, or pass `digits` digits. */
bool tn_avro_rescale(tn_int128 *units, int from, int to, int digits);
