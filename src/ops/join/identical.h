/* Drops the pairs of a diff that are byte for byte the same, which most are, before their build
 * rows are decoded. */
#pragma once

#include "ops/join/probe.h"

/* Removes from the pending rows each pair whose counterparts are the same plain text, or both NULL.
 * REQUIRES: the step has counterparts. */
TN_MUST_USE tn_status tn_probe_drop_identical(tn_probe *probe);
