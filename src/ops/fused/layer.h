// A layer is a product or a convolution together with its epilogue:
//
//   activation(linear(x, weights) * scale + bias)
//
// The scale and the bias have one number for each channel, and either may be missing. _FloeProduct
// and _FloeConvolution are one layer each, and _FloeInvertedResidual is up to five. This is what
// they share: reading a layer's attributes and operands, and running it on packed or unpacked
// weights.

#pragma once

#include "kernels/conv/conv.h"
#include "ops/fused/weight_cache.h"
#include "ops/nn/window.h"

// The attributes that say what the bytes of a quantized tensor stand for (see format.h).
typedef struct floe_range_attrs {
  float scale;
  int64_t zero_point;
} floe_range_attrs;

// "float32", "bfloat16" or "int8", and back. Parsing is false for any other name.
const char *floe_precision_name(floe_precision precision);
bool floe_precision_parse(const char *name, floe_precision *precision);

// The type of activations in this precision.
floe_dtype floe_precision_dtype(floe_precision precision);

// The precision of activations of this type. Bytes are unsigned.
static inline floe_precision floe_precision_of(floe_dtype dtype) {
  if (dtype == FLOE_UINT8) {
    return FLOE_PRECISION_INT8;
  }
  return dtype == FLOE_BFLOAT16 ? FLOE_PRECISION_BFLOAT16 : FLOE_PRECISION_FLOAT32;
}

static inline floe_format floe_format_of(floe_dtype dtype, floe_range_attrs range) {
  return (floe_format){floe_precision_of(dtype), range.scale, (int32_t)range.zero_point};
}

// Fails unless the range can be that of a tensor of this type. `name` starts the attributes' names.
FLOE_MUST_USE floe_status floe_range_check(floe_range_attrs range, floe_dtype dtype,
                                           const char *name);

// A member of an op's attrs.
typedef struct floe_layer {
  // Its attributes.
  int64_t has_scale;
  int64_t has_bias;
  const char *activation;
  floe_floats activation_args;
  bool transpose_weights; // Those of a product are stored as [channels, depth].
  bool depthwise;
  bool exact;
  floe_window_attrs window; // Of a convolution, which is in NHWC.
  const char *precision;    // NULL means float32.
  floe_range_attrs input;   // Of bytes, or what an 8-bit layer quantizes floats with.
  // Set by floe_layer_prepare.
  floe_format operands;        // As in floe_gemm.
  int weights;                 // The number of that operand. The scale and the bias follow it.
  const floe_tensor *constant; // The weights, if they are a constant of the graph.
  floe_epilogue epilogue;      // Without its pointers.
  floe_weights_slot slot;
} floe_layer;

