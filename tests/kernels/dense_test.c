// Products and convolutions against plain loops, on every instruction set and with several threads.
// Operands are small integers, so results are exact unless a test says otherwise.

#include <math.h>

#include "kernels/conv/conv.h"
#include "kernels/conv/winograd.h"
#include "support/check.h"
#include "tensor/convert.h"

typedef struct {
  floe_machine machine;
  floe_arena arena;
  uint64_t seed;
} bench;

static int64_t pick(bench *self, int64_t low, int64_t high) {
  return low + (int64_t)random_below(&self->seed, high - low + 1);
}

static float *integers(bench *self, int64_t count) {
  float *values;
  assert_ok(FLOE_NEW(&self->arena, values, count));
  for (int64_t i = 0; i < count; i++) {
    values[i] = (float)pick(self, -3, 3);
  }
  return values;
}

static void *copy_of(bench *self, const float *values, int64_t count, int misalignment) {
  char *copy;
  assert_ok(FLOE_RESERVE(&self->arena, copy, count * sizeof(float) + misalignment));
  return memcpy(copy + misalignment, values, count * sizeof(float));
}

static floe_tensor *tensor_of(bench *self, const float *values, int64_t count) {
  floe_tensor *tensor;
  assert_ok(floe_tensor_borrow(FLOE_FLOAT32, FLOE_SHAPE(count), values, NULL, &tensor));
  assert_ok(floe_arena_own(&self->arena, tensor, floe_tensor_disown));
  return tensor;
}

static const floe_packed *keep(bench *self, floe_packed *packed) {
  assert_ok(floe_arena_own(&self->arena, packed, floe_packed_free));
  return packed;
}

static floe_epilogue any_epilogue(bench *self, int64_t channels, float *output, int64_t count) {
  const float *residuals[] = {NULL, output, integers(self, count)};
  floe_epilogue epilogue = {.low = -5, .high = 6, .slope = 0.25F};
  epilogue.scale = pick(self, 0, 1) ? integers(self, channels) : NULL;
  epilogue.bias = pick(self, 0, 1) ? integers(self, channels) : NULL;
  epilogue.residual = residuals[pick(self, 0, 2)];
  epilogue.activation = pick(self, 0, 1) ? pick(self, 0, FLOE_ACTIVATION_LEAKY_RELU) : 0;
  return epilogue;
}

static double activate(const floe_epilogue *epilogue, double x) {
  switch (epilogue->activation) {
  case FLOE_ACTIVATION_NONE:
    return x;
  case FLOE_ACTIVATION_RELU:
    return fmax(x, 0);
  case FLOE_ACTIVATION_CLAMP:
    return fmin(fmax(x, epilogue->low), epilogue->high);
  case FLOE_ACTIVATION_LEAKY_RELU:
    return x > 0 ? x : x * epilogue->slope;
  case FLOE_ACTIVATION_SWISH:
    return x / (1 + exp(-x));
  case FLOE_ACTIVATION_HARD_SWISH:
    return x * fmin(fmax(x + 3, 0), 6) / 6;
  case FLOE_ACTIVATION_GELU:
    return x * (1 + erf(x * M_SQRT1_2)) / 2;
  case FLOE_ACTIVATION_GELU_TANH:
    return x * (1 + tanh(sqrt(M_2_PI) * (x + 0.044715 * x * x * x))) / 2;
  case FLOE_ACTIVATION_TANH:
    return tanh(x);
  default:
    return 1 / (1 + exp(-x));
  }
}

static float finish(const floe_epilogue *epilogue, double sum, int64_t channel, int64_t offset) {
  sum *= epilogue->scale ? epilogue->scale[channel] : 1;
  sum += epilogue->bias ? epilogue->bias[channel] : 0;
  return (float)activate(
      epilogue, sum + (epilogue->residual ? ((const float *)epilogue->residual)[offset] : 0));
}

static void assert_near(const float *got, const float *expected, int64_t count, double tolerance) {
  for (int64_t i = 0; i < count; i++) {
    if (!(fabsf(got[i] - expected[i]) <= tolerance)) {
      fail_msg("element %" PRId64 " is %.9g, not %.9g", i, got[i], expected[i]);
    }
  }
}

