/* Errors that point at a line of a workflow, with its passwords redacted. */
#include <stdarg.h>
#include <stdio.h>

#include "base/bytes.h"
#include "base/redact.h"
#include "workflow/oozie/job.h"

const char *tn_oozie_redact(const tn_oozie_job *job, const char *text, char out[TN_MESSAGE_SIZE]) {
    size_t size = tn_redact(tn_bytes_of(text), out, TN_MESSAGE_SIZE).size;
    for (; job; job = job->parent)
        for (size_t i = 0; i < job->secret_count; i++)
            size = tn_redact_known(out, size, tn_bytes_of(job->secrets[i]));
    out[size] = '\0';
    return out;
}

void tn_oozie_blame(tn_context *cx, const tn_oozie_job *job, const tn_xml *element,
                    const char *format, ...) {
    char message[TN_MESSAGE_SIZE], redacted[TN_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    tn_record_failure(cx, TN_INVALID, "%s, line %zu: %s", job->file, element->line,
                      tn_oozie_redact(job, message, redacted));
}
