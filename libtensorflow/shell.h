// What the files of libtensorflow share. The library is a shell: it turns TensorFlow's C API into
// calls of floe's public one, and holds no logic of graphs or ops itself.
//
// A TF_Graph is a floe_dataflow and a TF_Operation is a floe_dataflow_op, under other names.

#pragma once

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "floe/floe.h"
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/c_api_experimental.h"

#define CPU_DEVICE "/job:localhost/replica:0/task:0/device:CPU:0"

// Statuses. Each of these accepts NULL for `status`.

void succeed(TF_Status *status);
__attribute__((format(printf, 3, 4))) void fail(TF_Status *status, TF_Code code, const char *format,
                                                ...);

// Takes over `result`, and tells whether it was a success.
bool report(TF_Status *status, floe_status result);

// The same for work on a message from the caller, where a malformed one is an invalid argument.
bool report_parse(TF_Status *status, floe_status result);

// Tells whether `memory` is there, and fails if not.
static inline bool check_memory(TF_Status *status, const void *memory) {
  if (!memory) {
    fail(status, TF_RESOURCE_EXHAUSTED, "out of memory");
  }
  return memory != NULL;
}

// Buffers

// Empty for NULL.
floe_bytes buffer_bytes(const TF_Buffer *buffer);

// Hands `message` over to an empty buffer, if `result`, the status of making it, is a success.
void fill_buffer(TF_Buffer *buffer, floe_status result, const floe_bytes *message,
                 TF_Status *status);

// The same for a copy of `message`. Tells whether it succeeded.
bool copy_to_buffer(TF_Buffer *buffer, floe_bytes message, TF_Status *status);

// As fill_buffer, with a new buffer; or NULL.
TF_Buffer *new_buffer(floe_status result, const floe_bytes *message, TF_Status *status);

// A count that a caller gave, which may be negative.
static inline size_t count_of(int count) {
  return count > 0 ? (size_t)count : 0;
}

// Zeroed, and NULL only if memory is short.
static inline void *new_array(size_t count, size_t size) {
  return calloc(count ? count : 1, size);
}

// Tensors

// The elements of a tensor, which several tensors and handles may share.
typedef struct tensor_memory {
  atomic_int references;
  void *data;
  size_t size;
  void (*deallocator)(void *data, size_t size, void *argument); // May be NULL.
  void *argument;
  bool is_callers; // The caller allocated it.
} tensor_memory;

struct TF_Tensor {
  TF_DataType dtype;
  int rank;
  int64_t *dims;
  tensor_memory *memory;
};

tensor_memory *retain_memory(tensor_memory *memory);

// Accepts NULL.
void release_memory(tensor_memory *memory);

// A floe tensor that may point into the memory of `tensor`; or NULL, with the status set.
floe_tensor *lend_tensor(const TF_Tensor *tensor, TF_Status *status);

// A tensor over `memory`, which it retains, with the type and the shape of `like`.
TF_Tensor *tensor_over(tensor_memory *memory, const floe_tensor *like);

// Takes over `tensor`, even on failure. With `is_private`, the result's elements belong to nothing
// else, so that the caller may write to them.
TF_Tensor *adopt_tensor(floe_tensor *tensor, bool is_private, TF_Status *status);

// Graphs

_Static_assert(sizeof(TF_Output) == sizeof(floe_dataflow_port) &&
                   offsetof(TF_Output, index) == offsetof(floe_dataflow_port, index) &&
                   sizeof(TF_Input) == sizeof(TF_Output),
               "arrays of ports are passed on as they are");

static inline floe_dataflow *graph_of(const TF_Graph *graph) {
  return (floe_dataflow *)graph;
}

static inline floe_dataflow_op *op_of(const TF_Operation *operation) {
  return (floe_dataflow_op *)operation;
}

static inline floe_dataflow_port port_of(TF_Output output) {
  return (floe_dataflow_port){op_of(output.oper), output.index};
}

static inline floe_dataflow_port input_port_of(TF_Input input) {
  return (floe_dataflow_port){op_of(input.oper), input.index};
}

static inline TF_Output output_of(floe_dataflow_port port) {
  return (TF_Output){(TF_Operation *)port.op, port.index};
}

static inline floe_dataflow_ports ports_of(const TF_Output *outputs, int count) {
  return (floe_dataflow_ports){(const floe_dataflow_port *)outputs, count_of(count)};
}

static inline floe_dataflow_ops ops_of(const TF_Operation *const *operations, int count) {
  return (floe_dataflow_ops){(floe_dataflow_op *const *)operations, count_of(count)};
}

// An eager op is described as an op of a graph is, with NULL for the graph and the name.
struct TF_OperationDescription {
  floe_draft *draft;
  TF_Graph *graph;
  char *name;
  char *device;
  floe_attr_value *locations; // The items of `_class`, whose text is allocated too.
  size_t location_count;
  bool lacks_memory;
};

// Items for a list attribute, which set_list frees. NULL, which is noted, if memory is short.
floe_attr_value *new_list(TF_OperationDescription *description, int count);
void set_list(TF_OperationDescription *description, const char *name, floe_attr_value *items,
              int count);

// FLOE_ATTR_NONE counts as an integer, as an empty list does for TensorFlow.
TF_AttrType attr_type_of(floe_attr_kind kind);

struct TF_Function {
  floe_bytes message; // A FunctionDef, which it owns.
  char *name;
};

// Sessions

struct TF_SessionOptions {
  floe_tensorflow_config config;
  bool is_remote;
};

// A runtime for this many threads. All who take the default share one, which lasts as long as the
// process. For any other number it is NULL, so that each makes its own.
FLOE_MUST_USE floe_status shared_runtime(int threads, floe_runtime **runtime);

static inline void clear_outputs(TF_Tensor **outputs, int count) {
  for (int i = 0; i < count; i++) {
    outputs[i] = NULL;
  }
}

TF_DeviceList *list_devices(TF_Status *status);

// Eager mode

struct TFE_Context {
  floe_eager *eager;
  _Atomic(TFE_ContextDevicePlacementPolicy) policy;
};

struct TFE_TensorHandle {
  atomic_int references;
  floe_tensor *tensor;
  tensor_memory *memory; // What `tensor` may point into, or NULL.
};

// Takes over `tensor`, even on failure.
TFE_TensorHandle *new_handle(floe_tensor *tensor, tensor_memory *memory, TF_Status *status);
