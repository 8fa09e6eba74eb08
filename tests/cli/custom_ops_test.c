// The floe command with the example's library of custom ops.

#include <unistd.h>

#include "support/command.h"

#define WITH_OPS "--op-library", EXAMPLE_OPS

static void an_op_runs_only_if_its_library_is_named(void **state) {
  assert_int_equal(symlink(EXAMPLE_OPS, "ops.so"), 0);
  FAILS("TrimAbove", "run", EXAMPLE_MODEL, "--outputs", "y", "--feed", "x=[3,9,2]");
  SUCCEEDS("9, 4", "run", EXAMPLE_MODEL, "--op-library", "ops.so", "--feed", "x=[3,9,2]");
}

static void show_finds_it_runnable(void **state) {
  SUCCEEDS("cannot run TrimAbove", "show", EXAMPLE_MODEL);
  assert_lacks(SUCCEEDS("TrimAbove", "show", EXAMPLE_MODEL, WITH_OPS).out, "cannot run");
}

static void every_frozen_form_verifies_and_compares(void **state) {
  const char *outputs[] = {"frozen.pb", "frozen.pbtxt", "frozen.mlir", "frozen"};
  for (size_t i = 0; i < FLOE_COUNT(outputs); i++) {
    SUCCEEDS("", "freeze", EXAMPLE_MODEL, WITH_OPS, "--verify", "-o", outputs[i]);
    SUCCEEDS("", "compare", EXAMPLE_MODEL, outputs[i], WITH_OPS);
    SUCCEEDS("9, 4", "run", outputs[i], WITH_OPS, "--feed", "x=[3,9,2]");
  }
}

static void a_folded_op_needs_its_library_no_more(void **state) {
  SUCCEEDS("", "freeze", EXAMPLE_MODEL, WITH_OPS, "--set", "x=[3,9,2]", "--outputs", "y", "-o",
           "folded.pb");
  SUCCEEDS("9, 4", "run", "folded.pb");
}

static void what_is_no_library_of_ops_is_refused(void **state) {
  write_text("text.so", "no library");
  FAILS("op library 'absent.so': it cannot be loaded", "show", EXAMPLE_MODEL, "--op-library",
        "absent.so");
  FAILS("op library 'text.so': it cannot be loaded", "run", EXAMPLE_MODEL, "--op-library",
        "text.so");
  FAILS("defines no floe_custom_ops_v1", "run", EXAMPLE_MODEL, "--op-library", OTHER_LIBRARY);
  FAILS("custom op 'TrimAbove': it is registered twice", "run", EXAMPLE_MODEL, WITH_OPS, WITH_OPS);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      COMMAND_TEST(an_op_runs_only_if_its_library_is_named),
      COMMAND_TEST(show_finds_it_runnable),
      COMMAND_TEST(every_frozen_form_verifies_and_compares),
      COMMAND_TEST(a_folded_op_needs_its_library_no_more),
      COMMAND_TEST(what_is_no_library_of_ops_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
