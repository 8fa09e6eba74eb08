// Runs elementwise programs.

#include "kernels/math/elementwise.h"

#include "kernels/math/broadcast.h"
#include "kernels/vector_math.h"
#include "tensor/convert.h"

#define BLOCK FLOE_BROADCAST_BLOCK

// Where a register's elements are during one block.
typedef struct {
  float *data;
  size_t index_mask; // 0 if one vector stands for them all.
} slot;

typedef struct {
  const floe_element_program *program;
  floe_tensor *const *inputs;
  floe_tensor *const *outputs;
  floe_broadcast *readers;
  // Per worker: a buffer of `pitch` floats for each register, then their slots.
  float *memory;
  size_t pitch;
  size_t worker_pitch;
} job;

FLOE_INLINE floe_floats truth(floe_ints mask) {
  return floe_select(mask, floe_splat(1), floe_splat(0));
}

FLOE_INLINE floe_floats zero_where(floe_ints mask, floe_floats value) {
  return floe_select(mask, floe_splat(0), value);
}

FLOE_INLINE floe_floats elu(floe_floats x, float scale, float depth) {
  return floe_select(x < 0, depth * floe_expm1_in_range(floe_clamp(x, -20, 0)), scale * x);
}

// asin(x) for |x| <= 1/2, of which `square` is the square.
FLOE_INLINE floe_floats small_arcsine(floe_floats x, floe_floats square) {
  floe_floats tail = FLOE_POLYNOMIAL(square, 0.16666753F, 0.0749529337F, 0.0454698146F,
                                     0.0241853089F, 0.042153439F);
  return floe_multiply_add(x * square, tail, x);
}

// Above 1/2, acos(x) = 2 asin(sqrt((1 - x) / 2)). Gives that for |x| there, and asin(|x|) below.
FLOE_INLINE floe_floats reduced_angle(floe_floats x) {
  floe_floats size = floe_abs(x);
  floe_ints is_large = size > 0.5F;
  floe_floats square = floe_select(is_large, (1 - size) * 0.5F, x * x);
  floe_floats angle = small_arcsine(floe_select(is_large, floe_sqrt(square), size), square);
  return floe_select(is_large, 2 * angle, angle);
}

FLOE_INLINE floe_floats arcsine(floe_floats x) {
  floe_floats angle = reduced_angle(x);
  return floe_with_sign(floe_select(floe_abs(x) > 0.5F, (float)M_PI_2 - angle, angle), x);
}

FLOE_INLINE floe_floats arccosine(floe_floats x) {
  floe_floats angle = reduced_angle(x);
  return floe_select(floe_abs(x) > 0.5F, floe_select(x < 0, (float)M_PI - angle, angle),
                     (float)M_PI_2 - floe_with_sign(angle, x));
}

// e^|x| / 2, which is still finite where e^|x| is not.
FLOE_INLINE floe_floats half_exponential(floe_floats x) {
  floe_floats root = floe_exp(floe_abs(x) / 2);
  return root / 2 * root;
}

FLOE_INLINE floe_floats hyperbolic_sine(floe_floats x) {
  floe_floats excess = floe_expm1(floe_abs(x));
  floe_floats near = (excess + excess / (excess + 1)) / 2;
  return floe_with_sign(floe_select(floe_abs(x) < 80, near, half_exponential(x)), x);
}

FLOE_INLINE floe_floats hyperbolic_cosine(floe_floats x) {
  floe_floats half = half_exponential(x);
  return half + 0.25F / half;
}

// ln(1 + near), where `near` is about 2 * size once `size` is large. Its square overflows there.
FLOE_INLINE floe_floats area(floe_floats size, floe_floats near) {
  floe_ints is_large = size > 0x1p24F;
  return floe_log1p(floe_select(is_large, size, near)) +
         floe_select(is_large, floe_splat((float)M_LN2), floe_splat(0));
}

FLOE_INLINE floe_floats area_sine(floe_floats x) {
  floe_floats size = floe_abs(x);
  return floe_with_sign(area(size, size + x * x / (1 + floe_sqrt(1 + x * x))), x);
}

