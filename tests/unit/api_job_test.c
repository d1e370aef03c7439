/* A job as a whole: its description, progress, cancellation, and two at once. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>

#include "api_support.h"

static tn_job *with_input(const tn_settings *settings) {
    write_file("a.csv", "k,v\n1,a\n");
    tn_job *job = tn_job_new(settings);
    tn_job_add_input(job, &(tn_input){.path = "a.csv"});
    return job;
}

static int backwards(tn_bytes a, tn_bytes b, UNUSED void *argument) {
    return tn_bytes_compare(b, a);
}

static tn_status drop(UNUSED tn_task *task, UNUSED const char *name, UNUSED tn_bytes key,
                      UNUSED tn_bytes value) {
    return TN_OK;
}

/* Describes a job with one mistake, and gives words of its message. NULL after the last. */
static const char *make_mistake(tn_job *job, int which) {
    const tn_callbacks reducer = {.reduce = emit_all};
    switch (which) {
    case 0: return tn_job_add_input(job, &(tn_input){0}), "an input has no path";
    case 1: return tn_job_add_input(job, NULL), "a tn_input is NULL";
    case 2:
        return tn_job_add_input(job, &(tn_input){.path = "a.csv", .read = TN_LIST("header")}),
               "KEY=VALUE, such as header=false, not 'header'";
    case 3:
        return tn_job_add_input(job, &(tn_input){.path = "a.csv", .fields = TN_LIST("w")}),
               "a.csv has no field 'w'";
    case 4: return tn_job_chain(job, &reducer), "a chained mapper needs `map`";
    case 5: return tn_job_set_reducer(job, &reducer), tn_job_set_reducer(job, &reducer), "already";
    case 6: return tn_job_set_combiner(job, &reducer), "can have no combiner";
    case 7:
        return tn_job_set_sorting(job, &(tn_sorting){.compare = backwards, .partitions = 2}),
               "give `partition` too";
    case 8: return tn_job_set_output(job, &(tn_destination){.folder = "x", .file = "y"}), "one of";
    case 9:
        return tn_job_set_output(job, &(tn_destination){.file = "x", .compression = "lzo"}),
               "'lzo'";
    case 10: return tn_job_add_named_output(job, "../x"), "'../x' cannot name an output";
    case 11:
        return tn_job_add_named_output(job, "x"),
               tn_job_set_output(job, &(tn_destination){.file = "x"}), "need a folder";
    case 12: return tn_job_set_output(job, &(tn_destination){.file = "x/"}), "as `folder`";
    case 13:
        return tn_job_set_output(job, &(tn_destination){.receive = drop, .compression = "gzip"}),
               "not for `receive`";
    default: return NULL;
    }
}

TEST(the_run_reports_the_first_mistake_of_the_description) {
    tn_job *job;
    const char *words;
    for (int which = 0; (words = make_mistake(job = with_input(NULL), which)); which++)
        assert_refused(job, TN_INVALID, words);
    assert_failed(job, tn_job_run(job), TN_INVALID, "no output");
    assert_refused(tn_job_new(NULL), TN_INVALID, "no input");
    assert_refused(with_input(&(tn_settings){.memory = 64}), TN_INVALID, "the minimum is 32 MiB");
}

TEST(pairs_do_not_go_to_a_file_with_a_columnar_name) {
    const char *const names[] = {"out.parquet", "out.ORC"};
    for (size_t i = 0; i < TN_COUNT(names); i++) {
        write_file("pairs.csv", "k,v\na,1\n");
        tn_job *job = tn_job_new(NULL);
        tn_job_add_input(job, &(tn_input){.path = "pairs.csv"});
        tn_job_set_output(job, &(tn_destination){.file = names[i]});
        assert_failed(job, tn_job_run(job), TN_INVALID, "tn_job_query");
        assert_int_not_equal(access(names[i], F_OK), 0);
    }
}

TEST(pairs_do_not_replace_a_database) {
    tn_job *job = with_input(NULL);
    tn_job_set_output(job, &(tn_destination){.file = "shop.db"});
    tn_job *maker = tn_job_new(NULL);
    const tn_query_options query = {
        .sql = "SELECT 1 AS k", .output = "shop.db", .write = TN_LIST("table=t")};
    assert_int_equal(tn_job_query(maker, &query), TN_OK);
    tn_job_free(maker);
    assert_failed(job, tn_job_run(job), TN_INVALID, "is a database");
}

TEST(a_job_that_had_no_memory_takes_every_call) {
    for (int which = 0; make_mistake(NULL, which); which++) {
    }
    tn_job_cancel(NULL);
    assert_int_equal(tn_job_counter(NULL, "x"), 0);
    assert_failed(NULL, tn_job_run(NULL), TN_FAILED, "out of memory");
}

