/* A precedence-climbing parser that evaluates as it reads. An operand that `and`, `or` or `?:`
 * passes over is read with `is_live` off, and all its values are unknown. */
#include "workflow/oozie/expression.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/text.h"

typedef struct {
    const tn_el_scope *scope;
    const char *start, *at;
    size_t depth;
    bool is_live;
} parser;

typedef enum { OR, AND, EQ, NE, LE, GE, LT, GT, ADD, SUBTRACT, MULTIPLY, DIVIDE, MODULO } operation;

static const struct {
    const char *symbol, *word;
    int precedence;
} operators[] = {
    [OR] = {"||", "or", 1},     [AND] = {"&&", "and", 2},   [EQ] = {"==", "eq", 3},
    [NE] = {"!=", "ne", 3},     [LE] = {"<=", "le", 4},     [GE] = {">=", "ge", 4},
    [LT] = {"<", "lt", 4},      [GT] = {">", "gt", 4},      [ADD] = {"+", "+", 5},
    [SUBTRACT] = {"-", "-", 5}, [MULTIPLY] = {"*", "*", 6}, [DIVIDE] = {"/", "div", 6},
    [MODULO] = {"%", "mod", 6},
};

static const tn_el_value unknown = {.kind = TN_EL_UNKNOWN};

static bool has_failed(const parser *p) {
    return tn_check(p->scope->arena->cx) != TN_OK;
}

static void mix_in(const parser *p, const char *text) {
    tn_oozie_hash_text(text, p->scope->hash);
}

static tn_el_value refuse_value(const parser *p, tn_el_value value, const char *wanted) {
    return tn_el_fail(p->scope, "%s is not %s, in %s",
                      tn_show(tn_bytes_of(tn_el_text(p->scope, value))).text, wanted,
                      tn_show_bare(tn_bytes_of(p->start)).text);
}

static bool to_boolean(const parser *p, tn_el_value value) {
    if (value.kind == TN_EL_TEXT)
        return strcasecmp(value.text, "true") == 0;
    if (value.kind != TN_EL_NULL && value.kind != TN_EL_BOOLEAN)
        refuse_value(p, value, "true or false");
    return value.integer;
}

static double to_real(const parser *p, tn_el_value value) {
    char *end = "";
    if (value.kind == TN_EL_TEXT)
        value.real = strtod(value.text, &end);
    if (end[strspn(end, " \t\r\n")] || value.kind == TN_EL_BOOLEAN || value.map)
        refuse_value(p, value, "a number");
    return value.kind == TN_EL_INTEGER ? (double)value.integer : value.real;
}

static int64_t to_integer(const parser *p, tn_el_value value) {
    char *end = "";
    errno = 0;
    if (value.kind == TN_EL_TEXT)
        value.integer = strtoll(value.text, &end, 10);
    if (*end || errno || value.kind == TN_EL_BOOLEAN || value.map)
        refuse_value(p, value, "a whole number");
    return value.integer;
}

static bool is_real(tn_el_value value) {
    return value.kind == TN_EL_REAL || (value.kind == TN_EL_TEXT && strpbrk(value.text, ".eE"));
}

static tn_el_value calculate(const parser *p, operation op, tn_el_value a, tn_el_value b) {
    if (a.kind == TN_EL_NULL && b.kind == TN_EL_NULL)
        return tn_el_of_integer(0);
    if (op == DIVIDE || is_real(a) || is_real(b)) {
        const double x = to_real(p, a), y = to_real(p, b);
        return (tn_el_value){TN_EL_REAL, .real = op == ADD        ? x + y
                                                 : op == SUBTRACT ? x - y
                                                 : op == MULTIPLY ? x * y
                                                 : op == DIVIDE   ? x / y
                                                                  : fmod(x, y)};
    }
    const int64_t x = to_integer(p, a), y = to_integer(p, b);
    if (op == MODULO)
        return y ? tn_el_of_integer(y == -1 ? 0 : x % y) : refuse_value(p, b, "a divisor");
    const uint64_t u = (uint64_t)x, v = (uint64_t)y; /* Java's longs wrap round */
    return tn_el_of_integer((int64_t)(op == ADD ? u + v : op == SUBTRACT ? u - v : u * v));
}

