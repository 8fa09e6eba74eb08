// Makes one op of an inverted residual: the layers around a depthwise convolution, and perhaps a
// squeeze-and-excite gate between them.
//
//   d = depthwise(expand(x)); y = project(d * excite(squeeze(Mean(d))), r)
//     =>   y = _FloeInvertedResidual(x, the weights of each layer, r)
//
// The new op has the operands of each layer in turn, and its attributes under the layer's name.
//
// Needs: layers fused.

#include "passes/pass.h"
#include "rewrite/fusion/fused_layer.h"
#include "rewrite/fusion/fusion.h"
#include "rewrite/fusion/precision.h"

// A convolution of so few channels gains nothing from seeing more than a few rows at a time.
#define FEW_CHANNELS 8
// Reshapes and layers between a mean and its gate.
#define MAX_GATE_STEPS 8

// In the order of the op's operands.
enum {
  EXPAND,
  DEPTHWISE,
  SQUEEZE,
  EXCITE,
  PROJECT,
  LAYERS
};

static const char *const prefixes[LAYERS] = {"expand_", "depthwise_", "squeeze_", "excite_",
                                             "project_"};

typedef struct {
  floe_compilation *compilation;
  floe_fusion fusion;
  floe_fused_layer layers[LAYERS]; // One that is missing has no node.
  double gate_factor;
} match;

static bool has_no_tail(const floe_fused_layer *layer) {
  return !layer->attrs->tail.has_residual && !floe_tail_reshapes(&layer->attrs->tail);
}

// False unless the node is a convolution of one group.
static bool read_dense(const match *self, floe_node *node, floe_fused_layer *layer) {
  if (!floe_fused_layer_read(self->compilation, node, FLOE_CONVOLUTION_OP, layer)) {
    return false;
  }
  const floe_shape *images = floe_value_shape(floe_node_input(node, 0));
  return !layer->attrs->layer.depthwise && images->rank == 4 &&
         images->dims[3] == layer->weights->dims[2];
}

// Whether the value has one row of `channels` for each image.
static bool is_row_of(const floe_value *value, int64_t channels) {
  const floe_shape *shape = floe_value_shape(value);
  return shape->rank >= 2 && shape->dims[shape->rank - 1] == channels &&
         floe_shape_span(shape, 1, shape->rank) == channels;
}

static bool is_height(int64_t axis) {
  return axis == 1 || axis == -3;
}

static bool is_width(int64_t axis) {
  return axis == 2 || axis == -2;
}

static bool averages_height_and_width(const floe_node *node) {
  floe_indices axes;
  if (!floe_node_is(node, "Mean") || !floe_value_indices(floe_node_input(node, 1), &axes) ||
      axes.count != 2) {
    return false;
  }
  return (is_height(axes.items[0]) && is_width(axes.items[1])) ||
         (is_width(axes.items[0]) && is_height(axes.items[1]));
}

// False unless the node multiplies rows of `depth` numbers by a matrix.
static bool read_gate_layer(const match *self, floe_node *node, int64_t depth,
                            floe_fused_layer *layer) {
  bool multiplies;
  if (read_dense(self, node, layer)) {
    multiplies = floe_fused_layer_is_pointwise(layer) && layer->weights->dims[2] == depth;
  } else {
    multiplies = floe_fused_layer_read(self->compilation, node, FLOE_PRODUCT_OP, layer) &&
                 floe_value_shape(node->outputs)->rank >= 0 &&
                 floe_product_depth(layer->attrs, layer->weights) == depth;
  }
  return multiplies && !layer->attrs->tail.has_residual;
}

// Follows the mean of `channels` to `gated`, the multiplication by the gate that is made of it.
static bool take_gate(match *self, floe_node *mean, const floe_node *gated, int64_t channels) {
  int next_layer = SQUEEZE;
  int64_t width = channels;
  floe_node *node = mean;
  for (int step = 0; step < MAX_GATE_STEPS && is_row_of(node->outputs, width); step++) {
    const floe_use *use = floe_node_sole_use(node);
    bool has_both_layers = next_layer > EXCITE;
    if (!use) {
      return false;
    }
    floe_fusion_take(&self->fusion, node);
    if (use->user == gated) {
      return has_both_layers && width == channels && floe_value_shape(node->outputs)->rank == 4;
    }
    node = use->user;
    double number;
    floe_fused_layer layer;
    if (!has_both_layers && floe_use_index(use) == 0 &&
        read_gate_layer(self, node, width, &layer)) {
      self->layers[next_layer++] = layer;
      width = floe_shape_count(layer.weights) / width;
    } else if (has_both_layers && floe_node_is(node, "Mul") &&
               floe_value_number(floe_node_input(node, !floe_use_index(use)), 2, &number)) {
      self->gate_factor *= number;
    } else if (!floe_node_is(node, "Reshape")) {
      return false;
    }
  }
  return false;
}

static bool has_two_uses(const floe_value *value) {
  return value->uses && value->uses->next && !value->uses->next->next;
}

