/* Gathers and selections agree with plain loops, whichever instructions the machine has. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/gather.h"
#include "base/hash.h"
#include "data/vector.h"

/* Last, since parameters in those headers would shadow its names. */
#include "arena_fixture.h"

enum { MOST = 200 };

static size_t projected(size_t below) {
    static uint64_t draws;
    return (size_t)((tn_hash_words(++draws, 0) >> 32) % below);
}

static void check_gather(size_t length, const tn_index *rows, size_t count) {
    tn_vector numbers, gathered;
    tn_index indices[MOST];
    assert_int_equal(tn_vector_init(&numbers, &arena, (tn_type){.kind = TN_INTEGER}, length),
                     TN_OK);
    for (size_t i = 0; i < length; i++) {
        numbers.integers[i] = (int64_t)tn_hash_words(i, 1);
        indices[i] = (tn_index)projected(length);
    }
    assert_int_equal(tn_vector_gather(&numbers, rows, count, &arena, &gathered), TN_OK);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(gathered.integers[i], numbers.integers[rows[i]]);

    const tn_vector coded = tn_vector_dictionary(&numbers, 0, indices, length);
    assert_int_equal(tn_vector_gather(&coded, rows, count, &arena, &gathered), TN_OK);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(gathered.indices[i], indices[rows[i]]);
}

static void rows_in_any_order_are_gathered(void **state) {
    (void)state;
    tn_index rows[MOST];
    for (size_t length = 1; length <= MOST; length++) {
        const size_t count = projected(MOST);
        for (size_t i = 0; i < count; i++)
            rows[i] = (tn_index)projected(length);
        check_gather(length, rows, count);
    }
}

static void selections_of_any_density_are_listed_and_gathered(void **state) {
    (void)state;
    uint8_t is_kept[MOST];
    tn_index rows[MOST];
    for (size_t length = 1; length <= MOST; length++) {
        for (size_t percent = 0; percent <= 100; percent += 10) {
            for (size_t i = 0; i < length; i++)
                is_kept[i] = projected(100) < percent;
            const size_t count = tn_select_ones(is_kept, length, rows);
            size_t expected = 0;
            for (size_t i = 0; i < length; i++)
                if (is_kept[i])
                    assert_int_equal(rows[expected++], i);
            assert_int_equal(count, expected);
            check_gather(length, rows, count);
        }
    }
}

static void members_of_a_bitmap_are_selected(void **state) {
    (void)state;
    uint64_t bitmap[100];
    tn_index indices[MOST], rows[MOST];
    for (size_t i = 0; i < TN_COUNT(bitmap); i++)
        bitmap[i] = tn_hash_words(i, 2);
    for (size_t length = 1; length <= 64 * TN_COUNT(bitmap); length += 31) {
        const size_t count = projected(MOST);
        for (size_t i = 0; i < count; i++)
            indices[i] = (tn_index)projected(length);
        const size_t found = tn_select_members(bitmap, length, indices, count, rows);
        size_t expected = 0;
        for (size_t i = 0; i < count; i++)
            if (tn_bit(bitmap, indices[i]))
                assert_int_equal(rows[expected++], i);
        assert_int_equal(found, expected);
    }
}

static void elements_are_spread_to_the_set_bits(void **state) {
    (void)state;
    static const size_t sizes[] = {1, 4, 8, 16};
    static const uint64_t zeros[2];
    uint64_t bitmap[MOST / 64 + 1], from[2 * MOST + TN_SLACK], to[2 * MOST];
    for (size_t i = 0; i < TN_COUNT(from); i++)
        from[i] = tn_hash_words(i, 3);
    for (size_t count = 1; count <= MOST; count++) {
        const size_t size = sizes[count % 4];
        for (size_t i = 0; i < TN_COUNT(bitmap); i++)
            bitmap[i] = tn_hash_words(i, count);
        tn_spread(to, from, bitmap, count, size);
        for (size_t i = 0, taken = 0; i < count; i++)
            assert_memory_equal(
                (char *)to + i * size,
                tn_bit(bitmap, i) ? (char *)from + taken++ * size : (const char *)zeros, size);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(rows_in_any_order_are_gathered, set_up, tear_down),
        cmocka_unit_test_setup_teardown(selections_of_any_density_are_listed_and_gathered, set_up,
                                        tear_down),
        cmocka_unit_test(members_of_a_bitmap_are_selected),
        cmocka_unit_test(elements_are_spread_to_the_set_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
