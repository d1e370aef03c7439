/* What the tests of the library share. Each test has a scratch folder as its working directory. */
#pragma once

#include <ftw.h>
#include <glob.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "api/job.h"

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)
#define TEST(name) static void name(__attribute__((unused)) void **state)
#define UNUSED __attribute__((unused))

static inline int enter_scratch(void **state) {
    char *folder;
    const char *base = getenv("TMPDIR");
    assert_true(asprintf(&folder, "%s/tenon-test-XXXXXX", base && *base ? base : "/tmp") > 0);
    *state = folder;
    return !mkdtemp(folder) || chdir(folder);
}

static inline int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
                               UNUSED struct FTW *walk) {
    return remove(path);
}

static inline int leave_scratch(void **state) {
    int failed = chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failed;
}

static inline void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

/* `key,n`, where n counts from 0, and the keys are below `keys` and in no order. */
static inline void write_numbered(const char *path, size_t rows, size_t keys) {
    FILE *file = fopen(path, "w");
    fputs("key,n\n", file);
    for (size_t n = 0; n < rows; n++)
        fprintf(file, "%zu,%zu\n", n * 7919 % keys, n);
    assert_int_equal(fclose(file), 0);
}

/* The caller frees it. */
static inline char *read_file(const char *path) {
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    char *text = NULL;
    bool is_empty = getdelim(&text, &(size_t){0}, '\0', file) < 0;
    fclose(file);
    if (is_empty)
        free(text);
    return is_empty ? strdup("") : text;
}

static inline void assert_file(const char *path, const char *wanted) {
    char *text = read_file(path);
    assert_string_equal(text, wanted);
    free(text);
}

/* The paths that match, hidden ones too, each followed by a space. */
static inline void assert_listing(const char *pattern, const char *wanted) {
    char listing[4096] = "", *end = listing;
    glob_t found;
    glob(pattern, GLOB_PERIOD, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (found.gl_pathv[i][strlen(found.gl_pathv[i]) - 1] != '.')
            end += sprintf(end, "%s ", found.gl_pathv[i]);
    globfree(&found);
    assert_string_equal(listing, wanted);
}

/* A job that cuts even small files into many tasks, and with a `quota`, spills them. */
static inline tn_job *new_small_job(size_t threads, size_t quota) {
    tn_job *job = tn_job_new(&(tn_settings){.threads = threads});
    job->run_options.split_size = 4 * TN_KIB;
    job->run_options.quota = quota;
    return job;
}

/* These check a job's outcome, and free it. */
static inline void assert_done(tn_job *job, tn_status status) {
    assert_string_equal(tn_job_error(job), "");
    assert_int_equal(status, TN_OK);
    tn_arena_release(&job->arena);
    assert_int_equal(job->cx.allocated, 0);
    tn_job_free(job);
}

static inline void assert_failed(tn_job *job, tn_status status, tn_status wanted,
                                 const char *words) {
    if (!strstr(tn_job_error(job), words))
        fail_msg("\"%s\" lacks \"%s\"", tn_job_error(job), words);
    assert_int_equal(status, wanted);
    tn_job_free(job);
}

static inline void run_to_file(tn_job *job, const char *path) {
    tn_job_set_output(job, &(tn_destination){.file = path});
    assert_done(job, tn_job_run(job));
}

static inline void assert_gives(tn_job *job, const char *wanted) {
    run_to_file(job, "result");
    assert_file("result", wanted);
}

/* The job must leave no output, nor any trace of one. */
static inline void assert_refused(tn_job *job, tn_status wanted, const char *words) {
    if (!tn_job_has_output(job))
        tn_job_set_output(job, &(tn_destination){.folder = "refused"});
    assert_failed(job, tn_job_run(job), wanted, words);
    assert_listing("*refused*", "");
    assert_listing(".*", "");
}

static inline tn_status emit_all(tn_task *task, tn_bytes key, tn_group *group) {
    tn_values values = tn_group_values(group, 0);
    for (tn_bytes value; tn_next(&values, &value);)
        TN_TRY(tn_emit(task, key, value));
    return TN_OK;
}

static inline tn_status count_values(tn_task *task, tn_bytes key, tn_group *group) {
    return tn_emitf(task, key, "%" PRIu64, tn_group_values(group, 0).count);
}
