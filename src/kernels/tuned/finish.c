#include "kernels/tuned/finish.h"

#include "kernels/vector_math.h"

FLOE_INLINE floe_floats activate(floe_activation activation, float slope, floe_floats x) {
  switch (activation) {
  case FLOE_ACTIVATION_LEAKY_RELU:
    return floe_select(x > 0, x, x * slope);
  case FLOE_ACTIVATION_HARD_SWISH:
    return x * floe_clamp(x + 3, 0, 6) * (1.0F / 6);
  case FLOE_ACTIVATION_SWISH:
    return x * floe_sigmoid(x);
  case FLOE_ACTIVATION_GELU:
    return 0.5F * x * (1 + floe_erf(x * (float)M_SQRT1_2));
  case FLOE_ACTIVATION_GELU_TANH:
    // (1 + tanh(y)) / 2 is sigmoid(2 y).
    return x * floe_sigmoid((float)(M_2_SQRTPI * M_SQRT2) * x * (1 + 0.044715F * x * x));
  case FLOE_ACTIVATION_TANH:
    return floe_tanh(x);
  default:
    return floe_sigmoid(x);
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
