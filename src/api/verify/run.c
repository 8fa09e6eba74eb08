#include "api/verify/run.h"

#include <float.h>
#include <math.h>

#include "api/feeds.h"
#include "api/verify/access.h"
#include "api/verify/reach.h"
#include "kernels/math/philox.h"
#include "ops/kernel.h"
#include "ops/math/random.h"

#define DISTURBED_PLACES 4

typedef struct {
  floe_interceptor interceptor;
  const floe_run_settings *settings;
  floe_arena *arena;
  floe_map seeded_kernels; // By node.
} intercepted_run;

static floe_status find_seeded_kernel(intercepted_run *run, const floe_kernel **kernel) {
  void **slot;
  FLOE_TRY(floe_map_slot_at(run->arena, &run->seeded_kernels, (*kernel)->node, &slot));
  if (!*slot) {
    floe_kernel *seeded;
    FLOE_TRY(floe_random_kernel_seed(*kernel, run->settings->seed, run->arena, &seeded));
    *slot = seeded;
  }
  *kernel = *slot;
  return FLOE_OK;
}

static floe_status run_op(floe_interceptor *interceptor, const floe_kernel *kernel,
                          floe_context *context, floe_tensor **in, uint64_t dying,
                          floe_tensor **out) {
  intercepted_run *run = (intercepted_run *)interceptor;
  const floe_run_settings *settings = run->settings;
  if (settings->seed && floe_node_is_random(kernel->node)) {
    FLOE_TRY(find_seeded_kernel(run, &kernel));
  }
  FLOE_TRY(floe_kernel_run(kernel, context, in, dying, out));
  if (!settings->observe) {
    return FLOE_OK;
  }
  return settings->observe(settings->argument, kernel, out);
}

floe_status floe_model_run_with(floe_model *model, const floe_run_settings *settings,
                                floe_tensor *const *inputs, floe_arena *arena,
                                floe_tensor ***outputs) {
  FLOE_TRY(floe_tensors_reserve(arena, floe_model_outputs(model).count, outputs));
  if (!settings->seed && !settings->observe) {
    return floe_model_run(model, inputs, *outputs);
  }
  intercepted_run run = {{run_op}, settings, arena};
  return floe_model_run_intercepted(model, &run.interceptor, inputs, *outputs);
}

floe_status floe_disturb_rounding(void *generator, const floe_kernel *kernel,
                                  floe_tensor **results) {
  floe_tensor *result = kernel->out_count ? results[0] : NULL;
  if (!kernel->op->flops || !result || result->dtype != FLOE_FLOAT32 ||
      !floe_tensor_is_plain(result) || !floe_tensor_is_unique(result)) {
    return FLOE_OK;
  }
  float *values = result->data;
  for (int64_t i = 0; i < result->count; i++) {
    // Sums of integers are exact in any order.
    if (values[i] != rintf(values[i])) {
      double places = DISTURBED_PLACES * (2 * floe_philox_double(generator) - 1);
      values[i] = (float)(values[i] * (1 + places * FLT_EPSILON));
    }
  }
  return FLOE_OK;
}
