/* The headers of a zip archive, read by minizip through a source. */
#include "io/zip/directory.h"

#include <iconv.h>
#include <minizip/unzip.h>
#include <sys/stat.h>

#include "base/bytes.h"
#include "base/dynamic_library.h"

// clang-format off
#define FUNCTIONS(X)                                                                               \
    X(unzOpen2_64) X(unzClose) X(unzGetGlobalInfo64) X(unzGoToFirstFile) X(unzGoToNextFile)        \
    X(unzGetCurrentFileInfo64) X(unzGetOffset64) X(unzSetOffset64) X(unzOpenCurrentFile2)          \
    X(unzGetCurrentFileZStreamPos64)
// clang-format on
TN_DYNAMIC_LIBRARY(minizip, "libminizip.so.1", "libminizip1", FUNCTIONS);

enum {
    WINDOW_SIZE = 8 * TN_KIB,
    IS_ENCRYPTED = 1,
    UNIX_HOST = 3,
    UNICODE_PATH_FIELD = 0x7075,
};

/* minizip reads its headers a byte at a time, so they come from a window on the source. */
typedef struct {
    tn_context *cx;
    tn_source *source;
    uint64_t position, window_start;
    tn_buffer window;
    unzFile file;
} opened_archive;

static void *open_stream(void *self, const void *name, int mode) {
    (void)name, (void)mode;
    return self;
}

static uLong read_stream(void *self, void *stream, void *into, uLong size) {
    (void)stream;
    opened_archive *a = self;
    const uint64_t end = tn_source_size(a->source);
    if (a->position >= end || tn_check(a->cx) != TN_OK)
        return 0;
    size = tn_min(size, end - a->position);
    if (a->position < a->window_start || a->position + size > a->window_start + a->window.size) {
        a->window.size = 0;
        a->window_start = a->position;
        if (tn_source_append_at(a->source, a->position, tn_max(size, WINDOW_SIZE), &a->window) !=
            TN_OK)
            return 0;
    }
    memcpy(into, a->window.data + (a->position - a->window_start), size);
    a->position += size;
    return size;
}

static ZPOS64_T tell_stream(void *self, void *stream) {
    (void)stream;
    return ((opened_archive *)self)->position;
}

static long seek_stream(void *self, void *stream, ZPOS64_T offset, int origin) {
    (void)stream;
    opened_archive *a = self;
    a->position = offset + (origin == ZLIB_FILEFUNC_SEEK_CUR   ? a->position
                            : origin == ZLIB_FILEFUNC_SEEK_END ? tn_source_size(a->source)
                                                               : 0);
    return 0;
}

static int close_stream(void *self, void *stream) {
    (void)self, (void)stream;
    return 0;
}

/* A header that the archive's end cuts short is an error too. */
static int has_failed(void *self, void *stream) {
    (void)self, (void)stream;
    return 1;
}

static void close_archive(void *self) {
    minizip.unzClose(((opened_archive *)self)->file);
}

static tn_status open_archive(tn_arena *arena, tn_source *source, opened_archive **opened) {
    TN_TRY(tn_library_load(arena->cx, &minizip_library));
    opened_archive *a;
    TN_NEW(a, arena, 1);
    *a = (opened_archive){.cx = arena->cx, .source = source};
    TN_TRY(tn_buffer_init_in(&a->window, arena));
    zlib_filefunc64_def calls = {.zopen64_file = open_stream,
                                 .zread_file = read_stream,
                                 .ztell64_file = tell_stream,
                                 .zseek64_file = seek_stream,
                                 .zclose_file = close_stream,
                                 .zerror_file = has_failed,
                                 .opaque = a};
    if (!(a->file = minizip.unzOpen2_64("", &calls)))
        return tn_fail(arena->cx,
                       "%s has no zip directory at its end: it is cut short, damaged, or one part "
                       "of a split archive",
                       tn_source_name(source));
    *opened = a;
    return tn_arena_defer(arena, close_archive, a);
}

/* Info-ZIP and WinZip add the name in UTF-8 as an extra field, after a version and a CRC. */
static tn_bytes prefer_unicode_name(tn_bytes name, tn_bytes extra) {
    enum { PREFIX_SIZE = 5 };
    for (uint16_t head[2]; extra.size >= sizeof head; extra = tn_bytes_after(extra, head[1])) {
        memcpy(head, extra.data, sizeof head);
        extra = tn_bytes_after(extra, sizeof head);
        if (head[1] > extra.size)
            break;
        if (head[0] != UNICODE_PATH_FIELD || head[1] <= PREFIX_SIZE)
            continue;
        uint32_t checksum;
        memcpy(&checksum, extra.data + 1, sizeof checksum);
        if (checksum == crc32(0, (const uint8_t *)name.data, (unsigned)name.size))
            return (tn_bytes){extra.data + PREFIX_SIZE, head[1] - PREFIX_SIZE};
    }
    return name;
}

