/* S3: addresses, errors, listings and reads. */
#include "io/remote/s3.h"

#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/path_syntax.h"
#include "base/threads.h"
#include "io/xml.h"

#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-"
#define NAME_LETTERS HOST_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ._"

static const char *key_of(const char *path) {
    const char *key = tn_path_without_host(path);
    return key + (*key == '/');
}

static tn_status find_bucket(tn_arena *arena, const char *path, const char **bucket) {
    const char *start = strchr(path, ':') + 2;
    const size_t size = *start == '/' ? strcspn(++start, "/") : 0;
    if (!size || *start == '.' || strspn(start, NAME_LETTERS) != size)
        return tn_invalid(arena->cx,
                          "%s names no bucket; write s3://bucket/path, and give any "
                          "credentials in the AWS_* variables or a profile",
                          path);
    *bucket = tn_arena_copy(arena, (tn_bytes){start, size});
    return tn_check(arena->cx);
}

/* AWS wants the bucket in the host's name, if it can stand there. Other servers want it in the
 * path. */
static const char *url_of_bucket(tn_arena *arena, const tn_aws_access *access, const char *bucket) {
    const char *style = access->addressing_style, *endpoint = access->endpoint;
    const bool is_virtual =
        !bucket[strspn(bucket, HOST_LETTERS)] &&
        (style && strcmp(style, "auto") != 0 ? strcmp(style, "virtual") == 0 : !endpoint);
    if (!endpoint &&
        !(endpoint = tn_arena_printf(arena, "https://s3.%s.amazonaws.com%s", access->region,
                                     strncmp(access->region, "cn-", 3) == 0 ? ".cn" : "")))
        return NULL;
    if (!is_virtual)
        return tn_remote_join(arena, endpoint, bucket);
    const char *host = strstr(endpoint, "://") + 3;
    return tn_arena_printf(arena, "%.*s%s.%.*s", (int)(host - endpoint), endpoint, bucket,
                           (int)strcspn(host, "/"), host);
}

