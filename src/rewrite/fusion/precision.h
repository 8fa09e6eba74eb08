// Reading and setting the precision of fused ops, and the formats of their tensors.

#pragma once

#include "ops/fused/layer.h"
#include "rewrite/compilation.h"

// Whether layers should use the precision here. `floe opt` writes for any processor.
bool floe_precision_pays(const floe_compilation *compilation, floe_precision precision);

// What an attribute such as "precision" says. float32 where the node has none.
floe_precision floe_node_precision(const floe_node *node, const char *name);

// The least and the largest value that bytes stand for.
static inline float floe_format_low(floe_format format) {
  return (float)-format.zero_point * format.scale;
}

static inline float floe_format_high(floe_format format) {
  return (float)(UINT8_MAX - format.zero_point) * format.scale;
}

// The bytes that cover [low, high], and hold 0 exactly. False for a range that is empty or
// infinite.
bool floe_format_covering(float low, float high, floe_format *format);

// False unless the node is a FakeQuant that rounds to the 256 values of bytes, in a constant range.
bool floe_fake_quant_format(const floe_node *node, floe_format *format);

// False unless the layer quantizes its input with a fixed range.
bool floe_node_input_range(const floe_node *node, floe_format *format);

typedef enum floe_tensor_role {
  FLOE_INPUT_ROLE,
  FLOE_RESIDUAL_ROLE,
  FLOE_OUTPUT_ROLE,
} floe_tensor_role;

// Sets the scale and the zero point of one of a fused op's tensors.
FLOE_MUST_USE floe_status floe_node_set_range(floe_node *node, floe_tensor_role role,
                                              floe_format format);

// Sets the tensor's type, and for bytes its range. Does not retype the node.
FLOE_MUST_USE floe_status floe_node_set_format(floe_node *node, floe_tensor_role role,
                                               floe_format format);
