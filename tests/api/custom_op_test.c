// Custom ops that a program registers: those that behave, and those that do not.

#include "floe/floe.h"
#include "support/check.h"
#include "tensor/tensor.h"

#define X_TO_Y "input_arg { name: 'x' type: DT_FLOAT } output_arg { name: 'y' type: DT_FLOAT }"
#define GRAPH(nodes) "tfg.graph {\n%x = Placeholder {dtype = f32}\n" nodes "\n}"
#define ONE_NODE GRAPH("%y = Mine(%x)")

static void release_runtime(void *runtime) {
  floe_runtime_release(runtime);
}

static void release_session(void *session) {
  floe_session_release(session);
}

static void release_callable(void *callable) {
  floe_callable_release(callable);
}

static floe_status make_runtime(floe_arena *arena, floe_custom_op op, floe_runtime **runtime) {
  op.name = op.name ? op.name : "Mine";
  floe_runtime_options options = {.threads = 3, .ops = (floe_custom_op[]){op, {0}}};
  FLOE_TRY(floe_runtime_create(&options, runtime));
  return floe_arena_own(arena, *runtime, release_runtime);
}

// Runs the model `runs` times on x = [1, 2, 3], and gives the last y.
static floe_status run(floe_custom_op op, const char *model, int runs, floe_tensor **y) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_TENSOR(x);
  floe_options options = {.inputs = (const char *[]){"x", NULL},
                          .outputs = (const char *[]){"y", NULL}};
  floe_session *session;
  floe_callable *callable;
  FLOE_TRY(make_runtime(&arena, op, &options.runtime));
  FLOE_TRY(floe_session_open_bytes(floe_bytes_of(model), &options, &session));
  FLOE_TRY(floe_arena_own(&arena, session, release_session));
  FLOE_TRY(floe_session_callable(session, NULL, &callable));
  FLOE_TRY(floe_arena_own(&arena, callable, release_callable));
  FLOE_TRY(floe_tensor_create(FLOE_FLOAT32, 1, (int64_t[]){3}, (float[]){1, 2, 3}, &x));
  for (int i = 0; i < runs; i++) {
    floe_tensor_clear(y);
    FLOE_TRY(floe_callable_run(callable, NULL, &x, 1, y, 1));
  }
  return FLOE_OK;
}

static void assert_gives(floe_custom_op op, const char *model, int runs, const float expected[3]) {
  FLOE_SCOPED_TENSOR(y);
  assert_ok(run(op, model, runs, &y));
  assert_int_equal(floe_tensor_count(y), 3);
  assert_memory_equal(floe_tensor_data(y), expected, 3 * sizeof *expected);
}

static floe_status try_op(floe_custom_op op, const char *model) {
  FLOE_SCOPED_TENSOR(y);
  return run(op, model, 1, &y);
}

static bool same_shape(floe_custom_call *call) {
  return call->set_shape(call, 0, call->inputs[0].rank, call->inputs[0].dims);
}

// Adds how often it has been called.
static bool add_count(floe_custom_call *call) {
  int *calls = call->op_data;
  ++*calls;
  float *y = call->output(call, 0);
  for (int64_t i = 0; i < call->inputs[0].count; i++) {
    y[i] = ((const float *)call->inputs[0].data)[i] + (float)*calls;
  }
  return true;
}

static void only_a_pure_op_is_folded_and_merged(void **state) {
  static const char model[] = GRAPH("%c = Const {value = dense<0.0> : tensor<3xf32>}\n"
                                    "%a = Mine(%c)\n%b = Mine(%c)\n%y = AddN(%x, %a, %b)");
  int calls = 0;
  floe_custom_op op = {NULL, X_TO_Y, same_shape, add_count, .data = &calls};
  assert_gives(op, model, 3, (float[]){1 + 5 + 6, 2 + 5 + 6, 3 + 5 + 6});
  assert_int_equal(calls, 6);

  op.is_pure = true;
  calls = 0;
  FLOE_SCOPED_TENSOR(y);
  assert_ok(run(op, model, 50, &y));
  assert_in_range(calls, 1, 10);
  calls = 0;
  assert_gives(op, GRAPH("%a = Mine(%x)\n%b = Mine(%x)\n%y = AddV2(%a, %b)"), 1,
               (float[]){4, 6, 8});
}

