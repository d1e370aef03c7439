/* The defaults that follow from the machine: cgroup limits, on made-up trees, and where to spill.
 */
#include <fcntl.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/cgroup.h"
#include "base/machine.h"
#include "io/paths.h"

#define MOUNT(top, point, kind) "30 20 0:33 " top " " point " rw shared:7 - " kind "\n"

static char root[PATH_MAX];

static int make_root(void **state) {
    (void)state;
    snprintf(root, sizeof root, "%s/tenon-cgroup-XXXXXX", tn_machine_temp_dir(NULL));
    return !mkdtemp(root);
}

static int remove_root(void **state) {
    (void)state;
    tn_tree_remove(root);
    return 0;
}

static void put(const char *name, const char *text) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    assert_true(tn_make_parents(AT_FDCWD, path) >= 0);
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void version_1_takes_the_tightest_of_nested_groups(void **state) {
    (void)state;
    assert_int_equal(tn_cgroup_read(root).memory, SIZE_MAX);
    put("proc/self/cgroup", "5:cpuset:/other\n4:memory:/jobs/7\n3:cpu,cpuacct:/jobs/7\n0::/\n");
    put("proc/self/mountinfo", MOUNT("/", "/c/set", "cgroup cgroup rw,cpuset")
                                   MOUNT("/", "/c/memory", "cgroup cgroup rw,memory")
                                       MOUNT("/", "/c/both", "cgroup cgroup rw,cpu,cpuacct"));
    put("c/memory/memory.limit_in_bytes", "9223372036854771712\n");
    put("c/memory/jobs/memory.limit_in_bytes", "5000\n");
    put("c/memory/jobs/7/memory.limit_in_bytes", "9000\n");
    put("c/both/jobs/cpu.cfs_quota_us", "-1\n");
    put("c/both/jobs/cpu.cfs_period_us", "100000\n");
    assert_int_equal(tn_cgroup_read(root).memory, 5000);
    assert_int_equal(tn_cgroup_read(root).cores, SIZE_MAX);
    put("c/both/jobs/7/cpu.cfs_quota_us", "250000\n");
    put("c/both/jobs/7/cpu.cfs_period_us", "100000\n");
    assert_int_equal(tn_cgroup_read(root).cores, 3);
}

static void a_container_sees_its_group_at_the_mount_point(void **state) {
    (void)state;
    put("proc/self/cgroup", "4:memory:/docker/ab/inner\n");
    put("proc/self/mountinfo", MOUNT("/docker/a", "/other", "cgroup cgroup rw,memory")
                                   MOUNT("/docker/ab", "/c", "cgroup cgroup rw,memory"));
    put("other/memory.limit_in_bytes", "1\n");
    put("c/memory.limit_in_bytes", "7000\n");
    assert_int_equal(tn_cgroup_read(root).memory, 7000);
    put("c/inner/memory.limit_in_bytes", "6000\n");
    assert_int_equal(tn_cgroup_read(root).memory, 6000);
}

static void version_2_counts_the_high_mark(void **state) {
    (void)state;
    put("proc/self/cgroup", "0::/a/b\n");
    put("proc/self/mountinfo", MOUNT("/", "/c", "cgroup2 cgroup2 rw"));
    put("c/a/b/memory.max", "8000\n");
    put("c/a/b/memory.high", "max\n");
    put("c/a/b/cpu.max", "max 100000\n");
    assert_int_equal(tn_cgroup_read(root).memory, 8000);
    assert_int_equal(tn_cgroup_read(root).cores, SIZE_MAX);
    put("c/a/memory.high", "4000\n");
    put("c/a/cpu.max", "50000 100000\n");
    assert_int_equal(tn_cgroup_read(root).memory, 4000);
    assert_int_equal(tn_cgroup_read(root).cores, 1);
}

static void spills_avoid_a_folder_in_memory(void **state) {
    (void)state;
    assert_string_equal(tn_machine_prefer_disk("/dev/shm", "/var/tmp"), "/var/tmp");
    assert_string_equal(tn_machine_prefer_disk("/dev/shm", "/no/such/folder"), "/dev/shm");
    assert_string_equal(tn_machine_prefer_disk("/var/tmp", "/dev/shm"), "/var/tmp");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(version_1_takes_the_tightest_of_nested_groups, make_root,
                                        remove_root),
        cmocka_unit_test_setup_teardown(a_container_sees_its_group_at_the_mount_point, make_root,
                                        remove_root),
        cmocka_unit_test_setup_teardown(version_2_counts_the_high_mark, make_root, remove_root),
        cmocka_unit_test(spills_avoid_a_folder_in_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
