// Elementwise programs and reductions against plain arithmetic, on every instruction set.

#include "kernels/math/elementwise.h"

#include <float.h>
#include <math.h>

#include "kernels/math/reduce.h"
#include "support/check.h"
#include "tensor/convert.h"

#define INPUTS 4
#define STEPS 12
#define NONE FLOE_IMMEDIATE

static floe_tensor *new_tensor(floe_arena *arena, floe_dtype dtype, const floe_shape *shape) {
  floe_tensor *tensor;
  assert_ok(floe_tensor_new(dtype, shape, &tensor));
  assert_ok(floe_arena_own(arena, tensor, floe_tensor_disown));
  return tensor;
}

static void run(const floe_element_program_source *source, floe_isa isa, floe_threads *threads,
                floe_tensor **inputs, floe_tensor **outputs) {
  FLOE_SCOPED_ARENA(arena);
  floe_element_program program;
  assert_ok(floe_element_program_compile(source, &arena, &program));
  floe_machine machine = {isa, threads, &arena};
  assert_ok(floe_element_program_run(&program, &machine, inputs, outputs));
}

static double sigmoid(double x) {
  return 1 / (1 + exp(-x));
}

static double softplus(double x) {
  return fmax(x, 0) + log1p(exp(-fabs(x)));
}

static void check_function(floe_isa isa, floe_operation operation, double (*function)(double)) {
  FLOE_SCOPED_ARENA(arena);
  floe_tensor *in = new_tensor(&arena, FLOE_FLOAT32, FLOE_SHAPE(1 << 15));
  floe_tensor *out = new_tensor(&arena, FLOE_FLOAT32, &in->shape);
  uint64_t seed = 1;
  // Every sign and exponent, with and without a fraction.
  for (uint32_t i = 0; i < in->count; i++) {
    ((uint32_t *)in->data)[i] = i << 17 | (i % 64 ? (uint32_t)random_below(&seed, 1 << 17) : 0);
  }
  floe_instruction instruction = {operation, {0, NONE, NONE}};
  run(&(floe_element_program_source){&instruction, 1, &in->dtype, 1, &out->dtype, &(int){1}, 1},
      isa, NULL, &in, &out);
  for (int64_t i = 0; i < in->count; i++) {
    float x = ((float *)in->data)[i];
    float got = ((float *)out->data)[i];
    double wanted = function(x);
    bool is_near = fabs(got - wanted) <= 4 * FLT_EPSILON * fabs(wanted) + 2 * FLT_MIN;
    if (isfinite((float)wanted) ? !is_near
                                : got != (float)wanted && !(isnan(got) && isnan(wanted))) {
      fail_msg("operation %d of %.9g is %.9g, not %.9g", operation, x, got, wanted);
    }
  }
}

static void functions_are_within_a_few_units_in_the_last_place(void **state) {
  static double (*const functions[FLOE_OPERATION_COUNT])(double) = {
      [FLOE_DO_EXP] = exp,         [FLOE_DO_EXPM1] = expm1,       [FLOE_DO_LOG] = log,
      [FLOE_DO_LOG1P] = log1p,     [FLOE_DO_SIN] = sin,           [FLOE_DO_COS] = cos,
      [FLOE_DO_TANH] = tanh,       [FLOE_DO_ERF] = erf,           [FLOE_DO_ERFC] = erfc,
      [FLOE_DO_SIGMOID] = sigmoid, [FLOE_DO_SOFTPLUS] = softplus, [FLOE_DO_ROUND] = rint,
      [FLOE_DO_FLOOR] = floor,     [FLOE_DO_CEIL] = ceil,         [FLOE_DO_ATAN] = atan,
      [FLOE_DO_ASIN] = asin,       [FLOE_DO_ACOS] = acos,         [FLOE_DO_TAN] = tan,
      [FLOE_DO_SINH] = sinh,       [FLOE_DO_COSH] = cosh,         [FLOE_DO_ASINH] = asinh,
      [FLOE_DO_ACOSH] = acosh,     [FLOE_DO_ATANH] = atanh,
  };
  for (int level = 0; level < floe_isa_level_count(); level++) {
    floe_isa isa = floe_isa_level(level);
    for (floe_operation operation = 0; operation < FLOE_OPERATION_COUNT; operation++) {
      if (functions[operation]) {
        check_function(isa, operation, functions[operation]);
      }
    }
  }
}

