// Fused elementwise ops give the very bits that they give one by one.

#include "base/buffer.h"
#include "ir/fused_ops.h"
#include "ops/math/fusion.h"
#include "support/trial.h"

#define FLOATS(...) random_tensor(&arena, FLOE_FLOAT32, FLOE_SHAPE(__VA_ARGS__))
#define PLACEHOLDER(name, shape)                                                                   \
  "%" name " = Placeholder {dtype = f32, shape = #tf_type.shape<" shape ">}\n"

static const char gated[] = "tfg.graph {\n" PLACEHOLDER("a", "*") PLACEHOLDER("b", "*") //
    "%half = Const {value = dense<0.5> : tensor<f32>}\n"
    "%low = Const {value = dense<-0.25> : tensor<f32>}\n"
    "%s = Sigmoid(%a)\n"
    "%t = Tanh(%b)\n"
    "%product = Mul(%s, %t)\n"
    "%is_large = Greater(%product, %low)\n"
    "%rest = Sub(%half, %product)\n"
    "%leaky = LeakyRelu(%rest)\n"
    "%y = SelectV2(%is_large, %leaky, %low)\n"
    "}";

static void check_sizes(void) {
  FLOE_SCOPED_ARENA(arena);
  trial t = open_trial(&arena, gated, LIST("a", "b"), LIST("is_large", "s", "y"), 2);
  static const int sizes[] = {0, 1, 7, 16, 33, 1023, 1025, 20011};
  for (size_t i = 0; i < FLOE_COUNT(sizes); i++) {
    floe_tensor *inputs[] = {FLOATS(sizes[i]), FLOATS(sizes[i])};
    assert_same_results(&t, inputs, 0);
    assert_int_equal(count_calls(&t, inputs, FLOE_ELEMENTWISE_OP), 1);
    assert_int_equal(count_calls(&t, inputs, "Sigmoid"), 0);
  }
}

static void a_group_with_several_results_is_one_op(void **state) {
  on_each_isa(check_sizes);
}

static void each_result_keeps_its_own_shape(void **state) {
  FLOE_SCOPED_ARENA(arena);
  trial t = open_trial(&arena, gated, LIST("a", "b"), LIST("is_large", "s", "y"), 1);
  assert_same_results(&t, TENSORS(FLOATS(3, 1), FLOATS(2, 1, 5)), 0);
  assert_same_results(&t, TENSORS(FLOATS(3), FLOATS(1, 3)), 0);
  assert_same_results(&t, TENSORS(FLOATS(1), FLOATS(0)), 0);
}

static void an_error_names_the_node_of_the_model(void **state) {
  FLOE_SCOPED_ARENA(arena);
  trial t = open_trial(&arena, gated, LIST("a", "b"), LIST("y"), 1);
  assert_error(run_trial(&t, TENSORS(FLOATS(2), FLOATS(3))), "node 'product': shapes [2] and [3]");
}

static void a_small_operand_is_computed_apart(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *text = "tfg.graph {\n" PLACEHOLDER("a", "?x1") PLACEHOLDER("b", "?x9") //
      "%scale = Exp(%a)\n %scaled = Mul(%scale, %b)\n %y = Relu(%scaled)\n}";
  trial t = open_trial(&arena, text, LIST("a", "b"), LIST("y"), 1);
  floe_tensor *inputs[] = {FLOATS(4, 1), FLOATS(4, 9)};
  assert_same_results(&t, inputs, 0);
  assert_int_equal(count_calls(&t, inputs, "Exp"), 1);
  assert_int_equal(count_calls(&t, inputs, FLOE_ELEMENTWISE_OP), 1);
}

