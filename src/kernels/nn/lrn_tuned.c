#include "kernels/nn/lrn.h"

#include "kernels/vector_math.h"

// Models have used few exponents, and roots are much quicker than a power.
FLOE_INLINE floe_floats power(floe_floats base, float exponent) {
  if (exponent == 0.5F) {
    return floe_sqrt(base);
  }
  if (exponent == 0.75F) {
    return floe_sqrt(base) * floe_sqrt(floe_sqrt(base));
  }
  for (int lane = 0; exponent != 1 && lane < FLOE_LANES; lane++) {
    base[lane] = powf(base[lane], exponent);
  }
  return base;
}

static void normalize(const floe_lrn *norm, int64_t pixel, const float *squares) {
  for (int64_t i = 0; i < norm->channels; i += FLOE_LANES) {
    int64_t lanes = FLOE_MIN(FLOE_LANES, norm->channels - i);
    int64_t at = pixel * norm->channels + i;
    floe_floats sum = {0};
    for (int64_t shift = 0; shift <= 2 * norm->radius; shift++) {
      sum += floe_load(squares + i + shift);
    }
    floe_floats divisor = power(norm->bias + norm->alpha * sum, norm->beta);
    floe_store_part(norm->y + at, floe_load_part(norm->x + at, lanes) / divisor, lanes);
  }
}

// Several pixels are squared first, since a load that straddles recent stores has to wait for them.
void FLOE_TUNED(floe_lrn_pixels)(void *argument, int64_t begin, int64_t end, int worker) {
  const floe_lrn norm = *(const floe_lrn *)argument;
  int64_t pitch = floe_lrn_pitch(&norm);
  float *squares = norm.squares + worker * floe_lrn_scratch_floats(&norm);
  for (; begin < end; begin += FLOE_LRN_PIXELS) {
    int64_t count = FLOE_MIN(FLOE_LRN_PIXELS, end - begin);
    for (int64_t k = 0; k < count; k++) {
      for (int64_t i = 0; i < norm.channels; i += FLOE_LANES) {
        floe_floats x = floe_load_part(norm.x + (begin + k) * norm.channels + i,
                                       FLOE_MIN(FLOE_LANES, norm.channels - i));
        floe_store(squares + k * pitch + norm.radius + i, x * x);
      }
    }
    for (int64_t k = 0; k < count; k++) {
      normalize(&norm, begin + k, squares + k * pitch);
    }
  }
}
