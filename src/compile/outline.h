// Copies a part of a frozen main graph into a new function, for TensorFlow's Python loader.

#pragma once

#include "ir/module.h"

typedef struct floe_outline {
  floe_values inputs; // Each is the only result of its node.
  floe_values outputs;
  floe_node *target; // Is run too. May be NULL.
  // Set by floe_outline_function: the large constants and the assets, which the function does not
  // copy. It takes them as its last arguments.
  floe_values captures;
} floe_outline;

// The function's name is as near to `wish` as is free. A variable or a table in it is the same
// resource as in every other such function.
FLOE_MUST_USE floe_status floe_outline_function(floe_module *module, const char *wish,
                                                floe_outline *outline, floe_function **function);

// Adds a function that takes and gives values like these, and whose results are not connected yet.
FLOE_MUST_USE floe_status floe_function_like(floe_module *module, const char *wish,
                                             const floe_outline *outline, floe_function **function);

// Which of the module's assets the node is, or -1.
int floe_node_asset_index(const floe_node *node);
