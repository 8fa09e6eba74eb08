// Importing a GraphDef into a graph.

#include "shell.h"

// It owns all the text that it points to.
struct TF_ImportGraphDefOptions {
  floe_dataflow_import_options options; // But for its lists, which follow.
  floe_port_mapping *mappings;
  size_t mapping_count;
  floe_dataflow_op **controls;
  size_t control_count;
  floe_named_port *wanted; // Outputs and ops, which have FLOE_CONTROL_PORT for their index.
  size_t wanted_count;
  int wanted_op_count;
  bool lacks_memory;
};

struct TF_ImportGraphDefResults {
  TF_Output *outputs;
  int output_count;
  TF_Operation **operations;
  int operation_count;
  const char **missing_names;
  int *missing_indices;
  int missing_count;
};

TF_ImportGraphDefOptions *TF_NewImportGraphDefOptions(void) {
  return calloc(1, sizeof(TF_ImportGraphDefOptions));
}

void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions *options) {
  if (!options) {
    return;
  }
  for (size_t i = 0; i < options->mapping_count; i++) {
    free((void *)options->mappings[i].from.name);
  }
  for (size_t i = 0; i < options->wanted_count; i++) {
    free((void *)options->wanted[i].name);
  }
  free((void *)options->options.prefix);
  free((void *)options->options.default_device);
  free(options->mappings);
  free(options->controls);
  free(options->wanted);
  free(options);
}

static char *copy_text(TF_ImportGraphDefOptions *options, const char *text) {
  char *copy = strdup(text);
  options->lacks_memory |= !copy;
  return copy;
}

// Makes room for one more item in the array that `items` points to.
static bool grow(TF_ImportGraphDefOptions *options, void *items, size_t count, size_t size) {
  void *array;
  memcpy(&array, items, sizeof array);
  array = realloc(array, (count + 1) * size);
  options->lacks_memory |= !array;
  if (array) {
    memcpy(items, &array, sizeof array);
  }
  return array != NULL;
}

void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions *options, const char *prefix) {
  free((void *)options->options.prefix);
  options->options.prefix = copy_text(options, prefix);
}

void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions *options,
                                              const char *device) {
  free((void *)options->options.default_device);
  options->options.default_device = copy_text(options, device);
}

void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions *options, unsigned char on) {
  options->options.renames_ops = on;
}

void TF_ImportGraphDefOptionsSetUniquifyPrefix(TF_ImportGraphDefOptions *options,
                                               unsigned char on) {
  options->options.renames_prefix = on;
}

void TF_ImportGraphDefOptionsSetValidateColocationConstraints(TF_ImportGraphDefOptions *options,
                                                              unsigned char on) {
  options->options.allows_lost_colocation = !on;
}

void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions *options, const char *name,
                                             int index, TF_Output replacement) {
  if (grow(options, &options->mappings, options->mapping_count, sizeof *options->mappings)) {
    options->mappings[options->mapping_count++] =
        (floe_port_mapping){{copy_text(options, name), index}, port_of(replacement)};
  }
}

void TF_ImportGraphDefOptionsRemapControlDependency(TF_ImportGraphDefOptions *options,
                                                    const char *name, TF_Operation *replacement) {
  TF_ImportGraphDefOptionsAddInputMapping(options, name, FLOE_CONTROL_PORT,
                                          (TF_Output){replacement, FLOE_CONTROL_PORT});
}

void TF_ImportGraphDefOptionsAddControlDependency(TF_ImportGraphDefOptions *options,
                                                  TF_Operation *operation) {
  if (grow(options, &options->controls, options->control_count, sizeof(floe_dataflow_op *))) {
    options->controls[options->control_count++] = op_of(operation);
  }
}

void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions *options, const char *name,
                                             int index) {
  if (grow(options, &options->wanted, options->wanted_count, sizeof *options->wanted)) {
    options->wanted[options->wanted_count++] = (floe_named_port){copy_text(options, name), index};
    options->wanted_op_count += index == FLOE_CONTROL_PORT;
  }
}

int TF_ImportGraphDefOptionsNumReturnOutputs(const TF_ImportGraphDefOptions *options) {
  return (int)options->wanted_count - options->wanted_op_count;
}

void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions *options,
                                                const char *name) {
  TF_ImportGraphDefOptionsAddReturnOutput(options, name, FLOE_CONTROL_PORT);
}

int TF_ImportGraphDefOptionsNumReturnOperations(const TF_ImportGraphDefOptions *options) {
  return options->wanted_op_count;
}

void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults *results, int *count,
                                           TF_Output **outputs) {
  *count = results->output_count;
  *outputs = results->outputs;
}