/* `moved_to` is the bucket's region if that has just been learnt, or else NULL. */
static tn_status find_access(tn_remote *remote, tn_arena *arena, const char *bucket,
                             const char *moved_to, tn_aws_access *access) {
    const uint64_t hash = XXH3_64bits(bucket, strlen(bucket));
    __typeof__(*remote->buckets) *known = &remote->buckets[hash % TN_KNOWN_BUCKETS];
    TN_TRY(tn_lock_unless_cancelled(arena->cx, &remote->lock));
    const tn_status status = tn_aws_settings_get(&remote->aws, arena, access);
    if (moved_to) {
        known->hash = hash;
        snprintf(known->region, sizeof known->region, "%s", moved_to);
    }
    if (known->hash == hash)
        access->region = tn_arena_copy(arena, tn_bytes_of(known->region));
    pthread_mutex_unlock(&remote->lock);
    TN_TRY(status);
    TN_TRY(tn_check(arena->cx));
    if (access->region[strspn(access->region, HOST_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")])
        return tn_invalid(arena->cx, "%s is not an AWS region",
                          tn_show(tn_bytes_of(access->region)).text);
    return TN_OK;
}

tn_status tn_s3_try(tn_remote *remote, tn_arena *arena, tn_s3_call *call) {
    const char *bucket, *key = call->is_for_bucket ? "" : key_of(call->path);
    tn_http_request *http = &call->http;
    TN_TRY(find_bucket(arena, call->path, &bucket));
    for (const char *moved_to = NULL;; moved_to = call->reply.region) {
        tn_aws_access access;
        TN_TRY(find_access(remote, arena, bucket, moved_to, &access));
        const char *base = url_of_bucket(arena, &access, bucket);
        if (!base)
            return TN_FAILED;
        http->url = tn_arena_printf(arena, "%s/%s%s%s", base, tn_url_encode(arena, key, "/"),
                                    call->query ? "?" : "", call->query ? call->query : "");
        http->name = http->name ? http->name : call->path;
        http->ca_file = access.ca_file;
        http->region = access.key ? access.region : NULL;
        http->key = access.key;
        http->secret = access.secret;
        http->token = access.token;
        TN_TRY(tn_http_send(&remote->pool, arena, http, &call->reply));
        if (moved_to || tn_http_is_ok(&call->reply) || !*call->reply.region ||
            strcmp(call->reply.region, access.region) == 0)
            return TN_OK;
    }
}

/* An error's body may come from a proxy, and so need not be XML. */
static tn_bytes find_element(tn_bytes body, const char *tag) {
    const char *start = strstr(body.data, tag);
    return start ? (tn_bytes){start + strlen(tag), strcspn(start + strlen(tag), "<")}
                 : tn_bytes_of("");
}

tn_status tn_s3_check(tn_arena *arena, const tn_s3_call *call) {
    if (tn_http_is_ok(&call->reply))
        return TN_OK;
    const tn_bytes code = find_element(call->reply.body, "<Code>");
    const tn_bytes message = find_element(call->reply.body, "<Message>");
    const bool lacks_keys =
        !call->http.key && (call->reply.status == 401 || call->reply.status == 403);
    /* Messages about a signature or a token may quote it. */
    const bool is_safe = message.size && call->reply.status != 403 &&
                         !(call->http.key && memmem(message.data, message.size, call->http.key,
                                                    strlen(call->http.key))) &&
                         !memmem(code.data, code.size, "Token", 5);
    const char *reason =
        lacks_keys ? "access denied, and no credentials were found; set AWS_ACCESS_KEY_ID and "
                     "AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
        : is_safe  ? tn_arena_printf(arena, "%.*s: %.*s", TN_SPLAT(code), TN_SPLAT(message))
                   : tn_arena_copy(arena, code);
    return reason ? tn_http_fail(arena->cx, &call->http, &call->reply, tn_bytes_of(reason))
                  : TN_FAILED;
}

tn_status tn_s3_send(tn_remote *remote, tn_arena *arena, tn_s3_call *call) {
    TN_TRY(tn_s3_try(remote, arena, call));
    return tn_s3_check(arena, call);
}

/* ---- Listing ---- */

typedef struct {
    tn_remote *remote;
    tn_arena *arena;
    const char *folder; /* ends in a slash */
    const char *prefix, *verb;
    const char *name; /* the folder as it was given, for messages */
    bool is_deep, keeps_markers;
    bool may_be_denied; /* and then it finds nothing */
    bool wants_any;     /* it ends at the first object */
    tn_file_entries *entries;
} lister;

static const char *decode_key(tn_arena *page, const tn_xml *root, const char *key) {
    if (!key || !tn_xml_child(root, "EncodingType"))
        return key;
    for (char *plus = strchr(key, '+'); plus; plus = strchr(plus, '+'))
        *plus = ' ';
    return tn_percent_decode(page, tn_bytes_of(key)).data;
}

static tn_listed_file describe_object(uint64_t size, int64_t modified, const char *etag) {
    return (tn_listed_file){.size = size,
                            .modified = (int64_t)((uint64_t)modified * 1000000000),
                            .changed =
                                etag ? tn_remote_change_mark(XXH3_64bits(etag, strlen(etag))) : 0};
}

/* Not the marker of a folder, nor a name that would lead out of a local copy of its folder. */
static bool is_file_name(tn_bytes name) {
    return name.size && !tn_has_suffix(name, "/") && !tn_has_suffix(name, "_$folder$") &&
           !tn_bytes_equal(name, tn_bytes_of("..")) &&
           !tn_bytes_start_with(name, tn_bytes_of("../")) && !tn_has_suffix(name, "/..") &&
           !memmem(name.data, name.size, "/../", 4);
}

static tn_status add_entry(const lister *l, tn_arena *page, const tn_xml *item) {
    const bool is_folder = strcmp(item->name, "CommonPrefixes") == 0;
    if (!is_folder && strcmp(item->name, "Contents") != 0)
        return TN_OK;
    const char *key =
        decode_key(page, item->parent, tn_xml_child_text(item, is_folder ? "Prefix" : "Key"));
    const char *size = tn_xml_child_text(item, "Size"),
               *time = tn_xml_child_text(item, "LastModified");
    const tn_bytes above = tn_bytes_of(key_of(l->folder));
    if (!key || !tn_bytes_start_with(tn_bytes_of(key), above) || (!is_folder && !size))
        return tn_fail(page->cx, "cannot list %s: the server's listing is malformed", l->folder);
    tn_bytes name = tn_bytes_after(tn_bytes_of(key), above.size);
    name.size -= is_folder && name.size;
    if (!l->keeps_markers && !is_file_name(name))
        return TN_OK;
    struct tm parts = {0};
    const int64_t modified =
        time && strptime(time, "%Y-%m-%dT%H:%M:%S", &parts) ? timegm(&parts) : 0;
    tn_listed_file entry = describe_object(is_folder ? TN_UNKNOWN_SIZE : strtoull(size, NULL, 10),
                                           modified, tn_xml_child_text(item, "ETag"));
    entry.is_folder = is_folder;
    if (!(entry.path = tn_arena_printf(l->arena, "%s%.*s", l->folder, TN_SPLAT(name))))
        return TN_FAILED;
    TN_APPEND(l->arena, l->entries->items, l->entries->count, entry);
    return TN_OK;
}

/* Replaces `*token` with that of the next page, or NULL. It asks for a full page even if one object
 * would do: SeaweedFS counts empty folders against a smaller limit, and then reports no objects. */
static tn_status list_page(const lister *l, tn_arena *page, const char **token) {
    tn_s3_call call = {
        .path = l->folder,
        .is_for_bucket = true,
        .query = tn_arena_printf(
            page, "%s%s%s%sencoding-type=url&list-type=2&prefix=%s%s",
            *token ? "continuation-token=" : "", *token ? tn_url_encode(page, *token, "") : "",
            *token ? "&" : "", l->is_deep ? "" : "delimiter=%2F&",
            tn_url_encode(page, key_of(l->folder), ""), tn_url_encode(page, l->prefix, "")),
        .http = {.method = "GET", .verb = l->verb, .name = l->name}};
    tn_xml *root;
    TN_TRY(tn_s3_try(l->remote, page, &call));
    if (l->may_be_denied && strstr(call.reply.body.data, ">AccessDenied<")) {
        *token = NULL;
        return TN_OK;
    }
    TN_TRY(tn_s3_check(page, &call));
    if (!strstr(call.reply.body.data, "ListBucket"))
        return tn_fail(page->cx, "cannot list %s: the endpoint does not answer as S3 does",
                       l->folder);
    TN_TRY(tn_xml_parse(page, l->folder, call.reply.body, &root));
    for (const tn_xml *item = root->children; item && !(l->wants_any && l->entries->count);
         item = item->next)
        TN_TRY(add_entry(l, page, item));
    const char *is_truncated = tn_xml_child_text(root, "IsTruncated");
    const char *next = tn_xml_child_text(root, "NextContinuationToken");
    if (!is_truncated || strcmp(is_truncated, "true") != 0 || (l->wants_any && l->entries->count))
        *token = NULL;
    else if (!next || !*next || (*token && strcmp(next, *token) == 0))
        return tn_fail(page->cx, "cannot list %s: the server gives no next page", l->folder);
    else
        *token = tn_arena_copy(l->arena, tn_bytes_of(next));
    return tn_check(page->cx);
}

static tn_status list_pages(lister l) {
    const char *token = NULL;
    l.name = l.folder;
    if (!(l.folder = tn_remote_join(l.arena, l.folder, "")))
        return TN_FAILED;
    tn_arena page;
    tn_arena_init(&page, l.arena->cx);
    tn_status status;
    while ((status = list_page(&l, &page, &token)) == TN_OK && token)
        tn_arena_reset(&page);
    tn_arena_release(&page);
    return status;
}

static tn_status list(tn_remote *remote, tn_arena *arena, const char *folder, const char *prefix,
                      bool is_deep, tn_file_entries *entries) {
    return list_pages(
        (lister){remote, arena, folder, prefix, "list", .is_deep = is_deep, .entries = entries});
}

tn_status tn_s3_list_objects(tn_remote *remote, tn_arena *arena, const char *folder,
                             tn_file_entries *entries) {
    return list_pages((lister){remote, arena, folder, "", "list", .is_deep = true,
                               .keeps_markers = true, .entries = entries});
}

/* Fails if the object whose HEAD was refused is listed, and so is not merely missing. */
static tn_status check_is_missing(tn_remote *remote, tn_arena *scratch, const tn_s3_call *head) {
    const char *name = strrchr(head->path, '/') + 1;
    const char *folder =
        tn_arena_copy(scratch, (tn_bytes){head->path, (size_t)(name - head->path)});
    tn_file_entries first = {0};
    TN_TRY(tn_check(scratch->cx));
    TN_TRY(list_pages((lister){remote, scratch, folder, name, "open", .may_be_denied = true,
                               .wants_any = true, .entries = &first}));
    return first.count && !first.items->is_folder && strcmp(first.items->path, head->path) == 0
               ? tn_s3_check(scratch, head)
               : TN_OK;
}

/* Rights are often given by prefix, so a refusal of the object leaves the folder to be tried. The
 * reply to HEAD has no body, and the listing's says what is wrong. */
static tn_status look_in(tn_remote *remote, tn_arena *scratch, const char *path,
                         tn_listed_file *entry) {
    tn_s3_call head = {
        .path = path, .http = {.method = "HEAD", .verb = "open"}, .reply.status = 404};
    *entry = (tn_listed_file){0};
    if (*key_of(path) && !tn_has_suffix(tn_bytes_of(path), "/"))
        TN_TRY(tn_s3_try(remote, scratch, &head));
    const long status = head.reply.status;
    /* Some servers keep real folders, and answer for them too. */
    if (tn_http_is_ok(&head.reply) && (head.reply.length || *head.reply.etag)) {
        *entry = describe_object(head.reply.length, head.reply.modified, head.reply.etag);
        entry->path = path;
        if (head.reply.length)
            return TN_OK;
    } else if (status != 200 && status != 400 && status != 403 && status != 404) {
        return tn_s3_check(scratch, &head);
    }
    tn_file_entries any = {0};
    TN_TRY(list_pages((lister){remote, scratch, path, "", "open", .is_deep = true,
                               .keeps_markers = true, .wants_any = true, .entries = &any}));
    if (any.count || !*key_of(path))
        *entry = (tn_listed_file){.path = path, .size = TN_UNKNOWN_SIZE, .is_folder = true};
    else if (status == 400 || status == 403)
        return check_is_missing(remote, scratch, &head);
    return TN_OK;
}

static tn_status look(tn_remote *remote, tn_arena *arena, const char *path, tn_listed_file *entry) {
    tn_arena scratch;
    tn_arena_init(&scratch, arena->cx);
    const tn_status status = look_in(remote, &scratch, path, entry);
    tn_arena_release(&scratch);
    return status;
}

/* This also finds a wrong key or bucket before the run's work is done. */
static tn_status look_to_write(tn_remote *remote, tn_arena *arena, const char *path,
                               tn_listed_file *entry) {
    tn_file_entries any = {0};
    TN_TRY(list_pages((lister){remote, arena, path, "", "write", .is_deep = true,
                               .keeps_markers = true, .may_be_denied = true, .wants_any = true,
                               .entries = &any}));
    *entry = (tn_listed_file){.path = any.count ? path : NULL, .is_folder = true};
    return TN_OK;
}

static tn_status download(tn_remote *remote, tn_arena *arena, const char *path,
                          tn_download *range) {
    return tn_s3_send(
        remote, arena,
        &(tn_s3_call){.path = path, .http = {.method = "GET", .verb = "read", .download = range}});
}

const tn_store tn_s3_store = {.look_to_write = look_to_write,
                              .look = look,
                              .list = list,
                              .download = download,
                              .change = tn_s3_change,
                              .prepare = tn_s3_prepare,
                              .commit = tn_s3_commit,
                              .abandon = tn_s3_abandon};
