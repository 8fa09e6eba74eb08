// GraphDef to module, straight from the wire form.

#pragma once

#include "ir/module.h"
#include "platform/mapping.h"

typedef struct floe_import_options {
  // Leaves out what freezing and running never want: devices, debug information, full types, the
  // nodes' `_output_shapes`, and all of a MetaGraphDef that floe_serving has no name for.
  bool for_execution;
  floe_bytes op_list;             // An OpList that declares custom ops. May be empty.
  const floe_map *registered_ops; // For the module's member of this name.
} floe_import_options;

// Makes a module of `graph_def`, which lies in `mapping`. The module retains the mapping, and reads
// functions and large tensors from it when they are needed. The caller destroys the module.
FLOE_MUST_USE floe_status floe_import_graph_def(floe_mapping *mapping, floe_bytes graph_def,
                                                const floe_import_options *options,
                                                floe_module **module);
