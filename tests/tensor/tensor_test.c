#include "support/check.h"
#include "tensor/deferred.h"

static void broadcasts_partly_known_shapes(void **state) {
  floe_shape result;
  assert_ok(floe_shape_broadcast(FLOE_SHAPE(FLOE_UNKNOWN, 1, 3), FLOE_SHAPE(4, 1), &result));
  assert_string_equal(floe_shape_show(&result).text, "[?,4,3]");
  assert_error(floe_shape_broadcast(FLOE_SHAPE(2), FLOE_SHAPE(3), &result), "[3]");
}

static void refuses_a_size_that_overflows(void **state) {
  size_t size;
  assert_error(floe_tensor_measure(FLOE_FLOAT32, FLOE_SHAPE(INT64_C(1) << 62, 4), &size),
               "past the limit");
}

static void view_outlives_its_base(void **state) {
  FLOE_SCOPED_TENSOR(base);
  FLOE_SCOPED_TENSOR(view);
  assert_ok(floe_tensor_from(FLOE_INT32, FLOE_SHAPE(4), (int32_t[]){1, 2, 3, 4}, &base));
  assert_ok(floe_tensor_view(base, 2, FLOE_SHAPE(2), &view));
  floe_tensor_clear(&base);
  assert_int_equal(floe_tensor_integer(view, 1), 4);
}

static void repeats_the_last_value_when_loaded(void **state) {
  FLOE_SCOPED_TENSOR(start);
  FLOE_SCOPED_TENSOR(full);
  assert_ok(floe_tensor_from(FLOE_INT32, FLOE_SHAPE(2), (int32_t[]){5, 7}, &start));
  assert_ok(floe_tensor_repeat(start, FLOE_SHAPE(100000), &full));
  assert_false(floe_tensor_is_loaded(full));
  assert_ok(floe_tensor_load(full));
  assert_int_equal(floe_tensor_integer(full, 0), 5);
  assert_int_equal(floe_tensor_integer(full, 99999), 7);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(broadcasts_partly_known_shapes),
      cmocka_unit_test(refuses_a_size_that_overflows),
      cmocka_unit_test(view_outlives_its_base),
      cmocka_unit_test(repeats_the_last_value_when_loaded),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
