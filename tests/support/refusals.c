#include "support/refusals.h"

#include <stdio.h>

#include "base/buffer.h"
#include "platform/path.h"
#include "support/check.h"

static const char *refusals_path(floe_arena *arena, const char *family_path) {
  floe_bytes name = floe_path_base(family_path);
  const char *path = NULL;
  name.size -= strlen(".pb");
  assert_ok(floe_arena_printf(arena, &path, "tests/ops/refusals/%.*s.txt", FLOE_SHOW(name)));
  return path;
}

void read_refusals(floe_arena *arena, const char *path, op_cases family) {
  const char *file = refusals_path(arena, path);
  bool exists = floe_path_kind_of(file) == FLOE_PATH_FILE;
  char *rest = exists ? (char *)read_file(arena, file).data : "";
  for (size_t i = 0; i < family.count; i++) {
    if (!family.items[i].is_refused) {
      continue;
    }
    if (!rest || !*rest) {
      fail_msg("%s has no line for %s; see support/refusals.h", file, family.items[i].label);
    }
    family.items[i].refusal = strsep(&rest, "\n");
  }
  if (rest && *rest) {
    fail_msg("%s has more lines than there are refused cases", file);
  }
}

// "function 'f': node 'n' (Op): cause" becomes "(Op): cause".
static const char *from_innermost_op(const char *message) {
  const char *marker = "' (";
  for (const char *next = message; (next = strstr(next, "node '")); next++) {
    const char *op = strstr(next, marker);
    if (op) {
      message = op + strlen(marker) - 1;
    }
  }
  return message;
}

void write_refusals(const char *path, op_cases family, floe_status (*run)(const op_case *)) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(text);
  for (size_t i = 0; i < family.count; i++) {
    if (family.items[i].is_refused) {
      floe_status error = run(&family.items[i]);
      floe_buffer_printf(&text, "%s\n", from_innermost_op(floe_status_message(error)));
      floe_status_free(error);
    }
  }
  assert_ok(floe_buffer_status(&text));
  if (text.size) {
    write_file(refusals_path(&arena, path), floe_buffer_bytes(&text));
  } else {
    remove(refusals_path(&arena, path));
  }
}

bool states_refusal(floe_status error, const op_case *test) {
  const char *message = floe_status_message(error);
  // A fused op stands for several, so it has words of its own.
  if (floe_bytes_starts_with(floe_bytes_of(from_innermost_op(message)), "(_Floe")) {
    return true;
  }
  // Passes may replace the op, or rename the tensor, that a line starts with.
  const char *cause = strchr(test->refusal, ' ');
  return cause && strstr(message, cause);
}
