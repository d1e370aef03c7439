/* The tables and parameters of a request, from a user's NAME=VALUE texts. */
#include <ctype.h>

#include "sql/sql.h"

static tn_status add_table(const char *typed, tn_read_settings *reads, tn_sql_table *tables,
                           size_t count) {
    tn_context *cx = reads->arena->cx;
    const char *equals = strchr(typed, '=');
    if (!equals || equals == typed || !equals[1])
        return tn_invalid(cx, "a table is NAME=PATH, such as orders=orders.csv, not %s",
                          tn_show(tn_bytes_of(typed)).text);
    tn_bytes name = {typed, (size_t)(equals - typed)};
    for (size_t i = 0; i < count; i++)
        if (tn_same_name(tn_bytes_of(tables[i].name), name))
            return tn_invalid(cx, "the table %s is named twice", tn_show(name).text);
    tn_sql_table *table = &tables[count];
    table->path = equals + 1;
    table->name = tn_arena_copy(reads->arena, name);
    return table->name ? tn_read_settings_apply(reads, table->name, &table->options) : TN_FAILED;
}

tn_status tn_sql_request_name_tables(tn_sql_request *request, const char *const *typed,
                                     size_t count, tn_read_settings *reads) {
    tn_sql_table *tables;
    TN_NEW(tables, reads->arena, count);
    for (size_t i = 0; i < count; i++)
        TN_TRY(add_table(typed[i], reads, tables, i));
    request->tables = tables;
    request->table_count = count;
    TN_TRY(tn_read_settings_apply(reads, NULL, &request->options));
    return tn_read_settings_check_used(reads, "tables go by the name that -t gives them");
}

static bool is_name(tn_bytes name) {
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum((uint8_t)name.data[i]) && name.data[i] != '_')
            return false;
    return name.size > 0;
}

tn_status tn_sql_request_set_parameters(tn_sql_request *request, tn_arena *arena,
                                        const char *const *typed, size_t count) {
    tn_sql_parameter *parameters;
    TN_NEW(parameters, arena, count);
    for (size_t i = 0; i < count; i++) {
        tn_bytes name = {typed[i], strcspn(typed[i], "=")};
        if (!typed[i][name.size] || !is_name(name))
            return tn_invalid(
                arena->cx,
                "a parameter is NAME=VALUE, with a name of letters, digits and _, not %s",
                tn_show(tn_bytes_of(typed[i])).text);
        size_t place = 0;
        while (place < request->parameter_count &&
               !tn_bytes_equal(tn_bytes_of(parameters[place].name), name))
            place++;
        parameters[place] =
            (tn_sql_parameter){tn_arena_copy(arena, name), .value = typed[i] + name.size + 1};
        TN_TRY(tn_check(arena->cx));
        request->parameter_count += place == request->parameter_count;
    }
    request->parameters = parameters;
    return TN_OK;
}

tn_status tn_sql_request_add_values(tn_sql_request *request, tn_arena *arena,
                                    const tn_parameter *values, size_t count) {
    tn_sql_parameter *all;
    TN_NEW(all, arena, request->parameter_count + count);
    for (size_t i = 0; i < request->parameter_count; i++)
        all[i] = request->parameters[i];
    request->parameters = all;
    for (size_t i = 0; i < count; i++) {
        const tn_bytes name = tn_bytes_of(values[i].name ? values[i].name : "");
        if (!is_name(name))
            return tn_invalid(arena->cx, "a parameter's name has letters, digits and _, unlike %s",
                              tn_show(name).text);
        if (tn_sql_request_find_parameter(request, name))
            return tn_invalid(arena->cx, "the parameter %s is given twice", tn_show(name).text);
        all[request->parameter_count++] =
            (tn_sql_parameter){name.data, values[i].text.data, &values[i]};
    }
    return TN_OK;
}

const tn_sql_parameter *tn_sql_request_find_parameter(const tn_sql_request *request,
                                                      tn_bytes name) {
    for (size_t i = 0; i < request->parameter_count; i++)
        if (tn_bytes_equal(name, tn_bytes_of(request->parameters[i].name)))
            return &request->parameters[i];
    return NULL;
}
