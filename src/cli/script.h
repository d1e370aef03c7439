/* SQL that comes from a file. */
#pragma once

#include "cli/command.h"
#include "sql/sql.h"

/* Sets the request's `text` and `file`. The path may be `-`. */
TN_MUST_USE tn_status tn_cli_read_script(tn_cli *cli, const char *path, tn_sql_request *request);
