// A kernel is a node that is ready to run: its op is found, and its attributes are checked and
// read.
//
// Preparing a kernel does the work that every call of the node would repeat. Running it loads the
// operands, asks the shape rule, allocates the results and evaluates the op. The constant folder,
// the loader and the runtime all run ops this way.

#pragma once

#include "ops/op.h"

// The first member of whatever makes functions callable.
typedef struct floe_linker {
  floe_status (*link)(struct floe_linker *linker, const floe_function_ref *reference,
                      const floe_callee **callee);
} floe_linker;

// Checks `node` and reads its attributes, into `arena`. The node must not change while the kernel
// is in use. Without a linker, an op that calls functions is refused. Errors do not name the node.
FLOE_MUST_USE floe_status floe_kernel_prepare(const floe_node *node, floe_linker *linker,
                                              floe_arena *arena, floe_kernel *kernel);

// For passes: the struct that the node's op reads its attributes into, in `arena`. NULL if the op
// would refuse the node, which is left for the planner to report.
const void *floe_node_decode(const floe_node *node, floe_arena *arena);

// Evaluates. `in` is borrowed, though its entries may be overwritten; `dying` is floe_call's. `out`
// must be all NULL. On success the caller owns its entries, of which the dead and the unwanted stay
// NULL. Errors do not name the node.
FLOE_MUST_USE floe_status floe_kernel_run(const floe_kernel *kernel, floe_context *context,
                                          floe_tensor **in, uint64_t dying, floe_tensor **out);

// The bytes to which the op may expand an operand that is still stored as one repeated value.
size_t floe_op_expansion(const floe_op *op, const floe_tensor *operand);

// Asks the shape rule about operands that may have unknown dimensions and a NULL `data`. Shapes
// that it cannot tell get an unknown rank.
FLOE_MUST_USE floe_status floe_kernel_infer(const floe_kernel *kernel, floe_context *context,
                                            floe_tensor **in, floe_shape *shapes);
