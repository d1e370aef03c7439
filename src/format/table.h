/* Rows in aligned columns, for people. */
#pragma once

#include "format/writer.h"

tn_writer_open tn_table_writer_open;