static float apply(floe_operation operation, const float *x) {
  switch (operation) {
  case FLOE_DO_ADD:
    return x[0] + x[1];
  case FLOE_DO_SUBTRACT:
    return x[0] - x[1];
  case FLOE_DO_LESS:
    return x[0] < x[1];
  default:
    return x[0] != 0 ? x[1] : x[2];
  }
}

static float broadcast_element(const floe_tensor *tensor, const floe_shape *shape, int64_t index) {
  int64_t offset = 0;
  for (int axis = 0; axis < shape->rank; axis++) {
    int64_t position = index / floe_shape_span(shape, axis + 1, shape->rank) % shape->dims[axis];
    offset = offset * tensor->shape.dims[axis] + position % tensor->shape.dims[axis];
  }
  return (float)floe_tensor_number(tensor, offset);
}

static floe_tensor *random_input(floe_arena *arena, floe_dtype dtype, floe_shape shape,
                                 bool may_repeat, uint64_t *seed) {
  for (int axis = 0; may_repeat && axis < shape.rank; axis++) {
    shape.dims[axis] = random_below(seed, 2) ? 1 : shape.dims[axis];
  }
  floe_tensor *tensor = new_tensor(arena, dtype, &shape);
  for (int64_t i = 0; i < tensor->count; i++) {
    floe_convert(dtype, (char *)tensor->data + (size_t)i * floe_dtype_size(dtype), FLOE_UINT64,
                 &(uint64_t){random_below(seed, 4)}, 1);
  }
  return tensor;
}

// Output 0 overwrites a copy of input 0.
static void check_random_program(floe_isa isa, floe_threads *threads, uint64_t *seed) {
  static const floe_operation operations[] = {FLOE_DO_ADD, FLOE_DO_SUBTRACT, FLOE_DO_LESS,
                                              FLOE_DO_SELECT};
  static const floe_dtype types[] = {FLOE_FLOAT32, FLOE_FLOAT32, FLOE_BOOL, FLOE_INT32};
  FLOE_SCOPED_ARENA(arena);
  floe_shape shape = {3};
  for (int axis = 0; axis < shape.rank; axis++) {
    shape.dims[axis] = 1 + (int64_t)random_below(seed, random_below(seed, 3) ? 40 : 2);
  }
  floe_instruction instructions[STEPS];
  for (int i = 0; i < STEPS; i++) {
    instructions[i] = (floe_instruction){operations[random_below(seed, 4)], .immediate = (float)i};
    for (int k = 0; k < FLOE_INSTRUCTION_OPERANDS; k++) {
      instructions[i].operands[k] = (int)random_below(seed, INPUTS + (uint64_t)i + 1) - 1;
    }
  }
  floe_tensor *inputs[INPUTS];
  floe_tensor *outputs[3];
  int values[3];
  for (int i = 0; i < INPUTS; i++) {
    inputs[i] = random_input(&arena, types[i], shape, i > 0, seed);
  }
  for (int i = 0; i < 3; i++) {
    outputs[i] = new_tensor(&arena, types[i], &shape);
    values[i] = (int)random_below(seed, INPUTS + STEPS);
  }
  memcpy(outputs[0]->data, inputs[0]->data, floe_tensor_size(inputs[0]));
  run(&(floe_element_program_source){instructions, STEPS, types, INPUTS, types, values, 3}, isa,
      threads, (floe_tensor *[]){outputs[0], inputs[1], inputs[2], inputs[3]}, outputs);
  for (int64_t at = 0; at < outputs[0]->count; at++) {
    float known[INPUTS + STEPS];
    for (int i = 0; i < INPUTS; i++) {
      known[i] = broadcast_element(inputs[i], &shape, at);
    }
    for (int i = 0; i < STEPS; i++) {
      float x[FLOE_INSTRUCTION_OPERANDS];
      for (int k = 0; k < FLOE_INSTRUCTION_OPERANDS; k++) {
        int operand = instructions[i].operands[k];
        x[k] = operand == NONE ? instructions[i].immediate : known[operand];
      }
      known[INPUTS + i] = apply(instructions[i].operation, x);
    }
    assert_true(((float *)outputs[0]->data)[at] == known[values[0]]);
    assert_true(((float *)outputs[1]->data)[at] == known[values[1]]);
    assert_true(((bool *)outputs[2]->data)[at] == (known[values[2]] != 0));
  }
}

