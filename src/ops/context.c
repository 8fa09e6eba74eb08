#include "ops/context.h"

#include <stdlib.h>

#include "base/memory.h"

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
  if (context->helpers) {
    floe_context_close(context->helpers);
    free(context->helpers);
  }
}

floe_status floe_context_helper(floe_context *context, int index, floe_context **helper) {
  *helper = context;
  for (int i = 0; i <= index; i++, *helper = (*helper)->helpers) {
    if ((*helper)->helpers) {
      continue;
    }
    // With room to spare, so that no two threads write to one cache line.
    floe_context *made = floe_allocate(sizeof *made + 2 * FLOE_ALIGNMENT);
    if (!made) {
      return floe_no_memory();
    }
    floe_context_open(made, context->environment);
    made->machine.threads = NULL;
    made->pool.next_helper = context->pool.first_helper;
    context->pool.first_helper = &made->pool;
    (*helper)->helpers = made;
  }
  (*helper)->depth = context->depth;
  (*helper)->environment = context->environment;
  return FLOE_OK;
}

void floe_context_bound(floe_context *context, size_t bytes, double work) {
  context->bytes_left = bytes;
  context->work_left = work;
  context->scratch_left = FLOE_MAX_SCRATCH_BYTES;
  context->scratch.room = &context->scratch_left;
}

void floe_context_unbound(floe_context *context) {
  context->bytes_left = SIZE_MAX;
  context->scratch.room = NULL;
}

floe_status floe_context_spend(floe_context *context, size_t bytes, double work) {
  if (bytes > context->bytes_left) {
    return floe_fail(FLOE_LIMIT, "%zu more bytes are past the limit on memory for loading a model",
                     bytes);
  }
  if (work > context->work_left) {
    return floe_fail(FLOE_LIMIT,
                     "%.3g more operations are past the limit on work for loading a model", work);
  }
  context->bytes_left -= bytes;
  context->work_left -= work;
  return FLOE_OK;
}

floe_status floe_environment_poll(const floe_environment *environment) {
  return floe_check_cancel(environment->cancel);
}