void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults *results, int *count,
                                              TF_Operation ***operations) {
  *count = results->operation_count;
  *operations = results->operations;
}

void TF_ImportGraphDefResultsMissingUnusedInputMappings(TF_ImportGraphDefResults *results,
                                                        int *count, const char ***names,
                                                        int **indices) {
  *count = results->missing_count;
  *names = results->missing_names;
  *indices = results->missing_indices;
}

void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults *results) {
  if (!results) {
    return;
  }
  for (int i = 0; i < results->missing_count; i++) {
    free((void *)results->missing_names[i]);
  }
  free(results->missing_names);
  free(results->missing_indices);
  free(results->operations);
  free(results->outputs);
  free(results);
}

static bool fill_results(TF_ImportGraphDefResults *results,
                         const floe_dataflow_import_options *options) {
  results->outputs = new_array(options->wanted_count, sizeof(TF_Output));
  results->operations = new_array(options->wanted_count, sizeof(TF_Operation *));
  results->missing_names = new_array(options->mapping_count, sizeof(char *));
  results->missing_indices = new_array(options->mapping_count, sizeof(int));
  bool has_all =
      results->outputs && results->operations && results->missing_names && results->missing_indices;
  for (size_t i = 0; has_all && i < options->wanted_count; i++) {
    if (options->wanted[i].index == FLOE_CONTROL_PORT) {
      results->operations[results->operation_count++] = output_of(options->found[i]).oper;
    } else {
      results->outputs[results->output_count++] = output_of(options->found[i]);
    }
  }
  for (size_t i = 0; has_all && i < options->mapping_count; i++) {
    if (options->mappings[i].is_missing) {
      const char *name = strdup(options->mappings[i].from.name);
      results->missing_indices[results->missing_count] = options->mappings[i].from.index;
      results->missing_names[results->missing_count++] = name;
      has_all = name != NULL;
    }
  }
  return has_all;
}

TF_ImportGraphDefResults *TF_GraphImportGraphDefWithResults(TF_Graph *graph,
                                                            const TF_Buffer *graph_def,
                                                            const TF_ImportGraphDefOptions *options,
                                                            TF_Status *status) {
  options = options ? options : &(TF_ImportGraphDefOptions){0};
  floe_dataflow_import_options whole = options->options;
  // The import writes to its mappings, and other threads may be using the caller's.
  whole.mappings = new_array(options->mapping_count, sizeof *whole.mappings);
  whole.mapping_count = options->mapping_count;
  whole.controls = (floe_dataflow_ops){options->controls, options->control_count};
  whole.wanted = options->wanted;
  whole.found = new_array(options->wanted_count, sizeof *whole.found);
  whole.wanted_count = options->wanted_count;
  for (size_t i = 0; whole.mappings && i < whole.mapping_count; i++) {
    whole.mappings[i] = options->mappings[i];
  }
  TF_ImportGraphDefResults *results = calloc(1, sizeof *results);
  bool has_memory = results && whole.mappings && whole.found && !options->lacks_memory;
  bool is_done = check_memory(status, has_memory ? results : NULL) &&
                 report_parse(status, floe_dataflow_import(graph_of(graph), buffer_bytes(graph_def),
                                                           &whole)) &&
                 check_memory(status, results && fill_results(results, &whole) ? results : NULL);
  free(whole.mappings);
  free(whole.found);
  if (!is_done) {
    TF_DeleteImportGraphDefResults(results);
    return NULL;
  }
  return results;
}

void TF_GraphImportGraphDefWithReturnOutputs(TF_Graph *graph, const TF_Buffer *graph_def,
                                             const TF_ImportGraphDefOptions *options,
                                             TF_Output *outputs, int count, TF_Status *status) {
  if (count != TF_ImportGraphDefOptionsNumReturnOutputs(options) || (count && !outputs)) {
    fail(status, TF_INVALID_ARGUMENT, "there must be room for just the %d outputs to return",
         TF_ImportGraphDefOptionsNumReturnOutputs(options));
    return;
  }
  TF_ImportGraphDefResults *results =
      TF_GraphImportGraphDefWithResults(graph, graph_def, options, status);
  for (int i = 0; results && i < count; i++) {
    outputs[i] = results->outputs[i];
  }
  TF_DeleteImportGraphDefResults(results);
}

void TF_GraphImportGraphDef(TF_Graph *graph, const TF_Buffer *graph_def,
                            const TF_ImportGraphDefOptions *options, TF_Status *status) {
  TF_DeleteImportGraphDefResults(
      TF_GraphImportGraphDefWithResults(graph, graph_def, options, status));
}
