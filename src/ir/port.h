// The two ways to name a result: by its place, as a graph does, and by an output of the op's
// signature, as a function's body does.

#pragma once

#include "ir/node.h"

// Results that follow one another.
typedef struct floe_result_range {
  int first;
  int count;
} floe_result_range;

// The results that `output:index` stands for, at a node of a known op whose results have their
// places. With FLOE_UNKNOWN for `index`, that is the whole list.
FLOE_MUST_USE floe_status floe_node_find_port(const floe_node *node, floe_bytes output, int index,
                                              floe_result_range *range);

// How a body names `value`. Fails for a result of an unknown op that came without such a name.
FLOE_MUST_USE floe_status floe_value_port(const floe_value *value, floe_port *port);
