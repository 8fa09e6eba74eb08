#include "inspect/inspector.h"

#include "analysis/fact.h"
#include "analysis/inputs_outputs.h"
#include "analysis/shapes.h"
#include "compile/declared_shapes.h"
#include "session/specs.h"

typedef FLOE_VECTOR(floe_tensor_spec) spec_list;

static floe_status add_spec(floe_arena *arena, const floe_value *value, spec_list *list) {
  floe_tensor_spec spec = {.dtype = floe_dtype_base(value->dtype)};
  floe_shape shape = floe_declared_shape(value);
  FLOE_TRY(floe_arena_printf(arena, &spec.name, "%s:%d", value->node->name, value->index));
  FLOE_TRY(floe_value_key(arena, value, &spec.key));
  FLOE_TRY(floe_spec_set_shape(arena, &spec, &shape));
  return FLOE_PUSH(arena, list, spec);
}

static floe_status find_outputs(floe_inspector *self, const char *const *named, floe_arena *scratch,
                                floe_values *values) {
  floe_graph *graph = self->unit->module->main;
  floe_nodes likely = {0};
  if (!named) {
    FLOE_TRY(floe_likely_outputs(graph, scratch, &likely));
  }
  for (size_t i = 0; i < likely.count; i++) {
    FLOE_TRY(FLOE_PUSH(scratch, values, likely.items[i]->outputs));
  }
  for (; named && *named; named++) {
    floe_value *value;
    FLOE_TRY(floe_graph_value(graph, *named, &value));
    FLOE_TRY(FLOE_PUSH(scratch, values, value));
  }
  spec_list outputs = {0};
  for (size_t i = 0; i < values->count; i++) {
    FLOE_TRY(add_spec(self->arena, values->items[i], &outputs));
  }
  self->summary->outputs = (floe_tensor_specs){outputs.items, outputs.count};
  return FLOE_OK;
}

static floe_status find_inputs_and_outputs(floe_inspector *self, const floe_options *options) {
  FLOE_SCOPED_ARENA(scratch);
  floe_graph *graph = self->unit->module->main;
  floe_values outputs = {0};
  floe_values values = {0};
  spec_list inputs = {0};
  spec_list optional = {0};
  FLOE_TRY(find_outputs(self, options->outputs, &scratch, &outputs));
  if (!options->inputs) {
    FLOE_TRY(floe_likely_inputs(graph, outputs, &scratch, &values));
  }
  for (size_t i = 0; i < values.count; i++) {
    bool has_default = floe_node_has_default(values.items[i]->node);
    FLOE_TRY(add_spec(self->arena, values.items[i], has_default ? &optional : &inputs));
  }
  for (const char *const *name = options->inputs; name && *name; name++) {
    floe_value *value;
    FLOE_TRY(floe_graph_value(graph, *name, &value));
    FLOE_TRY(add_spec(self->arena, value, &inputs));
  }
  self->summary->inputs = (floe_tensor_specs){inputs.items, inputs.count};
  self->summary->optional_inputs = (floe_tensor_specs){optional.items, optional.count};
  return FLOE_OK;
}

static floe_status list_signatures(floe_inspector *self, const char *named) {
  floe_module *module = self->unit->module;
  floe_signature_summary *items;
  FLOE_TRY(FLOE_NEW(self->arena, items, module->serving.signatures.count));
  self->summary->signatures = items;
  for (size_t i = 0; i < module->serving.signatures.count; i++) {
    const floe_signature *signature = &module->serving.signatures.items[i];
    if (floe_signature_is_internal(signature) ||
        (named && !floe_text_equal(signature->key, named))) {
      continue;
    }
    floe_signature_summary *item = &items[self->summary->signature_count++];
    FLOE_TRY(floe_arena_text(self->arena, floe_bytes_of(signature->key), &item->key));
    FLOE_TRY(floe_arena_text(self->arena, floe_bytes_of(signature->method_name), &item->method));
    FLOE_TRY(floe_specs_describe(module, signature, self->arena, &item->inputs, &item->outputs));
  }
  return FLOE_OK;
}

