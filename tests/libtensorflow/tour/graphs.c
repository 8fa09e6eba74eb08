// Building, importing and changing graphs; their shapes, functions and loops.

#include <stdlib.h>

#include "tour.h"

static TF_Output named(TF_Graph *graph, const char *name) {
  return OUT(TF_GraphOperationByName(graph, name));
}

// sum = x + c + c, after `first`
static TF_Graph *new_sum(void) {
  TF_Graph *graph = TF_NewGraph();
  TF_Output x = OUT(add_placeholder(graph, "x", TF_FLOAT));
  TF_Output c = OUT(add_constant(graph, "c", new_pair(1, 2)));
  TF_Operation *first = finish(TF_NewOperation(graph, "NoOp", "first"));
  TF_OperationDescription *sum = TF_NewOperation(graph, "AddN", "sum");
  TF_AddInputList(sum, (TF_Output[]){x, c, c}, 3);
  TF_AddControlInput(sum, first);
  TF_ColocateWith(sum, c.oper);
  TF_SetDevice(sum, "/device:CPU:0");
  finish(sum);
  return graph;
}

static void connections(TF_Graph *graph) {
  TF_Operation *sum = TF_GraphOperationByName(graph, "sum");
  TF_Operation *first = TF_GraphOperationByName(graph, "first");
  TF_Operation *waiter;
  TF_Input consumer;
  TF_Buffer *class = TF_NewBuffer();
  show_graph(graph);
  SHOW_NUMBER(TF_GraphOperationByName(graph, "none") != NULL);
  SHOW_NUMBER(TF_OperationNumOutputs(sum));
  SHOW_NUMBER(TF_OperationOutputType(OUT(sum)));
  SHOW_NUMBER(TF_OperationInputType((TF_Input){sum, 1}));
  SHOW_NUMBER(TF_OperationInputListLength(sum, "inputs", status));
  SHOW_NUMBER(TF_OperationOutputListLength(sum, "sum", status));
  SHOW_NUMBER(TF_OperationOutputListLength(sum, "none", status));
  show_code("no argument");
  SHOW_TEXT(TF_OperationName(TF_OperationInput((TF_Input){sum, 2}).oper));
  SHOW_NUMBER(TF_OperationOutputNumConsumers(named(graph, "c")));
  SHOW_NUMBER(TF_OperationOutputConsumers(named(graph, "x"), &consumer, 1));
  SHOW_NUMBER(consumer.oper == sum);
  SHOW_NUMBER(TF_OperationNumControlInputs(sum));
  SHOW_NUMBER(TF_OperationNumControlOutputs(first));
  SHOW_NUMBER(TF_OperationGetControlOutputs(first, &waiter, 1));
  SHOW_NUMBER(waiter == sum);
  TF_OperationGetAttrValueProto(sum, "_class", class, status);
  show_buffer("class", class);
}

static void show_refusal(const char *what, TF_OperationDescription *description) {
  TF_FinishOperation(description, status);
  show_code(what);
}

static void refusals(TF_Graph *graph) {
  show_refusal("no such op", TF_NewOperation(graph, "Missing", "a"));
  show_refusal("name in use", TF_NewOperation(graph, "NoOp", "sum"));
  show_refusal("bad name", TF_NewOperation(graph, "NoOp", "a b"));
  show_refusal("no type", TF_NewOperation(graph, "Placeholder", "a"));
  show_refusal("no inputs", TF_NewOperation(graph, "Mul", "a"));
  TF_OperationDescription *mixed = TF_NewOperation(graph, "Mul", "a");
  TF_AddInput(mixed, named(graph, "c"));
  TF_AddInput(mixed, OUT(add_placeholder(graph, "integer", TF_INT32)));
  show_refusal("two types", mixed);
  TF_OperationDescription *product = TF_NewOperation(graph, "MatMul", "a");
  TF_AddInput(product, named(graph, "c"));
  TF_AddInput(product, named(graph, "c"));
  show_refusal("no matrices", product);
  TF_OperationDescription *odd = TF_NewOperation(graph, "NoOp", "a");
  TF_SetAttrInt(odd, "none", 1);
  show_refusal("no such attribute", odd);
}

