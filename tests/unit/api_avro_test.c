/* tenon_avro.h: tables for a program's own structs, the generic view, and each way to misuse them.
 */
#include <tenon_avro.h>

#include "api_support.h"

typedef enum { RED, GREEN } Colour;

typedef struct {
    char *key;
    double value;
} Score;

struct Person {
    uint8_t age;
    char code[4];
    const char *nickname;
    Colour colour;
    float height;
    bool has_height;
    int lucky_count;
    short *lucky;
    Score *scores;
    size_t score_count;
    struct Person *boss;
    uint8_t hash[2];
    tn_avro_datum extra;
};

static const tn_avro_type colour_type = {TN_AVRO_ENUM_OF(Colour),
                                         .symbols = TN_LIST("RED", "GREEN")};
static const tn_avro_member score_members[] = {
    {TN_AVRO_FIELD(Score, key)}, {TN_AVRO_FIELD(Score, value)}, {0}};
static const tn_avro_type score_type = {TN_AVRO_STRUCT(Score), .members = score_members};
static const tn_avro_type person_type;
static const tn_avro_member person_members[] = {
    {TN_AVRO_FIELD(struct Person, age), .attributes = TN_AVRO_JSON({"name" : "years"})},
    {TN_AVRO_FIELD(struct Person, code)},
    {TN_AVRO_OPTIONAL(struct Person, nickname, nickname, TN_AVRO_SCALAR(char *))},
    {TN_AVRO_FIELD_OF(struct Person, colour, &colour_type)},
    {TN_AVRO_OPTIONAL(struct Person, height, has_height, TN_AVRO_SCALAR(float))},
    {TN_AVRO_LIST(struct Person, lucky, lucky_count, TN_AVRO_SCALAR(short))},
    {TN_AVRO_DICTIONARY(struct Person, scores, score_count, &score_type)},
    {TN_AVRO_POINTER(struct Person, boss, &person_type)},
    {TN_AVRO_FIELD(struct Person, hash)},
    {TN_AVRO_FIELD_OF(struct Person, extra, TN_AVRO_SCHEMA("[\"null\", \"long\"]"))},
    {0},
};
static const tn_avro_type person_type = {TN_AVRO_STRUCT(struct Person), .members = person_members};

static const tn_avro_type *const long_type = TN_AVRO_SCALAR(int64_t);
static const tn_avro_type *const string_type = TN_AVRO_SCHEMA("\"string\"");

static tn_job *map_one_row(tn_map_function *map) {
    write_file("in.csv", "a\n1\n");
    tn_job *job = tn_job_new(NULL);
    tn_job_add_input(job, &(tn_input){.path = "in.csv", .map = map});
    return job;
}

static tn_status write_ann(tn_task *task, UNUSED const tn_record *row) {
    struct Person boss = {.age = 255, .colour = GREEN};
    struct Person ann = {30,
                         "abc",
                         "Annie",
                         RED,
                         1.5F,
                         true,
                         2,
                         (short[]){-7, 300},
                         &(Score){"go", 0.5},
                         1,
                         &boss,
                         {1, 2},
                         tn_avro_of_long(task, 9)};
    return tn_avro_write(task, tn_avro_pack(task, &person_type, &ann));
}

static tn_job *map_ann(tn_map_function *map) {
    tn_job *job = map_one_row(write_ann);
    tn_job_write_avro(job, &person_type);
    run_to_file(job, "ann.avro");
    job = tn_job_new(NULL);
    tn_job_add_input(job, &(tn_input){.path = "ann.avro", .map = map});
    tn_job_read_avro(job, &person_type);
    return job;
}

static tn_status print_repacked(tn_task *task, const tn_record *record) {
    struct Person person;
    memset(&person, 0xff, sizeof person);
    TN_TRY(tn_avro_unpack(tn_avro_record(record), &person_type, &person));
    return tn_emit(task, tn_bytes_of(person.code),
                   tn_avro_text(tn_avro_pack(task, &person_type, &person)));
}