FLOE_INLINE floe_floats area_cosine(floe_floats x) {
  floe_floats near = x - 1 + floe_sqrt((x - 1) * (x + 1));
  return floe_select(x < 1, floe_splat(NAN), area(x, near));
}

FLOE_INLINE floe_floats area_tangent(floe_floats x) {
  floe_floats size = floe_abs(x);
  return floe_with_sign(floe_log1p(2 * size / (1 - size)) / 2, x);
}

// Models mostly square and cube.
FLOE_INLINE floe_floats power(floe_floats x, floe_floats y) {
  floe_floats result = floe_select(y == 2, x * x, x * x * x);
  floe_ints is_other = (y != 2) & (y != 3);
  if (floe_any_lane(is_other)) {
    for (int lane = 0; lane < FLOE_LANES; lane++) {
      result[lane] = is_other[lane] ? powf(x[lane], y[lane]) : result[lane];
    }
  }
  return result;
}

// Every processor with AVX2 converts half precision as well.
#if defined(FLOE_TUNED_AVX2) || defined(FLOE_TUNED_AVX512)
#define HALF_LANES 8
#define WITH_HALVES __attribute__((target("f16c")))
#else
#define WITH_HALVES
#endif

WITH_HALVES static void load_values(float *restrict values, floe_dtype dtype,
                                    const void *restrict source, size_t count) {
  floe_store(values + (count - 1) / FLOE_LANES * FLOE_LANES, floe_splat(0));
  const uint16_t *halves = source;
  size_t i = 0;
  if (dtype == FLOE_FLOAT16) {
#ifdef HALF_LANES
    for (; i + HALF_LANES <= count; i += HALF_LANES) {
      _mm256_storeu_ps(values + i, _mm256_cvtph_ps(_mm_loadu_si128((const void *)(halves + i))));
    }
#endif
    for (; i < count; i++) {
      values[i] = floe_float16_to_float(halves[i]);
    }
  } else if (dtype == FLOE_BFLOAT16) {
    for (; i < count; i++) {
      memcpy(values + i, &(uint32_t){(uint32_t)halves[i] << 16}, sizeof(float));
    }
  } else if (dtype == FLOE_INT32) {
    for (; i < count; i++) {
      values[i] = (float)((const int32_t *)source)[i];
    }
  } else {
    for (; i < count; i++) {
      values[i] = ((const uint8_t *)source)[i];
    }
  }
}

// The bits of a bfloat16 or of an integer, as floe_convert makes them.
FLOE_INLINE floe_floats narrow_bits(floe_dtype dtype, floe_floats x) {
  if (dtype == FLOE_BFLOAT16) {
    floe_uints bits = (floe_uints)x;
    floe_floats rounded = (floe_floats)(bits + 0x7fff + (bits >> 16 & 1));
    return (floe_floats)((floe_uints)floe_select(x <= INFINITY, rounded, floe_splat(NAN)) >> 16);
  }
  x = floe_select(floe_abs(x) < 0x1p31F, x, floe_splat(-0x1p31F));
  if (dtype == FLOE_UINT8) {
    x = floe_clamp(x, 0, UINT8_MAX);
  }
  return (floe_floats) __builtin_convertvector(x, floe_ints);
}

WITH_HALVES static void store_values(void *restrict target, floe_dtype dtype,
                                     const float *restrict values, size_t count) {
  uint16_t *halves = target;
  size_t i = 0;
  if (dtype == FLOE_BOOL) {
    for (; i < count; i++) {
      ((bool *)target)[i] = values[i] != 0;
    }
    return;
  }
  if (dtype == FLOE_FLOAT16) {
#ifdef HALF_LANES
    for (; i + HALF_LANES <= count; i += HALF_LANES) {
      _mm_storeu_si128((void *)(halves + i), _mm256_cvtps_ph(_mm256_loadu_ps(values + i), 0));
    }
#endif
    for (; i < count; i++) {
      halves[i] = floe_float_to_float16(values[i]);
    }
    return;
  }
  uint32_t words[BLOCK];
  for (size_t at = 0; at < count; at += FLOE_LANES) {
    floe_store(words + at, narrow_bits(dtype, floe_load(values + at)));
  }
  if (dtype == FLOE_INT32) {
    memcpy(target, words, count * sizeof *words);
  } else if (dtype == FLOE_UINT8) {
    for (; i < count; i++) {
      ((uint8_t *)target)[i] = (uint8_t)words[i];
    }
  } else {
    for (; i < count; i++) {
      halves[i] = (uint16_t)words[i];
    }
  }
}

