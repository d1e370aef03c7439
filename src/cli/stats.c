#include "cli/report.h"

static tn_status write_stats(tn_cli *cli, json_t *stats, tn_buffer *text) {
    const bool has_accounts =
        cli->command != &tn_stream_command || cli->cluster.engine != TN_HADOOP;
    TN_TRY(tn_stats_finish(stats, has_accounts, cli->started, text));
    tn_buffer_put(text, '\n');
    TN_TRY(tn_file_write(tn_staged_file_view(cli->stats), text->data, text->size));
    return tn_staged_file_commit(cli->stats);
}

tn_status tn_stats_commit(tn_cli *cli, json_t *stats) {
    tn_buffer text;
    tn_buffer_init(&text, &cli->cx);
    tn_status status = cli->stats ? write_stats(cli, stats, &text) : TN_OK;
    tn_buffer_release(&text);
    json_decref(stats);
    return status;
}
