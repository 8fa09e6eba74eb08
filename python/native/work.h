// Calling the library without the GIL, in a way that a signal can stop and that a fork cannot tear.
//
//   work call;
//   begin_work(&call);
//   floe_status status = floe_model_run(...);
//   return end_work(&call, status) ? result : NULL;

#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "floe/floe.h"

typedef struct work {
  PyThreadState *thread;
  struct work *outer;  // What a signal handler interrupted to start this.
  int64_t now;         // In milliseconds, at the last look at the clock.
  int64_t next_check;  // When to look for signals.
  unsigned polls;      // Since the clock last moved.
  bool is_interrupted; // A signal handler raised an exception, which is pending.
} work;

// Adds floe.Error to the module, and readies all of the below.
bool prepare_work(PyObject *module);

// For the options of every call. It stops only the work of the thread that got a signal.
floe_cancel *work_cancel(void);

void begin_work(work *call);

// Takes over `status`. False means that an exception is set, even if the call itself succeeded.
bool end_work(work *call, floe_status status);

// The keywords for the options that the library's errors advise.
extern const floe_option_name keywords[];

// As end_work, for a call that was made with the GIL.
bool succeeded(floe_status status);

// Raises floe.Error with `message`, which it takes over and which may be NULL after an exception.
void raise_error(floe_code code, PyObject *message);
