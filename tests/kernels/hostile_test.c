// Kernels and fusions on data that shows up numerical shortcuts, against float64. Each element must
// be within a bound that comes from its own terms (see support/bounded.h), in each of three calls
// and on each instruction set. No row may change with the other rows of its batch.

#include <math.h>
#include <stdlib.h>

#include "ir/fused_ops.h"
#include "kernels/machine.h"
#include "support/bounded.h"
#include "support/model_case.h"

#define CALLS 3
// The feature that is an outlier in some data, and that some weights ignore.
#define ODD_FEATURE 1

// clang-format off
#define DATA_KINDS(X)                                                                              \
  X(RECTIFIED) X(ONE_HOT) X(INTEGERS) X(MASK) X(ZERO_REGION) X(QUIET_REGION) X(OUTLIER_FEATURE)    \
  X(OUTLIER) X(NO_DATA) X(FAR_FROM_ZERO) X(CONSTANT) X(WITH_NAN) X(WITH_INFINITY)
#define WEIGHT_KINDS(X)                                                                            \
  X(RANDOM) X(WHOLE) X(EVEN) X(PRUNED) X(ONE_LARGE_TAP) X(IGNORING) X(UNEVEN_CHANNELS)             \
  X(ONE_INFINITE)
#define ENUMERATOR(kind) kind,
#define NAME(kind) #kind,
typedef enum { DATA_KINDS(ENUMERATOR) DATA_KIND_COUNT } data_kind;
typedef enum { WEIGHT_KINDS(ENUMERATOR) WEIGHT_KIND_COUNT } weight_kind;
// clang-format on

static const char *const data_names[] = {DATA_KINDS(NAME)};
static const char *const weight_names[] = {WEIGHT_KINDS(NAME)};

typedef struct {
  bounded_graph graph;
  uint64_t seed;
  data_kind data;
  weight_kind weights;
} sample;

// An element of an input.
typedef struct {
  int64_t feature;
  bool is_hot;       // True of one feature in each row or pixel.
  bool is_in_region; // A run of rows, or of pixels, with ragged edges.
  bool is_chosen;    // True of one element.
  bool is_rare;      // True of a few.
} place;

static float make_datum(sample *self, place at) {
  float noise = random_float(&self->seed);
  switch (self->data) {
  case RECTIFIED:
    return fmaxf(4 * noise, 0);
  case ONE_HOT:
    return at.is_hot;
  case INTEGERS:
    return rintf(8 * noise);
  case MASK:
    return !at.is_in_region;
  case ZERO_REGION:
    return at.is_in_region ? 0 : noise;
  case QUIET_REGION:
    return (1 + noise / 8) * (at.is_in_region ? 0.03F : 1);
  case OUTLIER_FEATURE:
    return at.feature == ODD_FEATURE ? 1e6F : noise;
  case OUTLIER:
    return at.is_rare ? ldexpf(1, 6 + (int)random_below(&self->seed, 8)) : noise;
  case NO_DATA:
    return at.is_in_region ? -1e15F : noise;
  case FAR_FROM_ZERO:
    return 1013 + noise;
  case CONSTANT:
    return 0.1F;
  case WITH_NAN:
    return at.is_chosen ? NAN : noise;
  default:
    return at.is_chosen ? INFINITY : noise;
  }
}

static bounded input(sample *self, const floe_shape *shape) {
  floe_tensor *tensor = random_tensor(self->graph.arena, FLOE_FLOAT32, shape);
  int64_t features = shape->dims[shape->rank - 1];
  int64_t rows = tensor->count / features;
  int64_t chosen = (int64_t)random_below(&self->seed, tensor->count);
  for (int64_t row = 0; row < rows; row++) {
    int64_t hot = (int64_t)random_below(&self->seed, features);
    bool is_in_region = row > rows / 7 && row <= rows / 3;
    for (int64_t i = 0; i < features; i++) {
      place at = {i, i == hot, is_in_region, row * features + i == chosen};
      at.is_rare = at.is_chosen || (at.is_hot && random_below(&self->seed, 50) == 0);
      ((float *)tensor->data)[row * features + i] = make_datum(self, at);
    }
  }
  return bounded_input(&self->graph, tensor);
}

