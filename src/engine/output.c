#include "engine/output.h"

#include "engine/output/arrow.h"
#include "engine/output/form.h"
#include "engine/output/loading.h"
#include "engine/output/packer.h"
#include "engine/output/partitions.h"
#include "engine/output/row_groups.h"
#include "format/database.h"
#include "format/storage.h"
#include "io/staging.h"

/* Workers share this many part files, all open at once. */
enum { MOST_PARTS = 8 };

typedef struct {
    tn_file file; /* unused if the output is one file */
    tn_outlet outlet;
    tn_group_file *groups; /* if the format is columnar */
} part;

struct tn_output {
    tn_stage stage;
    tn_arena *arena;
    tn_output_form form;
    tn_layout declared; /* the result's, with the names and types of the table that it goes to */
    bool keeps_order;
    _Atomic uint64_t rows;
    tn_packing packing;
    tn_group_packing *group_packing; /* in its place, if the format is columnar */
    tn_typing *typing;               /* before the stage, if types must be inferred */
    tn_typed_target target;
    const tn_run *run;

    tn_loading *loading; /* one of the four is set */
    tn_arrow_output *arrow;
    tn_staged_file *file;
    tn_staged_folder *folder;
    const tn_folder_finisher *finisher;
    part parts[MOST_PARTS];
    size_t part_count;
    tn_partitions *partitions; /* in place of the parts, with --partition-by */
};

typedef struct {
    tn_local_state local;
    tn_output *output;
    tn_packer packer;
    tn_partition_feed *feed; /* either of these, if set, takes the place of the packer */
    tn_group_packer *groups;
} output_local;

static tn_status push(tn_local_state *local, const tn_batch *batch) {
    output_local *self = TN_OWNER(local, output_local, local);
    atomic_fetch_add_explicit(&self->output->rows, batch->rows, memory_order_relaxed);
    if (self->groups)
        return tn_group_packer_add(self->groups, batch);
    return self->feed ? tn_partition_feed_add(self->feed, batch)
                      : tn_packer_add(&self->packer, batch);
}

static tn_status flush(tn_local_state *local) {
    return tn_packer_flush(&TN_OWNER(local, output_local, local)->packer);
}

static tn_status end_morsel_of_groups(tn_local_state *local) {
    return tn_group_packer_end_morsel(TN_OWNER(local, output_local, local)->groups);
}

static tn_status encode_after_turn(tn_local_state *local) {
    return tn_group_packer_after_turn(TN_OWNER(local, output_local, local)->groups);
}

static tn_status flush_groups(tn_local_state *local) {
    return tn_group_packer_flush(TN_OWNER(local, output_local, local)->groups);
}

static tn_status open_group_local(output_local *self, tn_worker *worker, const part *target) {
    const bool keeps_order = self->output->keeps_order;
    TN_TRY(tn_group_packer_new(worker, self->output->group_packing, keeps_order, &self->groups));
    tn_group_packer_aim(self->groups, target->groups);
    self->local.form = TN_DENSE_FORM;
    self->local.end_pipeline = flush_groups;
    if (keeps_order) {
        self->local.end_morsel = end_morsel_of_groups;
        self->local.after_turn = encode_after_turn;
    }
    return TN_OK;
}

/* In order, a worker can go on only as far as it can hold what it has encoded. */
static size_t backlog_room(const tn_output *output, const tn_run *run) {
    size_t affordable = run->cx->memory / 32 / run->threads / TN_PIECE_SIZE;
    return tn_clamp(affordable, 1, output->keeps_order ? 256 : 4);
}

static tn_status open_local(tn_stage *stage, tn_worker *worker, tn_local_state **local) {
    tn_output *output = TN_OWNER(stage, tn_output, stage);
    output_local *self;
    TN_NEW(self, &worker->arena, 1);
    *self = (output_local){.local.push = push, .output = output};
    *local = &self->local;
    if (output->partitions)
        return tn_partition_feed_new(output->partitions, worker, &self->feed);
    part *target = &output->parts[worker->index % output->part_count];
    if (target->groups)
        return open_group_local(self, worker, target);

    TN_TRY(tn_packer_init(&self->packer, &worker->arena, &output->packing,
                          backlog_room(output, worker->run)));
    self->packer.outlet = &target->outlet;
    self->local.form = output->packing.writer->form;
    self->local.end_pipeline = flush;
    if (output->keeps_order) {
        self->packer.in_order = worker;
        self->local.end_morsel = flush;
    }
    return TN_OK;
}

static tn_status open_file(tn_output *output, const tn_output_options *options) {
    TN_TRY(tn_staged_file_open(output->arena, options->path, options->sync, &output->file));
    tn_outlet_init(&output->parts[0].outlet, tn_staged_file_view(output->file));
    if (output->parts[0].outlet.is_terminal && tn_output_is_binary(options))
        return tn_invalid(
            output->arena->cx,
            "%s is a terminal, which takes no binary or compressed output; name a file",
            output->parts[0].outlet.file->name);
    output->parts[0].outlet.before_write = options->before_write;
    output->parts[0].outlet.listener = options->listener;
    output->part_count = 1;
    return TN_OK;
}

