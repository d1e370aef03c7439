#include "workflow/stamp.h"

#include <time.h>
#include <xxhash.h>

#include "io/archive.h"
#include "io/listing.h"
#include "workflow/table.h"

#define SECOND ((int64_t)1000 * 1000 * 1000)
#define KERNEL_TICK (SECOND / 100)

/* A look at the disk in a context of its own, where a missing file stops nothing else. */
typedef struct {
    tn_context cx;
    tn_arena arena;
    tn_listing listing;
} survey;

static tn_status survey_init(survey *s, const tn_context *cx, const char *path, bool with_hidden) {
    tn_context_init(&s->cx, cx->memory);
    s->cx.site = cx->site;
    tn_arena_init(&s->arena, &s->cx);
    return with_hidden ? tn_list_all_files(&s->arena, path, &s->listing)
                       : tn_list_unpacked_files(&s->arena, path, &s->listing);
}

static void survey_release(survey *s) {
    tn_arena_release(&s->arena);
    tn_context_release(&s->cx);
}

/* File times move in ticks, so a file changed twice within one may show the same times. Waiting out
 * the tick before the file is used makes any later change show. */
static void outlast_tick(int64_t changed) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t age = now.tv_sec * SECOND + now.tv_nsec - changed;
    int64_t rest = (changed % SECOND ? 0 : SECOND) + KERNEL_TICK - age;
    if (age >= 0 && rest > 0)
        nanosleep(&(struct timespec){rest / SECOND, rest % SECOND}, NULL);
}

/* A web server may give neither a time nor an ETag. */
static bool has_no_version(const tn_listed_file *file) {
    return !file->modified && !file->changed && !file->inode;
}

static uint64_t stamp_listing(const tn_listing *listing, uint64_t stamp, uint64_t *total_size) {
    for (const tn_listed_file *f = listing->files; f < listing->files + listing->count; f++) {
        if (tn_stored_file(f)->size == TN_UNKNOWN_SIZE || has_no_version(f))
            return TN_NO_STAMP;
        uint64_t facts[] = {f->size, f->inode, (uint64_t)f->modified, (uint64_t)f->changed};
        stamp = XXH3_64bits_withSeed(f->path, strlen(f->path), stamp);
        stamp = XXH3_64bits_withSeed(facts, sizeof facts, stamp);
        outlast_tick(f->changed);
        *total_size += f->size;
    }
    return stamp;
}

static uint64_t stamp_path(const tn_context *cx, const tn_step_path *path, bool with_hidden,
                           uint64_t seed, uint64_t *total_size) {
    if (path->is_stream)
        return TN_NO_STAMP;
    if (path->table)
        return tn_table_stamp(cx, path, seed);
    survey s;
    uint64_t stamp = TN_NO_STAMP;
    if (survey_init(&s, cx, path->name, with_hidden) == TN_OK)
        stamp = stamp_listing(
            &s.listing, XXH3_64bits_withSeed(path->place, strlen(path->place), seed), total_size);
    survey_release(&s);
    return stamp;
}

uint64_t tn_stamp_output(const tn_context *cx, const tn_step_path *output) {
    if (output->table && !output->is_stream)
        return tn_table_exists(cx, output) ? TN_TABLE_STAMP : TN_NO_STAMP;
    return stamp_path(cx, output, true, 0, &(uint64_t){0});
}

uint64_t tn_stamp_input(const tn_context *cx, const tn_step *step, const tn_step_path *input) {
    return stamp_path(cx, input, step->command != NULL, 1, &(uint64_t){0});
}

/* A query passes over a folder's hidden names. What a command reads is unknown. */
uint64_t tn_stamp_inputs(const tn_context *cx, const tn_step *step, uint64_t *total_size) {
    uint64_t stamp = 1;
    *total_size = 0;
    for (size_t i = 0; stamp != TN_NO_STAMP && i < step->input_count; i++)
        stamp = stamp_path(cx, &step->inputs[i], step->command != NULL, stamp, total_size);
    return stamp;
}

bool tn_look_at(const tn_context *cx, const char *path, bool *is_folder) {
    survey s;
    bool exists = survey_init(&s, cx, path, true) == TN_OK;
    *is_folder = exists && !s.listing.is_single;
    survey_release(&s);
    return exists;
}

tn_status tn_check_input_exists(tn_context *cx, const tn_step *step, const tn_step_path *input) {
    if (input->table && input->table->is_on_server)
        return TN_OK;
    survey s;
    tn_status status = survey_init(&s, cx, input->table ? input->table->address : input->name,
                                   step->command != NULL);
    if (status != TN_OK) {
        const char *message =
            tn_arena_printf(&s.arena, "%s, and no step writes it", tn_context_message(&s.cx));
        tn_step_blame(cx, step, status, message ? message : tn_context_message(&s.cx));
    }
    survey_release(&s);
    return status;
}
