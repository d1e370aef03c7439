/* Fills the library's structs of options from dicts. */
#include "native.h"

#define FIELD(type, kind, name)                                                                    \
    { #name, kind, offsetof(type, name) }
#define SETTING(kind, name) FIELD(tn_settings, kind, name)
#define EXTRA(kind, name) FIELD(tn_extra_options, kind, name)
#define JOIN(kind, name) FIELD(tn_join_options, kind, name)
#define DIFF(kind, name) FIELD(tn_diff_options, kind, name)
#define QUERY(kind, name) FIELD(tn_query_options, kind, name)
#define SHARED(OF)                                                                                 \
    OF(TEXTS, read), OF(TEXT, output), OF(TEXT, format), OF(TEXTS, write), OF(FLAG, overwrite),    \
        OF(FLAG, sync)

const field settings_fields[] = {
    SETTING(TEXT, memory_size), SETTING(COUNT, threads), SETTING(TEXT, temp_dir), {0}};

const field extra_fields[] = {
    EXTRA(TEXTS, more_paths), EXTRA(TEXTS, partition_by), EXTRA(TEXT, strategy),
    EXTRA(TEXT, rejects),     EXTRA(FLAG, explain),       {0},
};

const field join_fields[] = {
    SHARED(JOIN),
    JOIN(TEXTS, inputs),
    JOIN(TEXTS, keys),
    JOIN(TEXT, how),
    JOIN(TEXT, select),
    JOIN(TEXT, indicator),
    JOIN(TEXT, validate),
    JOIN(FLAG, numeric),
    JOIN(FLAG, ignore_case),
    JOIN(TEXT, asof),
    JOIN(TEXT, direction),
    JOIN(TEXT, within),
    JOIN(TEXTS, between),
    JOIN(TEXTS, any),
    JOIN(TEXT, fuzzy),
    JOIN(TEXT, edits),
    JOIN(TEXT, where),
    JOIN(TEXT, suffix),
    JOIN(TEXT, min_match),
    JOIN(FLAG, audit),
    JOIN(FLAG, count_unmatched),
    {0},
};

const field diff_fields[] = {
    SHARED(DIFF),
    DIFF(TEXTS, inputs),
    DIFF(TEXTS, keys),
    DIFF(TEXTS, ignore),
    DIFF(TEXT, tolerance),
    DIFF(FLAG, summary),
    {0},
};

const field query_fields[] = {
    SHARED(QUERY),
    QUERY(TEXT, sql),
    QUERY(TEXTS, tables),
    QUERY(VALUES, values),
    QUERY(COUNT, value_count),
    QUERY(FLAG, audit),
    {0},
};

/* Zeroed room for an item for each of the list's, and one more. */
static void *allocate_for(PyObject *list, size_t item_size, PyObject *held) {
    const Py_ssize_t count = PyList_Size(list);
    if (count < 0)
        return NULL;
    const size_t size = ((size_t)count + 1) * item_size;
    PyObject *room = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)size);
    const bool is_held = room && PyList_Append(held, room) == 0;
    Py_XDECREF(room);
    return is_held ? memset(PyByteArray_AsString(room), 0, size) : NULL;
}

static bool take_text(PyObject *bytes, char **text) {
    return PyBytes_AsStringAndSize(bytes, text, NULL) == 0;
}

static bool take_texts(PyObject *list, PyObject *held, char ***texts) {
    if (!(*texts = allocate_for(list, sizeof **texts, held)))
        return false;
    for (Py_ssize_t i = 0; i < PyList_Size(list); i++)
        if (!take_text(PyList_GetItem(list, i), &(*texts)[i]))
            return false;
    return true;
}

/* Each item is (name, type, text, items). */
static bool take_values(PyObject *list, PyObject *held, const tn_parameter **taken) {
    tn_parameter *values = allocate_for(list, sizeof *values, held);
    *taken = values;
    for (Py_ssize_t i = 0; values && i < PyList_Size(list); i++) {
        int type;
        PyObject *text, *items;
        if (!PyArg_ParseTuple(PyList_GetItem(list, i), "siSO", &values[i].name, &type, &text,
                              &items) ||
            (PyObject_IsTrue(items) && !take_values(items, held, &values[i].items)))
            return false;
        values[i].type = (tn_parameter_type)type;
        values[i].text = tn_bytes_at(PyBytes_AsString(text), (size_t)PyBytes_Size(text));
        values[i].item_count = values[i].items ? (size_t)PyList_Size(items) : 0;
    }
    return values;
}

static bool set_field(field_kind kind, PyObject *value, PyObject *held, void *place) {
    switch (kind) {
    case TEXT: return take_text(value, place);
    case TEXTS: return take_texts(value, held, place);
    case VALUES: return take_values(value, held, place);
    case FLAG: *(bool *)place = PyObject_IsTrue(value) > 0; break;
    case COUNT: *(size_t *)place = PyLong_AsSize_t(value); break;
    }
    return !PyErr_Occurred();
}

bool fill_struct(const field *fields, PyObject *dict, PyObject *held, void *target) {
    for (; fields->name; fields++) {
        PyObject *value = PyDict_GetItemString(dict, fields->name);
        if (value && value != Py_None &&
            !set_field(fields->kind, value, held, (char *)target + fields->offset))
            return false;
    }
    return true;
}
