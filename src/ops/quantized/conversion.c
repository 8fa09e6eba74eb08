// Ops that turn real numbers into codes, codes into real numbers, or codes into narrower ones.

#include <float.h>

#include "ops/quantized/range.h"

// The fractional bits with which 32-bit codes are narrowed.
#define FRACTION 16

typedef struct {
  const char *mode;
  const char *round_mode;
  bool narrow_range;
  int64_t axis;
  float ensure_minimum_range;
  bool is_scaled;
  bool is_min_first;
  bool rounds_to_even;
} conversion_attrs;

static const floe_attr_field conversion_fields[] = {
    FLOE_FIELD(conversion_attrs, mode),
    FLOE_FIELD(conversion_attrs, round_mode),
    FLOE_FIELD(conversion_attrs, narrow_range),
    FLOE_FIELD(conversion_attrs, axis),
    FLOE_FIELD(conversion_attrs, ensure_minimum_range),
    {0}};

static floe_status prepare_conversion(floe_kernel *kernel) {
  conversion_attrs *attrs = kernel->attrs;
  attrs->is_scaled = floe_text_equal(attrs->mode, "SCALED");
  attrs->is_min_first = floe_text_equal(attrs->mode, "MIN_FIRST");
  attrs->rounds_to_even = attrs->round_mode && floe_text_equal(attrs->round_mode, "HALF_TO_EVEN");
  FLOE_REQUIRE(attrs->is_scaled || !attrs->rounds_to_even,
               "only the mode SCALED can round to even");
  FLOE_REQUIRE(!attrs->is_min_first || attrs->axis == -1, "the mode MIN_FIRST cannot have an axis");
  return FLOE_OK;
}

static floe_status conversion_shape(floe_call *call) {
  int64_t axis = ((const conversion_attrs *)call->attrs)->axis;
  FLOE_TRY(floe_slices_check(call, axis));
  for (int i = 1; i < call->out_count; i++) {
    call->shapes[i] = axis < 0 ? *FLOE_SCALAR : *FLOE_SHAPE(floe_call_shape(call, 0)->dims[axis]);
  }
  return floe_shape_of_first(call);
}

static floe_range slice_range(const floe_call *call, floe_dtype dtype, int64_t slice) {
  return floe_range_of(dtype, ((const float *)call->in[1]->data)[slice],
                       ((const float *)call->in[2]->data)[slice]);
}

// Makes the range hold 0 and have some width and, if it is only scaled, fit the codes. Returns the
// codes per unit.
static float adjust_range(const conversion_attrs *attrs, floe_range *range) {
  float least_width =
      fmaxf(1, fmaxf(fabsf(range->min), fabsf(range->max))) * attrs->ensure_minimum_range;
  range->min = fminf(range->min, 0);
  range->max = fmaxf(fmaxf(range->max, range->min + least_width), 0);
  if (!attrs->is_scaled) {
    return (float)((double)(range->highest - range->lowest) / (range->max - range->min));
  }
  float lowest = (float)(range->lowest + attrs->narrow_range);
  float highest = (float)range->highest;
  float scale = fminf(lowest * range->min > 0 ? lowest / range->min : FLT_MAX,
                      range->max > 0 ? highest / range->max : FLT_MAX);
  range->min = lowest / scale;
  range->max = highest / scale;
  return scale;
}

static void encode(const conversion_attrs *attrs, const floe_range *range, float scale,
                   const float *values, int32_t *codes, int64_t count) {
  if (attrs->is_min_first) {
    floe_range_encode_all(range, values, codes, count);
    return;
  }
  for (int64_t i = 0; i < count; i++) {
    float value = FLOE_MAX(range->min, FLOE_MIN(range->max, values[i]));
    float code =
        attrs->is_scaled ? value * scale : (value - range->min) * scale + (float)range->lowest;
    if (attrs->rounds_to_even) {
      code = rintf(code);
    } else if (attrs->is_scaled || range->lowest < 0) {
      code = roundf(code);
    } else {
      code += 0.5F; // It is not negative, so truncating then rounds it.
    }
    codes[i] = floe_range_clamp(range, floe_truncate(code));
  }
}

static floe_status quantize(floe_call *call) {
  const conversion_attrs *attrs = call->attrs;
  const floe_tensor *input = call->in[0];
  floe_slices slices = floe_slices_of(input, attrs->axis);
  int32_t *codes;
  FLOE_TRY(floe_codes_reserve(call, &codes));
  for (int64_t slice = 0; slice < slices.count; slice++) {
    floe_range range = slice_range(call, call->out[0]->dtype, slice);
    FLOE_REQUIRE(!(range.max < range.min), "the range from %g to %g is reversed", range.min,
                 range.max);
    float scale = adjust_range(attrs, &range);
    ((float *)call->out[1]->data)[slice] = range.min;
    ((float *)call->out[2]->data)[slice] = range.max;
    for (int64_t at = slice * slices.run; at < input->count; at += slices.count * slices.run) {
      encode(attrs, &range, scale, (const float *)input->data + at, codes + at, slices.run);
    }
  }
  floe_codes_write(call, codes);
  return FLOE_OK;
}

