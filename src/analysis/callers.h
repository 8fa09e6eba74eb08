// Nodes that own the functions that they run. Once `inline` has given each If, Case and While its
// own copies, a module is a tree of graphs, and facts can flow between a node and its bodies.

#pragma once

#include "ir/module.h"
#include "ops/control/function.h"

typedef FLOE_VECTOR(floe_graph *) floe_graphs;

// For a loop over `graphs` that is at `index`: starts to fetch a graph that comes a little later.
// Unless it is inlined at once, GCC takes it for a function without effects, and drops the calls.
static inline __attribute__((always_inline)) void floe_graphs_prefetch_ahead(floe_graphs graphs,
                                                                             size_t index) {
  if (index + 8 >= graphs.count) {
    return;
  }
  // A body is copied in one go, so its first nodes lie just behind it.
  uintptr_t start = (uintptr_t)graphs.items[index + 8];
  for (uintptr_t offset = 0; offset < 1536; offset += 64) {
    __builtin_prefetch((const void *)(start + offset));
  }
}

// How many functions a call, an If, a Case or a While runs; 0 for any other node. An If's are the
// then and the else branch, and a While's are the condition and the body.
int floe_caller_count(const floe_node *node);

// One of them. Its name is NULL if the attribute is malformed.
floe_function_ref floe_caller_reference(const floe_node *node, int index);

// The attribute that holds it, alone or in a list.
const char *floe_caller_attr(const floe_node *node, int index);

// The body of one of them if the node owns it, else NULL.
static inline floe_graph *floe_caller_body(const floe_node *node, int index) {
  assert(!node->bodies || index < node->bodies->count);
  return node->bodies ? node->bodies->items[index] : NULL;
}

// Whether the node runs functions, and owns them all.
static inline bool floe_caller_owns(const floe_node *node) {
  return node->bodies != NULL;
}

// The operand that is argument 0 of the functions.
static inline int floe_caller_first_argument(const floe_node *node) {
  return floe_node_call_form(node) == FLOE_CALLS_BRANCH;
}

// Whether the results of function `index` are those of the node: all but a loop's condition.
static inline bool floe_caller_yields(const floe_node *node, int index) {
  return floe_node_call_form(node) != FLOE_CALLS_LOOP || index == 1;
}

// TensorFlow starts a While's operands with a counter and a bound on it, and converters rely on
// finding them there. This is 2 for a loop that looks so, else 0.
static inline int floe_loop_header_size(const floe_node *node) {
  bool has_header = floe_node_call_form(node) == FLOE_CALLS_LOOP && node->input_count > 2 &&
                    floe_node_input(node, 0)->dtype == FLOE_INT32 &&
                    floe_node_input(node, 1)->dtype == FLOE_INT32;
  return has_header ? 2 : 0;
}

// The node that owns the graph's function, or NULL.
static inline floe_node *floe_graph_owner(const floe_graph *graph) {
  return graph->function ? graph->function->owner : NULL;
}

// Appends to `graphs` all bodies that the nodes of those in it own, at any depth: callers come
// first.
FLOE_MUST_USE floe_status floe_graphs_add_owned(floe_arena *arena, floe_graphs *graphs);
