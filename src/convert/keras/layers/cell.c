#include "convert/keras/layers/cell.h"

static bool is_a(const keras_layer *cell, const char *family) {
  return floe_bytes_ends_with(floe_bytes_of(cell->kind->op), family);
}

static bool is_cudnn(const keras_layer *cell) {
  return floe_bytes_starts_with(floe_bytes_of(cell->kind->op), "CuDNN");
}

// In Keras, the weights of an LSTM belong to a cell inside it.
static const char *weight_name(const keras_layer *cell, const char *name) {
  bool is_bare = floe_bytes_ends_with(floe_bytes_of(cell->class_name), "Cell");
  return is_bare ? name + strlen("cell/") : name;
}

void floe_keras_declare_cell(keras_layer *cell) {
  floe_keras_add_weight(cell, weight_name(cell, "cell/kernel"), KERAS_TRAINED);
  floe_keras_add_weight(cell, weight_name(cell, "cell/recurrent_kernel"), KERAS_TRAINED);
  if (floe_keras_flag(cell, "use_bias", true)) {
    floe_keras_add_weight(cell, weight_name(cell, "cell/bias"), KERAS_TRAINED);
  }
}

int floe_keras_state_count(const keras_layer *cell) {
  return is_a(cell, "LSTM") ? 2 : 1;
}

static int gate_count(const keras_layer *cell) {
  if (is_a(cell, "LSTM")) {
    return 4;
  }
  return is_a(cell, "GRU") ? 3 : 1;
}

// cuDNN has each gate's part of a matrix in column-major order.
static floe_term *matrix_of(keras_layer *cell, const char *name) {
  floe_term *matrix = floe_keras_weight(cell, weight_name(cell, name));
  if (!is_cudnn(cell)) {
    return matrix;
  }
  int64_t rows = floe_term_known_dim(matrix, 0);
  int gates = gate_count(cell);
  floe_term *parts =
      floe_term_move_axis(floe_term_reshape(matrix, INTEGERS(rows, gates, -1)), 1, 0);
  return floe_term_move_axis(floe_term_reshape(parts, INTEGERS(-1, rows)), 1, 0);
}

static floe_term *add_bias(floe_term *x, floe_term *bias) {
  return bias ? OP("BiasAdd", x, bias) : x;
}

static floe_term *bias_of(keras_layer *cell) {
  return floe_keras_weight(cell, weight_name(cell, "cell/bias"));
}

static floe_term *activate(keras_layer *cell, floe_term *x) {
  return floe_keras_activate(cell, "activation", "tanh", x);
}

static floe_term *gate(keras_layer *cell, floe_term *x) {
  return floe_keras_activate(cell, "recurrent_activation", "sigmoid", x);
}

static floe_term *from_input(keras_layer *cell, floe_term *x) {
  if (!is_a(cell, "ConvLSTM")) {
    return OP("MatMul", x, matrix_of(cell, "cell/kernel"));
  }
  return floe_keras_convolve(x, floe_keras_kernel(cell, "cell/kernel"),
                             floe_keras_window(cell, cell->kind->variant));
}

static floe_term *from_state(keras_layer *cell, floe_term *state) {
  if (!is_a(cell, "ConvLSTM")) {
    return OP("MatMul", state, matrix_of(cell, "cell/recurrent_kernel"));
  }
  floe_integers ones = {cell->kind->variant, {1, 1, 1}};
  return floe_keras_convolve(state, floe_keras_kernel(cell, "cell/recurrent_kernel"),
                             (keras_window){ones, ones, KERAS_SAME});
}

