// Each allocation of a freeze, a conversion and a run fails in turn. The outcome is an error or the
// right result, and all memory comes back. The linker sends the library's calls here.

#include <stdlib.h>
#include <unistd.h>

#include "api/feeds.h"
#include "support/model_case.h"
#include "support/samples.h"
#include "support/wrap.h"

static long countdown = -1; // The allocation that finds this at 0 fails.

static bool fails(void) {
  return countdown >= 0 && countdown-- == 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl*, readability-identifier-naming)
// clang-format off
FAIL_WHEN(fails(), NULL, void *, malloc, (size_t size), (size))
FAIL_WHEN(fails(), NULL, void *, calloc, (size_t count, size_t size), (count, size))
FAIL_WHEN(fails(), NULL, void *, realloc, (void *block, size_t size), (block, size))
FAIL_WHEN(fails(), ENOMEM, int, posix_memalign, (void **block, size_t alignment, size_t size),
          (block, alignment, size))
// Any allocation in an arena may be the one that needs a new block.
FAIL_WHEN(fails(), NULL, void *, floe_arena_allocate,
          (floe_arena *arena, size_t count, size_t size), (arena, count, size))
FAIL_WHEN(fails(), NULL, void *, floe_arena_reserve,
          (floe_arena *arena, size_t count, size_t size), (arena, count, size))
FAIL_WHEN(fails(), false, bool, floe_vector_grow,
          (floe_arena *arena, void *items, size_t *capacity, size_t size),
          (arena, items, capacity, size))
// clang-format on
// NOLINTEND(bugprone-reserved-identifier, cert-dcl*, readability-identifier-naming)

// Each has a way of its own through the library.
static const char *const usual_models[] = {"checkpoint_with_optimizer",
                                           "conv_and_depthwise_batch_norm",
                                           "generic_library_function",
                                           "resource_in_v1_loop",
                                           "table_from_asset",
                                           "variable_written_in_a_loop",
                                           NULL};
static const char *const *models = usual_models;

// In a long sequence, a seeded sample of about this many allocations fails.
static long most_trials = 200;

typedef struct {
  model_case sample;
  const char *output;
} job;

typedef floe_status action(floe_arena *arena, job *work);

static floe_status freeze(floe_arena *arena, job *work) {
  floe_report *report = NULL;
  floe_status status =
      floe_freeze(work->sample.model, work->output, &work->sample.options, &report);
  floe_report_free(report);
  return status;
}

static floe_status convert(floe_arena *arena, job *work) {
  floe_unit *unit;
  FLOE_TRY(floe_unit_load(work->sample.model, &work->sample.options, &unit));
  floe_status status = floe_unit_run_pass(unit, "constant-fold");
  status =
      status ? status : floe_unit_save(unit, work->output, &(floe_options){.graph_only = true});
  floe_unit_destroy(unit);
  return status;
}

// Writes the outputs to a file, so that they compare as those of the other actions do.
static floe_status run_loaded(floe_arena *arena, job *work, floe_model *model) {
  floe_tensor **inputs;
  floe_tensor **outputs;
  const char **names;
  floe_tensor_specs specs = floe_model_outputs(model);
  FLOE_TRY(floe_tensors_reserve(arena, floe_model_inputs(model).count, &inputs));
  FLOE_TRY(floe_tensors_reserve(arena, specs.count, &outputs));
  FLOE_TRY(FLOE_NEW(arena, names, specs.count));
  for (size_t i = 0; i < specs.count; i++) {
    names[i] = specs.items[i].key;
  }
  FLOE_TRY(floe_model_feed(model, work->sample.options.feeds, false, inputs));
  FLOE_TRY(floe_model_run(model, inputs, outputs));
  return floe_tensors_write_npz(work->output, names, outputs, specs.count, false);
}

static floe_status run(floe_arena *arena, job *work) {
  floe_model *model;
  FLOE_TRY(floe_model_load(work->sample.model, &work->sample.options, &model));
  floe_status status = run_loaded(arena, work, model);
  floe_model_destroy(model);
  return status;
}

// Fails allocation `index`, and returns how many there were, or more than `index`.
static long attempt(action *act, job *work, long index, floe_status *status) {
  FLOE_SCOPED_ARENA(arena);
  countdown = index;
  *status = act(&arena, work);
  long count = index - countdown;
  countdown = -1;
  return count;
}

static void fail_each(action *act, const char *name, const char *output) {
  FLOE_SCOPED_ARENA(arena);
  const char *folder = scratch_folder(&arena);
  job work = {read_model_case(&arena, name), path_in(&arena, folder, output)};
  floe_status status;
  work.sample.options.threads = 1;
  long count = attempt(act, &work, INT32_MAX, &status);
  if (status) {
    assert_error(status, "cannot hold state");
    return;
  }
  floe_bytes expected = read_file(&arena, work.output);
  uint64_t seed = 1;
  for (long index = 0; index < count;
       index += 1 + (long)random_below(&seed, 1 + 2 * count / most_trials)) {
    FLOE_SCOPED_ARENA(scratch);
    unlink(work.output);
    attempt(act, &work, index, &status);
    floe_bytes actual = status ? expected : read_file(&scratch, work.output);
    if (!floe_bytes_equal(actual, expected) ||
        (status && floe_status_code(status) != FLOE_NO_MEMORY)) {
      print_error("%s to %s, allocation %ld: %s\n", name, output, index,
                  status ? floe_status_message(status) : "another result");
      fail();
    }
    floe_status_free(status);
  }
}

static void a_freeze_fails_cleanly(void **state) {
  for (const char *const *name = models; *name; name++) {
    fail_each(freeze, *name, "frozen.pb");
  }
}

static void a_conversion_fails_cleanly(void **state) {
  for (const char *const *name = models; *name; name++) {
    fail_each(convert, *name, "graph.mlir");
    fail_each(convert, *name, "graph.pbtxt");
  }
}

static void a_run_fails_cleanly(void **state) {
  for (const char *const *name = models; *name; name++) {
    fail_each(run, *name, "outputs.npz");
  }
}

// The arguments, if any, name models for which every allocation fails. A sanitized build finds
// leaks.
int main(int argc, char **argv) {
  if (argc > 1) {
    models = (const char *const *)argv + 1;
    most_trials = INT32_MAX;
  }
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_freeze_fails_cleanly),
      cmocka_unit_test(a_conversion_fails_cleanly),
      cmocka_unit_test(a_run_fails_cleanly),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
