/* Any text is preprocessed, parsed and bound as Pig Latin, or is refused with a message. Nothing
 * runs, and LOAD is bound by its declared schema alone. The parser itself would look for the files
 * of IMPORT, run and exec, and the binder for time zones, so the linker replaces those calls. */
#include "data/time_zone.h"
#include "io/child.h"
#include "pig/outputs.h"
#include "pig/parser.h"
#include "sql/script_file.h"
#include "support/job.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
int __wrap_access(const char *path, int mode);
__typeof__(tn_read_script_file) __wrap_tn_read_script_file;
__typeof__(tn_child_run) __wrap_tn_child_run;
__typeof__(tn_time_zone_load) __wrap_tn_time_zone_load, __real_tn_time_zone_load;

int __wrap_access(const char *path, int mode) {
    (void)path, (void)mode;
    return -1;
}

tn_status __wrap_tn_read_script_file(tn_arena *arena, const char *path, tn_sql_request *request) {
    (void)path, (void)request;
    return tn_invalid(arena->cx, "there is no such file");
}

/* A check must run no command. */
tn_status __wrap_tn_child_run(tn_context *cx, const tn_child *child, tn_child_result *result) {
    (void)cx, (void)child, (void)result;
    abort();
}

tn_status __wrap_tn_time_zone_load(tn_arena *arena, tn_bytes name, const tn_time_zone **zone) {
    (void)name;
    return __real_tn_time_zone_load(arena, tn_bytes_of("UTC"), zone);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static tn_status check(tn_arena *arena, tn_bytes text) {
    const tn_sql_request source = {.text = text};
    const tn_pig_request request = {.mode = TN_PIG_ONLY_CHECKS};
    tn_pig_parameters parameters = {arena, .only_checks = true};
    tn_pig_script script;
    TN_TRY(tn_pig_parse_script(&parameters, &source, &script));
    for (size_t i = 0; i < script.count && !script.lack_count; i++)
        TN_TRY(tn_pig_check_types(arena, &request, &script, &script.statements[i]));
    return TN_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    run_job(check, data, size);
    return 0;
}
