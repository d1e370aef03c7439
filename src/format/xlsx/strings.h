/* A workbook's table of shared strings. It is read only as far as cells refer to it, and what does
 * not fit in memory goes to temporary files. One thread at a time may call it. */
#pragma once

#include "format/xlsx/workbook.h"

/* What the reader of one workbook may use. */
typedef struct tn_xlsx_limits {
    size_t threads;
    size_t pieces; /* of XML that are parsed in one go */
    size_t string_memory;
    const char *temp_dir;
} tn_xlsx_limits;

typedef struct tn_xlsx_strings tn_xlsx_strings;

/* The table lives as long as `arena`, and the workbook and the limits must too. */
TN_MUST_USE tn_status tn_xlsx_strings_new(tn_arena *arena, const tn_xlsx_workbook *book,
                                          const tn_xlsx_limits *limits, tn_xlsx_strings **strings);

/* Appends a string as a field of fields.h, unless the table is too short to have it. */
TN_MUST_USE tn_status tn_xlsx_strings_put(tn_xlsx_strings *strings, uint32_t index, tn_buffer *out,
                                          bool *found);
