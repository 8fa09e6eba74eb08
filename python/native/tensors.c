#include "tensors.h"

#include <string.h>

// As many as NumPy allows.
#define MOST_DIMENSIONS 64

// Owns a tensor for as long as an array uses its elements.
typedef struct {
  PyObject base;
  floe_tensor *tensor;
  void *data;
} storage;

static PyObject *storage_type;

static int get_buffer(PyObject *object, Py_buffer *view, int flags) {
  storage *self = (storage *)object;
  Py_ssize_t size =
      floe_tensor_count(self->tensor) * floe_dtype_size(floe_tensor_dtype(self->tensor));
  return PyBuffer_FillInfo(view, object, self->data, size, false, flags);
}

static void destroy_storage(PyObject *object) {
  floe_tensor_release(((storage *)object)->tensor);
  PyObject_Free(object);
  Py_DECREF(storage_type);
}

bool prepare_tensors(void) {
  PyType_Slot slots[] = {{Py_bf_getbuffer, get_buffer}, {Py_tp_dealloc, destroy_storage}, {0}};
  storage_type = PyType_FromSpec(
      &(PyType_Spec){"floe._native.Storage", sizeof(storage), 0,
                     Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots});
  return storage_type != NULL;
}

void release_tensors(tensor_list *list) {
  for (size_t i = 0; i < list->count; i++) {
    floe_tensor_release(list->items[i]);
    PyBuffer_Release(&list->buffers[i]);
  }
  PyMem_Free(list->buffers);
}

bool reserve_tensors(tensor_list *list, size_t count) {
  list->buffers = PyMem_Calloc(count, sizeof *list->buffers + sizeof *list->items);
  if (!list->buffers) {
    PyErr_NoMemory();
    return false;
  }
  list->items = (floe_tensor **)(list->buffers + count);
  list->count = count;
  return true;
}

static bool borrow_string(PyObject *string, const char *key, floe_bytes *bytes) {
  Py_ssize_t size = 0;
  char *data = NULL;
  if (PyBytes_Check(string)) {
    PyBytes_AsStringAndSize(string, &data, &size);
  } else if (PyUnicode_Check(string)) {
    data = (char *)PyUnicode_AsUTF8AndSize(string, &size);
  }
  if (!data) {
    PyErr_Clear();
    raise_error(FLOE_INVALID, PyUnicode_FromFormat("input '%s' holds %.60R, which is neither bytes "
                                                   "nor a str that UTF-8 can encode",
                                                   key, string));
  }
  *bytes = (floe_bytes){data, (size_t)size};
  return data != NULL;
}

static bool copy_strings(PyObject *list, const char *key, int rank, const int64_t *dims,
                         floe_tensor **tensor) {
  Py_ssize_t count = PyList_Size(list);
  floe_bytes *strings = count < 0 ? NULL : PyMem_Calloc((size_t)count, sizeof *strings);
  bool is_good = strings || PyErr_NoMemory();
  for (Py_ssize_t i = 0; is_good && i < count; i++) {
    is_good = borrow_string(PyList_GetItem(list, i), key, &strings[i]);
  }
  is_good = is_good && succeeded(floe_tensor_create(FLOE_STRING, rank, dims, strings, tensor));
  PyMem_Free(strings);
  return is_good;
}

static bool borrow_tensor(PyObject *parts, const char *key, Py_buffer *buffer,
                          floe_tensor **tensor) {
  int dtype;
  PyObject *shape;
  PyObject *elements;
  if (!PyArg_ParseTuple(parts, "iO!O", &dtype, &PyTuple_Type, &shape, &elements)) {
    return false;
  }
  int64_t dims[MOST_DIMENSIONS];
  int rank = (int)Py_MIN(PyTuple_Size(shape), MOST_DIMENSIONS);
  for (int axis = 0; axis < rank; axis++) {
    dims[axis] = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
  }
  if (dtype == FLOE_STRING) {
    return copy_strings(elements, key, rank, dims, tensor);
  }
  // NumPy's true may be any byte but 0, and a copy turns it into 1.
  return PyObject_GetBuffer(elements, buffer, PyBUF_SIMPLE) == 0 &&
         succeeded((dtype == FLOE_BOOL ? floe_tensor_create
                                       : floe_tensor_wrap)(dtype, rank, dims, buffer->buf, tensor));
}

