/* An exclusive lock between processes: flock(2) on a file that exists only while it is held, or
 * until the next holder after a kill. */
#pragma once

#include "base/arena.h"

/* Waits for the lock on `path`.lock, and holds it until `arena` is released. A note reports the
 * wait for "another run of this `what`". If the file cannot be made, this sets `*error` to errno
 * and records no failure, so that the caller can give advice. */
TN_MUST_USE tn_status tn_lock_file(tn_arena *arena, const char *path, const char *what, int *error);
