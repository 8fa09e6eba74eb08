// The library calls `should_stop` between ops, where it holds no lock. That is where the main
// thread runs Python's signal handlers, and where every thread waits while another forks: a child
// would never see a lock released that it inherited.

#include "work.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// Taking the GIL may mean waiting 5 ms for it.
#define MILLISECONDS_BETWEEN_CHECKS 100
// After this many polls within one tick of the clock, the ops are so small that looking at it would
// slow them. Then only every so many polls do.
#define EAGER_POLLS 32
#define POLLS_PER_LOOK 16

#define OPEN_GATE PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP

static PyObject *error_class;
static floe_cancel *cancel;
// Threads at work hold it for reading, never together with the GIL. A fork holds it for writing.
static pthread_rwlock_t gate = OPEN_GATE;
static atomic_int waiting_forks;
static _Thread_local work *current;

static const char *const code_names[] = {
    [FLOE_INVALID] = "invalid",         [FLOE_NOT_FOUND] = "not_found",
    [FLOE_EXISTS] = "exists",           [FLOE_DAMAGED] = "damaged",
    [FLOE_UNSUPPORTED] = "unsupported", [FLOE_LIMIT] = "limit",
    [FLOE_NO_MEMORY] = "no_memory",     [FLOE_IO] = "io",
    [FLOE_CANCELLED] = "cancelled",     [FLOE_TIMED_OUT] = "timed_out",
    [FLOE_NOT_READY] = "not_ready",     [FLOE_OUT_OF_RANGE] = "out_of_range",
};

static void close_gate(void) {
  waiting_forks++;
  pthread_rwlock_wrlock(&gate);
  waiting_forks--;
}

static void open_gate(void) {
  pthread_rwlock_unlock(&gate);
}

static void renew_gate(void) {
  gate = (pthread_rwlock_t)OPEN_GATE;
  waiting_forks = 0;
}

static void leave_python(work *call) {
  call->thread = PyEval_SaveThread();
  pthread_rwlock_rdlock(&gate);
}

static void enter_python(work *call) {
  pthread_rwlock_unlock(&gate);
  PyEval_RestoreThread(call->thread);
}

static bool is_time_to_check(work *call) {
  if (++call->polls > EAGER_POLLS && call->polls % POLLS_PER_LOOK) {
    return false;
  }
  struct timespec clock;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &clock);
  int64_t now = clock.tv_sec * INT64_C(1000) + clock.tv_nsec / 1000000;
  if (now == call->now) {
    return false;
  }
  bool is_due = call->next_check && now >= call->next_check;
  if (is_due || !call->next_check) {
    call->next_check = now + MILLISECONDS_BETWEEN_CHECKS;
  }
  call->now = now;
  call->polls = 0;
  return is_due;
}

static bool is_main_thread(void) {
  return syscall(SYS_gettid) == getpid();
}

static bool should_stop(void *argument) {
  (void)argument;
  work *call = current;
  if (!call) {
    return false; // One of the library's own threads.
  }
  if (atomic_load_explicit(&waiting_forks, memory_order_relaxed)) {
    pthread_rwlock_unlock(&gate);
    pthread_rwlock_rdlock(&gate);
  }
  if (!call->is_interrupted && is_time_to_check(call) && is_main_thread()) {
    enter_python(call);
    call->is_interrupted = PyErr_CheckSignals() != 0;
    leave_python(call);
  }
  return call->is_interrupted;
}

bool prepare_work(PyObject *module) {
  error_class = PyErr_NewExceptionWithDoc(
      "floe.Error",
      "A failure of floe. `code` is its kind: 'invalid', 'not_found', 'exists', 'damaged',\n"
      "'unsupported', 'limit', 'no_memory', 'io' or 'timed_out'.",
      NULL, NULL);
  if (!error_class || PyModule_AddObjectRef(module, "Error", error_class) != 0 ||
      !succeeded(floe_cancel_create(&cancel))) {
    return false;
  }
  floe_cancel_set_callback(cancel, should_stop, NULL);
  if (pthread_atfork(close_gate, open_gate, renew_gate) != 0) {
    PyErr_NoMemory();
    return false;
  }
  return true;
}

floe_cancel *work_cancel(void) {
  return cancel;
}

void begin_work(work *call) {
  *call = (work){.outer = current};
  current = call;
  leave_python(call);
}

bool end_work(work *call, floe_status status) {
  current = call->outer;
  enter_python(call);
  if (call->is_interrupted) {
    floe_status_free(status);
    return false;
  }
  return succeeded(status);
}

const floe_option_name keywords[] = {
    {"assets", "assets="},
    {"batch_size", "batch_size="},
    {"checkpoint", "checkpoint="},
    {"columns", "columns="},
    {"decimal", "decimal="},
    {"encoding", "encoding="},
    {"exact", "exact=True"},
    {"feeds", "feed="},
    {"force", "force=True"},
    {"format", "format="},
    {"graph_only", "graph_only=True"},
    {"initializers", "initializers="},
    {"inputs", "inputs="},
    {"keep", "keep="},
    {"outputs", "outputs="},
    {"precision", "precision=\"int8\""},
    {"signature", "signature="},
    {"skip_bad_rows", "skip_bad_rows=True"},
    {"tags", "tags="},
    {"values", "set="},
    {0},
};

bool succeeded(floe_status status) {
  if (!status) {
    return true;
  }
  char *reworded = floe_status_reword(status, keywords);
  const char *message = reworded ? reworded : floe_status_message(status);
  raise_error(floe_status_code(status),
              PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "backslashreplace"));
  free(reworded);
  floe_status_free(status);
  return false;
}

void raise_error(floe_code code, PyObject *message) {
  PyObject *error = message ? PyObject_CallFunctionObjArgs(error_class, message, NULL) : NULL;
  PyObject *name = error ? PyUnicode_FromString(code_names[code]) : NULL;
  if (name && PyObject_SetAttrString(error, "code", name) == 0) {
    PyErr_SetObject(error_class, error);
  }
  Py_XDECREF(name);
  Py_XDECREF(error);
  Py_XDECREF(message);
}