// The last two axes of weights are the features and the columns, and those before them the taps.
static float make_weight(sample *self, int64_t tap, int64_t feature, int64_t column) {
  float noise = 0.1F * random_float(&self->seed);
  switch (self->weights) {
  case WHOLE:
    return (float)(1 + random_below(&self->seed, 30000));
  case EVEN:
    return 0.1F;
  case PRUNED:
    return (tap + column) % 3 ? noise : 0;
  case ONE_LARGE_TAP:
    return tap == 4 ? 1e4F * noise : noise;
  case IGNORING:
    return feature == ODD_FEATURE && column % 2 ? 0 : noise;
  case UNEVEN_CHANNELS:
    return ldexpf(noise, (int)(feature % 5 - column % 20));
  case ONE_INFINITE:
    return tap + feature + column ? noise : INFINITY;
  default:
    return noise;
  }
}

static floe_tensor *weight_tensor(sample *self, const floe_shape *shape) {
  floe_tensor *tensor = random_tensor(self->graph.arena, FLOE_FLOAT32, shape);
  int64_t features = shape->dims[shape->rank - 2];
  int64_t columns = shape->dims[shape->rank - 1];
  for (int64_t i = 0; i < tensor->count; i++) {
    ((float *)tensor->data)[i] =
        make_weight(self, i / columns / features, i / columns % features, i % columns);
  }
  return tensor;
}

// Between 0.5 and 1.5, one for each feature of `x`.
static bounded parameters(sample *self, bounded x) {
  floe_tensor *tensor =
      random_tensor(self->graph.arena, FLOE_FLOAT32, FLOE_SHAPE(x.shape.dims[x.shape.rank - 1]));
  for (int64_t i = 0; i < tensor->count; i++) {
    ((float *)tensor->data)[i] = 1 + random_float(&self->seed) / 2;
  }
  return bounded_constant(&self->graph, tensor);
}

// These read `self`.
#define INPUT_OF(...) input(self, FLOE_SHAPE(__VA_ARGS__))
#define WEIGHTS(...) bounded_constant(&self->graph, weight_tensor(self, FLOE_SHAPE(__VA_ARGS__)))
#define SCALAR(value) bounded_scalar(&self->graph, value)
#define APPLY(op, x) bounded_unary(&self->graph, op, x)
#define ADD(a, b) bounded_binary(&self->graph, "AddV2", a, b)
#define SUB(a, b) bounded_binary(&self->graph, "Sub", a, b)
#define MUL(a, b) bounded_binary(&self->graph, "Mul", a, b)
#define MEAN(x, first, end) bounded_reduce(&self->graph, "Mean", x, first, end)

static bounded dense(sample *self, bounded x, int64_t columns) {
  return bounded_product(&self->graph, x, WEIGHTS(x.shape.dims[1], columns), false);
}

static bounded convolve(sample *self, bounded x, int side, int stride, int64_t columns) {
  return bounded_convolution(&self->graph, "Conv2D", x,
                             WEIGHTS(side, side, x.shape.dims[3], columns), stride);
}

static bounded depthwise(sample *self, bounded x, int side, int stride) {
  return bounded_convolution(&self->graph, "DepthwiseConv2dNative", x,
                             WEIGHTS(side, side, x.shape.dims[3], 1), stride);
}

static bounded shift(sample *self, bounded x) {
  return ADD(x, parameters(self, x));
}

static bounded scale_and_shift(sample *self, bounded x) {
  return shift(self, MUL(x, parameters(self, x)));
}

// The networks. Each has the batch as the first axis of its first input and of its result.

static bounded many_rows(sample *self) {
  return dense(self, INPUT_OF(14, 256), 128);
}

static bounded few_long_rows(sample *self) {
  return dense(self, INPUT_OF(2, 9000), 3);
}

static bounded one_long_row(sample *self) {
  return dense(self, INPUT_OF(1, 20000), 2);
}

static bounded one_column(sample *self) {
  return dense(self, INPUT_OF(5, 20000), 1);
}

static bounded transposed_weights(sample *self) {
  bounded x = INPUT_OF(3, 700);
  return bounded_product(&self->graph, x, WEIGHTS(21, 700), true);
}

static bounded product_of_inputs(sample *self) {
  bounded x = INPUT_OF(2, 13, 40);
  return bounded_product(&self->graph, x, INPUT_OF(2, 40, 19), false);
}

static bounded dense_with_residual(sample *self) {
  bounded x = INPUT_OF(15, 70);
  return APPLY("Relu", ADD(scale_and_shift(self, dense(self, x, 70)), x));
}

static bounded dense_with_swish(sample *self) {
  bounded x = dense(self, INPUT_OF(15, 20), 35);
  return MUL(x, APPLY("Sigmoid", x));
}