static void convert(const floe_element_program_step *step, void *target, slot source,
                    size_t count) {
  if (step->instruction.operation == FLOE_DO_LOAD) {
    load_values(target, step->dtype, source.data, source.index_mask ? count : 1);
    floe_floats all = floe_splat(*(const float *)target);
    for (size_t i = 0; !source.index_mask && i < count; i += FLOE_LANES) {
      floe_store((float *)target + i, all);
    }
  } else if (source.index_mask) {
    store_values(target, step->dtype, source.data, count);
  } else {
    size_t size = floe_dtype_size(step->dtype);
    store_values(target, step->dtype, source.data, 1);
    floe_repeat_element((char *)target + size, target, size, (int64_t)count - 1);
  }
}

#define SWEEP(name, expression)                                                                    \
  case FLOE_DO_##name:                                                                             \
    for (size_t i = 0; i < count; i += FLOE_LANES) {                                               \
      __attribute__((unused)) floe_floats x = floe_load(a.data + (i & a.index_mask)),              \
                                          y = floe_load(b.data + (i & b.index_mask)),              \
                                          z = floe_load(c.data + (i & c.index_mask));              \
      floe_store(target + i, expression);                                                          \
    }                                                                                              \
    break

// Apart from the cheap operations, whose dispatch should not pay for these constants and spills.
__attribute__((noinline)) static void
run_slow_step(const floe_instruction *instruction, const slot *slots, float *target, size_t count) {
  slot a = slots[instruction->operands[0]];
  slot b = slots[instruction->operands[1]];
  slot c = slots[instruction->operands[2]];
  switch (instruction->operation) {
    SWEEP(DIVIDE, x / y);
    SWEEP(DIVIDE_NO_NAN, zero_where(y == 0, x / y));
    SWEEP(FLOOR_DIVIDE, floe_floor(x / y));
    SWEEP(RECIPROCAL, 1 / x);
    SWEEP(SQRT, floe_sqrt(x));
    SWEEP(RSQRT, 1 / floe_sqrt(x));
    SWEEP(POWER, power(x, y));
    SWEEP(EXP, floe_exp(x));
    SWEEP(EXPM1, floe_expm1(x));
    SWEEP(LOG, floe_log(x));
    SWEEP(LOG1P, floe_log1p(x));
    SWEEP(SIN, floe_sin(x));
    SWEEP(COS, floe_cos(x));
    SWEEP(ASIN, arcsine(x));
    SWEEP(ACOS, arccosine(x));
    SWEEP(ATAN, floe_atan2(x, floe_splat(1)));
    SWEEP(ATAN2, floe_atan2(x, y));
    SWEEP(TAN, floe_sin(x) / floe_cos(x));
    SWEEP(SINH, hyperbolic_sine(x));
    SWEEP(COSH, hyperbolic_cosine(x));
    SWEEP(TANH, floe_tanh(x));
    SWEEP(ASINH, area_sine(x));
    SWEEP(ACOSH, area_cosine(x));
    SWEEP(ATANH, area_tangent(x));
    SWEEP(ERF, floe_erf(x));
    SWEEP(ERFC, floe_erfc(x));
    SWEEP(SIGMOID, floe_sigmoid(x));
    SWEEP(SOFTPLUS, floe_softplus(x));
    SWEEP(SOFTSIGN, x / (floe_abs(x) + 1));
    SWEEP(ELU, elu(x, 1, 1));
    SWEEP(SELU, elu(x, (float)FLOE_SELU_SCALE, (float)FLOE_SELU_DEPTH));
  default:
    break;
  }
}

