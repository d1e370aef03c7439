#include "io/streaming/counters.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/take.h"
#include "base/text.h"

enum { MOST_COUNTERS = 10000, LONGEST_REPORT = 1024 };

static int compare(const tn_stream_counter *a, const tn_stream_counter *b) {
    int order = strcmp(a->group, b->group);
    return order ? order : strcmp(a->name, b->name);
}

tn_status tn_stream_counters_add(tn_stream_counters *counters, tn_stream_counter added) {
    size_t place = 0;
    for (size_t end = counters->count; place < end;) {
        size_t middle = (place + end) / 2;
        tn_stream_counter *counter = &counters->items[middle];
        int order = compare(counter, &added);
        if (order == 0) {
            counter->value = (int64_t)((uint64_t)counter->value + (uint64_t)added.value);
            return TN_OK;
        }
        place = order < 0 ? middle + 1 : place;
        end = order < 0 ? end : middle;
    }
    tn_arena *arena = counters->arena;
    if (counters->count == MOST_COUNTERS)
        return tn_fail(arena->cx, "the job has more than %d counters; the last is %s",
                       MOST_COUNTERS, tn_show(tn_bytes_of(added.name)).text);
    added.group = tn_arena_copy(arena, tn_bytes_of(added.group));
    added.name = tn_arena_copy(arena, tn_bytes_of(added.name));
    TN_TRY(tn_check(arena->cx));
    TN_APPEND(arena, counters->items, counters->count, added);
    memmove(counters->items + place + 1, counters->items + place,
            (counters->count - 1 - place) * sizeof added);
    counters->items[place] = added;
    return TN_OK;
}

static tn_status add_reported(tn_stream_counters *counters, tn_bytes report) {
    char text[LONGEST_REPORT], *amount = text, *end = NULL;
    snprintf(text, sizeof text, "%.*s", TN_SPLAT(tn_bytes_trim(report)));
    tn_stream_counter counter = {.group = strsep(&amount, ",")};
    counter.name = strsep(&amount, ",");
    errno = 0;
    counter.value = amount ? strtoll(amount, &end, 10) : 0;
    if (end != amount && !*end && !errno)
        return tn_stream_counters_add(counters, counter);
    tn_notice(counters->arena->cx, TN_WARNING, "a counter takes GROUP,NAME,AMOUNT, not %s",
              tn_show(report).text);
    return TN_OK;
}

tn_status tn_stream_counters_hear(tn_stream_counters *counters, const char *prefix, tn_bytes line,
                                  bool *is_report) {
    *is_report = tn_take_prefix(&line, prefix);
    return *is_report && tn_take_prefix(&line, "counter:") ? add_reported(counters, line) : TN_OK;
}

tn_status tn_stream_counters_merge(tn_stream_counters *into, const tn_stream_counters *from) {
    for (size_t i = 0; i < from->count; i++)
        TN_TRY(tn_stream_counters_add(into, from->items[i]));
    return TN_OK;
}
