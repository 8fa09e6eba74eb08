// The fused LSTM and GRU cells.

#include "kernels/gemm/gemm.h"
#include "kernels/nn/lstm.h"
#include "ops/nn/window.h"

static floe_status require_shape(const floe_call *call, int operand, const floe_shape *shape) {
  FLOE_REQUIRE(floe_shape_compatible(floe_call_shape(call, operand), shape),
               "input %d must have shape %s, not %s", operand, floe_shape_show(shape).text,
               floe_shape_show(floe_call_shape(call, operand)).text);
  return FLOE_OK;
}

// A cell's weights have rows for its input, and then rows for its hidden state.
static floe_status require_layer(const floe_call *call, int weights, int bias, int64_t inputs,
                                 int64_t cells, int gates) {
  int64_t columns = floe_dim_multiply(cells, gates);
  FLOE_TRY(require_shape(call, weights, FLOE_SHAPE(floe_dim_add(inputs, cells), columns)));
  return require_shape(call, bias, FLOE_SHAPE(columns));
}

// sums = x * weights[:inputs] + bias
static floe_status weigh_input(const floe_call *call, const floe_tensor *x,
                               const floe_tensor *weights, const floe_tensor *bias, int64_t rows,
                               float *sums) {
  int64_t inputs = x->shape.dims[x->shape.rank - 1];
  floe_gemm gemm = {.rows = rows,
                    .columns = bias->count,
                    .depth = inputs,
                    .a = x->data,
                    .a_stride = inputs,
                    .b = weights->data,
                    .b_stride = bias->count,
                    .c = sums,
                    .c_stride = bias->count,
                    .epilogue.bias = bias->data};
  return floe_gemm_run(floe_call_machine(call), &gemm);
}

// sums = activation(sums + hidden * weights[inputs:]), for a state of the shape [batch, cells].
static floe_status weigh_hidden(const floe_call *call, const float *hidden, const floe_shape *state,
                                const floe_tensor *weights, floe_activation activation,
                                float *sums) {
  int64_t cells = state->dims[1];
  int64_t columns = weights->shape.dims[1];
  floe_gemm gemm = {.rows = state->dims[0],
                    .columns = columns,
                    .depth = cells,
                    .a = hidden,
                    .a_stride = cells,
                    .b = (const float *)weights->data + weights->count - cells * columns,
                    .b_stride = columns,
                    .c = sums,
                    .c_stride = columns,
                    .epilogue = {.residual = sums, .activation = activation}};
  floe_arena mark = *floe_call_scratch(call);
  FLOE_TRY(floe_gemm_run(floe_call_machine(call), &gemm));
  floe_arena_rewind(floe_call_scratch(call), &mark);
  return FLOE_OK;
}

typedef struct {
  float forget_bias;
  float cell_clip;
  bool use_peephole;
} lstm_attrs;

static const floe_attr_field lstm_fields[] = {FLOE_FIELD(lstm_attrs, forget_bias),
                                              FLOE_FIELD(lstm_attrs, cell_clip),
                                              FLOE_FIELD(lstm_attrs, use_peephole),
                                              {0}};

// The operands, after the number of steps if the op takes a sequence.
enum {
  X,
  STATE,
  HIDDEN,
  WEIGHTS,
  PEEPHOLES,
  BIAS = PEEPHOLES + 3,
  LSTM_OPERANDS
};

typedef struct {
  int forget; // The places of these gates among the four.
  int candidate;
} gate_order;

static floe_status lstm_shape(floe_call *call) {
  const lstm_attrs *attrs = call->attrs;
  int first = call->in_count - LSTM_OPERANDS;
  floe_shape shape;
  floe_shape state;
  if (first) {
    FLOE_TRY(floe_call_require_rank(call, 0, 0));
  }
  FLOE_TRY(floe_ranked_shape(call, first + X, first + 2, &shape));
  FLOE_TRY(floe_ranked_shape(call, first + STATE, 2, &state));
  int64_t cells = state.dims[1];
  for (int i = STATE; i <= HIDDEN; i++) {
    FLOE_TRY(require_shape(call, first + i, FLOE_SHAPE(shape.dims[first], cells)));
  }
  for (int i = PEEPHOLES; attrs->use_peephole && i < BIAS; i++) {
    FLOE_TRY(require_shape(call, first + i, FLOE_SHAPE(cells)));
  }
  FLOE_TRY(require_layer(call, first + WEIGHTS, first + BIAS, shape.dims[first + 1], cells, 4));
  shape.dims[first + 1] = cells;
  for (int i = 0; i < call->out_count; i++) {
    call->shapes[i] = shape;
  }
  return FLOE_OK;
}

// Fills row `row` of the results from that of `gates`.
static void activate(const floe_call *call, const float *gates, const float *state, int64_t row,
                     floe_lstm *step) {
  const gate_order *order = call->kernel->op->variant;
  step->input = gates + row * 4 * step->cells;
  step->forget = step->input + order->forget * step->cells;
  step->candidate = step->input + order->candidate * step->cells;
  step->output = step->input + 3 * step->cells;
  step->state = state;
  for (int i = 0; i < FLOE_LSTM_RESULTS; i++) {
    step->results[i] = (float *)call->out[i]->data + row * step->cells;
  }
  FLOE_PICK_TUNED(floe_call_machine(call)->isa, floe_lstm_step)(step);
}

