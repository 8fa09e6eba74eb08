// What passes that rewrite a few neighbouring nodes have in common.

#pragma once

#include "analysis/effects.h"
#include "analysis/shapes.h"
#include "rewrite/compilation.h"
#include "rewrite/rewrite.h"

// Makes shapes.h answer for the rest of the pass. Only the first call in a pass costs anything.
FLOE_MUST_USE floe_status floe_compilation_infer(floe_compilation *compilation);
FLOE_MUST_USE floe_status floe_compilation_infer_trusting(floe_compilation *compilation,
                                                          floe_trust trust);

// The node behind `value` if it is a pure `op`, else NULL.
floe_node *floe_value_made_by(const floe_value *value, const char *op);

// Whether what the node computes may change, since only one input of one node sees it.
bool floe_node_is_private(const floe_node *node);

// The integers of a constant.
typedef struct floe_indices {
  int count;
  int64_t items[2 * FLOE_MAX_RANK];
} floe_indices;

// False unless `value` is a constant of integers that fit.
bool floe_value_indices(const floe_value *value, floe_indices *indices);

// For a Transpose, or NULL. False unless its operand is a constant permutation.
bool floe_node_permutation(const floe_node *node, floe_indices *order);

// As floe_build_operand, for a vector of an integer type.
FLOE_MUST_USE floe_status floe_build_indices(floe_node *user, const char *role, floe_dtype dtype,
                                             const int64_t *items, int count, floe_value **value);

// As floe_build_operand, for a scalar of any type that converts.
FLOE_MUST_USE floe_status floe_build_scalar(floe_node *user, const char *role, floe_dtype dtype,
                                            int64_t number, floe_value **value);

// Whether a Reshape can give this shape by a constant, even to an empty tensor.
bool floe_shape_can_be_spelled(const floe_shape *shape);

// The edits below erase what they leave unused. The node goes on waiting for all that its old
// operands stood for: a branch, a loop frame or an effect. `prune` drops such edges where there was
// none.

FLOE_MUST_USE floe_status floe_node_remake(floe_node *node, const floe_node_spec *spec);
FLOE_MUST_USE floe_status floe_node_remake_constant(floe_node *node, floe_tensor *tensor);
FLOE_MUST_USE floe_status floe_node_remake_identity(floe_node *node, floe_value *input);
FLOE_MUST_USE floe_status floe_node_replace_input(floe_node *node, int index, floe_value *input);
