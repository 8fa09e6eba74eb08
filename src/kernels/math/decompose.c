#include "kernels/math/decompose.h"

#include <float.h>
#include <math.h>

#include "base/bytes.h"

// Jacobi's method converges quadratically, so only NaN takes this many.
#define MAX_SWEEPS 60
// The columns that are reflected at a time.
#define STRIP 256

static double dot(const double *a, const double *b, int64_t count) {
  double sum = 0;
  for (int64_t i = 0; i < count; i++) {
    sum += a[i] * b[i];
  }
  return sum;
}

static void set_identity(double *matrix, int64_t rows, int64_t columns) {
  for (int64_t i = 0; i < rows * columns; i++) {
    matrix[i] = i / columns == i % columns;
  }
}

// Mirrors the columns of `matrix` in the plane whose normal is `normal`, which may be zero.
static void reflect(floe_isa isa, double *matrix, int64_t rows, int64_t columns,
                    const double *normal) {
  floe_row_subtraction *subtract = FLOE_PICK_TUNED(isa, floe_subtract_rows);
  double square = dot(normal, normal, rows);
  for (int64_t start = 0; square != 0 && start < columns; start += STRIP) {
    int64_t width = FLOE_MIN(STRIP, columns - start);
    double shifts[STRIP]; // How many normals each column loses.
    memset(shifts, 0, (size_t)width * sizeof *shifts);
    subtract(shifts, width, matrix + start, columns, normal, rows);
    for (int64_t j = 0; j < width; j++) {
      shifts[j] = -2 * shifts[j] / square;
    }
    for (int64_t i = 0; i < rows; i++) {
      subtract(matrix + i * columns + start, width, shifts, 0, normal + i, 1);
    }
  }
}

void floe_qr(floe_isa isa, double *matrix, int64_t rows, int64_t columns, double *q, int64_t width,
             double *work) {
  int64_t steps = FLOE_MIN(rows, columns);
  for (int64_t k = 0; k < steps; k++) {
    double *normal = work + k * rows;
    double *corner = matrix + k * columns;
    for (int64_t i = 0; i < rows - k; i++) {
      normal[i] = corner[i * columns + k];
    }
    double rest = dot(normal + 1, normal + 1, rows - k - 1);
    double length = sqrt(normal[0] * normal[0] + rest);
    normal[0] = rest == 0 ? 0 : normal[0] + (normal[0] < 0 ? -length : length);
    reflect(isa, corner, rows - k, columns, normal);
    for (int64_t i = 1; i < rows - k; i++) {
      corner[i * columns + k] = 0;
    }
  }
  set_identity(q, rows, width);
  for (int64_t k = steps - 1; k >= 0; k--) {
    reflect(isa, q + k * width, rows - k, width, work + k * rows);
  }
}

static void rotate(floe_isa isa, double *matrix, int64_t length, int64_t a, int64_t b,
                   double cosine, double sine) {
  FLOE_PICK_TUNED(isa, floe_rotate_rows)
  (matrix + a * length, matrix + b * length, length, cosine, sine);
}

// Returns whether any two rows were not yet orthogonal.
static bool sweep(floe_isa isa, double *matrix, int64_t count, int64_t length, double *basis) {
  bool has_moved = false;
  for (int64_t a = 0; a < count; a++) {
    for (int64_t b = a + 1; b < count; b++) {
      floe_row_products dots =
          FLOE_PICK_TUNED(isa, floe_measure_rows)(matrix + a * length, matrix + b * length, length);
      if (fabs(dots.shared) > 4 * DBL_EPSILON * sqrt(dots.first) * sqrt(dots.second)) {
        double ratio = (dots.second - dots.first) / (2 * dots.shared);
        double tangent = copysign(1, ratio) / (fabs(ratio) + hypot(1, ratio));
        double cosine = 1 / sqrt(1 + tangent * tangent);
        rotate(isa, matrix, length, a, b, cosine, cosine * tangent);
        rotate(isa, basis, count, a, b, cosine, cosine * tangent);
        has_moved = true;
      }
    }
  }
  return has_moved;
}

void floe_orthogonalize_rows(floe_isa isa, double *matrix, int64_t count, int64_t length,
                             double *basis, double *norms) {
  set_identity(basis, count, count);
  for (int sweeps = 0; sweeps < MAX_SWEEPS && sweep(isa, matrix, count, length, basis);) {
    sweeps++;
  }
  for (int64_t i = 0; i < count; i++) {
    norms[i] = sqrt(dot(matrix + i * length, matrix + i * length, length));
  }
  for (int64_t i = 0; i < count; i++) {
    int64_t largest = i;
    for (int64_t k = i + 1; k < count; k++) {
      largest = norms[k] > norms[largest] ? k : largest;
    }
    if (largest != i) {
      // A quarter turn exchanges two rows, but for a sign.
      rotate(isa, matrix, length, i, largest, 0, 1);
      rotate(isa, basis, count, i, largest, 0, 1);
      double norm = norms[i];
      norms[i] = norms[largest];
      norms[largest] = norm;
    }
  }
}
