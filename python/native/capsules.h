// Objects of the library as Python holds them: each in a capsule, which releases it in the end.

#pragma once

#include "work.h"

typedef struct capsule_kind {
  const char *name;
  void (*release)(void *object); // Accepts NULL.
} capsule_kind;

// Takes over `object`, even on failure. If `is_made` is false, an exception is set already, and the
// object, which may be NULL, is only released.
PyObject *export_capsule(const capsule_kind *kind, bool is_made, void *object);

// Borrows the object, into a pointer to its type. False means that an exception is set.
bool read_capsule(const capsule_kind *kind, PyObject *capsule, void *object);
