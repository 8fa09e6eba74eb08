// Convolutions through patches, on images large enough for several chunks and threads. The values
// are small integers, so every sum is exact.

#include "kernels/conv/im2col.h"

#include "support/check.h"

enum {
  SIDE = 96,
  CHANNELS = 32,
  FILTERS = 6
};

static float *small_integers(floe_arena *arena, int64_t count, uint32_t seed) {
  float *values = floe_arena_reserve(arena, (size_t)count, sizeof *values);
  assert_non_null(values);
  for (int64_t i = 0; i < count; i++) {
    seed = seed * 1664525 + 1013904223;
    values[i] = (float)(seed >> 29) - 3;
  }
  return values;
}

static double dot(const float *a, const float *b, int64_t count) {
  double sum = 0;
  for (int64_t i = 0; i < count; i++) {
    sum += a[i] * b[i];
  }
  return sum;
}

// The convolution must equal that of conv.h, and <conv(x), y> must equal <x, transpose(y)>.
static void check_convolution(floe_threads *threads, floe_conv_axis axis, int64_t groups) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_ARENA(scratch);
  floe_machine machine = {floe_isa_best(), threads, &scratch};
  int64_t inputs = SIDE * SIDE * CHANNELS;
  int64_t outputs = axis.output * axis.output * FILTERS;
  float *filter = small_integers(&arena, axis.filter * axis.filter * CHANNELS * FILTERS, 1);
  float *x = small_integers(&arena, inputs, 2);
  float *y = small_integers(&arena, outputs, 3);
  float *forward = small_integers(&arena, outputs, 4);
  float *expected = small_integers(&arena, outputs, 5);
  float *backward = small_integers(&arena, inputs, 6);
  floe_im2col_conv conv = {
      FLOE_FLOAT32, {1, CHANNELS, {FLOE_UNIT_AXIS, axis, axis}}, FILTERS, groups, filter};
  floe_conv planar = {1, axis, axis, CHANNELS, FILTERS, groups, x, filter, NULL, expected};
  assert_null(floe_conv_run(&machine, &planar));
  assert_null(floe_im2col_run(&machine, &conv, x, forward));
  assert_null(floe_im2col_run_transposed(&machine, &conv, y, backward));
  for (int64_t i = 0; i < outputs; i++) {
    assert_true(forward[i] == expected[i]);
  }
  assert_true(dot(forward, y, outputs) == dot(x, backward, inputs));
}

static void convolutions_and_their_transposes_are_adjoint(void **state) {
  (void)state;
  floe_threads *threads;
  assert_null(floe_threads_create(3, &threads));
  for (int64_t groups = 1; groups <= 2; groups++) {
    check_convolution(threads, (floe_conv_axis){SIDE, SIDE / 2, 2, 2, 1, 0}, groups);
    check_convolution(threads, (floe_conv_axis){SIDE, SIDE / 2, 3, 2, 1, 1}, groups);
    check_convolution(threads, (floe_conv_axis){SIDE, SIDE, 2, 1, 3, 2}, groups);
  }
  floe_threads_destroy(threads);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(convolutions_and_their_transposes_are_adjoint)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
