// Large weights go through the optimizer without being loaded.

#include <stdlib.h>

#include "passes/pass.h"
#include "platform/mapping.h"
#include "rewrite/algebra/affine.h"
#include "rewrite/algebra/scaled_weights.h"
#include "support/module.h"
#include "tensor/deferred.h"

// More than two chunks, and a multiple of 3 * 7.
#define COUNT 147000

static floe_tensor *own(floe_arena *arena, floe_tensor *tensor) {
  assert_ok(floe_arena_own(arena, tensor, floe_tensor_disown));
  return tensor;
}

// Deferred and misaligned. Element i is i % 1000, but for the last.
static floe_tensor *weights_ending_in(floe_arena *arena, float last) {
  size_t size = COUNT * sizeof(float);
  char *bytes = malloc(size + 1);
  assert_non_null(bytes);
  for (size_t i = 0; i < COUNT; i++) {
    memcpy(bytes + 1 + i * sizeof(float), &(float){i == COUNT - 1 ? last : (float)(i % 1000)},
           sizeof(float));
  }
  floe_mapping *mapping;
  floe_source *source;
  floe_tensor *tensor;
  assert_ok(floe_mapping_adopt(bytes, size + 1, &mapping));
  assert_ok(floe_mapping_source(mapping, 1, mapping->bytes.size - 1, &source));
  assert_ok(floe_tensor_defer(FLOE_FLOAT32, FLOE_SHAPE(COUNT), source, &tensor));
  floe_object_release(source);
  floe_object_release(mapping);
  return own(arena, tensor);
}

static void scaling_keeps_its_place_from_chunk_to_chunk(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const double factors[] = {2, -1, 0.5};
  floe_tensor *weights = weights_ending_in(&arena, 999);
  for (int run = 1; run <= 7; run += 6) {
    floe_tensor *scaled;
    assert_ok(floe_tensor_scale(weights, factors, 3, run, (floe_scaling_checks){0}, &scaled));
    assert_ok(floe_tensor_load(own(&arena, scaled)));
    for (int i = 0; i < COUNT; i++) {
      assert_true(((const float *)scaled->data)[i] == i % 1000 * factors[i / run % 3]);
    }
  }
  assert_false(floe_tensor_is_loaded(weights));
}

static bool can_scale(floe_arena *arena, const floe_tensor *weights, double scale) {
  floe_affine whole;
  floe_affine step;
  assert_ok(floe_affine_create(arena, 1, &whole));
  assert_ok(floe_affine_create(arena, 1, &step));
  step.scale[0] = scale;
  return floe_affine_append(&whole, &step) && floe_affine_suits_weights(&whole, weights, NULL);
}

static void large_weights_are_judged_to_their_end(void **state) {
  FLOE_SCOPED_ARENA(arena);
  assert_true(can_scale(&arena, weights_ending_in(&arena, 0.3F), 0.1));
  assert_false(can_scale(&arena, weights_ending_in(&arena, 3), 0.1));
  assert_true(can_scale(&arena, weights_ending_in(&arena, 1e20F), 0x1p30));
  assert_false(can_scale(&arena, weights_ending_in(&arena, 1e30F), 0x1p30));
  assert_true(can_scale(&arena, weights_ending_in(&arena, 1e-20F), 0x1p-30));
  assert_false(can_scale(&arena, weights_ending_in(&arena, 1e-30F), 0x1p-30));
}

static floe_tensor *scale_all(floe_arena *arena, floe_tensor *weights, double factor,
                              floe_scaling_checks checks) {
  floe_tensor *scaled;
  assert_ok(floe_tensor_scale(weights, &factor, 1, 1, checks, &scaled));
  return own(arena, scaled);
}

static void a_weight_that_leaves_the_range_as_it_is_read_is_an_error(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_tensor *huge = weights_ending_in(&arena, 3e38F);
  floe_tensor *tiny = weights_ending_in(&arena, 0x1p-125F);
  floe_scaling_checks both = {true, true};
  assert_error(floe_tensor_load(scale_all(&arena, huge, 2, both)), "leaves the range");
  assert_error(floe_tensor_load(scale_all(&arena, tiny, 0.25, both)), "leaves the range");
  assert_ok(floe_tensor_load(scale_all(&arena, tiny, 0.5, both)));
  assert_ok(floe_tensor_load(scale_all(&arena, tiny, 0.25, (floe_scaling_checks){true, false})));
}

static void weights_that_are_scaled_twice_come_from_the_original(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_tensor *weights = weights_ending_in(&arena, 5);
  floe_tensor *once = scale_all(&arena, weights, 3, (floe_scaling_checks){0});
  floe_tensor *twice = scale_all(&arena, once, 7, (floe_scaling_checks){0});
  floe_scaling scaling;
  assert_true(floe_tensor_scaling(twice, &scaling));
  assert_ptr_equal(scaling.weights, weights);
  assert_ok(floe_tensor_load(twice));
  assert_true(((const float *)twice->data)[COUNT - 1] == 105);
}

static void weights_merge_only_if_equal_to_the_end(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_module *module = module_from_text(&arena, "");
  floe_tensor *weights[] = {weights_ending_in(&arena, 1), weights_ending_in(&arena, 2),
                            weights_ending_in(&arena, 1)};
  floe_node *nodes[3];
  for (int i = 0; i < 3; i++) {
    assert_ok(floe_build_constant(module->main, "weights", weights[i], &nodes[i]));
  }
  floe_environment environment = {0};
  FLOE_SCOPED_CONTEXT(context, &environment);
  floe_compilation compilation = {module, module->main, FLOE_TARGET_GRAPH, .context = &context};
  assert_ok(floe_run_pass(&compilation, "merge-duplicates"));
  floe_arena_free(&compilation.scratch);
  for (int i = 0; i < 3; i++) {
    assert_int_equal(nodes[i]->is_erased, i == 2);
    assert_false(floe_tensor_is_loaded(weights[i]));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(scaling_keeps_its_place_from_chunk_to_chunk),
      cmocka_unit_test(large_weights_are_judged_to_their_end),
      cmocka_unit_test(a_weight_that_leaves_the_range_as_it_is_read_is_an_error),
      cmocka_unit_test(weights_that_are_scaled_twice_come_from_the_original),
      cmocka_unit_test(weights_merge_only_if_equal_to_the_end),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
