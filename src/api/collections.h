// Keeping a MetaGraphDef's collections true while passes change its graph. TensorFlow's loader
// fails if a collection names what is gone.

#pragma once

#include "ir/module.h"

// Those that record TF1's branches and loops, for Python to differentiate them. They name every
// node inside, so they give way to passes. Members count the names that the graph has.
typedef struct floe_flow_records {
  size_t counts[2];
} floe_flow_records;

// Pins the nodes that any other collection names.
void floe_collections_pin(const floe_module *module);

floe_flow_records floe_flow_records_take(const floe_module *module);

// Drops the records that have lost a node or a tensor since `before` was taken.
FLOE_MUST_USE floe_status floe_flow_records_settle(floe_module *module, floe_flow_records before);
