// The recurrent networks of cuDNN, which models that were trained on a GPU hold. TensorFlow runs
// these ops only on a GPU.
//
// A network has layers, each with a cell for one direction or for both. All their parameters are in
// one vector: first each cell's weights, and then each cell's biases. A cell has a matrix
// [units, inputs] for each gate, then a matrix [units, units] for each, and a bias for each matrix.
// An LSTM's gates are input, forget, candidate and output. A GRU's are reset, update and candidate.

#include <math.h>

#include "kernels/gemm/gemm.h"
#include "kernels/nn/lstm.h"
#include "ops/array/region.h"
#include "ops/math/numbers.h"

enum {
  GRU_GATES = 3,
  LSTM_GATES = 4
};

typedef struct {
  const char *rnn_mode;
  const char *input_mode;
  const char *direction;
  float dropout;
  bool is_training;
  bool time_major;
  int64_t num_proj;
  // Worked out by `prepare`.
  int64_t gates;
  int64_t directions;
} cudnn_attrs;

static const floe_attr_field fields[] = {
    FLOE_FIELD(cudnn_attrs, rnn_mode),    FLOE_FIELD(cudnn_attrs, input_mode),
    FLOE_FIELD(cudnn_attrs, direction),   FLOE_FIELD(cudnn_attrs, dropout),
    FLOE_FIELD(cudnn_attrs, is_training), FLOE_FIELD(cudnn_attrs, time_major),
    FLOE_FIELD(cudnn_attrs, num_proj),    {0},
};

static floe_status prepare_cudnn(floe_kernel *kernel) {
  cudnn_attrs *attrs = kernel->attrs;
  attrs->gates = 1;
  if (floe_text_equal(attrs->rnn_mode, "lstm")) {
    attrs->gates = LSTM_GATES;
  } else if (floe_text_equal(attrs->rnn_mode, "gru")) {
    attrs->gates = GRU_GATES;
  }
  attrs->directions = floe_text_equal(attrs->direction, "bidirectional") ? 2 : 1;
  attrs->time_major |= !floe_op_def_attr(kernel->node->opcode->def, "time_major");
  if (attrs->num_proj || !floe_text_equal(attrs->input_mode, "linear_input")) {
    return floe_fail(FLOE_UNSUPPORTED, "floe runs it only with a linear input and no projection");
  }
  return FLOE_OK;
}

// Sizes may be FLOE_UNKNOWN in inference.
typedef struct {
  const cudnn_attrs *attrs;
  int64_t layers;
  int64_t units;
  int64_t inputs; // Of the first layer.
} network;

static int64_t layer_inputs(const network *net, int64_t layer) {
  return layer == 0 ? net->inputs : floe_dim_multiply(net->units, net->attrs->directions);
}

// The weights of one cell.
static int64_t count_cell_weights(const network *net, int64_t layer) {
  int64_t rows = floe_dim_multiply(net->attrs->gates, net->units);
  return floe_dim_multiply(rows, floe_dim_add(layer_inputs(net, layer), net->units));
}

static int64_t count_weights(const network *net) {
  int64_t later = floe_dim_multiply(net->layers - 1, count_cell_weights(net, 1));
  return floe_dim_multiply(floe_dim_add(count_cell_weights(net, 0), later), net->attrs->directions);
}

// Of the matrices, and so also of the biases.
static int64_t count_matrices(const network *net) {
  return floe_dim_multiply(net->layers, net->attrs->directions * 2 * net->attrs->gates);
}

static int64_t count_parameters(const network *net) {
  return floe_dim_add(count_weights(net), floe_dim_multiply(count_matrices(net), net->units));
}

static floe_status require_parameters(const floe_call *call, int operand, const network *net) {
  FLOE_REQUIRE(call->in[operand]->count == count_parameters(net),
               "the network has %" PRId64 " parameters, but is given %" PRId64,
               count_parameters(net), call->in[operand]->count);
  return FLOE_OK;
}