static void decode(const conversion_attrs *attrs, const floe_range *range, const int32_t *codes,
                   float *values, int64_t count) {
  if (attrs->is_min_first) {
    floe_range_decode_all(range, codes, values, count);
  } else if (attrs->is_scaled) {
    float step = range->max / (float)range->highest;
    step = range->lowest ? fmaxf(range->min / (float)(range->lowest + attrs->narrow_range), step)
                         : step;
    for (int64_t i = 0; i < count; i++) {
      values[i] = (float)codes[i] * step;
    }
  } else {
    float step = (range->max - range->min) / (float)(range->highest - range->lowest);
    for (int64_t i = 0; i < count; i++) {
      values[i] = ((float)codes[i] - (float)range->lowest) * step + range->min;
    }
  }
}

static floe_status dequantize(floe_call *call) {
  const conversion_attrs *attrs = call->attrs;
  const floe_tensor *input = call->in[0];
  floe_slices slices = floe_slices_of(input, attrs->axis);
  int32_t *codes;
  FLOE_TRY(floe_codes_read(call, 0, &codes));
  for (int64_t slice = 0; slice < slices.count; slice++) {
    floe_range range = slice_range(call, input->dtype, slice);
    for (int64_t at = slice * slices.run; at < input->count; at += slices.count * slices.run) {
      decode(attrs, &range, codes + at, (float *)call->out[0]->data + at, slices.run);
    }
  }
  return FLOE_OK;
}

static floe_status prepare_narrowing(floe_kernel *kernel) {
  if (kernel->in_types[0] != FLOE_QINT32) {
    return floe_fail_type(kernel->in_types[0]);
  }
  return kernel->out_count == 2 || kernel->out_types[0] == FLOE_QUINT8
             ? FLOE_OK
             : floe_fail_type(kernel->out_types[0]);
}

static floe_status narrowing_shape(floe_call *call) {
  FLOE_TRY(floe_shape_of_first(call));
  return floe_range_shapes(call, 1);
}

// From 0 or less to the largest value that occurs.
static floe_range used_range(const floe_call *call) {
  floe_range range = floe_range_read(call, FLOE_QINT32, 1);
  const int32_t *codes = call->in[0]->data;
  int32_t least = INT32_MAX;
  int32_t most = INT32_MIN;
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    least = FLOE_MIN(least, codes[i]);
    most = FLOE_MAX(most, codes[i]);
  }
  return floe_range_of(FLOE_QUINT8, fminf(0, floe_range_decode(&range, least)),
                       floe_range_decode(&range, most));
}

// In fixed point.
static void narrow(floe_call *call, floe_range to) {
  floe_range from = floe_range_read(call, FLOE_QINT32, 1);
  const int one = 1 << FRACTION;
  float width = to.max - to.min;
  int64_t scale = 0;
  int64_t offset = one / 2;
  if (width != 0) {
    scale = floe_truncate(255.0 * one * (from.max - from.min) / width);
    offset += floe_truncate((from.min + from.max) / 2 * (float)(255.0 / width) * (float)one);
    offset -= floe_truncate(round(one * (to.min * 255.0) / width));
  }
  const int32_t *codes = call->in[0]->data;
  uint8_t *narrowed = call->out[0]->data;
  for (int64_t i = 0, count = call->in[0]->count; i < count; i++) {
    narrowed[i] = (uint8_t)floe_range_clamp(&to, ((codes[i] * scale >> 32) + offset) >> FRACTION);
  }
  floe_range_write(call, to);
}

static floe_status requantization_range(floe_call *call) {
  floe_range_write(call, used_range(call));
  return FLOE_OK;
}

static floe_status requantize(floe_call *call) {
  floe_range to = floe_range_read(call, FLOE_QUINT8, 3);
  FLOE_REQUIRE(to.min <= 0 && to.max >= to.min,
               "the requested range from %g to %g must rise from 0 or less", to.min, to.max);
  narrow(call, to);
  return FLOE_OK;
}

static floe_status shrink_range(floe_call *call) {
  narrow(call, used_range(call));
  return FLOE_OK;
}

const floe_op floe_quantize_ops[] = {
    {"QuantizeV2", conversion_shape, quantize, 0, conversion_fields, prepare_conversion},
    {"Dequantize", conversion_shape, dequantize, FLOE_OP_WIDENS, conversion_fields,
     prepare_conversion},
    {"RequantizationRange", narrowing_shape, requantization_range, FLOE_OP_ANY_RANK, NULL,
     prepare_narrowing},
    {"Requantize", narrowing_shape, requantize, FLOE_OP_ANY_RANK, NULL, prepare_narrowing},
    {"QuantizeDownAndShrinkRange", narrowing_shape, shrink_range, FLOE_OP_ANY_RANK, NULL,
     prepare_narrowing},
    {0},
};
