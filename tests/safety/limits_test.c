// Small files that ask for much memory, work or time.

#include <pthread.h>
#include <unistd.h>

#include "api/feeds.h"
#include "base/memory.h"
#include "base/system.h"
#include "convert/load.h"
#include "runtime/plan.h"
#include "support/graph_text.h"
#include "support/model_case.h"
#include "support/module.h"

#define NO_DIMS ""
#define FILL(name, dims)                                                                           \
  CONST(name "/dims", INT64, DIM(2), "int64_val: " dims)                                           \
  CONST(name "/one", FLOAT, NO_DIMS, "float_val: 1")                                               \
  NODE(name, "Fill", IN(name "/dims") IN(name "/one") TYPE("T", FLOAT) TYPE("index_type", INT64))

// Reads a variable that `init_all_tables` sets to "value".
#define INITIALIZED                                                                                \
  NODE("v", "VarHandleOp",                                                                         \
       TYPE("dtype", FLOAT) ATTR("shape", "shape { unknown_rank: true }")                          \
           ATTR("shared_name", "s: 'v'"))                                                          \
  NODE("init_all_tables", "AssignVariableOp", IN("v") IN("value") TYPE("dtype", FLOAT))            \
  NODE("y", "ReadVariableOp", IN("v") TYPE("dtype", FLOAT))

#define CONVOLUTION(name)                                                                          \
  CONST("images", FLOAT, DIM(1) DIM(3000) DIM(3000) DIM(1), "float_val: 1")                        \
  CONST("filter", FLOAT, DIM(2900) DIM(2900) DIM(1) DIM(1), "float_val: 1")                        \
  NODE(name, "Conv2D",                                                                             \
       IN("images") IN("filter") TYPE("T", FLOAT) ATTR("padding", "s: 'VALID'")                    \
           ATTR("strides", "list { i: [1, 1, 1, 1] }"))

#define ENDLESS_LOOP(name)                                                                         \
  CONST("start", FLOAT, NO_DIMS, "float_val: 1")                                                   \
  NODE(name, "While",                                                                              \
       IN("start") ATTR("T", "list { type: DT_FLOAT }") ATTR("cond", "func { name: 'negate' }")    \
           ATTR("body", "func { name: 'negate' }"))                                                \
  "library { function { signature { name: 'negate' input_arg { name: 'x' type: DT_FLOAT } "        \
  "output_arg { name: 'y' type: DT_FLOAT } } "                                                     \
  "node_def { name: 'n' op: 'Neg' input: 'x' " TYPE("T",                                           \
                                                    FLOAT) "} ret { key: 'y' value: 'n:y:0' } } }"

static const char *write_graph(floe_arena *arena, const char *text) {
  const char *path = path_in(arena, scratch_folder(arena), "graph.pbtxt");
  write_file(path, floe_bytes_of(text));
  return path;
}

static floe_status freeze(floe_arena *arena, const char *text, floe_module **frozen) {
  const char *output = path_in(arena, scratch_folder(arena), "frozen.pb");
  FLOE_TRY(
      floe_freeze(write_graph(arena, text), output, &(floe_options){.outputs = LIST("y")}, NULL));
  FLOE_TRY(floe_module_load(output, &(floe_load_options){0}, frozen, NULL));
  own_module(arena, *frozen);
  return FLOE_OK;
}

static void assert_left_undone(const char *text, const char *op) {
  FLOE_SCOPED_ARENA(arena);
  floe_module *frozen = NULL;
  assert_ok(freeze(&arena, text, &frozen));
  assert_string_equal(floe_node_op(node_named(frozen->main, "y")), op);
}

static void assert_refused(const char *text, const char *part) {
  FLOE_SCOPED_ARENA(arena);
  floe_module *frozen;
  assert_error(freeze(&arena, text, &frozen), part);
}

