// Ops that reduce some axes of a tensor.

#include <float.h>
#include <tgmath.h>

#include "ops/data_format.h"
#include "ops/math/numbers.h"
#include "tensor/convert.h"

typedef struct {
  bool keep_dims;
  const char *data_format;
} reduction_attrs;

static const floe_attr_field fields[] = {
    FLOE_FIELD(reduction_attrs, keep_dims), FLOE_FIELD(reduction_attrs, data_format), {0}};

// A set of axes, one bit each.
typedef uint32_t axis_set;

static floe_status read_axes(const floe_call *call, axis_set *axes, bool *is_known) {
  floe_ints list;
  FLOE_TRY(floe_call_ints(call, 1, &list));
  *is_known = list.items || list.count == 0;
  *axes = 0;
  for (int64_t i = 0; list.items && i < list.count; i++) {
    int axis;
    FLOE_TRY(floe_normalize_axis(list.items[i], floe_call_shape(call, 0)->rank, &axis));
    FLOE_REQUIRE(!floe_has_bit(*axes, axis), "axis %d is listed twice", axis);
    *axes |= 1U << axis;
  }
  return FLOE_OK;
}

static floe_status reduction_shape(floe_call *call) {
  const floe_shape *shape = floe_call_shape(call, 0);
  bool keeps = ((const reduction_attrs *)call->attrs)->keep_dims;
  axis_set axes;
  bool is_known;
  FLOE_TRY(read_axes(call, &axes, &is_known));
  floe_shape *result = &call->shapes[0];
  result->rank = is_known || keeps ? 0 : FLOE_UNKNOWN;
  for (int axis = 0; result->rank >= 0 && axis < shape->rank; axis++) {
    if (!floe_has_bit(axes, axis)) {
      result->dims[result->rank++] = is_known ? shape->dims[axis] : FLOE_UNKNOWN;
    } else if (keeps) {
      result->dims[result->rank++] = 1;
    }
  }
  return FLOE_OK;
}

// Reduces `in`, which has operand 0's shape, to `out`, which has result 0's. Each run of
// neighbouring axes is one pass, from the innermost.
static floe_status reduce_axes(const floe_call *call, floe_reduction reduction, floe_dtype dtype,
                               axis_set axes, const void *in, void *out) {
  floe_reducer reducer;
  FLOE_TRY(floe_call_reducer(call, reduction, dtype, &reducer));
  const floe_shape *shape = floe_call_shape(call, 0);
  int64_t count = call->in[0]->count;
  int64_t goal = call->out[0]->count;
  if (count == 0) {
    reducer.clear(out, goal);
    return FLOE_OK;
  }
  if (count == goal) {
    memcpy(out, in, (size_t)count * reducer.size);
  }
  int64_t inner = 1;
  for (int axis = shape->rank - 1; count > goal;) {
    int64_t length = 1;
    for (; axis >= 0 && (!floe_has_bit(axes, axis) || shape->dims[axis] == 1); axis--) {
      inner *= shape->dims[axis];
    }
    for (; axis >= 0 && (floe_has_bit(axes, axis) || shape->dims[axis] == 1); axis--) {
      length *= shape->dims[axis];
    }
    count /= length;
    char *target = out;
    if (count > goal) {
      FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), target, (size_t)count * reducer.size));
    }
    FLOE_TRY(
        floe_reduce(floe_call_machine(call), &reducer, target, in, count / inner, length, inner));
    in = target;
  }
  return FLOE_OK;
}

static floe_status reduce_listed(const floe_call *call, floe_reduction reduction, floe_dtype dtype,
                                 const void *in, void *out) {
  axis_set axes;
  bool is_known;
  FLOE_TRY(read_axes(call, &axes, &is_known));
  return reduce_axes(call, reduction, dtype, axes, in, out);
}

static floe_status reduce(floe_call *call) {
  return reduce_listed(call, *(const floe_reduction *)call->kernel->op->variant,
                       floe_dtype_storage(call->in[0]->dtype), call->in[0]->data,
                       call->out[0]->data);
}

// Integers are summed in 64 bits, so a mean does not wrap where its sum would.
static floe_status mean(floe_call *call) {
  floe_tensor *result = call->out[0];
  bool is_integer = floe_dtype_is(result->dtype, FLOE_KIND_INTEGER);
  floe_dtype dtype = is_integer && result->dtype != FLOE_UINT64 ? FLOE_INT64 : result->dtype;
  const void *in;
  int64_t *sums = result->data;
  FLOE_TRY(floe_call_elements(call, call->in[0], dtype, &in));
  if (is_integer) {
    FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), sums, (size_t)result->count));
  }
  FLOE_TRY(reduce_listed(call, FLOE_REDUCE_SUM, dtype, in, sums));
  int64_t length = call->in[0]->count / result->count;
  floe_divide_elements(dtype, sums, result->count, (double)FLOE_MAX(length, is_integer));
  if (is_integer) {
    floe_convert(result->dtype, result->data, dtype, sums, result->count);
  }
  return FLOE_OK;
}

