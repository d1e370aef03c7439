/* Excel workbooks: Office Open XML spreadsheets (ECMA-376), transitional and strict. */
#pragma once

#include "format/reader.h"
#include "format/writer.h"

/* REQUIRES: the source's size is known. */
tn_reader_open tn_xlsx_reader_open;

/* For a reader that is left before its end, as under LIMIT. Fails if the rest of the sheet shows
 * that its rows so far were ambiguous. No cursor may claim from it afterwards. */
TN_MUST_USE tn_status tn_xlsx_reader_stop(const tn_reader *reader);

tn_writer_open tn_xlsx_writer_open;

/* Fails if `path` is a local workbook with sheets that the new one would not replace. */
TN_MUST_USE tn_status tn_xlsx_check_replaceable(tn_context *cx, const char *path,
                                                const tn_write_options *options);
