/* Hands one worker's pairs to the program's `receive`, in its task's turn. */
#pragma once

#include "api/task.h"

typedef struct tn_receiver tn_receiver;

/* It lives as long as the worker's arena, and holds back about `room` bytes at most. */
TN_MUST_USE tn_status tn_receiver_new(tn_execution *execution, tn_worker *worker, size_t room,
                                      tn_receiver **receiver);

TN_MUST_USE tn_status tn_receiver_add(tn_receiver *receiver, size_t output, tn_bytes key,
                                      tn_bytes value);

/* Call after each task. */
TN_MUST_USE tn_status tn_receiver_flush(tn_receiver *receiver);