static bounded dense_with_gelu(sample *self) {
  bounded x = dense(self, INPUT_OF(15, 20), 35);
  bounded half = MUL(x, SCALAR(0.5F));
  return MUL(half, APPLY("Erfc", MUL(x, SCALAR((float)-M_SQRT1_2))));
}

// These two have sizes at which Winograd's tiles of side 4 and of side 2 are fastest.
static bounded large_tiles(sample *self) {
  return convolve(self, INPUT_OF(2, 15, 15, 32), 3, 1, 16);
}

static bounded small_tiles(sample *self) {
  return convolve(self, INPUT_OF(2, 6, 6, 64), 3, 1, 32);
}

static bounded convolution_with_residual(sample *self) {
  bounded x = INPUT_OF(2, 15, 14, 29);
  return APPLY("Relu", ADD(scale_and_shift(self, convolve(self, x, 3, 1, 29)), x));
}

static bounded strided_convolution(sample *self) {
  return convolve(self, INPUT_OF(2, 11, 10, 3), 5, 2, 19);
}

static bounded depthwise_convolution(sample *self) {
  return depthwise(self, depthwise(self, INPUT_OF(2, 11, 17, 19), 3, 1), 4, 2);
}

static bounded transposed_convolution(sample *self) {
  bounded x = INPUT_OF(2, 6, 5, 7);
  return bounded_convolution(&self->graph, "Conv2DBackpropInput", x, WEIGHTS(3, 3, 5, 7), 2);
}

static bounded upsampling(sample *self) {
  bounded x = INPUT_OF(2, 6, 5, 7);
  bounded wide =
      bounded_convolution(&self->graph, "Conv2DBackpropInput", x, WEIGHTS(2, 2, 5, 7), 2);
  bounded bias = parameters(self, wide);
  return bounded_node(&self->graph, ADD(wide, bias), "BiasAdd(%s, %s)", wide.name, bias.name);
}

static bounded block(sample *self) {
  bounded x = INPUT_OF(3, 5, 6, 4);
  bounded wide = APPLY("Relu6", convolve(self, x, 1, 1, 130));
  return ADD(convolve(self, APPLY("Relu6", depthwise(self, wide, 3, 1)), 1, 1, 4), x);
}

static bounded gated_block(sample *self) {
  bounded wide = APPLY("Relu", convolve(self, INPUT_OF(1, 48, 48, 2), 1, 1, 6));
  bounded deep = APPLY("Relu", depthwise(self, wide, 3, 1));
  bounded squeezed = APPLY("Relu", shift(self, convolve(self, MEAN(deep, 1, 3), 1, 1, 2)));
  bounded gate = APPLY("Sigmoid", shift(self, convolve(self, squeezed, 1, 1, 6)));
  return convolve(self, MUL(deep, gate), 1, 1, 2);
}

static bounded normalize(sample *self, bounded x) {
  bounded mean = MEAN(x, 1, 2);
  bounded variance = MEAN(bounded_binary(&self->graph, "SquaredDifference", x, mean), 1, 2);
  bounded centered = SUB(x, mean);
  return MUL(centered, APPLY("Rsqrt", ADD(variance, SCALAR(1e-5F))));
}

static bounded layer_norm(sample *self) {
  return scale_and_shift(self, normalize(self, INPUT_OF(7, 77)));
}

static bounded long_layer_norm(sample *self) {
  return normalize(self, INPUT_OF(1, 100000));
}

static bounded root_mean_square_norm(sample *self) {
  bounded x = INPUT_OF(5, 3001);
  bounded mean_square = MEAN(MUL(x, x), 1, 2);
  return MUL(x, APPLY("Rsqrt", ADD(mean_square, SCALAR(1e-5F))));
}

static bounded batch_norm(sample *self) {
  bounded x = INPUT_OF(2, 3, 3, 21);
  bounded gain = parameters(self, x);
  bounded mean = parameters(self, x);
  bounded variance = parameters(self, x);
  bounded offset = parameters(self, x);
  bounded factor = MUL(gain, APPLY("Rsqrt", ADD(variance, SCALAR(0.5F))));
  bounded equal = ADD(MUL(SUB(x, mean), factor), offset);
  return bounded_node(
      &self->graph, equal,
      "FusedBatchNormV3(%s, %s, %s, %s, %s) {epsilon = 0.5 : f32, is_training = false}", x.name,
      gain.name, offset.name, mean.name, variance.name);
}

static bounded norm_before_convolution(sample *self) {
  return convolve(self, APPLY("Relu", batch_norm(self)), 1, 1, 5);
}

