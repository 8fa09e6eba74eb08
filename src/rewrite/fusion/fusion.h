// What the fuse passes share.
//
// Such a pass starts at one node, such as a convolution, and gathers the neighbours that a fused op
// can do as well into a floe_fusion. It describes that op in a floe_fused_op, and commits: the last
// of the nodes turns into the fused op, and the others are erased.

#pragma once

#include <assert.h>

#include "ir/fused_ops.h"
#include "rewrite/peephole.h"

#define FLOE_FUSION_NODES 48
#define FLOE_REGION_VALUES 32
// The most operands that a node of a region may have.
#define FLOE_REGION_OPERANDS 5

// Nothing else sees any of the nodes but the last, whose place the fused op takes.
typedef struct floe_fusion {
  floe_node *nodes[FLOE_FUSION_NODES];
  int count;
} floe_fusion;

static inline void floe_fusion_take(floe_fusion *fusion, floe_node *node) {
  assert(fusion->count < FLOE_FUSION_NODES);
  fusion->nodes[fusion->count++] = node;
}

static inline floe_node *floe_fusion_last(const floe_fusion *fusion) {
  return fusion->nodes[fusion->count - 1];
}

// Whether the node is pure, and only the readers of its result 0 would miss it.
bool floe_node_can_vanish(const floe_node *node);

// The one use of the node's result, if the node can vanish and its user is pure. Else NULL.
floe_use *floe_node_sole_use(const floe_node *node);

// One of ir/fused_ops.h, while it is being put together. Starts as {name}.
typedef struct floe_fused_op {
  const char *name;
  floe_value *operands[48];
  size_t operand_count;
  floe_attr attrs[56];
  size_t attr_count;
} floe_fused_op;

// Operands are added in the order of the op's signature.
void floe_fused_op_add_operand(floe_fused_op *op, floe_value *operand);

// Leaves out an attribute that has its default value.
void floe_fused_op_add_attr(floe_fused_op *op, const char *name, floe_attr_value value);

// Adds an operand unless it is NULL, and sets the attribute `presence` that says so.
void floe_fused_op_add_optional(floe_fused_op *op, const char *presence, floe_value *operand);

void floe_fused_op_add_residual(floe_fused_op *op, floe_value *residual, bool broadcasts);

// The last node becomes `op`, and waits for all that the others did.
FLOE_MUST_USE floe_status floe_fusion_commit(const floe_fusion *fusion, const floe_fused_op *op);

// The loaded tensor of a float32 constant, or NULL.
floe_tensor *floe_value_floats(const floe_value *value);

// False unless the value is a float32 constant of one finite element that broadcasts nothing of
// rank `rank`.
bool floe_value_number(const floe_value *value, int rank, double *number);

// Whether a tensor that is broadcast to `shape` is repeated as a whole, and makes it no larger.
bool floe_shape_ends_with(const floe_shape *shape, const floe_shape *tail);

bool floe_node_is_one_of(const floe_node *node, const char *const *ops, size_t count);

static inline bool floe_node_is_addition(const floe_node *node) {
  return floe_node_is(node, "AddV2") || floe_node_is(node, "Add");
}

// Also BiasAdd, where it adds along the last axis.
bool floe_node_is_broadcast_addition(const floe_node *node);

// Libraries spell one formula, such as a layer norm, with many different graphs. So a pass does not
// match a graph. It grows a region from a root value, and works out for each value in the region
// what it is in terms of the root. If one of them is the formula, the nodes that lead to it are
// fused.
//
// The root is value 0, and each other value comes after its operands.
typedef struct floe_region {
  floe_value *values[FLOE_REGION_VALUES];
  int count;
} floe_region;

// Whether the pass knows what result 0 of `node` is, which then becomes value `index`. Operand i is
// value operands[i], or lies outside the region if that is negative.
typedef bool floe_region_rule(void *state, const floe_node *node, const int *operands, int index);

void floe_region_grow(floe_region *region, floe_value *root, floe_region_rule *rule, void *state);

// Adds the nodes that value `end` needs to the fusion, if nothing else sees them. With
// `takes_root`, they must be the root's only readers too.
bool floe_region_close(const floe_region *region, int end, bool takes_root, floe_fusion *fusion);
