// Loops: what runs once, what runs side by side, and that neither changes a result.

#include <pthread.h>

#include "ir/fused_ops.h"
#include "ops/math/fusion.h"
#include "runtime/parallel_loops.h"
#include "support/trial.h"

#define FLOATS(...) random_tensor(&arena, FLOE_FLOAT32, FLOE_SHAPE(__VA_ARGS__))
#define MASK(steps, batch) random_tensor(&arena, FLOE_BOOL, FLOE_SHAPE(steps, batch, 1))
#define INT(value) int_tensor(&arena, value)

static trial open_layers(floe_arena *arena, int threads) {
  static const char *const inputs[] = {"count", "mask", "state", "x", NULL};
  static const char *const outputs[] = {"last", "sequence", NULL};
  return open_trial(arena, bidirectional_text(arena), inputs, outputs, threads);
}

static void check_layers(void) {
  for (int threads = 1; threads <= 5; threads += 2) {
    FLOE_SCOPED_ARENA(arena);
    trial t = open_layers(&arena, threads);
    for (int steps = 0; steps <= 14; steps += 7) {
      for (int batch = 1; batch <= 3; batch += 2) {
        floe_tensor *in[] = {INT(steps), MASK(steps, batch), FLOATS(batch, 5),
                             FLOATS(steps, batch, 3)};
        assert_same_results(&t, in, 1e-5F);
        assert_int_equal(count_calls(&t, in, FLOE_PRODUCT_OP), steps ? 2 * (steps + 1) : 0);
        assert_int_equal(count_calls(&t, in, FLOE_ELEMENTWISE_OP), 2 * steps);
        assert_int_equal(count_calls(&t, in, "BiasAdd"), 0);
      }
    }
  }
}

static void a_recurrent_step_is_one_product_and_one_program(void **state) {
  on_each_isa(check_layers);
}

static void rows_are_checked_as_lists_are(void **state) {
  FLOE_SCOPED_ARENA(arena);
  trial t = open_layers(&arena, 2);
  assert_error(run_trial(&t, TENSORS(INT(3), MASK(3, 1), FLOATS(1, 5), FLOATS(2, 1, 3))),
               "index 2 is outside a tensor list of 2 elements");
  assert_error(run_trial(&t, TENSORS(INT(0), MASK(2, 1), FLOATS(1, 5), FLOATS(2, 1, 4))),
               "[2,1,4]");
  assert_same_results(&t, TENSORS(INT(1), MASK(2, 1), FLOATS(1, 5), FLOATS(2, 1, 3)), 1e-5F);
}

static void a_list_that_the_loop_changes_stays_a_list(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *text = "tfg.graph {\n"
                     "%x = Placeholder {dtype = f32, shape = #tf_type.shape<4x1x2>}\n"
                     "%zero = Const {value = dense<0> : tensor<i32>}\n"
                     "%row = Const {value = dense<[1, 2]> : tensor<2xi32>}\n"
                     "%xs = TensorListFromTensor(%x, %row)\n"
                     "%loop:2 = While(%zero, %xs) {cond = @more, body = @step}\n"
                     "%y = TensorListStack(%loop#1, %row) {element_dtype = f32}\n}\n"
                     "tfg.func @more(%i: i32, %xs: !tf_type.variant) -> (i1) {\n"
                     "%end = Const {value = dense<3> : tensor<i32>}\n"
                     "%less = Less(%i, %end)\n return(%less)\n}\n"
                     "tfg.func @step(%i: i32, %xs: !tf_type.variant) -> (i32, !tf_type.variant) {\n"
                     "%one = Const {value = dense<1> : tensor<i32>}\n"
                     "%row = Const {value = dense<[1, 2]> : tensor<2xi32>}\n"
                     "%w = Const {value = dense<[[0.0, 1.0], [2.0, 0.0]]> : tensor<2x2xf32>}\n"
                     "%x = TensorListGetItem(%xs, %i, %row) {element_dtype = f32}\n"
                     "%xw = MatMul(%x, %w)\n %next = AddV2(%i, %one)\n"
                     "%written = TensorListSetItem(%xs, %next, %xw)\n return(%next, %written)\n}";
  trial t = open_trial(&arena, text, LIST("x"), LIST("y"), 1);
  assert_same_results(&t, TENSORS(FLOATS(4, 1, 2)), 0);
  assert_int_equal(count_calls(&t, TENSORS(FLOATS(4, 1, 2)), FLOE_ROW_OP), 0);
}

