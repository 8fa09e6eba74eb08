#include "api/defaults.h"

#include <pthread.h>

#include "analysis/ends.h"
#include "tensor/deferred.h"

// How many plans are kept. A call that needs yet another makes one for itself.
#define KEPT_PLANS 32

typedef FLOE_VECTOR(floe_tensor *) tensor_list;

struct floe_defaults {
  floe_plan_request request;
  const floe_plan *plan;
  floe_tensor **constants; // For each input, its default if that is a constant.
  pthread_mutex_t lock;    // For what follows, and for planning.
  floe_arena arena;
  floe_map plans; // By the bytes of their list of feeds.
  size_t plan_count;
};

static void destroy_defaults(void *resource) {
  floe_defaults *self = resource;
  floe_arena_free(&self->arena);
  pthread_mutex_destroy(&self->lock);
}

static void destroy_plan(void *plan) {
  floe_plan_destroy(plan);
}

floe_status floe_defaults_create(floe_arena *arena, const floe_plan_request *request,
                                 const floe_plan *plan, floe_defaults **defaults) {
  floe_defaults *self;
  FLOE_TRY(FLOE_NEW(arena, self, 1));
  self->request = *request;
  self->plan = plan;
  pthread_mutex_init(&self->lock, NULL);
  FLOE_TRY(floe_arena_own(arena, self, destroy_defaults));
  FLOE_TRY(FLOE_NEW(arena, self->constants, request->feeds.count));
  for (size_t i = 0; i < request->feeds.count; i++) {
    self->constants[i] = floe_constant_default(request->feeds.items[i]->node);
    if (self->constants[i]) {
      FLOE_TRY(floe_tensor_load(self->constants[i]));
    }
  }
  *defaults = self;
  return FLOE_OK;
}

// A plan that is not kept belongs to `scratch`. The caller holds the lock.
static floe_status find_plan(floe_defaults *self, floe_values feeds, floe_arena *scratch,
                             floe_plan **plan) {
  floe_bytes key = {feeds.count ? (const char *)feeds.items : "",
                    feeds.count * sizeof(floe_value *)};
  *plan = floe_map_find(&self->plans, key);
  if (*plan) {
    return FLOE_OK;
  }
  floe_plan_request request = self->request;
  request.feeds = feeds;
  FLOE_TRY(floe_plan_create(&request, plan));
  if (self->plan_count == KEPT_PLANS) {
    return floe_arena_own(scratch, *plan, destroy_plan);
  }
  self->plan_count++;
  FLOE_TRY(floe_arena_own(&self->arena, *plan, destroy_plan));
  FLOE_TRY(floe_arena_text(&self->arena, key, &key.data));
  return floe_map_put(&self->arena, &self->plans, key, *plan);
}

static floe_status run_without_some(floe_defaults *self, floe_context *context,
                                    floe_tensor *const *feeds, floe_tensor **fetches) {
  floe_values values = {0};
  tensor_list tensors = {0};
  for (size_t i = 0; i < self->request.feeds.count; i++) {
    floe_tensor *tensor = feeds[i] ? feeds[i] : self->constants[i];
    if (tensor) {
      FLOE_TRY(FLOE_PUSH(&context->scratch, &values, self->request.feeds.items[i]));
      FLOE_TRY(FLOE_PUSH(&context->scratch, &tensors, tensor));
    }
  }
  if (tensors.count == self->request.feeds.count) {
    return floe_plan_run(self->plan, context, tensors.items, fetches);
  }
  floe_plan *plan;
  pthread_mutex_lock(&self->lock);
  floe_status status = find_plan(self, values, &context->scratch, &plan);
  pthread_mutex_unlock(&self->lock);
  FLOE_TRY_IN(status, "computing the default of an input that is not fed");
  return floe_plan_run(plan, context, tensors.items, fetches);
}

floe_status floe_defaults_run(floe_defaults *defaults, floe_context *context,
                              floe_tensor *const *feeds, floe_tensor **fetches) {
  for (size_t i = 0; i < defaults->request.feeds.count; i++) {
    if (!feeds[i]) {
      floe_arena mark = context->scratch;
      floe_status status = run_without_some(defaults, context, feeds, fetches);
      floe_arena_rewind(&context->scratch, &mark);
      return status;
    }
  }
  return floe_plan_run(defaults->plan, context, feeds, fetches);
}
