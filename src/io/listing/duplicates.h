/* The files of a folder that would repeat the rows of others: backups, and links. */
#pragma once

#include "io/listing.h"

/* The suffix that marks a file or folder name as a backup or an unfinished copy, or NULL. */
const char *tn_backup_suffix(tn_bytes name);

/* Sorts the listing by path, and keeps one path for each file: the one that passes through the
 * fewest symbolic links, and so has the file's own partition folders. */
void tn_listing_sort_distinct(tn_context *cx, tn_listing *listing);

/* Refuses a sorted listing that has a member of an archive twice, or also as an unpacked file. */
TN_MUST_USE tn_status tn_listing_check_members(tn_context *cx, const tn_listing *listing);
