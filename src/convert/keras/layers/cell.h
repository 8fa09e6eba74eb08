// One step of a recurrent layer. A cell is a layer such as LSTMCell, or one such as LSTM, which has
// the same settings and holds its cell's weights.

#pragma once

#include "convert/keras/layer.h"

enum {
  KERAS_MAX_CELL_STATES = 2
};

// Declares the weights of a cell, by its kind's `op`: "SimpleRNN", "GRU", "LSTM", "ConvLSTM",
// "CuDNNGRU" or "CuDNNLSTM".
void floe_keras_declare_cell(keras_layer *cell);

int floe_keras_state_count(const keras_layer *cell);

// A state of zeros for `sequences`, which is [steps, batch, ...] with its channels last.
floe_term *floe_keras_zero_state(keras_layer *cell, floe_term *sequences);

// Replaces the states by the next ones, of which the first is the cell's output.
void floe_keras_step(keras_layer *cell, floe_term *x, floe_term **states);
