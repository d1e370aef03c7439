/* The Avro types of a job's inputs, sort and output, and the calls that cross them. */
#include <xxhash.h>

#include "api/avro/prepare.h"
#include "api/avro/state.h"
#include "base/bytes.h"
#include "format/avro/avro.h"
#include "format/avro/json.h"

static tn_status read_avro(tn_job *job, const tn_avro_type *type) {
    tn_avro_job *avro;
    TN_TRY(tn_avro_job_of(job, &avro));
    tn_input_def *input = job->input_count ? &job->inputs[job->input_count - 1] : NULL;
    if (!input || input->options.whole_records)
        return tn_invalid(&job->cx, "tn_job_read_avro comes once after each input that it is for");
    if (input->fields || input->options.schema)
        return tn_invalid(&job->cx, "%s has an Avro type, so it can have no `fields` or `schema`",
                          input->path);
    input->options.format = "avro";
    return tn_avro_node_of(job, type, &input->options.whole_records);
}

void tn_job_read_avro(tn_job *job, const tn_avro_type *type) {
    read_avro(job, type);
}

static tn_status shuffle_avro(tn_job *job, const tn_avro_type *key, const tn_avro_type *value) {
    tn_avro_job *avro;
    TN_TRY(tn_avro_job_of(job, &avro));
    if (job->has_typed_shuffle)
        return tn_invalid(&job->cx, "the job has a key type and a value type already");
    job->has_typed_shuffle = true;
    TN_TRY(tn_avro_node_of(job, key, &avro->key));
    return tn_avro_node_of(job, value, &avro->value);
}

void tn_job_shuffle_avro(tn_job *job, const tn_avro_type *key, const tn_avro_type *value) {
    shuffle_avro(job, key, value);
}

static tn_status write_avro(tn_job *job, const tn_avro_type *type) {
    tn_avro_job *avro;
    TN_TRY(tn_avro_job_of(job, &avro));
    if (job->writer)
        return tn_invalid(&job->cx, "the job has an output type already");
    TN_TRY(tn_avro_node_of(job, type, &avro->output));
    const char *schema = tn_avro_json_text(&job->arena, avro->output->json);
    job->part_suffix = ".avro";
    return schema ? tn_avro_encoded_writer_open(&job->arena, schema, &job->writer) : TN_FAILED;
}

void tn_job_write_avro(tn_job *job, const tn_avro_type *type) {
    write_avro(job, type);
}

static tn_bytes ordered_part(tn_bytes sort_key) {
    tn_bytes ordered, encoded;
    tn_avro_split_sort_key(sort_key, &ordered, &encoded);
    return ordered;
}

static int compare_ordered(tn_bytes a, tn_bytes b, void *argument) {
    (void)argument;
    return tn_bytes_compare(ordered_part(a), ordered_part(b));
}

static size_t partition_ordered(tn_bytes key, size_t partitions, void *argument) {
    (void)argument;
    key = ordered_part(key);
    return XXH3_64bits(key.data, key.size) % partitions;
}

static tn_status check_output(tn_job *job) {
    const tn_destination *output = &job->output;
    if (job->writer && output->compression)
        return tn_invalid(&job->cx, "Avro files compress their own blocks, so the output can have "
                                    "no `compression`");
    if (!job->writer && output->file && tn_has_suffix(tn_bytes_of(output->file), ".avro"))
        return tn_invalid(&job->cx, "%s would get lines of text; call tn_job_write_avro",
                          output->file);
    return TN_OK;
}

tn_status tn_avro_prepare(tn_job *job) {
    tn_avro_job *avro;
    TN_TRY(tn_avro_job_of(job, &avro));
    TN_TRY(check_output(job));
    if (!avro->key)
        return TN_OK;
    tn_sorting *sorting = &job->sorting;
    if (sorting->compare || sorting->group || sorting->partition)
        return tn_invalid(&job->cx, "Avro keys sort by their type, so the sorting can have no "
                                    "`compare`, `group` or `partition`");
    bool ignores = false;
    TN_TRY(tn_avro_check_key(&job->arena, avro->key, &ignores));
    if (ignores) {
        sorting->compare = compare_ordered;
        sorting->partition = partition_ordered;
    }
    return TN_OK;
}

tn_avro_datum tn_avro_record(const tn_record *record) {
    tn_task *task = record->task;
    const tn_chain *chain = task->chain;
    const tn_avro_node *node = chain->input ? chain->input->options.whole_records : NULL;
    if (node && record->schema != &chain->execution->pair_schema)
        for (size_t c = 0; c < record->schema->count; c++) /* the others are partitions */
            if (record->columns[c].cells[record->row].kind == TN_BINARY)
                return tn_avro_wrap(tn_avro_hold(
                    task, node, tn_value_bytes(&record->columns[c].cells[record->row])));
    tn_error(task, "tn_avro_record is for the records of an input that has tn_job_read_avro");
    return tn_avro_of_null(task);
}