// Takes the depthwise convolution and any gate. Gives the one use of what comes out, or NULL.
static const floe_use *take_depthwise(match *self) {
  floe_node *depthwise = self->layers[DEPTHWISE].node;
  floe_fusion_take(&self->fusion, depthwise);
  if (!has_two_uses(depthwise->outputs) || !floe_node_can_vanish(depthwise)) {
    return floe_node_sole_use(depthwise);
  }
  const floe_use *first = depthwise->outputs[0].uses;
  bool is_mean_first = averages_height_and_width(first->user);
  floe_node *mean = (is_mean_first ? first : first->next)->user;
  floe_node *gated = (is_mean_first ? first->next : first)->user;
  if (!averages_height_and_width(mean) || !floe_node_is(gated, "Mul") ||
      !take_gate(self, mean, gated, self->layers[DEPTHWISE].weights->dims[2])) {
    return NULL;
  }
  floe_fusion_take(&self->fusion, gated);
  return floe_node_sole_use(gated);
}

static void take_expansion(match *self) {
  floe_node *node = floe_node_input(self->layers[DEPTHWISE].node, 0)->node;
  floe_fused_layer layer;
  if (read_dense(self, node, &layer) && has_no_tail(&layer) && floe_node_sole_use(node) &&
      (floe_fused_layer_is_pointwise(&layer) || layer.weights->dims[2] < FEW_CHANNELS)) {
    self->layers[EXPAND] = layer;
    floe_fusion_take(&self->fusion, node);
  }
}

static bool take_projection(match *self, const floe_use *use) {
  floe_fused_layer *layer = &self->layers[PROJECT];
  if (!use || floe_use_index(use) != 0 || !read_dense(self, use->user, layer) ||
      !floe_fused_layer_is_pointwise(layer) || floe_tail_reshapes(&layer->attrs->tail)) {
    return false;
  }
  floe_fusion_take(&self->fusion, use->user);
  return true;
}

// The name that the new op has for an attribute of one of its layers, or NULL if it needs none.
static const char *prefixed_name(const char *prefix, const char *name) {
  const floe_op_def *def = floe_fused_op_def(FLOE_INVERTED_RESIDUAL_OP);
  size_t size = strlen(prefix);
  for (size_t i = 0; i < def->attr_count; i++) {
    const char *candidate = def->attrs[i].name;
    if (strncmp(candidate, prefix, size) == 0 && floe_text_equal(candidate + size, name)) {
      return candidate;
    }
  }
  return NULL;
}

static void add_layer(floe_fused_op *op, const char *prefix, const floe_fused_layer *layer) {
  const floe_node *node = layer->node;
  for (int i = 0; i < floe_layer_operand_count(&layer->attrs->layer); i++) {
    floe_fused_op_add_operand(op, floe_node_input(node, 1 + i));
  }
  for (size_t i = 0; i < node->attrs.count; i++) {
    const char *name = prefixed_name(prefix, node->attrs.items[i].name);
    if (name) {
      floe_fused_op_add_attr(op, name, node->attrs.items[i].value);
    }
  }
}

static floe_status commit(const match *self) {
  floe_fused_op op = {FLOE_INVERTED_RESIDUAL_OP};
  floe_fused_op_add_operand(&op, floe_node_input(self->fusion.nodes[0], 0));
  if (self->layers[EXPAND].node) {
    floe_fused_op_add_attr(&op, "has_expand", floe_attr_int(1));
  }
  if (self->layers[SQUEEZE].node) {
    floe_fused_op_add_attr(&op, "has_gate", floe_attr_int(1));
    floe_fused_op_add_attr(&op, "gate_factor", floe_attr_float((float)self->gate_factor));
  }
  for (int i = 0; i < LAYERS; i++) {
    if (self->layers[i].node) {
      add_layer(&op, prefixes[i], &self->layers[i]);
    }
  }
  const floe_fused_layer *last = &self->layers[PROJECT];
  if (last->attrs->tail.has_residual) {
    floe_fused_op_add_residual(&op, floe_node_input(last->node, last->node->input_count - 1),
                               last->attrs->tail.residual_broadcasts);
  }
  floe_format range;
  if (self->layers[EXPAND].node && floe_node_input_range(self->layers[EXPAND].node, &range)) {
    floe_fused_op_add_attr(&op, "input_scale", floe_attr_float(range.scale));
    floe_fused_op_add_attr(&op, "input_zero_point", floe_attr_int(range.zero_point));
  }
  return floe_fusion_commit(&self->fusion, &op);
}

static floe_status fuse_around(floe_compilation *compilation, floe_node *node) {
  floe_fused_layer depthwise;
  if (!floe_node_flag(node, "depthwise", false) ||
      !floe_fused_layer_read(compilation, node, FLOE_CONVOLUTION_OP, &depthwise) ||
      depthwise.weights->dims[3] != 1 || !has_no_tail(&depthwise)) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_compilation_infer(compilation));
  match self = {compilation, .layers[DEPTHWISE] = depthwise, .gate_factor = 1};
  take_expansion(&self);
  if (!take_projection(&self, take_depthwise(&self))) {
    return FLOE_OK;
  }
  return commit(&self);
}

floe_status floe_fuse_inverted_residuals(floe_compilation *compilation) {
  return floe_each_node(compilation, fuse_around);
}
