/* The library's join and query. */
#include "api_support.h"

static tn_job *with_files(const tn_settings *settings) {
    write_file("people.csv", "id,name\n1,Ann\n02,Bo\n3,Cy\n");
    write_file("pay.csv", "1,10\n2,NA\n1,5\n");
    return tn_job_new(settings);
}

static void keep_progress(UNUSED tn_job *job, const tn_job_progress *progress, void *last) {
    *(tn_job_progress *)last = *progress;
}

TEST(a_join_takes_the_commands_options) {
    tn_job_progress last = {0};
    tn_job *job = with_files(&(tn_settings){.progress = keep_progress, .argument = &last});
    tn_join_options join = {.inputs = TN_LIST("people.csv", "pay.csv"),
                            .read = TN_LIST("1:header=true", "header=false", "2:nullstr=NA"),
                            .on = "id=c1",
                            .how = "left",
                            .select = "name,c2 AS pay",
                            .numeric = true,
                            .output = "out.tsv"};
    assert_done(job, tn_job_join(job, &join));
    assert_file("out.tsv", "name\tpay\nAnn\t10\nAnn\t5\nBo\t\nCy\t\n");
    assert_int_equal(last.records_out, 4);
}

static void keep_notice(const char *message, void *kept) {
    snprintf(kept, 200, "%s", message);
}

TEST(a_join_tells_the_program_of_a_near_miss) {
    char notice[200] = "";
    tn_job *job = with_files(&(tn_settings){.notice = keep_notice, .argument = notice});
    write_file("names.csv", "name\nAnn\nBO\n");
    tn_join_options join = {
        .inputs = TN_LIST("people.csv", "names.csv"), .on = "name", .output = "out.csv"};
    assert_done(job, tn_job_join(job, &join));
    assert_non_null(strstr(notice, "'Bo' in people.csv and 'BO' in names.csv"));
}

TEST(a_wrong_join_is_refused) {
    const char *const *both = TN_LIST("people.csv", "people.csv");
    const struct {
        tn_join_options join;
        const char *words;
    } cases[] = {
        {{.inputs = both, .on = "id"}, "`output`"},
        {{.inputs = both, .on = "id", .output = "out", .how = "outer"}, "not 'outer'"},
        {{.inputs = both, .on = "id", .output = "out", .read = TN_LIST("3:skip=1")},
         "is not an input"},
        {{.inputs = TN_LIST("-", "-"), .on = "id", .output = "out"}, "only one of the inputs"},
        {{.inputs = both, .on = "di", .output = "out"}, "'di'"},
    };
    for (size_t i = 0; i < TN_COUNT(cases); i++) {
        tn_job *job = with_files(NULL);
        assert_failed(job, tn_job_join(job, &cases[i].join), TN_INVALID, cases[i].words);
    }
    tn_job *job = with_files(NULL);
    tn_job_add_input(job, &(tn_input){.path = "pay.csv"});
    assert_failed(job, tn_job_join(job, &cases[0].join), TN_INVALID, "needs a new job");
    assert_listing("out*", "");
}

TEST(a_query_takes_tables_and_parameters_that_stay_text) {
    tn_job *job = with_files(NULL);
    tn_query_options query = {
        .sql = "SELECT name, sum(c2) AS total, ${note} AS note "
               "FROM 'people.csv' JOIN pay ON id = c1 GROUP BY name",
        .tables = TN_LIST("pay=pay.csv"),
        .read = TN_LIST("pay:header=false"),
        .parameters = TN_LIST("note=' OR 1=1 --"),
        .output = "out",
        .format = "jsonl",
    };
    assert_done(job, tn_job_query(job, &query));
    assert_file("out", "{\"name\":\"Ann\",\"total\":15,\"note\":\"' OR 1=1 --\"}\n");
}

TEST(a_query_needs_distinct_tables_and_a_place_for_its_rows) {
    tn_job *job = with_files(NULL);
    tn_query_options query = {.sql = "SELECT name FROM 'people.csv'"};
    assert_failed(job, tn_job_query(job, &query), TN_INVALID, "needs `output`");

    job = with_files(NULL);
    tn_query_options twice = {.sql = query.sql, .tables = TN_LIST("t=a", "T=b"), .output = "-"};
    assert_failed(job, tn_job_query(job, &twice), TN_INVALID, "'T' is named twice");

    job = with_files(NULL);
    query.sql = "COPY (SELECT name FROM 'people.csv' WHERE id = 2) TO 'out.csv'";
    assert_done(job, tn_job_query(job, &query));
    assert_file("out.csv", "name\nBo\n");

    job = with_files(NULL);
    query.write = TN_LIST("header=false");
    assert_done(job, tn_job_query(job, &query));
    assert_file("out.csv", "Bo\n");

    job = with_files(NULL);
    tn_join_options join = {.inputs = TN_LIST("people.csv", "people.csv"),
                            .on = "id",
                            .output = "out.jsonl",
                            .write = query.write};
    assert_failed(job, tn_job_join(job, &join), TN_INVALID, "does not apply to jsonl");
}

