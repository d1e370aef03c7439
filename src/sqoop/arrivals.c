#include "sqoop/arrivals.h"

#include "io/file_tools.h"
#include "io/listing.h"
#include "io/remote.h"

tn_status tn_sqoop_note_files(tn_arena *arena, const char *staged, json_t **files) {
    tn_listing listing;
    TN_TRY(tn_list_stored_files(arena, staged, false, &listing));
    *files = json_array();
    for (const tn_listed_file *f = listing.files; f < listing.files + listing.count; f++)
        if (f->size)
            json_array_append_new(
                *files, json_pack("{s:s, s:I, s:I, s:I}", "name", tn_files_name(f->path), "size",
                                  (json_int_t)f->size, "modified", (json_int_t)f->modified, "inode",
                                  (json_int_t)f->inode));
    return TN_OK;
}

/* A rename keeps a file's size, time and inode. An object store copies instead, so there the name
 * counts, less what Hive's commit adds to it. */
static bool is_same_file(tn_context *cx, const tn_listed_file *file, json_t *noted) {
    json_int_t size, modified, inode = (json_int_t)file->inode;
    const char *name;
    return json_unpack(noted, "{s:s, s:I, s:I, s?I}", "name", &name, "size", &size, "modified",
                       &modified, "inode", &inode) == 0 &&
           (uint64_t)size == file->size &&
           (tn_path_is_remote(cx, file->path)
                ? file->modified >= modified &&
                      !strncmp(tn_files_name(file->path), name, strcspn(name, "."))
                : file->modified == modified && inode == (json_int_t)file->inode);
}

tn_status tn_sqoop_find_arrived(tn_arena *arena, const char *folder, json_t *files,
                                tn_sqoop_list *arrived) {
    tn_listing present;
    TN_TRY(tn_list_stored_files(arena, folder, false, &present));
    for (size_t f = 0; f < present.count; f++) {
        size_t i = 0;
        while (i < json_array_size(files) &&
               !is_same_file(arena->cx, &present.files[f], json_array_get(files, i)))
            i++;
        if (json_array_remove(files, i) == 0)
            TN_APPEND(arena, arrived->items, arrived->count, present.files[f].path);
    }
    return TN_OK;
}
