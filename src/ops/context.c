#include "ops/context.h"

#include <assert.h>
#include <stdlib.h>

#include "base/memory.h"

void floe_context_open(floe_context *context, const floe_environment *environment) {
  *context = (floe_context){0};
  floe_context_reopen(context, environment);
}

void floe_context_reopen(floe_context *context, const floe_environment *environment) {
  context->environment = environment;
  context->machine = (floe_machine){environment->isa, environment->threads, &context->scratch};
  context->bytes_left = SIZE_MAX;
  context->steps_left = INT64_MAX;
  context->interceptor = NULL;
}

void floe_context_close(floe_context *context) {
  floe_arena_free(&context->scratch);
  floe_pool_free(&context->pool);
  if (context->next_helper) {
    floe_context_close(context->next_helper);
    free(context->next_helper);
    context->next_helper = NULL;
  }
}

size_t floe_context_kept_bytes(const floe_context *context) {
  size_t bytes = 0;
  for (; context; context = context->next_helper) {
    bytes += floe_arena_spare_bytes(&context->scratch) + floe_pool_kept_bytes(&context->pool);
  }
  return bytes;
}

void floe_context_trim(floe_context *context, size_t scratch_bytes) {
  for (; context; context = context->next_helper) {
    assert(!context->scratch.blocks);
    floe_pool_trim(&context->pool);
    if (floe_arena_spare_bytes(&context->scratch) > scratch_bytes) {
      floe_arena_free(&context->scratch);
    }
  }
}

// Puts a new helper of `context` after `last`.
static floe_status add_helper(floe_context *context, floe_context *last) {
  // With room to spare, so that no two threads write to one cache line.
  floe_context *made = floe_allocate(sizeof *made + 2 * FLOE_ALIGNMENT);
  if (!made) {
    return floe_no_memory();
  }
  *made = (floe_context){.pool.next_helper = context->pool.first_helper};
  context->pool.first_helper = &made->pool;
  last->next_helper = made;
  return FLOE_OK;
}

floe_status floe_context_helper(floe_context *context, int index, floe_context **helper) {
  floe_context *found = context;
  for (int i = 0; i <= index; i++) {
    if (!found->next_helper) {
      FLOE_TRY(add_helper(context, found));
    }
    found = found->next_helper;
  }
  floe_context_reopen(found, context->environment);
  found->machine.threads = NULL;
  found->depth = context->depth;
  *helper = found;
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
