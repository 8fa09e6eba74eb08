// Every model in tests/models, through every way of freezing and running it.

#include <stdio.h>

#include "convert/load.h"
#include "platform/path.h"
#include "support/model_case.h"
#include "support/module.h"

typedef void case_test(floe_arena *arena, const model_case *sample);

static void for_each_case(case_test *test) {
  FLOE_SCOPED_ARENA(listing);
  floe_names names;
  assert_ok(floe_path_list(&listing, MODELS, &names));
  assert_true(names.count > 20);
  for (size_t i = 0; i < names.count; i++) {
    FLOE_SCOPED_ARENA(arena);
    print_message("%s\n", names.items[i]);
    model_case sample = read_model_case(&arena, names.items[i]);
    test(&arena, &sample);
  }
}

static bool holds_op(floe_module *module, const char *op) {
  for (size_t i = 0; i < module->functions.count; i++) {
    assert_ok(floe_function_load(module->functions.items[i]));
  }
  return floe_map_find(&module->opcodes, floe_bytes_of(op)) != NULL;
}

static void assert_lean(floe_arena *arena, const char *path, const model_case *sample) {
  static const char *const never[] = {"VariableV2", "VarHandleOp", "ReadVariableOp", "RestoreV2"};
  floe_module *module = NULL;
  floe_model_files files;
  assert_ok(floe_module_load(path, &(floe_load_options){0}, &module, &files));
  own_module(arena, module);
  for (size_t i = 0; i < FLOE_COUNT(never); i++) {
    assert_false(holds_op(module, never[i]));
  }
  bool has_call =
      holds_op(module, "PartitionedCall") || holds_op(module, "StatefulPartitionedCall");
  assert_int_equal(has_call, model_case_has(sample, "compiled"));
  const json_t *expect = json_object_get(sample->spec, "expect");
  size_t i;
  const json_t *op;
  json_array_foreach (json_object_get(expect, "absent"), i, op) {
    assert_false(holds_op(module, json_string_value(op)));
  }
  json_array_foreach (json_object_get(expect, "present"), i, op) {
    assert_true(holds_op(module, json_string_value(op)));
  }
  const json_t *limit = json_object_get(expect, "max_bytes");
  assert_true(!limit || files.contents->bytes.size <= (size_t)json_integer_value(limit));
}

static void run_source(floe_arena *arena, const model_case *sample) {
  assert_gives_expected(arena, load_model(arena, sample->model, &sample->options), sample);
}

static void a_source_gives_tensorflows_outputs(void **state) {
  for_each_case(run_source);
}

// A GraphDef has no keys, so it is held against the source, which the test above holds against
// TensorFlow.
static void assert_graph_agrees(floe_arena *arena, const char *path, const model_case *sample) {
  floe_model *source = load_model(arena, sample->model, &sample->options);
  floe_model *frozen = NULL;
  floe_tensor *inputs[4] = {0};
  floe_difference differences[8];
  assert_ok(floe_model_load_like(path, &sample->options, source, &frozen));
  assert_ok(floe_model_feed(source, sample->options.feeds, false, inputs));
  for (int call = 0; call < 2; call++) {
    assert_ok(floe_model_compare(source, frozen, inputs, FLOE_DEFAULT_TOLERANCE, differences));
    for (size_t i = 0; i < floe_model_outputs(source).count; i++) {
      assert_int_equal(differences[i].mismatches, 0);
    }
  }
  for (size_t i = 0; i < FLOE_COUNT(inputs); i++) {
    floe_tensor_release(inputs[i]);
  }
  floe_model_destroy(frozen);
}

static void freeze_to_graphs(floe_arena *arena, const model_case *sample) {
  static const char *const names[] = {"frozen.pb", "frozen.pbtxt", "frozen.mlir"};
  const char *folder = scratch_folder(arena);
  floe_options options = sample->options;
  options.verify = true;
  for (size_t i = 0; i < FLOE_COUNT(names); i++) {
    const char *path = path_in(arena, folder, names[i]);
    floe_status status = floe_freeze(sample->model, path, &options, NULL);
    if (model_case_has(sample, "stateful")) {
      assert_error(status, "cannot hold state");
      assert_int_equal(floe_path_kind_of(path), FLOE_PATH_MISSING);
      return;
    }
    assert_ok(status);
    assert_graph_agrees(arena, path, sample);
  }
  assert_lean(arena, path_in(arena, folder, names[0]), sample);
  const char *again = path_in(arena, folder, "again.pb");
  assert_ok(floe_freeze(sample->model, again, &sample->options, NULL));
  assert_true(floe_bytes_equal(read_file(arena, again),
                               read_file(arena, path_in(arena, folder, names[0]))));
}

static void a_frozen_graph_is_right_lean_and_reproducible(void **state) {
  for_each_case(freeze_to_graphs);
}

static void freeze_to_saved_models(floe_arena *arena, const model_case *sample) {
  for (int keeps = 0; keeps < 2; keeps++) {
    const char *path = path_in(arena, scratch_folder(arena), "frozen");
    floe_options options = sample->options;
    options.keep_variables = keeps;
    options.verify = true;
    assert_ok(floe_freeze(sample->model, path, &options, NULL));
    // One that keeps a function has a checkpoint for Python's sake, and does as well without it.
    bool has_checkpoint = remove(path_in(arena, path, "variables/variables.index")) == 0;
    assert_false(has_checkpoint && keeps);
    floe_model *source = load_model(arena, sample->model, &sample->options);
    floe_model *frozen = load_model(arena, path, NULL);
    assert_gives_expected(arena, source, sample);
    assert_gives_expected(arena, frozen, sample);
    floe_tensor **expected = run_model(arena, source, options.feeds);
    floe_tensor **actual = run_model(arena, frozen, options.feeds);
    for (size_t i = 0; i < floe_model_outputs(source).count; i++) {
      assert_tensors_close(actual[i], expected[i]);
    }
  }
}

static void a_frozen_saved_model_needs_no_checkpoint_and_keeps_its_state(void **state) {
  for_each_case(freeze_to_saved_models);
}

static void embed_with_the_pass(floe_arena *arena, const model_case *sample) {
  const char *path = path_in(arena, scratch_folder(arena), "embedded");
  floe_unit *unit = NULL;
  if (sample->options.outputs) {
    return;
  }
  assert_ok(floe_unit_load(sample->model, NULL, &unit));
  assert_ok(floe_unit_run_pass(unit, "constant-fold"));
  assert_ok(floe_unit_run_pass(unit, "initialize-variables-in-session-init"));
  assert_ok(
      floe_unit_save(unit, path, &(floe_options){.graph_only = !model_case_has(sample, "tables")}));
  floe_unit_destroy(unit);
  assert_gives_expected(arena, load_model(arena, path, NULL), sample);
}

static void values_in_the_session_initializer_stand_in_for_the_checkpoint(void **state) {
  for_each_case(embed_with_the_pass);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_source_gives_tensorflows_outputs),
      cmocka_unit_test(a_frozen_graph_is_right_lean_and_reproducible),
      cmocka_unit_test(a_frozen_saved_model_needs_no_checkpoint_and_keeps_its_state),
      cmocka_unit_test(values_in_the_session_initializer_stand_in_for_the_checkpoint),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
