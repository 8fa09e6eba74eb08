// Functions of doubles against the C library's in extended precision, on every instruction set.

#include "kernels/math/double_math.h"

#include <float.h>
#include <math.h>

#include "support/check.h"

#define COUNT 20003 // Ends within a vector.

static long double sigmoid(long double x) {
  return 1 / (1 + expl(-x));
}

static long double softplus(long double x) {
  return fmaxl(x, 0) + log1pl(expl(-fabsl(x)));
}

static void fill(double *values) {
  static const double edges[] = {0,   1,     0.5, 2,   M_SQRT1_2, M_SQRT2, 349.9,   350,      699.9,
                                 700, 709.7, 710, 800, 1e-300,    DBL_MIN, DBL_MAX, INFINITY, NAN};
  uint64_t seed = 1;
  for (size_t i = 0; i < COUNT; i++) {
    double fraction = (double)random_below(&seed, 1 << 30) / (1 << 30) / 3;
    double size = ldexp(1 + 3 * fraction, (int)random_below(&seed, 24) - 14);
    size = i % 7 == 0 ? 1 + (size - 1) * 1e-9 : size;
    size = i / 2 < FLOE_COUNT(edges) ? edges[i / 2] : size;
    values[i] = i % 2 ? -size : size;
  }
}

static bool agrees(double got, double wanted) {
  if (isnan(wanted)) {
    return isnan(got);
  }
  if (isinf(wanted) || wanted == 0) {
    return got == wanted && !signbit(got) == !signbit(wanted);
  }
  return fabs(got - wanted) <= 3 * DBL_EPSILON * fabs(wanted) + DBL_MIN;
}

static void functions_are_within_a_few_units_in_the_last_place(void **state) {
  static long double (*const functions[FLOE_OPERATION_COUNT])(long double) = {
      [FLOE_DO_SQRT] = sqrtl,      [FLOE_DO_EXP] = expl,          [FLOE_DO_EXPM1] = expm1l,
      [FLOE_DO_LOG] = logl,        [FLOE_DO_LOG1P] = log1pl,      [FLOE_DO_TANH] = tanhl,
      [FLOE_DO_SIGMOID] = sigmoid, [FLOE_DO_SOFTPLUS] = softplus,
  };
  static double in[COUNT];
  static double out[COUNT];
  fill(in);
  for (int level = 0; level < floe_isa_level_count(); level++) {
    floe_double_mapper *map = FLOE_PICK_TUNED(floe_isa_level(level), floe_map_doubles);
    for (floe_operation operation = 0; operation < FLOE_OPERATION_COUNT; operation++) {
      if (!functions[operation]) {
        continue;
      }
      map(operation, out, in, COUNT);
      for (size_t i = 0; i < COUNT; i++) {
        double wanted = (double)functions[operation](in[i]);
        if (!agrees(out[i], wanted)) {
          fail_msg("operation %d of %.17g is %.17g, not %.17g", operation, in[i], out[i], wanted);
        }
      }
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(functions_are_within_a_few_units_in_the_last_place),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
