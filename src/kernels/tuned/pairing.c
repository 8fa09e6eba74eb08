// Measuring and scaling the operands of a paired product.

#include "kernels/pairing.h"

#include "kernels/vector_math.h"

#define EXPONENT 0x7f800000
// A column is spiky if its mean square is over this many times its squared mean magnitude. A
// Gaussian one has 1.6.
#define SPIKINESS 10
// A row stays plain if the weights that it meets have a mean square below this.
#define LEAST_IMPORTANCE (1.0F / 16)

// The power of two that is nearest to a positive number.
FLOE_INLINE floe_floats nearest_power(floe_floats x) {
  return (floe_floats)((floe_ints)(x * (float)M_SQRT2) & EXPONENT);
}

// Scales a vector of columns. Returns the lanes that do not suit.
static floe_ints scale_columns(float *weights, int64_t stride, int64_t depth, const float *signs,
                               float *scales, float *terms) {
  floe_floats total = {0};
  floe_ints zeros = {0};
  for (int64_t k = 0; k < depth; k++) {
    floe_floats weight = floe_load(weights + k * stride);
    total += floe_abs(weight);
    zeros -= weight == 0;
  }
  floe_ints is_finite = total < 0x1p60F;
  floe_floats mean = floe_larger(floe_splat(0x1p-100F), total / (float)depth);
  floe_floats scale = floe_select(is_finite, nearest_power(mean), floe_splat(1));
  floe_floats inverse = 1 / scale;
  floe_floats squares = {0};
  floe_floats term = {0};
  floe_floats previous = {0};
  for (int64_t k = 0; k < depth; k++) {
    floe_floats weight = floe_load(weights + k * stride) * inverse;
    floe_store(weights + k * stride, weight);
    squares += weight * weight;
    term += previous * weight;
    previous = weight * signs[k];
  }
  floe_store(scales, floe_select(total == 0, total, scale));
  floe_store(terms, term);
  mean *= inverse;
  floe_ints is_sparse = (zeros > (int32_t)(depth / 8)) & (total != 0);
  return ~is_finite | is_sparse | (squares > SPIKINESS * (float)depth * mean * mean);
}

static bool prepare_weights(floe_packed *packed, const floe_panel *panel) {
  floe_pairing *pairing = packed->pairing;
  float *weights = packed->data + panel->offset;
  int64_t depth = packed->layout.depth;
  floe_ints unsuited = {0};
  for (int64_t j = 0; j < panel->stride; j += FLOE_LANES) {
    unsuited |= scale_columns(weights + j, panel->stride, depth, pairing->signs,
                              pairing->column_scales + panel->column + j,
                              pairing->column_terms + panel->column + j);
  }
  // The first panel is sample enough.
  for (int64_t k = 0; panel->column == 0 && k < depth; k++) {
    floe_floats squares = {0};
    for (int64_t j = 0; j < panel->stride; j += FLOE_LANES) {
      floe_floats weight = floe_load(weights + k * panel->stride + j);
      squares += weight * weight;
    }
    pairing->importance[k] = floe_sum_lanes(squares) / (float)panel->columns;
  }
  return !floe_any_lane(unsuited);
}

typedef struct {
  floe_floats squares;
  floe_floats weighted;
  floe_floats term;
  floe_ints is_nonzero;
} measures;

FLOE_INLINE void measure(measures *sums, const floe_pairing *pairing, int64_t k, floe_floats x,
                         floe_floats following) {
  floe_floats square = x * x;
  sums->squares += square;
  sums->weighted += square * floe_load(pairing->importance + k);
  sums->term += x * floe_load(pairing->signs + k) * following;
  sums->is_nonzero |= (floe_ints)floe_abs(x);
}

FLOE_INLINE measures measure_row(const floe_pairing *pairing, const floe_paired_rows *rows,
                                 int64_t row) {
  measures sums = {0};
  int64_t length = rows->length;
  for (int64_t segment = 0; segment < rows->segments; segment++) {
    const float *a = rows->a[segment * rows->rows + row];
    // The next row is most likely in another core's cache.
    const float *next = rows->a[segment * rows->rows + FLOE_MIN(row + 2, rows->rows - 1)];
    int64_t k = 0;
    for (; k + FLOE_LANES < length; k += FLOE_LANES) {
      __builtin_prefetch(next + k);
      measure(&sums, pairing, segment * length + k, floe_load(a + k), floe_load(a + k + 1));
    }
    __builtin_prefetch(next + k);
    measure(&sums, pairing, segment * length + k, floe_load_part(a + k, length - k),
            floe_load_part(a + k + 1, length - k - 1));
  }
  return sums;
}

FLOE_INLINE void copy_row(const floe_paired_rows *rows, int64_t row, float factor) {
  int64_t length = rows->length;
  for (int64_t segment = 0; segment < rows->segments; segment++) {
    const float *a = rows->a[segment * rows->rows + row];
    float *copy = rows->copies + row * rows->stride + segment * length;
    int64_t k = 0;
    for (; k + FLOE_LANES < length; k += FLOE_LANES) {
      floe_store(copy + k, floe_load(a + k) * factor);
    }
    floe_store(copy + k, floe_load_part(a + k, length - k) * factor);
  }
}

static bool prepare_rows(const floe_pairing *pairing, const floe_paired_rows *given) {
  const floe_paired_rows rows = *given;
  float share = 1 / (float)(rows.segments * rows.length);
  for (int64_t row = 0; row < rows.rows; row++) {
    measures sums = measure_row(pairing, &rows, row);
    float squares = floe_sum_lanes(sums.squares);
    float scale = 0;
    float inverse = 0;
    if (squares > 0x1p-60F && squares < 0x1p60F &&
        floe_sum_lanes(sums.weighted) >= LEAST_IMPORTANCE * squares) {
      scale = nearest_power(floe_splat(sqrtf(squares * share)))[0];
      inverse = 1 / scale;
    } else if (floe_any_lane(sums.is_nonzero != 0)) {
      return false;
    }
    rows.scales[row] = scale;
    rows.terms[row] = floe_sum_lanes(sums.term) * inverse * inverse;
    copy_row(&rows, row, inverse);
  }
  for (int64_t segment = 0; segment < rows.segments; segment++) {
    for (int64_t row = 0; row < rows.rows; row++) {
      rows.a[segment * rows.rows + row] = rows.copies + row * rows.stride + segment * rows.length;
    }
  }
  return true;
}

const floe_pairing_loops FLOE_TUNED(floe_prepare_pairs) = {prepare_weights, prepare_rows};
