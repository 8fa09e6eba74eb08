// The custom ops of a runtime. TensorFlow's own ops are in constant tables, and need no registry.

#pragma once

#include "floe/runtime.h"
#include "ir/module.h"

// Starts as {0}, and is not changed once it is filled.
typedef struct floe_op_registry {
  floe_module *owner; // Holds the signatures and the loaded libraries. NULL while there are none.
  floe_map opcodes;   // By name, for a module's `registered_ops`.
} floe_op_registry;

// Registers the options' table of ops, and those of the libraries that they name.
FLOE_MUST_USE floe_status floe_op_registry_fill(floe_op_registry *registry,
                                                const floe_runtime_options *options);

void floe_op_registry_clear(floe_op_registry *registry);
