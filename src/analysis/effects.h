// Which state each node reads and writes, through branches, loops and the functions that nodes own.
//
// Handles that may meet in one value are put in one class, and a class is the unit of all
// reasoning. Nearly always it is one variable or table.

#pragma once

#include "analysis/callers.h"

typedef struct floe_state_class {
  floe_nodes origins; // The nodes that name its resources.
  floe_values values; // All handles and references to them.
  floe_node *writer;  // One node that may change them, or NULL.
  // Its handles come from or go to where floe cannot follow, so anything may be done with them.
  bool escapes;
  int id; // Its place among the classes, for side tables.
  struct floe_state_class *parent;
} floe_state_class;

typedef struct floe_effects {
  FLOE_VECTOR(floe_state_class *) classes; // In the order of the graphs.
  floe_map by_value;
} floe_effects;

typedef enum floe_access {
  FLOE_ACCESS_PASSES = 0, // Hands the handle on.
  FLOE_ACCESS_READS = 1,
  FLOE_ACCESS_WRITES = 2, // And may read, for its results.
  FLOE_ACCESS_UNKNOWN = 3,
} floe_access;

static inline bool floe_value_is_handle(const floe_value *value) {
  return value->dtype == FLOE_RESOURCE || floe_dtype_is_reference(value->dtype);
}

// Whether the node's op is one of `ops`, which end with NULL.
static inline bool floe_node_is_among(const floe_node *node, const char *const *ops) {
  while (*ops && !floe_node_is(node, *ops)) {
    ops++;
  }
  return *ops != NULL;
}

// Whether result 0 is the resource that the node's container and name stand for. Unlike the trait,
// this covers ops that floe cannot run, such as queues.
bool floe_node_names_resource(const floe_node *node);

// An item of `_class` that starts so names a node that this one is placed with.
#define FLOE_LOCATION "loc:@"

// Whether the node is a variable of either kind.
bool floe_node_is_variable(const floe_node *node);

// Whether the node is a lookup table; and whether that is one whose entries are set once for all.
bool floe_node_is_table(const floe_node *node);
bool floe_table_is_fixed(const floe_node *table);

// What a node does with a handle that is one of its inputs.
floe_access floe_use_access(const floe_use *use);

// Whether running the node matters for a reason other than its results, its writes to handles and
// the functions that it owns: it checks, prints, or is unknown.
bool floe_node_has_side_effect(const floe_node *node);

// Whether the results follow from the inputs alone, and nothing is lost if the node does not run.
// Placeholders, control flow and nodes that run functions are not pure. Nor is an op that XLA
// will compile and may compute in a way of its own.
bool floe_node_is_pure(const floe_node *node);

// For a pass that looks ahead from a node to its user. A user with very many operands counts as
// impure, since reading all of them once for each would take quadratic time.
bool floe_use_has_pure_user(const floe_use *use);

// `graphs` must hold all bodies that their nodes own. The result lives in `arena`.
FLOE_MUST_USE floe_status floe_effects_find(floe_graphs graphs, floe_arena *arena,
                                            floe_effects *effects);

// NULL for a value that is no handle.
floe_state_class *floe_effects_class(const floe_effects *effects, const floe_value *value);