static void shapes(TF_Graph *graph) {
  TF_Output y = OUT(add_placeholder(graph, "y", TF_FLOAT));
  TF_Output c = named(graph, "c");
  TF_Tensor *value = NULL;
  TF_SetRequireShapeInferenceFns(graph, true);
  show_shape(graph, y);
  TF_GraphSetTensorShape(graph, y, DIMS(-1, 2), 2, status);
  show_shape(graph, OUT(add_binary(graph, "Mul", "product", y, c)));
  TF_GraphSetTensorShape(graph, y, DIMS(3, -1), 2, status);
  show_shape(graph, y);
  TF_GraphSetTensorShape(graph, y, DIMS(4, 2), 2, status);
  show_code("another shape");
  SHOW_NUMBER(TF_TryEvaluateConstant(graph, y, &value, status));
  TF_TryEvaluateConstant(graph, OUT(add_binary(graph, "Mul", "square", c, c)), &value, status);
  show_tensor("constant", value);
  TF_SetHandleShapeAndType(graph, y, "\x08\x01", 2, status);
  show_code("no handle");
  TF_DeleteBuffer(TF_GetHandleShapeAndType(graph, y));
}

static void show_has_bytes(const char *what, TF_Buffer *buffer) {
  printf("%s: %s\n", what, buffer->length ? "some bytes" : "nothing");
  TF_DeleteBuffer(buffer);
}

static void registries(TF_Graph *graph) {
  TF_Buffer *buffer = TF_NewBuffer();
  TF_GraphGetOpDef(graph, "Missing", buffer, status);
  show_code("no definition");
  TF_GraphGetOpDef(graph, "Identity", buffer, status);
  show_buffer("definition", buffer);
  buffer = TF_NewBuffer();
  TF_GraphVersions(graph, buffer, status);
  show_has_bytes("versions", buffer);
  show_has_bytes("ops", TF_GetAllOpList());
  show_has_bytes("kernels", TF_GetAllRegisteredKernels(status));
  show_has_bytes("kernels of Mul", TF_GetRegisteredKernelsForOp("Mul", status));
  show_has_bytes("kernels of Missing", TF_GetRegisteredKernelsForOp("Missing", status));
  size_t length;
  free((void *)TF_GraphDebugString(graph, &length));
  SHOW_NUMBER(length > 0);
}

static void changes(void) {
  TF_Graph *graph = new_sum();
  TF_Output sum = named(graph, "sum");
  TF_UpdateEdge(graph, named(graph, "x"), (TF_Input){sum.oper, 1}, status);
  TF_RemoveAllControlInputs(graph, sum.oper);
  TF_AddOperationControlInput(graph, sum.oper, named(graph, "c").oper);
  TF_SetRequestedDevice(graph, named(graph, "c").oper, "/cpu:0");
  show_graph(graph);
  show_run_once(graph, named(graph, "x"), new_pair(10, 20), sum);
  TF_DeleteGraph(graph);
}

static void import_with_mappings(TF_Graph *graph, const TF_Buffer *graph_def) {
  TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
  TF_Operation *before = finish(TF_NewOperation(graph, "NoOp", "before"));
  TF_ImportGraphDefOptionsSetPrefix(options, "copy");
  TF_ImportGraphDefOptionsSetDefaultDevice(options, "/cpu:0");
  TF_ImportGraphDefOptionsSetValidateColocationConstraints(options, true);
  TF_ImportGraphDefOptionsAddInputMapping(options, "x", 0, named(graph, "sum"));
  TF_ImportGraphDefOptionsAddInputMapping(options, "none", 3, named(graph, "c"));
  TF_ImportGraphDefOptionsRemapControlDependency(options, "first", named(graph, "first").oper);
  TF_ImportGraphDefOptionsAddControlDependency(options, before);
  TF_ImportGraphDefOptionsAddReturnOutput(options, "sum", 0);
  TF_ImportGraphDefOptionsAddReturnOperation(options, "c");
  SHOW_NUMBER(TF_ImportGraphDefOptionsNumReturnOutputs(options));
  SHOW_NUMBER(TF_ImportGraphDefOptionsNumReturnOperations(options));
  TF_ImportGraphDefResults *results =
      TF_GraphImportGraphDefWithResults(graph, graph_def, options, status);
  CHECK();
  int count;
  TF_Output *outputs;
  TF_Operation **operations;
  const char **names;
  int *indices;
  TF_ImportGraphDefResultsReturnOutputs(results, &count, &outputs);
  show_run_once(graph, named(graph, "x"), new_pair(10, 20), outputs[0]);
  TF_ImportGraphDefResultsReturnOperations(results, &count, &operations);
  SHOW_TEXT(TF_OperationName(operations[0]));
  TF_ImportGraphDefResultsMissingUnusedInputMappings(results, &count, &names, &indices);
  printf("%d unused: %s:%d\n", count, names[0], indices[0]);
  TF_DeleteImportGraphDefResults(results);
  TF_DeleteImportGraphDefOptions(options);
}

