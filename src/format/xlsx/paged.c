#include "format/xlsx/paged.h"

#include <xxhash.h>

#include "base/bytes.h"

enum { PAGE = 2048 };

typedef struct {
    char bytes[PAGE];
    uint64_t checksum;
} page;

typedef struct tn_paged_slot {
    page *page;
    uint32_t number;
    bool is_dirty;
} slot;

tn_status tn_paged_init(tn_paged *paged, tn_arena *arena, size_t memory, const char *temp_dir) {
    *paged = (tn_paged){.arena = arena,
                        .temp_dir = temp_dir,
                        .slot_count = memory / (sizeof(page) + sizeof(slot)) + 1,
                        .file.fd = -1};
    TN_NEW(paged->slots, arena, paged->slot_count);
    return tn_arena_defer(arena, tn_file_release, &paged->file);
}

static tn_status evict(tn_paged *paged, slot *s) {
    if (paged->file.fd < 0)
        TN_TRY(tn_file_open_temporary(&paged->file, paged->arena->cx, paged->temp_dir));
    s->page->checksum = XXH3_64bits_withSeed(s->page->bytes, PAGE, s->number);
    s->is_dirty = false;
    return tn_file_write_at(&paged->file, (uint64_t)s->number * sizeof(page), s->page,
                            sizeof(page));
}

static tn_status load(tn_paged *paged, slot *s, uint32_t number) {
    if (!s->page)
        TN_NEW(s->page, paged->arena, 1);
    if (s->is_dirty)
        TN_TRY(evict(paged, s));
    s->number = number;
    if ((uint64_t)number * PAGE >= paged->size)
        return TN_OK;
    size_t got;
    TN_TRY(tn_file_read_at(&paged->file, (uint64_t)number * sizeof(page), s->page, sizeof(page),
                           &got));
    if (got < sizeof(page) ||
        s->page->checksum != XXH3_64bits_withSeed(s->page->bytes, PAGE, number))
        return tn_fail_corrupt(paged->arena->cx, paged->temp_dir);
    return TN_OK;
}

static inline tn_status find(tn_paged *paged, uint64_t offset, slot **found) {
    const uint32_t number = (uint32_t)(offset / PAGE);
    slot *s = *found =
        &paged->slots[number < paged->slot_count ? number : number % paged->slot_count];
    return s->page && s->number == number ? TN_OK : load(paged, s, number);
}

tn_status tn_paged_append(tn_paged *paged, const void *data, size_t size) {
    for (size_t done = 0, step; done < size; done += step, paged->size += step) {
        slot *s;
        TN_TRY(find(paged, paged->size, &s));
        step = tn_min(size - done, PAGE - paged->size % PAGE);
        memcpy(s->page->bytes + paged->size % PAGE, (const char *)data + done, step);
        s->is_dirty = true;
    }
    return TN_OK;
}

tn_status tn_paged_read(tn_paged *paged, uint64_t offset, void *into, size_t size) {
    for (size_t done = 0, step; done < size; done += step, offset += step) {
        slot *s;
        TN_TRY(find(paged, offset, &s));
        step = tn_min(size - done, PAGE - offset % PAGE);
        /* GCC would inline memcpy as `rep movsq`, which is slow for a few bytes. */
        memmove((char *)into + done, s->page->bytes + offset % PAGE, step);
    }
    return TN_OK;
}
