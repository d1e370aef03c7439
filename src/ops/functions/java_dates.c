/* Dates and timestamps by Java's patterns and time zones. A local time is one in the builder's
 * zone. */
#include "data/java_zones.h"
#include "data/print.h"
#include "ops/functions/prepared.h"

enum { DAY_SECONDS = 86400 };

/* What becomes of a pattern that is not valid. */
enum { REFUSES, GIVES_NULL };

typedef struct {
    const tn_date_pattern *pattern; /* NULL unless it is a constant */
    const tn_time_zone *zone;       /* NULL for UTC */
    tn_bytes zone_name;
    tn_preparer *compile;
} settings;

static const void *compile(tn_arena *arena, tn_bytes text) {
    return tn_date_pattern_compile(arena, text, TN_JAVA_TIME);
}

static const void *compile_simple(tn_arena *arena, tn_bytes text) {
    return tn_date_pattern_compile(arena, text, TN_JAVA_SIMPLE);
}

static const void *load_zone(tn_arena *arena, tn_bytes name) {
    const tn_time_zone *zone;
    return tn_java_zone_load(arena, name, &zone) == TN_OK ? zone : NULL;
}

#define NO_PATTERN "%.100s is not a date pattern; write one like 'yyyy-MM-dd HH:mm:ss'"

static tn_status bind_settings(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    settings *s;
    TN_NEW(s, b->arena, 1);
    draft->call.prepared = s;
    s->zone_name = tn_bytes_of(b->time_zone ? b->time_zone : "UTC");
    if (b->time_zone && !(s->zone = load_zone(b->arena, s->zone_name)))
        return tn_complain(b, "there is no time zone %.100s", tn_show(s->zone_name).text);
    s->compile = b->has_simple_dates ? compile_simple : compile;
    if (draft->call.count == 1) {
        const bool is_read = draft->call.type.kind == TN_INTEGER;
        s->pattern = b->has_simple_dates
                         ? compile_simple(b->arena, tn_bytes_of("yyyy-MM-dd HH:mm:ss"))
                         : tn_date_pattern_compile(b->arena,
                                                   tn_bytes_of(is_read ? "u-M-d[ ]['T']H:m:s[.n]"
                                                                       : "uuuu-MM-dd HH:mm:ss"),
                                                   TN_JAVA_STRICT);
        return tn_check(b->arena->cx);
    }
    const tn_value *text = &draft->arguments[1]->literal;
    s->pattern = tn_prepare_constant(draft, 1, s->compile);
    if (!s->pattern && text->kind != TN_NULL && draft->call.function->variant == REFUSES)
        return tn_complain(b, NO_PATTERN, tn_value_show(text).text);
    return tn_check(b->arena->cx);
}

/* Y is the year of the week and D the day of the year, which is seldom what YYYY-MM-DD means. */
static tn_status bind_checked(tn_call_draft *draft) {
    tn_bytes rest = tn_value_bytes(&draft->arguments[1]->literal);
    for (bool is_quoted = false; rest.size;) {
        tn_bytes run = {rest.data, 1};
        while (*run.data != '\'' && run.size < rest.size && rest.data[run.size] == *run.data)
            run.size++;
        is_quoted ^= *run.data == '\'';
        if (!is_quoted && (*run.data == 'Y' || (*run.data == 'D' && run.size == 2)))
            return tn_complain(draft->builder,
                               "date_format has no pattern %s; write one like 'yyyy-MM-dd "
                               "HH:mm:ss', or use strftime",
                               tn_show(run).text);
        rest = tn_bytes_after(rest, run.size);
    }
    return bind_settings(draft);
}

static const tn_date_pattern *pattern_of(const tn_call *call, const tn_value *text) {
    const settings *s = call->expr->prepared;
    return s->pattern ? s->pattern : tn_call_prepare(call, s->compile, text);
}

/* The first argument is a local time, an instant, or the seconds since 1970. */
static tn_value format(const tn_call *call, const tn_value *x) {
    const settings *s = call->expr->prepared;
    const tn_date_pattern *pattern = pattern_of(call, &x[1]);
    if (!pattern)
        return (tn_value){0};
    const bool is_instant = x->kind == TN_INTEGER || x->kind == TN_TIMESTAMP;
    tn_zoned_time time = {tn_moment_of(x), .zone = s->zone_name};
    if (s->zone)
        time.offset = is_instant ? tn_java_zone_offset_at(s->zone, time.local)
                                 : tn_java_zone_offset_of_local(s->zone, time.local);
    if (s->zone && is_instant)
        time.local = tn_moment_add(time.local, time.offset * TN_SECOND);
    tn_date_pattern_format(pattern, &time, call->scratch);
    return tn_call_built_text(call);
}

