// Ops that round real numbers to those that a quantized type could hold.

#include <float.h>

#include "ops/quantized/range.h"

typedef struct {
  float min;
  float max;
  float input_min;
  float input_max;
  int64_t num_bits;
  bool narrow_range;
  bool signed_input;
  bool range_given;
  const char *round_mode;
  int64_t axis;
} rounding_attrs;

static const floe_attr_field rounding_fields[] = {
    FLOE_FIELD(rounding_attrs, min),
    FLOE_FIELD(rounding_attrs, max),
    FLOE_FIELD(rounding_attrs, input_min),
    FLOE_FIELD(rounding_attrs, input_max),
    FLOE_FIELD(rounding_attrs, num_bits),
    FLOE_FIELD(rounding_attrs, narrow_range),
    FLOE_FIELD(rounding_attrs, signed_input),
    FLOE_FIELD(rounding_attrs, range_given),
    FLOE_FIELD(rounding_attrs, round_mode),
    FLOE_FIELD(rounding_attrs, axis),
    {0},
};

// Values are clamped to [min, max], and become whole multiples of `step`.
typedef struct {
  float min;
  float max;
  float step;
  float scale; // Steps per unit.
  float zero;  // Steps from `min` to 0.
} grid;

// floorf for a number below 2^22, in a form that becomes vector code on any processor.
static inline float floor_small(float value) {
  float nearest = value + 0x1.8p23F - 0x1.8p23F;
  return nearest - (float)(nearest > value);
}

// Moves the range a little, so that 0 is on the grid.
static grid nudge(const rounding_attrs *attrs, float min, float max) {
  if (min == 0 && max == 0) {
    return (grid){0};
  }
  float lowest = attrs->narrow_range;
  float highest = (float)((1 << attrs->num_bits) - 1);
  grid nudged = {.step = (max - min) / (highest - lowest),
                 .scale = (highest - lowest) / (max - min)};
  float zero = roundf(fminf(fmaxf(lowest - min / nudged.step, lowest), highest));
  nudged.min = (lowest - zero) * nudged.step;
  nudged.max = (highest - zero) * nudged.step;
  nudged.zero = floorf(-nudged.min * nudged.scale + 0.5F);
  return nudged;
}

// The variant is there if the last axis has a range for each index.
static int64_t fake_axis(const floe_call *call) {
  return call->kernel->op->variant ? FLOE_MAX(floe_call_shape(call, 0)->rank - 1, 0) : -1;
}

static floe_status fake_shape(floe_call *call) {
  const rounding_attrs *attrs = call->attrs;
  FLOE_REQUIRE(attrs->num_bits >= 2 && attrs->num_bits <= 16,
               "'num_bits' must be in [2, 16], not %" PRId64, attrs->num_bits);
  FLOE_REQUIRE(call->in_count > 1 || attrs->min < attrs->max, "'min' must be less than 'max'");
  FLOE_TRY(call->in_count > 1 ? floe_slices_check(call, fake_axis(call)) : FLOE_OK);
  return floe_shape_of_first(call);
}

static floe_status fake_quantize(floe_call *call) {
  const rounding_attrs *attrs = call->attrs;
  const float *mins = call->in_count > 1 ? call->in[1]->data : &attrs->min;
  const float *maxes = call->in_count > 1 ? call->in[2]->data : &attrs->max;
  const float *input = call->in[0]->data;
  float *output = call->out[0]->data;
  floe_slices slices = floe_slices_of(call->in[0], fake_axis(call));
  grid *grids;
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), grids, (size_t)slices.count));
  for (int64_t slice = 0; slice < slices.count; slice++) {
    grids[slice] = nudge(attrs, mins[slice], maxes[slice]);
  }
  for (int64_t at = 0, slice = 0; at < call->in[0]->count; at += slices.run) {
    const grid to = grids[slice];
    // Just one of TensorFlow's three kernels does, which matters halfway between two steps.
    bool divides = call->in_count > 1 && !call->kernel->op->variant && to.step != 0;
    for (int64_t i = at; i < at + slices.run; i++) {
      float clamped = FLOE_MAX(to.min, FLOE_MIN(to.max, input[i]));
      // In double precision the product is exact, so this rounds once, as a fused multiply-add
      // does.
      float steps = divides ? (clamped - to.min) / to.step - to.zero
                            : (float)((double)(clamped - to.min) * to.scale - to.zero);
      output[i] = floor_small(steps + 0.5F) * to.step;
    }
    slice = slice + 1 < slices.count ? slice + 1 : 0;
  }
  return FLOE_OK;
}

