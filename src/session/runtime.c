#include "session/runtime.h"

static void destroy_runtime(floe_object *object) {
  floe_runtime *runtime = (floe_runtime *)object;
  floe_context_cache_destroy(runtime->contexts);
  floe_threads_destroy(runtime->threads);
  floe_op_registry_clear(&runtime->custom_ops);
}

static const floe_class runtime_class = {"runtime", destroy_runtime};

static floe_status start_runtime(floe_runtime *runtime, const floe_runtime_options *options) {
  FLOE_REQUIRE(options->threads >= 0, "the number of threads cannot be %d", options->threads);
  FLOE_TRY(floe_isa_choose(&runtime->isa));
  FLOE_TRY(floe_op_registry_fill(&runtime->custom_ops, options));
  FLOE_TRY(floe_context_cache_create(FLOE_DEFAULT_RETENTION, &runtime->contexts));
  return floe_threads_create(options->threads, &runtime->threads);
}

floe_status floe_runtime_create(const floe_runtime_options *options, floe_runtime **runtime) {
  floe_runtime *made = floe_object_new(&runtime_class, sizeof *made);
  if (!made) {
    return floe_no_memory();
  }
  floe_status status = start_runtime(made, options ? options : &(floe_runtime_options){0});
  if (status) {
    floe_runtime_release(made);
    return status;
  }
  *runtime = made;
  return FLOE_OK;
}

void floe_runtime_release(floe_runtime *runtime) {
  floe_object_release(runtime);
}

int floe_runtime_threads(const floe_runtime *runtime) {
  return floe_threads_count(runtime->threads);
}
