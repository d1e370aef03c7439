/* The input is a job's properties, which must read the same once they are written. Each value is
 * expanded, and evaluated as Oozie's expression language. Evaluation is that of a check, which
 * calls none of the functions that look at files. */
#include "support/job.h"
#include "workflow/oozie/expression.h"

static tn_status check_round_trip(tn_arena *arena, const tn_properties *properties) {
    tn_buffer out = {.cx = arena->cx};
    tn_properties again = {0};
    tn_oozie_write_properties(properties, &out);
    const char *text = tn_oozie_take_text(arena, &out);
    /* The line break keeps a first key from being read as a byte order mark. */
    text = text ? tn_arena_printf(arena, "\n%s", text) : NULL;
    TN_TRY(text ? tn_oozie_parse_properties(arena, tn_bytes_of(text), &again) : TN_FAILED);
    REQUIRE(again.count == properties->count);
    for (size_t i = 0; i < again.count; i++)
        REQUIRE(!strcmp(again.items[i].key, properties->items[i].key) &&
                !strcmp(again.items[i].value, properties->items[i].value));
    return TN_OK;
}

static tn_status evaluate(tn_arena *arena, tn_bytes text) {
    const tn_xml root = {.name = "workflow-app",
                         .text = "",
                         .attributes = (const char *const[]){"name", "${name}", NULL}};
    tn_oozie_job job = {.arena = arena, .file = "workflow.xml", .app_path = "app", .root = &root};
    const tn_el_scope scope = {arena, &job, TN_EL_CHECKS, &root, &(uint64_t){0}};
    TN_TRY(tn_oozie_parse_properties(arena, text, &job.properties));
    TN_TRY(check_round_trip(arena, &job.properties));
    for (size_t i = 0; i < job.properties.count; i++) {
        const char *value = job.properties.items[i].value, *filled;
        TN_TRY(tn_el_fill(&scope, value, &filled));
        TN_TRY(tn_oozie_expand(arena, &job.properties, &value));
    }
    return TN_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    run_job(evaluate, data, size);
    return 0;
}