static floe_status round_trip_shape(floe_call *call) {
  const rounding_attrs *attrs = call->attrs;
  const floe_shape *shape = floe_call_shape(call, 0);
  FLOE_TRY(call->in[0]->dtype == FLOE_FLOAT64 && !call->is_inference ? floe_fail_type(FLOE_FLOAT64)
                                                                     : FLOE_OK);
  if (call->in_count > 1) {
    FLOE_REQUIRE(attrs->axis >= -1 && attrs->axis < shape->rank, "shape %s has no axis %" PRId64,
                 floe_shape_show(shape).text, attrs->axis);
    FLOE_TRY(attrs->range_given ? floe_slices_check(call, attrs->axis) : FLOE_OK);
  }
  return floe_shape_of_first(call);
}

// The finest grid around 0 whose codes reach both ends of the range.
static grid fit(const rounding_attrs *attrs, int64_t bits, float min, float max) {
  int64_t codes = INT64_C(1) << (bits - attrs->signed_input);
  float lowest = attrs->signed_input ? (float)(attrs->narrow_range - codes) : 0;
  float highest = (float)(codes - 1);
  float from_min = lowest * min > 0 ? lowest / min : FLT_MAX;
  float from_max = highest * max > 0 ? highest / max : FLT_MAX;
  grid fitted = from_min < from_max
                    ? (grid){min, highest * (min / lowest), min / lowest, from_min}
                    : (grid){lowest * (max / highest), max, max / highest, from_max};
  fitted.min = attrs->range_given ? fitted.min : -INFINITY;
  fitted.max = attrs->range_given ? fitted.max : INFINITY;
  return fitted;
}

static floe_status find_range(const floe_call *call, floe_slices slices, int64_t slice, float *min,
                              float *max) {
  const rounding_attrs *attrs = call->attrs;
  const float *input = call->in[0]->data;
  if (attrs->range_given) {
    *min = call->in_count > 1 ? ((const float *)call->in[1]->data)[slice] : attrs->input_min;
    *max = call->in_count > 1 ? ((const float *)call->in[2]->data)[slice] : attrs->input_max;
    FLOE_REQUIRE(*min <= *max, "the range from %g to %g is reversed", *min, *max);
    return FLOE_OK;
  }
  *min = INFINITY;
  *max = -INFINITY;
  for (int64_t at = slice * slices.run; at < call->in[0]->count; at += slices.count * slices.run) {
    for (int64_t i = at; i < at + slices.run; i++) {
      *min = FLOE_MIN(input[i], *min);
      *max = FLOE_MAX(input[i], *max);
    }
  }
  return FLOE_OK;
}

static floe_status round_trip(floe_call *call) {
  const rounding_attrs *attrs = call->attrs;
  const float *input = call->in[0]->data;
  float *output = call->out[0]->data;
  int64_t bits = attrs->num_bits;
  FLOE_TRY(call->in_count > 3 ? floe_call_int(call, 3, &bits, NULL) : FLOE_OK);
  FLOE_REQUIRE(bits > 0 && bits < (attrs->signed_input ? 62 : 63),
               "'num_bits' of %" PRId64 " is out of range", bits);
  bool rounds_up = attrs->round_mode && floe_text_equal(attrs->round_mode, "HALF_UP");
  floe_slices slices = floe_slices_of(call->in[0], call->in_count > 1 ? attrs->axis : -1);
  for (int64_t slice = 0; slice < slices.count; slice++) {
    float min;
    float max;
    FLOE_TRY(find_range(call, slices, slice, &min, &max));
    grid to = fit(attrs, bits, min, max);
    for (int64_t at = slice * slices.run; at < call->in[0]->count;
         at += slices.count * slices.run) {
      for (int64_t i = at; i < at + slices.run; i++) {
        float steps = FLOE_MAX(to.min, FLOE_MIN(to.max, input[i])) * to.scale;
        output[i] = (rounds_up ? floorf(steps + 0.5F) : rintf(steps)) * to.step;
      }
    }
  }
  return FLOE_OK;
}

#define TRAITS (FLOE_OP_WIDENS | FLOE_OP_IN_PLACE)

const floe_op floe_simulated_quantization_ops[] = {
    {"FakeQuantWithMinMaxArgs", fake_shape, fake_quantize, TRAITS, rounding_fields},
    {"FakeQuantWithMinMaxVars", fake_shape, fake_quantize, TRAITS, rounding_fields},
    {"FakeQuantWithMinMaxVarsPerChannel", fake_shape, fake_quantize, TRAITS, rounding_fields, NULL,
     &(const bool){true}},
    {"QuantizeAndDequantize", round_trip_shape, round_trip, TRAITS, rounding_fields},
    {"QuantizeAndDequantizeV2", round_trip_shape, round_trip, TRAITS, rounding_fields},
    {"QuantizeAndDequantizeV3", round_trip_shape, round_trip, TRAITS, rounding_fields},
    {"QuantizeAndDequantizeV4", round_trip_shape, round_trip, TRAITS, rounding_fields},
    {0},
};