static void an_op_runs_inside_a_function(void **state) {
  static const char model[] =
      GRAPH("%y = f(%x)") "\ntfg.func @f(%a: f32) -> (f32) {\n%b = Mine(%a)\nreturn(%b)\n}";
  int calls = 0;
  assert_gives((floe_custom_op){NULL, X_TO_Y, same_shape, add_count, .data = &calls}, model, 1,
               (float[]){2, 3, 4});
}

static void one_of_tensorflows_ops_can_be_supplied(void **state) {
  int calls = 0;
  assert_gives((floe_custom_op){"Dawsn", NULL, same_shape, add_count, .data = &calls},
               GRAPH("%y = Dawsn(%x)"), 1, (float[]){2, 3, 4});
}

static const void *elements(floe_custom_call *call, const char *name, floe_dtype dtype, int rank,
                            int64_t count) {
  const floe_custom_tensor *tensor = call->attribute(call, name, dtype);
  assert_non_null(tensor);
  assert_int_equal(tensor->rank, rank);
  assert_int_equal(tensor->count, count);
  assert_true(rank == 0 || tensor->dims[0] == count);
  return tensor->data;
}

static bool check_attributes(floe_custom_call *call) {
  assert_int_equal(*(const int64_t *)elements(call, "i", FLOE_INT64, 0, 1), 7);
  assert_true(*(const float *)elements(call, "f", FLOE_FLOAT32, 0, 1) == 0.5F);
  assert_true(*(const bool *)elements(call, "b", FLOE_BOOL, 0, 1));
  assert_int_equal(*(const int32_t *)elements(call, "T", FLOE_INT32, 0, 1), FLOE_INT8);
  const floe_bytes *words = elements(call, "words", FLOE_STRING, 1, 2);
  assert_true(floe_bytes_is(words[0], "a") && floe_bytes_is(words[1], "bc"));
  assert_memory_equal(elements(call, "dims", FLOE_INT64, 1, 2), ((int64_t[]){-1, 4}), 16);
  assert_memory_equal(elements(call, "table", FLOE_INT32, 1, 2), ((int32_t[]){9, 9}), 8);
  elements(call, "none", FLOE_FLOAT32, 1, 0);
  return call->output(call, 0);
}

static void attributes_read_as_tensors(void **state) {
  static const char signature[] = X_TO_Y "attr { name: 'i' type: 'int' default_value { i: 7 } }";
  static const char model[] =
      GRAPH("%y = Mine(%x) {f = 0.5, b = true, T = i8, words = [\"a\", \"bc\"], none = [],\n"
            "dims = #tf_type.shape<?x4>, table = dense<9> : tensor<2xi32>}");
  assert_gives((floe_custom_op){NULL, signature, same_shape, check_attributes}, model, 2,
               (float[]){0, 0, 0});
}

typedef struct {
  int prepared;
  int released;
} lifetimes;

static bool count_preparing(floe_custom_call *call) {
  lifetimes *counts = call->op_data;
  counts->prepared++;
  call->node_data = counts;
  return !call->inputs && call->attribute(call, "needed", FLOE_INT64);
}

static void count_releasing(void *counts) {
  ((lifetimes *)counts)->released++;
}

static void number_items(void *argument, int64_t begin, int64_t end) {
  for (int64_t i = begin; i < end; i++) {
    ((float *)argument)[i] += (float)i;
  }
}

static bool number_in_parallel(floe_custom_call *call) {
  assert_ptr_equal(call->node_data, call->op_data);
  call->parallel(call, 3, 0, number_items, call->output(call, 0));
  return true;
}

static void what_is_prepared_is_released(void **state) {
  lifetimes counts = {0};
  floe_custom_op op = {NULL,
                       X_TO_Y,
                       same_shape,
                       number_in_parallel,
                       .prepare = count_preparing,
                       .release = count_releasing,
                       .data = &counts};
  assert_gives(op, GRAPH("%y = Mine(%x) {needed = 1}"), 100, (float[]){0, 1, 2});
  assert_in_range(counts.prepared, 1, 50);
  assert_int_equal(counts.released, counts.prepared);
  assert_error(try_op(op, ONE_NODE), "attribute 'needed', which the node lacks");
  assert_int_equal(counts.released, counts.prepared);
}

