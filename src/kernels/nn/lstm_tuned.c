#include "kernels/nn/lstm.h"

#include "kernels/vector_math.h"

FLOE_INLINE floe_floats peep(const floe_lstm *lstm, int gate, floe_floats state, int64_t at,
                             int64_t lanes) {
  return lstm->peepholes[gate] ? state * floe_load_part(lstm->peepholes[gate] + at, lanes)
                               : floe_splat(0);
}

void FLOE_TUNED(floe_lstm_step)(const floe_lstm *lstm) {
  for (int64_t at = 0; at < lstm->cells; at += FLOE_LANES) {
    int64_t lanes = FLOE_MIN(lstm->cells - at, FLOE_LANES);
    floe_floats state = floe_load_part(lstm->state + at, lanes);
    floe_floats input =
        floe_sigmoid(floe_load_part(lstm->input + at, lanes) + peep(lstm, 0, state, at, lanes));
    floe_floats forget = floe_sigmoid(floe_load_part(lstm->forget + at, lanes) + lstm->forget_bias +
                                      peep(lstm, 1, state, at, lanes));
    floe_floats candidate = floe_tanh(floe_load_part(lstm->candidate + at, lanes));
    state = input * candidate + forget * state;
    if (lstm->clip > 0) {
      state = floe_clamp(state, -lstm->clip, lstm->clip);
    }
    floe_floats output =
        floe_sigmoid(floe_load_part(lstm->output + at, lanes) + peep(lstm, 2, state, at, lanes));
    floe_floats squashed = floe_tanh(state);
    const floe_floats results[FLOE_LSTM_RESULTS] = {input,     state,    forget,           output,
                                                    candidate, squashed, output * squashed};
    for (int i = 0; i < FLOE_LSTM_RESULTS; i++) {
      floe_store_part(lstm->results[i] + at, results[i], lanes);
    }
  }
}
