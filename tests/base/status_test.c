// Errors, and their advice in the words of each kind of caller.

#include <stdlib.h>

#include "support/check.h"

static void assert_reworded(floe_status status, const floe_option_name *names,
                            const char *expected) {
  char *message = floe_status_reword(status, names);
  assert_string_equal(message, expected);
  free(message);
}

static void advice_names_only_the_options_that_the_caller_has(void **state) {
  floe_status status = floe_fail(FLOE_NOT_FOUND, "there is no '%s'", "{tags}; x");
  status = floe_advise(status, "look again; add it to {inputs}, or use {values}; or pass {force}");
  status = floe_annotate(status, "'%s'", "model");
  assert_int_equal(floe_status_code(status), FLOE_NOT_FOUND);
  assert_string_equal(floe_status_message(status),
                      "'model': there is no '{tags}; x'; look again; add it to the option "
                      "'inputs', or use the option 'values'; or pass the option 'force'");
  assert_reworded(status,
                  (floe_option_name[]){{"force", "-f"}, {"inputs", "-i"}, {"tags", "-t"}, {0}},
                  "'model': there is no '{tags}; x'; look again; or pass -f");
  assert_reworded(status, (floe_option_name[]){{0}},
                  "'model': there is no '{tags}; x'; look again");
  floe_status_free(status);
}

static void a_lack_of_memory_gets_no_advice(void **state) {
  assert_reworded(floe_advise(floe_no_memory(), "pass {force}"), NULL, "out of memory");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(advice_names_only_the_options_that_the_caller_has),
      cmocka_unit_test(a_lack_of_memory_gets_no_advice),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