static bool spell(floe_custom_call *call) {
  char *text = call->scratch(call, 2);
  text[0] = 'o';
  text[1] = 'k';
  call->set_shape(call, 0, 1, (int64_t[]){2});
  *(floe_bytes *)call->output(call, 0) = (floe_bytes){text, 2};
  return true;
}

static bool give_loose_bool(floe_custom_call *call) {
  *(uint8_t *)call->output(call, 0) = 0x80;
  return true;
}

static void strings_are_copied_and_bools_are_made_whole(void **state) {
  FLOE_SCOPED_TENSOR(y);
  const char *to_text =
      "input_arg { name: 'x' type: DT_FLOAT } output_arg { name: 'y' type: DT_STRING }";
  assert_ok(run((floe_custom_op){NULL, to_text, NULL, spell}, ONE_NODE, 2, &y));
  const floe_bytes *texts = floe_tensor_data(y);
  assert_true(floe_bytes_is(texts[0], "ok") && floe_bytes_is(texts[1], ""));

  const char *to_bool =
      "input_arg { name: 'x' type: DT_FLOAT } output_arg { name: 'y' type: DT_BOOL }";
  assert_gives((floe_custom_op){NULL, to_bool, same_shape, give_loose_bool},
               GRAPH("%b = Mine(%x)\n%y = Cast(%b) {DstT = f32}"), 1, (float[]){1, 0, 0});
}

typedef enum {
  MAKES_NOTHING,
  FAILS,
  FAILS_SILENTLY,
  IGNORES_ITS_FAILURE,
  CONTRADICTS_THE_RULE,
  GIVES_A_NEGATIVE_DIMENSION,
  GIVES_A_HUGE_RANK,
  NAMES_ANOTHER_OUTPUT,
  MISREADS_AN_ATTRIBUTE,
  WANTS_ALL_MEMORY,
  FAULT_COUNT
} fault;

static bool misbehave(floe_custom_call *call) {
  switch (*(const fault *)call->op_data) {
  case FAILS:
    return call->report_error(call, "%d is\ntoo many", 3);
  case FAILS_SILENTLY:
    return !call->output(call, 0);
  case IGNORES_ITS_FAILURE:
    call->report_error(call, "the first");
    call->report_error(call, "the second");
    return call->output(call, 0);
  case CONTRADICTS_THE_RULE:
    return call->set_shape(call, 0, 1, (int64_t[]){4});
  case GIVES_A_NEGATIVE_DIMENSION:
    return call->set_shape(call, 0, 1, (int64_t[]){-2});
  case GIVES_A_HUGE_RANK:
    return call->set_shape(call, 0, 99, NULL);
  case NAMES_ANOTHER_OUTPUT:
    return call->output(call, 1);
  case MISREADS_AN_ATTRIBUTE:
    return call->attribute(call, "gain", FLOE_INT64);
  case WANTS_ALL_MEMORY:
    return call->scratch(call, SIZE_MAX);
  default:
    return true;
  }
}

static void an_op_that_misbehaves_gives_an_error(void **state) {
  static const char *const errors[FAULT_COUNT] = {
      [MAKES_NOTHING] = "node 'y' (Mine): the op did not make output 0",
      [FAILS] = "node 'y' (Mine): 3 is\\x0atoo many",
      [FAILS_SILENTLY] = "did not say why",
      [IGNORES_ITS_FAILURE] = "the first",
      [CONTRADICTS_THE_RULE] = "the shape [4], after it gave it [3]",
      [GIVES_A_NEGATIVE_DIMENSION] = "the dimension -2",
      [GIVES_A_HUGE_RANK] = "the rank 99",
      [NAMES_ANOTHER_OUTPUT] = "names output 1, but the node has 1",
      [MISREADS_AN_ATTRIBUTE] = "attribute 'gain': it reads as float32, not as int64",
      [WANTS_ALL_MEMORY] = "memory",
  };
  for (fault kind = MAKES_NOTHING; kind < FAULT_COUNT; kind++) {
    floe_custom_op op = {NULL, X_TO_Y, same_shape, misbehave, .data = &kind};
    assert_error(try_op(op, GRAPH("%y = Mine(%x) {gain = 0.5}")), errors[kind]);
  }
}

