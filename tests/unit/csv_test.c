/* The reader of delimited text against a naive parser, for each scanner, split size and number of
 * threads. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "../csv_model.h"
#include "format/csv/classify.h"

#define PICK(array) (array)[below(TN_COUNT(array))]

/* One that this processor lacks gives the portable twin. */
static const char *const scanners[] = {"portable", "avx2", "avx512", "neon"};

static tn_context cx;
static tn_arena arena;
static tn_buffer file;
static uint64_t seed;
static const char *scanner;

static size_t below(size_t limit) {
    seed = seed * 6364136223846793005 + 1442695040888963407;
    return (seed >> 33) % limit;
}

static int set_up(void **state) {
    (void)state;
    tn_context_init(&cx, TN_LEAST_MEMORY);
    tn_arena_init(&arena, &cx);
    return tn_buffer_init_in(&file, &arena);
}

static int tear_down(void **state) {
    (void)state;
    tn_arena_release(&arena);
    assert_int_equal(cx.allocated, 0);
    tn_context_release(&cx);
    return 0;
}

/* Runs `trial` once for each seed, from a clean start. */
static void for_seeds(uint64_t count, void (*trial)(void)) {
    const char *rounds = getenv("TENON_TEST_ROUNDS");
    for (uint64_t i = 1; i <= count * (rounds ? strtoull(rounds, NULL, 10) : 1); i++) {
        seed = i;
        set_up(NULL);
        trial();
        tear_down(NULL);
    }
}

static void put(const char *text, size_t times) {
    while (times--)
        tn_buffer_append(&file, text, strlen(text));
}

/* Reads `file` in some configuration. `least_split` keeps a large one quick. */
static csv_trial some_trial(size_t least_split) {
    static const size_t splits[] = {1, 3, 17, 63, 64, 65, 500, 4096, 20000, TN_MIB};
    static const size_t batches[] = {1, 7, 100, TN_MOST_BATCH_ROWS};
    tn_csv_use_scanner(scanner = PICK(scanners));
    csv_trial trial = {.text = tn_buffer_view(&file), .options = {.delim = ',', .has_skip = true}};
    trial.options.has_skip_footer = true; /* or else a small file would be one chunk */
    trial.options.has_header = true;
    trial.split_size = tn_max(least_split, PICK(splits));
    trial.batch_rows = PICK(batches);
    trial.threads = trial.split_size < 64 ? 1 + (below(8) == 0) : 1 + below(4);
    trial.is_stream = below(3) == 0;
    return trial;
}

static csv_verdict agree(const csv_trial *trial) {
    csv_verdict verdict;
    if (check_csv(&arena, trial, &verdict) != TN_OK)
        fail_msg("%s", tn_context_message(&cx));
    if (verdict.wrong_line)
        fail_msg("line %zu differs (%s, split %zu) in:\n%.*s", (size_t)verdict.wrong_line, scanner,
                 trial->split_size, (int)tn_min(file.size, 600), file.data);
    return verdict;
}

static void scanners_match_the_portable_twin(void **state) {
    (void)state;
    enum { BLOCKS = TN_MOST_BLOCKS };
    static char text[BLOCKS * TN_BLOCK + 1];
    static tn_byte_classes expected, found;
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (char)(below(2) ? below(256) : (size_t) ";'\r\n"[below(4)]);
    tn_csv_use_scanner("portable");
    tn_csv_choose_classifier()(text + 1, BLOCKS, ';', '\'', &expected);
    for (size_t i = 0; i < TN_COUNT(scanners); i++) {
        tn_csv_use_scanner(scanners[i]);
        tn_csv_choose_classifier()(text + 1, BLOCKS, ';', '\'', &found);
        assert_memory_equal(&found, &expected, sizeof found);
    }
}

static void flatteners_list_every_set_bit(void **state) {
    (void)state;
    enum { BLOCKS = 256, BASE = 1000 };
    static uint64_t masks[BLOCKS];
    static uint32_t offsets[(BLOCKS + 1) * TN_BLOCK];
    for (uint64_t i = 0; i < BLOCKS; i++)
        masks[i] = i % 2 ? i * 0x0101010101010101 : i << i / 2 % 8 * 8;
    for (size_t i = 0; i < TN_COUNT(scanners); i++) {
        tn_csv_use_scanner(scanners[i]);
        const uint32_t *end = tn_csv_choose_flattener()(masks, BLOCKS, BASE, offsets),
                       *at = offsets;
        for (size_t bit = 0; bit < (size_t)BLOCKS * TN_BLOCK; bit++)
            if (masks[bit / TN_BLOCK] >> bit % TN_BLOCK & 1)
                assert_int_equal(*at++, BASE + bit);
        assert_ptr_equal(at, end);
    }
}

static void each_line_end_is_counted_once(void **state) {
    (void)state;
    static const struct {
        const char *text;
        size_t lines;
    } pieces[] = {{"\n", 1}, {"\r", 1}, {"\r\n", 1}, {"a\r\n", 1}, {"a\n\r\r\n", 3}, {"a", 0}};
    static const size_t repeats[] = {0, 1, 31, 32, 33, 8160, 8161, 30000};
    for (size_t p = 0; p < TN_COUNT(pieces); p++) {
        for (size_t r = 0; r < TN_COUNT(repeats); r++) {
            file.size = 0;
            put(pieces[p].text, repeats[r]);
            put("z", 1);
            for (size_t i = 0; i < TN_COUNT(scanners); i++) {
                tn_csv_use_scanner(scanners[i]);
                assert_int_equal(tn_count_line_ends(file.data, file.size - 1),
                                 pieces[p].lines * repeats[r]);
            }
        }
    }
}

