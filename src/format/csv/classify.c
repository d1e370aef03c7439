#include "format/csv/classify.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static uint64_t equal_portable(const char *block, char byte) {
    uint64_t found = 0;
    for (int i = 0; i < TN_BLOCK; i++)
        found |= (uint64_t)(block[i] == byte) << i;
    return found;
}

static void classify_portable(const char *text, size_t blocks, char separator, char quote,
                              tn_byte_classes *classes) {
    for (size_t b = 0; b < blocks; b++, text += TN_BLOCK) {
        classes->separator[b] = equal_portable(text, separator);
        classes->quote[b] = equal_portable(text, quote);
        classes->cr[b] = equal_portable(text, '\r');
        classes->lf[b] = equal_portable(text, '\n');
        classes->high[b] = 0;
        for (int i = 0; i < TN_BLOCK; i++)
            classes->high[b] |= (uint64_t)((uint8_t)text[i] >> 7) << i;
    }
}

/* It goes by sixes whatever the number of bits: junk is cheaper than a mispredicted branch. */
static uint32_t *flatten_portable(const uint64_t *masks, size_t count, uint32_t base,
                                  uint32_t *offsets) {
    for (; count--; base += TN_BLOCK) {
        uint64_t bits = *masks++;
        uint32_t *end = offsets + __builtin_popcountll(bits);
        for (int round = 0; round < 2 || bits; round++) {
#pragma GCC unroll 6
            for (int i = 0; i < 6; i++) {
                *offsets++ = base + (uint32_t)__builtin_ctzll(bits | (uint64_t)1 << 63);
                bits &= bits - 1;
            }
        }
        offsets = end;
    }
    return offsets;
}

static inline bool ends_line(const char *at) {
    return (at[0] == '\n') | ((at[0] == '\r') & (at[1] != '\n'));
}

/* The inner loops are of the shape that compilers turn into vectors, with a byte for each tally. */
__attribute__((always_inline)) static inline uint64_t count_by_lanes(const char *text,
                                                                     size_t size) {
    enum { LANES = 32 };
    uint64_t count = 0;
    while (size >= LANES) {
        uint8_t tallies[LANES] = {0};
        for (int room = UINT8_MAX; room && size >= LANES; room--, size -= LANES, text += LANES)
            for (int i = 0; i < LANES; i++)
                tallies[i] += ends_line(text + i);
        uint16_t sum = 0;
        for (int i = 0; i < LANES; i++)
            sum += tallies[i];
        count += sum;
    }
    for (size_t i = 0; i < size; i++)
        count += ends_line(text + i);
    return count;
}

static uint64_t count_portable(const char *text, size_t size) {
    return count_by_lanes(text, size);
}

#if defined(__x86_64__)
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))
#define AVX512 __attribute__((target("avx512bw")))
#define VBMI2 __attribute__((target("avx512bw,avx512vbmi2")))

AVX2 static uint64_t top_bits(__m256i low, __m256i high) {
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

AVX2 static uint64_t equal_avx2(__m256i low, __m256i high, char byte) {
    __m256i wanted = _mm256_set1_epi8(byte);
    return top_bits(_mm256_cmpeq_epi8(low, wanted), _mm256_cmpeq_epi8(high, wanted));
}

AVX2 static void classify_avx2(const char *text, size_t blocks, char separator, char quote,
                               tn_byte_classes *classes) {
    for (size_t b = 0; b < blocks; b++, text += TN_BLOCK) {
        __m256i low = _mm256_loadu_si256((const void *)text);
        __m256i high = _mm256_loadu_si256((const void *)(text + 32));
        classes->separator[b] = equal_avx2(low, high, separator);
        classes->quote[b] = equal_avx2(low, high, quote);
        classes->cr[b] = equal_avx2(low, high, '\r');
        classes->lf[b] = equal_avx2(low, high, '\n');
        classes->high[b] = top_bits(low, high);
    }
}

/* For each byte, the places of its set bits, packed as bytes from the lowest up. */
#define PLACE(n, bit)                                                                              \
    ((uint64_t)((n) >> (bit)&1) * (bit) << 8 * __builtin_popcount((n) % (1 << (bit))))
#define PLACES(n)                                                                                  \
    (PLACE(n, 1) | PLACE(n, 2) | PLACE(n, 3) | PLACE(n, 4) | PLACE(n, 5) | PLACE(n, 6) |           \
     PLACE(n, 7))
#define PLACES_4(n) PLACES(n), PLACES((n) + 1), PLACES((n) + 2), PLACES((n) + 3)
#define PLACES_16(n) PLACES_4(n), PLACES_4((n) + 4), PLACES_4((n) + 8), PLACES_4((n) + 12)
#define PLACES_64(n) PLACES_16(n), PLACES_16((n) + 16), PLACES_16((n) + 32), PLACES_16((n) + 48)
static const uint64_t places_of[] = {PLACES_64(0), PLACES_64(64), PLACES_64(128), PLACES_64(192)};

/* A store for each byte of the masks, so the time is the same however short the fields are. */
AVX2 static uint32_t *flatten_avx2(const uint64_t *masks, size_t count, uint32_t base,
                                   uint32_t *offsets) {
    const uint8_t *bytes = (const uint8_t *)masks;
    for (__m256i start = _mm256_set1_epi32((int)base); count--;) {
#pragma GCC unroll 8
        for (size_t i = 0; i < sizeof *masks; i++) {
            const uint8_t bits = *bytes++;
            __m256i eight = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)&places_of[bits]));
            _mm256_storeu_si256((void *)offsets, _mm256_add_epi32(start, eight));
            offsets += __builtin_popcountll(bits);
            start = _mm256_add_epi32(start, _mm256_set1_epi32(8));
        }
    }
    return offsets;
}

