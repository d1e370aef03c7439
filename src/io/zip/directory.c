/* The headers of a zip archive, read by libzip through a source. */
#include "io/zip/directory.h"

#include <errno.h>
#include <sys/stat.h>
#include <zip.h>

#include "base/bytes.h"
#include "base/dynamic_library.h"

// clang-format off
#define FUNCTIONS(X)                                                                               \
    X(zip_source_function_create) X(zip_source_free) X(zip_source_seek_compute_offset)             \
    X(zip_open_from_source) X(zip_discard) X(zip_get_num_entries) X(zip_stat_index)                \
    X(zip_file_get_external_attributes) X(zip_fopen_index) X(zip_fread) X(zip_fclose)
// clang-format on
TN_DYNAMIC_LIBRARY(libzip, "libzip.so.4", "libzip4", FUNCTIONS);

enum {
    WINDOW_SIZE = 4 * TN_KIB,
    ENTRY_MEMORY = 320, /* about what libzip allocates for each member, besides its name */
};

struct tn_zip_index {
    tn_context *owner;
    size_t charged;
    pthread_mutex_t lock; /* guards the rest */
    zip_t *zip;
    /* Those of the present call. libzip reads a few bytes at a time, so they come from a window. */
    tn_source *source;
    tn_buffer window;
    uint64_t size, position, window_start, last_read;
};

static int64_t read_bytes(tn_zip_index *index, void *into, uint64_t size) {
    const uint64_t at = index->last_read = index->position;
    if (!(size = tn_min(size, index->size - at)))
        return 0;
    if (at < index->window_start || at + size > index->window_start + index->window.size) {
        index->window.size = 0;
        index->window_start = at;
        if (tn_check(index->window.cx) != TN_OK ||
            tn_source_append_at(index->source, at, tn_max(size, WINDOW_SIZE), &index->window) !=
                TN_OK)
            return -1;
    }
    memcpy(into, index->window.data + (at - index->window_start), size);
    index->position += size;
    return (int64_t)size;
}

static zip_int64_t serve(void *self, void *data, zip_uint64_t size, zip_source_cmd_t command) {
    tn_zip_index *index = self;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_READ: return read_bytes(index, data, size);
    case ZIP_SOURCE_TELL: return (int64_t)index->position;
    case ZIP_SOURCE_SEEK: {
        const int64_t to =
            libzip.zip_source_seek_compute_offset(index->position, index->size, data, size, NULL);
        index->position = to < 0 ? index->position : (uint64_t)to;
        return to < 0 ? -1 : 0;
    }
    case ZIP_SOURCE_STAT:
        *(zip_stat_t *)data = (zip_stat_t){.valid = ZIP_STAT_SIZE, .size = index->size};
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR:
        memcpy(data, (int[]){ZIP_ER_READ, 0}, sizeof(int[2]));
        return sizeof(int[2]);
    default: return 0;
    }
}

static void release_index(void *object) {
    tn_zip_index *index = object;
    if (index->zip)
        libzip.zip_discard(index->zip);
    tn_refund(index->owner, index->charged);
}

/* After a call of libzip has failed. It reports some failed allocations as damage.
 * REQUIRES: errno was cleared before that call. */
static tn_status check_memory(tn_context *cx, const tn_source *archive) {
    return errno == ENOMEM ? tn_fail(cx, "out of memory: cannot read %s", tn_source_name(archive))
                           : TN_OK;
}

static tn_status open_index(tn_zip_index *index) {
    zip_error_t error = {0};
    errno = 0;
    zip_source_t *source = libzip.zip_source_function_create(serve, index, &error);
    if (source && (index->zip = libzip.zip_open_from_source(source, ZIP_RDONLY, &error)))
        return TN_OK;
    libzip.zip_source_free(source);
    TN_TRY(check_memory(index->owner, index->source));
    return tn_fail(
        index->owner, "%s %s", tn_source_name(index->source),
        error.zip_err == ZIP_ER_MULTIDISK
            ? "is one part of a split archive; join the parts with `zip -s 0`"
        : error.zip_err == ZIP_ER_NOZIP
            ? "has no zip directory at its end: it is cut short, damaged, or no zip archive"
            : "is corrupt: its zip directory is damaged");
}

void tn_zip_normalize(char *name, const char *separators) {
    char *to = name;
    for (const char *part = name; *part;) {
        const size_t size = strcspn(part, separators);
        if (size > 2 || strspn(part, ".") < size) {
            if (to > name)
                *to++ = '/';
            memmove(to, part, size);
            to += size;
        }
        part += size + (part[size] != '\0');
    }
    *to = '\0';
}

