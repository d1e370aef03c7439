/* COLUMNS(...): the expression around it is copied for each column that it picks. *COLUMNS(...) is
 * replaced by all of them, as arguments of one call. */
#include "sql/binder.h"

tn_status tn_item_as_syntax(tn_binder *b, const tn_result_item *item, tn_syntax **syntax) {
    TN_NEW(*syntax, b->planner.arena, 1);
    **syntax = item->syntax ? *item->syntax
                            : (tn_syntax){.kind = TN_SYNTAX_COLUMN,
                                          .at = item->at,
                                          .text = item->name,
                                          .column = item->column};
    return TN_OK;
}

static tn_status pick_listed(tn_scope *scope, const tn_syntax *list, const tn_items *all,
                             tn_items *picked) {
    tn_binder *b = scope->binder;
    tn_schema listed = {0};
    for (size_t i = 0; i < list->arguments.count; i++) {
        const tn_syntax *name = list->arguments.items[i];
        tn_table_column *column;
        if (name->kind != TN_SYNTAX_STRING)
            return tn_binder_refuse(b, name->at, "a list in COLUMNS has names in single quotes");
        TN_TRY(tn_scope_require(scope, (tn_table_range){0, scope->table_count},
                                (tn_name_syntax){name->text, name->at}, &column));
        TN_TRY(tn_schema_add(&listed, b->planner.arena, (tn_column){.name = name->text}));
    }
    for (size_t c = 0; c < all->count; c++)
        if (tn_schema_find(&listed, all->items[c].name) != TN_NO_COLUMN)
            TN_TRY(tn_items_add(b, picked, all->items[c]));
    return TN_OK;
}

static tn_status pick(tn_scope *scope, const tn_syntax *call, tn_items *picked) {
    const tn_syntax *which = call->arguments.items[0];
    const tn_syntax star = {.kind = TN_SYNTAX_STAR, .at = call->at};
    const bool is_star = which->kind == TN_SYNTAX_STAR;
    const bool is_list = tn_syntax_is_call(which, "list_value");
    tn_items all = {0};
    TN_TRY(tn_expand_star(scope, is_star ? which : &star, (tn_result_item){.at = call->at},
                          is_star ? picked : &all));
    if (is_list)
        TN_TRY(pick_listed(scope, which, &all, picked));
    for (size_t c = 0; !is_list && c < all.count; c++) {
        bool matches;
        TN_TRY(tn_name_matches(scope, "regexp_matches", all.items[c].name, which, &matches));
        if (matches)
            TN_TRY(tn_items_add(scope->binder, picked, all.items[c]));
    }
    return picked->count ? TN_OK
                         : tn_binder_refuse(scope->binder, call->at, "COLUMNS picks no column");
}

typedef struct {
    tn_scope *scope;
    size_t number; /* of the picked column that the copy is for */
    struct picked {
        const tn_syntax *call;
        tn_items items;
    } * calls;
    size_t call_count;
} copier;

static bool has_columns(const tn_syntax *syntax) {
    bool has = tn_syntax_is_call(syntax, "columns") || tn_syntax_is_call(syntax, "*columns") ||
               (syntax->filter && has_columns(syntax->filter));
    for (size_t i = 0; i < syntax->arguments.count && !has; i++)
        has = has_columns(syntax->arguments.items[i]);
    return has;
}

static tn_status copy_projected(copier *c, const tn_syntax *call, tn_syntax **copy) {
    tn_binder *b = c->scope->binder;
    size_t found = 0;
    while (found < c->call_count && c->calls[found].call != call)
        found++;
    if (found == c->call_count) {
        TN_APPEND(b->planner.arena, c->calls, c->call_count, (struct picked){.call = call});
        TN_TRY(pick(c->scope, call, &c->calls[found].items));
    }
    const tn_items *first = &c->calls->items, *own = &c->calls[found].items;
    if (own->count != first->count ||
        strcmp(own->items[c->number].name, first->items[c->number].name) != 0)
        return tn_binder_refuse(b, call->at,
                                "each COLUMNS in one expression must pick the same columns");
    return tn_item_as_syntax(b, &own->items[c->number], copy);
}

