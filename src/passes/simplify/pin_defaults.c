// Gives each PlaceholderWithDefault that is not fed its default, which lets it fold.
//
//   training = PlaceholderWithDefault(false)   =>   training = Identity(false)

#include "passes/pass.h"

static floe_status pin_graph(floe_compilation *compilation, floe_graph *graph) {
  (void)compilation;
  FLOE_EACH_NODE (node, graph) {
    if (floe_node_is(node, "PlaceholderWithDefault") && !node->is_fed) {
      FLOE_TRY(floe_node_become_identity(node, floe_node_input(node, 0)));
    }
  }
  return FLOE_OK;
}

floe_status floe_pin_defaults(floe_compilation *compilation) {
  return floe_each_graph(compilation, pin_graph);
}
