#include "api/requests.h"

#include <sys/stat.h>

#include "io/paths.h"
#include "sql/condition.h"

static tn_status set_keys(tn_arena *arena, const char *on, const char *const *keys,
                          tn_join_request *request) {
    const char **all = NULL;
    if (on)
        TN_APPEND(arena, all, request->on_count, on);
    for (; keys && *keys; keys++)
        TN_APPEND(arena, all, request->on_count, *keys);
    request->on = all;
    return TN_OK;
}

static tn_status parse_direction(tn_context *cx, const tn_join_options *join,
                                 tn_direction *parsed) {
    static const char *const names[] = {"backward", "forward", "nearest", NULL};
    if (!join->asof && (join->direction || join->within))
        return tn_invalid(cx, "%s needs --asof, as in --asof at=since",
                          join->direction ? "--direction" : "--within");
    size_t direction = TN_BACKWARD;
    TN_TRY(tn_parse_choice(cx, "--direction", join->direction, names, &direction));
    *parsed = (tn_direction)direction;
    return TN_OK;
}

tn_status tn_join_request_new(const tn_join_options *join, tn_read_settings *reads,
                              tn_join_request **request) {
    tn_arena *arena = reads->arena;
    TN_NEW(*request, arena, 1);
    **request = (tn_join_request){
        .select = join->select,
        .indicator = join->indicator,
        .validate = join->validate,
        .between = join->between,
        .between_count = tn_list_length(join->between),
        .any = join->any,
        .any_count = tn_list_length(join->any),
        .asof = join->asof,
        .within = join->within,
        .fuzzy = join->fuzzy,
        .edits = join->edits,
        .suffix = join->suffix,
        .where = join->where,
        .bind_where = tn_sql_bind_condition,
        .numeric = join->numeric,
        .ignore_case = join->ignore_case,
        .counts_unmatched = tn_journal_number(arena->cx->journal, join->count_unmatched),
    };
    TN_TRY(
        tn_join_request_name_sources(*request, join->inputs, tn_list_length(join->inputs), reads));
    TN_TRY(parse_direction(arena->cx, join, &(*request)->direction));
    size_t kind = TN_JOIN_INNER;
    TN_TRY(tn_parse_choice(arena->cx, "--how", join->how, tn_join_kind_names, &kind));
    (*request)->kind = (tn_join_kind)kind;
    return set_keys(arena, join->on, join->keys, *request);
}

tn_status tn_diff_request_new(const tn_diff_options *diff, tn_read_settings *reads,
                              tn_diff_request **request) {
    TN_NEW(*request, reads->arena, 1);
    **request = (tn_diff_request){.ignored = diff->ignore,
                                  .ignored_count = tn_list_length(diff->ignore),
                                  .tolerance = diff->tolerance,
                                  .is_summary = diff->summary};
    tn_join_request *join = &(*request)->join;
    TN_TRY(tn_join_request_name_sources(join, diff->inputs, tn_list_length(diff->inputs), reads));
    return set_keys(reads->arena, diff->on, diff->keys, join);
}

tn_status tn_parse_strategy(tn_context *cx, const char *text, tn_strategy *strategy) {
    static const char *const names[] = {"auto", "map-side", "reduce-side", NULL};
    size_t index = TN_STRATEGY_AUTO;
    TN_TRY(tn_parse_choice(cx, "--strategy", text, names, &index));
    *strategy = (tn_strategy)index;
    return TN_OK;
}

tn_status tn_parse_partition_by(tn_arena *arena, const char *const *lists, size_t count,
                                tn_output_options *output) {
    const char **columns = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *rest = lists[i];
        do {
            tn_bytes name = {rest, strcspn(rest, ",")};
            const char *copy = tn_arena_copy(arena, tn_bytes_trim(name));
            if (!copy)
                return TN_FAILED;
            TN_APPEND(arena, columns, output->partition_count, copy);
            rest += name.size;
        } while (*rest++);
    }
    output->partition_by = columns;
    return TN_OK;
}

tn_status tn_plan_check_not_input(const tn_plan *plan, const char *option, const char *path) {
    struct stat about;
    if (!path || stat(path, &about) != 0 || !S_ISREG(about.st_mode))
        return TN_OK;
    for (size_t i = 0; i < plan->dataset_count; i++)
        for (size_t f = 0; f < tn_dataset_file_count(plan->datasets[i]); f++) {
            const tn_listed_file *file = tn_dataset_file(plan->datasets[i], f);
            if (file->device == about.st_dev && file->inode == about.st_ino)
                return tn_invalid(plan->arena->cx,
                                  "%s would replace the input %s; give it another path", option,
                                  path);
        }
    return TN_OK;
}
