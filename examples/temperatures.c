/* A full outer join: each city and its mean temperature, truncated.
 *
 *     CITIES    Id,City
 *     READINGS  Date,Id,Temperature */
#include <inttypes.h>
#include <stdio.h>
#include <tenon.h>

enum { CITIES, READINGS };

static tn_status map_city(tn_task *task, const tn_record *row) {
    return tn_emit(task, tn_bytes_trim(tn_field_named(row, "Id")), tn_field_named(row, "City"));
}

static tn_status map_reading(tn_task *task, const tn_record *row) {
    int64_t degrees;
    TN_TRY(tn_to_integer(task, tn_field_named(row, "Temperature"), &degrees));
    return tn_emit(task, tn_bytes_trim(tn_field_named(row, "Id")), TN_PACK(degrees));
}

static tn_status average(tn_task *task, tn_bytes id, tn_group *group) {
    int64_t sum = 0;
    tn_values readings = tn_group_values(group, READINGS);
    for (int64_t degrees; TN_NEXT_INTO(&readings, degrees);)
        if (__builtin_add_overflow(sum, degrees, &sum))
            return tn_error(task, "the sum is too large");
    int64_t mean = readings.count ? sum / (int64_t)readings.count : 0;

    tn_values cities = tn_group_values(group, CITIES);
    if (cities.count == 0)
        return tn_emitf(task, tn_printf(task, "city-%.*s", TN_SPLAT(id)), "%" PRId64, mean);
    for (tn_bytes city; tn_next(&cities, &city);)
        TN_TRY(tn_emitf(task, city, "%" PRId64, mean));
    return TN_OK;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: temperatures CITIES READINGS OUT\n", stderr);
        return 2;
    }
    tn_job *job = tn_job_new(NULL);
    tn_job_add_input(job, &(tn_input){.path = argv[1], .tag = CITIES, .map = map_city});
    tn_job_add_input(job, &(tn_input){.path = argv[2], .tag = READINGS, .map = map_reading});
    tn_job_set_reducer(job, &(tn_callbacks){.reduce = average});
    tn_job_set_output(job, &(tn_destination){.folder = argv[3]});

    tn_status status = tn_job_run(job);
    if (status != TN_OK)
        fprintf(stderr, "temperatures: %s\n", tn_job_error(job));
    tn_job_free(job);
    return (int)status;
}