static void multiply_plainly(const floe_gemm *gemm, const floe_gemm_offsets *at, float *c) {
  const float *a = (const float *)gemm->a + at->a;
  const float *b = (const float *)gemm->b + at->b;
  for (int64_t i = 0; i < gemm->rows; i++) {
    for (int64_t j = 0; j < gemm->columns; j++) {
      double sum = 0;
      for (int64_t k = 0; k < gemm->depth; k++) {
        sum += a[gemm->transpose_a ? k * gemm->a_stride + i : i * gemm->a_stride + k] *
               b[gemm->transpose_b ? j * gemm->b_stride + k : k * gemm->b_stride + j];
      }
      int64_t offset = at->c + i * gemm->c_stride + j;
      c[offset] = finish(&gemm->epilogue, sum, j, offset);
    }
  }
}

// The gaps between rows of the result are compared too, since they must stay as they were.
static void check_product(bench *self, int64_t rows, int64_t depth, int64_t columns) {
  bool packs = pick(self, 0, 2) == 0;
  int64_t count = pick(self, 0, 3) ? 1 : pick(self, 0, 3);
  int64_t gap = pick(self, 0, 1) * 3;
  floe_gemm gemm = {rows, columns, depth, .transpose_a = pick(self, 0, 3) == 0};
  gemm.transpose_b = pick(self, 0, 1);
  gemm.a_stride = (gemm.transpose_a ? rows : depth) + gap;
  gemm.b_stride = (gemm.transpose_b ? depth : columns) + (packs ? 0 : gap);
  gemm.c_stride = columns + gap;
  floe_gemm_offsets size = {gemm.a_stride * (gemm.transpose_a ? depth : rows),
                            gemm.b_stride * (gemm.transpose_b ? columns : depth),
                            gemm.c_stride * rows};
  int64_t b_count = size.b * (packs ? 1 : count);
  gemm.a = integers(self, count * size.a);
  gemm.b = integers(self, b_count);
  gemm.c = integers(self, count * size.c);
  gemm.epilogue = any_epilogue(self, columns, gemm.c, count * size.c);
  float *expected = copy_of(self, gemm.c, count * size.c, 0);
  floe_gemm_offsets offsets[3];
  for (int64_t i = 0; i < count; i++) {
    offsets[i] = (floe_gemm_offsets){(count - 1 - i) * size.a, packs ? 0 : i * size.b, i * size.c};
    multiply_plainly(&gemm, &offsets[i], expected);
  }
  if (packs) {
    floe_packed *packed;
    assert_ok(floe_gemm_pack(&self->machine, &gemm, tensor_of(self, gemm.b, b_count), &packed));
    gemm.packed = keep(self, packed);
  }
  gemm.b = packs ? NULL : copy_of(self, gemm.b, b_count, (int)pick(self, 0, 3));
  assert_ok(floe_gemm_run_batch(&self->machine, FLOE_FLOAT32, &gemm, offsets, count));
  assert_near(gemm.c, expected, count * size.c, 0);
}

static floe_tensor *converted(bench *self, const float *values, int64_t count, floe_dtype dtype) {
  floe_tensor *tensor;
  assert_ok(floe_tensor_new(dtype, FLOE_SHAPE(count), &tensor));
  assert_ok(floe_arena_own(&self->arena, tensor, floe_tensor_disown));
  floe_convert(dtype, tensor->data, FLOE_FLOAT32, values, count);
  return tensor;
}

// Sizes reach from those of the plain loops to several stretches and panels.
static void product_of_another_type(bench *self) {
  static const floe_dtype types[] = {FLOE_FLOAT64, FLOE_INT32, FLOE_INT64, FLOE_COMPLEX64};
  floe_dtype dtype = types[pick(self, 0, FLOE_COUNT(types) - 1)];
  floe_gemm gemm = {.transpose_a = pick(self, 0, 1)};
  gemm.transpose_b = pick(self, 0, 1);
  gemm.rows = pick(self, 10, 30);
  gemm.columns = gemm.c_stride = pick(self, 10, 100);
  gemm.depth = pick(self, 0, 5) ? pick(self, 0, 40) : 600;
  gemm.a_stride = gemm.transpose_a ? gemm.rows : gemm.depth;
  gemm.b_stride = gemm.transpose_b ? gemm.depth : gemm.columns;
  gemm.a = integers(self, gemm.rows * gemm.depth);
  gemm.b = integers(self, gemm.depth * gemm.columns);
  int64_t count = gemm.rows * gemm.columns;
  float *expected = integers(self, count);
  floe_tensor *got = converted(self, expected, count, dtype);
  floe_gemm_offsets origin = {0};
  multiply_plainly(&gemm, &origin, expected);
  gemm.a = converted(self, gemm.a, gemm.rows * gemm.depth, dtype)->data;
  gemm.b = converted(self, gemm.b, gemm.depth * gemm.columns, dtype)->data;
  gemm.c = got->data;
  assert_ok(floe_gemm_run_batch(&self->machine, dtype, &gemm, &origin, 1));
  assert_true(floe_tensor_equal(got, converted(self, expected, count, dtype)));
}

