#include "workflow/oozie/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/bytes.h"
#include "base/path_syntax.h"
#include "base/redact.h"
#include "hive/script.h"
#include "io/file_tools.h"
#include "io/paths.h"

bool tn_oozie_is_workflow(const char *path) {
    struct stat about;
    return tn_has_suffix(tn_bytes_of(path), ".xml") ||
           (stat(path, &about) == 0 && S_ISDIR(about.st_mode));
}

static tn_status add_secret(tn_oozie_job *job, tn_bytes secret) {
    const char *copy = tn_arena_copy(job->arena, secret);
    TN_APPEND(job->arena, job->secrets, job->secret_count, copy);
    return tn_check(job->arena->cx);
}

void tn_oozie_hash_text(const char *text, uint64_t *hash) {
    tn_secret_finder finder = {.text = tn_bytes_of(text)};
    for (tn_bytes secret; tn_secret_finder_next(&finder, &secret); text = secret.data + secret.size)
        *hash = XXH3_64bits_withSeed(text, (size_t)(secret.data - text), *hash);
    *hash = XXH3_64bits_withSeed(text, strlen(text), *hash);
}

bool tn_oozie_names_password(const char *key) {
    char probe[256];
    snprintf(probe, sizeof probe, "%s=value", key);
    return tn_holds_secret(tn_bytes_of(probe));
}

static tn_status find_secrets(tn_oozie_job *job, tn_catalog_property property) {
    if (tn_oozie_names_password(property.key))
        return add_secret(job, tn_bytes_of(property.value));
    tn_secret_finder finder = {.text = tn_bytes_of(property.value)};
    for (tn_bytes secret; tn_secret_finder_next(&finder, &secret);)
        TN_TRY(add_secret(job, secret));
    return TN_OK;
}

/* From the weakest: the user's name, config-default.xml, <parameters>, and those given. */
static tn_status settle_properties(tn_oozie_job *job) {
    tn_arena *arena = job->arena;
    tn_properties all = {0};
    TN_TRY(tn_oozie_put(arena, &all, "user.name", tn_hive_user(arena)));
    tn_file_kind kind;
    const char *defaults = tn_arena_printf(arena, "%s/config-default.xml", job->folder);
    TN_TRY(defaults ? tn_files_look(arena, defaults, &kind) : TN_FAILED);
    if (kind == TN_IS_FILE)
        TN_TRY(tn_oozie_read_properties(arena, defaults, &all));
    TN_TRY(tn_oozie_put_configuration(arena, &all, tn_xml_child(job->root, "parameters")));
    TN_TRY(tn_oozie_put_all(arena, &all, &job->request.properties));
    for (size_t i = 0; i < all.count; i++) {
        tn_catalog_property property = all.items[i];
        TN_TRY(tn_oozie_expand(arena, &all, &property.value));
        TN_TRY(tn_oozie_put(arena, &job->properties, property.key, property.value));
        TN_TRY(find_secrets(job, property));
    }
    return TN_OK;
}

static tn_status locate(tn_oozie_job *job) {
    tn_arena *arena = job->arena;
    tn_file_kind kind;
    const char *path = job->request.path;
    TN_TRY(tn_files_look(arena, path, &kind));
    if (kind == TN_IS_FOLDER)
        path = tn_arena_printf(arena, "%s%sworkflow.xml", path,
                               tn_has_suffix(tn_bytes_of(path), "/") ? "" : "/");
    if (!(job->file = path))
        return TN_FAILED;
    const char *name = tn_files_name(path);
    const int above = (int)(name - path);
    const char *folder = above ? tn_arena_printf(arena, "%.*s", above, path) : ".";
    TN_TRY(folder ? tn_path_resolve(arena, folder, &job->folder) : TN_FAILED);
    job->place = tn_arena_printf(arena, "%s/%s", job->folder, name);
    if (!job->request.state_path)
        job->request.state_path =
            tn_arena_printf(arena, "%.*s.%s.state", tn_path_is_uri(path) ? 0 : above, path, name);
    if (!tn_is_on_cluster(arena->cx))
        TN_TRY(tn_path_resolve(arena, job->request.hdfs_folder, &job->hdfs_root));
    return tn_check(arena->cx);
}

tn_status tn_oozie_load(tn_arena *arena, const tn_oozie_request *request, tn_oozie_job **result) {
    tn_oozie_job *job;
    tn_bytes text;
    tn_xml *root;
    TN_NEW(job, arena, 1);
    *(*result = job) = (tn_oozie_job){arena, *request, .prefix = ""};
    TN_TRY(locate(job));
    TN_TRY(tn_oozie_read_file(arena, job->file, &text));
    TN_TRY(tn_xml_parse(arena, job->file, text, &root));
    job->root = root;
    if (strcmp(root->name, "coordinator-app") == 0 || strcmp(root->name, "bundle-app") == 0)
        return tn_oozie_refuse(arena->cx, job, root,
                               "a %s is not supported; have cron or a systemd timer start "
                               "`tenon run workflow.xml`",
                               *root->name == 'c' ? "coordinator" : "bundle");
    if (strcmp(root->name, "workflow-app") != 0)
        return tn_oozie_refuse(arena->cx, job, root, "a workflow is a <workflow-app>, not a <%s>",
                               root->name);
    TN_TRY(settle_properties(job));
    const char *deployed = tn_properties_get(&job->properties, "oozie.wf.application.path");
    job->app_path =
        deployed && tn_has_suffix(tn_bytes_of(deployed), ".xml") ? job->place : job->folder;
    return tn_oozie_build_graph(job);
}
