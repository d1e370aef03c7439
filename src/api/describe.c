/* The calls that describe a job. A mistake stays in the job's context, for the run to report. */
#include "api/job.h"
#include "format/read_settings.h"

enum { MOST_INPUTS = UINT16_MAX, MOST_PARTITIONS = 100000, LONGEST_OUTPUT_NAME = 200 };

static tn_status add_link(tn_job *job, tn_chain_def *chain, tn_callbacks link) {
    TN_APPEND(&job->arena, chain->links, chain->count, link);
    return TN_OK;
}

static tn_status apply_read_options(tn_job *job, const char *const *list,
                                    tn_read_options *options) {
    tn_read_settings reads = {.arena = &job->arena};
    for (; list && *list; list++)
        TN_TRY(tn_read_settings_parse(&reads, *list));
    TN_TRY(tn_read_settings_apply(&reads, NULL, options));
    return tn_read_settings_check_used(&reads, "a tn_input's own options are KEY=VALUE");
}

static tn_status keep_fields(tn_job *job, const char *const *list, tn_input_def *input) {
    size_t count = 0;
    while (list[count])
        count++;
    const char **copy;
    TN_NEW(copy, &job->arena, count + 1);
    for (size_t i = 0; i < count; i++) {
        copy[i] = list[i];
        TN_TRY(tn_job_keep(job, &copy[i]));
    }
    input->fields = copy;
    return TN_OK;
}

static tn_status add_input(tn_job *job, const tn_input *given, size_t size, bool is_side) {
    tn_input input;
    TN_TRY(tn_job_take(job, "tn_input", &input, sizeof input, given, size));
    if (!input.path || !*input.path)
        return tn_invalid(&job->cx, "an input has no path");
    if (job->input_count == MOST_INPUTS)
        return tn_invalid(&job->cx, "a job can have at most %d inputs; name a folder or a glob",
                          MOST_INPUTS);
    tn_input_def def = {
        .path = input.path, .tag = tn_job_find_tag(job, input.tag), .is_side = is_side};
    if (def.tag == job->tag_count)
        TN_APPEND(&job->arena, job->tags, job->tag_count, input.tag);
    TN_TRY(tn_job_keep(job, &def.path));
    TN_TRY(apply_read_options(job, input.read, &def.options));
    if (input.fields)
        TN_TRY(keep_fields(job, input.fields, &def));
    TN_TRY(add_link(job, &def.mappers,
                    (tn_callbacks){.map = input.map ? input.map : tn_forward,
                                   .setup = input.setup,
                                   .cleanup = input.cleanup,
                                   .state_size = input.state_size,
                                   .argument = input.argument}));
    TN_APPEND(&job->arena, job->inputs, job->input_count, def);
    job->latest = &job->inputs[job->input_count - 1].mappers;
    return TN_OK;
}

void tn_job_add_input_sized(tn_job *job, const tn_input *input, size_t size) {
    add_input(job, input, size, false);
}

void tn_job_add_side_input_sized(tn_job *job, const tn_input *input, size_t size) {
    add_input(job, input, size, true);
}

static tn_status chain(tn_job *job, const tn_callbacks *given, size_t size) {
    tn_callbacks mapper;
    TN_TRY(tn_job_take(job, "tn_callbacks", &mapper, sizeof mapper, given, size));
    if (!mapper.map || mapper.reduce)
        return tn_invalid(&job->cx, "a chained mapper needs `map`, and no `reduce`");
    if (!job->latest)
        return tn_invalid(&job->cx, "a chained mapper must follow an input or the reducer");
    return add_link(job, job->latest, mapper);
}

void tn_job_chain_sized(tn_job *job, const tn_callbacks *mapper, size_t size) {
    chain(job, mapper, size);
}

