// Chooses the precision in which each layer and each attention multiplies, as far down as the
// compilation's own. The tensors between them stay float32: see narrow-activations.
//
//   y = _FloeConvolution(x, w) {_floe_input_range = [0, 6]}
//     =>   y = _FloeConvolution(x, w) {precision = "int8", input_scale = 6 / 255}
//
// A layer stays in float32 where it would gain nothing: if it is small or depthwise, or if the
// processor lacks the instructions. One whose input has outliers goes down only to bfloat16.
//
// An 8-bit convolution takes the range of its input from calibration or from a FakeQuant before it.
// Without either it measures the range in each call. A product measures each row, which is more
// accurate than any fixed range and costs it little, unless a FakeQuant has fixed the grid already.
//
// Needs: layers fused, and inverted residuals not yet.

#include "ir/fused_ops.h"
#include "passes/pass.h"
#include "rewrite/calibration_notes.h"
#include "rewrite/fusion/fused_layer.h"
#include "rewrite/fusion/precision.h"

// A product with fewer weights spends more on converting its input than it saves.
#define FEWEST_WEIGHTS 4096
// A convolution uses each weight for many pixels, so it gains sooner.
#define FEWEST_FILTER_WEIGHTS 256
// With fewer outputs than this, float32 is as fast, since it has a microkernel for such layers.
#define FEWEST_OUTPUTS 5

static bool gains_from_narrowing(const floe_fused_layer *layer) {
  const floe_shape *weights = layer->weights;
  int64_t count = floe_shape_count(weights);
  if (weights->rank == 0 || weights->dims[weights->rank - 1] < FEWEST_OUTPUTS) {
    return false;
  }
  if (floe_node_is(layer->node, FLOE_PRODUCT_OP)) {
    return count >= FEWEST_WEIGHTS;
  }
  return !layer->attrs->layer.depthwise && count >= FEWEST_FILTER_WEIGHTS;
}

static bool read_calibrated_range(const floe_node *node, floe_format *format) {
  const floe_attr_value *range = floe_node_attr_of(node, FLOE_INPUT_RANGE, FLOE_ATTR_LIST);
  if (!range || range->list.count != 2 || range->list.items[0].kind != FLOE_ATTR_FLOAT ||
      range->list.items[1].kind != FLOE_ATTR_FLOAT) {
    return false;
  }
  return floe_format_covering(range->list.items[0].real, range->list.items[1].real, format);
}

static floe_status lower_layer(floe_compilation *compilation, floe_node *node) {
  floe_format format;
  bool is_on_a_grid = floe_fake_quant_format(floe_node_input(node, 0)->node, &format);
  floe_precision precision = compilation->precision;
  if (precision == FLOE_PRECISION_INT8 && !is_on_a_grid &&
      floe_node_flag(node, FLOE_HAS_OUTLIERS, false)) {
    precision = FLOE_PRECISION_BFLOAT16;
  }
  if (!floe_precision_pays(compilation, precision)) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_node_set_attr(node, "precision", floe_attr_string(floe_precision_name(precision))));
  bool has_range = is_on_a_grid || (floe_node_is(node, FLOE_CONVOLUTION_OP) &&
                                    read_calibrated_range(node, &format));
  if (precision == FLOE_PRECISION_INT8 && has_range) {
    return floe_node_set_range(node, FLOE_INPUT_ROLE, format);
  }
  return FLOE_OK;
}

// Bytes with this range hold each int8 exactly, so nothing is rounded.
static floe_status multiply_integers(floe_compilation *compilation, floe_node *node) {
  if (!floe_precision_pays(compilation, FLOE_PRECISION_INT8)) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_node_set_attr(node, "precision", floe_attr_string("int8")));
  return floe_node_set_range(node, FLOE_INPUT_ROLE, (floe_format){FLOE_PRECISION_INT8, 1, 128});
}

static floe_status lower_node(floe_compilation *compilation, floe_node *node) {
  if (floe_node_is(node, FLOE_PRODUCT_OP) && floe_node_flag(node, FLOE_MULTIPLIES_INT8, false)) {
    return multiply_integers(compilation, node);
  }
  if (compilation->precision == FLOE_PRECISION_FLOAT32) {
    return FLOE_OK;
  }
  if (floe_node_is(node, FLOE_ATTENTION_OP) &&
      floe_precision_pays(compilation, FLOE_PRECISION_BFLOAT16)) {
    return floe_node_set_attr(node, "precision", floe_attr_string("bfloat16"));
  }
  floe_fused_layer layer;
  bool is_layer = floe_fused_layer_read(compilation, node, FLOE_PRODUCT_OP, &layer) ||
                  floe_fused_layer_read(compilation, node, FLOE_CONVOLUTION_OP, &layer);
  if (is_layer && !floe_node_precision(node, "precision") && gains_from_narrowing(&layer)) {
    return lower_layer(compilation, node);
  }
  return FLOE_OK;
}

floe_status floe_lower_precision(floe_compilation *compilation) {
  return floe_each_node(compilation, lower_node);
}
