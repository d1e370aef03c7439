/* Calls with OVER, and the named windows that they use. */
#include "sql/binder.h"

typedef struct {
    const char *name;
    tn_window_function function;
    uint8_t least, most; /* arguments */
} window_function;

static const window_function functions[] = {
    {"row_number", TN_WINDOW_ROW_NUMBER, 0, 0},
    {"rank", TN_WINDOW_RANK, 0, 0},
    {"dense_rank", TN_WINDOW_DENSE_RANK, 0, 0},
    {"rank_dense", TN_WINDOW_DENSE_RANK, 0, 0},
    {"percent_rank", TN_WINDOW_PERCENT_RANK, 0, 0},
    {"cume_dist", TN_WINDOW_CUME_DIST, 0, 0},
    {"ntile", TN_WINDOW_NTILE, 1, 1},
    {"lag", TN_WINDOW_LAG, 1, 3},
    {"lead", TN_WINDOW_LEAD, 1, 3},
    {"first_value", TN_WINDOW_FIRST_VALUE, 1, 1},
    {"first", TN_WINDOW_FIRST_VALUE, 1, 1},
    {"last_value", TN_WINDOW_LAST_VALUE, 1, 1},
    {"last", TN_WINDOW_LAST_VALUE, 1, 1},
    {"nth_value", TN_WINDOW_NTH_VALUE, 2, 2},
};

static const window_function *find_by_name(const char *name) {
    for (size_t i = 0; i < TN_COUNT(functions); i++)
        if (!strcmp(functions[i].name, name))
            return &functions[i];
    return NULL;
}

bool tn_is_window_function(const char *name) {
    return find_by_name(name) != NULL;
}

/* NULL for an aggregate. `first` and `last` are both, and only as aggregates take FILTER. */
static const window_function *find_function(const tn_binder *b, const tn_syntax *call) {
    if (tn_binder_has_aggregate(b, call->text) &&
        (!call->over || call->filter || call->is_distinct))
        return NULL;
    return find_by_name(call->text);
}

bool tn_is_window_call(const tn_binder *b, const tn_syntax *call) {
    return call->over || call->ignores_nulls || call->respects_nulls || find_function(b, call);
}

/* A named window can refine only those before it. NULL if there is no such window. */
static const tn_window_syntax *find_base(const tn_select_syntax *select,
                                         const tn_window_syntax *window) {
    for (size_t i = 0;
         window->base.text && i < select->window_count && window != &select->windows[i]; i++)
        if (tn_is_called(select->windows[i].name.text, window->base.text))
            return &select->windows[i];
    return NULL;
}

/* A window inside a named one is refused when it is bound, and may name that one again. */
static unsigned traits_inside(const tn_place *place, const tn_syntax *syntax) {
    tn_select_syntax select = *place->scope->select;
    tn_scope scope = *place->scope;
    tn_place inside = *place;
    select.window_count = 0;
    scope.select = &select;
    inside.scope = &scope;
    return tn_traits_of(&inside, syntax);
}

unsigned tn_traits_of_window(const tn_place *place, const tn_window_syntax *window) {
    unsigned traits = TN_WINDOWS;
    for (; window; window = find_base(place->scope->select, window)) {
        for (size_t i = 0; i < window->partition.count; i++)
            traits |= traits_inside(place, window->partition.items[i]);
        for (size_t i = 0; i < window->order.count; i++)
            traits |= traits_inside(place, window->order.items[i].value);
        for (size_t i = 0; i < TN_COUNT(window->bounds); i++)
            traits |= traits_inside(place, window->bounds[i].offset);
    }
    return traits;
}

/* The window with all that it takes from its bases. */
static tn_status resolve(const tn_scope *scope, const tn_window_syntax *window,
                         tn_window_syntax *whole) {
    *whole = *window;
    for (const tn_window_syntax *base; window->base.text; window = base) {
        const tn_name_syntax name = window->base;
        base = find_base(scope->select, window);
        const char *problem = !base                  ? "is not defined before this use"
                              : window->is_bare_name ? NULL
                              : base->has_frame ? "has a frame, so it can be used only as OVER name"
                              : base->order.count && whole->order.count ? "has an ORDER BY already"
                              : base->partition.count && whole->partition.count
                                  ? "has a PARTITION BY already"
                                  : NULL;
        if (problem)
            return tn_binder_refuse(scope->binder, name.at, "the window %s %s",
                                    tn_show(tn_bytes_of(name.text)).text, problem);
        if (window->is_bare_name)
            *whole = *base;
        whole->partition = base->partition.count ? base->partition : whole->partition;
        whole->order = base->order.count ? base->order : whole->order;
    }
    return TN_OK;
}

tn_status tn_bind_sort_keys(const tn_place *place, const tn_syntax *call, tn_sort_keys *keys) {
    tn_binder *b = place->scope->binder;
    for (size_t i = 0; i < call->order.count; i++) {
        const tn_order_syntax *item = &call->order.items[i];
        if (!item->value)
            return tn_binder_refuse(b, call->at, "ORDER BY ALL cannot stand inside a call");
        tn_sort_key key = {.descending = item->descending, .nulls_first = item->nulls_first};
        TN_TRY(tn_bind(place, item->value, &key.value));
        TN_TRY(tn_expr_sortable(&b->planner.builder, &key.value));
        TN_APPEND(b->planner.arena, keys->items, keys->count, key);
    }
    return TN_OK;
}

