/* Converts a catalog's table to the declared table that the formats read. */
#pragma once

#include "catalog/table.h"
#include "format/storage.h"

/* Applies the classes, the SerDe's properties and then the table's, which may be NULL. A class that
 * tenon lacks is TN_INVALID. */
TN_MUST_USE tn_status tn_catalog_declare_storage(const tn_catalog_storage *stored,
                                                 const tn_properties *table_properties,
                                                 tn_arena *arena, tn_storage *storage);

/* The table's columns, partition columns and storage, with no partitions: what a writer needs.
 * `storage` is that of a partition, or NULL. */
TN_MUST_USE tn_status tn_catalog_declare(const tn_catalog_table *table,
                                         const tn_catalog_storage *storage, tn_arena *arena,
                                         tn_declared_table **declared);
