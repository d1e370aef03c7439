/* Groups that are larger than the memory. */
#include "api/group.h"
#include "api_support.h"

#define CAP (32 * TN_MIB)

enum { VALUE_WORDS = 500, VALUE_SIZE = 8 * VALUE_WORDS };

static size_t rows;

static void fill(uint64_t words[VALUE_WORDS], uint64_t n) {
    for (size_t i = 0; i < VALUE_WORDS; i++)
        words[i] = n * VALUE_WORDS + i;
}

static bool is_value(tn_bytes value, uint64_t n) {
    uint64_t words[VALUE_WORDS];
    fill(words, n);
    return tn_bytes_equal(value, TN_PACK(words));
}

static tn_status inflate(tn_task *task, const tn_record *row) {
    uint64_t words[VALUE_WORDS];
    fill(words, tn_record_line(row) - 2);
    return tn_emit(task, tn_field(row, 0), TN_PACK(words));
}

static tn_job *one_group(size_t bytes, size_t quota, tn_reduce_function *reduce) {
    rows = bytes / VALUE_SIZE + 1;
    write_numbered("a.csv", rows, 1);
    tn_job *job = tn_job_new(&(tn_settings){.memory = CAP, .temp_dir = "."});
    job->run_options.quota = quota;
    tn_job_add_input(job, &(tn_input){.path = "a.csv", .map = inflate});
    tn_job_set_reducer(job, &(tn_callbacks){.reduce = reduce});
    return job;
}

static tn_status walk_twice(tn_task *task, tn_bytes key, tn_group *group) {
    size_t right = 0;
    for (int walk = 0; walk < 2; walk++) {
        tn_values values = tn_group_values(group, 0);
        tn_bytes value;
        for (uint64_t n = 0; tn_next(&values, &value); n++)
            right += is_value(value, n);
    }
    return tn_emitf(task, key, "%s", right == 2 * rows ? "right" : "wrong");
}

static size_t peak_rss(void) {
    char *status = read_file("/proc/self/status");
    size_t peak = strtoull(strstr(status, "VmHWM:") + strlen("VmHWM:"), NULL, 10) * TN_KIB;
    free(status);
    return peak;
}

/* It comes first, since a process's peak never falls. */
TEST(a_walk_through_ten_times_the_memory_keeps_to_the_cap) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip();
#endif
    assert_gives(one_group(10 * CAP, 0, walk_twice), "0\tright\n");
    assert_in_range(peak_rss(), TN_MIB, CAP + 16 * TN_MIB);
}

static tn_status save_then_check(tn_task *task, tn_bytes key, tn_group *group) {
    tn_values values = tn_group_values(group, 0);
    tn_bytes *saved = calloc(values.count + 1, sizeof *saved);
    size_t count = 0, right = 0;
    while (tn_next(&values, &saved[count]))
        count++;
    for (size_t n = count; n--;)
        right += is_value(saved[n], n);
    free(saved);
    return tn_emitf(task, key, "%s", count == rows && right == rows ? "right" : "wrong");
}

TEST(every_value_of_ten_times_the_memory_can_be_saved) {
#if defined(__SANITIZE_THREAD__)
    skip(); /* one thread has the group, and its shadow would take gigabytes */
#endif
    assert_gives(one_group(10 * CAP, 0, save_then_check), "0\tright\n");
}

static tn_status cross(tn_task *task, tn_bytes key, tn_group *group) {
    size_t right = 0;
    tn_values outer = tn_group_values(group, 0);
    tn_bytes left, other;
    for (uint64_t i = 0; tn_next(&outer, &left); i++) {
        tn_values inner = tn_group_values(group, 1);
        for (uint64_t j = 0; tn_next(&inner, &other); j++)
            right += tn_load64(other.data) == j * VALUE_WORDS;
        right += is_value(left, i);
    }
    return tn_emitf(task, key, "%s", group->map && right == rows * (rows + 1) ? "right" : "wrong");
}

TEST(walks_through_two_tags_on_disk_can_be_nested) {
    tn_job *job = one_group(TN_MIB, TN_MIB, cross);
    tn_job_add_input(job, &(tn_input){.path = "a.csv", .tag = 1, .map = inflate});
    assert_gives(job, "0\tright\n");
}

static tn_status damage_then_walk(tn_task *task, tn_bytes key, tn_group *group) {
    char flipped = (char)(group->map[group->stored / 2] ^ 1);
    TN_TRY(tn_file_write_at(&group->file, group->stored / 2, &flipped, 1));
    return walk_twice(task, key, group);
}

TEST(a_flipped_bit_in_a_groups_file_is_caught) {
    assert_refused(one_group(TN_MIB, TN_MIB, damage_then_walk), TN_FAILED, "wrong checksum");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_walk_through_ten_times_the_memory_keeps_to_the_cap),
        IN_SCRATCH(every_value_of_ten_times_the_memory_can_be_saved),
        IN_SCRATCH(walks_through_two_tags_on_disk_can_be_nested),
        IN_SCRATCH(a_flipped_bit_in_a_groups_file_is_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