static double convolve_plainly(const floe_conv *conv, int64_t pixel, int64_t channel) {
  const floe_conv_axis *height = &conv->height;
  const floe_conv_axis *width = &conv->width;
  const float *filter = conv->filter;
  int64_t inputs = conv->input_channels / conv->groups;
  int64_t group = channel / (conv->output_channels / conv->groups);
  int64_t image = pixel / width->output / height->output;
  int64_t top = pixel / width->output % height->output * height->stride - height->padding;
  int64_t left = pixel % width->output * width->stride - width->padding;
  double sum = 0;
  for (int64_t tap = 0; tap < height->filter * width->filter; tap++) {
    int64_t y = top + tap / width->filter * height->dilation;
    int64_t x = left + tap % width->filter * width->dilation;
    int64_t start = ((image * height->input + y) * width->input + x) * conv->input_channels;
    for (int64_t k = 0; k < inputs && y >= 0 && y < height->input && x >= 0 && x < width->input;
         k++) {
      sum += ((const float *)conv->input)[start + group * inputs + k] *
             filter[(tap * inputs + k) * conv->output_channels + channel];
    }
  }
  return sum;
}

static floe_conv_axis any_axis(bench *self, int64_t input, int64_t filter, bool is_plain) {
  floe_conv_axis axis = {input, .filter = filter, .stride = is_plain ? 1 : pick(self, 1, 3)};
  axis.dilation = is_plain || pick(self, 0, 2) ? 1 : pick(self, 2, 4);
  axis.padding = pick(self, 0, 1) ? filter / 2 : pick(self, 0, 5);
  int64_t after = pick(self, 0, 1) ? filter / 2 : pick(self, 0, 5);
  int64_t room = input + axis.padding + after - (filter - 1) * axis.dilation;
  axis.output = floe_divide_up(FLOE_MAX(room, 0), axis.stride);
  return axis;
}

// `method` is the side of Winograd's output tile, or 0 to leave the choice to the kernel.
static void check_conv(bench *self, floe_conv conv, int method) {
  int64_t channels = conv.output_channels;
  int64_t count = conv.batch * conv.height.output * conv.width.output * channels;
  int64_t depth = conv.height.filter * conv.width.filter * conv.input_channels / conv.groups;
  conv.input =
      integers(self, conv.batch * conv.height.input * conv.width.input * conv.input_channels);
  float *weights = integers(self, depth * channels);
  for (int64_t i = 0; method && i < depth * channels; i++) {
    weights[i] += 0.5F + 0x1p-9F; // Integers are never transformed.
  }
  conv.filter = weights;
  conv.output = integers(self, count);
  conv.epilogue = any_epilogue(self, channels, conv.output, count);
  float *expected = integers(self, count);
  for (int64_t i = 0; i < count; i++) {
    double sum = convolve_plainly(&conv, i / channels, i % channels);
    expected[i] = finish(&conv.epilogue, sum, i % channels, i);
  }
  floe_tensor *filter = tensor_of(self, conv.filter, depth * channels);
  floe_packed *packed;
  floe_panels layout = {floe_gemm_kernels_for(self->machine.isa, FLOE_FLOAT32), depth, 1, channels};
  if (method) {
    assert_ok(floe_pack(&self->machine, &layout, filter, false, &packed));
    conv.packed = keep(self, packed);
    assert_ok(floe_winograd_prepare(&self->machine, packed, method));
    assert_non_null(packed->winograd);
  } else if (pick(self, 0, 1)) {
    assert_ok(floe_conv_pack(&self->machine, &conv, filter, &packed));
    conv.packed = keep(self, packed);
  }
  conv.filter =
      conv.packed ? NULL : copy_of(self, conv.filter, depth * channels, (int)pick(self, 0, 3));
  assert_ok(floe_conv_run(&self->machine, &conv));
  // Only the larger tile has weights that are no binary fractions. Scaled sums reach about
  // 50 * sqrt(depth), and are held to 1e-5 of that.
  bool rounds = method == 4;
  assert_near(conv.output, expected, count, rounds ? 1e-5 * 50 * sqrt((double)depth) : 0);
}

