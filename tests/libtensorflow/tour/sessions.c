// Sessions of both kinds, their state and their partial runs, and SavedModels.

#include "tour.h"

static void show_devices(TF_DeviceList *list) {
  printf("%d device: %s, %s\n", TF_DeviceListCount(list), TF_DeviceListName(list, 0, status),
         TF_DeviceListType(list, 0, status));
  SHOW_NUMBER(TF_DeviceListMemoryBytes(list, 0, status) > 0);
  SHOW_NUMBER(TF_DeviceListIncarnation(list, 0, status) > 0);
  TF_DeviceListName(list, 1, status);
  show_code("no second device");
  TF_DeleteDeviceList(list);
}

static void run_target(TF_Session *session, const TF_Operation *target) {
  TF_SessionRun(session, NULL, NULL, NULL, 0, NULL, NULL, 0, &target, 1, NULL, status);
  show_code(TF_OperationName((TF_Operation *)target));
}

static TF_Output add_variable(TF_Graph *graph, const char *type, const char *name) {
  TF_OperationDescription *variable = TF_NewOperation(graph, type, name);
  TF_SetAttrType(variable, "dtype", TF_FLOAT);
  TF_SetAttrShape(variable, "shape", DIMS(2), 1);
  TF_SetAttrString(variable, "shared_name", name, strlen(name));
  return OUT(finish(variable));
}

// The graph grows while the session is open.
static void variables(TF_Graph *graph, TF_Session *session, TF_Output c) {
  TF_Output none = {0};
  TF_Output handle = add_variable(graph, "VarHandleOp", "resource");
  TF_OperationDescription *description = TF_NewOperation(graph, "ReadVariableOp", "read");
  TF_AddInput(description, handle);
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  TF_Output read = OUT(finish(description));
  show_shape(graph, read);
  show_run("unset resource", session, none, NULL, read);
  run_target(session, add_binary(graph, "AssignVariableOp", "set", handle, c));
  run_target(session, add_binary(graph, "AssignAddVariableOp", "add", handle, c));
  show_run("resource", session, none, NULL, read);
  show_run_once(graph, none, NULL, read);

  TF_Output reference = add_variable(graph, "VariableV2", "reference");
  SHOW_NUMBER(TF_OperationOutputType(reference));
  show_run("unset reference", session, none, NULL, reference);
  run_target(session, add_binary(graph, "Assign", "assign", reference, c));
  TF_Output grow = OUT(add_binary(graph, "AssignAdd", "grow", reference, c));
  TF_ExtendSession(session, status);
  show_run("grown", session, none, NULL, grow);
  show_run("grown", session, none, NULL, grow);
  show_run("reference", session, none, NULL, reference);
}

static void partial_runs(TF_Session *session, TF_Output *feeds, TF_Output *fetches) {
  const char *handle;
  TF_SessionPRunSetup(session, feeds, 2, fetches, 2, NULL, 0, &handle, status);
  CHECK();
  for (int i = 0; i < 2; i++) {
    TF_Tensor *value = new_scalar(10);
    TF_Tensor *result;
    TF_SessionPRun(session, handle, &feeds[i], &value, 1, &fetches[i], &result, 1, NULL, 0, status);
    show_tensor("part", result);
    TF_DeleteTensor(value);
  }
  TF_DeletePRunHandle(handle);
}

