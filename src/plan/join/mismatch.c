/* Says why nothing matched. The first keys of each input are remembered as they would be under
 * each looser equality, so the advice costs no second reading, and works on pipes. */
#include <stdio.h>

#include "engine/shuffle.h"
#include "plan/join/state.h"

enum { NUMERIC = 1, IGNORE_CASE = 2, EQUALITIES = 4, MOST_SAMPLED = 2048 };

static const char *const options[] = {"", "--numeric", "--ignore-case",
                                      "--numeric with --ignore-case"};

typedef struct tn_key_sample {
    tn_stage stage;
    const tn_key_part *parts;
    size_t part_count;

    pthread_mutex_t lock;
    _Atomic size_t rows;
    tn_buffer hashes[EQUALITIES];
    bool is_changed[EQUALITIES]; /* some key is not what it is under the join's own equality */
    tn_shown first;
} tn_key_sample;

typedef struct {
    tn_sink sink;
    tn_key_sample *sample;
    tn_arena *arena;
} sample_sink;

static tn_status encode(const tn_key_sample *sample, unsigned equality, const tn_batch *batch,
                        tn_arena *arena, tn_value **keys) {
    tn_key_part *parts;
    TN_NEW(parts, arena, sample->part_count);
    TN_NEW(*keys, arena, batch->rows);
    for (size_t p = 0; p < sample->part_count; p++) {
        parts[p] = sample->parts[p];
        parts[p].ignore_case |= equality & IGNORE_CASE;
        if (equality & NUMERIC && parts[p].match == TN_MATCH_TEXT)
            parts[p].match = TN_MATCH_LOOSE;
    }
    return tn_keys_encode(parts, sample->part_count, batch, arena, *keys);
}

static tn_status remember(tn_key_sample *sample, const tn_batch *batch, tn_arena *arena) {
    tn_value *keys[EQUALITIES];
    for (unsigned equality = 0; equality < EQUALITIES; equality++) {
        TN_TRY(encode(sample, equality, batch, arena, &keys[equality]));
        for (size_t i = 0; i < batch->rows; i++) {
            const tn_value *key = &keys[equality][i];
            if (key->kind == TN_NULL)
                continue;
            if (!*sample->first.text)
                sample->first = tn_key_show(sample->part_count, key);
            uint64_t hash = tn_key_hash(key);
            tn_buffer_append(&sample->hashes[equality], &hash, sizeof hash);
            sample->is_changed[equality] |=
                !tn_bytes_equal(tn_value_bytes(key), tn_value_bytes(&keys[0][i]));
        }
    }
    sample->rows += batch->rows;
    return tn_check(arena->cx);
}

static tn_status push(tn_sink *sink, const tn_batch *batch) {
    sample_sink *self = TN_OWNER(sink, sample_sink, sink);
    if (self->sample->rows < MOST_SAMPLED) {
        pthread_mutex_lock(&self->sample->lock);
        bool is_wanted = self->sample->rows < MOST_SAMPLED; /* still, after the wait */
        tn_status status = is_wanted ? remember(self->sample, batch, self->arena) : TN_OK;
        pthread_mutex_unlock(&self->sample->lock);
        tn_arena_release(self->arena);
        TN_TRY(status);
    }
    return tn_push(sink->next, batch);
}

static tn_status open_sink(tn_stage *stage, tn_worker *worker, tn_sink **sink) {
    sample_sink *self;
    TN_NEW(self, &worker->arena, 1);
    *self = (sample_sink){
        {.push = push}, TN_OWNER(stage, tn_key_sample, stage), tn_arena_child(&worker->arena)};
    *sink = &self->sink;
    return self->arena ? TN_OK : TN_FAILED;
}

tn_status tn_join_sample_stage_new(tn_join_plan *join, tn_join_input *input, tn_stage **stage) {
    tn_key_sample *sample;
    TN_NEW(sample, join->plan.arena, 1);
    *sample = (tn_key_sample){
        {.open = open_sink}, input->parts, join->key_count, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < EQUALITIES; i++)
        TN_TRY(tn_buffer_init_in(&sample->hashes[i], join->plan.arena));
    input->sample = sample;
    *stage = &sample->stage;
    return TN_OK;
}

