/* The library's map side: records, helpers, chains, tasks and side inputs. */
#include "api_support.h"

static tn_job *map_text(const char *path, const char *text, tn_map_function *map) {
    write_file(path, text);
    tn_job *job = tn_job_new(NULL);
    tn_job_add_input(job, &(tn_input){.path = path, .map = map});
    return job;
}

static tn_status describe(tn_task *task, const tn_record *row) {
    tn_bytes place = tn_printf(task, "%s:%" PRIu64, tn_record_file(row), tn_record_line(row));
    size_t last = tn_field_count(row) - 1;
    return tn_emitf(task, place, "%.*s %s=%.*s%s", TN_SPLAT(tn_field_named(row, "id")),
                    tn_field_name(row, last), TN_SPLAT(tn_field(row, last)),
                    tn_field_is_null(row, last) ? "NULL" : "");
}

TEST(fields_are_found_by_index_and_name_in_any_format) {
    tn_job *job =
        map_text("a.csv", "\xef\xbb\xbfx,ID,y\r\n\"two\nlines\",1,a\r\n,2,\r\n", describe);
    write_file("b.tsv", "3\t1.50\t2024-01-31\n");
    tn_job_add_input(job, &(tn_input){.path = "b.tsv",
                                      .read = TN_LIST("header=false", "names=id,price,day",
                                                      "types=id:BIGINT,day:DATE"),
                                      .map = describe});
    tn_job_add_input(job,
                     &(tn_input){.path = "a.csv", .fields = TN_LIST("y", "id"), .map = describe});
    assert_gives(job, "a.csv:2\t1 y=a\na.csv:4\t2 y=NULL\nb.tsv:1\t3 day=2024-01-31\n"
                      "a.csv:2\t1 ID=1\na.csv:4\t2 ID=2\n");
}

static tn_status name_in_one_buffer(tn_task *task, const tn_record *row) {
    char name[] = "a";
    tn_bytes first = tn_field_named(row, name);
    name[0] = 'b';
    return tn_emit(task, tn_field_named(row, name), first);
}

TEST(a_name_is_read_afresh_each_time) {
    assert_gives(map_text("a.csv", "a,b\n1,2\n3,4\n", name_in_one_buffer), "2\t1\n4\t3\n");
}

TEST(the_default_mapper_forwards_records_and_raw_lines) {
    tn_job *job = map_text("a.csv", "k,x,y\n1,,b\n", NULL);
    tn_job_add_input(job, &(tn_input){.path = "a.csv", .read = TN_LIST("format=lines")});
    assert_gives(job, "1\t\tb\nk,x,y\n1,,b\n");
}

static tn_status ask_too_far(tn_task *task, const tn_record *row) {
    tn_emit(task, tn_field(row, 2), TN_NOTHING);
    return TN_OK;
}

static tn_status misspell(tn_task *task, const tn_record *row) {
    return tn_emit(task, tn_field_named(row, "amuont"), TN_NOTHING);
}

static tn_status fail_silently(UNUSED tn_task *task, UNUSED const tn_record *row) {
    return (tn_status)77;
}

static tn_status emit_too_much(tn_task *task, const tn_record *row) {
    return tn_emit(task, tn_field(row, 0), tn_bytes_at("", SIZE_MAX));
}

TEST(a_mappers_mistake_stops_the_job_and_names_the_line) {
    const char *text = "id,amount\n\n1,2\n";
    assert_refused(map_text("a.csv", text, ask_too_far), TN_FAILED,
                   "a.csv, line 3: there is no field 2: the record has 2");
    assert_refused(map_text("a.csv", text, misspell), TN_FAILED, "did you mean 'amount'?");
    assert_refused(map_text("a.csv", text, fail_silently), TN_FAILED, "line 3: a callback failed");
    assert_refused(map_text("a.csv", text, emit_too_much), TN_FAILED, "past the limit");
}