static void programs_compute_what_their_instructions_say(void **state) {
  uint64_t seed = 2;
  for (int level = 0; level < floe_isa_level_count(); level++) {
    floe_isa isa = floe_isa_level(level);
    for (int round = 0; round < 100; round++) {
      check_random_program(isa, *state, &seed);
    }
  }
}

static void programs_convert_as_cast_does(void **state) {
  static const floe_dtype types[] = {FLOE_FLOAT16, FLOE_BFLOAT16, FLOE_INT32, FLOE_UINT8,
                                     FLOE_BOOL};
  FLOE_SCOPED_ARENA(arena);
  floe_tensor *floats = new_tensor(&arena, FLOE_FLOAT32, FLOE_SHAPE(5003));
  uint64_t seed = 3;
  for (int64_t i = 0; i < floats->count; i++) {
    ((float *)floats->data)[i] = ldexpf(random_float(&seed), (int)(i % 70) - 30);
  }
  for (size_t i = 0; i < FLOE_COUNT(types) * (floe_isa_best() + 1); i++) {
    floe_tensor *in = floats;
    for (int way = 0; way < 2; way++) {
      floe_dtype dtype = way ? FLOE_FLOAT32 : types[i % FLOE_COUNT(types)];
      floe_tensor *out = new_tensor(&arena, dtype, &in->shape);
      run(&(floe_element_program_source){NULL, 0, &in->dtype, 1, &dtype, &(int){0}, 1},
          i / FLOE_COUNT(types), *state, &in, &out);
      FLOE_SCOPED_TENSOR(wanted);
      assert_ok(floe_tensor_convert(in, dtype, &wanted));
      assert_true(floe_tensor_equal(out, wanted));
      in = out;
    }
  }
}

static void a_program_cannot_use_a_later_value(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const floe_dtype dtype = FLOE_FLOAT32;
  floe_instruction instruction = {FLOE_DO_ADD, {0, 1, NONE}};
  floe_element_program_source source = {&instruction, 1, &dtype, 1, &dtype, &(int){1}, 1};
  floe_element_program program;
  assert_error(floe_element_program_compile(&source, &arena, &program), "does not precede");
}

static void long_sums_keep_their_digits(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_tensor *tenths = new_tensor(&arena, FLOE_FLOAT32, FLOE_SHAPE(3 * 1000003));
  for (int64_t i = 0; i < tenths->count; i++) {
    ((float *)tenths->data)[i] = 0.1F;
  }
  for (int level = 0; level < floe_isa_level_count(); level++) {
    floe_isa isa = floe_isa_level(level);
    floe_reducer reducer;
    assert_true(floe_reducer_for(isa, FLOE_REDUCE_SUM, FLOE_FLOAT32, &reducer));
    for (int64_t inner = 1; inner <= 3; inner += 2) {
      float sums[3];
      assert_ok(floe_reduce(&(floe_machine){isa, *state, &arena}, &reducer, sums, tenths->data,
                            3 / inner, 1000003, inner));
      for (int i = 0; i < 3; i++) {
        assert_float_equal(sums[i], 100000.3, 1);
      }
    }
  }
}

static int start_threads(void **state) {
  assert_ok(floe_threads_create(3, (floe_threads **)state));
  return 0;
}

static int stop_threads(void **state) {
  floe_threads_destroy(*state);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(functions_are_within_a_few_units_in_the_last_place),
      cmocka_unit_test(programs_compute_what_their_instructions_say),
      cmocka_unit_test(programs_convert_as_cast_does),
      cmocka_unit_test(a_program_cannot_use_a_later_value),
      cmocka_unit_test(long_sums_keep_their_digits),
  };
  return cmocka_run_group_tests(tests, start_threads, stop_threads);
}
