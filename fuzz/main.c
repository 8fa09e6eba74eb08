// libFuzzer's entry points. `--target=NAME` picks a target, and `--seed=FOLDER` only writes its
// seeds there. It runs from the root of the repository.

#include <stdlib.h>

#include "harness.h"
#include "support/check.h"

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const char *data, size_t size);
size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(char *data, size_t size, size_t capacity);

static const fuzz_target *chosen;

static const char *find_flag(char **arguments, const char *prefix) {
  for (; *arguments; arguments++) {
    if (floe_bytes_starts_with(floe_bytes_of(*arguments), prefix)) {
      return *arguments + strlen(prefix);
    }
  }
  return NULL;
}

static void write_seeds(const char *folder) {
  FLOE_SCOPED_ARENA(arena);
  fuzz_inputs seeds = {0};
  chosen->seed(&arena, &seeds);
  for (size_t i = 0; i < seeds.count; i++) {
    const char *path = NULL;
    assert_ok(floe_arena_printf(&arena, &path, "%s/seed-%zu", folder, i));
    write_file(path, seeds.items[i]);
  }
}

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
  const char *name = find_flag(*argv, "--target=") ?: "";
  size_t index = 0;
  while ((chosen = fuzz_target_at(index)) && !floe_text_equal(chosen->name, name)) {
    index++;
  }
  if (!chosen) {
    fputs("give --target=NAME, where NAME is one of:", stderr);
    for (size_t i = 0; i < index; i++) {
      fprintf(stderr, " %s%s", fuzz_target_at(i)->name, i + 1 < index ? "" : "\n");
    }
    exit(2);
  }
  if (find_flag(*argv, "--seed=")) {
    write_seeds(find_flag(*argv, "--seed="));
    exit(0);
  }
  return 0;
}

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  fuzz_run(chosen, (floe_bytes){data, size});
  return 0;
}

size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t capacity, unsigned seed) {
  for (uint64_t attempt = 0; chosen->mutate && attempt < 8; attempt++) {
    FLOE_SCOPED_ARENA(arena);
    floe_bytes input = {data, size};
    floe_status status = chosen->mutate(&arena, attempt << 32 | seed, &input);
    floe_status_free(status);
    if (!status && input.size <= capacity) {
      floe_copy(data, input.data, input.size);
      return input.size;
    }
  }
  return LLVMFuzzerMutate(data, size, capacity);
}
