/* What `tenon schema` prints about an input. */
#pragma once

#include "cli/command.h"

/* With `is_brief`, the columns have only names and types. */
TN_MUST_USE tn_status tn_cli_print_schema(tn_cli *cli, const char *path, tn_read_options options,
                                          bool is_brief);
