// Drops what spoke of the machine or the graph that a node came from: its device, its colocation,
// its recorded shapes, debug information and other hints, all of which start with an underscore.
//
// Keeps: the notes of calibration, hints that pick a kernel, a lowering or XLA, and all that an
// unknown op has but its colocation. In a GraphDef a loop over tensor lists is not lowered, since
// tf2onnx reads it only as a While.

#include "analysis/xla.h"
#include "passes/pass.h"
#include "rewrite/calibration_notes.h"

#define LOWERING "_lower_using_switch_merge"

static bool carries_lists(const floe_node *node) {
  bool carries = false;
  for (int i = 0; floe_node_call_form(node) == FLOE_CALLS_LOOP && i < node->output_count; i++) {
    carries |= node->outputs[i].dtype == FLOE_VARIANT;
  }
  return carries;
}

static bool is_annotation(const floe_node *node, const char *name) {
  if (!node->opcode->def || node->opcode->function) {
    return floe_text_equal(name, "_class") || floe_text_equal(name, "_output_shapes");
  }
  if (floe_text_equal(name, FLOE_MUST_COMPILE)) {
    return !floe_node_is_compiled_call(node);
  }
  if (floe_text_equal(name, "_xla_propagate_compile_time_consts")) {
    return !floe_graph_is_compiled(node->graph);
  }
  return name[0] == '_' && !floe_text_equal(name, "_kernel") && !floe_text_equal(name, LOWERING) &&
         !floe_is_calibration_note(name) && !floe_op_def_attr(node->opcode->def, name);
}

static floe_status strip_graph(floe_compilation *compilation, floe_graph *graph) {
  FLOE_EACH_NODE (node, graph) {
    node->device = NULL;
    node->details = NULL;
    if (compilation->target == FLOE_TARGET_GRAPH && carries_lists(node)) {
      floe_node_remove_attr(node, LOWERING);
    }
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