static floe_format any_format(bench *self) {
  return (floe_format){pick(self, 0, 2), 0.5F, (int32_t)pick(self, 6, 249)};
}

// By the definitions, and not by floe's vector code.
static void *encode(bench *self, const float *values, int64_t count, floe_format format) {
  void *stored = copy_of(self, values, count, 0);
  for (int64_t i = 0; i < count; i++) {
    if (format.precision == FLOE_PRECISION_BFLOAT16) {
      ((uint16_t *)stored)[i] = floe_float_to_bfloat16(values[i] + 0.0F);
    } else if (format.precision == FLOE_PRECISION_INT8) {
      double level = rint(values[i] / (double)format.scale + format.zero_point);
      ((uint8_t *)stored)[i] = (uint8_t)fmin(fmax(level, 0), 255);
    }
  }
  return stored;
}

static float decode(const void *stored, int64_t index, floe_format format) {
  if (format.precision == FLOE_PRECISION_BFLOAT16) {
    return floe_bfloat16_to_float(((const uint16_t *)stored)[index]);
  }
  if (format.precision == FLOE_PRECISION_INT8) {
    return (float)(((const uint8_t *)stored)[index] - format.zero_point) * format.scale;
  }
  return ((const float *)stored)[index];
}

static void pack_and_convolve(bench *self, floe_conv *conv) {
  int64_t count = conv->height.filter * conv->width.filter * conv->input_channels / conv->groups *
                  conv->output_channels;
  floe_packed *packed;
  assert_ok(floe_conv_pack(&self->machine, conv, tensor_of(self, conv->filter, count), &packed));
  conv->packed = keep(self, packed);
  assert_ok(floe_conv_run(&self->machine, conv));
}

// Half the time, leaves out the instructions for dot products, so that their stand-ins run.
static void vary_features(bench *self) {
  if (pick(self, 0, 1)) {
    self->machine.isa &= FLOE_ISA_AVX2 | FLOE_ISA_AVX512;
  }
}

// Small integers are exact in every format, so only the last rounding, of the output, is not.
static void check_narrow_conv(bench *self, floe_conv conv) {
  vary_features(self);
  int64_t channels = conv.output_channels;
  int64_t inputs = conv.batch * conv.height.input * conv.width.input * conv.input_channels;
  int64_t count = conv.batch * conv.height.output * conv.width.output * channels;
  conv.input = integers(self, inputs);
  conv.filter =
      integers(self, conv.height.filter * conv.width.filter * conv.input_channels * channels);
  conv.output = integers(self, count);
  conv.epilogue = any_epilogue(self, channels, integers(self, count), count);
  float *expected = integers(self, count);
  for (int64_t i = 0; i < count; i++) {
    expected[i] = finish(&conv.epilogue, convolve_plainly(&conv, i / channels, i % channels),
                         i % channels, i);
  }
  conv.operands = any_format(self);
  conv.input_format = any_format(self);
  conv.input = encode(self, conv.input, inputs, conv.input_format);
  floe_format output = conv.epilogue.output_format = any_format(self);
  if (conv.epilogue.residual) {
    conv.epilogue.residual_format = any_format(self);
    conv.epilogue.residual =
        encode(self, conv.epilogue.residual, count, conv.epilogue.residual_format);
  }
  pack_and_convolve(self, &conv);
  const void *rounded = encode(self, expected, count, output);
  for (int64_t i = 0; i < count; i++) {
    assert_near(&(float){decode(conv.output, i, output)}, &(float){decode(rounded, i, output)}, 1,
                0);
  }
}

static void repeat(void (*check)(bench *), int rounds) {
  floe_threads *threads;
  assert_ok(floe_threads_create(3, &threads));
  bench self = {.seed = 7};
  for (int level = 0; level < floe_isa_level_count(); level++) {
    floe_isa isa = floe_isa_level(level);
    for (int round = 0; round < rounds; round++) {
      self.machine = (floe_machine){isa, round % 2 ? threads : NULL, &self.arena};
      check(&self);
      floe_arena_free(&self.arena);
    }
  }
  floe_threads_destroy(threads);
}

