// While loops. The caller builds the condition and the body in two graphs of their own. Each
// becomes a function, and the loop one While op that runs them.

#include <stdio.h>

#include "shell.h"

// What TF_WhileParams has no room for. Its `cond_inputs` point to `ports`, and so lead back here.
typedef struct {
  TF_Graph *parent;
  TF_Output
      ports[]; // The condition's inputs, the body's inputs, its outputs, and the loop's inputs.
} loop;

static loop *loop_of(const TF_WhileParams *params) {
  return (loop *)((char *)params->cond_inputs - offsetof(loop, ports));
}

static bool add_inputs(TF_Graph *graph, const char *role, const TF_Output *like, int count,
                       TF_Output *inputs, TF_Status *status) {
  for (int i = 0; i < count; i++) {
    char name[32];
    snprintf(name, sizeof name, "%s_input%d", role, i);
    TF_OperationDescription *description =
        graph ? TF_NewOperation(graph, "Placeholder", name) : NULL;
    if (!check_memory(status, description)) {
      return false;
    }
    TF_SetAttrType(description, "dtype", TF_OperationOutputType(like[i]));
    inputs[i] = (TF_Output){TF_FinishOperation(description, status), 0};
    if (!inputs[i].oper) {
      return false;
    }
  }
  return true;
}

TF_WhileParams TF_NewWhile(TF_Graph *graph, TF_Output *inputs, int count, TF_Status *status) {
  if (count <= 0) {
    fail(status, TF_INVALID_ARGUMENT, "a loop needs at least one input");
    return (TF_WhileParams){0};
  }
  size_t size = (size_t)count;
  loop *self = calloc(1, sizeof *self + 4 * size * sizeof *inputs);
  if (!check_memory(status, self)) {
    return (TF_WhileParams){0};
  }
  self->parent = graph;
  memcpy(self->ports + 3 * size, inputs, size * sizeof *inputs);
  TF_WhileParams params = {count,         TF_NewGraph(),      self->ports,           {NULL, -1},
                           TF_NewGraph(), self->ports + size, self->ports + 2 * size};
  if (!add_inputs(params.cond_graph, "cond", inputs, count, self->ports, status) ||
      !add_inputs(params.body_graph, "body", inputs, count, self->ports + size, status)) {
    TF_AbortWhile(&params);
    return (TF_WhileParams){0};
  }
  return params;
}

void TF_AbortWhile(const TF_WhileParams *params) {
  if (params->cond_inputs) {
    TF_DeleteGraph(params->cond_graph);
    TF_DeleteGraph(params->body_graph);
    free(loop_of(params));
  }
}

static bool copy_functions(TF_Graph *from, TF_Graph *to, TF_Status *status) {
  bool is_done = true;
  for (size_t i = 0; is_done && i < floe_dataflow_function_count(graph_of(from)); i++) {
    floe_bytes message = {0};
    is_done = report(status, floe_dataflow_encode_function(graph_of(from), i, &message)) &&
              report(status, floe_dataflow_add_function(graph_of(to), message, (floe_bytes){0}));
    free((void *)message.data);
  }
  return is_done;
}

// Adds the condition or the body to the loop's own graph, as a function. NULL on failure.
static TF_Function *add_function(const TF_WhileParams *params, bool is_body, TF_Status *status) {
  TF_Graph *graph = is_body ? params->body_graph : params->cond_graph;
  TF_Graph *parent = loop_of(params)->parent;
  TF_Function *function = TF_GraphToFunction(
      graph, is_body ? "while_body" : "while_cond", true, -1, NULL, params->ninputs,
      is_body ? params->body_inputs : params->cond_inputs, is_body ? params->ninputs : 1,
      is_body ? params->body_outputs : &params->cond_output, NULL, NULL, NULL, status);
  if (function && copy_functions(graph, parent, status) &&
      report(status,
             floe_dataflow_add_function(graph_of(parent), function->message, (floe_bytes){0}))) {
    return function;
  }
  TF_DeleteFunction(function);
  return NULL;
}

static bool check_loop(const TF_WhileParams *params, TF_Status *status) {
  const char *problem = NULL;
  if (!params->cond_inputs) {
    problem = "it was not made by TF_NewWhile";
  } else if (!params->name) {
    problem = "it has no name";
  } else if (TF_OperationOutputType(params->cond_output) != TF_BOOL) {
    problem = "its condition must give a bool";
  }
  for (int i = 0; !problem && i < params->ninputs; i++) {
    if (TF_OperationOutputType(params->body_outputs[i]) !=
        TF_OperationOutputType(params->body_inputs[i])) {
      problem = "its body must give an output of each input's type";
    }
  }
  if (problem) {
    fail(status, TF_INVALID_ARGUMENT, "the loop cannot be finished: %s", problem);
  }
  return !problem;
}

// The loop's name, with a number after it if that is taken. The caller frees it.
static char *choose_name(TF_Graph *graph, const char *wish) {
  char *name = strdup(wish);
  for (int number = 1; name && TF_GraphOperationByName(graph, name); number++) {
    free(name);
    if (asprintf(&name, "%s_%d", wish, number) < 0) {
      return NULL;
    }
  }
  return name;
}

static TF_Operation *add_loop(const TF_WhileParams *params, const TF_Function *condition,
                              const TF_Function *body, TF_Status *status) {
  const loop *self = loop_of(params);
  char *name = choose_name(self->parent, params->name);
  TF_OperationDescription *description = name ? TF_NewOperation(self->parent, "While", name) : NULL;
  free(name);
  if (!check_memory(status, description)) {
    return NULL;
  }
  TF_AddInputList(description, self->ports + 3 * (size_t)params->ninputs, params->ninputs);
  TF_SetAttrFuncName(description, "cond", condition->name, strlen(condition->name));
  TF_SetAttrFuncName(description, "body", body->name, strlen(body->name));
  return TF_FinishOperation(description, status);
}

void TF_FinishWhile(const TF_WhileParams *params, TF_Status *status, TF_Output *outputs) {
  TF_Function *condition = check_loop(params, status) ? add_function(params, false, status) : NULL;
  TF_Function *body = condition ? add_function(params, true, status) : NULL;
  TF_Operation *operation = body ? add_loop(params, condition, body, status) : NULL;
  for (int i = 0; operation && i < params->ninputs; i++) {
    outputs[i] = (TF_Output){operation, i};
  }
  TF_DeleteFunction(condition);
  TF_DeleteFunction(body);
  TF_AbortWhile(params);
}
