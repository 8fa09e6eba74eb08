// What a planner needs to fuse elementwise ops into one program.

#pragma once

#include "ir/attr.h"
#include "kernels/elementwise.h"
#include "ops/op.h"

// The op that runs a program. Its operands are the program's inputs. Its builder sets its results,
// which all get the shape to which the operands broadcast. Its attributes are "program", from
// floe_element_program_attr, and "outputs", a list of each result's value.
#define FLOE_ELEMENTWISE_OP "_FloeElementwise"

// Whether one instruction does what the kernel does, given the types and attributes of its node.
// If so, the instruction's operands number the node's. It broadcasts them, even for an op such as
// BiasAdd that would refuse some shapes.
bool floe_instruction_for(const floe_kernel *kernel, floe_instruction *instruction);

// The attribute that holds the instructions. It lives in `arena`.
FLOE_MUST_USE floe_status floe_element_program_attr(const floe_instruction *instructions,
                                                    size_t count, floe_arena *arena,
                                                    floe_attr_value *attr);
