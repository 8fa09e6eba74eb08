#include "kernels/tuned/finish.h"

#define S(e)                                                                                       \
  for (int i = 0; i < FLOE_LANES; i++) {                                                           \
    float v = x[i];                                                                                \
    x[i] = e;                                                                                      \
  }                                                                                                \
  return x;
FLOE_INLINE floe_floats activate(floe_activation activation, float slope, floe_floats x) {
  switch (activation) {
  case FLOE_ACTIVATION_LEAKY_RELU:
    return floe_select(x > 0, x, x * slope);
  case FLOE_ACTIVATION_HARD_SWISH:
    return x * floe_bound((floe_bounds){floe_splat(0), floe_splat(6)}, x + 3) * (1.0F / 6);
  case FLOE_ACTIVATION_SWISH:
    S(v / (1 + expf(-v)))
  case FLOE_ACTIVATION_GELU:
    S(v * (1 + erff(v * (float)M_SQRT1_2)) / 2)
  case FLOE_ACTIVATION_GELU_TANH:
    S(v * (1 + tanhf(0.79788456f * (v + 0.044715f * v * v * v))) / 2)
  case FLOE_ACTIVATION_TANH:
    S(tanhf(v))
  default:
    S(1 / (1 + expf(-v)))
  }
}

FLOE_INLINE void activate_rows(floe_activation activation, float slope, float *values,
                               int64_t stride, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; row++) {
    float *run = values + row * stride;
    int64_t i = 0;
    for (; i + FLOE_LANES <= columns; i += FLOE_LANES) {
      floe_store(run + i, activate(activation, slope, floe_load(run + i)));
    }
    if (i < columns) {
      floe_floats rest = floe_load_part(run + i, columns - i);
      floe_store_part(run + i, activate(activation, slope, rest), columns - i);
    }
  }
}

void FLOE_TUNED(floe_activate)(float *values, int64_t stride, int64_t rows, int64_t columns,
                               const floe_epilogue *epilogue) {
  if (stride == columns) {
    columns *= rows;
    rows = 1;
  }
#define CASE(activation)                                                                           \
  case activation:                                                                                 \
    activate_rows(activation, epilogue->slope, values, stride, rows, columns);                     \
    break;
  switch (epilogue->activation) {
    CASE(FLOE_ACTIVATION_LEAKY_RELU)
    CASE(FLOE_ACTIVATION_SWISH)
    CASE(FLOE_ACTIVATION_HARD_SWISH)
    CASE(FLOE_ACTIVATION_GELU)
    CASE(FLOE_ACTIVATION_GELU_TANH)
    CASE(FLOE_ACTIVATION_TANH)
    CASE(FLOE_ACTIVATION_SIGMOID)
  default:
    break;
  }
}

void FLOE_TUNED(floe_finish_row)(float *target, const float *source, int64_t count,
                                 const floe_epilogue *epilogue) {
  floe_bounds bounds = floe_bounds_of(epilogue);
  for (int64_t i = 0; i < count; i += FLOE_LANES) {
    int64_t lanes = FLOE_MIN(count - i, FLOE_LANES);
    floe_finisher finisher = floe_finisher_of(epilogue, bounds, target, i, lanes);
    floe_finish(&finisher, floe_load_part(source + i, lanes), 0);
  }
  FLOE_TUNED(floe_activate)(target, count, 1, count, epilogue);
}
