#include "rewrite/fusion/fused_layer.h"

#include "analysis/effects.h"
#include "ir/fused_ops.h"
#include "ops/kernel.h"

bool floe_fused_layer_read(floe_compilation *compilation, floe_node *node, const char *op,
                           floe_fused_layer *layer) {
  if (!floe_node_is(node, op) || !floe_node_is_pure(node)) {
    return false;
  }
  for (int i = 0; i < node->input_count; i++) {
    floe_dtype dtype = floe_node_input(node, i)->dtype;
    if (dtype == FLOE_BFLOAT16 || dtype == FLOE_UINT8 || node->outputs[0].dtype != FLOE_FLOAT32) {
      return false;
    }
  }
  const floe_linear_attrs *attrs = floe_node_decode(node, &compilation->scratch);
  const floe_tensor *weights = attrs ? attrs->layer.constant : NULL;
  if (!weights || (floe_node_is(node, FLOE_CONVOLUTION_OP) && weights->shape.rank != 4)) {
    return false;
  }
  *layer = (floe_fused_layer){node, attrs, &weights->shape};
  return true;
}

bool floe_fused_layer_reads_single_pixels(const floe_fused_layer *layer) {
  floe_ints paddings = layer->attrs->layer.window.explicit_paddings;
  bool reads = layer->weights->dims[0] == 1 && layer->weights->dims[1] == 1;
  for (int64_t i = 0; i < paddings.count; i++) {
    reads &= paddings.items[i] == 0;
  }
  return reads;
}

bool floe_fused_layer_has_strides(const floe_fused_layer *layer) {
  const int64_t *strides = layer->attrs->layer.window.strides.items;
  return strides[1] != 1 || strides[2] != 1;
}
