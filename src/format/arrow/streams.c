#include "format/arrow/streams.h"

static tn_status refuse(tn_arena *arena, const char *path) {
    return tn_invalid(arena->cx, "no Arrow input has the path %s", tn_show(tn_bytes_of(path)).text);
}

static tn_status list(tn_file_system *files, tn_arena *arena, const char *path, bool keeps_hidden,
                      tn_file_entries *entries) {
    (void)files, (void)keeps_hidden, (void)entries;
    return refuse(arena, path);
}

static tn_status open_file(tn_file_system *files, tn_arena *arena, const char *path, uint64_t size,
                           tn_file_version *version, tn_input_file **file) {
    (void)files, (void)size, (void)version, (void)file;
    return refuse(arena, path);
}

tn_arrow_streams *tn_arrow_streams_of(const tn_context *cx) {
    tn_file_system *files = cx->site.files;
    while (files && files->list != list)
        files = files->earlier;
    return files ? TN_OWNER(files, tn_arrow_streams, files) : NULL;
}

tn_status tn_arrow_streams_mount(tn_arena *arena, tn_arrow_streams **streams) {
    if ((*streams = tn_arrow_streams_of(arena->cx)))
        return TN_OK;
    TN_NEW(*streams, arena, 1);
    (*streams)->files = (tn_file_system){.scheme = "arrow", .list = list, .open = open_file};
    tn_file_system_mount(arena->cx, &(*streams)->files);
    return TN_OK;
}