static bool take_output(floe_custom_call *call) {
  return call->output(call, 0);
}

static bool set_scalar(floe_custom_call *call) {
  return call->set_shape(call, 0, 0, NULL);
}

static bool set_huge(floe_custom_call *call) {
  return call->set_shape(call, 0, 2, (int64_t[]){INT64_C(1) << 40, INT64_C(1) << 40});
}

static void each_stage_may_do_only_its_own_work(void **state) {
  assert_error(try_op((floe_custom_op){NULL, X_TO_Y, NULL, take_output}, ONE_NODE),
               "before it has set its whole shape");
  assert_error(try_op((floe_custom_op){NULL, X_TO_Y, take_output, take_output}, ONE_NODE),
               "before it is evaluated");
  assert_error(
      try_op((floe_custom_op){NULL, X_TO_Y, NULL, take_output, .prepare = set_scalar}, ONE_NODE),
      "while it is being prepared");
  assert_error(try_op((floe_custom_op){NULL, X_TO_Y, set_huge, take_output}, ONE_NODE), "limit");
}

static void a_node_is_checked_against_the_signature(void **state) {
  floe_custom_op op = {NULL, X_TO_Y "attr { name: 'gain' type: 'float' }", same_shape, take_output};
  assert_error(try_op(op, ONE_NODE), "attribute 'gain' is missing");
  assert_error(try_op(op, GRAPH("%y = Mine(%x) {gain = 1}")), "holds int, not float");
  assert_error(try_op(op, GRAPH("%y = Mine(%x, %x) {gain = 0.5}")), "2 inputs");
}

static void state_from_an_initializer_is_not_left_out_silently(void **state) {
  static const char model[] = "module attributes {floe.initializers = [\"init\"]} {\n" GRAPH(
      "%c = Const {value = dense<0.0> : tensor<f32>}\n"
      "%load = Mine(%c)\n%init = NoOp [%load]\n%y = Mine(%x)") "}";
  assert_error(try_op((floe_custom_op){NULL, X_TO_Y, same_shape, take_output}, model),
               "initializer sets the state of custom ops with Mine 'load'");
}

static void a_wrong_definition_is_refused(void **state) {
  static const struct {
    floe_custom_op op;
    const char *error;
  } cases[] = {
      {{"Relu", NULL, NULL, take_output}, "custom op 'Relu': floe has this op already"},
      {{"_FloeMine", X_TO_Y, NULL, take_output}, "floe has this op already"},
      {{"Dawsn", X_TO_Y, NULL, take_output}, "cannot have a signature of its own"},
      {{"Mine", NULL, NULL, take_output}, "it has no signature"},
      {{"Mine", X_TO_Y}, "no function to evaluate it"},
      {{"Mine", "input_arg {", NULL, take_output}, "its signature"},
      {{"Mine", "input_arg { name: 'x' }", NULL, take_output}, "'x' has no type"},
      {{"Mine", "input_arg { name: 'x' type_attr: 'T' }", NULL, take_output},
       "'T', which is not declared"},
      {{"Mine", "input_arg { name: 'h' type: DT_RESOURCE }", NULL, take_output},
       "'h' is no plain tensor"},
      {{"Mine", X_TO_Y "is_stateful: true", NULL, take_output, true}, "it cannot be pure"},
  };
  for (size_t i = 0; i < FLOE_COUNT(cases); i++) {
    FLOE_SCOPED_ARENA(arena);
    floe_runtime *runtime;
    assert_error(make_runtime(&arena, cases[i].op, &runtime), cases[i].error);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(only_a_pure_op_is_folded_and_merged),
      cmocka_unit_test(an_op_runs_inside_a_function),
      cmocka_unit_test(one_of_tensorflows_ops_can_be_supplied),
      cmocka_unit_test(attributes_read_as_tensors),
      cmocka_unit_test(what_is_prepared_is_released),
      cmocka_unit_test(strings_are_copied_and_bools_are_made_whole),
      cmocka_unit_test(an_op_that_misbehaves_gives_an_error),
      cmocka_unit_test(each_stage_may_do_only_its_own_work),
      cmocka_unit_test(a_node_is_checked_against_the_signature),
      cmocka_unit_test(state_from_an_initializer_is_not_left_out_silently),
      cmocka_unit_test(a_wrong_definition_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