static void the_docs_list_each_limit_with_its_value(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *docs = read_file(&arena, "docs/limits.md").data;
  const char *line = read_file(&arena, "src/base/limits.h").data;
  int unmatched = 0;
  for (; (line = strstr(line, "\n#define ")); line++, unmatched--) {
    char name[64];
    char value[64];
    const char *row = NULL;
    assert_int_equal(sscanf(line, "\n#define %63s %63[^\n]", name, value), 2);
    // The code says "(INT64_C(1) << 30)" where the docs say "2^30".
    const char *shift = strstr(value, "<< ");
    assert_ok(shift ? floe_arena_printf(&arena, &row, "| `%s` | 2^%.*s |", name,
                                        (int)strlen(shift) - 4, shift + 3)
                    : floe_arena_printf(&arena, &row, "| `%s` | %s |", name, value));
    if (!strstr(docs, row) || (shift && !strstr(value, "(1"))) {
      fail_msg("docs/limits.md lacks %s", row);
    }
  }
  for (line = docs; (line = strstr(line, "| `FLOE_")); line++) {
    unmatched++;
  }
  assert_int_equal(unmatched, 0);
}

static void folds_that_need_much_memory_are_left_undone(void **state) {
  assert_left_undone(FILL("y", "[65536, 32768]"), "Fill");
  assert_left_undone(
      CONST("x", FLOAT, DIM(60000000000), "float_val: 1") CONST("one", INT32, DIM(1), "int_val: 1")
          NODE("y", "Slice", IN("x") IN("one") IN("one") TYPE("T", FLOAT) TYPE("Index", INT32)),
      "Slice");
  assert_left_undone(INPUT("x", FLOAT) CONST("axes", INT32, DIM(60000000000), "int_val: 0")
                         NODE("y", "Sum", IN("x") IN("axes") TYPE("T", FLOAT)),
                     "Sum");
}

static void folds_that_need_much_work_are_left_undone(void **state) {
  assert_left_undone(CONVOLUTION("y"), "Conv2D");
  assert_left_undone(CONST("x", FLOAT, DIM(1) DIM(4000) DIM(4000) DIM(1), "float_val: 1")
                         NODE("y", "AvgPool",
                              IN("x") TYPE("T", FLOAT) ATTR("padding", "s: 'VALID'")
                                  ATTR("ksize", "list { i: [1, 3900, 3900, 1] }")
                                      ATTR("strides", "list { i: [1, 1, 1, 1] }")),
                     "AvgPool");
  assert_left_undone(CONST("x", FLOAT, DIM(4000) DIM(4000), "float_val: 1")
                         NODE("y", "MatrixDeterminant", IN("x") TYPE("T", FLOAT)),
                     "MatrixDeterminant");
}

// The text is 100,000 spaces. With itself put in at every place, it would be 10 GB.
static void costly_regular_expressions_are_left_unfolded(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *graph;
  assert_ok(floe_arena_printf(&arena, &graph,
                              CONST("x", STRING, NO_DIMS, "string_val: '%*s'")
                                  CONST("any", STRING, NO_DIMS, "string_val: '.'")
                                      NODE("y", "RegexReplace", IN("x") IN("any") IN("x")),
                              100000, ""));
  assert_left_undone(graph, "RegexReplace");
  assert_ok(floe_arena_printf(
      &arena, &graph,
      CONST("x", STRING, NO_DIMS, "string_val: '%*s'")
          NODE("y", "StaticRegexFullMatch", IN("x") ATTR("pattern", "s: '[\\\\pL ]{0,300}'")),
      1000000, ""));
  assert_left_undone(graph, "StaticRegexFullMatch");
}

