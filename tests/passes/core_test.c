// What golden text cannot show of the core passes.

#include <pthread.h>
#include <sys/resource.h>

#include "base/buffer.h"
#include "floe/floe.h"
#include "formats/checkpoint.h"
#include "runtime/plan.h"
#include "session/unit.h"
#include "support/model_case.h"
#include "support/text_form.h"

#define READONLY "readonly-references-to-resources"
#define INITIALIZE "initialize-variables-in-session-init"
#define SCALAR "dtype = i32, shape = #tf_type.shape<>"
#define CHAIN 5001

static void destroy_unit(void *unit) {
  floe_unit_destroy(unit);
}

static floe_unit *load(floe_arena *arena, const char *path) {
  floe_unit *unit;
  assert_ok(floe_unit_load(path, NULL, &unit));
  assert_ok(floe_arena_own(arena, unit, destroy_unit));
  return unit;
}

static floe_unit *unit_of(floe_arena *arena, const char *text) {
  const char *path = path_in(arena, scratch_folder(arena), "module.mlir");
  write_file(path, floe_bytes_of(text));
  return load(arena, path);
}

// A SavedModel without a checkpoint.
static const char *export(floe_arena *arena, floe_unit *unit) {
  const char *path = path_in(arena, scratch_folder(arena), "exported");
  assert_ok(floe_unit_save(unit, path, &(floe_options){.graph_only = true}));
  return path;
}

// Runs a node as the graph has it. Returns its first result, or 0 if it has none.
static int64_t run(floe_unit *unit, const char *name) {
  floe_node *node = node_named(unit->module->main, name);
  floe_value *value = node->outputs;
  floe_plan_request request = {unit->module->main, .fetches = {&value, node->output_count > 0},
                               .targets = {&node, 1}};
  floe_plan *plan;
  FLOE_SCOPED_TENSOR(result);
  assert_ok(floe_plan_create(&request, &plan));
  assert_ok(floe_plan_run(plan, &unit->context, NULL, &result));
  floe_plan_destroy(plan);
  return result ? floe_tensor_integer(result, 0) : 0;
}

static void assert_fails_and_changes_nothing(const char *text, const char *pass,
                                             const char *error) {
  FLOE_SCOPED_ARENA(arena);
  floe_unit *unit = unit_of(&arena, text);
  const char *before = print_mlir(&arena, unit->module);
  assert_error(floe_unit_run_pass(unit, pass), error);
  assert_string_equal(print_mlir(&arena, unit->module), before);
}

static void a_refused_reference_leaves_the_module_unchanged(void **state) {
  assert_fails_and_changes_nothing("tfg.graph {\n"
                                   "  %unused = VariableV2 {" SCALAR "}\n"
                                   "  %good = VariableV2 {" SCALAR ", shared_name = \"good\"}\n"
                                   "  %good.read = Identity(%good)\n"
                                   "  %bad = VariableV2 {" SCALAR "}\n"
                                   "  %bad.read = Identity(%bad)\n"
                                   "}\n",
                                   READONLY, "'bad'");
}

static void a_variable_that_cannot_be_fetched_leaves_the_module_unchanged(void **state) {
  assert_fails_and_changes_nothing(
      "module attributes {floe.initializers = [\"start\"]} { tfg.graph {\n"
      "  %size = Const {value = dense<1> : tensor<i32>}\n"
      "  %good = VarHandleOp {" SCALAR ", shared_name = \"good\"}\n"
      "  %set = AssignVariableOp(%good, %size)\n"
      "  %any = Const {value = dense<-1> : tensor<i32>}\n"
      "  %list = TensorListReserve(%any, %size) {element_dtype = f32}\n"
      "  %bad = VarHandleOp {dtype = !tf_type.variant, shape = #tf_type.shape<>,"
      " shared_name = \"bad\"}\n"
      "  %start = AssignVariableOp(%bad, %list) [%set]\n"
      "}}\n",
      INITIALIZE, "'bad' (VarHandleOp): its value, of type variant, cannot be fetched");
}

