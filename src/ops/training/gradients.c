// Gradient ops that share no code with their forward ops. Those of activations, convolutions,
// pooling and resizing stand beside theirs. All here work in double precision.

#include <math.h>

#include "ops/array/region.h"
#include "ops/data_format.h"
#include "ops/math/numbers.h"

typedef struct {
  float epsilon;
  const char *data_format;
  bool is_training;
  int64_t depth_radius;
  float bias;
  float alpha;
  float beta;
  const char *mode;
} gradient_attrs;

static const floe_attr_field fields[] = {
    FLOE_FIELD(gradient_attrs, epsilon),
    FLOE_FIELD(gradient_attrs, data_format),
    FLOE_FIELD(gradient_attrs, is_training),
    FLOE_FIELD(gradient_attrs, depth_radius),
    FLOE_FIELD(gradient_attrs, bias),
    FLOE_FIELD(gradient_attrs, alpha),
    FLOE_FIELD(gradient_attrs, beta),
    FLOE_FIELD(gradient_attrs, mode),
    {0},
};

enum {
  DY,
  X,
  SCALE,
  MEAN,
  VARIANCE,
  BATCH_NORM_OPERANDS
};
enum {
  DX,
  D_SCALE,
  D_OFFSET,
  BATCH_NORM_RESULTS // Two empty ones follow.
};

static floe_status batch_norm_shape(floe_call *call) {
  const gradient_attrs *attrs = call->attrs;
  floe_shape *shape = &call->shapes[DX];
  *shape = *floe_call_shape(call, DY);
  FLOE_REQUIRE(shape->rank == 4 || shape->rank == 5,
               "'y_backprop' must have rank 4 or 5, not shape %s", floe_shape_show(shape).text);
  FLOE_TRY_IN(floe_shape_merge(shape, floe_call_shape(call, X)), "'x'");
  floe_shape channels = {1, {shape->dims[floe_call_channel_axis(call, attrs->data_format)]}};
  for (int i = SCALE; i < BATCH_NORM_OPERANDS; i++) {
    FLOE_TRY_IN(floe_shape_merge(&channels, floe_call_shape(call, i)),
                "input %d must have a value for each channel", i);
  }
  for (int i = D_SCALE; i < call->out_count; i++) {
    call->shapes[i] = i < BATCH_NORM_RESULTS ? channels : *FLOE_SHAPE(0);
  }
  return FLOE_OK;
}

static floe_status batch_norm_gradient(floe_call *call) {
  const gradient_attrs *attrs = call->attrs;
  const double *in[BATCH_NORM_OPERANDS];
  double *out[BATCH_NORM_RESULTS];
  for (int i = 0; i < BATCH_NORM_OPERANDS; i++) {
    FLOE_TRY(floe_call_doubles(call, i, &in[i]));
  }
  for (int i = 0; i < BATCH_NORM_RESULTS; i++) {
    FLOE_TRY(floe_result_sums(call, i, &out[i]));
  }
  const floe_shape *shape = floe_call_shape(call, X);
  int64_t inner =
      floe_shape_span(shape, floe_call_channel_axis(call, attrs->data_format) + 1, shape->rank);
  int64_t channels = call->in[SCALE]->count;
  int64_t count = call->in[X]->count;
  double *inverse_deviation;
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), inverse_deviation, (size_t)channels));
  for (int64_t c = 0; c < channels; c++) {
    inverse_deviation[c] = 1 / sqrt(in[VARIANCE][c] + attrs->epsilon);
  }
  for (int64_t i = 0; i < count;) {
    for (int64_t c = 0; c < channels; c++) {
      for (int64_t end = i + inner; i < end; i++) {
        out[D_SCALE][c] += in[DY][i] * (in[X][i] - in[MEAN][c]) * inverse_deviation[c];
        out[D_OFFSET][c] += in[DY][i];
      }
    }
  }
  double share = (double)channels / (double)count; // Of one element in its channel's mean.
  for (int64_t i = 0; i < count;) {
    for (int64_t c = 0; c < channels; c++) {
      for (int64_t end = i + inner; i < end; i++) {
        double slope = in[DY][i];
        // In training, each element also moves the mean and the variance of its channel.
        if (attrs->is_training) {
          double normalized = (in[X][i] - in[MEAN][c]) * inverse_deviation[c];
          slope -= (out[D_OFFSET][c] + normalized * out[D_SCALE][c]) * share;
        }
        out[DX][i] = slope * in[SCALE][c] * inverse_deviation[c];
      }
    }
  }
  for (int i = 0; i < BATCH_NORM_RESULTS; i++) {
    floe_store_sums(call, i, out[i]);
  }
  return FLOE_OK;
}

