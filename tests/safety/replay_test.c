// The fuzz targets without a fuzzer: their seeds, the inputs that once made them fail, and a few
// seeded mutations.

#include "harness.h"
#include "support/check.h"

#define MOST_SEEDS 40
#define MUTATIONS 1500

static void targets_accept_their_seeds(void **state) {
  const fuzz_target *target;
  for (size_t index = 0; (target = fuzz_target_at(index)); index++) {
    FLOE_SCOPED_ARENA(arena);
    fuzz_inputs seeds = {0};
    size_t accepted = 0;
    target->seed(&arena, &seeds);
    for (size_t i = 0; i < seeds.count; i += 1 + seeds.count / MOST_SEEDS) {
      accepted += fuzz_run(target, seeds.items[i]);
    }
    if (!accepted) {
      fail_msg("target '%s' accepts none of its %zu seeds", target->name, seeds.count);
    }
  }
}

static void kept_inputs_do_no_harm(void **state) {
  const fuzz_target *target;
  size_t count = 0;
  for (size_t index = 0; (target = fuzz_target_at(index)); index++) {
    FLOE_SCOPED_ARENA(arena);
    const char *folder = path_in(&arena, "fuzz/kept", target->name);
    floe_names paths = fuzz_glob(&arena, path_in(&arena, folder, "*"));
    for (size_t i = 0; i < paths.count; i++, count++) {
      print_message("%s\n", paths.items[i]);
      fuzz_run(target, read_file(&arena, paths.items[i]));
    }
  }
  FLOE_SCOPED_ARENA(arena);
  assert_int_equal(count, fuzz_glob(&arena, "fuzz/kept/*/*").count);
}

static void most_mutated_graphs_stay_well_formed(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const fuzz_target *target = fuzz_target_at(0);
  fuzz_inputs seeds = {0};
  size_t formed = 0;
  target->seed(&arena, &seeds);
  for (uint64_t i = 0, seed = 1; i < MUTATIONS; i++) {
    FLOE_SCOPED_ARENA(owner);
    floe_bytes graph = seeds.items[random_below(&seed, seeds.count)];
    floe_status refusal = fuzz_mutate_graph(&owner, seed, &graph);
    floe_status_free(refusal);
    if (!refusal) {
      fuzz_run(target, graph);
      formed++;
    }
  }
  assert_true(formed > MUTATIONS / 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(targets_accept_their_seeds),
      cmocka_unit_test(kept_inputs_do_no_harm),
      cmocka_unit_test(most_mutated_graphs_stay_well_formed),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
