// Where only every second pixel of a convolution is read, computes only those. Residual networks
// have this at the end of each stage.
//
//   a = conv(x, r); y = conv1x1(a, stride 2)
//     =>   a = conv(x, r[::2, ::2], stride 2); y = conv1x1(a)
//
// Needs: layers fused.

#include "ir/fused_ops.h"
#include "passes/pass.h"
#include "rewrite/fusion/fused_layer.h"
#include "rewrite/peephole.h"

#define RANK 4

// The strides with which all readers of the node pick its pixels, or NULL.
static const int64_t *find_strides(floe_compilation *compilation, const floe_node *node) {
  const int64_t *strides = NULL;
  for (const floe_use *use = node->outputs[0].uses; use; use = use->next) {
    floe_fused_layer reader;
    if (floe_use_index(use) != 0 ||
        !floe_fused_layer_read(compilation, use->user, FLOE_CONVOLUTION_OP, &reader) ||
        !floe_fused_layer_reads_single_pixels(&reader) || !floe_fused_layer_has_strides(&reader)) {
      return NULL;
    }
    const int64_t *its_strides = reader.attrs->layer.window.strides.items;
    if (strides && memcmp(strides, its_strides, RANK * sizeof *strides) != 0) {
      return NULL;
    }
    strides = its_strides;
  }
  return strides;
}

static floe_value *residual_of(const floe_node *node) {
  return floe_node_input(node, node->input_count - 1);
}

static floe_status slice_residual(floe_node *node, const int64_t *strides) {
  floe_value *zeros;
  floe_value *steps;
  floe_node *slice;
  FLOE_TRY(floe_build_indices(node, "zeros", FLOE_INT32, (int64_t[RANK]){0}, RANK, &zeros));
  FLOE_TRY(floe_build_indices(node, "strides", FLOE_INT32, strides, RANK, &steps));
  floe_attr_value all_axes = floe_attr_int((1 << RANK) - 1);
  floe_node_spec spec = {"StridedSlice", FLOE_INPUTS(residual_of(node), zeros, zeros, steps),
                         FLOE_ATTRS({"T", floe_attr_type(FLOE_FLOAT32)},
                                    {"Index", floe_attr_type(FLOE_INT32)}, {"begin_mask", all_axes},
                                    {"end_mask", all_axes})};
  FLOE_TRY(floe_build_beside(node, "residual", &spec, &slice));
  floe_use_set(&node->inputs[node->input_count - 1], slice->outputs);
  return FLOE_OK;
}

static floe_status set_list(floe_node *node, const char *name, const int64_t *items, size_t count) {
  floe_attr_value list;
  FLOE_TRY(floe_attr_ints(&node->graph->module->arena, items, count, &list));
  return floe_node_set_attr(node, name, list);
}

// Replaces SAME by what it pads without strides. With strides it would pad otherwise.
static floe_status make_padding_explicit(const floe_fused_layer *layer) {
  int64_t paddings[2 * RANK] = {0};
  for (int axis = 1; axis <= 2; axis++) {
    int64_t dilation = floe_window_dilation(&layer->attrs->layer.window, axis);
    int64_t total = (layer->weights->dims[axis - 1] - 1) * dilation;
    paddings[2 * axis] = total / 2;
    paddings[2 * axis + 1] = total - total / 2;
  }
  FLOE_TRY(set_list(layer->node, "explicit_paddings", paddings, FLOE_COUNT(paddings)));
  return floe_node_set_attr(layer->node, "padding", floe_attr_string("EXPLICIT"));
}

static floe_status take_over_strides(const floe_fused_layer *layer, const int64_t *strides) {
  if (layer->attrs->layer.window.is_same) {
    FLOE_TRY(make_padding_explicit(layer));
  }
  if (layer->attrs->tail.has_residual) {
    FLOE_TRY(slice_residual(layer->node, strides));
  }
  FLOE_EACH_USE (use, layer->node->outputs) {
    floe_node_remove_attr(use->user, "strides");
  }
  return set_list(layer->node, "strides", strides, RANK);
}

// A layer that has taken over strides may in turn hand them to the one before it.
static floe_status hoist_into(floe_compilation *compilation, floe_node *node) {
  floe_fused_layer layer;
  while (floe_fused_layer_read(compilation, node, FLOE_CONVOLUTION_OP, &layer)) {
    const int64_t *strides = find_strides(compilation, node);
    if (!strides || node->is_pinned || floe_fused_layer_has_strides(&layer) ||
        floe_tail_reshapes(&layer.attrs->tail)) {
      break;
    }
    if (layer.attrs->tail.has_residual) {
      // Only ranks are asked for, and this pass changes none.
      FLOE_TRY(floe_compilation_infer(compilation));
      if (floe_value_shape(residual_of(node))->rank != RANK) {
        break;
      }
    }
    FLOE_TRY(take_over_strides(&layer, strides));
    node = floe_node_input(node, 0)->node;
  }
  return FLOE_OK;
}

floe_status floe_hoist_strides(floe_compilation *compilation) {
  return floe_each_node(compilation, hoist_into);
}
