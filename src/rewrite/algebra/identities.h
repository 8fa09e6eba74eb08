// Ops that move or reduce elements, where their operands make them do nothing.

#pragma once

#include "ir/node.h"

// The operand that a pure node's one result always equals, or NULL. Needs inferred shapes.
floe_value *floe_identity_operand(const floe_node *node);

// Whether floe_identity_operand knows the node's op. Needs no shapes.
bool floe_node_may_be_identity(const floe_node *node);