// The ops on parameters. Their first operands are the numbers of layers, units and inputs.

enum {
  SIZE_OPERANDS = 3
};

static floe_status read_network(const floe_call *call, network *net) {
  net->attrs = call->attrs;
  FLOE_TRY(floe_call_size(call, 0, "num_layers", &net->layers));
  FLOE_TRY(floe_call_size(call, 1, "num_units", &net->units));
  FLOE_TRY(floe_call_size(call, 2, "input_size", &net->inputs));
  FLOE_REQUIRE(net->layers && net->units, "a network needs a layer and a unit");
  return FLOE_OK;
}

static floe_status require_canonical_count(const network *net, int count) {
  FLOE_REQUIRE(count / 2 == count_matrices(net) && count % 2 == 0,
               "the network has %" PRId64 " matrices and as many biases", count_matrices(net));
  return FLOE_OK;
}

// Of item `index` among all matrices and then all biases.
static floe_shape canonical_shape(const network *net, int64_t index) {
  if (index >= count_matrices(net)) {
    return *FLOE_SHAPE(net->units);
  }
  int64_t gates = net->attrs->gates;
  bool is_recurrent = index % (2 * gates) >= gates;
  int64_t layer = index / (2 * gates * net->attrs->directions);
  return *FLOE_SHAPE(net->units, is_recurrent ? net->units : layer_inputs(net, layer));
}

static floe_status parameters_size(floe_call *call) {
  network net;
  FLOE_TRY(read_network(call, &net));
  return floe_result_integers(call, 0, FLOE_SHAPE(1), (int64_t[]){count_parameters(&net)});
}

static floe_status split_parameters(floe_call *call) {
  network net;
  FLOE_TRY(read_network(call, &net));
  FLOE_TRY(require_parameters(call, SIZE_OPERANDS, &net));
  FLOE_TRY(require_canonical_count(&net, call->out_count));
  int64_t offset = 0;
  for (int i = 0; i < call->out_count; i++) {
    floe_shape shape = canonical_shape(&net, i);
    FLOE_TRY(floe_call_view(call, i, call->in[SIZE_OPERANDS], offset, &shape));
    offset += call->out[i]->count;
  }
  return FLOE_OK;
}

static floe_status join_parameters(floe_call *call) {
  floe_tensor *const *parts = call->in + SIZE_OPERANDS;
  int count = call->in_count - SIZE_OPERANDS;
  network net;
  FLOE_TRY(read_network(call, &net));
  FLOE_TRY(require_canonical_count(&net, count));
  for (int i = 0; i < count; i++) {
    floe_shape shape = canonical_shape(&net, i);
    FLOE_REQUIRE(parts[i]->count == floe_shape_count(&shape),
                 "part %d must have the size of shape %s", i, floe_shape_show(&shape).text);
  }
  FLOE_TRY(floe_call_allocate(call, 0, FLOE_SHAPE(count_parameters(&net))));
  char *next = call->out[0]->data;
  for (int i = 0; i < count; i++) {
    floe_copy(next, parts[i]->data, floe_tensor_size(parts[i]));
    next += floe_tensor_size(parts[i]);
  }
  return FLOE_OK;
}

// The ops that run a network. Their first three results are like their first three operands.

enum {
  SEQUENCES,
  HIDDEN,
  STATE, // Only an LSTM has one.
  PARAMETERS,
  LENGTHS
};

// Sequences have an axis of steps and states an axis of cells, which comes before that of the
// batch if the op is time-major, and else after it.
static int step_axis(const cudnn_attrs *attrs) {
  return attrs->time_major ? 0 : 1;
}