static bool compare(const parser *p, operation op, tn_el_value a, tn_el_value b) {
    if (a.kind == TN_EL_NULL || b.kind == TN_EL_NULL)
        return a.kind == b.kind ? op == EQ || op == LE || op == GE : op == NE;
    int order;
    if (a.kind == TN_EL_REAL || b.kind == TN_EL_REAL) {
        const double x = to_real(p, a), y = to_real(p, b);
        if (isunordered(x, y))
            return op == NE;
        order = (x > y) - (x < y);
    } else if (a.kind == TN_EL_INTEGER || b.kind == TN_EL_INTEGER) {
        const int64_t x = to_integer(p, a), y = to_integer(p, b);
        order = (x > y) - (x < y);
    } else if (op <= NE && (a.kind == TN_EL_BOOLEAN || b.kind == TN_EL_BOOLEAN)) {
        order = to_boolean(p, a) - to_boolean(p, b);
    } else {
        order = strcmp(tn_el_text(p->scope, a), tn_el_text(p->scope, b));
    }
    return order == 0 ? op == EQ || op == LE || op == GE
                      : op == NE || (order < 0 ? op == LE || op == LT : op == GE || op == GT);
}

static size_t name_size(const char *at) {
    size_t size = 0;
    while (isalpha((uint8_t)at[size]) || at[size] == '_' || at[size] == '$' ||
           (uint8_t)at[size] >= 0x80 || (size && isdigit((uint8_t)at[size])))
        size++;
    return size;
}

static const char *skip_space(parser *p) {
    return p->at += strspn(p->at, " \t\r\n");
}

static bool take(parser *p, const char *token) {
    const size_t size = strlen(token);
    if (has_failed(p) || strncmp(skip_space(p), token, size) != 0 ||
        (isalpha((uint8_t)*token) && name_size(p->at) != size))
        return false;
    p->at += size;
    return true;
}

static tn_el_value refuse_syntax(const parser *p, const char *wanted) {
    return tn_el_fail(p->scope, "the expression %s needs %s %s%s",
                      tn_show_bare(tn_bytes_of(p->start)).text, wanted,
                      *p->at ? "before " : "at its end",
                      *p->at ? tn_show((tn_bytes){p->at, strnlen(p->at, 20)}).text : "");
}

static void expect(parser *p, const char *token) {
    if (!take(p, token))
        refuse_syntax(p, token);
}

static tn_el_value read_choice(parser *p);

static tn_el_value read_text(parser *p) {
    tn_buffer text = {.cx = p->scope->arena->cx};
    const char quote = *p->at++;
    for (; *p->at && *p->at != quote; p->at++) {
        p->at += *p->at == '\\' && p->at[1] && strchr("\\'\"", p->at[1]);
        tn_buffer_put(&text, *p->at);
    }
    if (*p->at)
        p->at++;
    else
        refuse_syntax(p, "a closing quote");
    return tn_el_of_text(tn_oozie_take_text(p->scope->arena, &text));
}

static tn_el_value read_number(parser *p) {
    char *end;
    const char after = p->at[strspn(p->at, "0123456789")];
    errno = 0;
    const tn_el_value value = after == '.' || after == 'e' || after == 'E'
                                  ? (tn_el_value){TN_EL_REAL, .real = strtod(p->at, &end)}
                                  : tn_el_of_integer(strtoll(p->at, &end, 10));
    if (errno)
        return refuse_syntax(p, "a smaller number");
    p->at = end;
    return value;
}