static tn_status unpack(tn_scope *scope, const tn_syntax *call, tn_syntax_list *arguments) {
    tn_items picked = {0};
    TN_TRY(pick(scope, call, &picked));
    for (size_t i = 0; i < picked.count; i++) {
        tn_syntax *column;
        TN_TRY(tn_item_as_syntax(scope->binder, &picked.items[i], &column));
        TN_APPEND(scope->binder->planner.arena, arguments->items, arguments->count, column);
    }
    return TN_OK;
}

static tn_status copy_syntax(copier *c, const tn_syntax *from, tn_syntax **copy) {
    tn_binder *b = c->scope->binder;
    if (tn_syntax_is_call(from, "columns"))
        return copy_projected(c, from, copy);
    TN_TRY(tn_binder_enter(b, from->at));
    tn_syntax *made;
    TN_NEW(made, b->planner.arena, 1);
    *made = *from;
    made->arguments = (tn_syntax_list){0};
    for (size_t i = 0; i < from->arguments.count; i++) {
        tn_syntax *argument = from->arguments.items[i];
        if (tn_syntax_is_call(argument, "*columns")) {
            TN_TRY(unpack(c->scope, argument, &made->arguments));
            continue;
        }
        TN_TRY(copy_syntax(c, argument, &argument));
        TN_APPEND(b->planner.arena, made->arguments.items, made->arguments.count, argument);
    }
    if (from->filter)
        TN_TRY(copy_syntax(c, from->filter, &made->filter));
    *copy = made;
    b->depth--;
    return TN_OK;
}

/* Replaces \1 and so on in an alias with the groups of the pattern, and \0 with the whole name. */
static tn_status fill_alias(const copier *c, const char *alias, const char **name) {
    tn_planner *p = &c->scope->binder->planner;
    const tn_syntax *pattern = c->calls->call->arguments.items[0];
    const char *column = *name, *mark;
    for (*name = ""; *name && (mark = strchr(alias, '\\')) && mark[1] >= '0' && mark[1] <= '9';
         alias = mark + 2) {
        const tn_expr *x[3];
        TN_TRY(tn_planner_text(p, column, x));
        if (mark[1] != '0' && pattern->kind == TN_SYNTAX_STRING) {
            TN_TRY(tn_bind(&(tn_place){.scope = c->scope}, pattern, &x[1]));
            TN_TRY(tn_expr_literal(&p->builder, tn_value_of_integer(mark[1] - '0'), &x[2]));
            TN_TRY(tn_expr_call(&p->builder, "regexp_extract", x, 3, x));
        }
        const tn_value *part = &x[0]->literal;
        *name = tn_arena_printf(p->arena, "%s%.*s%.*s", *name, (int)(mark - alias), alias,
                                (int)part->size, part->size ? part->data : "");
    }
    *name = *name ? tn_arena_printf(p->arena, "%s%s", *name, alias) : NULL;
    return *name ? TN_OK : TN_FAILED;
}

tn_status tn_expand_columns(tn_scope *scope, tn_result_item item, const char *alias,
                            tn_items *items) {
    const tn_syntax *written = item.syntax;
    if (!has_columns(written))
        return tn_items_add(scope->binder, items, item);
    copier c = {.scope = scope};
    do {
        tn_syntax *copy;
        TN_TRY(copy_syntax(&c, written, &copy));
        item.syntax = copy;
        if (c.call_count)
            item.name = c.calls->items.items[c.number].name;
        if (c.call_count && alias)
            TN_TRY(fill_alias(&c, alias, &item.name));
        TN_TRY(tn_items_add(scope->binder, items, item));
    } while (c.call_count && ++c.number < c.calls->items.count);
    return TN_OK;
}

tn_status tn_expand_condition(tn_scope *scope, const tn_syntax **condition) {
    if (!*condition || !has_columns(*condition))
        return TN_OK;
    tn_items copies = {0};
    tn_syntax *all;
    TN_TRY(tn_expand_columns(scope, (tn_result_item){.at = (*condition)->at, .syntax = *condition},
                             NULL, &copies));
    TN_NEW(all, scope->binder->planner.arena, 1);
    *all = (tn_syntax){.kind = TN_SYNTAX_CALL, .at = (*condition)->at, .text = "and"};
    for (size_t i = 0; i < copies.count; i++)
        TN_APPEND(scope->binder->planner.arena, all->arguments.items, all->arguments.count,
                  (tn_syntax *)copies.items[i].syntax);
    *condition = copies.count > 1 ? all : copies.items->syntax;
    return TN_OK;
}
