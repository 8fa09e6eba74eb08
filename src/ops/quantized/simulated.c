// Ops that round real numbers to those that a quantized type could hold.

#include <float.h>

#include "kernels/math/elementwise.h"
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
  if (call->in_count > 1) {
    FLOE_TRY(floe_slices_check(call, fake_axis(call)));
  }
  return floe_shape_of_first(call);
}

// The inputs of a program that rounds. The values of its instructions follow.
enum {
  X,
  MIN,
  MAX,
  STEP,
  SCALE,
  ZERO,
  INPUT_COUNT
};

#define NONE FLOE_IMMEDIATE
// The value of the instruction at this index.
#define AFTER(index) (INPUT_COUNT + (index))

// Rounds operand 0 by a program, whose other inputs are the parts of each slice's grid.
static floe_status round_to_grids(floe_call *call, const grid *grids, int64_t axis,
                                  const floe_instruction *instructions, int instruction_count) {
  int64_t count = floe_slices_of(call->in[0], axis).count;
  floe_shape shape = {axis < 0 ? 0 : call->in[0]->shape.rank - (int)axis};
  for (int i = 0; i < shape.rank; i++) {
    shape.dims[i] = i == 0 ? count : 1;
  }
  floe_tensor vectors[INPUT_COUNT];
  floe_tensor *inputs[INPUT_COUNT] = {call->in[0]};
  floe_dtype types[INPUT_COUNT] = {FLOE_FLOAT32};
  float *values;
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), values, INPUT_COUNT * (size_t)count));
  for (int i = MIN; i < INPUT_COUNT; i++) {
    vectors[i] =
        (floe_tensor){FLOE_FLOAT32, .count = count, .data = values + i * count, .shape = shape};
    inputs[i] = &vectors[i];
    types[i] = FLOE_FLOAT32;
  }
  for (int64_t slice = 0; slice < count; slice++) {
    grid to = grids[slice];
    const float parts[] = {0, to.min, to.max, to.step, to.scale, to.zero};
    for (int i = MIN; i < INPUT_COUNT; i++) {
      values[i * count + slice] = parts[i];
    }
  }
  int result = AFTER(instruction_count - 1);
  floe_element_program_source source = {instructions, instruction_count, types, INPUT_COUNT,
                                        types,        &result,           1};
  floe_element_program program;
  FLOE_TRY(floe_element_program_compile(&source, floe_call_scratch(call), &program));
  return floe_element_program_run(&program, floe_call_machine(call), inputs, call->out);
}

static floe_status fake_quantize(floe_call *call) {
  const rounding_attrs *attrs = call->attrs;
  const float *mins = call->in_count > 1 ? call->in[1]->data : &attrs->min;
  const float *maxes = call->in_count > 1 ? call->in[2]->data : &attrs->max;
  int64_t count = floe_slices_of(call->in[0], fake_axis(call)).count;
  grid *grids;
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), grids, (size_t)count));
  for (int64_t slice = 0; slice < count; slice++) {
    grids[slice] = nudge(attrs, mins[slice], maxes[slice]);
  }
  // Just one of TensorFlow's three kernels does, which matters halfway between two steps.
  bool divides = call->in_count > 1 && !call->kernel->op->variant && grids[0].step != 0;
  const floe_instruction instructions[] = {
      {FLOE_DO_CLIP, {X, MIN, MAX}},
      {FLOE_DO_SUBTRACT, {AFTER(0), MIN, NONE}},
      {divides ? FLOE_DO_DIVIDE : FLOE_DO_MULTIPLY, {AFTER(1), divides ? STEP : SCALE, NONE}},
      {FLOE_DO_SUBTRACT, {AFTER(2), ZERO, NONE}},
      {FLOE_DO_ADD, {AFTER(3), NONE, NONE}, 0.5F},
      {FLOE_DO_FLOOR, {AFTER(4), NONE, NONE}},
      {FLOE_DO_MULTIPLY, {AFTER(5), STEP, NONE}},
  };
  return round_to_grids(call, grids, fake_axis(call), instructions, FLOE_COUNT(instructions));
}

static floe_status round_trip_shape(floe_call *call) {
  const rounding_attrs *attrs = call->attrs;
  const floe_shape *shape = floe_call_shape(call, 0);
  if (call->in[0]->dtype == FLOE_FLOAT64 && !call->is_inference) {
    FLOE_TRY(floe_fail_type(FLOE_FLOAT64));
  }
  if (call->in_count > 1) {
    FLOE_REQUIRE(attrs->axis >= -1 && attrs->axis < shape->rank, "shape %s has no axis %" PRId64,
                 floe_shape_show(shape).text, attrs->axis);
    if (attrs->range_given) {
      FLOE_TRY(floe_slices_check(call, attrs->axis));
    }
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
  int64_t bits = attrs->num_bits;
  if (call->in_count > 3) {
    FLOE_TRY(floe_call_int(call, 3, &bits, NULL));
  }
  FLOE_REQUIRE(bits > 0 && bits < (attrs->signed_input ? 62 : 63),
               "'num_bits' of %" PRId64 " is out of range", bits);
  bool rounds_up = attrs->round_mode && floe_text_equal(attrs->round_mode, "HALF_UP");
  int64_t axis = call->in_count > 1 ? attrs->axis : -1;
  floe_slices slices = floe_slices_of(call->in[0], axis);
  grid *grids;
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), grids, (size_t)slices.count));
  for (int64_t slice = 0; slice < slices.count; slice++) {
    float min;
    float max;
    FLOE_TRY(find_range(call, slices, slice, &min, &max));
    grids[slice] = fit(attrs, bits, min, max);
  }
  const floe_instruction instructions[] = {
      {FLOE_DO_CLIP, {X, MIN, MAX}},
      {FLOE_DO_MULTIPLY, {AFTER(0), SCALE, NONE}},
      // Adding -0 changes nothing, not even the sign of a zero.
      {FLOE_DO_ADD, {AFTER(1), NONE, NONE}, rounds_up ? 0.5F : -0.0F},
      {rounds_up ? FLOE_DO_FLOOR : FLOE_DO_ROUND, {AFTER(2), NONE, NONE}},
      {FLOE_DO_MULTIPLY, {AFTER(3), STEP, NONE}},
  };
  return round_to_grids(call, grids, axis, instructions, FLOE_COUNT(instructions));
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