static tn_el_value read_call(parser *p, const char *name) {
    const tn_el_function *function = tn_el_find_function(name);
    if (!function)
        return tn_el_fail(p->scope, "the function %s is not supported%s", name,
                          strncmp(name, "coord:", 6) == 0 ? ": it is a coordinator's" : "");
    tn_el_value arguments[TN_EL_MOST_ARGUMENTS];
    size_t count = 0;
    bool is_known =
        p->is_live && (function->source == TN_EL_PURE || p->scope->mode != TN_EL_CHECKS);
    if (!take(p, ")")) {
        do {
            const tn_el_value argument = read_choice(p);
            if (p->scope->hash && argument.kind == TN_EL_TEXT)
                mix_in(p, argument.text);
            is_known &= argument.kind != TN_EL_UNKNOWN;
            arguments[tn_min(count++, TN_EL_MOST_ARGUMENTS - 1)] = argument;
        } while (take(p, ","));
        expect(p, ")");
    }
    if (count != function->arity)
        return tn_el_fail(p->scope, "%s takes %zu argument%s, not %zu", name, function->arity,
                          tn_plural(function->arity), count);
    if (!is_known || has_failed(p) ||
        (function->source == TN_EL_VOLATILE && p->scope->mode == TN_EL_FINGERPRINTS))
        return unknown;
    if (p->scope->mode == TN_EL_FINGERPRINTS && !strcmp(name, "wf:conf") && count &&
        arguments->kind == TN_EL_TEXT && tn_oozie_names_password(arguments->text))
        return unknown;
    return function->call(p->scope, function, arguments);
}

static tn_el_value read_name(parser *p) {
    tn_bytes word = {p->at, name_size(p->at)};
    const size_t local = word.data[word.size] == ':' ? name_size(p->at + word.size + 1) : 0;
    const char *after = p->at + word.size + 1 + local;
    if (local && after[strspn(after, " \t\r\n")] == '(')
        word.size += 1 + local;
    p->at += word.size;
    const char *name = tn_arena_copy(p->scope->arena, word);
    if (!name)
        return unknown;
    if (take(p, "("))
        return read_call(p, name);
    if (p->scope->mode == TN_EL_FINGERPRINTS && tn_oozie_names_password(name))
        return unknown;
    const tn_el_value value = tn_el_find_variable(p->scope->job, name);
    if (p->scope->hash && value.text)
        mix_in(p, value.text);
    if (!p->is_live)
        return unknown;
    if (value.kind != TN_EL_NULL)
        return value;
    if (p->scope->mode != TN_EL_RUNS)
        return unknown;
    if (*p->at == '.' || (*p->at == '-' && name_size(p->at + 1))) {
        word.size = strcspn(word.data, "} \t\r\n,)");
        return tn_el_fail(p->scope,
                          "%s has no value; for a property called %.*s, write wf:conf('%.*s')",
                          name, TN_SPLAT(word), TN_SPLAT(word));
    }
    return tn_el_fail(
        p->scope, "${%s} has no value; give it in --config FILE, or as --set %s=VALUE", name, name);
}

static tn_el_value read_primary(parser *p) {
    if (take(p, "(")) {
        const tn_el_value value = read_choice(p);
        expect(p, ")");
        return value;
    }
    if (take(p, "true"))
        return tn_el_of_boolean(true);
    if (take(p, "false"))
        return tn_el_of_boolean(false);
    if (take(p, "null") || has_failed(p))
        return (tn_el_value){0};
    if (*p->at == '\'' || *p->at == '"')
        return read_text(p);
    if (isdigit((uint8_t)p->at[*p->at == '.']))
        return read_number(p);
    return name_size(p->at) ? read_name(p) : refuse_syntax(p, "a value");
}

static tn_el_value find_counter(const parser *p, tn_el_value group, const char *name) {
    const bool is_built_in = strncmp(group.text, "org.apache.hadoop.", 18) == 0;
    const char *key = tn_arena_printf(p->scope->arena, TN_EL_COUNTER_KEY,
                                      is_built_in ? TN_EL_TASK_COUNTERS : group.text, name);
    const char *count = key ? tn_properties_get(group.map, key) : NULL;
    if (!count && is_built_in)
        return tn_el_fail(p->scope, "the job did not report Hadoop's counter %s", name);
    return count ? tn_el_of_integer(strtoll(count, NULL, 10)) : (tn_el_value){0};
}

static tn_el_value look_up(const parser *p, tn_el_value map, tn_el_value key) {
    if (map.kind == TN_EL_UNKNOWN || key.kind == TN_EL_UNKNOWN)
        return unknown;
    if (map.kind == TN_EL_NULL || key.kind == TN_EL_NULL)
        return (tn_el_value){0};
    const char *name = tn_el_text(p->scope, key);
    if (map.kind == TN_EL_COUNTERS)
        return map.text ? find_counter(p, map, name)
                        : (tn_el_value){TN_EL_COUNTERS, .text = name, .map = map.map};
    return map.kind == TN_EL_MAP ? tn_el_of_text(tn_properties_get(map.map, name))
                                 : refuse_value(p, map, "a map");
}

