/* A cell holds a date, a time or a duration as a number of days, and only its format says so. */
#pragma once

#include "base/arena.h"

typedef enum tn_xlsx_epoch {
    TN_XLSX_1900, /* day 1 is 1900-01-01, and day 60 is a 29th of February that never was */
    TN_XLSX_1899, /* LibreOffice's: the same from March 1900 on, with no such day */
    TN_XLSX_1904,
} tn_xlsx_epoch;

/* The number of 1970-01-01 in the first two. */
enum { TN_XLSX_UNIX_DAY = 25569 };

typedef struct tn_xlsx_format {
    bool has_date, has_time, is_duration;
    const char *code; /* such as 00000-0000, if the format pads with zeros; else NULL */
} tn_xlsx_format;

tn_xlsx_format tn_xlsx_builtin_format(unsigned long id);
TN_MUST_USE tn_status tn_xlsx_format_parse(tn_arena *arena, const char *code,
                                           tn_xlsx_format *format);

enum { TN_XLSX_NUMBER_ROOM = 96 };

/* Writes a stored number as the text that its format means, and returns the end, or NULL if it is
 * no number. `*is_number` is false for a date, a time, a duration or a padded code. */
char *tn_xlsx_number_text(tn_bytes stored, const tn_xlsx_format *format, tn_xlsx_epoch epoch,
                          char room[TN_XLSX_NUMBER_ROOM], bool *is_number);

/* The same for a cell that is stored in ISO 8601. NULL if the text is better left as it is. */
char *tn_xlsx_iso_text(tn_bytes stored, const tn_xlsx_format *format,
                       char room[TN_XLSX_NUMBER_ROOM]);