// As FLOE_FIELD, for a member that has another name than its attribute.
#define FLOE_NAMED_FIELD(name, kind, type, member)                                                 \
  { name, FLOE_FIELD_##kind, offsetof(type, member), sizeof(type) }

// The fields of `layer`, a member of `type`, whose attributes start with `prefix`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FLOE_LAYER_FIELDS(prefix, type, layer)                                                     \
  FLOE_NAMED_FIELD(prefix "has_scale", INT, type, layer.has_scale),                                \
      FLOE_NAMED_FIELD(prefix "has_bias", INT, type, layer.has_bias),                              \
      FLOE_NAMED_FIELD(prefix "activation", TEXT, type, layer.activation),                         \
      FLOE_NAMED_FIELD(prefix "activation_args", FLOATS, type, layer.activation_args)
#define FLOE_RANGE_FIELDS(prefix, type, range)                                                     \
  FLOE_NAMED_FIELD(prefix "scale", FLOAT, type, range.scale),                                      \
      FLOE_NAMED_FIELD(prefix "zero_point", INT, type, range.zero_point)
#define FLOE_PRECISION_FIELD(prefix, type, layer)                                                  \
  FLOE_NAMED_FIELD(prefix "precision", TEXT, type, layer.precision)
#define FLOE_LAYER_WINDOW_FIELDS(prefix, type, layer)                                              \
  FLOE_NAMED_FIELD(prefix "strides", INTS, type, layer.window.strides),                            \
      FLOE_NAMED_FIELD(prefix "dilations", INTS, type, layer.window.dilations),                    \
      FLOE_NAMED_FIELD(prefix "padding", TEXT, type, layer.window.padding),                        \
      FLOE_NAMED_FIELD(prefix "explicit_paddings", INTS, type, layer.window.explicit_paddings)
// NOLINTEND(bugprone-macro-parentheses)

// What the attributes `activation` and `activation_args` say for an epilogue. Gives the name.
const char *floe_activation_spell(const floe_epilogue *epilogue, float args[2], size_t *arg_count);

// For the op's `prepare`. The layer's operands start at `*operand`, which is moved past them.
FLOE_MUST_USE floe_status floe_layer_prepare(floe_kernel *kernel, floe_layer *layer, int *operand);

// The same for a convolution. Strides that are left out are 1.
FLOE_MUST_USE floe_status floe_layer_prepare_convolution(floe_kernel *kernel, floe_layer *layer,
                                                         int *operand);

static inline int floe_layer_operand_count(const floe_layer *layer) {
  return 1 + (int)layer->has_scale + (int)layer->has_bias;
}

// For shape rules.

// Fails unless the scale and the bias have a number for each of the `channels`.
FLOE_MUST_USE floe_status floe_layer_check_vectors(const floe_call *call, const floe_layer *layer,
                                                   int64_t channels);

// Sets the sizes in `conv`, and turns `shape` from that of the images into that of the result.
// Dimensions may be unknown.
FLOE_MUST_USE floe_status floe_layer_measure_convolution(const floe_call *call,
                                                         const floe_layer *layer, floe_shape *shape,
                                                         floe_conv *conv);

// For evaluation. An op with layers has the trait FLOE_OP_LAZY, so that its weights stay unloaded.

// The epilogue with the scale and the bias of this call, which it loads.
FLOE_MUST_USE floe_status floe_layer_epilogue(const floe_call *call, const floe_layer *layer,
                                              floe_epilogue *epilogue);

// Whether the weights of this call are the graph's constant, so that a packed copy stays valid.
static inline bool floe_layer_has_constant_weights(const floe_call *call, const floe_layer *layer) {
  return call->in[layer->weights] == layer->constant;
}

// The weights as float32. Those of another type are converted, into a tensor that lasts until the
// scratch arena is rewound.
FLOE_MUST_USE floe_status floe_weights_as_float32(const floe_tensor *weights, floe_arena *scratch,
                                                  const floe_tensor **floats);

// The type that stands for a layer's precision in a floe_packing.
floe_dtype floe_layer_packed_type(const floe_layer *layer);

// As floe_conv_run, with the layer's weights as the filter.
FLOE_MUST_USE floe_status floe_layer_convolve(const floe_call *call, floe_layer *layer,
                                              floe_conv *conv);

// A layer's weights as a matrix. Any thread may multiply by it during the call.
typedef struct floe_layer_matrix {
  const floe_tensor *weights;
  floe_cached_weights *cached; // May be NULL.
  int64_t depth;
  int64_t channels;
  bool is_transposed;
  floe_epilogue epilogue;
  floe_format input_format;
  floe_format operands;
} floe_layer_matrix;

FLOE_MUST_USE floe_status floe_layer_as_matrix(const floe_call *call, floe_layer *layer,
                                               int64_t depth, floe_layer_matrix *matrix);

// output[rows, channels] = epilogue(input[rows, depth] * matrix)
FLOE_MUST_USE floe_status floe_layer_multiply(const floe_layer_matrix *matrix,
                                              const floe_machine *machine, int64_t rows,
                                              const void *input, void *output);
