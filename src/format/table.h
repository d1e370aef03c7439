/* Formats rows for display: in aligned columns, or as a table of GitHub's Markdown. */
#pragma once

#include "format/writer.h"

tn_writer_open tn_table_writer_open;
tn_writer_open tn_markdown_writer_open;
