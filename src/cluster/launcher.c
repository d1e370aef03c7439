#include "cluster/launcher.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/paths.h"
#include "io/search_path.h"

#define ADAPTER "tenon-cluster.jar"

static bool is_file(const char *path, int mode) {
    struct stat about;
    return path && stat(path, &about) == 0 && S_ISREG(about.st_mode) && access(path, mode) == 0;
}

tn_status tn_find_launcher(tn_arena *arena, tn_engine engine, const char *name, const char **path) {
    const char *variable = engine == TN_SPARK ? "SPARK_HOME" : "HADOOP_HOME";
    const char *home = getenv(variable);
    TN_TRY(tn_path_search(arena, getenv("PATH"), NULL, name, path));
    if (*path)
        return TN_OK;
    if (home && is_file(*path = tn_arena_printf(arena, "%s/bin/%s", home, name), X_OK))
        return TN_OK;
    return tn_fail(arena->cx,
                   "the engine %s needs the command `%s`, which is neither in PATH nor in $%s/bin; "
                   "run tenon on a machine that submits jobs, or %s",
                   tn_engine_name(engine), name, variable,
                   engine == TN_SPARK ? "install it with `pip install pyspark`"
                                      : "install it from https://hadoop.apache.org/releases.html");
}

/* Looks beside the running program, and then in `installed`, which is relative to that. `*path` is
 * NULL if the file is in neither. */
static tn_status find_near(tn_arena *arena, const char *self, const char *installed,
                           const char *name, int mode, const char **path) {
    const char *folder = tn_path_parent(arena, self);
    if (folder && !is_file(*path = tn_arena_printf(arena, "%s/%s", folder, name), mode) &&
        !is_file(*path = tn_arena_printf(arena, "%s/%s/%s", folder, installed, name), mode))
        *path = NULL;
    return tn_check(arena->cx);
}

/* A user's program may lie anywhere, so this looks in the installations that it may be using: that
 * of the shared library, in `lib` or a subfolder of it, and that of the command. */
static tn_status find_installed_adapter(tn_arena *arena, const char **path) {
    const char *command, *place;
    Dl_info library;
    *path = NULL;
    if (dladdr(ADAPTER, &library) && library.dli_fname && strchr(library.dli_fname, '/')) {
        TN_TRY(tn_path_resolve(arena, library.dli_fname, &place));
        TN_TRY(find_near(arena, place, "../share/tenon", ADAPTER, R_OK, path));
        if (!*path)
            TN_TRY(find_near(arena, place, "../../share/tenon", ADAPTER, R_OK, path));
    }
    TN_TRY(tn_path_search(arena, getenv("PATH"), NULL, "tenon", &command));
    if (*path || !command)
        return TN_OK;
    TN_TRY(tn_path_resolve(arena, command, &place));
    return find_near(arena, place, "../share/tenon", ADAPTER, R_OK, path);
}

tn_status tn_find_adapter(tn_arena *arena, const char **path) {
    const char *named = getenv("TENON_ADAPTER"), *self;
    if (named && *named) {
        if (!is_file(named, R_OK))
            return tn_fail(arena->cx,
                           "TENON_ADAPTER names %s, which is not a file that can be read; "
                           "`make adapter` in tenon's source builds " ADAPTER,
                           named);
        return tn_path_resolve(arena, named, path);
    }
    TN_TRY(tn_path_resolve(arena, "/proc/self/exe", &self));
    TN_TRY(find_near(arena, self, "../share/tenon", ADAPTER, R_OK, path));
    if (!*path)
        TN_TRY(find_installed_adapter(arena, path));
    if (*path)
        return TN_OK;
    return tn_fail(arena->cx,
                   "a cluster needs the adapter " ADAPTER
                   ", which is not beside %s, nor installed with tenon; build it with "
                   "`make adapter` in tenon's source, or set TENON_ADAPTER to its path",
                   self);
}

tn_status tn_find_program(tn_arena *arena, const tn_cluster_config *config, const char **path) {
    if (config->program && !is_file(config->program, R_OK | X_OK))
        return tn_fail(arena->cx, "tenon.program names %s, which is not a program",
                       config->program);
    TN_TRY(tn_path_resolve(arena, config->program ? config->program : "/proc/self/exe", path));
    if (config->program)
        return TN_OK;
    const char *twin = NULL,
               *name = tn_arena_printf(arena, "%s_standalone", strrchr(*path, '/') + 1);
    TN_TRY(name ? find_near(arena, *path, "../libexec/tenon", name, R_OK | X_OK, &twin)
                : TN_FAILED);
    *path = twin ? twin : *path;
    return TN_OK;
}