static long peak_megabytes(void) {
  struct rusage usage;
  assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
  return usage.ru_maxrss / 1024;
}

// Each would take 8 GiB.
static void a_fold_that_would_grow_is_refused_before_memory_is_spent(void **state) {
  static const char *const names[][2] = {{"fill", "Fill"},  {"range", "Range"},
                                         {"tile", "Tile"},  {"spread", "BroadcastTo"},
                                         {"hot", "OneHot"}, {"padded", "Pad"}};
  FLOE_SCOPED_ARENA(arena);
  floe_unit *unit =
      unit_of(&arena, "tfg.graph {\n"
                      "  %one = Const {value = dense<1> : tensor<i32>}\n"
                      "  %most = Const {value = dense<2147483647> : tensor<i32>}\n"
                      "  %pair = Const {value = dense<[[1, 2]]> : tensor<1x2xi32>}\n"
                      "  %dims = Const {value = dense<[1073741824, 2]> : tensor<2xi32>}\n"
                      "  %rims = Const {value = dense<23170> : tensor<2x2xi32>}\n"
                      "  %fill = Fill(%dims, %one)\n"
                      "  %range = Range(%one, %most, %one)\n"
                      "  %tile = Tile(%pair, %dims)\n"
                      "  %spread = BroadcastTo(%pair, %dims)\n"
                      "  %hot = OneHot(%one, %most, %one, %most)\n"
                      "  %padded = Pad(%pair, %rims)\n"
                      "}\n");
  long before = peak_megabytes();
  assert_ok(floe_unit_run_pass(unit, "constant-fold"));
  assert_true(peak_megabytes() - before < 64);
  for (size_t i = 0; i < FLOE_COUNT(names); i++) {
    assert_string_equal(floe_node_op(node_named(unit->module->main, names[i][0])), names[i][1]);
  }
}

// The operand has `count` numbers of four bytes, which are all different.
static const char *op_after_folding(int count, const char *users) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(text);
  floe_buffer_append_text(
      &text, "tfg.graph {\n  %x = Placeholder {dtype = i32}\n  %w = Const {value = dense<[0");
  for (int i = 1; i < count; i++) {
    floe_buffer_printf(&text, ",%d", i);
  }
  floe_buffer_printf(&text, "]> : tensor<%dxi32>}\n%s\n}\n", count, users);
  floe_unit *unit = unit_of(&arena, floe_buffer_text(&text));
  assert_ok(floe_unit_run_pass(unit, "constant-fold"));
  return floe_node_is(node_named(unit->module->main, "y"), "Const") ? "Const" : "other";
}

static void a_large_fold_must_free_as_much_as_it_makes(void **state) {
  const char *shared = "%y = Neg(%w)\n%z = AddV2(%x, %w)";
  assert_string_equal(op_after_folding(16384, shared), "Const");
  assert_string_equal(op_after_folding(16385, shared), "other");
  assert_string_equal(op_after_folding(16385, "%y = Neg(%w)"), "Const");
  assert_string_equal(op_after_folding(16385, "%y = Cast(%w) {DstT = i64}"), "other");
  assert_string_equal(op_after_folding(16385, "%a = Neg(%w)\n%b = Neg(%w)\n%y = Mul(%a, %b)"),
                      "Const");
}

static void *fold(void *unit) {
  return floe_unit_run_pass(unit, "constant-fold");
}

