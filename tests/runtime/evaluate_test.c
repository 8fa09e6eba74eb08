// Evaluating one op on constant operands.

#include "platform/threads.h"
#include "runtime/evaluate.h"
#include "support/text_form.h"

static const char graph[] =
    "tfg.graph {\n"
    "  %x = Placeholder {dtype = i32}\n"
    "  %p = Placeholder {dtype = i1}\n"
    "  %quotient = FloorDiv(%x, %x)\n"
    "  %switch:2 = Switch(%x, %p)\n"
    "  %unknown = Custom(%x) : (i32) -> (!tf_type.tensor)\n"
    "  %v = VarHandleOp {dtype = i32, shape = #tf_type.shape<>, shared_name = \"v\"}\n"
    "  %write = AssignVariableOp(%v, %x)\n"
    "  %read = ReadVariableOp(%v) {dtype = i32}\n"
    "}\n";

static floe_tensor *own(floe_arena *arena, floe_tensor *tensor) {
  assert_ok(floe_arena_own(arena, tensor, floe_tensor_disown));
  return tensor;
}

static floe_tensor *scalar(floe_arena *arena, floe_dtype dtype, const void *data) {
  floe_tensor *tensor;
  assert_ok(floe_tensor_from(dtype, FLOE_SCALAR, data, &tensor));
  return own(arena, tensor);
}

static floe_tensor *integer(floe_arena *arena, int32_t number) {
  return scalar(arena, FLOE_INT32, &number);
}

static floe_status evaluate(floe_arena *arena, const floe_environment *environment,
                            const char *name, floe_tensor *first, floe_tensor *second,
                            floe_tensor **results) {
  FLOE_SCOPED_CONTEXT(context, environment);
  const floe_node *node = node_named(parse_mlir(arena, graph)->main, name);
  floe_status status = floe_evaluate(node, &context, (floe_tensor *[]){first, second}, results);
  for (int i = 0; i < node->output_count; i++) {
    results[i] = results[i] ? own(arena, results[i]) : NULL;
  }
  return status;
}

static const floe_environment bare = {0};

static void operands_give_results(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_tensor *result;
  floe_tensor *dividend = integer(&arena, -7);
  assert_ok(evaluate(&arena, &bare, "quotient", dividend, integer(&arena, 2), &result));
  assert_int_equal(floe_tensor_integer(result, 0), -4);
  assert_int_equal(floe_tensor_integer(dividend, 0), -7);
}

static void the_untaken_output_of_a_switch_is_dead(void **state) {
  FLOE_SCOPED_ARENA(arena);
  for (int taken = 0; taken < 2; taken++) {
    floe_tensor *results[2];
    floe_tensor *predicate = scalar(&arena, FLOE_BOOL, &(bool){taken});
    assert_ok(evaluate(&arena, &bare, "switch", integer(&arena, 5), predicate, results));
    assert_int_equal(floe_tensor_integer(results[taken], 0), 5);
    assert_null(results[!taken]);
  }
}

static void each_failure_is_a_status_that_names_the_node(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_tensor *result;
  floe_tensor *zero = integer(&arena, 0);
  assert_error(evaluate(&arena, &bare, "quotient", zero, NULL, &result),
               "'quotient' (FloorDiv): input 1 has no value");
  assert_error(evaluate(&arena, &bare, "unknown", zero, NULL, &result), "'unknown' (Custom)");
  assert_error(evaluate(&arena, &bare, "quotient", zero, zero, &result), "zero");
  assert_null(result);
  assert_error(evaluate(&arena, &bare, "v", NULL, NULL, &result), "'v' (VarHandleOp)");
}

static void state_lives_in_the_callers_resource_manager(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_environment environments[2] = {0};
  floe_tensor *handle;
  floe_tensor *value;
  for (int i = 0; i < 2; i++) {
    assert_ok(floe_threads_create(2, &environments[i].threads));
    assert_ok(floe_resources_create(&environments[i].resources));
    assert_ok(evaluate(&arena, &environments[i], "v", NULL, NULL, &handle));
    assert_ok(evaluate(&arena, &environments[i], "write", handle, integer(&arena, 10 + i), NULL));
  }
  for (int i = 0; i < 2; i++) {
    assert_ok(evaluate(&arena, &environments[i], "v", NULL, NULL, &handle));
    assert_ok(evaluate(&arena, &environments[i], "read", handle, NULL, &value));
    assert_int_equal(floe_tensor_integer(value, 0), 10 + i);
    floe_resources_destroy(environments[i].resources);
    floe_threads_destroy(environments[i].threads);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(operands_give_results),
      cmocka_unit_test(the_untaken_output_of_a_switch_is_dead),
      cmocka_unit_test(each_failure_is_a_status_that_names_the_node),
      cmocka_unit_test(state_lives_in_the_callers_resource_manager),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
