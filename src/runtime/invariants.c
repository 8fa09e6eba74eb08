#include "runtime/invariants.h"

#include "analysis/effects.h"

static bool is_loop_body(const floe_graph *graph) {
  const floe_node *owner = floe_graph_owner(graph);
  return owner && floe_node_call_form(owner) == FLOE_CALLS_LOOP &&
         floe_caller_body(owner, 1) == graph;
}

bool floe_argument_is_invariant(const floe_graph *graph, size_t index) {
  return is_loop_body(graph) && index < (size_t)graph->returns->input_count &&
         floe_node_input(graph->returns, (int)index) == graph->arguments.items[index]->outputs;
}

floe_status floe_schedule_invariants(const floe_graph *graph, floe_arena *arena,
                                     floe_schedule *schedule, size_t *count) {
  *count = 0;
  if (!is_loop_body(graph)) {
    return FLOE_OK;
  }
  bool *is_invariant;
  floe_schedule varying = {0};
  FLOE_TRY(FLOE_NEW(arena, is_invariant, (size_t)graph->id_limit));
  for (size_t i = 0; i < graph->arguments.count; i++) {
    is_invariant[graph->arguments.items[i]->id] = floe_argument_is_invariant(graph, i);
  }
  for (size_t i = 0; i < schedule->count; i++) {
    floe_event event = schedule->items[i];
    bool stays = event.node && floe_node_is_pure(event.node);
    for (int k = 0; stays && k < floe_node_edge_count(event.node); k++) {
      stays = is_invariant[floe_node_edge(event.node, k)->value->node->id];
    }
    if (stays) {
      is_invariant[event.node->id] = true;
      schedule->items[(*count)++] = event;
    } else {
      FLOE_TRY(FLOE_PUSH(arena, &varying, event));
    }
  }
  floe_copy(schedule->items + *count, varying.items, varying.count * sizeof *varying.items);
  return FLOE_OK;
}