TEST(a_job_runs_once) {
    tn_job *job = with_input(NULL);
    tn_job_set_output(job, &(tn_destination){.file = "out"});
    assert_int_equal(tn_job_run(job), TN_OK);
    assert_failed(job, tn_job_run(job), TN_INVALID, "only once");
}

TEST(an_output_folder_cannot_replace_an_input) {
    mkdir("data", 0700);
    write_file("data/a.csv", "k\n1\n");
    tn_job *job = tn_job_new(NULL);
    tn_job_add_input(job, &(tn_input){.path = "data/a.csv"});
    tn_job_set_output(job, &(tn_destination){.folder = "data", .overwrite = true});
    assert_int_not_equal(tn_job_run(job), TN_OK);
    tn_job_free(job);
    assert_file("data/a.csv", "k\n1\n");
}

TEST(structs_of_older_and_newer_programs_are_understood) {
    struct {
        tn_input known;
        uint64_t later;
    } input = {.known = {.path = "a.csv", .state_size = SIZE_MAX}};
    tn_job *job = with_input(NULL);
    tn_job_add_input_sized(job, &input.known, offsetof(tn_input, setup));
    input.known.state_size = 0;
    tn_job_add_input_sized(job, &input.known, sizeof input);
    assert_gives(job, "1\ta\n1\ta\n1\ta\n");

    input.later = 1;
    job = tn_job_new(NULL);
    tn_job_add_input_sized(job, &input.known, sizeof input);
    assert_refused(job, TN_INVALID, "sets a field that libtenon " TN_VERSION " does not have");
}

TEST(a_description_is_copied) {
    char path[] = "a.csv", option[] = "header=false", field[] = "c2", out[] = "out";
    tn_job *job = with_input(NULL);
    tn_job_add_input(job,
                     &(tn_input){.path = path, .read = TN_LIST(option), .fields = TN_LIST(field)});
    tn_job_set_output(job, &(tn_destination){.file = out});
    path[0] = option[0] = field[0] = out[0] = '?';
    assert_done(job, tn_job_run(job));
    assert_file("out", "1\ta\nv\na\n");
}

typedef struct {
    pthread_t thread;
    bool was_elsewhere;
    tn_job_progress last;
    char notice[200];
} observer;

static void observe(tn_job *job, const tn_job_progress *progress, void *argument) {
    observer *seen = argument;
    seen->was_elsewhere |= !pthread_equal(seen->thread, pthread_self());
    seen->last = *progress;
    if (access("out", F_OK) == 0)
        tn_job_cancel(job); /* too late to count */
}

static void hear(const char *message, void *argument) {
    observer *seen = argument;
    snprintf(seen->notice, sizeof seen->notice, "%s", message);
}

TEST(progress_and_notices_reach_the_program) {
    observer seen = {.thread = pthread_self()};
    write_file("a.csv", "k,v\n1,a\n2,b,extra\n3,c\n");
    tn_job *job =
        tn_job_new(&(tn_settings){.progress = observe, .notice = hear, .argument = &seen});
    tn_job_add_input(job, &(tn_input){.path = "a.csv", .read = TN_LIST("ignore_errors=true")});
    run_to_file(job, "out");
    assert_false(seen.was_elsewhere);
    assert_memory_equal(&seen.last, (&(tn_job_progress){22, 22, 2, 0}), sizeof seen.last);
    assert_non_null(strstr(seen.notice, "skipped 1 bad row"));
}

static void cancel_at_once(tn_job *job, UNUSED const tn_job_progress *progress,
                           UNUSED void *argument) {
    tn_job_cancel(job);
}

static tn_status emit_for_ever(tn_task *task, tn_bytes key, UNUSED tn_group *group) {
    for (;; usleep(100))
        TN_TRY(tn_emit(task, key, key));
}

TEST(a_job_can_be_cancelled_before_its_run_in_a_reducer_or_on_a_stalled_pipe) {
    tn_job *job = with_input(NULL);
    tn_job_cancel(job);
    assert_refused(job, TN_CANCELLED, "cancelled");

    const tn_settings impatient = {.progress = cancel_at_once};
    job = with_input(&impatient);
    tn_job_set_reducer(job, &(tn_callbacks){.reduce = emit_for_ever});
    assert_refused(job, TN_CANCELLED, "cancelled");

    assert_int_equal(mkfifo("pipe", 0600), 0);
    int writer = open("pipe", O_RDWR);
    job = with_input(&impatient);
    tn_job_add_input(job, &(tn_input){.path = "pipe"});
    assert_refused(job, TN_CANCELLED, "cancelled");
    close(writer);
}

static tn_status use_everything(tn_task *task, const tn_record *row) {
    tn_values found = tn_lookup(task, 1, tn_field(row, 0));
    TN_TRY(tn_count(task, "rows", 1));
    TN_TRY(tn_emit_to(task, "seen", tn_fields(row, 0, 2), TN_NOTHING));
    return tn_emitf(task, tn_printf(task, "%" PRIu64, found.count), "%s", "");
}

