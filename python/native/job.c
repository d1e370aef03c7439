/* The type Job, and the module. _native.pyi describes the methods. */
#include <pthread.h>
#include <unistd.h>

#include "native.h"

enum { MOST_NOTICES = 64 }; /* more than the library gives */

typedef struct {
    PyObject base;
    tn_job *job;
    pid_t process; /* that has its threads */
    struct ArrowArrayStream result;
    bool is_copy;

    pthread_mutex_t lock; /* guards the rest, which the job's threads set */
    tn_job_progress progress;
    char *notices[MOST_NOTICES];
    size_t notice_count;
} job_object;

#define WITHOUT_GIL(statement)                                                                     \
    do {                                                                                           \
        PyThreadState *saved = PyEval_SaveThread();                                                \
        statement;                                                                                 \
        PyEval_RestoreThread(saved);                                                               \
    } while (0)

static void keep_progress(tn_job *job, const tn_job_progress *progress, void *argument) {
    (void)job;
    job_object *self = argument;
    pthread_mutex_lock(&self->lock);
    self->progress = *progress;
    pthread_mutex_unlock(&self->lock);
}

static void keep_notice(const char *message, void *argument) {
    job_object *self = argument;
    pthread_mutex_lock(&self->lock);
    if (self->notice_count < MOST_NOTICES && (self->notices[self->notice_count] = strdup(message)))
        self->notice_count++;
    pthread_mutex_unlock(&self->lock);
}

static PyObject *job_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    (void)keywords;
    PyObject *dict;
    tn_settings settings = {.progress = keep_progress, .notice = keep_notice};
    if (!PyArg_ParseTuple(arguments, "O!", &PyDict_Type, &dict) ||
        !fill_struct(settings_fields, dict, NULL, &settings))
        return NULL;
    job_object *self = (job_object *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    pthread_mutex_init(&self->lock, NULL);
    self->process = getpid();
    settings.argument = self;
    if ((self->job = tn_job_new(&settings)))
        return &self->base;
    Py_DECREF(&self->base);
    return PyErr_NoMemory();
}

static void free_job(job_object *self) {
    if (self->result.release)
        self->result.release(&self->result);
    tn_job_free(self->job);
}

/* After a fork the child leaks the job, whose threads, locks and files are the parent's. */
static void job_dealloc(job_object *self) {
    if (self->process != getpid())
        return;
    PyTypeObject *type = Py_TYPE(&self->base);
    PyObject *kind, *pending, *traceback; /* an input's release may run Python code */
    PyErr_Fetch(&kind, &pending, &traceback);
    WITHOUT_GIL(free_job(self));
    PyErr_Restore(kind, pending, traceback);
    while (self->notice_count)
        free(self->notices[--self->notice_count]);
    pthread_mutex_destroy(&self->lock);
    PyObject_Free(self);
    Py_DECREF((PyObject *)type);
}

static PyObject *add_input(job_object *self, PyObject *arguments) {
    tn_arrow_input input = {0};
    PyObject *capsule;
    int is_in_memory;
    if (!PyArg_ParseTuple(arguments, "sOp", &input.path, &capsule, &is_in_memory) ||
        !(input.stream = PyCapsule_GetPointer(capsule, STREAM_CAPSULE)))
        return NULL;
    input.is_in_memory = is_in_memory;
    WITHOUT_GIL(tn_job_add_arrow_input(self->job, &input));
    Py_RETURN_NONE;
}

typedef struct {
    tn_extra_options extra;
    tn_join_options join;
    tn_diff_options diff;
    tn_query_options query;
    bool gives_durations;
} all_options;

static tn_status perform(job_object *self, const char *call, bool streams, const all_options *o) {
    tn_job_set_extra_options(self->job, &o->extra);
    if (streams)
        tn_job_set_arrow_output(self->job, &self->result);
    if (o->gives_durations)
        tn_job_give_durations(self->job);
    return !strcmp(call, "join")    ? tn_job_join(self->job, &o->join)
           : !strcmp(call, "diff")  ? tn_job_diff(self->job, &o->diff)
           : !strcmp(call, "query") ? tn_job_query(self->job, &o->query)
                                    : tn_job_check_query(self->job, &o->query, &self->is_copy);
}

static PyObject *run(job_object *self, PyObject *arguments) {
    const char *call;
    PyObject *dict, *held;
    int streams;
    if (!PyArg_ParseTuple(arguments, "sO!p", &call, &PyDict_Type, &dict, &streams) ||
        !(held = PyList_New(0)))
        return NULL;
    all_options o = {.gives_durations = PyDict_GetItemString(dict, "durations") == Py_True};
    const bool is_filled = fill_struct(extra_fields, dict, held, &o.extra) &&
                           fill_struct(join_fields, dict, held, &o.join) &&
                           fill_struct(diff_fields, dict, held, &o.diff) &&
                           fill_struct(query_fields, dict, held, &o.query);
    tn_status status = TN_OK;
    if (is_filled)
        WITHOUT_GIL(status = perform(self, call, streams, &o));
    Py_DECREF(held);
    return is_filled ? PyLong_FromLong(status) : NULL;
}