TEST(a_struct_of_every_form_is_written_and_read) {
    assert_gives(
        map_ann(print_repacked),
        "abc\t{\"years\":30,\"code\":\"abc\",\"nickname\":\"Annie\",\"colour\":\"RED\","
        "\"height\":1.5,\"lucky\":[-7,300],\"scores\":{\"go\":0.5},\"boss\":{\"years\":255,"
        "\"code\":\"\",\"nickname\":null,\"colour\":\"GREEN\",\"height\":null,\"lucky\":[],"
        "\"scores\":{},\"boss\":null,\"hash\":\"AAA=\",\"extra\":null},\"hash\":\"AQI=\","
        "\"extra\":9}\n");
}

static tn_status look_by_name(tn_task *task, const tn_record *record) {
    tn_avro_datum ann = tn_avro_record(record), boss = tn_avro_get(ann, "boss");
    int64_t sum = 0;
    tn_avro_items lucky = tn_avro_items_of(tn_avro_get(ann, "lucky"));
    for (tn_avro_datum number; tn_avro_next(&lucky, &number);)
        sum += tn_avro_long(number);
    tn_avro_datum scores = tn_avro_get(ann, "scores");
    return tn_emitf(task, tn_avro_bytes(tn_avro_get(boss, "colour")), "%s %" PRId64 " %g %d %d",
                    tn_avro_name_of(boss), sum, tn_avro_double(tn_avro_get(scores, "go")),
                    tn_avro_kind_of(tn_avro_get(scores, "chess")) == TN_AVRO_NULL,
                    tn_avro_kind_of(tn_avro_get(tn_avro_get(boss, "boss"), "code")) ==
                        TN_AVRO_NULL);
}

TEST(the_generic_view_reaches_every_part) {
    assert_gives(map_ann(look_by_name), "GREEN\tPerson 293 0.5 1 1\n");
}

/* Defines a mapper that is one statement about Ann, which must fail. */
#define MISUSE(name, statement)                                                                    \
    static tn_status name(UNUSED tn_task *task, const tn_record *record) {                         \
        UNUSED tn_avro_datum ann = tn_avro_record(record);                                         \
        statement;                                                                                 \
        return TN_OK;                                                                              \
    }
#define UNPACK(datum, c_type)                                                                      \
    __typeof__(c_type) object;                                                                     \
    TN_TRY(tn_avro_unpack(datum, TN_AVRO_SCALAR(c_type), &object))
#define PRINT_PERSON(...)                                                                          \
    tn_avro_text(tn_avro_pack(task, &person_type, &(struct Person){__VA_ARGS__}))

MISUSE(get_unknown, tn_avro_get(ann, "age"))
MISUSE(read_null, tn_avro_long(tn_avro_get(tn_avro_get(ann, "boss"), "extra")))
MISUSE(unpack_narrow, UNPACK(tn_avro_get(tn_avro_get(ann, "boss"), "years"), int8_t))
MISUSE(unpack_negative, UNPACK(tn_avro_of_long(task, -1), uint64_t))
MISUSE(unpack_long_text, UNPACK(tn_avro_get(ann, "nickname"), char[5]))
MISUSE(unpack_nul, UNPACK(tn_avro_of_bytes(task, tn_bytes_at("a\0b", 3)), char *))
MISUSE(unpack_other, UNPACK(tn_avro_get(ann, "code"), double))
MISUSE(pack_bad_enum, PRINT_PERSON(.colour = 2))
MISUSE(pack_bad_text, PRINT_PERSON(.nickname = "\xff"))
MISUSE(pack_cycle, struct Person self = {.boss = &self}; PRINT_PERSON(.boss = &self))
MISUSE(make_short, tn_avro_make(task, &score_type, &ann, 1))
MISUSE(write_untyped, tn_avro_write(task, ann))

