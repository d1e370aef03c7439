/* The submitter's side of some work: it runs the rounds, and collects their reports. */
#pragma once

#include "cluster/cluster.h"
#include "cluster/work.h"
#include "format/names.h"
#include "io/staging.h"

typedef struct tn_submission {
    const tn_work *work;
    tn_rejects *rejects; /* may be NULL, as may the next */
    void (*progress)(struct tn_submission *submission, uint64_t tasks_done, uint64_t tasks);
    /* Takes the fields of a TN_ENTRY_TOTALS. */
    tn_status (*add_totals)(struct tn_submission *submission, tn_journal *entry);

    tn_cluster *cluster; /* this and the rest are set by tn_submission_open */
    const char *folder;
    tn_pieces *pieces; /* of each leaf that is a dataset */
    tn_survey *surveys;
    size_t survey_count;
    tn_round *round; /* that is running */
} tn_submission;

/* Uploads the local inputs, and cuts the large files. */
TN_MUST_USE tn_status tn_submission_open(tn_submission *submission);

/* Runs a round, once all that it reads have run. Its tasks' files go to the folder `output`, or if
 * that is NULL, to where later rounds look. */
TN_MUST_USE tn_status tn_submission_run(tn_submission *submission, tn_round *round,
                                        const char *output);

/* Opens the submission, runs its only round, and commits the tasks' files as the folder `path`,
 * which is a URI or a local path. */
TN_MUST_USE tn_status tn_submission_write_folder(tn_submission *submission, tn_round *round,
                                                 const char *path, tn_folder_options options);

/* How many reduce tasks suit this much input. */
size_t tn_reducers_for(const tn_cluster_config *config, size_t memory, uint64_t bytes);

/* For the files that make up a submission: job.c runs one job, and collects its reports. */
TN_MUST_USE tn_status tn_submission_run_job(tn_submission *submission, tn_orders *orders,
                                            const tn_task_hint *hints, const char *output);
