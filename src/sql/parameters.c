/* Parameters in a script's text. */
#include <ctype.h>

#include "base/bytes.h"
#include "sql/parser.h"

#define DIGITS "0123456789"

/* Past this many digits a number would be a DOUBLE, and lose some. */
enum { MOST_EXACT_DIGITS = 38 };

bool tn_is_plain_numeral(const char *value) {
    value += *value == '-';
    size_t whole = strspn(value, DIGITS);
    size_t fraction = value[whole] == '.' ? strspn(value + whole + 1, DIGITS) : 0;
    return whole && (value[0] != '0' || whole == 1) && !value[whole + fraction + (fraction > 0)] &&
           whole + fraction <= MOST_EXACT_DIGITS;
}

/* Whether `text` has `lead` and then the name, as a whole word. */
static bool mentions(tn_bytes text, const char *lead, const char *name) {
    const size_t size = strlen(name);
    for (const char *found; (found = memmem(text.data, text.size, lead, strlen(lead)));) {
        text = tn_bytes_after(text, (size_t)(found - text.data) + strlen(lead));
        if (tn_bytes_start_with(text, tn_bytes_of(name)) &&
            (text.size == size || !(isalnum((uint8_t)text.data[size]) || text.data[size] == '_')))
            return true;
    }
    return false;
}

void tn_parser_note_unused_parameters(const tn_parser *p) {
    const tn_sql_request *request = p->request;
    for (size_t i = 0; i < request->parameter_count; i++)
        if (!mentions(request->text, "${", request->parameters[i].name))
            tn_notice(p->arena->cx, TN_WARNING, "the parameter %s has no effect: there is no ${%s}",
                      request->parameters[i].name, request->parameters[i].name);
}

/* `$day` may be meant as it stands, but not if `day` is set and has no other use. */
static tn_status check_braces(tn_parser *p, size_t at, const char *typed) {
    const tn_sql_request *request = p->request;
    for (size_t i = 0; i < request->parameter_count; i++) {
        const char *name = request->parameters[i].name;
        if (!isdigit((uint8_t)*name) && mentions(tn_bytes_of(typed), "$", name) &&
            (p->in_output_path || !mentions(request->text, "${", name)))
            return tn_parser_refuse(p, at, "$%s would stay as it is; write ${%s} for the parameter",
                                    name, name);
    }
    return TN_OK;
}

/* Whether the value, which lies in `path` from `start` to `end`, could make that another output's
 * place or a folder above it. It may be empty as a prefix or suffix of a name. At the start of the
 * path it says where the output goes, so there it may be `.` or `../results`. */
static bool misleads(const char *path, size_t start, size_t end) {
    const tn_bytes value = {path + start, end - start};
    if (!value.size)
        return !isalnum((uint8_t)path[end]) && !(start && isalnum((uint8_t)path[start - 1]));
    if (tn_bytes_equal(value, tn_bytes_of("..")))
        return true;
    while (start && path[start - 1] != '/')
        start--;
    const bool leads = value.data == path;
    bool names_something = false;
    for (size_t size; start < end; start += size + 1) {
        size = strcspn(path + start, "/");
        bool is_dots = size <= 2 && strspn(path + start, ".") == size;
        if (is_dots && size == 2 && (!leads || start + size + 1 >= end))
            return true;
        names_something |= !is_dots;
    }
    return !names_something && !leads;
}

typedef struct {
    const tn_sql_parameter *parameter;
    size_t start; /* of its value, in the filled text */
} filling;

static tn_status check_output_path(tn_parser *p, size_t at, const char *path, filling filled) {
    const char *value = filled.parameter->value;
    if (!misleads(path, filled.start, filled.start + strlen(value)))
        return TN_OK;
    return tn_parser_refuse(
        p, at, "${%s} is %s, so this output would be %s, and could replace others",
        filled.parameter->name, *value ? tn_show(tn_bytes_of(value)).text : "empty",
        tn_show(tn_bytes_of(path)).text);
}

static bool has_text(const tn_parameter *value) {
    return value->type != TN_PARAMETER_NULL && value->type != TN_PARAMETER_LIST &&
           strlen(value->text.data) == value->text.size;
}

/* What a value brings in is not searched again. */
tn_status tn_parser_fill_parameters(tn_parser *p, size_t at, const char *typed, const char **text) {
    TN_TRY(check_braces(p, at, typed));
    tn_buffer *out;
    TN_NEW(out, p->arena, 1);
    TN_TRY(tn_buffer_init_in(out, p->arena));
    filling *fillings = NULL;
    size_t count = 0;
    for (const char *open, *close; (open = strstr(typed, "${")) && (close = strchr(open, '}'));) {
        const tn_bytes name = {open + 2, (size_t)(close - open) - 2};
        const tn_sql_parameter *parameter = tn_sql_request_find_parameter(p->request, name);
        if (!parameter)
            return tn_parser_refuse(p, at, "the parameter %s has no value; give --set %s=VALUE",
                                    tn_show(name).text, tn_show_bare(name).text);
        if (parameter->typed && !has_text(parameter->typed))
            return tn_parser_refuse(p, at,
                                    "the parameter %s cannot be part of a text or a path, as it is "
                                    "NULL, a list, or has a NUL byte",
                                    tn_show(name).text);
        tn_parser_fingerprint(p, parameter->value, strlen(parameter->value));
        tn_buffer_append(out, typed, (size_t)(open - typed));
        TN_APPEND(p->arena, fillings, count, (filling){parameter, out->size});
        tn_buffer_printf(out, "%s", parameter->value);
        typed = close + 1;
    }
    tn_buffer_append(out, typed, strlen(typed) + 1);
    TN_TRY(tn_check(p->arena->cx));
    *text = out->data;
    for (size_t i = 0; p->in_output_path && i < count; i++)
        TN_TRY(check_output_path(p, at, *text, fillings[i]));
    return TN_OK;
}
