// floe._native: the library, as the package in python/floe needs it. It knows nothing of NumPy.

#include "functions.h"
#include "tensors.h"

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "floe._native", .m_size = -1};

static bool add_float(PyObject *module, const char *name, double value) {
  PyObject *number = PyFloat_FromDouble(value);
  bool is_added = PyModule_AddObjectRef(module, name, number) == 0;
  Py_XDECREF(number);
  return is_added;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
  PyObject *module = PyModule_Create(&definition);
  if (!module || !prepare_work(module) || !prepare_tensors() ||
      PyModule_AddFunctions(module, session_functions) != 0 ||
      PyModule_AddFunctions(module, model_functions) != 0 ||
      PyModule_AddFunctions(module, file_functions) != 0 ||
      PyModule_AddFunctions(module, row_functions) != 0 ||
      PyModule_AddStringConstant(module, "VERSION", floe_version()) != 0 ||
      !add_float(module, "DEFAULT_TOLERANCE", FLOE_DEFAULT_TOLERANCE)) {
    Py_CLEAR(module);
  }
  return module;
}