static void deprecated_session(TF_Graph *graph) {
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_SetTarget(options, "");
  TF_SetConfig(options, "\xff", 1, status);
  show_code("no ConfigProto");
  TF_SetConfig(options, "\x10\x01", 2, status);
  TF_DeprecatedSession *session = TF_NewDeprecatedSession(options, status);
  TF_Buffer *graph_def = TF_NewBuffer();
  TF_GraphToGraphDef(graph, graph_def, status);
  TF_ExtendGraph(session, graph_def->data, graph_def->length, status);
  CHECK();
  show_devices(TF_DeprecatedSessionListDevices(session, status));
  const char *feed = "x";
  const char *fetch = "sum:0";
  const char *handle;
  TF_Tensor *value = new_scalar(1);
  TF_Tensor *result;
  TF_Run(session, NULL, &feed, &value, 1, &fetch, &result, 1, NULL, 0, NULL, status);
  show_tensor("by name", result);
  TF_PRunSetup(session, &feed, 1, &fetch, 1, NULL, 0, &handle, status);
  TF_PRun(session, handle, &feed, &value, 1, &fetch, &result, 1, NULL, 0, status);
  show_tensor("part by name", result);
  TF_DeletePRunHandle(handle);
  TF_DeleteTensor(value);
  TF_CloseDeprecatedSession(session, status);
  TF_DeleteDeprecatedSession(session, status);
  TF_DeleteBuffer(graph_def);
  TF_DeleteSessionOptions(options);
}

static void built_graph(void) {
  TF_Graph *graph = TF_NewGraph();
  TF_Output x = OUT(add_placeholder(graph, "x", TF_FLOAT));
  TF_Output y = OUT(add_placeholder(graph, "y", TF_FLOAT));
  TF_Output c = OUT(add_constant(graph, "c", new_pair(1, 2)));
  TF_Output sum = OUT(add_binary(graph, "AddV2", "sum", x, c));
  TF_Output product = OUT(add_binary(graph, "Mul", "product", sum, y));
  TF_Output text = OUT(add_placeholder(graph, "text", TF_STRING));
  TF_Output joined = OUT(add_binary(graph, "Add", "joined", text, text));
  TF_Session *session = open_session(graph);
  show_devices(TF_SessionListDevices(session, status));
  show_run("sum", session, x, new_scalar(5), sum);
  show_run("fed in the middle", session, sum, new_pair(7, 8),
           OUT(add_binary(graph, "Mul", "square", sum, sum)));
  show_run("strings", session, text, new_text("more than half of 22"), joined);
  show_run("not fed", session, x, new_scalar(5), product);
  show_run("no such output", session, x, new_scalar(5), (TF_Output){sum.oper, 1});
  partial_runs(session, (TF_Output[]){x, y}, (TF_Output[]){sum, product});
  deprecated_session(graph);
  variables(graph, session, c);
  TF_DeleteGraph(graph);
  show_run("without the graph", session, x, new_scalar(6), sum);
  TF_CloseSession(session, status);
  show_run("closed", session, x, new_scalar(6), sum);
  TF_DeleteSession(session, status);
}

static TF_Session *load(const char *folder, const char *tag, TF_Graph *graph) {
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_Buffer *meta_graph = TF_NewBuffer();
  TF_Session *session =
      TF_LoadSessionFromSavedModel(options, NULL, folder, &tag, 1, graph, meta_graph, status);
  SHOW_NUMBER(meta_graph->length > 0);
  show_code(folder);
  TF_DeleteBuffer(meta_graph);
  TF_DeleteSessionOptions(options);
  return session;
}

static void saved_models(void) {
  TF_Graph *graph = TF_NewGraph();
  load("tests/none", "serve", graph);
  load("tests/models/counter/model", "train", graph);
  TF_Session *session = load("tests/models/counter/model", "serve", graph);
  TF_Output x = OUT(TF_GraphOperationByName(graph, "serving_default_x"));
  TF_Output y = OUT(TF_GraphOperationByName(graph, "StatefulPartitionedCall"));
  show_shape(graph, x);
  show_shape(graph, y);
  SHOW_NUMBER(TF_GraphNumFunctions(graph));
  show_run("count", session, x, new_scalar(1), y);
  show_run("count", session, x, new_scalar(1), y);
  TF_DeleteSession(session, status);
  TF_DeleteGraph(graph);
}

void tour_sessions(void) {
  built_graph();
  saved_models();
}
