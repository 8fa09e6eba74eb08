#include "ops/context.h"

void floe_context_open(floe_context *context, const floe_environment *environment) {
  *context = (floe_context){
      .environment = environment,
      .machine = {environment->isa, environment->threads, &context->scratch},
      .bytes_left = SIZE_MAX,
      .steps_left = INT64_MAX,
  };
}

void floe_context_close(floe_context *context) {
  floe_arena_free(&context->scratch);
  floe_pool_free(&context->pool);
}

floe_status floe_environment_poll(const floe_environment *environment) {
  if (environment->cancel && atomic_load_explicit(environment->cancel, memory_order_relaxed)) {
    return floe_fail(FLOE_CANCELLED, "cancelled");
  }
  return FLOE_OK;
}