bool borrow_tensors(tensor_list *list, PyObject *tensors, floe_tensor_specs specs) {
  bool is_good = reserve_tensors(list, specs.count);
  for (size_t i = 0; is_good && i < specs.count; i++) {
    PyObject *parts = PyList_GetItem(tensors, (Py_ssize_t)i);
    is_good = parts && (parts == Py_None || borrow_tensor(parts, specs.items[i].key,
                                                          &list->buffers[i], &list->items[i]));
  }
  return is_good;
}

floe_status separate_tensors(tensor_list *list) {
  floe_status status = FLOE_OK;
  for (size_t i = 0; !status && i < list->count; i++) {
    if (floe_tensor_dtype(list->items[i]) != FLOE_STRING) {
      status = floe_tensor_make_writable(&list->items[i], &list->buffers[i].buf);
    }
  }
  return status;
}

void fill_list(PyObject **list, size_t index, PyObject *item) {
  if (!item || PyList_SetItem(*list, (Py_ssize_t)index, item) != 0) {
    Py_CLEAR(*list);
  }
}

static PyObject *export_shape(int rank, const int64_t *dims) {
  PyObject *shape = rank < 0 ? Py_NewRef(Py_None) : PyList_New(rank);
  for (int axis = 0; shape && axis < rank; axis++) {
    fill_list(&shape, (size_t)axis,
              dims[axis] < 0 ? Py_NewRef(Py_None) : PyLong_FromLongLong(dims[axis]));
  }
  return shape;
}

static PyObject *export_strings(const floe_tensor *tensor) {
  const floe_bytes *strings = floe_tensor_data(tensor);
  PyObject *list = PyList_New(floe_tensor_count(tensor));
  for (size_t i = 0; list && i < (size_t)floe_tensor_count(tensor); i++) {
    fill_list(&list, i, PyBytes_FromStringAndSize(strings[i].data, (Py_ssize_t)strings[i].size));
  }
  return list;
}

static PyObject *export_numbers(floe_tensor **tensor, void *data) {
  storage *owner = PyObject_New(storage, (PyTypeObject *)storage_type);
  if (owner) {
    owner->tensor = *tensor;
    owner->data = data;
    *tensor = NULL;
  }
  return (PyObject *)owner;
}

PyObject *export_tensors(tensor_list *list) {
  PyObject *tensors = PyList_New((Py_ssize_t)list->count);
  for (size_t i = 0; tensors && i < list->count; i++) {
    const floe_tensor *tensor = list->items[i];
    int dtype = floe_tensor_dtype(tensor);
    PyObject *shape = export_shape(floe_tensor_rank(tensor), floe_tensor_dims(tensor));
    PyObject *elements = dtype == FLOE_STRING
                             ? export_strings(tensor)
                             : export_numbers(&list->items[i], list->buffers[i].buf);
    fill_list(&tensors, i, Py_BuildValue("iNN", dtype, shape, elements));
  }
  return tensors;
}

PyObject *export_text(const char *text) {
  return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape");
}

PyObject *export_specs(floe_tensor_specs specs) {
  PyObject *list = PyList_New((Py_ssize_t)specs.count);
  for (size_t i = 0; list && i < specs.count; i++) {
    const floe_tensor_spec *spec = &specs.items[i];
    fill_list(&list, i,
              Py_BuildValue("NNiNN", export_text(spec->key), export_text(spec->name),
                            (int)spec->dtype, export_shape(spec->rank, spec->dims),
                            PyBool_FromLong(spec->has_default)));
  }
  return list;
}
