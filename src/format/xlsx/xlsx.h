/* Excel workbooks: Office Open XML spreadsheets (ECMA-376), transitional and strict. */
#pragma once

#include "format/reader.h"
#include "format/writer.h"

/* REQUIRES: the source's size is known. */
tn_reader_open tn_xlsx_reader_open;

tn_writer_open tn_xlsx_writer_open;

/* Fails if `path` is a local workbook with sheets that the new one would not replace. */
TN_MUST_USE tn_status tn_xlsx_check_replaceable(tn_context *cx, const char *path,
                                                const tn_write_options *options);
