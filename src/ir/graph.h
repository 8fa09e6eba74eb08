// A set of named nodes: a module's main graph, or the body of a function. The nodes are in no
// particular order, and TF1 loops make cycles.

#pragma once

#include "base/map.h"
#include "ir/node.h"
#include "ir/side_table.h"

typedef FLOE_VECTOR(floe_node *) floe_nodes;
typedef FLOE_VECTOR(floe_value *) floe_values;
typedef FLOE_TABLE(bool) floe_node_flags;

struct floe_graph {
  struct floe_module *module;
  struct floe_function *function; // NULL but for a body.
  floe_node *first;
  floe_node *last;
  size_t node_count;
  int id; // Below the module's graph_count, for side tables.
  int id_limit;
  floe_map names; // Erased nodes stay in it, which spares a search for each.
  // In a body, a FLOE_ARGUMENT node with one result for each input of the signature, and a nameless
  // FLOE_RETURN node, whose inputs are the results and whose control inputs are the control
  // outputs. They are among the nodes, and pinned.
  floe_nodes arguments;
  floe_node *returns;
  struct floe_graph_shapes *shapes; // Set by shape inference, and valid as long as its arena.
  floe_graph *older;
};

// Nodes mostly lie in memory in the order of their list, each followed by its edges and attributes.
static inline void floe_node_prefetch_ahead(const floe_node *node) {
  for (uintptr_t offset = 2048; offset < 2048 + 384; offset += 64) {
    __builtin_prefetch((const void *)((uintptr_t)node + offset));
  }
}

static inline floe_node *floe_node_skip_erased(floe_node *node) {
  floe_node_prefetch_ahead(node);
  while (node && node->is_erased) {
    node = node->next;
  }
  return node;
}

// Visits each node. The body may erase any, and may add some, which it may or may not be given.
#define FLOE_EACH_NODE(node, graph)                                                                \
  for (floe_node *node = (graph)->first; node; node = floe_node_skip_erased(node->next))

// An empty graph that belongs to `module`, though nothing there refers to it yet.
FLOE_MUST_USE floe_status floe_graph_create(struct floe_module *module, floe_graph **graph);

// Erases all nodes.
void floe_graph_clear(floe_graph *graph);

// NULL where there is none.
floe_node *floe_graph_find(const floe_graph *graph, floe_bytes name);

// Takes "node:2" or "node" apart. A suffix that is no index in range is part of the name.
floe_bytes floe_split_tensor_name(floe_bytes name, int *index);

// Whether two names are of one tensor, as "x" and "x:0" are.
bool floe_tensor_names_match(const char *a, const char *b);

// The node that "node" or "node:2" refers to, or NULL.
floe_node *floe_graph_find_named(const floe_graph *graph, const char *name);

// The node or the tensor of this name, or an error with the nearest names. A node may be named as
// one of its tensors is.
FLOE_MUST_USE floe_status floe_graph_node(const floe_graph *graph, const char *name,
                                          floe_node **node);
FLOE_MUST_USE floe_status floe_graph_value(const floe_graph *graph, const char *name,
                                           floe_value **value);

// `wish` if no node has it, else `wish` with a number after it.
FLOE_MUST_USE floe_status floe_graph_fresh_name(floe_graph *graph, const char *wish,
                                                const char **name);

// Adds a node without attributes, inputs or results at the end. Fails if the name is taken; a NULL
// name stays out of the table.
FLOE_MUST_USE floe_status floe_graph_add(floe_graph *graph, const char *name, floe_opcode *opcode,
                                         floe_node **node);

// Fails if the name is taken.
FLOE_MUST_USE floe_status floe_node_rename(floe_node *node, const char *name);

// Makes `node` the one owner of these bodies, which live in the module's arena. Whoever owned them
// before no longer does. With NULL, the node owns none.
void floe_node_own_bodies(floe_node *node, const floe_bodies *bodies);

// Takes a node out of its graph. Only nodes that are about to go too may still use it.
void floe_node_erase(floe_node *node);

// Erases `node` if nothing uses it and it is not pinned, and then likewise all that this leaves
// unused. `removable` may spare nodes; NULL spares none.
void floe_node_erase_unused(floe_node *node, bool (*removable)(const floe_node *));
