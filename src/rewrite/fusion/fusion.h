// Finding a few neighbouring nodes that one op of floe's own can stand for, and putting it there.

#pragma once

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

static inline floe_node *floe_fusion_last(const floe_fusion *fusion) {
  return fusion->nodes[fusion->count - 1];
}

// Whether the node is pure, and only the readers of its result 0 would miss it.
bool floe_node_can_vanish(const floe_node *node);

// The one use of the node's result, if the node can vanish and its user is pure. Else NULL.
floe_use *floe_node_sole_use(const floe_node *node);

// The last node becomes `spec`, with one float32 result, and waits for all that the others did.
FLOE_MUST_USE floe_status floe_fusion_commit(const floe_fusion *fusion, const floe_node_spec *spec);

// The loaded tensor of a float32 constant, or NULL.
floe_tensor *floe_value_floats(const floe_value *value);

// False unless the value is a float32 constant of one finite element that broadcasts nothing of
// rank `rank`.
bool floe_value_number(const floe_value *value, int rank, double *number);

// Whether a tensor that is broadcast to `shape` is repeated as a whole, and makes it no larger.
bool floe_shape_ends_with(const floe_shape *shape, const floe_shape *tail);

bool floe_node_is_one_of(const floe_node *node, const char *const *ops, size_t count);

// The subscripts of the operands and the result. False unless the node is an Einsum of two, whose
// labels are letters that no subscript has twice, after at most one ellipsis.
bool floe_node_subscripts(const floe_node *node, floe_bytes terms[3]);

static inline bool floe_node_is_addition(const floe_node *node) {
  return floe_node_is(node, "AddV2") || floe_node_is(node, "Add");
}

// Also BiasAdd, where it adds along the last axis.
bool floe_node_is_broadcast_addition(const floe_node *node);

// A root, which is value 0, and values that follow from it, each after its operands. A formula can
// be written in many ways, so a pass works out what each value is in terms of the root.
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
