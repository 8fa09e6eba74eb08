// Folds constant scales and shifts of each channel, batch norm among them, into the weights of the
// convolution or the matrix product before them, and one bias. This changes rounding, so it does
// nothing where the compilation is exact.
//
//   y = FusedBatchNorm(BiasAdd(Conv2D(x, w), b), ...)
//     =>   y = BiasAdd(Conv2D(x, w * s), b * s + t)
//
// Safe where nothing else reads a value on the way, a norm is in inference mode, and the numbers
// keep to the rules of affine.h. Weights that have other users are not stored twice.

#include <math.h>

#include "ops/nn/window.h"
#include "passes/pass.h"
#include "rewrite/algebra/affine.h"
#include "rewrite/algebra/linear.h"
#include "rewrite/algebra/scaled_weights.h"
#include "rewrite/peephole.h"
#include "tensor/deferred.h"

// Bytes of shared weights that a plan may hold once for each user.
#define RUNTIME_COPY ((size_t)64 << 10)

// Bounds on the memory for channels, and on the steps after one op.
#define MAX_CHANNELS (1 << 22)
#define MAX_STEPS 32

typedef struct {
  floe_linear linear;
  bool may_scale;
  bool puts_off_checks;
  floe_scaling_checks checks;
  floe_affine whole;          // Of the steps so far.
  floe_affine step;           // The one that is being tried.
  floe_use *steps[MAX_STEPS]; // The input by which each reads the value before it.
  floe_linear last;           // As the last step sees it.
} chain;

typedef struct {
  const float *items;
  int64_t step;
} numbers;

static double number_at(numbers self, int64_t channel) {
  return self.items[channel * self.step];
}

static bool read_floats(floe_tensor *tensor, numbers *result) {
  // A damaged constant fails where it is used.
  floe_status_free(floe_tensor_load(tensor));
  *result = (numbers){tensor->data, tensor->count > 1};
  return tensor->dtype == FLOE_FLOAT32 && floe_tensor_is_loaded(tensor);
}

// An operand that broadcasts one number to each channel, or one to all.
static bool read_broadcast(const chain *self, const floe_value *value, numbers *result) {
  floe_tensor *tensor = floe_value_constant(value);
  const floe_shape *channels = &self->linear.channels;
  bool fits = tensor && tensor->shape.rank <= self->linear.rank &&
              (tensor->count == 1 || tensor->count == self->linear.count);
  for (int i = 1; fits && tensor->count > 1 && i <= tensor->shape.rank; i++) {
    fits = tensor->shape.dims[tensor->shape.rank - i] ==
           (i <= channels->rank ? channels->dims[channels->rank - i] : 1);
  }
  return fits && read_floats(tensor, result);
}

// An operand of an op that finds the channels by its data format.
static bool read_vector(const chain *self, const floe_node *node, int index, numbers *result) {
  floe_tensor *tensor = floe_value_constant(floe_node_input(node, index));
  bool wants_first = floe_node_has_channels_first(node);
  return tensor && floe_shape_equal(&tensor->shape, FLOE_SHAPE(self->linear.count)) &&
         (wants_first ? self->linear.comes_first : self->linear.channels.rank == 1) &&
         read_floats(tensor, result);
}

static void set_step(chain *self, int64_t channel, double scale, double shift) {
  self->step.scale[channel] = scale;
  self->step.shift[channel] = shift;
}

static bool read_arithmetic(chain *self, const floe_node *node, int side) {
  bool is_bias = floe_node_is(node, "BiasAdd") && side == 0;
  bool adds = is_bias || floe_node_is(node, "AddV2") || floe_node_is(node, "Add");
  bool subtracts = floe_node_is(node, "Sub");
  bool divides = floe_node_is(node, "RealDiv") && side == 0;
  numbers operand;
  if (!(adds || subtracts || divides || floe_node_is(node, "Mul")) ||
      !(is_bias ? read_vector(self, node, 1, &operand)
                : read_broadcast(self, floe_node_input(node, !side), &operand))) {
    return false;
  }
  self->step.is_batch_norm = false;
  double sign = subtracts && side == 1 ? -1 : 1;
  for (int64_t i = 0; i < self->linear.count; i++) {
    double number = number_at(operand, i);
    if (adds || subtracts) {
      set_step(self, i, sign, subtracts ? -sign * number : number);
    } else {
      set_step(self, i, divides ? 1 / number : number, 0);
    }
  }
  return true;
}

