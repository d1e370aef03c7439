#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/meter.h"
#include "base/text.h"
#include "base/unbudgeted.h"

#define HUGE_PAGE (2 * TN_MIB)
#define PAGE (64 * TN_KIB) /* a multiple of every page size in use */

/* Large blocks are mapped, so that freeing them can lower the resident size. Sanitizers need to see
 * them all. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || defined(TN_BARE_MEMORY)
#define LEAST_MAPPED SIZE_MAX
#else
#define LEAST_MAPPED (64 * TN_KIB)
#endif

/* Freed blocks up to the largest of an arena are kept for reuse, in a small share of the cap. */
#define LARGEST_SPARE (4 * TN_MIB + PAGE)
enum { SPARE_SHARE = 32 };

/* So many small pages cost about as much as one huge page. */
#define GRADUAL_HEAD (512 * TN_KIB)

#define LARGEST_REGION (128 * TN_MIB)
enum { REGION_SHARE = 128 };

/* Requires the lock. */
static void *remove_spare(tn_spare_blocks *spare, size_t index) {
    void *memory = spare->blocks[index].memory;
    spare->size -= spare->blocks[index].size;
    spare->count--;
    memmove(spare->blocks + index, spare->blocks + index + 1,
            (spare->count - index) * sizeof *spare->blocks);
    return memory;
}

/* Requires the lock. */
static void unmap_oldest_spare(tn_spare_blocks *spare) {
    const size_t size = spare->blocks[0].size;
    munmap(remove_spare(spare, 0), size);
}

void tn_unmap_spare_blocks(tn_context *cx) {
    pthread_mutex_lock(&cx->spare.lock);
    while (cx->spare.count)
        unmap_oldest_spare(&cx->spare);
    if (cx->spare.region_next != cx->spare.region_end)
        munmap(cx->spare.region_next, (size_t)(cx->spare.region_end - cx->spare.region_next));
    cx->spare.region_next = cx->spare.region_end;
    pthread_mutex_unlock(&cx->spare.lock);
}

/* Best fit. The rest of a larger block stays spare. */
static void *take_spare(tn_spare_blocks *spare, size_t size) {
    char *memory = NULL;
    size_t best = 0, best_size = SIZE_MAX;
    pthread_mutex_lock(&spare->lock);
    for (size_t i = spare->count; best_size != size && i-- > 0;) {
        if (spare->blocks[i].size >= size && spare->blocks[i].size < best_size) {
            best = i;
            best_size = spare->blocks[i].size;
        }
    }
    if (best_size == size) {
        memory = remove_spare(spare, best);
    } else if (best_size != SIZE_MAX) {
        memory = spare->blocks[best].memory;
        spare->blocks[best].memory = memory + size;
        spare->blocks[best].size -= size;
        spare->size -= size;
    }
    pthread_mutex_unlock(&spare->lock);
    return memory;
}

/* Takes the spare blocks on either side into a freed one. The result may span mappings, which
 * mremap refuses, so it stays too small for tn_enlarge. Requires the lock. */
static char *coalesce(tn_spare_blocks *spare, char *memory, size_t *size) {
    for (size_t i = spare->count; i-- > 0;) {
        char *other = spare->blocks[i].memory;
        const size_t other_size = spare->blocks[i].size;
        const bool is_before = other + other_size == memory;
        if ((is_before || other == memory + *size) && *size + other_size <= TN_LEAST_ENLARGED) {
            remove_spare(spare, i);
            memory = is_before ? other : memory;
            *size += other_size;
        }
    }
    return memory;
}

static void keep_or_unmap(tn_context *cx, void *memory, size_t size) {
    tn_spare_blocks *spare = &cx->spare;
    const size_t most = cx->memory / SPARE_SHARE;
    if (size > tn_min(LARGEST_SPARE, most)) {
        munmap(memory, size);
        return;
    }
    pthread_mutex_lock(&spare->lock);
    while (spare->count == TN_COUNT(spare->blocks) || spare->size + size > most)
        unmap_oldest_spare(spare);
    memory = coalesce(spare, memory, &size);
    spare->blocks[spare->count].memory = memory;
    spare->blocks[spare->count++].size = size;
    spare->size += size;
    pthread_mutex_unlock(&spare->lock);
}

tn_status tn_charge(tn_context *cx, size_t size) {
    size_t limit = cx->memory + TN_MEMORY_GRACE;
    if (size <= limit) {
        const size_t allocated = atomic_fetch_add(&cx->allocated, size) + size;
        if (allocated + cx->spare.size > cx->memory)
            tn_unmap_spare_blocks(cx);
        if (allocated <= limit) {
            if (TN_UNLIKELY(tn_current_meter))
                tn_meter_add_memory(tn_current_meter, (int64_t)size);
            return TN_OK;
        }
        atomic_fetch_sub(&cx->allocated, size);
    }
    return tn_fail(cx, "out of memory: another %s does not fit in %s; raise --memory",
                   tn_show_size(size).text, tn_show_size(cx->memory).text);
}

