#include "format/read_options.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "data/date_format.h"
#include "format/formats.h"
#include "format/xlsx/reference.h"

/* One KEY=VALUE on its way into the options. */
typedef struct {
    tn_read_options *options;
    tn_arena *arena;
    const char *key, *value;
} setting;

static tn_status refuse(const setting *s, const char *wanted) {
    return tn_invalid(s->arena->cx, "the read option `%s` takes %s, not %s", s->key, wanted,
                      tn_show(tn_bytes_of(s->value)).text);
}

static bool is(const char *text, const char *word) {
    return word && strcasecmp(text, word) == 0;
}

bool tn_option_flag(const char *text, bool *flag) {
    *flag = is(text, "true") || is(text, "yes") || is(text, "1");
    return *flag || is(text, "false") || is(text, "no") || is(text, "0");
}

static tn_status read_flag(const setting *s, bool *flag) {
    return tn_option_flag(s->value, flag) ? TN_OK : refuse(s, "true or false");
}

static tn_status read_text(const setting *s, const char **text) {
    if (!*s->value)
        return refuse(s, "some text");
    *text = tn_arena_copy(s->arena, tn_bytes_of(s->value));
    return *text ? TN_OK : TN_FAILED;
}

/* The byte that `\t`, `tab`, `\x01`, `\001` or `\u0001` stands for, or else -1. */
static long unescape(const char *text) {
    if (is(text, "\\t") || is(text, "tab"))
        return '\t';
    if (text[0] != '\\')
        return -1;
    bool is_hex = text[1] == 'x' || text[1] == 'u';
    const char *digits = text + 1 + is_hex;
    char *end;
    long byte = strtol(digits, &end, is_hex ? 16 : 8);
    return end > digits && !*end ? byte : -1;
}

long tn_option_byte(const char *text) {
    return strlen(text) == 1 ? (uint8_t)text[0] : unescape(text);
}

static tn_status read_character(const setting *s, char *character) {
    long byte = tn_option_byte(s->value);
    if (byte <= 0 || byte > 0x7f || byte == '\n' || byte == '\r')
        return refuse(s, "one ASCII character, such as ';', '\\t' or '\\x01'");
    *character = (char)byte;
    return TN_OK;
}

static tn_status set_header(const setting *s) {
    TN_TRY(read_flag(s, &s->options->has_header));
    s->options->no_header = !s->options->has_header;
    return TN_OK;
}

/* In a separator of several characters, `\t` and `\x01` are understood too. */
static tn_status read_long_delim(const setting *s) {
    char *text = tn_arena_copy(s->arena, tn_bytes_of(s->value)), *out = text;
    if (!text)
        return TN_FAILED;
    for (const char *at = s->value; *at;) {
        char code[5] = "";
        strncat(code, at, at[1] == 'x' ? 4 : 2);
        long byte = at[0] == '\\' && (at[1] == 'x' || at[1] == 't') ? unescape(code) : -1;
        *out++ = byte > 0 ? (char)byte : *at;
        at += byte > 0 ? strlen(code) : 1;
    }
    *out = '\0';
    if (!*text || strpbrk(text, "\r\n") || tn_utf8_prefix(tn_bytes_of(text)) < strlen(text))
        return refuse(s,
                      "text without a line break, such as ';', '\\t', '\\x01' or '||', or blanks");
    s->options->long_delim = text;
    return TN_OK;
}

static tn_status set_delim(const setting *s) {
    tn_read_options *options = s->options;
    options->long_delim = NULL;
    options->width_count = 0;
    if ((options->splits_at_blanks = is(s->value, "blanks")))
        return TN_OK;
    bool is_one_byte = strlen(s->value) == 1 || unescape(s->value) >= 0;
    return is_one_byte ? read_character(s, &options->delim) : read_long_delim(s);
}

static tn_status set_comment(const setting *s) {
    s->options->comment = NULL;
    if (strpbrk(s->value, "\r\n") || tn_is_blank(*s->value))
        return refuse(s, "the text that starts a comment, such as '#'");
    return *s->value ? read_text(s, &s->options->comment) : TN_OK;
}

static tn_status set_allow_quoted_nulls(const setting *s) {
    bool is_allowed;
    TN_TRY(read_flag(s, &is_allowed));
    s->options->no_quoted_nulls = !is_allowed;
    return TN_OK;
}

