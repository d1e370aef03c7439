/* The small parts of a workbook: its list of sheets, and the number format of each style. */
#pragma once

#include "format/xlsx/numbers.h"
#include "io/xml_stream.h"
#include "io/zip.h"

enum { TN_XLSX_MOST_TABS = 10000, TN_XLSX_MOST_FORMATS = 10000 };

typedef struct tn_xlsx_tab {
    const char *name;
    const tn_zip_member *cells; /* NULL unless it is a worksheet */
    bool is_hidden;
} tn_xlsx_tab;

typedef struct tn_xlsx_workbook {
    tn_source *archive;
    tn_zip_directory directory;
    tn_xlsx_tab *tabs;
    size_t tab_count;
    const tn_zip_member *strings, *styles; /* either may be NULL */
    size_t longest_text;                   /* the bytes that a cell may hold */
    tn_xlsx_epoch epoch;
    bool awaits_calculation; /* its writer left that to the first program that opens it */

    tn_xlsx_format *formats; /* by style */
    size_t format_count;
} tn_xlsx_workbook;

/* Reads all but the formats. The workbook lives as long as `arena`, and the archive must too. */
TN_MUST_USE tn_status tn_xlsx_workbook_open(tn_arena *arena, tn_source *archive,
                                            tn_xlsx_workbook *book);

TN_MUST_USE tn_status tn_xlsx_workbook_read_formats(tn_arena *arena, tn_xlsx_workbook *book);
