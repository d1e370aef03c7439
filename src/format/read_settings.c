#include "format/read_settings.h"

#include "base/text.h"

tn_status tn_read_settings_add(tn_read_settings *settings, const char *key, const char *value) {
    TN_APPEND(settings->arena, settings->items, settings->count,
              (tn_read_setting){.key = key, .value = value});
    return TN_OK;
}

tn_status tn_read_settings_parse(tn_read_settings *settings, const char *text) {
    const char *equals = strchr(text, '=');
    if (!equals)
        return tn_invalid(settings->arena->cx,
                          "--read takes KEY=VALUE, such as header=false, not %s",
                          tn_show(tn_bytes_of(text)).text);
    char *name = tn_arena_copy(settings->arena, (tn_bytes){text, (size_t)(equals - text)});
    if (!name)
        return TN_FAILED;
    char *colon = strchr(name, '.') ? strchr(name, ':') : strrchr(name, ':'); /* as in t:a:b.KEY */
    TN_TRY(tn_read_settings_add(settings, colon ? colon + 1 : name, equals + 1));
    if (colon) {
        *colon = '\0';
        settings->items[settings->count - 1].input = name;
    }
    return TN_OK;
}

/* An option for one input overrides the same option for all inputs, in whichever order. */
tn_status tn_read_settings_apply(tn_read_settings *settings, const char *input,
                                 tn_read_options *options) {
    *options = (tn_read_options){.address.style = settings->is_command_line ? TN_ADDRESS_COMMAND
                                                                            : TN_ADDRESS_LIBRARY};
    if (input && !(options->address.name = tn_arena_copy(settings->arena, tn_bytes_of(input))))
        return TN_FAILED;
    tn_read_setting *items = settings->items;
    for (size_t i = 0; i < settings->count; i++)
        if (!items[i].input)
            TN_TRY(tn_read_options_set(options, settings->arena, items[i].key, items[i].value));
    for (size_t i = 0; input && i < settings->count; i++) {
        if (items[i].input && tn_same_name(tn_bytes_of(items[i].input), tn_bytes_of(input))) {
            items[i].is_used = true;
            TN_TRY(tn_read_options_set(options, settings->arena, items[i].key, items[i].value));
        }
    }
    return TN_OK;
}

tn_status tn_read_settings_check_used(const tn_read_settings *settings, const char *hint) {
    for (size_t i = 0; i < settings->count; i++)
        if (settings->items[i].input && !settings->items[i].is_used)
            return tn_invalid(settings->arena->cx,
                              "--read is given for %s, which is not an input; %s",
                              tn_show(tn_bytes_of(settings->items[i].input)).text, hint);
    return TN_OK;
}
