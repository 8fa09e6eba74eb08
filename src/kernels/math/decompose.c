#include "kernels/math/decompose.h"

#include <float.h>
#include <math.h>

#include "base/bytes.h"

// Jacobi's method converges quadratically, so only NaN takes this many.
#define MAX_SWEEPS 60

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
static void reflect(double *matrix, int64_t rows, int64_t columns, const double *normal) {
  double square = dot(normal, normal, rows);
  for (int64_t j = 0; square != 0 && j < columns; j++) {
    double along = 0;
    for (int64_t i = 0; i < rows; i++) {
      along += normal[i] * matrix[i * columns + j];
    }
    for (int64_t i = 0; i < rows; i++) {
      matrix[i * columns + j] -= 2 * along / square * normal[i];
    }
  }
}

void floe_qr(double *matrix, int64_t rows, int64_t columns, double *q, int64_t width,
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
    reflect(corner, rows - k, columns, normal);
    for (int64_t i = 1; i < rows - k; i++) {
      corner[i * columns + k] = 0;
    }
  }
  set_identity(q, rows, width);
  for (int64_t k = steps - 1; k >= 0; k--) {
    reflect(q + k * width, rows - k, width, work + k * rows);
  }
}

static void rotate(double *matrix, int64_t length, int64_t a, int64_t b, double cosine,
                   double sine) {
  for (int64_t i = 0; i < length; i++) {
    double x = matrix[a * length + i];
    double y = matrix[b * length + i];
    matrix[a * length + i] = cosine * x - sine * y;
    matrix[b * length + i] = sine * x + cosine * y;
  }
}

// Returns whether any two rows were not yet orthogonal.
static bool sweep(double *matrix, int64_t count, int64_t length, double *basis) {
  bool has_moved = false;
  for (int64_t a = 0; a < count; a++) {
    for (int64_t b = a + 1; b < count; b++) {
      double first = dot(matrix + a * length, matrix + a * length, length);
      double second = dot(matrix + b * length, matrix + b * length, length);
      double shared = dot(matrix + a * length, matrix + b * length, length);
      if (fabs(shared) > 4 * DBL_EPSILON * sqrt(first) * sqrt(second)) {
        double ratio = (second - first) / (2 * shared);
        double tangent = copysign(1, ratio) / (fabs(ratio) + hypot(1, ratio));
        double cosine = 1 / hypot(1, tangent);
        rotate(matrix, length, a, b, cosine, cosine * tangent);
        rotate(basis, count, a, b, cosine, cosine * tangent);
        has_moved = true;
      }
    }
  }
  return has_moved;
}

void floe_orthogonalize_rows(double *matrix, int64_t count, int64_t length, double *basis,
                             double *norms) {
  set_identity(basis, count, count);
  for (int sweeps = 0; sweeps < MAX_SWEEPS && sweep(matrix, count, length, basis);) {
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
      rotate(matrix, length, i, largest, 0, 1);
      rotate(basis, count, i, largest, 0, 1);
      double norm = norms[i];
      norms[i] = norms[largest];
      norms[largest] = norm;
    }
  }
}
