// One loaded model, called in many ways.

#include "session/callable.h"
#include "support/check.h"
#include "support/graph_text.h"

#define FLOATS TYPE("T", FLOAT)
#define SCALAR ATTR("shape", "shape {}")

// y = x * gain, and `set` stores x in gain, which starts as 2. `spin` never ends.
// clang-format off
static const char gain_graph[] =
    INPUT("x", FLOAT)
    CONST("two", FLOAT, "", "float_val: 2")
    NODE("gain", "VarHandleOp", TYPE("dtype", FLOAT) SCALAR)
    NODE("init", "AssignVariableOp", IN("gain") IN("two") TYPE("dtype", FLOAT))
    NODE("set", "AssignVariableOp", IN("gain") IN("x") TYPE("dtype", FLOAT))
    NODE("read", "ReadVariableOp", IN("gain") TYPE("dtype", FLOAT))
    NODE("y", "Mul", IN("x") IN("read") FLOATS)
    NODE("enter", "Enter", IN("x") FLOATS ATTR("frame_name", "s: 'loop'"))
    NODE("merge", "Merge", IN("enter") IN("next") FLOATS ATTR("N", "i: 2"))
    NODE("same", "Equal", IN("merge") IN("merge") FLOATS)
    NODE("goes_on", "LoopCond", IN("same"))
    NODE("switch", "Switch", IN("merge") IN("goes_on") FLOATS)
    NODE("next", "NextIteration", IN("switch:1") FLOATS)
    NODE("spin", "Exit", IN("switch") FLOATS);
// clang-format on

static void release_callable(void *callable) {
  floe_callable_release(callable);
}

static floe_session *own_session(floe_arena *arena, floe_status status,
                                 floe_session *const *session) {
  assert_ok(status);
  assert_ok(floe_arena_own(arena, *session, floe_object_release));
  return *session;
}

static floe_session *open_gain(floe_arena *arena) {
  floe_session *session = NULL;
  floe_options options = {.initializers = LIST("init")};
  return own_session(arena, floe_session_open_bytes(floe_bytes_of(gain_graph), &options, &session),
                     &session);
}

static floe_session *open_model(floe_arena *arena, const char *path) {
  floe_session *session = NULL;
  return own_session(arena, floe_session_open(path, NULL, &session), &session);
}

static floe_callable *compile(floe_arena *arena, floe_session *session, floe_call_spec spec) {
  floe_callable *callable;
  assert_ok(floe_session_callable(session, &spec, &callable));
  assert_ok(floe_arena_own(arena, callable, release_callable));
  return callable;
}

#define NAMES(...)                                                                                 \
  { LIST(__VA_ARGS__), FLOE_COUNT(LIST(__VA_ARGS__)) - 1 }

// Gives the one output, or 0 if there is none.
static float run_on(floe_callable *callable, float value) {
  FLOE_SCOPED_TENSOR(x);
  FLOE_SCOPED_TENSOR(y);
  assert_ok(floe_tensor_from(FLOE_FLOAT32, FLOE_SCALAR, &value, &x));
  assert_ok(floe_callable_run(callable, NULL, &x, 1, &y, floe_callable_outputs(callable).count));
  return y ? *(const float *)y->data : 0;
}

static bool reads_a_variable(const floe_callable *callable) {
  FLOE_EACH_NODE (node, callable->executable->unit->module->main) {
    if (floe_node_is(node, "VarHandleOp")) {
      return true;
    }
  }
  return false;
}

static void a_variable_is_folded_until_it_keeps_changing(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_session *session = open_gain(&arena);
  floe_callable *scale = compile(&arena, session, (floe_call_spec){.fetches = NAMES("y")});
  floe_callable *set = compile(&arena, session, (floe_call_spec){.targets = NAMES("set")});
  assert_true(run_on(scale, 10) == 20);
  run_on(set, 3);
  assert_true(run_on(scale, 10) == 30);
  assert_false(reads_a_variable(scale));
  for (int gain = 4; gain < 10; gain++) {
    run_on(set, (float)gain);
    assert_true(run_on(scale, 10) == (float)(10 * gain));
  }
  assert_true(reads_a_variable(scale));
  assert_in_range(session->compilations, 3, 5);
}

