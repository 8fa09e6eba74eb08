// A graph as a whole, the shapes of its results, and the ops that there are.

#include "shell.h"

// The release of TensorFlow whose C API this is.
const char *TF_Version(void) {
  return "2.19.1";
}

TF_Graph *TF_NewGraph(void) {
  floe_dataflow *graph = NULL;
  report(NULL, floe_dataflow_create(&graph));
  return (TF_Graph *)graph;
}

void TF_DeleteGraph(TF_Graph *graph) {
  floe_dataflow_release(graph_of(graph));
}

TF_Operation *TF_GraphOperationByName(TF_Graph *graph, const char *name) {
  return (TF_Operation *)floe_dataflow_find(graph_of(graph), name);
}

TF_Operation *TF_GraphNextOperation(TF_Graph *graph, size_t *position) {
  return (TF_Operation *)floe_dataflow_next(graph_of(graph), position);
}

void TF_GraphToGraphDef(TF_Graph *graph, TF_Buffer *graph_def, TF_Status *status) {
  floe_bytes message;
  fill_buffer(graph_def, floe_dataflow_encode(graph_of(graph), &message), &message, status);
}

void TF_GraphGetOpDef(TF_Graph *graph, const char *op_type, TF_Buffer *op_def, TF_Status *status) {
  floe_bytes message;
  fill_buffer(op_def, floe_dataflow_encode_op_def(graph_of(graph), op_type, &message), &message,
              status);
}

void TF_GraphVersions(TF_Graph *graph, TF_Buffer *version_def, TF_Status *status) {
  floe_bytes message;
  fill_buffer(version_def, floe_dataflow_encode_versions(graph_of(graph), &message), &message,
              status);
}

const char *TF_GraphDebugString(TF_Graph *graph, size_t *length) {
  floe_bytes text = {0};
  report(NULL, floe_dataflow_print(graph_of(graph), &text));
  *length = text.size;
  return text.data;
}

void TF_GraphSetTensorShape(TF_Graph *graph, TF_Output output, const int64_t *dims, int num_dims,
                            TF_Status *status) {
  report(status,
         floe_dataflow_narrow_shape(port_of(output), (struct floe_attr_dims){num_dims, dims}));
}

int TF_GraphGetTensorNumDims(TF_Graph *graph, TF_Output output, TF_Status *status) {
  struct floe_attr_dims shape;
  return report(status, floe_dataflow_shape(port_of(output), &shape)) ? shape.rank : -1;
}

void TF_GraphGetTensorShape(TF_Graph *graph, TF_Output output, int64_t *dims, int num_dims,
                            TF_Status *status) {
  struct floe_attr_dims shape;
  if (!report(status, floe_dataflow_shape(port_of(output), &shape))) {
    return;
  }
  if (shape.rank != num_dims) {
    fail(status, TF_INVALID_ARGUMENT, "the shape has rank %d, not %d", shape.rank, num_dims);
    return;
  }
  for (int axis = 0; axis < num_dims; axis++) {
    dims[axis] = shape.dims[axis];
  }
}

// An op without a shape rule never is an error here.
void TF_SetRequireShapeInferenceFns(TF_Graph *graph, bool require) {
}

TF_Buffer *TF_GetHandleShapeAndType(TF_Graph *graph, TF_Output output) {
  floe_bytes message;
  TF_Buffer *buffer =
      new_buffer(floe_dataflow_handle_data(port_of(output), &message), &message, NULL);
  if (buffer && !buffer->length) {
    TF_DeleteBuffer(buffer);
    return NULL;
  }
  return buffer;
}

void TF_SetHandleShapeAndType(TF_Graph *graph, TF_Output output, const void *proto, size_t length,
                              TF_Status *status) {
  report_parse(status, floe_dataflow_set_handle_data(port_of(output), (floe_bytes){proto, length}));
}

unsigned char TF_TryEvaluateConstant(TF_Graph *graph, TF_Output output, TF_Tensor **result,
                                     TF_Status *status) {
  floe_tensor *value;
  bool is_constant = report(status, floe_dataflow_constant(port_of(output), &value)) && value;
  *result = is_constant ? adopt_tensor(value, true, status) : NULL;
  return *result != NULL;
}

TF_Buffer *TF_GetAllOpList(void) {
  floe_bytes message;
  return new_buffer(floe_ops_encode(&message), &message, NULL);
}

TF_Buffer *TF_GetAllRegisteredKernels(TF_Status *status) {
  return TF_GetRegisteredKernelsForOp(NULL, status);
}

TF_Buffer *TF_GetRegisteredKernelsForOp(const char *op_type, TF_Status *status) {
  floe_bytes message;
  return new_buffer(floe_kernels_encode(op_type, &message), &message, status);
}
