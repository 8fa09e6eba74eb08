// Names the outputs and settles the inputs, once the passes are done.

#include "analysis/effects.h"
#include "analysis/inputs_outputs.h"
#include "analysis/shapes.h"
#include "compile/interface.h"
#include "ir/order.h"
#include "ops/control/branch.h"

// The Identity that held an output's name goes if the node behind it can take that name. A tensor's
// name has an index, which must fit too; a key means result 0.
static floe_status absorb_identity(floe_node *identity, floe_endpoint *endpoint) {
  floe_graph *graph = identity->graph;
  if (!floe_node_is(identity, "Identity") || identity->control_count) {
    return FLOE_OK;
  }
  floe_value *value = floe_node_input(identity, 0);
  floe_node *producer = value->node;
  int index = 0;
  floe_bytes wish = endpoint->is_named_by_tensor
                        ? floe_split_tensor_name(floe_bytes_of(endpoint->key), &index)
                        : floe_bytes_of(identity->name);
  const floe_node *holder = floe_graph_find(graph, wish);
  // A placeholder that is not pinned yet is about to be found as an input, under its own name.
  bool can_rename = !producer->is_pinned && !floe_node_is_placeholder(producer) &&
                    (!holder || holder == identity);
  if (index != value->index || (holder != producer && !can_rename) || floe_value_is_handle(value) ||
      floe_node_flow_role(producer) == FLOE_FLOW_SWITCH) {
    return FLOE_OK;
  }
  const char *name;
  FLOE_TRY(floe_arena_text(&graph->module->arena, wish, &name));
  floe_value_replace(identity->outputs, value);
  floe_value_replace(&identity->control, &producer->control);
  floe_node_erase(identity);
  FLOE_TRY(floe_node_rename(producer, name));
  producer->is_pinned = true;
  return floe_arena_printf(&graph->module->arena, &endpoint->tensor, "%s:%d", name, index);
}

// Results 0 go first, since their Identity holds the name that the node's other results need.
static floe_status name_outputs(floe_compilation *compilation, floe_dense_endpoints outputs) {
  for (int is_first = 1; is_first >= 0; is_first--) {
    for (size_t i = 0; i < outputs.count; i++) {
      floe_node *node;
      int index;
      floe_split_tensor_name(floe_bytes_of(outputs.items[i]->key), &index);
      if ((index == 0) == is_first) {
        FLOE_TRY(floe_graph_node(compilation->graph, outputs.items[i]->tensor, &node));
        FLOE_TRY(absorb_identity(node, outputs.items[i]));
      }
    }
  }
  return FLOE_OK;
}

static floe_status add_input(floe_module *module, floe_signature *signature, floe_node *node) {
  floe_endpoint input = {node->name, .dtype = node->outputs[0].dtype};
  node->is_pinned = true;
  FLOE_TRY(floe_arena_printf(&module->arena, &input.tensor, "%s:0", node->name));
  return FLOE_PUSH(&module->arena, &signature->inputs, input);
}

// Each output still has its Identity, so an input that is an output counts as used.
static floe_status drop_unused_inputs(floe_graph *graph, floe_endpoints *inputs) {
  size_t kept = 0;
  for (size_t i = 0; i < inputs->count; i++) {
    floe_node *node = NULL;
    if (inputs->items[i].form == FLOE_FORM_DENSE) {
      FLOE_TRY(floe_graph_node(graph, inputs->items[i].tensor, &node));
    }
    if (!node || floe_node_is_used(node)) {
      inputs->items[kept++] = inputs->items[i];
    } else {
      floe_node_erase(node);
    }
  }
  inputs->count = kept;
  return FLOE_OK;
}

floe_status floe_refuse_unfed(const floe_node *placeholder) {
  return floe_advise(floe_fail(FLOE_INVALID,
                               "the outputs need the placeholder '%s' (%s), which is no input",
                               placeholder->name, floe_dtype_name(placeholder->outputs[0].dtype)),
                     "add it to {inputs}, or fix it with {values}");
}