static tn_el_value read_operand(parser *p) {
    tn_el_value value = read_primary(p);
    for (;;) {
        tn_el_value key;
        if (take(p, "[")) {
            key = read_choice(p);
            expect(p, "]");
        } else if (take(p, ".")) {
            const tn_bytes name = {skip_space(p), name_size(skip_space(p))};
            key = name.size ? tn_el_of_text(tn_arena_copy(p->scope->arena, name))
                            : refuse_syntax(p, "a name");
            p->at += name.size;
        } else {
            return value;
        }
        value = p->is_live ? look_up(p, value, key) : unknown;
    }
}

static tn_el_value read_unary(parser *p) {
    if (p->depth >= TN_MOST_DEPTH)
        return refuse_syntax(p, "less nesting");
    const bool negates = take(p, "-"), inverts = !negates && (take(p, "!") || take(p, "not"));
    const bool is_plain = !negates && !inverts && !take(p, "empty");
    p->depth++;
    const tn_el_value value = is_plain ? read_operand(p) : read_unary(p);
    p->depth--;
    if (!p->is_live || value.kind == TN_EL_UNKNOWN)
        return unknown;
    if (is_plain)
        return value;
    if (negates)
        return calculate(p, MULTIPLY, tn_el_of_integer(-1), value);
    if (inverts)
        return tn_el_of_boolean(!to_boolean(p, value));
    return tn_el_of_boolean(value.kind == TN_EL_NULL ||
                            (value.kind == TN_EL_TEXT && !*value.text) ||
                            (value.map && !value.map->count));
}

static tn_el_value read_binary(parser *p, int least_precedence) {
    tn_el_value left = read_unary(p);
    for (operation op = OR; op < TN_COUNT(operators);) {
        if (operators[op].precedence < least_precedence ||
            !(take(p, operators[op].symbol) || take(p, operators[op].word))) {
            op++;
            continue;
        }
        const bool was_live = p->is_live, is_known = left.kind != TN_EL_UNKNOWN;
        const bool is_settled = op <= AND && is_known && to_boolean(p, left) == (op == OR);
        p->is_live &= op > AND || (is_known && !is_settled);
        const tn_el_value right = read_binary(p, operators[op].precedence + 1);
        p->is_live = was_live;
        left = is_settled                                 ? tn_el_of_boolean(op == OR)
               : !is_known || right.kind == TN_EL_UNKNOWN ? unknown
               : op <= AND                                ? tn_el_of_boolean(to_boolean(p, right))
               : op <= GT ? tn_el_of_boolean(compare(p, op, left, right))
                          : calculate(p, op, left, right);
        op = OR;
    }
    return left;
}

static tn_el_value read_choice(parser *p) {
    const tn_el_value condition = read_binary(p, 1);
    if (!take(p, "?"))
        return condition;
    const bool was_live = p->is_live, is_known = condition.kind != TN_EL_UNKNOWN;
    const bool is_true = is_known && to_boolean(p, condition);
    p->depth++;
    p->is_live = is_true;
    const tn_el_value first = read_choice(p);
    expect(p, ":");
    p->is_live = is_known && !is_true;
    const tn_el_value second = read_choice(p);
    p->is_live = was_live;
    p->depth--;
    return is_true ? first : second;
}

tn_status tn_el_fill(const tn_el_scope *scope, const char *text, const char **filled) {
    tn_buffer out = {.cx = scope->arena->cx};
    for (const char *at; tn_check(out.cx) == TN_OK && (at = strstr(text, "${"));) {
        tn_buffer_append(&out, text, (size_t)(at - text));
        parser p = {scope, at, at + 2, .is_live = true};
        const tn_el_value value = read_choice(&p);
        expect(&p, "}");
        tn_buffer_printf(&out, "%s", tn_el_text(scope, value));
        if (out.size > TN_OOZIE_LARGEST_VALUE)
            refuse_syntax(&p, "a shorter value");
        text = p.at;
    }
    tn_buffer_printf(&out, "%s", text);
    *filled = tn_oozie_take_text(scope->arena, &out);
    return tn_check(scope->arena->cx);
}