static void small_product(bench *self) {
  int64_t rows = pick(self, 0, 20);
  int64_t depth = pick(self, 0, 40);
  check_product(self, rows, depth, pick(self, 0, 140));
}

static void large_product(bench *self) {
  static const int64_t sizes[][3] = {{401, 37, 70}, {15, 1100, 131}, {1, 700, 333}, {3, 301, 515},
                                     {300, 77, 1},  {1, 9000, 17},   {50, 64, 384}};
  const int64_t *size = sizes[pick(self, 0, FLOE_COUNT(sizes) - 1)];
  check_product(self, size[0], size[1], size[2]);
}

static floe_conv any_conv(bench *self, int64_t groups, int64_t inputs, int64_t outputs) {
  floe_conv conv = {pick(self, 1, 2), .input_channels = groups * inputs,
                    .output_channels = groups * outputs, .groups = groups};
  bool is_plain = pick(self, 0, 2) == 0;
  conv.height = any_axis(self, pick(self, 0, 9), pick(self, 1, 4), is_plain);
  conv.width = any_axis(self, pick(self, 1, 24), pick(self, 1, 8), is_plain);
  return conv;
}

static void direct_conv(bench *self) {
  int64_t groups = pick(self, 0, 3) ? 1 : pick(self, 2, 3);
  int64_t inputs = pick(self, 0, 20);
  check_conv(self, any_conv(self, groups, inputs, pick(self, 0, 70 / groups)), 0);
}

static void deep_conv(bench *self) {
  check_conv(self, any_conv(self, 1, pick(self, 0, 1) ? 150 : 800, 5), 0);
}

// Sound is often an image of one column or one row, under a long filter.
static floe_conv long_conv(bench *self, int64_t groups, int64_t inputs, int64_t outputs) {
  floe_conv conv = any_conv(self, groups, inputs, outputs);
  floe_conv_axis axis = any_axis(self, pick(self, 1, 70), pick(self, 1, 40), pick(self, 0, 1));
  bool is_column = pick(self, 0, 1);
  conv.height = is_column ? axis : FLOE_UNIT_AXIS;
  conv.width = is_column ? FLOE_UNIT_AXIS : axis;
  return conv;
}

static void conv_of_sound(bench *self) {
  bool is_depthwise = pick(self, 0, 3) == 0;
  check_conv(self,
             is_depthwise ? long_conv(self, pick(self, 2, 20), 1, 1)
                          : long_conv(self, 1, pick(self, 1, 40), pick(self, 1, 20)),
             0);
  check_narrow_conv(self, long_conv(self, 1, pick(self, 1, 70), pick(self, 1, 20)));
}

static void thin_conv(bench *self) {
  check_conv(self, any_conv(self, 1, pick(self, 5, 90), pick(self, 1, 8)), 0);
  int64_t depth = pick(self, 0, 3) ? pick(self, 30, 200) : 1300;
  check_product(self, pick(self, 1, 30), depth, pick(self, 1, 8));
}

static void pointwise_conv(bench *self) {
  floe_conv_axis axis = {9, 9, 1, 1, 1, 0};
  check_conv(self, (floe_conv){2, axis, axis, 19, 67, 1}, 0);
}

static void depthwise_conv(bench *self) {
  int64_t channels = pick(self, 2, 50);
  check_conv(self, any_conv(self, channels, 1, pick(self, 0, 3) ? 1 : 3), 0);
}

static void winograd_conv(bench *self) {
  floe_conv conv = any_conv(self, 1, pick(self, 1, 35), pick(self, 1, 70));
  conv.height = any_axis(self, pick(self, 1, 14), 3, true);
  conv.width = any_axis(self, pick(self, 1, 18), 3, true);
  check_conv(self, conv, pick(self, 0, 1) ? 2 : 4);
}

static floe_conv pointwise(int64_t pixels, int64_t inputs, int64_t outputs) {
  return (floe_conv){pixels, FLOE_UNIT_AXIS, FLOE_UNIT_AXIS, inputs, outputs, 1};
}

static void narrow_product(bench *self) {
  int64_t rows = pick(self, 0, 9) ? pick(self, 1, 20) : 210;
  int64_t depth = pick(self, 0, 19) ? pick(self, 1, 40) : 2500;
  check_narrow_conv(self, pointwise(depth > 40 ? 7 : rows, depth, pick(self, 1, 140)));
}

