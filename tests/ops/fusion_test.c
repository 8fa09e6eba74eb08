// Ops as instructions, and the op that runs a program of them.

#include "ops/math/fusion.h"

#include "ir/build.h"
#include "ops/kernel.h"
#include "support/check.h"

typedef struct {
  floe_arena arena;
  floe_module *module;
} fixture;

static floe_node *add_node(fixture *f, const floe_node_spec *spec) {
  floe_node *node;
  assert_ok(floe_build(f->module->main, "node", spec, &node));
  return node;
}

static floe_value *placeholder(fixture *f, floe_dtype dtype) {
  floe_node_spec spec = {"Placeholder", .attrs = FLOE_ATTRS({"dtype", floe_attr_type(dtype)})};
  return &add_node(f, &spec)->outputs[0];
}

static bool find_instruction(fixture *f, const floe_node_spec *spec, floe_instruction *found) {
  floe_kernel kernel;
  assert_ok(floe_kernel_prepare(add_node(f, spec), NULL, &f->arena, &kernel));
  return floe_instruction_for(&kernel, found);
}

static void only_ops_that_stay_exact_have_an_instruction(void **state) {
  static const floe_dtype types[] = {FLOE_FLOAT32, FLOE_INT32, FLOE_FLOAT16, FLOE_FLOAT64};
  floe_instruction found;
  for (size_t i = 0; i < FLOE_COUNT(types); i++) {
    floe_value *x = placeholder(*state, types[i]);
    floe_node_spec add = {"AddV2", FLOE_INPUTS(x, x), FLOE_ATTRS({"T", floe_attr_type(types[i])})};
    assert_int_equal(find_instruction(*state, &add, &found), types[i] == FLOE_FLOAT32);
  }
}

static void a_program_gives_each_of_its_results(void **state) {
  fixture *f = *state;
  floe_value *x = placeholder(f, FLOE_FLOAT32);
  floe_instruction program[] = {{0}, {FLOE_DO_LESS, {1, FLOE_IMMEDIATE, FLOE_IMMEDIATE}, -1.5F}};
  floe_node_spec leaky = {
      "LeakyRelu", FLOE_INPUTS(x),
      FLOE_ATTRS({"T", floe_attr_type(FLOE_FLOAT32)}, {"alpha", floe_attr_float(0.5F)})};
  assert_true(find_instruction(f, &leaky, &program[0]));
  floe_element_program_source source = {
      program, 2, NULL, 1, (floe_dtype[]){FLOE_FLOAT32, FLOE_BOOL}, (int[]){1, 2}, 2};
  floe_node *node;
  assert_ok(floe_build_element_program(&source, &x, (floe_node *[]){x->node, x->node}, &node));

  floe_kernel kernel;
  floe_environment environment = {floe_isa_best()};
  FLOE_SCOPED_CONTEXT(context, &environment);
  FLOE_SCOPED_TENSOR(input);
  floe_tensor *out[2] = {0};
  assert_ok(floe_tensor_from(FLOE_FLOAT32, FLOE_SHAPE(3), (float[]){-4, -2, 3}, &input));
  assert_ok(floe_kernel_prepare(node, NULL, &f->arena, &kernel));
  assert_ok(floe_kernel_run(&kernel, &context, &input, 0, out));
  assert_memory_equal(out[0]->data, ((float[]){-2, -1, 3}), 3 * sizeof(float));
  assert_memory_equal(out[1]->data, ((bool[]){true, false, false}), 3);
  floe_tensor_release(out[0]);
  floe_tensor_release(out[1]);
}

int main(void) {
  fixture f = {0};
  assert_ok(floe_module_create(&f.module));
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_prestate(only_ops_that_stay_exact_have_an_instruction, &f),
      cmocka_unit_test_prestate(a_program_gives_each_of_its_results, &f),
  };
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  floe_arena_free(&f.arena);
  floe_module_destroy(f.module);
  return failures;
}