static bool read_norm(chain *self, const floe_node *node) {
  bool is_fused = floe_node_is_of_family(node, "FusedBatchNorm") && node->input_count == 5 &&
                  !floe_node_flag(node, "is_training", true) && !strstr(floe_node_op(node), "Grad");
  bool fits = is_fused || floe_node_is(node, "BatchNormWithGlobalNormalization");
  for (int i = 1; fits && i < node->output_count; i++) {
    fits = !node->outputs[i].uses && !node->is_pinned;
  }
  const floe_attr_value *epsilon =
      floe_node_attr_of(node, is_fused ? "epsilon" : "variance_epsilon", FLOE_ATTR_FLOAT);
  numbers gain;
  numbers offset;
  numbers mean;
  numbers variance;
  if (!fits || !epsilon || !read_vector(self, node, is_fused ? 1 : 4, &gain) ||
      !read_vector(self, node, is_fused ? 2 : 3, &offset) ||
      !read_vector(self, node, is_fused ? 3 : 1, &mean) ||
      !read_vector(self, node, is_fused ? 4 : 2, &variance)) {
    return false;
  }
  bool has_gain = is_fused || floe_node_flag(node, "scale_after_normalization", false);
  for (int64_t i = 0; i < self->linear.count; i++) {
    double scale =
        (has_gain ? number_at(gain, i) : 1) / sqrt(number_at(variance, i) + epsilon->real);
    double scaled_mean = number_at(mean, i) * scale;
    if (fabs(scaled_mean) > FLOE_MAX_MOVED_SHIFT) {
      return false;
    }
    set_step(self, i, scale, number_at(offset, i) - scaled_mean);
  }
  self->step.is_batch_norm = true;
  return true;
}

static bool try_step(chain *self, floe_use *use) {
  int side = floe_use_index(use);
  int index = self->whole.steps;
  bool is_affine =
      read_arithmetic(self, use->user, side) || (side == 0 && read_norm(self, use->user));
  if (index == MAX_STEPS || !is_affine || (!self->may_scale && floe_affine_scales(&self->step)) ||
      !floe_affine_append(&self->whole, &self->step)) {
    return false;
  }
  self->steps[index] = use;
  self->last = self->linear;
  return true;
}

// The channels stay last if the last dimensions of the target hold just them.
static bool try_reshape(floe_linear *linear, const floe_node *node) {
  floe_indices target;
  int64_t count = 1;
  bool fits =
      floe_value_indices(floe_node_input(node, 1), &target) && target.count <= FLOE_MAX_RANK;
  for (int rank = 1; fits && rank < target.count; rank++) {
    count = floe_dim_multiply(count, target.items[target.count - rank]);
    if (count == linear->count) {
      linear->rank = target.count;
      linear->channels.rank = rank;
      floe_copy(linear->channels.dims, target.items + target.count - rank,
                (size_t)rank * sizeof(int64_t));
      return true;
    }
  }
  return false;
}

// Whether the node only rearranges, and leaves last the channels that came last.
static bool try_passage(chain *self, const floe_use *use) {
  const floe_node *node = use->user;
  floe_linear *linear = &self->linear;
  floe_indices operand;
  if (use != node->inputs || linear->comes_first) {
    return false;
  }
  if (floe_node_is(node, "Reshape")) {
    return try_reshape(linear, node);
  }
  if (linear->channels.rank != 1) {
    return false;
  }
  if (floe_node_is(node, "BatchToSpaceND")) {
    return floe_value_indices(floe_node_input(node, 1), &operand) &&
           operand.count < linear->rank - 1;
  }
  const floe_attr_value *axes = floe_node_attr_of(node, "squeeze_dims", FLOE_ATTR_LIST);
  bool keeps = floe_node_is(node, "Squeeze") && axes && axes->list.count &&
               (int)axes->list.count <= linear->rank - 2;
  for (size_t i = 0; keeps && linear->count == 1 && i < axes->list.count; i++) {
    keeps = axes->list.items[i].integer != -1 && axes->list.items[i].integer < linear->rank - 1;
  }
  linear->rank -= keeps ? (int)axes->list.count : 0;
  return keeps;
}

static floe_status scale_weights(const chain *self, floe_node *node) {
  const floe_linear *linear = &self->linear;
  floe_value *weights = floe_node_input(node, 1);
  FLOE_SCOPED_TENSOR(scaled);
  FLOE_TRY(floe_tensor_scale(linear->weights, self->whole.scale, linear->count, linear->run,
                             self->checks, &scaled));
  if (floe_node_is_private(weights->node)) {
    return floe_node_become_constant(weights->node, scaled);
  }
  FLOE_TRY(floe_build_operand(node, "weights", scaled, &weights));
  return floe_node_replace_input(node, 1, weights);
}

static bool takes_bias_add(const chain *self) {
  return self->last.rank >= 2 && (self->last.channels.rank == 1 || self->last.comes_first);
}

