/* Raw lines, as Hadoop's TextInputFormat gives them: one TN_STRING column named `line`. LF, CRLF
 * and CR end a line, blank lines are rows, a BOM is dropped, and the bytes need not be UTF-8. */
#pragma once

#include "format/reader.h"

tn_reader_open tn_lines_reader_open;
