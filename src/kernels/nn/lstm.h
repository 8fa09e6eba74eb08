// The elementwise part of a step of an LSTM, for one sequence.

#pragma once

#include "kernels/machine.h"

// In the order of the results of TensorFlow's LSTM ops.
enum {
  FLOE_LSTM_INPUT,
  FLOE_LSTM_STATE,
  FLOE_LSTM_FORGET,
  FLOE_LSTM_OUTPUT,
  FLOE_LSTM_CANDIDATE,
  FLOE_LSTM_SQUASHED, // tanh of the state.
  FLOE_LSTM_HIDDEN,
  FLOE_LSTM_RESULTS,
};

// Each pointer leads to a value for each cell.
typedef struct floe_lstm {
  int64_t cells;
  const float *input; // The four gates before their activations.
  const float *forget;
  const float *output;
  const float *candidate;
  const float *state;        // Of the step before.
  const float *peepholes[3]; // For the input, forget and output gates, or all NULL.
  float forget_bias;
  float clip; // Of the state, if positive.
  float *results[FLOE_LSTM_RESULTS];
} floe_lstm;

typedef void floe_lstm_loop(const floe_lstm *lstm);
FLOE_DECLARE_TUNED(floe_lstm_loop, floe_lstm_step);
