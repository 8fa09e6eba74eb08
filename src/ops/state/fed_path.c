#include "ops/state/fed_path.h"

#define DIGITS "0123456789"

// Each of these two moves `text` past what it finds there, and says whether it found anything.
static bool skip_word(const char **text, const char *word) {
  bool is_there = strncmp(*text, word, strlen(word)) == 0;
  *text += is_there ? strlen(word) : 0;
  return is_there;
}

static bool skip_any_of(const char **text, const char *characters) {
  size_t count = strspn(*text, characters);
  *text += count;
  return count > 0;
}

// Savers write "PREFIX_temp/part-00000-of-00002", where a random number may follow "_temp", or else
// "PREFIX.part-00000-of-00002". None of this can lead out of the prefix's folder.
static bool is_ending_of_saver(const char *ending) {
  if (skip_word(&ending, "_temp")) {
    skip_any_of(&ending, "_abcdef" DIGITS);
    if (!skip_word(&ending, "/part")) {
      return false;
    }
  } else {
    skip_word(&ending, ".part");
  }
  if (!*ending) {
    return true;
  }
  return skip_word(&ending, "-") && skip_any_of(&ending, DIGITS) && skip_word(&ending, "-of-") &&
         skip_any_of(&ending, DIGITS) && !*ending;
}

floe_status floe_lend_fed_paths(floe_arena *arena, floe_tensor *const *inputs, size_t count,
                                floe_environment *environment) {
  FLOE_VECTOR(floe_bytes) paths = {0};
  for (size_t i = 0; i < count; i++) {
    if (inputs[i] && inputs[i]->dtype == FLOE_STRING && inputs[i]->shape.rank == 0) {
      FLOE_TRY(FLOE_PUSH(arena, &paths, *(const floe_bytes *)floe_tensor_data(inputs[i])));
    }
  }
  environment->fed_paths = paths.items;
  environment->fed_path_count = paths.count;
  return FLOE_OK;
}

floe_status floe_find_fed_path(const floe_call *call, floe_bytes named, bool is_checkpoint,
                               const char **path) {
  const floe_environment *environment = call->context->environment;
  const char *text;
  *path = NULL;
  if (!environment->fed_path_count) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_arena_text(floe_call_scratch(call), named, &text));
  FLOE_REQUIRE(strlen(text) == named.size, "a path cannot hold a NUL");
  for (size_t i = 0; i < environment->fed_path_count; i++) {
    floe_bytes fed = environment->fed_paths[i];
    if (fed.size == 0 || fed.size > named.size || memcmp(text, fed.data, fed.size) != 0) {
      continue;
    }
    if (fed.size == named.size || (is_checkpoint && is_ending_of_saver(text + fed.size))) {
      *path = text;
    }
  }
  return FLOE_OK;
}

floe_status floe_require_fed_path(const floe_call *call, floe_bytes named, bool is_checkpoint,
                                  const char **path) {
  FLOE_TRY(floe_find_fed_path(call, named, is_checkpoint, path));
  if (!*path) {
    return floe_fail(FLOE_UNSUPPORTED,
                     "it would write '%.*s', and floe writes only to a path that is fed to a run "
                     "that allows file ops",
                     FLOE_SHOW(named));
  }
  return FLOE_OK;
}
