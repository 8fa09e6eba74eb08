// TensorFlow 1 builds branches and loops from single nodes, and not from functions. A Switch sends
// its input to one result and marks the others dead, and whatever reads a dead value is dead too,
// up to a Merge. A loop is a cycle of nodes, which values reach through an Enter and leave through
// an Exit.

#pragma once

#include "ir/node.h"

typedef enum floe_flow_role {
  FLOE_FLOW_NONE,
  FLOE_FLOW_SWITCH,    // All results but one are dead.
  FLOE_FLOW_MERGE,     // Live if any input is. Control inputs only order it.
  FLOE_FLOW_ENTER,     // Into a loop's frame.
  FLOE_FLOW_EXIT,      // Out of it.
  FLOE_FLOW_NEXT,      // Into the next iteration.
  FLOE_FLOW_CONDITION, // Marks a loop's predicate.
  FLOE_FLOW_TRIGGER,   // Live whatever it waits for.
} floe_flow_role;

floe_flow_role floe_node_flow_role(const floe_node *node);