TEST(a_diff_counts_its_rows) {
    tn_job *job = with_files(NULL);
    write_file("old.csv", "id,v,at\n1,a,5\n2,b,6\n");
    write_file("new.csv", "id,v,at\n1,a,7\n");
    write_file("more.csv", "id,v,at\n2,c,8\n");
    tn_job_set_extra_options(job, &(tn_extra_options){.more_paths = TN_LIST("2=more.csv")});
    const tn_diff_options diff = {.inputs = TN_LIST("old.csv", "new.csv"),
                                  .on = "id",
                                  .ignore = TN_LIST("at"),
                                  .output = "out"};
    assert_int_equal(tn_job_diff(job, &diff), TN_OK);
    assert_file("out", "change,id,column,old,new\nchanged,2,v,b,c\n");
    assert_non_null(strstr(tn_job_stats(job), "\"rows_out\": 1,"));
    tn_job_free(job);
}

TEST(a_join_that_matches_too_little_leaves_its_audit) {
    tn_job *job = with_files(NULL);
    write_file("a.csv", "id\n07\n8\n");
    write_file("b.csv", "id\n7\n8\n");
    const tn_join_options join = {.inputs = TN_LIST("a.csv", "b.csv"),
                                  .keys = TN_LIST("id"),
                                  .min_match = "99%",
                                  .output = "out"};
    const tn_status status = tn_job_join(job, &join);
    assert_non_null(strstr(tn_job_audit(job), "but for leading zeros"));
    assert_non_null(strstr(tn_job_stats(job), "\"match_rate\": 0.5"));
    assert_failed(job, status, TN_FAILED, "only 50%");
    assert_listing("out*", "");
}

TEST(parameters_have_types) {
    tn_job *job = with_files(NULL);
    const tn_parameter ids[] = {{.type = TN_PARAMETER_NUMBER, .text = tn_bytes_of("2")},
                                {.type = TN_PARAMETER_NUMBER, .text = tn_bytes_of("-3")}};
    const tn_parameter values[] = {
        {"day", TN_PARAMETER_DATE, .text = tn_bytes_of("2024-02-28")},
        {"code", TN_PARAMETER_VARCHAR, .text = tn_bytes_at("12') --", 2)},
        {"ids", TN_PARAMETER_LIST, .items = ids, .item_count = 2}};
    const tn_query_options query = {
        .sql = "SELECT ${day} + 2 AS a, typeof(${code}) || ${code} AS b, -3 IN ${ids} AS c",
        .values = values,
        .value_count = TN_COUNT(values),
        .output = "out"};
    assert_int_equal(tn_job_query(job, &query), TN_OK);
    assert_file("out", "a,b,c\n2024-03-01,VARCHAR12,true\n");
    tn_job_free(job);
}

TEST(an_error_has_a_place) {
    tn_job *job = with_files(NULL);
    write_file("a.csv", "id,n\n1,2\n2,x\n");
    tn_query_options query = {.sql = "SELECT sum(n) FROM 'a.csv'", .output = "out"};
    assert_int_equal(tn_job_query(job, &query), TN_FAILED);
    const tn_error_place *place = tn_job_error_place(job);
    assert_string_equal(place->file, "a.csv");
    assert_int_equal(place->line, 3);
    assert_string_equal(place->column, "n");
    tn_job_free(job);

    job = tn_job_new(NULL);
    query.sql = "SELECT 1,\n  'é' + FROM 'a.csv'";
    assert_int_equal(tn_job_check_query(job, &query, &(bool){false}), TN_INVALID);
    place = tn_job_error_place(job);
    assert_null(place->file);
    assert_int_equal(place->line, 2);
    assert_int_equal(place->character, 9);
    tn_job_free(job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_join_takes_the_commands_options),
        IN_SCRATCH(a_join_tells_the_program_of_a_near_miss),
        IN_SCRATCH(a_wrong_join_is_refused),
        IN_SCRATCH(a_query_takes_tables_and_parameters_that_stay_text),
        IN_SCRATCH(a_diff_counts_its_rows),
        IN_SCRATCH(a_join_that_matches_too_little_leaves_its_audit),
        IN_SCRATCH(parameters_have_types),
        IN_SCRATCH(an_error_has_a_place),
        IN_SCRATCH(a_query_needs_distinct_tables_and_a_place_for_its_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