static bounded scale_before_convolution(sample *self) {
  return convolve(self, APPLY("Relu", scale_and_shift(self, INPUT_OF(2, 3, 3, 21))), 1, 1, 5);
}

static bounded attend(sample *self, bounded queries, int64_t count, bool has_bias) {
  const int64_t *dims = queries.shape.dims;
  bounded keys = INPUT_OF(dims[0], dims[1], count, dims[3]);
  bounded values = INPUT_OF(dims[0], dims[1], count, 3);
  bounded scores = bounded_product(&self->graph, queries, keys, true);
  scores = MUL(scores, SCALAR(0.25F));
  if (has_bias) {
    scores = ADD(scores, INPUT_OF(dims[0], 1, dims[2], count));
  }
  bounded shares = bounded_softmax(&self->graph, scores);
  return bounded_product(&self->graph, shares, values, false);
}

static bounded attention(sample *self) {
  return attend(self, INPUT_OF(2, 2, 9, 20), 37, false);
}

static bounded biased_attention(sample *self) {
  return attend(self, INPUT_OF(2, 2, 9, 20), 37, true);
}

static bounded decoding_attention(sample *self) {
  bounded queries = INPUT_OF(2, 2, 1, 20);
  bounded keys = INPUT_OF(2, 2, 37, 20);
  bounded shares =
      bounded_softmax(&self->graph, bounded_product(&self->graph, queries, keys, true));
  return bounded_product(&self->graph, shares, INPUT_OF(2, 2, 37, 80), false);
}

static bounded long_attention(sample *self) {
  return attend(self, INPUT_OF(1, 1, 2, 2), 20000, false);
}

static bounded long_softmax(sample *self) {
  return bounded_softmax(&self->graph, INPUT_OF(2, 30001));
}

static bounded sum_of_rows(sample *self) {
  return bounded_reduce(&self->graph, "Sum", INPUT_OF(3, 50001), 1, 2);
}

static bounded mean_of_columns(sample *self) {
  return MEAN(INPUT_OF(2, 20001, 3), 1, 2);
}

static bounded average_pool(sample *self, int side) {
  bounded x = INPUT_OF(2, side, side, 3);
  return bounded_node(
      &self->graph, MEAN(x, 1, 3),
      "AvgPool(%s) {ksize = [1, %d, %d, 1], padding = \"VALID\", strides = [1, 1, 1, 1]}", x.name,
      side, side);
}

static bounded small_average_pool(sample *self) {
  return average_pool(self, 7);
}

static bounded large_average_pool(sample *self) {
  return average_pool(self, 120);
}

// Its window takes in all the channels.
static bounded response_norm(sample *self) {
  bounded x = INPUT_OF(2, 4, 5, 19);
  bounded squares = bounded_reduce(&self->graph, "Sum", MUL(x, x), 3, 4);
  bounded equal = MUL(x, APPLY("Rsqrt", ADD(squares, SCALAR(1))));
  return bounded_node(&self->graph, equal, "LRN(%s) {depth_radius = 18}", x.name);
}

// An LSTM cell as elementwise ops, and the operands that LSTMBlockCell takes for it.
typedef struct {
  bounded x;
  bounded state;
  bounded weights[4];
  bounded output;
} cell;

static cell make_cell(sample *self) {
  cell made;
  made.x = INPUT_OF(3, 21);
  made.state = INPUT_OF(3, 21);
  bounded gates[4]; // The input gate, the candidate, the forget gate and the output gate.
  for (int i = 0; i < 4; i++) {
    made.weights[i] = WEIGHTS(21, 21);
    bounded sum = bounded_product(&self->graph, made.x, made.weights[i], false);
    gates[i] = APPLY(i == 1 ? "Tanh" : "Sigmoid", sum);
  }
  bounded kept = MUL(gates[2], made.state);
  made.output = MUL(gates[3], APPLY("Tanh", ADD(kept, MUL(gates[0], gates[1]))));
  return made;
}

static bounded lstm_cell(sample *self) {
  return make_cell(self).output;
}

