// The floe command from outside. Each test works in a scratch folder, its current one, in which
// "digits" and "models" lead to examples/digits and tests/models.

#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "support/check.h"

#define COMMAND_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

int enter_scratch(void **state);
int leave_scratch(void **state);

// What these give lasts until the test ends.
floe_arena *test_arena(void);

typedef struct outcome {
  int status; // 128 plus the number of a signal that ended it.
  const char *out;
  const char *err;
} outcome;

#define WORDS(...) ((const char *[]){__VA_ARGS__, NULL})

// Starts floe with these words after its name, and with `out` and `err` as its stdout and stderr.
pid_t start_floe(const char **words, int out, int err);
int wait_for_floe(pid_t child);

outcome run_words(const char **words);

// Asserts the status, and that `part` is in stdout after success, or else in stderr with nothing in
// stdout.
outcome check_outcome(outcome result, int status, const char *part, const char *file, int line);

#define EXPECT(status, part, ...)                                                                  \
  check_outcome(run_words(WORDS(__VA_ARGS__)), status, part, __FILE__, __LINE__)
#define SUCCEEDS(part, ...) EXPECT(0, part, __VA_ARGS__)
#define FAILS(part, ...) EXPECT(1, part, __VA_ARGS__)
#define MISUSED(part, ...) EXPECT(2, part, __VA_ARGS__)

void check_holds(const char *text, const char *part, bool holds, const char *file, int line);

#define assert_holds(text, part) check_holds(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_holds(text, part, false, __FILE__, __LINE__)

json_t *parse_json(const char *text);

void write_text(const char *path, const char *text);
const char *read_text(const char *path);

// The names in the scratch folder, hidden ones too, with a space after each; but for the two links.
const char *scratch_contents(void);
