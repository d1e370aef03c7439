#include "format/parquet/hybrid.h"

#include "base/bitpack.h"
#include "base/vectorized.h"
#include "format/parquet/varint.h"

void tn_hybrid_init(tn_hybrid *d, tn_bytes runs, unsigned width) {
    const uint8_t *start = (const uint8_t *)runs.data;
    *d = (tn_hybrid){.at = start, .end = start + runs.size, .width = width};
    if (!width)
        d->left = SIZE_MAX; /* every value is 0, and writers differ on whether runs say so */
}

void tn_hybrid_init_packed(tn_hybrid *d, tn_bytes packed, unsigned width) {
    tn_hybrid_init(d, packed, width);
    d->packed = d->at;
    d->at = d->end;
    d->left = packed.size * 8 / width;
}

void tn_hybrid_reorder_bits(char *packed, size_t size, unsigned width) {
    for (size_t at = 0; at < size; at += width) {
        uint64_t from = __builtin_bswap64(tn_load64(packed + at)), to = 0;
        for (unsigned i = 0; i < 8; i++, from <<= width)
            to |= from >> (64 - width) << i * width;
        memcpy(packed + at, &to, tn_min(width, size - at));
    }
}

TN_ALWAYS_INLINE bool has_run(tn_hybrid *d) {
    while (!d->left) {
        uint64_t header;
        if (!tn_parquet_read_varint(&d->at, d->end, &header) || header > UINT32_MAX)
            return false;
        const size_t rest = (size_t)(d->end - d->at), count = header >> 1;
        size_t size = header & 1 ? count * d->width : (d->width + 7) / 8;
        if (header & 1) {
            d->packed = d->at;
            d->left = 8 * count;
            if (TN_UNLIKELY(size > rest)) { /* some writers leave out the last group's padding */
                size = rest;
                d->left = 8 * rest / d->width;
            }
        } else {
            const uint64_t value = tn_load64(d->at) & (((uint64_t)1 << 8 * size) - 1);
            if (size > rest || value >> d->width)
                return false;
            d->packed = NULL;
            d->repeated = (uint32_t)value;
            d->left = count;
        }
        d->at += size;
        d->used = 0;
    }
    return true;
}

static inline void advance(tn_hybrid *d, size_t count) {
    d->left -= count;
    d->used += count;
}

static inline void fill(uint32_t *values, size_t count, uint32_t value) {
    const uint32_t __attribute__((vector_size(32)))
    eight = {value, value, value, value, value, value, value, value};
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i += 8)
        memcpy(values + i, &eight, sizeof eight);
}

/* Flags and statuses make many short runs, whose kinds and lengths cannot be predicted. So a short
 * run of narrow values is always written as SHORT_RUN of them, by the same code for both kinds. */
enum { SHORT_RUN = 64, NARROW = 4 };

TN_ALWAYS_INLINE void put_short_run(const tn_hybrid *d, uint32_t *values) {
    typedef uint32_t eight __attribute__((vector_size(32)));
    const uint32_t width = d->packed ? d->width : 0, mask = (1U << d->width) - 1;
    const uint64_t repeated = d->repeated;
    const uint8_t *from = d->packed ? d->packed + d->used / 8 * width : (const uint8_t *)&repeated;
    const eight shifts = (eight){0, 1, 2, 3, 4, 5, 6, 7} * width;
#pragma GCC unroll 8
    for (size_t group = 0; group < SHORT_RUN / 8; group++) {
        const eight some = (uint32_t)tn_load64(from + group * width) >> shifts & mask;
        memcpy(values + 8 * group, &some, sizeof some);
    }
}

static TN_VECTORIZED bool read_values(tn_hybrid *decoder, size_t count, uint32_t *values) {
    tn_hybrid d = *decoder; /* a copy, which the stores below cannot alias */
    for (size_t some; count; count -= some, values += some) {
        if (!has_run(&d))
            return false;
        some = tn_min(count, d.left);
        if (d.width <= NARROW && some <= SHORT_RUN && count >= SHORT_RUN && d.used % 8 == 0) {
            put_short_run(&d, values);
        } else if (!d.packed && some <= SHORT_RUN / 2 && count >= SHORT_RUN / 2) {
            fill(values, SHORT_RUN / 2, d.repeated);
        } else if (!d.packed) {
            fill(values, some, d.repeated);
        } else if (d.used % 8 == 0) {
            tn_unpack32(d.packed + d.used / 8 * d.width, d.width, (some + 7) / 8, values);
        } else {
            uint32_t group[16] = {0};
            tn_unpack32(d.packed + d.used / 8 * d.width, d.width, 1, group);
            memcpy(values, group + d.used % 8, 8 * sizeof *values);
            some = tn_min(some, 8 - d.used % 8);
        }
        advance(&d, some);
    }
    *decoder = d;
    return true;
}

bool tn_hybrid_read(tn_hybrid *decoder, size_t count, uint32_t *values) {
    return read_values(decoder, count, values);
}