floe_term *floe_keras_zero_state(keras_layer *cell, floe_term *sequences) {
  floe_terms dims = {0};
  floe_term_append_dims(&dims, sequences, 1, 2);
  if (is_a(cell, "ConvLSTM")) {
    // Only the shape of this is used.
    floe_term *sum = floe_term_reduce("Sum", sequences, INTEGERS(0), false);
    floe_term *gates = from_input(cell, sum);
    floe_term_append_dims(&dims, gates, 1, gates->shape.rank - 1);
  }
  floe_term *recurrent = floe_keras_stored_weight(cell, weight_name(cell, "cell/recurrent_kernel"));
  floe_term *units = floe_term_int(sequences, floe_term_known_dim(recurrent, -2));
  FLOE_BUILDER_PUSH(cell->builder, &dims, units);
  return OP("Fill", floe_term_pack(cell->builder, dims), floe_term_number(sequences, 0));
}

// The gates are: input, forget, candidate, output.
static void step_lstm(keras_layer *cell, floe_term *x, floe_term **states) {
  floe_term *bias = bias_of(cell);
  if (bias && is_cudnn(cell)) {
    // It has one bias for the input and one for the state.
    bias = floe_term_reduce("Sum", floe_term_reshape(bias, INTEGERS(2, -1)), INTEGERS(0), false);
  }
  floe_term *input = add_bias(from_input(cell, x), bias);
  floe_term *gates = floe_term_split(OP("AddV2", input, from_state(cell, states[0])), -1, 4);
  floe_term *kept = OP("Mul", gate(cell, floe_term_result(gates, 1)), states[1]);
  floe_term *added = OP("Mul", gate(cell, gates), activate(cell, floe_term_result(gates, 2)));
  states[1] = OP("AddV2", kept, added);
  states[0] = OP("Mul", gate(cell, floe_term_result(gates, 3)), activate(cell, states[1]));
}

// The gates are: update, reset, candidate. The reset applies to the state's product for the
// candidate, or in older models to the state before that product.
static void step_gru(keras_layer *cell, floe_term *x, floe_term **states) {
  bool resets_after = floe_keras_flag(cell, "reset_after", is_cudnn(cell));
  floe_term *state = states[0];
  floe_term *biases[2] = {bias_of(cell)};
  if (biases[0] && resets_after) {
    biases[0] = floe_term_split(floe_term_reshape(biases[0], INTEGERS(-1)), 0, 2);
    biases[1] = floe_term_result(biases[0], 1);
  }
  floe_term *inputs = floe_term_split(add_bias(from_input(cell, x), biases[0]), -1, 3);
  floe_term *matrix = matrix_of(cell, "cell/recurrent_kernel");
  int64_t units = floe_term_known_dim(matrix, 0);
  floe_term *first_gates = resets_after ? matrix : floe_term_part(matrix, 1, 0, 2 * units);
  floe_term *recalled = floe_term_split(add_bias(OP("MatMul", state, first_gates), biases[1]), -1,
                                        resets_after ? 3 : 2);
  floe_term *update = gate(cell, OP("AddV2", inputs, recalled));
  floe_term *reset =
      gate(cell, OP("AddV2", floe_term_result(inputs, 1), floe_term_result(recalled, 1)));
  floe_term *carried = resets_after ? OP("Mul", reset, floe_term_result(recalled, 2))
                                    : OP("MatMul", OP("Mul", reset, state),
                                         floe_term_part(matrix, 1, 2 * units, 3 * units));
  floe_term *candidate = activate(cell, OP("AddV2", floe_term_result(inputs, 2), carried));
  floe_term *rest = OP("Sub", floe_term_number(update, 1), update);
  states[0] = OP("AddV2", OP("Mul", update, state), OP("Mul", rest, candidate));
}

void floe_keras_step(keras_layer *cell, floe_term *x, floe_term **states) {
  if (is_a(cell, "LSTM")) {
    step_lstm(cell, x, states);
  } else if (is_a(cell, "GRU")) {
    step_gru(cell, x, states);
  } else {
    floe_term *input = add_bias(from_input(cell, x), bias_of(cell));
    states[0] = activate(cell, OP("AddV2", input, from_state(cell, states[0])));
  }
}
