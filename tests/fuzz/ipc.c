/* The Arrow IPC reader must stay within its buffers, and give the same rows however it slices a
 * batch, and wherever it expands a compressed buffer. */
#include "format/ipc/ipc.h"
#include "support/columnar_scan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const memory_file file = memory_file_of(data, size);
    const scan_options whole = {tn_ipc_reader_open, TN_MOST_BATCH_ROWS, false};
    const outcome large = scan_file(file.path, whole);
    const outcome small = scan_file(file.path, (scan_options){whole.open, 1 + size % 5, true});
    REQUIRE(!large.is_whole || !small.is_whole || small.hash == large.hash);
    close(file.fd);
    return 0;
}