TEST(text_that_would_read_back_as_other_pairs_is_refused) {
    assert_refused(map_text("a.csv", "k,x,y\n1,a\tb,c\n", NULL), TN_FAILED,
                   "line 2: the field 'x' holds a tab");
    assert_refused(map_text("a.csv", "k,x\n1,\"a\nb\"\n", NULL), TN_FAILED,
                   "line 2: 'a\\nb' holds a line break");
}

static tn_status as_integer(tn_task *task, const tn_record *row) {
    int64_t number;
    TN_TRY(tn_to_integer(task, tn_field(row, 1), &number));
    return tn_emitf(task, TN_NOTHING, "%" PRId64, number);
}

static tn_status as_cents(tn_task *task, const tn_record *row) {
    int64_t number;
    TN_TRY(tn_to_decimal(task, tn_field(row, 1), 2, &number));
    return tn_emitf(task, TN_NOTHING, "%" PRId64, number);
}

static tn_status as_double(tn_task *task, const tn_record *row) {
    double number;
    TN_TRY(tn_to_double(task, tn_field(row, 1), &number));
    return tn_emitf(task, TN_NOTHING, "%g", number);
}

TEST(numbers_are_exact_or_an_error) {
    static const struct {
        tn_map_function *map;
        const char *text, *number, *error;
    } cases[] = {
        {as_integer, " -042\t", "-42\n", NULL},
        {as_integer, "+1.20e+2", "120\n", NULL},
        {as_integer, "-0.0", "0\n", NULL},
        {as_integer, "9223372036854775807", "9223372036854775807\n", NULL},
        {as_integer, "-9223372036854775808", "-9223372036854775808\n", NULL},
        {as_integer, "9223372036854775808", NULL, "does not fit"},
        {as_integer, "1e999999", NULL, "does not fit"},
        {as_integer, "1.5", NULL, "'1.5' is not a whole number"},
        {as_integer, "12kg", NULL, "'12kg' is not a number"},
        {as_integer, "0x10", NULL, "not a number"},
        {as_integer, "-", NULL, "not a number"},
        {as_integer, "", NULL, "'' is not a number"},
        {as_cents, "12.5", "1250\n", NULL},
        {as_cents, "-.010", "-1\n", NULL},
        {as_cents, "0.001", NULL, "more than 2 decimal places"},
        {as_cents, "92233720368547758.08", NULL, "does not fit"},
        {as_double, " -2.5e-3", "-0.0025\n", NULL},
        {as_double, "1e999", NULL, "does not fit"},
        {as_double, "nan", NULL, "not a number"},
    };
    for (size_t i = 0; i < TN_COUNT(cases); i++) {
        char text[80];
        snprintf(text, sizeof text, "k,n\nk,%s\n", cases[i].text);
        tn_job *job = map_text("a.csv", text, cases[i].map);
        if (cases[i].number)
            assert_gives(job, cases[i].number);
        else
            assert_refused(job, TN_FAILED, cases[i].error);
    }
}

static tn_status cut_and_format(tn_task *task, const tn_record *row) {
    tn_bytes text = tn_field(row, 0), wide = tn_printf(task, "%5000d", 7);
    tn_bytes sizes = tn_printf(task, "%zu %c", wide.size, wide.data[4999]);
    return tn_emitf(task, sizes, "[%.*s][%.*s][%.*s][%.*s]", TN_SPLAT(tn_bytes_piece(text, '/', 0)),
                    TN_SPLAT(tn_bytes_piece(text, '/', 1)), TN_SPLAT(tn_bytes_piece(text, '/', 2)),
                    TN_SPLAT(tn_bytes_piece(text, '/', 3)));
}

TEST(texts_are_cut_and_formatted) {
    assert_gives(map_text("a.csv", "path\na//c\n", cut_and_format), "5000 7\t[a][][c][]\n");
}

static tn_status swap(tn_task *task, const tn_record *pair) {
    return tn_emit(task, tn_field_named(pair, "value"), tn_field_named(pair, "key"));
}

