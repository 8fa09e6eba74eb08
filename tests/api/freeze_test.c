// What freezing promises about names, signatures and size.

#include "compile/package.h"
#include "passes/pipeline.h"
#include "session/unit.h"
#include "support/model_case.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
  const char *path;
  const char *text;
  floe_report *report;
} frozen;

static void free_report(void *report) {
  floe_report_free(report);
}

static floe_status try_freeze(floe_arena *arena, const char *source, floe_options options,
                              frozen *result) {
  const char *folder = scratch_folder(arena);
  const char *path = path_in(arena, folder, "source.mlir");
  write_file(path, floe_bytes_of(source));
  result->path = path_in(arena, folder, "frozen.mlir");
  FLOE_TRY(floe_freeze(path, result->path, &options, &result->report));
  result->text = read_file(arena, result->path).data;
  return floe_arena_own(arena, result->report, free_report);
}

static frozen freeze(floe_arena *arena, const char *source, floe_options options) {
  frozen result = {0};
  assert_ok(try_freeze(arena, source, options, &result));
  return result;
}

static const char parts[] = "tfg.graph {\n"
                            "  %x = Placeholder {dtype = f32}\n"
                            "  %parts:3 = Unpack(%x) {num = 3}\n"
                            "  %y = Neg(%parts#2)\n"
                            "  %c = Const {value = dense<[1.0, 2.0, 3.0]> : tensor<3xf32>}\n"
                            "  %known:3 = Unpack(%c) {num = 3}\n"
                            "}\n";

static void a_typed_output_keeps_its_name_and_index(void **state) {
  FLOE_SCOPED_ARENA(arena);
  frozen result =
      freeze(&arena, parts, (floe_options){.outputs = LIST("parts:2", "y", "x", "parts")});
  const char *const expected[] = {"parts:2", "y:0", "x:0", "parts:0"};
  for (size_t i = 0; i < FLOE_COUNT(expected); i++) {
    assert_string_equal(result.report->outputs.items[i].name, expected[i]);
  }
  assert_int_equal(result.report->nodes_after, 3);
}

static void a_fed_or_folded_result_gets_its_index_in_its_name(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_options options = {.inputs = LIST("parts:2"), .outputs = LIST("y", "known:1")};
  frozen result = freeze(&arena, parts, options);
  assert_string_equal(result.report->inputs.items[0].name, "parts_2:0");
  assert_string_equal(result.report->outputs.items[1].name, "known_1:0");
  assert_null(strstr(result.text, "Unpack"));
}

static void a_declared_input_stays_though_nothing_uses_it(void **state) {
  FLOE_SCOPED_ARENA(arena);
  frozen result =
      freeze(&arena, parts, (floe_options){.inputs = LIST("x"), .outputs = LIST("known")});
  assert_int_equal(result.report->inputs.count, 1);
  assert_non_null(strstr(result.text, "Placeholder name(\"x\")"));
}

static const char training[] = "tfg.graph {\n"
                               "  %x = Placeholder {dtype = f32}\n"
                               "  %labels = Placeholder {dtype = f32}\n"
                               "  %training = Placeholder {dtype = i1}\n"
                               "  %branch:2 = Switch(%x, %training)\n"
                               "  %error = Sub(%branch#1, %labels)\n"
                               "  %plain = Neg(%branch#0)\n"
                               "  %y:2 = Merge(%plain, %error)\n"
                               "}\n";

static void a_needed_placeholder_that_is_no_input_is_an_error(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_options options = {.inputs = LIST("x", "labels"), .outputs = LIST("y")};
  assert_error(try_freeze(&arena, training, options, &(frozen){0}),
               "placeholder 'training' (bool), which is no input");
}

static void a_placeholder_that_only_a_dead_branch_reads_is_not_needed(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_options options = {.outputs = LIST("y"), .values = LIST("training=false"), .verify = true};
  frozen result = freeze(&arena, training, options);
  assert_int_equal(result.report->inputs.count, 1);
  assert_int_equal(result.report->nodes_after, 2);
}

