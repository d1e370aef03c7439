/* Jobs for test_avro_library.py, on a schema that is known only when they run.
 *
 *     avro_jobs structs IN OUT MODULE   through the structs of a generated header, and the sort
 *     avro_jobs generic IN OUT SCHEMA   a line of JSON for each record, by the generic view
 *     avro_jobs sort IN OUT SCHEMA      a line for each key, with the numbers of its records */
#include <dlfcn.h>
#include <stdio.h>
#include <tenon_avro.h>

static const tn_avro_type *type;

static tn_status map_struct(tn_task *task, const tn_record *record) {
    TN_TRY(tn_avro_unpack(tn_avro_record(record), type, tn_task_state(task)));
    return tn_avro_emit(task, tn_avro_of_long(task, (int64_t)tn_record_line(record)),
                        tn_avro_pack(task, type, tn_task_state(task)));
}

static tn_status write_structs(tn_task *task, tn_bytes key, tn_group *group) {
    (void)key;
    tn_values values = tn_group_values(group, 0);
    for (tn_bytes value; tn_next(&values, &value);) {
        TN_TRY(tn_avro_unpack(tn_avro_value(task, value), type, tn_task_state(task)));
        TN_TRY(tn_avro_write(task, tn_avro_pack(task, type, tn_task_state(task))));
    }
    return TN_OK;
}

/* Takes the record apart, and has it made again. */
static tn_status map_generic(tn_task *task, const tn_record *record) {
    tn_avro_datum whole = tn_avro_record(record), fields[16];
    size_t count = 0;
    tn_avro_items items = tn_avro_items_of(whole);
    while (count < 16 && tn_avro_next(&items, &fields[count])) {
        if (count % 2)
            fields[count] = tn_avro_get(whole, items.name.data);
        count++;
    }
    return tn_emit(task, TN_NOTHING, tn_avro_text(tn_avro_make(task, type, fields, count)));
}

static tn_status map_key(tn_task *task, const tn_record *record) {
    return tn_avro_emit(task, tn_avro_record(record),
                        tn_avro_of_long(task, (int64_t)tn_record_line(record) - 1));
}

static tn_status list_group(tn_task *task, tn_bytes key, tn_group *group) {
    tn_bytes list = tn_bytes_of("");
    tn_values values = tn_group_values(group, 0);
    for (tn_bytes value; tn_next(&values, &value);)
        list = tn_printf(task, "%.*s %d", TN_SPLAT(list),
                         (int)tn_avro_long(tn_avro_value(task, value)));
    return tn_emit(task, list, tn_avro_text(tn_avro_key(task, key)));
}

static void describe(tn_job *job, const char *mode, const char *path) {
    bool has_structs = strcmp(mode, "structs") == 0, sorts = strcmp(mode, "sort") == 0;
    tn_map_function *map = has_structs ? map_struct : sorts ? map_key : map_generic;
    tn_job_add_input(job, &(tn_input){.path = path, .map = map, .state_size = type->size});
    tn_job_read_avro(job, type);
    if (has_structs) {
        tn_job_shuffle_avro(job, TN_AVRO_SCALAR(int64_t), type);
        tn_job_set_reducer(job, &(tn_callbacks){.reduce = write_structs, .state_size = type->size});
        tn_job_write_avro(job, type);
    } else if (sorts) {
        tn_job_shuffle_avro(job, type, TN_AVRO_SCALAR(int));
        tn_job_set_reducer(job, &(tn_callbacks){.reduce = list_group});
    }
}

int main(int argc, char **argv) {
    if (argc != 5)
        return 2;
    const tn_avro_type of_file = {.schema_file = argv[4]};
    type = &of_file;
    if (strcmp(argv[1], "structs") == 0)
        type = *(const tn_avro_type **)dlsym(dlopen(argv[4], RTLD_NOW), "root");
    tn_job *job = tn_job_new(NULL);
    describe(job, argv[1], argv[2]);
    tn_job_set_output(job, &(tn_destination){.file = argv[3]});
    tn_status status = tn_job_run(job);
    fputs(tn_job_error(job), stderr);
    tn_job_free(job);
    return (int)status;
}
