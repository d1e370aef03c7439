/* tenon._native: the C library's jobs as Python objects, on Python's stable ABI.
 *
 * A job's threads may need the GIL, as they call the streams of its inputs. So every call that
 * waits for them releases it, and the library's callbacks never take it. */
#pragma once

#define Py_LIMITED_API 0x030B0000
#include <Python.h>
#include <errno.h>
#include <stdlib.h>

#include "tenon_arrow.h"

#define STREAM_CAPSULE "arrow_array_stream"

typedef enum { TEXT, TEXTS, FLAG, COUNT, VALUES } field_kind;

typedef struct {
    const char *name; /* NULL ends a table */
    field_kind kind;
    size_t offset;
} field;

extern const field settings_fields[], extra_fields[], join_fields[], diff_fields[], query_fields[];

/* Sets the fields of `target` that the dict names. They point into the dict's values, and into
 * memory that is added to the list `held`. False with an exception set. */
bool fill_struct(const field *fields, PyObject *dict, PyObject *held, void *target);

/* export_stream(source, is_owned): see _native.pyi. */
PyObject *export_stream(PyObject *module, PyObject *arguments);
