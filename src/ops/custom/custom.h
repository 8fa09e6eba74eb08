// The bridge between an op that a user wrote against floe/custom_op.h and the rest of floe, which
// sees an ordinary entry. The bridge trusts nothing that the op says: each index and shape is
// checked, and so is that every output was made.

#pragma once

#include "floe/custom_op.h"
#include "ops/op.h"

// The entry for `op`, which must outlive it.
floe_op floe_custom_entry(const floe_custom_op *op);

// Whether the node's op is one that a user registered.
bool floe_node_is_registered(const floe_node *node);
