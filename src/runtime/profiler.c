#include "runtime/profiler.h"

#include "base/buffer.h"
#include "base/system.h"
#include "ir/fused_ops.h"
#include "ops/kernel.h"

static void append_shapes(floe_buffer *text, floe_tensor *const *tensors, int count) {
  for (int i = 0; i < count; i++) {
    floe_buffer_printf(text, "%s%s", text->size ? " " : "",
                       tensors[i] ? floe_shape_show(&tensors[i]->shape).text : "-");
  }
}

static floe_status add_cost(floe_profiler *profiler, const floe_call *call, floe_cost **cost) {
  const floe_node *node = call->kernel->node;
  FLOE_SCOPED_BUFFER(shapes);
  append_shapes(&shapes, call->in, call->in_count);
  floe_buffer_append_text(&shapes, call->in_count ? " ->" : "->");
  append_shapes(&shapes, call->out, call->out_count);
  FLOE_TRY(floe_buffer_status(&shapes));
  FLOE_TRY(FLOE_NEW(&profiler->arena, *cost, 1));
  FLOE_TRY(floe_arena_text(&profiler->arena, floe_bytes_of(floe_node_op(node)), &(*cost)->op));
  FLOE_TRY(floe_arena_text(&profiler->arena, floe_bytes_of(node->name), &(*cost)->node));
  FLOE_TRY(floe_arena_text(&profiler->arena, floe_buffer_bytes(&shapes), &(*cost)->shapes));
  const char *precision =
      floe_node_text(node, "precision", floe_node_text(node, "project_precision", ""));
  bool is_narrow = floe_fused_op_def(floe_node_op(node)) && !floe_text_equal(precision, "float32");
  FLOE_TRY(floe_arena_text(&profiler->arena, floe_bytes_of(is_narrow ? precision : ""),
                           &(*cost)->precision));
  return FLOE_PUSH(&profiler->arena, &profiler->costs, *cost);
}

static floe_status charge(floe_profiler *profiler, const floe_call *call, int64_t time) {
  const floe_kernel *kernel = call->kernel;
  floe_bytes key = {(const char *)&kernel->node, sizeof(void *)};
  floe_cost *cost = floe_map_find(&profiler->by_node, key);
  if (!cost) {
    FLOE_TRY(add_cost(profiler, call, &cost));
    FLOE_TRY(floe_map_put(&profiler->arena, &profiler->by_node, key, cost));
  }
  // A reference operand lacks the shape of its variable's value, which counting would need.
  bool can_count = kernel->op->flops != NULL;
  for (int i = 0; can_count && i < call->in_count; i++) {
    can_count = call->in[i]->dtype != FLOE_RESOURCE;
  }
  cost->seconds += (double)FLOE_MAX(time, 0) * 1e-9;
  cost->calls++;
  cost->flops += can_count ? kernel->op->flops(call) : 0;
  return FLOE_OK;
}

static floe_status run_timed(floe_interceptor *interceptor, const floe_kernel *kernel,
                             floe_context *context, floe_tensor **in, uint64_t dying,
                             floe_tensor **out) {
  floe_profiler *profiler = (floe_profiler *)interceptor;
  floe_arena mark = context->scratch;
  // Running may replace the operands in the array that it gets.
  floe_tensor **operands;
  FLOE_TRY(FLOE_RESERVE(&context->scratch, operands, (size_t)kernel->in_count));
  floe_copy(operands, in, (size_t)kernel->in_count * sizeof(void *));
  int64_t charged = profiler->charged;
  // Two readings in a row tell what reading costs.
  int64_t before = floe_nanoseconds();
  int64_t start = floe_nanoseconds();
  floe_status status = floe_kernel_run(kernel, context, operands, dying, out);
  int64_t time = floe_nanoseconds() - start - (start - before) - (profiler->charged - charged);
  floe_arena_rewind(&context->scratch, &mark);
  floe_call call = {kernel, context, kernel->attrs, in, kernel->in_count, out, kernel->out_count};
  FLOE_TRY(status);
  FLOE_TRY(charge(profiler, &call, time));
  profiler->charged = charged + floe_nanoseconds() - before;
  return FLOE_OK;
}

floe_profiler floe_profiler_make(void) {
  return (floe_profiler){{run_timed}};
}