static PyObject *await_batch(job_object *self, PyObject *arguments) {
    double seconds;
    bool is_ready;
    if (!PyArg_ParseTuple(arguments, "d", &seconds))
        return NULL;
    WITHOUT_GIL(is_ready = !self->result.release || tn_job_await_batch(self->job, seconds));
    return PyBool_FromLong(is_ready);
}

static PyObject *get_schema(job_object *self, PyObject *address) {
    struct ArrowSchema unwanted = {0}, *out = PyLong_AsVoidPtr(address);
    bool has_schema;
    if (PyErr_Occurred())
        return NULL;
    WITHOUT_GIL(has_schema = self->result.release &&
                             !self->result.get_schema(&self->result, out ? out : &unwanted));
    if (has_schema && unwanted.release)
        unwanted.release(&unwanted);
    return PyBool_FromLong(has_schema);
}

static PyObject *get_next(job_object *self, PyObject *address) {
    struct ArrowArray *out = PyLong_AsVoidPtr(address);
    bool has_batch;
    if (PyErr_Occurred())
        return NULL;
    WITHOUT_GIL(has_batch = self->result.release && !self->result.get_next(&self->result, out) &&
                            out->release);
    return PyBool_FromLong(has_batch);
}

static PyObject *cancel(job_object *self, PyObject *none) {
    (void)none;
    tn_job_cancel(self->job);
    Py_RETURN_NONE;
}

static PyObject *finish(job_object *self, PyObject *none) {
    (void)none;
    tn_status status;
    WITHOUT_GIL(status = tn_job_finish(self->job));
    return PyLong_FromLong(status);
}

static PyObject *progress(job_object *self, PyObject *none) {
    (void)none;
    pthread_mutex_lock(&self->lock);
    const tn_job_progress now = self->progress;
    pthread_mutex_unlock(&self->lock);
    return Py_BuildValue("LLLL", (long long)now.bytes_read, (long long)now.bytes_in_all,
                         (long long)now.records_out, (long long)now.spilled_bytes);
}

static PyObject *notice(job_object *self, PyObject *arguments) {
    Py_ssize_t index;
    if (!PyArg_ParseTuple(arguments, "n", &index))
        return NULL;
    pthread_mutex_lock(&self->lock);
    const char *message = (size_t)index < self->notice_count ? self->notices[index] : NULL;
    pthread_mutex_unlock(&self->lock);
    return Py_BuildValue("y", message);
}

static PyObject *error(job_object *self, PyObject *none) {
    (void)none;
    const tn_error_place *place = tn_job_error_place(self->job);
    return Py_BuildValue("yyLyL", tn_job_error(self->job), place->file, (long long)place->line,
                         place->column, (long long)place->character);
}

static PyObject *reports(job_object *self, PyObject *none) {
    (void)none;
    return Py_BuildValue("yyyN", tn_job_stats(self->job), tn_job_audit(self->job),
                         tn_job_plan(self->job), PyBool_FromLong(self->is_copy));
}

#define METHOD(name, function, flags)                                                              \
    { name, (PyCFunction)(function), flags, NULL }

static PyMethodDef job_methods[] = {
    METHOD("add_input", add_input, METH_VARARGS),
    METHOD("run", run, METH_VARARGS),
    METHOD("await_batch", await_batch, METH_VARARGS),
    METHOD("get_schema", get_schema, METH_O),
    METHOD("get_next", get_next, METH_O),
    METHOD("cancel", cancel, METH_NOARGS),
    METHOD("finish", finish, METH_NOARGS),
    METHOD("progress", progress, METH_NOARGS),
    METHOD("notice", notice, METH_VARARGS),
    METHOD("error", error, METH_NOARGS),
    METHOD("reports", reports, METH_NOARGS),
    {0},
};

static PyType_Slot job_slots[] = {
    {Py_tp_new, job_new}, {Py_tp_dealloc, job_dealloc}, {Py_tp_methods, job_methods}, {0}};

static PyType_Spec job_spec = {"tenon._native.Job", sizeof(job_object), 0, Py_TPFLAGS_DEFAULT,
                               job_slots};

static PyMethodDef functions[] = {METHOD("export_stream", export_stream, METH_VARARGS), {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tenon._native", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    PyObject *module = PyModule_Create(&definition);
    PyObject *type = module ? PyType_FromSpec(&job_spec) : NULL;
    if (!type || PyModule_AddObjectRef(module, "Job", type) ||
        PyModule_AddStringConstant(module, "version", tn_version()))
        Py_CLEAR(module);
    Py_XDECREF(type);
    return module;
}
