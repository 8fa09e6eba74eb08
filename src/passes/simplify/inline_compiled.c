// Inlines the calls that `inline` left for XLA to compile, where that changes nothing.
//
//   y = PartitionedCall(x) {f = square, _XlaMustCompile}   =>   y = Mul(x, x)
//
// In a file a call stays, with its own function, while that holds any op that TensorFlow would not
// run, or would compute differently, without XLA. Other passes go on working inside it, and may
// remove that op. A plan has no XLA, so there every call is inlined.
//
// Needs: nodes that own their functions, as `inline` leaves them, and `follow-xla` done.

#include "analysis/xla.h"
#include "passes/pass.h"
#include "rewrite/caller_edit.h"
#include "rewrite/peephole.h"

static bool needs_xla(const floe_graph *graph) {
  FLOE_EACH_NODE (node, graph) {
    bool is_structure =
        node == graph->returns || floe_node_is(node, FLOE_ARGUMENT) || floe_caller_owns(node);
    if (!is_structure && !floe_node_runs_without_xla(node)) {
      return true;
    }
  }
  return false;
}

// A call within a compiled function is compiled with it.
static floe_status may_inline(floe_compilation *compilation, floe_node *call, bool *may) {
  *may = true;
  if (compilation->target == FLOE_TARGET_RUNTIME || floe_graph_is_compiled(call->graph)) {
    return FLOE_OK;
  }
  floe_graphs bodies = {0};
  FLOE_TRY(floe_compilation_infer_trusting(compilation, FLOE_TRUST_VARIABLES));
  FLOE_TRY(FLOE_PUSH(&compilation->scratch, &bodies, floe_caller_body(call, 0)));
  FLOE_TRY(floe_graphs_add_owned(&compilation->scratch, &bodies));
  for (size_t i = 0; *may && i < bodies.count; i++) {
    *may = !needs_xla(bodies.items[i]);
  }
  return FLOE_OK;
}

static floe_status find_calls(floe_compilation *compilation, floe_nodes *calls) {
  floe_graphs graphs;
  FLOE_TRY(floe_compilation_graphs(compilation, &graphs));
  for (size_t i = 0; i < graphs.count; i++) {
    floe_node *owner = floe_graph_owner(graphs.items[i]);
    bool may = false;
    if (owner && floe_node_is_compiled_call(owner) && !owner->is_fed) {
      FLOE_TRY(may_inline(compilation, owner, &may));
    }
    if (may) {
      FLOE_TRY(FLOE_PUSH(&compilation->scratch, calls, owner));
    }
  }
  return FLOE_OK;
}

floe_status floe_inline_compiled(floe_compilation *compilation) {
  floe_nodes calls = {0};
  FLOE_TRY(find_calls(compilation, &calls));
  // Inner calls go first, since inlining an outer one would replace them by copies.
  for (size_t i = calls.count; i-- > 0;) {
    floe_node *call = calls.items[i];
    bool is_done;
    FLOE_TRY(floe_caller_inline(call, floe_caller_body(call, 0)->function, 0, &compilation->scratch,
                                NULL, &is_done));
  }
  return FLOE_OK;
}