static floe_status run_shape(floe_call *call) {
  const cudnn_attrs *attrs = call->attrs;
  FLOE_TRY(floe_call_require_rank(call, SEQUENCES, 3));
  FLOE_TRY(floe_call_require_rank(call, HIDDEN, 3));
  floe_shape *sequences = &call->shapes[SEQUENCES];
  floe_shape *hidden = &call->shapes[HIDDEN];
  *sequences = *floe_call_shape(call, SEQUENCES);
  *hidden = *floe_call_shape(call, HIDDEN);
  int64_t batch = sequences->dims[1 - step_axis(attrs)];
  FLOE_REQUIRE(floe_dim_compatible(batch, hidden->dims[1 - step_axis(attrs)]),
               "'input' and 'input_h' differ in their batch");
  sequences->dims[2] = floe_dim_multiply(hidden->dims[2], attrs->directions);
  call->shapes[STATE] = *FLOE_SCALAR;
  if (attrs->gates == LSTM_GATES) {
    FLOE_TRY_IN(floe_shape_merge(hidden, floe_call_shape(call, STATE)), "'input_c'");
    call->shapes[STATE] = *hidden;
  }
  if (call->in_count > LENGTHS) {
    FLOE_TRY_IN(floe_shape_merge(FLOE_SHAPE(batch), floe_call_shape(call, LENGTHS)),
                "'sequence_lengths'");
  }
  // The others are for the gradient, which floe does not compute.
  for (int i = STATE + 1; i < call->out_count; i++) {
    call->shapes[i] = *FLOE_SHAPE(0);
  }
  return FLOE_OK;
}

typedef struct {
  const floe_call *call;
  network net;
  int64_t steps;
  int64_t batch;
  float *from_input;  // [steps * batch, gates * units], in the order of the sequences.
  float *from_hidden; // [batch, gates * units]
  float *spare;       // For the results of floe_lstm_step.
} network_run;

// The number of a row, in sequences or in states that have `count` steps or cells.
static int64_t row_at(const network_run *run, int64_t step, int64_t count, int64_t item) {
  return run->net.attrs->time_major ? step * run->batch + item : item * count + step;
}

// sums = rows * transpose(weights) + bias
static floe_status weigh(const network_run *run, floe_gemm gemm, const float *bias) {
  gemm.columns = run->net.attrs->gates * run->net.units;
  gemm.b_stride = gemm.depth;
  gemm.transpose_b = true;
  gemm.c_stride = gemm.columns;
  gemm.epilogue.bias = bias;
  floe_arena mark = *floe_call_scratch(run->call);
  FLOE_TRY(floe_gemm_run(floe_call_machine(run->call), &gemm));
  floe_arena_rewind(floe_call_scratch(run->call), &mark);
  return FLOE_OK;
}

static float sigmoid(float x) {
  return 1 / (1 + expf(-x));
}

// The reset gate applies after the product with the hidden state, as with Keras's `reset_after`.
static void step_gru(int64_t units, const float *from_input, const float *from_hidden,
                     float *hidden) {
  for (int64_t i = 0; i < units; i++) {
    float reset = sigmoid(from_input[i] + from_hidden[i]);
    float update = sigmoid(from_input[units + i] + from_hidden[units + i]);
    float candidate = tanhf(from_input[2 * units + i] + reset * from_hidden[2 * units + i]);
    hidden[i] = update * hidden[i] + (1 - update) * candidate;
  }
}

static void step_lstm(const network_run *run, const float *gates, float *hidden, float *state) {
  int64_t units = run->net.units;
  floe_lstm step = {units,
                    .input = gates,
                    .forget = gates + units,
                    .candidate = gates + 2 * units,
                    .output = gates + 3 * units,
                    .state = state};
  for (int i = 0; i < FLOE_LSTM_RESULTS; i++) {
    step.results[i] = run->spare + i * units;
  }
  step.results[FLOE_LSTM_HIDDEN] = hidden;
  FLOE_PICK_TUNED(floe_call_machine(run->call)->isa, floe_lstm_step)(&step);
  memcpy(state, step.results[FLOE_LSTM_STATE], (size_t)units * sizeof *state);
}

