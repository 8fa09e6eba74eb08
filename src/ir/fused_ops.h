// The ops that floe's fusions make, each of which stands for several of TensorFlow's.
//
// They are ordinary IR: tensors are operands, settings are attributes, and each has a signature
// that the verifier checks. Only floe runs them, so of the file formats only .mlir can hold them.
// docs/fusion.md says what each computes.
//
// An operand that may be missing is a list of 0 or 1 tensors, whose length is an attribute such as
// `has_bias`.

#pragma once

#include "ir/op_def.h"

#define FLOE_ATTENTION_OP "_FloeAttention"
#define FLOE_AVERAGE_POOL_OP "_FloeAvgPool"
#define FLOE_CONVOLUTION_OP "_FloeConvolution"
#define FLOE_ELEMENTWISE_OP "_FloeElementwise"
#define FLOE_INVERTED_RESIDUAL_OP "_FloeInvertedResidual"
#define FLOE_LAYER_NORM_OP "_FloeLayerNorm"
#define FLOE_MAX_POOL_OP "_FloeMaxPool"
#define FLOE_PREACTIVATION_OP "_FloePreactivation"
#define FLOE_PRODUCT_OP "_FloeProduct"
#define FLOE_ROW_OP "_FloeRow"

// The signature of the fused op of this name, or NULL.
const floe_op_def *floe_fused_op_def(const char *name);