static tn_status emit_twice(tn_task *task, const tn_record *row) {
    tn_bytes marked =
        tn_printf(task, "%s%.*s", (char *)tn_task_argument(task), TN_SPLAT(tn_field(row, 1)));
    TN_TRY(tn_emit(task, tn_field(row, 0), marked));
    return tn_emit(task, tn_field(row, 0), marked);
}

TEST(mappers_are_chained_on_both_sides_of_the_sort) {
    tn_job *job = map_text("a.csv", "k,v\n1,b\n2,a\n", NULL);
    tn_job_chain(job, &(tn_callbacks){.map = emit_twice, .argument = "<"});
    tn_job_chain(job, &(tn_callbacks){.map = swap});
    tn_job_set_reducer(job, &(tn_callbacks){.reduce = count_values});
    tn_job_chain(job, &(tn_callbacks){.map = tn_forward});
    tn_job_chain(job, &(tn_callbacks){.map = emit_twice, .argument = ">"});
    assert_gives(job, "<a\t>2\n<a\t>2\n<b\t>2\n<b\t>2\n");
}

TEST(a_map_only_job_keeps_the_order_of_its_input) {
    write_numbered("a.csv", 30000, 100);
    char *wanted = read_file("a.csv");
    for (char *comma = wanted; (comma = strchr(comma, ','));)
        *comma = '\t';
    tn_job *job = new_small_job(4, 0);
    tn_job_add_input(job, &(tn_input){.path = "a.csv"});
    tn_job_set_output(job, &(tn_destination){.folder = "out"});
    assert_done(job, tn_job_run(job));
    assert_listing("out/*", "out/_SUCCESS out/part-m-00000 ");
    assert_file("out/part-m-00000", wanted + strlen("key\tn\n"));
    free(wanted);
}

typedef struct {
    _Atomic int set_up, cleaned_up;
    uint64_t failing_line;
} tally;

typedef struct {
    int64_t rows;
    void *held; /* for the leak checker */
} own_state;

static tn_status set_up(tn_task *task) {
    own_state *own = tn_task_state(task);
    if (own->rows || own->held)
        return tn_error(task, "the state is not fresh");
    own->held = malloc(1);
    ((tally *)tn_task_argument(task))->set_up++;
    return TN_OK;
}

static tn_status count_in_state(tn_task *task, const tn_record *row) {
    ((own_state *)tn_task_state(task))->rows++;
    if (tn_record_line(row) == ((tally *)tn_task_argument(task))->failing_line)
        return tn_error(task, "no %s", "good");
    return tn_count(task, "rows", 1);
}

static tn_status clean_up(tn_task *task) {
    own_state *own = tn_task_state(task);
    free(own->held);
    ((tally *)tn_task_argument(task))->cleaned_up++;
    return tn_emit(task, tn_bytes_of("rows"), TN_PACK(own->rows));
}

static tn_status add_up(tn_task *task, tn_bytes key, tn_group *group) {
    int64_t total = 0;
    tn_values values = tn_group_values(group, 0);
    for (int64_t rows; TN_NEXT_INTO(&values, rows);)
        total += rows;
    TN_TRY(tn_count(task, "groups", 1));
    return tn_emitf(task, key, "%" PRId64, total);
}

static tn_job *count_rows(tally *seen) {
    write_numbered("a.csv", 20000, 100);
    tn_job *job = new_small_job(3, 0);
    tn_job_add_input(job, &(tn_input){.path = "a.csv",
                                      .map = count_in_state,
                                      .setup = set_up,
                                      .cleanup = clean_up,
                                      .state_size = sizeof(own_state),
                                      .argument = seen});
    tn_job_set_reducer(job, &(tn_callbacks){.reduce = add_up});
    return job;
}