static void a_fixed_shape_reaches_the_outputs(void **state) {
  FLOE_SCOPED_ARENA(arena);
  frozen result =
      freeze(&arena, parts, (floe_options){.outputs = LIST("y"), .shapes = LIST("x=3,?,5")});
  const floe_tensor_spec *y = result.report->outputs.items;
  assert_int_equal(y->rank, 2);
  assert_int_equal(y->dims[0], -1);
  assert_int_equal(y->dims[1], 5);
}

static void signatures_share_their_weights_and_each_feeds_its_own_tensors(void **state) {
  FLOE_SCOPED_ARENA(arena);
  model_case sample = read_model_case(&arena, "signatures_that_feed_different_tensors");
  const char *path = path_in(&arena, scratch_folder(&arena), "frozen");
  floe_report *report = NULL;
  assert_ok(floe_freeze(sample.model, path, &(floe_options){.verify = true}, &report));
  assert_ok(floe_arena_own(&arena, report, free_report));
  assert_int_equal(report->signature_count, 2);
  // Two inputs, two weights, MatMul, Tanh, and a Mul for each signature.
  assert_int_equal(report->nodes_after, 8);
  assert_string_equal(read_file(&arena, path_in(&arena, path, "assets.extra/note.txt")).data,
                      "kept\n");
  floe_options head = {.signature = "head"};
  const char *const *feeds = LIST("hidden=[[1,2,3]]");
  assert_tensors_close(run_model(&arena, load_model(&arena, path, &head), feeds)[0],
                       run_model(&arena, load_model(&arena, sample.model, &head), feeds)[0]);
}

static floe_status write_weights(floe_output *output, void *argument) {
  const floe_checkpoint_items *weights = argument;
  return floe_checkpoint_write(output, "variables/variables", weights->items, weights->count);
}

// The limit is a few bytes here, where freezing has protobuf's.
static void weights_past_the_limit_move_into_a_checkpoint(void **state) {
  static const char *const names[] = {"variables_in_nested_branches_and_loops",
                                      "resource_in_v1_loop", "table_of_constants", "counter"};
  for (size_t i = 0; i < FLOE_COUNT(names); i++) {
    FLOE_SCOPED_ARENA(arena);
    model_case sample = read_model_case(&arena, names[i]);
    const char *path = path_in(&arena, scratch_folder(&arena), "frozen");
    floe_unit *unit = NULL;
    floe_interface interface;
    floe_checkpoint_items weights = {0};
    assert_ok(floe_unit_open(sample.model, &sample.options, FLOE_TARGET_SAVED_MODEL, &unit));
    assert_ok(floe_unit_select(unit, &sample.options, &interface));
    assert_ok(floe_pipeline_optimize(&unit->compilation));
    assert_ok(floe_finish_interface(&unit->compilation, &interface));
    assert_ok(floe_pipeline_embed(&unit->compilation));
    assert_ok(floe_drop_unused_functions(&unit->compilation));
    assert_ok(floe_move_weights_out(&unit->compilation, 8, &weights));
    assert_true(weights.count > 0);
    floe_save_options saving = {.add_files = write_weights, .add_files_argument = &weights};
    assert_ok(floe_module_save(unit->module, path, &saving, NULL));
    floe_unit_destroy(unit);
    assert_gives_expected(&arena, load_model(&arena, path, NULL), &sample);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_typed_output_keeps_its_name_and_index),
      cmocka_unit_test(a_fed_or_folded_result_gets_its_index_in_its_name),
      cmocka_unit_test(a_declared_input_stays_though_nothing_uses_it),
      cmocka_unit_test(a_needed_placeholder_that_is_no_input_is_an_error),
      cmocka_unit_test(a_placeholder_that_only_a_dead_branch_reads_is_not_needed),
      cmocka_unit_test(a_fixed_shape_reaches_the_outputs),
      cmocka_unit_test(signatures_share_their_weights_and_each_feeds_its_own_tensors),
      cmocka_unit_test(weights_past_the_limit_move_into_a_checkpoint),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