// Each sum expands 64 MiB, which are free again before the next.
static void folding_stops_when_its_total_is_spent(void **state) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(text);
  FLOE_SCOPED_BUFFER(terms);
  floe_module *frozen = NULL;
  for (int i = 0; i < 20; i++) {
    floe_buffer_printf(&text,
                       CONST("x%d", FLOAT, DIM(16777216), "float_val: %d")
                           NODE("max%d", "Max", IN("x%d") IN("axis") TYPE("T", FLOAT)),
                       i, i, i, i);
    floe_buffer_printf(&terms, IN("max%d"), i);
  }
  floe_buffer_printf(&text,
                     CONST("axis", INT32, NO_DIMS, "int_val: 0")
                         NODE("y", "AddN", "%s" TYPE("T", FLOAT) ATTR("N", "i: 20")),
                     floe_buffer_text(&terms));
  assert_ok(freeze(&arena, floe_buffer_text(&text), &frozen));
  int left = 0;
  FLOE_EACH_NODE (node, frozen->main) {
    left += floe_node_is(node, "Max");
  }
  assert_int_equal(left, 20 - FLOE_MAX_TOTAL_FOLD_GROWTH / FLOE_MAX_FOLD_EXPANSION);
}

static void an_initializer_may_not_take_much(void **state) {
  assert_refused(FILL("value", "[65536, 32768]") INITIALIZED, "limit on memory");
  assert_refused(CONVOLUTION("value") INITIALIZED, "limit on work");
}

static void scratch_memory_is_bounded(void **state) {
  FLOE_SCOPED_CONTEXT(context, &(floe_environment){0});
  floe_context_bound(&context, 0, 0);
  assert_non_null(floe_arena_reserve(&context.scratch, 1, 1000));
  assert_null(floe_arena_reserve(&context.scratch, 1, FLOE_MAX_SCRATCH_BYTES));
  floe_context_unbound(&context);
  assert_non_null(floe_arena_reserve(&context.scratch, 1, 100000));
}

static void memory_that_the_machine_lacks_is_an_error(void **state) {
  int64_t available = floe_available_memory();
  assert_true(available > 0 && available < INT64_C(1) << 50);
  assert_null(floe_allocate((size_t)available + ((size_t)1 << 30)));
}

static void text_nested_200000_deep_is_refused(void **state) {
  FLOE_SCOPED_BUFFER(text);
  floe_buffer_append_text(&text, "node { name: 'y' op: 'NoOp' ");
  for (int i = 0; i < 200000 / 3; i++) {
    floe_buffer_append_text(&text, "attr { key: 'f' value { func { ");
  }
  assert_refused(floe_buffer_text(&text), "limit of 100");
}

static void *cancel_soon(void *cancel) {
  usleep(20000);
  floe_cancel_set(cancel, true);
  return NULL;
}

static void endless_work_can_be_cancelled(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_options options = {.outputs = LIST("y")};
  floe_model *unloaded;
  floe_tensor *output;
  pthread_t thread;
  assert_ok(floe_cancel_create(&options.cancel));
  floe_model *model = load_model(&arena, write_graph(&arena, ENDLESS_LOOP("y")), &options);
  pthread_create(&thread, NULL, cancel_soon, options.cancel);
  assert_error(floe_model_run(model, NULL, &output), "cancelled");
  pthread_join(thread, NULL);
  floe_cancel_set(options.cancel, false);
  pthread_create(&thread, NULL, cancel_soon, options.cancel);
  assert_error(
      floe_model_load(write_graph(&arena, INITIALIZED ENDLESS_LOOP("value")), &options, &unloaded),
      "cancelled");
  pthread_join(thread, NULL);
  floe_cancel_destroy(options.cancel);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_docs_list_each_limit_with_its_value),
      cmocka_unit_test(folds_that_need_much_memory_are_left_undone),
      cmocka_unit_test(folds_that_need_much_work_are_left_undone),
      cmocka_unit_test(costly_regular_expressions_are_left_unfolded),
      cmocka_unit_test(folding_stops_when_its_total_is_spent),
      cmocka_unit_test(an_initializer_may_not_take_much),
      cmocka_unit_test(scratch_memory_is_bounded),
      cmocka_unit_test(memory_that_the_machine_lacks_is_an_error),
      cmocka_unit_test(text_nested_200000_deep_is_refused),
      cmocka_unit_test(endless_work_can_be_cancelled),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