static void a_path_through_another_op_parts_a_group(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *text = "tfg.graph {\n" PLACEHOLDER("a", "?x9") //
      "%t = Tanh(%a)\n %soft = Softmax(%t)\n %y = Mul(%t, %soft)\n}";
  trial t = open_trial(&arena, text, LIST("a"), LIST("y"), 1);
  assert_same_results(&t, TENSORS(FLOATS(2, 9)), 0);
  assert_int_equal(count_calls(&t, TENSORS(FLOATS(2, 9)), FLOE_ELEMENTWISE_OP), 0);
}

static void an_op_that_does_not_broadcast_still_refuses_to(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *text = "tfg.graph {\n" PLACEHOLDER("a", "?") PLACEHOLDER("b", "?") //
      "%t = Tanh(%a)\n %sum = AddN(%t, %b)\n %y = Relu(%sum)\n}";
  trial t = open_trial(&arena, text, LIST("a", "b"), LIST("y"), 1);
  assert_error(run_trial(&t, TENSORS(FLOATS(3), FLOATS(1))), "'sum'");
}

static void a_value_outlives_its_reader_in_a_dead_branch(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *text = "tfg.graph {\n" PLACEHOLDER("a", "?") //
      "%p = Placeholder {dtype = i1, shape = #tf_type.shape<>}\n"
      "%ways:2 = Switch(%a, %p)\n"
      "%t = Tanh(%a)\n %always = Exp(%t)\n"
      "%sum = AddV2(%always, %ways#1)\n %then = Relu(%sum)\n"
      "%merged:2 = Merge(%ways#0, %then)\n %y = Neg(%merged#0)\n}";
  trial t = open_trial(&arena, text, LIST("a", "p"), LIST("always", "y"), 1);
  floe_tensor *inputs[] = {FLOATS(5), random_tensor(&arena, FLOE_BOOL, FLOE_SCALAR)};
  for (int taken = 0; taken < 2; taken++) {
    *(bool *)inputs[1]->data = taken;
    assert_same_results(&t, inputs, 0);
    assert_int_equal(count_calls(&t, inputs, FLOE_ELEMENTWISE_OP), 1 + taken);
  }
}

// Every op reads two earlier values, so groups pass their limits, and are entered and left often.
static void random_graphs_give_the_same_results(void **state) {
  static const char *const ops[] = {"AddV2", "Sub", "Maximum", "Mul", "Minimum"};
  for (uint64_t round = 0, seed = 1; round < 20; round++) {
    FLOE_SCOPED_ARENA(arena);
    FLOE_SCOPED_BUFFER(text);
    floe_buffer_append_text(&text,
                            "tfg.graph {\n" PLACEHOLDER("v0", "?x?") PLACEHOLDER("v1", "?x?"));
    for (int i = 2; i < 100; i++) {
      floe_buffer_printf(&text, "%%w%d = %s(%%v%d, %%v%d)\n", i, ops[random_below(&seed, 5)],
                         i - 1 - (int)random_below(&seed, 2), (int)random_below(&seed, i));
      floe_buffer_printf(&text, "%%v%d = %s(%%w%d)\n", i,
                         random_below(&seed, 20) < round ? "Softmax" : "Tanh", i);
    }
    floe_buffer_append_char(&text, '}');
    trial t =
        open_trial(&arena, floe_buffer_text(&text), LIST("v0", "v1"), LIST("v50", "v98", "v99"), 1);
    assert_same_results(&t, TENSORS(FLOATS(3, 7), FLOATS(3, 7)), 0);
    assert_same_results(&t, TENSORS(FLOATS(1, 7), FLOATS(3, 1)), 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_group_with_several_results_is_one_op),
      cmocka_unit_test(each_result_keeps_its_own_shape),
      cmocka_unit_test(an_error_names_the_node_of_the_model),
      cmocka_unit_test(a_small_operand_is_computed_apart),
      cmocka_unit_test(a_path_through_another_op_parts_a_group),
      cmocka_unit_test(an_op_that_does_not_broadcast_still_refuses_to),
      cmocka_unit_test(a_value_outlives_its_reader_in_a_dead_branch),
      cmocka_unit_test(random_graphs_give_the_same_results),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
