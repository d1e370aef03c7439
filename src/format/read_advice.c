/* Formats a read option as the user of each front end would type it. */
#include <ctype.h>
#include <stdio.h>

#include "format/formats.h"

static void append(tn_shown *to, const char *text, size_t size) {
    size_t used = strlen(to->text);
    snprintf(to->text + used, sizeof to->text - used, "%.*s", (int)size, text);
}

static void add(tn_shown *to, const char *text) {
    append(to, text, strlen(text));
}

/* Control characters are written as the options `delim` and `quote` read them. */
static void add_escaped(tn_shown *to, tn_bytes text, char quote, const char *escaped_quote) {
    for (const char *at = text.data; at < text.data + text.size; at++) {
        char code[8];
        snprintf(code, sizeof code, "\\x%02x", (uint8_t)*at);
        if (*at == quote)
            add(to, escaped_quote);
        else if ((uint8_t)*at < ' ' || *at == 0x7f)
            add(to, *at == '\t' ? "\\t" : code);
        else
            append(to, at, 1);
    }
}

static void add_quoted(tn_shown *to, tn_bytes text, char quote, const char *escaped_quote) {
    append(to, &quote, 1);
    add_escaped(to, text, quote, escaped_quote);
    append(to, &quote, 1);
}

static bool is_alphanumeric_or(tn_bytes text, const char *others) {
    for (size_t i = 0; i < text.size; i++)
        if (!isalnum((uint8_t)text.data[i]) && !strchr(others, text.data[i]))
            return false;
    return true;
}

static const char *read_function(const tn_read_options *options, const char *key) {
    const char *name = options->format, *path = options->address.name;
    const tn_format *format = name ? tn_format_named(name) : path ? tn_format_of_path(path) : NULL;
    if (options->table || options->query || !strcmp(key, "table"))
        return "read_db(";
    if (!strcmp(key, "records") || !strcmp(key, "sample_size") ||
        (format && !strncmp(format->name, "json", strlen("json"))))
        return "read_json(";
    if (options->sheet || options->as_sheet || !strcmp(key, "sheet") ||
        (format && format->is_workbook && strcmp(key, "format") != 0))
        return "read_xlsx(";
    if (format && format->is_columnar)
        return strcmp(format->name, "orc") ? "read_parquet(" : "read_orc(";
    return format && !strcmp(format->name, "avro") ? "read_avro(" : "read_csv(";
}

static tn_shown advise_in_sql(const tn_read_options *options, const char *key, const char *value) {
    enum { LONGEST_PATH = 100 };
    tn_shown advice = {""};
    const char *path = options->address.name, *dot = strrchr(key, '.');
    add(&advice, read_function(options, key));
    if (path && strlen(path) <= LONGEST_PATH && !strstr(path, "://")) /* a URL may hold a secret */
        add_quoted(&advice, tn_bytes_of(path), '\'', "''");
    else
        add(&advice, "...");
    add(&advice, ", ");
    tn_bytes column = {key, dot ? (size_t)(dot - key) : 0};
    if (is_alphanumeric_or(column, "_") && !isdigit((uint8_t)*key))
        append(&advice, column.data, column.size);
    else
        add_quoted(&advice, column, '"', "\"\"");
    add(&advice, dot ? dot : key);
    add(&advice, "=");
    bool is_count = *value && !value[strspn(value, "0123456789")];
    if (is_count || !strcmp(value, "true") || !strcmp(value, "false"))
        add(&advice, value);
    else
        add_quoted(&advice, tn_bytes_of(value), '\'', "''");
    add(&advice, ")");
    return advice;
}

tn_shown tn_read_options_advice(const tn_read_options *options, const char *key,
                                const char *value) {
    const tn_input_address *address = &options->address;
    if (address->style == TN_ADDRESS_SQL)
        return advise_in_sql(options, key, value);
    tn_shown setting, advice = {""};
    snprintf(setting.text, sizeof setting.text, "%s%s%s=%s", address->name ? address->name : "",
             address->name ? ":" : "", key, value);
    tn_bytes text = tn_bytes_of(setting.text);
    bool is_command = address->style == TN_ADDRESS_COMMAND;
    add(&advice, is_command ? "--read " : "");
    if (is_command && !is_alphanumeric_or(text, "_:=.,/%+-"))
        add_quoted(&advice, text, '\'', "'\\''");
    else
        add_escaped(&advice, text, '\0', "");
    return advice;
}