AVX2 static uint64_t count_avx2(const char *text, size_t size) {
    return count_by_lanes(text, size);
}

/* Packs a block's offsets as bytes, and widens them by sixteens. */
VBMI2 static uint32_t *flatten_vbmi2(const uint64_t *masks, size_t count, uint32_t base,
                                     uint32_t *offsets) {
    uint8_t ascending[TN_BLOCK];
    for (int i = 0; i < TN_BLOCK; i++)
        ascending[i] = (uint8_t)i;
    const __m512i places = _mm512_loadu_si512(ascending);
    for (__m512i start = _mm512_set1_epi32((int)base); count--; masks++) {
        __m512i packed = _mm512_mask_compress_epi8(places, *masks, places);
        uint32_t *end = offsets + __builtin_popcountll(*masks);
        do {
            __m512i sixteen = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(packed));
            _mm512_storeu_si512(offsets, _mm512_add_epi32(start, sixteen));
            packed = _mm512_alignr_epi32(packed, packed, 4);
        } while ((offsets += 16) < end);
        offsets = end;
        start = _mm512_add_epi32(start, _mm512_set1_epi32(TN_BLOCK));
    }
    return offsets;
}

AVX512 static uint64_t equal_avx512(__m512i bytes, char byte) {
    return _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(byte));
}

AVX512 static void classify_avx512(const char *text, size_t blocks, char separator, char quote,
                                   tn_byte_classes *classes) {
    for (size_t b = 0; b < blocks; b++, text += TN_BLOCK) {
        __m512i bytes = _mm512_loadu_si512(text);
        classes->separator[b] = equal_avx512(bytes, separator);
        classes->quote[b] = equal_avx512(bytes, quote);
        classes->cr[b] = equal_avx512(bytes, '\r');
        classes->lf[b] = equal_avx512(bytes, '\n');
        classes->high[b] = _mm512_movepi8_mask(bytes);
    }
}

#elif defined(__aarch64__)
#include <arm_neon.h>

/* The load puts byte 4i+j to lane i of vector j. Shifts gather each lane's four top bits into a
 * nibble, and a narrowing shift packs the nibbles in order. */
static uint64_t top_bits(uint8x16x4_t lanes) {
    uint8x16_t low = vsriq_n_u8(lanes.val[1], lanes.val[0], 1);
    uint8x16_t high = vsriq_n_u8(lanes.val[3], lanes.val[2], 1);
    uint8x16_t nibbles = vsriq_n_u8(high, low, 2);
    uint16x8_t doubled = vreinterpretq_u16_u8(vsriq_n_u8(nibbles, nibbles, 4));
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(doubled, 4)), 0);
}

static uint64_t equal_neon(uint8x16x4_t lanes, char byte) {
    uint8x16_t wanted = vdupq_n_u8((uint8_t)byte);
    return top_bits(
        (uint8x16x4_t){{vceqq_u8(lanes.val[0], wanted), vceqq_u8(lanes.val[1], wanted),
                        vceqq_u8(lanes.val[2], wanted), vceqq_u8(lanes.val[3], wanted)}});
}

static void classify_neon(const char *text, size_t blocks, char separator, char quote,
                          tn_byte_classes *classes) {
    for (size_t b = 0; b < blocks; b++, text += TN_BLOCK) {
        uint8x16x4_t lanes = vld4q_u8((const uint8_t *)text);
        classes->separator[b] = equal_neon(lanes, separator);
        classes->quote[b] = equal_neon(lanes, quote);
        classes->cr[b] = equal_neon(lanes, '\r');
        classes->lf[b] = equal_neon(lanes, '\n');
        classes->high[b] = top_bits(lanes);
    }
}
#endif

typedef struct {
    const char *name;
    bool runs;
    tn_csv_classifier *classify;
    tn_csv_flattener *flatten;
    uint64_t (*count_line_ends)(const char *text, size_t size);
} variant;

static variant chosen;

void tn_csv_use_scanner(const char *wanted) {
    const variant widest_first[] = {
#if defined(__x86_64__)
        {"avx512", __builtin_cpu_supports("avx512bw"), classify_avx512,
         __builtin_cpu_supports("avx512vbmi2") ? flatten_vbmi2 : flatten_avx2, count_avx2},
        {"avx2", __builtin_cpu_supports("avx2"), classify_avx2, flatten_avx2, count_avx2},
#elif defined(__aarch64__)
        {"neon", true, classify_neon, flatten_portable, count_portable},
#endif
        {"portable", true, classify_portable, flatten_portable, count_portable},
    };
    size_t i = 0;
    while (i + 1 < sizeof widest_first / sizeof *widest_first &&
           !(widest_first[i].runs && (!wanted || strcmp(wanted, widest_first[i].name) == 0)))
        i++;
    chosen = widest_first[i];
}

static void choose_by_default(void) {
    if (!chosen.name)
        tn_csv_use_scanner(getenv("TENON_SCANNER"));
}

static const variant *choose_variant(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_by_default);
    return &chosen;
}

tn_csv_classifier *tn_csv_choose_classifier(void) {
    return choose_variant()->classify;
}

tn_csv_flattener *tn_csv_choose_flattener(void) {
    return choose_variant()->flatten;
}

uint64_t tn_count_line_ends(const char *text, size_t size) {
    return choose_variant()->count_line_ends(text, size);
}