static floe_status lrn_shape(floe_call *call) {
  int64_t radius = ((const gradient_attrs *)call->attrs)->depth_radius;
  FLOE_REQUIRE(radius >= 0 && radius < INT32_MAX, "'depth_radius' of %" PRId64 " is out of range",
               radius);
  call->shapes[0] = *FLOE_SHAPE(FLOE_UNKNOWN, FLOE_UNKNOWN, FLOE_UNKNOWN, FLOE_UNKNOWN);
  for (int i = 0; i < call->in_count; i++) {
    FLOE_TRY_IN(floe_shape_merge(&call->shapes[0], floe_call_shape(call, i)), "input %d", i);
  }
  return FLOE_OK;
}

// y = x / norm^beta, where norm = bias + alpha * (the sum of the squares of x's neighbours).
static floe_status lrn_gradient(floe_call *call) {
  const gradient_attrs *attrs = call->attrs;
  const double *dy;
  const double *x;
  const double *y;
  double *dx;
  FLOE_TRY(floe_call_doubles(call, 0, &dy));
  FLOE_TRY(floe_call_doubles(call, 1, &x));
  FLOE_TRY(floe_call_doubles(call, 2, &y));
  FLOE_TRY(floe_result_sums(call, 0, &dx));
  int64_t channels = call->in[0]->shape.dims[3];
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    int64_t channel = i % channels;
    int64_t first = i - FLOE_MIN(attrs->depth_radius, channel);
    int64_t last = i + FLOE_MIN(attrs->depth_radius, channels - 1 - channel);
    double norm = attrs->bias;
    for (int64_t k = first; k <= last; k++) {
      norm += attrs->alpha * x[k] * x[k];
    }
    dx[i] += dy[i] * pow(norm, -attrs->beta);
    for (int64_t k = first; k <= last; k++) {
      dx[k] -= dy[i] * 2 * attrs->alpha * attrs->beta * x[k] * y[i] / norm;
    }
  }
  floe_store_sums(call, 0, dx);
  return FLOE_OK;
}

static double lrn_flops(const floe_call *call) {
  const gradient_attrs *attrs = call->attrs;
  return 8 * (double)call->in[0]->count *
         (double)FLOE_MIN(attrs->depth_radius, call->in[0]->shape.dims[3]);
}

// How many elements at the edge the mirror leaves out.
static int64_t mirror_gap(const floe_call *call) {
  return floe_text_equal(((const gradient_attrs *)call->attrs)->mode, "REFLECT") ? 1 : 0;
}

static floe_status mirror_shape(floe_call *call) {
  const floe_shape *padded = floe_call_shape(call, 0);
  floe_ints widths;
  FLOE_REQUIRE(floe_shape_compatible(floe_call_shape(call, 1), FLOE_SHAPE(padded->rank, 2)),
               "'paddings' must have two numbers for each axis of shape %s",
               floe_shape_show(padded).text);
  FLOE_TRY(floe_call_ints(call, 1, &widths));
  FLOE_TRY(floe_shape_of_rank(&call->shapes[0], padded->rank));
  for (int axis = 0; widths.items && axis < padded->rank; axis++) {
    int64_t dim = padded->dims[axis];
    int64_t before = widths.items[2 * axis];
    int64_t after = widths.items[2 * axis + 1];
    if (dim == FLOE_UNKNOWN) {
      continue;
    }
    bool are_inside = before >= 0 && after >= 0 && before <= dim && after <= dim - before;
    FLOE_REQUIRE(are_inside && FLOE_MAX(before, after) <=
                                   FLOE_MAX(dim - before - after - mirror_gap(call), 0),
                 "axis %d of shape %s cannot have been mirrored by these paddings", axis,
                 floe_shape_show(padded).text);
    call->shapes[0].dims[axis] = dim - before - after;
  }
  return FLOE_OK;
}

// The place along an axis of `size` elements that `place`, which may lie beyond it, is an image of.
static int64_t unmirror(int64_t place, int64_t size, int64_t gap) {
  if (place < 0) {
    return -place - 1 + gap;
  }
  return place < size ? place : 2 * size - 1 - gap - place;
}

static floe_status mirror_gradient(floe_call *call) {
  const floe_shape *padded = floe_call_shape(call, 0);
  const floe_shape *shape = &call->out[0]->shape;
  const double *dy;
  double *dx;
  floe_ints widths;
  int64_t strides[FLOE_MAX_RANK];
  FLOE_TRY(floe_call_doubles(call, 0, &dy));
  FLOE_TRY(floe_call_ints(call, 1, &widths));
  FLOE_TRY(floe_result_sums(call, 0, &dx));
  floe_shape_strides(shape, strides);
  int64_t gap = mirror_gap(call);
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    int64_t rest = i;
    int64_t source = 0;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
      int64_t place = rest % padded->dims[axis] - widths.items[2 * axis];
      source += unmirror(place, shape->dims[axis], gap) * strides[axis];
      rest /= padded->dims[axis];
    }
    dx[source] += dy[i];
  }
  floe_store_sums(call, 0, dx);
  return FLOE_OK;
}