static tn_status open_parts(tn_output *output, size_t count) {
    for (; output->part_count < count; output->part_count++) {
        part *next = &output->parts[output->part_count];
        tn_shown name = tn_output_form_part_name(&output->form, output->part_count);
        TN_TRY(tn_staged_folder_append(output->folder, name.text, &next->file));
        TN_TRY(tn_arena_defer(output->arena, tn_file_release, &next->file));
        tn_outlet_init(&next->outlet, &next->file);
    }
    return TN_OK;
}

static tn_status open_files(tn_output *output, const tn_run *run,
                            const tn_output_options *options) {
    if (!output->form.is_folder)
        return open_file(output, options);
    tn_folder_options rules = {.overwrite = options->overwrite,
                               .sync = options->sync,
                               .is_unmarked = options->part_names == TN_HIVE_PARTS};
    TN_TRY(tn_staged_folder_open(output->arena, options->path, rules, &output->folder));
    output->finisher = options->finisher;
    if (output->partitions)
        return TN_OK;
    const bool is_one_file = output->keeps_order || options->part_names == TN_HIVE_PARTS;
    return open_parts(output, is_one_file ? 1 : tn_min(run->threads, MOST_PARTS));
}

/* All that depends on the columns' types, for files that are open. */
static tn_status open_columnar_writer(tn_typed_target *target, const tn_schema *schema) {
    tn_output *output = TN_OWNER(target, tn_output, target);
    tn_partitions *partitions = output->partitions;
    if (partitions) {
        for (size_t c = 0; c < partitions->kept_count; c++)
            partitions->layout.schema.columns[c].type = schema->columns[partitions->kept[c]].type;
        schema = &partitions->layout.schema;
    }
    const tn_columnar_writer *writer = output->form.format->columnar_writer;
    tn_arena *arena = output->arena;
    TN_NEW(output->group_packing, arena, 1);
    TN_TRY(tn_group_packing_init(output->group_packing, arena, output->run, schema, writer,
                                 output->form.codec, output->form.row_group_size));
    for (part *next = output->parts; next < output->parts + output->part_count; next++)
        TN_TRY(tn_group_file_new(arena, output->group_packing, &next->outlet, &next->groups));
    return TN_OK;
}

/* A workbook's writer goes by the kind of each value. */
static tn_status ignore_schema(tn_typed_target *target, const tn_schema *schema) {
    (void)target, (void)schema;
    return TN_OK;
}

/* A partition's folder is named by the text of its value. */
tn_status tn_output_open_columns(tn_arena *arena, const tn_output_options *options,
                                 const tn_schema *schema, tn_result_types *types) {
    const tn_format *format = tn_output_form_of(options).format;
    const bool is_typed = format->columnar_writer || format->is_workbook ||
                          format == &tn_database_format || tn_is_arrow_output(options->path);
    const bool keeps_text = tn_write_option_is(&options->write, TN_WRITE_TYPES, "text");
    bool *is_left;
    TN_NEW(is_left, arena, schema->count);
    for (size_t c = 0; c < schema->count; c++)
        is_left[c] = !is_typed || (keeps_text && schema->columns[c].type.kind != TN_DECIMAL);
    for (size_t i = 0; i < options->partition_count; i++) {
        const size_t key = tn_schema_find(schema, options->partition_by[i]);
        if (key != TN_NO_COLUMN)
            is_left[key] = true;
    }
    return tn_result_types_init(types, arena, schema, is_left);
}

/* A table that exists has its types already. */
static tn_status open_table(tn_output *output, tn_run *run, const tn_output_options *options,
                            const tn_schema *schema, tn_result_types *types) {
    TN_TRY(tn_loading_new(output->arena, options, output->keeps_order, &output->rows,
                          &output->loading));
    tn_typed_target *target = &output->loading->target;
    return types->count && tn_loader_creates(output->loading->loader)
               ? tn_typing_new(output->arena, run, types, output->keeps_order, target,
                               &output->typing)
               : target->set_schema(target, schema);
}

/* Batches that have been given cannot be taken back, so no type may be a guess. */
static tn_status open_arrow(tn_output *output, tn_run *run, const tn_schema *schema,
                            tn_result_types *types) {
    TN_TRY(tn_arrow_output_new(output->arena, run, output->keeps_order, &output->rows,
                               &output->arrow));
    tn_typed_target *target = &output->arrow->target;
    types->may_guess = false;
    return types->count ? tn_typing_new(output->arena, run, types, output->keeps_order, target,
                                        &output->typing)
                        : target->set_schema(target, schema);
}