static tn_status add_member(tn_arena *arena, tn_zip_index *index, tn_zip_directory *directory) {
    const size_t number = directory->count;
    zip_stat_t about;
    uint8_t system;
    uint32_t attributes;
    if (libzip.zip_stat_index(index->zip, number, 0, &about) != 0 ||
        libzip.zip_file_get_external_attributes(index->zip, number, 0, &system, &attributes) != 0)
        return tn_fail(arena->cx, "%s is corrupt: its zip directory is damaged",
                       tn_source_name(index->source));
    const size_t size = strlen(about.name);
    char *name = tn_arena_copy(arena, tn_bytes_of(about.name));
    TN_TRY(name ? tn_charge(arena->cx, ENTRY_MEMORY + size) : TN_FAILED);
    index->charged += ENTRY_MEMORY + size;
    const bool is_unix = system == ZIP_OPSYS_UNIX;
    const char *separators = is_unix ? "/" : "/\\"; /* .NET once wrote backslashes */
    directory->members[directory->count++] =
        (tn_zip_member){.name = name,
                        .size = about.size,
                        .stored_size = about.comp_size,
                        .index = index,
                        .number = number,
                        .checksum = about.crc,
                        .method = about.comp_method,
                        .is_folder = size && strchr(separators, name[size - 1]),
                        .is_link = is_unix && S_ISLNK(attributes >> 16),
                        .is_encrypted = about.encryption_method != ZIP_EM_NONE};
    tn_zip_normalize(name, separators);
    return TN_OK;
}

tn_status tn_zip_list(tn_arena *arena, tn_source *archive, tn_zip_directory *directory) {
    *directory = (tn_zip_directory){0};
    TN_TRY(tn_library_load(arena->cx, &libzip_library));
    tn_zip_index *index;
    TN_NEW(index, arena, 1);
    *index = (tn_zip_index){.owner = arena->cx,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .source = archive,
                            .window.cx = arena->cx,
                            .size = tn_source_size(archive)};
    TN_TRY(tn_arena_defer(arena, release_index, index));
    const tn_status status = open_index(index);
    tn_buffer_release(&index->window);
    TN_TRY(status);
    const size_t count = (size_t)libzip.zip_get_num_entries(index->zip, 0);
    TN_NEW(directory->members, arena, count);
    while (directory->count < count)
        TN_TRY(add_member(arena, index, directory));
    return tn_check(arena->cx);
}

const tn_zip_member *tn_zip_find(const tn_zip_directory *directory, const char *name) {
    for (size_t i = directory->count; i--;)
        if (strcasecmp(directory->members[i].name, name) == 0)
            return &directory->members[i];
    return NULL;
}

/* Why a member cannot be read, or NULL. */
static const char *find_obstacle(const tn_zip_member *member) {
    if (member->is_encrypted)
        return "is encrypted, and tenon takes no passwords; unzip it first";
    if (member->is_link)
        return "is a symbolic link, and tenon follows none in an archive; name the file itself";
    switch (member->method) {
    case TN_ZIP_STORED:
    case TN_ZIP_DEFLATED:
    case TN_ZIP_BZIP2: return NULL;
    case TN_ZIP_DEFLATED64:
        return "is compressed with Deflate64, which tenon does not read; pipe it in from `unzip "
               "-p`";
    default: return "is compressed with neither deflate nor bzip2; unpack it first";
    }
}

/* libzip has no call that gives the offset, but that is where it reads the first stored byte. */
static bool find_data(tn_context *cx, tn_source *archive, tn_zip_member *member) {
    tn_zip_index *index = member->index;
    pthread_mutex_lock(&index->lock);
    index->source = archive;
    tn_buffer_init(&index->window, cx);
    zip_file_t *file = libzip.zip_fopen_index(index->zip, member->number, ZIP_FL_COMPRESSED);
    const bool is_found = file && libzip.zip_fread(file, &(char){0}, 1) == 1;
    member->data_offset = index->last_read;
    if (file)
        libzip.zip_fclose(file);
    tn_buffer_release(&index->window);
    pthread_mutex_unlock(&index->lock);
    return is_found && member->stored_size <= index->size - member->data_offset;
}

tn_status tn_zip_locate(tn_context *cx, tn_source *archive, tn_zip_member *member) {
    const char *obstacle = find_obstacle(member);
    errno = 0;
    if (!obstacle && (!member->stored_size || find_data(cx, archive, member)))
        return TN_OK;
    TN_TRY(check_memory(cx, archive));
    return tn_fail(cx, "%s/%s %s", tn_source_name(archive), member->name,
                   obstacle ? obstacle : "is corrupt: it lies outside the archive");
}
