// Stores large weights in a half or a quarter of the bytes, with standard ops that widen them
// again.
//
//   w = Const   =>   w = Cast(Const of half)
//   w = Const   =>   w = Mul(Cast(Const of int8), Const with a scale for each channel)
//
// It takes the weights of products and convolutions, and the tables that Gather reads, in which
// each row is a channel. Depthwise filters are small and sensitive, so they go down only to half.
// Weights that the narrow type cannot hold stay as they are.

#include <math.h>

#include "passes/pass.h"
#include "rewrite/algebra/linear.h"
#include "rewrite/peephole.h"
#include "tensor/convert.h"
#include "tensor/deferred.h"

// Fewer weights would save less than their extra nodes take.
#define FEWEST_WEIGHTS 1024
// So would fewer for each scale.
#define FEWEST_PER_CHANNEL 8
#define LARGEST_HALF 65504
// Below this, half has lost most of its digits.
#define LEAST_USEFUL_HALF 0x1p-17

// Weight i belongs to channel i / run % count.
typedef struct {
  int64_t count;
  int64_t run;
  bool is_sensitive;
} channels;

static bool gathers_rows(const floe_node *node) {
  floe_indices axis;
  return floe_node_is(node, "Gather") ||
         (floe_node_is(node, "GatherV2") && floe_value_indices(floe_node_input(node, 2), &axis) &&
          axis.count == 1 && axis.items[0] == 0);
}

// False unless the use is as weights.
static bool find_channels(const floe_use *use, const floe_tensor *weights, channels *found) {
  floe_linear linear;
  if (floe_use_index(use) == 1 && floe_linear_describe(use->user, &linear)) {
    *found = (channels){linear.count, linear.run, floe_node_is(use->user, "DepthwiseConv2dNative")};
    return true;
  }
  int64_t rows = weights->shape.dims[0];
  *found = (channels){rows, weights->count / rows};
  return floe_use_index(use) == 0 && gathers_rows(use->user);
}

// Adds a Const in the frame and the branch of `original`.
static floe_status build_constant(floe_node *original, const char *role, floe_tensor *tensor,
                                  floe_value **value) {
  floe_node *constant;
  FLOE_TRY(floe_build_constant_beside(original, role, tensor, &constant));
  *value = constant->outputs;
  return floe_node_inherit_controls(constant, original);
}

static floe_status store_as_half(floe_node *node, floe_tensor *weights) {
  FLOE_SCOPED_TENSOR(narrow);
  floe_value *stored;
  FLOE_TRY(floe_tensor_convert(weights, FLOE_FLOAT16, &narrow));
  FLOE_TRY(build_constant(node, "half", narrow, &stored));
  floe_node_spec cast = {
      "Cast", FLOE_INPUTS(stored),
      FLOE_ATTRS({"SrcT", floe_attr_type(FLOE_FLOAT16)}, {"DstT", floe_attr_type(FLOE_FLOAT32)})};
  return floe_node_become(node, &cast);
}

// The weights' shape, with 1 for each axis that is not one of the channels'.
static floe_shape scale_shape(const floe_shape *weights, channels layout) {
  floe_shape shape = *weights;
  for (int axis = 0; axis < shape.rank; axis++) {
    int64_t after = floe_shape_span(weights, axis + 1, weights->rank);
    if (after < layout.run || after >= layout.run * layout.count) {
      shape.dims[axis] = 1;
    }
  }
  return shape;
}

