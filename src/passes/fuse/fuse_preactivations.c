// Makes one op of what comes before a convolution in a DenseNet, a U-Net or a pre-activation
// ResNet: concatenations of channels, a batch norm and a ReLU. Any of them may be missing.
//
//   c = Concat(Concat(a, b), d); y = conv(Relu(FusedBatchNorm(c)))
//     =>   y = conv(_FloePreactivation(a, b, d, mean, factor, offset))
//
// A DenseNet's layers each read all earlier ones. With every norm reading the pieces themselves,
// the growing concatenations are never made. If the convolutions multiply in a narrow format, the
// op gives them that format.
//
// Needs: layers fused, and activations narrowed.

#include <math.h>

#include "passes/pass.h"
#include "rewrite/fusion/fusion.h"
#include "rewrite/fusion/precision.h"

#define RANK 4
#define MAX_PIECES 40

// The vectors of a norm, in the order of the op's operands.
enum {
  MEAN,
  FACTOR,
  OFFSET,
  VECTORS
};

typedef struct {
  floe_fusion fusion; // From the last node back to the first, until the end.
  floe_value *source; // What the nodes taken so far read.
  int64_t channels;
  bool rectifies;
  float *vectors[VECTORS]; // NULL without a norm.
  floe_value *pieces[MAX_PIECES];
  int piece_count;
} match;

// The format that a convolution multiplies in, if that is known before it runs; else float32.
static floe_format operand_format(const floe_node *convolution) {
  floe_format format = {floe_node_precision(convolution, "precision")};
  if (format.precision == FLOE_PRECISION_INT8 && !floe_node_input_range(convolution, &format)) {
    return (floe_format){0};
  }
  return format;
}

// Whether only convolutions read the node, as their images. `format` is the one that they all
// multiply in, or else float32.
static bool feeds_convolutions(const floe_node *node, floe_format *format) {
  const floe_use *first = node->outputs[0].uses;
  for (const floe_use *use = first; use; use = use->next) {
    if (floe_use_index(use) != 0 || !floe_node_is(use->user, FLOE_CONVOLUTION_OP)) {
      return false;
    }
    floe_format own = operand_format(use->user);
    bool agrees = own.precision == format->precision && own.scale == format->scale &&
                  own.zero_point == format->zero_point;
    *format = use == first || agrees ? own : (floe_format){0};
  }
  return first != NULL;
}

// The node behind the source, if the fusion may take it.
static floe_node *next_node(const match *self) {
  floe_node *node = self->source->node;
  bool is_free = self->fusion.count ? floe_node_sole_use(node) != NULL : floe_node_can_vanish(node);
  return is_free && self->source == node->outputs ? node : NULL;
}

static void take(match *self, floe_node *node, floe_value *source) {
  floe_fusion_take(&self->fusion, node);
  self->source = source;
}

// The elements of a constant vector with a number for each channel, or NULL.
static const float *vector_of(const match *self, const floe_node *node, int index) {
  const floe_tensor *tensor = floe_value_floats(floe_node_input(node, index));
  return tensor && floe_shape_equal(&tensor->shape, FLOE_SHAPE(self->channels)) ? tensor->data
                                                                                : NULL;
}

static floe_status reserve_vectors(floe_compilation *compilation, match *self) {
  for (int i = 0; i < VECTORS; i++) {
    FLOE_TRY(FLOE_NEW(&compilation->scratch, self->vectors[i], self->channels));
  }
  return FLOE_OK;
}

static floe_status take_batch_norm(floe_compilation *compilation, match *self) {
  static const char *const norms[] = {"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"};
  floe_node *node = next_node(self);
  if (!node || !floe_node_is_one_of(node, norms, FLOE_COUNT(norms)) || node->input_count != 5 ||
      floe_node_flag(node, "is_training", true) ||
      !floe_text_equal(floe_node_text(node, "data_format", ""), "NHWC")) {
    return FLOE_OK;
  }
  const floe_attr_value *epsilon = floe_node_attr_of(node, "epsilon", FLOE_ATTR_FLOAT);
  const float *gain = vector_of(self, node, 1);
  const float *offset = vector_of(self, node, 2);
  const float *mean = vector_of(self, node, 3);
  const float *variance = vector_of(self, node, 4);
  if (!epsilon || !gain || !offset || !mean || !variance) {
    return FLOE_OK;
  }
  FLOE_TRY(reserve_vectors(compilation, self));
  for (int64_t i = 0; i < self->channels; i++) {
    self->vectors[MEAN][i] = mean[i];
    self->vectors[FACTOR][i] = 1 / sqrtf(variance[i] + epsilon->real) * gain[i];
    self->vectors[OFFSET][i] = offset[i];
  }
  take(self, node, floe_node_input(node, 0));
  return FLOE_OK;
}

