#include <stdio.h>

#include "plan/join_plan.h"

tn_status tn_join_request_name_sources(tn_join_request *request, const char *const *paths,
                                       size_t count, tn_read_settings *reads) {
    tn_join_source *sources;
    TN_NEW(sources, reads->arena, count);
    size_t standard_inputs = 0;
    for (size_t i = 0; i < count; i++) {
        char number[24];
        snprintf(number, sizeof number, "%zu", i + 1);
        sources[i].path = paths[i];
        TN_TRY(tn_read_settings_apply(reads, number, &sources[i].options));
        standard_inputs += strcmp(paths[i], "-") == 0;
    }
    if (standard_inputs > 1)
        return tn_invalid(reads->arena->cx, "standard input (-) can be only one of the inputs");
    request->sources = sources;
    request->source_count = count;
    return tn_read_settings_check_used(reads,
                                       "inputs go by their number, as in --read 2:header=false");
}