static floe_status settle_inputs(floe_compilation *compilation, floe_signature *signature,
                                 floe_dense_endpoints outputs, bool finds_inputs) {
  floe_arena *arena = &compilation->scratch;
  floe_graph *graph = compilation->graph;
  floe_dense_endpoints inputs = {0};
  floe_nodes cone = {0};
  floe_map fed = {0};
  floe_node *node;
  FLOE_TRY(floe_endpoints_flatten(graph->module, signature->inputs, arena, &inputs));
  for (size_t i = 0; i < inputs.count; i++) {
    FLOE_TRY(floe_graph_node(graph, inputs.items[i]->tensor, &node));
    FLOE_TRY(floe_map_put(arena, &fed, floe_bytes_of(node->name), node));
  }
  for (size_t i = 0; i < outputs.count; i++) {
    FLOE_TRY(floe_graph_node(graph, outputs.items[i]->tensor, &node));
    FLOE_TRY(FLOE_PUSH(arena, &cone, node));
  }
  FLOE_TRY(floe_graph_cone(graph, cone, NULL, NULL, arena, &cone));
  for (size_t i = 0; i < cone.count; i++) {
    node = cone.items[i];
    if (floe_node_is_placeholder(node) && !floe_map_find(&fed, floe_bytes_of(node->name))) {
      if (!finds_inputs) {
        return floe_annotate(floe_refuse_unfed(node), "signature '%s'", signature->key);
      }
      FLOE_TRY(add_input(graph->module, signature, node));
    }
  }
  return FLOE_OK;
}

// A placeholder knows its shape better than a signature does.
static floe_status describe_inputs(floe_compilation *compilation, floe_signature *signature) {
  floe_dense_endpoints inputs = {0};
  FLOE_TRY(floe_endpoints_flatten(compilation->module, signature->inputs, &compilation->scratch,
                                  &inputs));
  for (size_t i = 0; i < inputs.count; i++) {
    floe_node *node;
    FLOE_TRY(floe_graph_node(compilation->graph, inputs.items[i]->tensor, &node));
    floe_shape shape = floe_placeholder_shape(node);
    if (shape.rank >= 0 || inputs.items[i]->shape.kind != FLOE_ATTR_SHAPE) {
      FLOE_TRY(floe_attr_shape(&compilation->module->arena, &shape, &inputs.items[i]->shape));
    }
  }
  return FLOE_OK;
}

// Adds what inference finds to what the signature says.
static floe_status describe_outputs(floe_compilation *compilation, floe_dense_endpoints outputs) {
  floe_graphs graphs;
  FLOE_TRY(floe_compilation_graphs(compilation, &graphs));
  FLOE_TRY(
      floe_shapes_infer(graphs, compilation->context, FLOE_TRUST_INPUTS, &compilation->scratch));
  for (size_t i = 0; i < outputs.count; i++) {
    floe_endpoint *output = outputs.items[i];
    floe_shape shape = floe_attr_as_shape(&output->shape);
    if (strchr(output->tensor, ':')) {
      floe_value *value;
      FLOE_TRY(floe_graph_value(compilation->graph, output->tensor, &value));
      FLOE_TRY(floe_status_forgive(floe_shape_merge(&shape, floe_value_shape(value))));
    }
    FLOE_TRY(floe_attr_shape(&compilation->module->arena, &shape, &output->shape));
  }
  return FLOE_OK;
}

floe_status floe_finish_interface(floe_compilation *compilation, const floe_interface *interface) {
  floe_module *module = compilation->module;
  floe_dense_endpoints vague = {0};
  for (size_t i = 0; i < module->serving.signatures.count; i++) {
    floe_signature *signature = &module->serving.signatures.items[i];
    floe_dense_endpoints outputs = {0};
    FLOE_TRY(floe_endpoints_flatten(module, signature->outputs, &compilation->scratch, &outputs));
    if (interface->inputs_are_guessed) {
      FLOE_TRY(drop_unused_inputs(compilation->graph, &signature->inputs));
    }
    FLOE_TRY(name_outputs(compilation, outputs));
    FLOE_TRY(settle_inputs(compilation, signature, outputs, interface->finds_inputs));
    FLOE_TRY(describe_inputs(compilation, signature));
    for (size_t k = 0; k < outputs.count; k++) {
      bool is_vague = interface->fixes_shapes || !outputs.items[k]->shape.kind;
      if (is_vague) {
        FLOE_TRY(FLOE_PUSH(&compilation->scratch, &vague, outputs.items[k]));
      }
    }
  }
  return vague.count ? describe_outputs(compilation, vague) : FLOE_OK;
}
