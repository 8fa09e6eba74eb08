// What an op does between its last layer's bias and that layer's activation:
//
//   result = activation(reshape(linear(x, weights) * scale + bias) + residual)
//
// The reshape is a Reshape or a Squeeze, and moves no element. The residual is usually added by the
// kernel's epilogue. One that has to be broadcast is added afterwards.

#pragma once

#include "ops/fused/layer.h"

// A member of an op's attrs.
typedef struct floe_layer_tail {
  // Its attributes.
  int64_t has_shape;
  floe_ints squeeze_dims;
  int64_t has_residual;
  bool residual_broadcasts; // As for AddV2. Otherwise the shapes must be equal, as for AddN.
  floe_range_attrs residual;
  floe_range_attrs output;
} floe_layer_tail;

// The fields of the member `tail` of `type`.
#define FLOE_RESIDUAL_FIELDS(type)                                                                 \
  FLOE_NAMED_FIELD("has_residual", INT, type, tail.has_residual),                                  \
      FLOE_NAMED_FIELD("residual_broadcasts", BOOL, type, tail.residual_broadcasts),               \
      FLOE_RANGE_FIELDS("residual_", type, tail.residual),                                         \
      FLOE_RANGE_FIELDS("output_", type, tail.output)
#define FLOE_RESHAPE_FIELDS(type)                                                                  \
  FLOE_NAMED_FIELD("has_shape", INT, type, tail.has_shape),                                        \
      FLOE_NAMED_FIELD("squeeze_dims", INTS, type, tail.squeeze_dims)

static inline bool floe_tail_reshapes(const floe_layer_tail *tail) {
  return tail->has_shape || tail->squeeze_dims.count;
}

// For the op's `prepare`: checks the ranges of the tail's tensors, and that of operand 0.
FLOE_MUST_USE floe_status floe_tail_prepare(const floe_kernel *kernel, const floe_layer_tail *tail,
                                            floe_range_attrs input);

// For the shape rule: turns call->shapes[0] from the shape of the layer's result into the op's.
FLOE_MUST_USE floe_status floe_tail_shape(floe_call *call, const floe_layer_tail *tail);

// Where the last layer writes, and what its epilogue does on the way.
typedef struct floe_layer_target {
  floe_tensor *tensor;
  floe_epilogue epilogue;
} floe_layer_target;

// Loads operand 0, makes the op's result, and finds a target for a layer whose own result has
// `shape`. The op must have the trait FLOE_OP_OWN_RESULTS, since the result may take the residual's
// place.
FLOE_MUST_USE floe_status floe_tail_begin(floe_call *call, const floe_layer_tail *tail,
                                          const floe_layer *layer, const floe_shape *shape,
                                          floe_layer_target *target);

// Does what the target's epilogue left undone, once the layer has run.
FLOE_MUST_USE floe_status floe_tail_end(const floe_call *call, const floe_layer_tail *tail,
                                        const floe_layer *layer, const floe_layer_target *target);