static void two_modules_fold_in_two_threads(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_unit *units[2];
  pthread_t threads[2];
  for (int i = 0; i < 2; i++) {
    FLOE_SCOPED_BUFFER(text);
    floe_buffer_printf(&text, "tfg.graph {\n%%n0 = Const {value = dense<%d> : tensor<i32>}\n",
                       i + 1);
    for (int k = 1; k < CHAIN; k++) {
      floe_buffer_printf(&text, "%%n%d = AddV2(%%n%d, %%n0)\n", k, k - 1);
    }
    floe_buffer_append_char(&text, '}');
    units[i] = unit_of(&arena, floe_buffer_text(&text));
  }
  for (int i = 0; i < 2; i++) {
    assert_int_equal(pthread_create(&threads[i], NULL, fold, units[i]), 0);
  }
  for (int i = 0; i < 2; i++) {
    void *status;
    assert_int_equal(pthread_join(threads[i], &status), 0);
    assert_ok(status);
    const floe_graph *graph = units[i]->module->main;
    assert_int_equal(graph->node_count, 1);
    assert_int_equal(floe_tensor_integer(floe_value_constant(graph->first->outputs), 0),
                     CHAIN * (i + 1));
  }
}

// The collections are {"cond_context": ["dead:0"]} and {"kept": ["two:0"]}.
static void a_record_of_a_branch_goes_with_the_branch(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_unit *unit =
      unit_of(&arena, "module attributes {floe.tags = [], floe.meta_graph_fields = \"0x"
                      "221A0A0C636F6E645F636F6E74657874120A12080A06646561643A30"
                      "22110A046B65707412090A070A0574776F3A30\"} { tfg.graph {\n"
                      "  %two = Const {value = dense<2> : tensor<i32>}\n"
                      "  %yes = Const {value = dense<true> : tensor<i1>}\n"
                      "  %switch:2 = Switch(%two, %yes)\n"
                      "  %dead = Neg(%switch#0)\n"
                      "  %y:2 = Merge(%dead, %switch#1)\n"
                      "}}\n");
  const floe_bytes *fields = &unit->module->serving.other_fields;
  assert_ok(floe_unit_run_pass(unit, "merge-duplicates"));
  assert_non_null(memmem(fields->data, fields->size, "cond_context", strlen("cond_context")));
  assert_ok(floe_unit_run_pass(unit, "constant-fold"));
  assert_null(memmem(fields->data, fields->size, "cond_context", strlen("cond_context")));
  assert_non_null(memmem(fields->data, fields->size, "kept", strlen("kept")));
  assert_string_equal(floe_node_op(node_named(unit->module->main, "y")), "Const");
  assert_string_equal(floe_node_op(node_named(unit->module->main, "two")), "Const");
}

// The variable starts at 10. The first initializer copies it, through the very nodes that `count`
// uses, which adds 1 to it.
static void assignments_run_before_the_initializer_and_never_again(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_unit *unit =
      unit_of(&arena, "module attributes {floe.initializers = [\"start\"]} { tfg.graph {\n"
                      "  %one = Const {value = dense<1> : tensor<i32>}\n"
                      "  %v = VarHandleOp {" SCALAR ", shared_name = \"v\"}\n"
                      "  %copy = VarHandleOp {" SCALAR ", shared_name = \"copy\"}\n"
                      "  %read = ReadVariableOp(%v) {dtype = i32}\n"
                      "  %start = AssignVariableOp(%copy, %read)\n"
                      "  %add = AssignAddVariableOp(%v, %one) [%read]\n"
                      "  %count = Identity(%read) [%add]\n"
                      "  %copied = ReadVariableOp(%copy) {dtype = i32}\n"
                      "}}\n");
  FLOE_SCOPED_TENSOR(ten);
  FLOE_SCOPED_TENSOR(zero);
  assert_ok(floe_tensor_from(FLOE_INT32, FLOE_SCALAR, &(int32_t){0}, &zero));
  floe_output *output;
  const char *folder = path_in(&arena, scratch_folder(&arena), "state");
  assert_ok(floe_tensor_from(FLOE_INT32, FLOE_SCALAR, &(int32_t){10}, &ten));
  assert_ok(floe_output_open(&arena, folder, &(floe_output_options){.is_folder = true}, &output));
  floe_checkpoint_item items[] = {{"v", ten}, {"copy", zero}};
  assert_ok(floe_checkpoint_write(output, "model", items, FLOE_COUNT(items)));
  assert_ok(floe_output_commit(output));
  unit->compilation.state.checkpoint = path_in(&arena, folder, "model");
  assert_ok(floe_unit_run_pass(unit, INITIALIZE));
  floe_unit *exported = load(&arena, export(&arena, unit));
  assert_int_equal(exported->module->serving.initializers.count, 1);
  run(exported, exported->module->serving.initializers.items[0]);
  for (int call = 0; call < 3; call++) {
    assert_int_equal(run(exported, "count"), 10 + call);
  }
  assert_int_equal(run(exported, "copied"), 10);
}

