// Where only every second pixel of a layer is read, computes only those.
//
//   a = conv(x, r); y = conv1x1(a, stride 2)
//     =>   a = conv(x, r[::2, ::2], stride 2); y = conv1x1(a)
//
// Needs: layers fused.

#include "ops/fused/linear.h"
#include "passes/pass.h"
#include "rewrite/fusion/fusion.h"

// The strides with which all readers of the node pick its pixels, or NULL.
static const int64_t *find_strides(const floe_node *node) {
  const int64_t *strides = NULL;
  for (const floe_use *use = node->outputs[0].uses; use; use = use->next) {
    const floe_layer *reader = floe_node_layer(use->user, FLOE_CONVOLUTION_OP);
    if (!reader || use != use->user->inputs || !floe_layer_reads_pixels(reader) ||
        floe_layer_is_pointwise(reader) ||
        (strides && memcmp(strides, reader->strides, sizeof reader->strides) != 0)) {
      return NULL;
    }
    strides = reader->strides;
  }
  return strides;
}

static floe_status thin_residual(floe_node *node, const int64_t *strides) {
  floe_value *zeros;
  floe_value *steps;
  floe_node *slice;
  floe_value *residual = floe_node_input(node, 1);
  FLOE_TRY(floe_build_indices(node, "zeros", FLOE_INT32, (int64_t[4]){0}, 4, &zeros));
  FLOE_TRY(floe_build_indices(node, "strides", FLOE_INT32, strides, 4, &steps));
  floe_node_spec spec = {
      "StridedSlice", FLOE_INPUTS(residual, zeros, zeros, steps),
      FLOE_ATTRS({"T", floe_attr_type(FLOE_FLOAT32)}, {"Index", floe_attr_type(FLOE_INT32)},
                 {"begin_mask", floe_attr_int(15)}, {"end_mask", floe_attr_int(15)})};
  FLOE_TRY(floe_build_beside(node, "residual", &spec, &slice));
  floe_use_set(&node->inputs[1], slice->outputs);
  return FLOE_OK;
}

// With a stride, SAME would pad otherwise.
static void spell_padding(floe_layer *layer) {
  for (int axis = 1; layer->is_same && axis < 3; axis++) {
    int64_t total = (floe_layer_filter(layer)[axis - 1] - 1) * layer->dilations[axis];
    layer->paddings[2 * axis] = total / 2;
    layer->paddings[2 * axis + 1] = total - total / 2;
  }
  layer->is_same = false;
}

static floe_status hoist_from(floe_compilation *compilation, floe_node *node) {
  (void)compilation;
  for (;; node = floe_node_input(node, 0)->node) {
    floe_layer *layer = floe_node_layer(node, FLOE_CONVOLUTION_OP);
    const int64_t *strides = layer ? find_strides(node) : NULL;
    if (!strides || layer->strides[1] != 1 || layer->strides[2] != 1 || node->is_pinned ||
        node->is_fed || floe_node_reshapes(node)) {
      return FLOE_OK;
    }
    spell_padding(layer);
    memcpy(layer->strides, strides, sizeof layer->strides);
    if (node->input_count > 1) {
      FLOE_TRY(thin_residual(node, layer->strides));
    }
    FLOE_EACH_USE (use, node->outputs) {
      floe_layer *reader = floe_node_layer(use->user, FLOE_CONVOLUTION_OP);
      reader->strides[1] = reader->strides[2] = 1;
    }
  }
}

floe_status floe_hoist_strides(floe_compilation *compilation) {
  return floe_each_node(compilation, hoist_from);
}