static void a_late_callable_does_not_reset_the_state(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_session *session = open_gain(&arena);
  run_on(compile(&arena, session, (floe_call_spec){.targets = NAMES("set")}), 7);
  assert_true(run_on(compile(&arena, session, (floe_call_spec){.fetches = NAMES("y")}), 1) == 7);
}

static void a_session_keeps_a_bounded_number_of_callables(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_session *session = open_gain(&arena);
  floe_call_spec held_spec = {.fetches = NAMES("y")};
  floe_callable *held = compile(&arena, session, held_spec);
  for (size_t i = 1; i < 2 * FLOE_MAX_CACHED_CALLABLES; i++) {
    // The bits of `i` pick the fetches.
    static const char *const nodes[] = {"x", "two", "read", "y", "y:0", "two:0", "read:0"};
    const char *fetches[FLOE_COUNT(nodes)];
    size_t count = 0;
    for (size_t bit = 0; bit < FLOE_COUNT(nodes); bit++) {
      if (i >> bit & 1) {
        fetches[count++] = nodes[bit];
      }
    }
    floe_callable *callable;
    assert_ok(
        floe_session_callable(session, &(floe_call_spec){.fetches = {fetches, count}}, &callable));
    floe_callable_release(callable);
  }
  int kept = 0;
  for (const floe_callable *callable = session->callables; callable; callable = callable->next) {
    kept++;
  }
  assert_int_equal(kept, FLOE_MAX_CACHED_CALLABLES + 2);
  assert_ptr_equal(compile(&arena, session, held_spec), held);
  assert_true(run_on(held, 4) == 8);
}

static void a_callable_keeps_its_session_and_runtime(void **state) {
  floe_runtime *runtime;
  floe_session *session;
  floe_callable *callable;
  assert_ok(floe_runtime_create(&(floe_runtime_options){.threads = 3}, &runtime));
  assert_int_equal(floe_runtime_threads(runtime), 3);
  floe_options options = {.outputs = LIST("y"), .initializers = LIST("init"), .runtime = runtime};
  assert_ok(floe_session_open_bytes(floe_bytes_of(gain_graph), &options, &session));
  assert_ok(floe_session_callable(session, NULL, &callable));
  floe_runtime_release(runtime);
  floe_session_release(session);
  assert_true(run_on(callable, 4) == 8);
  floe_callable_release(callable);
}

static void a_run_has_its_own_timeout_and_cancel(void **state) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_TENSOR(x);
  floe_tensor *y;
  floe_session *session = open_gain(&arena);
  floe_callable *spin = compile(&arena, session, (floe_call_spec){.fetches = NAMES("spin")});
  assert_ok(floe_tensor_from(FLOE_FLOAT32, FLOE_SCALAR, &(float){1}, &x));
  floe_status status = floe_callable_run(spin, &(floe_run_options){.timeout = 0.01}, &x, 1, &y, 1);
  assert_int_equal(floe_status_code(status), FLOE_TIMED_OUT);
  assert_error(status, "longer than its 0.01 seconds");
  assert_null(y);
  floe_cancel cancel = {.is_set = true};
  assert_error(floe_callable_run(spin, &(floe_run_options){&cancel, 100}, &x, 1, &y, 1),
               "cancelled");
  assert_error(floe_callable_run(spin, &(floe_run_options){.timeout = -1}, &x, 1, &y, 1),
               "timeout cannot be -1");
  assert_true(run_on(compile(&arena, session, (floe_call_spec){.fetches = NAMES("y")}), 4) == 8);
}

static void wrong_calls_are_refused(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_session *session = open_gain(&arena);
  floe_callable *callable = compile(&arena, session, (floe_call_spec){.fetches = NAMES("y")});
  floe_tensor *y;
  assert_error(floe_callable_run(callable, NULL, NULL, 0, &y, 1),
               "has 1 inputs and 1 outputs, and is given 0 and 1");
  floe_call_spec unfed = {.feeds = {LIST("x"), 0}, .fetches = NAMES("y")};
  assert_error(floe_session_callable(session, &unfed, &callable), "placeholder 'x'");
  assert_error(
      floe_session_callable(session, &(floe_call_spec){.fetches = NAMES("reed")}, &callable),
      "'read'");
  assert_error(floe_session_callable(session, &(floe_call_spec){.fetches = {NULL, 1}}, &callable),
               "is NULL");
  assert_error(floe_session_open_bytes(floe_bytes_of("no model"), NULL, &session), "<bytes>");
}

