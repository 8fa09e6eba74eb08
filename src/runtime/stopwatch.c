#include "runtime/stopwatch.h"

#include <time.h>

#include "base/buffer.h"
#include "ops/kernel.h"

static int64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void append_shapes(floe_buffer *text, floe_tensor *const *tensors, int count) {
  for (int i = 0; i < count; i++) {
    floe_buffer_printf(text, "%s%s", text->size ? " " : "",
                       tensors[i] ? floe_shape_show(&tensors[i]->shape).text : "-");
  }
}

static floe_status add_cost(floe_stopwatch *watch, const floe_call *call, floe_cost **cost) {
  const floe_node *node = call->kernel->node;
  FLOE_SCOPED_BUFFER(shapes);
  append_shapes(&shapes, call->in, call->in_count);
  floe_buffer_append_text(&shapes, call->in_count ? " ->" : "->");
  append_shapes(&shapes, call->out, call->out_count);
  FLOE_TRY(floe_buffer_status(&shapes));
  FLOE_TRY(FLOE_NEW(&watch->arena, *cost, 1));
  FLOE_TRY(floe_arena_text(&watch->arena, floe_bytes_of(floe_node_op(node)), &(*cost)->op));
  FLOE_TRY(floe_arena_text(&watch->arena, floe_bytes_of(node->name), &(*cost)->node));
  FLOE_TRY(floe_arena_text(&watch->arena, floe_buffer_bytes(&shapes), &(*cost)->shapes));
  return FLOE_PUSH(&watch->arena, &watch->costs, *cost);
}

static floe_status charge(floe_stopwatch *watch, const floe_call *call, int64_t time) {
  const floe_kernel *kernel = call->kernel;
  floe_bytes key = {(const char *)&kernel->node, sizeof(void *)};
  floe_cost *cost = floe_map_find(&watch->by_node, key);
  if (!cost) {
    FLOE_TRY(add_cost(watch, call, &cost));
    FLOE_TRY(floe_map_put(&watch->arena, &watch->by_node, key, cost));
  }
  // A reference has not the shape of its value.
  bool can_count = kernel->op->flops != NULL;
  for (int i = 0; can_count && i < call->in_count; i++) {
    can_count = call->in[i]->dtype != FLOE_RESOURCE;
  }
  cost->seconds += (double)FLOE_MAX(time, 0) * 1e-9;
  cost->calls++;
  cost->flops += can_count ? kernel->op->flops(call) : 0;
  return FLOE_OK;
}

floe_status floe_stopwatch_run(const floe_kernel *kernel, floe_context *context, floe_tensor **in,
                               uint64_t dying, floe_tensor **out) {
  floe_stopwatch *watch = context->stopwatch;
  if (watch->interceptor) {
    return watch->interceptor->run(watch->interceptor, kernel, context, in, dying, out);
  }
  floe_arena mark = context->scratch;
  floe_tensor **lent;
  FLOE_TRY(FLOE_RESERVE(&context->scratch, lent, (size_t)kernel->in_count));
  floe_copy(lent, in, (size_t)kernel->in_count * sizeof(void *));
  int64_t charged = watch->charged;
  // Two readings in a row tell what reading costs.
  int64_t before = nanoseconds();
  int64_t start = nanoseconds();
  floe_status status = floe_kernel_run(kernel, context, lent, dying, out);
  int64_t time = nanoseconds() - start - (start - before) - (watch->charged - charged);
  floe_arena_rewind(&context->scratch, &mark);
  floe_call call = {kernel, context, kernel->attrs, in, kernel->in_count, out, kernel->out_count};
  if (status) {
    FLOE_TRY(status);
  } else {
    FLOE_TRY(charge(watch, &call, time));
  }
  watch->charged = charged + nanoseconds() - before;
  return FLOE_OK;
}