// The previous output is zero, so the weights that it meets do not matter.
static bounded lstm_block_cell(sample *self) {
  cell made = make_cell(self);
  const bounded *weights = made.weights;
  floe_buffer_printf(
      self->graph.text,
      "\n%%down = Const {value = dense<0> : tensor<i32>}\n"
      "%%across = Const {value = dense<1> : tensor<i32>}\n"
      "%%previous = Const {value = dense<0.0> : tensor<3x21xf32>}\n"
      "%%peep = Const {value = dense<0.0> : tensor<21xf32>}\n"
      "%%bias = Const {value = dense<0.0> : tensor<84xf32>}\n"
      "%%half = ConcatV2(%s, %s, %s, %s, %%across)\n"
      "%%weights = ConcatV2(%%half, %%half, %%down)\n"
      "%%cell:7 = LSTMBlockCell(%s, %s, %%previous, %%weights, %%peep, %%peep, %%peep, "
      "%%bias) {forget_bias = 0.0 : f32, cell_clip = -1.0 : f32}",
      weights[0].name, weights[1].name, weights[2].name, weights[3].name, made.x.name,
      made.state.name);
  return bounded_node(&self->graph, made.output, "Identity(%%cell#6)");
}

typedef struct {
  const char *name;
  bounded (*build)(sample *self);
  weight_kind weights_end; // The kinds of weights before this one are tried.
  const char *fused_op;    // What the plan must run, or NULL.
} network;

#define ONE_KIND (RANDOM + 1)
#define ALL_KINDS WEIGHT_KIND_COUNT
#define NETWORK(build, ...)                                                                        \
  { #build, build, __VA_ARGS__ }

static const network networks[] = {
    NETWORK(many_rows, ALL_KINDS, FLOE_PRODUCT_OP),
    NETWORK(few_long_rows, EVEN + 1, FLOE_PRODUCT_OP),
    NETWORK(one_long_row, EVEN + 1, FLOE_PRODUCT_OP),
    NETWORK(one_column, EVEN + 1, FLOE_PRODUCT_OP),
    NETWORK(transposed_weights, EVEN + 1, FLOE_PRODUCT_OP),
    NETWORK(product_of_inputs, ONE_KIND),
    NETWORK(dense_with_residual, ONE_KIND, FLOE_PRODUCT_OP),
    NETWORK(dense_with_swish, EVEN + 1, FLOE_PRODUCT_OP),
    NETWORK(dense_with_gelu, EVEN + 1, FLOE_PRODUCT_OP),
    NETWORK(large_tiles, ALL_KINDS, FLOE_CONVOLUTION_OP),
    NETWORK(small_tiles, ALL_KINDS, FLOE_CONVOLUTION_OP),
    NETWORK(convolution_with_residual, ONE_KIND, FLOE_CONVOLUTION_OP),
    NETWORK(strided_convolution, ALL_KINDS, FLOE_CONVOLUTION_OP),
    NETWORK(depthwise_convolution, ALL_KINDS, FLOE_CONVOLUTION_OP),
    NETWORK(transposed_convolution, ALL_KINDS),
    NETWORK(upsampling, ALL_KINDS, FLOE_PRODUCT_OP),
    NETWORK(norm_before_convolution, ONE_KIND, FLOE_PREACTIVATION_OP),
    NETWORK(scale_before_convolution, ONE_KIND, FLOE_PREACTIVATION_OP),
    NETWORK(block, EVEN + 1, FLOE_INVERTED_RESIDUAL_OP),
    NETWORK(gated_block, ONE_KIND, FLOE_INVERTED_RESIDUAL_OP),
    NETWORK(layer_norm, ONE_KIND, FLOE_LAYER_NORM_OP),
    NETWORK(long_layer_norm, ONE_KIND, FLOE_LAYER_NORM_OP),
    NETWORK(root_mean_square_norm, ONE_KIND, FLOE_LAYER_NORM_OP),
    NETWORK(batch_norm, ONE_KIND),
    NETWORK(attention, ONE_KIND, FLOE_ATTENTION_OP),
    NETWORK(biased_attention, ONE_KIND, FLOE_ATTENTION_OP),
    NETWORK(decoding_attention, ONE_KIND, FLOE_ATTENTION_OP),
    NETWORK(long_attention, ONE_KIND, FLOE_ATTENTION_OP),
    NETWORK(long_softmax, ONE_KIND),
    NETWORK(sum_of_rows, ONE_KIND),
    NETWORK(mean_of_columns, ONE_KIND),
    NETWORK(small_average_pool, ONE_KIND),
    NETWORK(large_average_pool, ONE_KIND),
    NETWORK(response_norm, ONE_KIND),
    NETWORK(lstm_cell, ONE_KIND),
    NETWORK(lstm_block_cell, ONE_KIND),
};

static const floe_tensor *run(const trial *model, floe_tensor *const *inputs) {
  floe_tensor *output;
  assert_ok(floe_model_run(model->model, inputs, &output));
  assert_ok(floe_arena_own(model->arena, output, floe_tensor_disown));
  return output;
}

// Whether the first row of the batch gives the same bits as `before` once all others are NaN.
static bool first_row_stands_alone(const trial *model, const bounded_graph *graph,
                                   const floe_tensor *before) {
  floe_tensor *inputs[TRIAL_TENSORS];
  memcpy(inputs, graph->inputs, sizeof inputs);
  int64_t batch = before->shape.dims[0];
  inputs[0] = random_tensor(model->arena, FLOE_FLOAT32, &graph->inputs[0]->shape);
  for (int64_t i = 0; i < inputs[0]->count; i++) {
    bool is_first = i < inputs[0]->count / batch;
    ((float *)inputs[0]->data)[i] = is_first ? ((float *)graph->inputs[0]->data)[i] : NAN;
  }
  return !memcmp(run(model, inputs)->data, before->data, floe_tensor_size(before) / batch);
}

static void check_sample(const network *net, data_kind data, weight_kind weights) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(text);
  sample self = {{&arena, &text}, data * WEIGHT_KIND_COUNT + weights, data, weights};
  bounded wanted = net->build(&self);
  const char *graph = bounded_finish(&self.graph, wanted);
  for (int level = 0; level < floe_isa_level_count(); level++) {
    floe_isa isa = floe_isa_level(level);
    setenv("FLOE_ISA", floe_isa_name(isa), 1);
    int threads = 1 + (int)(data + weights + level) % 2;
    trial model = open_trial(&arena, graph, self.graph.input_names, LIST("y"), threads);
    const floe_tensor *got = NULL;
    for (int call = 1; call <= CALLS; call++) {
      got = run(&model, self.graph.inputs);
      int64_t stray = bounded_find_stray(wanted, got);
      if (stray >= 0) {
        fail_msg("%s data, %s weights, %s, call %d: element %" PRId64 " is %.9g, not %.9g ± %.3g",
                 data_names[data], weight_names[weights], floe_isa_name(isa), call, stray,
                 ((const float *)got->data)[stray], wanted.items[stray].value,
                 wanted.items[stray].error);
      }
    }
    if (!first_row_stands_alone(&model, &self.graph, got)) {
      fail_msg("%s data, %s weights, %s: a row depends on its batch", data_names[data],
               weight_names[weights], floe_isa_name(isa));
    }
    if (net->fused_op && data == RECTIFIED) {
      assert_true(count_calls(&model, self.graph.inputs, net->fused_op) > 0);
    }
  }
}