static void narrow_conv(bench *self) {
  int64_t groups = pick(self, 0, 7) ? 1 : 2;
  int64_t inputs = pick(self, 0, 3) ? pick(self, 1, 9) : pick(self, 60, 70);
  floe_conv conv = any_conv(self, groups, inputs, pick(self, 1, inputs > 9 ? 5 : 70));
  conv.height = any_axis(self, pick(self, 1, 6), pick(self, 1, 3), false);
  check_narrow_conv(self, conv);
}

static void narrow_depthwise_conv(bench *self) {
  check_narrow_conv(self, any_conv(self, pick(self, 2, 40), 1, 1));
}

static void each_narrow_activation(bench *self) {
  enum {
    COUNT = 200
  };
  float *input = integers(self, COUNT);
  for (int activation = 0; activation <= FLOE_ACTIVATION_SIGMOID; activation++) {
    floe_conv conv = pointwise(COUNT, 1, 1);
    conv.operands.precision = pick(self, FLOE_PRECISION_BFLOAT16, FLOE_PRECISION_INT8);
    conv.input = input;
    conv.filter = &(float){1};
    conv.epilogue = (floe_epilogue){.activation = activation, .low = -1, .high = 6, .slope = 0.1F};
    float *output = conv.output = integers(self, COUNT);
    for (int i = 0; i < COUNT; i++) {
      input[i] = (float)(i - 100) / (i % 10 ? 8 : 0x1p-20F);
    }
    pack_and_convolve(self, &conv);
    for (int i = 0; i < COUNT; i++) {
      float expected = (float)activate(&conv.epilogue, input[i]);
      assert_near(&output[i], &expected, 1, 5e-5 + 2e-4 * fabsf(expected));
    }
  }
}

// The largest bytes on both sides, which overflow a kernel that adds their products in 16 bits.
static void extreme_bytes(bench *self) {
  vary_features(self);
  floe_conv conv = pointwise(pick(self, 1, 9), pick(self, 1, 70), pick(self, 1, 40));
  int64_t channels = conv.output_channels;
  bool are_integers = pick(self, 0, 1);
  float *input = integers(self, conv.batch * conv.input_channels);
  float *filter = integers(self, conv.input_channels * channels);
  for (int64_t i = 0; i < conv.batch * conv.input_channels; i++) {
    input[i] = (float)pick(self, 254, 255);
  }
  for (int64_t i = 0; i < conv.input_channels * channels; i++) {
    filter[i] =
        (float)pick(self, 120, 127) * (i % channels % 2 ? -1 : 1) * (are_integers ? 1 : 0.01F);
  }
  conv.input = input;
  conv.filter = filter;
  conv.operands = (floe_format){FLOE_PRECISION_INT8, 1, 0};
  float *output = conv.output = integers(self, conv.batch * channels);
  pack_and_convolve(self, &conv);
  for (int64_t i = 0; i < conv.batch * channels; i++) {
    float expected = (float)convolve_plainly(&conv, i / channels, i % channels);
    assert_near(&output[i], &expected, 1, are_integers ? 0 : fabsf(expected) / 119);
  }
}

// Each image of the batch has another size, sign or flaw. What it loses must follow from its own
// values: for 8 bits, half a step of its range and of the weights', and else 2^-8 of each term.
static void hostile_narrow_images(bench *self) {
  static const float sizes[] = {1, 0, 1e-12F, 1e12F, NAN, -3, INFINITY, 1};
  vary_features(self);
  floe_conv conv = pointwise(FLOE_COUNT(sizes), pick(self, 1, 50), pick(self, 1, 70));
  if (pick(self, 0, 1)) {
    conv.width = (floe_conv_axis){3, 3, 3, 1, 1, 1};
  }
  conv.operands.precision = pick(self, FLOE_PRECISION_BFLOAT16, FLOE_PRECISION_INT8);
  int64_t depth = conv.width.filter * conv.input_channels;
  int64_t image = conv.width.input * conv.input_channels;
  int64_t channels = conv.output_channels;
  float *input = integers(self, conv.batch * image);
  float *filter = integers(self, depth * channels);
  for (int64_t i = 0; i < conv.batch * image; i++) {
    input[i] = sizes[i / image] * (0.25F + 0.75F * random_float(&self->seed));
  }
  for (int64_t i = 0; i < depth * channels; i++) {
    filter[i] = ldexpf(random_float(&self->seed), -(int)(i % channels % 20));
  }
  conv.input = input;
  conv.filter = filter;
  int64_t count = conv.batch * conv.width.output * channels;
  float *output = conv.output = integers(self, count);
  pack_and_convolve(self, &conv);
  for (int64_t i = 0; i < count; i++) {
    float size = sizes[i / channels / conv.width.output];
    if (!isfinite(size)) {
      assert_false(isfinite(output[i]));
      continue;
    }
    double largest_term = ldexp(fabsf(size), -(int)(i % channels % 20));
    float expected = (float)convolve_plainly(&conv, i / channels, i % channels);
    assert_near(&output[i], &expected, 1, (double)depth * largest_term * (1.5 / 510 + 1.01 / 128));
  }
}