static tn_status set_quote(const setting *s) {
    s->options->has_quote = true;
    s->options->quote = 0;
    return *s->value ? read_character(s, &s->options->quote) : TN_OK;
}

static tn_status set_escape(const setting *s) {
    s->options->escape = 0;
    return *s->value ? read_character(s, &s->options->escape) : TN_OK;
}

static bool read_count(const char *text, size_t *count) {
    char *end;
    errno = 0;
    *count = strtoull(text, &end, 10);
    return text[0] >= '0' && text[0] <= '9' && !*end && !errno;
}

static tn_status set_skip(const setting *s) {
    s->options->has_skip = true;
    return read_count(s->value, &s->options->skip) ? TN_OK : refuse(s, "a number of lines");
}

static tn_status set_skip_footer(const setting *s) {
    s->options->has_skip_footer = true;
    return read_count(s->value, &s->options->skip_footer) ? TN_OK : refuse(s, "a number of lines");
}

static tn_status set_encoding(const setting *s) {
    return read_text(s, &s->options->encoding);
}

static tn_status set_decimal_separator(const setting *s) {
    if (!is(s->value, ".") && !is(s->value, ","))
        return refuse(s, "'.' or ','");
    s->options->notation.decimal_separator = s->value[0];
    return TN_OK;
}

static tn_status set_thousands(const setting *s) {
    if (strlen(s->value) != 1 || !strchr(",.' ", s->value[0]))
        return refuse(s, "a comma, a point, an apostrophe or a space");
    s->options->notation.thousands = s->value[0];
    return TN_OK;
}

static tn_status set_dateformat(const setting *s) {
    if (!strchr(s->value, '%'))
        return refuse(s, "a pattern such as '%d/%m/%Y'");
    const char *problem = tn_date_format_problem(s->value, true);
    if (problem)
        return tn_invalid(s->arena->cx, "in the read option `%s`, %s", s->key, problem);
    return read_text(s, &s->options->notation.dateformat);
}

static tn_status set_null_padding(const setting *s) {
    return read_flag(s, &s->options->null_padding);
}

static tn_status set_ignore_errors(const setting *s) {
    return read_flag(s, &s->options->ignore_errors);
}

static tn_status set_union_by_name(const setting *s) {
    return read_flag(s, &s->options->union_by_name);
}

/* As in DuckDB, -1 is the whole input. The size of any other sample changes no result. */
static tn_status set_sample_size(const setting *s) {
    s->options->samples_all = is(s->value, "-1");
    const bool is_count = *s->value && !s->value[strspn(s->value, "0123456789")];
    return s->options->samples_all || is_count ? TN_OK : refuse(s, "a number of rows, or -1");
}

static tn_status set_records(const setting *s) {
    return read_text(s, &s->options->records);
}

static tn_status set_table(const setting *s) {
    return read_text(s, &s->options->table);
}

static tn_status set_query(const setting *s) {
    return read_text(s, &s->options->query);
}

static tn_status set_sheet(const setting *s) {
    return read_text(s, &s->options->sheet);
}

static tn_status set_range(const setting *s) {
    if (!tn_xlsx_parse_range(s->value, &(tn_xlsx_range){0}))
        return refuse(s, "cells such as B3:F90, B3:F or B:F");
    return read_text(s, &s->options->range);
}

static tn_status set_merged(const setting *s) {
    s->options->merged = is(s->value, "repeat") ? TN_MERGED_REPEAT : TN_MERGED_ONCE;
    return is(s->value, "repeat") || is(s->value, "once") ? TN_OK : refuse(s, "repeat or once");
}

static tn_status set_schema(const setting *s) {
    return read_text(s, &s->options->schema);
}

static tn_status set_format(const setting *s) {
    const tn_format *format = tn_format_named(s->value);
    if (!format || !format->open_reader)
        return refuse(s, tn_format_show_readable().text);
    s->options->format = format->name;
    return TN_OK;
}

/* Copies of the options share their lists, so a list never grows in place. */
static void *extend(tn_arena *arena, const void *list, size_t count, size_t size) {
    void *longer = tn_arena_zeroed(arena, count + 1, size);
    return longer && count ? memcpy(longer, list, count * size) : longer;
}