static void try_sound_rows(void) {
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    static const char *const fields[] = {
        "",           "7",       "plain",          "3\" nail",   "a\"\"",
        "Zürich",     "NA",      "\"NA\"",         "\"\"",       "\"\"\"\"",
        "\"quoted\"", "\"a,b\"", "\"one\ntwo\"",   "\"\r\n\r\"", "\",\"\"\n\"\",\"",
        "\"x\"  ",    " \"open", "\"\n1,2,3\n4\"",
    };
    size_t rows = below(120), variety = 3 + below(TN_COUNT(fields) - 2);
    put("a,b,c", 1);
    for (size_t row = 0; row < rows; row++) {
        put(PICK(line_ends), 1);
        put("k", 1 + below(below(8) ? 4 : 200));
        for (int i = 0; i < 2; i++) {
            put(",", 1);
            put(fields[below(variety)], 1);
        }
    }
    put(PICK(line_ends), below(3));
    csv_trial trial = some_trial(1);
    if (below(2))
        assert_int_equal(tn_read_options_set(&trial.options, &arena, "nullstr", "NA"), TN_OK);
    assert_int_equal(agree(&trial).rows, rows);
}

static void sound_rows_are_all_read(void **state) {
    (void)state;
    for_seeds(200, try_sound_rows);
}

static void try_noise(void) {
    static const char *const headers[] = {"a\n", "a,b\n", "a, b\r\n", "a,b,c,\r"};
    static const char *const pieces[] = {",",  ",",    "\n", "x",    "\"", ",\"", "\",",
                                         "\r", "\r\n", " ",  ", \"", "é",  "\xff"};
    put(PICK(headers), 1);
    for (size_t left = below(600), variety = 5 + below(TN_COUNT(pieces) - 4); left; left--)
        put(pieces[below(variety)], below(40) ? 1 : below(140));
    csv_trial trial = some_trial(1);
    trial.options.ignore_errors = true;
    trial.options.null_padding = below(2);
    trial.options.has_quote = below(6) == 0;
    agree(&trial);
}

static void noise_is_cut_as_the_model_cuts_it(void **state) {
    (void)state;
    for_seeds(400, try_noise);
}

static void try_long_records(void) {
    static const char *const fillings[] = {"x", "\n", "\"\"", "1,2\r\n", ","};
    static const size_t sizes[] = {10, 3000, 16380, 70000};
    put("a,b\n", 1);
    for (int row = 0; row < 5; row++) {
        put("k,\"", 1);
        put(PICK(fillings), PICK(sizes) + below(8));
        put("\"", 1);
        put(",", below(4) ? 0 : 40000);
        put("\r\n", 1);
    }
    csv_trial trial = some_trial(1000);
    assert_int_equal(agree(&trial).rows, 5);
}

static void records_may_be_longer_than_a_split(void **state) {
    (void)state;
    for_seeds(20, try_long_records);
}

static void try_footer(void) {
    static const char *const footers[] = {"\nSource: a test\n", "(7 rows)",
                                          ",\r\nAll rights reserved,\r\n\r\n",
                                          "\n\"Figures,\nmay change\"\nSee page 2, or 3, or 4\n"};
    size_t rows = 1 + below(below(2) ? 5 : 9000);
    put("a,b\n", 1);
    put(below(2) ? "1,\"x\n\ny\"\n" : "12,x\r\n", rows);
    put(PICK(footers), 1);
    csv_trial trial = some_trial(17);
    trial.options.has_skip_footer = false;
    assert_int_equal(agree(&trial).rows, rows);
}

static void a_footer_is_found_however_the_file_is_split(void **state) {
    (void)state;
    for_seeds(100, try_footer);
}

static void try_many_faults(void) {
    size_t good = below(3000);
    put("a,b\n", 1);
    put("1,\"x\ny\"\n", good);
    put("short\n1,2\n", 500);
    csv_trial trial = some_trial(64);
    csv_verdict verdict;
    assert_int_equal(check_csv(&arena, &trial, &verdict), TN_FAILED);
    char place[64];
    snprintf(place, sizeof place, "trial.csv, line %zu:", 2 + 2 * good);
    assert_non_null(strstr(tn_context_message(&cx), place));
}

static void the_first_bad_row_is_the_one_reported(void **state) {
    (void)state;
    for_seeds(30, try_many_faults);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scanners_match_the_portable_twin),
        cmocka_unit_test(flatteners_list_every_set_bit),
        cmocka_unit_test_setup_teardown(each_line_end_is_counted_once, set_up, tear_down),
        cmocka_unit_test(sound_rows_are_all_read),
        cmocka_unit_test(noise_is_cut_as_the_model_cuts_it),
        cmocka_unit_test(records_may_be_longer_than_a_split),
        cmocka_unit_test(a_footer_is_found_however_the_file_is_split),
        cmocka_unit_test(the_first_bad_row_is_the_one_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