static tn_value seconds_of(tn_moment local, int32_t offset) {
    return tn_value_of_integer(local.days * DAY_SECONDS + local.nanoseconds / TN_SECOND - offset);
}

static tn_value seconds_in(const tn_time_zone *zone, tn_moment local) {
    return seconds_of(local, zone ? tn_java_zone_offset_of_local(zone, local) : 0);
}

static tn_value seconds_of_instant(const tn_call *call, const tn_value *x) {
    const settings *s = call->expr->prepared;
    return seconds_in(x->kind == TN_TIMESTAMP ? NULL : s->zone, tn_moment_of(x));
}

/* NULL if the text does not fit the pattern, which by default is a date and a whole time. */
static tn_value seconds_of_text(const tn_call *call, const tn_value *x) {
    const settings *s = call->expr->prepared;
    const tn_date_pattern *pattern = pattern_of(call, &x[1]);
    tn_zoned_time time;
    if (!pattern || !tn_date_pattern_parse(pattern, tn_value_bytes(x), &time))
        return (tn_value){0};
    if (time.has_offset)
        return seconds_of(time.local, time.offset);
    const tn_value name = tn_value_of_bytes(TN_STRING, time.zone);
    const tn_time_zone *zone = name.size ? tn_call_prepare(call, load_zone, &name) : s->zone;
    return zone || !name.size ? seconds_in(zone, time.local) : (tn_value){0};
}

/* To java.util.TimeZone, a name that it does not know means GMT, and an offset must follow GMT. */
static const void *load_zone_or_gmt(tn_arena *arena, tn_bytes name) {
    const bool is_unknown =
        !name.size || strchr("+-", *name.data) || tn_bytes_start_with(name, tn_bytes_of("UTC"));
    const void *zone = is_unknown ? NULL : load_zone(arena, name);
    return zone ? zone : load_zone(arena, tn_bytes_of("UTC"));
}

enum { TO_LOCAL, TO_UTC };

static tn_value change_zone(const tn_call *call, const tn_value *x) {
    const tn_time_zone *zone = call->expr->prepared;
    if (!zone && !(zone = tn_call_prepare(call, load_zone_or_gmt, &x[1])))
        return (tn_value){0};
    const tn_moment moment = tn_moment_of(x);
    const int32_t shift = tn_call_variant(call) == TO_LOCAL
                              ? tn_java_zone_offset_at(zone, moment)
                              : -tn_java_zone_offset_of_local(zone, moment);
    tn_value value;
    return tn_moment_value(tn_moment_add(moment, shift * TN_SECOND), TN_LOCAL_TIMESTAMP, &value)
               ? value
               : (tn_value){0};
}

static tn_status bind_zone(tn_call_draft *draft) {
    draft->call.prepared = (void *)tn_prepare_constant(draft, 1, load_zone_or_gmt);
    draft->call.type.scale = (int)tn_max((size_t)draft->arguments[0]->type.scale, TN_MICROSECONDS);
    return tn_check(draft->builder->arena->cx);
}

#define BY_PATTERN(row) row, tn_run_preparing, bind_settings, .can_fault = true
#define BY_ZONE(way)                                                                               \
    "mt", TN_LOCAL_TIMESTAMP, change_zone, tn_run_preparing, bind_zone, .variant = (way)

const tn_function tn_java_date_functions[] = {
    {"date_format", "mc", TN_STRING, format, .bind = bind_checked, .variant = REFUSES,
     .can_fault = true},
    {"lenient date_format", "mt", TN_STRING, BY_PATTERN(format), .variant = GIVES_NULL},
    {"text of seconds", "i|t", TN_STRING, BY_PATTERN(format), .variant = GIVES_NULL},
    {"seconds of text", "t|t", TN_INTEGER, BY_PATTERN(seconds_of_text), .variant = GIVES_NULL},
    {"seconds of instant", "m", TN_INTEGER, seconds_of_instant, .bind = bind_settings},
    {"local time in", BY_ZONE(TO_LOCAL)},
    {"utc time of", BY_ZONE(TO_UTC)},
    {0},
};