TEST(a_value_that_does_not_fit_stops_the_job) {
    static const struct {
        tn_map_function *map;
        const char *words;
    } cases[] = {
        {get_unknown, "record 'Person' has no field 'age'"},
        {read_null, "null cannot be read as an integer"},
        {unpack_narrow, "255 does not fit int8_t"},
        {unpack_negative, "-1 does not fit uint64_t"},
        {unpack_long_text, "'Annie' does not fit an array of 5 bytes"},
        {unpack_nul, "holds a NUL"},
        {unpack_other, "string cannot be read as double"},
        {pack_bad_enum, "field 'colour': 2 is out of range for enum 'Colour'"},
        {pack_bad_text, "field 'nickname'"},
        {pack_cycle, "past the limit of 256 deep"},
        {make_short, "is not made of 1 parts"},
        {write_untyped, "call tn_job_write_avro"},
    };
    for (size_t i = 0; i < TN_COUNT(cases); i++)
        assert_refused(map_ann(cases[i].map), TN_FAILED, cases[i].words);
}

MISUSE(emit_ann, tn_avro_emit(task, tn_avro_get(ann, "code"), ann))
MISUSE(emit_text, tn_emit(task, tn_bytes_of("k"), tn_bytes_of("v")))

static tn_job *shuffle_ann(tn_map_function *map, const tn_avro_type *key,
                           const tn_avro_type *value) {
    tn_job *job = map_ann(map);
    tn_job_shuffle_avro(job, key, value);
    tn_job_set_reducer(job, &(tn_callbacks){.reduce = count_values});
    return job;
}

TEST(what_is_emitted_must_be_of_the_declared_types) {
    const tn_avro_type *narrower = TN_AVRO_SCHEMA(TN_AVRO_JSON(
        {"type" : "record", "name" : "Person", "fields" : [ {"name" : "years", "type" : "int"} ]}));
    assert_refused(shuffle_ann(emit_ann, long_type, &person_type), TN_FAILED,
                   "the key is not of the declared type: string cannot be read as long");
    assert_refused(shuffle_ann(emit_ann, string_type, narrower), TN_FAILED,
                   "the value is not of the declared type: field 'code' would be lost");
    assert_refused(shuffle_ann(emit_text, string_type, string_type), TN_FAILED, "tenon_avro.h");
    assert_refused(shuffle_ann(emit_ann, &person_type, long_type), TN_INVALID, "map has no order");
    assert_refused(map_ann(emit_ann), TN_FAILED, "use tn_avro_write");
    assert_refused(map_one_row(get_unknown), TN_FAILED, "an input that has tn_job_read_avro");
}

static void assert_bad_type(const tn_avro_type *type, const char *words) {
    tn_job *job = map_one_row(NULL);
    tn_job_read_avro(job, type);
    assert_refused(job, TN_INVALID, words);
}

TEST(a_table_that_contradicts_its_struct_is_refused) {
    const tn_avro_member wrong_size[] = {{TN_AVRO_FIELD_OF(struct Person, age, long_type)}, {0}};
    const tn_avro_member wrong_item[] = {
        {TN_AVRO_LIST(struct Person, lucky, lucky_count, long_type)}, {0}};
    assert_bad_type(TN_AVRO_TYPE(TN_AVRO_STRUCT(struct Person), .members = wrong_size), "'age'");
    assert_bad_type(TN_AVRO_TYPE(TN_AVRO_STRUCT(struct Person), .members = wrong_item), "'lucky'");
    assert_bad_type(TN_AVRO_TYPE(TN_AVRO_STRUCT(Score), .members = person_members), "outside");
    assert_bad_type(TN_AVRO_TYPE(TN_AVRO_ENUM_OF(Colour)), "needs `symbols`");
    assert_bad_type(NULL, "is NULL");
}