// Keras 3 spells a batch norm as x * factor + offset. The kernel rounds that once, not twice.
static floe_status take_scale_and_shift(floe_compilation *compilation, match *self) {
  floe_node *sum = next_node(self);
  if (compilation->is_exact || !sum || !floe_node_is_addition(sum)) {
    return FLOE_OK;
  }
  floe_node *product = floe_value_made_by(floe_node_input(sum, 0), "Mul");
  const float *offset = vector_of(self, sum, 1);
  const float *factor = product && floe_node_sole_use(product) ? vector_of(self, product, 1) : NULL;
  if (!offset || !factor ||
      !floe_shape_ends_with(floe_value_shape(floe_node_input(product, 0)),
                            FLOE_SHAPE(self->channels))) {
    return FLOE_OK;
  }
  FLOE_TRY(reserve_vectors(compilation, self));
  memcpy(self->vectors[FACTOR], factor, (size_t)self->channels * sizeof *factor);
  memcpy(self->vectors[OFFSET], offset, (size_t)self->channels * sizeof *offset);
  take(self, sum, product->outputs);
  take(self, product, floe_node_input(product, 0));
  return FLOE_OK;
}

static bool joins_channels(const floe_value *value) {
  const floe_node *node = floe_value_made_by(value, "ConcatV2");
  floe_indices axis;
  return node && node->input_count <= MAX_PIECES && !node->is_fed && !node->control_count &&
         node->input_count > 1 && floe_value_shape(value)->rank == RANK &&
         floe_value_indices(floe_node_input(node, node->input_count - 1), &axis) &&
         axis.count == 1 && (axis.items[0] == -1 || axis.items[0] == RANK - 1);
}

// Starts from the source, and replaces each piece that is a concatenation by its own pieces.
static void find_pieces(match *self) {
  self->pieces[0] = self->source;
  self->piece_count = 1;
  for (int i = 0; i < self->piece_count;) {
    const floe_node *concat = self->pieces[i]->node;
    int count = concat->input_count - 1;
    if (!joins_channels(self->pieces[i]) || self->piece_count + count - 1 > MAX_PIECES) {
      i++;
      continue;
    }
    memmove(self->pieces + i + count, self->pieces + i + 1,
            (size_t)(self->piece_count - i - 1) * sizeof(floe_value *));
    for (int k = 0; k < count; k++) {
      self->pieces[i + k] = floe_node_input(concat, k);
    }
    self->piece_count += count - 1;
  }
}

static floe_status add_vectors(const match *self, floe_node *node, floe_fused_op *op) {
  static const char *const roles[] = {"mean", "factor", "offset"};
  for (int i = 0; i < VECTORS; i++) {
    FLOE_SCOPED_TENSOR(tensor);
    floe_value *value;
    FLOE_TRY(floe_tensor_from(FLOE_FLOAT32, FLOE_SHAPE(self->channels), self->vectors[i], &tensor));
    FLOE_TRY(floe_build_operand(node, roles[i], tensor, &value));
    floe_fused_op_add_operand(op, value);
  }
  floe_fused_op_add_attr(op, "has_norm", floe_attr_int(1));
  return FLOE_OK;
}

static floe_status commit(match *self, floe_node *node, floe_format format) {
  floe_fused_op op = {FLOE_PREACTIVATION_OP};
  for (int i = 0; i < self->piece_count; i++) {
    floe_fused_op_add_operand(&op, self->pieces[i]);
  }
  if (self->vectors[MEAN]) {
    FLOE_TRY(add_vectors(self, node, &op));
  }
  floe_fused_op_add_attr(&op, "N", floe_attr_int(self->piece_count));
  floe_fused_op_add_attr(&op, "rectifies", floe_attr_bool(self->rectifies));
  floe_fusion forwards = {0};
  for (int i = self->fusion.count - 1; i > 0; i--) {
    floe_fusion_take(&forwards, self->fusion.nodes[i]);
  }
  floe_fusion_take(&forwards, node);
  FLOE_TRY(floe_fusion_commit(&forwards, &op));
  if (format.precision == FLOE_PRECISION_FLOAT32) {
    return FLOE_OK;
  }
  FLOE_EACH_USE (use, node->outputs) {
    FLOE_TRY(floe_node_set_format(use->user, FLOE_INPUT_ROLE, format));
  }
  FLOE_TRY(floe_node_set_format(node, FLOE_OUTPUT_ROLE, format));
  return floe_node_retype(node);
}

static floe_status fuse_preactivation(floe_compilation *compilation, floe_node *node) {
  floe_format format = {0};
  if (!node->output_count || node->outputs[0].dtype != FLOE_FLOAT32 || node->is_pinned ||
      !floe_node_can_vanish(node) || !feeds_convolutions(node, &format)) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_compilation_infer(compilation));
  const floe_shape *shape = floe_value_shape(node->outputs);
  if (shape->rank != RANK || shape->dims[RANK - 1] <= 0) {
    return FLOE_OK;
  }
  match self = {.source = node->outputs,
                .channels = shape->dims[RANK - 1],
                .rectifies = floe_node_is(node, "Relu")};
  if (self.rectifies) {
    take(&self, node, floe_node_input(node, 0));
  }
  FLOE_TRY(take_batch_norm(compilation, &self));
  if (!self.vectors[MEAN]) {
    FLOE_TRY(take_scale_and_shift(compilation, &self));
  }
  find_pieces(&self);
  bool has_norm = self.vectors[MEAN] != NULL;
  bool concatenates = self.piece_count > 1;
  int passes_over_memory =
      has_norm + self.rectifies + concatenates + (format.precision != FLOE_PRECISION_FLOAT32);
  return passes_over_memory > 1 ? commit(&self, node, format) : FLOE_OK;
}

floe_status floe_fuse_preactivations(floe_compilation *compilation) {
  return floe_each_node(compilation, fuse_preactivation);
}
