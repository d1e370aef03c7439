/* A pattern, a line break, and a text. The pattern is taken in each of Java's styles and as a
 * format of strftime. It parses the text, and formats what it has read. */
#include "data/date_pattern.h"
#include "data/date_format.h"
#include "support/job.h"

static void try_java(const tn_date_pattern *pattern, tn_bytes text, tn_buffer *out) {
    tn_zoned_time time;
    if (!tn_date_pattern_parse(pattern, text, &time))
        time = (tn_zoned_time){{-719600, TN_DAY - 1}, .offset = -12600, .zone = TN_NOTHING};
    REQUIRE(time.local.nanoseconds >= 0 && time.local.nanoseconds < TN_DAY);
    out->size = 0;
    tn_date_pattern_format(pattern, &time, out);
    (void)tn_date_pattern_parse(pattern, tn_buffer_view(out), &time);
}

static void try_strftime(const char *format, tn_bytes text, tn_buffer *out) {
    tn_moment moment;
    tn_kind kind;
    if (!tn_date_format_problem(format, true) &&
        tn_date_format_parse(format, &text, &moment, &kind))
        REQUIRE(moment.nanoseconds >= 0 && moment.nanoseconds < TN_DAY);
    if (!tn_date_format_problem(format, false))
        tn_date_format_print(format, &(tn_value){.kind = TN_DATE, .integer = -719600}, out);
}

static tn_status try_all(tn_arena *arena, tn_bytes all) {
    const tn_bytes letters = tn_bytes_piece(all, '\n', 0);
    const tn_bytes text = tn_bytes_after(all, tn_min(letters.size + 1, all.size));
    const char *format = tn_arena_copy(arena, letters);
    tn_buffer out = {.cx = arena->cx};
    for (tn_pattern_style style = TN_JAVA_TIME; style <= TN_JODA_TIME; style++) {
        const tn_date_pattern *pattern = tn_date_pattern_compile(arena, letters, style);
        if (pattern)
            try_java(pattern, text, &out);
    }
    if (format)
        try_strftime(format, text, &out);
    tn_buffer_release(&out);
    return tn_check(arena->cx);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    run_job(try_all, data, size);
    return 0;
}
