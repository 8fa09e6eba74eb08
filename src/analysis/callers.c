#include "analysis/callers.h"

int floe_caller_count(const floe_node *node) {
  if (node->bodies) {
    return node->bodies->count;
  }
  floe_call_form form = floe_node_call_form(node);
  if (form == FLOE_CALLS_NOTHING || form == FLOE_CALLS_ONCE) {
    return form == FLOE_CALLS_ONCE;
  }
  if (!floe_op_def_attr(node->opcode->def, "branches")) {
    return 2;
  }
  const floe_attr_value *branches = floe_node_attr_of(node, "branches", FLOE_ATTR_LIST);
  return branches && branches->list.count ? (int)branches->list.count : 1;
}

const char *floe_caller_attr(const floe_node *node, int index) {
  switch (floe_node_call_form(node)) {
  case FLOE_CALLS_LOOP:
    return index ? "body" : "cond";
  case FLOE_CALLS_BRANCH:
    if (floe_op_def_attr(node->opcode->def, "branches")) {
      return "branches";
    }
    return index ? "else_branch" : "then_branch";
  default:
    return "f";
  }
}

floe_function_ref floe_caller_reference(const floe_node *node, int index) {
  if (node->opcode->function) {
    return (floe_function_ref){floe_node_op(node), node->attrs};
  }
  const floe_attr_value *value = floe_node_attr(node, floe_caller_attr(node, index));
  if (value && value->kind == FLOE_ATTR_LIST && (size_t)index < value->list.count) {
    value = &value->list.items[index];
  }
  return value && value->kind == FLOE_ATTR_FUNCTION ? *value->function : (floe_function_ref){0};
}

floe_status floe_graphs_add_owned(floe_arena *arena, floe_graphs *graphs) {
  for (size_t i = 0; i < graphs->count && graphs->items[i]->module->functions.count; i++) {
    floe_graphs_prefetch_ahead(*graphs, i);
    FLOE_EACH_NODE (node, graphs->items[i]) {
      for (int k = 0; node->bodies && k < node->bodies->count; k++) {
        FLOE_TRY(FLOE_PUSH(arena, graphs, node->bodies->items[k]));
      }
    }
  }
  return FLOE_OK;
}