floe_status floe_inspector_open(floe_inspector *inspector, const char *path,
                                const floe_options *options, floe_arena *owner) {
  FLOE_TRY(floe_unit_open(path, options, FLOE_TARGET_SAVED_MODEL, &inspector->unit));
  FLOE_TRY(floe_arena_own(owner, inspector->unit, floe_unit_disown));
  inspector->summary->node_count = inspector->unit->module->main->node_count;
  inspector->summary->function_count = inspector->unit->module->functions.count;
  FLOE_TRY(list_signatures(inspector, options->signature));
  bool picks_one =
      inspector->summary->signature_count > 1 && !options->outputs && !inspector->view.all_nodes;
  for (size_t i = 0; picks_one && i < inspector->summary->signature_count; i++) {
    if (floe_text_equal(inspector->summary->signatures[i].key, FLOE_DEFAULT_SIGNATURE)) {
      inspector->summary->main_signature = inspector->summary->signatures[i].key;
    }
  }
  bool has_signatures = inspector->summary->signature_count || options->signature;
  if (!has_signatures || options->outputs) {
    FLOE_TRY_IN(find_inputs_and_outputs(inspector, options), "'%s'", path);
  }
  return FLOE_OK;
}

static floe_status list_keys(floe_arena *arena, floe_tensor_specs specs, const char *const **list) {
  const char **keys;
  FLOE_TRY(FLOE_NEW(arena, keys, specs.count + 1));
  for (size_t i = 0; i < specs.count; i++) {
    keys[i] = specs.items[i].key;
  }
  *list = keys;
  return FLOE_OK;
}

static floe_status take_all_nodes(floe_inspector *self) {
  floe_compilation *compilation = &self->unit->compilation;
  self->view.all_nodes = true;
  compilation->keeps_sinks = true;
  FLOE_EACH_NODE (node, compilation->graph) {
    node->is_pinned = floe_node_is_placeholder(node) || !floe_node_is_used(node);
  }
  return floe_run_pass(compilation, "inline");
}

floe_status floe_inspector_select(floe_inspector *inspector, const floe_options *options) {
  const floe_graph_summary *summary = inspector->summary;
  floe_options chosen = *options;
  floe_interface interface;
  bool has_outputs = summary->signature_count || summary->outputs.count || options->signature;
  if (inspector->view.all_nodes || !has_outputs) {
    return take_all_nodes(inspector);
  }
  if (summary->outputs.count) {
    FLOE_TRY(list_keys(inspector->arena, summary->inputs, &chosen.inputs));
    FLOE_TRY(list_keys(inspector->arena, summary->outputs, &chosen.outputs));
  }
  FLOE_TRY(floe_unit_select(inspector->unit, &chosen, &interface));
  return floe_run_passes(&inspector->unit->compilation,
                         (const char *[]){"inline", "pin-defaults", "prune", NULL});
}

// Turns a large constant into a placeholder, so that no fold reads it from its file.
static floe_status stand_in_for_weight(floe_compilation *compilation, floe_node *node) {
  const floe_tensor *tensor = node->output_count ? floe_value_constant(node->outputs) : NULL;
  if (!tensor || tensor->count <= FLOE_FACT_ELEMENTS) {
    return FLOE_OK;
  }
  floe_attr attrs[] = {{"dtype", floe_attr_type(tensor->dtype)}, {"shape"}};
  FLOE_TRY(floe_attr_shape(&compilation->module->arena, &tensor->shape, &attrs[1].value));
  node->is_fed = true;
  return floe_node_become(node, &(floe_node_spec){"Placeholder", .attrs = {attrs, 2}});
}

floe_status floe_inspector_simplify(floe_inspector *inspector) {
  static const char *const passes[] = {"strip-annotations",  "remove-identities",
                                       "simplify-arguments", "constant-fold",
                                       "fold-branches",      "prune",
                                       "remove-identities",  NULL};
  if (inspector->view.all_nodes) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_each_node(&inspector->unit->compilation, stand_in_for_weight));
  return floe_run_passes(&inspector->unit->compilation, passes);
}

static floe_status shape_outputs(floe_inspector *self) {
  floe_module *module = self->unit->module;
  floe_tensor_spec *specs = (floe_tensor_spec *)self->summary->outputs.items;
  for (size_t i = 0; i < self->summary->outputs.count; i++) {
    const char *name = self->view.all_nodes
                           ? specs[i].name
                           : module->serving.signatures.items[0].outputs.items[i].tensor;
    floe_value *value;
    FLOE_TRY(floe_graph_value(module->main, name, &value));
    FLOE_TRY(floe_spec_set_shape(self->arena, &specs[i], floe_value_shape(value)));
  }
  return FLOE_OK;
}

floe_status floe_inspector_infer_shapes(floe_inspector *inspector) {
  FLOE_TRY(floe_infer_declared_shapes(&inspector->unit->compilation));
  return shape_outputs(inspector);
}