TEST(a_table_for_a_later_version_is_refused) {
    const tn_avro_member later[] = {{TN_AVRO_FIELD(Score, key), .extension = ""}, {0}};
    assert_bad_type(TN_AVRO_TYPE(TN_AVRO_STRUCT(Score), .members = later), "an `extension`");
    assert_bad_type(TN_AVRO_TYPE(.schema = "\"long\"", .extension = ""), "an `extension`");
    assert_bad_type(TN_AVRO_TYPE(.form = TN_C_CHOICE + 1), "a `form`");
}

TEST(an_output_that_no_avro_reader_could_open_is_refused) {
    tn_job *job = map_one_row(write_ann);
    tn_job_set_output(job, &(tn_destination){.folder = "refused", .compression = "gzip"});
    tn_job_write_avro(job, &person_type);
    assert_refused(job, TN_INVALID, "Avro files compress their own blocks");
    job = map_one_row(NULL);
    tn_job_set_output(job, &(tn_destination){.file = "refused.AVRO"});
    assert_refused(job, TN_INVALID, "call tn_job_write_avro");
}

static tn_status emit_square(tn_task *task, const tn_record *row) {
    int64_t key;
    TN_TRY(tn_to_integer(task, tn_field(row, 0), &key));
    return tn_avro_emit(task, tn_avro_of_long(task, key), tn_avro_of_long(task, key * key));
}

static tn_status look_up_square(tn_task *task, const tn_record *pair) {
    tn_avro_datum key = tn_avro_key(task, tn_field(pair, 0));
    tn_values squares = tn_avro_lookup(task, 1, key);
    for (tn_bytes square; tn_next(&squares, &square);)
        TN_TRY(tn_avro_emit(task, tn_avro_of_long(task, -tn_avro_long(key)),
                            tn_avro_value(task, square)));
    return TN_OK;
}

static tn_avro_datum add_up(tn_task *task, tn_group *group) {
    int64_t sum = 0;
    tn_values values = tn_group_values(group, 0);
    for (tn_bytes value; tn_next(&values, &value);)
        sum += tn_avro_long(tn_avro_value(task, value));
    return tn_avro_of_long(task, sum);
}

static tn_status combine(tn_task *task, tn_bytes key, tn_group *group) {
    return tn_avro_emit(task, tn_avro_key(task, key), add_up(task, group));
}

static tn_status print_sum(tn_task *task, tn_bytes key, tn_group *group) {
    return tn_emit(task, tn_avro_text(tn_avro_key(task, key)), tn_avro_text(add_up(task, group)));
}

TEST(avro_pairs_pass_through_chains_side_inputs_and_a_combiner) {
    write_numbered("big.csv", 12000, 12);
    write_file("side.csv", "k\n2\n10\n3\n");
    tn_job *job = new_small_job(3, 0);
    tn_job_add_side_input(job, &(tn_input){.path = "side.csv", .tag = 1, .map = emit_square});
    tn_job_add_input(job, &(tn_input){.path = "big.csv", .map = emit_square});
    tn_job_chain(job, &(tn_callbacks){.map = look_up_square});
    tn_job_shuffle_avro(job, TN_AVRO_SCALAR(int), long_type);
    tn_job_set_combiner(job, &(tn_callbacks){.reduce = combine});
    tn_job_set_reducer(job, &(tn_callbacks){.reduce = print_sum});
    assert_gives(job, "-10\t100000\n-3\t9000\n-2\t4000\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_struct_of_every_form_is_written_and_read),
        IN_SCRATCH(the_generic_view_reaches_every_part),
        IN_SCRATCH(a_value_that_does_not_fit_stops_the_job),
        IN_SCRATCH(what_is_emitted_must_be_of_the_declared_types),
        IN_SCRATCH(a_table_that_contradicts_its_struct_is_refused),
        IN_SCRATCH(a_table_for_a_later_version_is_refused),
        IN_SCRATCH(an_output_that_no_avro_reader_could_open_is_refused),
        IN_SCRATCH(avro_pairs_pass_through_chains_side_inputs_and_a_combiner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