tn_status tn_output_open(tn_arena *parent, tn_run *run, const tn_output_options *options,
                         const tn_layout *layout, tn_result_types *types, bool keeps_order,
                         tn_output **result) {
    TN_TRY(tn_output_check(parent->cx, options));
    tn_arena *arena = tn_arena_child(parent);
    if (!arena)
        return TN_FAILED;
    tn_output *output;
    TN_NEW(output, arena, 1);
    *output = (tn_output){
        .stage = {.open = open_local, .takes_turns = keeps_order && !options->partition_count},
        .arena = arena,
        .keeps_order = keeps_order,
        .target = {open_columnar_writer, &output->stage},
        .run = run,
        .form = tn_output_form_of(options),
    };
    *result = output;
    if (options->write.declared && options->write.declared->columns.count) {
        output->declared = *layout;
        TN_TRY(tn_declared_table_apply(options->write.declared, arena, &output->declared.schema));
        layout = &output->declared;
    }
    const tn_schema *schema = &layout->schema;
    if (tn_is_arrow_output(options->path))
        return open_arrow(output, run, schema, types);
    if (output->form.format == &tn_database_format)
        return open_table(output, run, options, schema, types);
    if (output->form.format->columnar_writer)
        run->threads = tn_min(run->threads, tn_group_most_workers(arena->cx, &layout->schema));
    if (options->partition_count) {
        TN_TRY(tn_partitions_new(arena, run, options, &layout->schema, &output->partitions));
        layout = &output->partitions->layout;
    }

    if (output->form.format->columnar_writer) {
        TN_TRY(open_files(output, run, options));
        if (output->file && tn_staged_file_is_direct(output->file))
            types->may_guess = false;
        return types->count
                   ? tn_typing_new(arena, run, types, keeps_order, &output->target, &output->typing)
                   : open_columnar_writer(&output->target, schema);
    }
    tn_writer *writer;
    TN_TRY(output->form.format->open_writer(arena, layout, &options->write, &writer));
    TN_TRY(tn_packing_init(&output->packing, arena, writer, output->form.compression));
    if (output->form.is_folder && (writer->is_serial || writer->render))
        return tn_invalid(arena->cx, "--to %s cannot be written to a folder", options->format);
    TN_TRY(open_files(output, run, options));
    if (!output->form.format->is_workbook || !types->count)
        return TN_OK;
    output->target.set_schema = ignore_schema;
    types->may_guess &= !tn_staged_file_is_direct(output->file);
    return tn_typing_new(arena, run, types, keeps_order, &output->target, &output->typing);
}

tn_stage *tn_output_stage(tn_output *output) {
    if (output->typing)
        return tn_typing_stage(output->typing);
    if (output->arrow)
        return &output->arrow->stage;
    return output->loading ? &output->loading->stage : &output->stage;
}

bool tn_output_can_be_withdrawn(const tn_output *output) {
    if (output->arrow)
        return !output->arrow->has_given;
    return !output->file || !output->parts[0].outlet.has_bytes ||
           !tn_staged_file_is_direct(output->file);
}

uint64_t tn_output_rows(const tn_output *output) {
    return atomic_load_explicit(&output->rows, memory_order_relaxed);
}

/* A part that got no rows is dropped, but an empty result keeps one, for its columns' names. */
static tn_status end_parts(tn_output *output) {
    tn_packer *packer;
    TN_NEW(packer, output->arena, 1);
    if (!output->group_packing)
        TN_TRY(tn_packer_init(packer, output->arena, &output->packing, 1));
    for (size_t i = 0; i < output->part_count; i++) {
        part *ended = &output->parts[i];
        packer->outlet = &ended->outlet;
        bool has_rows =
            ended->groups ? tn_group_file_has_rows(ended->groups) : ended->outlet.is_begun;
        if (has_rows || (i == 0 && (output->file || !(output->rows || output->form.first_part))))
            TN_TRY(ended->groups ? tn_group_file_end(ended->groups) : tn_packer_end_file(packer));
        else
            TN_TRY(tn_staged_folder_discard(output->folder,
                                            tn_output_form_part_name(&output->form, i).text));
        if (output->folder)
            TN_TRY(tn_file_close(&ended->file));
    }
    return TN_OK;
}

tn_status tn_output_prepare(tn_output *output) {
    TN_TRY(tn_check(output->arena->cx));
    if (output->typing)
        TN_TRY(tn_typing_finish(output->typing));
    if (output->arrow)
        return TN_OK;
    if (output->loading)
        return tn_loader_prepare(output->loading->loader);
    if (output->partitions)
        TN_TRY(tn_partitions_write(output->partitions, &output->packing, output->group_packing,
                                   output->folder,
                                   tn_output_form_part_name(&output->form, 0).text));
    else
        TN_TRY(end_parts(output));
    if (output->finisher)
        TN_TRY(output->finisher->finish(output->finisher, tn_staged_folder_path(output->folder)));
    return output->file ? tn_staged_file_prepare(output->file)
                        : tn_staged_folder_prepare(output->folder);
}

tn_status tn_output_commit(tn_output *output) {
    if (output->arrow)
        return tn_arrow_output_end(output->arrow);
    if (output->loading)
        return tn_loader_commit(output->loading->loader);
    return output->file ? tn_staged_file_commit(output->file)
                        : tn_staged_folder_commit(output->folder);
}
