// The inner loop of Gaussian elimination.

#include "kernels/math/decompose.h"

#include "kernels/simd.h"

typedef double doubles __attribute__((vector_size(sizeof(floe_floats))));
#define LANES (FLOE_LANES / 2)

// Subtracts from element `done` on, `vectors` vectors at a time, while the row has that many left.
// Returns the first element that is still to do.
FLOE_INLINE int64_t subtract_vectors(double *row, int64_t done, int64_t length,
                                     const double *others, int64_t stride, const double *factors,
                                     int64_t count, int vectors) {
  for (; done + vectors * LANES <= length; done += vectors * LANES) {
    doubles rest[8];
    FLOE_UNROLL
    for (int i = 0; i < vectors; i++) {
      rest[i] = (doubles)floe_load(row + done + i * LANES);
    }
    for (int64_t k = 0; k < count; k++) {
      FLOE_UNROLL
      for (int i = 0; i < vectors; i++) {
        rest[i] -= factors[k] * (doubles)floe_load(others + k * stride + done + i * LANES);
      }
    }
    FLOE_UNROLL
    for (int i = 0; i < vectors; i++) {
      floe_store(row + done + i * LANES, (floe_floats)rest[i]);
    }
  }
  return done;
}

void FLOE_TUNED(floe_subtract_rows)(double *row, int64_t length, const double *others,
                                    int64_t stride, const double *factors, int64_t count) {
  int64_t done = subtract_vectors(row, 0, length, others, stride, factors, count, 8);
  done = subtract_vectors(row, done, length, others, stride, factors, count, 1);
  for (; done < length; done++) {
    for (int64_t k = 0; k < count; k++) {
      row[done] -= factors[k] * others[k * stride + done];
    }
  }
}
