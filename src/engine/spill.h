/* Scratch space on disk, shared by a whole run. Its few files have no names, and all that is read
 * back is checked against a checksum. Every call is safe from any thread. */
#pragma once

#include "base/arena.h"

typedef struct tn_spill tn_spill;

/* The location of some spilled bytes. A zeroed extent refers to nothing. */
typedef struct tn_extent {
    uint64_t address, size, checksum;
} tn_extent;

/* The most memory that it takes, once it is written to. */
enum { TN_SPILL_MEMORY = TN_MIB };

/* Opens no file until one is needed. */
TN_MUST_USE tn_status tn_spill_new(tn_arena *arena, const char *folder, tn_spill **spill);

/* Writers with different `lane`s mostly use different files, and so do not wait for each other. */
TN_MUST_USE tn_status tn_spill_write(tn_spill *spill, size_t lane, tn_bytes bytes,
                                     tn_extent *extent);
TN_MUST_USE tn_status tn_spill_read(tn_spill *spill, const tn_extent *extent, void *into);

/* Replaces the bytes of an extent with as many others. */
TN_MUST_USE tn_status tn_spill_rewrite(tn_spill *spill, const void *from, tn_extent *extent);

/* Frees the disk space of bytes that will not be read again. */
void tn_spill_discard(tn_spill *spill, const tn_extent *extent);

const char *tn_spill_folder(const tn_spill *spill);
uint64_t tn_spill_written(const tn_spill *spill);