// Updates row `row` of the states. It may change `from_hidden`.
static void step_cell(const network_run *run, int64_t row, const float *from_input,
                      float *from_hidden) {
  const cudnn_attrs *attrs = run->net.attrs;
  int64_t units = run->net.units;
  float *hidden = (float *)run->call->out[HIDDEN]->data + row * units;
  if (attrs->gates == GRU_GATES) {
    step_gru(units, from_input, from_hidden, hidden);
    return;
  }
  float *sums = from_hidden;
  for (int64_t i = 0; i < attrs->gates * units; i++) {
    sums[i] += from_input[i];
  }
  if (attrs->gates == LSTM_GATES) {
    step_lstm(run, sums, hidden, (float *)run->call->out[STATE]->data + row * units);
    return;
  }
  bool is_tanh = floe_text_equal(attrs->rnn_mode, "rnn_tanh");
  for (int64_t i = 0; i < units; i++) {
    hidden[i] = is_tanh ? tanhf(sums[i]) : FLOE_MAX(0, sums[i]);
  }
}

static int64_t length_of(const network_run *run, int64_t item) {
  return run->call->in_count > LENGTHS ? floe_tensor_integer(run->call->in[LENGTHS], item)
                                       : run->steps;
}

// Runs one cell over all steps, and fills its part of `output`. The second cell of a layer starts
// at each sequence's end.
static floe_status run_cell(const network_run *run, int64_t cell, const float *weights,
                            const float *input, float *output) {
  const network *net = &run->net;
  int64_t directions = net->attrs->directions;
  int64_t cells = net->layers * directions;
  int64_t width = net->attrs->gates * net->units;
  int64_t inputs = layer_inputs(net, cell / directions);
  const float *biases =
      (const float *)run->call->in[PARAMETERS]->data + count_weights(net) + cell * 2 * width;
  const float *hidden = run->call->out[HIDDEN]->data;
  floe_gemm all_steps = {.rows = run->steps * run->batch,
                         .depth = inputs,
                         .a = input,
                         .a_stride = inputs,
                         .b = weights,
                         .c = run->from_input};
  floe_gemm one_step = {.rows = run->batch,
                        .depth = net->units,
                        .a = hidden + row_at(run, cell, cells, 0) * net->units,
                        .a_stride = net->attrs->time_major ? net->units : cells * net->units,
                        .b = weights + width * inputs,
                        .c = run->from_hidden};
  FLOE_TRY(weigh(run, all_steps, biases));
  for (int64_t count = 0; count < run->steps; count++) {
    int64_t step = cell % directions == 0 ? count : run->steps - 1 - count;
    FLOE_TRY(weigh(run, one_step, biases + width));
    for (int64_t item = 0; item < run->batch; item++) {
      if (step >= length_of(run, item)) {
        continue;
      }
      int64_t row = row_at(run, step, run->steps, item);
      int64_t state_row = row_at(run, cell, cells, item);
      step_cell(run, state_row, run->from_input + row * width, run->from_hidden + item * width);
      memcpy(output + (row * directions + cell % directions) * net->units,
             hidden + state_row * net->units, (size_t)net->units * sizeof *output);
    }
  }
  return FLOE_OK;
}

static floe_status check_run(const floe_call *call, const network_run *run) {
  const network *net = &run->net;
  int64_t cells = call->in[HIDDEN]->shape.dims[step_axis(net->attrs)];
  if (call->in[SEQUENCES]->dtype != FLOE_FLOAT32) {
    return floe_fail_type(call->in[SEQUENCES]->dtype);
  }
  FLOE_REQUIRE(net->layers > 0 && net->units > 0 && cells % net->attrs->directions == 0,
               "'input_h' must have a state for each layer and direction");
  if (net->attrs->is_training && net->attrs->dropout != 0 && net->layers > 1) {
    return floe_fail(FLOE_UNSUPPORTED, "floe cannot run it in training mode with dropout");
  }
  for (int64_t item = 0; item < run->batch; item++) {
    FLOE_REQUIRE(length_of(run, item) >= 0 && length_of(run, item) <= run->steps,
                 "the length of sequence %" PRId64 " is not in [0, %" PRId64 "]", item, run->steps);
  }
  return require_parameters(call, PARAMETERS, net);
}