static tn_status check_call(const tn_place *place, const tn_syntax *call,
                            const window_function *found) {
    tn_binder *b = place->scope->binder;
    const char *name = call->text;
    if ((call->ignores_nulls || call->respects_nulls) &&
        (!found || found->function < TN_WINDOW_LAG))
        return tn_binder_refuse(b, call->at,
                                "IGNORE NULLS and RESPECT NULLS are only for lag, lead, "
                                "first_value, last_value and nth_value, with OVER");
    if (!found && !tn_binder_has_aggregate(b, name))
        return tn_binder_refuse(
            b, call->at, "%s with OVER is not supported; it is not an aggregate or window function",
            tn_show(tn_bytes_of(name)).text);
    if (!call->over)
        return tn_binder_refuse(b, call->at, "write %s(%s) OVER (PARTITION BY ... ORDER BY ...)",
                                name, call->arguments.count ? "..." : "");
    if (!(place->allows & TN_WINDOWS))
        return tn_binder_refuse(b, call->at, "the window function %s cannot stand in %s%s", name,
                                place->clause,
                                strcmp(place->clause, "WHERE") ? "" : "; use QUALIFY");
    if (!found)
        return TN_OK;
    static const char *const counts[] = {"no arguments", "1 argument", "2 arguments",
                                         "1 to 3 arguments"};
    if (call->arguments.count < found->least || call->arguments.count > found->most)
        return tn_binder_refuse(b, call->at, "%s takes %s, not %zu", name, counts[found->most],
                                call->arguments.count);
    if (call->order.count && found->function == TN_WINDOW_DENSE_RANK)
        return tn_binder_refuse(b, call->at, "ORDER BY inside %s is not supported", name);
    if (call->filter || call->is_distinct)
        return tn_binder_refuse(b, call->at,
                                "%s is not an aggregate, so it takes no DISTINCT or FILTER", name);
    return TN_OK;
}

static tn_status bind_optional(const tn_place *place, const tn_syntax *syntax,
                               const tn_expr **expr) {
    return syntax ? tn_bind(place, syntax, expr) : TN_OK;
}

static tn_status bind_over(const tn_place *inside, const tn_syntax *call,
                           tn_window_request *request) {
    tn_window_syntax window;
    TN_TRY(resolve(inside->scope, call->over, &window));
    TN_TRY(tn_bind_all(inside, &window.partition, &request->partition));
    for (size_t i = 0; i < request->partition.count; i++)
        TN_TRY(tn_expr_groupable(&inside->scope->binder->planner.builder,
                                 &request->partition.items[i]));
    TN_TRY(tn_bind_sort_keys(inside, &(tn_syntax){.at = call->at, .order = window.order},
                             &request->order));
    request->unit = window.unit;
    request->exclusion = window.exclusion;
    for (size_t i = 0; i < TN_COUNT(window.bounds); i++) {
        request->bounds[i].kind = window.bounds[i].kind;
        TN_TRY(bind_optional(inside, window.bounds[i].offset, &request->bounds[i].offset));
        TN_TRY(bind_optional(inside, window.bounds[i].unit, &request->bounds[i].unit));
    }
    return TN_OK;
}

static tn_status bind_arguments(const tn_place *inside, const tn_syntax *call,
                                tn_window_request *request) {
    const tn_expr **roles[] = {&request->value, &request->count, &request->default_value};
    const size_t first = request->function == TN_WINDOW_NTILE;
    for (size_t i = 0; i < call->arguments.count && first + i < TN_COUNT(roles); i++)
        TN_TRY(tn_bind(inside, call->arguments.items[i], roles[first + i]));
    return tn_bind_sort_keys(inside, call, &request->own_order);
}

/* It is bound as for GROUP BY, into a group of its own. */
static tn_status bind_aggregate(const tn_place *inside, const tn_syntax *call,
                                tn_window_request *request) {
    tn_scope own = {.binder = inside->scope->binder};
    TN_NEW(own.group, own.binder->planner.arena, 1);
    own.group->kind = TN_RELATION_GROUP;
    request->group = own.group;
    return tn_bind_aggregate_into(&own, inside, call, &request->aggregate);
}

tn_status tn_bind_window(const tn_place *place, const tn_syntax *call, const tn_expr **expr) {
    const window_function *found = find_function(place->scope->binder, call);
    const tn_syntax *flag = call->arguments.count == 2 ? call->arguments.items[1] : NULL;
    tn_syntax plain = *call;
    if (found && found->function >= TN_WINDOW_FIRST_VALUE && found->most == 1 && flag &&
        flag->kind == TN_SYNTAX_BOOLEAN) { /* Hive's way to say IGNORE NULLS */
        plain.arguments.count = 1;
        plain.ignores_nulls |= !strcmp(flag->text, "true");
        call = &plain;
    }
    TN_TRY(check_call(place, call, found));
    tn_scope *scope = place->scope;
    tn_place inside = *place;
    inside.clause = "another window function";
    inside.allows &= ~(unsigned)TN_WINDOWS;
    tn_window_request request = {.name = call->text,
                                 .function = found ? found->function : TN_WINDOW_AGGREGATE,
                                 .ignores_nulls = call->ignores_nulls};
    TN_TRY(bind_over(&inside, call, &request));
    TN_TRY((found ? bind_arguments : bind_aggregate)(&inside, call, &request));
    return tn_window_plan(&scope->binder->planner, &request, &scope->windows, &scope->rows, expr);
}
