// Each function has a vector form for ordinary arguments. The C library takes the others: NaN, the
// infinities, and whatever overflows, underflows or lies outside the function's domain.

#include "kernels/math/double_math.h"

#include <float.h>

#include "kernels/vector_math.h"

#define LANES (FLOE_LANES / 2)
// Adding this rounds a number below 2^51 to an integer, which is then in the sum's lowest bits.
#define ROUNDER 0x1.8p52
// ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 0x1.a39ef35793c76p-33
// Up to this size of x, e^x is a normal number.
#define MODEST 700
#define FRACTION_BITS (DBL_MANT_DIG - 1)
#define EXPONENT_BIAS (DBL_MAX_EXP - 1)

typedef double doubles __attribute__((vector_size(8 * LANES)));
// The bits of doubles. Also what a comparison gives: all ones where it holds.
typedef uint64_t words __attribute__((vector_size(8 * LANES)));

FLOE_INLINE doubles splat(double value) {
  return value - (doubles){0};
}

FLOE_INLINE doubles choose(words mask, doubles yes, doubles no) {
  return (doubles)((mask & (words)yes) | (~mask & (words)no));
}

FLOE_INLINE doubles size_of(doubles x) {
  return (doubles)((words)x & INT64_MAX);
}

FLOE_INLINE doubles with_sign(doubles size, doubles sign) {
  return (doubles)((words)size | ((words)sign & ~(uint64_t)INT64_MAX));
}

// e^x = scale * (1 + excess)
typedef struct {
  doubles scale;
  doubles excess;
} exponential;

FLOE_INLINE exponential split_exponential(doubles x) {
  doubles rounded = x * M_LOG2E + ROUNDER;
  doubles n = rounded - ROUNDER;
  doubles r = x - n * LN2_HIGH - n * LN2_LOW;
  // The series from r^2 / 2 on, in three parts that do not wait for each other.
  doubles square = r * r;
  doubles low = 1 / 2.0 + r * (1 / 6.0) + square * (1 / 24.0 + r * (1 / 120.0));
  doubles middle = 1 / 720.0 + r * (1 / 5040.0) + square * (1 / 40320.0 + r * (1 / 362880.0));
  doubles high =
      1 / 3628800.0 + r * (1 / 39916800.0) + square * (1 / 479001600.0 + r * (1 / 6227020800.0));
  doubles tail = low + square * square * (middle + square * square * high);
  return (exponential){(doubles)(((words)rounded + EXPONENT_BIAS) << FRACTION_BITS),
                       r + square * tail};
}

FLOE_INLINE doubles vector_exp(doubles x) {
  exponential parts = split_exponential(x);
  return (parts.excess + 1) * parts.scale;
}

FLOE_INLINE doubles vector_expm1(doubles x) {
  exponential parts = split_exponential(x);
  return with_sign(size_of(parts.excess * parts.scale + (parts.scale - 1)), x);
}

FLOE_INLINE doubles vector_tanh(doubles x) {
  doubles t = vector_expm1(2 * size_of(x));
  return with_sign(t / (t + 2), x);
}

// x = 2^n * m with m in [sqrt(1/2), sqrt(2)), and ln m = 2 atanh(s).
FLOE_INLINE doubles vector_log(doubles x) {
  words biased = ((words)x + ((words)splat(1) - (words)splat(M_SQRT1_2))) >> FRACTION_BITS;
  doubles f = (doubles)((words)x - ((biased - EXPONENT_BIAS) << FRACTION_BITS)) - 1;
  doubles n = (doubles)((words)splat(ROUNDER) + biased) - (ROUNDER + EXPONENT_BIAS);
  doubles s = f / (f + 2);
  doubles square = s * s;
  doubles tail = splat(0);
  FLOE_UNROLL
  for (int power = 21; power > 1; power -= 2) {
    tail = (tail + 2.0 / power) * square;
  }
  return n * LN2_HIGH + (f - s * (f - tail) + n * LN2_LOW);
}

FLOE_INLINE doubles vector_log1p(doubles x) {
  // The quotient makes up for the rounding of the sum.
  doubles sum = x + 1;
  return choose((words)(sum == 1), x, vector_log(sum) + (x - (sum - 1)) / sum);
}

FLOE_INLINE doubles vector_softplus(doubles x) {
  return choose((words)(x > 0), x, splat(0)) + vector_log1p(vector_exp(-size_of(x)));
}

static double scalar_log(double x) {
  // The comparison takes a subnormal number for 0, which the C library does not.
  return x == 0 ? -INFINITY : log(x);
}

static double scalar_sigmoid(double x) {
  return 1 / (1 + exp(-x));
}

static double scalar_softplus(double x) {
  return fmax(x, 0) + log1p(exp(-fabs(x)));
}

FLOE_INLINE doubles patch(doubles result, doubles x, words is_ordinary, double (*scalar)(double)) {
  if (floe_any_lane((floe_ints)~is_ordinary)) {
    for (int lane = 0; lane < LANES; lane++) {
      result[lane] = is_ordinary[lane] ? result[lane] : scalar(x[lane]);
    }
  }
  return result;
}

FLOE_INLINE doubles apply(floe_operation operation, doubles x) {
  words is_modest = (words)(size_of(x) < MODEST);
  switch (operation) {
  case FLOE_DO_EXP:
    return patch(vector_exp(x), x, is_modest, exp);
  case FLOE_DO_EXPM1:
    return patch(vector_expm1(x), x, is_modest, expm1);
  case FLOE_DO_LOG:
    return patch(vector_log(x), x, (words)((x >= DBL_MIN) & (x < INFINITY)), scalar_log);
  case FLOE_DO_LOG1P:
    return patch(vector_log1p(x), x, (words)((x > -1) & (x < INFINITY)), log1p);
  case FLOE_DO_TANH:
    return patch(vector_tanh(x), x, (words)(2 * size_of(x) < MODEST), tanh);
  case FLOE_DO_SIGMOID:
    return patch(1 / (1 + vector_exp(-x)), x, is_modest, scalar_sigmoid);
  default:
    return patch(vector_softplus(x), x, is_modest, scalar_softplus);
  }
}

void FLOE_TUNED(floe_map_doubles)(floe_operation operation, double *out, const double *in,
                                  int64_t count) {
  if (operation == FLOE_DO_SQRT) {
    for (int64_t i = 0; i < count; i++) {
      out[i] = sqrt(in[i]);
    }
    return;
  }
  int64_t i = 0;
  for (; i + LANES <= count; i += LANES) {
    floe_store(out + i, (floe_floats)apply(operation, (doubles)floe_load(in + i)));
  }
  if (i < count) {
    int64_t halves = 2 * (count - i); // The lanes of floats that the rest fills.
    doubles x = (doubles)floe_load_part(in + i, halves);
    floe_store_part(out + i, (floe_floats)apply(operation, x), halves);
  }
}
