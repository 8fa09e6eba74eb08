#include "rewrite/rewrite.h"

#include <stdlib.h>

#include "analysis/effects.h"
#include "ir/order.h"
#include "ops/control/branch.h"
#include "ops/resources.h"

// Control inputs that are copied one by one.
#define FEW_CONTROLS 8

floe_status floe_node_become_forward(floe_node *node, floe_value *value) {
  if (!floe_dtype_is_reference(value->dtype)) {
    return floe_node_become_identity(node, value);
  }
  floe_attr_value type = floe_attr_type(floe_dtype_base(value->dtype));
  return floe_node_become(
      node, &(floe_node_spec){"RefIdentity", FLOE_INPUTS(value), FLOE_ATTRS({"T", type})});
}

floe_status floe_value_anchor(floe_value *value, floe_node **anchor) {
  *anchor = value->node;
  if (floe_node_flow_role(value->node) != FLOE_FLOW_SWITCH) {
    return FLOE_OK;
  }
  // An Identity would read a variable, which may have no value.
  const char *op = floe_dtype_is_reference(value->dtype) ? "RefIdentity" : "Identity";
  FLOE_EACH_USE (use, value) {
    if (floe_node_is(use->user, op) && !use->user->control_count && !use->user->is_fed) {
      *anchor = use->user;
      return FLOE_OK;
    }
  }
  FLOE_TRY(floe_build_beside(value->node, "anchor", &(floe_node_spec){"NoOp"}, anchor));
  return floe_node_become_forward(*anchor, value);
}

floe_status floe_node_wait_for_value(floe_node *node, floe_value *value) {
  floe_node *anchor;
  FLOE_TRY(floe_value_anchor(value, &anchor));
  return floe_node_add_control(node, anchor);
}

floe_status floe_node_share_controls(floe_node *node, floe_node *source) {
  if (source->control_count > FEW_CONTROLS) {
    floe_node *group;
    FLOE_TRY(floe_build_beside(source, "waits", &(floe_node_spec){"NoOp"}, &group));
    FLOE_TRY(floe_node_inherit_controls(group, source));
    while (source->control_count) {
      floe_node_remove_control(source, source->control_count - 1);
    }
    FLOE_TRY(floe_node_add_control(source, group));
  }
  return floe_node_inherit_controls(node, source);
}

static int compare_ids(const void *a, const void *b) {
  return (*(floe_node *const *)a)->id - (*(floe_node *const *)b)->id;
}

floe_status floe_node_unique_controls(floe_node *node) {
  size_t count = (size_t)node->control_count;
  if (count < 2) {
    return FLOE_OK;
  }
  FLOE_SCOPED_ARENA(scratch);
  floe_node *few[16];
  floe_node **sources = few;
  if (count > FLOE_COUNT(few)) {
    FLOE_TRY(FLOE_NEW(&scratch, sources, count));
  }
  while (node->control_count) {
    sources[node->control_count - 1] = floe_node_control(node, node->control_count - 1);
    floe_node_remove_control(node, node->control_count - 1);
  }
  qsort(sources, count, sizeof *sources, compare_ids);
  for (size_t i = 0; i < count; i++) {
    if (!i || sources[i] != sources[i - 1]) {
      FLOE_TRY(floe_node_add_control(node, sources[i]));
    }
  }
  return FLOE_OK;
}

static bool may_have_frames(const floe_module *module) {
  return floe_module_may_use(module, "Enter") || floe_module_may_use(module, "RefEnter");
}

floe_status floe_build_operand(floe_node *user, const char *role, floe_tensor *tensor,
                               floe_value **value) {
  floe_node *constant;
  FLOE_TRY(floe_build_constant_beside(user, role, tensor, &constant));
  *value = constant->outputs;
  if (!may_have_frames(user->graph->module) || !user->input_count) {
    return FLOE_OK;
  }
  // A constant neighbour is in the right frame through its own control inputs, and stays free to
  // go.
  for (int i = 0; i < user->input_count; i++) {
    if (floe_value_constant(floe_node_input(user, i))) {
      return floe_node_share_controls(constant, floe_node_input(user, i)->node);
    }
  }
  return floe_node_wait_for_value(constant, floe_node_input(user, 0));
}

void floe_node_sweep(floe_node *node) {
  floe_node_erase_unused(node, floe_node_is_pure);
}

// A resource without a shared_name goes by its node's name, which a copy may not have.
static floe_status state_resource_name(const floe_node *node, floe_node *copy) {
  const char *name = floe_resource_name(node);
  const floe_function *function = node->graph->function;
  if (floe_node_attr(node, "use_node_name_sharing")) {
    // Such a table is its node's alone, though another function may have a node of the same name.
    if (function && name == node->name && !floe_node_flag(node, "use_node_name_sharing", false)) {
      FLOE_TRY(floe_module_scoped_name(copy->graph->module, function->def.name, name, &name));
    }
    // Without this, tf.saved_model.load gives each node a table of its own, whatever its
    // shared_name.
    FLOE_TRY(floe_node_set_attr(copy, "use_node_name_sharing", floe_attr_bool(true)));
  }
  return floe_node_set_attr(copy, "shared_name", floe_attr_string(name));
}

floe_status floe_node_fix_resource_name(floe_node *node) {
  return floe_node_names_resource(node) ? state_resource_name(node, node) : FLOE_OK;
}

floe_status floe_node_copy(const floe_node *node, floe_graph *graph, const char *wish,
                           floe_node **copy) {
  FLOE_TRY(floe_node_clone(node, graph, wish, copy));
  return floe_node_names_resource(node) ? state_resource_name(node, *copy) : FLOE_OK;
}

// In a large graph each node, its name and the name's place in the table are three misses of the
// cache, each of which needs the one before. So they are started in turn, some nodes ahead.
static void prefetch_copy(floe_nodes nodes, size_t index, const floe_graph *graph) {
  if (index + 12 < nodes.count) {
    __builtin_prefetch(nodes.items[index + 12]);
    __builtin_prefetch(&nodes.items[index + 12]->name);
    __builtin_prefetch(nodes.items[index + 8]->name);
    __builtin_prefetch(nodes.items[index + 8]->attrs.items);
    __builtin_prefetch(nodes.items[index + 8]->outputs);
    floe_map_prefetch(&graph->names, floe_bytes_of(nodes.items[index + 4]->name));
  }
}

floe_status floe_nodes_copy(floe_nodes nodes, floe_graph *graph, floe_copies *copies) {
  FLOE_TRY(floe_map_reserve(&graph->module->arena, &graph->names, graph->node_count + nodes.count));
  for (size_t i = 0; i < nodes.count; i++) {
    floe_node *node = nodes.items[i];
    floe_node *copy;
    prefetch_copy(nodes, i, graph);
    FLOE_TRY(floe_node_copy(node, graph, node->name, &copy));
    FLOE_AT(copies, node) = copy;
  }
  for (size_t i = 0; i < nodes.count; i++) {
    FLOE_TRY(floe_node_connect_clone(nodes.items[i], copies));
  }
  return FLOE_OK;
}

floe_status floe_graph_copy_cone(const floe_graph *source, floe_nodes roots, floe_graph *graph,
                                 floe_arena *arena, floe_copies *copies) {
  floe_nodes cone;
  FLOE_TRY(FLOE_NODE_TABLE(arena, copies, source));
  FLOE_TRY(floe_graph_cone(source, roots, NULL, NULL, arena, &cone));
  return floe_nodes_copy(cone, graph, copies);
}