TEST(each_task_has_its_own_state_and_counters_add_up) {
    tally seen = {0};
    tn_job *job = count_rows(&seen);
    tn_job_set_output(job, &(tn_destination){.file = "out"});
    tn_status status = tn_job_run(job);
    assert_int_equal(tn_job_counter(job, "rows"), 20000);
    assert_int_equal(tn_job_counter(job, "absent"), 0);
    assert_string_equal(tn_job_counter_name(job, 0), "groups");
    assert_string_equal(tn_job_counter_name(job, 1), "rows");
    assert_null(tn_job_counter_name(job, 2));
    assert_done(job, status);
    assert_file("out", "rows\t20000\n");
    assert_true(seen.set_up > 10 && seen.set_up == seen.cleaned_up);
}

TEST(a_failed_job_still_cleans_its_tasks_up) {
    tally seen = {.failing_line = 12345};
    assert_refused(count_rows(&seen), TN_FAILED, "a.csv, line 12345: no good");
    assert_true(seen.set_up > 10 && seen.set_up == seen.cleaned_up);
}

enum { COLOURS = -5, SIZES = 1000000 };

static tn_status look_up(tn_task *task, const tn_record *row) {
    for (int i = 0; i < 2; i++) {
        tn_values found = tn_lookup(task, i ? SIZES : COLOURS, tn_field(row, 0));
        for (tn_bytes value; tn_next(&found, &value);)
            TN_TRY(tn_emitf(task, found.key, "%.*s of %" PRIu64, TN_SPLAT(value), found.count));
    }
    return TN_OK;
}

static tn_job *look_up_in(tn_job *job, const char *colours) {
    write_file("a.csv", "k,x\n2,x\nnone,x\n,x\n1,x\n");
    write_file("sizes.csv", "k,size\n1,S\n");
    tn_job_add_input(job, &(tn_input){.path = "a.csv", .map = look_up});
    tn_job_add_side_input(job, &(tn_input){.path = colours, .tag = COLOURS});
    tn_job_add_side_input(job, &(tn_input){.path = "sizes.csv", .tag = SIZES});
    return job;
}

TEST(side_inputs_are_looked_up_by_tag_and_key) {
    write_file("colours.csv", "k,colour\n1,red\n2,blue\n,grey\n1,green\n");
    assert_gives(look_up_in(tn_job_new(NULL), "colours.csv"),
                 "2\tblue of 1\n\tgrey of 1\n1\tred of 2\n1\tgreen of 2\n1\tS of 1\n");
    write_numbered("many.csv", 60000, 30000);
    assert_gives(look_up_in(new_small_job(3, 4 * TN_MIB), "many.csv"),
                 "2\t15358 of 2\n2\t45358 of 2\n1\t7679 of 2\n1\t37679 of 2\n1\tS of 1\n");
    assert_refused(look_up_in(new_small_job(3, TN_MIB), "many.csv"), TN_FAILED,
                   "the side inputs do not fit");
    assert_refused(map_text("a.csv", "k\n1\n", look_up), TN_FAILED, "no side input has the tag -5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(fields_are_found_by_index_and_name_in_any_format),
        IN_SCRATCH(a_name_is_read_afresh_each_time),
        IN_SCRATCH(the_default_mapper_forwards_records_and_raw_lines),
        IN_SCRATCH(a_mappers_mistake_stops_the_job_and_names_the_line),
        IN_SCRATCH(text_that_would_read_back_as_other_pairs_is_refused),
        IN_SCRATCH(numbers_are_exact_or_an_error),
        IN_SCRATCH(texts_are_cut_and_formatted),
        IN_SCRATCH(mappers_are_chained_on_both_sides_of_the_sort),
        IN_SCRATCH(a_map_only_job_keeps_the_order_of_its_input),
        IN_SCRATCH(each_task_has_its_own_state_and_counters_add_up),
        IN_SCRATCH(a_failed_job_still_cleans_its_tasks_up),
        IN_SCRATCH(side_inputs_are_looked_up_by_tag_and_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
