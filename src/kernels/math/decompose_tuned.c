// The inner loops of Gaussian elimination, of reflections and of rotations.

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

floe_row_products FLOE_TUNED(floe_measure_rows)(const double *a, const double *b, int64_t length) {
  doubles first = {0};
  doubles second = {0};
  doubles shared = {0};
  for (int64_t i = 0; i < length; i += LANES) {
    int64_t halves = 2 * FLOE_MIN(LANES, length - i); // Counted as floats.
    doubles x = (doubles)floe_load_part(a + i, halves);
    doubles y = (doubles)floe_load_part(b + i, halves);
    first += x * x;
    second += y * y;
    shared += x * y;
  }
  floe_row_products sums = {0};
  for (int lane = 0; lane < LANES; lane++) {
    sums.first += first[lane];
    sums.second += second[lane];
    sums.shared += shared[lane];
  }
  return sums;
}

void FLOE_TUNED(floe_rotate_rows)(double *restrict a, double *restrict b, int64_t length,
                                  double cosine, double sine) {
  for (int64_t i = 0; i < length; i++) {
    double x = a[i];
    a[i] = cosine * x - sine * b[i];
    b[i] = sine * x + cosine * b[i];
  }
}
