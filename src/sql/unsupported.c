/* The SQL of DuckDB and Hive that tenon lacks. These tables are read only once parsing has failed,
 * to name the construct in place of a syntax error, so they reserve no word. */
#include "sql/parser.h"

static const char *const statements[] = {
    "ABORT",   "ADD",      "ALTER",   "ANALYZE",    "ATTACH", "BEGIN",   "CALL",     "CHECKPOINT",
    "COMMENT", "COMMIT",   "CONNECT", "DEALLOCATE", "DELETE", "DETACH",  "DFS",      "DROP",
    "END",     "EXECUTE",  "EXPORT",  "FORCE",      "GRANT",  "IMPORT",  "INSERT",   "INSTALL",
    "LOAD",    "LOCK",     "MERGE",   "MSCK",       "PRAGMA", "PREPARE", "RELOAD",   "RESET",
    "REVOKE",  "ROLLBACK", "SET",     "SHOW",       "SOURCE", "START",   "TRUNCATE", "UNLOCK",
    "UPDATE",  "USE",      "VACUUM",
};

static const char *const created[] = {
    "DATABASE",       "FUNCTION", "INDEX",  "MACRO",  "MATERIALIZED VIEW",
    "RECURSIVE VIEW", "ROLE",     "SCHEMA", "SECRET", "SEQUENCE",
    "TABLE",          "TRIGGER",  "TYPE"};

/* In a pattern, `_` is any name, `'` any text in quotes, and `0` any number. The token that was not
 * expected is one of the pattern's. */
static const struct {
    const char *pattern, *name;
} constructs[] = {
    {"positional join", "POSITIONAL JOIN"},
    {"right semi", "RIGHT SEMI JOIN"},
    {"right anti", "RIGHT ANTI JOIN"},
    {"lateral view", "LATERAL VIEW"},
    {"lateral", "LATERAL before a table"},
    {"with ordinality", "WITH ORDINALITY after a file"},
    {"at ( version =>", "AT (VERSION ...)"},
    {"at ( timestamp =>", "AT (TIMESTAMP ...)"},
    {"match_recognize ( partition by", "MATCH_RECOGNIZE"},
    {"match_recognize ( order by", "MATCH_RECOGNIZE"},
    {"search depth first", "SEARCH after a recursive query"},
    {"search breadth first", "SEARCH after a recursive query"},
    {") cycle _", "CYCLE after a recursive query"},
    {"any ( select", "ANY after this operator"},
    {"cluster by", "CLUSTER BY"},
    {"distribute by", "DISTRIBUTE BY"},
    {"sort by", "SORT BY"},
    {"for update", "FOR UPDATE"},
    {"for share", "FOR SHARE"},
    {"insert overwrite", "INSERT"},
    {"insert into", "INSERT"},
    {"delete from", "DELETE"},
    {"update _ set", "UPDATE"},
    {"into", "SELECT ... INTO"},
    {"using '", "TRANSFORM, MAP or REDUCE with a script"},
    {"map _", "MAP with a script"},
    {"reduce _", "REDUCE with a script"},
    {"using <", "ORDER BY ... USING"},
    {"using >", "ORDER BY ... USING"},
    {"group by distinct", "GROUP BY DISTINCT"},
    {"view if not", "CREATE VIEW IF NOT EXISTS"},
    {"copy from database", "COPY FROM DATABASE"},
    {"to stdout", "COPY ... TO STDOUT"},
    {"explain ( _", "EXPLAIN with options"},
    {"explain extended", "EXPLAIN EXTENDED"},
    {"explain formatted", "EXPLAIN FORMATTED"},
    {"as ( _ ,", "a list of aliases for one item"},
    {"collate", "COLLATE"},
    {"within group", "WITHIN GROUP here"},
    {"* similar to", "SIMILAR TO after a star"},
    {"glob '", "the operator GLOB"},
    {"not glob", "the operator GLOB"},
    {"between symmetric _", "BETWEEN SYMMETRIC"},
    {"between symmetric 0", "BETWEEN SYMMETRIC"},
    {"placing", "overlay"},
    {"format '", "CAST with FORMAT"},
    {". *", ".* inside an expression, or after one,"},
    {"( * )", "* as an argument"},
    {": 0 :", "a slice with a step"},
    {"# 0", "a column's position with #"},
    {"?", "a parameter written ?"},
    {"$ $", "a dollar-quoted string"},
    {"$ 0", "a parameter without braces"},
    {"$ _", "a parameter without braces"},
    {"e '", "a string with the prefix E"},
    {"x '", "a string with the prefix X"},
    {"n '", "a string with the prefix N"},
    {"b '", "a string with the prefix B"},
    {"int '", "a type before a string literal"},
    {"integer '", "a type before a string literal"},
    {"bigint '", "a type before a string literal"},
    {"decimal '", "a type before a string literal"},
    {"uuid '", "a type before a string literal"},
    {"json '", "a type before a string literal"},
    {"blob '", "a type before a string literal"},
    {"enum ( '", "the type ENUM"},
    {"union ( _ _", "the type UNION"},
    {"' '", "a string that continues in a second literal"},
    {"' ||", "an expression instead of a string literal"},
    {"!", "the operator !"},
    {"@", "an operator with @"},
    {"< ->", "the operator <->"},
};

static bool fits(const tn_token *token, tn_bytes word) {
    switch (word.size == 1 ? *word.data : '\0') {
    case '_': return token->kind == TN_TOKEN_WORD || token->kind == TN_TOKEN_QUOTED_NAME;
    case '\'': return token->kind == TN_TOKEN_STRING;
    case '0': return token->kind == TN_TOKEN_NUMBER;
    default: return tn_token_is(token, word);
    }
}

/* Whether the pattern starts at byte `at`, and reaches the current token. */
static bool matches(const tn_parser *p, size_t at, const char *pattern) {
    for (;;) {
        const tn_token token = tn_token_read(p->request->is_hive, p->request->text, at);
        const size_t size = strcspn(pattern, " ");
        if (!fits(&token, (tn_bytes){pattern, size}))
            return false;
        if (!pattern[size])
            return token.at >= p->token.at;
        pattern += size + 1;
        at = token.at + token.text.size;
    }
}

const char *tn_unsupported_construct(const tn_parser *p, size_t *at) {
    for (size_t back = TN_COUNT(p->taken_at) + 1; back--;) {
        *at = back ? p->taken_at[back - 1] : p->token.at;
        for (size_t i = 0; i < TN_COUNT(constructs); i++)
            if (matches(p, *at, constructs[i].pattern))
                return constructs[i].name;
    }
    return NULL;
}

tn_status tn_parser_check_statement(tn_parser *p) {
    enum { MOST_MODIFIERS = 4 }; /* as in CREATE OR REPLACE TEMPORARY EXTERNAL TABLE */
    for (size_t i = 0; i < TN_COUNT(statements); i++)
        if (tn_parser_sees(p, statements[i]))
            return tn_parser_lacks(p, p->token.at, statements[i]);
    if (!tn_parser_sees(p, "create"))
        return TN_OK;
    tn_parser ahead = *p;
    for (size_t skipped = 0; skipped <= MOST_MODIFIERS; skipped++) {
        ahead.token = tn_parser_peek(&ahead);
        for (size_t i = 0; i < TN_COUNT(created); i++)
            if (tn_parser_sees(&ahead, created[i]))
                return tn_parser_refuse(p, p->token.at, "CREATE %s is not supported", created[i]);
    }
    return tn_parser_lacks(p, p->token.at, "CREATE, other than CREATE VIEW,");
}