static floe_status become_bias(const chain *self, const floe_use *step) {
  const floe_linear *linear = &self->last;
  bool is_bias = takes_bias_add(self);
  floe_value *bias;
  FLOE_SCOPED_TENSOR(shift);
  FLOE_TRY(floe_tensor_new(FLOE_FLOAT32, is_bias ? FLOE_SHAPE(linear->count) : &linear->channels,
                           &shift));
  for (int64_t i = 0; i < linear->count; i++) {
    ((float *)shift->data)[i] = (float)self->whole.shift[i];
  }
  FLOE_TRY(floe_build_operand(step->user, "bias", shift, &bias));
  floe_attr attrs[] = {{"T", floe_attr_type(FLOE_FLOAT32)},
                       {"data_format", floe_attr_string(linear->comes_first ? "NCHW" : "NHWC")}};
  // Add is as old as TensorFlow, and AddV2 is not.
  const char *add = floe_node_is(step->user, "AddV2") ? "AddV2" : "Add";
  floe_node_spec spec = {
      is_bias ? "BiasAdd" : add, FLOE_INPUTS(step->value, bias), {attrs, 1 + is_bias}};
  return floe_node_remake(step->user, &spec);
}

static floe_status carry_out(const chain *self, floe_node *node) {
  const floe_use *last = self->steps[self->whole.steps - 1];
  bool scales = floe_affine_scales(&self->whole);
  bool shifts = floe_affine_shifts(&self->whole);
  if (self->whole.steps == 1 && !scales && shifts &&
      (floe_node_is(last->user, "BiasAdd") || !takes_bias_add(self))) {
    return FLOE_OK;
  }
  if (scales) {
    FLOE_TRY(scale_weights(self, node));
  }
  for (int i = 0; i < self->whole.steps; i++) {
    const floe_use *step = self->steps[i];
    if (step == last && shifts) {
      FLOE_TRY(become_bias(self, step));
    } else {
      FLOE_TRY(floe_node_remake_identity(step->user, step->value));
    }
  }
  return FLOE_OK;
}

static bool may_scale(const floe_compilation *compilation, const floe_node *node,
                      const floe_tensor *weights) {
  size_t size = floe_tensor_size(weights);
  if (!floe_node_is_private(floe_node_input(node, 1)->node)) {
    return compilation->target == FLOE_TARGET_RUNTIME && size <= RUNTIME_COPY;
  }
  return size <= FLOE_MAX(floe_tensor_file_size(weights), FLOE_MAX_FOLD_GROWTH);
}

// In a plan, fuse-layers takes the scale out of the weights of most such ops again, and applies it
// to their results. Then no weight is scaled, so reading them all would only slow loading down.
static bool is_usually_fused(const floe_node *node) {
  return floe_node_is(node, "Conv2D") || floe_node_is(node, "DepthwiseConv2dNative") ||
         floe_node_is(node, "BatchMatMulV2") || floe_node_is(node, "Einsum") ||
         (floe_node_is(node, "MatMul") && !floe_node_flag(node, "transpose_a", false));
}

static floe_status fold_chain(floe_arena *scratch, chain *self, floe_node *node) {
  FLOE_TRY(floe_affine_create(scratch, self->linear.count, &self->whole));
  FLOE_TRY(floe_affine_create(scratch, self->linear.count, &self->step));
  for (const floe_node *end = node; floe_node_is_private(end); end = end->outputs[0].uses->user) {
    floe_use *use = end->outputs[0].uses;
    if (!floe_use_has_pure_user(use) || !(try_passage(self, use) || try_step(self, use))) {
      break;
    }
  }
  floe_scaling_checks *put_off = self->puts_off_checks ? &self->checks : NULL;
  if (!self->whole.steps ||
      !floe_affine_suits_weights(&self->whole, self->linear.weights, put_off)) {
    return FLOE_OK;
  }
  return carry_out(self, node);
}

static floe_status fold_after(floe_compilation *compilation, floe_node *node) {
  chain self;
  if (!floe_linear_describe(node, &self.linear) || self.linear.count > MAX_CHANNELS) {
    return FLOE_OK;
  }
  floe_arena *scratch = &compilation->context->scratch;
  floe_arena mark = *scratch;
  self.may_scale = may_scale(compilation, node, self.linear.weights);
  self.puts_off_checks = compilation->target == FLOE_TARGET_RUNTIME
                             ? is_usually_fused(node)
                             : compilation->has_unfit_weights != NULL;
  self.checks = (floe_scaling_checks){.has_failed = compilation->has_unfit_weights};
  floe_status status = fold_chain(scratch, &self, node);
  floe_arena_rewind(scratch, &mark);
  return status;
}

floe_status floe_fold_scales(floe_compilation *compilation) {
  return compilation->is_exact ? FLOE_OK : floe_each_node(compilation, fold_after);
}
