// Looking at an op of a graph and at its edges, and changing them.

#include "shell.h"

const char *TF_OperationName(TF_Operation *operation) {
  return floe_dataflow_op_name(op_of(operation));
}

const char *TF_OperationOpType(TF_Operation *operation) {
  return floe_dataflow_op_type(op_of(operation));
}

const char *TF_OperationDevice(TF_Operation *operation) {
  return floe_dataflow_op_device(op_of(operation));
}

int TF_OperationNumOutputs(TF_Operation *operation) {
  return floe_dataflow_op_output_count(op_of(operation));
}

TF_DataType TF_OperationOutputType(TF_Output output) {
  return (TF_DataType)floe_dataflow_output_type(port_of(output));
}

static int argument_length(TF_Operation *operation, bool is_output, const char *name,
                           TF_Status *status) {
  int length;
  floe_status result = floe_dataflow_op_argument_length(op_of(operation), is_output, name, &length);
  return report(status, result) ? length : -1;
}

int TF_OperationOutputListLength(TF_Operation *operation, const char *name, TF_Status *status) {
  return argument_length(operation, true, name, status);
}

int TF_OperationNumInputs(TF_Operation *operation) {
  return floe_dataflow_op_input_count(op_of(operation));
}

TF_DataType TF_OperationInputType(TF_Input input) {
  return (TF_DataType)floe_dataflow_input_type(input_port_of(input));
}

int TF_OperationInputListLength(TF_Operation *operation, const char *name, TF_Status *status) {
  return argument_length(operation, false, name, status);
}

TF_Output TF_OperationInput(TF_Input input) {
  return output_of(floe_dataflow_source(input_port_of(input)));
}

void TF_OperationAllInputs(TF_Operation *operation, TF_Output *inputs, int capacity) {
  for (int i = 0; i < capacity && i < TF_OperationNumInputs(operation); i++) {
    inputs[i] = TF_OperationInput((TF_Input){operation, i});
  }
}

int TF_OperationOutputNumConsumers(TF_Output output) {
  return TF_OperationOutputConsumers(output, NULL, 0);
}

int TF_OperationOutputConsumers(TF_Output output, TF_Input *consumers, int capacity) {
  return (int)floe_dataflow_users(port_of(output), (floe_dataflow_port *)consumers,
                                  count_of(capacity));
}

int TF_OperationNumControlInputs(TF_Operation *operation) {
  return TF_OperationGetControlInputs(operation, NULL, 0);
}

int TF_OperationGetControlInputs(TF_Operation *operation, TF_Operation **inputs, int capacity) {
  return (int)floe_dataflow_op_controls(op_of(operation), (floe_dataflow_op **)inputs,
                                        count_of(capacity));
}

int TF_OperationNumControlOutputs(TF_Operation *operation) {
  return TF_OperationGetControlOutputs(operation, NULL, 0);
}

int TF_OperationGetControlOutputs(TF_Operation *operation, TF_Operation **outputs, int capacity) {
  return (int)floe_dataflow_op_waiters(op_of(operation), (floe_dataflow_op **)outputs,
                                       count_of(capacity));
}

void TF_OperationToNodeDef(TF_Operation *operation, TF_Buffer *node_def, TF_Status *status) {
  floe_bytes message;
  fill_buffer(node_def, floe_dataflow_op_encode(op_of(operation), &message), &message, status);
}

void TF_UpdateEdge(TF_Graph *graph, TF_Output source, TF_Input input, TF_Status *status) {
  report(status, floe_dataflow_set_source(input_port_of(input), port_of(source)));
}

void TF_AddOperationControlInput(TF_Graph *graph, TF_Operation *operation, TF_Operation *input) {
  report(NULL, floe_dataflow_op_add_control(op_of(operation), op_of(input)));
}

void TF_RemoveAllControlInputs(TF_Graph *graph, TF_Operation *operation) {
  floe_dataflow_op_clear_controls(op_of(operation));
}

void TF_SetAttr(TF_Graph *graph, TF_Operation *operation, const char *name, TF_Buffer *value,
                TF_Status *status) {
  floe_bytes message = buffer_bytes(value);
  report_parse(status, floe_dataflow_op_set_attr(op_of(operation), name, &message));
}

void TF_ClearAttr(TF_Graph *graph, TF_Operation *operation, const char *name, TF_Status *status) {
  report(status, floe_dataflow_op_set_attr(op_of(operation), name, NULL));
}

void TF_SetFullType(TF_Graph *graph, TF_Operation *operation, const TF_Buffer *full_type) {
  report(NULL, floe_dataflow_op_set_full_type(op_of(operation), buffer_bytes(full_type)));
}

void TF_SetRequestedDevice(TF_Graph *graph, TF_Operation *operation, const char *device) {
  report(NULL, floe_dataflow_op_set_device(op_of(operation), device));
}
