#include "formats/checkpoint.h"
#include "ops/kernel.h"
#include "support/module.h"
#include "support/samples.h"

#define STRINGS(name, shape, values)                                                               \
  "node { name: '" name "' op: 'Const' attr { key: 'dtype' value { type: DT_STRING } }"            \
  "attr { key: 'value' value { tensor { dtype: DT_STRING tensor_shape {" shape "}"                 \
  "string_val: " values "} } } }"

#define PATH STRINGS("path", "", "'" SAMPLE("v1") "'")

#define RESTORE_TWO(keys, slices)                                                                  \
  PATH STRINGS("keys", "dim { size: 2 }", keys)                                                    \
      STRINGS("slices", "dim { size: 2 }",                                                         \
              slices) "node { name: 'restore' op: 'RestoreV2' input: ['path', 'keys', 'slices']"   \
                      "attr { key: 'dtypes' value { list { type: [DT_UINT32, DT_FLOAT] } } } }"

// Runs the graph's node "restore", of which only result 0 is used.
static floe_status restore(const char *graph, const char *prefix, floe_tensor **result) {
  FLOE_SCOPED_ARENA(arena);
  const char *text;
  assert_ok(floe_arena_printf(&arena, &text,
                              "%s node { name: 'user' op: 'Identity' input: 'restore' attr { key: "
                              "'T' value { type: DT_UINT32 } } }",
                              graph));
  floe_module *module = module_from_text(&arena, text);
  floe_environment environment = {0};
  if (prefix) {
    assert_ok(floe_checkpoint_open(prefix, &environment.checkpoint));
    assert_ok(floe_arena_own(&arena, environment.checkpoint, floe_object_release));
  }
  FLOE_SCOPED_CONTEXT(context, &environment);
  const char *operands[] = {"path", "keys", "slices"};
  floe_tensor *in[3] = {0};
  floe_tensor *out[2] = {0};
  floe_kernel kernel;
  assert_ok(floe_kernel_prepare(node_named(module->main, "restore"), NULL, &arena, &kernel));
  for (size_t i = 0; i < FLOE_COUNT(operands) && i < (size_t)kernel.in_count; i++) {
    floe_kernel constant;
    assert_ok(floe_kernel_prepare(node_named(module->main, operands[i]), NULL, &arena, &constant));
    assert_ok(floe_kernel_run(&constant, &context, NULL, 0, &in[i]));
    keep_tensor(&arena, in[i]);
  }
  FLOE_TRY(floe_kernel_run(&kernel, &context, in, 0, out));
  assert_null(out[1]);
  *result = out[0];
  return FLOE_OK;
}

static void assert_restores(const char *graph, const floe_shape *shape) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_TENSOR(result);
  assert_ok(restore(graph, SAMPLE("bundle"), &result));
  assert_same_tensor(result, counting_tensor(&arena, FLOE_UINT32, shape));
}

static void only_wanted_results_are_read(void **state) {
  assert_restores(RESTORE_TWO("['uint32', 'absent']", "['2 3 0,1:-', '']"), FLOE_SHAPE(1, 3));
}

static void the_older_ops_read_one_tensor(void **state) {
  assert_restores(
      PATH STRINGS("keys", "", "'uint32'") "node { name: 'restore' op: 'Restore' input: ['path', "
                                           "'keys'] attr { key: 'dt' value { type: DT_UINT32 } } }",
      FLOE_SHAPE(2, 3));
  assert_restores(
      PATH STRINGS("keys", "", "'uint32'")
          STRINGS("slices", "", "'2 3 0,1:0,2'") "node { name: 'restore' op: 'RestoreSlice' input: "
                                                 "['path', 'keys', 'slices']"
                                                 "attr { key: 'dt' value { type: DT_UINT32 } } }",
      FLOE_SHAPE(1, 2));
}

static void the_path_that_a_graph_names_is_never_opened(void **state) {
  floe_tensor *result;
  assert_error(restore(RESTORE_TWO("'int32'", "''"), NULL, &result), "option 'checkpoint'");
}

static void another_type_is_refused(void **state) {
  floe_tensor *result;
  assert_error(restore(RESTORE_TWO("'int32'", "''"), SAMPLE("bundle"), &result),
               "the model expects uint32");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(only_wanted_results_are_read),
      cmocka_unit_test(the_older_ops_read_one_tensor),
      cmocka_unit_test(the_path_that_a_graph_names_is_never_opened),
      cmocka_unit_test(another_type_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
