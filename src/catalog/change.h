/* A transaction on a warehouse: catalog entries and data folders change together or not at all.
 *
 * A change holds the warehouse's exclusive lock from its start to its end, so do slow work, such as
 * writing rows, before it. Look tables up again once it has begun: another run may have changed
 * them. The calls only note steps. The commit writes an undo log and takes the steps, which are all
 * renames. If it fails they are undone at once, and if it is killed the next run undoes them. */
#pragma once

#include "catalog/catalog.h"

typedef struct tn_catalog_change tn_catalog_change;

/* Waits for the lock. Releasing `arena` before the commit abandons the change. */
TN_MUST_USE tn_status tn_catalog_begin(tn_catalog *catalog, tn_arena *arena,
                                       tn_catalog_change **change);

/* Gives a new table its id, its time, and its default location if it has none, and sets
 * `owns_files`. It needs no change, so CREATE TABLE AS can write its rows first. */
TN_MUST_USE tn_status tn_catalog_prepare_table(tn_catalog *catalog, tn_arena *arena,
                                               tn_catalog_table *table);

/* Each adds or replaces an entry, as it is at this call. */
TN_MUST_USE tn_status tn_catalog_put_table(tn_catalog_change *change,
                                           const tn_catalog_table *table);
TN_MUST_USE tn_status tn_catalog_put_database(tn_catalog_change *change,
                                              const tn_catalog_database *database);

/* These remove entries, and no data. A database takes the entries of its tables with it. */
TN_MUST_USE tn_status tn_catalog_forget_table(tn_catalog_change *change,
                                              const tn_catalog_table *table);
TN_MUST_USE tn_status tn_catalog_forget_database(tn_catalog_change *change, const char *name);

/* Steps on data, with resolved paths. Missing folders above a target are made. */

/* Puts a staged file or folder in `place`, which is on its file system, and discards what was
 * there. If the change is undone, the staged one is discarded. */
TN_MUST_USE tn_status tn_catalog_replace(tn_catalog_change *change, const char *staged,
                                         const char *place);

/* Makes a folder at once, unless this is a rehearsal. It stays if the change is undone. */
TN_MUST_USE tn_status tn_catalog_make_folder(tn_catalog_change *change, const char *path);

/* Renames a file or a folder, and fails if `to` exists. If the change is undone, it moves back. */
TN_MUST_USE tn_status tn_catalog_move(tn_catalog_change *change, const char *from, const char *to);

/* Discards a file or a folder, if it exists. This and tn_catalog_replace refuse a folder that holds
 * the warehouse, or the working, home or temporary folder. */
TN_MUST_USE tn_status tn_catalog_discard(tn_catalog_change *change, const char *place);

/* Discards all that is in a folder, but for what another run is staging there. */
TN_MUST_USE tn_status tn_catalog_empty_folder(tn_catalog_change *change, const char *folder);

/* Makes the same checks as the calls above, for a caller that removes or moves files by itself. */
TN_MUST_USE tn_status tn_catalog_check_may_go(tn_catalog *catalog, tn_arena *arena,
                                              const char *place);

/* Refuses a place that holds `precious`, which may be NULL and is called `name` in the message. */
TN_MUST_USE tn_status tn_catalog_check_spares(tn_arena *arena, const char *place,
                                              const char *precious, const char *name);

/* Ends the change and releases the lock, whatever the outcome. */
TN_MUST_USE tn_status tn_catalog_commit(tn_catalog_change *change);