static void errors_are_bounded_by_their_own_terms(void **state) {
  const network *net = *state;
  for (weight_kind weights = 0; weights < net->weights_end; weights++) {
    for (data_kind data = 0; data < DATA_KIND_COUNT; data++) {
      check_sample(net, data, weights);
    }
  }
}

// The first call convolves directly, so a second that rounds otherwise has been transformed.
static bool is_transformed(weight_kind weights, bool exact) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(text);
  sample self = {{&arena, &text}, .data = RECTIFIED, .weights = weights};
  const char *path = path_in(&arena, scratch_folder(&arena), "model.mlir");
  write_file(path, floe_bytes_of(bounded_finish(&self.graph, large_tiles(&self))));
  floe_options options = {.outputs = LIST("y"), .exact = exact};
  trial model = {&arena, load_model(&arena, path, &options)};
  const floe_tensor *first = run(&model, self.graph.inputs);
  return !floe_tensor_equal(first, run(&model, self.graph.inputs));
}

static void check_use_of_winograd(void) {
  assert_true(is_transformed(RANDOM, false));
  assert_true(is_transformed(UNEVEN_CHANNELS, false));
  assert_false(is_transformed(RANDOM, true));
}

static void ordinary_data_keeps_winograd_unless_the_model_is_exact(void **state) {
  on_each_isa(check_use_of_winograd);
}

int main(void) {
  struct CMUnitTest tests[1 + FLOE_COUNT(networks)] = {
      cmocka_unit_test(ordinary_data_keeps_winograd_unless_the_model_is_exact)};
  for (size_t i = 0; i < FLOE_COUNT(networks); i++) {
    tests[1 + i] = (struct CMUnitTest){networks[i].name, errors_are_bounded_by_their_own_terms,
                                       .initial_state = (void *)&networks[i]};
  }
  return cmocka_run_group_tests(tests, NULL, NULL);
}
