// Decompositions of one real matrix, in row-major order. Vectors are determined only up to sign.

#pragma once

#include "kernels/machine.h"

// Turns `matrix`, [rows, columns], into the R of its QR decomposition. `q` gets the first `width`
// columns of Q, at least as many as the shorter side has. `work` has room for a copy of `matrix`.
void floe_qr(floe_isa isa, double *matrix, int64_t rows, int64_t columns, double *q, int64_t width,
             double *work);

// Rotates the `count` rows of `matrix`, of `length` each, until they are orthogonal, and sorts them
// by falling norm. Then the original is transpose(`basis`) * `matrix`. `basis` is [count, count].
void floe_orthogonalize_rows(floe_isa isa, double *matrix, int64_t count, int64_t length,
                             double *basis, double *norms);

// Subtracts from a row `count` others, which lie `stride` apart, each times its factor.
typedef void floe_row_subtraction(double *row, int64_t length, const double *others, int64_t stride,
                                  const double *factors, int64_t count);
FLOE_DECLARE_TUNED(floe_row_subtraction, floe_subtract_rows);

// The dot products of two rows, each with itself and with the other.
typedef struct floe_row_products {
  double first;
  double second;
  double shared;
} floe_row_products;

typedef floe_row_products floe_row_measurement(const double *a, const double *b, int64_t length);
FLOE_DECLARE_TUNED(floe_row_measurement, floe_measure_rows);

// Turns each pair of elements of two rows by an angle.
typedef void floe_row_rotation(double *a, double *b, int64_t length, double cosine, double sine);
FLOE_DECLARE_TUNED(floe_row_rotation, floe_rotate_rows);
