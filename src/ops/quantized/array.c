// Ops that clamp, reshape or join codes.

#include "ops/quantized/range.h"

static floe_status relu_shape(floe_call *call) {
  if (call->in[0]->dtype != call->out_types[0]) {
    FLOE_TRY(floe_fail_type(call->out_types[0]));
  }
  FLOE_TRY(floe_shape_of_first(call));
  return floe_range_shapes(call, 1);
}

// The variant, if there is one, is the largest value.
static floe_status relu(floe_call *call) {
  const float *ceiling = call->kernel->op->variant;
  floe_range range = floe_range_read(call, call->in[0]->dtype, 1);
  int32_t low = floe_range_clamp(&range, floe_range_encode(&range, 0));
  int32_t high =
      floe_range_clamp(&range, ceiling ? floe_range_encode(&range, *ceiling) : range.highest);
  int32_t *codes;
  FLOE_TRY(floe_codes_read(call, 0, &codes));
  for (int64_t i = 0, count = call->in[0]->count; i < count; i++) {
    codes[i] = FLOE_MIN(FLOE_MAX(codes[i], low), high);
  }
  floe_codes_write(call, codes);
  floe_range_write(call, range);
  return FLOE_OK;
}

static floe_status reshape_shape(floe_call *call) {
  FLOE_TRY(floe_op_find("Reshape")->shape(call));
  return floe_range_shapes(call, 2);
}

static floe_status reshape(floe_call *call) {
  FLOE_TRY(floe_call_view(call, 0, call->in[0], 0, &call->shapes[0]));
  FLOE_TRY(floe_call_view(call, 1, call->in[2], 0, FLOE_SCALAR));
  return floe_call_view(call, 2, call->in[3], 0, FLOE_SCALAR);
}

// After the axis come the tensors, then their minima and then their maxima.
static int part_count(const floe_call *call) {
  return call->in_count / 3;
}

static floe_status concat_shape(floe_call *call) {
  floe_shape *result = &call->shapes[0];
  int64_t axis;
  bool is_known;
  FLOE_TRY(floe_range_shapes(call, 1 + part_count(call)));
  FLOE_TRY(floe_call_int(call, 0, &axis, &is_known));
  int64_t total = 0;
  for (int i = 1; is_known && i <= part_count(call); i++) {
    floe_shape part = *floe_call_shape(call, i);
    FLOE_REQUIRE(axis >= 0 && axis < part.rank, "shape %s has no axis %" PRId64,
                 floe_shape_show(&part).text, axis);
    total = floe_dim_add(total, part.dims[axis]);
    part.dims[axis] = FLOE_UNKNOWN;
    FLOE_TRY_IN(floe_shape_merge(result, &part), "input %d", i);
  }
  if (is_known) {
    result->dims[axis] = total;
  }
  return FLOE_OK;
}

static floe_range part_range(const floe_call *call, int operand) {
  return floe_range_of(call->in[operand]->dtype,
                       *(const float *)call->in[operand + part_count(call)]->data,
                       *(const float *)call->in[operand + 2 * part_count(call)]->data);
}

// Holds all the parts' ranges and 0, which is in the middle if the codes are signed.
static floe_range joint_range(const floe_call *call) {
  floe_range joint = part_range(call, 1);
  for (int i = 1; i <= part_count(call); i++) {
    joint.min = fminf(fminf(joint.min, part_range(call, i).min), 0);
    joint.max = fmaxf(joint.max, part_range(call, i).max);
  }
  if (joint.lowest) {
    joint.max = fmaxf(-joint.min, fabsf(joint.max));
    joint.min = -joint.max;
  }
  return joint;
}

static floe_status concat(floe_call *call) {
  if (!floe_dtype_is(call->out[0]->dtype, FLOE_KIND_QUANTIZED)) {
    return floe_fail_type(call->out[0]->dtype);
  }
  const floe_shape *shape = &call->out[0]->shape;
  int axis = (int)floe_tensor_integer(call->in[0], 0);
  int64_t row = floe_shape_span(shape, axis, shape->rank);
  floe_range joint = joint_range(call);
  int32_t *joined;
  FLOE_TRY(floe_codes_reserve(call, &joined));
  for (int64_t i = 1, start = 0; i <= part_count(call); i++) {
    const floe_tensor *part = call->in[i];
    floe_range range = part_range(call, (int)i);
    int32_t *codes;
    FLOE_TRY(floe_codes_read(call, (int)i, &codes));
    if (range.min != joint.min || range.max != joint.max) {
      floe_range_recode_all(&range, &joint, codes, part->count);
    }
    int64_t run = floe_shape_span(&part->shape, axis, shape->rank);
    for (int64_t from = 0, to = start; from < part->count; from += run, to += row) {
      memcpy(joined + to, codes + from, (size_t)run * sizeof *codes);
    }
    start += run;
  }
  floe_codes_write(call, joined);
  floe_range_write(call, joint);
  return FLOE_OK;
}

const floe_op floe_quantized_array_ops[] = {
    {"QuantizedRelu", relu_shape, relu, FLOE_OP_ANY_RANK},
    {"QuantizedRelu6", relu_shape, relu, FLOE_OP_ANY_RANK, NULL, NULL, &(const float){6}},
    {"QuantizedReshape", reshape_shape, reshape, FLOE_OP_ANY_RANK | FLOE_OP_OWN_RESULTS},
    {"QuantizedConcat", concat_shape, concat},
    {0},
};
