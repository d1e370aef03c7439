#include "engine/sort/tape.h"

static tn_status seal(tn_tape_writer *writer, unsigned level);

void tn_tape_writer_init(tn_tape_writer *writer, tn_context *cx) {
    for (size_t level = 0; level < TN_TAPE_LEVELS; level++)
        tn_buffer_init(&writer->levels[level].block, cx);
}

void tn_tape_writer_release(tn_tape_writer *writer) {
    for (size_t level = 0; level < TN_TAPE_LEVELS; level++)
        tn_buffer_release(&writer->levels[level].block);
}

static tn_status store(tn_tape_writer *writer, tn_bytes bytes, tn_tape_block *block) {
    *block = (tn_tape_block){.extent.size = bytes.size};
    if (!writer->arena)
        return tn_spill_write(writer->spill, writer->lane, bytes, &block->extent);
    char *copy = tn_arena_alloc(writer->arena, bytes.size);
    if (!copy)
        return TN_FAILED;
    block->resident = memcpy(copy, bytes.data, bytes.size);
    return TN_OK;
}

/* Starts a record of `size` bytes, in a new block if the level's present one cannot take it. */
static tn_status make_room(tn_tape_writer *writer, unsigned level, size_t size, char **room) {
    struct tn_tape_draft *draft = &writer->levels[level];
    size_t block_size = level ? TN_TAPE_PAGE : writer->block_size;
    if (draft->block.size + size > block_size)
        TN_TRY(seal(writer, level));
    *room = tn_buffer_room(&draft->block, block_size - draft->block.size);
    if (!*room)
        return TN_FAILED;
    draft->last = draft->block.size;
    draft->block.size += size;
    return TN_OK;
}

/* Stores a block whose last record is `last`, and gives it a fence in the level above. */
static tn_status add_block(tn_tape_writer *writer, unsigned level, tn_bytes bytes,
                           const tn_stored *last) {
    tn_tape_block block;
    TN_TRY(store(writer, bytes, &block));
    bool has_key = level ? tn_fence_has_key(last) : last->key_size <= TN_LONGEST_FENCE_KEY;
    tn_bytes key = {last->bytes, has_key ? last->key_size : 0};
    size_t fence_size = sizeof(tn_stored) + key.size + sizeof block;
    char *room;
    TN_TRY(make_room(writer, level + 1, fence_size, &room));
    tn_stored_put(room, &(tn_collation){0}, tn_origin_of(has_key, 0), 0, key,
                  (tn_bytes){(const char *)&block, sizeof block});

    tn_tape *tape = &writer->tape;
    tape->height = (unsigned)tn_max(tape->height, level + 1);
    if (level == 0) {
        tape->size += bytes.size;
        tape->block_count++;
        tape->fence_size += fence_size;
        tape->largest_block = tn_max(tape->largest_block, bytes.size);
    }
    return TN_OK;
}

static tn_status seal(tn_tape_writer *writer, unsigned level) {
    struct tn_tape_draft *draft = &writer->levels[level];
    tn_bytes bytes = tn_buffer_view(&draft->block);
    draft->block.size = 0;
    if (!bytes.size)
        return TN_OK;
    return add_block(writer, level, bytes, (const tn_stored *)(bytes.data + draft->last));
}

tn_status tn_tape_writer_overflow(tn_tape_writer *writer, const tn_stored *record) {
    size_t size = tn_stored_size(record);
    if (size > writer->block_size) { /* a block of its own, stored from where it lies */
        TN_TRY(seal(writer, 0));
        return add_block(writer, 0, (tn_bytes){(const char *)record, size}, record);
    }
    char *room;
    TN_TRY(make_room(writer, 0, size, &room));
    memcpy(room, record, size);
    return TN_OK;
}

tn_status tn_tape_writer_finish(tn_tape_writer *writer, tn_tape *tape) {
    TN_TRY(seal(writer, 0));
    for (unsigned level = 1; level < writer->tape.height; level++)
        TN_TRY(seal(writer, level));
    tn_buffer *root = &writer->levels[writer->tape.height].block;
    TN_TRY(store(writer, tn_buffer_view(root), &writer->tape.root));
    root->size = 0;
    *tape = writer->tape;
    writer->tape = (tn_tape){0};
    return TN_OK;
}