// Whole vectors are read and written, even where `count` ends within one.
FLOE_INLINE void run_step(const floe_element_program_step *step, const slot *slots, size_t count) {
  slot a = slots[step->instruction.operands[0]];
  slot b = slots[step->instruction.operands[1]];
  slot c = slots[step->instruction.operands[2]];
  float *target = slots[step->target].data;
  switch (step->instruction.operation) {
    SWEEP(COPY, x);
    SWEEP(ADD, x + y);
    SWEEP(SUBTRACT, x - y);
    SWEEP(MULTIPLY, x * y);
    SWEEP(MULTIPLY_NO_NAN, zero_where(y == 0, x * y));
    SWEEP(MULTIPLY_ADD, floe_multiply_add(x, y, z));
    SWEEP(SQUARED_DIFFERENCE, (x - y) * (x - y));
    SWEEP(MAXIMUM, floe_maximum(x, y));
    SWEEP(MINIMUM, floe_minimum(x, y));
    SWEEP(CLIP, floe_larger(y, floe_smaller(z, x)));
    SWEEP(NEGATE, -x);
    SWEEP(ABS, floe_abs(x));
    SWEEP(SIGN, floe_select(floe_abs(x) > 0, floe_with_sign(floe_splat(1), x), x));
    SWEEP(SQUARE, x * x);
    SWEEP(FLOOR, floe_floor(x));
    SWEEP(CEIL, -floe_floor(-x));
    SWEEP(ROUND, floe_rint(x));
    SWEEP(EQUAL, truth(x == y));
    SWEEP(NOT_EQUAL, truth(x != y));
    SWEEP(LESS, truth(x < y));
    SWEEP(LESS_EQUAL, truth(x <= y));
    SWEEP(GREATER, truth(x > y));
    SWEEP(GREATER_EQUAL, truth(x >= y));
    SWEEP(IS_NAN, truth(~(x <= INFINITY)));
    SWEEP(IS_INFINITE, truth(floe_abs(x) == INFINITY));
    SWEEP(IS_FINITE, truth(floe_abs(x) < INFINITY));
    SWEEP(NOT, truth(x == 0));
    SWEEP(SELECT, floe_select(x != 0, y, z));
    SWEEP(RELU, floe_larger(floe_splat(0), x));
    SWEEP(RELU6, floe_clamp(x, 0, 6));
    SWEEP(LEAKY_RELU, floe_select(x > 0, x, x * y));
    SWEEP(RELU_GRADIENT, x * truth(y > 0));
  case FLOE_DO_LOAD:
  case FLOE_DO_STORE:
    convert(step, target, a, count);
    break;
  default:
    run_slow_step(&step->instruction, slots, target, count);
  }
}

// Whether an input can do without a reader.
FLOE_INLINE bool is_dense(const floe_tensor *input, const floe_tensor *output) {
  return input->dtype == FLOE_FLOAT32 && input->count == output->count;
}

// A block that ends within a vector is "ragged": its floats go through buffers, which have room.
FLOE_INLINE void place_inputs(const job *work, slot *slots, float *buffers, int64_t begin,
                              int64_t count) {
  int64_t rest = count % FLOE_LANES;
  for (int i = 0; i < work->program->input_count; i++) {
    const floe_tensor *input = work->inputs[i];
    float *buffer = buffers + (size_t)i * work->pitch;
    if (input->count == 1) {
      slots[i] = (slot){input->dtype == FLOE_FLOAT32 ? buffer : input->data, 0};
      if (input->dtype == FLOE_FLOAT32) {
        floe_store(buffer, floe_splat(*(const float *)input->data));
      }
      continue;
    }
    float *data = is_dense(input, work->outputs[0])
                      ? (float *)input->data + begin
                      : (float *)floe_broadcast_read(&work->readers[i], begin, count, buffer);
    if (rest && input->dtype == FLOE_FLOAT32) {
      if (count > rest && data != buffer) {
        memcpy(buffer, data, (size_t)(count - rest) * sizeof(float));
      }
      floe_store(buffer + count - rest, floe_load_part(data + count - rest, rest));
      data = buffer;
    }
    slots[i] = (slot){data, SIZE_MAX};
  }
}

