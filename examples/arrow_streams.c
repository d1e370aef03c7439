/* Arrow streams in and out, with no Arrow library. One job streams a query, a second reads that
 * stream as the table `t`, and the program counts the NULLs in each column of the result. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <tenon_arrow.h>

static int count_nulls(struct ArrowArrayStream *stream, int64_t *rows, int64_t *nulls) {
    for (struct ArrowArray batch;; batch.release(&batch)) {
        const int error = stream->get_next(stream, &batch);
        if (error || !batch.release)
            return error;
        *rows += batch.length;
        for (int64_t c = 0; c < batch.n_children; c++)
            nulls[c] += batch.children[c]->null_count;
    }
}

static bool describe(struct ArrowArrayStream *stream) {
    struct ArrowSchema schema;
    if (stream->get_schema(stream, &schema))
        return false;
    int64_t rows = 0, *nulls = calloc((size_t)schema.n_children + 1, sizeof *nulls);
    const bool is_whole = nulls && !count_nulls(stream, &rows, nulls);
    for (int64_t c = 0; is_whole && c < schema.n_children; c++)
        printf("%s (%s): %" PRId64 " of %" PRId64 " are NULL\n", schema.children[c]->name,
               schema.children[c]->format, nulls[c], rows);
    free(nulls);
    schema.release(&schema);
    return is_whole;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: arrow_streams SOURCE-QUERY QUERY-OF-T\n", stderr);
        return 2;
    }
    struct ArrowArrayStream source, result;
    tn_job *job = tn_job_new(NULL);
    tn_job_set_arrow_output(job, &source);
    tn_status status = tn_job_query(job, &(tn_query_options){.sql = argv[1]});
    if (status == TN_OK) {
        tn_job_free(job); /* the stream keeps it going */
        job = tn_job_new(NULL);
        tn_job_add_arrow_input(job, &(tn_arrow_input){.path = "arrow:t", .stream = &source});
        tn_job_set_arrow_output(job, &result);
        status =
            tn_job_query(job, &(tn_query_options){.sql = argv[2], .tables = TN_LIST("t=arrow:t")});
    }
    if (status == TN_OK) {
        const bool is_whole = describe(&result);
        result.release(&result);
        status = tn_job_finish(job);
        status = status == TN_OK && !is_whole ? TN_FAILED : status;
    }
    if (status != TN_OK)
        fprintf(stderr, "arrow_streams: %s\n", tn_job_error(job));
    tn_job_free(job);
    return (int)status;
}
