#include "format/write_options.h"

#include <strings.h>

#include "format/read_options.h"

/* Each gives the value in its stored form, which may be `value` itself or changed in place, or
 * NULL if it is not what the option takes. */
typedef const char *value_reader(char *value);

static const char *read_flag(char *value) {
    bool flag;
    return !tn_option_flag(value, &flag) ? NULL : flag ? "true" : "false";
}

static const char *read_delim(char *value) {
    const long byte = tn_option_byte(value);
    if (byte == 0 || byte > 0x7f)
        return NULL;
    if (byte > 0) {
        value[0] = (char)byte;
        value[1] = '\0';
    }
    return *value && !strpbrk(value, "\"\r\n") ? value : NULL;
}

static const char *read_nullstr(char *value) {
    return strpbrk(value, "\"\r\n") ? NULL : value;
}

static const char *read_types(char *value) {
    return strcasecmp(value, "auto") == 0 || strcasecmp(value, "text") == 0 ? value : NULL;
}

static const struct {
    const char *key, *aliases[2];
    value_reader *read; /* NULL takes any text but an empty one */
    const char *takes, *applies_to;
} vocabulary[TN_WRITE_KEY_COUNT] = {
    [TN_WRITE_HEADER] = {"header", {0}, read_flag, "true or false", "csv, tsv, excel and xlsx"},
    [TN_WRITE_DELIM] = {"delim",
                        {"sep", "delimiter"},
                        read_delim,
                        "text without a quote or a line break, such as ';' or '\\t'",
                        "csv, tsv and excel"},
    [TN_WRITE_NULLSTR] = {"nullstr",
                          {"null"},
                          read_nullstr,
                          "text without a quote or a line break",
                          "csv, tsv, excel and markdown"},
    [TN_WRITE_COMPRESSION] = {"compression", {"codec"}, NULL, "a codec", "files"},
    [TN_WRITE_ROW_GROUP_SIZE] =
        {"row_group_size", {0}, NULL, "a number of rows", "Parquet and ORC"},
    [TN_WRITE_TYPES] =
        {"types", {0}, read_types, "auto or text", "Parquet, ORC, databases and workbooks"},
    [TN_WRITE_TABLE] = {"table", {0}, NULL, "a name", "databases"},
    [TN_WRITE_MODE] = {"mode", {0}, NULL, "create, append, replace or upsert", "databases"},
    [TN_WRITE_KEY] = {"key", {0}, NULL, "columns", "databases"},
    [TN_WRITE_SHEET] = {"sheet", {0}, NULL, "a name", "workbooks"},
};

static bool is(const char *text, const char *word) {
    return text && word && strcasecmp(text, word) == 0;
}

static tn_status refuse_key(tn_context *cx, const char *key) {
    tn_shown keys;
    char *end = keys.text;
    for (size_t k = 0; k < TN_WRITE_KEY_COUNT; k++)
        end = stpcpy(stpcpy(end, k ? ", " : ""), vocabulary[k].key);
    return tn_invalid(cx, "there is no write option %s; there are %s",
                      tn_show(tn_bytes_of(key)).text, keys.text);
}

tn_status tn_write_options_set(tn_write_options *options, tn_arena *arena, const char *key,
                               const char *value) {
    for (size_t k = 0; k < TN_WRITE_KEY_COUNT; k++) {
        if (!is(key, vocabulary[k].key) && !is(key, vocabulary[k].aliases[0]) &&
            !is(key, vocabulary[k].aliases[1]))
            continue;
        char *copy = tn_arena_copy(arena, tn_bytes_of(value));
        if (!copy)
            return TN_FAILED;
        options->values[k] = vocabulary[k].read ? vocabulary[k].read(copy) : *copy ? copy : NULL;
        if (!options->values[k])
            return tn_invalid(arena->cx, "the write option `%s` takes %s, not %s",
                              vocabulary[k].key, vocabulary[k].takes,
                              tn_show(tn_bytes_of(value)).text);
        return TN_OK;
    }
    return refuse_key(arena->cx, key);
}

tn_status tn_write_options_parse(tn_write_options *options, tn_arena *arena,
                                 const char *const *settings, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *equals = strchr(settings[i], '=');
        if (!equals)
            return tn_invalid(arena->cx, "--write takes KEY=VALUE, such as header=false, not %s",
                              tn_show(tn_bytes_of(settings[i])).text);
        const char *key =
            tn_arena_copy(arena, (tn_bytes){settings[i], (size_t)(equals - settings[i])});
        TN_TRY(key ? tn_write_options_set(options, arena, key, equals + 1) : TN_FAILED);
    }
    return TN_OK;
}

void tn_write_options_override(tn_write_options *options, const tn_write_options *overrides) {
    for (size_t k = 0; k < TN_WRITE_KEY_COUNT; k++)
        if (overrides->values[k])
            options->values[k] = overrides->values[k];
}

tn_status tn_write_options_check(const tn_write_options *options, tn_context *cx,
                                 const char *format, unsigned keys) {
    for (size_t k = 0; k < TN_WRITE_KEY_COUNT; k++)
        if (options->values[k] && !(keys >> k & 1))
            return tn_invalid(cx, "the write option `%s` does not apply to %s; it is for %s",
                              vocabulary[k].key, format, vocabulary[k].applies_to);
    return TN_OK;
}

bool tn_write_option_is(const tn_write_options *options, tn_write_key key, const char *value) {
    return is(options->values[key], value);
}
