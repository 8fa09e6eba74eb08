#include "rewrite/initializer.h"

#include "ir/order.h"
#include "rewrite/rewrite.h"

floe_status floe_build_namesake(floe_compilation *compilation, floe_node *origin,
                                floe_node **namesake) {
  FLOE_TRY(floe_node_fix_resource_name(origin));
  FLOE_TRY(floe_node_clone(origin, compilation->graph, origin->name, namesake));
  for (int i = 0; i < origin->input_count; i++) {
    floe_value *operand = floe_node_input(origin, i);
    floe_node *copy;
    FLOE_REQUIRE(floe_value_constant(operand), "'%s' is made from '%s', which is not constant",
                 origin->name, operand->node->name);
    FLOE_TRY(floe_node_clone(operand->node, compilation->graph, operand->node->name, &copy));
    floe_use_set(&(*namesake)->inputs[i], copy->outputs);
  }
  return FLOE_OK;
}

floe_status floe_build_assignment(floe_node *variable, floe_value *value, floe_node **assignment) {
  floe_attr_value dtype = floe_attr_type(value->dtype);
  floe_node_spec resource = {"AssignVariableOp", FLOE_INPUTS(variable->outputs, value),
                             FLOE_ATTRS({"dtype", dtype})};
  floe_node_spec reference = {"Assign", resource.inputs,
                              FLOE_ATTRS({"T", dtype}, {"validate_shape", floe_attr_bool(false)})};
  bool is_resource = variable->outputs[0].dtype == FLOE_RESOURCE;
  return floe_build_beside(variable, "Assign", is_resource ? &resource : &reference, assignment);
}

// The loader feeds these by name, so they can be neither copied nor made to wait.
static bool is_loader_input(const floe_node *node) {
  const floe_serving *serving = &node->graph->module->serving;
  bool is_one = floe_node_is_of_family(node, "Placeholder");
  for (size_t i = 0; i < serving->assets.count; i++) {
    int index;
    floe_bytes tensor = floe_bytes_of(serving->assets.items[i].tensor);
    is_one |= floe_bytes_is(floe_split_tensor_name(tensor, &index), node->name);
  }
  return is_one;
}

static bool leads_from_loader_input(const floe_use *edge, const void *argument) {
  (void)argument;
  return is_loader_input(edge->value->node);
}

// The nodes of the initializer that anything else uses too, in an order that runs.
static floe_status find_shared(floe_arena *arena, floe_node *initializer, floe_nodes cone,
                               floe_nodes *shared) {
  floe_graph *graph = initializer->graph;
  floe_nodes others = {0};
  bool *is_inside;
  FLOE_TRY(FLOE_NEW(arena, is_inside, (size_t)graph->id_limit));
  for (size_t i = 0; i < cone.count; i++) {
    is_inside[cone.items[i]->id] = true;
  }
  FLOE_EACH_NODE (node, graph) {
    bool is_other = !is_inside[node->id] || (node->is_pinned && node != initializer);
    if (is_other) {
      FLOE_TRY(FLOE_PUSH(arena, &others, node));
    }
  }
  FLOE_TRY(floe_graph_cone(graph, others, NULL, NULL, arena, &others));
  for (size_t i = 0; i < others.count; i++) {
    if (is_inside[others.items[i]->id]) {
      FLOE_TRY(FLOE_PUSH(arena, shared, others.items[i]));
    }
  }
  return FLOE_OK;
}

// A signature that shared a node with the initializer would run `start` on every call, so the
// initializer gets its own copies before its sources are made to wait.
static floe_status run_after(floe_arena *arena, floe_node **initializer, floe_node *start) {
  floe_graph *graph = start->graph;
  floe_nodes cone;
  floe_nodes shared = {0};
  FLOE_TRY(floe_graph_cone(graph, (floe_nodes){initializer, 1}, leads_from_loader_input, NULL,
                           arena, &cone));
  FLOE_TRY(find_shared(arena, *initializer, cone, &shared));
  // A node that is not shared serves as its own copy.
  floe_copies copies;
  FLOE_TRY(FLOE_NODE_TABLE(arena, &copies, graph));
  FLOE_EACH_NODE (node, graph) {
    FLOE_AT(&copies, node) = node;
  }
  FLOE_TRY(floe_nodes_copy(shared, graph, &copies));
  for (size_t i = 0; i < cone.count; i++) {
    floe_node *node = FLOE_AT(&copies, cone.items[i]);
    bool is_source = true;
    for (int k = 0; k < floe_node_edge_count(node); k++) {
      floe_use *edge = floe_node_edge(node, k);
      floe_node *source =
          node == cone.items[i] ? FLOE_AT(&copies, edge->value->node) : edge->value->node;
      int index = edge->value->index;
      floe_use_set(edge, index == FLOE_CONTROL ? &source->control : &source->outputs[index]);
      is_source &= is_loader_input(source);
    }
    if (is_source) {
      FLOE_TRY(floe_node_add_control(node, start));
    }
  }
  *initializer = FLOE_AT(&copies, *initializer);
  return FLOE_OK;
}

floe_status floe_initializer_prepend(floe_compilation *compilation, floe_nodes steps) {
  floe_module *module = compilation->module;
  floe_names *initializers = &module->serving.initializers;
  floe_node *start;
  const char *name = initializers->count ? "SessionInitializerStart" : "SessionInitializerFunction";
  FLOE_TRY(floe_build(compilation->graph, name, &(floe_node_spec){"NoOp"}, &start));
  floe_node *initializer = start;
  if (initializers->count) {
    FLOE_TRY(floe_graph_node(compilation->graph, initializers->items[0], &initializer));
    FLOE_TRY(run_after(&compilation->scratch, &initializer, start));
  } else {
    FLOE_TRY(FLOE_PUSH(&module->arena, initializers, NULL));
  }
  for (size_t i = 0; i < steps.count; i++) {
    FLOE_TRY(floe_node_add_control(start, steps.items[i]));
  }
  initializers->items[0] = initializer->name;
  initializer->is_pinned = true;
  module->serving.is_present = true;
  return FLOE_OK;
}
