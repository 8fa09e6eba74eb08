// The oldest kind of session, which has a graph of its own and takes tensors by name.

#include "shell.h"

struct TF_DeprecatedSession {
  TF_Graph *graph;
  TF_Session *session;
};

TF_DeprecatedSession *TF_NewDeprecatedSession(const TF_SessionOptions *options, TF_Status *status) {
  TF_DeprecatedSession *self = calloc(1, sizeof *self);
  if (check_memory(status, self)) {
    self->graph = TF_NewGraph();
    self->session =
        check_memory(status, self->graph) ? TF_NewSession(self->graph, options, status) : NULL;
  }
  if (self && !self->session) {
    TF_DeleteDeprecatedSession(self, NULL);
    return NULL;
  }
  return self;
}

void TF_CloseDeprecatedSession(TF_DeprecatedSession *session, TF_Status *status) {
  TF_CloseSession(session->session, status);
}

void TF_DeleteDeprecatedSession(TF_DeprecatedSession *session, TF_Status *status) {
  succeed(status);
  if (session) {
    TF_DeleteSession(session->session, status);
    TF_DeleteGraph(session->graph);
    free(session);
  }
}

void TF_ExtendGraph(TF_DeprecatedSession *session, const void *proto, size_t length,
                    TF_Status *status) {
  floe_dataflow_import_options options = {.reads_existing_ops = true,
                                          .allows_lost_colocation = true};
  report_parse(status, floe_dataflow_import(graph_of(session->graph), (floe_bytes){proto, length},
                                            &options));
}

TF_DeviceList *TF_DeprecatedSessionListDevices(TF_DeprecatedSession *session, TF_Status *status) {
  return list_devices(status);
}

// What the names of one call stand for.
typedef struct {
  TF_Output *inputs;
  TF_Output *outputs;
  const TF_Operation **targets;
} resolved_names;

static void free_resolved(resolved_names *resolved) {
  free(resolved->inputs);
  free(resolved->outputs);
  free(resolved->targets);
}

// "node" or "node:2".
static bool find_output(TF_Graph *graph, const char *name, TF_Output *output, TF_Status *status) {
  const char *colon = strrchr(name, ':');
  char *node = colon ? strndup(name, (size_t)(colon - name)) : strdup(name);
  if (!check_memory(status, node)) {
    return false;
  }
  *output = (TF_Output){TF_GraphOperationByName(graph, node),
                        colon ? (int)strtol(colon + 1, NULL, 10) : 0};
  free(node);
  if (!output->oper) {
    fail(status, TF_INVALID_ARGUMENT, "the graph has no '%s'", name);
  }
  return output->oper != NULL;
}

static bool find_outputs(TF_Graph *graph, const char **names, int count, TF_Output **outputs,
                         TF_Status *status) {
  *outputs = new_array(count_of(count), sizeof **outputs);
  bool has_all = check_memory(status, *outputs);
  for (int i = 0; has_all && i < count; i++) {
    has_all = find_output(graph, names[i], &(*outputs)[i], status);
  }
  return has_all;
}

static bool find_targets(TF_Graph *graph, const char **names, int count,
                         const TF_Operation ***targets, TF_Status *status) {
  *targets = new_array(count_of(count), sizeof(TF_Operation *));
  bool has_all = check_memory(status, *targets);
  for (int i = 0; has_all && i < count; i++) {
    TF_Output output = {0};
    has_all = find_output(graph, names[i], &output, status);
    (*targets)[i] = output.oper;
  }
  return has_all;
}

// The caller frees `resolved`, even on failure.
static bool resolve(TF_DeprecatedSession *session, const char **inputs, int num_inputs,
                    const char **outputs, int num_outputs, const char **targets, int num_targets,
                    resolved_names *resolved, TF_Status *status) {
  *resolved = (resolved_names){0};
  return find_outputs(session->graph, inputs, num_inputs, &resolved->inputs, status) &&
         find_outputs(session->graph, outputs, num_outputs, &resolved->outputs, status) &&
         find_targets(session->graph, targets, num_targets, &resolved->targets, status);
}

void TF_Run(TF_DeprecatedSession *session, const TF_Buffer *run_options, const char **input_names,
            TF_Tensor **inputs, int num_inputs, const char **output_names, TF_Tensor **outputs,
            int num_outputs, const char **target_names, int num_targets, TF_Buffer *run_metadata,
            TF_Status *status) {
  resolved_names found;
  clear_outputs(outputs, num_outputs);
  if (resolve(session, input_names, num_inputs, output_names, num_outputs, target_names,
              num_targets, &found, status)) {
    TF_SessionRun(session->session, run_options, found.inputs, inputs, num_inputs, found.outputs,
                  outputs, num_outputs, found.targets, num_targets, run_metadata, status);
  }
  free_resolved(&found);
}

void TF_PRunSetup(TF_DeprecatedSession *session, const char **input_names, int num_inputs,
                  const char **output_names, int num_outputs, const char **target_names,
                  int num_targets, const char **handle, TF_Status *status) {
  resolved_names found;
  *handle = NULL;
  if (resolve(session, input_names, num_inputs, output_names, num_outputs, target_names,
              num_targets, &found, status)) {
    TF_SessionPRunSetup(session->session, found.inputs, num_inputs, found.outputs, num_outputs,
                        found.targets, num_targets, handle, status);
  }
  free_resolved(&found);
}

void TF_PRun(TF_DeprecatedSession *session, const char *handle, const char **input_names,
             TF_Tensor **inputs, int num_inputs, const char **output_names, TF_Tensor **outputs,
             int num_outputs, const char **target_names, int num_targets, TF_Status *status) {
  resolved_names found;
  clear_outputs(outputs, num_outputs);
  if (resolve(session, input_names, num_inputs, output_names, num_outputs, target_names,
              num_targets, &found, status)) {
    TF_SessionPRun(session->session, handle, found.inputs, inputs, num_inputs, found.outputs,
                   outputs, num_outputs, found.targets, num_targets, status);
  }
  free_resolved(&found);
}