#define MAP(dtype, type, expression)                                                               \
  case dtype:                                                                                      \
    for (int64_t i = 0; i < tensor->count; i++) {                                                  \
      type x = ((const type *)tensor->data)[i];                                                    \
      ((type *)out)[i] = (type)(expression);                                                       \
    }                                                                                              \
    break;
#define SQUARE_REAL(dtype, type, name) MAP(dtype, type, (x * x))
#define SQUARE_COMPLEX(dtype, type, name) MAP(dtype, type, conj(x) * x)
#define ROOT(dtype, type, name) MAP(dtype, type, sqrt(x))
// A sum that wrapped has no root, and no integer stands for that.
#define INTEGER_ROOT(dtype, type, name) MAP(dtype, type, x > 0 ? sqrt(x) : 0)

static floe_status square_operand(const floe_call *call, char **squares) {
  const floe_tensor *tensor = call->in[0];
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), *squares, floe_tensor_size(tensor)));
  void *out = *squares;
  switch (tensor->dtype) {
    FLOE_REAL_TYPES(SQUARE_REAL)
    FLOE_COMPLEX_TYPES(SQUARE_COMPLEX)
  default:
    return floe_fail_type(tensor->dtype);
  }
  return FLOE_OK;
}

static floe_status euclidean_norm(floe_call *call) {
  const floe_tensor *tensor = call->out[0];
  void *out = tensor->data;
  char *squares;
  FLOE_TRY(square_operand(call, &squares));
  FLOE_TRY(reduce_listed(call, FLOE_REDUCE_SUM, tensor->dtype, squares, out));
  switch ((int)tensor->dtype) {
    FLOE_FLOAT_TYPES(ROOT)
    FLOE_COMPLEX_TYPES(ROOT)
    FLOE_INTEGER_TYPES(INTEGER_ROOT)
  }
  return FLOE_OK;
}

static floe_status l2_loss(floe_call *call) {
  const floe_tensor *loss = call->out[0];
  char *squares;
  FLOE_TRY(square_operand(call, &squares));
  FLOE_TRY(reduce_axes(call, FLOE_REDUCE_SUM, loss->dtype, UINT32_MAX, squares, loss->data));
  floe_divide_elements(loss->dtype, loss->data, 1, 2);
  return FLOE_OK;
}

static floe_status bias_gradient_shape(floe_call *call) {
  const reduction_attrs *attrs = call->attrs;
  FLOE_TRY(floe_call_require_axes(call, 0, 2));
  call->shapes[0] =
      *FLOE_SHAPE(floe_call_shape(call, 0)->dims[floe_call_channel_axis(call, attrs->data_format)]);
  return FLOE_OK;
}

static floe_status bias_gradient(floe_call *call) {
  const reduction_attrs *attrs = call->attrs;
  return reduce_axes(call, FLOE_REDUCE_SUM, call->in[0]->dtype,
                     ~(1U << floe_call_channel_axis(call, attrs->data_format)), call->in[0]->data,
                     call->out[0]->data);
}

static floe_status extreme_shape(floe_call *call) {
  int64_t wanted;
  bool is_known;
  floe_shape *result = &call->shapes[0];
  FLOE_TRY(floe_call_require_axes(call, 0, 1));
  FLOE_TRY(floe_call_require_rank(call, 1, 0));
  FLOE_TRY(floe_call_int(call, 1, &wanted, &is_known));
  *result = *floe_call_shape(call, 0);
  for (int axis = 0; !is_known && axis < result->rank; axis++) {
    result->dims[axis] = FLOE_UNKNOWN;
  }
  int axis;
  FLOE_TRY(floe_normalize_axis(wanted, result->rank, &axis));
  FLOE_REQUIRE(result->dims[axis] != 0, "axis %d of shape %s is empty", axis,
               floe_shape_show(result).text);
  floe_shape_remove(result, axis);
  return FLOE_OK;
}

typedef struct {
  const floe_tensor *values;
  int64_t *indices;
  int64_t length;
  int64_t inner;
  bool is_maximum;
  floe_isa isa;
} extreme_job;

// As in TensorFlow, a float must beat the lowest or the highest finite one to count.
#define FIND(dtype, type, first)                                                                   \
  case dtype: {                                                                                    \
    const type *values = (const type *)job->values->data + start;                                  \
    type best = (first);                                                                           \
    for (int64_t i = 0; i < job->length; i++) {                                                    \
      if (job->is_maximum ? values[i * job->inner] > best : values[i * job->inner] < best) {       \
        best = values[i * job->inner];                                                             \
        index = i;                                                                                 \
      }                                                                                            \
    }                                                                                              \
    break;                                                                                         \
  }
#define FIND_INTEGER(dtype, type, name) FIND(dtype, type, values[0])