FLOE_INLINE void run_block(const job *work, slot *slots, float *buffers, int64_t begin,
                           int64_t count) {
  const floe_element_program *program = work->program;
  int64_t rest = count % FLOE_LANES;
  place_inputs(work, slots, buffers, begin, count);
  slot *results = slots + program->input_count;
  for (int i = 0; i < program->output_count; i++) {
    const floe_tensor *output = work->outputs[i];
    if (output->dtype != FLOE_FLOAT32) {
      size_t offset = (size_t)begin * floe_dtype_size(output->dtype);
      results[i].data = (void *)((char *)output->data + offset);
    } else if (!rest) {
      results[i].data = (float *)output->data + begin;
    } else {
      results[i].data = buffers + (size_t)(program->input_count + i) * work->pitch;
    }
  }
  float *immediate = slots[FLOE_IMMEDIATE].data;
  const floe_element_program_step *end = program->steps + program->step_count;
  for (const floe_element_program_step *step = program->steps; step < end; step++) {
    floe_store(immediate, floe_splat(step->instruction.immediate));
    run_step(step, slots, (size_t)count);
  }
  for (int i = 0; rest && i < program->output_count; i++) {
    if (work->outputs[i]->dtype == FLOE_FLOAT32) {
      float *target = (float *)work->outputs[i]->data + begin;
      if (count > rest) {
        memcpy(target, results[i].data, (size_t)(count - rest) * sizeof(float));
      }
      floe_store_part(target + count - rest, floe_load(results[i].data + count - rest), rest);
    }
  }
}

static void run_blocks(void *argument, int64_t begin, int64_t end, int worker) {
  const job *work = argument;
  const floe_element_program *program = work->program;
  float *buffers = work->memory + (size_t)worker * work->worker_pitch;
  slot *slots = (slot *)(buffers + (size_t)program->register_count * work->pitch) + 1;
  floe_floats immediate;
  slots[FLOE_IMMEDIATE] = (slot){(float *)&immediate, 0};
  for (int i = program->input_count; i < program->register_count; i++) {
    slots[i] = (slot){buffers + (size_t)i * work->pitch, SIZE_MAX};
  }
  int64_t total = work->outputs[0]->count;
  for (int64_t block = begin; block < end; block++) {
    run_block(work, slots, buffers, block * BLOCK, FLOE_MIN(BLOCK, total - block * BLOCK));
  }
}

floe_status FLOE_TUNED(floe_element_program_run)(const floe_element_program *program,
                                                 const floe_machine *machine,
                                                 floe_tensor *const *inputs,
                                                 floe_tensor *const *outputs) {
  const size_t line = 64 / sizeof(float);
  int64_t count = outputs[0]->count;
  int64_t blocks = floe_divide_up(count, BLOCK);
  size_t workers = blocks > program->grain ? (size_t)floe_threads_count(machine->threads) : 1;
  // A spare line keeps buffers from sharing cache sets. One more per register holds the slots.
  size_t pitch = ((size_t)FLOE_MIN(count, BLOCK) / line + 1) * line;
  size_t worker_pitch = (size_t)program->register_count * (pitch + line);
  size_t reader_floats = (size_t)program->input_count * sizeof(floe_broadcast) / sizeof(float);
  job work = {program, inputs, outputs, .pitch = pitch, .worker_pitch = worker_pitch};
  FLOE_TRY(FLOE_RESERVE(machine->scratch, work.memory, workers * worker_pitch + reader_floats));
  work.readers = (floe_broadcast *)(work.memory + workers * worker_pitch);
  for (int i = 0; i < program->input_count; i++) {
    if (inputs[i]->count != 1 && !is_dense(inputs[i], outputs[0])) {
      FLOE_TRY(floe_broadcast_open(&work.readers[i], inputs[i], outputs[0], machine->scratch));
    }
  }
  if (workers > 1) {
    floe_parallel(machine->threads, blocks, program->grain, run_blocks, &work);
  } else {
    run_blocks(&work, 0, blocks, 0);
  }
  return FLOE_OK;
}
