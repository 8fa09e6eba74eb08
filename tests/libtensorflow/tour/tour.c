#include "tour.h"

#include <stdlib.h>

TF_Status *status;

void show_code(const char *what) {
  printf("%s: code %d\n", what, (int)TF_GetCode(status));
  TF_SetStatus(status, TF_OK, "");
}

void check_status(const char *file, int line) {
  if (TF_GetCode(status) != TF_OK) {
    fprintf(stderr, "%s:%d: %s\n", file, line, TF_Message(status));
    exit(1);
  }
}

static void show_element(const TF_Tensor *tensor, int64_t index) {
  const void *data = TF_TensorData(tensor);
  if (TF_TensorType(tensor) == TF_STRING) {
    const TF_TString *text = (const TF_TString *)data + index;
    printf(" '%.*s'", (int)TF_StringGetSize(text), TF_StringGetDataPointer(text));
  } else if (TF_TensorType(tensor) == TF_FLOAT) {
    printf(" %.3f", ((const float *)data)[index]);
  } else if (TF_TensorType(tensor) == TF_INT32) {
    printf(" %d", ((const int32_t *)data)[index]);
  } else if (TF_TensorType(tensor) == TF_INT64) {
    printf(" %" PRId64, ((const int64_t *)data)[index]);
  }
}

void show_tensor(const char *what, TF_Tensor *tensor) {
  if (!tensor) {
    show_code(what);
    return;
  }
  printf("%s: type %d [", what, (int)TF_TensorType(tensor));
  for (int axis = 0; axis < TF_NumDims(tensor); axis++) {
    printf("%s%" PRId64, axis ? "," : "", TF_Dim(tensor, axis));
  }
  printf("]");
  for (int64_t i = 0; i < TF_TensorElementCount(tensor) && i < 8; i++) {
    show_element(tensor, i);
  }
  printf("\n");
  TF_DeleteTensor(tensor);
}

void show_buffer(const char *what, TF_Buffer *buffer) {
  printf("%s: bytes", what);
  for (size_t i = 0; i < buffer->length; i++) {
    printf(" %02x", ((const unsigned char *)buffer->data)[i]);
  }
  printf("\n");
  TF_DeleteBuffer(buffer);
}

void show_shape(TF_Graph *graph, TF_Output output) {
  int64_t dims[8];
  int rank = TF_GraphGetTensorNumDims(graph, output, status);
  printf("%s:%d has rank %d", TF_OperationName(output.oper), output.index, rank);
  TF_GraphGetTensorShape(graph, output, dims, rank, status);
  CHECK();
  for (int axis = 0; axis < rank; axis++) {
    printf(" %" PRId64, dims[axis]);
  }
  printf("\n");
}

static int by_name(const void *a, const void *b) {
  return strcmp(TF_OperationName(*(TF_Operation *const *)a),
                TF_OperationName(*(TF_Operation *const *)b));
}

static void show_operation(TF_Operation *operation) {
  TF_Output inputs[8];
  TF_Operation *controls[8];
  printf("  %s = %s '%s'", TF_OperationName(operation), TF_OperationOpType(operation),
         TF_OperationDevice(operation));
  TF_OperationAllInputs(operation, inputs, TF_OperationNumInputs(operation));
  for (int i = 0; i < TF_OperationNumInputs(operation); i++) {
    printf(" %s:%d", TF_OperationName(inputs[i].oper), inputs[i].index);
  }
  int count = TF_OperationGetControlInputs(operation, controls, 8);
  qsort(controls, (size_t)count, sizeof(TF_Operation *), by_name);
  for (int i = 0; i < count; i++) {
    printf(" ^%s", TF_OperationName(controls[i]));
  }
  printf("\n");
}

void show_graph(TF_Graph *graph) {
  TF_Operation *operations[64];
  size_t count = 0;
  size_t position = 0;
  while (count < 64 && (operations[count] = TF_GraphNextOperation(graph, &position))) {
    count++;
  }
  qsort(operations, count, sizeof(TF_Operation *), by_name);
  for (size_t i = 0; i < count; i++) {
    show_operation(operations[i]);
  }
}

TF_Tensor *new_scalar(float value) {
  TF_Tensor *tensor = TF_AllocateTensor(TF_FLOAT, NULL, 0, sizeof value);
  memcpy(TF_TensorData(tensor), &value, sizeof value);
  return tensor;
}

TF_Tensor *new_pair(float first, float second) {
  float values[] = {first, second};
  TF_Tensor *tensor = TF_AllocateTensor(TF_FLOAT, DIMS(2), 1, sizeof values);
  memcpy(TF_TensorData(tensor), values, sizeof values);
  return tensor;
}

TF_Tensor *new_text(const char *text) {
  TF_Tensor *tensor = TF_AllocateTensor(TF_STRING, NULL, 0, sizeof(TF_TString));
  TF_StringInit(TF_TensorData(tensor));
  TF_StringAssignView(TF_TensorData(tensor), text, strlen(text));
  return tensor;
}

TF_Operation *finish(TF_OperationDescription *description) {
  TF_Operation *operation = TF_FinishOperation(description, status);
  CHECK();
  return operation;
}

TF_Operation *add_placeholder(TF_Graph *graph, const char *name, TF_DataType dtype) {
  TF_OperationDescription *description = TF_NewOperation(graph, "Placeholder", name);
  TF_SetAttrType(description, "dtype", dtype);
  return finish(description);
}

TF_Operation *add_constant(TF_Graph *graph, const char *name, TF_Tensor *value) {
  TF_OperationDescription *description = TF_NewOperation(graph, "Const", name);
  TF_SetAttrType(description, "dtype", TF_TensorType(value));
  TF_SetAttrTensor(description, "value", value, status);
  TF_DeleteTensor(value);
  return finish(description);
}

TF_Operation *add_binary(TF_Graph *graph, const char *type, const char *name, TF_Output a,
                         TF_Output b) {
  TF_OperationDescription *description = TF_NewOperation(graph, type, name);
  TF_AddInput(description, a);
  TF_AddInput(description, b);
  return finish(description);
}

TF_Function *new_twice(void) {
  TF_Graph *graph = TF_NewGraph();
  TF_Output x = OUT(add_placeholder(graph, "x", TF_FLOAT));
  TF_Output sum = OUT(add_binary(graph, "AddV2", "sum", x, x));
  TF_Function *function =
      TF_GraphToFunction(graph, "twice", false, -1, NULL, 1, &x, 1, &sum, NULL, NULL, "", status);
  CHECK();
  TF_DeleteGraph(graph);
  return function;
}

TF_Session *open_session(TF_Graph *graph) {
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_Session *session = TF_NewSession(graph, options, status);
  CHECK();
  TF_DeleteSessionOptions(options);
  return session;
}

void show_run(const char *what, TF_Session *session, TF_Output feed, TF_Tensor *value,
              TF_Output fetch) {
  TF_Tensor *result = NULL;
  TF_SessionRun(session, NULL, &feed, &value, value != NULL, &fetch, &result, 1, NULL, 0, NULL,
                status);
  TF_DeleteTensor(value);
  show_tensor(what, result);
}

void show_run_once(TF_Graph *graph, TF_Output feed, TF_Tensor *value, TF_Output fetch) {
  TF_Session *session = open_session(graph);
  show_run("run", session, feed, value, fetch);
  TF_DeleteSession(session, status);
}

int main(void) {
  status = TF_NewStatus();
  setvbuf(stdout, NULL, _IOLBF, 0);
  tour_values();
  tour_attributes();
  tour_graphs();
  tour_sessions();
  tour_eager();
  TF_DeleteStatus(status);
  return 0;
}
