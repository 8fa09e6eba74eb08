#include "capsules.h"

#include <string.h>

static void destroy_capsule(PyObject *capsule) {
  const capsule_kind *kind = PyCapsule_GetContext(capsule);
  kind->release(PyCapsule_GetPointer(capsule, kind->name));
}

PyObject *export_capsule(const capsule_kind *kind, bool is_made, void *object) {
  PyObject *capsule = is_made ? PyCapsule_New(object, kind->name, destroy_capsule) : NULL;
  if (!capsule) {
    kind->release(object);
    return NULL;
  }
  PyCapsule_SetContext(capsule, (void *)kind);
  return capsule;
}

bool read_capsule(const capsule_kind *kind, PyObject *capsule, void *object) {
  void *found = PyCapsule_GetPointer(capsule, kind->name);
  memcpy(object, &found, sizeof found);
  return found != NULL;
}