/* Takes all of a job's budget but `room` bytes, and gives how much that was. */
static size_t leave_only(tn_job *job, size_t room) {
    size_t taken = 0;
    for (size_t step = SIZE_MAX / 4 + 1; step; step /= 2)
        taken += tn_charge(&job->cx, step) == TN_OK ? step : 0;
    job->cx.status = TN_OK;
    tn_refund(&job->cx, room);
    return taken - room;
}

TEST(memory_that_runs_out_at_any_point_is_a_clean_error) {
    write_numbered("a.csv", 2000, 200);
    tn_status status = TN_FAILED;
    size_t failures = 0;
    for (size_t room = 0; status != TN_OK; room += room / 64 + 512, failures++) {
        tn_job *job = new_small_job(1, 256 * TN_KIB);
        size_t taken = leave_only(job, room);
        tn_job_add_side_input(job, &(tn_input){.path = "a.csv", .tag = 1});
        tn_job_add_input(job, &(tn_input){.path = "a.csv", .map = use_everything});
        tn_job_set_combiner(job, &(tn_callbacks){.reduce = emit_all});
        tn_job_set_reducer(job, &(tn_callbacks){.reduce = count_values});
        tn_job_set_output(job, &(tn_destination){.folder = "out"});
        tn_job_add_named_output(job, "seen");
        status = tn_job_run(job);
        assert_listing("*", status == TN_OK ? "a.csv out " : "a.csv ");
        assert_true(status == TN_OK || strstr(tn_job_error(job), "out of memory"));
        tn_arena_release(&job->arena);
        assert_int_equal(job->cx.allocated, taken);
        tn_job_free(job);
    }
    assert_file("out/part-r-00000", "10\t2000\n");
    assert_true(failures > 50);
}

/* Each job's first record waits for the other jobs', so all are surely running at once. */
static tn_status meet(tn_task *task, const tn_record *row) {
    if (tn_record_line(row) == 2)
        pthread_barrier_wait(tn_task_argument(task));
    if (tn_record_line(row) == 2 && strcmp(tn_record_file(row), "bad.csv") == 0)
        return tn_error(task, "only this job fails");
    return tn_forward(task, row);
}

static void *run_job(void *job) {
    return tn_job_run(job) == TN_OK ? job : NULL;
}

TEST(jobs_run_at_once_and_fail_apart) {
    const char *inputs[] = {"a.csv", "b.csv", "bad.csv"}, *outputs[] = {"a", "b", "bad"};
    pthread_barrier_t all;
    pthread_barrier_init(&all, NULL, 3);
    tn_job *jobs[3];
    pthread_t threads[3];
    for (size_t i = 0; i < 3; i++) {
        write_numbered(inputs[i], 30000, 2 + i);
        jobs[i] = new_small_job(2, 256 * TN_KIB);
        tn_job_add_input(jobs[i], &(tn_input){.path = inputs[i], .map = meet, .argument = &all});
        tn_job_set_reducer(jobs[i], &(tn_callbacks){.reduce = count_values});
        tn_job_set_output(jobs[i], &(tn_destination){.file = outputs[i]});
        pthread_create(&threads[i], NULL, run_job, jobs[i]);
    }
    void *succeeded[3];
    for (size_t i = 0; i < 3; i++)
        pthread_join(threads[i], &succeeded[i]);
    pthread_barrier_destroy(&all);
    assert_true(succeeded[0] && succeeded[1] && !succeeded[2]);
    assert_string_equal(tn_job_error(jobs[2]), "bad.csv, line 2: only this job fails");
    assert_file("a", "0\t15000\n1\t15000\n");
    assert_file("b", "0\t10000\n1\t10000\n2\t10000\n");
    for (size_t i = 0; i < 3; i++)
        tn_job_free(jobs[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(the_run_reports_the_first_mistake_of_the_description),
        IN_SCRATCH(pairs_do_not_go_to_a_file_with_a_columnar_name),
        IN_SCRATCH(pairs_do_not_replace_a_database),
        IN_SCRATCH(a_job_that_had_no_memory_takes_every_call),
        IN_SCRATCH(a_job_runs_once),
        IN_SCRATCH(an_output_folder_cannot_replace_an_input),
        IN_SCRATCH(structs_of_older_and_newer_programs_are_understood),
        IN_SCRATCH(a_description_is_copied),
        IN_SCRATCH(progress_and_notices_reach_the_program),
        IN_SCRATCH(a_job_can_be_cancelled_before_its_run_in_a_reducer_or_on_a_stalled_pipe),
        IN_SCRATCH(memory_that_runs_out_at_any_point_is_a_clean_error),
        IN_SCRATCH(jobs_run_at_once_and_fail_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