static floe_status open_run(const floe_call *call, network_run *run) {
  const cudnn_attrs *attrs = call->attrs;
  const int64_t *sequences = call->in[SEQUENCES]->shape.dims;
  const int64_t *states = call->in[HIDDEN]->shape.dims;
  int axis = step_axis(attrs);
  *run = (network_run){call,
                       {attrs, states[axis] / attrs->directions, states[2], sequences[2]},
                       sequences[axis],
                       sequences[1 - axis]};
  FLOE_TRY(check_run(call, run));
  floe_arena *scratch = floe_call_scratch(call);
  int64_t width = attrs->gates * run->net.units;
  FLOE_TRY(FLOE_RESERVE(scratch, run->from_input, (size_t)(run->steps * run->batch * width)));
  FLOE_TRY(FLOE_RESERVE(scratch, run->from_hidden, (size_t)(run->batch * width)));
  return FLOE_RESERVE(scratch, run->spare, (size_t)(FLOE_LSTM_RESULTS * run->net.units));
}

static floe_status run_network(floe_call *call) {
  const cudnn_attrs *attrs = call->attrs;
  const floe_tensor *result = call->out[SEQUENCES];
  network_run run;
  FLOE_TRY(open_run(call, &run));
  floe_copy(call->out[HIDDEN]->data, call->in[HIDDEN]->data, floe_tensor_size(call->in[HIDDEN]));
  const void *state =
      attrs->gates == LSTM_GATES ? call->in[STATE]->data : floe_zero_element(FLOE_FLOAT32);
  floe_copy(call->out[STATE]->data, state, floe_tensor_size(call->out[STATE]));
  // Layers write to these in turn, the last one to the result. Steps past a sequence's end stay 0.
  float *outputs[2] = {result->data};
  memset(result->data, 0, floe_tensor_size(result));
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), outputs[1],
                    run.net.layers > 1 ? (size_t)result->count : 0));
  const float *input = call->in[SEQUENCES]->data;
  const float *weights = call->in[PARAMETERS]->data;
  for (int64_t layer = 0; result->count > 0 && layer < run.net.layers; layer++) {
    float *output = outputs[(run.net.layers - 1 - layer) % 2];
    for (int64_t direction = 0; direction < attrs->directions; direction++) {
      FLOE_TRY(run_cell(&run, layer * attrs->directions + direction, weights, input, output));
      weights += count_cell_weights(&run.net, layer);
    }
    input = output;
  }
  return FLOE_OK;
}

static double run_flops(const floe_call *call) {
  return 2 * (double)floe_shape_span(floe_call_shape(call, SEQUENCES), 0, 2) *
         (double)call->in[PARAMETERS]->count;
}

// clang-format off
#define RUN(name)                                                                                  \
  {name, run_shape, run_network, FLOE_OP_WIDENS, fields, prepare_cudnn, NULL, run_flops}
// clang-format on

const floe_op floe_cudnn_ops[] = {
    RUN("CudnnRNN"),
    RUN("CudnnRNNV2"),
    RUN("CudnnRNNV3"),
    {"CudnnRNNParamsSize", NULL, parameters_size, 0, fields, prepare_cudnn},
    {"CudnnRNNParamsToCanonical", NULL, split_parameters, 0, fields, prepare_cudnn},
    {"CudnnRNNParamsToCanonicalV2", NULL, split_parameters, 0, fields, prepare_cudnn},
    {"CudnnRNNCanonicalToParams", NULL, join_parameters, 0, fields, prepare_cudnn},
    {"CudnnRNNCanonicalToParamsV2", NULL, join_parameters, 0, fields, prepare_cudnn},
    {0},
};
