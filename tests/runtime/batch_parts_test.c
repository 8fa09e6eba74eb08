// A large batch runs in parts only where its rows are independent, and gives the same results.

#include "api/model.h"
#include "support/trial.h"

#define FLOATS(...) random_tensor(&arena, FLOE_FLOAT32, FLOE_SHAPE(__VA_ARGS__))
// Enough for four parts, which cannot be equal.
#define ROWS 131

#define AXIS(value) "%axis = Const {value = dense<" #value "> : tensor<i32>}\n"
#define INTEGERS(name, count, values)                                                              \
  "%" name " = Const {value = dense<" values "> : tensor<" #count "xi32>}\n"
#define FILLED(name, shape) "%" name " = Const {value = dense<0.25> : tensor<" shape "xf32>}\n"
#define SLICE(begin, end, step, masks)                                                             \
  INTEGERS("begin", 2, begin)                                                                      \
  INTEGERS("end", 2, end)                                                                          \
  INTEGERS("step", 2, step) "%y = StridedSlice(%x, %begin, %end, %step) {" masks "}"
#define BATCH_NORM(is_training)                                                                    \
  FILLED("c", "8") "%y:6 = FusedBatchNormV3(%x, %c, %c, %c, %c) {is_training = " is_training "}"
#define SIZE_OF_AXIS(begin, end)                                                                   \
  "%shape = Shape(%x)\n" INTEGERS("begin", 1, begin) INTEGERS("end", 1, end) INTEGERS(             \
      "step", 1, "1") "%size = StridedSlice(%shape, %begin, %end, %step) {shrink_axis_mask = 1}\n"

// Each gives "y" from "x".
static const char *const by_row[] = {
    "%y = Tanh(%x)",
    "%y = Softmax(%x)",
    FILLED("c", "1x16x1x8") "%y = Mul(%x, %c)",
    FILLED("w", "3x3x8x20") "%c = Conv2D(%x, %w) {strides = [1, 2, 2, 1], padding = \"SAME\"}\n"
                            "%y = Relu(%c)",
    "%y = MaxPool(%x) {ksize = [1, 2, 2, 1], strides = [1, 2, 2, 1], padding = \"VALID\"}",
    BATCH_NORM("false"),
    AXIS(1) "%y = Mean(%x, %axis)",
    AXIS(-1) "%y = ArgMax(%x, %axis)",
    AXIS(3) "%y = ConcatV2(%x, %x, %axis)",
    AXIS(-4) "%y = ExpandDims(%x, %axis)",
    INTEGERS("order", 4, "[0, 3, 1, 2]") "%y = Transpose(%x, %order)",
    INTEGERS("pads", 4x2, "[[0, 0], [1, 2], [0, 0], [0, 0]]") "%y = Pad(%x, %pads)",
    INTEGERS("to", 2, "[-1, 2048]")
        FILLED("w", "2048x3") "%flat = Reshape(%x, %to)\n %y = MatMul(%flat, %w)",
    SIZE_OF_AXIS("0", "1") AXIS(-1) "%to = Pack(%size, %axis)\n %y = Reshape(%x, %to)",
    SLICE("[0, 2]", "[0, 9]", "[1, 2]", "end_mask = 1"),
};

static const char *const across_rows[] = {
    BATCH_NORM("true"),
    AXIS(0) "%mean = Mean(%x, %axis) {keep_dims = true}\n %y = Sub(%x, %mean)",
    AXIS(-4) "%y = Max(%x, %axis)",
    AXIS(0) "%y = ConcatV2(%x, %x, %axis)",
    AXIS(0) "%y = Cumsum(%x, %axis)",
    AXIS(-5) "%y = ExpandDims(%x, %axis)",
    AXIS(1) "%wider = ExpandDims(%x, %axis)\n %y = Sub(%wider, %x)",
    INTEGERS("order", 4, "[3, 1, 2, 0]") "%t = Transpose(%x, %order)\n %y = Softmax(%t)",
    INTEGERS("axes", 3, "[1, 2, 3]") "%each = Mean(%x, %axes)\n %y = Softmax(%each)",
    INTEGERS("pads", 4x2, "[[0, 1], [0, 0], [0, 0], [0, 0]]") "%y = Pad(%x, %pads)",
    INTEGERS("times", 4, "[2, 1, 1, 1]") "%y = Tile(%x, %times)",
    INTEGERS("to", 2, "[-1, 131]") "%y = Reshape(%x, %to)",
    INTEGERS("to", 2, "[-1, 2048]") "%flat = Reshape(%x, %to)\n"
                                    "%y = MatMul(%flat, %flat) {transpose_b = true}",
    SIZE_OF_AXIS("0", "1") AXIS(-1) "%to = Pack(%axis, %size)\n %y = Reshape(%x, %to)",
    SIZE_OF_AXIS("0", "1") "%count = Cast(%size) {DstT = f32}\n %y = RealDiv(%x, %count)",
    SIZE_OF_AXIS("-4", "-3") "%count = Cast(%size) {DstT = f32}\n %y = RealDiv(%x, %count)",
    SLICE("[1, 0]", "[0, 0]", "[1, 1]", "end_mask = 3"),
    SLICE("[0, 0]", "[-1, 0]", "[1, 1]", "end_mask = 2"),
    SLICE("[0, 0]", "[0, 0]", "[-1, 1]", "begin_mask = 3, end_mask = 3"),
};

