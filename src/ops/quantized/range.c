#include "ops/quantized/range.h"

#include "tensor/convert.h"

// Values that are recoded at a time.
#define CHUNK 256
// The largest float that is an int32.
#define HIGHEST_FLOAT_CODE 0x1.fffffep30F

floe_range floe_range_of(floe_dtype dtype, float min, float max) {
  int64_t codes = INT64_C(1) << 8 * floe_dtype_size(dtype);
  int64_t lowest = floe_dtype_is(floe_dtype_storage(dtype), FLOE_KIND_SIGNED) ? -codes / 2 : 0;
  return (floe_range){min, max, lowest, lowest + codes - 1};
}

floe_range floe_range_read(const floe_call *call, floe_dtype dtype, int operand) {
  return floe_range_of(dtype, *(const float *)call->in[operand]->data,
                       *(const float *)call->in[operand + 1]->data);
}

void floe_range_write(floe_call *call, floe_range range) {
  *(float *)call->out[call->out_count - 2]->data = range.min;
  *(float *)call->out[call->out_count - 1]->data = range.max;
}

floe_status floe_range_shapes(floe_call *call, int first) {
  for (int i = first; i < call->in_count; i++) {
    const floe_shape *shape = floe_call_shape(call, i);
    FLOE_REQUIRE(floe_dim_compatible(floe_shape_count(shape), 1),
                 "input %d must be one number, not of shape %s", i, floe_shape_show(shape).text);
  }
  call->shapes[call->out_count - 2].rank = 0;
  call->shapes[call->out_count - 1].rank = 0;
  return FLOE_OK;
}

floe_status floe_codes_read(const floe_call *call, int operand, int32_t **codes) {
  const floe_tensor *tensor = call->in[operand];
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), *codes, (size_t)tensor->count));
  floe_convert(FLOE_INT32, *codes, tensor->dtype, tensor->data, tensor->count);
  return FLOE_OK;
}

floe_status floe_codes_reserve(const floe_call *call, int32_t **codes) {
  return FLOE_RESERVE(floe_call_scratch(call), *codes, (size_t)call->out[0]->count);
}

void floe_codes_write(const floe_call *call, const int32_t *codes) {
  floe_convert(call->out[0]->dtype, call->out[0]->data, FLOE_INT32, codes, call->out[0]->count);
}

static double step_count(const floe_range *range) {
  return (double)(range->highest - range->lowest);
}

// With one step more, so that it can be divided by the number of codes.
static double stretched_width(const floe_range *range) {
  return (range->max - range->min) * ((step_count(range) + 1) / step_count(range));
}

int64_t floe_range_encode(const floe_range *range, float value) {
  if (range->min == range->max) {
    return range->lowest;
  }
  double scale = (step_count(range) + 1) / stretched_width(range);
  return floe_truncate(round(value * scale) - round(range->min * scale)) + range->lowest;
}

float floe_range_decode(const floe_range *range, int64_t code) {
  if (range->min == range->max) {
    return range->min;
  }
  double step = stretched_width(range) / (step_count(range) + 1);
  float start = roundf(range->min / (float)step) * (float)step;
  return (float)(start + (double)(code - range->lowest) * step);
}

void floe_range_encode_all(const floe_range *range, const float *values, int32_t *codes,
                           int64_t count) {
  float scale =
      range->min == range->max ? 0 : (float)(step_count(range) / (range->max - range->min));
  float lowest = (float)range->lowest;
  float highest = fminf((float)range->highest, HIGHEST_FLOAT_CODE);
  float offset = roundf(range->min * scale) - lowest;
  for (int64_t i = 0; i < count; i++) {
    float code = roundf(values[i] * scale) - offset;
    codes[i] = (int32_t)(code > lowest ? FLOE_MIN(code, highest) : lowest);
  }
}

void floe_range_decode_all(const floe_range *range, const int32_t *codes, float *values,
                           int64_t count) {
  float step = (float)((range->max - range->min) / step_count(range));
  float start = range->min == range->max ? range->min : roundf(range->min / step) * step;
  float offset = start - (float)range->lowest * step;
  for (int64_t i = 0; i < count; i++) {
    values[i] = (float)codes[i] * step + offset;
  }
}

void floe_range_recode_all(const floe_range *from, const floe_range *to, int32_t *codes,
                           int64_t count) {
  float values[CHUNK];
  for (int64_t done = 0; done < count; done += CHUNK) {
    floe_range_decode_all(from, codes + done, values, FLOE_MIN(CHUNK, count - done));
    floe_range_encode_all(to, values, codes + done, FLOE_MIN(CHUNK, count - done));
  }
}

floe_status floe_slices_check(const floe_call *call, int64_t axis) {
  const floe_shape *shape = floe_call_shape(call, 0);
  FLOE_REQUIRE(axis >= -1 && axis < shape->rank, "shape %s has no axis %" PRId64,
               floe_shape_show(shape).text, axis);
  int64_t count = axis < 0 ? 1 : shape->dims[axis];
  for (int i = 1; i <= 2; i++) {
    const floe_shape *ends = floe_call_shape(call, i);
    FLOE_REQUIRE(floe_dim_compatible(floe_shape_count(ends), count) &&
                     (axis < 0 || ends->rank == 1),
                 "input %d must hold %" PRId64 " numbers, not have shape %s", i, count,
                 floe_shape_show(ends).text);
  }
  return FLOE_OK;
}

floe_slices floe_slices_of(const floe_tensor *tensor, int64_t axis) {
  return (floe_slices){axis < 0 ? 1 : tensor->shape.dims[axis],
                       floe_shape_span(&tensor->shape, (int)axis + 1, tensor->shape.rank)};
}