// Each round: i += 1, p += n / d, (q, r) = (r + q, q) and s = n / d.
#define COUNTING_ARGUMENTS "(%i: i32, %p: i32, %q: i32, %r: i32, %s: i32, %n: i32, %d: i32)"
#define COUNTING(nodes)                                                                            \
  "tfg.graph {\n"                                                                                  \
  "%d = Placeholder {dtype = i32}\n %e = Placeholder {dtype = i32}\n"                              \
  "%m = Placeholder {dtype = i32}\n %n = Placeholder {dtype = i32}\n"                              \
  "%zero = Const {value = dense<0> : tensor<i32>}\n"                                               \
  "%a:7 = While(%zero, %zero, %d, %zero, %zero, %n, %d) {cond = @more, body = @step}\n" nodes      \
  "}\n"                                                                                            \
  "tfg.func @more" COUNTING_ARGUMENTS " -> (i1) {\n %more = NotEqual(%i, %n)\n return(%more)\n}\n" \
  "tfg.func @step" COUNTING_ARGUMENTS " -> (i32, i32, i32, i32, i32, i32, i32) {\n"                \
  "%one = Const {value = dense<1> : tensor<i32>}\n %next = AddV2(%i, %one)\n"                      \
  "%share = FloorDiv(%n, %d)\n %total = AddV2(%p, %share)\n %sum = AddV2(%r, %q)\n"                \
  "return(%next, %total, %sum, %q, %share, %n, %d)\n}"

#define COUNTING_INPUTS LIST("d", "e", "m", "n")

static void what_cannot_change_runs_in_the_first_round_alone(void **state) {
  FLOE_SCOPED_ARENA(arena);
  trial t = open_trial(&arena, COUNTING("%y = Pack(%a#1, %a#2, %a#3, %a#4)\n"), COUNTING_INPUTS,
                       LIST("y"), 1);
  floe_tensor *inputs[] = {INT(2), INT(0), INT(0), INT(6)};
  assert_memory_equal(assert_same_results(&t, inputs, 0)->data, ((int32_t[]){18, 26, 16, 3}), 16);
  assert_int_equal(count_calls(&t, inputs, "FloorDiv"), 1);
  assert_ok(run_trial(&t, TENSORS(INT(0), INT(0), INT(0), INT(0))));
  assert_error(run_trial(&t, TENSORS(INT(0), INT(0), INT(0), INT(1))), "division by zero");
}

#define SECOND_LOOP(start)                                                                         \
  "%b:7 = While(%zero, " start ", %e, %zero, %zero, %m, %e) {cond = @more, body = @step}\n"        \
  "%y = Sub(%a#1, %b#1)\n"

static int count_tasks(floe_arena *arena, const char *text) {
  floe_graph *graph = parse_mlir(arena, text)->main;
  floe_node *root = node_named(graph, "y");
  floe_schedule schedule;
  assert_ok(floe_schedule_graph(graph, (floe_nodes){&root, 1}, NULL, NULL, arena, &schedule));
  assert_ok(floe_schedule_parallel_loops(graph, arena, &schedule));
  int tasks = 0;
  for (size_t i = 0; i < schedule.count; i++) {
    tasks += schedule.items[i].kind == FLOE_EVENT_FORK || schedule.items[i].kind == FLOE_EVENT_TASK;
  }
  return tasks;
}

