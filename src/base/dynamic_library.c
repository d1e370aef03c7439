#include "base/dynamic_library.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

static bool load(const tn_dynamic_library *library) {
    void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL);
    for (size_t i = 0; handle && library->names[i]; i++) {
        void *function = dlsym(handle, library->names[i]);
        if (!function)
            return false;
        memcpy((char *)library->functions + i * sizeof function, &function, sizeof function);
    }
    return handle;
}

tn_status tn_library_load(tn_context *cx, tn_dynamic_library *library) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    errno = 0;
    const bool is_loaded = library->is_loaded = library->is_loaded || load(library);
    pthread_mutex_unlock(&lock);
    if (!is_loaded && errno == ENOMEM)
        return tn_fail(cx, "out of memory: cannot load %s", library->file);
    return is_loaded ? TN_OK
                     : tn_fail(cx, "cannot load %s; on Debian, install the package %s", dlerror(),
                               library->package);
}