static floe_status lstm(floe_call *call) {
  const lstm_attrs *attrs = call->attrs;
  floe_tensor **in = call->in + call->in_count - LSTM_OPERANDS;
  int64_t steps = 1;
  if (in != call->in) {
    steps = floe_tensor_integer(call->in[0], 0);
    FLOE_REQUIRE(steps >= 0 && steps <= in[X]->shape.dims[0],
                 "'seq_len_max' of %" PRId64 " is not in [0, %" PRId64 "]", steps,
                 in[X]->shape.dims[0]);
  }
  int64_t batch = in[STATE]->shape.dims[0];
  int64_t cells = in[STATE]->shape.dims[1];
  floe_lstm step = {.cells = cells, .forget_bias = attrs->forget_bias, .clip = attrs->cell_clip};
  for (int i = 0; attrs->use_peephole && i < 3; i++) {
    step.peepholes[i] = in[PEEPHOLES + i]->data;
  }
  float *gates;
  int64_t done = steps * batch * cells;
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), gates, 4 * (size_t)done));
  FLOE_TRY(weigh_input(call, in[X], in[WEIGHTS], in[BIAS], steps * batch, gates));
  const float *state = in[STATE]->data;
  const float *hidden = in[HIDDEN]->data;
  for (int64_t row = 0; row < steps * batch; row += batch) {
    FLOE_TRY(weigh_hidden(call, hidden, &in[STATE]->shape, in[WEIGHTS], FLOE_ACTIVATION_NONE,
                          gates + row * 4 * cells));
    for (int64_t i = 0; i < batch; i++) {
      activate(call, gates, state + i * cells, row + i, &step);
    }
    state = (const float *)call->out[FLOE_LSTM_STATE]->data + row * cells;
    hidden = (const float *)call->out[FLOE_LSTM_HIDDEN]->data + row * cells;
  }
  for (int i = 0; i < FLOE_LSTM_RESULTS; i++) {
    memset((float *)call->out[i]->data + done, 0,
           (size_t)(call->out[i]->count - done) * sizeof(float));
  }
  return FLOE_OK;
}

enum {
  GRU_HIDDEN = 1,
  GATE_WEIGHTS,
  CANDIDATE_WEIGHTS,
  GATE_BIAS,
  CANDIDATE_BIAS
};

static floe_status gru_shape(floe_call *call) {
  floe_shape x;
  floe_shape hidden;
  FLOE_TRY(floe_ranked_shape(call, X, 2, &x));
  FLOE_TRY(floe_ranked_shape(call, GRU_HIDDEN, 2, &hidden));
  FLOE_TRY(require_shape(call, GRU_HIDDEN, FLOE_SHAPE(x.dims[0], FLOE_UNKNOWN)));
  FLOE_TRY(require_layer(call, GATE_WEIGHTS, GATE_BIAS, x.dims[1], hidden.dims[1], 2));
  FLOE_TRY(require_layer(call, CANDIDATE_WEIGHTS, CANDIDATE_BIAS, x.dims[1], hidden.dims[1], 1));
  for (int i = 0; i < call->out_count; i++) {
    call->shapes[i] = hidden;
  }
  return FLOE_OK;
}

static floe_status gru(floe_call *call) {
  floe_tensor **in = call->in;
  const floe_shape *shape = &in[GRU_HIDDEN]->shape;
  const float *before = in[GRU_HIDDEN]->data;
  float *reset = call->out[0]->data;
  float *update = call->out[1]->data;
  float *candidate = call->out[2]->data;
  float *hidden = call->out[3]->data;
  int64_t batch = shape->dims[0];
  int64_t cells = shape->dims[1];
  float *gates;
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), gates, 2 * (size_t)(batch * cells)));
  FLOE_TRY(weigh_input(call, in[X], in[GATE_WEIGHTS], in[GATE_BIAS], batch, gates));
  FLOE_TRY(weigh_hidden(call, before, shape, in[GATE_WEIGHTS], FLOE_ACTIVATION_SIGMOID, gates));
  for (int64_t i = 0; i < batch * cells; i += cells) {
    memcpy(reset + i, gates + 2 * i, (size_t)cells * sizeof *gates);
    memcpy(update + i, gates + 2 * i + cells, (size_t)cells * sizeof *gates);
  }
  for (int64_t i = 0; i < batch * cells; i++) {
    hidden[i] = before[i] * reset[i];
  }
  FLOE_TRY(weigh_input(call, in[X], in[CANDIDATE_WEIGHTS], in[CANDIDATE_BIAS], batch, candidate));
  FLOE_TRY(
      weigh_hidden(call, hidden, shape, in[CANDIDATE_WEIGHTS], FLOE_ACTIVATION_TANH, candidate));
  for (int64_t i = 0; i < batch * cells; i++) {
    hidden[i] = update[i] * (before[i] - candidate[i]) + candidate[i];
  }
  return FLOE_OK;
}

#define TRAITS (FLOE_OP_WIDENS | FLOE_OP_ANY_RANK)

static double lstm_flops(const floe_call *call) {
  return floe_weighted_flops(call, call->in_count - LSTM_OPERANDS + WEIGHTS);
}

// Its two matrices follow the input and the state.
static double gru_flops(const floe_call *call) {
  return floe_weighted_flops(call, 2) + floe_weighted_flops(call, 3);
}

const floe_op floe_recurrent_ops[] = {
    {"LSTMBlockCell", lstm_shape, lstm, TRAITS, lstm_fields, NULL, &(const gate_order){2, 1},
     lstm_flops},
    {"BlockLSTM", lstm_shape, lstm, TRAITS, lstm_fields, NULL, &(const gate_order){2, 1},
     lstm_flops},
    {"BlockLSTMV2", lstm_shape, lstm, TRAITS, lstm_fields, NULL, &(const gate_order){1, 2},
     lstm_flops},
    {"GRUBlockCell", gru_shape, gru, TRAITS, .flops = gru_flops},
    {0},
};
