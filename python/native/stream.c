/* An Arrow C stream whose calls go to a Python object. A consumer may hold the GIL as it waits for
 * a batch, and the job may need the GIL to make that batch. By way of Python, the wait releases it,
 * and also sees Ctrl-C. */
#include "native.h"

typedef struct {
    PyObject *source;
    bool is_owned;
    char *error;
} exported;

/* Moves the current exception to the source's `failure`, and its text to `error`. */
static void keep_failure(exported *self) {
    PyObject *type, *failure, *traceback;
    PyErr_Fetch(&type, &failure, &traceback);
    PyErr_NormalizeException(&type, &failure, &traceback);
    const bool is_interrupt = PyErr_GivenExceptionMatches(type, PyExc_KeyboardInterrupt);
    PyObject_SetAttrString(self->source, "failure", failure);
    PyObject *text = PyObject_Str(failure);
    const char *utf8 = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
    free(self->error);
    self->error = strdup(is_interrupt ? "interrupted" : utf8 ? utf8 : "failed");
    PyErr_Clear();
    Py_XDECREF(text);
    Py_XDECREF(type);
    Py_XDECREF(failure);
    Py_XDECREF(traceback);
    /* The consumer will report an error of its own kind, so Python must raise this one again. */
    if (is_interrupt && !self->is_owned)
        PyErr_SetInterrupt();
}

static bool call(exported *self, const char *method, void *out) {
    if (!Py_IsInitialized())
        return false;
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result = PyObject_CallMethod(self->source, method, "N", PyLong_FromVoidPtr(out));
    if (!result)
        keep_failure(self);
    Py_XDECREF(result);
    PyGILState_Release(state);
    return result;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    out->release = NULL;
    if (call(stream->private_data, "get_schema", out))
        return 0;
    if (out->release)
        out->release(out);
    return EIO;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    exported *self = stream->private_data;
    out->release = NULL;
    if (call(self, "get_next", out))
        return 0;
    if (out->release)
        out->release(out);
    return self->is_owned ? 0 : EIO;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    const exported *self = stream->private_data;
    return self->error ? self->error : "Python has ended";
}

/* This may be called while an exception is on its way up. */
static void close_source(exported *self) {
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *type, *pending, *traceback;
    PyErr_Fetch(&type, &pending, &traceback);
    PyObject *result = PyObject_CallMethod(self->source, "close", NULL);
    if (!result)
        keep_failure(self);
    Py_XDECREF(result);
    Py_DECREF(self->source);
    PyErr_Restore(type, pending, traceback);
    PyGILState_Release(state);
}

static void release(struct ArrowArrayStream *stream) {
    exported *self = stream->private_data;
    if (Py_IsInitialized())
        close_source(self);
    free(self->error);
    free(self);
    stream->release = NULL;
}

static void free_capsule(PyObject *capsule) {
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, STREAM_CAPSULE);
    if (stream->release)
        stream->release(stream);
    free(stream);
}

PyObject *export_stream(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *source;
    int is_owned;
    if (!PyArg_ParseTuple(arguments, "Op", &source, &is_owned))
        return NULL;
    struct ArrowArrayStream *stream = malloc(sizeof *stream);
    exported *self = malloc(sizeof *self);
    PyObject *capsule = stream && self ? PyCapsule_New(stream, STREAM_CAPSULE, free_capsule) : NULL;
    if (!capsule) {
        free(stream);
        free(self);
        return PyErr_NoMemory();
    }
    *self = (exported){Py_NewRef(source), .is_owned = is_owned};
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, self};
    return capsule; // NOLINT(clang-analyzer-unix.Malloc): the capsule owns both
}