static tn_status find_shuffle(tn_task *task, const tn_avro_job **avro) {
    *avro = tn_task_job(task)->avro;
    if (!(*avro)->key)
        return tn_error(task, "the job has no Avro key and value; call tn_job_shuffle_avro");
    return TN_OK;
}

tn_avro_datum tn_avro_key(tn_task *task, tn_bytes key) {
    const tn_avro_job *avro;
    tn_bytes ordered, encoded;
    if (find_shuffle(task, &avro) == TN_OK && tn_avro_split_sort_key(key, &ordered, &encoded))
        return tn_avro_wrap(tn_avro_hold(task, avro->key, encoded));
    tn_error(task, "%s is not a key that tn_avro_emit made", tn_show(key).text);
    return tn_avro_of_null(task);
}

tn_avro_datum tn_avro_value(tn_task *task, tn_bytes value) {
    const tn_avro_job *avro;
    if (find_shuffle(task, &avro) != TN_OK)
        return tn_avro_of_null(task);
    return tn_avro_wrap(tn_avro_hold(task, avro->value, value));
}

static tn_status encode(tn_task *task, const char *what, tn_avro_datum datum,
                        const tn_avro_node *node, tn_buffer *out) {
    tn_avro_held held = tn_avro_unwrap(datum);
    tn_avro_in in;
    tn_avro_in_start(&in, NULL, NULL);
    out->size = 0;
    if (!tn_avro_put_held(&in, &held, node, TN_AVRO_LOSSLESS, out))
        return tn_avro_report(task, what, &in);
    return tn_check(task->cx);
}

/* Leaves the buffer for values free. */
static tn_status make_sort_key(tn_task *task, tn_avro_datum key, tn_bytes *sort_key) {
    static const char what[] = "the key is not of the declared type";
    const tn_avro_job *avro;
    tn_avro_task *buffers;
    TN_TRY(find_shuffle(task, &avro));
    TN_TRY(tn_avro_task_of(task, &buffers));
    TN_TRY(encode(task, what, key, avro->key, &buffers->key));
    tn_avro_in in;
    tn_avro_in_over(&in, tn_buffer_view(&buffers->key));
    buffers->sort_key.size = 0;
    bool is_sound = tn_avro_put_sort_key(&in, avro->key, &buffers->value, &buffers->sort_key);
    *sort_key = tn_buffer_view(&buffers->sort_key);
    return is_sound ? TN_OK : tn_avro_report(task, what, &in);
}

static bool emits_to(const tn_task *task, tn_end_point end) {
    return !task->next && task->chain->collector && task->chain->collector->end_point == end;
}

tn_status tn_avro_emit(tn_task *task, tn_avro_datum key, tn_avro_datum value) {
    if (emits_to(task, TN_TO_OUTPUT))
        return tn_error(task, "what this callback emits is the output: use tn_avro_write, or "
                              "tn_emit for text");
    tn_bytes sort_key = TN_NOTHING;
    TN_TRY(make_sort_key(task, key, &sort_key));
    TN_TRY(encode(task, "the value is not of the declared type", value,
                  tn_task_job(task)->avro->value, &task->avro->value));
    return tn_task_emit(task, emits_to(task, TN_TO_SIDE_TABLE) ? ordered_part(sort_key) : sort_key,
                        tn_buffer_view(&task->avro->value));
}

tn_values tn_avro_lookup(tn_task *task, int tag, tn_avro_datum key) {
    tn_bytes sort_key = tn_bytes_of("");
    make_sort_key(task, key, &sort_key);
    return tn_lookup(task, tag, ordered_part(sort_key));
}

tn_status tn_avro_write(tn_task *task, tn_avro_datum record) {
    const tn_avro_node *output = tn_task_job(task)->avro->output;
    if (!output)
        return tn_error(task, "the job has no Avro output; call tn_job_write_avro");
    if (!emits_to(task, TN_TO_OUTPUT))
        return tn_error(task, "only the last callback before the output can call tn_avro_write");
    tn_avro_task *buffers;
    TN_TRY(tn_avro_task_of(task, &buffers));
    TN_TRY(encode(task, "the record is not of the output's type", record, output, &buffers->value));
    return tn_task_emit(task, TN_NOTHING, tn_buffer_view(&buffers->value));
}