static bool share_a_hash(const tn_buffer *a, const tn_buffer *b) {
    for (size_t i = 0; i < a->size; i += sizeof(uint64_t))
        if (b->size && memmem(b->data, b->size, a->data + i, sizeof(uint64_t)))
            return true;
    return false;
}

static bool is_whole(const tn_join_input *input) {
    return input->sample->rows == tn_dataset_count(input->dataset)->rows;
}

/* Samples of large inputs seldom meet. There, an option may help if it changes one side only. */
static tn_shown advise(const tn_join_input *a, const tn_join_input *b) {
    tn_shown advice = {""};
    for (size_t p = 0; p < a->sample->part_count; p++)
        if (a->parts[p].match == TN_MATCH_TEXT &&
            (a->parts[p].spelling.dateformat || b->parts[p].spelling.dateformat))
            advice =
                (tn_shown){"; dates match as text unless the read option types has COLUMN:DATE"};
    for (unsigned equality = EQUALITIES; --equality;)
        if (share_a_hash(&a->sample->hashes[equality], &b->sample->hashes[equality]))
            snprintf(advice.text, sizeof advice.text, "; %s would match some", options[equality]);
    for (unsigned equality = NUMERIC; equality <= IGNORE_CASE; equality++)
        if (!*advice.text && !(is_whole(a) && is_whole(b)) &&
            a->sample->is_changed[equality] != b->sample->is_changed[equality])
            snprintf(advice.text, sizeof advice.text, "; %s may help", options[equality]);
    return advice;
}

static void warn(tn_context *cx, const tn_join_input *a, const tn_join_input *b) {
    if (!a->sample->rows || !b->sample->rows)
        return;
    const tn_join_input *keyless = *a->sample->first.text ? b : a;
    if (!*keyless->sample->first.text) {
        tn_notice(cx, TN_WARNING, "nothing matches: in %s, %s empty, NULL or of the wrong type",
                  tn_dataset_path(keyless->dataset),
                  is_whole(keyless) ? "every key is" : "the first keys are all");
        return;
    }
    tn_notice(cx, TN_WARNING, "nothing matches: %s has keys like %s, and %s has keys like %s%s",
              tn_dataset_path(a->dataset), a->sample->first.text, tn_dataset_path(b->dataset),
              b->sample->first.text, advise(a, b).text);
}

/* With several steps, one that matches nothing is worth a warning if it empties the result. */
void tn_join_warn_if_nothing_matched(const tn_join_plan *join) {
    const tn_join_chain *chain = &join->chain;
    size_t steps = chain->count - 1, idle = steps, idle_count = 0;
    for (size_t step = steps; step--;) {
        if (!chain->steps[step].has_matched) {
            idle = step;
            idle_count++;
        }
    }
    bool needs_all = join->request.kind == TN_JOIN_INNER || join->request.kind == TN_JOIN_SEMI;
    if (idle_count < (needs_all ? 1 : steps))
        return;
    size_t built = idle + (idle >= chain->stream);
    warn(join->plan.arena->cx, &join->inputs[tn_min(built, chain->stream)],
         &join->inputs[tn_max(built, chain->stream)]);
}

/* Each input has one first task, so no sample is replayed over another. */
static void keep_sample(tn_key_sample *sample, tn_journal *journal) {
    sample->rows = tn_journal_number(journal, sample->rows);
    tn_bytes first = tn_journal_put_text(journal, sample->first.text);
    if (journal->is_replay)
        snprintf(sample->first.text, sizeof sample->first.text, "%.*s", TN_SPLAT(first));
    for (size_t i = 0; i < EQUALITIES; i++) {
        tn_bytes hashes = tn_journal_bytes(journal, tn_buffer_view(&sample->hashes[i]));
        if (journal->is_replay)
            tn_buffer_append(&sample->hashes[i], hashes.data, hashes.size);
        TN_KEEP(journal, sample->is_changed[i]);
    }
}

void tn_join_samples_pool(tn_join_plan *join, tn_journal *journal, bool is_first) {
    for (tn_join_step *s = join->chain.steps; s < join->chain.steps + join->chain.count - 1; s++)
        if (tn_journal_number(journal, s->has_matched))
            s->has_matched = true;
    for (size_t i = 0; i < join->request.source_count; i++)
        if (tn_journal_number(journal, is_first && join->inputs[i].sample->rows))
            keep_sample(join->inputs[i].sample, journal);
}
