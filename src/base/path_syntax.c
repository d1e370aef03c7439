#include "base/path_syntax.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/hex.h"

static const char wildcards[] = "*?[{";

bool tn_path_is_uri(const char *path) {
    if (!path || !isalpha((uint8_t)*path))
        return false;
    while (isalnum((uint8_t)*path) || (*path && strchr("+-.", *path)))
        path++;
    return path[0] == ':' && path[1] == '/';
}

bool tn_path_has_wildcards(const char *path) {
    return strpbrk(path, wildcards);
}

tn_bytes tn_glob_fixed_part(const char *pattern) {
    tn_bytes fixed = {pattern, strcspn(pattern, wildcards)};
    while (fixed.size && pattern[fixed.size - 1] != '/')
        fixed.size--;
    return fixed;
}

static bool has_name_that_starts(const char *path, char first) {
    return *path == first || strstr(path, (char[]){'/', first, '\0'});
}

bool tn_glob_crosses_hidden(const char *pattern, const char *match) {
    return (has_name_that_starts(match, '_') && !has_name_that_starts(pattern, '_')) ||
           (has_name_that_starts(match, '.') && !has_name_that_starts(pattern, '.'));
}

tn_bytes tn_percent_decode(tn_arena *arena, tn_bytes text) {
    char *copy = tn_arena_copy(arena, text);
    if (!copy)
        return tn_bytes_of("");
    const size_t size = tn_percent_unescape(text, copy);
    copy[size] = '\0';
    return (tn_bytes){copy, size};
}

const char *tn_path_without_host(const char *path) {
    if (!tn_path_is_uri(path))
        return path;
    path = strchr(path, ':') + 1;
    return path[1] == '/' ? strchrnul(path + 2, '/') : path;
}
