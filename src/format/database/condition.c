#include "format/database/condition.h"

#include "data/decimal.h"
#include "data/print.h"

/* Within SQLite's limit on the depth of an expression. */
enum { MOST_OPERANDS = 64, MOST_DEPTH = 8, MOST_CONSTANTS = 1000 };

/* The years 1 to 9999, which all servers write alike. */
enum { FIRST_DAY = -719162, LAST_DAY = 2932896 };

typedef struct {
    const tn_connection *connection;
    const tn_result_columns *columns;
    tn_buffer *sql;
} writer;

static bool is_portable(const tn_value *constant, tn_kind column) {
    if (constant->kind == TN_DATE)
        return column == TN_DATE && constant->integer >= FIRST_DAY && constant->integer <= LAST_DAY;
    return (constant->kind == TN_INTEGER && tn_kind_is_exact(column)) ||
           (constant->kind == TN_DECIMAL && column == TN_DECIMAL);
}

static bool can_send(const writer *w, const tn_predicate *test) {
    if (test->kind > TN_PREDICATE_IS_NOT_NULL || test->path.depth)
        return false;
    const tn_result_column *column = &w->columns->items[test->path.column];
    if (test->kind >= TN_PREDICATE_IS_NULL)
        return column->has_same_nulls;
    bool can = column->compares_alike && test->count && test->count <= MOST_CONSTANTS;
    for (size_t i = 0; can && i < test->count; i++)
        can = is_portable(&test->constants[i], column->column.type.kind);
    return can;
}

static void put_test(const writer *w, const tn_predicate *test) {
    static const char *const operators[] = {
        [TN_PREDICATE_IN] = "IN",           [TN_PREDICATE_NOT_IN] = "NOT IN",
        [TN_PREDICATE_LESS] = "<",          [TN_PREDICATE_LESS_EQUAL] = "<=",
        [TN_PREDICATE_GREATER] = ">",       [TN_PREDICATE_GREATER_EQUAL] = ">=",
        [TN_PREDICATE_IS_NULL] = "IS NULL", [TN_PREDICATE_IS_NOT_NULL] = "IS NOT NULL"};
    const char *name =
        tn_connection_quote(w->connection, w->columns->items[test->path.column].column.name);
    tn_buffer_printf(w->sql, "%s %s", name ? name : "", operators[test->kind]);
    for (size_t i = 0; test->kind < TN_PREDICATE_IS_NULL && i < test->count; i++) {
        const char *quote = test->constants[i].kind == TN_DATE ? "'" : "";
        tn_buffer_printf(w->sql, "%s%s%s%s%s", i ? ", " : " (", quote,
                         tn_value_show(&test->constants[i]).text, quote,
                         i + 1 < test->count ? "" : ")");
    }
}

static void put(const writer *w, const tn_predicate *predicate, size_t depth) {
    const bool is_and = predicate->kind == TN_PREDICATE_AND;
    if (!is_and && predicate->kind != TN_PREDICATE_OR && can_send(w, predicate)) {
        put_test(w, predicate);
    } else if ((!is_and && predicate->kind != TN_PREDICATE_OR) || !predicate->count ||
               predicate->count > MOST_OPERANDS || depth == MOST_DEPTH) {
        tn_buffer_printf(w->sql, "1 = 1");
    } else {
        for (size_t i = 0; i < predicate->count; i++) {
            tn_buffer_printf(w->sql, "%s", !i ? "(" : is_and ? " AND " : " OR ");
            put(w, &predicate->operands[i], depth + 1);
        }
        tn_buffer_printf(w->sql, ")");
    }
}

void tn_put_condition(const tn_connection *c, const tn_result_columns *columns,
                      const tn_predicate *predicate, tn_buffer *sql) {
    put(&(writer){c, columns, sql}, predicate ? predicate : &(tn_predicate){0}, 0);
}