bool tn_hybrid_read_some(tn_hybrid *decoder, size_t count, const uint32_t *positions, size_t wanted,
                         uint32_t *values) {
    tn_hybrid d = *decoder;
    const uint64_t mask = ((uint64_t)1 << d.width) - 1;
    for (size_t first = 0, i = 0, some; first < count; first += some) {
        if (!has_run(&d))
            return false;
        some = tn_min(count - first, d.left);
        for (; i < wanted && positions[i] < first + some; i++) {
            const size_t bit = (d.used + positions[i] - first) * d.width;
            values[i] =
                d.packed ? (uint32_t)(tn_load64(d.packed + bit / 8) >> bit % 8 & mask) : d.repeated;
        }
        advance(&d, some);
    }
    *decoder = d;
    return true;
}

bool tn_hybrid_skip(tn_hybrid *d, size_t count) {
    for (size_t some; count; count -= some) {
        if (!has_run(d))
            return false;
        some = tn_min(count, d->left);
        advance(d, some);
    }
    return true;
}

bool tn_hybrid_skip_equal(tn_hybrid *d, size_t count, uint32_t value) {
    tn_hybrid ahead = *d;
    if (!has_run(&ahead) || ahead.packed || ahead.repeated != value || ahead.left < count)
        return false;
    advance(&ahead, count);
    *d = ahead;
    return true;
}

/* Clears the bits of `zeros`, from the position `at` on. It may touch the word after the last. */
TN_ALWAYS_INLINE void clear_bits(uint64_t *bitmap, size_t at, uint64_t zeros) {
    bitmap[at / 64] &= ~(zeros << at % 64);
    bitmap[at / 64 + 1] &= ~(zeros >> 1 >> (63 - at % 64));
}

/* Scattered NULLs make runs of ones that alternate with a few packed bytes. This takes such pairs
 * with no branch on their lengths, up to any other run or one that passes `count`. */
TN_ALWAYS_INLINE size_t read_run_pairs(tn_hybrid *d, size_t done, size_t count, uint64_t *bitmap) {
    enum { MOST_BYTES = 8, MOST_PAIR_SIZE = 4 + MOST_BYTES };
    while (d->end - d->at >= MOST_PAIR_SIZE) {
        const uint64_t word = tn_load64(d->at), is_long = word >> 7 & 1;
        const uint64_t header = (word & 127) | ((word >> 1 & 0x7f80) & -is_long);
        const uint64_t rest = word >> 8 >> 8 * is_long, bytes = rest >> 9 & 127;
        const size_t ones = header >> 1;
        if ((header & 0x4001) || (rest & 0x1ff) != 0x101 || bytes - 1 >= MOST_BYTES ||
            done + ones + 8 * bytes > count)
            break;
        const uint8_t *packed = d->at + 3 + is_long;
        clear_bits(bitmap, done + ones, ~tn_load64(packed) & UINT64_MAX >> (64 - 8 * bytes));
        done += ones + 8 * bytes;
        d->at = packed + bytes;
    }
    return done;
}

static TN_VECTORIZED bool read_bits(tn_hybrid *decoder, size_t count, uint64_t *bitmap,
                                    size_t *ones) {
    tn_hybrid d = *decoder;
    memset(bitmap, 0xff, count / 64 * sizeof *bitmap);
    bitmap[count / 64] = ((uint64_t)1 << count % 64) - 1;
    for (size_t done = 0, some; done < count; done += some) {
        if (!d.left && (done = read_run_pairs(&d, done, count, bitmap)) == count)
            break;
        if (!has_run(&d))
            return false;
        some = tn_min(count - done, d.left);
        if (d.packed || !d.repeated) {
            some = tn_min(some, 56);
            const uint64_t bits = d.packed ? tn_load64(d.packed + d.used / 8) >> d.used % 8 : 0;
            clear_bits(bitmap, done, ~bits & (((uint64_t)1 << some) - 1));
        }
        advance(&d, some);
    }
    size_t total = 0;
    for (size_t i = 0; i <= count / 64; i++)
        total += (size_t)__builtin_popcountll(bitmap[i]);
    *decoder = d;
    *ones = total;
    return true;
}

bool tn_hybrid_read_bits(tn_hybrid *decoder, size_t count, uint64_t *bitmap, size_t *ones) {
    return read_bits(decoder, count, bitmap, ones);
}

bool tn_hybrid_read_levels(tn_hybrid *d, size_t count, unsigned most, uint8_t *levels) {
    enum { STEP = 512 };
    uint32_t wide[STEP + TN_HYBRID_OVERRUN];
    uint8_t highest = 0;
    for (size_t some; count; count -= some, levels += some) {
        some = tn_min(count, STEP);
        if (!tn_hybrid_read(d, some, wide))
            return false;
        for (size_t i = 0; i < some; i++) {
            levels[i] = (uint8_t)wide[i];
            highest = levels[i] > highest ? levels[i] : highest;
        }
    }
    return highest <= most;
}
