// A whole module, one pass at a time.

#include "api/collections.h"
#include "convert/mlir/mlir.h"
#include "ir/verify.h"
#include "ops/control/branch.h"
#include "session/unit.h"

// A name that the model's own description gives may be stale. It pins only what is there.
static void pin_if_present(floe_graph *graph, floe_bytes name, bool is_fed) {
  floe_node *node = floe_graph_find(graph, floe_split_tensor_name(name, &(int){0}));
  if (node) {
    node->is_pinned = true;
    node->is_fed |= is_fed;
  }
}

static floe_status pin_endpoints(floe_unit *unit, floe_endpoints endpoints, bool are_fed) {
  floe_dense_endpoints dense = {0};
  FLOE_TRY(floe_endpoints_flatten(unit->module, endpoints, &unit->compilation.scratch, &dense));
  for (size_t i = 0; i < dense.count; i++) {
    pin_if_present(unit->module->main, floe_bytes_of(dense.items[i]->tensor), are_fed);
  }
  return FLOE_OK;
}

static floe_status pin_serving(floe_unit *unit) {
  floe_graph *graph = unit->module->main;
  const floe_serving *serving = &unit->module->serving;
  for (size_t i = 0; i < serving->signatures.count; i++) {
    FLOE_TRY(pin_endpoints(unit, serving->signatures.items[i].inputs, true));
    FLOE_TRY(pin_endpoints(unit, serving->signatures.items[i].outputs, false));
  }
  const char *saver[] = {serving->saver.filename_tensor, serving->saver.save_tensor,
                         serving->saver.restore_op};
  for (size_t i = 0; i < FLOE_COUNT(saver); i++) {
    pin_if_present(graph, floe_bytes_of(saver[i] ? saver[i] : ""), i == 0);
  }
  for (size_t i = 0; i < serving->initializers.count; i++) {
    pin_if_present(graph, floe_bytes_of(serving->initializers.items[i]), false);
  }
  for (size_t i = 0; i < serving->assets.count; i++) {
    pin_if_present(graph, floe_bytes_of(serving->assets.items[i].tensor), true);
  }
  floe_collections_pin(unit->module);
  return FLOE_OK;
}

static floe_status pin_named(floe_graph *graph, const char *const *names, bool are_fed) {
  for (; names && *names; names++) {
    floe_node *node;
    floe_value *value = NULL;
    FLOE_TRY(floe_graph_node(graph, *names, &node));
    if (strchr(*names, ':')) {
      FLOE_TRY(floe_graph_value(graph, *names, &value));
    }
    node->is_pinned = true;
    // Only a Merge has a result that says which input it took, so one that is asked for must stay.
    node->is_fed |=
        are_fed || (value && value->index && floe_node_flow_role(node) == FLOE_FLOW_MERGE);
  }
  return FLOE_OK;
}

static floe_status prepare(floe_unit *unit, const floe_options *options) {
  floe_module *module = unit->module;
  for (size_t i = 0; i < module->functions.count; i++) {
    FLOE_TRY(floe_function_load(module->functions.items[i]));
  }
  if (options->signature) {
    // All signatures stay, so naming one changes nothing. But a wrong name must not pass unseen.
    FLOE_TRY(floe_require_signature(&module->serving, options->signature));
  }
  FLOE_TRY(floe_module_verify(module));
  if (!module->serving.is_present && (options->inputs || options->outputs)) {
    // The signature of a frozen graph only notes what was chosen last time.
    module->serving.signatures.count = 0;
  }
  FLOE_TRY(pin_serving(unit));
  FLOE_TRY(pin_named(module->main, options->inputs, true));
  unit->compilation.keeps_sinks = !options->outputs;
  return pin_named(module->main, options->outputs, false);
}

floe_status floe_unit_load(const char *path, const floe_options *options, floe_unit **unit) {
  floe_unit *opened;
  options = options ? options : &(floe_options){0};
  FLOE_TRY(floe_unit_open(path, options, FLOE_TARGET_MODULE, &opened));
  floe_status status = prepare(opened, options);
  if (status) {
    floe_unit_destroy(opened);
    return floe_annotate(status, "'%s'", path);
  }
  *unit = opened;
  return FLOE_OK;
}

const char *floe_pass_name(size_t index) {
  return floe_pass_at(index) ? floe_pass_at(index)->name : NULL;
}

const char *floe_pass_summary(size_t index) {
  return floe_pass_at(index) ? floe_pass_at(index)->summary : NULL;
}

static bool is_referenced(const floe_function *function, const void *argument) {
  (void)argument;
  const floe_node *owner = function->owner;
  return !owner || (!owner->is_erased && floe_caller_owns(owner));
}

floe_status floe_unit_run_pass(floe_unit *unit, const char *name) {
  floe_flow_records records = floe_flow_records_take(unit->module);
  FLOE_TRY_IN(floe_run_pass(&unit->compilation, name), "'%s': pass %s", unit->files.model_file,
              name);
  // The private copies of functions go with their owners. Callers come before their callees.
  floe_module_filter_functions(unit->module, is_referenced, NULL);
  return floe_flow_records_settle(unit->module, records);
}

typedef struct {
  floe_sink sink;
  FILE *file;
} file_sink;

static floe_status write_to_file(floe_sink *sink, const void *data, size_t size) {
  bool is_written = !size || fwrite(data, size, 1, ((file_sink *)sink)->file) == 1;
  return is_written ? FLOE_OK : floe_fail_errno("cannot print the module");
}

floe_status floe_unit_print(floe_unit *unit, FILE *file) {
  file_sink sink = {{write_to_file}, file};
  return floe_mlir_print(unit->module, &sink.sink);
}

floe_status floe_unit_save(floe_unit *unit, const char *output, const floe_options *options) {
  floe_save_options saving = floe_unit_saving(unit, options ? options : &(floe_options){0});
  saving.graph_only = options && options->graph_only;
  saving.with_checkpoint = true;
  saving.with_assets = true;
  saving.with_extra_assets = true;
  return floe_module_save(unit->module, output, &saving, NULL);
}
