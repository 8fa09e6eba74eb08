// Makes one op of the layers around a depthwise convolution (see kernels/conv/inverted_residual.h),
// and of a squeeze-and-excite between them.
//
//   d = depthwise(expand(x)); y = project(d * gate(Mean(d)), r)   =>   y = _FloeBlock(x, r)
//
// Needs: layers fused.

#include "ops/fused/block.h"
#include "ops/fused/linear.h"
#include "passes/pass.h"
#include "rewrite/fusion/fusion.h"

// A convolution of so few channels gains nothing from seeing more than a band at a time.
#define FEW_CHANNELS 8
// Reshapes and layers between a mean and its gate.
#define MAX_GATE_STEPS 8

typedef struct {
  floe_fusion fusion;
  floe_layer *stages[FLOE_STAGE_COUNT];
  floe_layer *gates[2];
  double gate_factor;
} block;

static void take(block *self, floe_node *node) {
  self->fusion.nodes[self->fusion.count++] = node;
}

static bool is_bare(const floe_node *node) {
  return node->input_count == 1 && !floe_node_reshapes(node);
}

// The layer of a convolution of one group, else NULL.
static floe_layer *dense_layer(const floe_node *node) {
  floe_layer *layer = floe_node_layer(node, FLOE_CONVOLUTION_OP);
  const floe_shape *images = layer ? floe_value_shape(floe_node_input(node, 0)) : NULL;
  return layer && !layer->is_depthwise && images->rank == 4 &&
                 images->dims[3] == floe_layer_filter(layer)[2]
             ? layer
             : NULL;
}

// Whether the value has one row of `channels` for each image.
static bool is_row_of(const floe_value *value, int64_t channels) {
  const floe_shape *shape = floe_value_shape(value);
  return shape->rank >= 2 && shape->dims[shape->rank - 1] == channels &&
         floe_shape_span(shape, 1, shape->rank) == channels;
}

static bool is_global_mean(const floe_node *node) {
  floe_indices axes;
  return floe_node_is(node, "Mean") && floe_value_indices(floe_node_input(node, 1), &axes) &&
         axes.count == 2 && (axes.items[0] & 3) * (axes.items[1] & 3) == 2;
}

static floe_layer *gate_layer(const floe_node *node, int64_t depth) {
  floe_layer *layer = dense_layer(node);
  layer = layer && floe_layer_is_pointwise(layer) ? layer : floe_node_layer(node, FLOE_PRODUCT_OP);
  return layer && layer->depth == depth && !floe_node_attr(node, "residual") ? layer : NULL;
}

// Follows the mean of `channels` to the multiplication by the gate that is made of it.
static bool take_gate(block *self, floe_node *mean, const floe_node *gated, int64_t channels) {
  int layers = 0;
  int64_t width = channels;
  floe_node *node = mean;
  for (int step = 0; step < MAX_GATE_STEPS && is_row_of(node->outputs, width); step++) {
    const floe_use *use = floe_node_sole_use(node);
    take(self, node);
    if (!use || use->user == gated) {
      return use && layers == 2 && width == channels && floe_value_shape(node->outputs)->rank == 4;
    }
    node = use->user;
    double number;
    floe_layer *layer = layers < 2 && use == node->inputs ? gate_layer(node, width) : NULL;
    if (layer) {
      self->gates[layers++] = layer;
      width = layer->channels;
    } else if (layers == 2 && floe_node_is(node, "Mul") &&
               floe_value_number(floe_node_input(node, !floe_use_index(use)), 2, &number)) {
      self->gate_factor *= number;
    } else if (!floe_node_is(node, "Reshape")) {
      return false;
    }
  }
  return false;
}

// The use of the depthwise convolution's result, gated or not, if there is just one.
static const floe_use *take_wide(block *self, floe_node *depthwise) {
  const floe_use *first = depthwise->outputs[0].uses;
  take(self, depthwise);
  if (!first || !first->next || first->next->next || !floe_node_can_vanish(depthwise)) {
    return floe_node_sole_use(depthwise);
  }
  bool is_mean_first = is_global_mean(first->user);
  floe_node *mean = (is_mean_first ? first : first->next)->user;
  floe_node *gated = (is_mean_first ? first->next : first)->user;
  if (!is_global_mean(mean) || !floe_node_is(gated, "Mul") ||
      !take_gate(self, mean, gated, self->stages[FLOE_STAGE_DEPTHWISE]->channels)) {
    return NULL;
  }
  take(self, gated);
  return floe_node_sole_use(gated);
}

// Returns the block's input.
static floe_value *take_expansion(block *self, floe_value *expanded) {
  floe_node *node = expanded->node;
  floe_layer *layer = dense_layer(node);
  if (!layer || !is_bare(node) || !floe_node_sole_use(node) ||
      !(floe_layer_is_pointwise(layer) || floe_layer_filter(layer)[2] < FEW_CHANNELS)) {
    return expanded;
  }
  self->stages[FLOE_STAGE_EXPAND] = layer;
  take(self, node);
  return floe_node_input(node, 0);
}

static floe_status commit(const block *self, floe_value *input) {
  const floe_node *last = floe_fusion_last(&self->fusion);
  floe_block_layers *layers = floe_block_layers_new();
  if (!layers) {
    return floe_no_memory();
  }
  for (int i = 0; i < FLOE_STAGE_COUNT; i++) {
    layers->stages[i] = floe_object_retain(self->stages[i]);
  }
  layers->gates[0] = floe_object_retain(self->gates[0]);
  layers->gates[1] = floe_object_retain(self->gates[1]);
  layers->gate_factor = (float)self->gate_factor;
  FLOE_SCOPED_TENSOR(handle);
  floe_status status = floe_tensor_handle(FLOE_VARIANT, &layers->object, &handle);
  floe_object_release(layers);
  FLOE_TRY(status);
  int residual = last->input_count - 1;
  int64_t is_alike = floe_node_int(last, "is_alike", 0);
  floe_value *operands[] = {input, floe_node_input(last, residual)};
  floe_node_spec spec = {
      FLOE_BLOCK_OP,
      {operands, (size_t)last->input_count},
      FLOE_ATTRS({"layer", *floe_node_attr(last, "layer")}, {"block", floe_attr_tensor(handle)},
                 {"residual", floe_attr_int(residual)}, {"is_alike", floe_attr_int(is_alike)})};
  return floe_fusion_commit(&self->fusion, &spec);
}

static floe_status fuse_around(floe_compilation *compilation, floe_node *node) {
  floe_layer *depthwise = floe_node_layer(node, FLOE_CONVOLUTION_OP);
  if (!depthwise || !depthwise->is_depthwise || floe_layer_filter(depthwise)[3] != 1 ||
      !is_bare(node)) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_compilation_infer(compilation));
  block self = {.stages[FLOE_STAGE_DEPTHWISE] = depthwise, .gate_factor = 1};
  floe_value *input = take_expansion(&self, floe_node_input(node, 0));
  const floe_use *use = take_wide(&self, node);
  floe_layer *project = use && use == use->user->inputs ? dense_layer(use->user) : NULL;
  if (!project || !floe_layer_is_pointwise(project) || floe_node_reshapes(use->user)) {
    return FLOE_OK;
  }
  self.stages[FLOE_STAGE_PROJECT] = project;
  take(&self, use->user);
  return commit(&self, input);
}

floe_status floe_fuse_blocks(floe_compilation *compilation) {
  return floe_each_node(compilation, fuse_around);
}
