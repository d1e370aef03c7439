/* Arrow's IPC formats. A stream is a schema message, and then dictionaries and record batches. A
 * file (Feather 2) is a stream between two magics, with a footer that lists its messages. */
#pragma once

#include "format/columnar/writer.h"
#include "format/reader.h"

/* Reads either. Only a stream may come from a source whose size is not known. */
tn_reader_open tn_ipc_reader_open;

extern const tn_columnar_writer tn_ipc_file_writer, tn_ipc_stream_writer;