static void imports(void) {
  TF_Graph *graph = new_sum();
  TF_Buffer *graph_def = TF_NewBuffer();
  TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
  TF_Output sum;
  TF_GraphToGraphDef(graph, graph_def, status);
  TF_GraphImportGraphDef(graph, &(TF_Buffer){"\xff", 1}, options, status);
  show_code("no GraphDef");
  TF_GraphImportGraphDef(graph, graph_def, options, status);
  show_code("names in use");
  import_with_mappings(graph, graph_def);
  TF_ImportGraphDefOptionsSetUniquifyNames(options, true);
  TF_GraphImportGraphDef(graph, graph_def, options, status);
  TF_ImportGraphDefOptionsSetPrefix(options, "copy");
  TF_ImportGraphDefOptionsSetUniquifyPrefix(options, true);
  TF_ImportGraphDefOptionsAddReturnOutput(options, "sum", 0);
  TF_GraphImportGraphDefWithReturnOutputs(graph, graph_def, options, &sum, 1, status);
  CHECK();
  show_shape(graph, sum);
  show_graph(graph);
  TF_DeleteImportGraphDefOptions(options);
  TF_DeleteBuffer(graph_def);
  TF_DeleteGraph(graph);
}

static void call_function(TF_Function *function) {
  TF_Graph *graph = TF_NewGraph();
  TF_Output x = OUT(add_placeholder(graph, "x", TF_FLOAT));
  TF_Function *copy;
  TF_GraphCopyFunction(graph, function, NULL, status);
  TF_GraphCopyFunction(graph, function, NULL, status);
  SHOW_NUMBER(TF_GraphNumFunctions(graph));
  SHOW_NUMBER(TF_GraphGetFunctions(graph, &copy, 1, status));
  SHOW_TEXT(TF_FunctionName(copy));
  TF_OperationDescription *call = TF_NewOperation(graph, TF_FunctionName(copy), "call");
  TF_AddInput(call, x);
  show_run_once(graph, x, new_pair(3, 4), OUT(finish(call)));
  TF_DeleteFunction(copy);
  TF_DeleteFunction(function);
  TF_DeleteGraph(graph);
}

static void functions(void) {
  TF_Function *twice = new_twice();
  TF_Buffer *function_def = TF_NewBuffer();
  TF_Buffer *value = TF_NewBuffer();
  TF_FunctionSetAttrValueProto(twice, "_note", "\x18\x2a", 2, status);
  TF_FunctionToFunctionDef(twice, function_def, status);
  TF_DeleteFunction(twice);
  twice = TF_FunctionImportFunctionDef(function_def->data, function_def->length, status);
  TF_DeleteBuffer(function_def);
  TF_FunctionGetAttrValueProto(twice, "none", value, status);
  show_code("no attribute of a function");
  TF_FunctionGetAttrValueProto(twice, "_note", value, status);
  show_buffer("note", value);
  call_function(twice);

  TF_Graph *graph = new_sum();
  TF_Output x = named(graph, "x");
  TF_Output sum = named(graph, "sum");
  const TF_Operation *first = named(graph, "first").oper;
  call_function(TF_GraphToFunctionWithControlOutputs(graph, "add", false, -1, NULL, 1, &x, 1, &sum,
                                                     (const char *[]){"total"}, 1, &first,
                                                     (const char *[]){"done"}, NULL, "", status));
  TF_GraphToFunction(graph, "part", false, 1, (const TF_Operation *[]){sum.oper}, 1, &x, 1, &sum,
                     NULL, NULL, "", status);
  show_code("an input from outside");
  TF_DeleteGraph(graph);
}

static void loops(void) {
  TF_Graph *graph = TF_NewGraph();
  TF_Output x = OUT(add_placeholder(graph, "x", TF_FLOAT));
  TF_Output result;
  TF_WhileParams dropped = TF_NewWhile(graph, &x, 1, status);
  TF_AbortWhile(&dropped);
  TF_WhileParams loop = TF_NewWhile(graph, &x, 1, status);
  TF_Output limit = OUT(add_constant(loop.cond_graph, "limit", new_scalar(100)));
  TF_Output value = loop.body_inputs[0];
  loop.cond_output = OUT(add_binary(loop.cond_graph, "Less", "less", loop.cond_inputs[0], limit));
  loop.body_outputs[0] = OUT(add_binary(loop.body_graph, "Mul", "square", value, value));
  loop.name = "loop";
  TF_FinishWhile(&loop, status, &result);
  CHECK();
  show_run_once(graph, x, new_scalar(2), result);
  TF_DeleteGraph(graph);
}

void tour_graphs(void) {
  TF_Graph *graph = new_sum();
  connections(graph);
  refusals(graph);
  shapes(graph);
  registries(graph);
  TF_DeleteGraph(graph);
  changes();
  imports();
  functions();
  loops();
}