// The gradients of embedding lookups. Their `variant` is the power of a segment's size that the
// forward op divides by. The forms with two results give only the rows that were looked up.
enum {
  SEGMENT_GRADIENT,
  ROWS,
  SEGMENTS,
  ROW_COUNT
};

static floe_status lookup_shape(floe_call *call) {
  floe_shape list = {1, {FLOE_UNKNOWN}};
  FLOE_TRY(floe_call_require_axes(call, SEGMENT_GRADIENT, 1));
  FLOE_TRY_IN(floe_shape_merge(&list, floe_call_shape(call, ROWS)), "'indices'");
  FLOE_TRY_IN(floe_shape_merge(&list, floe_call_shape(call, SEGMENTS)), "'segment_ids'");
  call->shapes[0] = *floe_call_shape(call, SEGMENT_GRADIENT);
  FLOE_TRY(floe_call_size(call, ROW_COUNT, "output_dim0", &call->shapes[0].dims[0]));
  if (call->out_count > 1) {
    call->shapes[0].dims[0] = FLOE_UNKNOWN;
    call->shapes[1] = *FLOE_SHAPE(FLOE_UNKNOWN);
  }
  return FLOE_OK;
}

// Makes the results of the forms with two, and turns `rows` into places among the distinct ones.
static floe_status keep_distinct_rows(floe_call *call, floe_ints *rows) {
  floe_ints distinct;
  int64_t *places;
  FLOE_TRY(floe_call_distinct(call, *rows, &distinct));
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), places, (size_t)rows->count));
  for (int64_t i = 0; i < rows->count; i++) {
    FLOE_BISECT(places[i], distinct.items, distinct.count, item < rows->items[i])
  }
  rows->items = places;
  call->shapes[0].dims[0] = distinct.count;
  FLOE_TRY(floe_call_allocate(call, 0, &call->shapes[0]));
  return floe_result_integers(call, 1, FLOE_SHAPE(distinct.count), distinct.items);
}

static floe_status lookup_gradient(floe_call *call) {
  const floe_shape *shape = floe_call_shape(call, SEGMENT_GRADIENT);
  floe_ints rows;
  floe_ints segments;
  FLOE_TRY(floe_call_ints(call, ROWS, &rows));
  FLOE_TRY(floe_call_ints(call, SEGMENTS, &segments));
  FLOE_TRY(floe_check_indices(rows, floe_tensor_integer(call->in[ROW_COUNT], 0)));
  FLOE_TRY(floe_check_indices(segments, shape->dims[0]));
  if (call->out_count > 1) {
    FLOE_TRY(keep_distinct_rows(call, &rows));
  }
  const double *dy;
  double *dx;
  double *sizes;
  FLOE_TRY(floe_call_doubles(call, SEGMENT_GRADIENT, &dy));
  FLOE_TRY(floe_result_sums(call, 0, &dx));
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), sizes, (size_t)shape->dims[0]));
  for (int64_t i = 0; i < segments.count; i++) {
    sizes[segments.items[i]]++;
  }
  int64_t width = floe_shape_span(shape, 1, shape->rank);
  for (int64_t i = 0; i < segments.count; i++) {
    double share = pow(sizes[segments.items[i]], -*(const double *)call->kernel->op->variant);
    for (int64_t k = 0; k < width; k++) {
      dx[rows.items[i] * width + k] += share * dy[segments.items[i] * width + k];
    }
  }
  floe_store_sums(call, 0, dx);
  return FLOE_OK;
}

// clang-format off
#define LOOKUP(name, power) {name, lookup_shape, lookup_gradient, .variant = &(const double){power}}
// clang-format on

const floe_op floe_gradient_ops[] = {
    {"FusedBatchNormGrad", batch_norm_shape, batch_norm_gradient, 0, fields},
    {"FusedBatchNormGradV2", batch_norm_shape, batch_norm_gradient, 0, fields},
    {"FusedBatchNormGradV3", batch_norm_shape, batch_norm_gradient, 0, fields},
    {"LRNGrad", lrn_shape, lrn_gradient, 0, fields, .flops = lrn_flops},
    {"MirrorPadGrad", mirror_shape, mirror_gradient, 0, fields},
    LOOKUP("SparseSegmentSumGrad", 0),
    LOOKUP("SparseSegmentSumGradV2", 0),
    LOOKUP("SparseSegmentMeanGrad", 1),
    LOOKUP("SparseSegmentMeanGradV2", 1),
    LOOKUP("SparseSegmentSqrtNGrad", 0.5),
    LOOKUP("SparseSegmentSqrtNGradV2", 0.5),
    {0},
};