static void assert_keys(floe_tensor_specs specs, const char *const *keys) {
  size_t count = 0;
  for (; keys[count]; count++) {
    assert_true(count < specs.count);
    assert_string_equal(specs.items[count].key, keys[count]);
  }
  assert_int_equal(specs.count, count);
}

static void names_are_keys_tensors_or_inner_nodes(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *inner = "functional_1/flatten_1/Reshape";
  floe_session *session = open_model(&arena, "examples/digits/model");
  floe_callable *both =
      compile(&arena, session, (floe_call_spec){.fetches = NAMES(inner, "scores")});
  floe_callable *head = compile(&arena, session, (floe_call_spec){.feeds = NAMES(inner)});
  assert_keys(floe_callable_inputs(both), LIST("image"));
  assert_keys(floe_callable_outputs(both), LIST(inner, "scores"));
  assert_keys(floe_callable_outputs(head), LIST("scores"));

  FLOE_SCOPED_TENSOR(image);
  FLOE_SCOPED_TENSOR(expected);
  FLOE_SCOPED_TENSOR(scores);
  floe_tensor *results[2];
  assert_ok(floe_tensor_read_npy("examples/digits/in0.npy", &image));
  assert_ok(floe_tensor_read_npy("examples/digits/out0.npy", &expected));
  assert_ok(floe_callable_run(both, NULL, &image, 1, results, 2));
  assert_ok(floe_callable_run(head, NULL, results, 1, &scores, 1));
  for (int64_t i = 0; i < expected->count; i++) {
    assert_float_equal(((float *)results[1]->data)[i], ((float *)expected->data)[i], 1e-5);
    assert_float_equal(((float *)scores->data)[i], ((float *)expected->data)[i], 1e-5);
  }
  floe_tensor_release(results[0]);
  floe_tensor_release(results[1]);
}

static void a_node_inside_a_loop_cannot_be_fetched(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_session *session = open_model(&arena, "tests/models/gather_inside_loop/model");
  floe_callable *callable;
  assert_error(
      floe_session_callable(session, &(floe_call_spec){.fetches = NAMES("while/Less")}, &callable),
      "inside the branch or loop 'while'");
}

static void keys_are_those_of_the_named_signature(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_session *session =
      open_model(&arena, "tests/models/signatures_that_feed_different_tensors/model");
  floe_signature_summaries signatures = floe_session_signatures(session);
  assert_int_equal(signatures.count, 2);
  assert_string_equal(signatures.items[0].key, "head");
  assert_keys(signatures.items[0].inputs, LIST("hidden"));
  floe_callable *head = compile(&arena, session, (floe_call_spec){"head", .fetches = NAMES("y")});
  assert_keys(floe_callable_inputs(head), LIST("hidden"));
  assert_keys(
      floe_callable_inputs(compile(&arena, session, (floe_call_spec){.fetches = NAMES("y")})),
      LIST("x"));
  assert_error(
      floe_session_callable(session, &(floe_call_spec){"tail", .fetches = NAMES("y")}, &head),
      "no signature 'tail'");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_variable_is_folded_until_it_keeps_changing),
      cmocka_unit_test(a_late_callable_does_not_reset_the_state),
      cmocka_unit_test(a_session_keeps_a_bounded_number_of_callables),
      cmocka_unit_test(a_callable_keeps_its_session_and_runtime),
      cmocka_unit_test(a_run_has_its_own_timeout_and_cancel),
      cmocka_unit_test(wrong_calls_are_refused),
      cmocka_unit_test(names_are_keys_tensors_or_inner_nodes),
      cmocka_unit_test(a_node_inside_a_loop_cannot_be_fetched),
      cmocka_unit_test(keys_are_those_of_the_named_signature),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