// Doubles %x while it is below %limit.
#define TF1_LOOP(name, x)                                                                          \
  "%" name "_in = Enter(" x ") {frame_name = \"" name "\"}\n"                                      \
  "%" name "_limit = Enter(%limit) {frame_name = \"" name "\", is_constant = true}\n"              \
  "%" name "_value:2 = Merge(%" name "_in, %" name "_next) {T = i32}\n"                            \
  "%" name "_less = Less(%" name "_value#0, %" name "_limit)\n"                                    \
  "%" name "_more = LoopCond(%" name "_less)\n"                                                    \
  "%" name "_ways:2 = Switch(%" name "_value#0, %" name "_more)\n"                                 \
  "%" name "_twice = AddV2(%" name "_ways#1, %" name "_ways#1)\n"                                  \
  "%" name "_next = NextIteration(%" name "_twice) {T = i32}\n"                                    \
  "%" name " = Exit(%" name "_ways#0)\n"

#define TF1_LOOPS(second)                                                                          \
  "tfg.graph {\n %limit = Placeholder {dtype = i32}\n %x = Placeholder {dtype = i32}\n"            \
  "%square = Square(%x)\n" TF1_LOOP("a", "%x") TF1_LOOP("b", second) "%y = Sub(%a, %b)\n}"

static void only_independent_loops_get_tasks(void **state) {
  FLOE_SCOPED_ARENA(arena);
  assert_int_equal(count_tasks(&arena, COUNTING(SECOND_LOOP("%zero"))), 2);
  assert_int_equal(count_tasks(&arena, COUNTING(SECOND_LOOP("%a#1"))), 0);
  assert_int_equal(count_tasks(&arena, TF1_LOOPS("%square")), 2);
  assert_int_equal(count_tasks(&arena, TF1_LOOPS("%a")), 0);
  trial t = open_trial(&arena, TF1_LOOPS("%square"), LIST("limit", "x"), LIST("y"), 2);
  const floe_tensor *y = assert_same_results(&t, TENSORS(INT(100), INT(3)), 0);
  assert_int_equal(*(const int32_t *)y->data, 192 - 144);
}

// Counting to -1 takes minutes.
static void a_failing_loop_stops_the_one_beside_it(void **state) {
  FLOE_SCOPED_ARENA(arena);
  trial t = open_trial(&arena, COUNTING(SECOND_LOOP("%zero")), COUNTING_INPUTS, LIST("y"), 2);
  assert_error(run_trial(&t, TENSORS(INT(1), INT(0), INT(1), INT(-1))), "division by zero");
  assert_error(run_trial(&t, TENSORS(INT(0), INT(1), INT(-1), INT(1))), "division by zero");
}

typedef struct {
  pthread_t thread;
  int polls_left;
} countdown;

static bool count_down(void *argument) {
  countdown *self = argument;
  return pthread_equal(self->thread, pthread_self()) && --self->polls_left < 0;
}

static void cancelling_the_calling_thread_stops_every_task(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *path = path_in(&arena, scratch_folder(&arena), "model.mlir");
  write_file(path, floe_bytes_of(COUNTING(SECOND_LOOP("%zero"))));
  floe_options options = {.inputs = COUNTING_INPUTS, .outputs = LIST("y"), .threads = 2};
  countdown polls = {pthread_self(), INT32_MAX};
  floe_model *model;
  floe_tensor *y;
  assert_ok(floe_cancel_create(&options.cancel));
  floe_cancel_set_callback(options.cancel, count_down, &polls);
  assert_ok(floe_model_load(path, &options, &model));
  polls.polls_left = 101000;
  assert_error(floe_model_run(model, TENSORS(INT(1), INT(1), INT(-1), INT(20000)), &y),
               "cancelled");
  floe_model_destroy(model);
  floe_cancel_destroy(options.cancel);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_recurrent_step_is_one_product_and_one_program),
      cmocka_unit_test(rows_are_checked_as_lists_are),
      cmocka_unit_test(a_list_that_the_loop_changes_stays_a_list),
      cmocka_unit_test(what_cannot_change_runs_in_the_first_round_alone),
      cmocka_unit_test(only_independent_loops_get_tasks),
      cmocka_unit_test(a_failing_loop_stops_the_one_beside_it),
      cmocka_unit_test(cancelling_the_calling_thread_stops_every_task),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
