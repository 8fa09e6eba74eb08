// Functions. A TF_Function is only a serialized FunctionDef, which a graph decodes when it is
// added.

#include "shell.h"

// Takes over `message`, if `result`, the status of making it, is a success.
static TF_Function *adopt_function(floe_status result, const floe_bytes *message,
                                   TF_Status *status) {
  if (!report(status, result)) {
    return NULL;
  }
  floe_bytes name;
  TF_Function *function = NULL;
  if (report_parse(status, floe_function_def_check(*message, &name))) {
    char *copy = strndup(name.data, name.size);
    function = copy ? malloc(sizeof *function) : NULL;
    if (check_memory(status, function)) {
      *function = (TF_Function){*message, copy};
      return function;
    }
    free(copy);
  }
  free((void *)message->data);
  return NULL;
}

TF_Function *TF_FunctionImportFunctionDef(const void *proto, size_t length, TF_Status *status) {
  char *copy = new_array(length, 1);
  if (!check_memory(status, copy)) {
    return NULL;
  }
  if (length) {
    memcpy(copy, proto, length);
  }
  return adopt_function(FLOE_OK, &(floe_bytes){copy, length}, status);
}

void TF_DeleteFunction(TF_Function *function) {
  if (function) {
    free((void *)function->message.data);
    free(function->name);
    free(function);
  }
}

const char *TF_FunctionName(TF_Function *function) {
  return function->name;
}

void TF_FunctionToFunctionDef(TF_Function *function, TF_Buffer *function_def, TF_Status *status) {
  copy_to_buffer(function_def, function->message, status);
}

void TF_FunctionSetAttrValueProto(TF_Function *function, const char *name, const void *proto,
                                  size_t length, TF_Status *status) {
  floe_bytes changed;
  if (report_parse(status, floe_function_def_set_attr(function->message, name,
                                                      (floe_bytes){proto, length}, &changed))) {
    free((void *)function->message.data);
    function->message = changed;
  }
}

void TF_FunctionGetAttrValueProto(TF_Function *function, const char *name, TF_Buffer *proto,
                                  TF_Status *status) {
  floe_bytes value;
  if (report(status, floe_function_def_attr(function->message, name, &value))) {
    copy_to_buffer(proto, value, status);
  }
}

TF_Function *TF_GraphToFunctionWithControlOutputs(
    const TF_Graph *graph, const char *name, unsigned char append_hash, int num_operations,
    const TF_Operation *const *operations, int num_inputs, const TF_Output *inputs, int num_outputs,
    const TF_Output *outputs, const char *const *output_names, int num_control_outputs,
    const TF_Operation *const *control_outputs, const char *const *control_output_names,
    const TF_FunctionOptions *options, const char *description, TF_Status *status) {
  floe_function_outline outline = {
      .name = name,
      .appends_hash = append_hash,
      .description = description,
      .takes_all_ops = num_operations == -1,
      .ops = ops_of(operations, num_operations),
      .inputs = ports_of(inputs, num_inputs),
      .outputs = ports_of(outputs, num_outputs),
      .output_names = output_names,
      .control_outputs = ops_of(control_outputs, num_control_outputs),
      .control_output_names = control_output_names,
  };
  floe_bytes message;
  return adopt_function(floe_dataflow_outline(graph_of(graph), &outline, &message), &message,
                        status);
}

TF_Function *TF_GraphToFunction(const TF_Graph *graph, const char *name, unsigned char append_hash,
                                int num_operations, const TF_Operation *const *operations,
                                int num_inputs, const TF_Output *inputs, int num_outputs,
                                const TF_Output *outputs, const char *const *output_names,
                                const TF_FunctionOptions *options, const char *description,
                                TF_Status *status) {
  return TF_GraphToFunctionWithControlOutputs(
      graph, name, append_hash, num_operations, operations, num_inputs, inputs, num_outputs,
      outputs, output_names, 0, NULL, NULL, options, description, status);
}

void TF_GraphCopyFunction(TF_Graph *graph, const TF_Function *function, const TF_Function *gradient,
                          TF_Status *status) {
  if (!function) {
    fail(status, TF_INVALID_ARGUMENT, "the function is NULL");
    return;
  }
  report(status, floe_dataflow_add_function(graph_of(graph), function->message,
                                            gradient ? gradient->message : (floe_bytes){0}));
}

int TF_GraphNumFunctions(TF_Graph *graph) {
  return (int)floe_dataflow_function_count(graph_of(graph));
}

int TF_GraphGetFunctions(TF_Graph *graph, TF_Function **functions, int capacity,
                         TF_Status *status) {
  int count = 0;
  succeed(status);
  for (; count < capacity && count < TF_GraphNumFunctions(graph); count++) {
    floe_bytes message;
    floe_status result = floe_dataflow_encode_function(graph_of(graph), (size_t)count, &message);
    functions[count] = adopt_function(result, &message, status);
    if (!functions[count]) {
      break;
    }
  }
  return count;
}