static void each_activation(bench *self) {
  enum {
    COUNT = 83
  };
  float *b = integers(self, COUNT);
  float expected[COUNT];
  for (int activation = 0; activation <= FLOE_ACTIVATION_SIGMOID; activation++) {
    floe_gemm gemm = {1, COUNT, 1, &(float){1}, 1, .b = b, .b_stride = COUNT, .c_stride = COUNT};
    gemm.c = integers(self, COUNT);
    gemm.epilogue = (floe_epilogue){.activation = activation, .low = -1, .high = 6, .slope = 0.1F};
    for (int i = 0; i < COUNT; i++) {
      b[i] = (float)i * 0.2F - 8;
      expected[i] = (float)activate(&gemm.epilogue, b[i]);
    }
    b[COUNT - 1] = NAN;
    assert_ok(floe_gemm_run(&self->machine, &gemm));
    assert_near(gemm.c, expected, COUNT - 1, 2e-6);
    assert_true(isnan(((float *)gemm.c)[COUNT - 1]));
  }
}

static void products_are_exact_at_every_small_size(void **state) {
  repeat(small_product, 1000);
}

static void products_are_exact_across_blocks(void **state) {
  repeat(large_product, 70);
}

static void products_of_other_types_are_exact(void **state) {
  repeat(product_of_another_type, 150);
}

static void narrow_layers_are_exact_on_small_integers(void **state) {
  repeat(narrow_product, 400);
  repeat(narrow_conv, 200);
  repeat(narrow_depthwise_conv, 100);
}

static void bytes_neither_overflow_nor_are_rounded(void **state) {
  repeat(extreme_bytes, 40);
}

static void a_narrow_row_loses_only_what_its_own_values_cause(void **state) {
  repeat(hostile_narrow_images, 60);
}

static void convolutions_are_exact(void **state) {
  repeat(direct_conv, 150);
  repeat(deep_conv, 12);
  repeat(conv_of_sound, 40);
  repeat(thin_conv, 60);
  repeat(pointwise_conv, 8);
}

static void depthwise_convolutions_are_exact(void **state) {
  repeat(depthwise_conv, 400);
}

static void winograd_agrees_with_direct_convolution(void **state) {
  repeat(winograd_conv, 40);
}

static void activations_follow_their_formulas_and_keep_nan(void **state) {
  repeat(each_activation, 1);
  repeat(each_narrow_activation, 4);
}

static void packing_refuses_weights_of_another_size(void **state) {
  bench self = {0};
  floe_packed *packed;
  assert_error(floe_gemm_pack(&self.machine, &(floe_gemm){.columns = 3, .depth = 3},
                              tensor_of(&self, integers(&self, 8), 8), &packed),
               "as 9 floats");
  floe_arena_free(&self.arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(products_are_exact_at_every_small_size),
      cmocka_unit_test(products_are_exact_across_blocks),
      cmocka_unit_test(products_of_other_types_are_exact),
      cmocka_unit_test(narrow_layers_are_exact_on_small_integers),
      cmocka_unit_test(bytes_neither_overflow_nor_are_rounded),
      cmocka_unit_test(a_narrow_row_loses_only_what_its_own_values_cause),
      cmocka_unit_test(convolutions_are_exact),
      cmocka_unit_test(depthwise_convolutions_are_exact),
      cmocka_unit_test(winograd_agrees_with_direct_convolution),
      cmocka_unit_test(activations_follow_their_formulas_and_keep_nan),
      cmocka_unit_test(packing_refuses_weights_of_another_size),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