static trial open_graph(floe_arena *arena, const char *nodes, const char *const *inputs,
                        int threads) {
  static const char *const outputs[] = {"y", NULL};
  const char *text;
  assert_ok(
      floe_arena_printf(arena, &text,
                        "tfg.graph {\n"
                        "%%x = Placeholder {dtype = f32, shape = #tf_type.shape<?x16x16x8>}\n"
                        "%%z = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x1x1>}\n%s\n}",
                        nodes));
  return open_trial(arena, text, inputs, outputs, threads);
}

static bool has_run_in_parts(const trial *self) {
  return self->model->callable->executable->batch.parts_in_turn > 0;
}

static void check_graphs(const char *const *graphs, size_t count, bool are_in_parts) {
  for (size_t i = 0; i < count; i++) {
    FLOE_SCOPED_ARENA(arena);
    trial t = open_graph(&arena, graphs[i], LIST("x"), 1 + (int)(i % 2));
    assert_same_results(&t, TENSORS(FLOATS(ROWS, 16, 16, 8)), 1e-3F);
    if (has_run_in_parts(&t) != are_in_parts) {
      fail_msg("%s", graphs[i]);
    }
  }
}

static void independent_rows_run_in_parts(void **state) {
  check_graphs(by_row, FLOE_COUNT(by_row), true);
}

static void rows_that_meet_run_whole(void **state) {
  check_graphs(across_rows, FLOE_COUNT(across_rows), false);
}

static void a_small_or_a_broadcast_batch_runs_whole(void **state) {
  FLOE_SCOPED_ARENA(arena);
  trial t = open_graph(&arena, "%y = Mul(%x, %z)", LIST("x", "z"), 2);
  assert_same_results(&t, TENSORS(FLOATS(0, 16, 16, 8), FLOATS(0, 16, 1, 1)), 0);
  assert_same_results(&t, TENSORS(FLOATS(5, 16, 16, 8), FLOATS(5, 16, 1, 1)), 0);
  assert_same_results(&t, TENSORS(FLOATS(ROWS, 16, 16, 8), FLOATS(1, 16, 1, 1)), 0);
  assert_false(has_run_in_parts(&t));
  assert_same_results(&t, TENSORS(FLOATS(ROWS, 16, 16, 8), FLOATS(ROWS, 16, 1, 1)), 0);
  assert_true(has_run_in_parts(&t));
}

static void an_error_names_the_shapes_of_the_whole_batch(void **state) {
  FLOE_SCOPED_ARENA(arena);
  trial t = open_graph(&arena, "%y = Mul(%x, %z)", LIST("x", "z"), 2);
  for (int run = 0; run < 2; run++) {
    assert_error(run_trial(&t, TENSORS(FLOATS(ROWS, 16, 16, 8), FLOATS(ROWS, 3, 1, 1))),
                 "[131,3,1,1]");
    assert_same_results(&t, TENSORS(FLOATS(ROWS, 16, 16, 8), FLOATS(ROWS, 1, 1, 1)), 0);
  }
}

static void a_profile_sees_each_op_once(void **state) {
  FLOE_SCOPED_ARENA(arena);
  trial t = open_graph(&arena, "%y = Softmax(%x)", LIST("x"), 2);
  assert_int_equal(count_calls(&t, TENSORS(FLOATS(ROWS, 16, 16, 8)), "Softmax"), 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(independent_rows_run_in_parts),
      cmocka_unit_test(rows_that_meet_run_whole),
      cmocka_unit_test(a_small_or_a_broadcast_batch_runs_whole),
      cmocka_unit_test(an_error_names_the_shapes_of_the_whole_batch),
      cmocka_unit_test(a_profile_sees_each_op_once),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
