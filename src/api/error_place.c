/* Finds an error's place in its message, which is all of it that comes back from a cluster's task.
 * Messages begin in one of these ways:
 *
 *     FILE, line 3, column 'NAME': ...      each part may be missing, and `:` may stand for `,`
 *     FILE: row group 2, column 'NAME': ...
 *     cannot VERB FILE: ...
 *     line 3: ...                           in a query's text */
#include <stdlib.h>
#include <unistd.h>

#include "api/job.h"
#include "base/take.h"

static bool take_numbered(const char **at, const char *word, uint64_t *number) {
    const char *rest = *at;
    if (!tn_take_string_prefix(&rest, word) || *rest < '0' || *rest > '9')
        return false;
    *number = strtoull(rest, (char **)at, 10);
    return true;
}

/* Takes the parts that follow a file's name. False if there are none. */
static bool take_parts(tn_job *job, const char *at, tn_error_place *place) {
    bool has_part = false;
    for (uint64_t other; tn_take_string_prefix(&at, ", ") || tn_take_string_prefix(&at, ": ");
         has_part = true) {
        if (tn_take_string_prefix(&at, "column '")) {
            const char *end = at;
            while (*end && (*end != '\'' || !strchr(":, ", end[1])))
                end++;
            place->column = tn_arena_copy(&job->arena, (tn_bytes){at, (size_t)(end - at)});
            return true;
        }
        if (!take_numbered(&at, "line ", &place->line) &&
            !take_numbered(&at, "record ", &place->line) &&
            !take_numbered(&at, "row ", &place->line) &&
            !take_numbered(&at, "row group ", &other) && !take_numbered(&at, "stripe ", &other))
            break;
    }
    return has_part;
}

static void find_place(tn_job *job, const char *message, tn_error_place *place) {
    if (take_numbered(&message, "line ", &place->line)) {
        place->character = job->cx.caret;
        return;
    }
    if (strncmp(message, "column '", strlen("column '")) == 0) {
        const char *parts = tn_arena_printf(&job->arena, ", %s", message);
        take_parts(job, parts ? parts : "", place);
        return;
    }
    const bool names_file = tn_take_string_prefix(&message, "cannot open ") ||
                            tn_take_string_prefix(&message, "cannot read ") ||
                            tn_take_string_prefix(&message, "cannot write ") ||
                            tn_take_string_prefix(&message, "cannot create ");
    const char *end = strstr(message, ": ");
    for (const char *at = message; end && at <= end; at++) {
        const bool has_parts = take_parts(job, at, place);
        if (!has_parts && at < end)
            continue;
        const char *file = tn_arena_copy(&job->arena, (tn_bytes){message, (size_t)(at - message)});
        if (file && (has_parts || names_file || access(file, F_OK) == 0))
            place->file = file;
        return;
    }
}

const tn_error_place *tn_job_error_place(tn_job *job) {
    static const tn_error_place nowhere;
    if (!job)
        return &nowhere;
    job->error_place = nowhere;
    find_place(job, tn_job_error(job), &job->error_place);
    return &job->error_place;
}