void tn_refund(tn_context *cx, size_t size) {
    atomic_fetch_sub(&cx->allocated, size);
    if (TN_UNLIKELY(tn_current_meter))
        tn_meter_add_memory(tn_current_meter, -(int64_t)size);
}

static size_t mapped_size(size_t size) {
    return tn_round_up(size + TN_SLACK, PAGE);
}

/* Huge pages spare a probe of a large table its TLB miss, but only where they are aligned. The
 * first `head` bytes lie before a boundary, and so take small pages. */
static void *map_with_head(size_t size, size_t head) {
    size_t spare = size >= HUGE_PAGE ? HUGE_PAGE : 0;
    char *start =
        mmap(NULL, size + spare, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    if (!spare)
        return start;
    size_t lead = tn_round_up((uintptr_t)start + head, HUGE_PAGE) - head - (uintptr_t)start;
    if (lead)
        munmap(start, lead);
    munmap(start + lead + size, spare - lead);
    madvise(start + lead, size, MADV_HUGEPAGE); /* all of it: mremap takes only one mapping */
    return start + lead;
}

static void *map(size_t size) {
    return map_with_head(size, 0);
}

/* A block smaller than a huge page would cost a page fault for every 4 KB. So, once a run has shown
 * that it is no tiny one, its next such blocks are cut from one region of huge pages. Each is then
 * freed like any other mapping. */
static void *map_block(tn_context *cx, size_t size) {
    tn_spare_blocks *spare = &cx->spare;
    const size_t region = tn_min(cx->memory / REGION_SHARE, LARGEST_REGION) / HUGE_PAGE * HUGE_PAGE;
    if (size >= HUGE_PAGE || !region)
        return map(size);
    char *memory = NULL;
    pthread_mutex_lock(&spare->lock);
    if (!spare->region_end && (spare->small_bytes += size) > HUGE_PAGE &&
        (spare->region_next = map(region)))
        spare->region_end = spare->region_next + region;
    if (size <= (uintptr_t)spare->region_end - (uintptr_t)spare->region_next) {
        memory = spare->region_next;
        spare->region_next += size;
    }
    pthread_mutex_unlock(&spare->lock);
    return memory ? memory : map(size);
}

/* Takes what the system gave for a charge of `size`. */
static void *settle(tn_context *cx, void *memory, size_t size) {
    if (!memory) {
        tn_refund(cx, size);
        tn_record_failure(cx, TN_FAILED, "out of memory: the system refused %s; lower --memory",
                          tn_show_size(size).text);
    }
    return memory;
}

void *tn_alloc(tn_context *cx, size_t size) {
    if (tn_charge(cx, size) != TN_OK)
        return NULL;
    if (size < LEAST_MAPPED)
        return settle(cx, calloc(1, size + TN_SLACK), size);
    void *memory = size <= LARGEST_SPARE ? take_spare(&cx->spare, mapped_size(size)) : NULL;
    return memory ? memset(memory, 0, size + TN_SLACK)
                  : settle(cx, map_block(cx, mapped_size(size)), size);
}

void *tn_alloc_unzeroed(tn_context *cx, size_t size) {
    if (tn_charge(cx, size) != TN_OK)
        return NULL;
    if (size < LEAST_MAPPED)
        return settle(cx, malloc(size + TN_SLACK), size);
    void *memory = size <= LARGEST_SPARE ? take_spare(&cx->spare, mapped_size(size)) : NULL;
    return settle(cx, memory ? memory : map_block(cx, mapped_size(size)), size);
}

void *tn_alloc_gradual(tn_context *cx, size_t size) {
    if (size < LEAST_MAPPED)
        return tn_alloc(cx, size);
    if (tn_charge(cx, size) != TN_OK)
        return NULL;
    return settle(cx, map_with_head(mapped_size(size), GRADUAL_HEAD), size);
}

void *tn_enlarge(tn_context *cx, void *memory, size_t size, size_t larger) {
    if (tn_charge(cx, larger - size) != TN_OK)
        return NULL;
    if (size < LEAST_MAPPED)
        return settle(cx, realloc(memory, larger + TN_SLACK), larger - size);
    void *moved = mremap(memory, mapped_size(size), mapped_size(larger), MREMAP_MAYMOVE);
    return settle(cx, moved == MAP_FAILED ? NULL : moved, larger - size);
}

void tn_free(tn_context *cx, void *memory, size_t size) {
    if (!memory)
        return;
    if (size < LEAST_MAPPED)
        free(memory);
    else
        keep_or_unmap(cx, memory, mapped_size(size));
    tn_refund(cx, size);
}

static bool is_worth_huge_pages(size_t size) {
    return size >= tn_max(LEAST_MAPPED, HUGE_PAGE);
}

void *tn_alloc_unbudgeted(size_t size) {
    return is_worth_huge_pages(size) ? map(mapped_size(size))
                                     : aligned_alloc(64, tn_round_up(size, 64));
}

void tn_free_unbudgeted(void *memory, size_t size) {
    if (is_worth_huge_pages(size))
        munmap(memory, mapped_size(size));
    else
        free(memory);
}
