#include "format/reader.h"

#include <inttypes.h>

tn_status tn_reject(tn_context *cx, const tn_request *request, const tn_bad_row *row) {
    if (request->rejects)
        return request->rejects->add(request->rejects, row);
    return tn_fail(cx, "%s, line %" PRIu64 ": %s", row->file, row->line, row->reason);
}
