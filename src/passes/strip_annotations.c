// Drops what spoke of the machine or the graph that a node came from: its device, its colocation,
// its recorded shapes, debug information and other hints, all of which start with an underscore.
//
// Keeps: hints that pick a kernel or a lowering, and all that an unknown op has but its colocation.

#include "passes/pass.h"

static bool is_annotation(const floe_node *node, const char *name) {
  if (!node->opcode->def || node->opcode->function) {
    return floe_text_equal(name, "_class") || floe_text_equal(name, "_output_shapes");
  }
  return name[0] == '_' && !floe_text_equal(name, "_kernel") &&
         !floe_text_equal(name, "_lower_using_switch_merge") &&
         !floe_op_def_attr(node->opcode->def, name);
}

static floe_status strip_graph(floe_compilation *compilation, floe_graph *graph) {
  (void)compilation;
  FLOE_EACH_NODE (node, graph) {
    node->device = NULL;
    node->details = NULL;
    for (size_t i = node->attrs.count; i-- > 0;) {
      if (is_annotation(node, node->attrs.items[i].name)) {
        floe_node_remove_attr(node, node->attrs.items[i].name);
      }
    }
  }
  return FLOE_OK;
}

floe_status floe_strip_annotations(floe_compilation *compilation) {
  return floe_each_graph(compilation, strip_graph);
}
