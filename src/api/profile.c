// Sums and sorts what a profiler noted.

#include <stdlib.h>

#include "api/model.h"
#include "runtime/profiler.h"

typedef struct {
  floe_profile profile;
  floe_profiler profiler;
} owned_profile;

static int slowest_first(const void *a, const void *b) {
  const floe_cost *first = a;
  const floe_cost *second = b;
  return (first->seconds < second->seconds) - (first->seconds > second->seconds);
}

static floe_status summarize(floe_profiler *profiler, int runs, floe_profile *profile) {
  floe_cost *nodes;
  floe_cost *ops;
  size_t op_count = 0;
  floe_map by_op = {0};
  FLOE_TRY(FLOE_NEW(&profiler->arena, nodes, profiler->costs.count));
  FLOE_TRY(FLOE_NEW(&profiler->arena, ops, profiler->costs.count));
  for (size_t i = 0; i < profiler->costs.count; i++) {
    floe_cost *node = &nodes[i];
    *node = *profiler->costs.items[i];
    node->seconds /= runs;
    node->calls /= runs;
    node->flops /= runs;
    void **slot;
    FLOE_TRY(floe_map_slot(&profiler->arena, &by_op, floe_bytes_of(node->op), &slot));
    if (!*slot) {
      ops[op_count] = (floe_cost){node->op, "", "", .precision = ""};
      *slot = &ops[op_count++];
    }
    floe_cost *op = *slot;
    op->seconds += node->seconds;
    op->calls += node->calls;
    op->flops += node->flops;
    profile->seconds += node->seconds;
  }
  qsort(nodes, profiler->costs.count, sizeof *nodes, slowest_first);
  qsort(ops, op_count, sizeof *ops, slowest_first);
  profile->nodes = (floe_costs){nodes, profiler->costs.count};
  profile->ops = (floe_costs){ops, op_count};
  return FLOE_OK;
}

static floe_status measure(floe_model *model, floe_tensor *const *inputs, int runs,
                           owned_profile *result) {
  FLOE_SCOPED_ARENA(scratch);
  floe_tensor **outputs;
  FLOE_TRY(FLOE_NEW(&scratch, outputs, floe_model_outputs(model).count));
  for (int run = 0; run < runs; run++) {
    FLOE_TRY(floe_callable_run_intercepted(model->callable, NULL, &result->profiler.interceptor,
                                           inputs, outputs));
    for (size_t i = 0; i < floe_model_outputs(model).count; i++) {
      floe_tensor_clear(&outputs[i]);
    }
  }
  return summarize(&result->profiler, runs, &result->profile);
}

floe_status floe_model_profile(floe_model *model, floe_tensor *const *inputs, int runs,
                               floe_profile **profile) {
  FLOE_REQUIRE(runs > 0, "a profile needs at least one run, not %d", runs);
  owned_profile *result = calloc(1, sizeof *result);
  if (!result) {
    return floe_no_memory();
  }
  result->profiler = floe_profiler_make();
  floe_status status = measure(model, inputs, runs, result);
  if (status) {
    floe_profile_destroy(&result->profile);
    return status;
  }
  *profile = &result->profile;
  return FLOE_OK;
}

void floe_profile_destroy(floe_profile *profile) {
  if (profile) {
    floe_arena_free(&((owned_profile *)profile)->profiler.arena);
    free(profile);
  }
}
