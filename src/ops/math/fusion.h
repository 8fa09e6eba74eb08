// What a pass needs to fuse elementwise ops into one program, which _FloeElementwise runs.

#pragma once

#include "ir/build.h"
#include "kernels/math/elementwise.h"
#include "ops/op.h"

// Whether the op is one of those that have an instruction for some types.
bool floe_node_is_elementwise(const floe_node *node);

// Whether one instruction does what the kernel does, given the types and attributes of its node.
// If so, the instruction's operands number the node's. It broadcasts them, even for an op such as
// BiasAdd that would refuse some shapes.
bool floe_instruction_for(const floe_kernel *kernel, floe_instruction *instruction);

// Whether a kernel that has an instruction takes all operands that broadcast.
bool floe_kernel_broadcasts(const floe_kernel *kernel);

// Adds a node that runs `program` on `inputs`. Instruction i stands for `nodes[i]`, which its
// errors will name. The source's input types are not read.
FLOE_MUST_USE floe_status floe_build_element_program(const floe_element_program_source *program,
                                                     floe_value *const *inputs,
                                                     floe_node *const *nodes, floe_node **node);
