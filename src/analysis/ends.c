#include "analysis/ends.h"

#include "analysis/effects.h"
#include "ir/order.h"
#include "ops/control/branch.h"

// What TensorFlow's Python adds for training and saving goes by these names.
static bool is_scaffolding(const floe_node *node) {
  static const char *const scopes[] = {"save/",          "save_",
                                       "gradients/",     "gradients_",
                                       "saver_filename", "report_uninitialized_variables"};
  bool is_one = strstr(node->name, "/gradients/") || strstr(node->name, "/Initializer/") ||
                strstr(floe_node_op(node), "Summary");
  for (size_t i = 0; i < FLOE_COUNT(scopes); i++) {
    is_one |= floe_bytes_starts_with(floe_bytes_of(node->name), scopes[i]);
  }
  for (int i = 0; i < node->input_count; i++) {
    is_one |= floe_value_is_handle(floe_node_input(node, i)) && !floe_node_call_form(node) &&
              floe_use_access(&node->inputs[i]) == FLOE_ACCESS_WRITES;
  }
  return is_one || !node->output_count;
}

static bool brings_data(const floe_node *node) {
  const char *op = floe_node_op(node);
  return floe_node_is_placeholder(node) || floe_node_is(node, "PlaceholderWithDefault") ||
         strstr(op, "IteratorGetNext") || strstr(op, "QueueDequeue");
}

static bool is_read(const floe_node *node) {
  bool has_reader = false;
  for (int i = 0; i < node->output_count; i++) {
    FLOE_EACH_USE (use, &node->outputs[i]) {
      has_reader |= !is_scaffolding(use->user) || floe_node_is(use->user, "Assert");
    }
  }
  return has_reader;
}

// The pivots and the unused exits of TF1's control flow are read by nothing, and mean nothing.
static bool is_plumbing(const floe_node *node) {
  const floe_node *source = floe_node_is(node, "Identity") ? floe_node_input(node, 0)->node : node;
  floe_flow_role role = floe_node_flow_role(source);
  return role == FLOE_FLOW_SWITCH || (source == node && role && role != FLOE_FLOW_MERGE) ||
         brings_data(node) || floe_node_is(node, "Shape") || floe_node_is(node, "Size") ||
         floe_node_is(node, "Rank") || (node->control.uses && source != node);
}

static bool is_typical_result(const floe_node *node) {
  static const char *const ops[] = {"Softmax", "Sigmoid", "ArgMax", "TopKV2", "Identity"};
  bool is_one = false;
  for (size_t i = 0; i < FLOE_COUNT(ops); i++) {
    is_one |= floe_node_is(node, ops[i]);
  }
  return is_one;
}

floe_status floe_likely_outputs(floe_graph *graph, floe_arena *arena, floe_nodes *outputs) {
  floe_nodes order;
  bool has_inputs = false;
  FLOE_TRY(floe_graph_order(graph, arena, &order));
  FLOE_EACH_NODE (node, graph) {
    node->link = brings_data(node) && !is_scaffolding(node) ? node : NULL;
    has_inputs |= node->link != NULL;
  }
  for (size_t i = 0; i < order.count; i++) {
    floe_node *node = order.items[i];
    for (int k = 0; !node->link && k < node->input_count && !is_scaffolding(node); k++) {
      node->link = floe_node_input(node, k)->node->link;
    }
  }
  *outputs = (floe_nodes){0};
  for (int is_typical = 1; is_typical >= 0; is_typical--) {
    for (size_t i = 0; i < order.count; i++) {
      floe_node *node = order.items[i];
      bool is_computed = has_inputs ? node->link != NULL : !is_scaffolding(node);
      if (is_computed && is_typical_result(node) == is_typical && !is_plumbing(node) &&
          !is_read(node)) {
        FLOE_TRY(FLOE_PUSH(arena, outputs, node));
      }
    }
  }
  return FLOE_OK;
}