static tn_status set_reducer(tn_job *job, const tn_callbacks *given, size_t size,
                             bool is_combiner) {
    tn_callbacks reducer;
    TN_TRY(tn_job_take(job, "tn_callbacks", &reducer, sizeof reducer, given, size));
    const char *role = is_combiner ? "combiner" : "reducer";
    tn_chain_def *def = is_combiner ? &job->combiner : &job->reducer;
    if (!reducer.reduce || reducer.map)
        return tn_invalid(&job->cx, "a %s needs `reduce`, and no `map`", role);
    if (def->count)
        return tn_invalid(&job->cx, "the job has a %s already", role);
    job->latest = is_combiner ? NULL : def;
    return add_link(job, def, reducer);
}

void tn_job_set_reducer_sized(tn_job *job, const tn_callbacks *reducer, size_t size) {
    set_reducer(job, reducer, size, false);
}

void tn_job_set_combiner_sized(tn_job *job, const tn_callbacks *combiner, size_t size) {
    set_reducer(job, combiner, size, true);
}

static tn_status set_sorting(tn_job *job, const tn_sorting *given, size_t size) {
    tn_sorting sorting;
    TN_TRY(tn_job_take(job, "tn_sorting", &sorting, sizeof sorting, given, size));
    if (job->has_sorting)
        return tn_invalid(&job->cx, "the job has a sorting already");
    if (sorting.partitions > MOST_PARTITIONS)
        return tn_invalid(&job->cx, "a job can have at most %d partitions", MOST_PARTITIONS);
    if (sorting.partitions > 1 && sorting.compare && !sorting.group && !sorting.partition)
        return tn_invalid(&job->cx, "with `compare` and several partitions, give `partition` too: "
                                    "a hash of their bytes could part keys that compare equal");
    job->sorting = sorting;
    job->has_sorting = true;
    return TN_OK;
}

void tn_job_set_sorting_sized(tn_job *job, const tn_sorting *sorting, size_t size) {
    set_sorting(job, sorting, size);
}

static tn_status set_output(tn_job *job, const tn_destination *given, size_t size) {
    tn_destination output;
    TN_TRY(tn_job_take(job, "tn_destination", &output, sizeof output, given, size));
    if (tn_job_has_output(job))
        return tn_invalid(&job->cx, "the job has an output already");
    if (!!output.folder + !!output.file + !!output.receive != 1)
        return tn_invalid(&job->cx, "an output needs one of `folder`, `file` and `receive`");
    if ((output.folder && !*output.folder) || (output.file && !*output.file))
        return tn_invalid(&job->cx, "the output's path is empty");
    if (output.file && output.file[strlen(output.file) - 1] == '/')
        return tn_invalid(&job->cx, "%s ends in /, so give it as `folder`", output.file);
    if (output.receive && output.compression)
        return tn_invalid(&job->cx, "`compression` is for files, and not for `receive`");
    TN_TRY(tn_job_keep(job, &output.folder));
    TN_TRY(tn_job_keep(job, &output.file));
    TN_TRY(tn_job_keep(job, &output.compression));
    job->output = output;
    return TN_OK;
}

void tn_job_set_output_sized(tn_job *job, const tn_destination *output, size_t size) {
    set_output(job, output, size);
}

/* A name starts a file's, which readers must not take for a hidden one, or the main output's. */
static bool is_output_name(const char *name) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    size_t size = strspn(name, allowed);
    return size && size <= LONGEST_OUTPUT_NAME && !name[size] && name[0] != '_' &&
           strcmp(name, "part") != 0;
}

static tn_status add_named_output(tn_job *job, const char *name) {
    if (!name || !is_output_name(name))
        return tn_invalid(&job->cx,
                          "%s cannot name an output: use up to %d letters, digits and `_`, with no "
                          "`_` first, and not `part`",
                          tn_show(tn_bytes_of(name ? name : "")).text, LONGEST_OUTPUT_NAME);
    if (tn_job_find_output(job, name) < job->output_name_count)
        return TN_OK;
    TN_TRY(tn_job_keep(job, &name));
    TN_APPEND(&job->arena, job->output_names, job->output_name_count, name);
    return TN_OK;
}

void tn_job_add_named_output(tn_job *job, const char *name) {
    if (job)
        add_named_output(job, name);
}
