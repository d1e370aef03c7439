/* Extents read back as they were last written, wherever they lie among the chunks of a file. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "base/hash.h"
#include "base/machine.h"
#include "engine/spill.h"

/* Last, since parameters in those headers would shadow its names. */
#include "arena_fixture.h"

enum { EXTENTS = 60, LARGEST = 300 * 1024 };

static size_t projected(size_t below) {
    static uint64_t draws;
    return (size_t)((tn_hash_words(++draws, 0) >> 32) % below);
}

static const char *pattern(size_t seed, size_t size) {
    static char bytes[LARGEST];
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)(seed + i % 251);
    return bytes;
}

static void check(tn_spill *spill, const tn_extent *extent, size_t seed) {
    static char bytes[LARGEST];
    assert_int_equal(tn_spill_read(spill, extent, bytes), TN_OK);
    assert_int_equal(memcmp(bytes, pattern(seed, extent->size), extent->size), 0);
}

static void writes_rewrites_and_discards_interleave(void **state) {
    (void)state;
    tn_spill *spill;
    tn_extent extents[EXTENTS], dropped;
    size_t seeds[EXTENTS];
    assert_int_equal(tn_spill_new(&arena, tn_machine_temp_dir(NULL), &spill), TN_OK);
    for (size_t i = 0; i < EXTENTS; i++) {
        const size_t size = 1 + projected(i % 3 ? 20000 : LARGEST),
                     recent = i - projected(tn_min(i + 1, 3));
        const tn_bytes bytes = {pattern(seeds[i] = i, size), size};
        assert_int_equal(tn_spill_write(spill, i % 2, bytes, &extents[i]), TN_OK);
        assert_int_equal(tn_spill_write(spill, i % 2, bytes, &dropped), TN_OK);
        tn_spill_discard(spill, &dropped);
        check(spill, &extents[i], i);
        const char *other = pattern(seeds[recent] += 100, extents[recent].size);
        assert_int_equal(tn_spill_rewrite(spill, other, &extents[recent]), TN_OK);
        check(spill, &extents[recent], seeds[recent]);
    }
    for (size_t i = 0; i < EXTENTS; i++)
        check(spill, &extents[i], seeds[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(writes_rewrites_and_discards_interleave, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