/* Many writers use UTF-8 without saying so. Any other name is in the format's default code page. */
static char *copy_as_utf8(tn_arena *arena, tn_bytes name) {
    if (tn_utf8_prefix(name) == name.size)
        return tn_arena_copy(arena, name);
    size_t room = 3 * name.size;
    char *copy = tn_arena_zeroed(arena, room + 1, 1), *from = (char *)name.data, *to = copy;
    iconv_t decoder = iconv_open("UTF-8", "CP437");
    if ((intptr_t)decoder == -1)
        return tn_arena_copy(arena, name);
    if (copy)
        iconv(decoder, &from, &name.size, &to, &room);
    iconv_close(decoder);
    return copy;
}

/* Drops the parts of a name that are empty, `.` or `..`, as unzip does. Some programs on Windows
 * put backslashes between the parts. */
static void normalize(char *name, const char *separators) {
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

typedef struct {
    char name[UINT16_MAX + 1], extra[UINT16_MAX];
} entry_texts;

static tn_status make_member(tn_arena *arena, const unz_file_info64 *info, const entry_texts *texts,
                             tn_zip_member *member) {
    char *name =
        copy_as_utf8(arena, prefer_unicode_name((tn_bytes){texts->name, info->size_filename},
                                                (tn_bytes){texts->extra, info->size_file_extra}));
    if (!name)
        return TN_FAILED;
    const bool is_unix = info->version >> 8 == UNIX_HOST;
    const char *separators = is_unix ? "/" : "/\\";
    *member = (tn_zip_member){.name = name,
                              .size = info->uncompressed_size,
                              .stored_size = info->compressed_size,
                              .checksum = (uint32_t)info->crc,
                              .method = (uint16_t)info->compression_method,
                              .is_folder = *name && strchr(separators, name[strlen(name) - 1]),
                              .is_link = is_unix && S_ISLNK(info->external_fa >> 16),
                              .is_encrypted = info->flag & IS_ENCRYPTED};
    normalize(name, separators);
    return TN_OK;
}

static tn_status list(tn_arena *arena, tn_arena *scratch, tn_source *source,
                      tn_zip_directory *directory) {
    opened_archive *a;
    TN_TRY(open_archive(scratch, source, &a));
    entry_texts *texts = tn_arena_alloc(scratch, sizeof *texts);
    if (!texts)
        return TN_FAILED;
    unz_global_info64 whole;
    minizip.unzGetGlobalInfo64(a->file, &whole);
    int result = whole.number_entry ? minizip.unzGoToFirstFile(a->file) : UNZ_END_OF_LIST_OF_FILE;
    for (; result == UNZ_OK; result = minizip.unzGoToNextFile(a->file)) {
        unz_file_info64 info;
        result = minizip.unzGetCurrentFileInfo64(a->file, &info, texts->name, sizeof texts->name,
                                                 texts->extra, sizeof texts->extra, NULL, 0);
        if (result != UNZ_OK)
            break;
        tn_zip_member member;
        TN_TRY(make_member(arena, &info, texts, &member));
        member.entry_offset = minizip.unzGetOffset64(a->file);
        TN_APPEND(arena, directory->members, directory->count, member);
    }
    /* minizip takes the largest count of 16 bits to mean that it should read until it fails. */
    if (result == UNZ_END_OF_LIST_OF_FILE ||
        (whole.number_entry == UINT16_MAX && directory->count >= UINT16_MAX))
        return tn_check(arena->cx);
    return tn_fail(arena->cx, "%s is corrupt: entry %s of its zip directory is damaged",
                   tn_source_name(source), tn_show_count(directory->count + 1).text);
}

tn_status tn_zip_list(tn_arena *arena, tn_source *archive, tn_zip_directory *directory) {
    *directory = (tn_zip_directory){0};
    tn_arena scratch;
    tn_arena_init(&scratch, arena->cx);
    const tn_status status = list(arena, &scratch, archive, directory);
    tn_arena_release(&scratch);
    return status;
}

const tn_zip_member *tn_zip_find(const tn_zip_directory *directory, const char *name) {
    for (size_t i = directory->count; i--;)
        if (strcasecmp(directory->members[i].name, name) == 0)
            return &directory->members[i];
    return NULL;
}

static tn_status locate(tn_arena *scratch, tn_source *source, const tn_zip_member *member,
                        uint64_t *offset) {
    opened_archive *a;
    TN_TRY(open_archive(scratch, source, &a));
    const uint64_t size = tn_source_size(source);
    if (minizip.unzSetOffset64(a->file, member->entry_offset) == UNZ_OK &&
        minizip.unzOpenCurrentFile2(a->file, NULL, NULL, true) == UNZ_OK) {
        *offset = minizip.unzGetCurrentFileZStreamPos64(a->file);
        if (*offset <= size && member->stored_size <= size - *offset)
            return TN_OK;
    }
    return tn_fail(scratch->cx, "%s is corrupt: the header of %s does not match the zip directory",
                   tn_source_name(source), tn_show(tn_bytes_of(member->name)).text);
}

tn_status tn_zip_locate(tn_context *cx, tn_source *archive, const tn_zip_member *member,
                        uint64_t *offset) {
    tn_arena scratch;
    tn_arena_init(&scratch, cx);
    const tn_status status = locate(&scratch, archive, member, offset);
    tn_arena_release(&scratch);
    return status;
}