static int64_t find_extreme(const extreme_job *job, int64_t start) {
  if (job->values->dtype == FLOE_FLOAT32 && job->inner == 1) {
    return FLOE_PICK_TUNED(job->isa, floe_find_extreme)((const float *)job->values->data + start,
                                                        job->length, job->is_maximum ? 1 : -1);
  }
  int64_t index = 0;
  switch ((int)job->values->dtype) {
    FIND(FLOE_FLOAT32, float, job->is_maximum ? -FLT_MAX : FLT_MAX)
    FIND(FLOE_FLOAT64, double, job->is_maximum ? -DBL_MAX : DBL_MAX)
    FLOE_INTEGER_TYPES(FIND_INTEGER)
    FIND_INTEGER(FLOE_BOOL, bool, bool)
  }
  return index;
}

static void find_extremes(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const extreme_job *job = argument;
  for (int64_t i = begin; i < end; i++) {
    job->indices[i] = find_extreme(job, i / job->inner * job->length * job->inner + i % job->inner);
  }
}

static floe_status extreme(floe_call *call) {
  const floe_tensor *values = call->in[0];
  floe_tensor *result = call->out[0];
  if (!floe_dtype_is(values->dtype, FLOE_KIND_FLOAT | FLOE_KIND_INTEGER | FLOE_KIND_BOOL)) {
    return floe_fail_type(values->dtype);
  }
  int axis;
  FLOE_TRY(floe_normalize_axis(floe_tensor_integer(call->in[1], 0), values->shape.rank, &axis));
  extreme_job job = {
      .values = values,
      .length = values->shape.dims[axis],
      .inner = floe_shape_span(&values->shape, axis + 1, values->shape.rank),
      .is_maximum = *(const floe_reduction *)call->kernel->op->variant == FLOE_REDUCE_MAXIMUM,
      .isa = floe_call_machine(call)->isa,
  };
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), job.indices, (size_t)result->count));
  floe_parallel(floe_call_machine(call)->threads, result->count, 16384 / (job.length + 16) + 1,
                find_extremes, &job);
  floe_convert(result->dtype, result->data, FLOE_INT64, job.indices, result->count);
  return FLOE_OK;
}

static floe_status gradient_axes_shape(floe_call *call) {
  for (int k = 0; k < 2; k++) {
    FLOE_TRY(floe_call_require_rank(call, k, 1));
    call->shapes[k] = *FLOE_SHAPE(FLOE_UNKNOWN);
  }
  return FLOE_OK;
}

// The axes over which the gradient of a broadcast is summed, for each of two shapes.
static floe_status gradient_axes(floe_call *call) {
  floe_shape shapes[2];
  floe_shape both;
  FLOE_TRY(floe_call_dims(call, 0, &shapes[0]));
  FLOE_TRY(floe_call_dims(call, 1, &shapes[1]));
  FLOE_TRY(floe_shape_broadcast(&shapes[0], &shapes[1], &both));
  for (int k = 0; k < 2; k++) {
    int64_t axes[FLOE_MAX_RANK];
    int64_t count = 0;
    for (int axis = 0; axis < both.rank && !floe_shape_equal(&shapes[0], &shapes[1]); axis++) {
      int own = axis - (both.rank - shapes[k].rank);
      if (own < 0 || shapes[k].dims[own] == 1) {
        axes[count++] = axis;
      }
    }
    FLOE_TRY(floe_call_allocate(call, k, FLOE_SHAPE(count)));
    floe_convert(call->out_types[k], call->out[k]->data, FLOE_INT64, axes, count);
  }
  return FLOE_OK;
}

#define BY(reduction)                                                                              \
  FLOE_OP_WIDENS, fields, NULL, &(const floe_reduction) {                                          \
    FLOE_REDUCE_##reduction                                                                        \
  }

const floe_op floe_reduction_ops[] = {
    {"Sum", reduction_shape, reduce, BY(SUM)},
    {"Prod", reduction_shape, reduce, BY(PRODUCT)},
    {"Max", reduction_shape, reduce, BY(MAXIMUM)},
    {"Min", reduction_shape, reduce, BY(MINIMUM)},
    {"Any", reduction_shape, reduce, BY(MAXIMUM)},
    {"All", reduction_shape, reduce, BY(MINIMUM)},
    {"Mean", reduction_shape, mean, BY(SUM)},
    {"EuclideanNorm", reduction_shape, euclidean_norm, BY(SUM)},
    {"ArgMax", extreme_shape, extreme, BY(MAXIMUM)},
    {"ArgMin", extreme_shape, extreme, BY(MINIMUM)},
    {"L2Loss", floe_shape_scalars, l2_loss, FLOE_OP_WIDENS | FLOE_OP_ANY_RANK},
    {"BiasAddGrad", bias_gradient_shape, bias_gradient, BY(SUM)},
    {"BroadcastGradientArgs", gradient_axes_shape, gradient_axes, FLOE_OP_ANY_RANK},
    {0},
};
