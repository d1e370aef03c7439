#include "cluster/config.h"

#include <stdlib.h>
#include <strings.h>

#include "base/bytes.h"
#include "base/text.h"

static const char *const engine_names[] = {"local", "hadoop", "spark"};

const char *tn_engine_name(tn_engine engine) {
    return engine_names[engine];
}

static tn_status find_engine(tn_context *cx, const char *name, tn_engine *engine) {
    for (*engine = TN_LOCAL; *engine < TN_COUNT(engine_names); ++*engine)
        if (!name || strcasecmp(name, engine_names[*engine]) == 0)
            return TN_OK;
    return tn_invalid(cx, "the engine is local, hadoop or spark, not %s",
                      tn_show(tn_bytes_of(name)).text);
}

static tn_status set_reducers(tn_context *cx, const char *text, size_t *reducers) {
    char *rest;
    *reducers = strtoull(text, &rest, 10);
    if (*rest || *reducers < 1 || *reducers > INT32_MAX)
        return tn_invalid(cx, "tenon.reducers takes a number from 1 up, not %s",
                          tn_show(tn_bytes_of(text)).text);
    return TN_OK;
}

static tn_status set_own(tn_cluster_config *config, tn_context *cx, const char *key,
                         const char *value) {
    if (strcmp(key, "tenon.split.size") == 0)
        return tn_parse_size(cx, key, value, &config->split_size);
    if (strcmp(key, "tenon.broadcast.size") == 0)
        return tn_parse_size(cx, key, value, &config->broadcast_size);
    if (strcmp(key, "tenon.survey.size") == 0)
        return tn_parse_size(cx, key, value, &config->survey_size);
    if (strcmp(key, "tenon.reducers") == 0)
        return set_reducers(cx, value, &config->reducers);
    if (strcmp(key, "tenon.scratch") == 0)
        config->scratch = value;
    else if (strcmp(key, "tenon.program") == 0)
        config->program = value;
    else
        return tn_invalid(
            cx,
            "there is no setting %s; tenon's own are tenon.reducers, tenon.split.size, "
            "tenon.broadcast.size, tenon.survey.size, tenon.scratch and tenon.program",
            tn_show(tn_bytes_of(key)).text);
    return TN_OK;
}

static tn_status add_setting(tn_cluster_config *config, tn_arena *arena, tn_bytes setting) {
    char *key = tn_arena_copy(arena, setting);
    if (!key)
        return TN_FAILED;
    char *equals = strchr(key, '=');
    if (!equals || equals == key)
        return tn_invalid(arena->cx, "a cluster's setting is KEY=VALUE, not %s",
                          tn_show(setting).text);
    if (config->engine == TN_LOCAL)
        return tn_invalid(arena->cx, "the setting %s needs the engine hadoop or spark",
                          tn_show(setting).text);
    if (!tn_bytes_start_with(setting, tn_bytes_of("tenon."))) {
        TN_APPEND(arena, config->passed, config->passed_count, key);
        return TN_OK;
    }
    *equals = '\0';
    return set_own(config, arena->cx, key, equals + 1);
}

tn_status tn_cluster_config_init(tn_cluster_config *config, tn_arena *arena, const char *engine,
                                 const char *const *settings, size_t count) {
    *config = (tn_cluster_config){
        .split_size = 128 * TN_MIB, .broadcast_size = 32 * TN_MIB, .survey_size = 4096 * TN_MIB};
    TN_TRY(find_engine(arena->cx, engine, &config->engine));
    for (size_t i = 0; i < count; i++)
        TN_TRY(add_setting(config, arena, tn_bytes_of(settings[i])));
    return config->split_size ? TN_OK : tn_invalid(arena->cx, "tenon.split.size cannot be 0");
}