// Only a function that another calls names `inner`, and nothing gives `idle` a value.
static void a_handle_in_a_nested_function_counts_and_one_without_a_value_does_not(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_unit *unit =
      unit_of(&arena, "module attributes {floe.initializers = [\"first\", \"second\"]} {\n"
                      "tfg.graph {\n"
                      "  %idle = VarHandleOp {" SCALAR ", shared_name = \"idle\"}\n"
                      "  %first = NoOp\n"
                      "  %second = tfg.set()\n"
                      "  %y = tfg.outer()\n"
                      "}\n"
                      "tfg.func @outer() -> (i32) attributes {is_stateful} {\n"
                      "  %call = StatefulPartitionedCall() {f = @get, Tin = [], Tout = [i32]}\n"
                      "  return(%call)\n"
                      "}\n"
                      "tfg.func @get() -> (i32) attributes {is_stateful} {\n"
                      "  %inner = VarHandleOp {" SCALAR ", shared_name = \"inner\"}\n"
                      "  %read = ReadVariableOp(%inner) {dtype = i32}\n"
                      "  return(%read)\n"
                      "}\n"
                      "tfg.func @set() attributes {is_stateful} {\n"
                      "  %inner = VarHandleOp {" SCALAR ", shared_name = \"inner\"}\n"
                      "  %seven = Const {value = dense<7> : tensor<i32>}\n"
                      "  %write = AssignVariableOp(%inner, %seven)\n"
                      "  return [%write]\n"
                      "}}\n");
  assert_ok(floe_unit_run_pass(unit, INITIALIZE));
  int assignments = 0;
  FLOE_EACH_NODE (node, unit->module->main) {
    assignments += floe_node_is(node, "AssignVariableOp");
  }
  assert_int_equal(assignments, 1);
  floe_unit *exported = load(&arena, export(&arena, unit));
  run(exported, "first");
  assert_int_equal(run(exported, "y"), 7);
}

static void a_model_with_its_values_in_the_initializer_needs_no_checkpoint(void **state) {
  static const char *const names[] = {"counter", "variable_changed_by_the_initializer",
                                      "moving_average_placed_with_its_weight",
                                      "partitioned_embedding", "variables_of_every_type"};
  for (size_t i = 0; i < FLOE_COUNT(names); i++) {
    FLOE_SCOPED_ARENA(arena);
    model_case sample = read_model_case(&arena, names[i]);
    floe_unit *unit = load(&arena, sample.model);
    assert_ok(floe_unit_run_pass(unit, INITIALIZE));
    floe_options options = sample.options;
    options.checkpoint = NULL;
    assert_gives_expected(&arena, load_model(&arena, export(&arena, unit), &options), &sample);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_fold_that_would_grow_is_refused_before_memory_is_spent),
      cmocka_unit_test(a_large_fold_must_free_as_much_as_it_makes),
      cmocka_unit_test(two_modules_fold_in_two_threads),
      cmocka_unit_test(a_record_of_a_branch_goes_with_the_branch),
      cmocka_unit_test(a_refused_reference_leaves_the_module_unchanged),
      cmocka_unit_test(a_variable_that_cannot_be_fetched_leaves_the_module_unchanged),
      cmocka_unit_test(assignments_run_before_the_initializer_and_never_again),
      cmocka_unit_test(a_handle_in_a_nested_function_counts_and_one_without_a_value_does_not),
      cmocka_unit_test(a_model_with_its_values_in_the_initializer_needs_no_checkpoint),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