// `largest` has the largest magnitude of each channel, and becomes its scale.
static floe_status store_as_int8(floe_node *node, const floe_tensor *weights, channels layout,
                                 floe_tensor *largest) {
  FLOE_SCOPED_TENSOR(narrow);
  FLOE_TRY(floe_tensor_new(FLOE_INT8, &weights->shape, &narrow));
  float *scales = largest->data;
  for (int64_t channel = 0; channel < layout.count; channel++) {
    scales[channel] = isnormal(scales[channel] / INT8_MAX) ? scales[channel] / INT8_MAX : 1;
  }
  for (int64_t i = 0, channel = 0; i < weights->count; channel = (channel + 1) % layout.count) {
    for (int64_t end = i + layout.run; i < end; i++) {
      ((int8_t *)narrow->data)[i] =
          (int8_t)rintf(((const float *)weights->data)[i] / scales[channel]);
    }
  }
  floe_value *stored;
  floe_value *scale;
  floe_node *widened;
  FLOE_TRY(build_constant(node, "int8", narrow, &stored));
  FLOE_TRY(build_constant(node, "scale", largest, &scale));
  floe_node_spec cast = {
      "Cast", FLOE_INPUTS(stored),
      FLOE_ATTRS({"SrcT", floe_attr_type(FLOE_INT8)}, {"DstT", floe_attr_type(FLOE_FLOAT32)})};
  FLOE_TRY(floe_build_beside(node, "widened", &cast, &widened));
  floe_node_spec product = {"Mul", FLOE_INPUTS(widened->outputs, scale),
                            FLOE_ATTRS({"T", floe_attr_type(FLOE_FLOAT32)})};
  return floe_node_become(node, &product);
}

// Gives the largest magnitude of all, which is infinite if any weight is not finite.
static float measure_channels(const floe_tensor *weights, channels layout, float *largest) {
  float overall = 0;
  memset(largest, 0, (size_t)layout.count * sizeof *largest);
  for (int64_t i = 0, channel = 0; i < weights->count; channel = (channel + 1) % layout.count) {
    for (int64_t end = i + layout.run; i < end; i++) {
      float weight = ((const float *)weights->data)[i];
      float magnitude = isnan(weight) ? INFINITY : fabsf(weight);
      largest[channel] = FLOE_MAX(largest[channel], magnitude);
      overall = FLOE_MAX(overall, magnitude);
    }
  }
  return overall;
}

static floe_status narrow_constant(floe_dtype wanted, floe_node *node, const floe_tensor *weights,
                                   channels layout) {
  // A copy, so that weights which lie in a file are not left in memory.
  FLOE_SCOPED_TENSOR(floats);
  FLOE_SCOPED_TENSOR(largest);
  floe_source *source;
  floe_shape shape = scale_shape(&weights->shape, layout);
  FLOE_TRY(floe_tensor_new(FLOE_FLOAT32, &weights->shape, &floats));
  FLOE_TRY(floe_tensor_new(FLOE_FLOAT32, &shape, &largest));
  FLOE_TRY(floe_tensor_source((floe_tensor *)weights, &source));
  floe_status status = floe_source_read(source, floats->data);
  floe_object_release(source);
  FLOE_TRY(status);
  assert(largest->count == layout.count);
  float overall = measure_channels(floats, layout, largest->data);
  bool suits_int8 = !layout.is_sensitive && weights->count / layout.count >= FEWEST_PER_CHANNEL;
  if (wanted == FLOE_INT8 && suits_int8 && isfinite(overall)) {
    return store_as_int8(node, floats, layout, largest);
  }
  bool suits_half = overall <= LARGEST_HALF && overall >= LEAST_USEFUL_HALF;
  return suits_half ? store_as_half(node, floats) : FLOE_OK;
}

static floe_status narrow_node(floe_compilation *compilation, floe_node *node) {
  const floe_tensor *weights = node->output_count ? floe_value_constant(node->outputs) : NULL;
  if (!weights || weights->dtype != FLOE_FLOAT32 || weights->count < FEWEST_WEIGHTS ||
      weights->shape.rank < 2 || floe_tensor_repeated(weights) || !node->outputs[0].uses ||
      node->is_pinned) {
    return FLOE_OK;
  }
  channels layout = {0};
  for (const floe_use *use = node->outputs[0].uses; use; use = use->next) {
    if (!find_channels(use, weights, &layout)) {
      return FLOE_OK;
    }
  }
  return narrow_constant(compilation->weights_type, node, weights, layout);
}

floe_status floe_narrow_weights(floe_compilation *compilation) {
  if (!compilation->weights_type) {
    return FLOE_OK;
  }
  return floe_each_node(compilation, narrow_node);
}
