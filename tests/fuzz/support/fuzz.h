/* What a fuzz target defines. It returns 0, and reports a fault by aborting. `data` is not padded.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef REQUIRE
#define REQUIRE(condition) ((condition) ? (void)0 : (fputs(#condition "\n", stderr), abort()))
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
