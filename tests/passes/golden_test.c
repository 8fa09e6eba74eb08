// Runs passes on each golden/<pass>/<case>.mlir, and compares the text of what they leave with
// <case>.expected.mlir. The first line of a case says what to do, in fields two spaces apart:
//
//   // passes: a,b  outputs: y  inputs: x  target: runtime  exact  precision: int8  error: words
//
// All but `passes` may be left out. The target is `graph`, `saved-model` or `runtime`, and
// otherwise that of `floe opt`. With FLOE_UPDATE_GOLDEN=1 the expected files are written anew: read
// them before committing.

#include <glob.h>
#include <stdlib.h>

#include "ir/verify.h"
#include "session/unit.h"
#include "support/text_form.h"

#define EXPECTED ".expected.mlir"

// The text after `key` up to the next field, or NULL.
static char *field(floe_arena *arena, const char *line, const char *key) {
  const char *start = strstr(line, key);
  const char *text = NULL;
  if (start) {
    start += strlen(key);
    const char *end = strstr(start, "  ");
    assert_ok(floe_arena_text(
        arena, (floe_bytes){start, end ? (size_t)(end - start) : strlen(start)}, &text));
  }
  return (char *)text;
}

// Its comma-separated names with a NULL after them, or NULL.
static const char *const *list(floe_arena *arena, const char *line, const char *key) {
  floe_names names = {0};
  for (char *rest = field(arena, line, key); rest;) {
    const char *name = strsep(&rest, ",");
    assert_ok(FLOE_PUSH(arena, &names, name));
  }
  assert_ok(names.count ? FLOE_PUSH(arena, &names, NULL) : FLOE_OK);
  return names.items;
}

static floe_target target_named(const char *name) {
  static const char *const names[] = {[FLOE_TARGET_MODULE] = "module",
                                      [FLOE_TARGET_GRAPH] = "graph",
                                      [FLOE_TARGET_SAVED_MODEL] = "saved-model",
                                      [FLOE_TARGET_RUNTIME] = "runtime"};
  size_t target = 0;
  while (name && !floe_text_equal(names[target], name)) {
    assert_true(++target < FLOE_COUNT(names));
  }
  return (floe_target)target;
}

static void destroy_unit(void *unit) {
  floe_unit_destroy(unit);
}

static floe_status run_passes(floe_arena *arena, const char *path, const char *line,
                              floe_unit **unit) {
  floe_options options = {.inputs = list(arena, line, " inputs: "),
                          .outputs = list(arena, line, " outputs: ")};
  const char *const *passes = list(arena, line, " passes: ");
  assert_non_null(passes);
  options.precision = field(arena, line, " precision: ");
  FLOE_TRY(floe_unit_load(path, &options, unit));
  assert_ok(floe_arena_own(arena, *unit, destroy_unit));
  (*unit)->compilation.target = target_named(field(arena, line, " target: "));
  (*unit)->compilation.is_exact = field(arena, line, "  exact") != NULL;
  for (; *passes; passes++) {
    FLOE_TRY(floe_unit_run_pass(*unit, *passes));
    assert_ok(floe_module_verify((*unit)->module));
  }
  return FLOE_OK;
}

static void passes_leave_the_expected_text(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *path = *state;
  const char *source = read_file(&arena, path).data;
  const char *line;
  const char *expected;
  floe_unit *unit;
  assert_ok(floe_arena_text(&arena, (floe_bytes){source, strcspn(source, "\r\n")}, &line));
  floe_status status = run_passes(&arena, path, line, &unit);
  const char *error = field(&arena, line, " error: ");
  if (error) {
    assert_error(status, error);
    return;
  }
  assert_ok(status);
  const char *text = print_mlir(&arena, unit->module);
  assert_ok(floe_arena_printf(&arena, &expected, "%.*s" EXPECTED,
                              (int)(strlen(path) - strlen(".mlir")), path));
  if (getenv("FLOE_UPDATE_GOLDEN")) {
    write_file(expected, floe_bytes_of(text));
  }
  assert_string_equal(text, read_file(&arena, expected).data);
}

int main(void) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_VECTOR(struct CMUnitTest) tests = {0};
  glob_t found;
  assert_int_equal(glob("tests/passes/golden/*/*.mlir", 0, NULL, &found), 0);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    char *path = found.gl_pathv[i];
    if (!floe_bytes_ends_with(floe_bytes_of(path), EXPECTED)) {
      struct CMUnitTest test = {path, passes_leave_the_expected_text, .initial_state = path};
      assert_ok(FLOE_PUSH(&arena, &tests, test));
    }
  }
  int failures = _cmocka_run_group_tests("golden", tests.items, tests.count, NULL, NULL);
  globfree(&found);
  return failures;
}
