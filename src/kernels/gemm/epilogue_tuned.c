#include "kernels/gemm/epilogue_tuned.h"

#include "kernels/vector_math.h"

// x * sigmoid(y). AVX-512 can split off an exponent and put it back in one step each, infinities
// included, which halves the work. Rounding the exponent costs |y| units in the last place of
// e^-y, and that shows only where the result is vanishingly small.
FLOE_INLINE floe_floats gate(floe_floats x, floe_floats y) {
#ifdef FLOE_TUNED_AVX512
  floe_floats exponent = y * (float)-M_LOG2E;
  floe_floats fraction = _mm512_reduce_ps(exponent, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
  // A minimax fit of 2^f on [0, 1].
  floe_floats power = FLOE_POLYNOMIAL(fraction, 1, 0.693151312F, 0.24016445F, 0.0557999143F,
                                      0.00901702911F, 0.00186713051F);
  return x / (1 + _mm512_scalef_ps(power, exponent));
#else
  return x * floe_sigmoid(y);
#endif
}

FLOE_INLINE floe_floats activate(floe_activation activation, float slope, floe_floats x) {
  switch (activation) {
  case FLOE_ACTIVATION_LEAKY_RELU:
    return floe_select(x > 0, x, x * slope);
  case FLOE_ACTIVATION_HARD_SWISH:
    return x * floe_clamp(x + 3, 0, 6) * (1.0F / 6);
  case FLOE_ACTIVATION_SWISH:
    return gate(x, x);
  case FLOE_ACTIVATION_GELU:
    // 1 + erf(y) would lose all the digits of the negative tail.
    return 0.5F * x * floe_erfc(x * (float)-M_SQRT1_2);
  case FLOE_ACTIVATION_GELU_TANH:
    // (1 + tanh(y)) / 2 is sigmoid(2 y).
    return gate(x, (float)(M_2_SQRTPI * M_SQRT2) * x * (1 + 0.044715F * x * x));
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

// x / (1 + 2^exponent), to four digits.
FLOE_INLINE floe_floats rough_gate(floe_floats x, floe_floats exponent) {
#ifdef FLOE_TUNED_AVX512
  return x * _mm512_rcp14_ps(1 + floe_rough_exp2(exponent));
#else
  return gate(x, exponent * (float)-M_LN2);
#endif
}

FLOE_INLINE floe_floats activate_roughly(floe_activation activation, float slope, floe_floats x) {
  const float minus_log2e = (float)-M_LOG2E;
  if (activation == FLOE_ACTIVATION_SWISH) {
    return rough_gate(x, x * minus_log2e);
  }
  if (activation == FLOE_ACTIVATION_GELU) {
    // The logit of the normal distribution function, over x, is close to a polynomial in x^2.
    floe_floats square = floe_smaller(floe_splat(50), x * x);
    return rough_gate(x, x * FLOE_POLYNOMIAL(square, 1.5950158F * minus_log2e,
                                             0.0740113F * minus_log2e, -0.00070303F * minus_log2e));
  }
  return activate(activation, slope, x);
}

FLOE_INLINE void activate_and_store(floe_activation activation, floe_storage storage,
                                    const floe_conversion *given, float slope) {
  floe_conversion job = *given;
  if (job.source_stride == job.columns && job.target_stride == job.columns) {
    job.columns *= job.rows;
    job.rows = 1;
  }
  int64_t size = floe_storage_size(storage);
  floe_encoder encoder = floe_encoder_for(storage, job.to);
  for (int64_t row = 0; row < job.rows; row++) {
    const float *source = (const float *)job.source + row * job.source_stride;
    char *target = (char *)job.target + row * job.target_stride * size;
    int64_t i = 0;
    for (; i + FLOE_LANES <= job.columns; i += FLOE_LANES) {
      floe_floats y = activate_roughly(activation, slope, floe_load(source + i));
      floe_store_as(storage, target + i * size, floe_encode(storage, encoder, y), FLOE_LANES);
    }
    if (i < job.columns) {
      floe_floats y =
          activate_roughly(activation, slope, floe_load_part(source + i, job.columns - i));
      floe_store_as(storage, target + i * size, floe_encode(storage, encoder, y), job.columns - i);
    }
  }
}

void FLOE_TUNED(floe_activate_roughly)(const floe_conversion *rows, floe_isa isa,
                                       const floe_epilogue *epilogue) {
  floe_storage wanted = floe_storage_for(isa, rows->to.precision);
#define ACTIVATE(activation, storage) activate_and_store(activation, storage, rows, epilogue->slope)
  if (epilogue->activation == FLOE_ACTIVATION_SWISH) {
    FLOE_SWITCH_STORAGE(ACTIVATE, FLOE_ACTIVATION_SWISH, wanted)
  } else if (epilogue->activation == FLOE_ACTIVATION_GELU) {
    FLOE_SWITCH_STORAGE(ACTIVATE, FLOE_ACTIVATION_GELU, wanted)
  } else if (epilogue->activation == FLOE_ACTIVATION_HARD_SWISH) {
    FLOE_SWITCH_STORAGE(ACTIVATE, FLOE_ACTIVATION_HARD_SWISH, wanted)
  } else {
    FLOE_SWITCH_STORAGE(ACTIVATE, epilogue->activation, wanted)
  }
}

void FLOE_TUNED(floe_apply_epilogue)(float *target, const float *source, int64_t count,
                                     const floe_epilogue *epilogue) {
  floe_bounds bounds = floe_bounds_of(epilogue);
  for (int64_t i = 0; i < count; i += FLOE_LANES) {
    int64_t lanes = FLOE_MIN(count - i, FLOE_LANES);
    floe_finisher finisher = floe_finisher_of(epilogue, bounds, target, i, lanes);
    floe_finish(&finisher, floe_load_part(source + i, lanes), 0);
  }
  FLOE_TUNED(floe_activate)(target, count, 1, count, epilogue);
}