static tn_status add_nullstr(const setting *s) {
    tn_read_options *options = s->options;
    char *text = tn_arena_copy(s->arena, tn_bytes_of(s->value));
    tn_bytes *list = extend(s->arena, options->nullstrs, options->nullstr_count, sizeof *list);
    if (!text || !list)
        return TN_FAILED;
    list[options->nullstr_count++] = tn_bytes_of(text);
    options->nullstrs = list;
    return TN_OK;
}

static tn_status add_name(const setting *s) {
    char *name = tn_arena_copy(s->arena, tn_bytes_trim(tn_bytes_of(s->value)));
    if (!name)
        return TN_FAILED;
    TN_APPEND(s->arena, s->options->names, s->options->name_count, name);
    return TN_OK;
}

static tn_status add_width(const setting *s) {
    tn_read_options *options = s->options;
    size_t width;
    if (!read_count(s->value + strspn(s->value, " "), &width) || !width)
        return refuse(s, "the number of characters in each column, such as 6,4");
    TN_APPEND(s->arena, options->widths, options->width_count, width);
    return TN_OK;
}

static tn_status add_type(const setting *s) {
    const char *colon = strrchr(s->value, ':');
    if (!colon || colon == s->value)
        return refuse(s, "COLUMN:TYPE, such as id:BIGINT");
    tn_bytes column = tn_bytes_trim((tn_bytes){s->value, (size_t)(colon - s->value)});
    tn_declared_type declared = {.column = tn_arena_copy(s->arena, column)};
    if (!declared.column)
        return TN_FAILED;
    TN_TRY(tn_type_parse(s->arena->cx, tn_bytes_trim(tn_bytes_of(colon + 1)), &declared.type));
    TN_APPEND(s->arena, s->options->types, s->options->type_count, declared);
    return TN_OK;
}

/* Adds each item of a list. With `nests`, a comma in parentheses is not a separator:
 * DECIMAL(6,1). */
static tn_status add_each(const setting *s, bool nests, tn_status (*add)(const setting *)) {
    char *at = tn_arena_copy(s->arena, tn_bytes_of(s->value));
    if (!at)
        return TN_FAILED;
    setting item = *s;
    item.value = at;
    for (int depth = 0; *at; at++) {
        depth += nests * ((*at == '(') - (*at == ')'));
        if (*at == ',' && depth <= 0) {
            *at = '\0';
            TN_TRY(add(&item));
            item.value = at + 1;
        }
    }
    return add(&item);
}

static tn_status set_names(const setting *s) {
    s->options->names = NULL;
    s->options->name_count = 0;
    return add_each(s, false, add_name);
}

static tn_status set_widths(const setting *s) {
    s->options->widths = NULL;
    s->options->width_count = 0;
    return add_each(s, false, add_width);
}

static tn_status set_types(const setting *s) {
    const tn_declared_type *earlier = s->options->types;
    size_t count = s->options->type_count;
    s->options->types = NULL;
    s->options->type_count = 0;
    for (size_t i = 0; i < count; i++)
        TN_APPEND(s->arena, s->options->types, s->options->type_count, earlier[i]);
    return add_each(s, true, add_type);
}

static const struct option {
    const char *key, *aliases[2];
    tn_status (*set)(const setting *);
    tn_status (*add)(const setting *); /* only for lists */
    bool suits_a_column;
} vocabulary[] = {
    {"header", {0}, set_header, NULL, false},
    {"names", {"column_names"}, set_names, add_name, false},
    {"delim", {"sep", "delimiter"}, set_delim, NULL, false},
    {"widths", {0}, set_widths, add_width, false},
    {"quote", {0}, set_quote, NULL, false},
    {"escape", {0}, set_escape, NULL, false},
    {"nullstr", {0}, add_nullstr, add_nullstr, true},
    {"allow_quoted_nulls", {0}, set_allow_quoted_nulls, NULL, false},
    {"skip", {0}, set_skip, NULL, false},
    {"skip_footer", {"skipfooter"}, set_skip_footer, NULL, false},
    {"comment", {0}, set_comment, NULL, false},
    {"encoding", {0}, set_encoding, NULL, false},
    {"decimal_separator", {0}, set_decimal_separator, NULL, true},
    {"thousands", {0}, set_thousands, NULL, true},
    {"dateformat", {"date_format"}, set_dateformat, NULL, true},
    {"types", {"column_types", "dtypes"}, set_types, add_type, false},
    {"null_padding", {0}, set_null_padding, NULL, false},
    {"ignore_errors", {0}, set_ignore_errors, NULL, false},
    {"union_by_name", {0}, set_union_by_name, NULL, false},
    {"sample_size", {0}, set_sample_size, NULL, false},
    {"records", {0}, set_records, NULL, false},
    {"table", {0}, set_table, NULL, false},
    {"query", {0}, set_query, NULL, false},
    {"sheet", {0}, set_sheet, NULL, false},
    {"range", {0}, set_range, NULL, false},
    {"merged", {0}, set_merged, NULL, false},
    {"schema", {0}, set_schema, NULL, false},
    {"format", {0}, set_format, NULL, false},
};

static const struct option *find(const char *key) {
    for (const struct option *each = vocabulary; each < vocabulary + TN_COUNT(vocabulary); each++)
        if (is(key, each->key) || is(key, each->aliases[0]) || is(key, each->aliases[1]))
            return each;
    return NULL;
}

bool tn_read_option_exists(const char *key) {
    return find(key) != NULL;
}

static tn_status look_up(tn_context *cx, const char *key, const struct option **option) {
    if ((*option = find(key)))
        return TN_OK;
    tn_buffer keys;
    tn_buffer_init(&keys, cx);
    for (size_t i = 0; i < TN_COUNT(vocabulary); i++)
        tn_buffer_printf(&keys, "%s%s", i ? ", " : "", vocabulary[i].key);
    tn_status status = tn_invalid(cx, "there is no read option %s; there are %.*s",
                                  tn_show(tn_bytes_of(key)).text, TN_SPLAT(tn_buffer_view(&keys)));
    tn_buffer_release(&keys);
    return status;
}

static tn_status apply(tn_read_options *options, tn_arena *arena, const struct option *option,
                       const char *value, bool is_item) {
    if (is_item && !option->add)
        return tn_invalid(arena->cx, "the read option `%s` takes one value, not a list",
                          option->key);
    return (is_item ? option->add : option->set)(&(setting){options, arena, option->key, value});
}

static tn_status apply_by_key(tn_read_options *options, tn_arena *arena, const char *key,
                              const char *value, bool is_item) {
    const char *dot = strrchr(key, '.');
    const struct option *option;
    TN_TRY(look_up(arena->cx, dot ? dot + 1 : key, &option));
    if (!dot)
        return apply(options, arena, option, value, is_item);
    if (!option->suits_a_column)
        return tn_invalid(arena->cx,
                          "the read option `%s` cannot be set for one column; nullstr, "
                          "dateformat, thousands and decimal_separator can",
                          option->key);
    tn_read_options own = {0};
    TN_TRY(apply(&own, arena, option, value, is_item));
    char *column = tn_arena_copy(arena, (tn_bytes){key, (size_t)(dot - key)});
    tn_column_options *list = extend(arena, options->columns, options->column_count, sizeof *list);
    if (!column || !list)
        return TN_FAILED;
    list[options->column_count++] =
        (tn_column_options){column, own.notation, own.nullstrs, own.nullstr_count};
    options->columns = list;
    return TN_OK;
}

tn_status tn_read_options_set(tn_read_options *options, tn_arena *arena, const char *key,
                              const char *value) {
    return apply_by_key(options, arena, key, value, false);
}

tn_status tn_read_options_add(tn_read_options *options, tn_arena *arena, const char *key,
                              const char *item) {
    return apply_by_key(options, arena, key, item, true);
}

bool tn_read_options_name_null_in(const tn_read_options *options, const char *column,
                                  const tn_bytes *text) {
    for (size_t c = 0; c < options->column_count; c++) {
        const tn_column_options *own = &options->columns[c];
        for (size_t i = 0; i < own->nullstr_count; i++)
            if ((!text || tn_bytes_equal(*text, own->nullstrs[i])) &&
                tn_same_name(tn_bytes_of(own->column), tn_bytes_of(column)))
                return true;
    }
    return false;
}
